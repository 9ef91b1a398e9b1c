"""The balance at which a run of statement lines starts, whatever the order of its rows."""

import polars as pl

_FIRST_DAYS = 10  # few enough that a missing statement seldom falls among them


def balance_before(lines: pl.DataFrame) -> int | None:
    """Give the balance before the first of one account's lines, or None if their balances do not show it."""
    lines = lines.select("date", "amount", "balance").drop_nulls(["date", "amount"])
    if not lines["balance"].count():
        return None
    days = (
        lines.group_by("date").agg(net=pl.sum("amount")).sort("date").with_columns(so_far=pl.cum_sum("net"))
    )
    days = days.join(lines.drop_nulls("balance"), "date", "semi", maintain_order="left").head(_FIRST_DAYS)
    stated = lines.drop_nulls("balance").join(days, "date")
    # One of a day's balances is its closing one, and one of its lines starts from its opening one. Each of
    # those, less the lines up to it, is the answer, while the day's other balances give stray figures.
    closing = pl.col("balance") - pl.col("so_far")
    implied = pl.concat(
        stated.select("date", opening=figure).unique()
        for figure in (closing, closing + pl.col("net") - pl.col("amount"))
    )
    votes = implied.group_by("opening").len().filter(pl.col("len") == pl.max("len"))
    return int(votes["opening"][0]) if len(votes) == 1 else None
