"""The receipt that a stream of repayments may be repaying, weighed against the book's other receipts."""

import numpy as np
import polars as pl

from ledgertrace.evidence.nulls import amount_chance, expected_nearby
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.matcher import candidates, count_amounts
from ledgertrace.schemes.cash_advance.priors import PRIORS
from ledgertrace.schemes.cash_advance.streams import dealings

_WINDOW = (-max(last for _, last, _ in PRIORS.first_debit), -min(first for first, _, _ in PRIORS.first_debit))
_LIKE_SIZE = (0.5, 2.0)
_BAND = 0.1  # over which the density of amounts is measured
_FEWEST_DEBITS_IN_A_LUMP = 4
_STRANGER = 3  # receipts at most
_KINDS = 8


def best_lumps(ledger: Ledger, streams: pl.DataFrame) -> pl.DataFrame:
    """Give the likeliest lump for each stream that has one, with three log likelihood ratios.

    `timing` is for a receipt of that size just before the debits. `nature` is for its kind: whether it has
    an invoice, is round, and came from a stranger. `name` is for its payer being the payee. The columns of
    the receipt end in `_in`, and `lumps` lists its id with those of any renewals.
    """
    receipts = _receipts(ledger, streams)
    # The matcher keeps the nearest in time, so the likelier payers are each given a search of their own.
    searches = (
        (receipts, ["party"], 0.02),
        (receipts.filter("stranger"), [], 0.15),
        (receipts, [], 1 / PRIORS.factors[1]),
    )
    found = []
    for among, on, least in searches:
        pairs = candidates(streams, among, days=_WINDOW, ratio=(least, 60.0), on=on, nearest=32)
        found.append(
            streams[pairs["left"]]
            .drop("ids", "returned")
            .hstack(among[pairs["right"]].select(pl.all().name.suffix("_in")))
        )
    pairs = pl.concat(found).unique(["stream", "id_in"]).sort("stream", "id_in")
    pairs = pairs.filter(pl.col("amount_in") * pl.col("count") >= _FEWEST_DEBITS_IN_A_LUMP * pl.col("amount"))
    pairs = _with_renewals(pairs, receipts)
    factor = (pairs["amount"] / pairs["lent"]).to_numpy()
    days = pairs.select((pl.business_day_count("date", "last") + 1) * pl.col("count") / (pl.col("count") - 1))
    term = days.to_series().to_numpy() * PRIORS.factor / factor
    lag = (pairs["date"] - pairs["date_in"]).dt.total_days().to_numpy()
    density = PRIORS.lag_density(lag) * PRIORS.size_density(factor, term, pairs["running"].to_numpy())
    pairs = pairs.with_columns(density=density * pairs["prior"], factor=factor).filter(pl.col("density") > 0)
    if pairs.is_empty():
        return pairs
    pairs = _weighed(pairs, receipts, ledger.movements["party"].dtype.categories.len())
    weight = pl.col("timing") + pl.col("nature") + pl.col("name")
    return pairs.with_columns(weight=weight).sort("weight", "id_in", "lent").unique("stream", keep="last")


def _receipts(ledger: Ledger, streams: pl.DataFrame) -> pl.DataFrame:
    bounced = streams["returned"].explode().implode()
    receipts = dealings(ledger).filter(pl.col("amount") > 0, ~pl.col("id").is_in(bounced))
    amount = pl.col("amount")
    # Three significant figures at most.
    step = pl.lit(10, pl.Int64).pow((amount.log10().floor().cast(pl.UInt32) - 2).clip(0, 16))
    receipts = receipts.select("id", "date", "amount", "party", "contra_class").with_columns(
        stranger=pl.col("party").is_not_null() & (pl.len().over("party") <= _STRANGER),
        direct=pl.col("contra_class").ne_missing("receivable"),
        round=amount % step == 0,
    )
    return receipts.with_columns(
        kind=sum(pl.col(n).cast(pl.UInt8) * 2**at for at, n in enumerate(("stranger", "direct", "round")))
    )


def _with_renewals(pairs: pl.DataFrame, receipts: pl.DataFrame) -> pl.DataFrame:
    """Try each receipt alone, and with the further lumps that its payer or the payee sent during the stream."""
    pairs = pairs.with_row_index("pair")
    senders = (
        pl.concat(pairs.select("pair", sender=name) for name in ("party", "party_in")).unique().drop_nulls()
    )
    asked = pairs.join(senders, on="pair").select(
        "pair", "id_in", "last", "count", paid="amount", amount="amount_in", date="date_in", party="sender"
    )
    later = candidates(asked, receipts, days=(0, 2 * PRIORS.terms[1]), ratio=(0.1, 10.0), on=["party"])
    later = asked[later["left"]].hstack(receipts[later["right"]].select(more="id", on="date", sum="amount"))
    later = later.filter(
        pl.col("more") > pl.col("id_in"),
        pl.col("on") < pl.col("last"),
        pl.col("sum") * pl.col("count") >= _FEWEST_DEBITS_IN_A_LUMP * pl.col("paid"),
    )
    renewed = pairs.join(later.sort("more").group_by("pair").agg("more", pl.sum("sum")), on="pair")
    renewed = renewed.with_columns(
        lumps=pl.concat_list("id_in", "more"), lent=pl.col("amount_in") + pl.col("sum")
    )
    alone = pairs.with_columns(lumps=pl.concat_list("id_in"), lent="amount_in")
    return pl.concat([alone, renewed.drop("more", "sum")]).with_columns(prior=1 / pl.len().over("pair"))


def _weighed(pairs: pl.DataFrame, receipts: pl.DataFrame, names: int) -> pl.DataFrame:
    lumps = pairs.select(date="date_in", amount="amount_in", kind="kind_in", party="party")
    window = _WINDOW[1] - _WINDOW[0] + 1
    starts = pairs.select("stream", "date").unique().sort("stream")
    starts = starts.with_columns(daily=expected_nearby(starts, receipts, days=_WINDOW) / window)
    daily = pairs.join(starts, on="stream", maintain_order="left")["daily"].to_numpy()
    # Receipts a day, for each unit of the logarithm of their amount.
    rate = daily * amount_chance(lumps, receipts, tolerance=_BAND) / (2 * _BAND)

    # Among receipts of its size, how many are of its kind? Where there are few, the whole book stands in.
    everything = (0.0, 1e12)
    [near] = count_amounts(lumps, receipts, [_LIKE_SIZE])
    alike, in_all = count_amounts(lumps, receipts, [_LIKE_SIZE, everything], on=["kind"])
    usual = (alike - 1 + (in_all - 1 + 1 / _KINDS) / len(receipts)) / near
    traits = {
        "stranger_in": PRIORS.from_stranger,
        "direct_in": PRIORS.without_invoice,
        "round_in": PRIORS.round_sum,
    }
    expected = np.prod([np.where(pairs[name], share, 1 - share) for name, share in traits.items()], axis=0)

    # By chance, the payer would be the payee as often as it sends such sums, or as any other name would be.
    is_payee = (pairs["party"] == pairs["party_in"]).fill_null(False).to_numpy()
    [own] = count_amounts(lumps, receipts, [_LIKE_SIZE], on=["party"])
    habit = np.maximum(own - pairs["lumps"].list.len().to_numpy(), 0) / near
    name = np.where(
        is_payee, PRIORS.from_funder / np.maximum(habit, 1 / max(names, 1)), 1 - PRIORS.from_funder
    )
    return pairs.with_columns(
        timing=np.log(pairs["density"].to_numpy() / rate),
        nature=np.log(expected / usual),
        name=np.log(np.where(pairs["party"].is_null(), 1.0, name)),
        like_size=near - 1,
        alike=in_all - 1,
        receipts=len(receipts) - 1,
    )
