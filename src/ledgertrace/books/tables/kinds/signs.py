"""What the three kinds of money book share: signs from columns or words, and currencies."""

from collections.abc import Callable, Mapping

import polars as pl

from ledgertrace.books.book import NAME
from ledgertrace.books.tables.refusals import setting
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.type_words import bare

_AMOUNT = pl.col("amount")
# A column with more words than this is free text, which nobody would review in the engagement file.
MOST_RECORDED_WORDS = 100


def size(role: str) -> pl.Expr:
    """Give one side's column, as positive even if the file prints that side negative throughout."""
    column = pl.col(role)
    is_negated = (column < 0).sum() > 9 * (column > 0).sum()
    return pl.when(is_negated).then(-column).otherwise(column).fill_null(0)


def first_words(texts: pl.Series, count: int) -> pl.Series:
    """Give the first words of each text, without digits or punctuation."""
    return texts.str.replace_all(r"[\W\d_]+", " ").str.extract(rf"(\w+(?: \w+){{0,{count - 1}}})").cast(NAME)


def word_meanings(rows: Rows, role: str, guess: Callable[[str], str | None]) -> dict[str, str | None]:
    """Give the meaning of each word in a column: as the auditor says, or else as guessed."""
    given = {bare(word): meaning for word, meaning in rows.settings.types.items()}
    given |= rows.settings.types  # as spelled, since "+1" and "-1" differ by nothing else
    meanings = {word: given.get(word) or given.get(bare(word)) or guess(word) for word in rows.values(role)}
    if role in rows.layout.columns and len(meanings) <= MOST_RECORDED_WORDS:
        rows.types |= {word: name for word, name in meanings.items() if name}
    return meanings


def with_signs(rows: Rows, role: str, signs: Mapping[str, int | None]) -> pl.Expr:
    """Sign amounts by their words. Most of a word's amounts take its sign, and the rest are reversals."""
    leanings = rows.frame.group_by(role).agg(_AMOUNT.sign().sum()).drop_nulls()
    factors = {
        word: sign * (1 if leaning >= 0 else -1)
        for word, leaning in leanings.iter_rows()
        if (sign := signs[word])
    }
    return _AMOUNT * rows.mapped(role, factors, pl.Int8())


def refuse_unsigned(rows: Rows, amounts: pl.Expr, role: str, meanings: str) -> None:
    """Refuse an amount whose word gives it no sign."""
    rows.refuse(
        amounts.is_null() & (_AMOUNT != 0),
        role,
        "does not say which way the amount goes",
        f"In the engagement file, add the word to {setting(rows.file, 'types')} as {meanings}.",
    )


def read_currency(rows: Rows) -> None:
    """Take currencies from their column, or from the marks beside amounts if these differ."""
    marks = [name for role in rows.roles("money") if rows.has(name := f"{role} currency")]
    if rows.has("currency"):
        rows.respell("currency", str.upper)
    elif len({mark for name in marks for mark in rows.values(name)}) > 1:
        rows.set(currency=pl.coalesce(marks).cast(NAME))
