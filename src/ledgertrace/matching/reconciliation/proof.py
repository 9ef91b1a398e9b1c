"""The proof of cash: each month's balances, receipts and payments, in the ledger and at the bank."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from ledgertrace.matching.reconciliation.missing_months import MissingMonths
from ledgertrace.models.arrays import Ints, Mask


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
    start = pl.Series([period[0]]).to_physical()[0]
    edges = np.r_[start - 1, ends.to_physical().to_numpy()]
    day = pl.col("date").to_physical()
    days = lines.select(pl.when("opening").then(day.clip(upper_bound=start - 1)).otherwise(day))
    settled = lines.select(pl.max_horizontal("booked", "shown").fill_null(edges[-1] + 1))
    # Month 0 is all that precedes the period, and the last month is all that follows it.
    month_of = np.searchsorted(edges, np.arange(edges[0], edges[-1] + 2))
    month, settled_in = (
        month_of[(each.to_series().to_numpy() - edges[0]).clip(0, len(month_of) - 1)]
        for each in (days, settled)
    )
    amounts, at_bank, is_fee = (lines[name].to_numpy() for name in ("amount", "at_bank", "is_fee"))

    def total(chosen: Mask, months: Ints = month) -> Ints:
        """Add up the chosen lines to the period's start and to each month's end."""
        sums, at = np.zeros(len(edges) + 1, np.int64), np.flatnonzero(chosen)
        np.add.at(sums, months[at], amounts[at])
        return np.cumsum(sums)[:-1]

    # An item is open from its own date until the last date of its link. One from before the period that was
    # never tied is part of the opening difference, and so is no open item.
    is_tied = lines["link"].is_not_null().to_numpy()
    is_brought_in = np.zeros(len(lines), np.bool_)
    is_brought_in[items.filter("is_brought_in")["position"].to_numpy()] = True
    is_item = (is_tied | (month > 0)) & ~is_brought_in & (month != settled_in)

    def still_open(chosen: Mask) -> Ints:
        return total(chosen & is_item) - total(chosen & is_item, settled_in)

    def awaited(chosen: Mask) -> Ints:
        """Add up the items from before the period that these lines have yet to clear."""
        return np.asarray(amounts[chosen & is_brought_in].sum() - total(chosen & is_brought_in))

    shown, inward = at_bank & ~is_fee, amounts > 0
    bank, book = (bank_opening or 0) + total(shown), total(~at_bank)
    is_covered = np.ones(len(ends), np.bool_)
    for first, last, change in missing:
        bank += (change or 0) * np.r_[period[0] > last, (ends >= last).to_numpy()]
        is_covered &= ~ends.is_between(first, last).to_numpy()
    receipts, payments = (still_open(way & ~at_bank) + awaited(way & at_bank) for way in (inward, ~inward))
    # A fee that was kept back is inside its payout until that link is settled, and an item of its own after.
    ids, paid_in = lines["id"].to_numpy(), settled_in.copy()
    payouts = np.flatnonzero(shown)
    paid_in[is_fee] = settled_in[payouts[np.searchsorted(ids[payouts], ids[is_fee])]]
    not_booked = still_open(shown) + awaited(~at_bank) + total(is_fee, paid_in) - total(is_fee, settled_in)
    months = pl.DataFrame(
        {
            "month": ends,
            "bank_opening": bank[:-1],
            "bank_receipts": np.diff(total(shown & inward)),
            "bank_payments": np.diff(total(shown & ~inward)),
            "bank_closing": bank[1:],
            "in_transit": receipts[1:],
            "outstanding": payments[1:],
            "not_booked": not_booked[1:],
            "book_opening": book[:-1],
            "book_receipts": np.diff(total(~at_bank & inward)),
            "book_payments": np.diff(total(~at_bank & ~inward)),
            "book_closing": book[1:],
            "difference": (bank + receipts + payments - not_booked - book)[1:],
        }
    ).filter(is_covered)
    if bank_opening is None or any(change is None for *_, change in missing):
        unknown = ("bank_opening", "bank_closing", "difference")
        return months.with_columns(pl.lit(None, pl.Int64).alias(name) for name in unknown)
    return months
