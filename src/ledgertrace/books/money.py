"""Exact money: tables hold whole ten-thousandths of a currency unit, and reports hold decimals."""

from decimal import Decimal

import polars as pl

# Four places cover every ISO 4217 currency and the money type of most accounting databases.
PLACES = 4
UNIT = 10_000
CENT = UNIT // 100
DECIMAL = pl.Decimal(38, PLACES)


def to_decimal(units: int) -> Decimal:
    """Give a table amount as a decimal with two places, or more if it has them."""
    exact = Decimal(int(units)).scaleb(-PLACES)
    return exact.quantize(Decimal("0.01")) if units % CENT == 0 else exact.normalize()


def spell(units: float) -> str:
    """Write a table amount for a reader, as in `18,250.00`."""
    return f"{to_decimal(round(units)):,}"


def as_decimals(units: pl.Expr) -> pl.Expr:
    """Give columns of table amounts as exact decimals."""
    return units.cast(DECIMAL) / UNIT
