"""SAP tables under their technical field names: BSEG with its headers in BKPF, and ACDOCA."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.book import ACCOUNT_CLASS, NAME, AccountClass, Kind
from ledgertrace.books.tables.layout import Layout, map_columns
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.table import Table

_HEADERS = "SAP BKPF"
_KEYS = {"client": "MANDT|RCLNT", "company": "BUKRS|RBUKRS", "entry": "BELNR", "year": "GJAHR"}
_HEADER = {
    "date": "BUDAT|H_BUDAT",
    "other_date": "BLDAT|CPUDT",
    "user": "USNAM",
    "currency": "HWAER|RHCUR|H_HWAER",
    "reference": "XBLNR",
    "entry_type": "BLART",
}
# Amounts are taken in the company's own currency, in which every document balances.
_LINE = {
    "account": "HKONT|RACCT",
    "account_name": "TXT50|TXT20",
    "amount": "DMBTR|HSL",
    "side": "SHKZG|DRCRK",
    "party": "KUNNR",
    "vendor": "LIFNR",
    "memo": "SGTXT",
    "matching": "AUGBL",
    "subledger": "KOART",
    "special": "UMSKZ",
    "ledger": "RLDNR",
}
_SUBLEDGERS = {"D": AccountClass.RECEIVABLE, "K": AccountClass.PAYABLE, "M": AccountClass.INVENTORY}
LEADING_LEDGER = "0L"


def recognise(table: Table) -> Layout | None:
    """Know each table by its fields."""
    if not table.has("BELNR") or not table.find("BUKRS", "RBUKRS"):
        return None
    if table.find("DMBTR", "HSL"):
        columns = map_columns(table, Kind.JOURNAL, _KEYS | _HEADER | _LINE, guess=False)
        if "HSL" in columns["amount"].upper():  # already signed
            columns.pop("side", None)
        name = "SAP ACDOCA" if table.has("RACCT") else "SAP BSEG"
        return Layout(name, Kind.JOURNAL, columns, arrange=_arrange_lines, is_complete=True)
    if table.has("BUDAT"):
        columns = map_columns(table, Kind.JOURNAL, _KEYS | _HEADER | {"memo": "BKTXT"}, guess=False)
        return Layout(
            _HEADERS, Kind.JOURNAL, columns, arrange=_check_headers, holds_records=False, is_complete=True
        )
    return None


def _key(roles: list[str]) -> pl.Expr:
    """Undo what a spreadsheet does to a key, which may have happened to only one of the two files."""
    parts = (pl.col(role).cast(pl.String).str.strip_suffix(".0").str.strip_chars_start("0") for role in roles)
    return pl.concat_str(parts, separator="|")


def _shared_keys(parts: Sequence[Rows]) -> list[str]:
    return [role for role in _KEYS if all(rows.has(role) for rows in parts)]


def _arrange_lines(rows: Rows, others: Sequence[Rows]) -> None:
    headers = [other for other in others if other.layout.format == _HEADERS]
    if headers:
        _join_headers(rows, headers)
    elif not rows.has("date"):
        raise rows.error(
            "these are SAP document lines (BSEG), which have no dates",
            "Give the header file (BKPF) in the same scan.",
        )
    rows.set(entry=pl.col("entry").str.strip_suffix(".0"))
    if rows.has("party", "vendor"):  # customers and vendors are numbered apart
        shared = set(rows.values("party")) & set(rows.values("vendor"))
        rows.respell("vendor", lambda number: f"{number} (vendor)" if number in shared else number)
    rows.set(party_code=rows.first("party", "vendor").cast(NAME))
    if rows.has("ledger") and LEADING_LEDGER in rows.values("ledger"):
        rows.leave_out(pl.col("ledger") != LEADING_LEDGER, "repeats the leading ledger in a parallel one")
    if rows.has("subledger"):
        classes = rows.mapped(
            "subledger", {code: str(name) for code, name in _SUBLEDGERS.items()}, ACCOUNT_CLASS
        )
        # Down payments and guarantees are posted through a subledger too, but to other accounts.
        rows.set(account_class=pl.when(rows.first("special").is_null()).then(classes))


def _join_headers(rows: Rows, headers: list[Rows]) -> None:
    keys = _shared_keys([rows, *headers])
    fields = [role for role in (*_HEADER, "memo") if all(header.has(role) for header in headers)]
    documents = pl.concat(
        header.frame.select(*fields, key=_key(keys)).drop_nulls("date") for header in headers
    )
    documents = documents.sort(pl.col(fields).cast(pl.String)).unique("key", keep="first")
    found = rows.frame.select(key=_key(keys)).join(documents, on="key", how="left", maintain_order="left")
    rows.set(**{role: pl.coalesce(rows.first(role), found[role]) for role in fields})
    gap = "Lines whose document is not in the header file (BKPF), and which are not tested: {count}."
    rows.leave_out(pl.col("date").is_null() & pl.col("label").is_null(), "no document header", gap)


def _check_headers(rows: Rows, others: Sequence[Rows]) -> None:
    lines = [other for other in others if other.layout.arrange is _arrange_lines]
    if not lines:
        raise rows.error(
            "these are SAP document headers (BKPF), which have no amounts",
            "Give the line file (BSEG) in the same scan.",
        )
    keys = _shared_keys([rows, *lines])
    known = pl.concat(other.frame.select(_key(keys).alias("key").unique()) for other in lines)["key"]
    is_alone = pl.col("date").is_not_null() & ~_key(keys).is_in(known.implode())
    rows.report(
        is_alone, "Documents without lines", "gap", "Documents that have no line in the line file: {count}."
    )
