"""Xero's Account Transactions and General Ledger Detail reports, and its Journal report."""

import re

import polars as pl

from ledgertrace.books.book import NAME
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.table import Table

_HEADING = re.compile(r"(?P<name>.*) \((?P<code>[\w.-]{1,10})\)|(?P<first>\d[\w.-]*) - (?P<then>.*)")
# The sources whose description starts with the contact, as in "Alder - Rent" or "Payment: Alder".
_WITH_CONTACT = r"receivable|payable|spend money|receive money"


def recognise(table: Table) -> Plan | None:
    """Know a report by its columns."""
    if not table.has("Date", "Source", "Description", "Reference"):
        return None
    known = {"source": "Source", "party": "Contact", "related": "Related account", "currency": ""}
    columns = map_columns(table, JOURNAL, known)
    if "debit" not in columns or ("account" not in columns and not table.has_headings):
        return None
    return Plan(Layout("Xero", JOURNAL, columns), finish=_finish)


def _finish(rows: Rows) -> Rows:
    if not rows.has("account_name"):
        rows = rows.respelled("account_name", lambda heading: _split(heading)[1], source="account")
        rows = rows.respelled("account", lambda heading: _split(heading)[0])
    if rows.has("party") or not rows.has("memo"):
        return rows
    contact = pl.col("memo").str.extract(r"^(?:Payment: )?(.+?)(?: - |$)")
    return rows.with_columns(party=pl.when(rows.matches("source", _WITH_CONTACT)).then(contact).cast(NAME))


def _split(heading: str) -> tuple[str, str]:
    """Give the code and the name in a heading such as `Sales (200)`."""
    found = _HEADING.fullmatch(heading)
    return (found["code"] or found["first"], found["name"] or found["then"]) if found else (heading, heading)
