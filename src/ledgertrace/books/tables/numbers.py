"""Numbers as people and systems spell them, read exactly.

Each cell is read by itself, and is given a shape. Only `1,234` and `1.234` depend on the rest of the file:
they are read as decimals, and scaled up once the shapes of all cells show the mark to separate thousands.
"""

import re
from enum import IntEnum
from functools import lru_cache

import polars as pl

from ledgertrace.books.money import PLACES

DECIMAL_POINT, DECIMAL_COMMA = "decimal-point", "decimal-comma"


class Shape(IntEnum):
    """What a cell says of the file's number style."""

    BLANK = 0
    WHOLE = 1
    POINT = 2  # its decimal mark can only be a point
    COMMA = 3
    POINT_OR_THOUSANDS = 4
    COMMA_OR_THOUSANDS = 5
    UNREADABLE = 6


CURRENCY_CODES = (
    "usd eur gbp chf cad aud nzd jpy cny rmb inr sek nok dkk isk pln czk huf ron bgn rub uah try brl mxn ars "
    "clp cop pen zar ngn kes egp aed sar qar kwd bhd omr ils sgd hkd twd krw thb myr idr php vnd pkr "
    "xof xaf mad"
)
# The lower-case marks of a currency. `\p{Sc}` would do for the symbols, but Python's `re` lacks it.
_CURRENCY = (
    rf"{CURRENCY_CODES.replace(' ', '|')}|euros?|(?:us|ca?|au?|nz|hk|s|r|mx)?\$|[£¥¢₠-₿]|"
    r"kr\.?|zł|kč|ft|s?fr\.?|rs\.?|lei|r"
)
_UNIT = rf"(?:^|[\d\s(+.,-])({_CURRENCY})(?:$|[\d\s().,+-])"
SYMBOLS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}

_POINT = r"(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})?(?:\.\d*)?"
_COMMA = r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)?(?:,\d*)?"
_SPACED = r"[1-9]\d{0,2}(?:[ '’]\d{3})+(?:[.,]\d*)?"  # noqa: RUF001
_DIGITS = rf"(?:{_POINT}|{_COMMA}|{_SPACED})(?:e[+-]?\d+)?"
_MARK = rf"(?:(?:{_CURRENCY}) *)?"
# A sign stands before or after, or is a pair of brackets or a letter code, but never two of these.
_NUMBER = (
    rf"^(?:(?:[+-] *{_MARK}|{_MARK}(?:[+-] *)?){_DIGITS} *{_MARK}%?"
    rf"|{_MARK}\( *{_MARK}{_DIGITS} *{_MARK}%?\) *{_MARK}%?"
    rf"|{_MARK}{_DIGITS} *{_MARK}(?:[+-]|[cd]r\.?|db|[cdsh]) *{_MARK})$"
)
_NUMBER_PATTERN = re.compile(_NUMBER, re.ASCII)
# The accounting format shows zero as a dash.
_DASH = rf"^{_MARK}-+ *{_MARK}$"
# What statistics programs and fund databases write for a period that has no figure.
MISSING = r"(?i)^\s*(#?n/?a|n\.a\.?|nan|none|\.|[-\u2013\u2014]+)\s*$"
_DASHES = dict.fromkeys("\u2212\u2012\u2013\u2014", "-")


@lru_cache(maxsize=4096)
def is_number(cell: str) -> bool:
    """Tell whether one cell can be read as a number."""
    text = re.sub(r"\s", " ", cell.strip().lower()).translate(str.maketrans(_DASHES))
    return len(text) < 50 and bool(re.search(r"(?<![e\d])[0-9]", text) and _NUMBER_PATTERN.match(text))


def read_numbers(cells: pl.Series, *, money: bool, credit_sign: int = -1) -> pl.DataFrame:
    """Give each cell's `value` (table money, or a float), `shape`, and the `currency` that it shows.

    `credit_sign` is the sign of an amount that is marked `CR`.
    """
    text, frame = pl.col("text"), cells.to_frame("text")
    values = frame.select(_cast(text, money)).to_series()
    if values.null_count() == cells.null_count():
        return _read_plain(cells, values, cells.str.contains(".", literal=True), ".")
    for mark, group in (".,", ",."):
        pattern = rf"^-?(?:[0-9]{{1,14}}|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}}){{1,3}})(?:[{mark}][0-9]+)?$"
        if cells.str.contains(pattern).all():
            values = frame.select(_cast(text.str.replace_many({group: "", mark: "."}), money)).to_series()
            return _read_plain(cells, values, cells.str.contains("[.,]"), mark)
    return _read_spelled(frame, money, credit_sign)


def _read_plain(cells: pl.Series, values: pl.Series, has_mark: pl.Series, mark: str) -> pl.DataFrame:
    """Shape cells that are nothing but digits, marks and a sign, as most are. This is the fast path."""
    sure, grouped = (
        (Shape.POINT, Shape.COMMA_OR_THOUSANDS) if mark == "." else (Shape.COMMA, Shape.POINT_OR_THOUSANDS)
    )
    shapes = (has_mark.cast(pl.UInt8) * (sure - Shape.WHOLE) + int(Shape.WHOLE)).fill_null(int(Shape.BLANK))
    read = pl.DataFrame({"value": values, "shape": shapes}).with_columns(currency=pl.lit(None, pl.String))
    # One look at the place of a thousands mark spares most files the search.
    if not cells.cast(pl.Binary).bin.get(-4, null_on_oob=True).is_between(ord(","), ord(".")).any():
        return read
    is_unsure = cells.str.contains(r"^[+-]?[1-9]\d?\d?[.,]\d\d\d$")
    value, shape, has_comma = pl.col("value"), pl.col("shape"), pl.lit(cells.str.contains(",", literal=True))
    unsure = _first_of((has_comma, Shape.COMMA_OR_THOUSANDS), (~has_comma, Shape.POINT_OR_THOUSANDS))
    as_decimal = value // 1000 if values.dtype.is_integer() else value / 1000
    return read.with_columns(shape=pl.when(is_unsure).then(unsure).otherwise(shape)).with_columns(
        value=pl.when(shape == grouped).then(as_decimal).otherwise(value)
    )


def _cast(text: pl.Expr, money: bool) -> pl.Expr:
    if money:
        return text.cast(pl.Decimal(18, PLACES), strict=False).to_physical().cast(pl.Int64)
    value = text.cast(pl.Float64, strict=False)
    return pl.when(value.is_finite()).then(value)


def _first_of(*cases: tuple[pl.Expr, Shape]) -> pl.Expr:
    shape = pl.lit(int(Shape.WHOLE), pl.UInt8)
    for condition, value in reversed(cases):
        shape = pl.when(condition).then(pl.lit(int(value), pl.UInt8)).otherwise(shape)
    return shape


def _read_spelled(cells: pl.DataFrame, money: bool, credit_sign: int) -> pl.DataFrame:
    text, digits, value = pl.col("text"), pl.col("digits"), pl.col("value")
    if not cells.select((text.str.len_bytes() == text.str.len_chars()).all()).item():
        cells = cells.select(text.str.normalize("NFKC").str.replace_many(_DASHES))
    cells = cells.select(text.str.to_lowercase().str.strip_chars())
    bare, currency = text, pl.lit(None, pl.String)
    if cells.select(text.str.contains(r"[^\d\s.,()%+-]").any()).item():
        currency = text.str.extract(_UNIT).str.to_uppercase().replace(SYMBOLS)
        bare = text.str.replace_all(r"[a-z]{2,}\.", "")
    is_unsure = digits.str.contains(r"^[1-9]\d?\d?[.,]\d\d\d$") & ~text.str.contains(r"\d[ '\u2019]\d")
    has_comma = digits.str.contains(r"^[\d.]*,\d*(?:e.*)?$|\..*\.")
    plain = (
        pl.when(has_comma)
        .then(digits.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True))
        .otherwise(digits.str.replace_all(",", "", literal=True))
    )
    negative = r"[\d\s](?:cr\.?|[ch])$" if credit_sign < 0 else r"[\d\s](?:dr\.?|db|[ds])$"
    size = _cast(plain, money)
    if not money:
        size = pl.when(text.str.contains("%", literal=True)).then(_cast(plain + "e-2", money)).otherwise(size)
    signed = pl.when(text.str.contains(rf"\(|(?:^|[^e])-|{negative}")).then(-size).otherwise(size)
    is_readable = text.str.contains(_NUMBER) & ~(text.str.contains("%", literal=True) & money)
    return (
        cells.with_columns(digits=bare.str.replace_all(r"^[^\d.,]+|[^\d.,]+$|[ '\u2019]", ""))
        .with_columns(value=pl.when(text.str.contains(_DASH)).then(0).when(is_readable).then(signed))
        .select(
            value,
            shape=_first_of(
                (text.is_null() | text.is_in(["", "null"]), Shape.BLANK),
                (value.is_null(), Shape.UNREADABLE),
                (is_unsure & has_comma, Shape.COMMA_OR_THOUSANDS),
                (is_unsure, Shape.POINT_OR_THOUSANDS),
                (has_comma, Shape.COMMA),
                (digits.str.contains("[.,]"), Shape.POINT),
            ),
            currency=currency,
        )
    )
