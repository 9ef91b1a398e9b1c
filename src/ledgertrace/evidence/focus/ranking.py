"""From each subject's signals to one ranked list."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.money import to_decimal
from ledgertrace.encoding.ageing import reported_ageing
from ledgertrace.encoding.encoded import Encoded
from ledgertrace.encoding.events import coded_events, series_bands
from ledgertrace.encoding.transactions import transactions
from ledgertrace.errors import InputError
from ledgertrace.evidence.focus.chains import states_followed, unlike_peers
from ledgertrace.evidence.focus.changes import changed
from ledgertrace.evidence.focus.items import FocusItem, SubjectKind
from ledgertrace.evidence.focus.money import money_signals
from ledgertrace.evidence.focus.period_ends import weeks
from ledgertrace.evidence.focus.regimes import in_regimes
from ledgertrace.evidence.focus.signals import Signal
from ledgertrace.evidence.focus.steps import Steps
from ledgertrace.evidence.focus.traits import traits
from ledgertrace.flows.codes import day_numbers
from ledgertrace.flows.ledger import Ledger

# An auditor can follow up about this many.
LISTED = 25
# A subject's signals overlap, so each counts for this much of the one before.
_OVERLAP = 0.6
# So that no one topic fills the list, each subject counts for this much of the one before it on that topic.
_CROWDING = 0.9
# A reason tells this many signals, of those that have this share of the strongest's score.
_TOLD, _WORTH_TELLING = 2, 0.25
_ENCODERS = {Kind.AGEING: reported_ageing, Kind.EVENTS: coded_events, Kind.SERIES: series_bands}


def unusual_subjects(ledgers: Sequence[Ledger]) -> list[FocusItem]:
    """Rank the parties, users and accounts that are least like their peers or their own baseline."""
    scored = [pair for ledger in ledgers for pair in (*_of_money(ledger), *_of_states(ledger))]
    scored.sort(key=lambda pair: (-round(pair[0], 9), pair[1].kind, pair[1].subject))
    return [item for _, item in scored[:LISTED]]


def _of_money(ledger: Ledger) -> Iterator[tuple[float, FocusItem]]:
    if ledger.movements.is_empty() or (made := transactions(ledger)).is_empty():
        return
    looked_for = traits(ledger), weeks(ledger, day_numbers(made["date"]))
    listed = np.zeros(len(ledger.movements), np.bool_)
    kinds: tuple[SubjectKind, ...] = ("party", "account", "user")
    for kind in kinds:
        if kind == "user" and made["user"].null_count() == len(made):
            continue
        steps = Steps.of_money(ledger, kind)
        if kind != "party" and len(steps.names) < 2:
            continue
        for strength, item in _items(steps, money_signals(steps, *looked_for)):
            # An account or a user is listed only for what its parties do not already show.
            own = item.ids.to_numpy()
            sizes = np.abs(ledger.movements["amount"].gather(own).to_numpy())
            if 2 * sizes[listed[own]].sum(dtype=float) <= sizes.sum(dtype=float):
                listed[own] = True
                yield strength, item


def _of_states(ledger: Ledger) -> Iterator[tuple[float, FocusItem]]:
    """Look at the chains alone, in the books whose records are states and not transactions."""
    for kind, encoder in _ENCODERS.items():
        try:
            data: Encoded | None = encoder(ledger) if kind in ledger.books else None
        except InputError:  # the general screen says why
            continue
        if data is None or not len(data):
            continue
        steps = Steps.of_states(data)
        if kind is Kind.SERIES:
            yield from _items(steps, in_regimes(steps, data))
        else:
            by_peers = unlike_peers(steps, np.arange(len(data.codes)), states_followed)
            yield from _items(steps, [*by_peers, *changed(steps, 'steps in "{}"'.format)])


def _items(steps: Steps, signals: Iterable[Signal]) -> Iterator[tuple[float, FocusItem]]:
    by_subject: dict[int, dict[str, Signal]] = defaultdict(dict)
    told: Counter[str] = Counter()
    for signal in sorted(signals, key=lambda signal: (-signal.score, signal.subject)):
        if signal.topic not in by_subject[signal.subject]:
            weaker = replace(signal, score=signal.score * _CROWDING ** told[signal.topic])
            by_subject[signal.subject][signal.topic] = weaker
            told[signal.topic] += 1
    ranked = {
        subject: sorted(own.values(), key=lambda each: -each.score) for subject, own in by_subject.items()
    }
    strengths = {
        subject: sum(signal.score * _OVERLAP**at for at, signal in enumerate(own))
        for subject, own in ranked.items()
    }
    chosen = sorted(strengths, key=lambda subject: (-strengths[subject], subject))[:LISTED]
    is_chosen = np.zeros(len(steps.names) + 1, np.bool_)
    is_chosen[chosen] = True
    positions = np.flatnonzero(is_chosen.take(steps.subject, mode="clip"))
    # Dividing by the root of all the money lets ledgers in different currencies be ranked together.
    owners, scale = steps.subject[positions], np.sqrt(steps.weights.sum())
    for subject in chosen:
        best, *_ = own = ranked[subject]
        mine = positions[owners == subject]
        reasons = [signal.tell(mine) for signal in own[:_TOLD] if signal.score >= _WORTH_TELLING * best.score]
        ids, at = np.unique(np.concatenate([reason.ids for reason in reasons]), return_index=True)
        sentence = "; and ".join(reason.clause for reason in reasons)
        item = FocusItem(
            subject=steps.names[subject],
            kind=steps.kind,
            amount=to_decimal(sum(np.concatenate([reason.amounts for reason in reasons])[at].tolist())),
            reason=f"{sentence[0].upper()}{sentence[1:]}.",
            basis=best.basis,
            transitions=tuple(transition for reason in reasons for transition in reason.transitions),
            ids=pl.Series("id", ids[ids >= 0], pl.UInt32),
            ledger=steps.ledger,
        )
        yield strengths[subject] / scale, item
