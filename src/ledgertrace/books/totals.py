"""What one file adds up to, in each of its currencies."""

from dataclasses import replace
from decimal import Decimal

import polars as pl

from ledgertrace.books.book import NAME
from ledgertrace.books.money import to_decimal
from ledgertrace.books.source import Check, Reading, Totals


def with_currency(reading: Reading, currency: str | None) -> Reading:
    """Apply the auditor's currency to every record or, in a file of several, to those that state none."""
    records = reading.records
    if not currency or "currency" not in records.columns:
        return reading
    chosen = pl.lit(currency.strip().upper(), NAME)
    is_mixed = records["currency"].drop_nulls().n_unique() > 1
    return replace(
        reading,
        records=records.with_columns(currency=pl.coalesce("currency", chosen) if is_mixed else chosen),
    )


def with_company(reading: Reading, company: str | None) -> Reading:
    """Apply the auditor's company to the records that state none."""
    if not company or "company" not in reading.records.columns:
        return reading
    records = reading.records.with_columns(company=pl.coalesce("company", pl.lit(company, NAME)))
    return replace(reading, records=records)


def with_totals(reading: Reading) -> Reading:
    """Fill in a file's dates and totals. Deposits and invoices count as debits."""
    source, records = reading.source, reading.records
    update: dict[str, object] = {"first_date": records["date"].min(), "last_date": records["date"].max()}
    for column in ("party", "account"):
        update[f"{column}_count"] = records[column].unique().count() if column in records.columns else 0
    if "amount" in records.columns:
        totals = _by_currency(records)
        if len(totals) == 1:  # a listing's row holds two movements, but is one record
            totals[0].records = source.records
        update |= {
            "totals": totals,
            "debits": sum((part.debits for part in totals), Decimal("0.00")),
            "credits": sum((part.credits for part in totals), Decimal("0.00")),
            "checks": source.checks + _currency_note(totals),
        }
    return replace(reading, source=source.model_copy(update=update))


def _by_currency(records: pl.DataFrame) -> list[Totals]:
    amount = pl.col("amount").cast(pl.Int128)  # a large ledger in rupiah or dong can overflow 64 bits
    sums = (
        records.lazy()
        .group_by("currency")
        .agg(pl.len(), debits=amount.clip(lower_bound=0).sum(), credits=amount.clip(upper_bound=0).sum())
        .sort(pl.col("currency").cast(pl.String))
        .collect()
    )
    return [
        Totals(currency=currency, records=count, debits=to_decimal(debits), credits=to_decimal(-credits))
        for currency, count, debits, credits in sums.iter_rows()
    ]


def _currency_note(totals: list[Totals]) -> list[Check]:
    if len(totals) < 2:
        return []
    currencies = ", ".join(part.currency or "none stated" for part in totals)
    detail = (
        f"The file holds several currencies ({currencies}), which are totalled and tested apart. Its overall "
        "debits and credits are hash totals: they tie to the export, but are not sums of money."
    )
    return [Check(name="Currencies", outcome="note", detail=detail)]
