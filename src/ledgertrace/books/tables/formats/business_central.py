"""General ledger entries from Microsoft Dynamics 365 Business Central, through its API or its list page."""

import polars as pl

from ledgertrace.books.book import NAME
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.table import LEAST_SHARE, Table

# Its "entry number" numbers lines. The lines of an entry share a document number and a date.
_COLUMNS = {
    "entry": "documentNumber|Document No.",
    "date": "postingDate",
    "account": "accountNumber|G/L Account No.",
    "account_name": "G/L Account Name|accountName",
    "party": "Source Name",
    "party_code": "Source No.|sourceNo|sourceNumber",
    "list": "Source Type",
    "reference": "External Document No.",
    "line_number": "entryNumber|Entry No.",
}
_NOT_PARTIES = "^(bank account|fixed asset)$"
_NOT_A_NAME = r"(?i)\d{3}|\b(payment|receipt|invoice|order|refund|deposit|che(ck|que))s?\b"


def recognise(table: Table) -> Plan | None:
    """Know the table by the names of the API, or by the captions of the page."""
    is_api = {"postingDate", "documentNumber", "accountNumber"} <= table.columns.keys()
    if not is_api and not table.has("Posting Date", "Document No.", "G/L Account No."):
        return None
    return Plan(
        Layout("Business Central", JOURNAL, map_columns(table, JOURNAL, _COLUMNS)), finish=_name_sources
    )


def _name_sources(rows: Rows) -> Rows:
    """Keep the sources that are parties. Customers and vendors are numbered apart, and may share numbers."""
    if not rows.has("party_code"):
        return rows
    code, is_party = pl.col("party_code").cast(pl.String), ~rows.any_matches(["list"], _NOT_PARTIES)
    is_vendor = rows.any_matches(["list"], "^vendor$")
    is_shared = is_vendor & code.is_in(code.filter(is_party & ~is_vendor).unique().implode())
    rows = rows.with_columns(
        party=pl.when(is_party).then(rows.first_filled("party", "vendor")).cast(NAME),
        party_code=pl.when(is_shared).then(code + " (vendor)").when(is_party).then(code).cast(NAME),
    ).without("vendor")
    return rows if rows.frame["party"].count() or not rows.has("memo") else _name_from_payments(rows)


def _name_from_payments(rows: Rows) -> Rows:
    """A payment is described by its party's name, unless its clerk has typed something else."""
    payments = rows.frame.filter(rows.any_matches(["entry_type"], "^payment$")).drop_nulls("party_code")
    names = (
        payments.filter(~pl.col("memo").str.contains(_NOT_A_NAME))
        .group_by("party_code", "memo")
        .len()
        .filter(pl.col("memo").is_unique(), pl.col("len") > LEAST_SHARE * pl.sum("len").over("party_code"))
    )
    if names.height <= LEAST_SHARE * payments["party_code"].n_unique():
        return rows
    found = dict(names.select("party_code", "memo").rows())
    return rows.with_columns(party=rows.look_up("party_code", found, NAME))
