"""The names under which the client's companies appear in each other's books."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from ledgertrace.flows.codes import enum_names
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.spelling import parse
from ledgertrace.matching.matcher import match

_DAYS = (-7, 7)
_LEAST_AMOUNTS = 3
_MOST = 0.6  # of a party's payments; the rest may be in transit, or outside the sister's dates


def aliases(group: Sequence[Ledger]) -> dict[str, set[str]]:
    """Give each company's names in the other ledgers: its own, and those whose payments it books."""
    found = {ledger.company: {ledger.company} for ledger in group if ledger.company}
    by_key = defaultdict[str, list[str]](list)
    for company in found:
        by_key[parse(company).key].append(company)
    for other in group:
        for name in enum_names(other.movements["party"]) if other.movements.height else ():
            for company in by_key.get(parse(name).key, ()):
                form = parse(company).form
                if company != other.company and (not form or parse(name).form in ("", form)):
                    found[company].add(name)
    cash = [_cash(ledger) for ledger in group]
    for theirs, ours in _may_mirror(cash):
        other, own = group[theirs], group[ours]
        if own.company and own.company != other.company and own.currency == other.currency:
            found[own.company].update(_mirrored(cash[theirs], cash[ours]))
    return found


def _may_mirror(cash: Sequence[pl.DataFrame]) -> list[tuple[int, int]]:
    """Pair ledgers by amounts alone, so that a large group need not be matched pair by pair."""
    lines = pl.concat(
        each.with_columns(pl.col("party").cast(pl.String), ledger=at) for at, each in enumerate(cash)
    )
    sums = lines.drop_nulls("party").group_by("ledger", "party", "amount", "inward").len()
    sums = sums.with_columns(of_party=pl.sum("len").over("ledger", "party"))
    opposite = lines.select("amount", ~pl.col("inward"), other="ledger").unique()
    return (
        sums.join(opposite, ["amount", "inward"])
        .group_by("ledger", "party", "other")
        .agg(pl.sum("len"), pl.first("of_party"), amounts=pl.len())
        .filter(pl.col("amounts") >= _LEAST_AMOUNTS, pl.col("len") >= _MOST * pl.col("of_party"))
        .select("ledger", "other")
        .unique()
        .rows()
    )


def _cash(ledger: Ledger) -> pl.DataFrame:
    lines = ledger.movements.select("book", "date", "amount", "party", "account_class", "opening")
    lines = lines.filter(~pl.col("opening"), account_class="cash")
    lines = lines.filter(book="journal") if "journal" in ledger.books else lines
    return lines.select("date", "party", pl.col("amount").abs(), inward=pl.col("amount") > 0)


def _mirrored(theirs: pl.DataFrame, ours: pl.DataFrame) -> list[str]:
    """List the parties in their cash whose payments mostly show in ours, going the other way."""
    theirs, ours = theirs.drop_nulls("party"), ours.with_columns(~pl.col("inward"))
    pairs = match(theirs, ours, days=_DAYS, on=["inward"])
    seen = theirs[pairs["left"]].with_columns(named=ours["party"].gather(pairs["right"]).cast(pl.String))
    # Where both books give the same name, it is a third party that the money passed through.
    seen = seen.filter(pl.col("named").ne_missing(pl.col("party").cast(pl.String)))
    return (
        seen.group_by("party")
        .agg(seen=pl.len(), amounts=pl.n_unique("amount"))
        .join(theirs.group_by("party").len(), "party")
        .filter(pl.col("amounts") >= _LEAST_AMOUNTS, pl.col("seen") >= _MOST * pl.col("len"))["party"]
        .to_list()
    )
