"""SWIFT MT940 statements.

The mt-940 library reads each statement line. The rest is read here, because the library keeps no line
numbers, passes over a field that it does not know, and finds names only in German details.
"""

import logging
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import mt940

from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.structured.fields import DamageError, amount, day, join_text, read_lines, serial_number
from ledgertrace.books.structured.statements import Balance, BankFile, Movement, Statement

SIGNATURE = re.compile(
    r"(?s)\A(?>.*?(?:\A|[\x00-\x1f]|\{4:):20:)(?>.*?[\r\n]:25P?:).*?[\r\n]:(?:28C?|60[FM]?):"
)

# The library logs what it also raises.
logging.getLogger("mt940").addHandler(logging.NullHandler())

_FIELD = re.compile(r"(?:.*\{4:|[\x00-\x1f]*):(2[0158]|13|34|6[01245]|86|90|NS)([A-Z]?):")
_ENVELOPE = re.compile(r"[\x00-\x1f]*(?:-(?:XXX)?[\x00-\x20]*$|-\}|\{[1-5S]:)")
_BALANCE = re.compile(r"([CD])(\d{6})([A-Z]{3})?\s*(\d+[,.]?\d*)")
# The counterparty in the slash-coded details of Dutch and Belgian banks, and in ABN AMRO's plain ones.
_NAME = re.compile(r"/NAME/([^/]+)|/CNTP/[^/]*/[^/]*/([^/]+)|NAAM: (.+?)(?:\s{2}|OMSCHRIJVING|$)")
_ROLE = r"/{}/(?:(?:(?!/(?:ORDP|BENM|ULT[BCD])/).){{0,200}}?/NAME/|(?![A-Z]{{3,4}}/))([^/]+)"
# Details in numbered parts, each after a mark that differs by country: `166?00GUTSCHRIFT?32Name`.
_PARTS = re.compile(r"\d{3}([?~^<>+])\d\d")
_IBAN = re.compile(r"[A-Z]{2}\d\d[A-Z\d]{10,30}")
# Among the movements, a line such as ":25:07" is the end of a wrapped time, and no field.
_HEADER_TAGS = ("20", "21", "25", "28", "13", "34")
_OPTIONS = mt940.Options.all()
_LONG_REFERENCES: dict[int | str, mt940.tags.Tag] = {61: mt940.tags.StatementGLS()}


class _TaggedField(NamedTuple):
    line: int
    tag: str
    lines: list[str]
    option: str = ""


def read(path: Path, _: FileSettings) -> BankFile:
    """Read every statement. One without its closing balance has been cut short."""
    statements: list[Statement] = []
    fields = list(_fields(path))
    for place, field in enumerate(fields):
        # Some banks repeat neither the reference nor the account before a further page.
        if field.tag == "20" or not statements or (field.tag in ("25", "60") and statements[-1].opening):
            statements.append(Statement(field.line, statements[-1].account if statements else None))
        statement = statements[-1]
        if field.tag == "61":
            statement.movements.append(_movement(field, _details(fields, place + 1)))
        else:
            _read_statement_field(field, statement)
    for statement in statements:
        if not (statement.opening and statement.closing):
            cause = "the statement that starts here lacks its opening (:60F:) or closing (:62F:) balance"
            raise DamageError(statement.line, cause, "The file may be cut short: download it again.")
        if not (statement.has_earlier_page or statement.has_later_page):
            statement.page = None  # some banks put other things after the slash
    return BankFile("MT940", statements)


def _read_statement_field(field: _TaggedField, statement: Statement) -> None:
    if field.tag == "25":
        statement.account = field.lines[0].strip().lstrip("/")
        if field.option == "P" and field.lines[1:]:
            statement.held_at = {"BIC": field.lines[1].strip()[:8]}
    elif field.tag == "28":
        number, _, page = field.lines[0].strip().partition("/")
        statement.number, statement.page = serial_number(number), serial_number(page)
    elif field.tag == "34":
        cause = "it is an interim report (MT942), whose movements are not final and have no balances"
        raise DamageError(field.line, cause, "Download the end-of-day statements (MT940) instead.")
    elif field.tag == "60":
        statement.opening, statement.has_earlier_page = _balance(field, statement), field.option == "M"
    elif field.tag == "62":
        statement.closing, statement.has_later_page = _balance(field, statement), field.option == "M"


def _fields(path: Path) -> Iterator[_TaggedField]:
    field = _TaggedField(0, "", [])  # takes the lines between messages
    among_movements = False
    for number, line in read_lines(path):
        if (found := _FIELD.match(line)) and not (among_movements and found[1] in _HEADER_TAGS):
            among_movements = found[1] in ("61", "86", "NS") and (among_movements or found[1] == "61")
            yield (field := _TaggedField(number, found[1], [line[found.end() :]], found[2]))
        elif _ENVELOPE.match(line):
            field = _TaggedField(0, "", [])
        else:
            field.lines.append(line)


def _details(fields: list[_TaggedField], place: int) -> list[str]:
    """Gather the lines of the :86: fields that follow a movement."""
    lines: list[str] = []
    while place < len(fields) and fields[place].tag in ("86", "NS"):
        lines += fields[place].lines
        place += 1
    return lines


def _balance(field: _TaggedField, statement: Statement) -> Balance:
    """Read a balance, and take the statement's currency from it."""
    found = _BALANCE.match(field.lines[0].strip())
    if not found:
        raise DamageError(field.line, f"{field.lines[0][:40]!r} is not a balance")
    side, when, currency, figure = found.groups()
    if currency and statement.account:  # some banks add the currency to the account's number
        statement.account = re.sub(rf"(?<=\d)[ /]?{currency}$", "", statement.account)
    statement.currency = statement.currency or currency
    units = amount(figure.replace(",", "."), field.line)
    return Balance(day(f"20{when}", field.line), units if side == "C" else -units)


def _movement(field: _TaggedField, details: list[str]) -> Movement:
    first, *notes = field.lines
    if notes and re.fullmatch(r"\d+[A-Z]*\s*", first):  # wrapped before its amount
        first = first.strip() + notes.pop(0)
    first = re.sub(r"^(\d+[A-Z]+\d+)\.", r"\1,", first.strip())  # a decimal point for the comma
    parser = mt940.models.Transactions(tags=_LONG_REFERENCES, options=_OPTIONS)
    try:
        data: dict[str, Any] = parser.parse(f":61:{first}")[0].data
    except (RuntimeError, ValueError, ArithmeticError):
        data = {}
    if not data.get("id"):  # without the type code after it, the amount may have been read only in part
        raise DamageError(field.line, f"{first[:40]!r} is not a statement line")
    references = (join_text(data.get(key)) for key in ("customer_reference", "bank_reference"))
    reference = next((text for text in references if text not in (None, "NONREF", "EREF")), None)
    units = amount(f"{data['amount'].amount:f}", field.line)
    # A reversal keeps the parties of the payment that it undoes.
    party, memo = _party_and_memo(details, is_receipt=data["status"].endswith("C"))
    return Movement(
        line=field.line,
        date=date.fromordinal((data.get("entry_date") or data["date"]).toordinal()),
        amount=units,
        value_date=date.fromordinal(data["date"].toordinal()),
        party=party,
        reference=reference,
        cheque=reference if data["id"].endswith("CHK") and reference and reference.isdigit() else None,
        memo=join_text(memo, *notes),
    )


def _party_and_memo(details: list[str], is_receipt: bool) -> tuple[str | None, str | None]:
    text = "".join(details)
    if marked := _PARTS.match(text):
        parts = {part[:2]: part[2:] for part in re.split(rf"\{marked[1]}(?=\d\d)", text)[1:]}
        name, more = parts.get("32", ""), parts.get("33", "")
        purpose = "".join(part for key, part in parts.items() if key[:1] in "26")
        party = join_text(name if _IBAN.match(more) or more == "/" else name + more)
        return party, join_text(parts.get("00"), purpose, parts.get("38") or parts.get("31"))
    # Where both the ordering party and the beneficiary are named, one of them is the client.
    other = re.search(_ROLE.format("ORDP" if is_receipt else "BENM"), text)
    named = other or _NAME.search(text)
    # Banks wrap details in the middle of a word at 65 characters; a shorter line ends between words.
    plain = "".join(line if len(line) >= 61 else f"{line} " for line in details)
    return join_text(*named.groups()) if named else None, plain
