"""From matches to links: each cover goes to the customer whose money it most likely is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ledgertrace.schemes.lapping.arrays import (
    DAY_BITS,
    NEVER,
    Floats,
    Ints,
    Mask,
    dated,
    gathered,
    occurrences,
)
from ledgertrace.schemes.lapping.covers import Covers
from ledgertrace.schemes.lapping.forms import Form
from ledgertrace.schemes.lapping.settlement import Settlement
from ledgertrace.schemes.lapping.sources import Sources

# Of a whole book's matches, this many of the strongest are worth following up by themselves.
STRONGEST = 1_000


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
class Found:
    """Matches between the covers of one form and the sources of one form."""

    covers: Covers
    sources: Sources
    cover: Ints
    source: Ints
    strength: Floats
    among_forms: bool  # whether the strengths have paid for trying other forms

    def only(self, kept: Mask) -> "Found":
        """Keep some of the matches."""
        return replace(self, cover=self.cover[kept], source=self.source[kept], strength=self.strength[kept])

    def links(self, book: Settlement) -> Iterator[Link]:
        """Spell the matches out one by one."""
        covers, sources, cover, source = self.covers, self.sources, self.cover, self.source
        pieces = covers.pieces[cover]
        values = (
            self.strength,
            covers.day[cover],
            covers.amount[cover],
            sources.party[source],
            sources.own[source],
        )
        rows = (
            pieces,
            gathered(book.accounts.payments.party, pieces, -1),
            sources.invoices[source],
            sources.repaid[source],
        )
        for fields in zip(
            *(column.tolist() for column in values),
            *([tuple(item for item in row if item >= 0) for row in column.tolist()] for column in rows),
            strict=True,
        ):
            yield Link((covers.form, sources.form) if self.among_forms else (), *fields)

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


def between_customers(book: Settlement, found: list[Found]) -> list[Found]:
    """Keep the matches that move money, unless the customers' own invoices explain their payments better."""
    found = [each.only(each.is_possible(book)) for each in found]
    crossing = [each.crosses(book) for each in found]
    at_home = np.full(len(book.odd) + 1, -np.inf, dtype=np.float32)
    for each, crosses in zip(found, crossing, strict=True):
        np.maximum.at(at_home, each.payments[~crosses], each.strength[~crosses, None].astype(np.float32))
    at_home[-1] = -np.inf  # the place of the padding
    return [
        each.only(crosses & (each.strength >= at_home[each.payments].max(axis=1)))
        for each, crosses in zip(found, crossing, strict=True)
    ]


def strong_or_repeated(book: Settlement, found: list[Found]) -> list[Found]:
    """Thin out a whole book's matches. A weak one is of use only if the same two customers match again."""
    if not found:
        return found
    ends = [
        (book.accounts.payments.party[each.payments[:, 0]], each.sources.party[each.source]) for each in found
    ]
    pairs = [np.minimum(*end) * len(book.accounts.names) + np.maximum(*end) for end in ends]
    # One cover often matches the same customer in several forms, which is no repetition.
    occasions = np.concatenate(
        [dated(pair, each.covers.day[each.cover]) for each, pair in zip(found, pairs, strict=True)]
    )
    weakest = np.sort(np.concatenate([each.strength for each in found]))[-STRONGEST:].min(initial=np.inf)
    seen = np.unique(occasions) >> DAY_BITS
    return [
        each.only((each.strength >= weakest) | (occurrences(seen, pair) > 1))
        for each, pair in zip(found, pairs, strict=True)
    ]


def choose_links(book: Settlement, found: list[Found]) -> list[Link]:
    """Give each payment and each invoice to its strongest link, and return the links by date."""
    amounts = book.accounts.payments.amount
    links = [link for each in found for link in each.links(book)]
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
