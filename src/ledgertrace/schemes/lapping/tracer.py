"""Trace the money: try every form of cover against every form of source."""

import math
from collections.abc import Iterator
from copy import copy
from itertools import islice

import numpy as np

from ledgertrace.schemes.lapping.arrays import Ints
from ledgertrace.schemes.lapping.covers import Covers, list_covers
from ledgertrace.schemes.lapping.forms import ODD_PAYMENT, SHORT_OF_INVOICE
from ledgertrace.schemes.lapping.links import Found, Link, between_customers, choose_links, strong_or_repeated
from ledgertrace.schemes.lapping.matching import Matcher, Matches
from ledgertrace.schemes.lapping.rarity import billed_alike
from ledgertrace.schemes.lapping.receipts import Sharing
from ledgertrace.schemes.lapping.settlement import Settlement
from ledgertrace.schemes.lapping.sources import Sources, list_sources


class Tracer:
    """Finds the links of a clerk who covers each hole to the cent, or of one who only comes close."""

    def __init__(self, book: Settlement, sharing: Sharing) -> None:
        self.book = book
        self.is_rough = False
        self._shared = sharing.shared
        payments = np.arange(len(book.odd))
        self._sources = list_sources(book, np.arange(len(book.owed)), payments, thorough=False)
        self._book_covers = list(list_covers(book, sharing.shared, payments, thorough=False))
        self._matcher = Matcher(book, sharing, self._book_covers[0], self._sources)

    def in_book(self, weakest: float) -> list[Link]:
        """Find the simpler links among all customers."""
        found = self._found(self._book_covers, self._sources, weakest)
        return choose_links(self.book, strong_or_repeated(self.book, found))

    def into(self, parties: Ints, weakest: float) -> list[Link]:
        """Find the links from any customer into the accounts of a few."""
        covers = self._covers(self.book.accounts.payments.of(parties))
        return choose_links(self.book, self._found(covers, self._sources, weakest))

    def among(self, parties: Ints, weakest: float) -> list[Link]:
        """Find the links among a few customers, as if the book held no others."""
        invoices, payments = self.book.accounts.invoices.of(parties), self.book.accounts.payments.of(parties)
        sources = list_sources(self.book, invoices, payments, thorough=True)
        covers, narrowed = self._covers(payments), copy(self)
        narrowed._matcher = self._matcher.among(parties, covers, sources)
        links = choose_links(self.book, narrowed._found(covers, sources, weakest))
        alike = billed_alike(self.book.accounts.invoices, invoices)
        return [link for link in links if not any((link.source, party) in alike for party in link.covered)]

    def roughly(self) -> "Tracer":
        """Give a tracer of the same book for a clerk whose covers only come close."""
        rough = copy(self)
        rough.is_rough = True
        return rough

    def _covers(self, payments: Ints) -> list[Covers]:
        return list(
            islice(
                list_covers(self.book, self._shared, payments, thorough=True), 1 if self.is_rough else None
            )
        )

    def _found(self, all_covers: list[Covers], all_sources: list[Sources], weakest: float) -> list[Found]:
        found = [
            Found(covers, sources, cover[kept], source[kept], np.log(odds[kept]), not self.is_rough)
            for sources in all_sources
            for covers in all_covers
            for cover, source, odds in self._matches(covers, sources)
            if (kept := odds > math.exp(weakest)).any()
        ]
        return between_customers(self.book, found)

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
