"""Map roles to headers, and see that a layout has what its kind needs."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.columns.accounts import name_of_code
from ledgertrace.books.tables.columns.money import choose_money
from ledgertrace.books.tables.columns.roles import assign_further_roles, assign_roles
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.refusals import quote, setting
from ledgertrace.books.tables.specification import Specification
from ledgertrace.books.tables.table import Table
from ledgertrace.books.tables.words import squash

_FEW_COMPANIES, _MANY_COMPANIES, _LEAST_ROWS_EACH = 12, 50, 10


def map_columns(
    table: Table, specification: Specification, known: Mapping[str, str] | None = None, *, guess: bool = True
) -> dict[str, str]:
    """Map roles to headers: as the auditor says, then as a vendor names them, then by guessing.

    `known` gives a role's headers with bars between them, best first. Without `guess`, only names and
    references are guessed.
    """
    known = known or {}
    chosen = {}
    for role, header in table.settings.columns.items():
        key = setting(table.file, "columns", role)
        if role not in specification.roles and role not in known:
            raise table.unusable(
                f'{key} is not a role in a book of the kind "{specification.kind}"',
                f"Use one of: {', '.join({**specification.roles, **known})}.",
            )
        if header and not table.find(header):
            raise table.unusable(
                f"{key} names {quote(header)}, which is not a header", f"Use one of: {table.headers}."
            )
        chosen[role] = header and (table.find(header) or "")
    for role, names in known.items():
        found = table.find(*names.split("|")) if names else ""
        if found is not None and (not found or found not in chosen.values()):
            chosen.setdefault(role, found)
    assign = partial(assign_roles if guess else assign_further_roles, table, specification)
    given, chosen = chosen, assign(chosen)
    if specification.kind in (Kind.JOURNAL, Kind.BANK) and "company" not in chosen:
        chosen = _with_own_companies(table, given, assign) or chosen
    if chosen.get("company") and "company" not in (*known, *table.settings.columns):
        # A column such as `entity_number` may number documents, which outnumber any group's companies.
        rows = table.cells(chosen["company"]).count()
        if table.variety(chosen["company"]) > max(_MANY_COMPANIES, rows / _LEAST_ROWS_EACH):
            del chosen["company"]
    if chosen.get("party_code") and "party" not in chosen and "party" in specification.roles:
        chosen |= name_of_code(table, chosen)
    order = list(table.columns)
    named = ((role, header) for role, header in chosen.items() if header)
    return dict(sorted(named, key=lambda item: order.index(item[1])))


def _with_own_companies(
    table: Table, given: dict[str, str], assign: Callable[[dict[str, str]], dict[str, str]]
) -> dict[str, str] | None:
    """Take a column such as `Company` for the client's own, where another column has more parties."""
    for name, column in table.columns.items():
        is_named_so = column.concepts - {"name"} == {"company"} or squash(name) in ("company", "companyname")
        if is_named_so and name not in given.values():
            chosen = assign(given | {"company": name})
            is_on_every_line = table.cells(name).count() >= table.cells(chosen.get("account") or name).count()
            if is_on_every_line and _party_count(table, chosen) > table.variety(name) > 1:
                return chosen
    return None


def _party_count(table: Table, chosen: dict[str, str]) -> int:
    """Count the parties in their column or, in a journal without one, estimate them from the descriptions."""
    if chosen.get("party") and (named := table.variety(chosen["party"])):
        return named
    if chosen.get("memo") and chosen.get("account"):
        return min(table.variety(chosen["memo"]) // _LEAST_ROWS_EACH, _FEW_COMPANIES)
    return 0


def complete_layout(table: Table, layout: Layout) -> Layout:
    """Choose among a layout's columns of money, and ask for any role that its kind needs and it lacks."""
    specification, columns, heading = layout.specification, layout.columns, layout.heading
    if specification.has_movements:
        columns = choose_money(table, columns, specification)
        if table.has_headings and not columns.keys() & {*specification.holders, "debit_account"}:
            heading = specification.holders[0]
    supplied = {role.split()[0] for role in columns} | {heading}
    for role, options in specification.needs.items():
        if not supplied & options:
            also = ", or debit and credit," if "debit" in options else ""
            raise table.unusable(
                f"no {role} column{also} was recognised among the headers {table.headers}",
                f"Name it with {setting(table.file, 'columns', role)} in the engagement file. If the "
                f'table is not of the kind "{layout.kind}", set {setting(table.file, "kind")}.',
                ("columns", role),
                table.columns,
            )
    return replace(layout, columns=columns, heading=heading)
