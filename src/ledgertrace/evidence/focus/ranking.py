"""From each subject's signals to one ranked list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.money import to_decimal
from ledgertrace.encoding.ageing import reported_ageing
from ledgertrace.encoding.encoded import Encoded
from ledgertrace.encoding.events import coded_events, series_bands
from ledgertrace.encoding.transactions import transactions
from ledgertrace.errors import InputError
from ledgertrace.evidence.focus.items import FocusItem, SubjectKind
from ledgertrace.evidence.focus.money import Subjects
from ledgertrace.evidence.focus.signals import Signal, chain_signals
from ledgertrace.evidence.focus.traits import traits
from ledgertrace.evidence.periods import periods
from ledgertrace.flows.ledger import Ledger
from ledgertrace.models.arrays import Ints
from ledgertrace.wording import counted

# An auditor can follow up about this many.
LISTED = 25
# A subject's signals overlap, so each counts for this much of the one before.
_OVERLAP = 0.6
# A reason tells this many signals, of those that have this share of the strongest's score.
_TOLD, _WORTH_TELLING = 2, 0.25
_ENCODERS = {Kind.AGEING: reported_ageing, Kind.EVENTS: coded_events, Kind.SERIES: series_bands}


@dataclass(frozen=True)
class _Steps:
    """The steps that some signals were found in."""

    ledger: Ledger
    kind: SubjectKind
    names: Sequence[str] | pl.Series
    subject: Ints
    ids: Ints
    amounts: Ints
    total: float  # of the weights, so that ledgers in different currencies can be ranked together


def unusual_subjects(ledgers: Sequence[Ledger]) -> list[FocusItem]:
    """Rank the parties, users and accounts that are least like their peers or their own baseline."""
    scored = [pair for ledger in ledgers for pair in (*_of_money(ledger), *_of_states(ledger))]
    scored.sort(key=lambda pair: (-round(pair[0], 9), pair[1].kind, pair[1].subject))
    return [item for _, item in scored[:LISTED]]


def _of_money(ledger: Ledger) -> Iterator[tuple[float, FocusItem]]:
    if ledger.movements.is_empty() or (made := transactions(ledger)).is_empty():
        return
    ids, amounts, marks = made["id"].to_numpy(), made["amount"].to_numpy(), traits(ledger)
    listed = np.zeros(len(ledger.movements), np.bool_)
    kinds: tuple[SubjectKind, ...] = ("party", "account", "user")
    for kind in kinds:
        if kind == "user" and made["user"].null_count() == len(made):
            continue
        subjects = Subjects.of(ledger, kind)
        if kind != "party" and len(subjects.names) < 2:
            continue
        steps = _Steps(ledger, kind, subjects.names, subjects.subject, ids, amounts, amounts.sum(dtype=float))
        for strength, item in _items(steps, subjects.signals(marks)):
            # An account or a user is listed only for what its parties do not already show.
            own = item.ids.to_numpy()
            sizes = np.abs(ledger.movements["amount"].gather(own).to_numpy())
            if 2 * sizes[listed[own]].sum(dtype=float) <= sizes.sum(dtype=float):
                listed[own] = True
                yield strength, item


def _of_states(ledger: Ledger) -> Iterator[tuple[float, FocusItem]]:
    """Compare chains alone, in the books whose records are states and not transactions."""
    for kind, encoder in _ENCODERS.items():
        try:
            data: Encoded | None = encoder(ledger) if kind in ledger.books else None
        except InputError:  # the general screen says why
            continue
        if data is None or len(data) < 2:
            continue
        owners, last, days = data.owners, np.roll(data.codes, 1), data.days
        last[data.starts] = -1
        split = None if days is None else periods(ledger, days)
        marks = (np.ones(len(last), np.bool_), None) if split is None else (split.audited, split.baseline)
        # A step that clears a balance is worth what it clears.
        amounts = np.where(data.amounts > 0, data.amounts, np.roll(data.amounts, 1) * (last >= 0))
        ids = np.where(data.ids >= 0, data.ids, np.roll(data.ids, 1))
        weights = amounts.astype(np.float64) if amounts.any() else np.ones(len(last))
        signals = chain_signals(owners, last, data.codes, weights, marks, data.states, _went)
        yield from _items(
            _Steps(ledger, "party", data.subjects, owners, ids, amounts, weights.sum()), signals
        )


def _went(total: int, before: str, count: int, after: str) -> str:
    return f'after "{before}" came "{after}" {counted(count, "time")} in {total:,}'


def _items(steps: _Steps, signals: Iterable[Signal]) -> Iterator[tuple[float, FocusItem]]:
    by_subject: dict[int, dict[str, Signal]] = defaultdict(dict)
    for signal in sorted(signals, key=lambda signal: -signal.score):
        by_subject[signal.subject].setdefault(signal.topic, signal)
    strengths = {
        subject: sum(signal.score * _OVERLAP**at for at, signal in enumerate(own.values()))
        for subject, own in by_subject.items()
    }
    chosen = sorted(strengths, key=lambda subject: (-strengths[subject], subject))[:LISTED]
    positions = np.flatnonzero(np.isin(steps.subject, np.array(chosen, np.int64), kind="table"))
    owners = steps.subject[positions]
    for subject in chosen:
        best, *_ = own = list(by_subject[subject].values())
        mine = positions[owners == subject]
        reasons = [signal.tell(mine) for signal in own if signal.score >= _WORTH_TELLING * best.score]
        cited = np.unique(np.concatenate([reason.steps for reason in reasons[:_TOLD]]))
        ids, at = np.unique(steps.ids[cited], return_index=True)
        sentence = "; and ".join(reason.clause for reason in reasons[:_TOLD])
        item = FocusItem(
            subject=steps.names[subject],
            kind=steps.kind,
            amount=to_decimal(sum(steps.amounts[cited[at]].tolist())),
            reason=f"{sentence[0].upper()}{sentence[1:]}.",
            basis=best.basis,
            transitions=tuple(reason.transition for reason in reasons if reason.transition),
            ids=pl.Series("id", ids[ids >= 0], pl.UInt32),
            ledger=steps.ledger,
        )
        yield strengths[subject] / np.sqrt(steps.total), item
