"""How unusual a subject's share of some transition is, among its peers or against its own baseline."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import betainc

from ledgertrace.encoding.behaviour import behaviour
from ledgertrace.evidence.focus.items import SubjectKind
from ledgertrace.flows.ledger import Ledger
from ledgertrace.models.arrays import Floats, Ints, Mask

# A peer with this many steps has half the weight of one with very many, so that no large party sets the norm.
_HALF_WEIGHT = 5
# Honest subjects differ. This is the least correlation between the steps of one subject, and the one that
# is assumed where there are no peers to measure it on.
_LEAST_HABIT, _USUAL_HABIT = 0.05, 0.5


@dataclass(frozen=True)
class Norm:
    """What is usual for each of some subjects: a `share`, and how much of a `habit` that outcome tends to be.

    `habit` is the intraclass correlation. Near 1, subjects do the thing always or never.
    """

    share: Floats
    habit: Floats

    def surprise(self, hits: Floats, trials: Floats, at: Ints) -> Floats:
        """Give minus the log chance of so many hits or more, by a beta-binomial's moments."""
        share, trials = self.share[at], trials[at]
        weight = (trials / (1 + (trials - 1) * self.habit[at]) - 1).clip(1e-3)
        tail = betainc(weight * (1 - share), weight * share, 1 - (hits[at] - 0.5) / trials)
        return np.asarray(-np.log(tail.clip(1e-100)))


def among_peers(
    hits: Floats, trials: Floats, outcome: Ints, all_peers: Floats, prior: float | None = None
) -> Norm:
    """Measure the norm on everyone but the subject itself.

    Subjects with one `outcome` are compared. `all_peers` is the total `peer_weight` of all who could have had
    that outcome, the subject included. `prior` is the share assumed for one more peer. By default it is
    everyone else's, whatever their outcome, so a subject with no close peers is compared with the whole book.
    """
    own, share = peer_weight(trials), hits / trials.clip(1)
    pairs = hits * (hits - 1) / (trials * (trials - 1)).clip(1)

    def others(values: Floats) -> Floats:
        return sums(outcome, values)[outcome] - values

    def all_others(values: Floats) -> Floats:
        return np.asarray(values.sum() - values)

    assumed = prior or (all_others(own * share) + 1 / (all_others(trials) + 2)) / all_others(own).clip(1)
    usual = (others(own * share) + assumed) / ((all_peers - own).clip(0) + 1)
    usual = usual.clip(1e-9, 1 - 1e-9)
    # Habit shows in how much more often than by chance two steps of one subject both have the outcome.
    several = own * (trials > 1)
    extra, room = several * (pairs - usual * share), several * share * (1 - usual)
    habit = (all_others(extra) + usual * _USUAL_HABIT) / (all_others(room) + usual)
    habit = (others(extra) + usual * habit) / (others(room) + usual)
    return Norm(usual, habit.clip(_LEAST_HABIT, 1))


def against_baseline(hits: Floats, trials: Floats, peers: Norm) -> Norm:
    """Take the norm from each subject's own baseline, and from its peers as far as that is short."""
    weight = trials + 1 / peers.habit
    return Norm((hits + peers.share / peers.habit) / weight, (1 / weight).clip(_LEAST_HABIT))


def sums(groups: Ints, weights: Floats | Ints | Mask | None = None, size: int = 0) -> Floats:
    """Add up weights, or count, by group."""
    return np.bincount(groups, weights, size).astype(np.float64, copy=False)


def peer_weight(trials: Floats) -> Floats:
    """Weigh each peer by how much of it was seen."""
    return trials / (trials + _HALF_WEIGHT)


def transition_shares(ledger: Ledger, kind: SubjectKind, subject: str) -> pl.DataFrame:
    """Give every transition that one party, user or account made between the states of `behaviour`.

    The columns are `before`, `after`, `count`, `share`, and `usual_share`, which is the share among its
    peers, or null if none of them was ever in that state.
    """
    steps, is_own = behaviour(ledger).drop_nulls(kind), (pl.col(kind).cast(pl.String) == subject)
    if kind == "party":
        steps = steps.filter(pl.col("peers") == pl.col("peers").filter(is_own).first())
    else:
        steps = steps.sort(pl.col(kind).to_physical(), "date", maintain_order=True)
    moves = steps.select(own=is_own, before=pl.col("state").shift(), after="state").filter(
        (steps[kind] == steps[kind].shift()).fill_null(False)
    )
    counts = moves.group_by("before", "after").agg(count=pl.sum("own"), others=(~pl.col("own")).sum())
    share, usual = (pl.col(name) / pl.sum(name).over("before") for name in ("count", "others"))
    return (
        counts.select("before", "after", "count", share=share, usual_share=usual.fill_nan(None))
        .filter(pl.col("count") > 0)
        .sort(-pl.col("count").cast(pl.Int64), "before", "after")
        .cast({"before": pl.String, "after": pl.String})
    )
