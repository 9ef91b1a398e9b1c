"""Debts parked over a reporting date, and assets sold before it and bought back after."""

import numpy as np
import polars as pl

from ledgertrace.evidence.nulls import amount_chance, expected_nearby
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.matcher import assign, candidates, match_sums, unmatched
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.schemes.period_end.lines import BALANCE, IS_NAMED, activity
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.schedules import Entries, journal_lead
from ledgertrace.schemes.period_end.timing import Factor, TimingVerdict, size_factor, weigh, windows
from ledgertrace.schemes.period_end.undoing import by_day, second_legs, two_way, undone
from ledgertrace.schemes.scheme import Lead

_ASSETS = ["loan-asset", "receivable", "other-asset", "unknown"]
_LIABILITIES = ["debt", "payable", "other-liability"]
_CLAIMS = [*_ASSETS, *_LIABILITIES]
_SOLD = ["revenue", "inventory", "other-asset"]
_BOUGHT = [*_SOLD, "expense", "unknown"]
_SAMPLE = 50_000
_LEGS = (-PRIORS.leg_days, PRIORS.leg_days)

_amount, _class, _contra = pl.col("amount"), pl.col("account_class"), pl.col("contra_class")


def find_parked_debts(ledger: Ledger) -> Lead | None:
    """Find balances that fall just before reporting dates and return just after, and who stood in."""
    lines = activity(ledger, _class.is_in(_CLAIMS), _contra.is_in([*_CLAIMS, "cash", "accrual"]))
    items = by_day(two_way(lines, "balance"), "balance")
    if items.is_empty():
        return None
    falls = pl.col("debit") == _class.is_in(_LIABILITIES)
    dips = undone(ledger, items.filter(falls), items.filter(~falls), "balance", PRIORS.restored)
    if not (straddles := _straddles(ledger, dips)).any():
        return None
    stand_ins, odds = _stand_ins(ledger, dips, items, lines)
    is_covered = np.isin(np.arange(len(dips)), stand_ins["dip"])
    # Without a stand-in, a liability that is paid and redrawn is a clean-down, and a monthly dip is a habit.
    is_owed = _class.is_in(["loan-asset", "receivable"]) | _assets(ledger)
    alone = dips.select(is_owed & (pl.col("back") / _amount).is_between(*PRIORS.same_sum).fill_null(True))
    hits = straddles & (is_covered | (alone.to_series().to_numpy() & (windows(ledger).months > 1)))

    def covered(taken: Mask) -> str:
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
        Entries("restoration", second_legs(dips)),
        Entries("stand-in repaid", second_legs(stand_ins)),
    ]
    balance = BALANCE.is_in(dips["balance"].implode())
    return journal_lead(ledger, "parked-debt", verdict.calendar, verdict.terms, entries, balance, "Debt owed")


def find_repos(ledger: Ledger) -> Lead | None:
    """Find sales that the seller buys back from the same party, at about the same price, after the date."""
    sells = (_amount < 0) & _class.is_in(_SOLD) & _contra.is_in(["cash", "receivable"])
    buys = (_amount > 0) & _class.is_in(_BOUGHT) & _contra.is_in(["cash", "payable"])
    buys &= (_class != "revenue") | (_contra == "cash")
    lines = activity(ledger, sells | buys)
    items = by_day(two_way(lines, "holder"), "holder")
    if items.is_empty():
        return None
    repos = undone(
        ledger, items.filter(~pl.col("debit")), items.filter("debit"), "holder", PRIORS.repurchased
    )
    # With no dealer named and no interest paid, money that comes in and goes out again is no sale.
    repos = repos.filter((IS_NAMED | (pl.col("back") > _amount)).any().over("holder"))
    if repos.is_empty():
        return None
    # Two unrelated sums that fall in the band fall anywhere in it. A lender's price is just above the sale's.
    ratios = (repos["back"] / repos["amount"]).to_numpy()
    has_interest = (ratios > 1) & (ratios <= PRIORS.same_sum[1])
    chance = (PRIORS.same_sum[1] - 1) / np.ptp(PRIORS.repurchased)
    odds = np.where(np.isnan(ratios) | (ratios == 1), 1, 0.5 + 0.5 * has_interest / chance)

    def priced(taken: Mask) -> str:
        return f"{(has_interest & taken).sum()} were bought back for the sale price and a little more."

    price = Factor("A price that includes interest", "linked-items", odds, priced)
    if not (
        verdict := _weigh(ledger, repos, "holder", _straddles(ledger, repos), [price], "sales bought back")
    ):
        return None
    repos = repos.filter(verdict.taken).with_columns(dressed="date")
    entries = [Entries("temporary sale", repos), Entries("repurchase", second_legs(repos))]
    assets = repos.filter(_class != "revenue")["account"]
    balance = pl.col("account").is_in(assets.implode()) if len(assets) else _class == "cash"
    name = "Assets sold" if len(assets) else "Cash"
    return journal_lead(ledger, "repo", verdict.calendar, verdict.terms, entries, balance, name)


def _assets(ledger: Ledger) -> pl.Expr:
    """Mark the accounts of unknown class that mostly hold a debit balance. The rest may be credit lines."""
    unknown = ledger.movements.select("account", "account_class", "amount").filter(account_class="unknown")
    assets = unknown.group_by("account").agg(_amount.cum_sum().median()).filter(_amount > 0)["account"]
    return pl.col("account").is_in(assets.implode())


def _straddles(ledger: Ledger, items: pl.DataFrame) -> Mask:
    """Mark the items that were made before a reporting date and undone after it."""
    return windows(ledger).left(integers(items["date"])) < integers(items["gap"])


def _stand_ins(
    ledger: Ledger, dips: pl.DataFrame, items: pl.DataFrame, lines: pl.DataFrame
) -> tuple[pl.DataFrame, Floats]:
    """Find the balances that swelled by each dip's amount while it lasted, and the odds against that."""
    swells = pl.col("debit") != _class.is_in(_LIABILITIES)
    others = undone(ledger, items.filter(swells), items.filter(~swells), "balance", PRIORS.restored)
    # A stand-in that serves for the first time at the book's last date has not been repaid yet.
    ending = lines.filter(pl.col("date").to_physical() > active_days(ledger)[1] - max(PRIORS.windows))
    ending = by_day(ending, "balance").filter(swells).join(others, on=["balance", "date"], how="anti")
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
    stand_ins, linked = (
        others[links["right"]].with_columns(dip=links["left"]),
        links.unique("left", keep="first").sort("left"),
    )
    taken_up = np.bincount(integers(links["left"]), stand_ins["amount"].to_numpy(), len(dips))
    is_exact, chances = taken_up == integers(dips["amount"]), np.full(len(dips), np.inf)
    if links.height:
        at = integers(linked["left"])
        own = pl.concat(
            [part[ids].explode() for part in (dips[at], stand_ins) for ids in ("ids", "back_ids")]
        )
        rest = lines.filter(~pl.col("id").is_in(own.drop_nulls().implode()))
        chances[at] = _chance_of_stand_in(wanted[at], rest, integers(linked["tried"]), is_exact[at])
    stand_ins = stand_ins.filter(((chances < 1) | is_exact)[integers(links["left"])])
    # The books may not show a balance's stand-ins, so the prior gives even odds that they do.
    _, balance, repeats = np.unique(integers(dips["balance"]), return_inverse=True, return_counts=True)
    has_any = np.bincount(balance, chances < 1) > 0
    odds = np.where(has_any[balance], 0.5 + 0.5 * np.isfinite(chances) / np.minimum(chances, 1), 1)
    return stand_ins, odds * 0.5 ** (1 / repeats[balance])


def _chance_of_stand_in(sums: pl.DataFrame, lines: pl.DataFrame, tried: Ints, is_exact: Mask) -> Floats:
    """Give how often the book's other lines would match each sum so well. An even sample gives the rates."""
    step = len(lines) // _SAMPLE + 1
    among = lines.gather_every(step).select("date", _amount.abs(), debit=_amount > 0)
    near = np.maximum(step * expected_nearby(sums, among, days=_LEGS, on=["debit"]), tried)
    tolerance = np.where(is_exact, 0, PRIORS.same_sum[1] - 1)
    # There were two chances of a match: to the cent, and within a fee.
    return np.asarray(2 * near * amount_chance(sums, among, tolerance=tolerance, on=["debit"], own=0))


def _weigh(
    ledger: Ledger, items: pl.DataFrame, key: str, hits: Mask, factors: list[Factor], what: str
) -> TimingVerdict | None:
    every, subjects = windows(ledger), integers(items[key])
    gaps = integers(items["gap"])
    chances = gaps / np.array([[365.25 * calendar.months / 12] for calendar in every.calendars])
    cash = activity(ledger, account_class="cash")["amount"].abs().to_numpy()
    size = size_factor(items["amount"].to_numpy(), subjects, cash, "all receipts and payments")
    return weigh(ledger, subjects, integers(items["date"]), hits, chances, [*factors, size], what)
