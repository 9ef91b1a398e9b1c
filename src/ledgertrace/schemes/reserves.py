"""Reserves that are filled in good periods and raided in bad ones.

`smoothing` reports one that is worked every month, and `period-end` the others.
"""

from dataclasses import dataclass, replace

import numpy as np

from ledgertrace.books.book import INCOME_CLASSES
from ledgertrace.evidence.normal import dependence, detrended
from ledgertrace.evidence.pooling import hedged
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.calendar import IDLE_DAYS, Calendar, active_days, calendars
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.lines import Lines, Posting, all_but, journal_lines
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.schemes.open_lines import open_lines

_RESERVES = ["accrual", "other-liability", "unknown"]


@dataclass(frozen=True)
class ReservePriors:
    """What a raided reserve is expected to look like, and why."""

    # A reserve is raided if it releases this share of what it was charged. An honest one is spent.
    least_released: float = 0.15
    # Managing profit cuts its swings to this share or less. Bonuses and tax, which follow profit, cut less.
    steadied: float = 0.7
    # A reserve that is never spent matters once its entries are this large beside the swings in profit.
    material: float = 0.3
    # Its entries then need only lean against the result, with this correlation.
    offsetting: float = 0.4
    # It takes a year of quarters to fill a reserve and raid it, and half as long again to tell a trend.
    fewest_periods: int = 4
    fewest_for_trend: int = 6
    # A reserve that is worked for a reporting date swings almost only in the month that closes the period.
    in_closing_months: float = 0.95
    # Unbilled or deferred revenue is a plug if profit keeps at most this share of the swings in its parts,
    # and no more than this correlation with revenue, which a margin on the work would give it.
    plugged: float = 1 / 3
    follows_revenue: float = 0.5


PRIORS = ReservePriors()


@dataclass(frozen=True)
class Reserve:
    """An account whose entries against income even out the profit of the periods of `calendar`.

    `reported` is each period's profit, and `gains` what the entries added to it, in `money.UNIT`.
    """

    lines: Lines
    calendar: Calendar
    reported: Floats
    gains: Floats
    terms: tuple[Term, ...]


@view
def find_reserves(ledger: Ledger) -> list[Reserve]:
    """Test each account that is both charged and released, by quarter if it moves then, or else by month."""
    lines = open_lines(ledger, Posting([*_RESERVES, "payable"]))
    lines = lines[(lines.party < 0) | lines.are(Posting(_RESERVES))]
    against_income, is_debit = lines.are(Posting(contras=INCOME_CLASSES)), lines.amount > 0
    if not (against_income & is_debit).any():
        return []
    billed = open_lines(ledger, Posting(["receivable", "cash"], ["revenue"], 1))
    against_sales = np.isin(lines.contra_account, np.flatnonzero(np.bincount(billed.contra_account + 1)) - 1)

    def by_account(chosen: Mask) -> Floats:
        return np.asarray(np.bincount(lines.account, np.abs(lines.amount) * chosen), np.float64)

    released = by_account(against_income & is_debit)
    charged = by_account(against_income & ~against_sales & ~is_debit)
    used = by_account(lines.are(Posting(contras=all_but(*INCOME_CLASSES, "equity", None), sign=1)))
    # Revenue that is deferred or accrued follows the work done, and rightly evens out the billing.
    is_deferral = by_account(against_sales & ~is_debit) > charged
    accounts = np.flatnonzero(released > PRIORS.least_released * charged)
    if not len(accounts):
        return []
    income = journal_lines(ledger, Posting(INCOME_CLASSES, all_but("equity", None)))
    income = income[~income.column("opening").to_numpy()]

    def entries(account: np.integer) -> Lines:
        return lines[against_income & (lines.account == account)]

    accounts = accounts[[not is_deferral[each] or _is_plug(entries(each), income) for each in accounts]]
    found, allowance = list[Reserve](), search_term(max(len(accounts), 1), "reserves")
    # Once one reserve has levelled the profit, any other entries would seem to. So a plug goes first, then
    # the largest, and last what customers were billed ahead.
    is_billed = by_account(lines.are(Posting(contras=["receivable", "cash"], sign=-1))) > charged
    for account in accounts[np.lexsort((-released[accounts], is_billed[accounts], ~is_deferral[accounts]))]:
        own, is_idle = entries(account), used[account] < released[account]
        if reserve := _test(own, income, [each.lines for each in found], is_idle=is_idle):
            found.append(replace(reserve, terms=(*reserve.terms, allowance)))
    return found


def _test(lines: Lines, income: Lines, others: list[Lines], *, is_idle: bool) -> Reserve | None:
    """Test one reserve against the lines of `income`, less the entries of `others` already found."""
    ledger = lines.ledger
    if not (calendar := _calendar(ledger, lines)):
        return None
    gains = _by_period(calendar, lines.date, lines.amount)
    if np.count_nonzero(gains) < 2 or gains.max() <= 0:
        return None
    span = _span(ledger, calendar, gains)
    if (periods := len(gains[span])) < PRIORS.fewest_periods:
        return None
    reported = -_by_period(calendar, income.date, income.amount)
    profit = reported - sum(_by_period(calendar, each.date, each.amount) for each in others)
    is_charged = np.isin(income.account, lines.contra_account, kind="table")
    own = -_by_period(calendar, income.date, income.amount * is_charged)
    # The swings of the entries, and of profit and of their own expense, each with and without them.
    trend_terms = 2 if periods >= PRIORS.fewest_for_trend else 1
    swings = detrended(np.c_[gains, profit, profit - gains, own, own - gains][span], trend_terms)
    entries, steadied, underlying, own_with, own_without = np.maximum(np.linalg.norm(swings, axis=0), 1)
    # An honest accrual that is released when its bill arrives evens out its own expense, and not the profit.
    if own_with < min(own_without, steadied):
        return None
    correlation = -swings[:, 0] @ swings[:, 2] / (entries * underlying)
    is_large = is_idle and entries > PRIORS.material * underlying
    share = 1 if is_large and correlation > PRIORS.offsetting else PRIORS.steadied
    steadies = steadied < share * underlying
    if not (steadies or (is_large and calendar.months > 1 and _is_hoarded(lines, gains[span], correlation))):
        return None
    detail = (
        "It was filled when profit was high and released when it was low. Without it, the profit of "
        f"{periods} periods would vary {underlying / steadied:.1f} times as much."
        if steadies
        else "It was built up, never spent and then released, though not in step with profit."
    )
    # A reserve may serve targets that the books do not show, and then it need not offset the result.
    weight = float(hedged(dependence(correlation, periods - trend_terms), doubt=0.1))
    offsetting = Term(
        name="Entries that offset the result", kind="coupled-streams", weight=weight, detail=detail
    )
    allowance = search_term(1 / calendar.weight, "reporting calendars")
    return Reserve(lines, calendar, reported, gains, (offsetting, allowance))


def _is_plug(lines: Lines, income: Lines) -> bool:
    """Tell whether entries to revenue make up for other revenue and for costs, whatever the work done.

    Revenue that follows the work evens out its own billing, or keeps step with its own costs. The swings in
    the firm's other revenue still reach the profit.
    """
    if not (calendar := _calendar(lines.ledger, lines)):
        return False
    gains = _by_period(calendar, lines.date, lines.amount)
    span = _span(lines.ledger, calendar, gains)
    if 4 * np.count_nonzero(gains < 0) < np.count_nonzero(gains):  # a plug must lower revenue too
        return False
    is_own = np.isin(income.account, lines.contra_account, kind="table")
    is_revenue = income.are(Posting(["revenue"]))
    parts = (is_own, is_revenue & ~is_own, ~is_revenue & ~is_own)
    by_part = np.array([_by_period(calendar, income.date, income.amount * part)[span] for part in parts]).T
    if len(by_part) < 2 * PRIORS.fewest_for_trend:
        return False
    swings = detrended(by_part, 2)
    profit, revenue = swings.sum(axis=1), swings[:, :2].sum(axis=1)
    size = np.linalg.norm(profit)
    is_level = size < PRIORS.plugged * np.linalg.norm(swings, axis=0).min()
    return bool(is_level and profit @ revenue <= PRIORS.follows_revenue * size * np.linalg.norm(revenue))


def _span(ledger: Ledger, calendar: Calendar, gains: Floats) -> slice:
    """Give the periods in which a reserve was worked, less a first one that the books cover only in part."""
    is_part = calendar.days[0] - active_days(ledger)[0] < 30 * calendar.months - 2 * IDLE_DAYS
    worked = np.flatnonzero(gains)
    return slice(max(worked[0], int(is_part)), worked[-1] + 1) if len(worked) else slice(0)


def _by_period(calendar: Calendar, days: Ints, amounts: Ints) -> Floats:
    """Add up some amounts, which are in date order, by period."""
    edges = np.searchsorted(days, calendar.days.astype(days.dtype), side="right")
    return np.array([part.sum(dtype=np.float64) for part in np.split(amounts, edges)[:-1]])


def _is_hoarded(lines: Lines, gains: Floats, correlation: float) -> bool:
    """Tell a hoard from an estimate, which is trued up against one account whatever the result."""
    charged, credited = (set(lines.contra_account[side]) for side in (lines.amount < 0, lines.amount > 0))
    signs = np.sign(gains[gains != 0])
    in_runs = len(signs) >= PRIORS.fewest_for_trend and np.count_nonzero(np.diff(signs)) <= len(signs) / 4
    return bool(
        signs[0] < 0 and ((in_runs and correlation > PRIORS.offsetting / 2) or charged.isdisjoint(credited))
    )


def _calendar(ledger: Ledger, lines: Lines) -> Calendar | None:
    """Give the longest calendar in whose closing months the reserve's swings mostly fall."""
    monthly = next((each for each in calendars(ledger) if each.months == 1), None)
    if monthly is None:
        return None
    gains = _by_period(monthly, lines.date, lines.amount)
    # A level monthly charge may share the account, and is no part of the swings.
    swings = (gains - np.median(gains)) ** 2
    for calendar in sorted(calendars(ledger), key=lambda each: -each.months):
        is_closing = calendar.days_left(monthly.days) == 0
        if (
            len(calendar.days) >= PRIORS.fewest_periods
            and swings[is_closing].sum() >= PRIORS.in_closing_months * swings.sum()
        ):
            return calendar
    return None
