"""The signals of a book of money, for its parties, its users or its accounts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from ledgertrace.books.money import UNIT, spell
from ledgertrace.encoding.behaviour import past_steps
from ledgertrace.encoding.encoded import first_of_each, number_groups
from ledgertrace.encoding.flows import FLOWS, plural
from ledgertrace.encoding.transactions import codes, is_ordinary, transactions
from ledgertrace.evidence.baseline import FlowChange, compare_periods
from ledgertrace.evidence.focus.items import Basis, SubjectKind, UnusualTransition
from ledgertrace.evidence.focus.peers import among_peers, say, sums
from ledgertrace.evidence.focus.signals import (
    EXPECTED_SURPRISE,
    Reason,
    Signal,
    UnusualCount,
    chain_signals,
    score,
    strongest,
    unusual_cells,
)
from ledgertrace.evidence.focus.traits import Trait
from ledgertrace.evidence.periods import periods
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import day_numbers, enum_names, name_codes, to_date
from ledgertrace.flows.ledger import Ledger
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.wording import long_date

# A stream this long shows what is usual for it. A shorter one is compared with the top of its peers'.
_ENOUGH = 4
_TOP_SHARE = 0.02
_FAR = 2  # times as large
# The usual log ratio of a party's largest amount to its next, where the book has too few to measure it.
_USUAL_STEP, _ASSUMED_STREAMS = 0.4, 5
# A name is new if it is absent from this share of the period at its start. It needs this many transactions,
# or its absence would mean nothing.
_SETTLING, _ESTABLISHED = 0.15, 3


@dataclass(frozen=True)
class Subjects:
    """One kind of subject in one ledger. Its arrays run beside `transactions`.

    A `stream` is one subject's transactions of one flow, and its peers are the other streams of that flow.
    """

    ledger: Ledger
    kind: SubjectKind
    names: pl.Series
    subject: Ints  # a position in `names`, or past their end where there is none
    stream: Ints
    of_lines: Ints  # the subject of every movement, or -1

    @classmethod
    def of(cls, ledger: Ledger, kind: SubjectKind) -> "Subjects":
        """Find whose each transaction is."""
        made, past = transactions(ledger), past_steps(ledger)
        if kind == "party":
            named = codes(ledger.movements["party"])
            return cls(ledger, kind, enum_names(made["party"]), past.owner, past.stream, named)
        if kind == "user":
            named, users = name_codes(ledger.movements["user"])
            subject, names = named[made["id"].to_numpy()], pl.Series(users, dtype=pl.String)
        else:
            subject, names, named = (
                past.account,
                enum_names(made["debit"]),
                codes(ledger.movements["account"]),
            )
        subject = np.where(subject < 0, len(names), subject)
        return cls(ledger, kind, names, subject, number_groups(subject, made["flow"].to_numpy()), named)

    @cached_property
    def _columns(self) -> tuple[Ints, Ints, Floats]:
        made = transactions(self.ledger)
        return (
            made["flow"].to_numpy(),
            day_numbers(made["date"]),
            made["amount"].to_numpy().astype(np.float64),
        )

    @cached_property
    def _periods(self) -> tuple[Mask, Mask | None]:
        """Mark the transactions to judge, and those of the baseline. Ordinary business is in neither."""
        kept = ~is_ordinary(self.ledger) & (self.subject < len(self.names))
        split = periods(self.ledger, self._columns[1])
        return (kept, None) if split is None else (kept & split.audited, kept & split.baseline)

    @cached_property
    def _first(self) -> Ints:
        """Each stream's first transaction."""
        return first_of_each(self.stream)

    @cached_property
    def _flows(self) -> Ints:
        return np.asarray(self._columns[0][self._first])

    @cached_property
    def _sizes(self) -> Floats:
        return self._count(self._periods[0])

    def _count(self, kept: Mask, weights: Floats | None = None) -> Floats:
        at = np.flatnonzero(kept)
        return sums(self.stream[at], None if weights is None else weights[at], len(self._first))

    def _own(self, stream: int, steps: Ints) -> Ints:
        return steps.compress((self.stream[steps] == stream) & self._periods[0][steps])

    def signals(self, traits: list[Trait]) -> Iterator[Signal]:
        """Look at every subject in every way that suits its kind."""
        if not self._sizes.any():
            return
        for trait in traits:
            if self.kind == "party" or not trait.of_parties:
                yield from self._with_trait(trait)
        yield from self._outsized()
        yield from self._newcomers()
        yield from self._grown()
        if self.kind == "party":
            flow, _, amount = self._columns
            last = past_steps(self.ledger).last_flow
            yield from chain_signals(self.subject, last, flow, amount, self._periods, FLOWS, _followed)

    def _with_trait(self, trait: Trait) -> Iterator[Signal]:
        def counts(kept: Mask, sizes: Floats) -> tuple[Floats, Floats]:
            trials = sizes if trait.trials is None else self._count(kept & trait.trials)
            return self._count(kept & trait.hits), trials

        judged, baseline = self._periods
        hits, trials = counts(judged, self._sizes)
        if not hits.any():
            return
        says = say(trials)
        peers = among_peers(hits, trials, self._flows, sums(self._flows, says)[self._flows])
        money = self._count(judged & trait.hits, self._columns[2]) * (hits >= trait.fewest)
        if trait.controls is not None:
            money *= (1 - trait.excuse * self._count(judged & trait.controls) / hits.clip(1)).clip(0)
        before = None if baseline is None else counts(baseline, self._count(baseline))
        for cell in unusual_cells(hits, trials, money, peers, before):
            tell = partial(self._tell_trait, trait, cell)
            yield Signal(
                int(self.subject[self._first[cell.index]]), trait.after, cell.score, cell.basis, tell
            )

    def _tell_trait(self, trait: Trait, cell: UnusualCount, steps: Ints) -> Reason:
        flow, own = FLOWS[self._flows[cell.index]], self._own(cell.index, steps)
        flows = flow if cell.total == 1 else plural(flow)
        first, last = map(spell, self._columns[2][own[[0, -1]]])
        counts = {"count": f"{cell.count:,}", "total": f"{cell.total:,}"}
        clause = trait.clause.format(**counts, flows=flows, first=first, last=last)
        transition = cell.transition(trait.before.format(flow=flow), trait.after.format(flow=flow))
        return Reason(clause + cell.comparison, own if trait.is_run else own[trait.hits[own]], transition)

    def _outsized(self) -> Iterator[Signal]:
        """Find single amounts far above the next. In a Pareto tail the log of that ratio is exponential."""
        (flow, day, amount), judged, sizes = self._columns, self._periods[0], self._sizes
        largest, second = np.zeros((2, len(sizes)))
        np.maximum.at(largest, self.stream, amount * judged)
        is_top = (amount == largest[self.stream]) & judged
        np.maximum.at(second, self.stream, amount * ~is_top)
        second = np.where((tops := self._count(is_top)) > 1, largest, second)
        is_long = sizes >= _ENOUGH
        own = np.where(is_long, largest / second.clip(1), 1.0).clip(1)
        steps = np.log(own[own > 1])
        step = (np.median(np.append(steps, [_USUAL_STEP] * _ASSUMED_STREAMS)) / np.log(2)).item()
        rivals = pl.DataFrame({"flow": self._flows, "top": largest}).select(
            high=pl.col("top").quantile(1 - _TOP_SHARE, "lower").over("flow"),
            next=pl.col("top").top_k(2).min().over("flow"),
            many=(pl.col("top") > 0).sum().over("flow") > _ENOUGH,
        )
        usual = np.where(is_long, rivals["next"], rivals["high"])
        peers = np.where(rivals["many"], largest / usual.clip(1), 1.0).clip(1)
        # To be far above nearly all of one's peers is a surprise in itself.
        against_peers = (np.log(peers) / step + EXPECTED_SURPRISE) * (peers >= _FAR)
        against_itself = np.log(own) / step * (own >= _FAR)
        # A sum that keeps recurring is a standing charge, however large.
        scores = score(np.maximum(against_itself, against_peers), largest * (tops < _ESTABLISHED))

        def tell(stream: int, steps: Ints) -> Reason:
            name, mine = FLOWS[flow[self._first[stream]]], self._own(stream, steps)
            ratio, than = (own[stream], "its next largest")
            if against_peers[stream] > against_itself[stream]:
                is_next = usual[stream] == rivals["next"][stream]
                ratio, than = (
                    peers[stream],
                    "the largest of any peer" if is_next else "what 98% of its peers stay under",
                )
            times = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"
            count, total = int(is_top[mine].sum()), len(mine)
            chance = round(float(np.mean(scores[self._flows == self._flows[stream]] > 0) / total), 4)
            transition = UnusualTransition(name, f"{name}, far larger", count, count / total, chance)
            when = long_date(to_date(day[mine[is_top[mine]][0]]))
            clause = f"{_one(name)} of {spell(largest[stream])} on {when} is {times} times {than}"
            return Reason(clause, mine[is_top[mine]], transition)

        for stream in strongest(scores).tolist():
            yield Signal(
                int(self.subject[self._first[stream]]), "size", scores[stream], "peers", partial(tell, stream)
            )

    def _newcomers(self) -> Iterator[Signal]:
        """Find subjects that appear during the period and stay, where most peers were there before."""
        (_, day, amount), (judged, baseline), sizes = self._columns, self._periods, self._sizes
        owner, (start, end) = self.subject[self._first], active_days(self.ledger)
        stays, moved = sizes >= _ESTABLISHED, self.ledger.movements
        # Any line will do, such as an opening balance or the other side of an entry.
        appears = np.full(max(owner.max(), len(self.names)) + 2, day[-1])
        np.minimum.at(appears, self.of_lines, day_numbers(moved["date"]))
        first_day = appears[owner]
        last_day = np.full(len(sizes), day[0])
        np.maximum.at(last_day, self.stream, day)
        usual_gap = (last_day - day[self._first]) / (sizes - 1).clip(1)
        if (split := periods(self.ledger, day)) is None or split.audited[0]:
            is_new = first_day - start > np.maximum(_SETTLING * (end - start), _ESTABLISHED * usual_gap)
        else:
            is_new = first_day > day[split.baseline][-1]
        hits, trials = (is_new & stays).astype(np.float64), stays.astype(np.float64)
        says = sums(self._flows, trials)[self._flows]
        usual = (sums(self._flows, hits)[self._flows] - hits + hits.sum() / (trials.sum() + 1)) / says.clip(1)
        # Being new is some reason to look, even where it is common.
        surprise = EXPECTED_SURPRISE - np.log(usual.clip(1e-9, 1)) / 2
        scores = score(surprise, self._count(judged, amount) * hits)

        def tell(stream: int, steps: Ints) -> Reason:
            name, own = FLOWS[self._flows[stream]], self._own(stream, steps)
            since = f"{len(own):,} {plural(name)}"
            clause = f"it first appears on {long_date(to_date(first_day[stream]))}, and has {since} since"
            return Reason(
                clause, own, UnusualTransition(None, f"{name}, new", 1, 1.0, round(usual[stream], 4))
            )

        for stream in strongest(scores).tolist():
            basis: Basis = "peers" if baseline is None else "baseline"
            yield Signal(int(owner[stream]), "new", scores[stream], basis, partial(tell, stream))

    def _grown(self) -> Iterator[Signal]:
        """Take up the subjects' flows that are larger than in the baseline."""
        compared, made = compare_periods(self.ledger), transactions(self.ledger)

        def tell(change: FlowChange, entries: pl.Series, steps: Ints) -> Reason:
            own = steps[made["entry"].gather(steps).is_in(entries.implode()).to_numpy()]
            flow = f"the flow from {change.source} to {change.target}"
            return Reason(f"{flow} is {change.amount / change.expected:.1f} times its baseline rate", own)

        for change in compared.changes if compared else []:
            if change.kind == self.kind and change.status == "larger" and change.expected:
                entries = self.ledger.movements["entry"].gather(change.ids)
                subject = self.names.index_of(change.subject)
                own = made["entry"].is_in(entries.implode()).to_numpy() & (self.subject == subject)
                if subject is not None and 2 * (own & self._periods[0]).sum() > own.sum():
                    surprise, money = np.array(
                        [change.standard_errors**2 / 2, float(change.difference) * UNIT]
                    )
                    yield Signal(
                        subject,
                        "growth",
                        float(score(surprise, money)),
                        "baseline",
                        partial(tell, change, entries),
                    )


def _one(flow: str) -> str:
    return f"{'an' if flow[0] in 'aeiou' else 'a'} {flow}"


def _followed(total: int, before: str, count: int, after: str) -> str:
    following = "another" if after == before else _one(after)
    those = f"{count:,} of {total:,} {before if total == 1 else plural(before)}"
    return f"{those} {'was' if count == 1 else 'were'} followed by {following}"
