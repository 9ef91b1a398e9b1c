"""OFX, QFX and QBO downloads of bank and card accounts, as SGML (version 1) or XML (version 2).

Real files mix the two syntaxes, and no library gives line numbers, so the tags are read directly.
"""

import re
from collections.abc import Iterator
from html import unescape
from pathlib import Path

from ledgertrace.books.source import Check, Reading
from ledgertrace.books.structured.fields import DamageError, amount, day, read_text, words
from ledgertrace.books.structured.statements import Movement, Statement, bank_reading

SIGNATURE = re.compile(r"\A\s*(?:OFXHEADER\s*:|(?:<[?!][^<]*)*<OFX[\s>])", re.IGNORECASE)

_TAG = re.compile(
    r"<(/?[A-Za-z][\w.]*)\s*/?>((?:<!\[CDATA\[.{0,999}?\]\]>|[^<]+|<(?!/?[A-Za-z][\w.]*\s*/?>))*+)"
)
_ENTITY = re.compile(r"&#?\w{1,8};")  # only with its semicolon: banks leave "B&notary" unescaped
_STATEMENTS = ("STMTRS", "CCSTMTRS", "INVSTMTRS")
_MONEY_OUT = ("DEBIT", "CHECK", "DIRECTDEBIT", "FEE", "SRVCHG", "CASH")

_Fields = dict[str, str]


def read(path: Path, name: str) -> Reading:
    """Read every posted transaction. Banks reuse FITID, so it is never used to drop one."""
    statements: list[Statement] = []
    items: list[tuple[Statement, int, _Fields]] = []
    pending: list[int] = []
    fields: _Fields | None = None
    tag, line = "", 1
    for line, tag, value in _tags(read_text(path)):
        if tag in _STATEMENTS:
            statements.append(Statement(line))
            fields = None
        elif tag == "STMTTRN" and statements:
            items.append((statements[-1], line, fields := {}))
        elif tag == "STMTTRNP":
            pending.append(line)
            fields = {}
        elif tag in ("/STMTTRN", "/STMTTRNP", "/BANKTRANLIST"):
            fields = None
        else:
            _note_field(tag, value, line, fields, statements)
    if tag != "/OFX":
        raise DamageError(line, "the file is cut short: it does not end with </OFX>")

    # A few banks write every amount as positive, and leave the direction to the type.
    unsigned = not any(fields.get("TRNAMT", "").startswith("-") for _, _, fields in items)
    turned = []
    for statement, line, fields in items:
        movement = _movement(line, fields)
        if unsigned and movement.amount and fields.get("TRNTYPE", "").upper() in _MONEY_OUT:
            movement = movement._replace(amount=-movement.amount)
            turned.append(line)
        statement.movements.append(movement)
    detail = (
        "No amount has a minus sign, so debits, checks, fees and cash withdrawals were read as money out."
    )
    checks = [Check(name="Signs", outcome="note", detail=detail, lines=turned)] if turned else []
    return bank_reading(name, "OFX", statements, checks, {"pending, not posted": pending})


def _tags(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield each tag's line, its name, and the text after it."""
    line, counted = 1, 0
    for found in _TAG.finditer(text):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        value = found[2].strip()
        if value.startswith("<![CDATA["):
            value = value.removeprefix("<![CDATA[").removesuffix("]]>").strip()
        else:
            value = _ENTITY.sub(lambda entity: unescape(entity[0]), value)
        yield line, found[1].upper(), value


def _note_field(tag: str, value: str, line: int, fields: _Fields | None, statements: list[Statement]) -> None:
    if tag == "INVTRAN":
        cause = "it lists trades in securities, which are not bank movements"
        raise DamageError(line, cause, "Download the cash account's statement instead.")
    if tag == "TRNAMT" and (fields is None or tag in fields):
        raise DamageError(line, "an amount stands outside a transaction, so part of the file is missing")
    if fields is not None:
        fields.setdefault(tag, value)
    elif statements and tag == "ACCTID":
        statements[-1].account = statements[-1].account or value or None
    elif statements and tag == "CURDEF":
        statements[-1].currency = value.upper() or None


def _movement(line: int, fields: _Fields) -> Movement:
    figure = fields.get("TRNAMT", "").replace(" ", "")
    # The standard allows a point or a comma before the decimals. If both appear, the first groups thousands.
    if "," in figure and "." in figure:
        figure = figure.replace(min(",", ".", key=figure.index), "")
    numbers = (fields.get(tag, "") for tag in ("CHECKNUM", "REFNUM", "FITID"))
    return Movement(
        line=line,
        date=day(fields.get("DTPOSTED"), line),
        amount=amount(figure.replace(",", "."), line),
        value_date=day(fields["DTAVAIL"], line) if fields.get("DTAVAIL", "").strip("0") else None,
        party=words(fields.get("ACCTID") or fields.get("NAME")),  # a transfer names the other account
        reference=next((number for number in numbers if number.strip("0")), None),
        memo=words(fields.get("MEMO") or fields.get("NAME")),
        # Under ORIGCURRENCY, the amount has already been converted to the statement's currency.
        currency=fields.get("CURSYM", "").upper() or None if "CURRENCY" in fields else None,
    )
