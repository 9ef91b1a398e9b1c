"""The ways in which a cover may match a source, each with its odds against a coincidence.

The odds compare two accounts of a source's amount. Under lapping it is the cover's. By chance it is drawn
from the book's own amounts, and every source open on that day had the same opportunity to match.
"""

from collections.abc import Iterator

import numpy as np

from ledgertrace.schemes.lapping.arrays import DAY_BITS, Floats, Index, Ints, Mask, dated, occurrences, totals
from ledgertrace.schemes.lapping.covers import Covers
from ledgertrace.schemes.lapping.rarity import ROUND, Rarity, once_each, price_list_factor
from ledgertrace.schemes.lapping.receipts import Sharing
from ledgertrace.schemes.lapping.settlement import Settlement
from ledgertrace.schemes.lapping.sources import OLDEST_INVOICE, Sources

# The prior shares of the ways to match a shortfall: by amount on its day or within a week, or by receipt.
SAME_DAY, DAYS_APART, ONE_RECEIPT = 0.7, 0.2, 0.1
LONGEST_LAG = 7

# This share of clerks begin to make good a diverted receipt within so many days.
PROMPTLY, PROMPT = 0.5, 10

# A match is itself an occurrence of its amount, and one more is common by chance. Each further day with a
# match accounts for another, and for some that were covered in pieces.
SPARED, SPARED_PER_MATCH = 2, 1.5

# A rough cover differs from the shortfall by up to one of these shares, each as likely as the others.
TOLERANCES = (0.005, 0.025, 0.1)

# A cover that matches more sources than this is too common to mean anything, so no more are listed.
MOST_MATCHES = 8

Matches = tuple[Ints, Ints, Floats]  # covers, sources, and the odds of each pair against chance


class Matcher:
    """Matches tiers of covers with tiers of sources, given what is usual in the whole book."""

    def __init__(self, book: Settlement, sharing: Sharing) -> None:
        invoices = book.accounts.invoices
        self._book, self._sharing = book, sharing
        self._prices = Rarity(once_each(invoices.party, invoices.amount))
        self._lattice = price_list_factor(self._prices)

    def equal(self, covers: Covers, sources: Sources) -> Matches:
        """Match covers with sources of exactly their amount."""
        before, after = (LONGEST_LAG, LONGEST_LAG) if sources.short else (OLDEST_INVOICE, 0)
        asked = np.flatnonzero(sources.may_hold(covers.amount))
        keys = dated(covers.amount[asked], covers.day[asked])
        cover, source = sources.index.within(keys - before, keys + after, MOST_MATCHES)
        cover, posted_to = asked[cover], self._book.accounts.payments.party[covers.pieces[asked, 0]]
        on_time = (sources.first_day[source] <= covers.day[cover]) & (
            covers.day[cover] <= sources.last_day[source]
        )
        # A customer's own later payment of its shortfall is just a debt being settled.
        lagged = sources.short & (posted_to[np.searchsorted(asked, cover)] != sources.party[source])
        fits = (sources.amount[source] == covers.amount[cover]) & (on_time | lagged)
        cover, source, on_time = cover[fits], source[fits], on_time[fits]
        if not len(cover):
            return cover, source, np.empty(0)

        amount, day = covers.amount[cover], covers.day[cover]
        traced = sources.short & (on_time | (amount % ROUND != 0))
        spared = _spared(amount, day, traced)
        posted = covers.amount[asked] if sources.short else once_each(posted_to, covers.amount[asked])
        recurring = (occurrences(np.sort(posted), amount) - spared) / len(covers.amount)
        recurring = np.maximum(recurring, self._moved_recurs(covers, cover, sources.party[source], on_time))
        odds = self._timing(sources, source, day) / self._chance(sources, amount, spared, recurring)
        if sources.short:
            odds *= self._with_receipt(covers.pieces[cover, 0], sources.own[source])
        return cover, source, odds

    def _moved_recurs(self, covers: Covers, cover: Ints, source: Ints, on_time: Mask) -> Floats:
        """Say how common the part of a bundle that changes hands is. The rest cannot make a fixed fee rare."""
        payments, pieces = self._book.accounts.payments, covers.pieces[cover]
        moved = totals(payments.amount, np.where(payments.party[pieces] == source[:, None], -1, pieces))
        spared = _spared(moved, covers.day[cover], on_time)
        return (moved != covers.amount[cover]) * covers.odd_amounts.recurring(moved, spared)

    def _chance(self, sources: Sources, amount: Ints, spared: Floats, among_covers: Floats) -> Floats:
        """Give the chance that a source has each amount, on the least favourable view of what is usual."""
        recurring = [
            sources.rarity.recurring(amount, spared),
            self._prices.recurring(amount, SPARED),
            among_covers,
        ]
        smooth = self._lattice * np.maximum(sources.rarity.exact(amount), self._prices.exact(amount))
        chance: Floats = smooth + np.max(recurring, axis=0)
        return chance

    @staticmethod
    def _timing(sources: Sources, source: Ints, day: Ints) -> Floats:
        """Give the prior that a cover of each day came from just this source."""
        wait = sources.last_day[source] - day
        if sources.short:
            return np.where(
                wait == 0, SAME_DAY / sources.open_on(day), DAYS_APART / sources.open_on(day, LONGEST_LAG)
            )
        return (1 - PROMPTLY) / sources.open_on(day) + PROMPTLY * (wait <= PROMPT) / sources.ending_soon(
            day, PROMPT
        )

    def nearly_equal(self, covers: Covers, sources: Sources, usual: Rarity) -> Iterator[Matches]:
        """Match covers with that day's shortfalls of about their size: the clerk rounded, or took a little more."""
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
        """Weigh whether both ends were posted under one receipt. Half of all clerks give each its own number."""
        return 0.5 + 0.5 * self._sharing.odds(piece, own) if self._sharing.tells else np.ones(len(piece))


def _spared(amount: Ints, day: Ints, traced: Mask) -> Floats:
    """Count the occurrences of each amount that a hole of that constant size would account for."""
    days_matched = occurrences(np.unique(dated(amount, day)[traced]) >> DAY_BITS, amount)
    return SPARED + SPARED_PER_MATCH * np.maximum(days_matched - 1, 0)


def _by_day(days: Ints, amounts: Floats) -> Ints:
    return (days << 32) + (np.log(amounts) * 1e6).astype(np.int64)
