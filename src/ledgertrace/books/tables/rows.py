"""The rows of the sheets that share a layout, on their way to becoming records."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from ledgertrace.books.book import NAME, distinct
from ledgertrace.books.completeness.report import flag
from ledgertrace.books.file_settings import FileSettings
from ledgertrace.books.source import Check, LeftOut
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.refusals import place, quote, refusal
from ledgertrace.books.tables.table import Table
from ledgertrace.errors import InputError

# Text that is dropped once a file is read, and so stays out of the categories that books share.
SCRATCH = pl.Categorical("table text")
IS_RECORD = pl.col("reason").is_null()
IS_ODD = pl.col("label").is_not_null()


@dataclass(frozen=True)
class Rows:
    """A table's rows, with what has been decided about them so far.

    `frame` has a column for each role, as `loading.load_rows` gives it. A row with a `reason` is left out of
    the records, for that reason. An odd row is one that does not look like a record, most often because it
    has no date; only those have a `label`, which holds all of their text.
    """

    tables: Sequence[Table]
    layout: Layout
    frame: pl.DataFrame
    date_order: str | None = None
    number_style: str | None = None
    signs: str | None = None
    types: Mapping[str, str] = field(default_factory=dict)
    left_out: tuple[LeftOut, ...] = ()
    checks: tuple[Check, ...] = ()
    balances: pl.DataFrame | None = None  # the rows that state an opening or a closing balance

    @property
    def file(self) -> str:
        """The file's name."""
        return self.tables[0].file

    @property
    def settings(self) -> FileSettings:
        """The auditor's decisions about the file."""
        return self.tables[0].settings

    def roles(self, *contents: str) -> list[str]:
        """List the roles whose columns hold any of some contents, such as `money` or `date`."""
        return [role for role in self.layout.columns if self.layout.holds(role) in contents]

    def has(self, *roles: str) -> bool:
        """Tell whether the frame has all of some columns."""
        return set(roles) <= set(self.frame.columns)

    def present(self, *roles: str) -> list[str]:
        """Keep those of the named columns that the frame has."""
        return [role for role in roles if self.has(role)]

    def first_filled(self, *roles: str) -> pl.Expr:
        """Give the first filled cell among whichever of some columns the frame has."""
        return pl.coalesce(columns) if (columns := self.present(*roles)) else pl.lit(None)

    def count(self, where: pl.Expr) -> int:
        """Count the rows that meet a condition."""
        return int(self.frame.select(where.sum()).item() or 0)

    def values(self, role: str) -> list[str]:
        """List a column's distinct values, in order."""
        return distinct(self.frame[role]).cast(pl.String).sort().to_list()

    def look_up(self, role: str, mapping: Mapping[str, Any], dtype: pl.DataType) -> pl.Series:
        """Look up each cell of a categorical column, giving null for those that a mapping lacks."""
        column = self.frame[role]
        codes = pl.Series(list(mapping), dtype=column.dtype).to_physical()
        cells = column.to_physical()
        positions = np.full(int(pl.concat([codes, cells]).to_frame().max().item() or 0) + 1, len(mapping))
        positions[codes.to_numpy()] = np.arange(len(mapping))
        return pl.Series(role, [*mapping.values(), None], dtype=dtype).gather(positions).gather(cells)

    def matches(self, role: str, pattern: str) -> pl.Expr:
        """Tell where a column matches a pattern in any case, testing each distinct name once."""
        if self.frame[role].dtype == pl.String:
            return pl.col(role).str.contains(f"(?i){pattern}").fill_null(False)
        names = distinct(self.frame[role])
        found = names.filter(names.cast(pl.String).str.contains(f"(?i){pattern}"))
        return pl.col(role).is_in(found.implode()).fill_null(False) if len(found) else pl.lit(False)

    def any_matches(self, roles: Iterable[str], pattern: str) -> pl.Expr:
        """Tell where any of some columns, of those that the frame has, matches a pattern."""
        return pl.any_horizontal(False, *(self.matches(role, pattern) for role in self.present(*roles)))

    def any_filled(self, *roles: str) -> pl.Expr:
        """Tell where any of some columns, of those that the frame has, is filled."""
        return pl.any_horizontal(False, *(pl.col(role).is_not_null() for role in self.present(*roles)))

    def with_frame(self, frame: pl.DataFrame) -> Self:
        """Replace the rows."""
        return replace(self, frame=frame)

    def with_columns(self, **columns: pl.Expr | pl.Series) -> Self:
        """Add or replace columns."""
        return self.with_frame(self.frame.with_columns(**columns))

    def without(self, *columns: str) -> Self:
        """Drop some columns, which frees their memory."""
        return self.with_frame(self.frame.drop(columns, strict=False))

    def respelled(self, role: str, change: Callable[[str], str | None], source: str | None = None) -> Self:
        """Rewrite a column of names, or make it from another, working on each distinct name once."""
        changed = {name: change(name) for name in self.values(source or role)}
        if source or any(old != new for old, new in changed.items()):
            return self.with_columns(**{role: self.look_up(source or role, changed, NAME)})
        return self

    def leaving_out(self, where: pl.Expr, reason: str, gap: str | None = None) -> Self:
        """Give a reason to rows that have none yet. With `gap`, also raise them with the auditor."""
        found = self.frame.select(where.fill_null(False) & IS_RECORD).to_series()
        if not found.any():
            return self
        rows = self.with_columns(reason=pl.when(found).then(pl.lit(reason, SCRATCH)).otherwise("reason"))
        return rows.with_row_check(found, "Rows left out", "gap", gap) if gap else rows

    def with_checks(self, *checks: Check) -> Self:
        """Add some checks."""
        return replace(self, checks=(*self.checks, *checks))

    def with_file_check(self, name: str, detail: str, outcome: Literal["gap", "note"] = "note") -> Self:
        """Add a check on the file as a whole."""
        return self.with_checks(Check(name=name, outcome=outcome, detail=detail))

    def with_row_check(
        self, where: pl.Expr | pl.Series, name: str, outcome: Literal["gap", "note"], detail: str
    ) -> Self:
        """Add a check on some rows, if there are any. `{count}` in the detail becomes their number."""
        checks = []
        found = self.frame.select(pl.col("sheet", "line").filter(where))
        for (sheet,), part in found.group_by("sheet", maintain_order=True):
            see = f" See sheet {quote(str(sheet))}." if sheet else ""
            checks.append(
                flag(name, outcome, detail.replace("{count}", f"{part.height:,}") + see, part["line"])
            )
        return self.with_checks(*checks)

    def refuse(
        self,
        where: pl.Expr,
        role: str,
        cause: str,
        remedy: str,
        key: Sequence[str] = (),
        choices: Iterable[str] = (),
    ) -> None:
        """Refuse the file at the first record that meets a condition, quoting its cell in some role.

        With the `key` of a setting that would settle the matter, the refusal is a question.
        """
        found = self.frame.select(
            pl.col("sheet", "line").filter(where & IS_RECORD if self.has("reason") else where)
        )
        if found.is_empty():
            return
        sheet, line = found.row(0)
        header = self.layout.columns[role]
        cell = next(table for table in self.tables if table.grid.sheet == sheet).cell(line, header)
        others = f" ({found.height - 1:,} more rows are like it)" if found.height > 1 else ""
        message = f"{quote(cell)} in the column {quote(header)} {cause}{others}. {remedy}"
        raise refusal(f"{place(self.file, sheet, line)}: {message}", self.file, key, choices)

    def error(
        self, cause: str, remedy: str, key: Sequence[str] = (), choices: Iterable[str] = ()
    ) -> InputError:
        """Refuse the file as a whole, or ask about it."""
        table = self.tables[0]
        where = place(self.file, table.grid.sheet, table.header.line)
        return refusal(f"{where}: {cause}. {remedy}", self.file, key, choices)


Stage = Callable[[Rows], Rows]
