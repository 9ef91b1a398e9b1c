"""Cheques that no amount traces, and that only the accounts' daily totals show."""

import math
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from ledgertrace.evidence.coupling import Coupling, WorkingDays, couple, likeliest_pairs
from ledgertrace.evidence.pooling import log_mean
from ledgertrace.matching.matcher import Items, column
from ledgertrace.matching.transfers import PAIR
from ledgertrace.schemes.kiting.priors import PRIORS
from ledgertrace.schemes.scheme import WORTH_A_LOOK

AccountPair = tuple[str, str]
ROUTE = ["source", "target"]

_BUSIEST_ACCOUNTS = 12  # a bound on the work in a large book
# Less evidence than this, for one link of a ring, may well be chance.
HINT = -math.log(WORTH_A_LOOK)


class InferredRoute(NamedTuple):
    """The evidence for one route: by itself, and once the search for it is paid for."""

    alone: float
    weight: float


class Inference(NamedTuple):
    """The ids `paid` and `received` of each guess, the evidence by route, and the deposits by account."""

    pairs: pl.DataFrame
    routes: dict[AccountPair, InferredRoute]
    deposits: dict[str, pl.DataFrame]

    def meeting(self, account: str, cheques: Items, calendar: WorkingDays) -> Coupling:
        """Test whether some of an account's cheques were met, as they were paid, by its own deposits."""
        deposits = self.deposits[account]
        deposits = deposits.filter(pl.col("amount") >= np.quantile(column(cheques, "amount"), 0.1) / 2)
        streams = calendar.totals(cheques), calendar.totals(deposits)
        return couple(*streams, calendar, range(-1, 1), ranks=True, held=True)


class _Foretelling(NamedTuple):
    """How some deposits foretell some withdrawals."""

    coupling: Coupling
    deposits: pl.DataFrame
    withdrawals: pl.DataFrame


def infer_cheques(loose: pl.DataFrame, traced: pl.DataFrame, calendar: WorkingDays) -> Inference:
    """Find accounts whose deposits foretell another's cheques, or their own, though no amounts agree.

    That is how a kite looks when takings are banked with it, or when it passes through an unseen account.
    """
    banked, drawn = _unnamed_items(loose)
    if not banked or not drawn:
        return Inference(pl.DataFrame(schema=PAIR), {}, {})
    targets, sources = list(banked), list(drawn)
    ins, outs = ([calendar.totals(items) for items in side.values()] for side in (banked, drawn))
    likeliest = likeliest_pairs(ins, outs, calendar, PRIORS.clearing)[: PRIORS.largest_ring]

    @cache
    def trial(route: AccountPair) -> _Foretelling:
        # Money needs two hops to come back to the account that it left.
        lags = range(2, PRIORS.clearing.stop) if route[0] == route[1] else PRIORS.clearing
        return _foretold(banked[route[1]], drawn[route[0]], calendar, lags)

    searched = {
        route: trial(route).coupling.weight for route in ((sources[s], targets[t]) for t, s in likeliest)
    }
    search = math.log(len(sources) * len(targets))
    known = set(traced.filter(pl.len().over(ROUTE) >= PRIORS.fewest_laps).select(ROUTE).rows())
    taken: dict[AccountPair, tuple[float, _Foretelling]] = {}

    def take(route: AccountPair, weight: float, found: _Foretelling) -> None:
        """An account draws on one other and funds one other, so the first such route stands."""
        if all(route[0] != source and route[1] != target for source, target in taken):
            taken[route] = weight, found

    def close(route: AccountPair, found: _Foretelling, needed: float) -> None:
        """No other route could close the path, so its test does not pay for the search over pairs."""
        if found.coupling.weight > needed:
            best = max(found.coupling.weight, searched.get(route, -math.inf) - search)
            take(route, best - math.log(2), found)

    if (path := _open_path(traced)) and path[0][0] in drawn and path[0][1] in banked:
        (source, target), legs = path
        close((source, target), _closing(legs, banked[target], drawn[source], calendar), 2 * HINT)
    for route, weight in sorted(searched.items(), key=lambda item: -item[1]):
        # A route that is traced already needs more than a hint before guesses are added to it.
        if weight > (search + 2 * HINT if route in known else 0):
            take(route, weight - search, trial(route))
            back = route[1], route[0]
            is_open = back[0] in drawn and back[1] in banked
            if is_open and route in taken and weight > HINT:
                close(back, trial(back), 2 * HINT if back in known else HINT)
    pairs = [pair for _, found in taken.values() for pair in _cheques(found, calendar)]
    routes = {route: InferredRoute(found.coupling.weight, weight) for route, (weight, found) in taken.items()}
    return Inference(pl.DataFrame(pairs, schema=PAIR, orient="row"), routes, banked)


def _unnamed_items(loose: pl.DataFrame) -> tuple[dict[str, pl.DataFrame], dict[str, pl.DataFrame]]:
    """Give the deposits, and the withdrawals, of each busy account that are no customer's or supplier's."""
    if not loose["cleared"].count():
        return {}, {}
    side = ["account", "is_deposit"]
    lines = loose.filter(
        pl.col("contra_class").is_null() | pl.col("party").is_null(), pl.col("cleared").is_not_null()
    )
    lines = lines.select(
        "id", "date", "account", "party", pl.col("amount").abs(), is_deposit=pl.col("amount") > 0
    )
    # One name on much of an account's money is the bank's wording, the firm's own name or a card processor.
    dominant = 3 * pl.sum("amount").over(*side, "party") > pl.sum("amount").over(side)
    lines = lines.filter(pl.col("party").is_null() | dominant).drop("party")
    busiest = (
        lines.group_by("account").agg(pl.sum("amount")).top_k(_BUSIEST_ACCOUNTS, by=["amount", "account"])
    )
    lines = lines.filter(pl.col("account").is_in(busiest["account"].implode()))
    sides: tuple[dict[str, pl.DataFrame], dict[str, pl.DataFrame]] = {}, {}
    for (account, is_deposit), items in sorted(lines.partition_by(side, as_dict=True).items()):
        if items.height >= 2 * PRIORS.fewest_laps:
            sides[not is_deposit][str(account)] = items
    return sides


def _foretold(
    deposits: pl.DataFrame, withdrawals: pl.DataFrame, calendar: WorkingDays, lags: range
) -> _Foretelling:
    """Couple the daily totals of all items, or of just the largest, which small business does not blur."""
    choices = [(deposits, withdrawals)]
    if max(len(deposits), len(withdrawals)) > PRIORS.largest_items:
        choices.append((_largest(deposits), _largest(withdrawals)))
    trials = [
        _Foretelling(
            couple(calendar.totals(one), calendar.totals(other), calendar, lags, ranks=True), one, other
        )
        for one, other in choices
    ]
    weight = float(log_mean(np.array([each.coupling.weight for each in trials])))
    best = trials[-1] if trials[-1].coupling.weight >= weight else trials[0]
    return best._replace(coupling=replace(best.coupling, weight=weight))


def _largest(items: pl.DataFrame) -> pl.DataFrame:
    return items.top_k(PRIORS.largest_items, by=["amount", "id"])


def _cheques(trial: _Foretelling, calendar: WorkingDays) -> list[tuple[int, int]]:
    """Name the cheques behind each coupled day: the largest ones that the day's deposits could hold."""

    def by_day(lines: pl.DataFrame) -> dict[int, list[tuple[int, int]]]:
        lines = lines.with_columns(day=calendar.position(lines["date"])).sort("amount", "id", descending=True)
        days = lines.group_by("day").agg("id", "amount")
        return {day: list(zip(ids, amounts, strict=True)) for day, ids, amounts in days.iter_rows()}

    coupling, deposits, withdrawals = trial
    banked, drawn, pairs = by_day(deposits), by_day(withdrawals), []
    margin = PRIORS.tolerances[-1]
    for day, lag in zip(coupling.days.tolist(), coupling.lags.tolist(), strict=True):
        deposit, size = banked[day][0]
        room = size * (1 + margin)
        for cheque, amount in list(drawn[day + lag]):
            # A cheque that is small beside the deposit is likelier a supplier's.
            if size * margin / 3 <= amount <= room:
                pairs.append((cheque, deposit))
                drawn[day + lag].remove((cheque, amount))
                room -= amount
    return pairs


def _closing(
    path: pl.DataFrame, deposits: pl.DataFrame, withdrawals: pl.DataFrame, calendar: WorkingDays
) -> _Foretelling:
    """Test the one route that would close a path.

    The path says when to look, and at what sizes. Not every deposit holds a cheque, but every cheque was
    banked, so the test looks back from the cheques.
    """
    sums = pl.col("amount").sum().over(*ROUTE, "date")
    first, last, least, most, small = path.select(
        first=pl.min("date") - pl.duration(days=PRIORS.days_to_next[-1]),
        last=pl.max("debited") + pl.duration(days=PRIORS.days_to_next[-1]),
        least=sums.quantile(0.1) / 2,
        most=2 * sums.max(),
        small=pl.quantile("amount", 0.1) / 2,
    ).row(0)
    deposits = deposits.filter(pl.col("amount") >= least)
    withdrawals = withdrawals.filter(
        pl.col("date").is_between(first, last), pl.col("amount").is_between(small, most)
    )
    back = range(1 - PRIORS.clearing.stop, 1 - PRIORS.clearing.start)
    found = couple(
        calendar.totals(withdrawals), calendar.totals(deposits), calendar, back, ranks=True, held=True
    )
    return _Foretelling(replace(found, days=found.days + found.lags, lags=-found.lags), deposits, withdrawals)


def _open_path(traced: pl.DataFrame) -> tuple[AccountPair, pl.DataFrame] | None:
    """Follow the busiest run of transfers with float, from route to route, in both directions.

    Give the route that would close the path, and the path's transfers. Give nothing if it is a ring already.
    """
    legs = traced.filter(pl.col("float") > 0).with_columns(pl.col(ROUTE).cast(pl.String)).sort("date")
    pause = pl.col("date").diff().dt.total_days().fill_null(0) > PRIORS.days_to_next[-1]
    legs = legs.with_columns(run=pause.cum_sum().over(ROUTE))
    runs = legs.group_by(*ROUTE, "run").agg(
        laps=pl.n_unique("date"), first=pl.min("date"), last=pl.max("date")
    )
    runs = runs.filter(pl.col("laps") >= 2 * PRIORS.fewest_laps).sort("laps", *ROUTE, "run", descending=True)
    if runs.is_empty():
        return None
    # The routes of one ring are used at the same time, and about as often.
    _, _, _, laps, first, last = runs.row(0)
    alongside = (
        legs.filter(pl.col("date").is_between(first, last)).group_by(ROUTE).agg(laps=pl.n_unique("date"))
    )
    busy = (
        alongside.filter(2 * pl.col("laps") >= laps)
        .sort("laps", *ROUTE, descending=True)
        .select(ROUTE)
        .rows()
    )
    stops = list(runs.row(0)[:2])
    for _ in range(PRIORS.largest_ring - 2):
        if after := [target for source, target in busy if source == stops[-1] and target not in stops]:
            stops.append(after[0])
        elif before := [source for source, target in busy if target == stops[0] and source not in stops]:
            stops.insert(0, before[0])
    if any(source == stops[-1] for source, _ in busy):
        return None
    path = pl.DataFrame({"source": stops[:-1], "target": stops[1:]})
    return (stops[-1], stops[0]), legs.join(runs.join(path, on=ROUTE), on=[*ROUTE, "run"], how="semi")
