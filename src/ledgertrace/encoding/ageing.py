"""Customers as sequences of ageing buckets: from ageing reports, or from invoices and payments."""

import numpy as np
import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.encoding.encoded import Encoded
from ledgertrace.flows.calendar import IDLE_DAYS, active_days
from ledgertrace.flows.codes import day_numbers, name_codes, to_date
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.settlement import settlement

CLEARED = "cleared"
_BUCKETS = {"current": 0, "1-30": 1, "31-60": 31, "61-90": 61, "over 90": 91}  # and the least days overdue
_USUAL_TERMS = 30  # days, where an invoice has no due date


@view
def reported_ageing(ledger: Ledger) -> Encoded:
    """Give each customer a step for each report, from the first that lists it. Absence means cleared."""
    records = ledger.records(Kind.AGEING).drop_nulls(["party", "date"])
    owner, names = name_codes(records["party"])
    records = records.with_columns(pl.col("bucket").cast(pl.String), owner=owner)
    owed = records.filter(pl.col("amount") > 0).drop_nulls("bucket")
    # Reports may word one bucket in several ways, so its days identify it.
    buckets = owed.group_by("days").agg(pl.min("bucket")).sort("days")
    states = [CLEARED, *buckets["bucket"].unique(maintain_order=True)]
    buckets = buckets.select("days", state=pl.col("bucket").cast(pl.Enum(states[1:])).to_physical() + 1)
    oldest = (
        owed.join(buckets, on="days", nulls_equal=True)
        .group_by("owner", "date")
        .agg(pl.col("state", "amount", "id").sort_by("state", "amount").last())
    )
    steps = _every_date(records, records["date"].unique(), oldest)
    description = (
        "A state is the oldest bucket in which a customer owes money, or cleared if it owes none. "
        "Each report is one step."
    )
    return Encoded.of(ledger, steps, names, states, description)


def derived_ageing(ledger: Ledger) -> Encoded:
    """Give each customer a step for each month end, from that of its first invoice."""
    accounts, (first, last) = settlement(ledger), active_days(ledger)
    months = pl.date_range(to_date(first).replace(day=1), to_date(last), "1mo", eager=True).dt.month_end()
    months = months.filter(months <= to_date(last + IDLE_DAYS)).alias("date")
    invoices = _with_closing_dates(accounts.invoices, accounts.credits).rename({"customer": "owner"})
    due = ledger.movements["due"].gather(invoices["id"])
    due = due.fill_null(invoices["date"] + np.timedelta64(_USUAL_TERMS, "D").item())
    ends = day_numbers(months)
    opened, closed = (
        np.searchsorted(ends, invoices[name].to_physical().fill_null(2**30)) for name in ("date", "closed")
    )
    open_items = (
        invoices.select("owner", "id", "amount", due=due, month=pl.int_ranges(pl.lit(opened), pl.lit(closed)))
        .explode("month")
        .drop_nulls("month")
    )
    oldest = open_items.group_by("owner", "month").agg(
        pl.min("due"), pl.sum("amount"), pl.col("id").sort_by("due", "id").first()
    )
    overdue = ends[oldest["month"].to_numpy()] - day_numbers(oldest["due"])
    state = np.searchsorted(list(_BUCKETS.values()), overdue.clip(0), side="right")
    oldest = oldest.with_columns(date=months.gather(oldest["month"]), state=state)
    description = (
        "A state is how many days overdue a customer's oldest open invoice is at a month end, or cleared if "
        f"none is open. An invoice with no due date falls due after {_USUAL_TERMS} days."
    )
    steps = _every_date(invoices, months, oldest)
    return Encoded.of(ledger, steps, accounts.names, [CLEARED, *_BUCKETS], description)


def _with_closing_dates(invoices: pl.DataFrame, credits: pl.DataFrame) -> pl.DataFrame:
    """Close invoices by the credits that name or equal them. The other credits pay the oldest first."""
    finished = credits.filter(pl.col("open") <= 0).group_by("invoice").agg(closed=pl.min("date"))
    invoices = invoices.join(finished, on="invoice", how="left", maintain_order="left")
    invoices = invoices.with_columns(closed=pl.coalesce("settled", "closed"))
    is_open = pl.col("closed").is_null()
    unapplied = ~pl.col("invoice").is_in(invoices.filter(~is_open)["invoice"].implode()).fill_null(False)
    total = pl.col("amount").cum_sum().over("customer").alias("total")
    paid = credits.filter(unapplied).sort("date", "id").select("customer", total, paid="date")
    covered = (
        invoices.filter(is_open)
        .select("invoice", "customer", total)
        .join_asof(paid, on="total", by="customer", strategy="forward", check_sortedness=False)
    )
    invoices = invoices.join(
        covered.select("invoice", "paid"), on="invoice", how="left", maintain_order="left"
    )
    return invoices.with_columns(closed=pl.coalesce("closed", "paid"))


def _every_date(seen: pl.DataFrame, dates: pl.Series, oldest: pl.DataFrame) -> pl.DataFrame:
    """Give each owner every date from its first, as cleared unless `oldest` has a state for it."""
    return (
        seen.group_by("owner")
        .agg(first=pl.min("date"))
        .join(dates.to_frame(), how="cross")
        .filter(pl.col("date") >= pl.col("first"))
        .join(oldest, on=["owner", "date"], how="left")
        .with_columns(pl.col("state", "amount").fill_null(0), pl.col("id").cast(pl.Int64).fill_null(-1))
    )
