"""What a smoothing schedule adds up to. Its steps are a series' periods, or a reserve's entries."""

from itertools import accumulate

from ledgertrace.schemes.schedule import Curve, Figure, Measures, Money, Schedule, Share

RETURN, PROFIT, CASH_FLOW, RESERVE = "Return", "Profit", "Cash flow", "Reserve"


def measure(schedule: Schedule) -> Measures:
    """Count the periods and losses, or add up what a reserve took in and released."""
    curves = []
    for heading in (RETURN, PROFIT, CASH_FLOW, RESERVE):
        points = tuple(
            (step.date, value)
            for step in schedule
            if step.date and isinstance(value := step.details.get(heading), Money | Share)
        )
        if points:
            losses = tuple(day for day, value in points if value < 0 and heading in (RETURN, PROFIT))
            curves.append(Curve(heading, points, losses))
    moves = [step.amount if step.role == "fill" else -step.amount for step in schedule]
    released = -sum(move for move in moves if move < 0)
    months = {step.date.replace(day=1) for step in schedule if step.date}
    figures: dict[str, Figure] = {"Periods": len(months) if any(moves) else len(schedule)}
    if not any(moves):
        values = [value for _, value in curves[0].points]
        figures["Losing periods"] = sum(value < 0 for value in values)
        if curves[0].name == RETURN:
            figures |= {"Mean return": Share(sum(values) / len(values)), "Worst return": Share(min(values))}
        return Measures(0, figures, curves=tuple(curves))
    held = tuple(Money(total) for total in accumulate(moves))
    by_day = {step.date: total for step, total in zip(schedule, held, strict=True) if step.date}
    figures |= {"Charged to the reserve": Money(sum(moves) + released), "Released to profit": Money(released)}
    curve = Curve("Held back in the reserve", tuple(by_day.items()))
    requests = ("The estimate behind each charge and release, and who approved it.",)
    return Measures(released, figures, {"Held back so far": held}, (curve,), requests)
