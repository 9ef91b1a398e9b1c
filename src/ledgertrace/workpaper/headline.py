"""A scan in a few lines, for a terminal or a notebook."""

from markupsafe import Markup

from ledgertrace.books.plain import plain
from ledgertrace.schemes.results import Finding, Results
from ledgertrace.wording import counted, listed
from ledgertrace.workpaper.limits import weak_tests
from ledgertrace.workpaper.words import money, period

# The rest are in the workpaper.
_MOST_FINDINGS = 10


def headline(results: Results) -> str:
    """Say what was read, what was found and what could not be tested. Client text is made safe to print."""
    sources = results.population.sources
    files = listed(list(dict.fromkeys(source.file for source in sources)), 3)
    lines = [f"Read {counted(sum(source.records for source in sources), 'record')} from {files}."]
    if gaps := sum(check.outcome == "gap" for source in sources for check in source.checks):
        lines.append(
            f"{counted(gaps, 'completeness check')} showed a gap: see the population in the workpaper."
        )
    lines += ["", _verdict(results), *map(_finding_line, results.findings[:_MOST_FINDINGS])]
    if more := results.findings[_MOST_FINDINGS:]:
        lines.append(f"  and {len(more):,} more")
    lines.append("")
    if tested := [test.scheme for test in results.tests if test.status == "run"]:
        lines.append(f"Tested: {', '.join(tested)}.")
    if weak := weak_tests(results):
        lines.append(f"Weak on these records, where no planted scheme was caught: {', '.join(weak)}.")
    lines += [f"Not tested: {test.scheme} ({test.reason})." for test in results.tests if test.status != "run"]
    return "\n".join(map(plain, lines))


def headline_html(results: Results) -> str:
    """The same lines, escaped for a notebook."""
    return Markup('<pre style="white-space: pre-wrap">{}</pre>').format(headline(results))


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
