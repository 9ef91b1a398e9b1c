"""From the books that were read to the ledgers that are tested."""

from collections.abc import Sequence

from ledgertrace.books.book import Book
from ledgertrace.books.engagement import Engagement
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.movements import movements_of


def unify(books: Sequence[Book], engagement: Engagement) -> list[Ledger]:
    """Give a ledger for each company and currency."""
    ledgers = []
    for currency in sorted({book.currency for book in books}, key=lambda name: name or ""):
        own = {book.kind: book for book in books if book.currency == currency}
        related = frozenset(engagement.related_parties)
        ledgers.append(Ledger(own, movements_of(own), engagement, currency, related=related))
    return ledgers
