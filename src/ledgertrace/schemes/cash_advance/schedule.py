"""What advances and their repayments add up to: the factor, the annual rate and the unrecorded debt."""

from collections import Counter
from datetime import date
from itertools import accumulate

import numpy as np

from ledgertrace.books.money import spell
from ledgertrace.flows.calendar import active_days, next_period_end
from ledgertrace.flows.codes import to_date
from ledgertrace.schemes.cash_advance.dealings import Dealings
from ledgertrace.schemes.cash_advance.lumps import Lump
from ledgertrace.schemes.cash_advance.streams import WITHHELD, Stream
from ledgertrace.schemes.schedule import (
    Curve,
    Figure,
    Measures,
    Money,
    Schedule,
    Share,
    Step,
    cents,
    in_date_order,
)
from ledgertrace.wording import COMPANY, long_date, short_date

BOOKED_TO, PERIOD_END, OPEN_AT = "Booked to", "Next period end", "Still being repaid at"

_LUMPS = ("advance", "renewal")
_RECEIVED = (*_LUMPS, "returned debit")
_HIGHEST_DAILY_RATE = 0.2


def schedule_of(dealings: Dealings, stream: Stream, lump: Lump) -> Schedule:
    """Give a step for each lump, debit and bounced debit, or for each day's shortfall in the payouts."""
    ledger = dealings.ledger
    roles = {} if stream.shortfalls else dict.fromkeys(stream.lines.tolist(), "debit")
    roles |= dict.fromkeys(stream.returned, "returned debit") | dict.fromkeys(lump.lines, "renewal")
    roles[lump.lines[0]] = "advance"

    def details(day: date, account: str | None) -> dict[str, Figure]:
        booked = ledger.account_names.get(account) if account else None
        return {BOOKED_TO: booked, PERIOD_END: next_period_end(ledger, day)}

    steps, at = [], sorted(roles)
    shown = dealings.frame[["id", "date", "amount", "contra_account", "bank_ids"]][at]
    for line, (row, day, amount, account, at_bank) in zip(at, shown.rows(), strict=True):
        name, columns = dealings.name(dealings.party[line]), details(day, account)
        source, target = (name, COMPANY) if amount > 0 else (COMPANY, name)
        if roles[line] == "advance" and stream.running:
            columns[OPEN_AT] = to_date(active_days(ledger)[1])
        steps.append(
            Step(roles[line], day, abs(amount), source, target, (row,), tuple(at_bank or ()), 1, columns)
        )
    for number, payouts, sales, amount in stream.shortfalls:
        rows = tuple(int(dealings.ids[line]) for line in payouts.tolist() if line not in roles)
        columns = details(day := to_date(number), None) | {"Sales settled": Money(sales)}
        steps.append(Step(WITHHELD, day, amount, COMPANY, dealings.name(stream.party), (), rows, 1, columns))
    return in_date_order(sorted(steps, key=lambda step: step.role != "advance"))


def measure(schedule: Schedule) -> Measures:
    """Add up a schedule. The amount is what was advanced.

    The annual rate is 365 times the daily rate at which the repayments are worth the lumps. The debt is what
    is still owed at that rate. Until an advance is repaid its rate is unknown, and the debt is the least that
    it can be: the lumps less the repayments.
    """
    lumps = [step for step in schedule if step.role in _LUMPS]
    lent = sum(step.amount for step in lumps)
    flows: dict[int | None, Counter[date]] = {}
    for step in schedule:
        signed = step.amount if step.role in _RECEIVED else -step.amount
        flows.setdefault(step.group, Counter())[step.date or date.min] += signed
    unfinished = {step.group: day for step in lumps if isinstance(day := step.details.get(OPEN_AT), date)}
    rates = {group: 0.0 if group in unfinished else _daily_rate(own) for group, own in flows.items()}
    repaid = lent - sum(own.total() for own in flows.values())
    figures: dict[str, Figure] = {
        "Advanced": Money(lent),
        "Repaid": Money(repaid),
        "Repayments": sum(step.role not in _RECEIVED for step in schedule),
    }
    for group, own in flows.items():
        advanced = sum(step.amount for step in lumps if step.group == group)
        which = f", advance {group}" if len(flows) > 1 else ""
        if advanced:
            heading = "Factor so far" if group in unfinished else "Factor"
            figures[heading + which] = round(1 - own.total() / advanced, 3)
        if rates[group]:
            figures["Implied annual rate" + which] = Share(365 * rates[group])
    ends = {day for step in schedule if isinstance(day := step.details[PERIOD_END], date)}
    ends |= set(unfinished.values())
    days = sorted(ends.union(*flows.values()))
    owed = np.sum([_owed(own, rates[group], days) for group, own in flows.items()], axis=0)
    debt = {day: cents(total) for day, total in zip(days, owed, strict=True)}
    figures |= {f"Debt unrecorded at {short_date(end)}": debt[end] for end in sorted(ends)}
    return Measures(
        lent,
        figures,
        running={"Debt that day": tuple(debt[step.date or date.min] for step in schedule)},
        curves=(Curve("Unrecorded debt", tuple(debt.items()), tuple(sorted(ends))),),
        requests=tuple(
            f"The bank's advice of who sent {spell(step.amount)} on {long_date(step.date)}, "
            "and the agreement behind it"
            for step in lumps
            if step.date
        ),
    )


def _daily_rate(flows: Counter[date]) -> float:
    first = min((day for day, amount in flows.items() if amount > 0), default=min(flows))
    days, amounts = np.array([(day - first).days for day in flows]), np.array(list(flows.values()), float)

    def worth(rate: float) -> float:
        return float(amounts @ (1 + rate) ** -days.astype(float))

    low, high = 0.0, _HIGHEST_DAILY_RATE
    if not worth(low) < 0 < worth(high):
        return 0.0
    for _ in range(50):  # bisection, since importing `scipy.optimize` takes longer than the search
        middle = (low + high) / 2
        low, high = (middle, high) if worth(middle) < 0 else (low, middle)
    return high


def _owed(flows: Counter[date], rate: float, days: list[date]) -> list[float]:
    """Give the balance after each day's flows, with interest."""
    growth = [(1 + rate) ** (min(max(day, min(flows)), max(flows)) - min(flows)).days for day in days]
    worth = accumulate(flows[day] / grown for day, grown in zip(days, growth, strict=True))
    return [max(total * grown, 0.0) for total, grown in zip(worth, growth, strict=True)]
