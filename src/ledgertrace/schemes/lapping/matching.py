"""The ways in which a cover may match a source, each with its odds against a coincidence.

The odds compare two accounts of a source's amount. Under lapping it is the cover's. By chance it is drawn
from the book's own amounts, and every source open on that day had the same opportunity to match.
"""

from collections.abc import Iterator
from copy import copy

import numpy as np

from ledgertrace.schemes.lapping.arrays import (
    DAY_BITS,
    NEVER,
    Floats,
    Index,
    Ints,
    dated,
    gathered,
    occurrences,
    totals,
)
from ledgertrace.schemes.lapping.covers import Covers
from ledgertrace.schemes.lapping.forms import ODD_PAYMENT
from ledgertrace.schemes.lapping.rarity import Rarity, is_round, once_each, price_list_factor
from ledgertrace.schemes.lapping.receipts import Sharing
from ledgertrace.schemes.lapping.settlement import Settlement
from ledgertrace.schemes.lapping.sources import OLDEST_INVOICE, Sources

# The prior shares of the ways to match a shortfall: by amount on its day or within a week, or by receipt.
SAME_DAY, DAYS_APART, ONE_RECEIPT = 0.7, 0.2, 0.1
LONGEST_LAG = 7

# This share of clerks begin to make good a diverted receipt within so many days.
PROMPTLY, PROMPT = 0.5, 10

# A match is itself an occurrence of its amount, and one more is common by chance. A hole of constant size
# recurs, so each further day with a match accounts for its own, and for some that could not be traced.
SPARED, SPARED_PER_DAY = 2, 1.5

# Up to this share of a payment, a recurring shortfall may be a fee. Fees days apart match by chance.
LARGEST_FEE = 0.05

# A rough cover differs from the shortfall by up to one of these shares, each as likely as the others.
TOLERANCES = (0.005, 0.025, 0.1)

# A cover that matches more sources than this is too common to mean anything, so no more are listed.
MOST_MATCHES = 8

Matches = tuple[Ints, Ints, Floats]  # covers, sources, and the odds of each pair against chance


class Matcher:
    """Matches covers with sources, given what is usual in the whole book."""

    def __init__(self, book: Settlement, sharing: Sharing, odd: Covers, all_sources: list[Sources]) -> None:
        invoices = book.accounts.invoices
        self._book, self._sharing, self._odd = book, sharing, odd.in_view
        self._prices = Rarity(once_each(invoices.party, invoices.amount))
        self._lattice = price_list_factor(self._prices)
        self._hole_keys = odd.day[:0]
        self._add_holes([odd], all_sources)

    def among(self, parties: Ints, all_covers: list[Covers], all_sources: list[Sources]) -> "Matcher":
        """Give a matcher for the links among a few customers, where a hole can be traced in more forms."""
        matcher = copy(self)
        matcher._sharing = self._sharing.beside(parties)
        matcher._add_holes([covers for covers in all_covers if covers.odd], all_sources)
        return matcher

    def _add_holes(self, all_covers: list[Covers], all_sources: list[Sources]) -> None:
        found = [
            self._hole_days(covers, sources)
            for sources in all_sources
            if sources.short
            for covers in all_covers
        ]
        self._hole_keys = np.unique(np.concatenate([self._hole_keys, *found]))
        self._holes = self._hole_keys >> DAY_BITS

    def _hole_days(self, covers: Covers, sources: Sources) -> Ints:
        """List the amounts and days of the matches that look like a travelling hole, not like a price."""
        cover, source = self._pairs(covers, sources)
        if covers.form is not ODD_PAYMENT:
            # A bundle may be no more than the source's own invoice, paid in pieces.
            covered = gathered(self._book.accounts.payments.party, covers.pieces[cover], -1)
            elsewhere = (covered != sources.party[source, None]).all(axis=1)
            cover, source = cover[elsewhere], source[elsewhere]
        amount, day = covers.amount[cover], covers.day[cover]
        left = self._book.accounts.payments.amount[sources.own[source]]
        could_be_fee = is_round(amount) | (amount < LARGEST_FEE * left)
        is_traced = (day == sources.first_day[source]) | ~could_be_fee
        is_price = self._odd.recurring(left, SPARED + self._odd.coincidences(left)) > 0
        keys = dated(amount, day)[is_traced & ~is_price]
        # An amount that cannot be a fee counts twice, under a day of its own.
        return np.concatenate(
            [keys, dated(amount, NEVER - day)[np.isin(dated(amount, day), keys) & ~could_be_fee]]
        )

    def _spared(self, amount: Ints) -> Floats:
        """Count the occurrences of each amount that do not make it a common one."""
        return SPARED + SPARED_PER_DAY * np.maximum(occurrences(self._holes, amount) - 1, 0)

    def equal(self, covers: Covers, sources: Sources) -> Matches:
        """Match covers with sources of exactly their amount."""
        cover, source = self._pairs(covers, sources)
        if not len(cover):
            return cover, source, np.empty(0)
        odds = _timing(sources, source, covers.day[cover]) / self._chance(covers, sources, cover, source)
        if sources.short:
            odds *= self._with_receipt(covers.pieces[cover, 0], sources.own[source])
        return cover, source, odds

    def _pairs(self, covers: Covers, sources: Sources) -> tuple[Ints, Ints]:
        before, after = (LONGEST_LAG, LONGEST_LAG) if sources.short else (OLDEST_INVOICE, 0)
        asked = np.flatnonzero(sources.may_hold(covers.amount))
        keys = dated(covers.amount[asked], covers.day[asked])
        cover, source = sources.index.within(keys - before, keys + after, MOST_MATCHES)
        cover = asked[cover]
        day, posted_to = covers.day[cover], self._book.accounts.payments.party[covers.pieces[cover, 0]]
        on_time = (sources.first_day[source] <= day) & (day <= sources.last_day[source])
        # A customer's own later payment of its shortfall is just a debt being settled.
        lagged = sources.short & (posted_to != sources.party[source])
        fits = (sources.amount[source] == covers.amount[cover]) & (on_time | lagged)
        return cover[fits], source[fits]

    def _chance(self, covers: Covers, sources: Sources, cover: Ints, source: Ints) -> Floats:
        """Give the chance that a source has a cover's amount, on the least favourable view of the book."""
        payments, pieces, amount = self._book.accounts.payments, covers.pieces[cover], covers.amount[cover]
        # What changes hands may be a common fee, however rare the rest of its bundle makes the total.
        is_theirs = payments.party[pieces] == sources.party[source, None]
        moved = totals(payments.amount, np.where(is_theirs, -1, pieces))
        # A whole diverted receipt counts once for each amount, so only a round one gains from recurring.
        may_repeat = sources.short | (moved != amount) | is_round(amount)
        spared = np.where(may_repeat, self._spared(moved), np.inf)
        recurring = [
            sources.rarity.recurring(amount, self._spared(amount)),
            self._prices.recurring(amount, SPARED),
            covers.in_view.recurring(moved, spared),
            self._odd.recurring(moved, spared),
        ]
        smooth = np.maximum(sources.rarity.exact(amount), self._prices.exact(amount))
        chance: Floats = self._lattice * smooth + np.max(recurring, axis=0)
        return chance

    def nearly_equal(self, covers: Covers, sources: Sources, usual: Rarity) -> Iterator[Matches]:
        """Match covers with that day's shortfalls of about their size, as when a clerk takes a bit more."""
        index = Index(_by_day(sources.first_day, sources.amount * 1.0))
        for tolerance in TOLERANCES:
            rivals = sources.open_on(covers.day) * usual.near(covers.amount, tolerance)
            asked = np.flatnonzero(rivals < SAME_DAY / len(TOLERANCES))
            low, high = (
                _by_day(covers.day[asked], covers.amount[asked] * (1 + sign * tolerance)) for sign in (-1, 1)
            )
            cover, source = index.within(low, high, MOST_MATCHES)
            cover = asked[cover]
            odds = SAME_DAY / len(TOLERANCES) / rivals[cover]
            yield cover, source, odds * self._with_receipt(covers.pieces[cover, 0], sources.own[source])

    def in_one_receipt(self, covers: Covers, sources: Sources) -> Matches:
        """Match covers with the part-payments of their own receipt, whatever the amounts."""
        receipt, piece = self._sharing.receipt, covers.pieces[:, 0]
        asked = np.flatnonzero(receipt[piece] >= 0)
        wanted = receipt[piece[asked]]
        cover, source = Index(receipt[sources.own]).within(wanted, wanted, MOST_MATCHES)
        crosses = self._book.accounts.payments.party[piece[asked[cover]]] != sources.party[source]
        cover, source = asked[cover[crosses]], source[crosses]
        odds = self._sharing.odds(piece[cover], sources.own[source])
        return cover, source, ONE_RECEIPT * odds / sources.open_on(covers.day[cover])

    def _with_receipt(self, piece: Ints, own: Ints) -> Floats:
        """Weigh whether both ends were posted under one receipt. Half of clerks number each apart."""
        return 0.5 + 0.5 * self._sharing.odds(piece, own) if self._sharing.tells else np.ones(len(piece))


def _timing(sources: Sources, source: Ints, day: Ints) -> Floats:
    """Give the prior that a cover of each day came from just this source."""
    wait, anyone = sources.last_day[source] - day, 1 / sources.open_on(day)
    if sources.short:
        return np.where(wait == 0, SAME_DAY * anyone, DAYS_APART / sources.open_on(day, LONGEST_LAG))
    return (1 - PROMPTLY) * anyone + PROMPTLY * (wait <= PROMPT) / sources.ending_soon(day, PROMPT)


def _by_day(days: Ints, amounts: Floats) -> Ints:
    keys: Ints = (days << 32) + (np.log(amounts) * 1e6).astype(np.int64)
    return keys
