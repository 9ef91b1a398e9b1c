"""The schedule of a repeating pattern, lap by lap, and the figures that follow from it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from ledgertrace.encoding.encoded import Encoded
from ledgertrace.encoding.events import UNNAMED
from ledgertrace.encoding.transactions import entry_lines, transactions
from ledgertrace.evidence.episodes.rules import canonical
from ledgertrace.evidence.terms import Term
from ledgertrace.flows.codes import to_date
from ledgertrace.models.arrays import Ints
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.schedule import Figure, Measures, Money, Schedule, Step, in_date_order
from ledgertrace.schemes.scheme import Lead

STATE = "Step"


def lead_of(
    form: str,
    data: Encoded,
    laps: Iterable[Ints],
    terms: Sequence[Term],
    parties: Sequence[str] = (),
    *,
    numbered: bool = True,
) -> Lead:
    """Report some laps, each given by its positions in `data`. The parties default to those sequences'."""
    laps, ledger = list(laps), data.ledgers[0]
    at = np.concatenate(laps)
    numbers = np.repeat(np.arange(1, len(laps) + 1), [len(lap) for lap in laps]).tolist()
    names = [data.subjects[owner] for owner in (np.searchsorted(data.starts, at, side="right") - 1).tolist()]
    states = [data.states[code] for code in data.codes[at].tolist()]
    dates = [None] * len(at) if data.times is None else list(map(to_date, data.times[at].astype(np.int64)))
    # A step with no record, such as a cleared balance, rests on the record before it.
    source = np.where(data.ids[at] < 0, np.maximum(at - 1, 0), at)
    ids, amounts = data.ids[source].tolist(), data.amounts[source].tolist()
    sides: dict[int, tuple[str | None, str | None]] = {}
    support: dict[int, list[int]] = {}
    if 0 <= ids[0] < len(ledger.movements):
        made = transactions(ledger)
        made, accounts = made[made["id"].search_sorted(pl.Series(ids, dtype=pl.UInt32))], ledger.account_names
        support = entry_lines(ledger, made)
        for row, party, credit, debit in made.select("id", "party", "credit", "debit").iter_rows():
            sides[row] = accounts.get(credit, party), accounts.get(debit, party)
    steps = []
    for row, is_own, day, amount, name, state, lap in zip(
        ids, (source == at).tolist(), dates, amounts, names, states, numbers, strict=True
    ):
        cited = (row,) if row >= 0 else ()
        rows, others = (cited, tuple(support.get(row, ()))) if is_own else ((), cited)
        group = lap if numbered else None
        details = {"Party": state} if parties else {"Party": name, STATE: state}
        credit, debit = sides.get(row, (name, None))
        steps.append(Step("step", day, amount, credit, debit, rows, others, group, details))
    named = tuple(sorted(parties or set(names) - {UNNAMED}))
    return Lead(form, named, in_date_order(steps), tuple(terms), pattern=describe(states, data.description))


def measure(schedule: Schedule) -> Measures:
    """Count the laps, and name the commonest. A lap is worth its largest step, or all of them in turns."""
    laps: dict[int | None, list[Step]] = defaultdict(list)
    for step in schedule:
        laps[step.group].append(step)
    figures: dict[str, Figure] = {"Steps": len(schedule)}
    if copies := sum(step.role == "copy" for step in schedule):
        return Measures(0, {"Figures repeated": copies})
    if list(laps) == [None]:  # a rule that closes no loop
        figures["Cycle"] = "what comes next is settled by the steps before it"
        return Measures(max(step.amount for step in schedule), figures)
    laps.pop(None, None)
    orders = Counter(
        canonical(tuple(str(step.details.get(STATE, step.details["Party"])) for step in lap))
        for lap in laps.values()
    )
    amount = sum((max if STATE in lap[0].details else sum)(s.amount for s in lap) for lap in laps.values())
    figures |= {"Laps": len(laps), "Cycle": ", then ".join(orders.most_common(1)[0][0])}
    return Measures(amount, figures | ({"Passed through": Money(amount)} if amount else {}))
