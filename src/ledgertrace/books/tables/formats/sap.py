"""SAP tables under their technical field names: BSEG with its headers in BKPF, and ACDOCA."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.book import ACCOUNT_CLASS, NAME, AccountClass
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.numbers import Shape
from ledgertrace.books.tables.rows import IS_ODD, IS_RECORD, Rows
from ledgertrace.books.tables.stages.sifting import BALANCE_ROW
from ledgertrace.books.tables.stages.unposted import UNPOSTED
from ledgertrace.books.tables.table import Table

_HEADERS, _LINES, _UNIVERSAL = "SAP BKPF", "SAP BSEG", "SAP ACDOCA"
_KEYS = {"client": "MANDT|RCLNT", "company": "BUKRS|RBUKRS", "entry": "BELNR", "year": "GJAHR"}
_HEADER = {
    "date": "BUDAT|H_BUDAT",
    "other_date": "BLDAT|CPUDT",
    "user": "USNAM",
    "currency": "HWAER|RHCUR|H_HWAER",
    "reference": "XBLNR",
    "entry_type": "BLART|H_BLART",
    "document_status": "BSTAT|H_BSTAT",
}
# Amounts are taken in the company's own currency, in which every document balances.
_LINE = {
    "account": "HKONT|RACCT",
    "account_name": "TXT50|TXT20",
    "amount": "DMBTR|HSL",
    "side": "SHKZG|DRCRK",
    "party_code": "KUNNR",
    "vendor_code": "LIFNR",
    "party": "NAME1|KNA1-NAME1",
    "vendor": "LFA1-NAME1",
    "cheque": "CHECT",
    "memo": "SGTXT",
    "matching": "AUGBL",
    "subledger": "KOART",
    "special": "UMSKZ",
    "ledger": "RLDNR",
    "period": "POPER",
}
_SUBLEDGERS = {"D": AccountClass.RECEIVABLE, "K": AccountClass.PAYABLE, "M": AccountClass.INVENTORY}
LEADING_LEDGER = "0L"
# Recurring originals, samples, noted items, and parked or deleted documents.
_UNPOSTED = "^[DMSVWZ]$"
_WITHOUT_DECIMALS = "^(JPY|KRW|VND|CLP|ISK|PYG|UGX|XAF|XOF|XPF)$"


def recognise(table: Table) -> Plan | None:
    """Know each table by its fields. An extract of one company may leave out its code."""
    is_keyed = table.has("BELNR") and table.find("BUKRS", "RBUKRS", "GJAHR")
    if table.find("DMBTR", "HSL") and (is_keyed or table.find("HKONT", "RACCT")):
        columns = map_columns(table, JOURNAL, _KEYS | _HEADER | _LINE, guess=False)
        if "HSL" in columns["amount"].upper():  # already signed
            columns.pop("side", None)
        name = _UNIVERSAL if table.has("RACCT") else _LINES
        return Plan(Layout(name, JOURNAL, columns), arrange=_arrange_lines, is_complete=True)
    if is_keyed and table.has("BUDAT"):
        columns = map_columns(table, JOURNAL, _KEYS | _HEADER | {"memo": "BKTXT"}, guess=False)
        return Plan(
            Layout(_HEADERS, JOURNAL, columns), arrange=_check_headers, holds_records=False, is_complete=True
        )
    return None


def _key(roles: list[str]) -> pl.Expr:
    """Undo what a spreadsheet does to a key, which may have happened to only one of the two files."""
    parts = (pl.col(role).cast(pl.String).str.strip_suffix(".0").str.strip_chars_start("0") for role in roles)
    return pl.concat_str(parts, separator="|")


def _shared_keys(parts: Sequence[Rows]) -> list[str]:
    for rows in parts:
        if not rows.has("entry"):
            raise rows.error(
                "these SAP lines cannot be joined to their headers", "Export the field BELNR too."
            )
    return [role for role in _KEYS if all(rows.has(role) for rows in parts)]


def _arrange_lines(rows: Rows, others: Sequence[Rows]) -> Rows:
    headers = [other for other in others if other.layout.format == _HEADERS]
    if headers:
        rows = _join_headers(rows, headers)
    elif not rows.has("date"):
        raise rows.error(
            "these are SAP document lines (BSEG), which have no dates",
            "Give the header file (BKPF) in the same scan.",
        )
    rows = _in_whole_units(_leave_out_unposted(rows))
    if rows.has("entry"):
        rows = rows.with_columns(entry=pl.col("entry").str.strip_suffix(".0"))
    rows = _number_parties(rows)
    if rows.has("ledger") and LEADING_LEDGER in rows.values("ledger"):
        rows = rows.leaving_out(
            pl.col("ledger") != LEADING_LEDGER, "repeats the leading ledger in a parallel one"
        )
    if not rows.has("subledger"):
        return rows
    classes = rows.look_up(
        "subledger", {code: str(name) for code, name in _SUBLEDGERS.items()}, ACCOUNT_CLASS
    )
    # Down payments and guarantees are posted through a subledger too, but to other accounts.
    return rows.with_columns(account_class=pl.when(rows.first_filled("special").is_null()).then(classes))


def _number_parties(rows: Rows) -> Rows:
    """Keep apart a customer and a vendor with one number, whichever roles the settings give their fields."""
    roles = {header.upper(): role for role, header in rows.layout.columns.items()}
    customer, vendor = roles.get("KUNNR", "party_code"), roles.get("LIFNR", "vendor_code")
    if rows.has(customer, vendor):
        shared = set(rows.values(customer)) & set(rows.values(vendor))
        rows = rows.respelled(vendor, lambda number: f"{number} (vendor)" if number in shared else number)
    return rows.with_columns(party_code=rows.first_filled("party_code", customer, vendor).cast(NAME))


def _leave_out_unposted(rows: Rows) -> Rows:
    rows = rows.leaving_out(rows.any_matches(["document_status"], _UNPOSTED), UNPOSTED)
    is_brought = rows.any_matches(["document_status"], "^C$")
    if rows.layout.format == _UNIVERSAL:
        is_brought |= rows.any_matches(["period"], "^0+$")
    return rows.leaving_out(is_brought, BALANCE_ROW)


def _in_whole_units(rows: Rows) -> Rows:
    """SAP stores every amount with two decimals, so that a raw 1234.56 in yen is 123,456 yen."""
    is_raw = rows.any_matches(["currency"], _WITHOUT_DECIMALS) & pl.col("amount shape").is_in(
        [Shape.POINT, Shape.COMMA]
    )
    if not rows.count(is_raw & IS_RECORD):
        return rows
    # A spreadsheet drops the decimals of 1200.00, so one raw amount speaks for its currency.
    is_raw = is_raw.any().over("currency")
    detail = (
        "Amounts in a currency with no decimals, which SAP stores at a hundredth of their value: {count}."
    )
    rows = rows.with_row_check(is_raw & IS_RECORD, "Amounts multiplied by 100", "note", detail)
    return rows.with_columns(amount=pl.when(is_raw).then(pl.col("amount") * 100).otherwise("amount"))


def _join_headers(rows: Rows, headers: list[Rows]) -> Rows:
    keys = _shared_keys([rows, *headers])
    fields = [role for role in (*_HEADER, "memo") if all(header.has(role) for header in headers)]
    documents = pl.concat(
        header.frame.select(*fields, key=_key(keys)).drop_nulls("date") for header in headers
    )
    documents = documents.sort(pl.col(fields).cast(pl.String)).unique("key", keep="first")
    found = rows.frame.select(key=_key(keys)).join(documents, on="key", how="left", maintain_order="left")
    rows = rows.with_columns(**{role: pl.coalesce(rows.first_filled(role), found[role]) for role in fields})
    gap = "Lines whose document is not in the header file (BKPF), and which are not tested: {count}."
    return rows.leaving_out(pl.col("date").is_null() & ~IS_ODD, "no document header", gap)


def _check_headers(rows: Rows, others: Sequence[Rows]) -> Rows:
    lines = [other for other in others if other.layout.format in (_LINES, _UNIVERSAL)]
    if not lines:
        raise rows.error(
            "these are SAP document headers (BKPF), which have no amounts",
            "Give the line file (BSEG) in the same scan.",
        )
    keys = _shared_keys([rows, *lines])
    known = pl.concat(other.frame.select(_key(keys).alias("key").unique()) for other in lines)["key"]
    rows = _leave_out_unposted(rows)
    # A clearing document (A or B) may rightly have no line.
    is_alone = IS_RECORD & pl.col("date").is_not_null() & ~_key(keys).is_in(known.implode())
    is_alone &= ~rows.any_matches(["document_status"], "^[AB]$")
    return rows.with_row_check(
        is_alone, "Documents without lines", "gap", "Documents that have no line in the line file: {count}."
    )
