"""Tell what kind of book a table holds, from its headers and from how its amounts add up."""

import re

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.formats.money_columns import MONEY, amounts
from ledgertrace.books.tables.formats.periods import series_columns
from ledgertrace.books.tables.layout import headers
from ledgertrace.books.tables.refusals import setting
from ledgertrace.books.tables.roles import assign
from ledgertrace.books.tables.table import LEAST_SHARE, Table
from ledgertrace.books.tables.type_words import RECEIVABLE_TYPES, SIDES, meaning
from ledgertrace.books.tables.words import parse

ACCOUNTS = {"account", "account_name", "debit_account"}
# The share of days on which a journal's amounts must cancel. A bank's do on almost none.
LEAST_BALANCED_SHARE = 0.6
# The share of a ledger's types that say "invoice", or of a journal's accounts that have telling names.
LEAST_TELLING_SHARE = 0.05

_LEDGER_ACCOUNT = re.compile(r"(?i)receivable|payable|revenue|\bsales\b|expense|debtors|creditors|inventory")
# These mean an invoice in a receivables ledger, but a bank uses them too.
_ALSO_A_BANKS = re.compile(r"(?i)^d|charge|debit|bill|sale|^in$|^s(oll)?$")

Roles = dict[str, str]


def kind_of(table: Table) -> Kind:
    """Decide the kind. A table of dated amounts that shows no sign of another kind is a bank's."""
    given = {role: found for role, header in table.settings.columns.items() if (found := table.find(header))}
    journal, receivables, bank = (
        assign(table, kind, given) for kind in (Kind.JOURNAL, Kind.RECEIVABLES, Kind.BANK)
    )
    has_money = any(columns.keys() & MONEY for columns in (journal, receivables, bank))
    words = table.concepts(*table.columns)
    is_coded = bool(words & {"state", "event", "step", "status"})
    has_amounts = has_money or any(
        column.is_money and "step" not in column.concepts for column in table.columns.values()
    )
    if (
        "state" in given
        or (is_coded and not has_amounts)
        or ("state" in words and (not has_money or "date" not in bank))
    ):
        return Kind.EVENTS
    has_texts = _has_documents(table, journal)
    if not (has_money and has_texts) and series_columns(table, strictly=has_texts or _is_named_money(bank)):
        return Kind.SERIES
    if not has_amounts and "date" not in bank:
        raise table.unusable(
            f"the headers {headers(table)} are not those of a journal, a receivables ledger, a bank "
            f"statement, "
            "a series or a list of events",
            f"If it is one, set {setting(table.file, 'kind')} and its columns in the engagement file.",
        )
    if not has_amounts and "type" in words:
        return Kind.EVENTS
    if _has_bank_words(table, bank):
        return Kind.BANK
    has_accounts = bool(journal.keys() & ACCOUNTS) or table.has_headings
    if has_accounts and (_balances(table, journal) or _has_ledger_words(table, journal)):
        return Kind.JOURNAL
    return Kind.RECEIVABLES if _has_invoices(table, receivables) else Kind.BANK


def _has_documents(table: Table, journal: Roles) -> bool:
    texts = (table.columns[journal[role]] for role in ("memo", "reference", "side") if role in journal)
    return "entry" in journal or any(column.numbers < LEAST_SHARE for column in texts)


def _is_named_money(bank: Roles) -> bool:
    """Tell "Amount" or "Debit" from the name of a series, such as "Net value" or "Credit Fund"."""
    headers = [parse(bank[role]) for role in MONEY if role in bank]
    return any(
        words & {"amount", "debit", "credit", "in", "out"} and not unknown and "case" not in words
        for words, unknown in headers
    )


def _has_bank_words(table: Table, bank: Roles) -> bool:
    money_in, money_out = (table.concepts(bank.get(role)) for role in ("credit", "debit"))
    is_cash_flow = money_in & {"in", "receipt", "received"} and money_out & {"out", "payment"}
    return "bank" in table.concepts(bank.get("account")) or bool(is_cash_flow)


def _has_ledger_words(table: Table, journal: Roles) -> bool:
    """Tell a journal whose first rows do not balance, because it is sorted by account or not at all."""
    if {"debit_account", "credit_account"} <= journal.keys():
        return True
    accounts = [table.columns[journal[role]] for role in ("account", "account_name") if role in journal]
    has_entries = bool(table.concepts(journal.get("entry")) & {"entry", "journal"})
    is_named = any(
        "ledger" in column.concepts or column.share(_LEDGER_ACCOUNT.search) > LEAST_TELLING_SHARE
        for column in accounts
    )
    if is_named and (has_entries or any(len(set(column.sample)) > 1 for column in accounts)):
        return True
    return has_entries and (len(accounts) != 1 or bool(journal.keys() & {"debit", "side"}))


def _balances(table: Table, journal: Roles) -> bool:
    """Tell whether the amounts cancel on most days."""
    if {"date", "debit", "credit"} <= journal.keys():
        signed = amounts(table, journal["debit"]).abs() - amounts(table, journal["credit"]).abs()
    elif {"date", "amount"} <= journal.keys():
        signed = amounts(table, journal["amount"])
        if "side" in journal:
            sides = table.sample[table.columns[journal["side"]].cell]
            credits = [word for word in sides.unique().drop_nulls() if meaning(word, SIDES) == "credit"]
            signed = signed.abs() * (1 - 2 * sides.is_in(credits).fill_null(False).cast(pl.Int64))
    else:
        return False
    cells = {
        role: table.sample[table.columns[journal[role]].cell]
        for role in ("date", "account")
        if role in journal
    }
    lines = pl.DataFrame(cells).fill_null(strategy="forward").with_columns(amount=signed).filter(signed != 0)

    def cancels(*key: str) -> bool:
        sums = lines.group_by(key).agg(pl.sum("amount"))["amount"]
        return len(sums) > 0 and (sums == 0).sum() >= LEAST_BALANCED_SHARE * len(sums)

    # So do those of a bank account that is swept to zero, but with no other account to help.
    return cancels("date") and not ("account" in cells and cancels("date", "account"))


def _has_invoices(table: Table, columns: Roles) -> bool:
    def says_invoice(word: str) -> bool:
        return meaning(word, RECEIVABLE_TYPES) == "invoice" and not _ALSO_A_BANKS.search(word)

    words = table.concepts(*table.columns)
    has_invoices = (
        bool(columns.keys() & {"invoice", "applied_to", "due"})
        or "invoice" in table.concepts(*map(columns.get, ("date", "amount", "debit")))
        or ("type" in columns and table.columns[columns["type"]].share(says_invoice) >= LEAST_TELLING_SHARE)
    )
    if has_invoices and "vendor" in words and "customer" not in words:
        raise table.unusable(
            "this lists the invoices of suppliers, which are tested in the journal and not by themselves",
            f"Supply the journal. If these are customers, set {setting(table.file, 'kind')} to "
            f'"receivables".',
        )
    return has_invoices or ("customer" in words and "vendor" not in words)
