"""SAF-T Financial: the OECD audit file, in the national variants that keep its element names."""

from collections import Counter
from operator import attrgetter
from pathlib import Path

import polars as pl

from ledgertrace.books.book import SCHEMAS, Kind, conform
from ledgertrace.books.completeness.report import Comparison, compare
from ledgertrace.books.source import Reading, Source
from ledgertrace.books.structured.fields import DamageError, amount, day
from ledgertrace.books.structured.markup import Element, root_signature, stream

SIGNATURE = root_signature("AuditFile")

# Rows wait as Python objects only until there are this many.
BATCH_ROWS = 50_000

_WANTED = {
    "Header",
    "Account",
    "GeneralLedger",
    "Customer",
    "Supplier",
    "Transaction",
    "GeneralLedgerEntries",
}
# Portugal also lists accounts that only add up others.
_SUMMARY_ACCOUNTS = ("GR", "GA", "AR", "AA")
_COLUMNS = "line entry_id entry date user account account_name party amount reference matching memo"
_SCHEMA = {column: SCHEMAS[Kind.JOURNAL][column] for column in _COLUMNS.split()}


class _Ledger:
    """Gathers a file's elements in order. Its lists of accounts and parties come before its entries."""

    def __init__(self) -> None:
        self.currency: str | None = None
        self.accounts: dict[str | None, Element] = {}
        self.names: dict[tuple[str, str | None], str | None] = {}
        self.sections: list[Element] = []
        self.rows: list[tuple[object, ...]] = []
        self.batches: list[pl.DataFrame] = []
        self.net: Counter[str | None] = Counter()
        self.entries = self.debits = self.credits = 0

    def add(self, element: Element) -> None:
        if element.tag == "Transaction":
            self._add_entry(element)
        elif element.tag == "Header":
            self.currency = element.text("DefaultCurrencyCode", "CurrencyCode")
        elif element.tag == "GeneralLedgerEntries":
            self.sections.append(element)
        elif element.tag in ("Customer", "Supplier"):
            name = element.text("Name", "CompanyName", "CompanyStructure/Name")
            if name:  # a fixed asset's record repeats its supplier's code without one
                self.names[element.tag, element.text(f"{element.tag}ID")] = name
        elif account := element.text("AccountID"):
            self.accounts[account] = element
            self.names["Account", account] = element.text("AccountDescription")

    def _add_entry(self, entry: Element) -> None:
        # Line, TransactionLine, DebitLine or CreditLine, by country, and in some within Lines.
        groups = (group for holder in (entry, *entry.all("Lines")) for group in holder.children.items())
        lines = [line for tag, group in groups if tag.endswith("Line") for line in group]
        lines.sort(key=attrgetter("line"))
        date = day(entry.text("TransactionDate", "GLPostingDate"), entry.line)
        shared = (self.entries, entry.text("TransactionID"), date, entry.text("SourceID"))
        party, memo = self._party(entry), entry.text("Description")
        for line in lines:
            account = line.text("AccountID")
            self.rows.append(
                (
                    line.line,
                    *shared,
                    account,
                    self.names.get(("Account", account)),
                    self._party(line) or party,
                    self._post(line, account),
                    line.text("ReferenceNumber", "SourceDocumentID"),
                    line.text("CrossReference"),
                    line.text("Description") or memo,
                )
            )
        self.entries += 1
        if len(self.rows) >= BATCH_ROWS:
            self.flush()

    def _post(self, line: Element, account: str | None) -> int:
        left = line.text("DebitAmount/Amount", "DebitAmount")
        right = line.text("CreditAmount/Amount", "CreditAmount")
        if not (left or right):
            raise DamageError(line.line, "a line has neither a debit nor a credit amount")
        debit, credit = amount(left, line.line) if left else 0, amount(right, line.line) if right else 0
        self.debits += debit
        self.credits += credit
        self.net[account] += debit - credit
        return debit - credit

    def _party(self, element: Element) -> str | None:
        for role, tag in (("Customer", "CustomerID"), ("Supplier", "SupplierID")):
            code = element.text(tag)
            if code and code != "0":  # Romania fills the role that does not apply with 0
                return self.names.get((role, code)) or code
        return None

    def flush(self) -> None:
        self.batches.append(pl.DataFrame(self.rows, _SCHEMA, orient="row"))
        self.rows = []


def read(path: Path, name: str) -> Reading:
    """Read the general ledger, in the file's own currency."""
    ledger = _Ledger()
    for element in stream(path, _WANTED):
        ledger.add(element)
    ledger.flush()
    records = pl.concat(ledger.batches, rechunk=True)
    if records.is_empty():
        cause = "this SAF-T file holds no general ledger entries, as is the case with a billing file"
        raise DamageError(None, cause, "Ask for the accounting (Financial) export.")
    checks = [
        *compare("Control totals", _control_totals(ledger, records.height)),
        *compare("Opening and closing balances", _balances(ledger)),
    ]
    records = records.with_columns(file=pl.lit(name), currency=pl.lit(ledger.currency))
    source = Source(file=name, format="SAF-T", kind=Kind.JOURNAL, records=records.height, checks=checks)
    return Reading(source, conform(records, Kind.JOURNAL))


def _control_totals(ledger: _Ledger, lines: int) -> list[Comparison]:
    figures = []
    for section in ledger.sections:
        if count := section.text("NumberOfEntries"):
            # Some systems count lines where the standard counts transactions.
            found = lines if count == str(lines) else ledger.entries
            figures.append(Comparison.of_count("number of entries", count, found, section.line))
        for side, total in (("Debit", ledger.debits), ("Credit", ledger.credits)):
            if stated := section.text(f"Total{side}"):
                figures.append(
                    Comparison(f"total {side.lower()}", amount(stated, section.line), total, section.line)
                )
    return figures


def _balances(ledger: _Ledger) -> list[Comparison]:
    figures = []
    for account, element in ledger.accounts.items():
        opening, closing = _balance(element, "Opening"), _balance(element, "Closing")
        is_summary = element.text("GroupingCategory") in _SUMMARY_ACCOUNTS
        if opening is not None and closing is not None and not is_summary:
            found = opening + ledger.net[account]
            figures.append(Comparison(f"closing balance of account {account}", closing, found, element.line))
    return figures


def _balance(account: Element, when: str) -> int | None:
    debit, credit = account.text(f"{when}DebitBalance"), account.text(f"{when}CreditBalance")
    return (
        amount(debit or "0", account.line) - amount(credit or "0", account.line) if debit or credit else None
    )
