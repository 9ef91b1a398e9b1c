"""One name for a bank account that one file calls by its IBAN, another by its number and a third `xx1234`."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import combinations

import polars as pl

from ledgertrace.books.book import NAME, Kind, distinct
from ledgertrace.books.completeness.overlap import LEAST_SHARED, is_unnamed
from ledgertrace.books.source import Check, Reading

_MASKED = 4  # digits that a masked number shows, always the last
_WHOLE = 6  # digits; so many may also stand before an IBAN's closing check digits
_LEAST_AMOUNTS = 10  # two accounts may share their fees and standing orders, but not this many amounts


@dataclass(frozen=True)
class _BankAccount:
    name: str
    numbers: tuple[str, ...]  # the runs of digits in its name
    words: frozenset[str]  # such as "savings"
    files: frozenset[str]
    currencies: frozenset[str]
    first: date
    last: date
    lines: pl.DataFrame

    @property
    def digits(self) -> str:
        return "".join(self.numbers)

    @cached_property
    def marks(self) -> frozenset[int]:
        return frozenset(self.lines.select("date", "amount").hash_rows().to_list())


def with_one_name(readings: list[Reading], chosen: Collection[str]) -> list[Reading]:
    """Give each bank account one name in all the files: one that the auditor has `chosen`, or the fullest."""
    named = [each for each in readings if _is_statement(each) and not is_unnamed(each)]
    if len(named) < 2:
        return readings
    lines = pl.concat(each.records.select("account", "file", "currency", "date", "amount") for each in named)
    accounts = [_account(part) for part in lines.drop_nulls(["account", "date"]).partition_by("account")]
    names: dict[str, str] = {}
    for group in _groups(accounts):
        kept = max(group, key=lambda one: (one.name in chosen, len(one.digits), one.name))
        names |= {one.name: kept.name for one in group if one is not kept}
    return [_renamed(each, names) if names and _is_statement(each) else each for each in readings]


def _is_statement(reading: Reading) -> bool:
    return reading.source.kind is Kind.BANK and reading.records.height > 0


def _account(lines: pl.DataFrame) -> _BankAccount:
    name = lines["account"][0]
    first, last = lines.select(first=pl.min("date"), last=pl.max("date")).row(0)
    numbers = re.findall(r"\d+", re.sub(r"(?<=\d)[ .-](?=\d)", "", name))
    words = re.findall(r"\b(?!x+\b)[^\W\d]{4,}\b", name.lower())
    files, currencies = (frozenset(distinct(lines[column])) for column in ("file", "currency"))
    return _BankAccount(name, tuple(numbers), frozenset(words), files, currencies, first, last, lines)


def _groups(accounts: list[_BankAccount]) -> list[list[_BankAccount]]:
    """Give the sets of names that all fit each other, and nothing else. `xx1234` may fit two accounts."""
    fits: dict[str, set[str]] = defaultdict(set)
    for one, other in combinations(accounts, 2):
        if _are_one(one, other):
            for name in (one.name, other.name):
                fits[name] |= {one.name, other.name}
    groups = {frozenset(names) for names in fits.values() if all(fits[name] == names for name in names)}
    return [[one for one in accounts if one.name in names] for names in groups]


def _are_one(one: _BankAccount, other: _BankAccount) -> bool:
    """Tell by the numbers unless the lines contradict them, and by the lines where a name has no number."""
    if one.files & other.files or (
        one.currencies and other.currencies and one.currencies != other.currencies
    ):
        return False
    has_numbers = min(len(one.digits), len(other.digits)) >= _MASKED
    if has_numbers and not (_is_short_for(one, other) or _is_short_for(other, one)):
        return False
    if not has_numbers and len(one.marks & other.marks) < _LEAST_AMOUNTS:  # a quick answer for most pairs
        return False
    # Either file may hold just part of the day on which it starts or ends.
    is_shared = pl.col("date").is_between(max(one.first, other.first), min(one.last, other.last), "none")
    ours, theirs = (
        Counter(each.lines.filter(is_shared).select("date", "amount").iter_rows()) for each in (one, other)
    )
    both = ours & theirs
    if both.total() < LEAST_SHARED * max(ours.total(), theirs.total()):
        return False
    return has_numbers or len({amount for _, amount in both}) >= _LEAST_AMOUNTS


def _is_short_for(short: _BankAccount, full: _BankAccount) -> bool:
    if short.words and full.words and short.words.isdisjoint(full.words):
        return False
    *bank, number = short.numbers
    if len(whole := number.lstrip("0")) >= _WHOLE:
        is_iban = re.match(r"[A-Z]{2}\d\d", full.name) is not None
        is_found = full.digits.endswith(whole) or (is_iban and full.digits[:-2].endswith(whole))
    else:
        is_found = len(number) >= _MASKED and full.digits.endswith(number)
    return is_found and all(code in full.digits for code in bank)


def _renamed(reading: Reading, names: dict[str, str]) -> Reading:
    for name in sorted(names.keys() & set(distinct(reading.records["account"]))):
        detail = f"Its account {name} is taken as the one that another file calls {names[name]}."
        reading.source.checks.append(Check(name="Account", outcome="note", detail=detail))
    # A transfer has the other account as its party.
    columns = pl.col("account", "party").cast(pl.String).replace(names).cast(NAME)
    return replace(reading, records=reading.records.with_columns(columns))
