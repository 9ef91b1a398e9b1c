"""Signed amounts, from two columns or from the words in one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from ledgertrace.books.book import NAME
from ledgertrace.books.tables.refusals import setting
from ledgertrace.books.tables.rows import Rows
from ledgertrace.books.tables.type_words import bare
from ledgertrace.errors import InputError

AMOUNT = pl.col("amount")
USUAL, REVERSED = "usual", "reversed"
# A column with more words than this is free text, which nobody would review in the engagement file.
MOST_RECORDED_WORDS = 100

Meanings = dict[str, str | None]


def side_amount(role: str) -> pl.Expr:
    """Give one side's column, as positive even if the file prints that side negative throughout."""
    column = pl.col(role)
    is_negated = (column < 0).sum() > 9 * (column > 0).sum()
    return pl.when(is_negated).then(-column).otherwise(column).fill_null(0)


def join_sides(rows: Rows, plus: str, minus: str) -> Rows:
    """Make one signed amount of two columns.

    Where a row fills both, or has a negative debit, `excess` keeps the part that cancels, so that the totals
    still tie to the file's own columns.
    """
    rows = rows.with_columns(**{role: side_amount(role) for role in (plus, minus)})
    rows = rows.with_columns(amount=pl.col(plus) - pl.col(minus))
    excess = pl.min_horizontal(plus, minus)
    return (rows.with_columns(excess=excess) if rows.count(excess != 0) else rows).without(plus, minus)


def reverse_signs_if(rows: Rows, because: str | None) -> Rows:
    """Reverse every sign if the auditor says so or, where they do not say, if there is a reason to."""
    if (rows.settings.signs or (REVERSED if because else USUAL)) == USUAL:
        return rows
    detail = f"Every sign is reversed, because {because or 'the engagement file says so'}."
    return replace(rows.with_columns(amount=-AMOUNT).with_file_check("Signs", detail), signs=REVERSED)


def sign_question(rows: Rows, cause: str, usual: str) -> InputError:
    """Ask which way the amounts go. `usual` says what the usual signs would mean."""
    remedy = f'Set {setting(rows.file, "signs")} to "{USUAL}" if {usual}, or else to "{REVERSED}".'
    return rows.error(cause, remedy, ("signs",), (USUAL, REVERSED))


def first_words(texts: pl.Series, count: int) -> pl.Series:
    """Give the first words of each text, without digits or punctuation."""
    return texts.str.replace_all(r"[\W\d_]+", " ").str.extract(rf"(\w+(?: \w+){{0,{count - 1}}})").cast(NAME)


def word_meanings(rows: Rows, role: str, guess: Callable[[str], str | None]) -> Meanings:
    """Give the meaning of each word in a column: as the auditor says, or else as guessed."""
    given = {bare(word): meaning for word, meaning in rows.settings.types.items()}
    given |= rows.settings.types  # as spelled, since "+1" and "-1" differ by nothing else
    return {word: given.get(word) or given.get(bare(word)) or guess(word) for word in rows.values(role)}


def record_meanings(rows: Rows, role: str, meanings: Meanings) -> Rows:
    """Keep what a column's words were taken to mean, for the engagement file."""
    if role not in rows.layout.columns or len(meanings) > MOST_RECORDED_WORDS:
        return rows
    return replace(rows, types={**rows.types, **{word: name for word, name in meanings.items() if name}})


def amounts_signed_by_word(rows: Rows, role: str, signs: Mapping[str, int | None]) -> pl.Expr:
    """Sign amounts by their words. Most of a word's amounts take its sign, and the rest are reversals."""
    leanings = rows.frame.group_by(role).agg(AMOUNT.sign().sum()).drop_nulls()
    factors = {
        word: sign * (1 if leaning >= 0 else -1)
        for word, leaning in leanings.iter_rows()
        if (sign := signs[word])
    }
    return AMOUNT * rows.look_up(role, factors, pl.Int8())


def with_signed_amounts(rows: Rows, amounts: pl.Expr, role: str, choices: Sequence[str]) -> Rows:
    """Take some signed amounts, and ask about the first word that leaves one without a sign."""
    is_unsigned = amounts.is_null() & (AMOUNT != 0)
    if rows.count(is_unsigned):
        words = role if role in ("side", "type") else "type"  # a memo is known by its first words
        word = rows.frame.select(pl.col(words).filter(is_unsigned).first()).item()
        options = " or ".join(f'"{choice}"' for choice in choices)
        remedy = f"In the engagement file, add the word to {setting(rows.file, 'types')} as {options}."
        key = ("types", word) if word else ()
        rows.refuse(is_unsigned, role, "does not say which way the amount goes", remedy, key, choices)
    return rows.with_columns(amount=amounts.fill_null(0))


def sign_by_side(rows: Rows, guess: Callable[[str], str | None]) -> Rows:
    """Sign amounts by a column that says debit or credit."""
    sides = word_meanings(rows, "side", guess)
    credit = rows.layout.specification.credit_sign
    signs = {word: {"debit": -credit, "credit": credit}.get(side or "") for word, side in sides.items()}
    return with_signed_amounts(
        record_meanings(rows, "side", sides),
        amounts_signed_by_word(rows, "side", signs),
        "side",
        ("debit", "credit"),
    )
