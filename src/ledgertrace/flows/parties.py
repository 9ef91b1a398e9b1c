"""One name for each party, however the files spell it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from ledgertrace.books.book import NAME, Book, Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.flows import variants
from ledgertrace.flows.spelling import parse

# Codes tell parties apart only within one list: a firm may be both customer 17 and supplier 204.
_LISTS = {"receivable": "customers", "payable": "suppliers"}
# A column with more codes than this for the typical name numbers something other than parties.
_MOST_CODES = 3
_RARE = 4  # lines under the right spelling for each under a slip

SAME_WORDS = "the same but for case, punctuation or legal form"
CHOSEN = "listed under same_party in the engagement file"


@dataclass(frozen=True)
class Merge:
    """Spellings that were taken for one party, the files that use them, and why."""

    name: str
    spellings: tuple[str, ...]
    files: tuple[str, ...]
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class Parties:
    """The name that each spelling goes by. `by_code` holds the parties that only a code tells apart."""

    names: dict[str, str] = field(default_factory=dict)
    by_code: dict[tuple[str, str], str] = field(default_factory=dict)
    merges: tuple[Merge, ...] = ()

    def resolve(self, spellings: Iterable[str]) -> frozenset[str]:
        """Give the merged names of some spellings, with those of any namesakes."""
        wanted = {self.names.get(name, name) for name in spellings}
        namesakes = {name for (spelled, _), name in self.by_code.items() if self.names[spelled] in wanted}
        return frozenset(wanted | namesakes)

    def of(self, records: pl.DataFrame, column: str = "party") -> pl.Series:
        """Give a column of some records with its names merged."""
        spelled = records[column].cast(NAME)
        distinct = spelled.unique().drop_nulls()
        changed = {old: new for old in distinct if (new := self.names.get(old, old)) != old}
        merged = spelled
        if changed:
            targets = pl.Series([changed.get(name, name) for name in distinct], dtype=NAME)
            merged = spelled.replace_strict(distinct, targets, default=None, return_dtype=NAME)
        if not self.by_code or column != "party" or "party_code" not in records.columns:
            return merged
        code = pl.col("party_code").cast(NAME)
        if "entry_id" in records.columns:  # often only the customer's own line of an entry has the code
            code = pl.coalesce(
                code, pl.when(code.min() == code.max()).then(code.min()).over("entry_id", "party")
            )
        table = pl.DataFrame(
            [(*key, name) for key, name in self.by_code.items()],
            schema={"party": NAME, "party_code": NAME, "name": NAME},
            orient="row",
        )
        coded = records.select(spelled, code).join(
            table, ["party", "party_code"], "left", maintain_order="left"
        )
        return coded["name"].fill_null(merged).alias(column)


def merge_parties(books: Sequence[Book], engagement: Engagement) -> Parties:
    """Work out which spellings, in any of the books, are one party."""
    census = _Census(books, engagement)
    groups = _Groups(census, engagement.different_parties)
    names = {name: parse(name) for name in sorted(census.files)}
    for first, *others in engagement.same_party:
        for other in others:
            groups.join(other, [first], CHOSEN)

    by_key: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, spelling in names.items():
        by_key[spelling.key][spelling.form].append(name)
    for forms in by_key.values():
        for alike in forms.values():
            for at, name in enumerate(alike):
                any(groups.join(name, [other], SAME_WORDS) for other in alike[:at])
        # Alder Inc and Alder LLC are two companies unless one is a slip, and a plain Alder could be either.
        styled = sorted((alike[0] for form, alike in forms.items() if form), key=groups.size)
        for name in styled[:-1]:
            if groups.is_slip(name, styled[-1]):
                groups.join(name, styled[-1:], SAME_WORDS, unless_coded=True)
        for name in forms.get("", ()):
            groups.join(name, styled, SAME_WORDS)

    names = {name: spelling for name, spelling in names.items() if name not in census.labels}
    in_ledger = {groups.root(name) for name in census.in_ledger}
    loose = dict.fromkeys(name for name in names if groups.root(name) not in in_ledger)
    stripped = variants.without_bank_ids(names, loose, census.lines)
    names |= stripped
    for fits, reason in (
        (variants.same_words(names, stripped), "followed by a bank's reference"),
        (variants.rearranged(names, loose), "surname first"),
        (variants.truncated(names, loose), "cut short"),
    ):
        for name, others in fits:
            groups.join(name, others, reason, unless_coded=True)
    for fits, reason in (
        (variants.misspelled(names), "one letter differs"),
        (variants.with_initials(names), "an initial for the first name"),
    ):
        for name, others in fits:
            others = [other for other in others if len({"", names[name].form, names[other].form}) < 3]
            likely = [o for o in others if (name in loose and o not in loose) or groups.is_slip(name, o)]
            # Beside the name itself, a spelling may also be close to other slips for it.
            largest = max(map(groups.size, likely), default=0)
            if likely:
                rivals = [
                    o for o in others if _RARE * groups.size(o) > largest or len(names[name].words[0]) == 1
                ]
                groups.join(name, rivals, reason, unless_coded=True)
    return _named(groups, census)


class _Census:
    """Where each spelling is used, how often, and with which codes."""

    def __init__(self, books: Sequence[Book], engagement: Engagement) -> None:
        self.books = books
        self.files: dict[str, set[str]] = defaultdict(set)
        self.lines, self.in_ledger = Counter[str](), Counter[str]()
        self.codes: dict[str, Counter[tuple[object, str]]] = defaultdict(Counter)
        self.accounts: set[str] = set()
        self.labels: set[str] = set()  # names of series, entities and accounts, which nobody cuts short
        for book in books:
            for column in {"party", "payer"}.intersection(book.records.columns):
                self._count(book, column)
            if book.kind is Kind.BANK:
                self.accounts.update(book.records["account"].unique().drop_nulls())
            if "party_code" in book.records.columns and book.records["party_code"].count():
                self._count_codes(book)
        listed = [name for names in engagement.same_party for name in names]
        for name in (*listed, *engagement.related_parties, *engagement.own_accounts, *self.accounts):
            self.files.setdefault(name, set())

    def _count(self, book: Book, column: str) -> None:
        for name, file, lines in book.records.group_by(column, "file").len().iter_rows():
            if name is not None:
                self.files[name].add(file or "")
                self.lines[name] += lines
                if book.kind is not Kind.BANK and column == "party":
                    self.in_ledger[name] += lines
                if book.kind in (Kind.SERIES, Kind.EVENTS):
                    self.labels.add(name)

    def _count_codes(self, book: Book) -> None:
        role = pl.col("account_class") if book.kind is Kind.JOURNAL else pl.lit("")
        counts = book.records.group_by("party", "party_code", "company", role.alias("role")).len()
        counts = counts.drop_nulls(["party", "party_code"])
        typical = counts.group_by("party").agg(pl.n_unique("party_code"))["party_code"].median()
        if not isinstance(typical, float) or typical > _MOST_CODES:
            return
        for name, code, company, kept_in, lines in counts.iter_rows():
            if book.kind is not Kind.JOURNAL or kept_in in _LISTS:
                self.codes[name][(book.kind, company, kept_in), code] += lines

    @cached_property
    def owed(self) -> dict[str, int]:
        """What each spelling that has bills or payments owes the client, or is owed by it."""
        owed = Counter[str]()
        for book in self.books:
            if book.kind in (Kind.JOURNAL, Kind.RECEIVABLES, Kind.PAYABLES):
                is_kept = pl.col("account_class").is_in(list(_LISTS)) if book.kind is Kind.JOURNAL else True
                owed.update(
                    dict(
                        book.records.lazy()
                        .filter(is_kept)
                        .group_by("party")
                        .agg(pl.sum("amount"))
                        .collect()
                        .rows()
                    )
                )
        return owed


class _Groups:
    """Spellings joined so far, as a disjoint-set forest."""

    def __init__(self, census: _Census, different: list[list[str]]) -> None:
        self.census = census
        self.parent: dict[str, str] = {}
        self.members = {name: [name] for name in census.files}
        self.reasons: dict[str, set[str]] = defaultdict(set)
        self.apart = [*map(set, different), census.accounts]

    def root(self, name: str) -> str:
        while name in self.parent:
            name = self.parent[name]
        return name

    def size(self, name: str) -> int:
        return sum(self.census.lines[member] for member in self.members[self.root(name)])

    def is_slip(self, name: str, other: str) -> bool:
        """Tell whether a spelling is a clerk's slip for another, and not a party with an account of its own.

        A real account's payments clear its bills. A slip is rare, or holds payments of the other's bills.
        """
        owed = self.census.owed
        ours, theirs = ([owed[m] for m in self.members[self.root(n)] if m in owed] for n in (name, other))
        if ours and not sum(ours):
            return False
        size, other_size = self.size(name), self.size(other)
        return _RARE * size <= other_size or (sum(ours) * sum(theirs) < 0 and size <= other_size)

    def codes(self, root: str) -> dict[object, set[str]]:
        found = defaultdict(set)
        for member in self.members[root]:
            for kept_in, code in self.census.codes.get(member, ()):
                found[kept_in].add(code)
        return found

    def join(self, name: str, fits: list[str], reason: str, *, unless_coded: bool = False) -> bool:
        """Join a spelling to the party that it fits, if it fits only one and nothing keeps them apart."""
        roots = {self.root(other) for other in fits}
        own = self.root(name)
        if len(roots) != 1 or own in roots:
            return own in roots
        small, large = sorted([own, roots.pop()], key=lambda root: len(self.members[root]))
        if reason != CHOSEN and any(
            not names.isdisjoint(self.members[small]) and not names.isdisjoint(self.members[large])
            for names in self.apart
        ):
            return False
        if unless_coded and self.census.codes:
            ours, theirs = self.codes(small), self.codes(large)
            if any(ours[kept_in].isdisjoint(theirs[kept_in]) for kept_in in ours.keys() & theirs.keys()):
                return False
        self.parent[small] = large
        self.members[large] += self.members.pop(small)
        self.reasons[large] |= {reason, *self.reasons.pop(small, ())}
        return True


def _named(groups: _Groups, census: _Census) -> Parties:
    def commonest(spellings: Iterable[str]) -> str:
        def rank(name: str) -> tuple[object, ...]:
            usage = (name in census.accounts, census.in_ledger[name], census.lines[name])
            return (*usage, not name.isupper(), len(name), name)

        return max(spellings, key=rank)

    names, by_code, merges = {}, {}, []
    for root, members in groups.members.items():
        name = commonest(members) if len(members) > 1 else root
        names |= dict.fromkeys(members, name)
        lists = groups.codes(root).values() if census.codes and CHOSEN not in groups.reasons[root] else ()
        if rivals := {code for codes in lists if len(codes) > 1 for code in codes}:
            by_code |= {(member, code): f"{name} ({code})" for member in members for code in rivals}
        used = sorted(member for member in members if census.lines[member])
        if len(used) > 1:
            files = sorted({file for member in used for file in census.files[member]})
            merges.append(Merge(name, tuple(used), tuple(files), tuple(sorted(groups.reasons[root]))))
    return Parties(names, by_code, tuple(sorted(merges, key=lambda merge: merge.name)))
