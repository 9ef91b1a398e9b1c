"""Choose which of a table's columns of money make its amounts."""

import polars as pl

from ledgertrace.books.tables.numbers import read_numbers
from ledgertrace.books.tables.refusals import quote, setting
from ledgertrace.books.tables.specification import MONEY, Specification
from ledgertrace.books.tables.table import Column, Table
from ledgertrace.books.tables.type_words import RECEIVABLE_TYPES, meaning
from ledgertrace.books.tables.words import currency_code

# Credit notes aside, a listing's amounts are positive. About half of a ledger's are.
LEAST_POSITIVE_SHARE = 0.75
# Of two sides, one is blank or zero in each row but for totals.
MOST_OVERLAP = 0.1


def amounts(table: Table, header: str) -> pl.Series:
    """Give a column of the sample as money, with zero for whatever is not."""
    return read_numbers(table.cells(header), money=True)["value"].fill_null(0)


def are_alternately_filled(table: Table, *headers: str) -> bool:
    """Tell whether two columns are each filled where the other is not."""
    first, second = (amounts(table, header) != 0 for header in headers)
    return bool(second.any() and int((first & second).sum()) <= MOST_OVERLAP * int(second.sum()))


def is_listing(table: Table, columns: dict[str, str], specification: Specification) -> bool:
    """Tell whether each row is an invoice. In a ledger, a date of clearing stands beside payments as well."""
    billed, paid = specification.sides
    if "settled" not in columns:
        return False
    if "type" in columns and table.columns[columns["type"]].share(
        lambda word: meaning(word, RECEIVABLE_TYPES) == "payment"
    ):
        return False
    amount = columns.get("amount") or columns.get(billed)
    if amount is None:
        return True
    return is_mostly_positive(table, amount) and not (
        paid in columns and are_alternately_filled(table, amount, columns[paid])
    )


def is_mostly_positive(table: Table, header: str) -> bool:
    """Tell whether a column's amounts are positive but for a few credit notes or refunds."""
    signs = amounts(table, header).sign()
    return bool((signs > 0).sum() > LEAST_POSITIVE_SHARE * int((signs != 0).sum()))


def choose_money(table: Table, mapped: dict[str, str], specification: Specification) -> dict[str, str]:
    """Keep either the amount or both of the sides: one side alone would lose the other in silence."""
    columns, (billed, paid) = dict(mapped), specification.sides
    unused: tuple[str, ...]
    if "settled" in columns:  # a listing, which may show the part of each invoice that was paid
        has_amount = columns.keys() & {"amount", billed}
        unused = (billed if "amount" in columns else "amount", "credit_note", "" if has_amount else paid)
    elif _has_sides(table, columns, specification):
        if "amount" in columns and not {"debit", "credit"} <= columns.keys():
            columns["credit" if "debit" in columns else "debit"] = columns["amount"]
        unused = ("amount", "side")
    else:
        if "invoice" in specification.roles and "invoice" in table.concepts(columns.get(billed)):
            columns.setdefault("amount", columns[billed])
        unused = ("debit", "credit", "credit_note")
    columns = {role: header for role, header in columns.items() if role not in unused}
    figures = [
        c for c in table.columns.values() if c.is_money and not c.concepts & {"balance", "fee", "discount"}
    ]
    if (
        not columns.keys() & MONEY
        and table.header.line  # a table with no header has had its money named, if that was safe
        and len(figures) == 1
        and not figures[0].concepts & {"debit", "credit", "in", "out"}
    ):
        columns["amount"] = figures[0].name
    columns |= _in_our_currency(table, columns, specification)
    if "currency" not in table.settings.columns and _currency_is_foreign(table, columns):
        columns.pop("currency", None)
    return columns


def _has_sides(table: Table, columns: dict[str, str], specification: Specification) -> bool:
    sides = [role for role in ("debit", "credit") if role in columns]
    if "amount" not in columns:
        return len(sides) == 2
    if len(sides) == 1:
        # Rows that only allocate a receipt to its invoices move no money, if the amounts already show it.
        if "applied" in table.concepts(columns[sides[0]]) and (amounts(table, columns["amount"]) < 0).any():
            return False
        return are_alternately_filled(table, columns["amount"], columns[sides[0]])
    # A ledger of invoices with an amount may show beside it how much of each has been paid.
    prefers_amount = "amount" in table.settings.columns or (
        "invoice" in specification.roles
        and "type" in columns
        and not table.concepts(*map(columns.get, sides)) >= {"debit", "credit"}
    )
    return (
        len(sides) == 2 and not prefers_amount and any(table.columns[columns[side]].sample for side in sides)
    )


def _other_currency_columns(table: Table, columns: dict[str, str], role: str) -> list[Column]:
    """List the unused columns that could hold the same money in another currency."""
    others = (column for name, column in table.columns.items() if name not in columns.values())
    return [
        c
        for c in others
        if role in c.concepts and c.numbers and not c.concepts & {"balance", "open", "tax", "rate"}
    ]


def _in_our_currency(table: Table, columns: dict[str, str], specification: Specification) -> dict[str, str]:
    """Prefer an amount whose header names one currency to an amount whose currency changes with the row."""
    is_mixed = "currency" in columns and table.variety(columns["currency"]) > 1
    found = {}
    for role in sorted(MONEY & columns.keys() - table.settings.columns.keys()):
        named = [
            c.name
            for c in (table.columns[columns[role]], *_other_currency_columns(table, columns, role))
            if currency_code(c.name)
        ]
        if "local" in table.concepts(columns[role]) or not named:
            continue
        if len(set(map(currency_code, named))) > 1:
            raise table.unusable(
                f"{' and '.join(map(quote, named))} are in different currencies, and nothing "
                "shows which the books are kept in",
                f"Name the column with {setting(table.file, 'columns', role)} in the engagement file.",
                ("columns", role),
                named,
            )
        # A statement's balance is in the currency of its plain amount.
        if (is_mixed and "balance" not in columns) or "entry" in specification.roles:
            found[role] = named[0]
    return found


def _currency_is_foreign(table: Table, columns: dict[str, str]) -> bool:
    """Beside an amount in a foreign currency, a lone currency column describes that amount and not ours."""
    role = "amount" if "amount" in columns else "debit"
    if "currency" not in columns or role not in columns or "local" in table.concepts(columns["currency"]):
        return False
    if code := currency_code(columns[role]):
        return any(cell.upper() != code for cell in table.columns[columns["currency"]].sample)
    unused = [column for name, column in table.columns.items() if name not in columns.values()]
    if "local" in table.concepts(columns[role]):
        return True
    if any("currency" in column.concepts and not column.numbers for column in unused):
        return False
    return any(
        (c.concepts & {"foreign", "source", "entered"} or {"document", "currency"} <= c.concepts)
        and c.concepts & {"amount", "debit", "value", "foreign"}
        and "rate" not in c.concepts
        and c.numbers
        for c in unused
    )
