"""What passes between the client's companies, paired across their books."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.cash import cash
from ledgertrace.matching.matcher import match

_DAYS = 45  # a bill or a cheque may wait for the other company's next month end
_UNNAMED_DAYS = 5  # between two lines that only their amount ties

_LINKS = {
    "id": pl.UInt32(),
    "sister": pl.String(),
    "sister_id": pl.UInt32(),
    "lag": pl.Int64(),
    "is_cash": pl.Boolean(),
}
_SUMMARY = {
    **dict.fromkeys(("company", "sister", "currency"), pl.String()),
    **dict.fromkeys(("count", "paid", "received", "unmatched"), pl.Int64()),
}


@view
def intercompany(ledger: Ledger) -> pl.DataFrame:
    """Pair a ledger's dealings with each `sister` with that company's record of them.

    There is a row for each payment (`is_cash`), and for each bill, invoice or loan entry, that either side
    makes in the other's name. `id` is the movement here and `sister_id` the one in the sister's ledger,
    dated `lag` days later. Both of those are null where the sister has no such record.
    """
    parts = [pl.DataFrame(schema=_LINKS)]
    for sister in (sister for sister in ledger.sisters if _may_deal(ledger, sister)):
        for is_cash in (True, False):
            ours, theirs = _dealings(ledger, sister, is_cash), _dealings(sister, ledger, is_cash)
            theirs = theirs.with_columns(~pl.col("inward"))
            found = _paired(ours, theirs)
            alone = ours.filter("is_named").join(found, "id", "anti").select("id")
            both = pl.concat([found, alone], how="diagonal")
            parts.append(both.with_columns(sister=pl.lit(sister.company), is_cash=is_cash).select(*_LINKS))
    return pl.concat(parts).sort("id", "sister")


def _may_deal(ledger: Ledger, sister: Ledger) -> bool:
    """Tell quickly whether two companies could have any pair. In a large group, most have none."""
    if sister.aliases & ledger.party_names or ledger.aliases & sister.party_names:
        return True
    ours, theirs = _lone_sums(ledger), _lone_sums(sister)
    return any(
        abs(day - theirs[-amount]) <= _UNNAMED_DAYS for amount, day in ours.items() if -amount in theirs
    )


@view
def _lone_sums(ledger: Ledger) -> dict[int, int]:
    """Give the day of each sum that the cash in nobody's name has just once."""
    lines = cash(ledger).filter(pl.col("party").is_null()).filter(pl.col("amount").abs().is_unique())
    return dict(lines.select("amount", pl.col("date").to_physical()).iter_rows())


def _dealings(ledger: Ledger, other: Ledger, is_cash: bool) -> pl.DataFrame:
    """Give the lines in the other company's name, and the cash in nobody's."""
    is_named = pl.col("party").cast(pl.String).is_in(sorted(other.aliases)).fill_null(False)
    if is_cash:
        lines = cash(ledger).filter(is_named | pl.col("party").is_null())
    else:
        is_owed = pl.col("account_class").is_in(["receivable", "payable", "loan-asset", "debt"])
        lines = ledger.movements.filter(
            is_named, is_owed, pl.col("contra_class") != "cash", ~pl.col("opening")
        )
    return lines.select("id", "date", pl.col("amount").abs(), inward=pl.col("amount") > 0, is_named=is_named)


def _paired(ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    """Pair lines that name each other, then those of which one is named, then sums that each has once."""
    found = []
    for left, right, days in (
        (pl.col("is_named"), pl.col("is_named"), _DAYS),
        (pl.col("is_named"), pl.lit(True), 7),
        (pl.lit(True), pl.col("is_named"), 7),
        (pl.col("amount").is_unique(), pl.col("amount").is_unique(), _UNNAMED_DAYS),
    ):
        first, second = ours.filter(left), theirs.filter(right)
        pairs = match(first, second, days=(-days, days), on=["inward"])
        found.append(
            pairs.select(
                "lag", id=first["id"].gather(pairs["left"]), sister_id=second["id"].gather(pairs["right"])
            )
        )
        ours = ours.join(found[-1], "id", "anti", maintain_order="left")
        theirs = theirs.join(found[-1], left_on="id", right_on="sister_id", how="anti", maintain_order="left")
    return pl.concat(found)


def intercompany_totals(ledgers: Sequence[Ledger]) -> pl.DataFrame:
    """Give each company's `count` of dealings with each sister, the cash each way, and the `unmatched`."""
    parts = [pl.DataFrame(schema=_SUMMARY)]
    for ledger in (ledger for ledger in ledgers if ledger.sisters):
        dealings = intercompany(ledger)
        moved = pl.col("amount") * pl.col("is_cash")
        totals = (
            dealings.with_columns(ledger.movements["amount"].gather(dealings["id"]))
            .group_by("sister")
            .agg(
                count=pl.len(),
                paid=-moved.clip(upper_bound=0).sum(),
                received=moved.clip(lower_bound=0).sum(),
                unmatched=pl.col("sister_id").null_count(),
            )
            .with_columns(company=pl.lit(ledger.company), currency=pl.lit(ledger.currency))
        )
        parts.append(
            totals.select(pl.col(name).cast(dtype) for name, dtype in _SUMMARY.items()).sort("sister")
        )
    return pl.concat(parts)
