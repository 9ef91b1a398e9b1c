"""Period-end schemes: balances that are dressed for reporting dates."""

from ledgertrace.books.book import Kind
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.period_end.accruals import screen_accruals
from ledgertrace.schemes.period_end.balances import screen_balances
from ledgertrace.schemes.period_end.reporting import ReportingDates
from ledgertrace.schemes.period_end.rotation import screen_rotation
from ledgertrace.schemes.scheme import Scheme, Screening


def screen(ledger: Ledger) -> Screening:
    """Find rotation and unsettled accruals in a journal, and their outline in a series of balances."""
    dates = ReportingDates.of(ledger)
    if ledger.book.kind is Kind.SERIES:
        return screen_balances(ledger, dates)
    rotation, accruals = screen_rotation(ledger, dates), screen_accruals(ledger, dates)
    return Screening(
        searched=f"{rotation.searched} and {accruals.searched}, at {len(dates.month_ends)} month ends",
        leads=rotation.leads + accruals.leads,
        routines=rotation.routines + accruals.routines,
    )


SCHEME = Scheme(
    name="period-end",
    title="Period-end rotation or unsettled accruals",
    kinds=frozenset({Kind.JOURNAL, Kind.SERIES}),
    screen=screen,
    criterion=(
        "A balance that is paid down just before reporting dates and restored just after, or income or a "
        "cost that is accrued at quarter ends and never settled or reversed. Each is compared with what the "
        "same balance does on all other days of the book."
    ),
    innocent_cause=(
        "An agreement may require the balance to be cleared at these dates, or the accrual may fall "
        "due after the book ends."
    ),
    next_steps=(
        "Compare the closing balance with the average balance of each period.",
        "Confirm the terms, and any guarantees, with each party named.",
        "Test the entries made after the last reporting date for restoration, reversal or collection.",
        "Ask who prepared and who approved the entries, and on what support.",
    ),
    subjects=("journal-entries", "related-parties", "unusual-transactions"),
)
