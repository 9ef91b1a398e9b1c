"""OFX, QFX and QBO downloads of bank and card accounts, as SGML (version 1) or XML (version 2).

Real files mix the two syntaxes, and no library gives line numbers, so the tags are read directly.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from html import unescape
from pathlib import Path

from ledgertrace.books.completeness.report import flag
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.money import CENT
from ledgertrace.books.source import Check
from ledgertrace.books.structured.fields import DamageError, amount, day, join_text, read_text
from ledgertrace.books.structured.statements import Balance, BankFile, Movement, Statement

SIGNATURE = re.compile(r"\A\s*(?:OFXHEADER\s*:|(?:<[?!][^<]*)*<OFX[\s>])", re.IGNORECASE)

_TAG = re.compile(
    r"<(/?[A-Za-z][\w.]*+)\s*+/?>((?:<!\[CDATA\[.{0,999}?\]\]>|[^<]+|<(?!/?[A-Za-z][\w.]*+\s*+/?>))*+)"
)
_ENTITY = re.compile(r"&#?\w{1,8};")  # only with its semicolon: banks leave "B&notary" unescaped
_STATEMENTS = ("STMTRS", "CCSTMTRS", "INVSTMTRS")
_MONEY_IN = ("CREDIT", "DEP", "DIRECTDEP", "INT", "DIV")
_MONEY_OUT = ("DEBIT", "CHECK", "DIRECTDEBIT", "FEE", "SRVCHG", "CASH", "POS", "PAYMENT", "REPEATPMT")
_REFUND = re.compile(r"(?i)refund|revers|return|rebate")

_Tags = dict[str, str]


@dataclass
class _Response:
    """A statement's own fields, and those of each of its transactions."""

    line: int
    is_card: bool
    fields: _Tags = field(default_factory=dict)
    items: list[tuple[int, _Tags]] = field(default_factory=list)


def read(path: Path, _: FileSettings) -> BankFile:
    """Read every posted transaction. Banks reuse FITID, so it alone never drops one."""
    responses, failures = _responses(read_text(path))
    if failures and not responses:
        raise DamageError(
            failures[0], "the bank sent an error in place of the statement", "Download it again."
        )
    file = BankFile("OFX", [_statement(response) for response in responses])
    for response, statement in zip(responses, file.statements, strict=True):
        held = [line for line, fields in response.items if _is_pending(fields)]
        posted = [(line, fields) for line, fields in response.items if not _is_pending(fields)]
        statement.movements = [_movement(line, fields, statement.currency) for line, fields in posted]
        types = [fields.get("TRNTYPE", "").upper() for _, fields in posted]
        file.checks += _settle_signs(statement, types, response.is_card)
        file.leave_out("pending, not posted", held)
    if failures:
        detail = (
            f"Requests that the bank answered with an error: {len(failures):,}. An account may be missing."
        )
        file.checks.append(flag("Every account was sent", "gap", detail, failures))
    return file


def _is_pending(fields: _Tags) -> bool:
    return "STMTTRNP" in fields or fields.get("TRNTYPE", "").upper() == "HOLD"


def _responses(text: str) -> tuple[list[_Response], list[int]]:
    """Gather the statements, and the lines at which the bank reports an error."""
    responses: list[_Response] = []
    failures: list[int] = []
    current: _Response | None = None
    item: _Tags | None = None
    tag, line, issued = "", 1, ""
    for line, tag, value in _tags(text):
        _check_place(tag, line, item)
        if tag in _STATEMENTS:
            responses.append(current := _Response(line, tag == "CCSTMTRS", {"DTSERVER": issued}))
            item = None
        elif tag[1:] in _STATEMENTS or tag.endswith("TRNRS"):
            current = item = None
        elif tag in ("STMTTRN", "STMTTRNP") and current:
            current.items.append((line, item := {tag: ""}))
        elif tag in ("/STMTTRN", "/STMTTRNP", "/BANKTRANLIST"):
            item = None
        elif item is not None:
            item.setdefault(tag, value)
        elif tag == "SEVERITY" and value.upper() == "ERROR":
            failures.append(line)
        elif current:
            current.fields.setdefault(tag, value)
        elif tag == "DTSERVER":
            issued = value
    if tag != "/OFX":
        raise DamageError(line, "the file is cut short: it does not end with </OFX>")
    return responses, failures


def _check_place(tag: str, line: int, item: _Tags | None) -> None:
    if tag == "INVTRAN":
        cause = "it lists trades in securities, which are not bank movements"
        raise DamageError(line, cause, "Download the cash account's statement instead.")
    if tag == "LOANSTMTRS":
        raise DamageError(
            line, "it is the statement of a loan", "Download the bank account's statement instead."
        )
    if tag == "TRNAMT" and (item is None or tag in item):
        raise DamageError(line, "an amount stands outside a transaction, so part of the file is missing")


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


def _statement(response: _Response) -> Statement:
    fields, line = response.fields, response.line
    statement = Statement(line, fields.get("ACCTID") or None, fields.get("CURDEF", "").upper() or None)
    statement.held_at = {tag: fields[tag] for tag in ("BANKID", "BRANCHID", "ACCTTYPE") if fields.get(tag)}
    statement.issued = fields["DTSERVER"]
    # Banks leave these blank or fill them with zeros, and no movement depends on them.
    with suppress(DamageError):
        statement.period = day(fields.get("DTSTART"), line), day(fields.get("DTEND"), line)
    with suppress(DamageError):  # the ledger balance comes before the available one
        statement.closing = Balance(
            day(fields.get("DTASOF"), line), amount(_number(fields.get("BALAMT")), line)
        )
    return statement


def _number(text: str | None) -> str:
    """A point or a comma may stand before the decimals. If both appear, the first groups thousands."""
    figure = (text or "").replace(" ", "")
    if "," in figure and "." in figure:
        figure = figure.replace(min(",", ".", key=figure.index), "")
    return figure.replace(",", ".")


def _movement(line: int, fields: _Tags, currency: str | None) -> Movement:
    is_deletion = fields.get("CORRECTACTION", "").upper() == "DELETE"
    units = amount(_number(fields.get("TRNAMT")), line)
    # Under ORIGCURRENCY, the amount has already been converted to the statement's currency.
    if "CURRENCY" in fields and currency and (fields.get("CURSYM") or currency).upper() != currency:
        rate = _number(fields.get("CURRATE"))
        if not re.fullmatch(r"\d{0,6}\.?\d{1,20}", rate, re.ASCII) or not Decimal(rate):
            raise DamageError(line, "an amount in another currency has no rate of exchange")
        units = amount(f"{(units * Decimal(rate) / CENT).to_integral_value('ROUND_HALF_UP') / 100:f}", line)
    numbers = (fields.get(tag, "") for tag in ("CHECKNUM", "REFNUM", "FITID"))
    return Movement(
        line=line,
        date=day(fields.get("DTPOSTED"), line),
        amount=units,
        value_date=day(fields["DTAVAIL"], line) if fields.get("DTAVAIL", "").strip("0") else None,
        party=join_text(fields.get("ACCTID") or fields.get("NAME")),  # a transfer names the other account
        reference=next((number for number in numbers if number.strip("0")), None),
        cheque=fields["CHECKNUM"] if fields.get("CHECKNUM", "").strip("0") else None,
        memo=join_text(fields.get("MEMO") or fields.get("NAME")),
        identifier=fields.get("FITID") or None,
        corrects=fields.get("CORRECTFITID") or None,
        is_deletion=is_deletion,
    )


def _settle_signs(statement: Statement, types: list[str], is_card: bool) -> list[Check]:
    """The sign gives the direction, unless the types show that a bank wrote none or reversed them all."""
    typed = [(kind, m) for kind, m in zip(types, statement.movements, strict=True) if m.amount]
    ways = {**dict.fromkeys(_MONEY_IN, 1), **dict.fromkeys(_MONEY_OUT, -1)}
    if is_card:
        ways |= {"PAYMENT": 1, "INT": -1}
    telling = [(kind, m) for kind, m in typed if kind in ways and not _REFUND.search(f"{m.party} {m.memo}")]
    is_debit_positive = any(
        kind in ("DEBIT", "DIRECTDEBIT") or (ways[kind] < 0 and m.cheque) or (is_card and kind == "POS")
        for kind, m in telling
    )
    if not is_debit_positive or any(ways[kind] < 0 and m.amount < 0 for kind, m in telling):
        return []
    if all(movement.amount > 0 for _, movement in typed):
        turned = {id(m) for kind, m in telling if ways[kind] < 0}
        detail = (
            "No amount has a minus sign, so debits, cheques, fees and withdrawals were read as money out."
        )
        unknown = [movement.line for kind, movement in typed if kind not in ways]
    elif any(m.amount < 0 for _, m in telling) and all(ways[kind] * m.amount < 0 for kind, m in telling):
        turned, unknown = {id(movement) for _, movement in typed}, []
        detail = "Every debit is positive and every credit negative, so all signs were turned."
    else:
        return []
    if unknown:
        cause = "no amount has a sign, and this transaction's type does not give its direction"
        raise DamageError(unknown[0], cause, "Download the statement as CSV or PDF.")
    checks = [flag("Signs", "note", detail, [m.line for _, m in typed if id(m) in turned])]
    statement.movements = [
        m._replace(amount=-m.amount) if id(m) in turned else m for m in statement.movements
    ]
    return checks
