"""A debt that is paid down just before reporting dates, through third parties, and restored just after."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.book import AccountClass
from ledgertrace.books.money import spell
from ledgertrace.evidence.significance import after_search, at_least, combine
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.period_end.reporting import FEWEST_DATES, Calendar, Days, ReportingDates
from ledgertrace.schemes.scheme import WORTH_A_LOOK, Lead, Routine, Screening, Step
from ledgertrace.schemes.wording import COMPANY, counted, listed, long_date

# Borrowed money is dear, so a balance is dressed for about two weeks on either side at most.
_WINDOW_DAYS = 14
# Interest and top-ups keep the two legs, and the third parties' share, only roughly equal.
_ALIKE = 0.75
# At the book's last date only the first leg shows, so a third party must match more closely.
_ALIKE_UNRESTORED = 0.95
# A third party's part is a good slice of the whole, and not an ordinary receipt on the same day.
_SMALLEST_SHARE = 0.15

_TRADE = [AccountClass.RECEIVABLE.value, AccountClass.PAYABLE.value]
_OWED_BY_CLIENT = [AccountClass.PAYABLE.value, AccountClass.DEBT.value, AccountClass.OTHER_LIABILITY.value]
_BALANCES = [
    *_OWED_BY_CLIENT,
    *(c.value for c in (AccountClass.RECEIVABLE, AccountClass.LOAN_ASSET, AccountClass.OTHER_ASSET)),
    AccountClass.UNKNOWN.value,
]


@dataclass(frozen=True)
class _Balances:
    """The funding moves of every balance, debits positive. A `holder` is a party in one account."""

    moves: pl.DataFrame
    holders: pl.DataFrame
    holder: Days
    day: Days
    amount: NDArray[np.float64]

    def around(self, day: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each holder's net move in the window up to a day, and in the window after it."""
        edges = np.searchsorted(self.day, [day - _WINDOW_DAYS, day, day + _WINDOW_DAYS], side="right")
        before, after = (
            np.bincount(self.holder[start:stop], self.amount[start:stop], len(self.holders)).astype(
                np.float64
            )
            for start, stop in (edges[:2], edges[1:])
        )
        return before, after


@dataclass(frozen=True)
class _Dip:
    day: int
    amount: float
    third_parties: list[int]


def screen_rotation(ledger: Ledger, dates: ReportingDates) -> Screening:
    """Find the balances that dip at reporting dates, and who stands in for them."""
    balances = _funding_moves(ledger, dates)
    subjects = balances.holders.filter(pl.col("both_ways"), pl.col("moves") >= 2 * FEWEST_DATES - 1)
    # Half of the scheme's error rate is for accruals.
    searched = 2 * len(subjects)
    leads, clean_downs = [], []
    for subject in _dipping_at_month_ends(balances, subjects, dates).iter_rows(named=True):
        holder, direction = subject["holder"], -1 if subject["owed_by_client"] else 1
        depth = _depth_by_day(balances, holder, direction, dates.length)
        calendar, timing_p = dates.best_calendar(depth > 0, float(np.mean(depth > 0)))
        dips = [
            _Dip(day, depth[day], _third_parties(balances, holder, direction * depth[day], day, dates.length))
            for day in calendar.days[depth[calendar.days] > 0]
        ]
        relayed = sum(bool(dip.third_parties) for dip in dips)
        if len(dips) < FEWEST_DATES:
            continue
        if subject["owed_by_client"] and relayed < FEWEST_DATES:
            clean_downs.append((subject["name"], len(dips)))
            continue
        money_p = at_least(relayed, len(dips), _chance_of_stand_in(balances, holder, direction, dips, dates))
        # With no third party in the books, the dates are all the evidence that there can be.
        p_value = after_search(min(2 * combine(timing_p, money_p), 2 * timing_p), searched)
        if p_value <= WORTH_A_LOOK:
            p_values = p_value, after_search(money_p, searched)
            leads.append(_lead(ledger, dates, balances, holder, calendar, dips, p_values))
    routine = Routine(
        name="Clean-downs of a credit line",
        parties=sorted(name for name, _ in clean_downs),
        occurrences=sum(count for _, count in clean_downs),
        reason="The client repaid its own borrowing with its own cash, and no third party stood in.",
    )
    return Screening(counted(len(subjects), "two-way balance"), leads, [routine] if clean_downs else [])


def _funding_moves(ledger: Ledger, dates: ReportingDates) -> _Balances:
    """Collect moves of a balance against cash or another balance. Sales and costs are not funding."""
    sides = [
        ledger.postings.lazy()
        .filter(
            pl.col(f"own_{side}"),
            pl.col(f"{side}_class").is_in(_BALANCES),
            pl.col(f"{other}_class").is_in([*_BALANCES, AccountClass.CASH.value]),
        )
        .select(
            "key",
            "date",
            "party",
            account=f"{side}_account",
            account_class=f"{side}_class",
            amount=pl.col(side) * sign,
        )
        for side, other, sign in (("debit", "credit", 1), ("credit", "debit", -1))
    ]
    moves = pl.concat(sides).collect()
    holders = (
        moves.group_by("party", "account")
        .agg(
            moves=pl.len(),
            both_ways=(pl.min("amount") < 0) & (pl.max("amount") > 0),
            trade=pl.first("account_class").is_in(_TRADE),
            owed_by_client=pl.first("account_class").is_in(_OWED_BY_CLIENT),
        )
        .filter(pl.col("both_ways") | ~pl.col("trade"))
        .sort("party", "account")
        .with_row_index("holder")
        .with_columns(name=pl.coalesce(pl.col("party").cast(pl.String), ledger.account_name("account")))
    )
    moves = (
        moves.join(holders.select("party", "account", "holder"), on=["party", "account"], nulls_equal=True)
        .with_columns(day=(pl.col("date") - dates.first).dt.total_days())
        .sort("day", "holder", "amount")
    )
    holder, day = (moves[name].cast(pl.Int64).to_numpy() for name in ("holder", "day"))
    return _Balances(moves, holders, holder, day, moves["amount"].cast(pl.Float64).to_numpy())


def _undone(first: NDArray[np.float64], then: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Tell where a positive move is followed by about the same move back."""
    return (first > 0) & (-then >= _ALIKE * first) & (first >= _ALIKE * -then)


def _dipping_at_month_ends(
    balances: _Balances, subjects: pl.DataFrame, dates: ReportingDates
) -> pl.DataFrame:
    """Keep the balances that dip and recover at some month end: only those few need a daily profile."""
    is_liability = balances.holders["owed_by_client"].to_numpy()
    dipped = np.zeros(len(is_liability), dtype=np.bool_)
    for day in dates.month_ends:
        before, after = balances.around(day)
        dipped |= np.where(is_liability, _undone(before, after), _undone(-before, -after))
    return subjects.filter(dipped[subjects["holder"].to_numpy()])


def _depth_by_day(balances: _Balances, holder: int, direction: int, length: int) -> NDArray[np.float64]:
    """For each day, what had just been paid down and was about to be restored; 0 on all other days."""
    own = balances.holder == holder
    paid_down = np.bincount(balances.day[own], -direction * balances.amount[own], length)
    running = np.cumsum(np.pad(paid_down, _WINDOW_DAYS), dtype=np.float64)
    before = running[_WINDOW_DAYS:-_WINDOW_DAYS] - running[: -2 * _WINDOW_DAYS]
    after = running[2 * _WINDOW_DAYS :] - running[_WINDOW_DAYS:-_WINDOW_DAYS]
    depth = np.where(_undone(before, after), before, 0)
    if depth.any():
        # The book may end before the restoration, so there a pay-down of the usual size is enough.
        ending = slice(-_WINDOW_DAYS // 2, None)
        usual = before[ending] >= _ALIKE * np.median(depth[depth > 0])
        depth[ending] = np.where(usual, before[ending], depth[ending])
    return depth


def _third_parties(balances: _Balances, holder: int, amount: float, day: int, length: int) -> list[int]:
    """Find the balances that rose by what the subject's fell, and fell back. `amount` is their debit."""
    before, after = (np.sign(amount) * moves / abs(amount) for moves in balances.around(day))
    ending = day >= length - _WINDOW_DAYS // 2
    stood_in = ~balances.holders["trade"].to_numpy() if ending else _undone(before, after)
    stood_in = stood_in & (before >= _SMALLEST_SHARE) & (before <= 1 / _ALIKE)
    stood_in[holder] = False
    found = np.flatnonzero(stood_in)
    alike = _ALIKE_UNRESTORED if ending else _ALIKE
    closest = found[np.argsort(np.abs(before[found] - 1), kind="stable")[:1]]
    groups = [group for group in (closest, found) if alike <= before[group].sum() <= 1 / alike]
    return [int(other) for other in min(groups, key=lambda g: abs(before[g].sum() - 1), default=[])]


def _chance_of_stand_in(
    balances: _Balances, holder: int, direction: int, dips: list[_Dip], dates: ReportingDates
) -> float:
    """How often third parties of the usual size would be found on any day of the book."""
    usual = direction * float(np.median([dip.amount for dip in dips]))
    days = range(0, dates.length, 3)
    found = sum(bool(_third_parties(balances, holder, usual, day, dates.length)) for day in days)
    return (found + 1) / (len(days) + 1)


def _lead(
    ledger: Ledger,
    dates: ReportingDates,
    balances: _Balances,
    holder: int,
    calendar: Calendar,
    dips: list[_Dip],
    p_values: tuple[float, float],
) -> Lead:
    names = balances.holders["name"]
    subject = names[holder]
    others = sorted({names[other] for dip in dips for other in dip.third_parties} - {subject})
    moves = pl.concat(
        balances.moves.filter(
            pl.col("holder").is_in([holder, *dip.third_parties]),
            pl.col("day").is_between(dip.day - _WINDOW_DAYS + 1, dip.day + _WINDOW_DAYS),
        )
        for dip in dips
    ).sort("day", -pl.col("amount"), "holder")
    events = [(day, 1, calendar.name) for day in calendar.days]
    trace = []
    for day, other, amount in moves.select("day", "holder", "amount").iter_rows():
        source, target = (COMPANY, names[other]) if amount > 0 else (names[other], COMPANY)
        trace.append(Step(dates.date(day), source, target, abs(amount)))
        if other == holder:
            events.append((day, 0, f"{'out to' if amount > 0 else 'in from'} {subject}"))
    largest = round(max(dip.amount for dip in dips))
    first, last = (long_date(dates.date(dip.day)) for dip in (dips[0], dips[-1]))
    summary = (
        f"The balance with {subject} was paid down by up to {spell(largest)} in the days before "
        f"{len(dips)} of {counted(len(calendar.days), calendar.name)}, from {first} to {last}, "
        "and put back in the days after, as far as the book goes. "
        + (f"On the same days about the same money passed through {listed(others)}. " if others else "")
        + "The reported balance is then lower than the one that stood for the rest of each period."
    )
    return Lead(
        parties=(subject, *others),
        p_value=p_values[0],
        money_p_value=p_values[1],
        amount=largest,
        summary=summary,
        rows=ledger.rows(moves["key"]),
        pattern=describe(
            [state for *_, state in sorted(events)],
            "The moves of the balance and the reporting dates are the states, in date order.",
        ),
        trace=tuple(trace),
        cycle=(COMPANY, *others[:1], subject),
        facts={"Balance dressed": subject} | ({"Third parties": listed(others)} if others else {}),
    )
