"""Which of a ledger's books can show what happens at its reporting dates."""

from ledgertrace.books.book import Kind
from ledgertrace.flows.calendar import count_month_ends
from ledgertrace.flows.ledger import Ledger
from ledgertrace.schemes.period_end.balances import balances_of
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.scheme import CannotTestError
from ledgertrace.wording import counted

_NEEDS = f"it needs a journal, or {PRIORS.fewest_figures} monthly or more frequent balances"


def gather_journal(ledger: Ledger) -> tuple[Ledger, str]:
    """Check that there is a journal, and count as for sales, so that the workpaper gives one count."""
    sales = gather_sales(ledger)
    if not _lines_in(ledger, Kind.JOURNAL):
        raise CannotTestError(_NEEDS)
    return sales


def gather_sales(ledger: Ledger) -> tuple[Ledger, str]:
    """Count the lines of the journal and of the sales ledger."""
    lines = _lines_in(ledger, Kind.JOURNAL) + _lines_in(ledger, Kind.RECEIVABLES)
    return ledger, _at_month_ends(ledger, lines, "line")


def gather_balances(ledger: Ledger) -> tuple[Ledger, str]:
    """Count the series that hold balances."""
    return ledger, _at_month_ends(ledger, len(balances_of(ledger).rows), "balance")


def _lines_in(ledger: Ledger, book: Kind) -> int:
    return int((ledger.movements["book"] == book.value).sum())


def _at_month_ends(ledger: Ledger, count: int, noun: str) -> str:
    if (month_ends := count_month_ends(ledger)) <= PRIORS.fewest_dates:
        raise CannotTestError(f"it needs books that span more than {PRIORS.fewest_dates} month ends")
    if not count:
        raise CannotTestError(_NEEDS)
    return f"{counted(count, noun)}, at {counted(month_ends, 'month end')}"
