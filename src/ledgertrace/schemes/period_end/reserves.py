"""Reserves that are filled in good periods and raided in bad ones.

The same search serves `smoothing`, which reports a reserve that is worked every month.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ledgertrace.books.book import INCOME_CLASSES
from ledgertrace.evidence.normal import dependence
from ledgertrace.evidence.pooling import hedged, log_mean
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.flows.calendar import IDLE_DAYS, Calendar, active_days, calendars
from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.schemes.period_end.lines import ACCOUNT, activity
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.schedules import Entries, journal_lead
from ledgertrace.schemes.period_end.timing import windows
from ledgertrace.schemes.scheme import Lead

_RESERVES = ["accrual", "other-liability", "payable", "unknown"]
_FEWEST_PERIODS = 4
_FEWEST_FOR_TREND = 6
_NEARLY_ALL = 0.95

_amount, _class, _contra = pl.col("amount"), pl.col("account_class"), pl.col("contra_class")


@dataclass(frozen=True)
class Reserve:
    """An account whose entries against income even out the profit of the periods of `calendar`.

    `reported` is each period's profit, and `gains` what the entries added to it, in `money.UNIT`.
    """

    lines: pl.DataFrame
    calendar: Calendar
    reported: Floats
    gains: Floats
    terms: tuple[Term, ...]


@view
def find_reserves(ledger: Ledger) -> list[Reserve]:
    """Test each account that is both charged and released, by quarter if it moves then, or else by month."""
    lines = activity(ledger, _class.is_in(_RESERVES), (_class != "payable") | pl.col("party").is_null())
    against_income = _contra.is_in(INCOME_CLASSES)
    money = _amount.cast(pl.Float64)
    billed = activity(ledger, _amount > 0, _class.is_in(["receivable", "cash"]), contra_class="revenue")
    against_sales = pl.col("contra_account").is_in(billed["contra_account"].unique().implode())
    sums = lines.group_by("account").agg(
        released=money.filter(against_income, _amount > 0).sum(),
        charged=-money.filter(against_income, ~against_sales, _amount < 0).sum(),
        deferred=-money.filter(against_sales, _amount < 0).sum(),
        used=money.filter(~against_income, _contra != "equity", _amount > 0).sum(),
    )
    # Revenue that is deferred or accrued follows the work done, and rightly evens out the billing.
    sums = sums.filter(
        pl.col("released") > PRIORS.least_released * pl.col("charged"),
        pl.col("charged") >= pl.col("deferred"),
    )
    if sums.is_empty():
        return []
    income = ledger.movements.lazy().filter(
        _class.is_in(INCOME_CLASSES), ~pl.col("opening"), _contra != "equity", book="journal"
    )
    daily = income.group_by("account", "date").agg(money.sum()).sort("account", "date").collect()
    lines = lines.filter(against_income)
    found, steadied = list[Reserve](), lines.clear()
    allowance = search_term(len(sums), "reserves")
    # Once one reserve has levelled the profit, any other entries would seem to. So the largest goes first.
    for account, released, used in (
        sums.sort(-pl.col("released"), "account").select("account", "released", "used").iter_rows()
    ):
        own = lines.filter(account=account)
        if reserve := _test(ledger, own, daily, steadied, is_idle=used < released):
            found.append(replace(reserve, terms=(*reserve.terms, allowance)))
            steadied = pl.concat([steadied, own])
    return found


def _test(
    ledger: Ledger, lines: pl.DataFrame, daily: pl.DataFrame, others: pl.DataFrame, *, is_idle: bool
) -> Reserve | None:
    """Test one reserve against `daily` income by account, less the entries of `others` already found."""
    days, amounts = integers(lines["date"]), lines["amount"].to_numpy().astype(np.float64)
    if not (calendar := _calendar(ledger, days, amounts)):
        return None

    def by_period(days: Ints, amounts: Floats) -> Floats:
        return np.bincount(calendar.period_of(days), amounts, len(calendar.days) + 1)[:-1].astype(np.float64)

    charged = daily.filter(ACCOUNT.is_in(lines["contra_account"].to_physical().cast(pl.Int64).implode()))
    gains = by_period(days, amounts)
    reported, own = (
        -by_period(integers(part["date"]), part["amount"].to_numpy()) for part in (daily, charged)
    )
    # A first period that the books cover only in part has no profit to compare.
    is_part = calendar.days[0] - active_days(ledger)[0] < 30 * calendar.months - 2 * IDLE_DAYS
    worked = np.flatnonzero(gains)
    span = slice(max(worked[0], int(is_part)), worked[-1] + 1) if len(worked) else slice(0)
    if (periods := len(gains[span])) < _FEWEST_PERIODS or gains.max() <= 0:
        return None
    trend = np.vander(np.arange(periods), 1 + (periods >= _FEWEST_FOR_TREND))
    profit = reported - by_period(integers(others["date"]), others["amount"].to_numpy())
    figures = np.c_[gains, profit, profit - gains, own, own - gains][span]
    swings = figures - trend @ np.linalg.lstsq(trend, figures)[0]
    entries, steadied, underlying, own_with, own_without = np.maximum(np.linalg.norm(swings, axis=0), 1)
    # An honest accrual that is released when its bill arrives evens out its own expense, and not the profit.
    if own_with < min(own_without, steadied):
        return None
    correlation = -swings[:, 0] @ swings[:, 2] / (entries * underlying)
    is_large = is_idle and entries > PRIORS.material * underlying
    steadies = steadied < underlying * (
        1 if is_large and correlation > PRIORS.offsetting else PRIORS.steadied
    )
    if not (steadies or (is_large and calendar.months > 1 and _is_hoarded(lines, gains[span]))):
        return None
    detail = (
        "It was filled when profit was high and released when it was low. Without it, the profit of "
        f"{periods} periods would vary {underlying / steadied:.1f} times as much."
        if steadies
        else "It was built up, never spent and then released, though not in step with profit."
    )
    # A reserve may serve targets that the books do not show, and then it need not offset the result.
    weight = float(hedged(dependence(correlation, periods - trend.shape[1]), doubt=0.1))
    terms = [
        Term(name="Entries that offset the result", kind="coupled-streams", weight=weight, detail=detail)
    ]
    terms.append(search_term(1 / calendar.weight, "reporting calendars"))
    if calendar.months > 1:
        terms.insert(1, _timing(ledger, calendar, days))
    return Reserve(lines, calendar, reported, gains, tuple(terms))


def _is_hoarded(lines: pl.DataFrame, gains: Floats) -> bool:
    """Tell a hoard from an estimate, which is trued up back and forth against one account."""
    charged, credited = (set(lines.filter(side)["contra_account"]) for side in (_amount < 0, _amount > 0))
    signs = np.sign(gains[gains != 0])
    in_runs = len(signs) >= _FEWEST_FOR_TREND and np.count_nonzero(np.diff(signs)) <= len(signs) / 4
    return bool(signs[0] < 0 and (in_runs or charged.isdisjoint(credited)))


def _calendar(ledger: Ledger, days: Ints, amounts: Floats) -> Calendar | None:
    """Give the longest calendar in whose closing months the reserve's swings mostly fall."""
    monthly = next((each for each in calendars(ledger) if each.months == 1), None)
    if monthly is None:
        return None
    gains = np.bincount(monthly.period_of(days), amounts, len(monthly.days) + 1)[:-1]
    # A level monthly charge may share the account, and is no part of the swings.
    swings = (gains - np.median(gains)) ** 2
    for calendar in sorted(calendars(ledger), key=lambda each: -each.months):
        is_closing = np.isin(monthly.days, calendar.days)
        if len(calendar.days) >= _FEWEST_PERIODS and swings[is_closing].sum() >= _NEARLY_ALL * swings.sum():
            return calendar
    return None


def _timing(ledger: Ledger, calendar: Calendar, days: Ints) -> Term:
    """Weigh the days of the entries against those on which other accounts move against income."""
    every, days = windows(ledger), np.unique(days)
    others = activity(ledger, _contra.is_in(INCOME_CLASSES), _class != "cash").select("account", "date")
    rows = np.array([each is calendar for each in every.calendars])
    hits, chances = every.holds(days)[rows], every.share(integers(others.unique()["date"]))[rows]
    odds = 1 + np.multiply.outer(np.array([0.0, *PRIORS.shares]), hits / chances - 1)
    weight = float(log_mean(np.log(odds).sum(axis=-1).ravel()))
    detail = f"{hits[-1].sum()} of the {len(days)} days of its entries fell just before a {calendar.name}."
    return Term(name="Timed to the reporting dates", kind="behaviour", weight=weight, detail=detail)


def reserve_leads(ledger: Ledger) -> list[Lead]:
    """Give the reserves that are worked at quarter, half-year or year ends."""
    leads = []
    for reserve in find_reserves(ledger):
        if reserve.calendar.months > 1:
            lines = reserve.lines.with_columns(ids=pl.concat_list("id"), dressed="date")
            lines = lines.filter(reserve.calendar.days_left(integers(lines["date"])) < 31)
            entries = [
                Entries("fill", lines.filter(_amount < 0)),
                Entries("release", lines.filter(_amount > 0)),
            ]
            balance = pl.col("account") == lines["account"][0]
            leads.append(
                journal_lead(ledger, "reserves", reserve.calendar, reserve.terms, entries, balance, "Reserve")
            )
    return leads
