"""One name for each party, however the files spell it."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from ledgertrace.books.book import NAME, Book, distinct
from ledgertrace.books.engagement import Engagement
from ledgertrace.flows import party_codes, variants
from ledgertrace.flows.census import Census
from ledgertrace.flows.groups import CHOSEN, RARE, Groups
from ledgertrace.flows.spelling import is_code, parse

SAME_WORDS = "the same but for case, punctuation or legal form"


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

    @cached_property
    def _has_merges(self) -> bool:
        return any(spelling != name for spelling, name in self.names.items())

    def resolve(self, spellings: Iterable[str]) -> frozenset[str]:
        """Give the merged names of some spellings, with those of any namesakes."""
        wanted = {self.names.get(name, name) for name in spellings}
        namesakes = {name for (spelled, _), name in self.by_code.items() if self.names[spelled] in wanted}
        return frozenset(wanted | namesakes)

    def of(self, records: pl.DataFrame, column: str = "party") -> pl.Series:
        """Give a column of some records with its names merged."""
        spelled = records[column].cast(NAME)
        merged = spelled
        if self._has_merges:
            used = distinct(spelled)
            targets = pl.Series([self.names.get(name, name) for name in used.to_list()], dtype=NAME)
            merged = spelled.replace_strict(used, targets, default=None, return_dtype=NAME)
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
    census = Census(books, engagement)
    groups = Groups(census, engagement.different_parties)
    names = {name: parse(name) for name in sorted(census.files)}
    for first, *others in engagement.same_party:
        for other in others:
            groups.join(other, [first], CHOSEN)
    _join_same_words(groups, names)
    if uncoded := party_codes.without_codes(census):
        groups.apart.append(set(uncoded))
        names |= uncoded
        _join_same_words(groups, names)
    for code, others in party_codes.named_elsewhere(census):
        groups.join(code, others, "its code in another file")
    _join_variants(groups, {name: parsed for name, parsed in names.items() if name not in census.labels})
    for name, others in party_codes.with_the_same_items(groups):
        groups.join(name, others, "the journal and the subledger hold the same items under them")
    return _named(groups, census)


def _join_same_words(groups: Groups, names: variants.Names) -> None:
    by_key = defaultdict(list)
    for name, spelling in names.items():
        by_key[spelling.key].append(name)
    for same_words in by_key.values():
        if len(same_words) > 1:
            _join_legal_forms(groups, {name: names[name].form for name in same_words})


def _join_legal_forms(groups: Groups, forms: dict[str, str]) -> None:
    """Join spellings that have the same words, given the legal form of each."""
    by_form = defaultdict(list)
    for name, form in forms.items():
        by_form[form].append(name)
    for alike in by_form.values():
        for at, name in enumerate(alike):
            for other in alike[:at]:
                if groups.join(name, [other], SAME_WORDS):
                    break
    # Alder Inc and Alder LLC are two companies unless they share an account. A plain Alder may be either.
    styled = [alike[0] for form, alike in by_form.items() if form]
    styled.sort(key=lambda name: (groups.is_booked(name), groups.size(name)))
    for name in styled[:-1]:
        only_at_bank = groups.is_booked(name) < groups.is_booked(styled[-1])
        if only_at_bank or groups.shares_an_account(name, styled[-1]):
            groups.join(name, styled[-1:], SAME_WORDS, unless_coded=True)
    for name in by_form[""]:
        groups.join(name, styled, SAME_WORDS)


def _join_variants(groups: Groups, names: variants.Names) -> None:
    census = groups.census
    # A loose spelling is one that no ledger uses, and so a bank's or the auditor's.
    in_ledger = {groups.root(name) for name in census.in_ledger}
    loose = dict.fromkeys(name for name in names if groups.root(name) not in in_ledger)
    reworded = variants.without_bank_wording(names, loose)
    names |= reworded
    stripped = variants.without_bank_ids(names, loose, census.lines)
    names |= stripped
    for fits, reason in (
        (variants.same_words(names, stripped), "followed by a bank's reference"),
        (variants.same_words(names, reworded), "after the bank's own wording"),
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
            if rivals := _slipped_from(groups, names, loose, name, others):
                groups.join(name, groups.likeliest(name, rivals), reason, unless_coded=True)


def _slipped_from(
    groups: Groups, names: variants.Names, loose: Container[str], name: str, near: list[str]
) -> list[str]:
    """Keep those of some near spellings that a name may stand for. Give none unless one is likely."""
    form, has_initial = names[name].form, len(names[name].words[0]) == 1
    near = [other for other in near if not form or names[other].form in ("", form)]
    likely = [
        other for other in near if (name in loose and other not in loose) or groups.is_slip(name, other)
    ]
    if not likely:
        return []
    # Beside the name itself, a spelling may also be close to other slips for it.
    largest = max(map(groups.size, likely))
    return [other for other in near if has_initial or RARE * groups.size(other) > largest]


def _best_spelling(spellings: Iterable[str], census: Census) -> str:
    """Prefer an own account's name, then the ledgers' commonest that is no code, then the fullest."""

    def rank(name: str) -> tuple[object, ...]:
        is_named = bool(census.in_ledger[name]) and not is_code(name)
        usage = (name in census.accounts, is_named, census.in_ledger[name], census.lines[name])
        return (*usage, not name.isupper(), len(name), name)

    return max(spellings, key=rank)


def _named(groups: Groups, census: Census) -> Parties:
    """Name each group. One that has several codes in one list is namesakes, whom their codes tell apart."""
    names, by_code, merges = {}, dict[tuple[str, str], str](), []
    for root, members in groups.members.items():
        if len(members) == 1 and len(census.codes.get(root, ())) < 2:
            names[root] = root
            continue
        name = _best_spelling(members, census)
        names |= dict.fromkeys(members, name)
        lists = groups.codes(root).values() if census.codes and CHOSEN not in groups.reasons[root] else ()
        if rivals := {code for codes in lists if len(codes) > 1 for code in codes}:
            by_code |= {(member, code): f"{name} ({code})" for member in members for code in rivals}
        used = sorted(member for member in members if census.lines[member])
        if len(used) > 1:
            files = sorted({file for member in used for file in census.files[member]})
            merges.append(Merge(name, tuple(used), tuple(files), tuple(sorted(groups.reasons[root]))))
    return Parties(names, by_code, tuple(sorted(merges, key=lambda merge: merge.name)))
