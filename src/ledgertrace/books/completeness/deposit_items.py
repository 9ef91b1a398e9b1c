"""A bank's list of the cheques and cash in each deposit, which takes the place of a statement's totals."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.completeness.overlap import leave_out_repeats
from ledgertrace.books.completeness.report import flag
from ledgertrace.books.source import LeftOut, Reading

# Days from a deposit's slip to its line on the statement, likeliest first.
_LAGS = (0, 1, 2, 3, 4, 5, -1)


def with_items(readings: list[Reading]) -> list[Reading]:
    """Count each deposit once, as its items, on the statement's day and account.

    A list that fits no statement stays as it is: the deposits of an account that has none.
    """
    result = list(readings)
    banks = [n for n, each in enumerate(readings) if each.source.kind is Kind.BANK and each.records.height]
    banks.sort(key=lambda n: readings[n].source.file)
    statements = [n for n in banks if not readings[n].source.lists_deposit_items]
    for listing in (n for n in banks if statements and n not in statements):
        lines = pl.concat(result[n].records.with_row_index("row").with_columns(reading=n) for n in statements)
        ways = ((items, _tied(items, lines)) for items in _as_deposits(result[listing].records))
        items, tied = max(ways, key=lambda way: way[0].join(way[1], "deposit", "semi").height)
        if tied.is_empty():
            continue
        result[listing], file = _in_place_of(result[listing], items, tied), result[listing].source.file
        for (n,), own in tied.partition_by("reading", as_dict=True).items():
            detail = f"Deposits whose items are listed in {file}: {own.height:,}."
            result[n] = leave_out_repeats(
                result[n], own["row"], f"itemised in {file}, and counted there", detail
            )
    return result


def _as_deposits(items: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Number each item's `deposit`, in each way that a statement may show them: by slip, by day or singly."""
    for more in (["reference"], [], ["amount", "party", "cheque", "sheet", "line"]):
        key = pl.col("date", "account", *more).cast(pl.String).fill_null("")
        yield items.with_columns(deposit=pl.struct(key).rank("dense"))


def _tied(items: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    """Give the statement's line of each `deposit` that has one, in the account that shows most of them."""
    deposits = items.group_by("deposit").agg(pl.sum("amount"), pl.first("date", "account")).sort("deposit")
    # Among equal sums, a line that names its payer is a transfer, and the last to be taken for a deposit.
    lines = lines.sort(pl.col("party").is_not_null(), pl.col("account").cast(pl.String), "memo", "balance")
    tied = [lines.clear().with_columns(deposit=pl.lit(None, pl.UInt32))]
    for own in deposits.partition_by("account"):
        free = lines.join(pl.concat(tied), ["reading", "row"], "anti", maintain_order="left")
        best = max((_pairs(own, shown) for shown in free.partition_by("account")), key=len, default=tied[0])
        if 2 * best.height >= own.height:  # fewer would be chance
            tied.append(best)
    return pl.concat(tied)


def _pairs(deposits: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    """Pair deposits with lines of the same amount, one to one."""
    nth, found = pl.int_range(pl.len()).over("date", "amount").alias("nth"), []
    for lag in _LAGS:
        due = deposits.select("deposit", "amount", pl.col("date") + pl.duration(days=lag), nth)
        found.append(lines.with_columns(nth).join(due, ["date", "amount", "nth"]).drop("nth"))
        deposits = deposits.join(found[-1], "deposit", "anti", maintain_order="left")
        lines = lines.join(found[-1], ["reading", "row"], "anti", maintain_order="left")
    return pl.concat(found)


def _in_place_of(listing: Reading, items: pl.DataFrame, tied: pl.DataFrame) -> Reading:
    """Give the items what the statement says of their deposit, and leave out those that it does not show."""
    shown = tied.select("deposit", "date", "account", "company", "currency", "memo", "value_date", "balance")
    items = items.join(shown, "deposit", "left", suffix="_shown", maintain_order="left")
    is_tied = pl.col("date_shown").is_not_null()
    is_missing = ~is_tied & is_tied.any().over("account")
    if (missing := items.filter(is_missing)).height:
        for (sheet,), part in missing.partition_by("sheet", as_dict=True).items():
            reason = "in a deposit that the statement does not show"
            listing.source.left_out.append(LeftOut(reason=reason, sheet=sheet, lines=sorted(part["line"])))
        detail = (
            f"Deposits whose items add up to no line of the statement: {missing['deposit'].n_unique():,}. "
            "The statement is followed, so their items are in the file's totals but are not tested."
        )
        listing.source.checks.append(flag("Deposit items", "gap", detail, missing["line"]))
    is_last = (
        pl.struct("amount", pl.col("party").cast(pl.String), "cheque").rank("ordinal").over("deposit") == 1
    )
    items = items.filter(~is_missing).with_columns(
        *(
            pl.coalesce(f"{name}_shown", name).alias(name)
            for name in ("date", "account", "company", "currency")
        ),
        *(pl.coalesce(name, f"{name}_shown") for name in ("memo", "value_date")),
        balance=pl.when(is_last).then("balance_shown"),
    )
    return replace(listing, records=items.select(listing.records.columns))
