"""Trace the money: pair each cover with the customer whose money it most likely is."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass

import numpy as np

from ledgertrace.schemes.lapping.arrays import NEVER, Ints, gathered
from ledgertrace.schemes.lapping.covers import Covers, list_covers, single_covers
from ledgertrace.schemes.lapping.forms import ODD_PAYMENT, SHORT_OF_INVOICE, Form
from ledgertrace.schemes.lapping.matching import Matcher, Matches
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
    def crosses(self) -> bool:
        """Whether any of the money left the source's own account."""
        return any(party != self.source for party in self.covered)

    @property
    def parties(self) -> set[int]:
        """The customers at both ends."""
        return {self.source, *self.covered}


class Tracer:
    """Finds the links of a clerk who covers each hole to the cent."""

    def __init__(self, book: Settlement, sharing: Sharing) -> None:
        self.book = book
        self.is_rough = False
        self._matcher = Matcher(book, sharing)
        self._payments = np.arange(len(book.odd))
        self._sources = list_sources(book, np.arange(len(book.owed)), self._payments, thorough=False)

    def in_book(self, weakest: float) -> list[Link]:
        """Find the simpler links among all customers."""
        return self._links(self._covers(self._payments, thorough=False), self._sources, weakest)

    def into(self, parties: Ints, weakest: float) -> list[Link]:
        """Find the links from any customer into the accounts of a few."""
        covers = self._covers(self.book.accounts.payments.of(parties), thorough=True)
        return self._links(covers, self._sources, weakest)

    def among(self, parties: Ints, weakest: float) -> list[Link]:
        """Find the links among a few customers, as if the book held no others."""
        invoices, payments = self.book.accounts.invoices.of(parties), self.book.accounts.payments.of(parties)
        sources = list_sources(self.book, invoices, payments, thorough=True)
        return self._links(self._covers(payments, thorough=True), sources, weakest)

    def roughly(self) -> "Tracer":
        """Give a tracer of the same book for a clerk whose covers only come close."""
        rough = copy(self)
        rough.is_rough = True
        return rough

    def _covers(self, payments: Ints, thorough: bool) -> list[Covers]:
        return (
            [single_covers(self.book, payments)]
            if self.is_rough
            else list_covers(self.book, payments, thorough)
        )

    def _links(self, all_covers: list[Covers], all_sources: list[Sources], weakest: float) -> list[Link]:
        found = [
            link
            for sources in all_sources
            for covers in all_covers
            for matches in self._matches(covers, sources)
            for link in self._spell(covers, sources, matches, weakest)
        ]
        return _strongest_first(found, self.book)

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

    def _spell(self, covers: Covers, sources: Sources, matches: Matches, weakest: float) -> Iterator[Link]:
        cover, source, odds = (column[matches[2] > np.exp(weakest)] for column in matches)
        pieces, own, invoices = covers.pieces[cover], sources.own[source], sources.invoices[source]
        # A source's own part-payment, and pieces that add up to the invoice that they name, move nothing.
        named = gathered(self.book.invoice, pieces, -1)[:, :, None]
        at_home = ((named == invoices[:, None, :]) & (named >= 0)).any(axis=2) | (pieces < 0)
        kept = ~at_home.all(axis=1) & ~((pieces == own[:, None]) & (pieces >= 0)).any(axis=1)
        # Nor can a hole be filled by money taken after it was made good.
        made_good = gathered(self.book.accounts.payments.day, sources.repaid[source], NEVER)
        kept &= covers.day[cover] < made_good.min(axis=1, initial=NEVER)
        covered = gathered(self.book.accounts.payments.party, pieces, -1)
        values = (np.log(odds), covers.day[cover], covers.amount[cover], sources.party[source], own)
        rows = (pieces, covered, invoices, sources.repaid[source])
        for fields in zip(
            *(column[kept].tolist() for column in values),
            *([tuple(item for item in row if item >= 0) for row in column[kept].tolist()] for column in rows),
            strict=True,
        ):
            yield Link(() if self.is_rough else (covers.form, sources.form), *fields)


def _strongest_first(links: list[Link], book: Settlement) -> list[Link]:
    """Give each payment and each invoice to its strongest link, and return those between customers, by date."""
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
    return sorted((link for link in kept if link.crosses), key=lambda link: (link.day, link.pieces))
