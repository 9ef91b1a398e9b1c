"""Cheques that no amount traces, and that only the accounts' daily totals show."""

import math
from dataclasses import replace

import polars as pl

from ledgertrace.evidence.coupling import Coupling, WorkingDays, couple, likeliest_pairs
from ledgertrace.schemes.kiting.priors import PRIORS
from ledgertrace.schemes.kiting.routes import ROUTE, Route, open_path
from ledgertrace.schemes.scheme import WORTH_A_LOOK

_BUSIEST_ACCOUNTS = 12  # a bound on the work in a large book


def infer_cheques(
    loose: pl.DataFrame, traced: pl.DataFrame, calendar: WorkingDays
) -> tuple[pl.DataFrame, dict[Route, float]]:
    """Find accounts whose deposits foretell another's cheques, or their own, though no amounts agree.

    That is how a kite looks when takings are banked with it, or when it passes through an unseen account.
    """
    side = ["account", "is_deposit"]
    lines = loose.filter(
        pl.col("contra_class").is_null() | pl.col("party").is_null(), pl.col("cleared").is_not_null()
    )
    lines = lines.select(
        "id", "date", "account", "party", pl.col("amount").abs(), is_deposit=pl.col("amount") > 0
    )
    # One name on much of an account's money is the bank's wording, the firm's own name or a card processor.
    dominant = 3 * pl.sum("amount").over(*side, "party") > pl.sum("amount").over(side)
    lines = lines.filter(pl.col("party").is_null() | dominant).with_columns(pl.col("account").cast(pl.String))
    busiest = (
        lines.group_by("account").agg(pl.sum("amount")).top_k(_BUSIEST_ACCOUNTS, by=["amount", "account"])
    )
    pools = lines.join(busiest, on="account", how="semi", maintain_order="left").partition_by(
        side, as_dict=True
    )
    totals = {
        key: calendar.totals(pool) for key, pool in pools.items() if pool.height >= 2 * PRIORS.fewest_laps
    }
    sources, targets = (sorted(str(key[0]) for key in totals if key[1] == wanted) for wanted in (False, True))
    streams = [totals[target, True] for target in targets], [totals[source, False] for source in sources]
    tried, places = {}, len(sources) * len(targets)
    for into, out_of in likeliest_pairs(*streams, calendar, PRIORS.clearing)[: PRIORS.largest_ring]:
        source, target = sources[out_of], targets[into]
        # Money needs two hops to come back to the account that it left.
        lags = range(2, PRIORS.clearing.stop) if source == target else PRIORS.clearing
        tried[source, target] = couple(
            totals[target, True], totals[source, False], calendar, lags, ranks=True
        )
    known = set(traced.filter(pl.len().over(ROUTE) >= PRIORS.fewest_laps).select(ROUTE).rows())
    pairs, weights = list[tuple[int, int]](), dict[Route, float]()
    if path := open_path(traced):
        (source, target), legs = path
        if (target, True) in pools and (source, False) in pools:
            found, deposits, withdrawals = _closing(legs, pools[target, True], pools[source, False], calendar)
            if found.weight > -math.log(WORTH_A_LOOK**2):
                # No other route could close the path, so this test does not pay for the search over pairs.
                searched = (
                    tried[source, target].weight - math.log(places)
                    if (source, target) in tried
                    else -math.inf
                )
                weights[source, target] = max(found.weight, searched) - math.log(2)
                pairs += _cheques(deposits, withdrawals, found, calendar)
    for (source, target), found in sorted(tried.items(), key=lambda item: -item[1].weight):
        # A route that is traced already needs more than a hint before guesses are added to it.
        needed = math.log(places / WORTH_A_LOOK**2) if (source, target) in known else 0
        if found.weight > needed and all(source != one and target != other for one, other in weights):
            weights[source, target] = found.weight - math.log(places)
            pairs += _cheques(pools[target, True], pools[source, False], found, calendar)
    return pl.DataFrame(pairs, schema={"paid": pl.UInt32, "received": pl.UInt32}, orient="row"), weights


def _cheques(
    deposits: pl.DataFrame, withdrawals: pl.DataFrame, coupling: Coupling, calendar: WorkingDays
) -> list[tuple[int, int]]:
    """Name the cheques behind each coupled day: the largest ones that the day's deposits could hold."""

    def by_day(lines: pl.DataFrame) -> dict[int, list[tuple[int, int]]]:
        lines = lines.with_columns(day=calendar.position(lines["date"])).sort("amount", "id", descending=True)
        days = lines.group_by("day").agg("id", "amount")
        return {day: list(zip(ids, amounts, strict=True)) for day, ids, amounts in days.iter_rows()}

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
) -> tuple[Coupling, pl.DataFrame, pl.DataFrame]:
    """Test the one route that would close a path, and give the deposits and withdrawals that were tried.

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
    return replace(found, days=found.days + found.lags, lags=-found.lags), deposits, withdrawals
