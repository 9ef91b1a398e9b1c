"""The figures of a schedule of lapping: the shortfall so far, and the deposits to request."""

from collections import defaultdict
from datetime import date
from itertools import accumulate

from ledgertrace.books.money import spell
from ledgertrace.schemes.schedule import Curve, Figure, Measures, Money, Schedule, Step
from ledgertrace.wording import listed, short_date

BANK_ACCOUNT = "Bank account"

# What a step does to the shortfall. A write-off hides a loss and does not end it, and a cover only moves it.
_EFFECT = {"theft": 1, "held": 1, "overdue": 1, "made-good": -1, "banked": -1, "settled": -1}


def measure(schedule: Schedule) -> Measures:
    """Add up the shortfall. The amount at risk is the most that was missing at the end of a day."""
    running = list(accumulate(step.amount * _EFFECT.get(step.role, 0) for step in schedule))
    by_day = {step.date: Money(total) for step, total in zip(schedule, running, strict=True) if step.date}
    peak = max(by_day.values(), default=Money(0))
    covers = [step for step in schedule if step.role == "cover"]
    taken = [step for step in schedule if _EFFECT.get(step.role) == 1]
    figures: dict[str, Figure] = {
        "Peak shortfall": peak,
        "Shortfall at the end": Money(running[-1]),
        "First taken": Money(taken[0].amount),
        "First taken from": taken[0].source or "the takings",
        "Receipts taken or held": len(taken),
        "Covers": len(covers),
        "Misapplied in all": Money(sum(step.amount for step in covers)),
        "Written off": Money(sum(step.amount for step in schedule if step.role == "write-off")),
    }
    if banks := {str(step.details[BANK_ACCOUNT]) for step in taken if BANK_ACCOUNT in step.details}:
        figures[BANK_ACCOUNT] = listed(sorted(banks), 3)
    deposits: dict[date | None, list[Step]] = defaultdict(list)
    for step in covers or [step for step in schedule if step.role in ("banked", "settled")]:
        deposits[step.date].append(step)
    requests = tuple(
        f"The deposit of {short_date(day)}, with its items: {spell(sum(step.amount for step in steps))} "
        f"credited to {listed(sorted({step.target or step.source or 'takings' for step in steps}), 3)}"
        for day, steps in deposits.items()
        if day
    )
    curve = Curve("Shortfall", tuple(by_day.items()))
    return Measures(peak, figures, {"Shortfall so far": tuple(map(Money, running))}, (curve,), requests)
