"""The signals of a book of money, for its parties, its users or its accounts."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ledgertrace.books.money import UNIT
from ledgertrace.encoding.encoded import order_steps
from ledgertrace.encoding.flows import FLOWS, plural
from ledgertrace.encoding.money import party_order
from ledgertrace.encoding.transactions import transactions
from ledgertrace.evidence.baseline import FlowChange, compare_periods
from ledgertrace.evidence.focus.chains import RARE_IN_BOOK, flows_followed, unlike_itself, unlike_peers
from ledgertrace.evidence.focus.changes import changed
from ledgertrace.evidence.focus.drift import drifting
from ledgertrace.evidence.focus.items import Basis, UnusualTransition
from ledgertrace.evidence.focus.peers import sums
from ledgertrace.evidence.focus.period_ends import Week, bunched
from ledgertrace.evidence.focus.signals import EXPECTED_SURPRISE, Reason, Signal, score, strongest
from ledgertrace.evidence.focus.sizes import outsized
from ledgertrace.evidence.focus.steps import Steps, other_accounts
from ledgertrace.evidence.focus.traits import Trait, with_trait
from ledgertrace.evidence.focus.waits import unusual_waits
from ledgertrace.evidence.periods import periods
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import day_numbers, enum_codes, to_date
from ledgertrace.models.arrays import Ints
from ledgertrace.wording import long_date

# A name is new if it is absent from this share of the period at its start. It needs this many transactions,
# or its absence would mean nothing.
_SETTLING, _ESTABLISHED = 0.15, 3


def money_signals(steps: Steps, traits: list[Trait], weeks: list[Week]) -> Iterator[Signal]:
    """Look at every subject in every way that suits its kind."""
    assert steps.day is not None
    if steps.kind == "account":
        yield from drifting(steps)
    if not steps.sizes.any():
        return
    for trait in traits:
        if steps.kind in trait.kinds:
            yield from with_trait(steps, trait)
    for week in weeks:
        yield from bunched(steps, week)
    yield from outsized(steps)
    yield from _newcomers(steps)
    yield from _grown(steps)
    yield from changed(steps, plural, other_accounts(steps) if steps.kind == "account" else None)
    if steps.kind == "party":
        yield from unlike_peers(steps, party_order(steps.ledger), flows_followed, RARE_IN_BOOK)
        yield from unusual_waits(steps)
    else:
        order = order_steps(steps.subject, steps.day, steps.ids, steps.ledger.engagement.seed)
        yield from unlike_itself(steps, order)


def _first_days(steps: Steps) -> Ints:
    """Give the day on which each stream's subject first appears, or the last day if it has no subject."""
    assert steps.day is not None
    moved = steps.ledger.movements
    appears = np.full(max(steps.owners.max(), len(steps.names)) + 2, steps.day[-1])
    if steps.kind == "user":
        np.minimum.at(appears, steps.owners, steps.day[steps.first])
    else:  # any line will do, such as an opening balance or the other side of an entry
        np.minimum.at(appears, enum_codes(moved[steps.kind]), day_numbers(moved["date"]))
    return np.asarray(appears[steps.owners])


def _newcomers(steps: Steps) -> Iterator[Signal]:
    """Find subjects that appear during the period and stay, where most peers were there before."""
    assert steps.day is not None
    day, flows, first_day = steps.day, steps.stream_states, _first_days(steps)
    (start, end), stays = active_days(steps.ledger), steps.sizes >= _ESTABLISHED
    if (split := periods(steps.ledger, day)) is None or split.audited[0]:
        usual_gap = (day[steps.last] - day[steps.first]) / (steps.sizes - 1).clip(1)
        is_new = first_day - start > np.maximum(_SETTLING * (end - start), _ESTABLISHED * usual_gap)
    else:
        is_new = first_day > day[split.baseline][-1]
    hits, trials = (is_new & stays).astype(np.float64), stays.astype(np.float64)
    # The share of the other streams of each flow that are new, with one more at the whole book's rate.
    others = sums(flows, hits)[flows] - hits + hits.sum() / (trials.sum() + 1)
    usual = others / sums(flows, trials)[flows].clip(1)
    # Being new is some reason to look, even where it is common.
    scores = score(EXPECTED_SURPRISE - np.log(usual.clip(1e-9, 1)) / 2, steps.worth * hits)

    def tell(stream: int, of_subject: Ints) -> Reason:
        name, own = FLOWS[flows[stream]], steps.own(stream, of_subject)
        since = f"{len(own):,} {plural(name)}"
        clause = f"it first appears on {long_date(to_date(first_day[stream]))}, and has {since} since"
        return steps.reason(
            clause, own, UnusualTransition(None, f"{name}, new", 1, 1.0, round(usual[stream], 4))
        )

    basis: Basis = "peers" if steps.baseline is None else "baseline"
    for stream in strongest(scores).tolist():
        yield Signal(int(steps.owners[stream]), "new", scores[stream], basis, partial(tell, stream))


def _grown(steps: Steps) -> Iterator[Signal]:
    """Take up the subjects' flows that are larger than in the baseline."""
    compared, made = compare_periods(steps.ledger), transactions(steps.ledger)

    def tell(change: FlowChange, own: Ints, _of_subject: Ints) -> Reason:
        flow = f"the flow from {change.source} to {change.target}"
        return steps.reason(f"{flow} is {change.amount / change.expected:.1f} times its baseline rate", own)

    for change in compared.changes if compared else []:
        if change.kind != steps.kind or change.status != "larger" or not change.expected:
            continue
        entries = steps.ledger.movements["entry"].gather(change.ids)
        subject = steps.names.index_of(change.subject)
        own = np.flatnonzero(made["entry"].is_in(entries.implode()).to_numpy() & (steps.subject == subject))
        if subject is not None and steps.judged[own].sum() > len(own) / 2:
            surprise, money = np.array([change.standard_errors**2 / 2, float(change.difference) * UNIT])
            yield Signal(
                subject, "growth", float(score(surprise, money)), "baseline", partial(tell, change, own)
            )
