"""A scan in a few lines, for a terminal or a notebook."""

from collections.abc import Iterator

from markupsafe import Markup

from ledgertrace.books.plain import plain
from ledgertrace.schemes.results import Finding, Results
from ledgertrace.wording import counted, listed
from ledgertrace.workpaper.parts.cash import CashAccount, disagreements, without_statement
from ledgertrace.workpaper.parts.limits import weak_tests
from ledgertrace.workpaper.words import money, period, sentence

# The rest are in the workpaper.
_MOST_FINDINGS = 10
_MOST_NAMES = 3


def headline(results: Results) -> str:
    """Say what was read, what was found and what could not be tested. Client text is made safe to print."""
    sources = results.population.sources
    files = listed(list(dict.fromkeys(source.file for source in sources)), 3)
    repeated = sum(source.repeated for source in sources)
    overlap = f", leaving out {repeated:,} that are repeated" if repeated else ""
    lines = [f"Read {counted(sum(s.records for s in sources) - repeated, 'record')} from {files}{overlap}."]
    if tidied := _merged_and_cancelled(results):
        lines.append(tidied)
    if gaps := sum(check.outcome == "gap" for source in sources for check in source.checks):
        lines.append(
            f"{counted(gaps, 'completeness check')} showed a gap: see the population in the workpaper."
        )
    lines += [
        "",
        *disagreements(results),
        _verdict(results),
        *map(_finding_line, results.findings[:_MOST_FINDINGS]),
    ]
    if more := results.findings[_MOST_FINDINGS:]:
        lines.append(f"  and {len(more):,} more")
    lines += ["", *_cash_lines(results), *_focus_lines(results)]
    if tested := [test.scheme for test in results.tests if test.status == "run"]:
        lines.append(f"Tested: {', '.join(tested)}.")
    if weak := weak_tests(results):
        lines.append(
            f"Weak on these records, where a material form could have gone unseen: {', '.join(weak)}."
        )
    lines += [f"Not tested: {test.scheme} ({test.reason})." for test in results.tests if test.status != "run"]
    return "\n".join(map(plain, lines))


def headline_html(results: Results) -> str:
    """The same lines, escaped for a notebook."""
    return Markup('<pre style="white-space: pre-wrap">{}</pre>').format(headline(results))


def _merged_and_cancelled(results: Results) -> str:
    merged, cancelled = len(results.merges), len(results.cancelled)
    actions = [f"merged the spellings of {counted(merged, 'name')}"] * bool(merged)
    actions += [f"set aside {counted(cancelled, 'record')} that cancel out"] * bool(cancelled)
    return f"{' and '.join(actions).capitalize()}." if actions else ""


def _cash_lines(results: Results) -> Iterator[str]:
    accounts = list(map(CashAccount, results.reconciliations))
    if accounts:
        tied, lines = (
            sum(getattr(a.reconciliation, count) for a in accounts) for count in ("matched", "bank_lines")
        )
        yield f"Reconciled {counted(len(accounts), 'bank account')}: {tied:,} of {lines:,} bank lines tied."
    for account in [account for account in accounts if not account.agrees][:_MOST_NAMES]:
        yield f"  {account.name}: {account.verdict}"
    if payers := sum(len(reconciled.payers) for reconciled in results.reconciliations):
        yield f"  {counted(payers, 'receipt')} credited to someone other than the payer that the bank names."
    if lacking := without_statement(results):
        yield sentence(f"No statement for {listed(lacking, _MOST_NAMES)}")
    trial = results.balances["difference"].drop_nulls()
    if len(trial) and not (trial != 0).any():
        yield "Every account rolls forward to the trial balance."
    if pairs := len(results.intercompany):
        unmatched = int(results.intercompany["unmatched"].sum())
        yield f"Between companies: {counted(pairs, 'link')}, {counted(unmatched, 'item')} on one side only."


def _focus_lines(results: Results) -> Iterator[str]:
    if names := [item.name for item in results.focus if not item.finding]:
        yield sentence(f"Look first at (not findings): {listed(names, _MOST_NAMES)}")
    if related := {party.name for party in results.related}:
        yield sentence(f"Related parties, each with a schedule: {listed(sorted(related), _MOST_NAMES)}")
    if results.baselines:
        yield f"Changed since the baseline: {counted(sum(each.found for each in results.baselines), 'flow')}."


def _verdict(results: Results) -> str:
    primary = sum(finding.tier == "primary" for finding in results.findings)
    if results.findings:
        secondary = len(results.findings) - primary
        return f"{counted(primary, 'primary finding')} and {secondary} secondary. Each is a lead, not proof."
    if any(test.status == "run" for test in results.tests):
        return "No finding in the tests that could run."
    return "No test could run on these records, so this scan gives no assurance."


def _finding_line(finding: Finding) -> str:
    details = [
        listed(finding.parties, 3),
        money(finding.amount, finding.currency) if finding.amount else "",
        period(finding.first_date, finding.last_date) if finding.first_date else "",
    ]
    return f"  {finding.tier:<9}  {finding.scheme:<14}  {'; '.join(filter(None, details))}"
