"""Debts parked over a reporting date, and assets sold before it and bought back after."""

import numpy as np
import polars as pl

from ledgertrace.evidence.nulls import amount_chance, expected_nearby
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.matcher import Ratio, assign, candidates, count, match_sums, unmatched
from ledgertrace.schemes.period_end.lines import BALANCE, activity, ints
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.schedules import Entries, journal_lead
from ledgertrace.schemes.period_end.timing import Factor, Floats, Marks, Verdict, size_factor, weigh, windows
from ledgertrace.schemes.scheme import Lead

_ASSETS = ["loan-asset", "receivable", "other-asset", "unknown"]
_LIABILITIES = ["debt", "payable", "other-liability"]
_CLAIMS = [*_ASSETS, *_LIABILITIES]
_SOLD = ["revenue", "inventory", "other-asset", "unknown"]
_BOUGHT = [*_SOLD, "expense"]
_LEGS = (-PRIORS.leg_days, PRIORS.leg_days)

_amount, _class, _contra = pl.col("amount"), pl.col("account_class"), pl.col("contra_class")


def find_parked_debts(ledger: Ledger) -> Lead | None:
    """Find balances that fall just before reporting dates and return just after, and who stood in."""
    lines = activity(ledger).filter(_class.is_in(_CLAIMS), _contra.is_in([*_CLAIMS, "cash", "accrual"]))
    items = _by_day(_two_way(lines, "balance"), "balance")
    falls = pl.col("debit") == _class.is_in(_LIABILITIES)
    dips = _undone(ledger, items.filter(falls), items.filter(~falls), "balance", PRIORS.restored)
    if dips.is_empty() or not (straddles := _straddles(ledger, dips)).any():
        return None
    stand_ins, odds = _stand_ins(ledger, dips, items, lines)
    is_covered = np.isin(np.arange(len(dips)), stand_ins["dip"])
    # Without a stand-in, a liability that is paid and redrawn is a clean-down, and a monthly dip is a habit.
    is_owed = _class.is_in(["loan-asset", "receivable"]) | _assets(ledger)
    alone = dips.select(is_owed & (pl.col("back") / _amount).is_between(*PRIORS.same_sum).fill_null(True))
    hits = straddles & (is_covered | (alone.to_series().to_numpy() & (windows(ledger).months > 1)))

    def covered(taken: Marks) -> str:
        return f"In {(is_covered & taken).sum()} of them, other balances took up the same sum within a week."

    factor = Factor("The same sums moved to others", "linked-items", odds, covered)
    if not (verdict := _weigh(ledger, dips, "balance", hits, [factor], "balances that fell and came back")):
        return None
    dips = dips.with_row_index("dip").filter(verdict.taken)
    stand_ins = stand_ins.join(dips.select("dip", dressed="date"), on="dip", maintain_order="left")
    dips = dips.with_columns(dressed="date")
    entries = [
        Entries("stand-in", stand_ins),
        Entries("pay-down", dips),
        Entries("restoration", _second_legs(dips)),
        Entries("stand-in repaid", _second_legs(stand_ins)),
    ]
    balance = BALANCE.is_in(dips["balance"].implode())
    return journal_lead(ledger, "parked-debt", verdict.calendar, verdict.terms, entries, balance, "Debt owed")


def find_repos(ledger: Ledger) -> Lead | None:
    """Find sales that the seller buys back from the same party, at about the same price, after the date."""
    sells = (_amount < 0) & _class.is_in(_SOLD) & _contra.is_in(["cash", "receivable"])
    buys = (_amount > 0) & _class.is_in(_BOUGHT) & _contra.is_in(["cash", "payable"])
    buys &= (_class != "revenue") | (_contra == "cash")
    lines = activity(ledger).filter(sells | buys, (_class != "unknown") | _assets(ledger))
    items = _by_day(_two_way(lines, "holder"), "holder")
    repos = _undone(
        ledger, items.filter(~pl.col("debit")), items.filter("debit"), "holder", PRIORS.repurchased
    )
    if repos.is_empty():
        return None
    # Two unrelated sums that fall in the band fall anywhere in it. A lender's price is just above the sale's.
    ratios = (repos["back"] / repos["amount"]).to_numpy()
    has_interest = (ratios > 1) & (ratios <= PRIORS.same_sum[1])
    chance = (PRIORS.same_sum[1] - 1) / np.ptp(PRIORS.repurchased)
    odds = np.where(np.isnan(ratios) | (ratios == 1), 1, 0.5 + 0.5 * has_interest / chance)

    def priced(taken: Marks) -> str:
        return f"{(has_interest & taken).sum()} were bought back for the sale price and a little more."

    price = Factor("A price that includes interest", "linked-items", odds, priced)
    if not (
        verdict := _weigh(ledger, repos, "holder", _straddles(ledger, repos), [price], "sales bought back")
    ):
        return None
    repos = repos.filter(verdict.taken).with_columns(dressed="date")
    entries = [Entries("temporary sale", repos), Entries("repurchase", _second_legs(repos))]
    assets = repos.filter(_class != "revenue")["account"]
    balance = pl.col("account").is_in(assets.implode()) if len(assets) else _class == "cash"
    name = "Assets sold" if len(assets) else "Cash"
    return journal_lead(ledger, "repo", verdict.calendar, verdict.terms, entries, balance, name)


def _assets(ledger: Ledger) -> pl.Expr:
    """Mark the accounts of unknown class that mostly hold a debit balance. The rest may be credit lines."""
    unknown = ledger.movements.select("account", "account_class", "amount").filter(account_class="unknown")
    assets = unknown.group_by("account").agg(_amount.cum_sum().median()).filter(_amount > 0)["account"]
    return pl.col("account").is_in(assets.implode())


def _two_way(lines: pl.DataFrame, key: str) -> pl.DataFrame:
    debits, credits = (lines.filter(side)[key].unique() for side in (_amount > 0, _amount < 0))
    return lines.filter(pl.col(key).is_in(debits.filter(debits.is_in(credits.implode())).implode()))


def _by_day(lines: pl.DataFrame, key: str) -> pl.DataFrame:
    """Add up each day's debits, and its credits, for each key."""
    return lines.group_by(key, "date", debit=_amount > 0, maintain_order=True).agg(
        pl.col("account", "account_class").first(), _amount.abs().sum(), ids="id"
    )


def _in_bursts(items: pl.DataFrame, key: str, day: pl.Expr) -> pl.DataFrame:
    """Add up each key's items that follow one another within days, as the pieces of one sum do."""
    is_new = (pl.col("date").diff().dt.total_days() > PRIORS.leg_days) | (pl.col(key) != pl.col(key).shift())
    return (
        items.with_row_index("at")
        .sort(key, "date")
        .group_by(key, burst=is_new.fill_null(True).cum_sum(), maintain_order=True)
        .agg(
            day,
            pl.col("debit", "account", "account_class").first(),
            _amount.sum(),
            pl.col("ids").explode(),
            "at",
        )
    )


def _paired(
    firsts: pl.DataFrame, seconds: pl.DataFrame, key: str, ratio: Ratio
) -> tuple[pl.DataFrame, pl.DataFrame]:
    pairs = candidates(firsts, seconds, days=(1, PRIORS.longest_parking), ratio=ratio, on=[key])
    is_close = pl.col("ratio").is_between(*PRIORS.same_sum)
    pairs = assign(pairs.sort(~is_close, "lag", pl.col("ratio").log().abs(), "left", "right"))
    later = seconds[pairs["right"]]
    return firsts[pairs["left"]].with_columns(
        back=later["amount"], back_ids=later["ids"], gap=pairs["lag"]
    ), later


def _undone(
    ledger: Ledger, firsts: pl.DataFrame, seconds: pl.DataFrame, key: str, ratio: Ratio
) -> pl.DataFrame:
    """Pair items with those that undo them within weeks, whole or in pieces.

    The result has a row for each first item, with the amount that came `back`, its `back_ids` and the `gap`
    in days. An item in the book's last days is kept unpaired if its key has had a like item undone before.
    """
    if firsts.is_empty() or seconds.is_empty():
        return _paired(firsts, seconds, key, ratio)[0]
    bursts = _in_bursts(firsts, key, pl.max("date")), _in_bursts(seconds, key, pl.min("date"))
    wholes, later = _paired(*bursts, key, PRIORS.same_sum)
    rest = unmatched(firsts, wholes["at"].explode().drop_nulls())
    singles = _paired(rest, unmatched(seconds, later["at"].explode().drop_nulls()), key, ratio)[0]
    done = pl.concat([wholes.select(singles.columns), singles])
    last, day = active_days(ledger)[1], pl.col("date").to_physical().cast(pl.Int64)
    ending = bursts[0].filter(day > last - max(PRIORS.windows))
    ending = ending.filter(~pl.col("ids").list.last().is_in(done["ids"].explode().implode())).select(
        firsts.columns
    )
    if ending.height and done.height:
        ending = ending.filter(count(ending, done, days=(-400, 0), ratio=(0.5, 2), on=[key]) > 0)
        done = pl.concat([done, ending.with_columns(gap=last + PRIORS.leg_days - day)], how="diagonal")
    return done.sort("date", key, "amount")


def _second_legs(items: pl.DataFrame) -> pl.DataFrame:
    return items.with_columns(ids="back_ids")


def _straddles(ledger: Ledger, items: pl.DataFrame) -> Marks:
    """Mark the items that were made before a reporting date and undone after it."""
    return windows(ledger).left(ints(items["date"])) < ints(items["gap"])


def _stand_ins(
    ledger: Ledger, dips: pl.DataFrame, items: pl.DataFrame, lines: pl.DataFrame
) -> tuple[pl.DataFrame, Floats]:
    """Find the balances that swelled by each dip's amount while it lasted, and the odds against that."""
    swells = pl.col("debit") != _class.is_in(_LIABILITIES)
    others = _undone(ledger, items.filter(swells), items.filter(~swells), "balance", PRIORS.restored)
    # A stand-in that serves for the first time at the book's last date has not been repaid yet.
    ending = lines.filter(pl.col("date").to_physical() > active_days(ledger)[1] - max(PRIORS.windows))
    ending = _by_day(ending, "balance").filter(swells).join(others, on=["balance", "date"], how="anti")
    others = pl.concat([others, ending], how="diagonal").sort("date", "balance", "amount")
    wanted = dips.with_columns(debit=~pl.col("debit"))
    pairs = candidates(wanted, others, days=_LEGS, ratio=PRIORS.same_sum, on=["debit"])
    pairs = pairs.filter(wanted["balance"].gather(pairs["left"]) != others["balance"].gather(pairs["right"]))
    pairs = assign(pairs.sort(pl.col("ratio").log().abs(), pl.col("lag").abs(), "left", "right"))
    links = pairs.select("left", "right", tried=pl.lit(1, pl.Int64))
    wholes, pieces = (
        unmatched(frame.with_row_index("at"), pairs[side])
        for frame, side in ((wanted, "left"), (others, "right"))
    )
    sums = match_sums(wholes, pieces, days=_LEGS, ratio=(0.999, 1.001), on=["debit"])
    summed = {"left": wholes["at"].gather(sums["left"]), "right": pieces["at"].gather(sums["right"])}
    links = pl.concat([links, pl.DataFrame({**summed, "tried": sums["tried"].cast(pl.Int64)})])
    odds = np.ones(len(dips))
    if links.height:
        linked = links.unique("left", maintain_order=True)
        found, among = wanted[linked["left"]], lines.with_columns(debit=_amount > 0, amount=_amount.abs())
        near = np.maximum(expected_nearby(found, among, days=_LEGS, on=["debit"]), ints(linked["tried"]))
        chance = near * amount_chance(found, among, tolerance=PRIORS.same_sum[1] - 1, on=["debit"])
        # Half of the bet is that there is a stand-in, and half that the books do not show one.
        odds[:] = 0.5
        odds[ints(linked["left"])] += 0.5 / np.minimum(chance, 1)
    return others[links["right"]].with_columns(dip=links["left"]), odds


def _weigh(
    ledger: Ledger, items: pl.DataFrame, key: str, hits: Marks, factors: list[Factor], what: str
) -> Verdict | None:
    every, subjects = windows(ledger), ints(items[key])
    gaps = ints(items["gap"])
    chances = gaps / np.array([[365.25 * calendar.months / 12] for calendar in every.calendars])
    cash = activity(ledger).filter(account_class="cash")["amount"].abs().to_numpy()
    size = size_factor(items["amount"].to_numpy(), subjects, cash, "all receipts and payments")
    return weigh(ledger, subjects, ints(items["date"]), hits, chances, [*factors, size], what)
