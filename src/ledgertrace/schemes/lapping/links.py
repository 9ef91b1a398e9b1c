"""Trace the money: pair each cover with the customer whose money it could be, and weigh the coincidence."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ledgertrace.books.money import UNIT
from ledgertrace.schemes.lapping.arrays import (
    DAY_BITS,
    Floats,
    Ints,
    Mask,
    dated,
    gathered,
    occurrences,
    paired,
    within,
)
from ledgertrace.schemes.lapping.candidates import OLDEST_INVOICE, Covers, Sources, list_covers, list_sources
from ledgertrace.schemes.lapping.rarity import Rarity, price_list_factor
from ledgertrace.schemes.lapping.settlement import Settlement

# How a cover may match a shortfall, with the prior share of each way. The shares add up to 1.
SAME_DAY, DAYS_APART, NEARLY, ONE_RECEIPT = 0.7, 0.15, 0.1, 0.05
LONGEST_LAG = 7
TOLERANCES = (0.003, 0.05)

# A cover that matches more sources than this is too common to mean anything, so no more are listed.
MOST_MATCHES = 8

# Fees and agreed instalments come in multiples of this, so their recurrence is no sign of a hole.
ROUND = UNIT // 2


@dataclass(frozen=True)
class Link:
    """Money that was posted to some customers' accounts and seems to have come from `source`."""

    strength: float  # log Bayes factor of the match against chance, given the cover
    day: int
    amount: int
    source: int
    covered: tuple[int, ...]  # the customer of each piece
    pieces: tuple[int, ...]  # payments
    own: int  # the part-payment that the source was left with, or -1
    invoices: tuple[int, ...]  # the source's invoices

    @property
    def crosses(self) -> bool:
        """Whether any of the money left the source's own account."""
        return any(party != self.source for party in self.covered)

    @property
    def parties(self) -> set[int]:
        """The customers at both ends."""
        return {self.source, *self.covered}


Matches = tuple[Ints, Ints, Floats]  # covers, sources, and the odds of each pair against chance


class Tracer:
    """Finds links in a book, among all its customers or a few."""

    def __init__(self, book: Settlement) -> None:
        self.book = book
        invoices, payments = book.accounts.invoices, book.accounts.payments
        self._prices = np.sort(invoices.amount)
        self._rarity = Rarity(invoices.amount)
        self._lattice = price_list_factor(invoices.party, invoices.amount)
        self._sharing = _sharing_rate(payments.party, payments.day, payments.receipt)

    def links(self, parties: Ints | None, weakest: float) -> list[Link]:
        """Find the links stronger than `weakest`. Among a few customers, bundles are tried as well."""
        accounts, thorough = self.book.accounts, parties is not None
        chosen = np.arange(len(accounts.names)) if parties is None else parties
        payments = accounts.payments.of(chosen)
        all_covers = list_covers(self.book, payments, thorough)
        found: list[Link] = []
        for sources in list_sources(self.book, accounts.invoices.of(chosen), payments, thorough):
            pool = _Pool(sources)
            for covers in all_covers:
                for cover, source, odds in self._matches(covers, pool):
                    odds *= covers.share * sources.share / covers.rivals[cover]
                    found += self._spell(covers, sources, (cover, source, odds), weakest)
        return _strongest_first(found, self.book)

    def _matches(self, covers: Covers, pool: "_Pool") -> Iterator[Matches]:
        if covers.odd or pool.sources.short:
            yield self._equal(covers, pool)
        if covers.odd and pool.sources.short and (covers.pieces[:, 1] < 0).all():
            yield from _nearly_equal(covers, pool)
            yield self._in_one_receipt(covers, pool)

    def _equal(self, covers: Covers, pool: "_Pool") -> Matches:
        sources = pool.sources
        before, after = (LONGEST_LAG, LONGEST_LAG) if sources.short else (OLDEST_INVOICE, 0)
        asked = np.flatnonzero(pool.may_hold(covers.amount))
        keys = dated(covers.amount[asked], covers.day[asked])
        cover, source = within(pool.keys, keys - before, keys + after, MOST_MATCHES)
        cover = asked[cover]
        fits = (sources.amount[source] == covers.amount[cover]) & (
            covers.day[cover] <= sources.last_day[source] + after
        )
        cover, source = cover[fits], source[fits]
        amount, day = covers.amount[cover], covers.day[cover]
        on_time = (day == sources.first_day[source]) | (not sources.short)

        # A hole of constant size recurs, but as matches. Only its other occurrences make it common.
        traced = (on_time | (amount % ROUND != 0)) & sources.short
        repeats = np.maximum(occurrences(np.unique(dated(amount, day)[traced]) >> DAY_BITS, amount) - 1, 0)
        spare = 2 + 1.5 * repeats
        recurring = np.maximum(
            (occurrences(pool.amounts, amount) - spare) / len(pool.amounts),
            (occurrences(np.sort(covers.amount[asked]), amount) - spare) / len(covers.amount),
        )
        priced = np.maximum(occurrences(self._prices, amount) - 1, 0) / len(self._prices)
        smooth = np.maximum(pool.rarity.exact(amount), self._rarity.exact(amount)) * self._lattice
        chance = smooth + np.maximum(recurring, priced)
        if not sources.short:
            return cover, source, 1 / (chance * pool.open_on(day))
        odds = np.where(on_time, SAME_DAY / pool.open_on(day), DAYS_APART / pool.open_on(day, LONGEST_LAG))
        return cover, source, odds / chance * self._receipt_odds(covers.pieces[cover, 0], sources.own[source])

    def _receipt_odds(self, piece: Ints, own: Ints) -> Floats:
        """Weigh whether a cover and a part-payment were posted under one receipt, if receipts ever span customers."""
        if self._sharing is None:
            return np.ones(len(piece))
        receipt = self.book.accounts.payments.receipt
        return 0.5 + 0.5 * ((receipt[piece] == receipt[own]) & (receipt[own] >= 0)) / self._sharing

    def _in_one_receipt(self, covers: Covers, pool: "_Pool") -> Matches:
        """Match an odd payment with a part-payment of the same receipt, whatever the amounts."""
        receipt = self.book.accounts.payments.receipt
        asked = np.flatnonzero((receipt[covers.pieces[:, 0]] >= 0) & (self._sharing is not None))
        wanted = receipt[covers.pieces[asked, 0]]
        cover, source = within(receipt[pool.sources.own], wanted, wanted, MOST_MATCHES)
        cover = asked[cover]
        return cover, source, ONE_RECEIPT / pool.open_on(covers.day[cover]) / (self._sharing or 1)

    def _spell(self, covers: Covers, sources: Sources, matches: Matches, weakest: float) -> Iterator[Link]:
        cover, source, odds = matches
        pieces, own = covers.pieces[cover], sources.own[source]
        kept = (odds > np.exp(weakest)) & ~((pieces == own[:, None]) & (pieces >= 0)).any(axis=1)
        cover, source, pieces = cover[kept], source[kept], pieces[kept]
        columns = (
            np.log(odds[kept]),
            covers.day[cover],
            covers.amount[cover],
            sources.party[source],
            own[kept],
        )
        covered = gathered(self.book.accounts.payments.party, pieces, -1)
        for strength, day, amount, party, left, *rows in zip(
            *(column.tolist() for column in (*columns, covered, pieces, sources.invoices[source])),
            strict=True,
        ):
            parties, payments, invoices = (tuple(item for item in row if item >= 0) for row in rows)
            yield Link(strength, day, amount, party, parties, payments, left, invoices)


class _Pool:
    """One tier of sources, indexed by amount and counted by day."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.keys = dated(sources.amount, sources.first_day)
        self.amounts = np.sort(sources.amount)
        self.rarity = Rarity(sources.amount)
        self._first_days, self._last_days = np.sort(sources.first_day), np.sort(sources.last_day)
        self._buckets = np.zeros(16 * len(self.amounts) + 1, dtype=np.bool_)
        self._buckets[self.amounts % len(self._buckets)] = True

    def may_hold(self, amounts: Ints) -> Mask:
        """Rule out most amounts that are absent, at less cost than searching for them."""
        return self._buckets[amounts % len(self._buckets)]

    def open_on(self, days: Ints, lag: int = 0) -> Ints:
        """Count the sources that a cover of each day could have matched."""
        begun = np.searchsorted(self._first_days, days + lag, side="right")
        return np.maximum(begun - np.searchsorted(self._last_days, days - lag), 1)


def _nearly_equal(covers: Covers, pool: _Pool) -> Iterator[Matches]:
    """Match a cover with a shortfall of about its size: the clerk rounded, or took a little more."""
    sources = pool.sources
    for tolerance in TOLERANCES:
        odds = (
            NEARLY / len(TOLERANCES) / (pool.open_on(covers.day) * pool.rarity.near(covers.amount, tolerance))
        )
        asked = np.flatnonzero(odds > 1)
        day, amount = covers.day[asked], covers.amount[asked]
        low, high = (_by_day(day, amount * (1 + sign * tolerance)) for sign in (-1, 1))
        cover, source = within(_by_day(sources.first_day, sources.amount * 1.0), low, high, MOST_MATCHES)
        yield asked[cover], source, odds[asked[cover]]


def _by_day(days: Ints, amounts: Floats) -> Ints:
    return (days << 32) + (np.log(amounts) * 1e6).astype(np.int64)


def _sharing_rate(party: Ints, day: Ints, receipt: Ints) -> float | None:
    """Measure how often two payments of one day, from different customers, share a receipt."""

    def pairs(keys: Ints) -> int:
        counts = np.unique(keys, return_counts=True)[1]
        return int((counts * (counts - 1)).sum())

    numbered = receipt >= 0
    shared = pairs(receipt[numbered]) - pairs(paired(party[numbered], receipt[numbered]))
    return min(1.0, shared / max(pairs(day) - pairs(dated(party, day)), 1)) if shared > 0 else None


def _strongest_first(links: list[Link], book: Settlement) -> list[Link]:
    """Give each payment and each invoice to its strongest link, and return the links in order of date."""
    amounts = book.accounts.payments.amount
    spent: set[int] = set()
    claimed: set[int] = set()
    coincidences: set[tuple[int, int]] = set()
    kept = []
    for link in sorted(links, key=lambda link: (-link.strength, link.pieces, link.own, link.invoices)):
        payments = {*link.pieces, link.own} - {-1}
        # Fixed prices repeat the same two amounts month after month. That is one coincidence, not many.
        coincidence = (link.amount, int(amounts[link.own]) if link.own >= 0 else 0)
        if (
            spent.isdisjoint(payments)
            and claimed.isdisjoint(link.invoices)
            and coincidence not in coincidences
        ):
            spent |= payments
            claimed.update(link.invoices)
            coincidences.add(coincidence)
            kept.append(link)
    return sorted(kept, key=lambda link: (link.day, link.pieces))
