"""A link says that one customer's money was credited to others."""

import re

import polars as pl
from rapidfuzz.distance import OSA

from ledgertrace.flows.spelling import parse
from ledgertrace.matching.matcher import unmatched

# In a name of up to this many letters, one letter makes another name.
_SHORT_NAME = 5

# `pieces` are positions among the payments: the credits to other customers. `trial` is the payment that was
# tested. `invoice` is the payer's invoice that the money was meant for, where that is known, and `split` says
# that the payer was credited with part of it. `odds` is the likelihood ratio against an honest posting.
# It allows for `rivals`, the other customers' invoices or credits that could have been chosen instead.
LINK = pl.Schema(
    {
        "date": pl.Date(),
        "payer": pl.UInt32(),
        "pieces": pl.List(pl.UInt32),
        "trial": pl.UInt32(),
        "invoice": pl.UInt32(),
        "split": pl.Boolean(),
        "odds": pl.Float64(),
        "rivals": pl.Float64(),
        "basis": pl.String(),
    }
)


def as_links(frame: pl.DataFrame, basis: str) -> pl.DataFrame:
    """Keep the columns of a link. `basis` names what shows whose money it was."""
    return frame.with_columns(basis=pl.lit(basis)).select(*LINK).cast(LINK)


def between_strangers(links: pl.DataFrame, payments: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Drop the links between names so alike that they may be one customer, or be mistaken for each other."""
    ends = links.select("payer", "pieces").with_row_index().explode("pieces")
    ends = ends.with_columns(payments["customer"].gather(ends["pieces"]))
    pairs = ends.select("payer", "customer").unique()
    alike = pairs.filter(
        pl.Series([_alike(names[a], names[b]) for a, b in pairs.iter_rows()], dtype=pl.Boolean)
    )
    return unmatched(links, ends.join(alike, on=["payer", "customer"])["index"])


def _alike(one: str, other: str) -> bool:
    first, second = sorted((parse(one), parse(other)), key=lambda name: len(name.key))
    if not first.words or re.findall(r"\d+", first.key) != re.findall(r"\d+", second.key):
        return False
    is_shortened = len(first.words) <= len(second.words) and all(
        map(str.startswith, second.words, first.words)
    )
    return is_shortened or (len(first.key) > _SHORT_NAME and OSA.distance(first.key, second.key) <= 1)
