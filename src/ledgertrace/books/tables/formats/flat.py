"""Any table with recognisable headers. Its kind comes from those headers and from how its amounts add up."""

import re
from dataclasses import replace

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.formats.periods import series_columns
from ledgertrace.books.tables.layout import Layout, headers, map_columns
from ledgertrace.books.tables.numbers import read_numbers
from ledgertrace.books.tables.refusals import setting
from ledgertrace.books.tables.roles import assign
from ledgertrace.books.tables.table import Table
from ledgertrace.books.tables.type_words import RECEIVABLE_TYPES, SIDES, meaning

_MONEY = {"amount", "debit", "credit"}
# The share of days on which a journal's amounts must cancel. A bank's do on almost none.
LEAST_BALANCED_SHARE = 0.6
# The share of a receivables ledger's rows whose type or memo says "invoice".
LEAST_INVOICE_SHARE = 0.1
_LEDGER_ACCOUNT = re.compile(r"(?i)receivable|payable|revenue|\bsales\b|expense|debtors|creditors|inventory")
_HEADINGS = {Kind.JOURNAL: "account", Kind.BANK: "account", Kind.RECEIVABLES: "party"}
_HOLDERS = {"account": {"account", "account_name", "debit_account"}, "party": {"party", "party_code"}}


def recognise(table: Table) -> Layout:
    """Give the layout of a table that no vendor's format claims."""
    kind = table.settings.kind or _kind(table)
    columns = series_columns(table) if kind is Kind.SERIES else map_columns(table, kind)
    name = {Kind.BANK: "bank table", Kind.RECEIVABLES: "receivables ledger"}.get(kind, f"{kind} table")
    if kind is Kind.RECEIVABLES and "payer" in columns and not columns.keys() & _HOLDERS["party"]:
        columns["party"] = columns.pop("payer")
    if kind is Kind.RECEIVABLES and _is_listing(table, columns):
        name = "invoice listing"
    elif kind is Kind.RECEIVABLES:
        columns.pop("settled", None)
    elif kind is Kind.BANK:
        columns |= _other_account(table, columns)
    elif kind is Kind.EVENTS:
        columns = _event_columns(table, columns)
    return completed(table, Layout(name, kind, columns))


def completed(table: Table, layout: Layout) -> Layout:
    """Choose among a layout's amount columns, and refuse it if it lacks a role that its kind needs."""
    columns, kind, heading = dict(layout.columns), layout.kind, layout.heading
    if kind in _HEADINGS:
        _choose_money(table, columns, kind)
        if table.has_headings and not columns.keys() & _HOLDERS[_HEADINGS[kind]]:
            heading = _HEADINGS[kind]
    needs = {"state": {"state"}} if kind is Kind.EVENTS else {"date": {"date"}}
    if kind in _HEADINGS:
        needs["amount"] = _MONEY
        if kind is not Kind.BANK and heading != _HEADINGS[kind]:
            needs[_HEADINGS[kind]] = _HOLDERS[_HEADINGS[kind]]
    for role, options in needs.items():
        if not columns.keys() & options:
            also = ", or debit and credit," if role == "amount" else ""
            raise table.unusable(
                f"no {role} column{also} was recognised among the headers {headers(table)}",
                f"Name it with {setting(table.file, 'columns', role)} in the engagement file. If the table is not "
                f'of the kind "{kind}", set {setting(table.file, "kind")}.',
            )
    return replace(layout, columns=columns, heading=heading)


def _choose_money(table: Table, columns: dict[str, str], kind: Kind) -> None:
    """Keep either the amount or both of the sides: one side alone would lose the other in silence."""
    given = table.settings.columns
    sides = columns.keys() & {"debit", "credit"}
    if "settled" in columns:
        if "amount" in columns:
            columns.pop("debit", None)
        columns.pop("credit_note", None)
        return
    if len(sides) == 1 and "amount" in columns and _alternate(table, columns["amount"], columns[min(sides)]):
        columns["credit" if "debit" in sides else "debit"] = columns.pop("amount")
        sides = {"debit", "credit"}
    is_filled = len(sides) == 2 and any(table.columns[columns[side]].sample for side in sides)
    # A receivables ledger with an amount may show beside it how much of each invoice has been paid.
    prefers_amount = "amount" in given or (kind is Kind.RECEIVABLES and "type" in columns)
    use_sides = len(sides) == 2 and ("amount" not in columns or (is_filled and not prefers_amount))
    if (
        kind is Kind.RECEIVABLES
        and sides == {"debit"}
        and "amount" not in columns
        and table.columns[columns["debit"]].concepts & {"invoice"}
    ):
        columns["amount"] = columns["debit"]
    for role in ("amount", "side") if use_sides else ("debit", "credit", "credit_note"):
        columns.pop(role, None)
    # Beside an amount in a foreign currency, the currency column describes that amount and not ours.
    if (
        "currency" in columns
        and "currency" not in given
        and "local" not in table.columns[columns["currency"]].concepts
    ):
        ours = table.columns[columns.get("amount") or columns.get("debit") or columns["currency"]].concepts
        has_foreign = any(
            "foreign" in column.concepts and column.numbers and "rate" not in column.concepts
            for column in table.columns.values()
        )
        if "local" in ours or has_foreign:
            del columns["currency"]


def _alternate(table: Table, *names: str) -> bool:
    """Tell whether two columns are each filled where the other is not."""
    first, second = (_amounts(table, name) != 0 for name in names)
    return bool(second.any() and (first & second).sum() <= 0.1 * second.sum())


def _amounts(table: Table, header: str) -> pl.Series:
    return read_numbers(table.sample[table.columns[header].cell], money=True)["value"].fill_null(0)


def _kind(table: Table) -> Kind:
    given = {role: found for role, header in table.settings.columns.items() if (found := table.find(header))}
    journal, receivables, bank = (
        assign(table, kind, given) for kind in (Kind.JOURNAL, Kind.RECEIVABLES, Kind.BANK)
    )
    has_money = any(columns.keys() & _MONEY for columns in (journal, receivables, bank))
    words = frozenset().union(*(column.concepts for column in table.columns.values()))
    if "state" in given or (not has_money and words & {"state", "event", "step", "status"}):
        return Kind.EVENTS
    if _is_series(table, has_money, journal):
        return Kind.SERIES
    has_account = bool(journal.keys() & _HOLDERS["account"]) or table.has_headings
    is_banks = _has_bank_words(table, bank)
    if has_account and not is_banks and _balances(table, journal):
        return Kind.JOURNAL
    if _is_receivables(table, receivables, is_banks) and not _has_ledger_words(table, journal):
        return Kind.RECEIVABLES
    if (
        has_account
        and not is_banks
        and (_has_ledger_words(table, journal) or (not has_money and "entry" in journal))
    ):
        return Kind.JOURNAL
    if not has_money and "date" not in bank:
        raise table.unusable(
            f"the headers {headers(table)} are not those of a journal, a receivables ledger, a bank statement, a series or a list of events",
            f"If it is one, set {setting(table.file, 'kind')} and {setting(table.file, 'columns')} in the engagement file.",
        )
    return Kind.BANK


def _is_series(table: Table, has_money: bool, journal: dict[str, str]) -> bool:
    if journal.keys() & {"entry", "memo", "reference", "side"} and any(
        table.columns[journal[role]].numbers < 0.5 or role == "entry"
        for role in journal.keys() & {"entry", "memo", "reference", "side"}
    ):
        return False
    return series_columns(table, strictly=has_money) != {}


def _has_bank_words(table: Table, bank: dict[str, str]) -> bool:
    def says(role: str, *concepts: str) -> bool:
        return role in bank and bool(table.columns[bank[role]].concepts & set(concepts))

    return says("account", "bank") or (says("credit", "in") and says("debit", "out", "payment"))


def _has_ledger_words(table: Table, journal: dict[str, str]) -> bool:
    """Tell a journal whose first rows do not balance, because it is sorted by account or not at all."""
    accounts = [table.columns[journal[role]] for role in ("account", "account_name") if role in journal]
    if "debit_account" in journal and "credit_account" in journal:
        return True
    has_entry = "entry" in journal and table.columns[journal["entry"]].concepts & {"entry", "journal"}
    if table.has_headings and not accounts:
        return bool(has_entry)
    is_several = any(len(set(column.sample)) > 1 for column in accounts)
    has_names = any(column.share(_LEDGER_ACCOUNT.search) > 0.05 for column in accounts)
    says_ledger = any("ledger" in column.concepts for column in accounts)
    has_sides = bool(journal.keys() & {"debit", "side"})
    return bool(
        (is_several and (has_names or says_ledger))
        or (accounts and has_entry and (has_sides or len(accounts) > 1 or says_ledger))
    )


def _balances(table: Table, journal: dict[str, str]) -> bool:
    """Tell whether the amounts cancel on most days."""
    if "date" not in journal:
        return False
    if "debit" in journal and "credit" in journal:
        amounts = _amounts(table, journal["debit"]).abs() - _amounts(table, journal["credit"]).abs()
    elif "amount" in journal:
        amounts = _amounts(table, journal["amount"])
        if "side" in journal:
            sides = table.sample[table.columns[journal["side"]].cell]
            credits = [word for word in sides.unique().drop_nulls() if meaning(word, SIDES) == "credit"]
            amounts = amounts.abs() * (1 - 2 * sides.is_in(credits).fill_null(False).cast(pl.Int64))
    else:
        return False
    days = pl.DataFrame(
        {"day": table.sample[table.columns[journal["date"]].cell].forward_fill(), "amount": amounts}
    )
    sums = days.filter(pl.col("amount") != 0).group_by("day").sum()["amount"]
    return len(sums) > 0 and (sums == 0).sum() >= LEAST_BALANCED_SHARE * len(sums)


def _is_receivables(table: Table, columns: dict[str, str], is_banks: bool) -> bool:
    def concepts(*roles: str) -> frozenset[str]:
        return frozenset().union(
            *(table.columns[columns[role]].concepts for role in roles if role in columns)
        )

    if is_banks:
        return False
    if "type" in columns and table.columns[columns["type"]].share(_says_invoice) >= LEAST_INVOICE_SHARE:
        return True
    return (
        "customer" in concepts("party", "party_code")
        or bool(columns.keys() & {"invoice", "applied_to", "due"})
        or "invoice" in concepts("date", "amount", "debit")
    )


def _says_invoice(word: str) -> bool:
    return meaning(word, RECEIVABLE_TYPES) == "invoice" and not re.search(
        r"(?i)^d|charge|debit|bill|sale|^in$|^s(oll)?$", word
    )


def _is_listing(table: Table, columns: dict[str, str]) -> bool:
    """Tell whether each row is an invoice. In a ledger, a date of clearing stands beside payments as well."""
    if "settled" not in columns:
        return False
    if "type" in columns and table.columns[columns["type"]].share(
        lambda word: meaning(word, RECEIVABLE_TYPES) == "payment"
    ):
        return False
    amount = columns.get("amount") or columns.get("debit")
    return (
        amount is not None
        and (_amounts(table, amount) > 0).sum() > 0.75 * table.sample[table.columns[amount].cell].count()
        and not ("credit" in columns and _alternate(table, amount, columns["credit"]))
    )


def _other_account(table: Table, columns: dict[str, str]) -> dict[str, str]:
    """Take a second account column, which is often blank, for the other side's."""
    if "account" in columns and not {"counter_account"} & (columns.keys() | table.settings.columns.keys()):
        for column in table.columns.values():
            is_sparse = table.sample[column.cell].count() < 0.9 * table.sample.height
            if column.concepts == {"account"} and column.name not in columns.values() and is_sparse:
                return {"counter_account": column.name}
    return {}


def _event_columns(table: Table, columns: dict[str, str]) -> dict[str, str]:
    """Take the last column that has no role for the state, and the first for the entity."""
    spare = [name for name, column in table.columns.items() if name not in columns.values() and column.sample]
    if "state" not in columns and spare:
        columns["state"] = spare.pop()
    if (
        len(spare) == 1
        and "party" not in columns | table.settings.columns
        and not table.columns[spare[0]].concepts
    ):
        repeats = table.sample.select(
            table.columns[columns[role]].cell for role in ("step", "date") if role in columns
        )
        if repeats.width and repeats.is_duplicated().any():
            columns["party"] = spare[0]
    return columns
