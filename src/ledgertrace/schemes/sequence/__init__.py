"""The general screen: repetition that fits no named scheme, in every kind of book."""

from ledgertrace.books.book import Kind
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.scheme import GENERAL_SCREEN, Scheme, Screening
from ledgertrace.schemes.sequence.events import screen_events
from ledgertrace.schemes.sequence.figures import screen_series
from ledgertrace.schemes.sequence.transactions import screen_transactions


def screen(ledger: Ledger) -> Screening:
    """Encode a book in the way that suits its kind, and search it for cycles."""
    screens = {Kind.EVENTS: screen_events, Kind.SERIES: screen_series}
    return screens.get(ledger.book.kind, screen_transactions)(ledger)


SCHEME = Scheme(
    name=GENERAL_SCREEN,
    title="Repetition that fits no named scheme",
    kinds=frozenset(Kind),
    screen=screen,
    criterion=(
        "Records that go round the same cycle again and again: postings that bring an amount back to where "
        "it began or keep to one order of steps, parties that take strict turns, a stretch of figures or "
        "events that repeats, or a few entities that follow a cycle which the rest do not. Each is compared "
        "with chance and with the rest of the book. Ordinary trade, whatever follows the calendar, and "
        "groups that merely differ are not flagged."
    ),
    innocent_cause=(
        "A recurring entry, an automated workflow or a contract with a fixed schedule can repeat in the same "
        "way, and so can the repeated correction of one mistake."
    ),
    next_steps=(
        "Ask who makes these entries, who approves them, and what business purpose the cycle serves.",
        "Vouch two or three complete laps to documents from outside the client.",
        "Work out what the cycle does to ageing, revenue and balances at each reporting date.",
        "Check whether the parties are related to each other or to management.",
    ),
    subjects=("journal-entries", "unusual-transactions"),
)
