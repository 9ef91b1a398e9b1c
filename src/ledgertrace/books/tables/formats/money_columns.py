"""Choose which of a table's columns of money make its amounts."""

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.numbers import read_numbers
from ledgertrace.books.tables.table import Table

MONEY = {"amount", "debit", "credit"}
# Of two sides, one is blank or zero in each row but for totals.
MOST_OVERLAP = 0.1


def amounts(table: Table, header: str) -> pl.Series:
    """Give a column of the sample as money, with zero for whatever is not."""
    return read_numbers(table.cells(header), money=True)["value"].fill_null(0)


def alternate(table: Table, *headers: str) -> bool:
    """Tell whether two columns are each filled where the other is not."""
    first, second = (amounts(table, header) != 0 for header in headers)
    return bool(second.any() and int((first & second).sum()) <= MOST_OVERLAP * int(second.sum()))


def choose_money(table: Table, columns: dict[str, str], kind: Kind) -> None:
    """Keep either the amount or both of the sides: one side alone would lose the other in silence."""
    if "settled" in columns:  # a listing, whose `credit` is the part of the invoice that was paid
        columns.pop("debit" if "amount" in columns else "amount", None)
        columns.pop("credit_note", None)
        if not columns.keys() & {"amount", "debit"}:
            columns.pop("credit", None)
    else:
        unused = (
            ("amount", "side") if _has_sides(table, columns, kind) else ("debit", "credit", "credit_note")
        )
        if (
            kind is Kind.RECEIVABLES
            and "debit" in unused
            and "invoice" in table.concepts(columns.get("debit"))
        ):
            columns.setdefault("amount", columns["debit"])
        for role in unused:
            columns.pop(role, None)
    figures = [
        column for column in table.columns.values() if column.is_money and "balance" not in column.concepts
    ]
    if (
        not columns.keys() & MONEY
        and table.header.line  # a table with no header has had its money named, if that was safe
        and len(figures) == 1
        and not figures[0].concepts & {"debit", "credit", "in", "out"}
    ):
        columns["amount"] = figures[0].name
    if "currency" not in table.settings.columns and _currency_is_foreign(table, columns):
        columns.pop("currency", None)


def _has_sides(table: Table, columns: dict[str, str], kind: Kind) -> bool:
    sides = [role for role in ("debit", "credit") if role in columns]
    if "amount" not in columns:
        return len(sides) == 2
    if len(sides) == 1 and alternate(table, columns["amount"], columns[sides[0]]):
        columns["credit" if sides == ["debit"] else "debit"] = columns.pop("amount")
        return True
    # A receivables ledger with an amount may show beside it how much of each invoice has been paid.
    prefers_amount = "amount" in table.settings.columns or (kind is Kind.RECEIVABLES and "type" in columns)
    return (
        len(sides) == 2 and not prefers_amount and any(table.columns[columns[side]].sample for side in sides)
    )


def _currency_is_foreign(table: Table, columns: dict[str, str]) -> bool:
    """Beside an amount in a foreign currency, a currency column describes that amount and not ours."""
    if "local" in table.concepts(columns.get("currency")):
        return False
    return "local" in table.concepts(columns.get("amount"), columns.get("debit")) or any(
        ("foreign" in column.concepts or {"document", "currency"} <= column.concepts)
        and "rate" not in column.concepts
        and column.numbers
        for column in table.columns.values()
        if column.name not in columns.values()
    )
