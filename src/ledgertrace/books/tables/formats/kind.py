"""Tell what kind of book a table holds, from its headers and from how its amounts add up."""

import re

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.formats.accounts import ACCOUNTS, cancel, ledger_accounts
from ledgertrace.books.tables.formats.money_columns import MONEY
from ledgertrace.books.tables.formats.periods import series_columns
from ledgertrace.books.tables.layout import headers
from ledgertrace.books.tables.refusals import setting
from ledgertrace.books.tables.roles import assign
from ledgertrace.books.tables.table import LEAST_SHARE, Table
from ledgertrace.books.tables.type_words import RECEIVABLE_TYPES, meaning
from ledgertrace.books.tables.words import parse

# The share of a ledger's types that say "invoice", or of a journal's accounts that have telling names.
LEAST_TELLING_SHARE = 0.05
# In a journal of this many rows, some lines share an entry number.
LEAST_ROWS = 20

_LEDGER_ACCOUNT = re.compile(r"(?i)receivable|payable|revenue|\bsales\b|expense|debtors|creditors|inventory")
# These mean an invoice in a receivables ledger, but a bank uses them too.
_ALSO_A_BANKS = re.compile(r"(?i)^d|charge|debit|bill\b|sale|^in$|^s(oll)?$")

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
        or (
            "step" in words
            and not any(column.periods or column.is_money for column in table.columns.values())
        )
        or _is_event_log(table)
    ):
        return Kind.EVENTS
    has_texts = _has_documents(table, journal)
    if not (has_money and has_texts) and series_columns(table, strictly=has_texts or _is_named_money(bank)):
        return Kind.SERIES
    if not has_amounts and (("type" in words and "date" in bank) or _is_bare_sequence(table)):
        return Kind.EVENTS
    if not has_amounts and "date" not in bank:
        raise table.unusable(
            f"the headers {headers(table)} are not those of a journal, a receivables ledger, a bank "
            "statement, a series or a list of events",
            f"If it is one, set {setting(table.file, 'kind')} and its columns in the engagement file.",
        )
    journal |= {role: name for role, name in ledger_accounts(table, journal).items() if name}
    return _money_kind(table, journal, receivables, bank)


def _money_kind(table: Table, journal: Roles, receivables: Roles, bank: Roles) -> Kind:
    """Tell a journal, a receivables ledger and a statement apart."""
    has_accounts = bool(journal.keys() & ACCOUNTS) or table.has_headings
    is_banks = _has_bank_words(table, bank)
    has_invoices = _has_invoices(table, receivables)
    is_subledger = (
        has_invoices and table.is_whole and "account" in journal and table.variety(journal["account"]) == 1
    )
    is_ledger = has_accounts and not is_banks and not is_subledger
    if is_ledger and (_has_ledger_words(table, journal) or _is_double_entry(table, journal)):
        return Kind.JOURNAL
    if has_invoices:
        if is_banks and "customer" not in table.concepts(*table.columns):
            return Kind.BANK
        _refuse_payables(table)
        return Kind.RECEIVABLES
    return Kind.RECEIVABLES if not is_banks and _has_customers(table, receivables, bank) else Kind.BANK


def _is_event_log(table: Table) -> bool:
    """Tell a log of cases and activities, which may give a cost as well."""
    has_cases = any(name.lower().startswith("case") for name in table.columns)
    return has_cases and any(column.concepts == {"event"} for column in table.columns.values())


def _is_bare_sequence(table: Table) -> bool:
    """Tell a table of nothing but an entity, a time and a state."""
    labels = [c for c in table.columns.values() if c.sample and max(c.numbers, c.periods) < LEAST_SHARE]
    is_timed = bool(assign(table, Kind.EVENTS, {}).keys() & {"date", "step"})
    return is_timed and len(table.columns) == 3 and len(labels) == 2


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
    return table.concepts(bank.get("account")) & {"bank", "ledger"} == {"bank"} or bool(is_cash_flow)


def _has_ledger_words(table: Table, journal: Roles) -> bool:
    """Tell a journal whose first rows do not balance, because it is sorted by account or not at all."""
    if {"debit_account", "credit_account"} <= journal.keys():
        return True
    accounts = [table.columns[journal[role]] for role in ("account", "account_name") if role in journal]
    has_entries = bool(table.concepts(journal.get("entry")) & {"entry", "journal"})
    if table.is_whole and has_entries and table.sample.height >= LEAST_ROWS:
        has_entries = table.variety(journal["entry"]) < table.cells(journal["entry"]).count()
    is_named = any(
        "ledger" in column.concepts or column.share(_LEDGER_ACCOUNT.search) > LEAST_TELLING_SHARE
        for column in accounts
    )
    if is_named and (has_entries or any(len(set(column.sample)) > 1 for column in accounts)):
        return True
    return has_entries and (len(accounts) != 1 or bool(journal.keys() & {"debit", "side"}))


def _is_double_entry(table: Table, journal: Roles) -> bool:
    """Tell whether amounts cancel on most days. So do those of a swept bank account, with no other's help."""
    account = journal.get("account")
    return cancel(table, journal) and not (account and cancel(table, journal, account))


def _has_invoices(table: Table, columns: Roles) -> bool:
    def says_invoice(word: str) -> bool:
        return meaning(word, RECEIVABLE_TYPES) == "invoice" and not _ALSO_A_BANKS.search(word)

    columns = {role: header for role, header in columns.items() if table.columns[header].sample}
    return (
        bool(columns.keys() & {"invoice", "applied_to", "due"})
        or "invoice" in table.concepts(*map(columns.get, ("date", "amount", "debit")))
        or ("type" in columns and table.columns[columns["type"]].share(says_invoice) >= LEAST_TELLING_SHARE)
    )


def _has_customers(table: Table, receivables: Roles, bank: Roles) -> bool:
    """Tell whether the rows are customers', unless they fall under a few accounts, which are a bank's."""
    words = table.concepts(*table.columns)
    party, account = receivables.get("party"), bank.get("account")
    if "customer" not in table.concepts(party, receivables.get("party_code")) or "vendor" in words:
        return False
    return not (party and account and 1 < table.variety(account) < table.variety(party) / 2)


def _refuse_payables(table: Table) -> None:
    if table.concepts(*table.columns) & {"vendor", "customer"} == {"vendor"}:
        raise table.unusable(
            "this lists the invoices of suppliers, which are tested in the journal and not by themselves",
            f'Supply the journal. If they are customers, set {setting(table.file, "kind")} to "receivables".',
        )
