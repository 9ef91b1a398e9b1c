"""BAI2 cash management files. The `bai2` library refuses some real files and keeps no line numbers."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import cast

import numpy as np

from ledgertrace.books.completeness.report import Comparison, compare
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.money import CENT, UNIT
from ledgertrace.books.structured.fields import DamageError, amount, check_length, day, join_text, read_text
from ledgertrace.books.structured.statements import Balance, BankFile, Movement, Statement

SIGNATURE = re.compile(r"(?s)\A\s*01,[^,\n]*,[^,\n]*,\d{6},.*?[\r\n/]\s*02,")

# Amounts carry no decimal point: it is implied by the currency, and stands before two digits unless listed.
_SMALLEST = {
    **dict.fromkeys("BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF".split(), UNIT),  # noqa: SIM905
    **dict.fromkeys(("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"), UNIT // 1000),
}
_SIGNS = {
    **dict.fromkeys(map(str, (*range(100, 400), *range(720, 760), *range(920, 960))), 1),
    **dict.fromkeys(map(str, (*range(400, 700), *range(760, 800), *range(960, 1000))), -1),
}
_CHEQUE_PAID, _NON_MONETARY, _OPENING, _CLOSING = "475", "890", "010", "015"
_SUMMARIES = {"100": (1, "total credits"), "400": (-1, "total debits")}
_DELETION, _CORRECTION, _TEST = "2", "3", "4"  # a group's status
_INTERIM = ("1", "3")  # a group's as-of-date modifier
# The number of sections (file, group, account) that must be open for each record. Records 01, 02 and 03 open
# them, 16 is a transaction, and 88 continues the record before.
_DEPTH = {"01": 0, "02": 1, "03": 2, "16": 3, "49": 3, "98": 2, "99": 1}
_TRAILERS = {"49": "account", "98": "group", "99": "file"}
# Some banks put many records on a line. Free text may hold a slash too, so after it only a sure start counts.
_NEXT_RECORD = re.compile(r"(?<=/)\s*(?=(?:01|02|03|16|49|88|98|99),)")
_AFTER_TEXT = re.compile(r"16,\d{3},\d*,|49,[+-]?\d+,\d*\s*/|88,")
_FIELD_END = re.compile("[,\n]")


@dataclass
class _LogicalRecord:
    """A record with its continuations, whose fields are taken from the front."""

    line: int
    code: str
    rest: str
    count: int = 1

    def take(self) -> str:
        value, *others = _FIELD_END.split(self.rest, 1)
        self.rest = others[0] if others else ""
        return value.strip()

    def number(self) -> int:
        value = self.take()
        if not re.fullmatch(r"[+-]?\d{1,20}|", value, re.ASCII):
            raise DamageError(self.line, f"{value[:40]!r} is not a whole number")
        return int(value or 0)

    def date(self) -> date:
        return day(f"20{self.take()}", self.line)


@dataclass
class _OpenSection:
    """What a file, a group or an account adds up to so far, to be compared with its trailer."""

    total: int = 0
    records: int = 0


@dataclass
class _FileReader:
    """The sections now open, and what has been read."""

    sections: list[_OpenSection] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    totals: list[Comparison] = field(default_factory=list)
    left_out: dict[str, list[int]] = field(default_factory=dict)
    as_of: date = date.min
    currency: str = "USD"
    created: str = ""
    bank: str = ""
    status: str = ""
    is_interim: bool = False
    summaries: list[Comparison] = field(default_factory=list)
    stated: dict[str, int] = field(default_factory=dict)  # the summaries of the account in hand
    so_far: Counter[tuple[object, ...]] = field(default_factory=Counter)  # each account's details, by day

    @property
    def withdrawn(self) -> bool:
        return self.status in (_DELETION, _TEST)

    def add(self, record: _LogicalRecord) -> None:
        if _DEPTH.get(record.code) != len(self.sections):
            raise DamageError(record.line, "this record is out of place, so part of the file is missing")
        if record.code in ("01", "02", "03"):
            self.sections.append(_OpenSection())
        figure = 0
        if record.code == "01":
            _sender, _receiver, created_on, created_at = (record.take().zfill(4) for _ in range(4))
            self.created = f"20{created_on}{created_at}"
        elif record.code == "02":
            self._group(record)
        elif record.code in ("03", "16"):
            figure = self._account(record) if record.code == "03" else self._detail(record)
        for section in self.sections:
            section.total += figure
            section.records += record.count
        if record.code in _TRAILERS:
            self._trailer(record)

    def _group(self, record: _LogicalRecord) -> None:
        _, self.bank, self.status = record.take(), record.take(), record.take()
        self.as_of = record.date()
        _, self.currency = record.take(), record.take() or "USD"
        self.is_interim = record.take() in _INTERIM

    def _account(self, record: _LogicalRecord) -> int:
        statement = Statement(record.line, record.take() or None, record.take() or self.currency)
        statement.held_at = {"originator": self.bank} if self.bank and self.status != _TEST else {}
        statement.day, statement.issued, statement.is_interim = self.as_of, self.created, self.is_interim
        statement.replaces_day = self.status in (_DELETION, _CORRECTION)
        self.statements.append(statement)
        self.stated = {}
        total = 0
        while record.rest.strip():
            code, is_given = record.take(), not record.rest.startswith(",")
            if not code:  # some banks end each line with a comma too many
                continue
            figure = record.number()
            record.take()  # the count of items
            self._available(record)
            total += figure
            if code in _SUMMARIES and is_given and not self.withdrawn:
                self.stated[code] = self._money(figure, record)
            if code in (_OPENING, _CLOSING) and is_given and not self.withdrawn:
                balance = Balance(self.as_of, self._money(figure, record))
                setattr(statement, "opening" if code == _OPENING else "closing", balance)
        return total

    def _detail(self, record: _LogicalRecord) -> int:
        code = record.take()
        has_amount = bool(_FIELD_END.split(record.rest, 1)[0].strip())
        figure = record.number()
        if code == _NON_MONETARY or self.withdrawn or not has_amount:
            reason = "in a test or deleted group" if self.withdrawn else "a message, not a movement"
            self.left_out.setdefault(reason, []).append(record.line)
            return figure
        if code not in _SIGNS:
            raise DamageError(record.line, f"type code {code[:40]!r} is neither a credit nor a debit")
        available, bank_reference, own_reference = self._available(record), record.take(), record.take()
        self.statements[-1].movements.append(
            Movement(
                line=record.line,
                date=self.as_of,
                amount=_SIGNS[code] * self._money(figure, record),
                value_date=available,
                reference=own_reference if own_reference.strip("0") else bank_reference or None,
                cheque=own_reference if code == _CHEQUE_PAID and own_reference.strip("0") else None,
                memo=join_text(record.rest),
                identifier=bank_reference if bank_reference.strip("0") else None,
            )
        )
        return figure

    def _available(self, record: _LogicalRecord) -> date | None:
        """Take the funds type and its fields. Give the day on which all the money is available, if stated."""
        funds = record.take().upper()
        if funds == "V":
            when, _ = record.date(), record.take()
            return when
        days = [int(funds)] if funds in ("0", "1", "2") else []
        if funds == "S":
            days = [wait for wait in range(3) if record.number()]
        elif funds == "D":
            pairs = range(min(record.number(), len(record.rest)))
            days = [wait for wait, figure in ((record.number(), record.number()) for _ in pairs) if figure]
        if not days or not 0 < max(days) < 366:
            return self.as_of if days else None
        return cast("date", np.busday_offset(self.as_of, max(days), roll="backward").item())

    def _money(self, figure: int, record: _LogicalRecord) -> int:
        smallest = _SMALLEST.get(self.statements[-1].currency or "", CENT)
        return amount(str(figure), record.line) * smallest // UNIT

    def _compare_summaries(self) -> None:
        """A bank may list only the larger items. A day's later report may sum up the earlier ones too."""
        statement = self.statements[-1]
        for code, (sign, what) in _SUMMARIES.items():
            own = sum(sign * m.amount for m in statement.movements if sign * m.amount > 0)
            key = (self.bank, statement.account, statement.currency, self.as_of, code)
            self.so_far[key] += own
            if (stated := self.stated.get(code)) is not None:
                found = stated if stated == self.so_far[key] else own
                self.summaries.append(
                    Comparison(
                        f"{what} of {statement.account} on {self.as_of}", stated, found, statement.line
                    )
                )

    def _trailer(self, record: _LogicalRecord) -> None:
        closed, section = self.sections.pop(), _TRAILERS[record.code]
        stated = record.take() or "0"
        self.totals.append(
            Comparison.of_count(f"{section}'s control total", stated, closed.total, record.line)
        )
        if section == "account":
            self._compare_summaries()
        else:
            record.take()  # the number of accounts or groups, which the count of records covers
        if stated := record.take():
            self.totals.append(
                Comparison.of_count(f"{section}'s number of records", stated, closed.records, record.line)
            )


def read(path: Path, _: FileSettings) -> BankFile:
    """Read every transaction detail, dated as its group is."""
    file, records = _FileReader(), list(_records(read_text(path)))
    for record in records:
        file.add(record)
    if file.sections:
        raise DamageError(records[-1].line, "the file is cut short: it does not end with its 99 record")
    checks = [*compare("Control totals", file.totals), *compare("Summaries and details", file.summaries)]
    found = BankFile("BAI2", file.statements, checks)
    for reason, lines in file.left_out.items():
        found.leave_out(reason, lines)
    return found


def _physical_records(text: str) -> Iterator[tuple[int, str]]:
    """Give each line with its number. Records of the fixed length in the header may share a line."""
    stated = re.match(r"\s*01,(?:[^,]*,){5}(\d{2,4}),", text)
    size = int(stated[1]) if stated else 0
    for number, line in enumerate(text.split("\n"), start=1):
        starts = range(0, len(line.rstrip(" \x1a\0")), size) if size else range(0)
        if len(starts) > 1 and all(line[start + 2 : start + 3] == "," for start in starts):
            yield from ((number, line[start : start + size]) for start in starts)
        else:
            yield number, line


def _records(text: str) -> Iterator[_LogicalRecord]:
    record = _LogicalRecord(0, "", "")
    for number, line in _physical_records(text):
        for place, piece in enumerate(_NEXT_RECORD.split(line)):
            part = piece.strip(" \t\x1a\0").removesuffix("/")
            if part.startswith("88,"):
                record.rest += f"\n{part[3:]}"
                record.count += 1
            elif record.code == "16" and place and not _AFTER_TEXT.match(piece):
                record.rest += f"/{part}"
            elif record.code == "16" and not re.match(r"\d\d,", part):
                record.rest += f"\n{part}"  # text that runs on without a continuation code
            elif part:
                yield (record := _LogicalRecord(number, part[:2], part[3:]))
            check_length(record.rest, record.line)
