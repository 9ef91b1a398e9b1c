"""Search a ledger for every form of period-end scheme."""

from ledgertrace.books.book import Kind
from ledgertrace.evidence.terms import search_term
from ledgertrace.flows.calendar import calendars
from ledgertrace.flows.ledger import Ledger
from ledgertrace.schemes.period_end.accruals import find_accrued_costs, find_accrued_income
from ledgertrace.schemes.period_end.balances import balances_of, clean_downs, find_dips, find_steps
from ledgertrace.schemes.period_end.parking import find_parked_debts, find_repos
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.reserves import find_raided_reserves
from ledgertrace.schemes.period_end.sales import find_held_sales, find_reversed_sales
from ledgertrace.schemes.scheme import CannotTestError, Search
from ledgertrace.wording import counted

_OF_SALES = (find_reversed_sales, find_held_sales)
_OF_A_JOURNAL = (find_parked_debts, find_repos, find_accrued_income, find_accrued_costs, find_raided_reserves)
_OF_BALANCES = (find_dips, find_steps)


def search(ledger: Ledger) -> Search:
    """Run each test that the books allow. The tests share the error rate."""
    month_ends = max((len(calendar.days) for calendar in calendars(ledger)), default=0)
    if month_ends <= PRIORS.fewest_dates:
        raise CannotTestError(f"it needs books that span more than {PRIORS.fewest_dates} month ends")
    in_journal, in_sales = (
        int((ledger.movements["book"] == kind).sum()) for kind in ("journal", "receivables")
    )
    lines, balances = (
        in_journal + in_sales,
        len(balances_of(ledger).rows) if Kind.SERIES in ledger.books else 0,
    )
    tests = [*_OF_A_JOURNAL * (in_journal > 0), *_OF_SALES * (lines > 0), *_OF_BALANCES * (balances > 0)]
    if not tests:
        raise CannotTestError(
            f"it needs a journal, or {PRIORS.fewest_figures} monthly or more frequent balances"
        )
    allowance = search_term(len(tests), "forms of the scheme", name="Allowance for the forms")
    searched = " and ".join(counted(*each) for each in ((lines, "line"), (balances, "balance")) if each[0])
    return Search(
        f"{searched}, at {counted(month_ends, 'month end')}",
        [lead.allowing(allowance) for test in tests for lead in test(ledger)],
        clean_downs(ledger) if balances else {},
    )
