"""The French audit file, the fichier des écritures comptables."""

import re
from collections.abc import Sequence

import polars as pl

from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.formats.format import Plan
from ledgertrace.books.tables.kinds.journal import SPECIFICATION as JOURNAL
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.table import Table

_COLUMNS = {
    "journal": "JournalCode",
    "entry": "EcritureNum",
    "date": "EcritureDate",
    "other_date": "PieceDate",
    "account": "CompteNum",
    "account_name": "CompteLib",
    "party": "CompAuxLib",
    "party_code": "CompAuxNum",
    "reference": "PieceRef",
    "memo": "EcritureLib",
    "debit": "Debit",
    "credit": "Credit",
    "amount": "Montant",
    "side": "Sens",
    "matching": "EcritureLet",
}
# One supplier's (401) or customer's (411) own account: the collective ones end in zeros.
_SUB_ACCOUNT = re.compile(r"4[01]1(?!\d?0*$)")


def recognise(table: Table) -> Plan | None:
    """Know the file by the field names that the tax code prescribes."""
    if not table.has("EcritureDate", "CompteNum"):
        return None
    columns = map_columns(table, JOURNAL, _COLUMNS, guess=False)
    return Plan(Layout("FEC", JOURNAL, columns), arrange=_name_parties)


def _name_parties(rows: Rows, _others: Sequence[Rows]) -> Rows:
    """Where a line has no auxiliary account, its party is the label of its own sub-account."""
    if not rows.has("account"):
        return rows
    is_own = pl.col("account").is_in(list(filter(_SUB_ACCOUNT.match, rows.values("account"))))
    label = pl.when(is_own).then(rows.first_filled("account_name", "account"))
    return rows.with_columns(
        party=pl.coalesce(rows.first_filled("party", "party_code"), label),
        party_code=pl.coalesce(rows.first_filled("party_code"), pl.when(is_own).then("account")),
    )
