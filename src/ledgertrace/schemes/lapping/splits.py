"""Links by amount: a short payment and other credits of its day add up to what one customer owed.

A diverted receipt runs out part of the way through some invoice, so each leaves one short payment. On honest
books that payment's amount owes nothing to the other customers' credits.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.money import CENT
from ledgertrace.evidence.nulls import amount_chance
from ledgertrace.matching.matcher import ANY_AMOUNT, candidates, count, match_sums, unmatched
from ledgertrace.matching.settlement import COLLECTION_DAYS, Settlement
from ledgertrace.schemes.lapping.links import as_links
from ledgertrace.schemes.lapping.priors import PRIORS

_BEFORE = (-COLLECTION_DAYS, 0)
_SAME_DAY = (0, 0)
_INSTALMENTS = (2, 3, 4, 6, 12)
# Every pair of a day's part-payments is tried if it has no more than this many.
_QUIET_DAY = 8
# A link at lower odds is not worth following, even among known victims.
_HOPELESS = 0.1


def with_manner(accounts: Settlement, payments: pl.DataFrame) -> pl.DataFrame:
    """Say how each payment met its invoice. A `short` one leaves it open, or fits none, and is tested.

    An equal instalment is not short, and has the number of `parts`. `manner` numbers the cases.
    """
    billed = accounts.invoices["amount"].gather(payments["invoice"])
    parts = (billed / pl.col("amount")).round().cast(pl.Int64)
    is_equal = parts.is_in(_INSTALMENTS) & ((pl.col("amount") * parts - billed).abs() < parts * CENT)
    is_first = (pl.col("open") + pl.col("amount") == billed).fill_null(True)
    cases = [pl.col("whole"), is_equal.fill_null(False), pl.col("open").fill_null(1) <= 0, is_first]
    manner = pl.coalesce(*(pl.when(case).then(number) for number, case in enumerate(cases)), len(cases))
    return payments.with_columns(
        parts=pl.when(is_equal).then(parts), manner=manner, short=manner >= len(cases) - 1
    )


def split_links(accounts: Settlement, payments: pl.DataFrame) -> pl.DataFrame:
    """Find the links that amounts show, among payments from `with_manner`."""
    pieces = payments.select("piece", "date", "customer", "receipt", "whole", amount="cash")
    short = payments.select(
        *("date", "customer", "receipt", "invoice", "open", "manner"),
        amount="cash",
        trial="piece",
        total=pl.sum("cash").over("customer", "date"),
    ).filter(payments["short"])
    instalments = _instalments(accounts, payments)
    owed = pl.concat([_amounts_owed(accounts), instalments])
    searches = [_own_shortfalls(short, owed, instalments, pieces), _whole_receipts(short, owed, pieces)]
    found = pl.concat(searches, how="diagonal")
    tested = short[found["short"]]
    odds = pl.col("prior") / len(searches) / _chance(found, short)
    found = found.with_columns(*tested["date", "trial"], odds=odds)
    return as_links(found.filter(pl.col("odds") > _HOPELESS), "amounts")


def _chance(found: pl.DataFrame, short: pl.DataFrame) -> pl.Series:
    """Give the chance of each short payment's amount, by whichever honest account makes it likeliest.

    A customer may choose the amount itself, the total of its remittance, or the sum that it holds back.
    """
    tested = short[found["short"]].with_columns(open=found["lacks"].fill_null(1))
    # A shortfall that stays the same would make itself look usual, so habits are read off unlinked payments,
    # of which two may still be the scheme's own: the theft, and a cover that was missed.
    held = unmatched(short, found["short"]).filter(pl.col("open") > 0)

    def chance(figure: str, among: pl.DataFrame, own: int) -> NDArray[np.float64]:
        items, among = (frame.with_columns(amount=figure) for frame in (tested, among))
        return amount_chance(items, among, on=["manner"], own=own)

    is_part = (tested["total"] != tested["amount"]).to_numpy()
    chances = [
        amount_chance(tested, short),
        chance("total", short, 1) * is_part,
        chance("open", held, 2) * found["split"].to_numpy(),
    ]
    return pl.Series(np.max(chances, axis=0))


def _instalments(accounts: Settlement, payments: pl.DataFrame) -> pl.DataFrame:
    """List equal instalments as `_amounts_owed` lists invoices, each rounded both ways."""
    habits = (
        payments.drop_nulls("parts").group_by("customer").agg(pl.col("parts").mode().min(), seen=pl.len())
    )
    bills = accounts.invoices.filter(pl.col("settled").is_null()).join(
        habits.filter(pl.col("seen") > pl.col("parts")), on="customer", maintain_order="left"
    )
    part = pl.col("amount") // CENT // pl.col("parts")
    last = payments.group_by("invoice").agg(last=pl.max("date"), left=pl.min("open")).filter(left=0)
    bills = bills.join(last, on="invoice", how="left", maintain_order="left")
    until = pl.coalesce("last", pl.col("date") + pl.duration(days=COLLECTION_DAYS))
    return pl.concat(
        bills.select(
            "invoice",
            "customer",
            "date",
            amount=(part + cents) * CENT,
            until=until,
            broken=True,
            later=pl.lit(0, pl.Int64),
        )
        for cents in (0, 1)
    )


def _amounts_owed(accounts: Settlement) -> pl.DataFrame:
    """List what a customer could have paid, from `date` up to `until`: an open amount, or a run of invoices.

    `broken` marks those whose first `invoice` was never paid at one go. `later` is the rest of a run.
    """
    credits = accounts.credits.drop_nulls("invoice").sort(
        "invoice", "date", "open", descending=[False, False, True]
    )
    lapses = pl.col("date") + pl.duration(days=COLLECTION_DAYS)
    touched = credits.group_by("invoice").agg(touched=pl.min("date"))
    whole = accounts.invoices.join(touched, on="invoice", how="left", maintain_order="left").select(
        "invoice",
        "customer",
        "date",
        "amount",
        until=pl.coalesce("settled", "touched", lapses),
        broken=pl.col("settled").is_null(),
        later=pl.lit(0, pl.Int64),
    )
    runs = [whole]
    for step in range(1, PRIORS.invoices_a_receipt):
        after = whole.shift(-step)
        runs.append(
            runs[-1].with_columns(
                date=after["date"],
                amount=pl.when(pl.col("customer") == after["customer"]).then(
                    pl.col("amount") + after["amount"]
                ),
                until=pl.min_horizontal("until", after["until"]),
                later=pl.col("later") + after["amount"],
            )
        )
    next_credit = pl.when(pl.col("invoice") == pl.col("invoice").shift(-1)).then(pl.col("date").shift(-1))
    rests = credits.select(
        "invoice",
        "customer",
        "date",
        amount="open",
        until=pl.coalesce(next_credit, lapses),
        broken=True,
        later=pl.lit(0, pl.Int64),
    )
    return pl.concat([*runs, rests]).filter(pl.col("amount") > 0, pl.col("date") <= pl.col("until"))


def _own_shortfalls(
    short: pl.DataFrame, owed: pl.DataFrame, instalments: pl.DataFrame, pieces: pl.DataFrame
) -> pl.DataFrame:
    """Find other customers' credits that make up what a short payment lacks."""
    owed, short = owed.filter("broken"), short.with_row_index("short")
    named = short.drop_nulls("invoice").select("short", "date", "customer", "receipt", "invoice", "open")
    further = named.join(owed.select("invoice", "later", since="date", until="until"), on="invoice").filter(
        pl.col("later") > 0, pl.col("date").is_between("since", "until")
    )
    due = named.join(instalments.select("invoice", part="amount"), on="invoice")
    loose = short.filter(pl.col("invoice").is_null())
    could_be = candidates(loose, owed, days=_BEFORE, ratio=(1.0, ANY_AMOUNT[1]), on=["customer"], nearest=12)
    meant = owed[could_be["right"]]
    guessed = loose[could_be["left"]].with_columns(meant["invoice"], open=meant["amount"] - pl.col("amount"))
    lacking = pl.concat(
        [
            named.with_columns(amount="open"),
            further.select(*named.columns, amount=pl.col("open") + pl.col("later")),
            due.select(*named.columns, amount=pl.col("part") - short["amount"].gather(due["short"])),
            guessed.select(*named.columns, amount="open"),
        ]
    ).filter(pl.col("amount") > 0)
    lacking = (
        lacking.sort("short", "amount", "invoice")
        .unique(["short", "amount"], keep="first", maintain_order=True)
        .with_columns(prior=1 / pl.len().over("short"))
    )

    # Narrow pools give longer odds: the same receipt, the day's part-payments, and all its credits.
    pieces = pieces.filter(pl.col("date").is_in(lacking["date"].implode())).sort("date", "customer", "piece")
    pools = [(pieces.filter(~pl.col("whole")), pl.lit(-1, pl.Int64)), (pieces, pl.lit(-2, pl.Int64))]
    if pieces["receipt"].count():
        pools.append((pieces.drop_nulls("receipt"), pl.col("receipt").cast(pl.Int64)))
    found = _made_of(
        pl.concat(lacking.with_columns(pool=key) for _, key in pools),
        pl.concat(pool.with_columns(pool=key) for pool, key in pools),
    )
    # Partners who share a bill pay equal parts of it, and a payment cannot be its own cover.
    is_other = pl.col("part") != short["amount"].gather(found["short"])
    covers = pl.col("piece").filter(pl.col("credited") != pl.col("customer")).sort()
    return (
        found.with_columns(is_other=is_other)
        .group_by("short", "invoice", "amount", "pool", "way", payer="customer", maintain_order=True)
        .agg(pl.first("prior") / len(pools), pl.col("is_other").all(), pl.first("rivals"), pieces=covers)
        .filter("is_other", pl.col("pieces").list.len() > 0)
        .select("short", "payer", "pieces", "invoice", "prior", "rivals", lacks="amount", split=True)
    )


def _made_of(lacking: pl.DataFrame, pool: pl.DataFrame) -> pl.DataFrame:
    """Match each sum with one credit of its day and `pool`, or with a few. Each way has half of the prior."""
    on = ["pool"]
    ones = candidates(lacking, pool, days=_SAME_DAY, on=on, nearest=4)
    offered = count(lacking[ones["left"]], pool, days=_SAME_DAY, ratio=ANY_AMOUNT, on=on)
    sums = match_sums(lacking, pool, days=_SAME_DAY, on=on, most=PRIORS.covers_a_receipt, pool=10, reuse=True)
    ways = pl.concat(
        [
            ones.with_columns(tried=np.maximum(offered - 1.0, 1), way=pl.col("right").cast(pl.Int64)),
            sums.with_columns(way=pl.lit(-1, pl.Int64)),
        ]
    )
    parts = pool.select("piece", credited="customer", part="amount")[ways["right"]]
    return lacking[ways["left"]].with_columns(
        *parts, ways["way"], rivals=ways["tried"], prior=pl.col("prior") / 2 / ways["tried"]
    )


def _whole_receipts(short: pl.DataFrame, owed: pl.DataFrame, pieces: pl.DataFrame) -> pl.DataFrame:
    """Find customers who were credited with nothing, while what they owed went to others."""
    groups = _groups(short, pieces)
    found = candidates(groups, owed, days=_BEFORE)
    source = owed.select("invoice", "until", "broken", payer="customer")[found["right"]]
    links = groups[found["left"]].with_columns(*source).filter(pl.col("date") <= pl.col("until"))
    # A sum that the short payer owed itself needs no other payer.
    links = links.with_columns(is_own=pl.col("payer") == short["customer"].gather(links["short"]))
    links = links.filter(~pl.col("is_own").any().over("short", "amount"), pl.col("date") < pl.col("until"))

    def open_on(items: pl.DataFrame) -> pl.Series:
        begun, ended = (
            items[edge].sort().search_sorted(links["date"], side="right") for edge in ("date", "until")
        )
        return (begun - ended).clip(1)

    prior = (1 / open_on(owed) + links["broken"] / open_on(owed.filter("broken"))) / 2
    return (
        links.with_columns(prior=pl.col("prior") * prior, rivals=0.5 / prior)
        .with_row_index()
        .explode("pieces", "credited")
        .filter(pl.col("credited") != pl.col("payer"))
        .group_by("index", maintain_order=True)
        .agg(pl.first("short", "payer"), pl.col("pieces").sort(), pl.first("invoice", "prior", "rivals"))
        .select(pl.exclude("index"), split=False)
    )


def _groups(short: pl.DataFrame, pieces: pl.DataFrame) -> pl.DataFrame:
    """List the sets of a day's credits that a short payment could have come in with."""
    keys = short.select("date", "customer", "receipt", "trial").with_row_index("short")
    parts = pieces.select("date", "receipt", "whole", "piece", credited="customer", part="amount")
    quiet = parts.filter(pl.len().over("date") <= _QUIET_DAY)
    odd = parts.filter(~pl.col("whole")).filter(pl.len().over("date") <= _QUIET_DAY)
    alone = keys.select("short", piece="trial", credited="customer", part=short["amount"])
    columns = (*alone.columns, "way")
    way = pl.lit(0, pl.Int64).alias("way")
    others = keys.join(pl.concat([quiet, odd]).unique("piece"), on="date").filter(
        pl.col("piece") != pl.col("trial")
    )
    others = others.with_columns(way=pl.col("piece").cast(pl.Int64))
    receipts = parts.drop_nulls("receipt").filter(pl.len().over("receipt") <= _QUIET_DAY)
    members = [
        alone.with_columns(way - 1),
        keys.join(receipts, on="receipt").with_columns(way - 2),
        keys.join(odd, on="date").with_columns(way - 3),
        keys.join(quiet, left_on=["date", "customer"], right_on=["date", "credited"]).with_columns(
            way - 4, credited="customer"
        ),
        others,
        others.select("short", "way").join(alone, on="short"),
    ]
    groups = (
        pl.concat(part.select(columns) for part in members)
        .group_by("short", "way")
        .agg("credited", pieces="piece", amount=pl.sum("part"))
        .sort("short", "amount", "way")
        .unique(["short", "amount"], keep="first", maintain_order=True)
    )
    return groups.with_columns(short["date"].gather(groups["short"]), prior=1 / pl.len().over("short"))
