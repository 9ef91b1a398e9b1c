"""BAI2 cash management files. The `bai2` library refuses some real files and keeps no line numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import cast

import numpy as np

from ledgertrace.books.completeness.report import Comparison, compare
from ledgertrace.books.money import CENT, UNIT
from ledgertrace.books.source import Reading
from ledgertrace.books.structured.fields import DamageError, amount, day, read_text, words
from ledgertrace.books.structured.statements import Balance, Movement, Statement, bank_reading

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
_NON_MONETARY, _OPENING, _CLOSING = "890", "010", "015"
_WITHDRAWN = ("2", "4")  # a group's status: a deletion, or a test
# The number of sections (file, group, account) that must be open for each record.
_DEPTH = {"01": 0, "02": 1, "03": 2, "16": 3, "49": 3, "98": 2, "99": 1}
_TRAILERS = {"49": "account", "98": "group", "99": "file"}
# Some banks put many records on a line. Free text may hold a slash too, so after it only a sure start counts.
_NEXT_RECORD = re.compile(r"(?<=/)\s*(?=(?:01|02|03|16|49|88|98|99),)")
_AFTER_TEXT = re.compile(r"16,\d{3},\d*,|49,[+-]?\d+,\d*\s*/|88,")
_FIELD_END = re.compile("[,\n]")


@dataclass
class _Record:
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
class _File:
    """The sections now open, each with its sum and its count of records, and what has been read."""

    sections: list[list[int]] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    totals: list[Comparison] = field(default_factory=list)
    left_out: dict[str, list[int]] = field(default_factory=dict)
    as_of: date = date.min
    currency: str = "USD"
    withdrawn: bool = False

    def add(self, record: _Record) -> None:
        if _DEPTH.get(record.code) != len(self.sections):
            raise DamageError(record.line, "this record is out of place, so part of the file is missing")
        if record.code in ("01", "02", "03"):
            self.sections.append([0, 0])
        figure = 0
        if record.code == "02":
            self._group(record)
        elif record.code in ("03", "16"):
            figure = self._account(record) if record.code == "03" else self._detail(record)
        for section in self.sections:
            section[0] += figure
            section[1] += record.count
        if record.code in _TRAILERS:
            self._trailer(record)

    def _group(self, record: _Record) -> None:
        _, _, status = record.take(), record.take(), record.take()
        self.withdrawn, self.as_of = status in _WITHDRAWN, record.date()
        _, self.currency = record.take(), record.take() or "USD"

    def _account(self, record: _Record) -> int:
        statement = Statement(record.line, record.take() or None, record.take() or self.currency)
        self.statements.append(statement)
        total = 0
        while record.rest.strip():
            code, is_given = record.take(), not record.rest.startswith(",")
            if not code:  # some banks end each line with a comma too many
                continue
            figure = record.number()
            record.take()  # the count of items
            self._available(record)
            total += figure
            if code in (_OPENING, _CLOSING) and is_given and not self.withdrawn:
                balance = Balance(self.as_of, self._money(figure, record))
                setattr(statement, "opening" if code == _OPENING else "closing", balance)
        return total

    def _detail(self, record: _Record) -> int:
        code = record.take()
        if code != _NON_MONETARY and not record.rest.partition(",")[0].strip():
            raise DamageError(record.line, "an amount is missing")
        figure = record.number()
        if code == _NON_MONETARY or self.withdrawn:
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
                memo=words(record.rest),
            )
        )
        return figure

    def _available(self, record: _Record) -> date | None:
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

    def _money(self, figure: int, record: _Record) -> int:
        smallest = _SMALLEST.get(self.statements[-1].currency or "", CENT)
        return amount(str(figure), record.line) * smallest // UNIT

    def _trailer(self, record: _Record) -> None:
        (total, count), section = self.sections.pop(), _TRAILERS[record.code]
        stated = record.take() or "0"
        self.totals.append(Comparison.of_count(f"{section}'s control total", stated, total, record.line))
        if section != "account":
            record.take()  # the number of accounts or groups, which the count of records covers
        if stated := record.take():
            self.totals.append(
                Comparison.of_count(f"{section}'s number of records", stated, count, record.line)
            )


def read(path: Path, name: str) -> Reading:
    """Read every transaction detail, dated as its group is."""
    file, records = _File(), list(_records(read_text(path)))
    for record in records:
        file.add(record)
    if file.sections:
        raise DamageError(records[-1].line, "the file is cut short: it does not end with its 99 record")
    return bank_reading(name, "BAI2", file.statements, compare("Control totals", file.totals), file.left_out)


def _records(text: str) -> Iterator[_Record]:
    record = _Record(0, "", "")
    for number, line in enumerate(text.split("\n"), start=1):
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
                yield (record := _Record(number, part[:2], part[3:]))
