"""Routes from one account to another, and the runs in which they are used."""

import polars as pl

from ledgertrace.schemes.kiting.priors import PRIORS

Route = tuple[str, str]
ROUTE = ["source", "target"]


def open_path(traced: pl.DataFrame) -> tuple[Route, pl.DataFrame] | None:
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
