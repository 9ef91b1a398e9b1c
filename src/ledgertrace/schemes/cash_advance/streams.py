"""Runs of equal debits, and how sure a Markov model of the calendar is that they keep a fixed beat."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.book import AccountClass
from ledgertrace.evidence.significance import order_p_value

# Fewer equal debits than this are too common among honest payees to be worth tracing.
FEWEST_DEBITS = 6
# A run survives a holiday or two bounced weekly debits, but not a month's silence.
_LONGEST_PAUSE_DAYS = 24


@dataclass(frozen=True)
class Cadence:
    """A beat at which funders collect, and what the trade's contracts look like at that beat."""

    name: str
    longest_usual_gap: float  # in days, between consecutive debits
    usual_delay: float  # days from the lump to the first debit
    terms: tuple[int, int]  # the fewest and the most debits in a contract
    honest_share: float  # the assumed share of honest payees with such a run that starts within a book
    weekmask: str  # the days that count as steps of the calendar, from Monday


DAILY = Cadence("daily", 3, 3, (30, 400), 1 / 2000, "1111100")
WEEKLY = Cadence("weekly", 9, 7, (8, 80), 1 / 500, "1000000")


@dataclass(frozen=True)
class Stream:
    """Equal debits to one payee, at one cadence."""

    party: str | None
    account: str | None
    debit: int
    days: list[date]
    keys: list[int]
    cadence: Cadence
    repays_debt: bool

    @property
    def total(self) -> int:
        """All that the run has paid."""
        return self.debit * len(self.days)

    def steps(self, days: list[date], first: date) -> NDArray[np.int64]:
        """Place days on the calendar of business days, or of weeks, that starts at `first`."""
        after = np.array(days, dtype="datetime64[D]") + 1
        return np.asarray(np.busday_count(first, after, weekmask=self.cadence.weekmask))

    def calendar(self, first: date, last: date) -> NDArray[np.int8]:
        """Encode each step of a book's calendar as 1 if it has a debit, and 0 if not."""
        states = np.zeros(self.steps([last], first)[0] + 1, dtype=np.int8)
        states[self.steps(self.days, first)] = 1
        return states

    def beat_p_value(self, first: date, last: date) -> float:
        """The chance that so many debits, scattered over the book's calendar, would form such a run."""
        return order_p_value(self.calendar(first, last), depth=1)


def repeated_debits(cash: pl.DataFrame) -> pl.DataFrame:
    """Collect every run of equal debits to one payee, whatever its beat."""
    same = ("party", "amount")
    pause = pl.col("date").diff().dt.total_days()
    new_run = (pause > _LONGEST_PAUSE_DAYS) | pl.any_horizontal(
        pl.col(name).ne_missing(pl.col(name).shift()) for name in same
    )
    return (
        cash.lazy()
        .filter(pl.col("amount") < 0)
        .filter(pl.len().over("amount") >= FEWEST_DEBITS)
        .sort(*same, "date", "account")
        .with_columns(run=new_run.fill_null(True).cum_sum())
        .group_by("run", maintain_order=True)
        .agg(
            pl.first("party", "account", "amount"),
            "date",
            "key",
            gap=pause.median(),
            days=pl.n_unique("date"),
            debt=(pl.col("contra_class") == AccountClass.DEBT.value).mean().fill_null(0) > 0.5,
        )
        .filter(pl.col("days") >= FEWEST_DEBITS)
        .collect()
    )


def streams_among(runs: pl.DataFrame) -> list[Stream]:
    """Keep the runs that are daily or weekly, with about one debit at a time."""
    return [
        Stream(
            party=run["party"],
            account=run["account"],
            debit=-run["amount"],
            days=run["date"],
            keys=run["key"],
            cadence=DAILY if run["gap"] <= DAILY.longest_usual_gap else WEEKLY,
            repays_debt=run["debt"],
        )
        for run in runs.filter(pl.col("gap").is_between(1, WEEKLY.longest_usual_gap)).iter_rows(named=True)
    ]
