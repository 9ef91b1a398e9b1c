"""The steps in which the focus list looks for signals, whatever kind of book they come from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ledgertrace.encoding.behaviour import past_steps
from ledgertrace.encoding.encoded import Encoded, order_steps
from ledgertrace.encoding.flows import FLOWS
from ledgertrace.encoding.transactions import is_ordinary, transactions
from ledgertrace.evidence.focus.items import SubjectKind, UnusualTransition
from ledgertrace.evidence.focus.peers import sums
from ledgertrace.evidence.focus.signals import Reason, strongest
from ledgertrace.evidence.periods import periods
from ledgertrace.flows.codes import day_numbers, enum_codes, enum_names, name_codes
from ledgertrace.flows.ledger import Ledger
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.models.groups import first_rows, group_numbers

# The costlier searches take only this many subjects, by money. Those with less could hardly reach the list.
LEADING = 2_000


@dataclass(frozen=True)
class Steps:
    """The steps of one kind of subject in one ledger. In a book of money they are the `transactions`.

    A `stream` is one subject's steps in one state, and its peers are the other streams of that state.
    """

    ledger: Ledger
    kind: SubjectKind
    names: pl.Series
    states: tuple[str, ...]
    subject: Ints  # a position in `names`, or past their end where there is none
    state: Ints
    stream: Ints
    day: Ints | None
    ids: Ints
    amounts: Ints
    weights: Floats  # the amounts, or 1 for each step where the book holds no money
    judged: Mask  # the steps under audit. Ordinary business is neither here nor in the baseline
    baseline: Mask | None

    @classmethod
    def of_money(cls, ledger: Ledger, kind: SubjectKind) -> "Steps":
        """Find whose each transaction is. Its state is its flow."""
        made, past = transactions(ledger), past_steps(ledger)
        flow, day, amounts = made["flow"].to_numpy(), day_numbers(made["date"]), made["amount"].to_numpy()
        if kind == "party":
            subject, names, stream = past.owner, enum_names(made["party"]), past.stream
        else:
            subject, users = name_codes(made["user"]) if kind == "user" else (past.account, [])
            names = pl.Series(users, dtype=pl.String) if kind == "user" else enum_names(made["debit"])
            subject = np.where(subject < 0, np.int32(len(names)), subject)
            stream = group_numbers(subject, flow)
        kept, split = ~is_ordinary(ledger) & (subject < len(names)), periods(ledger, day)
        return cls(
            ledger=ledger,
            kind=kind,
            names=names,
            states=FLOWS,
            subject=subject,
            state=flow,
            stream=stream,
            day=day,
            ids=made["id"].to_numpy(),
            amounts=amounts,
            weights=amounts.astype(np.float64),
            judged=kept if split is None else kept & split.audited,
            baseline=None if split is None else kept & split.baseline,
        )

    @classmethod
    def of_states(cls, data: Encoded) -> "Steps":
        """Take the sequences of a book whose records are states and not transactions."""
        ledger, owners, days = data.ledgers[0], data.owners, data.days
        split = None if days is None else periods(ledger, days)
        # A step that clears a balance is worth what it clears, and rests on the record before it.
        amounts = np.where(data.amounts > 0, data.amounts, np.roll(data.amounts, 1) * data.past(1))
        return cls(
            ledger=ledger,
            kind="party",
            names=pl.Series(data.subjects, dtype=pl.String),
            states=data.states,
            subject=owners,
            state=data.codes,
            stream=group_numbers(owners, data.codes),
            day=days,
            ids=np.where(data.ids >= 0, data.ids, np.roll(data.ids, 1)),
            amounts=amounts,
            weights=amounts.astype(np.float64) if amounts.any() else np.ones(len(owners)),
            judged=np.ones(len(owners), np.bool_) if split is None else split.audited,
            baseline=None if split is None else split.baseline,
        )

    @cached_property
    def first(self) -> Ints:
        """The position of each stream's first step."""
        return first_rows(self.stream)

    @cached_property
    def last(self) -> Ints:
        """The position of each stream's last step."""
        return len(self.stream) - 1 - first_rows(self.stream[::-1])

    @cached_property
    def owners(self) -> Ints:
        """Each stream's subject."""
        return np.asarray(self.subject[self.first])

    @cached_property
    def stream_states(self) -> Ints:
        """Each stream's state."""
        return np.asarray(self.state[self.first])

    @cached_property
    def sizes(self) -> Floats:
        """The number of judged steps in each stream."""
        return self.count()

    @cached_property
    def worth(self) -> Floats:
        """The weight of the judged steps in each stream."""
        return self.count(weighed=True)

    @cached_property
    def is_leading(self) -> Mask:
        """Mark the subjects with the most money. A last mark, which is False, stands for no subject."""
        marks = np.zeros(len(self.names) + 1, np.bool_)
        marks[strongest(sums(self.owners, self.worth), LEADING)] = True
        return marks

    @cached_property
    def leading(self) -> Ints:
        """The positions of the leading subjects' steps, with those of the baseline."""
        kept = self.judged if self.baseline is None else self.judged | self.baseline
        return np.flatnonzero(self.is_leading.take(self.subject, mode="clip") & kept)

    @cached_property
    def judged_stream(self) -> Ints:
        """Each step's stream, or one past the last if the step is not judged."""
        return np.where(self.judged, self.stream, np.intp(len(self.first)))

    def count(self, at: Ints | slice = slice(None), *, weighed: bool = False) -> Floats:
        """Count, or weigh, the judged steps among some positions, for each stream."""
        return sums(self.judged_stream[at], self.weights[at] if weighed else None, len(self.first) + 1)[:-1]

    def count_baseline(self, at: Ints | slice = slice(None)) -> Floats:
        """Count the baseline's steps among some positions, for each stream."""
        assert self.baseline is not None
        return sums(self.stream[at], self.baseline[at], len(self.first))

    def in_order(self, at: Ints) -> Ints:
        """Sort some steps by time. Transactions of one day get a random order, and states keep their own."""
        if self.states is not FLOWS or self.day is None:
            return at
        return at[order_steps(np.zeros_like(at), self.day[at], self.ids[at], self.ledger.engagement.seed)]

    def own(self, stream: int, steps: Ints) -> Ints:
        """Keep those of some steps that are judged, and belong to a stream."""
        return steps.compress(self.judged_stream[steps] == stream)

    def reason(self, clause: str, at: Ints, *transitions: UnusualTransition) -> Reason:
        """Cite the records of some steps."""
        return Reason(clause, self.ids[at], self.amounts[at], transitions)


def other_accounts(steps: Steps) -> Ints:
    """Give each transaction's other account, beside the one that is its subject, or -1."""
    made = transactions(steps.ledger)
    credit, debit = enum_codes(made["credit"]), enum_codes(made["debit"])
    return np.where(steps.subject == credit, debit, credit)
