"""Entries at reporting dates that change profit and never turn into cash: one accrual, or scores of small ones."""

import re

import numpy as np
import polars as pl

from ledgertrace.books.book import INCOME_CLASSES
from ledgertrace.flows.ledger import Ledger
from ledgertrace.schemes.period_end.lines import ACCOUNT, BALANCE, activity, ints
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.schedules import Entries, journal_lead
from ledgertrace.schemes.period_end.timing import FEWEST_DATES, Floats, Marks, size_factor, weigh, windows
from ledgertrace.schemes.scheme import Lead

_NOT_TESTED = [*INCOME_CLASSES, "cash", "equity", "tax"]
# The class of accruals also holds allowances and provisions, and some accruals fall due only in later years.
_FALLS_DUE = re.compile(r"accru|payable|payer", re.IGNORECASE)
_BUILDS_UP = re.compile(
    r"interest|tax|bonus|leave|vacation|holiday|pension|warrant|rent|lease", re.IGNORECASE
)
_MOSTLY = 0.75
_LEVEL = 0.1  # amounts that vary by less than this follow a contract, as interest and rent do

_amount, _class, _contra = pl.col("amount"), pl.col("account_class"), pl.col("contra_class")


def find_unsettled(ledger: Ledger) -> list[Lead]:
    """Find balances that only grow, against income, on reporting dates."""
    lines = activity(ledger).filter(~_class.is_in(_NOT_TESTED), _contra != "equity")
    owed = [
        code
        for code, name in ledger.account_names.items()
        if _FALLS_DUE.search(name) and not _BUILDS_UP.search(name)
    ]
    costs = lines.filter(pl.col("account").is_in(owed), _class.is_in(["accrual", "other-liability"]))
    raising = _contra.is_in(INCOME_CLASSES)
    found = [_search(ledger, lines, 1, raising), _search(ledger, costs, -1, _contra == "expense")]
    return [lead for lead in found if lead]


def _search(ledger: Ledger, lines: pl.DataFrame, sign: int, accrues: pl.Expr) -> Lead | None:
    """Search the balances that `accrues` moves in one direction: debits where `sign` is 1."""
    lines = lines.with_columns(amount=_amount * sign)
    # An account is followed party by party only where what relieves it names the party.
    by_party = lines.filter(_amount < 0).group_by("account").agg(pl.col("party").is_not_null().mean())
    is_split = pl.col("account").is_in(by_party.filter(pl.col("party") >= _MOSTLY)["account"].implode())
    key = pl.when(is_split).then("balance").otherwise(-ACCOUNT - 1)
    lines = lines.with_columns(
        key=key, split=is_split, raised=accrues & (_amount > 0), undone=accrues & (_amount < 0)
    )
    raised = lines.filter("raised")
    if raised.is_empty():
        return None
    money = _amount.cast(pl.Float64)
    sums = lines.group_by("key").agg(
        total=(money * pl.col("raised")).sum(),
        net=money.sum(),
        entries=pl.sum("raised"),
        estimate=((_class == "accrual") & (_contra != "revenue")).all(),
        months=pl.col("date").filter("raised").dt.month_start().n_unique(),
        back=-(money * pl.col("undone")).sum(),
    )
    total = pl.col("total")
    stays = (pl.col("net") >= PRIORS.unsettled * total) & (pl.col("back") <= PRIORS.written_back * total)
    # What was accrued once may simply not be due yet.
    stays &= pl.col("months") >= FEWEST_DATES
    revenue = -activity(ledger).filter(account_class="revenue")["amount"].cast(pl.Float64).sum()
    is_true_up = pl.col("estimate") & (pl.col("entries") < PRIORS.many_entries * pl.col("months"))
    stays &= ~is_true_up | (total > PRIORS.trivial * revenue) | (sign < 0)
    sums = sums.filter(total > 0)
    kept = _beyond_opening(ledger, sums.filter(stays), sign)
    raised = raised.with_columns(kept=pl.col("key").is_in(kept["key"].implode()))
    days = (
        raised.filter("kept")
        .group_by("key", "date", maintain_order=True)
        .agg(
            money.sum(),
            pl.col("account", "account_class", "split").first(),
            entries=pl.len(),
            sold=(_contra == "revenue").all(),
        )
    )
    if days.is_empty() or not (hits := _hits(ledger, days)).any():
        return None
    chances = _chances(ledger, days, raised.filter(~pl.col("kept")))
    what = "days on which a balance that was never settled grew against income"
    keys, others = ints(days["key"]), raised.filter(~pl.col("kept"))["amount"].to_numpy()
    size = size_factor(days["amount"].to_numpy(), keys, others, "the entries that were settled")
    if not (verdict := weigh(ledger, keys, ints(days["date"]), hits, chances, [size], what)):
        return None
    days = days.filter(verdict.taken)
    entries = raised.join(days, on=["key", "date"], how="semi")
    dates = len(np.unique(verdict.calendar.period_of(ints(days["date"]))))
    is_many = len(entries) >= PRIORS.many_entries * dates
    role = "top-side" if sign > 0 else "accrued cost"
    items = entries.with_columns(ids=pl.concat_list("id"), dressed="date")
    named = days["key"].implode()
    return journal_lead(
        ledger,
        "top-side" if is_many else "unsettled-accruals",
        verdict.calendar,
        verdict.terms,
        [Entries(role, items)],
        BALANCE.is_in(named) | (-ACCOUNT - 1).is_in(named),
        "Balance built up",
    )


def _beyond_opening(ledger: Ledger, sums: pl.DataFrame, sign: int) -> pl.DataFrame:
    """Leave out the accounts whose entries only use up an opening balance, as with deferred income."""
    opening = ledger.movements.filter(pl.col("opening") | (_contra == "equity"))
    opening = opening.group_by(key=-ACCOUNT - 1).agg(opening=_amount.sum() * sign)
    sums = sums.join(opening, on="key", how="left")
    return sums.filter(pl.col("net") + pl.col("opening").fill_null(0) >= PRIORS.unsettled * pl.col("total"))


def _hits(ledger: Ledger, days: pl.DataFrame) -> Marks:
    """Mark the days in a window, for the balances that grow mostly there and that no routine would explain."""
    every = windows(ledger)
    days = days.with_columns(
        many=pl.mean("entries").over("key") >= PRIORS.many_entries,
        varies=(_amount.std() > _LEVEL * _amount.mean()).over("key").fill_null(False),
    )
    # Stock that is counted once a period, and not kept line by line, rightly moves only at the close.
    counted = (_class == "inventory") & ~pl.col("many") & ~pl.col("split")
    # Interest, recharges and capitalised wages build up every month, in one entry or in level amounts.
    earned = pl.col("sold") & pl.col("varies") & (_class != "loan-asset")
    flags = days.select(ever=~counted, monthly=(earned | pl.col("many")) & (_class != "inventory"))
    inside, amounts = every.holds(ints(days["date"])), days["amount"].to_numpy()
    keys = np.unique(ints(days["key"]), return_inverse=True)[1]
    shares = np.array([np.bincount(keys, amounts * row) for row in inside]) / np.bincount(keys, amounts)
    allowed = flags["ever"].to_numpy() & (flags["monthly"].to_numpy() | (every.months > 1))
    return np.asarray(inside & (shares[:, keys] >= _MOSTLY) & allowed)


def _chances(ledger: Ledger, days: pl.DataFrame, settled: pl.DataFrame) -> Floats:
    """Compare with the days on which settled balances grew: on any account, and on the same one."""
    every = windows(ledger)
    anywhere = every.share(ints(settled.select("account", "date").unique()["date"]))
    accounts, own = np.unique(ints(days["account"]), return_inverse=True)
    alike = settled.filter(ACCOUNT.is_in(accounts.tolist()))
    inside, in_all = every.counts(
        ints(alike["date"]), np.searchsorted(accounts, ints(alike["account"])), len(accounts)
    )
    return np.maximum((inside + anywhere) / (in_all + 1), anywhere)[:, own]
