"""Which company each record belongs to: as a column says, or else as the files' contents show."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import PurePath
from typing import NamedTuple

import polars as pl

from ledgertrace.books.book import Book, Kind, distinct
from ledgertrace.flows.parties import Parties
from ledgertrace.flows.parts import Part, books_of
from ledgertrace.flows.spelling import parse

# The first of these that was supplied says what companies there are. Other books are placed among them.
_DECIDING = (Kind.JOURNAL, Kind.RECEIVABLES, Kind.PAYABLES, Kind.BANK)
_HALF = 0.5
_A_MONTH = 31  # days


@dataclass(eq=False)
class _CompanyPart(Part):
    """The records of one file, or of one bank account in it, that state one company or none."""

    company: str | None
    file: str


class _Marks(NamedTuple):
    """What a company is known by."""

    amounts: pl.Series  # of its records, and of its accounts' balances
    parties: set[str]


def by_company(books: Sequence[Book], parties: Parties) -> dict[str | None, list[Book]]:
    """Sort the books' records into companies. A client with one company has the one key None."""
    kind = next((kind for kind in _DECIDING if any(book.kind is kind for book in books)), None)
    if not _may_hold_several([book for book in books if book.kind is kind]):
        return {None: list(books)}
    parts = [part for book in books if "company" in book.records.columns for part in _parts(book)]
    deciding = [part for part in parts if part.book.kind is kind]
    companies = _stated_companies(deciding)
    unplaced = [part for part in deciding if not part.company]
    if kind is Kind.JOURNAL:
        _join_renamed(companies, parties)
        unplaced = _add_journals(companies, unplaced, parties)
    if len(companies) < 2:
        return {None: list(books)}
    marks = {name: _marks(companies[name], parties) for name in sorted(companies)}
    for part in (*unplaced, *(part for part in parts if part.book.kind is not kind)):
        companies[_best_fit(part, marks, parties)].append(part)
    result: dict[str | None, list[Book]] = {name: books_of(companies[name]) for name in marks}
    if others := [book for book in books if "company" not in book.records.columns]:
        result[None] = others
    return result


def _may_hold_several(books: list[Book]) -> bool:
    """Tell whether some books state several companies, or are several journal files that do not all say."""
    stated = {name for book in books for name in distinct(book.records["company"])}
    files = {name for book in books if book.kind is Kind.JOURNAL for name in book.records["file"].unique()}
    return len(stated) > 1 or (len(files) > 1 and any(book.records["company"].has_nulls() for book in books))


def _parts(book: Book) -> list[_CompanyPart]:
    by = ["company", "file", *(["account"] if book.kind is Kind.BANK else [])]
    found = book.records.partition_by(by, as_dict=True)
    return [
        _CompanyPart(book, found[key], book.currency, company=key[0], file=key[1] or "")
        for key in sorted(found, key=str)
    ]


def _stated_companies(parts: list[_CompanyPart]) -> dict[str, list[_CompanyPart]]:
    """Gather the parts that state a company. Spellings with the same words and legal form are one."""
    spellings = {part.company: parse(part.company) for part in parts if part.company}
    names = {(spelling.key, spelling.form): name for name, spelling in sorted(spellings.items())}
    companies = defaultdict(list)
    for part in parts:
        if part.company:
            spelling = spellings[part.company]
            companies[names[spelling.key, spelling.form]].append(part)
    return companies


@dataclass(frozen=True)
class _Journal:
    """What one journal file, or one company's lines in it, shows of whose books it is."""

    first: date
    last: date
    is_whole: bool  # it has cash, revenue and costs, as a single daybook has not
    parties: frozenset[str]
    banks: frozenset[str]
    main_bank: str | None
    entry_numbers: pl.Series

    @classmethod
    def of(cls, parts: list[_CompanyPart], parties: Parties) -> "_Journal":
        records = pl.concat(part.records for part in parts)
        classes = set(records["account_class"].unique())
        banks = records["account"].filter(records["account_class"] == "cash").drop_nulls()
        first, last = records.select(first=pl.min("date"), last=pl.max("date")).row(0)
        return cls(
            first or date.min,
            last or date.min,
            {"cash", "revenue"} <= classes and bool({"expense", "payroll", "inventory"} & classes),
            frozenset(_parties_in(records, parties)),
            frozenset(banks.unique()),
            min(banks.mode(), default=None),
            records["entry"].unique().drop_nulls(),
        )

    def likeness(self, other: "_Journal") -> float:
        """Give the share of the shorter list of parties that is also in the longer."""
        return len(self.parties & other.parties) / max(min(len(self.parties), len(other.parties)), 1)

    def is_continued_by(self, other: "_Journal") -> bool:
        return self.last < other.first and self.main_bank in other.banks and self.likeness(other) > _HALF

    def rivals(self, other: "_Journal") -> bool:
        """Tell whether two journals are whole sets of books for the same time, and so of two companies.

        One company's daybooks also cover the same time. But each holds only part of its business, or they
        share its customers and one run of entry numbers, or each posts transfers to the other's bank.
        """
        shared = (min(self.last, other.last) - max(self.first, other.first)).days
        shorter = min((one.last - one.first).days for one in (self, other))
        if shared <= _HALF * shorter or not (self.is_whole and other.is_whole):
            return False
        fewer = min(len(self.entry_numbers), len(other.entry_numbers))
        numbers_collide = self.entry_numbers.is_in(other.entry_numbers.implode()).sum() > _HALF * fewer
        if self.main_bank != other.main_bank and (
            self.main_bank in other.banks or other.main_bank in self.banks
        ):
            return numbers_collide and self.likeness(other) < _HALF
        return numbers_collide or (bool(self.parties and other.parties) and self.likeness(other) < _HALF)


def _join_renamed(companies: dict[str, list[_CompanyPart]], parties: Parties) -> None:
    """Put a company under its later name, where one file takes up its banks and parties as another ends."""
    files = {name: {part.file for part in own} for name, own in companies.items()}
    if len({file for own in files.values() for file in own}) < 2:
        return
    journals = {name: _Journal.of(own, parties) for name, own in companies.items()}
    for name, journal in sorted(journals.items(), key=lambda pair: (pair[1].last, pair[0])):
        heirs = [
            heir
            for heir, later in journals.items()
            if journal.is_continued_by(later) and files[name].isdisjoint(files[heir])
        ]
        if heirs:
            first = min(journals[heir].first for heir in heirs)
            heirs = [heir for heir in heirs if (journals[heir].first - first).days < _A_MONTH]
            heir = max(sorted(heirs), key=lambda heir: journal.likeness(journals[heir]))
            companies[heir] += companies.pop(name)


def _add_journals(
    companies: dict[str, list[_CompanyPart]], parts: list[_CompanyPart], parties: Parties
) -> list[_CompanyPart]:
    """Put each journal file with the company that it continues, or make it one. Give back partial ones."""
    files: dict[str, list[_CompanyPart]] = defaultdict(list)
    for part in parts:
        files[part.file].append(part)
    known = {name: [_Journal.of(own, parties)] for name, own in companies.items()} if files else {}
    journals = {file: _Journal.of(own, parties) for file, own in files.items()}
    partial = []
    for file, journal in sorted(journals.items(), key=lambda pair: (pair[1].first, pair[0])):
        if not journal.is_whole:
            partial += files[file]
            continue
        open_to = [name for name, own in known.items() if not any(map(journal.rivals, own))]
        name = max(open_to, key=lambda name: max(map(journal.likeness, known[name])), default=None)
        name = name or (file if _stem(file) in known else _stem(file))
        known.setdefault(name, []).append(journal)
        companies[name] += files[file]
    return partial


def _stem(file: str) -> str:
    return PurePath(file).with_suffix("").as_posix() if file else "journal"


def _parties_in(records: pl.DataFrame, parties: Parties) -> set[str]:
    return {parties.names.get(name, name) for name in distinct(records["party"])}


def _marks(parts: list[_CompanyPart], parties: Parties) -> _Marks:
    amounts, names = [], set[str]()
    for part in parts:
        records = part.records
        names |= _parties_in(records, parties)
        amounts.append(records["amount"].abs().unique())
        if part.book.kind is Kind.JOURNAL:
            amounts.append(records.group_by("account").agg(pl.sum("amount").abs())["amount"])
    return _Marks(pl.concat(amounts).unique(), names)


def _best_fit(part: _CompanyPart, marks: dict[str, _Marks], parties: Parties) -> str:
    """Give the company that a part names, or else the one that shares most of its amounts and parties."""
    if part.company and (same := [name for name in marks if parse(name).key == parse(part.company).key]):
        return part.company if part.company in same else same[0]
    amounts = part.records["amount"].abs().unique()
    names = _parties_in(part.records, parties) if "party" in part.records.columns else set()

    def fit(company: str) -> float:
        their_amounts, their_names = marks[company]
        by_amount = int(amounts.is_in(their_amounts.implode()).sum()) / len(amounts)
        return by_amount + len(names & their_names) / max(len(names), 1) / 2

    return max(marks, key=fit)
