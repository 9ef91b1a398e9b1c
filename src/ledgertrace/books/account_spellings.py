"""One spelling for a ledger account that files give as `1010`, `0001010`, `1010 Checking` or `Checking`."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from ledgertrace.books.book import NAME, Kind, distinct
from ledgertrace.books.completeness.report import examples
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.source import Check, Reading

# A chart comes before a trial balance, since it may link the journal's numbers to the other's names.
_KINDS = (Kind.JOURNAL, Kind.CHART, Kind.TRIAL_BALANCE)
_CODE = r"\d[\d.-]{2,}"
_FORMS = (
    re.compile(r"(?P<code>\d[\d.-]*)(?P<name>)"),
    re.compile(rf"(?P<code>{_CODE})[ :\u00b7\u2013-]+(?P<name>[^\W\d].*)"),
    re.compile(rf"(?P<name>.+) \((?P<code>{_CODE})\)"),
)


class _CodeAndName(NamedTuple):
    """An account's code without leading zeros, and its name without case or punctuation. Either may be ''."""

    code: str
    name: str


def with_one_spelling(readings: list[Reading], engagement: Engagement) -> tuple[list[Reading], Engagement]:
    """Spell the accounts of every file, and those in the auditor's settings, as the latest journal does."""
    places = [n for n, each in enumerate(readings) if each.source.kind in _KINDS and each.records.height]
    if len(places) < 2:
        return readings, engagement
    places.sort(key=lambda n: (str(readings[n].source.last_date), readings[n].source.file), reverse=True)
    places.sort(key=lambda n: _KINDS.index(readings[n].source.kind))
    known: dict[str, _CodeAndName] = {}
    result, respelled = list(readings), dict[str, str]()
    for place in places:
        reading = readings[place]
        pairs = reading.records.select("account", "account_name").unique().drop_nulls("account")
        own = {cell: _spelling(cell, name) for cell, name in sorted(pairs.rows(), key=_named_last)}
        found = _found_among(own, known, is_journal=reading.source.kind is Kind.JOURNAL)
        for cell, spelling in own.items():
            code, name = known.get(found.get(cell, cell), spelling)
            known[found.get(cell, cell)] = _CodeAndName(code or spelling.code, name or spelling.name)
        result[place] = _respelled(reading, found) if found else reading
        respelled |= found
    return result, _in_settings(
        engagement, {cell: respelled[cell] for cell in respelled.keys() - known.keys()}
    )


def _in_settings(engagement: Engagement, respelled: dict[str, str]) -> Engagement:
    """Respell the settings. Where both spellings are given a class, the journal's stands."""
    classes = {respelled[cell]: given for cell, given in engagement.accounts.items() if cell in respelled}
    classes |= {cell: given for cell, given in engagement.accounts.items() if cell not in respelled}
    return engagement.model_copy(
        update={
            "accounts": classes,
            "own_accounts": [respelled.get(cell, cell) for cell in engagement.own_accounts],
            "statements": {name: respelled.get(cell, cell) for name, cell in engagement.statements.items()},
        }
    )


def _named_last(pair: tuple[str, str | None]) -> tuple[str, str]:
    return pair[0], pair[1] or ""


def _spelling(cell: str, name: str | None) -> _CodeAndName:
    code = cell if name and name != cell else ""
    if parts := next(filter(None, (form.fullmatch(cell) for form in _FORMS)), None):
        code, name = parts["code"], parts["name"] or name or ""
    return _CodeAndName(code.lstrip("0"), re.sub(r"[^\w:]", "", (cell if name is None else name).casefold()))


def _found_among(
    own: dict[str, _CodeAndName], known: dict[str, _CodeAndName], *, is_journal: bool
) -> dict[str, str]:
    """Pair a file's new accounts with those that it lacks, where each fits just one."""
    by_code, by_name = defaultdict(list), defaultdict(list)
    for cell in known.keys() - own.keys():
        by_code[known[cell].code].append(cell)
        by_name[known[cell].name.rpartition(":")[2]].append(cell)
    found = {}
    for cell in own.keys() - known.keys():
        code, name = own[cell]
        fits = by_code[code] if code else []
        if is_journal:  # another company's journal may use the code for something else
            fits = [each for each in fits if not (name and known[each].name) or known[each].name == name]
        if name and not fits:
            namesakes = by_name[name.rpartition(":")[2]]
            fits = [e for e in namesakes if not (code and known[e].code) and _is_path_to(name, known[e].name)]
        if len(fits) == 1:
            found[cell] = fits[0]
    uses = Counter(found.values())
    return {cell: other for cell, other in found.items() if uses[other] == 1}


def _is_path_to(name: str, other: str) -> bool:
    """Tell whether two names are the same, or one is the other with its parents, as in `Utilities:Gas`."""
    short, full = sorted((name, other), key=len)
    return full == short or full.endswith(f":{short}")


def _respelled(reading: Reading, found: dict[str, str]) -> Reading:
    listed = examples([f"{cell} is {other}" for cell, other in sorted(found.items())], "; ")
    detail = (
        f"Accounts that another file spells otherwise, and that take its spelling: {len(found):,}; {listed}."
    )
    reading.source.checks.append(Check(name="Accounts", outcome="note", detail=detail))
    used = distinct(reading.records["account"])
    spelled = pl.Series([found.get(cell, cell) for cell in used], dtype=NAME)
    # An account that went by its name keeps it as its name.
    names = pl.Series(
        [cell if _spelling(cell, None).name and cell in found else None for cell in used], dtype=NAME
    )
    account = pl.col("account")
    records = reading.records.with_columns(
        account.replace_strict(used, spelled, default=None, return_dtype=NAME),
        account_name=pl.coalesce(
            "account_name", account.replace_strict(used, names, default=None, return_dtype=NAME)
        ),
    )
    return replace(reading, records=records)
