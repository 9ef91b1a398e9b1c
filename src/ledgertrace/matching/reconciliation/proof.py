"""The proof of cash: each month's balances, receipts and payments, in the ledger and at the bank."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from ledgertrace.flows.codes import day_numbers
from ledgertrace.matching.reconciliation.missing_months import MissingMonths
from ledgertrace.models.arrays import Ints, Mask
from ledgertrace.models.groups import group_sums


def proof_of_cash(
    lines: pl.DataFrame,
    items: pl.DataFrame,
    period: tuple[date, date],
    bank_opening: int | None,
    missing: Sequence[MissingMonths],
) -> pl.DataFrame:
    """Give a row for each month that has a statement.

    `items` are the `open_items`, and `bank_opening` precedes the first line. Lines that would have cleared in
    `missing` months are taken to have done so. If they do not add up to the change in the bank's balance
    across those months, the difference shows it.
    """
    missed = items.drop_nulls("missed_by")
    if missed.height:
        lines = lines.with_columns(
            lines["shown"].clone().scatter(missed["position"], missed["missed_by"].to_physical())
        )
    ends = pl.date_range(period[0].replace(day=1), period[1], "1mo", eager=True).dt.month_end()
    ends = ends.clip(upper_bound=period[1])
    totals = _RunningTotals(lines, items, period[0], ends)
    at_bank, is_fee, inward = lines["at_bank"].to_numpy(), lines["is_fee"].to_numpy(), totals.amounts > 0
    shown = at_bank & ~is_fee

    bank, book = (bank_opening or 0) + totals.of(shown), totals.of(~at_bank)
    is_covered = np.ones(len(ends), np.bool_)
    for first, last, change in missing:
        bank += (change or 0) * np.r_[period[0] > last, (ends >= last).to_numpy()]
        is_covered &= ~ends.is_between(first, last).to_numpy()
    receipts = totals.still_open(inward & ~at_bank) + totals.awaited(inward & at_bank)
    payments = totals.still_open(~inward & ~at_bank) + totals.awaited(~inward & at_bank)
    fees = totals.open_fees(is_fee, shown, lines["id"].to_numpy())
    not_booked = totals.still_open(shown) + totals.awaited(~at_bank) + fees
    months = pl.DataFrame(
        {
            "month": ends,
            "bank_opening": bank[:-1],
            "bank_receipts": np.diff(totals.of(shown & inward)),
            "bank_payments": np.diff(totals.of(shown & ~inward)),
            "bank_closing": bank[1:],
            "in_transit": receipts[1:],
            "outstanding": payments[1:],
            "not_booked": not_booked[1:],
            "book_opening": book[:-1],
            "book_receipts": np.diff(totals.of(~at_bank & inward)),
            "book_payments": np.diff(totals.of(~at_bank & ~inward)),
            "book_closing": book[1:],
            "difference": (bank + receipts + payments - not_booked - book)[1:],
        }
    ).filter(is_covered)
    if bank_opening is None or any(change is None for *_, change in missing):
        unknown = ("bank_opening", "bank_closing", "difference")
        return months.with_columns(pl.lit(None, pl.Int64).alias(name) for name in unknown)
    return months


class _RunningTotals:
    """Totals of chosen lines, up to the period's start and up to each month's end.

    Month 0 is all that precedes the period, and the last month is all that follows it.
    """

    def __init__(self, lines: pl.DataFrame, items: pl.DataFrame, start: date, ends: pl.Series) -> None:
        self._edges = edges = np.r_[day_numbers(pl.Series([start])) - 1, day_numbers(ends)]
        day = pl.col("date").to_physical()
        dated = pl.when("opening").then(day.clip(upper_bound=edges[0])).otherwise(day)
        settled = pl.max_horizontal("booked", "shown").fill_null(edges[-1] + 1)
        self.amounts = lines["amount"].to_numpy()
        self._dated_in, self._settled_in = (self._months(lines.select(days)) for days in (dated, settled))
        self._is_brought_in = np.zeros(len(lines), np.bool_)
        self._is_brought_in[items.filter("is_brought_in")["position"].to_numpy()] = True
        # An item is open from its own date until the last date of its link. One from before the period that
        # was never tied is part of the opening difference, and so is no open item.
        counts = lines["link"].is_not_null().to_numpy() | (self._dated_in > 0)
        self._is_ever_open = counts & ~self._is_brought_in & (self._dated_in != self._settled_in)

    def _months(self, days: pl.DataFrame) -> Ints:
        first, last = self._edges[[0, -1]]
        month_of_day = np.searchsorted(self._edges, np.arange(first, last + 2))
        return np.asarray(month_of_day[(days.to_series().to_numpy() - first).clip(0, len(month_of_day) - 1)])

    def of(self, chosen: Mask, months: Ints | None = None) -> Ints:
        """Add up some lines, each from its own month or else from the one given."""
        at, months = np.flatnonzero(chosen), self._dated_in if months is None else months
        return np.cumsum(group_sums(months[at], self.amounts[at], len(self._edges) + 1))[:-1]

    def still_open(self, chosen: Mask) -> Ints:
        """Add up those of some lines that the other side has yet to show."""
        return self.of(chosen & self._is_ever_open) - self.of(chosen & self._is_ever_open, self._settled_in)

    def awaited(self, chosen: Mask) -> Ints:
        """Add up the items from before the period that some lines have yet to clear."""
        chosen = chosen & self._is_brought_in
        return np.asarray(self.amounts[chosen].sum() - self.of(chosen))

    def open_fees(self, is_fee: Mask, is_shown: Mask, ids: Ints) -> Ints:
        """A fee that was kept back is inside its payout, whose id it has, until that is settled."""
        shown, open_from = np.flatnonzero(is_shown), self._settled_in.copy()
        open_from[is_fee] = self._settled_in[shown[np.searchsorted(ids[shown], ids[is_fee])]]
        return self.of(is_fee, open_from) - self.of(is_fee, self._settled_in)
