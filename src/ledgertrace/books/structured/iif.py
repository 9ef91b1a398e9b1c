"""QuickBooks Desktop's interchange format (IIF). A line that starts with `!` names the fields of its type."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from ledgertrace.books.book import AccountClass
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.structured.fields import DamageError, read_lines
from ledgertrace.books.structured.ledgers import Entry, EntryLine, LedgerFile
from ledgertrace.books.structured.local import local_amounts, local_dates

SIGNATURE = re.compile(
    r'\A[\s,]*"?!(?:HDR|TRNS|ACCNT|CUST|VEND|CLASS|INVITEM|EMP|OTHERNAME|VTYPE|TIMERHDR|TODO)"?[\t,]'
)

# Only the types that settle a class: an expense account may still be payroll.
_CLASSES = {
    "BANK": AccountClass.CASH,
    "AR": AccountClass.RECEIVABLE,
    "AP": AccountClass.PAYABLE,
    "CCARD": AccountClass.DEBT,
    "INC": AccountClass.REVENUE,
    "EQUITY": AccountClass.EQUITY,
}
_NOT_POSTED = re.compile(r"ESTIMATES?|PURCH(?:ASE)? ?ORD(?:ER)?|SALES ?ORD(?:ER)?")
_WITH_CHEQUE = ("CHECK", "CHEQUE", "BILLPMT", "PAYMENT", "PAYCHECK")
_IF_EMPTY = (
    "this IIF file holds lists but no posted transactions, as QuickBooks itself exports it",
    "Export the Journal report to Excel instead.",
)

_NumberedFields = tuple[int, dict[str, str]]


def read(path: Path, settings: FileSettings) -> LedgerFile:
    """Read each TRNS line with its SPL lines as one entry. Debits are positive."""
    ledger = LedgerFile("IIF", _IF_EMPTY)
    entries, types, is_open = _entries(path)
    ledger.classes = {name: _CLASSES[kind] for name, kind in types.items() if kind in _CLASSES}
    posted = []
    for lines in entries:
        head = lines[0][1]
        if (
            _NOT_POSTED.fullmatch(head.get("TRNSTYPE", "").upper())
            or types.get(head.get("ACCNT", "")) == "NONPOSTING"
        ):
            ledger.left_out["an estimate or an order, which posts nothing"] += [number for number, _ in lines]
        else:
            posted.append(lines)
    dates, ledger.date_order = local_dates(
        {e[0][1].get("DATE", ""): e[0][0] for e in posted}, settings.date_order
    )
    figures = {fields["AMOUNT"]: number for lines in posted for number, fields in lines if "AMOUNT" in fields}
    amounts = local_amounts(figures, settings.number_style)
    for lines in posted:
        head, postings = lines[0][1], []
        for number, fields in lines:
            if "AMOUNT" in fields:
                postings.append(_posting(number, fields, head, amounts[fields["AMOUNT"]]))
            else:
                ledger.left_out["no amount"].append(number)
        net = sum(posting.debit - posting.credit for posting in postings)
        if is_open and lines is entries[-1] and net:
            raise DamageError(lines[-1][0], "the file is cut short: its last transaction has no ENDTRNS line")
        ledger.add(Entry(head.get("TRNSID"), dates[head["DATE"]], head.get("TRNSTYPE")), postings)
    return ledger


def _entries(path: Path) -> tuple[list[list[_NumberedFields]], dict[str, str], bool]:
    """Give the transactions, the type of each listed account, and whether the last transaction is unended."""
    entries: list[list[_NumberedFields]] = []
    types, is_open = {}, False
    for number, kind, fields in _rows(path):
        if kind == "TRNS":
            entries.append([])
        elif kind == "SPL" and not is_open:
            raise DamageError(
                number, "an SPL line stands outside a transaction, so part of the file is missing"
            )
        elif kind == "ACCNT":
            types[fields.get("NAME", "")] = fields.get("ACCNTTYPE", "").upper()
        if is_open := kind in ("TRNS", "SPL"):
            entries[-1].append((number, fields))
    return entries, types, is_open


def _rows(path: Path) -> Iterator[tuple[int, str, dict[str, str]]]:
    headers: dict[str, list[str]] = {}
    separator = ""
    for number, text in read_lines(path):
        separator = separator or ("\t" if "\t" in text else ",")
        # Between tabs, a quotation mark that is never closed is part of the text.
        cells = (
            [_unquoted(cell) for cell in text.split("\t")] if separator == "\t" else next(csv.reader([text]))
        )
        kind, *values = (cell.strip() for cell in cells)
        if (kind := kind.upper()).startswith("!"):
            headers[kind[1:]] = [value.upper() for value in values]
        elif kind in headers or kind == "ENDTRNS":
            yield number, kind, {k: v for k, v in zip(headers.get(kind, ()), values, strict=False) if v}
        elif kind in ("TRNS", "SPL"):
            raise DamageError(number, f"no !{kind} line names the fields of this line")


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _posting(number: int, fields: dict[str, str], head: dict[str, str], units: int) -> EntryLine:
    kind, document = head.get("TRNSTYPE", "").upper(), fields.get("DOCNUM") or head.get("DOCNUM")
    # In a journal entry or a deposit, each line has a party of its own.
    shared = None if kind in ("GENERAL JOURNAL", "DEPOSIT", "") else head.get("NAME")
    return EntryLine(
        number,
        fields.get("ACCNT"),
        max(units, 0),
        max(-units, 0),
        party=fields.get("NAME") or shared,
        reference=document,
        cheque=document if kind in _WITH_CHEQUE else None,
        memo=fields.get("MEMO") or head.get("MEMO"),
    )
