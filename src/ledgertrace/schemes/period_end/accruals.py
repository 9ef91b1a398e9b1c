"""Income or costs that are accrued at quarter ends and never collected, paid or reversed."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.books.book import INCOME_CLASSES, AccountClass
from ledgertrace.books.money import spell
from ledgertrace.evidence.significance import after_search, at_least
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.period_end.reporting import Calendar, Days, ReportingDates
from ledgertrace.schemes.scheme import WORTH_A_LOOK, Lead, Routine, Screening, Step
from ledgertrace.schemes.wording import counted, long_date

# An entry of the close is dated on the last day or two, or at any rate in the last week or so.
_CLOSE_DAYS = (1, 4, 10)
_FEWEST_QUARTERS = 3
# A token collection does not settle an accrual, and a stray mid-quarter entry does not excuse one.
_MOST_SETTLED, _LEAST_AT_CLOSE = 0.25, 0.7
# A customer who has paid more than this share of all that was billed is not looked at more closely.
_PAYING = 0.5
# Accruals under this share of revenue, and under this many ordinary sales, are true-ups and meet no target.
_TRIVIAL_SHARE, _TRIVIAL_SALES = 0.0025, 20

_CARRIERS = [
    member.value
    for member in (
        AccountClass.ACCRUAL,
        AccountClass.RECEIVABLE,
        AccountClass.LOAN_ASSET,
        AccountClass.OTHER_ASSET,
        AccountClass.INVENTORY,
        AccountClass.UNKNOWN,
    )
]
_BALANCE = ["account", "party"]


class _Kind(NamedTuple):
    """The side that raises a balance and the side that lowers it, its classes, and those that feed it."""

    raises: str
    lowers: str
    carriers: Collection[str]
    sources: Collection[str]


_INCOME = _Kind("debit", "credit", _CARRIERS, INCOME_CLASSES)
# Bonuses and tax rightly build up until after the year's end, so they are left out.
_COSTS = _Kind("credit", "debit", [AccountClass.ACCRUAL.value], [AccountClass.EXPENSE.value])


def screen_accruals(ledger: Ledger, dates: ReportingDates) -> Screening:
    """Find balances that only ever grow, by entries to income or costs at quarter ends."""
    unsettled = pl.concat(_unsettled(ledger, dates, kind) for kind in (_INCOME, _COSTS))
    unsettled = unsettled.sort(pl.col("amount").list.sum(), descending=True, maintain_order=True)
    quarters = [calendar for calendar in dates.calendars if calendar.name == "quarter end"]
    # Being unsettled says nothing about dates, so only unsettled balances count as searched.
    # The nth largest gets a share of the error rate in proportion to 1/n. The other half is for rotation.
    shares = sum(1 / rank for rank in range(1, len(unsettled) + 1))
    searched = 2 * shares * len(quarters) * len(_CLOSE_DAYS)
    leads, ordinary = [], []
    for rank, balance in enumerate(unsettled.iter_rows(named=True), start=1):
        days, amounts = np.array(balance["day"]), np.array(balance["amount"], dtype=np.float64)
        tests = [
            (_timing_p(days, amounts, q, close, dates.length), q) for q in quarters for close in _CLOSE_DAYS
        ]
        p_value, calendar = min(tests, key=lambda test: test[0], default=(1.0, dates.calendars[0]))
        p_value = after_search(p_value, searched * rank)
        if p_value <= WORTH_A_LOOK and amounts.sum() > _trivial(ledger):
            leads.append(_lead(ledger, dates, calendar, balance, p_value))
        elif _timing_p(days, amounts, dates.calendars[0], _CLOSE_DAYS[1], dates.length) <= WORTH_A_LOOK:
            ordinary.append(balance)
    routine = Routine(
        name="Monthly accruals and small true-ups",
        parties=sorted({balance["name"] for balance in ordinary}),
        occurrences=sum(len(balance["day"]) for balance in ordinary),
        reason="The balance builds up every month, as interest does, or is too small to change the results.",
    )
    return Screening(counted(len(unsettled), "unsettled balance"), leads, [routine] if ordinary else [])


def _trivial(ledger: Ledger) -> float:
    is_sale = ledger.postings["credit_class"] == AccountClass.REVENUE.value
    sales = ledger.postings["credit"].filter(is_sale).cast(pl.Float64).to_numpy()
    return min(_TRIVIAL_SHARE * sales.sum(), _TRIVIAL_SALES * float(np.median(sales))) if len(sales) else 0


def _unsettled(ledger: Ledger, dates: ReportingDates, kind: _Kind) -> pl.DataFrame:
    """List the balances that entries to income keep raising and that little ever lowers."""

    def moves(side: str) -> pl.LazyFrame:
        # A customer's balance is its own. On other accounts, names are often left off one leg.
        party = pl.when(pl.col(f"{side}_class") == AccountClass.RECEIVABLE.value).then("party")
        carried = ledger.postings.lazy().filter(pl.col(f"{side}_class").is_in(kind.carriers))
        return carried.with_columns(account=f"{side}_account", party=party, amount=side, named="party")

    accrues = pl.col(f"{kind.lowers}_class").is_in(kind.sources)
    rises = moves(kind.raises)
    accrued = rises.filter(accrues).select(
        *_BALANCE, "amount", "key", "date", "named", source=f"{kind.lowers}_account"
    )
    # What offsets other entries in an accrual account, such as wages accrued and paid, settles none of these.
    others = rises.filter(~accrues, pl.col(f"{kind.raises}_class") == AccountClass.ACCRUAL.value)
    falls = moves(kind.lowers).select(*_BALANCE, "amount")
    raises, lowerings = pl.collect_all(
        [accrued, pl.concat([falls, others.select(*_BALANCE, -pl.col("amount"))])]
    )
    # A customer who pays is settled, which spares the exact matching below almost all of a large book.
    paying = _settled(raises, lowerings, _PAYING).filter(pl.col("party").is_not_null())
    raises, lowerings = (t.join(paying, on=_BALANCE, how="anti") for t in (raises, lowerings))
    # Exact reversals go first, so that honest accruals in the same account hide nothing.
    raises, lowerings = (
        one.join(other, on=[*_BALANCE, "amount"], how="anti", nulls_equal=True)
        for one, other in ((raises, lowerings), (lowerings, raises))
    )
    return (
        raises.join(_settled(raises, lowerings, _MOST_SETTLED), on=_BALANCE, how="anti", nulls_equal=True)
        .with_columns(day=(pl.col("date") - dates.first).dt.total_days())
        .sort("account", "named", "day", "amount", "source")
        .group_by("account", "named", maintain_order=True)
        .agg("key", "day", "amount", "source")
        .filter(pl.col("day").list.n_unique() >= _FEWEST_QUARTERS)
        .with_columns(
            name=pl.coalesce(pl.col("named").cast(pl.String), ledger.account_name("account")),
            is_income=kind is _INCOME,
        )
    )


def _settled(raises: pl.DataFrame, lowerings: pl.DataFrame, share: float) -> pl.DataFrame:
    up, down = (
        table.group_by(_BALANCE).agg(pl.col("amount").cast(pl.Int128).sum()) for table in (raises, lowerings)
    )
    return (
        up.join(down, on=_BALANCE, nulls_equal=True, suffix="_settled")
        .filter(pl.col("amount_settled") / pl.col("amount") > share)
        .select(_BALANCE)
    )


def _timing_p(days: Days, amounts: NDArray[np.float64], calendar: Calendar, close: int, length: int) -> float:
    """The chance that entries on random days would be followed so often, and so soon, by a reporting date."""
    following = np.minimum(np.searchsorted(calendar.days, days), len(calendar.days) - 1)
    wait = calendar.days[following] - days
    # The last business day may be two days short of the date itself.
    at_close = (wait >= 0) & (wait < close + 2)
    hits = len(np.unique(following[at_close]))
    if hits < _FEWEST_QUARTERS or amounts[at_close].sum() < _LEAST_AT_CLOSE * amounts.sum():
        return 1.0
    strays = len(np.unique(days[~at_close]))
    return at_least(hits, hits + strays, len(calendar.days) * (close + 2) / length)


def _lead(
    ledger: Ledger, dates: ReportingDates, calendar: Calendar, balance: dict[str, Any], p_value: float
) -> Lead:
    names, days, total = ledger.account_names, balance["day"], sum(balance["amount"])
    account, income = names[balance["account"]], names[balance["source"][0]]
    whose = f" for {balance['named']}" if balance["named"] else ""
    effect, unsettled, meaning = (
        ("raised", "collected", "Income that never turns into cash may have been booked to meet a target.")
        if balance["is_income"]
        else ("lowered", "paid", "A cost that is never paid may be a reserve, kept to meet a later target.")
    )
    events = [(day, 0, f"raised in {account}") for day in set(days)]
    events += [
        (day, 1, calendar.name if day in calendar.days else "other month end") for day in dates.month_ends
    ]
    return Lead(
        parties=(balance["name"],),
        p_value=p_value,
        money_p_value=1.0,  # many honest balances go unsettled: only the dates set this one apart
        amount=total,
        summary=(
            f"From {long_date(dates.date(days[0]))} to {long_date(dates.date(days[-1]))}, "
            f"{len(days)} entries {effect} income by {spell(total)} and carried it in {account}{whose}. "
            "They cluster in the last days of quarters, and little or none of the balance was later "
            f"{unsettled} or reversed. {meaning}"
        ),
        rows=ledger.rows(balance["key"]),
        pattern=describe(
            [state for *_, state in sorted(events)],
            "The entries and the month and quarter ends are the states, in date order.",
        ),
        trace=tuple(
            Step(dates.date(day), names[source], account, amount)
            if balance["is_income"]
            else Step(dates.date(day), account, names[source], amount)
            for day, source, amount in zip(days, balance["source"], balance["amount"], strict=True)
        ),
        cycle=(income, account),
        facts={"Carried in": account, "Booked to": income},
    )
