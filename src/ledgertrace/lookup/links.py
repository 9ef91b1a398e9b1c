"""Whom a party's money links to. A link is a fact about the records, and no evidence of a scheme."""

from collections.abc import Iterator, Sequence

import polars as pl

from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.lookup.listings import is_named, presentable
from ledgertrace.schemes.results import Results

_COLUMNS = pl.Schema(
    {
        "other": pl.String(),
        "how": pl.String(),
        "count": pl.UInt32(),
        "amount": pl.Int64(),
        "currency": pl.String(),
        "first_date": pl.Date(),
        "last_date": pl.Date(),
    }
)
_WITHIN_DAYS = 30
# An amount that comes more often than this is a price, and links everyone to everyone.
_MOST_ALIKE = 8


def links(results: Results, ledgers: Sequence[Ledger], names: Sequence[str]) -> pl.DataFrame:
    """Add up the links of the first of `names`: traced ones first, and then the largest."""
    parts = [_in_findings(results, names)]
    for ledger in ledgers:
        found = (
            *_paid_by_another(ledger, names[0]),
            _same_entry(ledger, names[0]),
            _same_sum(ledger, names[0]),
        )
        parts += [
            _totals_by_link(part.with_columns(currency=pl.lit(ledger.currency, pl.String))) for part in found
        ]
    return presentable(pl.concat(parts).filter(~pl.col("other").is_in(names)))


def _totals_by_link(pairs: pl.DataFrame) -> pl.DataFrame:
    day = pl.col("date")
    totals = (
        pairs.cast({"other": pl.String})
        .group_by("other", "how", "currency")
        .agg(pl.col("amount").abs().sum(), count=pl.len(), first_date=day.min(), last_date=day.max())
    )
    return totals.select(*_COLUMNS).cast(_COLUMNS).sort(-pl.col("amount"), "other", "how")


def _in_findings(results: Results, names: Sequence[str]) -> pl.DataFrame:
    titles = {scheme.name: scheme.title.lower() for scheme in results.schemes}
    rows = [
        (other, f"{way}, in a finding ({titles[found.scheme]})", found.currency, step.amount, step.date)
        for found in results.findings
        for step in found.schedule
        for own, other, way in (
            (step.source, step.target, "Got money from this party"),
            (step.target, step.source, "Gave money to this party"),
        )
        if own in names and other
    ]
    texts = dict.fromkeys(("other", "how", "currency"), pl.String())
    return _totals_by_link(
        pl.DataFrame(rows, {**texts, "amount": pl.Int64(), "date": pl.Date()}, orient="row")
    )


def _paid_by_another(ledger: Ledger, name: str) -> Iterator[pl.DataFrame]:
    lines = ledger.movements.select("party", "payer", "date", "amount")
    for own, other, how in (
        ("party", "payer", "Paid on this party's behalf"),
        ("payer", "party", "Was paid for by this party"),
    ):
        paid = lines.filter(is_named(lines, own, name)).drop_nulls(other)
        yield paid.select("date", "amount", other=other, how=pl.lit(how))


def _same_entry(ledger: Ledger, name: str) -> pl.DataFrame:
    """Find the other party of each entry that moves a balance between just two."""
    lines = _two_party_entries(ledger)
    own = lines.filter(is_named(lines, "party", name)).select("entry", own="amount")
    others = lines.join(own, on="entry").filter(pl.col("amount").sign() == -pl.col("own").sign())
    return others.select("date", "amount", other="party", how=pl.lit("On the other side of the same entry"))


def _same_sum(ledger: Ledger, name: str) -> pl.DataFrame:
    """Pair each of a party's receipts and payments with the nearest equal sum that went the other way."""
    cash = _cash_of_rare_amounts(ledger)
    is_own = is_named(cash, "party", name)
    own = cash.filter(is_own).select("book", own="id", day="date", amount=-pl.col("amount"))
    lag = (pl.col("date") - pl.col("day")).dt.total_days().abs()
    pairs = cash.join(own, on=["book", "amount"]).filter(~is_own, lag <= _WITHIN_DAYS).sort(lag, "id", "own")
    pairs = pairs.unique("own", keep="first", maintain_order=True).unique("id", keep="first")
    way = pl.when(pl.col("amount") < 0).then(pl.lit("paid to")).otherwise(pl.lit("received from"))
    how = pl.format(f"The same sum was {{}} it within {_WITHIN_DAYS} days ({{}})", way, "book")
    return pairs.select("date", "amount", other="party", how=how)


@view
def _two_party_entries(ledger: Ledger) -> pl.DataFrame:
    lines = ledger.movements.select("entry", "party", "date", "amount").drop_nulls("party")
    # The lines of an entry stand together, so a change of party shows between neighbours.
    mixed = lines.filter(
        pl.col("entry") == pl.col("entry").shift(), pl.col("party") != pl.col("party").shift()
    )
    nets = (
        lines.filter(pl.col("entry").is_in(mixed["entry"].implode()))
        .group_by("entry", "party")
        .agg(pl.first("date"), pl.sum("amount"))
    )
    return nets.filter(pl.len().over("entry") == 2)


@view
def _cash_of_rare_amounts(ledger: Ledger) -> pl.DataFrame:
    lines = ledger.movements.select("id", "book", "party", "date", "amount", "account_class", "opening")
    cash = lines.filter(pl.col("party").is_not_null(), ~pl.col("opening"), account_class="cash")
    rare = cash.filter(pl.len().over("book", pl.col("amount").abs()).is_between(2, _MOST_ALIKE))
    return rare.drop("account_class", "opening")
