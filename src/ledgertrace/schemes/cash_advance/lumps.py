"""The receipt that a stream repays, and a Bayes factor against its being there by chance."""

import math
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.book import AccountClass
from ledgertrace.books.money import UNIT
from ledgertrace.schemes.cash_advance.streams import Stream
from ledgertrace.schemes.codes import day_numbers

# Funders quote 1.3 to 1.45. The margins allow for fees withheld from the lump and for missed debits.
_FACTORS = (1.1, 1.75)
_USUAL_FACTOR, _FACTOR_SPREAD = 1.37, 0.085
_LONGEST_DELAY_DAYS = 21
_GRACE_SHARE = 0.3  # of contracts, whose first debit may fall anywhere in those days
# A lump is compared with the receipts nearest to it in size. A larger book affords more, within these.
_COMPARABLES = (60, 3000)
_SHORTLIST = 30
_TRANSFER_DAYS = "5d"
_ROUND = 100 * UNIT
# A receipt is unusual from a payer with no trading history, or if it is this many times the payer's usual.
_STRANGER_RECEIPTS, _OUTSIZED = 3, 8
# How often the lump of an advance bears each mark. Rough values cost power, and never false alarms.
_MARK_SHARES = {"is_round": 0.7, "is_unusual": 0.9, "is_revenue": 0.8}
_SAME_NAME_SHARE = 0.5


@dataclass(frozen=True)
class Lump:
    """A receipt, with the evidence that a stream repays it."""

    key: int
    date: date
    party: str | None
    account: str | None
    booked_to: str | None
    amount: int
    is_debt: bool
    bayes_factor: float


class Receipts:
    """A book's receipts, in order of size."""

    def __init__(self, cash: pl.DataFrame, book_days: int) -> None:
        contra = pl.col("contra_class")
        self._table = (
            _from_outside(cash)
            .with_columns(
                is_round=pl.col("amount") % _ROUND == 0,
                is_unusual=(pl.len().over("party") <= _STRANGER_RECEIPTS)
                | (pl.col("amount") > _OUTSIZED * pl.median("amount").over("party")),
                is_revenue=contra.eq_missing(AccountClass.REVENUE.value),
                is_debt=contra.is_in([AccountClass.DEBT.value, AccountClass.EQUITY.value]).fill_null(False),
            )
            .sort("amount", "date", "party", "account", "contra_account")
        )
        self._sizes = np.log(self._table["amount"].to_numpy())
        self._days = day_numbers(self._table["date"])
        self._book_days = book_days

    def __len__(self) -> int:
        return len(self._table)

    def repaid_by(self, stream: Stream, still_running: bool) -> list[Lump]:
        """Find the receipts whose date and size fit a stream, the best first."""
        low, high = _size_range(stream, still_running)
        start, stop = np.searchsorted(self._sizes, [low, high])
        delays = (stream.days[0] - date(1970, 1, 1)).days - self._days[start:stop]
        fitting = np.flatnonzero((delays >= 0) & (delays <= _LONGEST_DELAY_DAYS))
        sizes = self._sizes[start + fitting]
        size_density = 1 / (high - low) if still_running else _factor_density(math.log(stream.total) - sizes)
        fit = _delay_density(delays[fitting], stream.cadence.usual_delay) * size_density
        # Where many receipts fit, only the payee's own and the closest few can give any evidence.
        own = self._table["party"].gather(start + fitting).eq_missing(stream.party).to_numpy()
        shortlist = np.lexsort((-fit, ~own))[:_SHORTLIST]
        lumps = [self._weigh(int(start + fitting[i]), float(fit[i]), stream) for i in shortlist]
        return sorted(lumps, key=lambda lump: -lump.bayes_factor)

    def _weigh(self, index: int, fit: float, stream: Stream) -> Lump:
        receipt = self._table.row(index, named=True)
        size = self._sizes[index]
        # Receipts a day for each unit of log size, measured over a band one unit wide.
        nearby = np.diff(np.searchsorted(self._sizes, [size - 0.5, size + 0.5]))[0]
        count = int(np.clip(max(nearby, math.sqrt(len(self))), *_COMPARABLES))
        comparables = self._table.slice(max(0, min(index - count // 2, len(self) - count)), count)
        bayes_factor = fit * self._book_days / nearby * _mark_odds(receipt, comparables)
        if stream.party is not None:
            same_name = receipt["party"] == stream.party
            name_odds = len(self) / int((self._table["party"] == stream.party).sum()) if same_name else 0
            bayes_factor *= 1 - _SAME_NAME_SHARE + _SAME_NAME_SHARE * name_odds
        return Lump(
            key=receipt["key"],
            date=receipt["date"],
            party=receipt["party"],
            account=receipt["account"],
            booked_to=receipt["contra_account"],
            amount=receipt["amount"],
            is_debt=receipt["is_debt"],
            bayes_factor=float(bayes_factor),
        )


def _from_outside(cash: pl.DataFrame) -> pl.DataFrame:
    """Keep the receipts that are not transfers, which are large and round and would pass for lumps."""
    receipts = cash.filter(pl.col("amount") > 0, pl.col("contra_class").ne_missing(AccountClass.CASH.value))
    if cash["contra_class"].is_not_null().any():
        return receipts
    # A statement names another of the accounts, or else the same amount has just left one.
    receipts = receipts.join(cash.select(party="account").unique(), on="party", how="anti")
    debits = cash.filter(pl.col("amount") < 0).select("date", amount=-pl.col("amount"), source="account")
    paired = receipts.sort("date").join_asof(
        debits.sort("date", "source"),
        on="date",
        by="amount",
        strategy="nearest",
        tolerance=_TRANSFER_DAYS,
        check_sortedness=False,
    )
    return paired.filter(pl.col("source").is_null() | (pl.col("source") == pl.col("account"))).drop("source")


def _size_range(stream: Stream, still_running: bool) -> tuple[float, float]:
    """The log sizes of lump that a stream could be repaying. A running stream's total is not yet known."""
    if not still_running:
        return math.log(stream.total / _FACTORS[1]), math.log(stream.total / _FACTORS[0])
    fewest, most = (max(term, len(stream.days)) for term in stream.cadence.terms)
    return math.log(stream.debit * fewest / _FACTORS[1]), math.log(stream.debit * most / _FACTORS[0])


def _factor_density(log_factors: NDArray[np.float64]) -> NDArray[np.float64]:
    deviations = (log_factors - math.log(_USUAL_FACTOR)) / _FACTOR_SPREAD
    return np.exp(-(deviations**2) / 2) / (_FACTOR_SPREAD * math.sqrt(2 * math.pi))


def _delay_density(delays: NDArray[np.int32], usual: float) -> NDArray[np.float64]:
    stays = usual / (usual + 1)
    prompt = (1 - stays) * np.power(stays, delays, dtype=np.float64)
    return (1 - _GRACE_SHARE) * prompt + _GRACE_SHARE / (_LONGEST_DELAY_DAYS + 1)


def _mark_odds(receipt: dict[str, Any], comparables: pl.DataFrame) -> float:
    """How much likelier a receipt's marks are in an advance than in receipts of its size."""
    odds = 1.0
    for mark, share in _MARK_SHARES.items():
        alike = np.count_nonzero(comparables[mark].to_numpy() == receipt[mark]) / len(comparables)
        # A mark that no receipt of this size bears, such as a class in a bank book, says nothing.
        if alike < 1:
            odds *= (share if receipt[mark] else 1 - share) / alike
    return odds
