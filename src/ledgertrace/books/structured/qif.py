"""The Quicken interchange format (QIF): one field a line, known by its first letter; `^` ends an item."""

import re
from collections.abc import Iterator
from pathlib import Path

from ledgertrace.books.completeness.report import flag
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.structured.fields import DamageError, join_text, read_lines
from ledgertrace.books.structured.local import local_amounts, local_dates
from ledgertrace.books.structured.statements import BankFile, Movement, Statement

SIGNATURE = re.compile(r"(?i)\A\s*!(?:Type:|Account\s|Option:|Clear:)")

_REGISTERS = ("bank", "cash", "ccard", "oth a", "oth l")
_LISTS = ("cat", "class", "tag", "security", "prices", "memorized", "budget", "invitem", "template")
_TRANSFER = re.compile(r"\[(.+)\]")
_CARD_PAYMENT = re.compile(r"(?i)\b(?:payment|autopay|thank you)\b")

_Fields = dict[str, str]


def read(path: Path, settings: FileSettings) -> BankFile:
    """Read the registers of bank, cash and card accounts. A split transaction is one movement."""
    registers: dict[tuple[str | None, str], list[tuple[int, _Fields]]] = {}
    account, templates = None, []
    for line, section, fields in _items(path):
        if section == "account":
            account = fields.get("N")
        elif section in _REGISTERS:
            registers.setdefault((account, section), []).append((line, fields))
        elif section == "memorized":
            templates.append(line)
        elif section not in _LISTS:
            what = "trades in securities" if section == "invst" else f"items of the type {section[:20]!r}"
            raise DamageError(
                line, f"it lists {what}, which are not bank movements", "Export the bank accounts alone."
            )
    items = [item for register in registers.values() for item in register]
    dates, order = local_dates({fields.get("D", ""): line for line, fields in items}, settings.date_order)
    amounts = local_amounts({_figure(fields): line for line, fields in items}, settings.number_style)
    statements = [Statement(register[0][0], name) for (name, _), register in registers.items()]
    file = BankFile("QIF", statements, date_order=order).leave_out("a template, not a movement", templates)
    for statement, ((_, section), register) in zip(statements, registers.items(), strict=True):
        for line, fields in register:
            other = _TRANSFER.match(fields.get("L", ""))
            # Quicken starts a register with a transfer from the account to itself.
            if fields.get("P", "").lower() == "opening balance" or (other and other[1] == statement.account):
                statement.account = statement.account or (other and other[1])
                file.leave_out("an opening balance, not a movement", [line])
                continue
            number = fields.get("N") or None
            statement.movements.append(
                Movement(
                    line=line,
                    date=dates[fields["D"]],
                    amount=amounts[_figure(fields)],
                    party=other[1] if other else join_text(fields.get("P")),
                    reference=number,
                    cheque=number if number and number.isdigit() and section == "bank" else None,
                    memo=join_text(fields.get("M") or fields.get("P")),
                )
            )
        if section == "ccard":
            _reverse_card_signs(statement, file)
    return file


def _figure(fields: _Fields) -> str:
    return fields.get("T") or fields.get("U", "")


def _items(path: Path) -> Iterator[tuple[int, str, _Fields]]:
    section, start = "", 0
    fields: _Fields = {}
    for number, text in read_lines(path):
        code, value = text.lstrip()[0], text.strip()[1:].strip()
        if code in "!^":
            if fields:
                yield start, section, fields
            fields = {}
            if code == "!" and not value.lower().startswith(("option", "clear")):
                section = value.lower().removeprefix("type:").strip()
        elif code in "DT" and code in fields and section in _REGISTERS:
            raise DamageError(number, "two transactions run together, so part of the file is missing")
        else:
            start = start if fields else number
            fields.setdefault(code, value)
    if fields:
        raise DamageError(start, "the file is cut short: its last item does not end with ^")


def _reverse_card_signs(statement: Statement, file: BankFile) -> None:
    """Turn the signs of a card whose payments are negative and whose other rows are mostly positive."""
    payments = [m.amount for m in statement.movements if _CARD_PAYMENT.search(f"{m.party} {m.memo}")]
    positive = sum(movement.amount > 0 for movement in statement.movements)
    if payments and max(payments) < 0 and 2 * positive > len(statement.movements) - len(payments):
        statement.movements = [movement._replace(amount=-movement.amount) for movement in statement.movements]
        detail = "Payments to the card have a minus sign and charges have none, so every sign was turned."
        file.checks.append(flag("Signs", "note", detail, [statement.line]))
