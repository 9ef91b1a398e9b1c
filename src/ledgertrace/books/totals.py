"""What one file adds up to, in each of its currencies."""

from dataclasses import replace
from decimal import Decimal

import polars as pl

from ledgertrace.books.book import NAME, Kind, distinct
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
    """Fill in a file's dates and totals, so that they tie to the file's own columns.

    Deposits and customers' invoices are debits, and suppliers' bills are credits. Balances that are given at
    several dates are totalled at the last.
    """
    source, records = reading.source, reading.records
    update: dict[str, object] = {
        "first_date": records["date"].min(),
        "last_date": records["date"].max(),
        "party_count": _count_parties(records),
        "account_count": len(distinct(records["account"])) if "account" in records.columns else 0,
    }
    if "amount" in records.columns:
        has_excess = reading.particulars is not None and "excess" in reading.particulars.columns
        excess = (
            reading.particulars["excess"] if reading.particulars is not None and has_excess else pl.lit(0)
        )
        sign = -1 if source.kind is Kind.PAYABLES or not source.is_tested else 1
        money = records.lazy().select("date", "currency", pl.col("amount") * sign, excess=excess)
        if source.kind in (Kind.AGEING, Kind.TRIAL_BALANCE):
            money = money.filter(pl.col("date").eq_missing(pl.col("date").max()))
        totals = _by_currency(money, has_excess)
        if len(totals) == 1:  # a listing's row holds two movements, but is one record
            totals[0].records = source.records
        update |= {
            "totals": totals,
            "debits": sum((part.debits for part in totals), Decimal("0.00")),
            "credits": sum((part.credits for part in totals), Decimal("0.00")),
            "checks": source.checks + _currency_note(totals),
        }
    return replace(reading, source=source.model_copy(update=update))


def _count_parties(records: pl.DataFrame) -> int:
    """Count the parties. Two codes under one name are two, and a name without its code adds none."""
    if "party" not in records.columns:
        return 0
    if "party_code" not in records.columns or not records["party_code"].count():
        return len(distinct(records["party"]))
    codes = records.select("party", "party_code").unique().drop_nulls("party").group_by("party")
    return int(codes.agg(pl.col("party_code").count().clip(lower_bound=1))["party_code"].sum())


def _by_currency(money: pl.LazyFrame, has_excess: bool) -> list[Totals]:
    amount = pl.col("amount").cast(pl.Int128)  # a large ledger in rupiah or dong can overflow 64 bits
    excess = pl.col("excess").cast(pl.Int128).sum() if has_excess else pl.lit(0)
    sums = (
        money.group_by("currency")
        .agg(
            pl.len(),
            debits=amount.clip(lower_bound=0).sum(),
            credits=amount.clip(upper_bound=0).sum(),
            excess=excess,
        )
        .sort(pl.col("currency").cast(pl.String))
        .collect()
    )
    return [
        Totals(
            currency=currency,
            records=count,
            debits=to_decimal(debits + both),
            credits=to_decimal(both - credits),
        )
        for currency, count, debits, credits, both in sums.iter_rows()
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
