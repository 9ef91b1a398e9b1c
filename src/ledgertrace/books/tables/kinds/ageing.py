"""Ageing reports: customers' balances by how long they are overdue, at one date or at many."""

import re
from collections.abc import Iterable
from itertools import pairwise

import polars as pl

from ledgertrace.books.book import NAME, Kind
from ledgertrace.books.tables.columns.accounts import fullest_text_column, indent_columns
from ledgertrace.books.tables.columns.buckets import bucket_days
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.kinds.kind import KindReader
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import IS_RECORD, Rows
from ledgertrace.books.tables.specification import (
    NOT_NAMED,
    NOT_NUMBER,
    NOT_PARTY,
    OWNER_ROLES,
    HeaderRule,
    Specification,
)
from ledgertrace.books.tables.stages.reports import report_missing_date, sift_report
from ledgertrace.books.tables.stages.sifting import TEXT_ROW
from ledgertrace.books.tables.stages.signs import AMOUNT
from ledgertrace.books.tables.table import LEAST_SHARE, Table

# Fewer columns than this could be named "Current" or "30 days" for some other reason.
LEAST_BUCKETS = 3
OF_PAYABLES = "ageing of payables"

_RANGE = re.compile(r"(\d+)\s*-\s*(\d+)")
_TITLE = re.compile(r"(?i)\bag(e?ing|ed)\b")
_PAYABLES = re.compile(r"(?i)\b(a/?p|payables?|creditors?|vendors?|suppliers?)\b")
_OF_AN_INVOICE = "due invoice transaction document posting payment issue changed"

SPECIFICATION = Specification(
    Kind.AGEING,
    roles={
        "date": HeaderRule("date", "date|period", _OF_AN_INVOICE, "period closing"),
        "other_date": HeaderRule("date", "due|date", is_spare=True),
        "party": HeaderRule(
            "name",
            "customer name|party name|customer|party|vendor|=name|account name|=company|=local",
            f"{NOT_PARTY} number user",
            "name",
        ),
        "party_code": HeaderRule(
            "name", "customer number|party number|vendor number|account|=number", NOT_NAMED, "number customer"
        ),
        "reference": HeaderRule(
            "text", "invoice|document|reference|transaction number", NOT_NUMBER + " customer", "number"
        ),
        "bucket": HeaderRule("name", ""),
        "amount": HeaderRule(
            "money",
            "open balance|open amount|balance|open|due amount|amount|value|total",
            "rate foreign",
            "iso",
        ),
        "total": HeaderRule("money", "total|balance|open|due", "rate foreign", "amount balance open due iso"),
        **OWNER_ROLES,
    },
    needs={"amount": {"amount"}, "party": {"party", "party_code"}},
    holders=("party", "party_code"),
    has_periods=True,
    has_movements=False,
    is_report=True,
)


def is_ageing(table: Table) -> bool:
    """Tell a table whose columns, cells or headings are buckets."""
    has_money = any(
        column.is_money or column.concepts & {"amount", "balance"} for column in table.columns.values()
    )
    is_titled = any(map(_TITLE.search, table.titles))
    return bool(_bucket_columns(table)) or (
        has_money and (bool(_bucket_cells(table)) or (is_titled and _has_bucket_headings(table)))
    )


def _bucket_columns(table: Table) -> list[str]:
    found = bucket_days(name for name, column in table.columns.items() if not column.sample or column.numbers)
    return list(found) if len(found) >= LEAST_BUCKETS and len(set(found.values())) > 1 else []


def _bucket_cells(table: Table) -> str | None:
    for name, column in table.columns.items():
        if column.numbers < LEAST_SHARE and column.dates < LEAST_SHARE:
            found = bucket_days(set(column.sample))
            # Job numbers such as 22-157 look like ranges too, but ranges of days do not overlap.
            if len(found) > 1 and column.share(found.__contains__) >= LEAST_SHARE and not _overlap(found):
                return name
    return None


def _overlap(labels: Iterable[str]) -> bool:
    ranges = sorted({(int(low), int(high)) for label in labels for low, high in _RANGE.findall(label)})
    return any(low > high for low, high in ranges) or any(b[0] < a[1] for a, b in pairwise(ranges))


def _has_bucket_headings(table: Table) -> bool:
    return bool(
        bucket_days(cell for row in table.grid.top for cell in row.cells if sum(map(bool, row.cells)) == 1)
    )


def _layout(table: Table) -> Layout:
    across = {f"amount {index}": name for index, name in enumerate(_bucket_columns(table), 1)}
    known = across | {"amount": ""} if across else {"bucket": _bucket_cells(table) or "", "total": ""}
    columns = map_columns(table, SPECIFICATION, known)
    is_itemised = columns.keys() & {"reference", "other_date"} or table.find("Num", "Transaction type")
    if not columns.keys() & SPECIFICATION.holders and not (is_itemised and table.has_headings):
        columns |= fullest_text_column(table, columns, "party")
    if is_itemised and "date" not in table.settings.columns and columns.get("date", "").lower() == "date":
        columns["other_date"] = columns.pop("date")  # an invoice's own date
    columns |= indent_columns(table, columns, "party")
    has_party = columns.keys() & SPECIFICATION.holders
    heading = "party" if not has_party else None if across or "bucket" in columns else "bucket"
    is_owed = _PAYABLES.search(" ".join([*filter(_TITLE.search, table.titles), columns.get("party", "")]))
    return Layout(OF_PAYABLES if is_owed else "ageing report", SPECIFICATION, columns, heading)


def _apply_headings(rows: Rows) -> Rows:
    """Give an item the customer or the bucket that stands above it, and a job the name of its customer."""
    label = pl.col("label").cast(pl.String)
    heading = pl.when(pl.col("reason") == TEXT_ROW).then(label).forward_fill().cast(NAME)
    if rows.layout.heading:
        return rows.with_columns(**{rows.layout.heading: heading})
    holders = rows.present(*SPECIFICATION.holders)
    is_named = rows.any_filled(*holders)
    if rows.count(IS_RECORD & ~is_named):
        top = pl.when(is_named).then(pl.int_range(pl.len())).forward_fill()
        above = {role: pl.col(role).gather(top) for role in holders}
        rows = rows.with_columns(
            **{role: pl.when(is_named).then(role).otherwise(each) for role, each in above.items()}
        )
    return _name_jobs(rows) if rows.has("party") else rows


def _name_jobs(rows: Rows) -> Rows:
    """Name the rows between a customer and "Total for" that customer as its journal does: `Customer:Job`."""
    party, row = pl.col("party").cast(pl.String), pl.int_range(pl.len())
    closes = pl.when(~IS_RECORD).then(party.str.extract(r"^Total (?:for )?(.+)"))
    start = pl.when(closes.is_null()).then(row).forward_fill().over(pl.coalesce(closes, party))
    parent, opened = (pl.when(closes.is_not_null()).then(each).backward_fill() for each in (closes, start))
    is_job = IS_RECORD & (row > opened) & (party != parent)
    return rows.with_columns(party=pl.when(is_job).then(parent + ":" + party).otherwise(party).cast(NAME))


def _sum_buckets(rows: Rows) -> Rows:
    """Make one record of each customer, date and bucket that has a balance."""
    across = [role for role in rows.roles("money") if role.startswith("amount ")]
    if across and rows.has("total"):
        detail = (
            "Rows whose buckets do not add up to their total: {count}. A bucket may not have been recognised."
        )
        rows = rows.with_row_check(pl.sum_horizontal(across) != pl.col("total"), "Row totals", "gap", detail)
    frame = rows.frame.with_columns(party=rows.first_filled("party", "party_code"))
    if across:
        frame = pl.concat(
            frame.with_columns(amount=role, bucket=pl.lit(rows.layout.columns[role], NAME)) for role in across
        )
    rows = rows.with_frame(frame)
    days = bucket_days(rows.values("bucket"))
    rows = rows.with_columns(days=rows.look_up("bucket", days, pl.Int32()))
    if "bucket" in rows.layout.columns:
        rows.refuse(
            pl.col("days").is_null(), "bucket", "is not a range of days", "Write it like 31-60 or Over 90."
        )
    keys = rows.present("date", "company", "currency", "party", "party_code", "bucket", "days")
    sums = (
        rows.frame.filter(AMOUNT != 0)
        .group_by(keys, maintain_order=True)
        .agg(pl.first("sheet", "line"), AMOUNT.sum())
    )
    return rows.with_frame(sums.sort("line", maintain_order=True))


READER = KindReader(
    SPECIFICATION, _layout, sift=(sift_report, _apply_headings), build=(report_missing_date, _sum_buckets)
)
