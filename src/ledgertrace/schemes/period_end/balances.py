"""A series of balances that dips over reporting dates, or that steps up at them for good."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.books.money import UNIT
from ledgertrace.evidence.timing import balance_drift
from ledgertrace.flows.codes import integers, to_date
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.flows.series import SeriesTable, quantiles, series_classes, series_table
from ledgertrace.matching.matcher import ANY_DAY, candidates, count, match_sums, unmatched
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.schedule import dated, numbered
from ledgertrace.schemes.period_end.timing import Factor, TimingVerdict, weigh, windows
from ledgertrace.schemes.schedule import Curve, Step, cents
from ledgertrace.schemes.scheme import Cleared, Lead

_OWED = ["unknown", "loan-asset", "receivable", "other-asset"]
_OWING = ["debt", "payable", "other-liability"]
_CLEAN_DOWN = (
    "It is paid down as a covenant or a season would have it, and no other balance takes up the difference."
)


@dataclass(frozen=True)
class Balances:
    """The series that hold balances often enough to test, each beside its level before and after."""

    table: SeriesTable
    rows: Ints
    classes: pl.Series
    now: Floats
    before: Floats
    after: Floats

    def moves(self, sizes: Floats, marks: Mask) -> pl.DataFrame:
        """Give each run of marked figures: its first `date`, its `gap` in days and its middle `amount`."""
        series, at = np.nonzero(marks)
        days = self.table.days[self.rows]
        usual = np.rint(365.25 / self.table.periods_a_year[self.rows]).astype(np.int64)
        following = np.c_[days[:, 1:], np.full(len(days), -1)]
        level = sizes + np.minimum(self.now, np.fmin(self.before, self.after))
        figures = pl.DataFrame(
            {
                "series": series,
                "at": at,
                "date": pl.Series(days[series, at], dtype=pl.Int32).cast(pl.Date),
                "until": np.where(following < 0, days + usual[:, None], following)[series, at],
                "amount": sizes[series, at].clip(max=1e14) * UNIT,
                "deep": (sizes >= PRIORS.deep * level)[series, at],
            }
        )
        run = (pl.col("at") - pl.int_range(pl.len())).alias("run")
        return figures.group_by("series", run, maintain_order=True).agg(
            pl.first("date"),
            pl.col("amount").median().cast(pl.Int64),
            pl.any("deep"),
            gap=pl.last("until") - pl.first("date").to_physical(),
        )


@view
def balances_of(ledger: Ledger) -> Balances:
    """Pick the balances from a ledger's series."""
    table, classes = series_table(ledger), series_classes(ledger)
    is_balance = ~table.holds_returns & classes.is_in([*_OWED, *_OWING, "accrual"]).to_numpy()
    rows = np.flatnonzero(
        is_balance & (table.lengths >= PRIORS.fewest_figures) & (table.periods_a_year >= PRIORS.fewest_a_year)
    )
    now = table.values[rows] * np.where(quantiles(table.values[rows], 0.5) < 0, -1, 1)[:, None]
    reach = np.maximum(np.rint(table.periods_a_year[rows] * PRIORS.reach), 1).astype(np.int64)[:, None]
    padded, at = np.c_[now, np.full(len(rows), np.nan)], np.arange(now.shape[1])
    sides = (np.take_along_axis(padded, (at + shift).clip(-1, now.shape[1]), 1) for shift in (-reach, reach))
    return Balances(table, rows, classes.gather(rows), now, *sides)


def find_dips(ledger: Ledger) -> Iterator[Lead | Cleared]:
    """Find balances that dip over reporting dates, and those that take up the dips."""
    balances = balances_of(ledger)
    now = balances.now
    low, high = np.fmin(balances.before, balances.after), np.fmax(balances.before, balances.after)
    is_abrupt = low - now > PRIORS.abrupt * quantiles(np.abs(np.diff(now)), 0.25)[:, None]
    least_share = np.where(is_abrupt, PRIORS.slight, PRIORS.deep)
    dips = balances.moves(low - now, (low > 0) & (now < low * (1 - least_share)))
    every, series = windows(ledger), integers(dips["series"])
    straddles = every.left(integers(dips["date"])) < integers(dips["gap"])
    if not straddles.any():
        return
    swells = balances.moves(now - (low + high) / 2, (now > 0) & (high < (1 - PRIORS.slight) * now))
    stand_ins, chances = _stand_ins(dips, swells, balances.now.shape[1])

    def mostly(marks: Mask) -> Mask:
        return np.asarray(np.bincount(series, marks) >= PRIORS.habit * np.bincount(series))[series]

    is_covered = mostly(np.isin(np.arange(len(dips)), stand_ins.filter("deep")["dip"]) & (chances < 1 / 2))
    # With no stand-in, the firm's own debt is being cleaned down, and a dip once or twice a year is a season.
    is_owed = balances.classes.gather(series).is_in(_OWED).to_numpy()
    alone = is_owed & mostly(dips["deep"].to_numpy()) & _is_regular(dips) & (every.months <= 3)
    hits = straddles & (is_covered | alone)
    for row in np.unique(series[~hits.any(axis=0) & mostly(dips["deep"].to_numpy())]):
        if np.count_nonzero(series == row) > 1:
            yield Cleared(balances.table.names[balances.rows[row]], _CLEAN_DOWN)

    def covered(taken: Mask) -> str:
        return f"In {(taken & (chances < 1)).sum()} of them, other balances rose by about the same sum."

    is_taken_up = np.isin(np.arange(len(dips)), stand_ins["dip"])
    odds = np.where(is_covered, 0.1 + 0.9 * is_taken_up / chances, 1)
    factor = Factor("The same sums moved to others", "linked-items", odds, covered)
    if not (verdict := _weigh(ledger, dips, hits, [factor], "dips in the balance")):
        return
    dips = dips.with_row_index("dip").filter(verdict.taken)
    stand_ins = stand_ins.join(dips, on="dip", how="semi").filter(
        pl.col("dip").is_in(np.flatnonzero(chances < 1).tolist())
    )
    yield _lead(balances, "parked-debt", verdict, {"pay-down": dips, "stand-in": stand_ins})


def _is_regular(dips: pl.DataFrame) -> Mask:
    """Mark the series that mostly dip again within a quarter."""
    waits = dips.select(pl.col("date").diff().dt.total_days().median().over("series").fill_null(365))
    return np.asarray(waits.to_series().to_numpy() < 365.25 / 3)


def _stand_ins(dips: pl.DataFrame, swells: pl.DataFrame, periods: int) -> tuple[pl.DataFrame, Floats]:
    """Give the swells that take up each dip, alone or together, and the chance that any would."""
    days = (-PRIORS.leg_days, PRIORS.leg_days)
    pairs = candidates(dips, swells, days=days, ratio=PRIORS.taken_up)
    pairs = pairs.with_columns(off=pl.col("ratio").log().abs()).sort("off", "right")
    pairs = pairs.unique("left", keep="first", maintain_order=True)
    # Two stand-ins that share a dip unevenly fit it better than the larger one does alone.
    rest = unmatched(dips.with_row_index("dip"), pairs.filter(pl.col("off") < PRIORS.slight)["left"])
    sums = match_sums(
        rest, swells.filter("deep"), days=days, ratio=(1 - PRIORS.slight, 1 + PRIORS.slight), reuse=True
    )
    shared = swells.filter("deep")[sums["right"]].with_columns(dip=rest["dip"].gather(sums["left"]))
    single = swells[pairs["right"]].with_columns(dip=pairs["left"]).join(shared, on="dip", how="anti")
    alike = count(dips, swells, days=ANY_DAY, ratio=(PRIORS.taken_up[0] / 2, PRIORS.taken_up[1]))
    span = np.maximum(integers(dips["gap"]) / max(int(np.ptp(integers(dips["date"]))), 365), 1 / periods)
    return pl.concat([single, shared]), np.clip(alike * span, 1 / periods, 1)


def find_steps(ledger: Ledger) -> list[Lead]:
    """Find balances that rise abruptly at reporting dates and never come down again."""
    balances = balances_of(ledger)
    now = balances.now
    before = np.c_[np.full(len(now), np.nan), now[:, :-1]]
    rise = now - before
    is_kept = np.fmin.accumulate(now[:, ::-1], axis=1)[:, ::-1] - before > rise / 2
    is_abrupt = rise > PRIORS.abrupt * quantiles(np.abs(rise), 0.5)[:, None]
    accrues = balances.classes.is_in(["unknown", "accrual", "receivable", "other-asset"]).to_numpy()[:, None]
    steps = balances.moves(rise, is_kept & is_abrupt & accrues)
    every, series = windows(ledger), integers(steps["series"])
    hits = (every.left(integers(steps["date"])) < integers(steps["gap"])) & _is_regular(steps)
    for row in np.unique(series[hits.any(axis=0)]):
        if balance_drift(now[row][~np.isnan(now[row])]).p_value > ledger.engagement.alpha:
            hits[:, series == row] = False
    if not (verdict := _weigh(ledger, steps, hits, [], "lasting rises in the balance")):
        return []
    return [_lead(balances, "unsettled-accruals", verdict, {"top-side": steps.filter(verdict.taken)})]


def _weigh(
    ledger: Ledger, moves: pl.DataFrame, hits: Mask, factors: list[Factor], what: str
) -> TimingVerdict | None:
    chances = windows(ledger).spanning(integers(moves["gap"]))
    return weigh(ledger, integers(moves["series"]), integers(moves["date"]), hits, chances, factors, what)


def _lead(balances: Balances, form: str, verdict: TimingVerdict, moves: dict[str, pl.DataFrame]) -> Lead:
    table, calendar, steps = balances.table, verdict.calendar, []
    rows: dict[int, None] = {}
    for role, frame in moves.items():
        for series, day, amount in frame.select("series", "date", "amount").sort(pl.all()).iter_rows():
            row = int(balances.rows[series])
            rows[row] = None
            days, name = table.days[row, : table.lengths[row]], table.names[row]
            period = min(int(calendar.period_of((day - to_date(0)).days)), len(calendar.days) - 1)
            inside = np.flatnonzero(calendar.period_of(days) == period)
            figures = table.values[row, inside] * UNIT
            source, target = (name, None) if role == "pay-down" else (None, name)
            support = tuple(table.ids[row, max(inside[-1] - 1, 0) : min(inside[-1] + 2, len(days))].tolist())
            details = dated(calendar.days[period], figures[-1], figures.mean())
            steps.append(Step(role, day, cents(amount), source, target, support=support, details=details))
    curves = tuple(
        Curve(
            table.names[row],
            tuple(zip(table.dates(row), map(cents, table.values[row] * UNIT), strict=False)),
            calendar.dates,
        )
        for row in rows
    )
    return Lead(form, tuple(sorted(table.names[row] for row in rows)), numbered(steps), verdict.terms, curves)
