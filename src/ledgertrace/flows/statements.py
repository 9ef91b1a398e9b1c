"""Which ledger account each statement belongs to, by the lines that the two have in common."""

from collections.abc import Collection, Mapping

import polars as pl

from ledgertrace.matching.matcher import candidates

# A bank account may have been classed wrongly, and a card or an overdraft is kept as a debt.
_COULD_BE_A_BANK = ["cash", "unknown", "other-asset", "debt", "other-liability"]
_DAYS = (-14, 5)  # from the bank's date to the ledger's
_ENOUGH = 0.3  # of a statement's lines; fees and round sums alone agree with any account
_SAMPLE = 2_000  # lines of a statement that are looked for


def place_statements(
    lines: pl.DataFrame, chosen: Mapping[str, str], namesakes: Collection[tuple[str, str]]
) -> dict[str, str]:
    """Give the ledger account of each statement account that has one, among some movements.

    The `chosen` accounts stand. `namesakes` are the statements and cash accounts that share a name.
    """
    lines = lines[["book", "date", "amount", "account", "account_class"]]
    bank = lines.filter(book="bank")
    could_be_a_bank = pl.col("account_class").is_in(_COULD_BE_A_BANK) & pl.col("account").is_not_null()
    journal = lines.filter(could_be_a_bank, book="journal")
    cash = journal.filter(account_class="cash")["account"].unique().to_list()
    is_only = len(cash) == bank["account"].n_unique() == 1
    found, scores = dict(chosen), _agreement(bank, journal).rows()
    # An account is given a second statement only when the statement has no account of its own to go to.
    for may_share in (False, True):
        for statement, account, share in scores:
            if statement in found or (account in found.values() and not may_share):
                continue
            least = _ENOUGH if account in cash and not may_share else 2 * _ENOUGH
            if share >= least or (statement, account) in namesakes or (is_only and account in cash):
                found[statement] = account
    return dict(sorted(namesakes, reverse=True)) | found


def _agreement(bank: pl.DataFrame, journal: pl.DataFrame) -> pl.DataFrame:
    """Give the share of each statement that each account holds, singly or in days' totals. Best first."""
    if journal.is_empty():
        return pl.DataFrame()
    first, last = journal.select(first=pl.min("date"), last=pl.max("date")).row(0)
    bank = bank.filter(pl.col("date").is_between(first, last))
    is_sampled = pl.col("date").to_physical() % (pl.len() // _SAMPLE + 1) == 0
    bank = bank.filter((is_sampled | (pl.col("date") == pl.min("date"))).over("account"))
    left, right = _lines_and_totals(bank), _lines_and_totals(journal)
    right = right.filter(pl.col("amount").is_in(left["amount"].implode()))
    pairs = candidates(left, right, days=_DAYS, on=["inward"], nearest=6)
    hits = left.select("date", "inward", "lines", statement="account")[pairs["left"]].with_columns(
        pairs["left"], account=right["account"].gather(pairs["right"]), lag=pairs["lag"].abs()
    )
    # Money that passes through a clearing account shows in two; the bank's own account holds little else.
    return (
        hits.group_by("statement", "account", "left")
        .agg(pl.first("date", "inward", "lines"), pl.min("lag"))
        .group_by("statement", "account", "date", "inward")
        .agg(found=pl.max_horizontal((pl.col("lines") == 1).sum(), pl.max("lines")), lag=pl.mean("lag"))
        .group_by("statement", "account")
        .agg(pl.sum("found"), pl.mean("lag").round(3))
        .join(bank.group_by(statement="account").len(), "statement")
        .join(
            journal.group_by("account").agg(size=pl.len(), is_cash=pl.first("account_class") == "cash"),
            "account",
        )
        .with_columns(
            share=pl.col("found") / pl.col("len"), surplus=(pl.col("size") / pl.col("len")).log().abs()
        )
        .sort(-pl.col("share").round(1), ~pl.col("is_cash"), "surplus", "lag", "statement", "account")
        .select("statement", "account", "share")
    )


def _lines_and_totals(lines: pl.DataFrame) -> pl.DataFrame:
    """Give as items each line, and each account's daily totals in and out, with their number of `lines`."""
    single = lines.select(
        "account", "date", "amount", inward=pl.col("amount") > 0, lines=pl.lit(1, pl.UInt32)
    )
    days = single.group_by("account", "date", "inward", maintain_order=True).agg(pl.sum("amount", "lines"))
    both = pl.concat([single, days.filter(pl.col("lines") > 1)], how="diagonal")
    return both.with_columns(pl.col("amount").abs())
