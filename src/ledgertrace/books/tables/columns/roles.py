"""Give each column its role in a kind of book, from the concepts in its header and what its cells hold."""

import re
from collections.abc import Iterator, Mapping

from ledgertrace.books.book import Kind
from ledgertrace.books.classes.types import section_of
from ledgertrace.books.descriptions import ENDS_IN_LEGAL_FORM
from ledgertrace.books.tables.specification import OTHER_CONCEPT_COST, HeaderRule, Specification
from ledgertrace.books.tables.table import LEAST_SHARE, SAMPLE_CELLS, Column, Table
from ledgertrace.books.tables.type_words import DIRECTIONS, RECEIVABLE_TYPES, SIDES, meaning
from ledgertrace.books.tables.words import parse

# These add to a rule's own cost. The cheapest matches are made first.
EMPTY_COST, UNREADABLE_COST = 25, 50
# A sample that names more entities than this is naming the other side.
MOST_OWN_ENTITIES = 4
# Whatever its header, a column names parties if this share of its cells end in a legal form.
LEAST_FIRMS_SHARE = 0.3
_OPEN_ITEMS = (Kind.RECEIVABLES, Kind.PAYABLES)
_DESCRIPTIVE = ("party", "vendor", "account_name", "memo", "reference", "cheque", "user")
_GUID = re.compile(r"(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")
_STATUS = re.compile(r"(?i)(umsatz )?(posted|booked|completed|pending|gebucht|vorgemerkt)")
_CONTROL_ACCOUNT = re.compile(r"(?i)receivable|payable|debtors|creditors")
_FIRM = re.compile(ENDS_IN_LEGAL_FORM)


def assign_roles(table: Table, specification: Specification, fixed: Mapping[str, str]) -> dict[str, str]:
    """Map roles to headers, around those that are already decided. A role that is fixed to "" stays empty."""
    chosen = dict(fixed)
    for *_, role, header in sorted(_matches(table, specification)):
        if role not in chosen and header not in chosen.values():
            chosen[role] = header
    return chosen


def assign_further_roles(
    table: Table, specification: Specification, fixed: Mapping[str, str]
) -> dict[str, str]:
    """Add the names and references that a client has joined to a vendor's fields.

    A vendor's table may have hundreds of fields, so only filled columns with plain headers count.
    """
    chosen = dict(fixed)
    for _, cost, *_, role, header in sorted(_matches(table, specification)):
        is_free = role not in chosen and header not in chosen.values()
        if is_free and role in _DESCRIPTIVE and cost < OTHER_CONCEPT_COST:
            chosen[role] = header
    return chosen


def _matches(
    table: Table, specification: Specification
) -> Iterator[tuple[int, int, int, int, int, str, str]]:
    """Give each possible pairing of a role and a header, after the keys that sort the best one first."""
    for position, column in enumerate(table.columns.values()):
        concepts, unknown = _concepts(column, specification.kind), parse(column.name)[1]
        for rank, (role, rule) in enumerate(specification.roles.items()):
            cost = rule.cost(concepts, unknown)
            if (
                cost is not None
                and (content_cost := _content_cost(column, role, rule, specification)) is not None
            ):
                priority = -1 if role == "date" else int(rule.is_spare)
                detail = len(set(column.sample)) if role == "memo" else 0  # of two, the one that says more
                yield priority, cost + content_cost, rank, -detail, position, role, column.name


def _concepts(column: Column, kind: Kind) -> frozenset[str]:
    """Add to a header what its cells make plain, as when `Cleared` holds dates or `Type` holds D and C."""
    concepts = column.concepts
    if column.dates >= LEAST_SHARE and (column.numbers < LEAST_SHARE or _holds_compact_dates(column)):
        return concepts | {"date"}
    if column.numbers >= LEAST_SHARE:
        is_signed_amount = {"debit", "credit"} <= concepts and len(set(column.sample)) > 2
        if is_signed_amount:
            return concepts - {"debit", "credit"} | {"amount"}
        return concepts | {"side"} if {"debit", "credit"} <= concepts else concepts
    is_card_type = "card" in concepts and not concepts & {"debit", "credit", "side", "transaction"}
    sides = set() if is_card_type else _meanings(column, SIDES + DIRECTIONS * (kind is Kind.BANK))
    is_one_mark = kind is Kind.BANK and sides and {cell.upper() for cell in column.sample} in ({"CR"}, {"DR"})
    if len(sides) == 2 or is_one_mark:
        return frozenset({"side", "debit", "credit"})
    if len(set(column.sample)) > MOST_OWN_ENTITIES and column.share(_FIRM.search) >= LEAST_FIRMS_SHARE:
        return frozenset({"party"}) if concepts <= {"name", "user", "line", "card"} else concepts - {"number"}
    if "type" not in concepts and column.share(_STATUS.fullmatch) == 1:
        return (
            concepts | {"status"}
            if concepts & {"status", "state", "changed", "matching"}
            else frozenset({"status"})
        )
    is_vague = concepts <= {"transaction", "event", "entry", "document"}
    if (
        kind in _OPEN_ITEMS
        and is_vague
        and {"invoice", "payment"} <= _meanings(column, RECEIVABLE_TYPES)
        and not column.share(re.compile(r"\d").search)
    ):
        return frozenset({"type"})
    return concepts | {"currency"} if "valuta" in concepts else concepts


def _holds_compact_dates(column: Column) -> bool:
    return (
        not column.concepts & {"number", "account"} and column.share(re.compile(r"(19|20)\d{6}$").match) == 1
    )


def _meanings(column: Column, patterns: tuple[tuple[str, str], ...]) -> set[str | None]:
    """Give what a column's cells mean, or nothing if many of them mean nothing."""
    if column.share(lambda cell: len(cell) < 30 and meaning(cell, patterns)) < 0.9:
        return set()
    return {meaning(cell, patterns) for cell in column.sample} - {None}


def _content_cost(column: Column, role: str, rule: HeaderRule, specification: Specification) -> int | None:
    """Give the cost of a column's cells in a role, or None if they rule it out."""
    if not column.sample:
        return EMPTY_COST
    if rule.holds in ("name", "text"):
        is_internal = role == "account" and column.share(_GUID.fullmatch) >= LEAST_SHARE
        is_internal |= role == "account_type" and not any(map(section_of, set(column.sample)))
        return EMPTY_COST * is_internal if _suits_label(column, role, specification) else None
    kind = specification.kind
    has_periods = specification.has_periods and (kind is not Kind.EVENTS or column.numbers < LEAST_SHARE)
    dates = column.periods if has_periods else column.dates
    if (dates if rule.holds == "date" else column.numbers) < LEAST_SHARE:
        # If the column is plainly named, reading it will say which cell is wrong.
        is_plain = role in ("date", "amount", "debit", "credit") and column.concepts == {role}
        return UNREADABLE_COST if is_plain else None
    # Under "Invoice" or "Receipt", numbers without cents are those of the documents.
    is_document = column.concepts <= {"invoice", "receipt", "payment", "in"} and not column.is_money
    is_singular = column.name.lower().endswith(
        ("invoice", "receipt", "payment", "deposit", "ung", "ure", "ura")
    )
    return None if rule.holds == "money" and kind in _OPEN_ITEMS and is_document and is_singular else 0


def _suits_label(column: Column, role: str, specification: Specification) -> bool:
    if column.is_money and role not in ("state", "account", "entry"):  # these may be coded as in 1200.10
        return False
    if role == "state" and len(set(column.sample)) == SAMPLE_CELLS:  # the events' own numbers
        return False
    if role in ("memo", "account_name", "currency", "type", "entry_type"):
        return column.numbers < LEAST_SHARE
    if role == "party_code" and column.share(_CONTROL_ACCOUNT.search) >= LEAST_SHARE:
        return False
    if role in ("entry", "invoice", "applied_to", "receipt"):
        return column.share(re.compile(r"\d").search) > 1 - LEAST_SHARE
    is_ours = "company" in column.concepts or column.concepts == {"local"}
    if is_ours and role in ("party", "company") and "company" in specification.roles:
        # An "entity" or a "company" is one of ours, or one of many others.
        is_others = len(set(column.sample)) > MOST_OWN_ENTITIES and "number" not in column.concepts
        return is_others == (role == "party") or (role == "party" and "party" in specification.needs)
    return True
