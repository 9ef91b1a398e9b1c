"""The rows of the sheets that share a layout, on their way to becoming records."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import polars as pl

from ledgertrace.books.book import NAME
from ledgertrace.books.completeness.report import flag
from ledgertrace.books.question import OpenQuestionError
from ledgertrace.books.source import Check, LeftOut
from ledgertrace.books.tables.layout import Layout, headers
from ledgertrace.books.tables.loading import SCRATCH, holds, load
from ledgertrace.books.tables.refusals import place, quote
from ledgertrace.books.tables.table import Table
from ledgertrace.errors import InputError

# What databases and NetSuite write in an empty cell.
_NO_NAME = {"", "NULL", "- None -"}
_FORMATTED_CODE = re.compile(r"\d+\.0|\d{1,3}(,\d{3})*")
_UNTIDY = r"^[ =]| $|[^ -~]|^(NULL|- None -)?$"
_SPACES = re.compile(r"[\t\n\r\u00a0\u202f]+")


@dataclass
class Rows:
    """`frame` starts as `loading.load` gives it. A row with a `reason` is not a record."""

    tables: list[Table]
    layout: Layout
    frame: pl.DataFrame = field(init=False)
    date_order: str | None = None
    number_style: str | None = None
    types: dict[str, str] = field(default_factory=dict)
    left_out: list[LeftOut] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.file, self.settings = self.tables[0].file, self.tables[0].settings
        self.frame = pl.concat(
            (load(table, self.layout) for table in self.tables), how="diagonal", rechunk=False
        )
        self._replace_columns(pl.Series.rechunk)  # or Polars would do it later, to all columns at once
        for table in self.tables:
            self.checks += table.grid.checks
            if not table.header.line:
                detail = f"The file has no header. By their contents, its columns are {headers(table)}."
                self.checks.append(Check(name="Header", outcome="note", detail=detail))
            if table.above:
                lines = [row.line for row in table.above]
                self.left_out.append(LeftOut(reason="above the header", lines=lines, sheet=table.grid.sheet))
        for role in self.roles("name"):
            names = self.values(role)
            # A spreadsheet that takes codes for numbers rewrites all of them in one way.
            if role != "state" and all(map(_FORMATTED_CODE.fullmatch, map(str.strip, names))):
                self.respell(role, lambda code: code.strip().removesuffix(".0").replace(",", ""))
            elif pl.Series(names, dtype=pl.String).str.contains(_UNTIDY).any():
                self.respell(role, _tidy)
            self.unify(role)

    def roles(self, *contents: str) -> list[str]:
        """List the roles whose columns are read in some ways."""
        return [role for role in self.layout.columns if holds(self.layout, role) in contents]

    def has(self, *roles: str) -> bool:
        """Tell whether the frame has all of some columns."""
        return set(roles) <= set(self.frame.columns)

    def first(self, *roles: str) -> pl.Expr:
        """Give the first filled cell among whichever of some columns the frame has."""
        present = [role for role in roles if self.has(role)]
        return pl.coalesce(present) if present else pl.lit(None)

    def set(self, **columns: pl.Expr | pl.Series) -> None:
        """Add or replace columns."""
        self.frame = self.frame.with_columns(**columns)

    def values(self, role: str) -> list[str]:
        """List a column's distinct values, in order."""
        return self.frame[role].unique().drop_nulls().cast(pl.String).sort().to_list()

    def mapped(self, role: str, mapping: dict[str, Any], dtype: pl.DataType) -> pl.Series:
        """Look up each cell of a categorical column, giving null for those that a mapping lacks."""
        column = self.frame[role]
        codes = pl.Series(list(mapping), dtype=column.dtype).to_physical()
        cells = column.to_physical()
        positions = np.full(int(pl.concat([codes, cells]).to_frame().max().item() or 0) + 1, len(mapping))
        positions[codes.to_numpy()] = np.arange(len(mapping))
        return pl.Series(role, [*mapping.values(), None], dtype=dtype).gather(positions).gather(cells)

    def says(self, role: str, pattern: str) -> pl.Expr:
        """Tell where a column matches a pattern in any case, testing each distinct name once."""
        if self.frame[role].dtype == pl.String:
            return pl.col(role).str.contains(f"(?i){pattern}").fill_null(False)
        names = self.frame[role].unique().drop_nulls()
        found = names.filter(names.cast(pl.String).str.contains(f"(?i){pattern}"))
        return pl.col(role).is_in(found.implode()).fill_null(False) if len(found) else pl.lit(False)

    def respell(self, role: str, change: Callable[[str], str | None], source: str | None = None) -> None:
        """Rewrite a column of names, or make it from another, working on each distinct name once."""
        changed = {name: change(name) for name in self.values(source or role)}
        if source or any(old != new for old, new in changed.items()):
            self.set(**{role: self.mapped(source or role, changed, NAME)})

    def unify(self, role: str) -> None:
        """Give names that differ only by case, spacing or the kind of apostrophe their commonest spelling."""
        name = pl.col(role).cast(pl.String)
        plain = (
            name.str.to_lowercase().str.replace_all(r"\s+", " ").str.replace_all("[\u2018\u2019\u00b4`]", "'")
        )
        key = pl.when(name.str.len_chars() > 1).then(plain).otherwise(name)  # "a" and "A" may be two codes
        if self.frame.select(pl.col(role).unique()).select(key.is_duplicated().any()).item():
            counts = self.frame[role].drop_nulls().value_counts(name="count")
            spelled = counts.sort("count", name, descending=[True, False]).select(
                name, to=name.first().over(key)
            )
            self.respell(role, dict(spelled.iter_rows()).get)

    def leave_out(self, where: pl.Expr, reason: str, gap: str | None = None) -> None:
        """Give a reason to rows that have none yet. With `gap`, also raise them with the auditor."""
        found = self.frame.select(where.fill_null(False) & pl.col("reason").is_null()).to_series()
        if found.any():
            self.set(reason=pl.when(found).then(pl.lit(reason, SCRATCH)).otherwise("reason"))
            if gap:
                self.report(found, "Rows left out", "gap", gap)

    def report(
        self, where: pl.Expr | pl.Series, name: str, outcome: Literal["gap", "note"], detail: str
    ) -> None:
        """Add a check on some rows, if there are any. `{count}` in the detail becomes their number."""
        found = self.frame.select(pl.col("sheet", "line").filter(where))
        for (sheet,), part in found.group_by("sheet", maintain_order=True):
            text = detail.replace("{count}", f"{part.height:,}") + (
                f" See sheet {quote(str(sheet))}." if sheet else ""
            )
            self.checks.append(flag(name, outcome, text, part["line"]))

    def refuse(
        self,
        where: pl.Expr,
        role: str,
        cause: str,
        remedy: str,
        key: tuple[str, ...] = (),
        choices: Iterable[str] = (),
    ) -> None:
        """Refuse the file at the first record that meets a condition, quoting its cell in some role."""
        is_record = pl.col("reason").is_null() if self.has("reason") else pl.lit(True)
        found = self.frame.select(pl.col("sheet", "line").filter(where & is_record))
        if found.is_empty():
            return
        sheet, line = found.row(0)
        header = self.layout.columns[role]
        cell = next(table for table in self.tables if table.grid.sheet == sheet).cell(line, header)
        others = f" ({found.height - 1:,} more rows are like it)" if found.height > 1 else ""
        message = (
            f"{place(self.file, sheet, line)}: {quote(cell)} in the column {quote(header)} "
            f"{cause}{others}. {remedy}"
        )
        raise OpenQuestionError(message, self.file, key, list(choices)) if key else InputError(message)

    def error(self, cause: str, remedy: str) -> InputError:
        """Refuse the file as a whole."""
        table = self.tables[0]
        return InputError(f"{place(self.file, table.grid.sheet, table.header.line)}: {cause}. {remedy}")

    def drop_left_out(self) -> None:
        """List the rows that have a reason, and keep the others."""
        reason = pl.col("reason")
        if self.frame["reason"].count():
            found = self.frame.select(pl.col("sheet", "reason", "line").filter(reason.is_not_null()))
            groups = found.group_by("sheet", "reason", maintain_order=True).agg("line")
            self.left_out += [
                LeftOut(reason=why, lines=lines, sheet=sheet) for sheet, why, lines in groups.iter_rows()
            ]
        is_record = self.frame["reason"].is_null()
        self.drop(["reason", "label", "filled", *(f"{role} shape" for role in self.layout.columns)])
        if not is_record.all():
            self._replace_columns(lambda column: column.filter(is_record))

    def _replace_columns(self, change: Callable[[pl.Series], pl.Series]) -> None:
        """Copy one column at a time, so that the table is never held twice."""
        self.frame = pl.DataFrame([change(self.frame.drop_in_place(name)) for name in self.frame.columns])

    def drop(self, columns: Iterable[str]) -> None:
        """Free the memory of some columns."""
        self.frame = self.frame.drop(columns, strict=False)


def _tidy(name: str) -> str | None:
    """Make one name of spellings that look the same."""
    if not (name.isascii() and name.isprintable()):
        name = _SPACES.sub(" ", unicodedata.normalize("NFC", name))
    name = name.strip()
    if name.startswith('="') and name.endswith('"'):  # how exports stop Excel from dropping leading zeros
        name = name[2:-1]
    return None if name in _NO_NAME else name
