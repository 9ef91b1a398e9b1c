"""A link says that one customer's money was credited to others."""

import re
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache

import numpy as np
from rapidfuzz.distance import OSA

from ledgertrace.flows.spelling import parse
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.schemes.lapping.payments import Payments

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
    prior: Floats  # the odds if the amounts were bound to match, as they are where the sum is a habit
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
