"""Debts parked over a reporting date, and assets sold before it and bought back after."""

import numpy as np

from ledgertrace.books.book import Kind
from ledgertrace.evidence.nulls import amount_chance, expected_nearby
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.lines import Lines, Posting, journal_lines, lines_of
from ledgertrace.matching.matcher import assign, candidates, column, match_sums, paired
from ledgertrace.models.arrays import Floats, Ints, Mask, ranges
from ledgertrace.models.groups import Columns, first_rows, group_numbers, rows, sort_order, stacked, sums_by
from ledgertrace.schemes.open_lines import is_open_to_test, open_lines
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.schedule import balance_of, journal_lead
from ledgertrace.schemes.period_end.timing import Factor, TimingVerdict, size_factor, weigh, windows
from ledgertrace.schemes.period_end.undoing import by_day, in_the_last_days, is_two_way, legs_of, undone
from ledgertrace.schemes.scheme import Lead

_LIABILITIES = ["debt", "payable", "other-liability"]
_CLAIMS = ["loan-asset", "receivable", "other-asset", "unknown", *_LIABILITIES]
# An agent's bill for premiums or rent, or a subscription's, is a new debt and restores no old one.
_BILLED_FOR_OTHERS = (
    Posting(["receivable"], ["payable", "other-liability", "accrual"], 1),
    Posting(["payable", "other-liability"], ["receivable"], -1),
)
_SOLD = ["revenue", "inventory", "other-asset"]
_SALE = Posting(_SOLD, ["cash", "receivable"], -1)
_PURCHASES = (
    Posting(["inventory", "other-asset", "expense", "unknown"], ["cash", "payable"], 1),
    Posting(["revenue"], ["cash"], 1),
)
_SAMPLE = 50_000  # lines that show how busy each week is
_LEGS = (-PRIORS.leg_days, PRIORS.leg_days)


def find_parked_debts(ledger: Ledger) -> list[Lead]:
    """Find balances that fall just before reporting dates and return just after, and who stood in."""
    moves = Posting(_CLAIMS, [*_CLAIMS, "cash", "accrual"])
    every = open_lines(ledger, moves) if Kind.JOURNAL in ledger.books else _in_the_sales_ledger(ledger, moves)
    every = every[~(every.are(*_BILLED_FOR_OTHERS) | _is_instalment(every) | _stays_with_its_customer(every))]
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
    # Any customer may pay in the book's last days, and one bounced payment makes no habit.
    is_habit = sums_by(dips["back"] > 0, dips["key"]) >= PRIORS.fewest_dates
    alone &= (dips["back"] > 0) | is_habit | ~lines[dips["start"]].are(Posting(["receivable"]))
    # A balance that is away for most of each period, as between a payment and the next bill, hides nothing.
    is_brief = windows(ledger).spanning(dips["gap"]) <= PRIORS.most_of_a_period
    hits = straddles & is_brief & (is_covered | (alone & (windows(ledger).months > 1)))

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
    lines = _without_costs_of_sales(open_lines(ledger, _SALE, *_PURCHASES))
    # Whom a line deals with: its party, or else its account, whose number is odd.
    holders = np.where(lines.party >= 0, 2 * lines.party, 2 * lines.account + 1).astype(np.int64)
    if not (two_way := is_two_way(holders, lines.amount)).any():
        return []
    lines, items = by_day(lines[two_way], holders[two_way])
    sales, purchases = rows(items, ~items["debit"]), rows(items, items["debit"])
    repos = undone(ledger, sales, purchases, PRIORS.repurchased)
    by_chance = np.maximum(*(_matches_by_chance(ledger, repos, side) for side in (sales, purchases)))
    repos = rows(repos, by_chance <= PRIORS.coincidence)
    # With no dealer named and no interest paid, money that comes in and goes out again is no sale.
    has_dealer, pays_interest = (
        repos["key"] % 2 == 0,
        sums_by(repos["back"] > repos["amount"], repos["key"]) > 0,
    )
    repos = rows(repos, has_dealer | pays_interest)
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
    entries = legs_of(lines, repos, repos["date"], ("temporary sale", "repurchase"))
    sold = lines[repos["start"]]
    if len(assets := sold[~sold.are(Posting(["revenue"]))]):
        return [journal_lead("repo", verdict, entries, balance_of(assets, whole=True), "Assets sold")]
    return [journal_lead("repo", verdict, entries, journal_lines(ledger, Posting(["cash"])), "Cash")]


def _in_the_sales_ledger(ledger: Ledger, posting: Posting) -> Lines:
    lines = lines_of(ledger, posting)
    return lines[lines.are(Posting(["receivable"])) & is_open_to_test(ledger)[lines.ids]]


def _is_instalment(lines: Lines) -> Mask:
    """Mark the parts of loans that fall due, which are billed in one entry with their interest."""
    if (marks := lines.are(Posting(["receivable"], ["loan-asset"], 1))).any():
        earned = journal_lines(lines.ledger, Posting(["revenue"], ["receivable"], -1))
        marks &= lines.share_an_entry_with(earned)
    return marks


def _stays_with_its_customer(lines: Lines) -> Mask:
    """Mark a debt's moves between one customer's trade accounts, as when a bill of exchange is sent in."""
    marks = lines.are(Posting(["receivable"], ["receivable"])) & (lines.party >= 0)
    if marks.any():
        moved = lines[marks]
        marks[marks] = is_two_way(group_numbers(integers(moved.column("entry")), moved.party), moved.amount)
    return np.asarray(marks)


def _without_costs_of_sales(lines: Lines) -> Lines:
    """Drop the goods that leave stock in an invoice's own entry, as its revenue already gives their price."""
    left_stock = lines.are(Posting(["inventory"], sign=-1))
    if not left_stock.any():
        return lines
    sold = lines[lines.are(Posting(["revenue"], sign=-1))]
    return lines[~(left_stock & lines.share_an_entry_with(sold))]


def _matches_by_chance(ledger: Ledger, repos: Columns, deals: Columns) -> Floats:
    """Give how many of a party's ordinary sales, or purchases, would come as near in time and price.

    Any sale to a busy supplier, such as a rebate that is billed each quarter, is followed by a like purchase.
    And a card processor's monthly fee is always like one of its daily payouts.
    """
    starts, stops = (np.append(repos[end], repos[f"back_{end}"]) for end in ("start", "stop"))
    is_ordinary = ~np.isin(deals["start"], ranges(starts, stops - starts))
    others = rows(deals, np.isin(deals["key"], repos["key"]) & is_ordinary)
    if not len(others["key"]):
        return np.zeros(len(repos["key"]))
    first, last = active_days(ledger)
    apart = np.where(repos["back"] > 0, np.abs(repos["back"] / repos["amount"] - 1), PRIORS.same_sum[1] - 1)
    in_all = np.bincount(others["key"], minlength=repos["key"].max() + 1)[repos["key"]]
    in_time = in_all * PRIORS.longest_parking / (last - first + 1)
    return np.asarray(in_time * amount_chance(repos, others, tolerance=apart, on=["key"], own=0))


def _is_owed(lines: Lines) -> Mask:
    """Mark debts owed to the firm. An account of unknown class may be a credit line, so its balance tells."""
    marks = lines.are(Posting(["loan-asset", "receivable"]))
    if (is_unknown := lines.are(Posting(["unknown"]))).any():
        unknown = journal_lines(lines.ledger, Posting(["unknown"]))
        for account in np.unique(lines.account[is_unknown]):
            usual_balance = np.median(np.cumsum(unknown.amount[unknown.account == account]))
            marks[lines.account == account] = usual_balance > 0
    return marks


def _straddles(ledger: Ledger, items: Columns) -> Mask:
    """Mark the items that were made before a reporting date and undone after it."""
    return np.asarray(windows(ledger).left(items["date"]) < items["gap"])


def _swells(ledger: Ledger, swelling: Columns, falling: Columns) -> Columns:
    """Give the balances that swelled and fell back, or that swelled in the book's last days."""
    swells = undone(ledger, swelling, falling, PRIORS.restored)
    swells = stacked(swells, in_the_last_days(ledger, swelling, swells))
    return rows(swells, sort_order(swells["date"], swells["key"]))


def _taken_up(wanted: Columns, swells: Columns) -> tuple[Ints, Ints, Floats]:
    """Pair dips with one swell, or else with several. Give both sides, and the sums tried for each pair."""
    pairs = candidates(wanted, swells, days=_LEGS, ratio=PRIORS.same_sum, on=["debit"])
    left, right, lag = (column(pairs, name) for name in ("left", "right", "lag"))
    closest_first = np.lexsort((np.abs(lag), np.abs(np.log(pairs["ratio"].to_numpy()))))
    is_another = wanted["key"][left] != swells["key"][right]
    pairs = assign(pairs[closest_first[is_another[closest_first]]])
    left, right = column(pairs, "left"), column(pairs, "right")
    wholes = np.delete(np.arange(len(wanted["key"])), left)
    pieces = np.delete(np.arange(len(swells["key"])), right)
    sums = match_sums(
        rows(wanted, wholes), rows(swells, pieces), days=_LEGS, ratio=PRIORS.shared_sum, on=["debit"]
    )
    # A sum that is lost in the rounding fits any set, and stands in for nothing.
    sums = sums.filter(sums["ratio"] > np.ptp(PRIORS.shared_sum))
    shared, sharing = paired(sums, wholes, pieces)
    return np.append(left, shared), np.append(right, sharing), np.append(np.ones(len(left)), sums["tried"])


def _stand_ins(dips: Columns, swells: Columns, lines: Lines, every: Lines) -> tuple[Columns, Floats]:
    """Find the swells that took up each `dip`, alone or together, and the odds against that."""
    wanted = dips | {"debit": ~dips["debit"]}
    left, right, tried = _taken_up(wanted, swells)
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
    """Give how often the book's other lines would match each sum so well."""
    among = {"date": lines.date, "amount": np.abs(lines.amount), "debit": lines.amount > 0}
    # A sample will do for the dates, but one equal amount in it would stand for many.
    step = len(lines) // _SAMPLE + 1
    sample = rows(among, np.arange(0, len(lines), step))
    near = np.maximum(step * expected_nearby(sums, sample, days=_LEGS, on=["debit"]), tried)
    tolerance = np.where(is_exact, 0, PRIORS.same_sum[1] - 1)
    # There were two chances of a match: to the cent, and within a fee.
    # A price list shows on whichever side has the receipts.
    alike = np.maximum(
        *(amount_chance(sums, among, tolerance=tolerance, on=on, own=0) for on in (["debit"], []))
    )
    return np.asarray(2 * near * alike)


@view
def _cash_sizes(ledger: Ledger) -> Ints:
    if Kind.JOURNAL not in ledger.books:
        return np.sort(np.abs(_in_the_sales_ledger(ledger, Posting(contras=["cash"])).amount))
    return np.sort(np.abs(open_lines(ledger, Posting(["cash"])).amount))


def _weigh(ledger: Ledger, items: Columns, hits: Mask, factor: Factor, what: str) -> TimingVerdict | None:
    if not hits.any():
        return None
    size = size_factor(items["amount"], items["key"], _cash_sizes(ledger), "all receipts and payments")
    chances = windows(ledger).spanning(items["gap"])
    return weigh(ledger, items["key"], items["date"], hits, chances, [factor, size], what)
