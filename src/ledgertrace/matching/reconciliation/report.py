"""Each account's reconciliation, as plain data."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.money import to_decimal
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.reconciliation.missing_months import (
    missing_months,
    opening_balance,
    statement_lines,
)
from ledgertrace.matching.reconciliation.open_items import covered, lags, open_items
from ledgertrace.matching.reconciliation.payers import payers
from ledgertrace.matching.reconciliation.proof import proof_of_cash
from ledgertrace.matching.reconciliation.ties import TiedAccount, tied_accounts


@dataclass(frozen=True)
class Reconciliation:
    """How one ledger account agrees with its statements, over the dates that both cover.

    `account` is None where the statement fits no ledger account. Of the `bank_lines`, `matched` were tied, in
    the `ways` counted, and `outside` lie beyond the ledger's dates. `not_covered` gives the first and last
    day of each run of months with no statement, in which `untested` ledger lines would have cleared. Money in
    the frames is in `money.UNIT`, with receipts positive.

    | Frame | A row is |
    |---|---|
    | `months` | a month of the proof of cash |
    | `unmatched` | a line of either `side` that was not tied, with its `age` in days and its `timing` |
    | `lags` | a `count` of receipts or payments that reached the bank so many `days` after the ledger |
    | `payers` | a credit to a customer whom the bank does not name as the payer |
    """

    account: str | None
    account_name: str | None
    statement: str
    statement_account: str
    company: str | None
    currency: str | None
    first_date: date
    last_date: date
    bank_lines: int
    matched: int
    outside: int
    not_covered: list[tuple[date, date]]
    untested: int
    ways: dict[str, int]
    months: pl.DataFrame = field(repr=False)
    unmatched: pl.DataFrame = field(repr=False)
    lags: pl.DataFrame = field(repr=False)
    payers: pl.DataFrame = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        """Give the account's entry in `findings.json`."""
        items = self.unmatched.select("file", "line", "amount", "timing").iter_rows(named=True)
        return {
            "account": self.account,
            "statement": self.statement,
            "matched": self.matched,
            "unmatched": [item | {"amount": str(to_decimal(item["amount"]))} for item in items],
        }


def reconciliations(ledger: Ledger) -> list[Reconciliation]:
    """Reconcile each of a ledger's accounts that has a statement. With no statement the list is empty."""
    return [_reconciliation(ledger, tied) for tied in tied_accounts(ledger)]


@view
def _booked_dates(ledger: Ledger) -> pl.Series:
    """Give the days on which the journal, or else the receivables ledger, has entries."""
    kept_in = Kind.JOURNAL if Kind.JOURNAL in ledger.books else Kind.RECEIVABLES
    return ledger.movements["date"].filter(ledger.movements["book"] == kept_in.value).set_sorted().unique()


def _reconciliation(ledger: Ledger, tied: TiedAccount) -> Reconciliation:
    lines = tied.lines
    shown_lines = lines[["id", "date", "link", "way", "opening"]].filter(lines["at_bank"] & ~lines["is_fee"])
    booked = covered(_booked_dates(ledger) if len(_booked_dates(ledger)) else shown_lines["date"])
    shown = covered(shown_lines["date"])
    period = max(booked[0], shown[0]), min(booked[1], shown[1])
    if period[0] > period[1]:  # the statement is of another time, and none of it can be tied
        period = shown
    statement, missing = statement_lines(ledger, tied), missing_months(ledger, tied)
    opening = opening_balance(statement.filter(pl.col("date") < missing[0].first) if missing else statement)
    items = open_items(lines, period, booked, shown, missing)
    files = ledger.books[Kind.BANK].records["file"].gather(statement["row"]).unique().drop_nulls().sort()
    is_tied = pl.col("link").is_not_null() | pl.col("opening")
    ways = shown_lines["way"].drop_nulls().value_counts().sort(-pl.col("count").cast(int), "way")
    return Reconciliation(
        account=tied.account,
        account_name=ledger.account_names.get(tied.account) if tied.account else None,
        statement=", ".join(files),
        statement_account=", ".join(tied.statements),
        company=ledger.company,
        currency=ledger.currency,
        first_date=period[0],
        last_date=period[1],
        bank_lines=len(shown_lines),
        matched=len(shown_lines.filter(is_tied)),
        outside=len(shown_lines.filter(~is_tied, ~pl.col("date").is_between(*period))),
        not_covered=[(first, last) for first, last, _ in missing if first <= period[1] and last >= period[0]],
        untested=items["missed_by"].count(),
        ways=dict(ways.rows()),
        months=proof_of_cash(lines, items, period, opening, missing),
        unmatched=_unmatched(ledger, items.filter(pl.col("missed_by").is_null())),
        lags=_lag_counts(lines),
        payers=_payers(ledger, shown_lines["id"]),
    )


def _lag_counts(lines: pl.DataFrame) -> pl.DataFrame:
    direction = pl.when("inward").then(pl.lit("receipts")).otherwise(pl.lit("payments")).alias("direction")
    counts = lags(lines).filter(~pl.col("at_bank")).group_by("inward", "days").len("count")
    return counts.select(direction, "days", "count").sort("direction", "days")


def _places(ledger: Ledger, ids: pl.Series) -> pl.DataFrame:
    """Give the file, sheet and line of each of some movements."""
    moved = ledger.movements[["book", "row"]][ids].with_row_index()
    parts = []
    for kind in ledger.books.keys() & {Kind.JOURNAL, Kind.RECEIVABLES, Kind.BANK}:
        own = moved.filter(book=kind.value)
        parts.append(ledger.books[kind].records[["file", "sheet", "line"]][own["row"]].hstack([own["index"]]))
    return pl.concat(parts).sort("index").select(pl.col("file", "sheet").cast(pl.String), "line")


def _unmatched(ledger: Ledger, items: pl.DataFrame) -> pl.DataFrame:
    at_bank, timing = pl.col("at_bank"), pl.col("timing")
    note = pl.coalesce(
        pl.when(condition).then(pl.lit(text))
        for condition, text in (
            (pl.col("is_fee"), "The bank's amount differs from the ledger's by this much"),
            (at_bank & pl.col("is_brought_in"), "Booked before the ledger starts"),
            (pl.col("is_brought_in"), "Cleared before the statement starts"),
            (at_bank & timing, "To be booked after the ledger ends"),
            (at_bank, "Not in the ledger"),
            (timing & (pl.col("amount") > 0), "In transit"),
            (timing, "Outstanding"),
            (pl.lit(True), "Not on the statement"),
        )
    )
    return (
        items.hstack(_places(ledger, items["id"]))
        .select(
            pl.when(at_bank).then(pl.lit("bank")).otherwise(pl.lit("ledger")).alias("side"),
            *("id", "file", "sheet", "line", "date", "amount"),
            pl.col("party").cast(pl.String),
            *("cheque", "memo", "age", "timing"),
            note=note,
        )
        .sort("timing", "date", "id")
    )


def _payers(ledger: Ledger, bank_ids: pl.Series) -> pl.DataFrame:
    found = payers(ledger).filter(pl.col("bank_id").is_in(bank_ids.implode()))
    return (
        found.select("date", "amount", pl.col("payer", "credited").cast(pl.String), "cheque")
        .hstack(_places(ledger, found["id"]).select("file", "line"))
        .hstack(_places(ledger, found["bank_id"]).select(bank_file="file", bank_line="line"))
    )
