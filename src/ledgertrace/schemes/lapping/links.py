"""A link says that one customer's money was credited to others."""

import re
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache

import numpy as np
from rapidfuzz.distance import OSA

from ledgertrace.flows.spelling import parse
from ledgertrace.matching.matcher import count
from ledgertrace.matching.settlement import COLLECTION_DAYS, NONE
from ledgertrace.models.arrays import Floats, Ints, Mask, look_up
from ledgertrace.schemes.lapping.payments import WHOLE, Payments

# What shows whose money it was.
AMOUNTS, PAYER, CHEQUE, RECEIPT = range(4)
# In a name of up to this many letters, one letter makes another name.
_SHORT_NAME = 5


@dataclass(frozen=True)
class Links:
    """Links as arrays. Payments are given by their positions in `Payments`."""

    trial: Ints  # the payment that was tested
    payer: Ints
    basis: Ints
    invoice: Ints  # the payer's invoice that the money was meant for, or `NONE`
    held: Ints  # where the payer got part of its money, the sum that it lacks; otherwise 0
    odds: Floats  # the likelihood ratio against an honest posting
    rivals: Floats  # the other customers' invoices or credits that the odds allow for
    sizes: Ints  # how many of `pieces` are each link's
    pieces: Ints  # the credits to other customers, link after link

    def __len__(self) -> int:
        return len(self.trial)

    @cached_property
    def link_of(self) -> Ints:
        """The link of each of `pieces`."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def with_any(self, marks: Mask) -> Mask:
        """Mark the links that have a marked piece."""
        return np.bincount(self.link_of[marks], minlength=len(self)) > 0

    def where(self, kept: Mask) -> "Links":
        """Keep some of the links."""
        columns = {field.name: getattr(self, field.name)[kept] for field in fields(self)[:-1]}
        return Links(**columns, pieces=self.pieces[kept[self.link_of]])


NO_LINKS = Links(*np.zeros((len(fields(Links)), 0), np.int64))


def joined(*parts: Links) -> Links:
    """Put several sets of links end to end."""
    return Links(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Links)))


def odds_among(odds: Floats, rivals: Floats, share: Floats | float) -> Floats:
    """Raise the odds of links whose ends must be among the customers who have some share of the rivals."""
    return np.asarray(odds * rivals / (1 + np.maximum(rivals - 1, 0) * share))


def between_strangers(links: Links, paid: Payments) -> Mask:
    """Mark the links whose names are not so alike as to be one customer, or be mistaken for each other."""
    pairs, at = np.unique(
        links.payer[links.link_of] * paid.size + paid.customer[links.pieces], return_inverse=True
    )
    payer, credited = (each.tolist() for each in np.divmod(pairs, paid.size))
    alike = [_alike(paid.names[one], paid.names[other]) for one, other in zip(payer, credited, strict=True)]
    return ~links.with_any(np.array(alike, dtype=np.bool_)[at])


@lru_cache(maxsize=2**14)
def _alike(one: str, other: str) -> bool:
    first, second = sorted((parse(one), parse(other)), key=lambda name: len(name.key))
    is_shortened = 0 < len(first.words) <= len(second.words) and all(
        map(str.startswith, second.words, first.words)
    )
    is_near = is_shortened or (len(first.key) > _SHORT_NAME and OSA.distance(first.key, second.key) <= 1)
    return is_near and re.findall(r"\d+", first.key) == re.findall(r"\d+", second.key)


class LinkGraph:
    """Links with their ends, which are the payer and the customers credited, each once."""

    def __init__(self, links: Links, paid: Payments) -> None:
        self.links, self.paid, self.passes_on = links, paid, _passing_on(links, paid)
        ends = np.r_[
            links.link_of * paid.size + paid.customer[links.pieces],
            np.arange(len(links)) * paid.size + links.payer,
        ]
        self.link_of, self.end = np.divmod(np.unique(ends), paid.size)

    def times_named(self, chosen: Mask) -> Floats:
        """Count the chosen links that each customer is an end of."""
        return np.bincount(self.end, chosen[self.link_of], self.paid.size).astype(np.float64)

    def strangers(self, victims: Mask) -> Floats:
        """Count each link's ends that are not victims."""
        return np.bincount(self.link_of, ~victims[self.end], len(self.links)).astype(np.float64)

    def odds_among(self, victims: Mask) -> Floats:
        """Give the links' odds if both ends must be victims, and so were picked from fewer rivals."""
        theirs, links = victims[self.paid.customer], self.links
        share = max(theirs.mean(), (theirs & self.paid.short).sum() / max(self.paid.short.sum(), 1))
        return odds_among(links.odds, links.rivals, share)

    def one_story_each(self, offered: Mask, odds: Floats, first: Mask) -> Mask:
        """Keep the best links that share no payment, taking those marked `first` before the rest."""
        links, kept, used = self.links, np.zeros(len(offered), dtype=np.bool_), set[int]()
        order = np.flatnonzero(offered)[np.lexsort((-odds[offered], ~first[offered]))]
        stops = np.cumsum(links.sizes)[order]
        for link, trial, start, stop in np.c_[
            order, links.trial[order], stops - links.sizes[order], stops
        ].tolist():
            if used.isdisjoint(payments := [trial, *links.pieces[start:stop].tolist()]):
                used.update(payments)
                kept[link] = True
        return kept

    def among(self, victims: Mask) -> Mask:
        """Choose the links that are likely, given who the victims are."""
        odds = self.odds_among(victims)
        return self.one_story_each((self.strangers(victims) == 0) & (odds > 1), odds, self.passes_on)

    def counted_once(self, offered: Mask) -> Mask:
        """Choose some links as evidence. Amounts that add up may show at two trials, of which one is kept."""
        links, by_amount = self.links, self.links.basis == AMOUNTS
        best = self.one_story_each(offered & by_amount, links.odds, self.passes_on)
        return np.asarray(offered & (~by_amount | np.isin(links.trial, links.trial[best])))


def _passing_on(links: Links, paid: Payments) -> Mask:
    """Mark the links that make good an earlier one, or that a later one makes good.

    A cover goes to the invoice left short, where payments name theirs. Otherwise it is a later
    part-payment of the payer's if that got some of its money, and any of its later credits if not.
    """
    is_named = look_up(paid.invoices_paid, links.invoice)[1]
    piece, owner = links.pieces, 3 * paid.customer[links.pieces]
    hole = np.where(is_named, 3 * links.invoice, 3 * links.payer + np.where(links.held > 0, 1, 2))
    fills = np.r_[3 * paid.invoice[piece], np.where(paid.manner[piece] == WHOLE, NONE, owner + 1), owner + 2]
    # The matcher pairs equal amounts, so the holes' numbers stand in for them.
    holes = {"amount": hole + 1, "date": paid.day[links.trial]}
    covers = {"amount": fills + 1, "date": np.tile(paid.day[piece], 3)}
    is_cover = count(covers, holes, days=(-COLLECTION_DAYS, -1)).reshape(3, -1).sum(axis=0) > 0
    return links.with_any(is_cover) | (count(holes, covers, days=(1, COLLECTION_DAYS)) > 0)
