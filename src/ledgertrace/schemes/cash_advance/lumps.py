"""The receipt that a stream of repayments may be repaying, weighed against the book's other receipts."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.money import CENT, UNIT
from ledgertrace.evidence.nulls import amount_chance, beyond_the_largest, expected_nearby
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.matcher import candidates, count_amounts
from ledgertrace.matching.ordinary import explained
from ledgertrace.schemes.cash_advance.priors import PRIORS
from ledgertrace.schemes.cash_advance.streams import NO_EXCUSE, WITHHELD, dealings

_WINDOW = (-max(last for _, last, _ in PRIORS.first_debit), -min(first for first, _, _ in PRIORS.first_debit))
_LIKE_SIZE = (0.5, 2.0)
_BAND = 0.1  # over which the density of amounts is measured
_FEWEST_DEBITS_IN_A_LUMP = 4
_STRANGER = 3  # receipts at most
_OUTSIZED = 4  # times the payer's middling receipt
_TRAITS = {"sender": PRIORS.sender, "invoice": PRIORS.invoice, "rounding": PRIORS.rounding}


def best_lumps(ledger: Ledger, streams: pl.DataFrame) -> pl.DataFrame:
    """Give the likeliest lump for each stream that has one, with three log likelihood ratios.

    `timing` is for a receipt of that size just before the debits. `nature` is for its traits: its sender,
    invoice and rounding, as `PRIORS` grades them. `name` is for its payer being the payee. The columns of
    the receipt end in `_in`, and `lumps` lists its id with those of any renewals.
    """
    receipts = _receipts(ledger, streams)
    pairs = _with_renewals(_candidates(streams, receipts), receipts)
    factor = (pairs["amount"] / pairs["lent"]).to_numpy()
    days = (pl.business_day_count("date", "last") + 1) * pl.col("count") / (pl.col("count") - 1)
    term = pairs.select(days).to_series().to_numpy() * PRIORS.factor / factor
    lag = (pairs["date"] - pairs["date_in"]).dt.total_days().to_numpy()
    density = PRIORS.lag_density(lag) * PRIORS.size_density(factor, term, pairs["running"].to_numpy())
    density *= np.where(pairs["billed"], PRIORS.billed, 1)
    pairs = pairs.with_columns(density=density * pairs["prior"] * _quoted(pairs), factor=factor)
    if (pairs := pairs.filter(pl.col("density") > 0)).is_empty():
        return pairs
    # What is booked as a loan could never be accused, so it says nothing of how often chance would accuse.
    others = receipts.filter(~pl.col("claimed"))
    starts = pairs.select("stream", "date").unique().sort("stream")
    per_day = expected_nearby(starts, receipts, days=_WINDOW) / (_WINDOW[1] - _WINDOW[0] + 1)
    pairs = pairs.join(
        starts.select("stream", per_day=per_day * max(len(others), 1) / len(receipts)), on="stream"
    )
    by_chance = _chance_of_a_name(ledger)
    best = _best(pairs, others, by_chance)
    # Stacked advances are judged together: each lump is compared with receipts that are no lump themselves.
    likely = best.filter(pl.col("weight") > 0, pl.col("kind") != "varying weekly")["lumps"].explode()
    if len(likely) < 2:
        return best
    pairs = pairs.join(best.select("stream", "id_in"), on=["stream", "id_in"])
    return _best(pairs, others.filter(~pl.col("id").is_in(likely.implode())), by_chance)


def _receipts(ledger: Ledger, streams: pl.DataFrame) -> pl.DataFrame:
    bounced = streams["returned"].explode().implode()
    receipts = dealings(ledger).filter(pl.col("amount") > 0, ~pl.col("id").is_in(bounced))
    amount, named = pl.col("amount"), pl.col("party").is_not_null()
    three_figures = pl.lit(10, pl.Int64).pow((amount.log10().floor().cast(pl.Int32) - 2).clip(0, 16))
    receipts = receipts.select("id", "date", "amount", "party", "contra_class").with_columns(
        sender=pl.when(named & (pl.len().over("party") <= _STRANGER))
        .then(2)
        .otherwise(amount > _OUTSIZED * amount.median().over("party")),
        invoice=pl.col("contra_class").eq_missing("receivable").cast(pl.Int32),
        rounding=pl.when(amount % three_figures == 0).then(2).otherwise(amount % (100 * UNIT) == 0),
        claimed=explained(ledger, NO_EXCUSE)[receipts["id"].to_numpy()],
    )
    return receipts.with_columns(
        traits=pl.sum_horizontal(pl.col(n) * 3**at for at, n in enumerate(_TRAITS)).cast(pl.UInt8)
    )


def _candidates(streams: pl.DataFrame, receipts: pl.DataFrame) -> pl.DataFrame:
    # The matcher keeps the nearest in time, so the likelier payers are each given a search of their own.
    searches: tuple[tuple[pl.DataFrame, list[str], float], ...] = (
        (receipts, ["party"], 0.02),
        (receipts.filter(pl.col("sender") > 0), [], 0.15),
        (receipts, [], 1 / PRIORS.factors[1]),
    )
    found = []
    for among, on, least in searches:
        pairs = candidates(streams, among, days=_WINDOW, ratio=(least, 60.0), on=on, nearest=32)
        lumps = among[pairs["right"]].select(pl.all().name.suffix("_in"))
        found.append(streams.drop("ids", "returned")[pairs["left"]].hstack(lumps))
    pairs = pl.concat(found).unique(["stream", "id_in"]).sort("stream", "id_in")
    return pairs.filter(pl.col("amount_in") * pl.col("count") >= _FEWEST_DEBITS_IN_A_LUMP * pl.col("amount"))


def _chance_of_a_name(ledger: Ledger) -> float:
    """Give the chance that a payer is one given payee: the share of payers also paid, spread evenly."""
    names = dealings(ledger).drop_nulls("party").group_by("party")
    sides = names.agg(pays=pl.max("amount") > 0, is_paid=pl.min("amount") < 0)
    payers, payees, both = (
        sides.with_columns(both=pl.col("pays") & pl.col("is_paid")).drop("party").sum().row(0)
    )
    return float((both + 1) / (payers + 2) / max(payees, 1))


def _quoted(pairs: pl.DataFrame) -> NDArray[np.float64]:
    """Give the odds from a factor that has two decimals, but for a cent's rounding in each debit."""
    step = pairs["lent"].to_numpy() / 100
    slack = pairs["count"].to_numpy() * CENT
    off = np.abs((pairs["amount"].to_numpy() + step / 2) % step - step / 2)
    # Round debits and a round lump would often do so by chance.
    chance = np.minimum(np.maximum(2 * slack, np.gcd(pairs["amount"].to_numpy(), 10**4 * UNIT)) / step, 1)
    return np.asarray(1 - PRIORS.quoted_factor + PRIORS.quoted_factor * (off <= slack) / chance)


def _with_renewals(pairs: pl.DataFrame, receipts: pl.DataFrame) -> pl.DataFrame:
    """Try each receipt alone, and with the further lumps from its payer or the payee during the stream."""
    pairs = pairs.with_row_index("pair")
    senders = (
        pl.concat(pairs.select("pair", sender=name) for name in ("party", "party_in")).unique().drop_nulls()
    )
    asked = pairs.join(senders, on="pair").select(
        "pair",
        "id_in",
        "last",
        "count",
        "kind",
        "party_in",
        paid="amount",
        amount="amount_in",
        date="date_in",
        party="sender",
    )
    later = candidates(asked, receipts, days=(0, 2 * PRIORS.terms[1]), ratio=(0.1, 10.0), on=["party"])
    later = asked[later["left"]].hstack(
        receipts[later["right"]].select(more="id", on="date", sum="amount", odd="sender")
    )
    later = later.filter(
        pl.col("more") > pl.col("id_in"),
        # A processor's good days are no renewals.
        (pl.col("kind") != WITHHELD) | ((pl.col("odd") > 0) & (pl.col("party") == pl.col("party_in"))),
        pl.col("on") < pl.col("last"),
        pl.col("sum") * pl.col("count") >= _FEWEST_DEBITS_IN_A_LUMP * pl.col("paid"),
    )
    renewed = pairs.join(later.sort("more").group_by("pair").agg("more", pl.sum("sum")), on="pair")
    renewed = renewed.with_columns(
        lumps=pl.concat_list("id_in", "more"), lent=pl.col("amount_in") + pl.col("sum")
    )
    alone = pairs.with_columns(lumps=pl.concat_list("id_in"), lent="amount_in")
    return pl.concat([alone, renewed.drop("more", "sum")]).with_columns(prior=1 / pl.len().over("pair"))


def _best(pairs: pl.DataFrame, others: pl.DataFrame, by_chance: float) -> pl.DataFrame:
    """Weigh each pair against some receipts, and keep each stream's best."""
    lumps = pairs.select(date="date_in", amount="amount_in", traits="traits_in", party="party")
    itself = pairs["id_in"].is_in(others["id"].implode()).to_numpy().astype(np.int64)
    # Receipts a day, for each unit of the logarithm of their amount.
    rate = (
        pairs["per_day"].to_numpy() * amount_chance(lumps, others, tolerance=_BAND, own=itself) / (2 * _BAND)
    )

    # Among receipts of its size, how many have its traits? Where there are few, the whole book stands in.
    near = count_amounts(lumps, others, [_LIKE_SIZE])[0] - itself
    alike, in_all = (
        n - itself for n in count_amounts(lumps, others, [_LIKE_SIZE, (0.0, 1e12)], on=["traits"])
    )
    expected = np.prod([np.take(shares, pairs[f"{name}_in"]) for name, shares in _TRAITS.items()], axis=0)
    overall = (in_all + expected) / (len(others) - itself + 1)
    usual = np.maximum((alike + overall) / (near + 1), overall)
    # A size that is out of all proportion is as rare as a trait that no other receipt has, and no rarer.
    smaller = others.filter(~pl.col("id").is_in(pairs.filter(near == 0)["id_in"].implode()))
    tail = np.where(near == 0, beyond_the_largest(pairs["amount_in"].to_numpy(), smaller), 1)
    usual = np.maximum(usual * tail, expected / (len(others) - itself + 1))

    # By chance, the payer would be the payee as often as it sends such sums, or as any payee would be.
    is_payee = (pairs["party"] == pairs["party_in"]).fill_null(False).to_numpy()
    [own] = count_amounts(lumps, others, [_LIKE_SIZE], on=["party"])
    habit = np.maximum(own - itself * pairs["lumps"].list.len().to_numpy(), 0) / (near + 1)
    same = np.where(pairs["kind"] == WITHHELD, PRIORS.from_processor, PRIORS.from_funder)
    name = np.where(is_payee, same / np.maximum(habit, by_chance), 1 - same)
    pairs = pairs.with_columns(
        timing=np.log(pairs["density"].to_numpy() / rate),
        nature=np.log(expected / usual),
        name=np.log(np.where(pairs["party"].is_null(), 1.0, name)),
        like_size=near,
        alike=alike,
    )
    pairs = pairs.with_columns(weight=pl.col("timing") + pl.col("nature") + pl.col("name"))
    return pairs.sort("weight", "id_in", "lent").unique("stream", keep="last")
