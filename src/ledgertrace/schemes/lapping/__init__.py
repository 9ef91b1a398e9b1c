"""Lapping: a receipt is stolen, and later receipts from other customers cover the hole.

`accounts` and `settlement` find the payments that settle no invoice. `tracer` matches `covers` with `sources`
to make `links`, `chain` models the order of the links, and `rings` searches and tests. Where every payment is
a whole invoice, `slowdowns` and `delays` work from the dates instead.
"""

from dataclasses import replace

from ledgertrace.books.book import Kind
from ledgertrace.evidence.significance import after_search
from ledgertrace.schemes.lapping.accounts import read_accounts
from ledgertrace.schemes.lapping.delays import FEWEST_CUSTOMERS, find_queues
from ledgertrace.schemes.lapping.leads import queue_lead, ring_lead
from ledgertrace.schemes.lapping.receipts import Sharing
from ledgertrace.schemes.lapping.rings import Ring, RingSearch
from ledgertrace.schemes.lapping.routines import list_routines
from ledgertrace.schemes.lapping.settlement import settle
from ledgertrace.schemes.lapping.slowdowns import FEWEST_RECEIPTS, list_receipts
from ledgertrace.schemes.lapping.tracer import Tracer
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.scheme import CannotTestError, Scheme, Screening

# With a smaller share of odd payments than this, a book hardly records part-payments, and a clerk who
# wanted to pass unnoticed would move whole invoices.
RARELY_ODD = 0.01


def screen(ledger: Ledger) -> Screening:
    """Look for a hole that passes from customer to customer."""
    book = settle(read_accounts(ledger))
    receipts = list_receipts(book, FEWEST_CUSTOMERS) if book.odd.mean() < RARELY_ODD else None
    has_odd = bool(book.odd.any())
    if not receipts and not has_odd:
        raise CannotTestError(
            "every payment settles whole invoices, so only the dates could show lapping, and too few "
            f"customers paid the {FEWEST_RECEIPTS} times that show a habit"
        )
    sharing = Sharing(book)
    rings = _rings(Tracer(book, sharing)) if has_odd else []
    queues = find_queues(book, receipts) if receipts else []
    leads = [ring_lead(ledger, book, ring) for ring in rings]
    leads += [queue_lead(ledger, book, queue) for queue in queues]
    tests = 2 * has_odd + bool(receipts)  # exact covers, rough covers, and dates
    suspects = set[int]().union(*(ring.parties for ring in rings), *(queue.parties for queue in queues))
    return Screening(
        searched=f"{len(book.accounts.names):,} customers and {len(book.odd):,} payments"
        + ("" if has_odd else ", by their dates alone"),
        leads=[
            replace(
                lead,
                p_value=after_search(lead.p_value, tests),
                money_p_value=after_search(lead.money_p_value, tests),
            )
            for lead in leads
        ],
        routines=list_routines(book, sharing, suspects),
    )


def _rings(tracer: Tracer) -> list[Ring]:
    """Look for a clerk who covers to the cent and one who comes close. The better account stands."""
    kept: list[Ring] = []
    for ring in sorted(
        [*RingSearch(tracer).rings(), *RingSearch(tracer.roughly()).rings()], key=lambda ring: ring.p_value
    ):
        if all(ring.parties.isdisjoint(other.parties) for other in kept):
            kept.append(ring)
    return kept


SCHEME = Scheme(
    name="lapping",
    title="Lapping of customer receipts",
    kinds=frozenset({Kind.RECEIVABLES, Kind.JOURNAL}),
    screen=screen,
    criterion=(
        "Flags customers among whom a shortfall keeps moving: a payment posted to one equals what another "
        "was left short, and that customer is then covered in the same way. Each match is weighed against "
        "the chance of such a coincidence, given the book's own amounts and that day's volume. Where only "
        "whole invoices show, it flags unrelated customers whose invoices begin to be settled late together."
    ),
    innocent_cause=(
        "Receipts may have been misapplied in error and put right from later ones. The customers may pay one "
        "another's invoices by agreement, or, where only dates show, have had their terms changed together."
    ),
    next_steps=(
        "Compare the items on each bank deposit with the accounts that were credited.",
        "Confirm with the customers the dates and amounts of their payments, not only their balances.",
        "Review later collections, credit notes and write-offs on these accounts.",
        "Find out whether the person who posted the payments also receives or banks them.",
    ),
    subjects=("confirmation",),
)
