"""Lapping: a receipt is stolen, and later receipts from other customers cover the hole.

`accounts` reads the customers' postings, and `settlement` finds the odd payments, which settle no invoice.
Two tests follow.

By the money, where some payments are odd:
    covers, sources   the two ends of a link, in each of their `forms`
    matching          the odds of a match, from the `rarity` of its amount and from shared `receipts`
    links, tracer     the best matches, in the whole book or among a few customers
    chain             the Markov model of a hole that passes from link to link
    seeds, rings      the search for a ring, and its p-value

By the dates, where nearly every payment is a whole invoice:
    slowdowns         each customer's lateness, and a rough screen for changes in it
    habits            when a customer would really have paid, and its honest reasons to be late
    backlog           the hidden Markov model of the receipts that wait to be posted
    delays            the search for a queue, and its p-value

`leads` and `routines` put the results into words. `arrays` holds the sorting and searching that all share.
"""

from dataclasses import replace
from typing import TypeVar

from ledgertrace.books.book import Kind
from ledgertrace.evidence.significance import after_search
from ledgertrace.schemes.lapping.accounts import read_accounts
from ledgertrace.schemes.lapping.delays import FEWEST_CUSTOMERS, Queue, find_queues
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

# The shares of the error rate in a book with odd payments. Most clerks cover each hole to the cent.
EXACT, ROUGH, BY_DATES = 0.8, 0.1, 0.1

Found = TypeVar("Found", Ring, Queue)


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
    leads += [queue_lead(ledger, book, _charged(queue, BY_DATES if has_odd else 1)) for queue in queues]
    suspects = set[int]().union(*(ring.parties for ring in rings), *(queue.parties for queue in queues))
    return Screening(
        searched=f"{len(book.accounts.names):,} customers and {len(book.odd):,} payments"
        + ("" if has_odd else ", by their dates alone"),
        leads=leads,
        routines=list_routines(book, sharing, suspects),
    )


def _rings(tracer: Tracer) -> list[Ring]:
    """Look for a clerk who covers to the cent and one who comes close. The better account stands."""
    kept: list[Ring] = []
    rings = [
        _charged(ring, share)
        for each, share in ((tracer, EXACT), (tracer.roughly(), ROUGH))
        for ring in RingSearch(each).rings()
    ]
    for ring in sorted(rings, key=lambda ring: ring.p_value):
        if all(ring.parties.isdisjoint(other.parties) for other in kept):
            kept.append(ring)
    return kept


def _charged(found: Found, share: float) -> Found:
    """Allow for the test that found something having only a share of the error rate."""
    p_value, money_p_value = (after_search(each, 1 / share) for each in (found.p_value, found.money_p_value))
    return replace(found, p_value=p_value, money_p_value=money_p_value)


SCHEME = Scheme(
    name="lapping",
    title="Lapping of customer receipts",
    kinds=frozenset({Kind.RECEIVABLES, Kind.JOURNAL}),
    screen=screen,
    criterion=(
        "Flags customers among whom a shortfall keeps moving: a payment posted to one equals what another "
        "was left short, and that customer is then covered in the same way. Each match is weighed against "
        "the chance of such a coincidence, given the book's own amounts and that day's volume. Where only "
        "whole invoices show, it flags unrelated customers whose invoices begin to wait in one backlog."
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
