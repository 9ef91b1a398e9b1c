"""The French audit file, the fichier des écritures comptables."""

import re
from collections.abc import Sequence

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.layout import Layout, map_columns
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


def recognise(table: Table) -> Layout | None:
    """Know the file by the field names that the tax code prescribes."""
    if not table.has("EcritureDate", "CompteNum"):
        return None
    columns = map_columns(table, Kind.JOURNAL, _COLUMNS, guess=False)
    return Layout("FEC", Kind.JOURNAL, columns, arrange=_name_parties)


def _name_parties(rows: Rows, _others: Sequence[Rows]) -> None:
    """Where a line has no auxiliary account, its party is the label of its own sub-account."""
    if rows.has("account"):
        is_own = pl.col("account").is_in(list(filter(_SUB_ACCOUNT.match, rows.values("account"))))
        label = pl.when(is_own).then(rows.first("account_name", "account"))
        rows.set(party=pl.coalesce(rows.first("party", "party_code"), label))
