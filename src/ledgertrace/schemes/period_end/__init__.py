"""Period-end schemes: books that are dressed for their reporting dates."""

from ledgertrace.books.book import Kind
from ledgertrace.schemes.period_end.accruals import find_accrued_costs, find_accrued_income
from ledgertrace.schemes.period_end.balances import find_dips, find_steps
from ledgertrace.schemes.period_end.parking import find_parked_debts, find_repos
from ledgertrace.schemes.period_end.reserves import find_raided_reserves
from ledgertrace.schemes.period_end.sales import find_held_sales, find_reversed_sales
from ledgertrace.schemes.period_end.schedule import measure
from ledgertrace.schemes.period_end.scopes import gather_balances, gather_journal, gather_sales
from ledgertrace.schemes.period_end.wording import FORMS, WORDING
from ledgertrace.schemes.scheme import Procedure, Scheme, Scope

_JOURNAL = Scope({Kind.JOURNAL}, gather_journal)
_SALES = Scope({Kind.JOURNAL, Kind.RECEIVABLES}, gather_sales)
_BALANCES = Scope({Kind.SERIES}, gather_balances)

SCHEME = Scheme(
    name="period-end",
    title="Books dressed for reporting dates",
    procedures=(
        Procedure(
            _SALES,
            find_parked_debts,
            forms=["parked-debt"],
            evidence=("behaviour", "linked-items"),
            looks_for="Balances that fall before a date and return after it, while others take up the sum",
            against="The same moves on days picked at random, and the book's chance matches",
        ),
        Procedure(
            _JOURNAL,
            find_repos,
            forms=["repo"],
            evidence=("behaviour", "linked-items"),
            looks_for="Sales before a date that are bought back after it, at a little more",
            against="The same deals on days picked at random, at unrelated prices",
        ),
        Procedure(
            _JOURNAL,
            find_accrued_income,
            forms=["unsettled-accruals", "top-side"],
            evidence=("behaviour",),
            looks_for="Assets that grow against income at the dates, and are never settled",
            against="The days and sizes of the entries that were settled",
        ),
        Procedure(
            _JOURNAL,
            find_accrued_costs,
            forms=["unsettled-accruals", "top-side"],
            evidence=("behaviour",),
            looks_for="Costs that are accrued at the dates, and never paid",
            against="The days and sizes of the entries that were settled",
        ),
        Procedure(
            _JOURNAL,
            find_raided_reserves,
            forms=["reserves"],
            evidence=("coupled-streams", "behaviour"),
            looks_for="A reserve that is filled in good periods and released in bad ones, at the dates",
            against="A reserve that is unrelated to profit, and the days of other accounts' entries",
        ),
        Procedure(
            _SALES,
            find_reversed_sales,
            forms=["sales-reversed"],
            evidence=("behaviour",),
            looks_for="Sales before a date that are credited after it",
            against="The days and sizes of the same customers' other sales, and of the whole book's",
        ),
        Procedure(
            _SALES,
            find_held_sales,
            forms=["bill-and-hold"],
            evidence=("behaviour", "linked-items"),
            looks_for="Sales before a date that are paid for or costed far later than usual",
            against="The days and sizes of the same customers' other sales, and of the whole book's",
        ),
        Procedure(
            _BALANCES,
            find_dips,
            forms=["parked-debt"],
            evidence=("behaviour", "linked-items"),
            looks_for="Balances that dip over the dates, while others rise by as much",
            against="The same dips on days picked at random",
        ),
        Procedure(
            _BALANCES,
            find_steps,
            forms=["unsettled-accruals"],
            evidence=("behaviour",),
            looks_for="Balances that step up at the dates, and never come down",
            against="The same steps on days picked at random",
        ),
    ),
    measure=measure,
    forms=FORMS,
    wording=WORDING,
)
