"""The two ends of a possible link: money posted to a customer, and money that another customer lacks.

Every tier of candidates has a `share`: how often a clerk's cover takes that form, as a prior. The shares
of one end add up to 1, which pays for trying them all.
"""

from dataclasses import dataclass

import numpy as np

from ledgertrace.books.money import CENT
from ledgertrace.schemes.lapping.arrays import Ints, bundles, dated, gathered, padded, spans
from ledgertrace.schemes.lapping.settlement import Settlement

# A receipt for an invoice older than this is rare, and leaving such invoices out sharpens the rest.
OLDEST_INVOICE = 150

# A payment that names no invoice is compared with this many of the customer's latest unsettled ones.
LATEST_INVOICES = 6
LATEST_BUNDLES = 60

# How far apart the members of a bundle may lie among a day's payments, or among a customer's invoices.
PAYMENT_REACH = 6
INVOICE_REACH = 4


@dataclass(frozen=True)
class Covers:
    """Payments, alone or in bundles of one day, that may have been made with another customer's money."""

    share: float
    odd: bool  # whether each has a piece that settles no invoice
    pieces: Ints  # one row of payments for each cover
    day: Ints
    amount: Ints
    rivals: Ints  # how many covers of the tier, on average, hold any one piece of that day


@dataclass(frozen=True)
class Sources:
    """Amounts that a customer may have paid without being credited, between two days."""

    share: float
    short: bool  # a shortfall on the day of a part-payment, as against invoices with nothing posted
    party: Ints
    first_day: Ints
    last_day: Ints
    amount: Ints
    own: Ints  # the part-payment that the customer was left with, or -1
    invoices: Ints  # one row for each source; all -1 where the invoice is unknown


def list_covers(book: Settlement, payments: Ints, thorough: bool) -> list[Covers]:
    """List covers among some payments. A thorough list also bundles payments that look whole."""
    items = book.accounts.payments
    odd = payments[book.odd[payments]]
    whole = payments[~book.odd[payments]]
    tiers = [_covers(book, 0.5, True, padded(odd)), _covers(book, 0.1, False, padded(whole))]

    pool = payments if thorough else odd
    pool = pool[np.argsort(items.day[pool], kind="stable")]
    pieces = (
        gathered(pool, bundles(items.day[pool], PAYMENT_REACH), -1) if thorough else _quiet_days(book, odd)
    )
    has_odd = ((pieces >= 0) & book.odd[pieces]).any(axis=1)
    is_pair = pieces[:, 2] < 0
    for share, chosen in ((0.25, has_odd & is_pair), (0.1, has_odd & ~is_pair), (0.05, ~has_odd)):
        tiers.append(_covers(book, share, bool(has_odd[chosen].all()), pieces[chosen]))
    return [tier for tier in tiers if len(tier.day)]


def _quiet_days(book: Settlement, odd: Ints) -> Ints:
    """Bundle the odd payments of days that have few enough to try every set of them."""
    day = book.accounts.payments.day
    quiet = odd[np.bincount(day[odd])[day[odd]] <= 2 * PAYMENT_REACH]
    quiet = quiet[np.argsort(day[quiet], kind="stable")]
    return gathered(quiet, bundles(day[quiet], 2 * PAYMENT_REACH), -1)


def _covers(book: Settlement, share: float, odd: bool, pieces: Ints) -> Covers:
    items = book.accounts.payments
    day = items.day[pieces[:, 0]]
    if (pieces[:, 1] < 0).all():
        return Covers(share, odd, pieces, day, items.amount[pieces[:, 0]], np.ones_like(day))
    used, uses = np.unique(pieces[pieces >= 0], return_counts=True)
    rivals = np.bincount(items.day[used], uses)[day] // np.bincount(items.day[used])[day]
    return Covers(
        share, odd, pieces, day, gathered(items.amount, pieces, 0).sum(axis=1), rivals.astype(np.int64)
    )


def list_sources(book: Settlement, invoices: Ints, payments: Ints, thorough: bool) -> list[Sources]:
    """List sources among some invoices and payments. A thorough list also bundles invoices."""
    items = book.accounts.payments
    invoices = invoices[book.owed[invoices] > 0]
    unsettled = _unpaid(book, 0.2, padded(invoices[~book.paid_whole[invoices]]))
    odd = payments[book.odd[payments]]
    opening = odd[(book.invoice[odd] >= 0) & (items.day[odd] == book.first_paid[book.invoice[odd]])]
    unnamed = odd[book.invoice[odd] < 0]
    own, claim = _latest(book, unnamed, unsettled, LATEST_INVOICES)
    own = np.concatenate([opening, own])
    claimed = np.concatenate([padded(book.invoice[opening]), unsettled.invoices[claim]])
    tiers = [
        unsettled,
        _unpaid(book, 0.1, padded(invoices[book.paid_whole[invoices]])),
        _short(book, 0.4, own, claimed),
        _made_good(book, 0.1, unnamed),
    ]
    if thorough:
        members = bundles(book.accounts.invoices.party[invoices], INVOICE_REACH)
        together = _unpaid(book, 0.1, gathered(invoices, members, -1))
        own, claim = _latest(book, np.concatenate([opening, unnamed]), together, LATEST_BUNDLES)
        named = book.invoice[own]
        fits = (named < 0) | (together.invoices[claim] == named[:, None]).any(axis=1)
        tiers += [together, _short(book, 0.1, own[fits], together.invoices[claim[fits]])]
    return [tier for tier in tiers if len(tier.party)]


def _unpaid(book: Settlement, share: float, members: Ints) -> Sources:
    """Take sets of invoices as paid on any day when all of them were still open."""
    invoices = book.accounts.invoices
    first_day, amount = invoices.day[members[:, 0]], book.owed[members[:, 0]]
    last_day = np.minimum(first_day + OLDEST_INVOICE, book.first_paid[members[:, 0]])
    for member in members.T[1:]:
        rows = np.flatnonzero(member >= 0)
        first_day[rows] = invoices.day[member[rows]]
        last_day[rows] = np.minimum(last_day[rows], book.first_paid[member[rows]])
        amount[rows] += book.owed[member[rows]]
    kept = np.flatnonzero(first_day <= last_day)
    party, own = invoices.party[members[kept, 0]], np.full(len(kept), -1)
    return Sources(share, False, party, first_day[kept], last_day[kept], amount[kept], own, members[kept])


def _latest(book: Settlement, own: Ints, claims: Sources, limit: int) -> tuple[Ints, Ints]:
    """Pair part-payments with the latest of their customer's claims that were open on the day."""
    items = book.accounts.payments
    keys = dated(claims.party, claims.first_day)
    order = np.argsort(keys, kind="stable")
    today = dated(items.party[own], items.day[own])
    stops = np.searchsorted(keys[order], today, side="right")
    starts = np.maximum(np.searchsorted(keys[order], today - OLDEST_INVOICE), stops - limit)
    payment, position = spans(starts, stops)
    is_open = claims.last_day[order[position]] >= items.day[own[payment]]
    return own[payment[is_open]], order[position[is_open]]


def _short(book: Settlement, share: float, own: Ints, members: Ints) -> Sources:
    missing = gathered(book.owed, members, 0).sum(axis=1) - book.accounts.payments.amount[own]
    return _shortfalls(book, share, own, missing, members)


def _made_good(book: Settlement, share: float, unnamed: Ints) -> Sources:
    """Take a customer's next odd payment as the size of its shortfall, which needs no invoice."""
    items = book.accounts.payments
    own, following = unnamed[:-1], unnamed[1:]
    gap = items.day[following] - items.day[own]
    kept = (items.party[own] == items.party[following]) & (gap > 0) & (gap <= OLDEST_INVOICE)
    return _shortfalls(book, share, own[kept], items.amount[following[kept]], padded(np.full(kept.sum(), -1)))


def _shortfalls(book: Settlement, share: float, own: Ints, missing: Ints, members: Ints) -> Sources:
    items = book.accounts.payments
    # Equal parts are instalments, and customers with the same price list have the same ones.
    kept = (missing > 0) & (np.abs(missing - items.amount[own]) > CENT)
    own, day = own[kept], items.day[own[kept]]
    return Sources(share, True, items.party[own], day, day, missing[kept], own, members[kept])
