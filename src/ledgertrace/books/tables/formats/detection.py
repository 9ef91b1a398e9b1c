"""Tell what kind of book a table holds, from its headers and from how its amounts add up."""

import re

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.columns.accounts import (
    ACCOUNTS,
    Roles,
    amounts_cancel,
    are_bank_accounts,
    has_bank_words,
    ledger_accounts,
    transfer_accounts,
)
from ledgertrace.books.tables.columns.money import amounts, is_mostly_positive
from ledgertrace.books.tables.columns.periods import series_columns
from ledgertrace.books.tables.columns.roles import assign_roles
from ledgertrace.books.tables.kinds import READERS, series
from ledgertrace.books.tables.kinds.ageing import is_ageing
from ledgertrace.books.tables.kinds.chart import is_chart
from ledgertrace.books.tables.kinds.trial_balance import is_trial_balance
from ledgertrace.books.tables.refusals import setting
from ledgertrace.books.tables.specification import MONEY
from ledgertrace.books.tables.table import LEAST_SHARE, Table
from ledgertrace.books.tables.type_words import CARD_PAYMENT, FLOWS, RECEIVABLE_TYPES, meaning
from ledgertrace.books.tables.words import parse

# The share of a ledger's types that say "invoice", or of a journal's accounts that have telling names.
LEAST_TELLING_SHARE = 0.05
# In a journal of this many rows, some lines share an entry number.
LEAST_ROWS = 20
# A column that says what kind of book this is has a cell in more than this share of the rows.
LEAST_FILLED_SHARE = 0.25

_LEDGER_ACCOUNT = re.compile(r"(?i)receivable|payable|revenue|\bsales\b|expense|debtors|creditors|inventory")
_TRANSFER = re.compile(r"(?i)\btransfer")
# Sage's codes for suppliers' documents begin with P, and SAP's with K.
_BILL = re.compile(r"(?i)bill\b|vendor|supplier|purchase (invoice|payment|credit)|accpay|(p[ipcad]|k[rzg])$")
_BILL_NUMBER = re.compile(r"R?BILL/\d{4}/")  # as Odoo numbers them
_REPORT = "(ledger|balance|activity|register|(account )?(statements?|transactions))"
_PAYABLES = re.compile(rf"(?i)\b(accounts payable|(purchase|creditor|vendor|supplier)s? {_REPORT})\b")
_RECEIVABLES = re.compile(r"(?i)\b(sales|debtors?|customers?) (ledger|activity|register)\b")
_GENERAL_LEDGER = re.compile(r"(?i)\b(general|nominal) ledger\b")
# These mean an invoice in a receivables ledger, but a bank uses them too.
_ALSO_A_BANKS = re.compile(r"(?i)^d|charge|debit|bill\b|sale|^in$|^s(oll)?$")

_REPORTS = ((Kind.AGEING, is_ageing), (Kind.TRIAL_BALANCE, is_trial_balance), (Kind.CHART, is_chart))


def kind_of(table: Table) -> Kind:
    """Decide the kind. A table of dated amounts that shows no sign of another kind is a bank's."""
    for kind, is_report in _REPORTS:
        if is_report(table):
            return kind
    given = {role: found for role, header in table.settings.columns.items() if (found := table.find(header))}
    journal, receivables, bank = (
        assign_roles(table, READERS[kind].specification, given)
        for kind in (Kind.JOURNAL, Kind.RECEIVABLES, Kind.BANK)
    )
    has_money = any(columns.keys() & MONEY for columns in (journal, receivables, bank))
    words = table.concepts(*table.columns)
    has_amounts = has_money or any(
        column.is_money and "step" not in column.concepts for column in table.columns.values()
    )
    if "state" in given or _has_coded_states(table, has_amounts, has_money and "date" in bank):
        return Kind.EVENTS
    has_texts = _has_documents(table, journal)
    if not (has_money and has_texts) and series_columns(
        table, series.SPECIFICATION, strictly=has_texts or _is_named_money(bank)
    ):
        return Kind.SERIES
    if not has_amounts and (("type" in words and "date" in bank) or _is_bare_sequence(table)):
        return Kind.EVENTS
    if not has_amounts and "date" not in bank:
        raise table.unusable(
            f"the headers {table.headers} are not those of a journal, a ledger of customers or suppliers, a "
            "bank statement, an ageing, a trial balance, a chart of accounts, a series or a list of events",
            f"If it is one, set {setting(table.file, 'kind')} and its columns in the engagement file.",
            ("kind",),
            map(str, Kind),
        )
    journal |= {role: name for role, name in ledger_accounts(table, journal).items() if name}
    return _money_kind(table, journal, receivables, bank)


def _money_kind(table: Table, journal: Roles, receivables: Roles, bank: Roles) -> Kind:
    """Tell a journal, a ledger of customers or suppliers, and a statement apart."""
    if transfer_accounts(table, bank) or _lists_transfers(table, journal):
        return Kind.BANK
    words = table.concepts(*table.columns)
    has_accounts = bool(journal.keys() & ACCOUNTS) or table.has_headings
    is_banks = has_bank_words(table, bank)
    if not is_banks and (titled := _titled_ledger(table, journal)):
        return titled
    if "fee" in bank and "card" in words and not journal.keys() & {"debit", "credit"}:
        return Kind.BANK  # a card processor's takings, which name customers and invoices
    if not is_banks and _is_spending(table, bank):
        return Kind.PAYABLES
    has_invoices = _has_invoices(table, receivables)
    is_subledger = (
        has_invoices and table.is_whole and "account" in journal and table.variety(journal["account"]) == 1
    )
    is_ledger = has_accounts and not is_banks and not is_subledger
    if is_ledger and (_has_ledger_words(table, journal) or _is_double_entry(table, journal)):
        return Kind.JOURNAL
    if (
        not has_accounts
        and table.concepts(journal.get("entry")) & {"journal", "entry"}
        and amounts_cancel(table, journal, journal["entry"])
    ):
        return Kind.JOURNAL  # whose column of accounts must then be named
    is_owed = any(map(_PAYABLES.search, table.titles))
    are_bills = "type" in receivables and table.columns[receivables["type"]].share(_BILL.match) > LEAST_SHARE
    are_bills |= any(
        c.share(_BILL_NUMBER.match) > LEAST_SHARE for c in table.columns.values() if "number" in c.concepts
    )
    is_owed |= are_bills and has_invoices and "customer" not in words
    if not is_banks and (is_owed or (has_invoices and words & {"vendor", "customer"} == {"vendor"})):
        return Kind.PAYABLES
    if not is_banks and not has_accounts and any(map(_RECEIVABLES.search, table.titles)):
        return Kind.RECEIVABLES
    # Without a party there is no ledger of customers, unless its columns are those of invoices.
    has_party = receivables.keys() & {"party", "party_code", "payer", "invoice", "due"} or table.has_headings
    if has_invoices and has_party:
        return Kind.BANK if is_banks and "customer" not in words else Kind.RECEIVABLES
    return Kind.RECEIVABLES if not is_banks and _has_customers(table, receivables, bank) else Kind.BANK


def _titled_ledger(table: Table, journal: Roles) -> Kind | None:
    """Tell a printed ledger by its title or its headings. Its first rows need not balance."""
    if not table.has_headings:
        return None
    titles = " ".join(title for title in table.titles if title != table.heading_above)
    for kind, title in ((Kind.RECEIVABLES, _RECEIVABLES), (Kind.PAYABLES, _PAYABLES)):
        if table.heading_above and title.search(titles):
            return kind
    if not journal.keys() >= {"debit", "credit"} or len(table.headings) < 2:
        return None
    telling = sum(bool(_LEDGER_ACCOUNT.search(heading)) for heading in table.headings)
    is_named = telling > max(1, LEAST_TELLING_SHARE * len(table.headings))
    return Kind.JOURNAL if is_named or _GENERAL_LEDGER.search(titles) else None


def _lists_transfers(table: Table, journal: Roles) -> bool:
    """Tell both legs of transfers, which cancel as a journal's lines do."""
    texts = [table.columns[journal[role]] for role in ("memo", "entry_type") if role in journal]
    is_named = any(map(_TRANSFER.match, table.columns)) or any(
        text.share(_TRANSFER.search) == 1 for text in texts
    )
    accounts = [table.columns[journal[role]] for role in ("account", "account_name") if role in journal]
    return (
        is_named
        and bool(accounts)
        and not any("ledger" in c.concepts or c.share(_LEDGER_ACCOUNT.search) for c in accounts)
    )


def _is_spending(table: Table, bank: Roles) -> bool:
    """Tell a list of amounts that were paid to suppliers or merchants, with perhaps a few refunds."""
    payee = bank.get("party") or bank.get("payee")
    words = table.concepts(payee)
    if not payee or not words & {"vendor", "merchant"} or "customer" in table.concepts(*table.columns):
        return False
    if (
        "amount" not in bank
        or bank.keys() & {"balance", "side", "debit", "credit"}
        or not _is_often_filled(table, payee)
    ):
        return False
    texts = [table.columns[bank[role]] for role in ("type", "memo", "party", "payee") if role in bank]
    if any(re.search(CARD_PAYMENT, cell.lower()) for column in texts for cell in column.sample):
        return False
    if (
        "type" in bank
        and "category" not in texts[0].concepts
        and texts[0].share(lambda word: meaning(word, FLOWS)) > LEAST_SHARE
    ):
        return False
    # A processor lists its merchants' takings too, but with no refunds among them and no category of cost.
    has_refunds = (amounts(table, bank["amount"]) < 0).any()
    is_shown = "vendor" in words or has_refunds or table.concepts(*table.columns) & {"category", "expense"}
    return bool(is_shown) and is_mostly_positive(table, bank["amount"])


def _is_often_filled(table: Table, header: str) -> bool:
    return table.cells(header).count() > LEAST_FILLED_SHARE * table.sample.height or (
        table.has_headings and bool(table.columns[header].sample)
    )


def _has_coded_states(table: Table, has_amounts: bool, has_dated_money: bool) -> bool:
    """Tell a table of events by its headers. A book of money may have a status or a state as well."""
    words = table.concepts(*table.columns)
    if words & {"state", "event", "step", "status"} and not has_amounts:
        return True
    if "state" in words and not has_dated_money:
        return True
    if "step" in words and not any(column.periods or column.is_money for column in table.columns.values()):
        return True
    return _is_event_log(table)


def _is_event_log(table: Table) -> bool:
    """Tell a log of cases and activities, which may give a cost as well."""
    has_cases = any(name.lower().startswith("case") for name in table.columns)
    return has_cases and any(column.concepts == {"event"} for column in table.columns.values())


def _is_bare_sequence(table: Table) -> bool:
    """Tell a table of nothing but an entity, a time and a state."""
    labels = [c for c in table.columns.values() if c.sample and max(c.numbers, c.periods) < LEAST_SHARE]
    is_timed = bool(assign_roles(table, READERS[Kind.EVENTS].specification, {}).keys() & {"date", "step"})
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
    """Tell whether amounts cancel on most days. A swept bank account's do too, but within the account."""
    account = journal.get("account") or journal.get("account_name")
    if not amounts_cancel(table, journal) or (account and amounts_cancel(table, journal, account)):
        return False
    return not are_bank_accounts(table, journal)  # both legs of transfers cancel as well


def _has_invoices(table: Table, columns: Roles) -> bool:
    def says_invoice(word: str) -> bool:
        return meaning(word, RECEIVABLE_TYPES) == "invoice" and not _ALSO_A_BANKS.search(word)

    columns = {role: header for role, header in columns.items() if _is_often_filled(table, header)}
    return (
        bool(columns.keys() & {"invoice", "applied_to", "due"})
        or "invoice" in table.concepts(*map(columns.get, ("date", "amount", "debit")))
        or ("type" in columns and table.columns[columns["type"]].share(says_invoice) >= LEAST_TELLING_SHARE)
    )


def _has_customers(table: Table, receivables: Roles, bank: Roles) -> bool:
    """Tell whether the rows are customers', unless they fall under a few accounts, which are a bank's."""
    words = table.concepts(*table.columns)
    party, account = receivables.get("party"), bank.get("account")
    named = [
        name for name in (party, receivables.get("party_code")) if name and _is_often_filled(table, name)
    ]
    if "customer" not in table.concepts(*named) or "vendor" in words:
        return False
    return not (party and account and 1 < table.variety(account) < table.variety(party) / 2)
