"""A fund's monthly returns, from the entries that mark its holdings to market."""

import re

import numpy as np
import polars as pl

from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.series import SeriesTable
from ledgertrace.matching.lines import Posting, journal_lines
from ledgertrace.schemes.smoothing.funds import FEWEST_PERIODS

# Interest that accrues, or is added to a loan, is steady by contract. So the names must speak of prices.
_GAINS = re.compile(
    r"(?i)\bgains?\b|reali[sz]ed|fair value|revaluation|appreciation|mark.to.market|plus.values?|kursgewinn"
)
_HOLDINGS = re.compile(r"(?i)investment|securities|portfolio|equities|fair value|titres|wertpapier")
# A month's return beyond this shows that the export lacks the holdings' opening balance.
_LARGEST_RETURN = 0.5


def fund_returns(ledger: Ledger) -> SeriesTable | None:
    """Give each month's gains as a share of the holdings, under the name of the busiest gains account.

    Realised gains count with unrealised ones, since a sale moves a gain from the one to the other.
    """
    gains, holdings = (
        [code for code, name in ledger.account_names.items() if words.search(name)]
        for words in (_GAINS, _HOLDINGS)
    )
    if not gains or not holdings:
        return None
    columns = ["id", "date", "amount", "account", "contra_account"]
    earned, held = (
        ledger.movements[columns][journal_lines(ledger, Posting(classes)).ids].filter(
            pl.col("account").cast(pl.String).is_in(accounts)
        )
        for classes, accounts in (
            (["revenue", "expense"], gains),
            (["other-asset", "inventory", "unknown"], holdings),
        )
    )
    month = pl.col("date").dt.month_end()
    marks = earned.filter(pl.col("contra_account").is_in(held["account"].unique().implode()))
    if marks.is_empty():
        return None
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
