"""Parties that one file knows by code and another by name."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations

import polars as pl

from ledgertrace.books.book import Book, Kind, distinct
from ledgertrace.flows.census import Census
from ledgertrace.flows.groups import Groups
from ledgertrace.flows.spelling import parse
from ledgertrace.flows.variants import Fits, Names

_LIST_OF = {Kind.RECEIVABLES: "receivable", Kind.PAYABLES: "payable", Kind.AGEING: "receivable"}
_CODE = r"[A-Za-z]{0,4}[-_]?\d{3,}"
_BESIDE_ITS_CODE = (
    re.compile(rf"(?P<code>{_CODE})[ :\u00b7\u2013-]+(?P<name>[^\W\d].+)"),
    re.compile(rf"(?P<name>.+) \((?P<code>{_CODE})\)"),
)
_A_HABIT = 3  # names
_A_MONTH = 31  # days


def without_codes(census: Census) -> Names:
    """Give the spellings such as `C1042 Alder Ltd` as their names, in a file that spells most parties so."""
    found = {}
    for spelling in filter(re.compile(r"\d{3}").search, census.in_ledger.keys() - census.labels):
        if parts := _BESIDE_ITS_CODE[0].fullmatch(spelling) or _BESIDE_ITS_CODE[1].fullmatch(spelling):
            found[spelling] = parts["code"].casefold(), parse(parts["name"])
    if len(found) < _A_HABIT:
        return {}
    coded, every = (
        Counter(file for name in names for file in census.files[name]) for names in (found, census.files)
    )
    owners = Counter(name.key for _, name in {(code, name) for code, name in found.values()})
    return {
        spelling: name
        for spelling, (_, name) in sorted(found.items())
        if owners[name.key] == 1 and any(2 * coded[file] > every[file] for file in census.files[spelling])
    }


def named_elsewhere(census: Census) -> Fits:
    """Find the bare codes that another file gives beside a name, among its customers or its suppliers."""
    books = [book for book in census.books if book.kind is Kind.JOURNAL or book.kind in _LIST_OF]
    if len({file for name in census.in_ledger for file in census.files[name]}) < 2 or not any(
        book.records["party_code"].count() for book in books
    ):
        return
    owners = defaultdict(list)
    lists: dict[str, set[str]] = defaultdict(set)
    for book in books:
        used = book.records.lazy().select("party", "party_code", list=_list(book)).unique()
        for name, code, kept_in in used.drop_nulls("party").collect().iter_rows():
            lists[name] |= {kept_in} - {None}
            if code != name and census.in_ledger[code]:
                owners[code].append((name, kept_in))
    for code, named in sorted(owners.items()) if owners and not _may_be_a_group(books) else ():
        if lists[code] <= {kept_in for _, kept_in in named}:
            yield code, sorted(name for name, kept_in in named if kept_in in lists[code] or not lists[code])


def _may_be_a_group(books: Sequence[Book]) -> bool:
    """Tell whether the books could be several companies', each with a customer 1001 of its own."""
    if any(len(distinct(book.records["company"])) > 1 for book in books):
        return True
    periods = [
        period
        for book in books
        if book.kind is Kind.JOURNAL
        for period in book.records.drop_nulls("date")
        .group_by("file")
        .agg(first=pl.min("date"), last=pl.max("date"))
        .select("first", "last")
        .rows()
    ]
    return any((min(a[1], b[1]) - max(a[0], b[0])).days > _A_MONTH for a, b in combinations(periods, 2))


def with_the_same_items(groups: Groups) -> Fits:
    """Find a name that only the journal uses and one that only a subledger does, for the same items."""
    sides = [
        [_accounts(book) for book in groups.census.books if book.kind in kinds]
        for kinds in ({Kind.JOURNAL}, {Kind.RECEIVABLES, Kind.PAYABLES})
    ]
    if not all(sides):
        return
    item = ["list", "date", "amount"]
    journal, subledger = (pl.concat(side).collect() for side in sides)
    ours, theirs = ({groups.root(name) for name in distinct(side["party"])} for side in (journal, subledger))
    if ours <= theirs or theirs <= ours:
        return
    twins = journal.unique(item, keep="none").join(subledger.unique(item, keep="none"), item)
    pairs, totals = Counter[tuple[str, str]](), Counter[str]()
    for name, other, items in twins.group_by("party", "party_right").len().iter_rows():
        pair = groups.root(name), groups.root(other)
        pairs[pair] += items
        totals.update(dict.fromkeys(pair, items))
    for pair, items in sorted(pairs.items()):
        name, other = pair
        # Two unrelated parties may have one equal sum on one day, but then they have other lines too.
        is_most = all(2 * items > totals[each] for each in pair) and (
            items > 1 or min(map(groups.size, pair)) <= 2
        )
        if is_most and name not in theirs and other not in ours:
            yield name, [other]


def _accounts(book: Book) -> pl.LazyFrame:
    """Give the lines of a book's customers and suppliers, each with the `list` that it is in."""
    return book.records.lazy().select("party", "date", pl.col("amount").abs(), list=_list(book)).drop_nulls()


def _list(book: Book) -> pl.Expr:
    """Say whether a line is on a customer's account or a supplier's. Any other is null."""
    if book.kind in _LIST_OF:
        return pl.lit(_LIST_OF[book.kind])
    kept_in = pl.col("account_class")
    return pl.when(kept_in.is_in(["receivable", "payable"])).then(kept_in).cast(pl.String)
