"""Entries at reporting dates that change profit and never turn into cash: one, or scores of small ones."""

import re

import numpy as np
import polars as pl

from ledgertrace.books.book import INCOME_CLASSES
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.ordinary import claims
from ledgertrace.matching.ordinary.period_close import REVERSING
from ledgertrace.models.arrays import Floats, Mask
from ledgertrace.schemes.period_end.lines import ACCOUNT, BALANCE, COLUMNS, activity
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.schedules import Entries, journal_lead
from ledgertrace.schemes.period_end.timing import FEWEST_DATES, size_factor, weigh, windows
from ledgertrace.schemes.scheme import Lead

_NOT_TESTED = [*INCOME_CLASSES, "cash", "equity", "tax"]
# The class of accruals also holds allowances and provisions, and some accruals fall due only in later years.
_FALLS_DUE = re.compile(r"accru|payable|payer", re.IGNORECASE)
_BUILDS_UP = re.compile(
    r"interest|tax|bonus|leave|vacation|holiday|pension|warrant|rent|lease", re.IGNORECASE
)
_MOSTLY = 0.75
_FEWEST_RISES = 6  # an honest estimate rises so many times running in one book of 720
_WHOLE = -ACCOUNT - 1  # the key of an account that is not split by party
_MONTH = pl.col("date").dt.month_start()
_LEVEL = 0.1  # amounts that vary by less than this follow a contract, as interest and rent do

_amount, _class, _contra = pl.col("amount"), pl.col("account_class"), pl.col("contra_class")


def find_unsettled(ledger: Ledger) -> list[Lead]:
    """Find balances that only grow, against income, on reporting dates."""
    lines = activity(ledger, ~_class.is_in(_NOT_TESTED), _contra != "equity")
    raised = _raised(ledger, lines, 1, _contra.is_in(INCOME_CLASSES))
    settled = raised.filter(~pl.col("kept"))
    snowballs = _snowballs(ledger, raised)
    raised = pl.concat([raised.filter("kept"), snowballs.filter(_amount > 0)], how="diagonal_relaxed")
    found = [_test(ledger, "top-side", raised, settled, snowballs.filter(_amount < 0))]
    names = ledger.account_names.items()
    owed = [code for code, name in names if _FALLS_DUE.search(name) and not _BUILDS_UP.search(name)]
    costs = lines.filter(pl.col("account").is_in(owed), _class.is_in(["accrual", "other-liability"]))
    if (costs["amount"] < 0).any():
        accrued = _raised(ledger, costs, -1, _contra == "expense").filter("kept")
        found.append(_test(ledger, "accrued cost", accrued, settled, snowballs.clear()))
    return [lead for lead in found if lead]


def _raised(ledger: Ledger, lines: pl.DataFrame, sign: int, accrues: pl.Expr) -> pl.DataFrame:
    """Give the lines by which `accrues` raises a balance, and mark as `kept` those that were never settled.

    `sign` is 1 for debits and -1 for credits. `key` numbers the balances.
    """
    lines = lines.with_columns(amount=_amount * sign)
    money, is_named = _amount.cast(pl.Float64), pl.col("party").is_not_null()
    # An account is followed party by party only where both what feeds it and what relieves it name the party.
    relief, named_relief = (money.clip(upper_bound=0).filter(each).sum() for each in (_amount != 0, is_named))
    by_party = (named_relief < _MOSTLY * relief) & (money.clip(0).filter(is_named).sum() > -named_relief / 2)
    split = lines.group_by("account").agg(split=by_party).filter("split")["account"]
    lines = lines.with_columns(split=pl.col("account").is_in(split.implode()), raised=accrues & (_amount > 0))
    lines = lines.with_columns(key=pl.when("split").then("balance").otherwise(_WHOLE))
    opening = ledger.movements.lazy().filter(pl.col("opening") | (_contra == "equity"))
    opening = opening.group_by(key=_WHOLE).agg(opening=money.sum() * sign)
    total = pl.col("total")
    revenue = -activity(ledger, account_class="revenue").select(money.sum()).item()
    kept = (
        lines.lazy()
        .group_by("key")
        .agg(
            total=money.filter("raised").sum(),
            back=-money.filter(accrues & (_amount < 0)).sum(),
            net=money.sum(),
            entries=pl.sum("raised"),
            months=_MONTH.filter("raised").n_unique(),
            estimate=((_class == "accrual") & (_contra != "revenue")).all() & (sign > 0),
        )
        .join(opening, on="key", how="left")
        .filter(
            # Entries that only use up an opening balance, as with deferred income, leave nothing to settle.
            pl.col("net") + pl.col("opening").fill_null(0).clip(upper_bound=0) >= PRIORS.unsettled * total,
            pl.col("back") <= PRIORS.written_back * total,
            pl.col("months") >= FEWEST_DATES,  # what was accrued once may not be due yet
            ~pl.col("estimate")
            | (pl.col("entries") >= PRIORS.many_entries * pl.col("months"))
            | (total > PRIORS.trivial * revenue),
        )
        .collect()
    )
    return lines.filter("raised").with_columns(kept=pl.col("key").is_in(kept["key"].implode()))


def _snowballs(ledger: Ledger, raised: pl.DataFrame) -> pl.DataFrame:
    """Give the accruals that are reversed only to be raised larger, every time, far ahead of sales."""
    reversed_ids = [claim.ids for claim in claims(ledger) if claim.name == REVERSING]
    lines = ledger.movements.select(COLUMNS)
    lines = lines[pl.concat([raised["id"].clear(), *reversed_ids])].filter(~_class.is_in(_NOT_TESTED))
    lines = lines.filter(_contra == "revenue").with_columns(key=_WHOLE, split=False)
    levels = lines.filter(_amount > 0).group_by("key", month=_MONTH).agg(_amount.sum()).sort("month")
    sales = raised.select("date", "amount", "contra_class").filter(contra_class="revenue")
    early, late = np.bincount(
        2 * integers(sales["date"]) > sum(active_days(ledger)), integers(sales["amount"]), 2
    )
    growth = max(late / max(early, 1), 1)
    grows = (_amount.diff().min() > 0) & (_amount.last() > PRIORS.snowball * growth * _amount.first())
    keys = levels.group_by("key").agg(grows=grows & (pl.len() >= _FEWEST_RISES)).filter("grows")
    return lines.join(keys, on="key", how="semi", maintain_order="left")


def _test(
    ledger: Ledger, role: str, raised: pl.DataFrame, settled: pl.DataFrame, written_back: pl.DataFrame
) -> Lead | None:
    """Test the days on which unsettled balances grew, against those on which `settled` ones did."""
    if raised.is_empty():
        return None
    days = raised.group_by("key", "date", maintain_order=True).agg(
        _amount.cast(pl.Float64).sum(),
        pl.col("account", "account_class", "split").first(),
        entries=pl.len(),
        sold=(_contra == "revenue").all(),
    )
    if not (hits := _hits(ledger, days)).any():
        return None
    keys = integers(days["key"])
    size = size_factor(
        days["amount"].to_numpy(), keys, settled["amount"].to_numpy(), "the entries that were settled"
    )
    what = "days on which a balance that was never settled grew against income"
    if not (
        verdict := weigh(
            ledger, keys, integers(days["date"]), hits, _chances(ledger, days, settled), [size], what
        )
    ):
        return None
    days = days.filter(verdict.taken)
    parts = {
        role: raised.join(days, on=["key", "date"], how="semi"),
        "written back": written_back.join(days, on="key", how="semi").filter(
            pl.col("date") < days["date"].max()
        ),
    }
    dates = len(np.unique(verdict.calendar.period_of(integers(days["date"]))))
    form = "top-side" if len(parts[role]) >= PRIORS.many_entries * dates else "unsettled-accruals"
    entries = [
        Entries(name, lines.with_columns(ids=pl.concat_list("id"), dressed="date"))
        for name, lines in parts.items()
    ]
    balance = BALANCE.is_in(days["key"].implode()) | _WHOLE.is_in(days["key"].implode())
    return journal_lead(ledger, form, verdict.calendar, verdict.terms, entries, balance, "Balance built up")


def _hits(ledger: Ledger, days: pl.DataFrame) -> Mask:
    """Mark the days in a window, for the balances that grow mostly there and for no routine cause."""
    every = windows(ledger)
    days = days.with_columns(that_day=pl.sum("entries").over("date")).with_columns(
        # The entries of one day may be spread over several accounts.
        many=(pl.mean("that_day").over("key") >= PRIORS.many_entries)
        & (pl.mean("entries").over("key") >= PRIORS.many_entries / 2),
        varies=(_amount.std() > _LEVEL * _amount.mean()).over("key").fill_null(False),
    )
    # Stock that is counted once a period, and not kept line by line, rightly moves only at the close.
    counted = (_class == "inventory") & ~pl.col("many") & ~pl.col("split")
    # Interest, recharges and capitalised wages build up every month, in one entry or in level amounts.
    earned = pl.col("sold") & pl.col("varies") & (_class != "loan-asset")
    flags = days.select(ever=~counted, monthly=(earned | pl.col("many")) & (_class != "inventory"))
    inside, amounts = every.holds(integers(days["date"])), days["amount"].to_numpy()
    keys = np.unique(integers(days["key"]), return_inverse=True)[1]
    shares = np.array([np.bincount(keys, amounts * row) for row in inside]) / np.bincount(keys, amounts)
    allowed = flags["ever"].to_numpy() & (flags["monthly"].to_numpy() | (every.months > 1))
    return np.asarray(inside & (shares[:, keys] >= _MOSTLY) & allowed)


def _chances(ledger: Ledger, days: pl.DataFrame, settled: pl.DataFrame) -> Floats:
    """Compare with the days on which settled balances grew: on any account, and on the same one."""
    every = windows(ledger)
    anywhere = every.share(integers(settled.select("account", "date").unique()["date"]))
    accounts, own = np.unique(integers(days["account"]), return_inverse=True)
    alike = settled.filter(ACCOUNT.is_in(accounts.tolist()))
    inside, in_all = every.counts(
        integers(alike["date"]), np.searchsorted(accounts, integers(alike["account"])), len(accounts)
    )
    return np.maximum((inside + anywhere) / (in_all + 1), anywhere)[:, own]
