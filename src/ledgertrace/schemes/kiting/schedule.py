"""The interbank transfer schedule, and the float that follows from it."""

from collections import Counter
from datetime import date, timedelta
from itertools import accumulate

import polars as pl

from ledgertrace.books.money import spell
from ledgertrace.flows.calendar import calendars
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.transfers import bank_lines
from ledgertrace.schemes.kiting.legs import own_accounts
from ledgertrace.schemes.schedule import Curve, Figure, Measures, Money, Schedule, Step, in_date_order
from ledgertrace.wording import listed, long_date, short_date

_OUT, _IN = ("Paid, per books", "Paid, per bank"), ("Received, per books", "Received, per bank")
_PERIOD_END = "Next period end"
_LARGEST_REQUESTED = 10


def schedule_of(ledger: Ledger, legs: pl.DataFrame) -> Schedule:
    """Give a step for each cheque. Its row is the leg that has its amount, and the rest are support."""
    ids = pl.concat([legs["paid"], legs["received"]]).implode()
    lines = bank_lines(ledger).filter(pl.col("id").is_in(ids))
    booked = pl.when(pl.col("book") == "journal").then("date")
    columns = lines.select("id", pl.col("amount").abs(), booked, "cleared", "bank_ids", "cheque")
    known = {line[0]: line[1:] for line in columns.iter_rows()}
    unseen: tuple[int, None, None, list[int], None] = (0, None, None, [], None)
    ends = [day for calendar in calendars(ledger)[:1] for day in calendar.dates]
    steps = []
    for leg in legs.iter_rows(named=True):
        out, into = known.get(leg["paid"], unseen), known.get(leg["received"], unseen)
        own, other = (
            (leg["paid"], leg["received"]) if out[0] == leg["amount"] else (leg["received"], leg["paid"])
        )
        day = leg["debited"] if leg["received"] is None else leg["date"]
        role = {"traced": "transfer", "inferred": "inferred transfer"}.get(leg["way"])
        details: dict[str, Figure] = {
            "Cheque": out[4],
            **dict(zip(_OUT + _IN, out[1:3] + into[1:3], strict=True)),
        }
        details[_PERIOD_END] = next((end for end in ends if end >= day), None)
        steps.append(
            Step(
                role or ("deposit" if leg["paid"] is None else "payment"),
                day,
                leg["amount"],
                ledger.account_names.get(leg["source"], leg["source"]),
                ledger.account_names.get(leg["target"], leg["target"]),
                rows=(own,),
                support=tuple(row for row in (other, *(out[3] or ()), *(into[3] or ())) if row is not None),
                details=details,
            )
        )
    return in_date_order(steps)


def daily_float(schedule: Schedule) -> dict[date, int]:
    """Give the money that was counted twice at the end of each day, from the first step to the last.

    A transfer floats from its deposit until it is paid. What came from an outsider floats until it is paid
    back, as the outsider's own account is not seen.
    """
    between, outside = Counter[date](), Counter[date]()
    for step in schedule:
        paid, received = _day(step, _OUT), _day(step, _IN)
        if paid and received:
            between[received] += step.amount * (paid > received)
            between[paid] -= step.amount * (paid > received)
        elif day := paid or received:
            outside[day] += step.amount if received else -step.amount
    first, last = min([*between, *outside]), max([*between, *outside])
    days = [first + timedelta(n) for n in range((last - first).days + 1)]
    own, others = (accumulate([changes[day] for day in days]) for changes in (between, outside))
    return {day: one + max(other, 0) for day, one, other in zip(days, own, others, strict=True)}


def measure(schedule: Schedule) -> Measures:
    """Add up a schedule. The amount is the peak float, or the most moved in a day if no float shows."""
    floats = daily_float(schedule)
    peak_day = max(floats, key=lambda day: floats[day])
    moved = Counter[date | None]()
    for step in schedule:
        moved[step.date] += step.amount
    ends = sorted({end for step in schedule if isinstance(end := step.details[_PERIOD_END], date)})
    figures: dict[str, Figure] = {
        "Transfers": len(schedule),
        "Moved in all": Money(moved.total()),
        "Largest transfer": Money(max(step.amount for step in schedule)),
    }
    largest = sorted(schedule, key=lambda step: -step.amount)[:_LARGEST_REQUESTED]
    accounts = sorted({name for step in schedule for name in (step.source, step.target) if name})
    requests = (
        f"Statements with daily ledger and collected balances for {listed(accounts)}, "
        f"from {long_date(min(floats))} to two weeks after {long_date(max(floats))}, straight from each bank",
        *(
            f"The paid cheque and deposit slip for {spell(step.amount)} from {step.source} to {step.target}, "
            f"{long_date(step.date)}"
            for step in in_date_order(largest)
            if step.date
        ),
    )
    if not floats[peak_day]:
        figures["Most moved in one day"] = Money(max(moved.values()))
        return Measures(max(moved.values()), figures, requests=requests)
    figures |= {"Peak float": Money(floats[peak_day]), "Day of the peak": peak_day}
    figures |= {f"In transit at {short_date(end)}": Money(floats.get(end, 0)) for end in ends}
    return Measures(
        floats[peak_day],
        figures,
        running={
            "Float that day": tuple(Money(floats[step.date]) if step.date else None for step in schedule)
        },
        curves=(Curve("Float", tuple((day, Money(total)) for day, total in floats.items()), tuple(ends)),),
        requests=requests,
    )


def _day(step: Step, headings: tuple[str, str]) -> date | None:
    """The bank's date for one leg, or else the books'."""
    day = step.details[headings[1]] or step.details[headings[0]]
    return day if isinstance(day, date) else None


def parties_of(ledger: Ledger, legs: pl.DataFrame) -> tuple[str, ...]:
    """Name the own accounts of some legs, and any affiliate or owner that the money passed through.

    A name that statements print all the way round is the firm's own, or the bank's word for a transfer.
    """
    own = set(own_accounts(legs))
    ends = legs.unpivot(["paid", "received"], index=["source", "target"], value_name="id").drop_nulls("id")
    ends = ends.join(bank_lines(ledger).select("id", "party", "contra_class"), on="id")
    ends = ends.with_columns(
        pl.col("party").cast(pl.String), lines=pl.len().over("source", "target", "variable")
    )
    # A name counts for a route's deposits, or its withdrawals, if it is on most of them.
    sides = ends.group_by("source", "target", "variable", "party").agg(
        usual=2 * pl.len() > pl.first("lines"), booked=(pl.col("contra_class") != "cash").any()
    )
    routes = legs.n_unique(["source", "target"])
    names = sides.filter("usual").drop_nulls("party").group_by("party")
    outsiders = {*legs["source"], *legs["target"]} - own
    declared = {*ledger.related, *ledger.own_accounts}
    named = set()
    for name, count, is_booked in names.agg(
        pl.struct("source", "target").n_unique(), pl.col("booked").any()
    ).rows():
        passes = name in outsiders or (not outsiders and (sides.filter("usual", party=name).height > 1))
        if passes and (is_booked or name in declared or count < routes):
            named.add(name)
    named |= outsiders & ledger.account_names.keys()
    return tuple(sorted({ledger.account_names.get(name, name) for name in own | named}))
