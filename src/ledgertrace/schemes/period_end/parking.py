"""Debts parked over a reporting date, and assets sold before it and bought back after."""

import numpy as np

from ledgertrace.evidence.nulls import amount_chance, expected_nearby
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.groups import Columns, first_rows, group_numbers, rows, stacked, sums_by
from ledgertrace.matching.lines import Lines, Posting, journal_lines
from ledgertrace.matching.matcher import assign, candidates, column, match_sums, sort_order
from ledgertrace.models.arrays import Floats, Ints, Mask, ranges
from ledgertrace.schemes.journal_lines import activity
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.schedules import balance_of, journal_lead
from ledgertrace.schemes.period_end.timing import Factor, TimingVerdict, size_factor, weigh, windows
from ledgertrace.schemes.period_end.undoing import by_day, is_two_way, legs_of, not_undone, undone
from ledgertrace.schemes.scheme import Lead

_LIABILITIES = ["debt", "payable", "other-liability"]
_CLAIMS = ["loan-asset", "receivable", "other-asset", "unknown", *_LIABILITIES]
_SOLD = ["revenue", "inventory", "other-asset"]
_SALE = Posting(_SOLD, ["cash", "receivable"], -1)
_PURCHASES = (
    Posting(["inventory", "other-asset", "expense", "unknown"], ["cash", "payable"], 1),
    Posting(["revenue"], ["cash"], 1),
)
_SAMPLE = 50_000  # lines that give the rates of chance matches
_LEGS = (-PRIORS.leg_days, PRIORS.leg_days)


def find_parked_debts(ledger: Ledger) -> list[Lead]:
    """Find balances that fall just before reporting dates and return just after, and who stood in."""
    every = activity(ledger, Posting(_CLAIMS, [*_CLAIMS, "cash", "accrual"]))
    if not (two_way := is_two_way(every.balance, every.amount)).any():
        return []
    # A stand-in that serves for the first time at the book's last date has not been repaid yet.
    lines = every[two_way | (every.date > active_days(ledger)[1] - max(PRIORS.windows))]
    lines, items = by_day(lines, lines.balance)
    falls = items["debit"] == lines[items["start"]].are(Posting(_LIABILITIES))
    falling, swelling = rows(items, falls), rows(items, ~falls)
    dips = undone(ledger, falling, swelling, PRIORS.restored)
    if not (straddles := _straddles(ledger, dips)).any():
        return []
    stand_ins, odds = _stand_ins(dips, _swells(ledger, swelling, falling), lines, every)
    is_covered = np.bincount(stand_ins["dip"], minlength=len(odds)) > 0
    # Without a stand-in, a liability that is paid and redrawn is a clean-down, and a monthly dip is a habit.
    ratios = np.where(dips["back"] > 0, dips["back"] / dips["amount"], 1)
    alone = _is_owed(lines[dips["start"]]) & (ratios >= PRIORS.same_sum[0]) & (ratios <= PRIORS.same_sum[1])
    hits = straddles & (is_covered | (alone & (windows(ledger).months > 1)))

    def covered(taken: Mask) -> str:
        return f"In {(is_covered & taken).sum()} of them, other balances took up the same sum within a week."

    factor = Factor("The same sums moved to others", "linked-items", odds, covered)
    if not (verdict := _weigh(ledger, dips, hits, factor, "balances that fell and came back")):
        return []
    stand_ins, parked = rows(stand_ins, verdict.taken[stand_ins["dip"]]), rows(dips, verdict.taken)
    taken_up, repaid = legs_of(
        lines, stand_ins, dips["date"][stand_ins["dip"]], ("stand-in", "stand-in repaid")
    )
    entries = [taken_up, *legs_of(lines, parked, parked["date"], ("pay-down", "restoration")), repaid]
    return [journal_lead("parked-debt", verdict, entries, balance_of(lines[parked["start"]]), "Debt owed")]


def find_repos(ledger: Ledger) -> list[Lead]:
    """Find sales that the seller buys back from the same party, at about the same price, after the date."""
    lines = activity(ledger, _SALE, *_PURCHASES)
    # Whom a line deals with: its party, or else its account, whose number is odd.
    holders = np.where(lines.party >= 0, 2 * lines.party, 2 * lines.account + 1).astype(np.int64)
    if not (two_way := is_two_way(holders, lines.amount)).any():
        return []
    lines, items = by_day(lines[two_way], holders[two_way])
    repos = undone(ledger, rows(items, ~items["debit"]), rows(items, items["debit"]), PRIORS.repurchased)
    # With no dealer named and no interest paid, money that comes in and goes out again is no sale.
    repos = rows(
        repos, (repos["key"] % 2 == 0) | (sums_by(repos["back"] > repos["amount"], repos["key"]) > 0)
    )
    # Two unrelated sums that fall in the band fall anywhere in it. A lender's price is just above the sale's.
    ratios = repos["back"] / repos["amount"]
    has_interest = (ratios > 1) & (ratios <= PRIORS.same_sum[1])
    chance = (PRIORS.same_sum[1] - 1) / np.ptp(PRIORS.repurchased)
    odds = np.where((ratios == 0) | (ratios == 1), 1, 0.5 + 0.5 * has_interest / chance)

    def priced(taken: Mask) -> str:
        return f"{(has_interest & taken).sum()} were bought back for the sale price and a little more."

    price = Factor("A price that includes interest", "linked-items", odds, priced)
    if not (verdict := _weigh(ledger, repos, _straddles(ledger, repos), price, "sales bought back")):
        return []
    repos = rows(repos, verdict.taken)
    entries, sold = (
        legs_of(lines, repos, repos["date"], ("temporary sale", "repurchase")),
        lines[repos["start"]],
    )
    if len(assets := sold[~sold.are(Posting(["revenue"]))]):
        return [journal_lead("repo", verdict, entries, balance_of(assets, whole=True), "Assets sold")]
    return [journal_lead("repo", verdict, entries, journal_lines(ledger, Posting(["cash"])), "Cash")]


def _is_owed(lines: Lines) -> Mask:
    """Mark debts owed to the firm. An account of unknown class may be a credit line, so its balance tells."""
    marks = lines.are(Posting(["loan-asset", "receivable"]))
    if (is_unknown := lines.are(Posting(["unknown"]))).any():
        unknown = journal_lines(lines.ledger, Posting(["unknown"]))
        for account in np.unique(lines.account[is_unknown]):
            marks[lines.account == account] = (
                np.median(np.cumsum(unknown.amount[unknown.account == account])) > 0
            )
    return marks


def _straddles(ledger: Ledger, items: Columns) -> Mask:
    """Mark the items that were made before a reporting date and undone after it."""
    return np.asarray(windows(ledger).left(items["date"]) < items["gap"])


def _swells(ledger: Ledger, swelling: Columns, falling: Columns) -> Columns:
    """Give the balances that swelled and fell back, or that swelled in the book's last days."""
    swells, last = undone(ledger, swelling, falling, PRIORS.restored), active_days(ledger)[1]
    is_ending = (swelling["date"] > last - max(PRIORS.windows)) & ~np.isin(swelling["stop"], swells["stop"])
    swells = stacked(swells, not_undone(rows(swelling, is_ending), last))
    return rows(swells, sort_order(swells["date"], swells["key"]))


def _stand_ins(dips: Columns, swells: Columns, lines: Lines, every: Lines) -> tuple[Columns, Floats]:
    """Find the swells that took up each `dip`, alone or together, and the odds against that."""
    wanted = dips | {"debit": ~dips["debit"]}
    pairs = candidates(wanted, swells, days=_LEGS, ratio=PRIORS.same_sum, on=["debit"])
    left, right, lag = (column(pairs, name) for name in ("left", "right", "lag"))
    order = np.lexsort((np.abs(lag), np.abs(np.log(pairs["ratio"].to_numpy()))))
    pairs = assign(pairs[order[(dips["key"][left] != swells["key"][right])[order]]])
    left, right = column(pairs, "left"), column(pairs, "right")
    wholes, pieces = (
        np.delete(np.arange(len(dips["key"])), left),
        np.delete(np.arange(len(swells["key"])), right),
    )
    sums = match_sums(
        rows(wanted, wholes), rows(swells, pieces), days=_LEGS, ratio=PRIORS.shared_sum, on=["debit"]
    )
    tried = np.append(np.ones(len(left)), sums["tried"].to_numpy())
    left, right = (
        np.append(left, wholes[column(sums, "left")]),
        np.append(right, pieces[column(sums, "right")]),
    )
    stand_ins = rows(swells, right) | {"dip": left}
    is_exact = np.bincount(left, stand_ins["amount"], len(dips["key"])) == dips["amount"]
    chances = np.full(len(is_exact), np.inf)
    if len(left):
        first = first_rows(group_numbers(left))
        linked = stacked(rows(dips, left[first]), rows(swells, right))
        starts, stops = (np.append(linked[end], linked[f"back_{end}"]) for end in ("start", "stop"))
        rest = every[np.isin(every.ids, lines.ids[ranges(starts, stops - starts)], invert=True, kind="table")]
        at = left[first]
        chances[at] = _chance_of_stand_in(rows(wanted, at), rest, tried[first], is_exact[at])
    # The books may not show a balance's stand-ins, so the prior gives even odds that they do.
    has_any, repeats = (sums_by(marks, dips["key"]) for marks in (chances < 1, np.ones_like(is_exact)))
    odds = np.where(has_any > 0, 0.5 + 0.5 * np.isfinite(chances) / np.minimum(chances, 1), 1)
    return rows(stand_ins, ((chances < 1) | is_exact)[left]), odds * 0.5 ** (1 / repeats)


def _chance_of_stand_in(sums: Columns, lines: Lines, tried: Floats, is_exact: Mask) -> Floats:
    """Give how often the book's other lines would match each sum so well. An even sample gives the rates."""
    step = len(lines) // _SAMPLE + 1
    lines = lines[np.arange(0, len(lines), step)]
    among = {"date": lines.date, "amount": np.abs(lines.amount), "debit": lines.amount > 0}
    near = np.maximum(step * expected_nearby(sums, among, days=_LEGS, on=["debit"]), tried)
    tolerance = np.where(is_exact, 0, PRIORS.same_sum[1] - 1)
    # There were two chances of a match: to the cent, and within a fee.
    return np.asarray(2 * near * amount_chance(sums, among, tolerance=tolerance, on=["debit"], own=0))


@view
def _cash_sizes(ledger: Ledger) -> Ints:
    return np.sort(np.abs(activity(ledger, Posting(["cash"])).amount))


def _weigh(ledger: Ledger, items: Columns, hits: Mask, factor: Factor, what: str) -> TimingVerdict | None:
    if not hits.any():
        return None
    size = size_factor(items["amount"], items["key"], _cash_sizes(ledger), "all receipts and payments")
    return weigh(
        ledger,
        items["key"],
        items["date"],
        hits,
        windows(ledger).spanning(items["gap"]),
        [factor, size],
        what,
    )
