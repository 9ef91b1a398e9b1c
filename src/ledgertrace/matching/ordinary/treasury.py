"""Sweeps, funding, set-asides and deposits: own money that is moved about, and gains no float."""

import polars as pl

from ledgertrace.flows.codes import day_numbers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.balances import balances
from ledgertrace.matching.matcher import assign, candidates
from ledgertrace.matching.ordinary.cash_lines import with_other_sides
from ledgertrace.matching.ordinary.claim import Claim
from ledgertrace.matching.transfers import bank_lines, transfers, without

# The other side of a cash line that may be a movement of funds, and is no sale or purchase.
OUTSIDE_TRADE = ["cash", "debt", "loan-asset", "equity", "other-asset", "other-liability", "unknown"]

HIGHEST_RATE = 0.2  # a year, on a deposit or an overnight loan
_LONGEST_TERM = 100  # days
_NEARLY_ALL = 0.8
_FEWEST = 3
_ROUTE = ["source", "target"]


def claims(ledger: Ledger) -> list[Claim]:
    """Claim transfers that show no float, by what they are for."""
    moved = transfers(ledger)
    lines = bank_lines(ledger).select(
        *("id", "amount", "account", "party", "cheque", "contra_account", "contra_class"),
        date=pl.coalesce("cleared", "date"),
    )
    outside = without(lines, moved)
    # Where no statement shows when it was paid, a cheque may have floated.
    by_cheque = ledger.movements["cheque"].gather(moved["paid"]).is_not_null()
    prompt = moved.filter((pl.col("float") <= 0).fill_null(~by_cheque))
    found, taken = [], pl.Series(dtype=pl.UInt32)
    for name, reason, ids in (
        (
            "Sweeps and zero-balance accounts",
            "The transfers only offset the account's own receipts and payments, and gain no float.",
            _swept(prompt, outside),
        ),
        (
            "Overnight loans and deposits",
            "Each sum comes back whole or with interest, and is never in two accounts at once.",
            _returned(ledger, prompt, outside),
        ),
        (
            "Payroll funding, set-asides and trust transfers",
            "The money goes one way, is paid out or kept there, and gains no float.",
            _one_way(prompt, moved, outside),
        ),
    ):
        ids = ids.filter(~ids.is_in(taken.implode()))
        taken = pl.concat([taken, ids])
        found.append(Claim(name, reason, with_other_sides(ledger, ids)))
    return found


def _legs(moved: pl.DataFrame) -> pl.Series:
    return pl.concat([moved["paid"], moved["received"]]).drop_nulls()


def _swept(prompt: pl.DataFrame, outside: pl.DataFrame) -> pl.Series:
    if prompt.is_empty():
        return _legs(prompt)
    sides = pl.concat(
        [
            prompt.select("paid", "received", "amount", "date", account="target", hub="source"),
            prompt.select(
                "paid", "received", -pl.col("amount"), date="debited", account="source", hub="target"
            ),
        ]
    )
    money_in, money_out = pl.col("amount").clip(0), (-pl.col("amount")).clip(0)
    daily = outside.group_by("account", "date").agg(receipts=money_in.sum(), payments=money_out.sum())
    days = sides.join(daily, on=["account", "date"], how="left").fill_null(0)
    net, day = pl.col("payments") - pl.col("receipts"), ["account", "hub", "date"]
    exact = days.filter(
        (pl.col("amount") == net)
        | (pl.sum("amount").over(day) == net) & (pl.col("amount").is_between(-pl.col("receipts"), "payments"))
    ).filter(pl.len().over("account", "hub") >= _FEWEST)

    # A journal dates cheques when they are written, and a bank may sweep in round sums or a day late.
    # Then the days do not agree, but the totals do, and money never goes both ways on one day.
    # An entry and its reversal are no money at all.
    stand = (
        sides.group_by(*day, size=pl.col("amount").abs()).agg(pl.sum("amount")).filter(pl.col("amount") != 0)
    )
    by_day = stand.group_by(day).agg(funded=money_in.sum(), drawn=money_out.sum())
    swept = by_day.group_by("account", "hub").agg(
        pl.sum("funded", "drawn"), days=pl.len(), both=((pl.col("funded") > 0) & (pl.col("drawn") > 0)).sum()
    )
    business = daily.group_by("account").agg(pl.sum("receipts", "payments"), active=pl.len())
    swept = swept.join(business, on="account").filter(
        pl.col("both") == 0,
        pl.min_horizontal("funded", "drawn") > 0,
        pl.col("funded") + pl.col("drawn") >= (1 - _NEARLY_ALL) * (pl.col("receipts") + pl.col("payments")),
        pl.col("days") >= pl.max_horizontal(_NEARLY_ALL * pl.col("active"), _FEWEST),
        pl.col("funded") * _NEARLY_ALL <= pl.col("payments"),
        pl.col("drawn") * _NEARLY_ALL <= pl.col("receipts"),
        (pl.col("funded") - pl.col("drawn") - net).abs() * 20 <= pl.col("receipts") + pl.col("payments"),
    )
    return pl.concat([_legs(exact), _legs(sides.join(swept, on=["account", "hub"], how="semi"))])


def _returned(ledger: Ledger, prompt: pl.DataFrame, outside: pl.DataFrame) -> pl.Series:
    """Find sums that come back from another own account, or from a bank whose statement is not supplied."""
    contra, is_out = pl.col("contra_class"), pl.col("amount") < 0
    lines = outside.filter(contra.is_null() | contra.is_in(OUTSIDE_TRADE), pl.col("cheque").is_null())
    lines = lines.with_columns(party=pl.coalesce(pl.col("party", "contra_account").cast(pl.String)))
    lines = lines.filter(
        pl.min_horizontal(is_out.sum(), (~is_out).sum()).over("party") >= _FEWEST
    ).drop_nulls("party")
    if lines.height + prompt.height < _FEWEST:
        return _legs(prompt.clear())
    account, party = (pl.col(name).cast(pl.String) for name in ("account", "party"))
    sent = pl.concat(
        [
            prompt.select(pl.col(_ROUTE).cast(pl.String), "date", "amount", "paid", "received"),
            lines.select(
                source=pl.when(is_out).then(account).otherwise(party),
                target=pl.when(is_out).then(party).otherwise(account),
                date="date",
                amount=pl.col("amount").abs(),
                paid=pl.when(is_out).then("id"),
                received=pl.when(~is_out).then("id"),
            ),
        ]
    )
    back = sent.with_columns(source="target", target="source")
    most = 1 + HIGHEST_RATE * _LONGEST_TERM / 365
    pairs = candidates(sent, back, days=(1, _LONGEST_TERM), ratio=(1.0, most), on=_ROUTE, nearest=4)
    pairs = assign(
        pairs.filter(pl.col("ratio") <= 1 + HIGHEST_RATE * pl.col("lag") / 365).sort("lag", "ratio", "left")
    )
    if pairs.height < _FEWEST:
        return _legs(prompt.clear())
    placed = sent.with_columns(sent=pl.len().over(_ROUTE))[pairs["left"]].hstack(pairs)
    # Money that came in first may have floated, unless it bore interest or was gone by the next morning.
    overnight = pl.business_day_count("date", pl.col("date") + pl.duration(days="lag")) <= 1
    placed = placed.filter(pl.col("paid").is_not_null() | (pl.col("ratio") > 1) | overnight)
    placed = placed.filter(pl.len().over(_ROUTE) >= pl.max_horizontal(_NEARLY_ALL * pl.col("sent"), _FEWEST))
    ids = [_legs(prompt.clear())]
    for (source, _), own in placed.partition_by(_ROUTE, as_dict=True).items():
        held = balances(ledger, [str(source)], day_numbers(own["date"]).astype("int64"))
        earns = (own["ratio"] > 1).to_numpy().mean() > _NEARLY_ALL
        # Only money that is there can be placed.
        if earns or held is None or (held >= 0).mean() > 1 - _NEARLY_ALL:
            ids += [_legs(own), _legs(back[own["right"]])]
    return pl.concat(ids)


def _one_way(prompt: pl.DataFrame, moved: pl.DataFrame, outside: pl.DataFrame) -> pl.Series:
    """Find transfers to an account that passes little on, or from one that was sent little."""
    if prompt.is_empty():
        return _legs(prompt)
    contra = pl.col("contra_class")
    # A cheque or a payment outside trade may be a leg of a ring whose other accounts are not seen.
    unsure = outside.filter(
        contra.is_in(OUTSIDE_TRADE)
        | contra.is_null() & (pl.col("party").is_null() | pl.col("cheque").is_not_null())
    )
    flows = pl.concat(
        [
            moved.select(account="target", amount="amount"),
            moved.select(account="source", amount=-pl.col("amount")),
            unsure.select("account", "amount"),
        ]
    )
    ways = flows.group_by("account").agg(
        came=pl.col("amount").clip(0).sum(), went=(-pl.col("amount")).clip(0).sum()
    )
    routes = prompt.group_by(_ROUTE).agg(pl.sum("amount"), pl.len()).filter(pl.col("len") >= _FEWEST)
    routes = routes.join(ways.select("went", target="account"), on="target")
    routes = routes.join(ways.select("came", source="account"), on="source")
    ends = routes.filter(pl.min_horizontal("came", "went") < (1 - _NEARLY_ALL) * pl.col("amount"))
    return _legs(prompt.join(ends, on=_ROUTE, how="semi"))
