"""Trace the money: pair each cover with the customer whose money it most likely is."""

import math
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from ledgertrace.schemes.lapping.arrays import NEVER, Floats, Ints, Mask, gathered
from ledgertrace.schemes.lapping.covers import Covers, list_covers
from ledgertrace.schemes.lapping.forms import ODD_PAYMENT, SHORT_OF_INVOICE, Form
from ledgertrace.schemes.lapping.matching import Matcher, Matches
from ledgertrace.schemes.lapping.rarity import billed_alike
from ledgertrace.schemes.lapping.receipts import Sharing
from ledgertrace.schemes.lapping.settlement import Settlement
from ledgertrace.schemes.lapping.sources import Sources, list_sources


@dataclass(frozen=True)
class Link:
    """Money that was posted to some customers' accounts and seems to have come from `source`."""

    forms: tuple[Form, ...]  # of the cover and the source, if more than one form was tried
    strength: float  # log odds of the match against chance, given the cover
    day: int
    amount: int
    source: int
    own: int  # the part-payment that the source was left with, or -1
    pieces: tuple[int, ...]  # the payments that make up the cover
    covered: tuple[int, ...]  # the customer of each piece
    invoices: tuple[int, ...]  # the source's invoices, if they show what it sent
    repaid: tuple[int, ...]  # otherwise, its later payments that show what it lacked

    @property
    def parties(self) -> frozenset[int]:
        """The customers at both ends."""
        return frozenset((self.source, *self.covered))


def customers_of(links: Iterable[Link]) -> frozenset[int]:
    """Collect the customers at both ends of some links."""
    return frozenset(party for link in links for party in link.parties)


@dataclass(frozen=True)
class _Found:
    """Matches between the covers of one form and the sources of one form."""

    covers: Covers
    sources: Sources
    cover: Ints
    source: Ints
    strength: Floats

    @cached_property
    def payments(self) -> Ints:
        """The pieces of each match, and last the part-payment of its source."""
        return np.column_stack([self.covers.pieces[self.cover], self.sources.own[self.source]])

    def crosses(self, book: Settlement) -> Mask:
        """Mark the matches in which money leaves the source's own account."""
        elsewhere = book.accounts.payments.party[self.payments] != self.sources.party[self.source, None]
        marks: Mask = (elsewhere & (self.payments >= 0)).any(axis=1)
        return marks

    def is_possible(self, book: Settlement) -> Mask:
        """Rule out a source that covers itself, or that gave its money after it had been made good."""
        pieces, own = self.payments[:, :-1], self.payments[:, -1:]
        named = gathered(book.invoice, pieces, -1)[:, :, None]
        is_named = ((named == self.sources.invoices[self.source, None, :]) & (named >= 0)).any(axis=2)
        circular = (is_named | (pieces < 0)).all(axis=1) | ((pieces == own) & (own >= 0)).any(axis=1)
        made_good = gathered(book.accounts.payments.day, self.sources.repaid[self.source], NEVER)
        marks: Mask = ~circular & (self.covers.day[self.cover] < made_good.min(axis=1, initial=NEVER))
        return marks


class Tracer:
    """Finds the links of a clerk who covers each hole to the cent."""

    def __init__(self, book: Settlement, sharing: Sharing) -> None:
        self.book = book
        self.is_rough = False
        self._payments = np.arange(len(book.odd))
        self._sources = list_sources(book, np.arange(len(book.owed)), self._payments, thorough=False)
        self._book_covers = list(list_covers(book, self._payments, thorough=False))
        self._matcher = Matcher(book, sharing, self._book_covers[0], self._sources)

    def in_book(self, weakest: float) -> list[Link]:
        """Find the simpler links among all customers."""
        return self._links(self._book_covers, self._sources, weakest)

    def into(self, parties: Ints, weakest: float) -> list[Link]:
        """Find the links from any customer into the accounts of a few."""
        covers = self._covers(self.book.accounts.payments.of(parties))
        return self._links(covers, self._sources, weakest)

    def among(self, parties: Ints, weakest: float) -> list[Link]:
        """Find the links among a few customers, as if the book held no others."""
        invoices, payments = self.book.accounts.invoices.of(parties), self.book.accounts.payments.of(parties)
        sources = list_sources(self.book, invoices, payments, thorough=True)
        links = self._links(self._covers(payments), sources, weakest)
        alike = billed_alike(self.book.accounts.invoices, invoices)
        return [link for link in links if not any((link.source, party) in alike for party in link.covered)]

    def roughly(self) -> "Tracer":
        """Give a tracer of the same book for a clerk whose covers only come close."""
        rough = copy(self)
        rough.is_rough = True
        return rough

    def _covers(self, payments: Ints) -> list[Covers]:
        return list(islice(list_covers(self.book, payments, thorough=True), 1 if self.is_rough else None))

    def _links(self, all_covers: list[Covers], all_sources: list[Sources], weakest: float) -> list[Link]:
        found = [
            _Found(covers, sources, cover[kept], source[kept], np.log(odds[kept]))
            for sources in all_sources
            for covers in all_covers
            for cover, source, odds in self._matches(covers, sources)
            if (kept := odds > math.exp(weakest)).any()
        ]
        # A payment that its own customer's invoices explain better is no link, and most matches are such.
        at_home = np.full(len(self._payments) + 1, -np.inf)
        for each in found:
            stays = each.is_possible(self.book) & ~each.crosses(self.book)
            np.maximum.at(at_home, each.payments[stays], each.strength[stays, None])
        at_home[-1] = -np.inf  # the place of the padding
        return _strongest_first([link for each in found for link in self._spell(each, at_home)], self.book)

    def _matches(self, covers: Covers, sources: Sources) -> Iterator[Matches]:
        is_simplest = covers.form is ODD_PAYMENT and sources.form is SHORT_OF_INVOICE
        if self.is_rough:
            if is_simplest:
                yield from self._matcher.nearly_equal(covers, sources, self._sources[0].rarity)
                yield self._matcher.in_one_receipt(covers, sources)
            return
        found = [self._matcher.equal(covers, sources)] if covers.odd or sources.short else []
        if is_simplest:
            found.append(self._matcher.in_one_receipt(covers, sources))
        for cover, source, odds in found:
            yield cover, source, odds * covers.form.share * sources.form.share / covers.rivals[cover]

    def _spell(self, found: _Found, at_home: Floats) -> Iterator[Link]:
        kept = found.strength >= at_home[found.payments].max(axis=1)
        kept &= found.is_possible(self.book) & found.crosses(self.book)
        covers, sources, cover, source = found.covers, found.sources, found.cover[kept], found.source[kept]
        pieces = covers.pieces[cover]
        covered = gathered(self.book.accounts.payments.party, pieces, -1)
        values = (
            found.strength[kept],
            covers.day[cover],
            covers.amount[cover],
            sources.party[source],
            sources.own[source],
        )
        rows = (pieces, covered, sources.invoices[source], sources.repaid[source])
        for fields in zip(
            *(column.tolist() for column in values),
            *([tuple(item for item in row if item >= 0) for row in column.tolist()] for column in rows),
            strict=True,
        ):
            yield Link(() if self.is_rough else (covers.form, sources.form), *fields)


def _strongest_first(links: list[Link], book: Settlement) -> list[Link]:
    """Give each payment and each invoice to its strongest link, and return the links by date."""
    amounts = book.accounts.payments.amount
    taken: set[tuple[str, int] | tuple[int, int]] = set()
    kept = []
    for link in sorted(
        links, key=lambda link: (-link.strength, link.pieces, link.own, link.invoices, link.repaid)
    ):
        needed: list[tuple[str, int] | tuple[int, int]] = [
            *(("posted", payment) for payment in (*link.pieces, link.own) if payment >= 0),
            *(("billed", invoice) for invoice in link.invoices),
            *(("repaid", payment) for payment in link.repaid),
            # Fixed prices repeat the same two amounts month after month. That is one coincidence, not many.
            (link.amount, int(amounts[link.own]) if link.own >= 0 else 0),
        ]
        if taken.isdisjoint(needed):
            taken.update(needed)
            kept.append(link)
    return sorted(kept, key=lambda link: (link.day, link.pieces))
