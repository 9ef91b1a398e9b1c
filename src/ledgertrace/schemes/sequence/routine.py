"""What ordinary business explains, so that the general screen passes over it."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import ndtri

from ledgertrace.encoding.encoded import Encoded
from ledgertrace.encoding.flows import FLOWS, touching
from ledgertrace.encoding.money import party_flows
from ledgertrace.encoding.transactions import is_ordinary, transactions
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.transfers import transfers
from ledgertrace.models.arrays import Floats, Ints, Mask, runs
from ledgertrace.schemes.sequence.priors import PRIORS

TRIED = 5  # this many of a cycle's parties are examined, to see whether it is routine
_LAGS = 3  # a payment may settle the invoice of this lap, or of one of the two before
_SAME_RATE = 1e-4  # two shares differ by no more than this, from rounding
_BY_CHANCE = 0.02  # the share of unrelated amounts that may pass for related


@view
def accounted_for(ledger: Ledger) -> Mask:
    """Mark, by id, ordinary business and transfers between own accounts, which are kiting's to test."""
    made, marks = transactions(ledger), np.zeros(len(ledger.movements), np.bool_)
    is_own = made["party"].is_in(sorted(ledger.own_accounts.intersection(party_flows(ledger).subjects)))
    marks[made["id"].to_numpy()] = is_ordinary(ledger) | is_own.fill_null(False).to_numpy()
    marks[pl.concat(transfers(ledger).select("paid", "received")).drop_nulls().to_numpy()] = True
    return marks


def is_routine(data: Encoded, lap_steps: Sequence[Ints], *, alone: bool = False) -> bool:
    """Tell whether most of some parties' laps are claimed as ordinary, or are each one piece of business.

    A sale, its adjustment and its payment come in order because one causes the next, and then their amounts
    move together. Fixed sums cannot show that, so they pass, except in a group that both buys and sells.
    """
    claimed = accounted_for(data.ledgers[0])

    def judge(steps: Ints) -> bool:
        # One claimed step a lap clears a single party. A group has its peers to stand out from.
        marks = claimed[data.ids[steps]].any(axis=1) if alone else claimed[data.ids[steps]]
        if len(steps) < PRIORS.fewest_laps or marks.mean() >= 0.5:
            return True
        states = data.codes[steps]
        order = np.argsort(states, axis=1, kind="stable")  # laps may begin anywhere on the cycle
        kinds, amounts = np.sort(states[0]), np.take_along_axis(data.amounts[steps], order, axis=1)
        if (np.diff(amounts, axis=0) == 0).mean(axis=0).max() < 0.5:
            return _keep_one_rate(amounts, kinds) or _move_together(amounts.astype(np.float64), kinds)
        flows = np.isin(FLOWS, [data.states[kind] for kind in kinds])
        sells, buys = touching("revenue"), touching("expense", "payable", "inventory")
        return alone or not (sells[flows].any() and buys[flows].any())

    longest = sorted(lap_steps, key=len, reverse=True)[:TRIED]
    return 2 * sum(map(judge, longest)) > len(longest)


def _keep_one_rate(amounts: Ints, kinds: Ints) -> bool:
    """Tell whether, in most laps, a step is a set share of another nearby, as a fee is when jobs overlap."""
    logs, lags = np.log(amounts), range(1 - _LAGS, _LAGS)
    for one, other in zip(*np.nonzero(kinds[:, None] < kinds), strict=True):
        rates = np.array([logs[:, one] - np.roll(logs[:, other], lag) for lag in lags])
        counts = np.unique(np.rint(rates / _SAME_RATE), return_counts=True)[1]
        if counts.max() > max(len(logs) / 2, _LAGS):
            return True
    return False


def _move_together(amounts: Floats, kinds: Ints) -> bool:
    """Correlate, over the laps, the amounts of each kind of step, singly and in total, with every other's."""
    starts, lengths = runs(kinds)
    several = lengths > 1
    columns = np.log(np.hstack([amounts, np.add.reduceat(amounts, starts, axis=1)[:, several]]))
    kinds = np.append(kinds, kinds[starts][several])
    unlike, lags = kinds[:, None] != kinds, range(min(_LAGS, len(columns) - 3))
    for lag in lags:
        pairs = len(columns) - lag
        earlier, later = (part - part.mean(axis=0) for part in (columns[:pairs], columns[lag:]))
        spread = np.outer(np.linalg.norm(earlier, axis=0), np.linalg.norm(later, axis=0)).clip(1e-12)
        # Fisher's transformation gives the correlation that so many tries would reach by chance.
        chance = np.tanh(-ndtri(_BY_CHANCE / (len(lags) * unlike.sum())) / np.sqrt(pairs - 3))
        if ((earlier.T @ later / spread)[unlike] >= max(PRIORS.same_business, chance)).any():
            return True
    return False
