"""The names under which the client's companies appear in each other's books."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.flows.codes import enum_names
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.spelling import parse
from ledgertrace.matching.matcher import match

_DAYS = (-7, 7)
_LEAST_AMOUNTS = 3
_MOST = 0.6  # of a party's payments; the rest may be in transit, or outside the sister's dates


def aliases(company: Ledger, group: Sequence[Ledger]) -> frozenset[str]:
    """Give this company's names in the other ledgers: its own, and those whose payments it books."""
    own = parse(company.company or "")
    found = {company.company} if company.company else set()
    for other in group:
        if other.company != company.company and other.movements.height:
            for name in enum_names(other.movements["party"]):
                spelling = parse(name)
                if spelling.key == own.key and (not own.form or spelling.form in ("", own.form)):
                    found.add(name)
            if other.currency == company.currency:
                found.update(_mirrored(_cash(other), _cash(company)))
    return frozenset(found)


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
