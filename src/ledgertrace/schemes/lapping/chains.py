"""From links to chains: a shortfall that passes from customer to customer.

The model is a branching Markov chain. A theft may start at any payment. Once a link has left a customer
short, each of its next credits may be a cover, which leaves another customer short in turn. The likeliest
forest of links is one term of that model's Bayes factor, and so a lower bound on it.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ledgertrace.matching.matcher import SAME_AMOUNT, candidates
from ledgertrace.matching.settlement import COLLECTION_DAYS
from ledgertrace.schemes.lapping.priors import PRIORS

_TURNS = np.arange(1, 1000)
# The log chance that none of a robbed customer's later credits is a cover.
_NO_COVER = float(np.log1p(-PRIORS.next_is_cover / _TURNS**2).sum())


@dataclass
class Chain:
    """A link with the later links that cover it."""

    link: int
    weight: float
    covers: list["Chain"] = field(default_factory=list)

    def links(self) -> list[int]:
        found, waiting = [], [self]
        while waiting:
            found.append((chain := waiting.pop()).link)
            waiting += chain.covers
        return found


def queues(links: pl.DataFrame, payments: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Say where each link's cover would come, as a `queue` for each link and the pieces in each queue.

    That is the invoice left short where payments name theirs, the payer's part-payments after a split, and
    otherwise any of its credits.
    """
    invoice, customer, payer = (pl.col(name).cast(pl.Int64) * 3 for name in ("invoice", "customer", "payer"))
    is_named = pl.col("invoice").is_in(payments["invoice"].drop_nulls().implode())
    queue = pl.when(is_named).then(invoice).when("split").then(payer + 1).otherwise(payer + 2)
    links = links.with_columns(queue=queue)
    keys = (invoice, pl.when(~pl.col("whole")).then(customer + 1), customer + 2)
    members = pl.concat(payments.select("piece", "date", queue=key) for key in keys)
    return links, members.filter(pl.col("queue").is_in(links["queue"].implode()))


def find_chains(links: pl.DataFrame, members: pl.DataFrame) -> tuple[list[Chain], pl.Series]:
    """Give the chains, strongest first, and every link that could follow or be followed by another.

    The arguments come from `queues`.
    """
    successors = _successors(links, members)
    involved = pl.concat([successors["parent"], successors["child"]]).unique().sort()
    return _best_chains(links[involved], successors), involved


def _successors(links: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """Pair each link with the later ones that credit its payer, at the log odds of their turn."""
    days = members.select("queue", "date").unique().sort("queue", "date").with_row_index("turn")
    covers = (
        links.select("pieces", child="link")
        .explode("pieces")
        .join(members, left_on="pieces", right_on="piece")
        .join(days, on=["queue", "date"])
        .sort("child", "queue", "pieces")
        .with_columns(SAME_AMOUNT)
    )
    holes = links.select("queue", "date", SAME_AMOUNT)
    pairs = candidates(covers, holes, days=(-COLLECTION_DAYS, -1), on=["queue"], nearest=6)
    first = candidates(
        holes, days.with_columns(SAME_AMOUNT), days=(1, COLLECTION_DAYS), on=["queue"], nearest=1
    )
    found = covers.select("child", "turn")[pairs["left"]].with_columns(parent=pairs["right"])
    found = found.join(first.select(parent="left", first="right"), on="parent")
    chance = PRIORS.next_is_cover / (pl.col("turn") - pl.col("first") + 1).cast(pl.Float64) ** 2
    return (
        found.group_by("parent", "child")
        .agg(odds=(chance / (1 - chance)).log().max())
        .sort("parent", "child")
    )


def _best_chains(links: pl.DataFrame, successors: pl.DataFrame) -> list[Chain]:
    """Work back through the days, giving each link the covers that add most. Gives the best chains first."""
    children = defaultdict(list)
    for parent, child, odds in successors.iter_rows():
        children[parent].append((child, odds))
    days = defaultdict(list)
    for day, *row in links.select("date", "link", "odds", "trial", "pieces").iter_rows():
        days[day].append(row)
    free: dict[int, Chain] = {}

    def chain_from(link: int, odds: float) -> Chain:
        gains = [(free[child], free[child].weight + turn) for child, turn in children[link] if child in free]
        gains = [(cover, gain) for cover, gain in gains if gain > 0]
        weight = math.log(odds) + _NO_COVER + math.fsum(gain for _, gain in gains)
        return Chain(link, weight, [cover for cover, _ in gains])

    for day in sorted(days, reverse=True):
        used: set[int] = set()
        # Each payment has one story, so the links of a day compete for its payments.
        for link, odds, trial, pieces in sorted(days[day], key=lambda row: -chain_from(*row[:2]).weight):
            if used.isdisjoint([trial, *pieces]) and (chain := chain_from(link, odds)).weight > 0:
                used.update([trial, *pieces])
                for cover in chain.covers:
                    del free[cover.link]
                free[link] = chain
    return sorted((chain for chain in free.values() if chain.covers), key=lambda c: (-c.weight, c.link))
