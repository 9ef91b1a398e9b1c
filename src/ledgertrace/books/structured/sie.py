"""The Swedish SIE format, type 4: one item a line, each a `#LABEL` and its fields."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.structured.fields import MAX_LINE, DamageError, amount, day, read_lines
from ledgertrace.books.structured.ledgers import AccountBalances, Entry, EntryLine, LedgerFile

SIGNATURE = re.compile(r"\A\s*#(?:FLAGGA\s+\"?[01]|SIETYP\s|FORMAT\s+\"?PC8)")

_ENCODINGS = ["utf_8", "cp437"]
_QUOTED = r'"(?:\\.|[^"\\])*+"'
_FIELD = re.compile(rf'{_QUOTED}|\{{(?:{_QUOTED}|[^}}"])*+\}}|[^\s{{]+')
# The dimensions that the format reserves for these.
_CUSTOMER, _SUPPLIER, _INVOICE = "8", "9", "10"
# An added line is followed by an ordinary one that repeats it.
_NOT_POSTED = {"#BTRANS": "removed from its entry", "#RTRANS": "repeated by the next line"}
_IF_EMPTY = (
    "this SIE file holds balances or lists but no entries, as is the case with types 1 to 3",
    "Ask for an export of type 4 (SIE 4E).",
)


class _Voucher(NamedTuple):
    entry: Entry
    memo: str | None
    postings: list[EntryLine]


def read(path: Path, _: FileSettings) -> LedgerFile:
    """Read every voucher, and the balances of the current year."""
    ledger = LedgerFile("SIE 4", _IF_EMPTY, currency="SEK")
    voucher: _Voucher | None = None
    balances: dict[str, dict[str, int]] = defaultdict(dict)
    checksums = number = 0
    for number, text in read_lines(path, _encoding(path)):
        label, *fields = [*_fields(text), *[""] * 8]
        if (label == "#VER" and voucher) or (label in ("#TRANS", "}") and not voucher):
            raise DamageError(number, "this line is out of place, so part of the file is missing")
        if label == "#VER":
            series, serial, date, memo, _registered, user = fields[:6]
            entry = Entry(
                f"{series} {serial}".strip() if serial else None,
                day(date, number),
                series or None,
                user or None,
            )
            voucher = _Voucher(entry, memo or None, [])
        elif label == "#TRANS" and voucher:
            voucher.postings.append(_posting(number, fields, voucher.memo))
        elif label == "}" and voucher:
            ledger.add(voucher.entry, voucher.postings)
            voucher = None
        elif label in ("#IB", "#UB", "#RES") and fields[0] == "0":  # opening, closing and result of this year
            balances[fields[1]] |= {label: amount(fields[2], number), "line": number}
        else:
            checksums += label == "#KSUMMA"
            _read_header_item(ledger, number, label, fields)
    if voucher or checksums == 1:  # a file that announces a checksum ends with it
        raise DamageError(number, "the file is cut short")
    if any(stated.keys() & {"#UB", "#RES"} for stated in balances.values()):
        for account in sorted({*balances, *filter(None, ledger.net)}):  # a balance of zero may be left out
            stated = balances[account]
            closing = stated.get("#UB", stated.get("#RES", 0))
            ledger.balances[account] = AccountBalances(stated.get("#IB", 0), closing, stated.get("line", 1))
    return ledger


def _encoding(path: Path) -> str:
    """The format prescribes code page 437, but newer systems write UTF-8. The names come first in a file."""
    with path.open("rb") as file:
        start = file.read(2**20) + file.readline(MAX_LINE)
    matches = from_bytes(start, cp_isolation=_ENCODINGS, threshold=1)
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default="cp437")


def _fields(text: str) -> list[str]:
    found = _FIELD.findall(text)
    return [field[1:-1].replace('\\"', '"').strip() if field[0] == '"' else field for field in found]


def _read_header_item(ledger: LedgerFile, number: int, label: str, fields: list[str]) -> None:
    if label == "#KONTO" and fields[1]:
        ledger.accounts[fields[0]] = fields[1]
    elif label == "#OBJEKT" and fields[0] in (_CUSTOMER, _SUPPLIER) and fields[2]:
        ledger.parties[f"{fields[0]} {fields[1]}"] = fields[2]
    elif label == "#FNAMN":
        ledger.company = fields[0] or None
    elif label == "#VALUTA":
        ledger.currency = fields[0] or ledger.currency
    elif label in _NOT_POSTED:
        ledger.left_out[_NOT_POSTED[label]].append(number)


def _posting(number: int, fields: list[str], memo: str | None) -> EntryLine:
    account, objects, figure, _date, text = fields[:5]
    if not objects.startswith("{"):
        raise DamageError(number, "a #TRANS line lacks its list of objects")
    pairs = _fields(objects[1:-1])
    tags = dict(zip(pairs[::2], pairs[1::2], strict=False))
    role = next((role for role in (_CUSTOMER, _SUPPLIER) if tags.get(role)), None)
    units = amount(figure, number)
    return EntryLine(
        number,
        account or None,
        max(units, 0),
        max(-units, 0),
        party=role and f"{role} {tags[role]}",
        party_code=role and tags[role],
        reference=tags.get(_INVOICE) or None,
        memo=text or memo,
    )
