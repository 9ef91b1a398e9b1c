"""Transfers between own accounts, from single entries or from two legs paired by amount and date."""

import itertools

import numpy as np
import polars as pl

from ledgertrace.books.book import NAME, AccountClass, Kind
from ledgertrace.schemes.codes import day_numbers
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.links import Events, Indices, grain, link, one_to_one

# A cheque clears up to ten days after its deposit. A wire may arrive up to four days after it left.
_LAGS = (-4, 10)
_MOST_RIVALS = 24

# An amount that leaves more accounts than a ring would use, and does so weekly, ties no two of them.
_LARGEST_RING = 8
_COMMON_DAYS = 7

# One deposit may hold two or three cheques. They are sought among an account's next few large withdrawals.
_BUNDLED_WITHIN = 8
_MOST_BUNDLED = 5000
_ROUND = 0.002  # sums rounder than this coincide too easily

_COLUMNS = ("source", "target", "date", "clears", "amount", "in_key", "out_key")


def find_transfers(ledger: Ledger) -> pl.DataFrame:
    """List transfers by `source`, `target` and `amount`, with the `in_key` and `out_key` of their legs.

    `date` is that of the deposit. `clears` is that of the withdrawal, or null if the book has only one date.
    """
    cash = ledger.cash.drop_nulls("account")
    internal = (pl.col("contra_class") == AccountClass.CASH).fill_null(False)
    internal &= pl.col("contra_account") != pl.col("account")
    transit = _transit_accounts(cash, internal)
    cash = cash.filter(~pl.col("account").is_in(transit))
    internal &= ~pl.col("contra_account").is_in(transit)
    accounts = cash["account"].unique().to_list()
    absent = pl.col("party").is_in(absent_accounts(ledger)).fill_null(False)
    # A refund matches the customer's receipt, which may well have gone into another account.
    returned_sale = (pl.col("contra_class") == AccountClass.REVENUE).fill_null(False) & (pl.col("amount") < 0)
    refund = returned_sale & ~pl.col("party").is_in(accounts).fill_null(True)

    legs = cash.filter(~internal, ~absent, ~refund).select(
        "key", "date", "account", "party", "amount", named=pl.col("party").is_in(accounts).fill_null(False)
    )
    deposits = legs.filter(pl.col("amount") > 0)
    withdrawals = legs.filter(pl.col("amount") < 0).with_columns(-pl.col("amount"))
    paired = _pair(deposits, withdrawals)
    spare = pl.col("named") | pl.col("party").is_null()
    bundled = _unbundle(
        deposits.filter(spare, ~pl.col("key").is_in(paired["in_key"].implode())),
        withdrawals.filter(spare, ~pl.col("key").is_in(paired["out_key"].implode())),
    )
    single = _one_sided(cash.filter(internal, pl.col("amount") > 0), "contra_account")
    found = pl.concat([paired, bundled, single, _one_sided(cash.filter(absent), "party")])
    return found.with_columns(pl.col("source", "target").cast(pl.String))


def absent_accounts(ledger: Ledger) -> list[str]:
    """Name the own accounts that statements may mention, but whose own statements were not supplied."""
    if ledger.book.kind is not Kind.BANK:
        return []
    return [account for account in ledger.engagement.own_accounts if account not in ledger.account_names]


def transfer_keys(ledger: Ledger) -> Indices:
    """Give the keys of the movements that are legs of transfers."""
    return find_transfers(ledger).select("in_key", "out_key").to_numpy().ravel().astype(np.int64)


def _transit_accounts(cash: pl.DataFrame, internal: pl.Expr) -> list[str]:
    """Find clearing accounts that were classed as cash: they only pass equal sums among several banks."""
    moved, inward = cash.filter(internal), pl.col("amount") > 0
    shape = moved.group_by("account").agg(
        transfers=pl.len(),
        passed_on=pl.col("amount").is_in((-pl.col("amount")).implode()).mean(),
        sources=pl.col("contra_account").filter(inward).n_unique(),
        targets=pl.col("contra_account").filter(~inward).n_unique(),
    )
    shape = shape.filter(pl.col("passed_on") > 0.8, pl.min_horizontal("sources", "targets") > 1)
    shape = shape.join(cash.group_by("account").len(), on="account")
    return shape.filter(pl.col("transfers") > 0.9 * pl.col("len"))["account"].to_list()


def _one_sided(rows: pl.DataFrame, other: str) -> pl.DataFrame:
    inward = pl.col("amount") > 0
    return rows.select(
        source=pl.when(inward).then(other).otherwise("account").cast(NAME),
        target=pl.when(inward).then("account").otherwise(other).cast(NAME),
        date="date",
        clears=pl.lit(None, pl.Date),
        amount=pl.col("amount").abs(),
        in_key="key",
        out_key="key",
    )


def _pair(deposits: pl.DataFrame, withdrawals: pl.DataFrame) -> pl.DataFrame:
    """Pair legs of equal amount: those that name each other first, and then the closest in time."""
    deposits = deposits.join(withdrawals, on="amount", how="semi")
    withdrawals = withdrawals.join(deposits, on="amount", how="semi")
    days = (pl.col("date").max() - pl.col("date").min()).dt.total_days()
    common = (pl.col("account").n_unique() > _LARGEST_RING) & (pl.len() * _COMMON_DAYS > days)
    content = ("amount", "date", "account", "party")
    withdrawals = withdrawals.with_columns(common=common.over("amount")).sort(content)
    deposits = deposits.sort(content)
    links = _candidates(deposits, withdrawals).filter(pl.col("agreed") | ~pl.col("common"))

    # Legs that name two different outsiders count only if they far outnumber those found a month off.
    strangers = ~pl.col("agreed") & (pl.col("party") != pl.col("party_out")).fill_null(False)
    shifted = _candidates(deposits.with_columns(pl.col("date") + pl.duration(days=28)), withdrawals)
    if links.filter(strangers).height < 3 * shifted.filter(strangers, ~pl.col("common")).height:
        links = links.filter(~strangers)
    return _choose(links).select(_COLUMNS)


def _candidates(deposits: pl.DataFrame, withdrawals: pl.DataFrame) -> pl.DataFrame:
    """Link deposits to withdrawals of equal amount from other accounts, where no name says otherwise."""
    amounts = np.unique(withdrawals["amount"].to_numpy())
    deposited, withdrawn = (
        Events(np.searchsorted(amounts, side["amount"].to_numpy()), day_numbers(side["date"]))
        for side in (deposits, withdrawals)
    )
    left, right = link(deposited, withdrawn, _LAGS, _MOST_RIVALS)
    names = {
        "key": "out_key",
        "date": "clears",
        "account": "source",
        "party": "party_out",
        "named": "named_out",
    }
    both = deposits[left].rename({"key": "in_key", "account": "target"})
    both = both.hstack(withdrawals[right].drop("amount").rename(names))
    return both.with_columns(left=left, right=right, agreed=pl.col("named") | pl.col("named_out")).filter(
        pl.col("source") != pl.col("target"),
        ~pl.col("named") | (pl.col("party") == pl.col("source")),
        ~pl.col("named_out") | (pl.col("party_out") == pl.col("target")),
    )


def _choose(links: pl.DataFrame) -> pl.DataFrame:
    lag = (links["clears"] - links["date"]).dt.total_days().to_numpy()
    cost = np.where(lag < 0, 0.5 - 2 * lag, lag) + 100 * ~links["agreed"].to_numpy()
    return links[one_to_one(links["left"].to_numpy(), links["right"].to_numpy(), cost)]


def _unbundle(deposits: pl.DataFrame, withdrawals: pl.DataFrame) -> pl.DataFrame:
    """Pair deposits with two or three withdrawals from one other account that add up to them."""
    content = ("account", "date", "amount", "party")
    cheques = withdrawals.top_k(_MOST_BUNDLED, by=("amount", *content[:2])).sort(content)
    offsets = [
        (0, *rest) for size in (1, 2) for rest in itertools.combinations(range(1, _BUNDLED_WITHIN), size)
    ]
    # A pair is written as a triple whose last cheque repeats.
    members = np.arange(cheques.height)[:, None, None] + np.array([(*rest, rest[-1])[:3] for rest in offsets])
    members = members[members[:, :, 2] < cheques.height]
    account, day, amount = (cheques[name].to_physical().to_numpy()[members] for name in content[:3])
    total = amount.sum(axis=1) - amount[:, 2] * (members[:, 1] == members[:, 2])
    fits = (account[:, 0] == account[:, 2]) & (day[:, 2] - day[:, 0] <= 4)
    fits &= pl.Series(total).is_in(deposits["amount"].implode()).to_numpy()
    members, total = members[fits], total[fits]
    members, total = members[grain(total) < _ROUND], total[grain(total) < _ROUND]

    bundles = cheques[members[:, 0]].with_columns(amount=total, bundle=np.arange(len(total)))
    deposits = deposits.filter(pl.col("amount").is_in(bundles["amount"].implode())).sort(content)
    links = _choose(_candidates(deposits, bundles).filter(pl.col("clears") > pl.col("date")))
    parts = members[links["bundle"].to_numpy()].ravel()
    first_use = np.sort(np.unique(parts, return_index=True)[1])
    held = cheques[parts[first_use]]
    links = links[first_use // 3].with_columns(
        out_key=held["key"], clears=held["date"], amount=held["amount"]
    )
    return links.select(_COLUMNS)
