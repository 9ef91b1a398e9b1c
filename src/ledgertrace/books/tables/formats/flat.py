"""Any table with recognisable headers."""

from dataclasses import replace

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.formats.accounts import ACCOUNTS, ledger_accounts, other_sides_account
from ledgertrace.books.tables.formats.kind import kind_of
from ledgertrace.books.tables.formats.money_columns import MONEY, alternate, amounts, choose_money
from ledgertrace.books.tables.formats.periods import series_columns
from ledgertrace.books.tables.layout import Layout, headers, map_columns
from ledgertrace.books.tables.refusals import setting
from ledgertrace.books.tables.table import Table
from ledgertrace.books.tables.type_words import RECEIVABLE_TYPES, meaning

# Whose rows they are: the role, which a heading may give, and the columns that can stand for it.
_HOLDERS = {
    Kind.JOURNAL: ("account", ACCOUNTS),
    Kind.BANK: ("account", ACCOUNTS),
    Kind.RECEIVABLES: ("party", {"party", "party_code"}),
}
# Credit notes aside, a listing's amounts are positive. About half of a ledger's are.
LEAST_POSITIVE_SHARE = 0.75


def recognise(table: Table) -> Layout:
    """Give the layout of a table that no vendor's format claims."""
    kind = table.settings.kind or kind_of(table)
    columns = series_columns(table) if kind is Kind.SERIES else map_columns(table, kind)
    name = f"{kind} table"
    if kind is Kind.RECEIVABLES:
        if "payer" in columns and not columns.keys() & _HOLDERS[kind][1]:
            columns["party"] = columns.pop("payer")
        if not _is_listing(table, columns):
            columns.pop("settled", None)
        name = "invoice listing" if "settled" in columns else "receivables ledger"
    elif kind in (Kind.JOURNAL, Kind.BANK):
        found = (ledger_accounts if kind is Kind.JOURNAL else other_sides_account)(table, columns)
        columns = map_columns(table, kind, found) if found else columns
    elif kind is Kind.EVENTS:
        _add_event_columns(table, columns)
    return completed(table, Layout(name, kind, columns))


def completed(table: Table, layout: Layout) -> Layout:
    """Choose among a layout's columns of money, and refuse it if it lacks a role that its kind needs."""
    columns, kind, heading = dict(layout.columns), layout.kind, None
    needs = {"state": {"state"}} if kind is Kind.EVENTS else {"date": {"date"}}
    if kind in _HOLDERS:
        choose_money(table, columns, kind)
        needs["amount"] = MONEY
        holder, options = _HOLDERS[kind]
        if table.has_headings and not columns.keys() & options:
            heading = holder
        elif kind is not Kind.BANK:
            needs[holder] = options
    for role, options in needs.items():
        if not columns.keys() & options:
            also = ", or debit and credit," if role == "amount" else ""
            raise table.unusable(
                f"no {role} column{also} was recognised among the headers {headers(table)}",
                f"Name it with {setting(table.file, 'columns', role)} in the engagement file. If the "
                f"table is "
                f'not of the kind "{kind}", set {setting(table.file, "kind")}.',
            )
    return replace(layout, columns=columns, heading=heading)


def _is_listing(table: Table, columns: dict[str, str]) -> bool:
    """Tell whether each row is an invoice. In a ledger, a date of clearing stands beside payments as well."""
    if "settled" not in columns:
        return False
    if "type" in columns and table.columns[columns["type"]].share(
        lambda word: meaning(word, RECEIVABLE_TYPES) == "payment"
    ):
        return False
    amount = columns.get("amount") or columns.get("debit")
    if amount is None:
        return True
    signs = amounts(table, amount).sign()
    is_positive = (signs > 0).sum() > LEAST_POSITIVE_SHARE * int((signs != 0).sum())
    return is_positive and not ("credit" in columns and alternate(table, amount, columns["credit"]))


def _add_event_columns(table: Table, columns: dict[str, str]) -> None:
    """Take the state and, if times repeat, the entity from the columns that have no role."""
    spare = [name for name in table.columns if name not in columns.values() and table.variety(name)]
    if "state" not in columns and spare:
        columns["state"] = spare.pop()
    time = columns.get("step") or columns.get("date")
    is_open = "party" not in columns | table.settings.columns
    if spare and time and is_open and table.cells(time).drop_nulls().is_duplicated().any():
        is_entity = "step" in columns or len(table.columns) == 3  # by date, one sequence may have ties
        columns |= {"party": spare[0]} if is_entity else {}
