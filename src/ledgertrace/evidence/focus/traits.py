"""The ways in which a transaction can stand out, and the words for each. Peers decide which are unusual."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import get_args

import numpy as np

from ledgertrace.books.money import UNIT, spell
from ledgertrace.encoding.behaviour import FIRST, HIGHER, SAME, past_steps
from ledgertrace.encoding.flows import plural
from ledgertrace.encoding.transactions import transactions
from ledgertrace.evidence.focus.items import SubjectKind
from ledgertrace.evidence.focus.peers import among_peers, peer_weight, sums
from ledgertrace.evidence.focus.signals import Reason, Signal, UnusualCount, unusual_cells
from ledgertrace.evidence.focus.steps import Steps
from ledgertrace.flows.codes import day_numbers, month_numbers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.models.arrays import Floats, Ints, look_up

_ROUND = 1_000 * UNIT
_SOON = 21  # days; a fixed sum each month is rent, or the like


@dataclass(frozen=True)
class Trait:
    """Something that the transactions at the positions `hits` have.

    They are among those that could have it: `trials` if it is given, and otherwise all but the `exempt`.
    `clause` may name `{count}`, `{total}`, `{flows}`, and the stream's `{first}` and `{last}` amounts.
    `before` and `after` name the transition, with `{flow}`.
    """

    clause: str
    before: str
    after: str
    hits: Ints
    trials: Ints | None = None
    exempt: Ints | None = None
    innocent_share: float = 0.0  # chance alone gives this share of the trials, so only money beyond it counts
    fewest: int = 3  # fewer hits than this are a coincidence
    is_rise: bool = False  # the whole stream is cited, and only if it ends above where it began
    # A run of amounts describes a party alone, and a busy user repeats sums by chance.
    kinds: tuple[SubjectKind, ...] = get_args(SubjectKind)


def traits(ledger: Ledger) -> list[Trait]:
    """List the traits, by positions in `transactions`."""
    made, past = transactions(ledger), past_steps(ledger)
    days = day_numbers(made["date"])
    span = np.arange(days[0], days[-1] + 1)
    before, after = (month_numbers(span + shift) for shift in (-1, 1))
    # A month's first and last days are booked whatever the weekday.
    weekend = (~np.is_busday(span.astype("M8[D]")) & (before == after)).take(days - days[0])
    rose, soon = past.last_move == HIGHER, (past.move != FIRST) & (past.wait <= _SOON)
    same, amounts = past.move == SAME, made["amount"].to_numpy()
    return [
        Trait(
            "its {flows} went from {first} to {last}, rising again after {count} of {total} rises",
            "{flow}, higher than the last",
            "{flow}, higher again",
            np.flatnonzero(rose & (past.move == HIGHER)),
            trials=np.flatnonzero(rose),
            innocent_share=0.4,
            is_rise=True,
            kinds=("party",),
        ),
        Trait(
            "{count} of {total} {flows} that came within three weeks of the last had the same amount",
            "{flow}",
            "{flow}, the same as the last",
            np.flatnonzero(soon & same),
            exempt=np.flatnonzero(~soon),
            kinds=("party",),
        ),
        Trait(
            "{count} of {total} {flows} repeated an earlier one to the cent, as a duplicate would",
            "{flow}",
            "{flow}, repeating an earlier sum",
            np.flatnonzero(past.is_repeat),
            fewest=1,
            kinds=("party", "account"),
        ),
        Trait(
            "{count} of {total} {flows} fell on a weekend",
            "{flow}",
            "{flow}, on a weekend",
            np.flatnonzero(weekend),
            innocent_share=2 / 7,
        ),
        Trait(
            "{count} of {total} {flows} for a new amount came to a round thousand",
            "{flow}",
            "{flow}, in round thousands",
            np.flatnonzero((amounts // _ROUND * _ROUND == amounts) & ~same),
            exempt=np.flatnonzero(same),
            fewest=2,
        ),
    ]


def with_trait(steps: Steps, trait: Trait) -> Iterator[Signal]:
    """Find the streams that have a trait more often than their peers, or than in their baseline."""
    if not (hits := steps.count(trait.hits)).any():
        return

    def trials_of(count: Callable[[Ints], Floats], sizes: Floats) -> Floats:
        if trait.trials is not None:
            return count(trait.trials)
        return sizes if trait.exempt is None else sizes - count(trait.exempt)

    trials, flows = trials_of(steps.count, steps.sizes), steps.stream_states
    peers = among_peers(hits, trials, flows, sums(flows, peer_weight(trials))[flows])
    money = steps.count(trait.hits, weighed=True) * (hits >= trait.fewest)
    money *= ((1 - trait.innocent_share * trials / hits.clip(1)) / (1 - trait.innocent_share)).clip(0)
    if trait.is_rise:
        money *= steps.amounts[steps.last] > steps.amounts[steps.first]
    before = None
    if steps.baseline is not None:
        before = steps.count_baseline(trait.hits), trials_of(steps.count_baseline, steps.count_baseline())
    for cell in unusual_cells(hits, trials, money, peers, before):
        tell = partial(_tell, steps, trait, cell)
        yield Signal(int(steps.owners[cell.index]), trait.after, cell.score, cell.basis, tell)


def _tell(steps: Steps, trait: Trait, cell: UnusualCount, of_subject: Ints) -> Reason:
    flow, own = steps.states[steps.stream_states[cell.index]], steps.own(cell.index, of_subject)
    first, last = map(spell, steps.amounts[own[[0, -1]]])
    counts = {"count": f"{cell.count:,}", "total": f"{cell.total:,}"}
    clause = trait.clause.format(
        **counts, flows=flow if cell.total == 1 else plural(flow), first=first, last=last
    )
    transition = cell.transition(trait.before.format(flow=flow), trait.after.format(flow=flow))
    cited = own if trait.is_rise else own[look_up(trait.hits, own)[1]]
    return steps.reason(clause + cell.comparison, cited, transition)
