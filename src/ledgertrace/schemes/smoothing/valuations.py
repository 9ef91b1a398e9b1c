"""A fund's monthly returns, from the entries that mark its holdings to market."""

import numpy as np
import polars as pl

from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.series import SeriesTable
from ledgertrace.matching.investments import investments
from ledgertrace.schemes.smoothing.funds import FEWEST_PERIODS

# A month's return beyond this shows that the export lacks the holdings' opening balance.
_LARGEST_RETURN = 0.5


def fund_returns(ledger: Ledger) -> SeriesTable | None:
    """Give each month's gains as a share of the holdings, under the name of the busiest gains account.

    Realised gains count with unrealised ones, since a sale moves a gain from the one to the other.
    """
    found = investments(ledger)
    if found is None or not len(found.valuations):
        return None
    earned, held, marks = (
        ledger.movements["id", "date", "amount", "account"][lines.ids] for lines in (*found, found.valuations)
    )
    month = pl.col("date").dt.month_end()
    # What was held when each day began. Money that comes and goes during a month then earns no return.
    balances = (
        held.group_by("date").agg(pl.sum("amount")).sort("date").select("date", held=pl.cum_sum("amount"))
    )
    months = (
        earned.group_by("date")
        .agg(gain=-pl.sum("amount"))
        .sort("date")
        .join_asof(balances, on="date", allow_exact_matches=False)
        .filter(pl.col("held") > 0)
        .group_by(month)
        .agg(value=(1 + pl.col("gain") / pl.col("held")).product() - 1)
        .join(marks.group_by(month).agg(pl.max("id")), "date")
        .sort("date")
    )
    values = months["value"].to_numpy()
    if len(values) < FEWEST_PERIODS or np.abs(values).max() > _LARGEST_RETURN:
        return None
    name = ledger.account_names[marks["account"].mode().sort()[0]]
    days, ids = (integers(months[column])[None] for column in ("date", "id"))
    return SeriesTable([name], np.array([len(values)]), days, values[None], ids)
