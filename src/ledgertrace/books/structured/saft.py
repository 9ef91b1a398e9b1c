"""SAF-T Financial: the OECD audit file, in the national variants that keep its element names."""

from operator import attrgetter
from pathlib import Path

from ledgertrace.books.completeness.report import Comparison
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.structured.fields import DamageError, amount, day
from ledgertrace.books.structured.ledgers import AccountBalances, Entry, EntryLine, LedgerFile
from ledgertrace.books.structured.markup import Element, root_signature, stream

SIGNATURE = root_signature("AuditFile")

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
_IF_EMPTY = (
    "this SAF-T file holds no general ledger entries, as is the case with a billing file",
    "Ask for the accounting (Financial) export or, if that comes in several files, name them all.",
)


def read(path: Path, _: FileSettings) -> LedgerFile:
    """Read the general ledger, in the file's own currency."""
    ledger = LedgerFile("SAF-T", _IF_EMPTY)
    for element in stream(path, _WANTED):
        if element.tag == "Transaction":
            _add_entry(ledger, element)
        elif element.tag == "Header":
            _note_header(ledger, element)
        elif element.tag == "GeneralLedgerEntries":
            if count := element.text("NumberOfEntries"):
                ledger.stated.append(Comparison.of_count("number of entries", count, 0, element.line))
            ledger.stated += [
                Comparison(f"total {side.lower()}", amount(stated, element.line), 0, element.line)
                for side in ("Debit", "Credit")
                if (stated := element.text(f"Total{side}"))
            ]
        elif element.tag in ("Customer", "Supplier"):
            # A fixed asset's record repeats its supplier's code without a name.
            if name := element.text("Name", "CompanyName", "CompanyStructure/Name"):
                ledger.parties[f"{element.tag} {element.text(f'{element.tag}ID')}"] = name
        elif account := element.text("AccountID"):
            _note_account(ledger, account, element)
    return ledger


def _note_header(ledger: LedgerFile, header: Element) -> None:
    ledger.currency = header.text("DefaultCurrencyCode", "CurrencyCode")
    ledger.company = header.text("Company/Name", "CompanyName")
    number = header.text("Company/RegistrationNumber", "CompanyID")
    year = header.text(
        "SelectionCriteria/PeriodStartYear", "SelectionCriteria/SelectionStartDate", "FiscalYear"
    )
    ledger.export = ("SAF-T", number or ledger.company, year and year[:4])


def _note_account(ledger: LedgerFile, account: str, element: Element) -> None:
    if name := element.text("AccountDescription"):
        ledger.accounts[account] = name
    opening, closing = _balance(element, "Opening"), _balance(element, "Closing")
    if (
        opening is not None
        and closing is not None
        and element.text("GroupingCategory") not in _SUMMARY_ACCOUNTS
    ):
        ledger.balances[account] = AccountBalances(opening, closing, element.line)


def _add_entry(ledger: LedgerFile, entry: Element) -> None:
    # Line, TransactionLine, DebitLine or CreditLine, by country, and in some within Lines.
    groups = (group for holder in (entry, *entry.all("Lines")) for group in holder.children.items())
    lines = [line for tag, group in groups if tag.endswith("Line") for line in group]
    party, memo, postings = _party(entry), entry.text("Description"), []
    for line in sorted(lines, key=attrgetter("line")):
        debit = line.text("DebitAmount/Amount", "DebitAmount")
        credit = line.text("CreditAmount/Amount", "CreditAmount")
        if not (debit or credit):
            raise DamageError(line.line, "a line has neither a debit nor a credit amount")
        key, code = _party(line) or party or (None, None)
        postings.append(
            EntryLine(
                line=line.line,
                account=line.text("AccountID"),
                debit=amount(debit, line.line) if debit else 0,
                credit=amount(credit, line.line) if credit else 0,
                party=key,
                party_code=code,
                reference=line.text("ReferenceNumber", "SourceDocumentID"),
                matching=line.text("CrossReference"),
                memo=line.text("Description") or memo,
            )
        )
    date = day(entry.text("TransactionDate", "GLPostingDate"), entry.line)
    kind = entry.text("VoucherType", "TransactionType")
    ledger.add(Entry(entry.text("TransactionID"), date, kind, entry.text("SourceID")), postings)


def _party(element: Element) -> tuple[str, str] | None:
    for role in ("Customer", "Supplier"):
        code = element.text(f"{role}ID")
        if code and code != "0":  # Romania fills the role that does not apply with 0
            return f"{role} {code}", code
    return None


def _balance(account: Element, when: str) -> int | None:
    debit, credit = account.text(f"{when}DebitBalance"), account.text(f"{when}CreditBalance")
    return (
        amount(debit or "0", account.line) - amount(credit or "0", account.line) if debit or credit else None
    )
