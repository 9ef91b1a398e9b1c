"""Search a ledger for every form of period-end scheme."""

from dataclasses import replace

from ledgertrace.books.book import Kind
from ledgertrace.evidence.terms import search_term
from ledgertrace.flows.calendar import calendars
from ledgertrace.flows.ledger import Ledger
from ledgertrace.schemes.period_end.accruals import find_unsettled
from ledgertrace.schemes.period_end.balances import FEWEST_PERIODS, Balances, find_dips, find_steps
from ledgertrace.schemes.period_end.parking import find_parked_debts, find_repos
from ledgertrace.schemes.period_end.reserves import reserve_leads
from ledgertrace.schemes.period_end.sales import find_held_sales, find_reversed_sales
from ledgertrace.schemes.period_end.timing import FEWEST_DATES
from ledgertrace.schemes.scheme import CannotTestError, Lead, Search
from ledgertrace.wording import counted


def search(ledger: Ledger) -> Search:
    """Run each test that the books allow. The tests share the error rate."""
    month_ends = max((len(calendar.days) for calendar in calendars(ledger)), default=0)
    if month_ends <= FEWEST_DATES:
        raise CannotTestError(f"it needs books that span more than {FEWEST_DATES} month ends")
    found: list[Lead | None] = []
    searched, cleared, tests = [], dict[str, str](), 0
    books = [kind for kind in (Kind.JOURNAL, Kind.RECEIVABLES) if kind in ledger.books]
    if lines := int(ledger.movements["book"].is_in(books).sum()):
        searched.append(counted(lines, "line"))
        found += [find_reversed_sales(ledger), find_held_sales(ledger)]
        if Kind.JOURNAL in ledger.books:
            found += [find_parked_debts(ledger), find_repos(ledger), *find_unsettled(ledger)]
            found += reserve_leads(ledger)
        # Two forms of sale, and in a journal also parked debts, repos, two kinds of accrual and reserves.
        tests += 7 if Kind.JOURNAL in ledger.books else 2
    if Kind.SERIES in ledger.books and len((balances := Balances.of(ledger)).rows):
        searched.append(counted(len(balances.rows), "balance"))
        dips, cleared = find_dips(ledger, balances)
        found += [dips, find_steps(ledger, balances)]
        tests += 2
    if not tests:
        raise CannotTestError(f"it needs a journal, or {FEWEST_PERIODS} monthly or more frequent balances")
    allowance = search_term(tests, "forms of the scheme", name="Allowance for the forms")
    leads = [
        replace(lead, terms=tuple(term for term in (*lead.terms, allowance) if term.weight))
        for lead in found
        if lead
    ]
    return Search(f"{' and '.join(searched)}, at {counted(month_ends, 'month end')}", leads, cleared)
