"""The Dutch audit file (XML Auditfile Financieel), in versions 2, 3 and 4."""

from pathlib import Path

from ledgertrace.books.completeness.report import Comparison
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.structured.fields import DamageError, amount, day
from ledgertrace.books.structured.ledgers import Entry, EntryLine, LedgerFile
from ledgertrace.books.structured.markup import Element, root_signature, stream

SIGNATURE = root_signature("auditfile")

_LISTS = {"header", "company", "customerSupplier", "ledgerAccount", "transactions"}
# Subledgers repeat the ledger's lines. They are named only so that they are not kept inside `company`.
_WANTED = {*_LISTS, "transaction", "jrnID", "journalID", "obLine", "sbLine", "obSbLine"}
_IF_EMPTY = (
    "this XAF audit file holds no journal entries",
    "Ask for the financial audit file (Auditfile Financieel) of a year with postings.",
)


def read(path: Path, _: FileSettings) -> LedgerFile:
    """Read the journals' transactions, in the ledger's currency, whatever other one a line cites."""
    ledger, journal = LedgerFile("XAF", _IF_EMPTY), None
    for element in stream(path, _WANTED):
        if element.tag == "transaction":
            date = day(element.text("trDt", "transactionDate"), element.line)
            memo = element.text("desc", "description")
            ledger.add(
                Entry(element.text("nr", "transactionID"), date, journal, element.text("User", "sourceID")),
                [_posting(line, memo) for line in element.all("trLine") or element.all("line")],
            )
        elif element.tag in ("jrnID", "journalID"):
            journal = element.content or None
        elif element.tag == "obLine":
            ledger.left_out["an opening balance, not a movement"].append(element.line)
        elif element.tag in _LISTS:
            _read_list_item(ledger, element)
    return ledger


def _read_list_item(ledger: LedgerFile, element: Element) -> None:
    line = element.line
    if element.tag in ("header", "company"):
        ledger.currency = ledger.currency or element.text("curCode", "currencyCode")
        ledger.company = ledger.company or element.text("companyName")
    elif element.tag == "transactions":
        for tag, what in (("linesCount", "number of lines"), ("numberEntries", "number of entries")):
            if count := element.text(tag):
                ledger.stated.append(Comparison.of_count(what, count, 0, line))
        for tag, what in (("totalDebit", "total debit"), ("totalCredit", "total credit")):
            if total := element.text(tag):
                ledger.stated.append(Comparison(what, _amount(total, line), 0, line))
    elif name := element.text("custSupName", "companyName", "accDesc", "accountDesc"):
        names = ledger.parties if element.tag == "customerSupplier" else ledger.accounts
        names[element.text("custSupID", "accID", "accountID") or ""] = name


def _amount(text: str | None, line: int) -> int:
    return amount(text and text.replace(",", "."), line)  # version 2 files may have a decimal comma


def _posting(element: Element, memo: str | None) -> EntryLine:
    line, side = element.line, element.text("amntTp")
    debit, credit = element.text("debitAmount"), element.text("creditAmount")
    if side in ("D", "C"):
        figure = _amount(element.text("amnt"), line)
        sides = (figure, 0) if side == "D" else (0, figure)
    elif debit or credit:
        sides = _amount(debit or "0", line), _amount(credit or "0", line)
    else:
        raise DamageError(line, "a line is marked as neither a debit nor a credit")
    party = element.text("custSupID")
    return EntryLine(
        line,
        element.text("accID", "accountID"),
        *sides,
        party=party,
        party_code=party,
        reference=element.text("invRef", "docRef", "documentID"),
        matching=element.text("matchKeyID"),
        memo=element.text("desc", "description") or memo,
    )
