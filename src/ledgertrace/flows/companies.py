"""Which company each record belongs to: as a column says, or else as the files' contents show."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import PurePath

import polars as pl

from ledgertrace.books.book import Book, Kind, distinct
from ledgertrace.flows.parties import Parties
from ledgertrace.flows.spelling import parse

# The first of these that was supplied says what companies there are. Other books are placed among them.
_DECIDING = (Kind.JOURNAL, Kind.RECEIVABLES, Kind.PAYABLES, Kind.BANK)
_HALF = 0.5
_A_MONTH = 31  # days


@dataclass(frozen=True)
class _CompanyRecords:
    """The records of one book that must belong together: one company's, or one file's, or one account's."""

    book: Book
    company: str | None
    file: str
    records: pl.DataFrame


def by_company(books: Sequence[Book], parties: Parties) -> dict[str | None, list[Book]]:
    """Sort the books' records into companies. A client with one company has the one key None."""
    kind = next((kind for kind in _DECIDING if any(book.kind is kind for book in books)), None)
    deciding = [book for book in books if book.kind is kind]
    stated = {name for book in deciding for name in distinct(book.records["company"])}
    files = {name for book in deciding for name in book.records["file"].unique()}
    is_unstated = any(book.records["company"].has_nulls() for book in deciding)
    if len(stated) < 2 and (kind is not Kind.JOURNAL or len(files) < 2 or not is_unstated):
        return {None: list(books)}
    parts = [part for book in books if "company" in book.records.columns for part in _parts(book)]
    own = [part for part in parts if part.book.kind is kind]
    spelled = {parse(name)[1:3]: name for name in sorted(stated)}
    companies: dict[str, list[_CompanyRecords]] = defaultdict(list)
    for part in own:
        if part.company:
            companies[spelled[parse(part.company)[1:3]]].append(part)
    rest = [part for part in own if not part.company]
    if kind is Kind.JOURNAL:
        _join_renamed(companies, parties)
        rest = _add_journals(companies, rest, parties)
    if len(companies) < 2:
        return {None: list(books)}
    placed = {name: list(found) for name, found in sorted(companies.items())}
    marks = {name: _marks(found, parties) for name, found in placed.items()}
    for part in (*rest, *(part for part in parts if part.book.kind is not kind)):
        placed[_best_fit(part, marks, parties)].append(part)
    result: dict[str | None, list[Book]] = {name: _books(found) for name, found in placed.items()}
    if others := [book for book in books if "company" not in book.records.columns]:
        result[None] = others
    return result


def _parts(book: Book) -> list[_CompanyRecords]:
    by = ["company", "file", *(["account"] if book.kind is Kind.BANK else [])]
    found = book.records.partition_by(by, as_dict=True)
    return [_CompanyRecords(book, key[0], key[1] or "", found[key]) for key in sorted(found, key=str)]


def _books(parts: list[_CompanyRecords]) -> list[Book]:
    by_book: dict[tuple[Kind, str | None], list[_CompanyRecords]] = defaultdict(list)
    for part in parts:
        by_book[part.book.kind, part.book.currency].append(part)
    return [replace(own[0].book, records=pl.concat(p.records for p in own)) for own in by_book.values()]


@dataclass(frozen=True)
class _Journal:
    """What one journal file, or one company's lines in it, shows of whose books it is."""

    first: date
    last: date
    is_whole: bool
    parties: frozenset[str]
    banks: frozenset[str]
    main_bank: str | None
    numbers: pl.Series

    @classmethod
    def of(cls, records: pl.DataFrame, parties: Parties) -> "_Journal":
        classes = set(records["account_class"].unique())
        banks = (
            records.select("account", "account_class").filter(account_class="cash")["account"].drop_nulls()
        )
        first, last = records.select(first=pl.min("date"), last=pl.max("date")).row(0)
        return cls(
            first or date.min,
            last or date.min,
            {"cash", "revenue"} <= classes and bool({"expense", "payroll", "inventory"} & classes),
            frozenset(parties.names.get(name, name) for name in distinct(records["party"])),
            frozenset(banks.unique()),
            min(banks.mode(), default=None),
            records["entry"].unique().drop_nulls(),
        )

    def likeness(self, other: "_Journal") -> float:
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
        fewer = min(len(self.numbers), len(other.numbers))
        collide = self.numbers.is_in(other.numbers.implode()).sum() > _HALF * fewer
        if self.main_bank != other.main_bank and (
            self.main_bank in other.banks or other.main_bank in self.banks
        ):
            return collide and self.likeness(other) < _HALF
        return collide or (bool(self.parties and other.parties) and self.likeness(other) < _HALF)


def _join_renamed(companies: dict[str, list[_CompanyRecords]], parties: Parties) -> None:
    """Put a company under its later name, where one file takes up its banks and parties as another ends."""
    files = {name: {part.file for part in own} for name, own in companies.items()}
    if len({file for own in files.values() for file in own}) < 2:
        return
    journals = {
        name: _Journal.of(pl.concat(part.records for part in own), parties) for name, own in companies.items()
    }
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
    companies: dict[str, list[_CompanyRecords]], parts: list[_CompanyRecords], parties: Parties
) -> list[_CompanyRecords]:
    """Put each journal file with the company that it continues, or make it one. Give back partial ones."""
    files: dict[str, list[_CompanyRecords]] = defaultdict(list)
    for part in parts:
        files[part.file].append(part)

    def described(own: Iterable[_CompanyRecords]) -> _Journal:
        return _Journal.of(pl.concat(part.records for part in own), parties)

    known = {name: [described(own)] for name, own in companies.items()} if files else {}
    journals = {file: described(own) for file, own in files.items()}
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


def _marks(parts: list[_CompanyRecords], parties: Parties) -> tuple[pl.Series, set[str]]:
    """Give the amounts, the account balances among them, and the parties by which a company is known."""
    amounts, names = [], set[str]()
    for part in parts:
        records = part.records
        names.update(parties.names.get(name, name) for name in distinct(records["party"]))
        amounts.append(records["amount"].abs().unique())
        if part.book.kind is Kind.JOURNAL:
            amounts.append(records.group_by("account").agg(pl.sum("amount").abs())["amount"])
    return pl.concat(amounts).unique(), names


def _best_fit(part: _CompanyRecords, marks: dict[str, tuple[pl.Series, set[str]]], parties: Parties) -> str:
    if part.company and (same := [name for name in marks if parse(name).key == parse(part.company).key]):
        return part.company if part.company in same else same[0]
    amounts = part.records["amount"].abs().unique()
    spelled = distinct(part.records["party"]) if "party" in part.records.columns else ()
    names = {parties.names.get(name, name) for name in spelled}

    def fit(company: str) -> float:
        their_amounts, their_names = marks[company]
        by_amount = int(amounts.is_in(their_amounts.implode()).sum()) / len(amounts)
        return by_amount + len(names & their_names) / max(len(names), 1) / 2

    return max(marks, key=fit)
