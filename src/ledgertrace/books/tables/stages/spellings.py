"""Give each name one spelling."""

import re
import unicodedata

import polars as pl

from ledgertrace.books.book import distinct
from ledgertrace.books.tables.rows import Rows

# What databases and NetSuite write in an empty cell.
_NO_NAME = {"", "NULL", "- None -"}
_FORMATTED_CODE = re.compile(r"\d+\.0|\d{1,3}(,\d{3})*")
_ROUNDED_CODE = r"^\d[.,]\d+E\+\d\d$"
_UNTIDY = r"^[ =]| $|[^ -~]|^(NULL|- None -)?$"
_SPACES = re.compile(r"[\t\n\r\u00a0\u202f]+")


def tidy_names(rows: Rows) -> Rows:
    """Undo what spreadsheets and typists do to names and codes."""
    for role in rows.roles("name"):
        frame, names = rows.frame, distinct(rows.frame[role]).cast(pl.String)
        # A spreadsheet that takes codes for numbers rewrites all of them in one way.
        if role != "state" and all(map(_FORMATTED_CODE.fullmatch, map(str.strip, names))):
            rows = rows.respelled(role, lambda code: code.strip().removesuffix(".0").replace(",", ""))
        elif names.str.contains(_UNTIDY).any():
            rows = rows.respelled(role, _tidy)
        if role in rows.layout.specification.holders and names.str.contains(_ROUNDED_CODE).any():
            detail = (
                f"Rows whose {role.replace('_', ' ')} a spreadsheet has rounded, as in 1.23457E+11, so that "
                "two may have become one: {count}. Ask for the file as it was exported."
            )
            rows = rows.with_row_check(rows.matches(role, _ROUNDED_CODE), "Rounded numbers", "gap", detail)
        rows = one_spelling(rows, role, names if rows.frame is frame else None)
    return rows


def one_spelling(rows: Rows, role: str, names: pl.Series | None = None) -> Rows:
    """Give names that differ only by case, spacing or the kind of apostrophe their commonest spelling.

    A caller that has the column's distinct `names` saves finding them again.
    """
    if not _has_twins(distinct(rows.frame[role]) if names is None else names):
        return rows
    name, counts = pl.col(role).cast(pl.String), rows.frame[role].drop_nulls().value_counts(name="count")
    spelled = counts.sort("count", name, descending=[True, False]).select(
        name, to=name.first().over(_key(name))
    )
    return rows.respelled(role, dict(spelled.iter_rows()).get)


def _has_twins(names: pl.Series) -> bool:
    return bool(names.to_frame().select(_key(pl.first().cast(pl.String)).n_unique()).item() < len(names))


def _key(name: pl.Expr) -> pl.Expr:
    plain = name.str.to_lowercase().str.replace_all(r"\s{2,}|[^\S ]", " ")
    plain = plain.str.replace_all("[\u2018\u2019\u00b4`]", "'")
    return pl.when(name.str.len_chars() > 1).then(plain).otherwise(name)  # "a" and "A" may be two codes


def _tidy(name: str) -> str | None:
    """Make one name of spellings that look the same."""
    if not (name.isascii() and name.isprintable()):
        name = _SPACES.sub(" ", unicodedata.normalize("NFC", name))
    name = name.strip()
    if name.startswith('="') and name.endswith('"'):  # how exports stop Excel from dropping leading zeros
        name = name[2:-1]
    return None if name in _NO_NAME else name
