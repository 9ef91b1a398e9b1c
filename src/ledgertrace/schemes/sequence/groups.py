"""A mixture of the parties' chains, and the members of any component that triage finds suspect."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ledgertrace.encoding.encoded import Encoded
from ledgertrace.evidence.episodes.rotation import Adherence, adherence, laps
from ledgertrace.evidence.terms import Term, calibrated, search_term
from ledgertrace.evidence.triage import Triage, Verdict, triage
from ledgertrace.models import MarkovMixture
from ledgertrace.models.arrays import Ints
from ledgertrace.models.mixture import PRIMARY_POSTERIOR
from ledgertrace.schemes.scheme import WORTH_A_LOOK, Lead
from ledgertrace.schemes.sequence.schedule import lead_of

# A reader cannot take in more states than these.
MOST_STATES = 24
# The mixture is fitted to about this many steps, and then judges every party.
MIXTURE_STEPS = 150_000
# BIC charges a small group for a whole matrix, though it differs only along its cycle. So the next larger
# mixtures are judged too, and triage has its own test of whether a component is real.
_JUDGED = 3
# The dates of at most this many members are resampled, to see whether the calendar explains their order.
_MOST_RESAMPLED = 30


@dataclass(frozen=True)
class TriagedMixture:
    """A mixture fitted to some of `data`, its judgement of all, and the BIC of each number of components."""

    data: Encoded
    bics: dict[int, float]
    mixture: MarkovMixture
    triage: Triage

    @classmethod
    def fit(
        cls,
        data: Encoded,
        sample: Encoded,
        seed: int,
        most: int = 7,
        restarts: int = 12,
        *,
        is_search: bool = True,
    ) -> "TriagedMixture":
        """Add components until two more have failed to lower BIC, and take its choice.

        A search takes a larger mixture instead, if only that has a suspect component.
        """
        models: list[MarkovMixture] = []
        for count in range(1, min(most, len(sample)) + 1):
            models.append(MarkovMixture.fit(sample, count, seed=seed, restarts=restarts))
            best = min(range(count), key=lambda at: round(models[at].bic, 6))
            if count - best >= _JUDGED:
                break
        chosen = cls(data, {m.components: m.bic for m in models}, models[best], triage(data, models[best]))
        if not is_search or chosen.triage.suspects():
            return chosen
        larger = (replace(chosen, mixture=model, triage=triage(data, model)) for model in models[best + 1 :])
        return next((groups for groups in larger if groups.triage.suspects()), chosen)

    def members(self, verdict: Verdict) -> Ints:
        """Give the sequences that clearly belong to a verdict's components."""
        return np.flatnonzero(self.triage.membership(verdict) > PRIMARY_POSTERIOR)

    def leads(self, is_routine: Callable[[Encoded, Sequence[Ints]], bool] | None = None) -> Iterator[Lead]:
        """Report each suspect group. With `is_routine`, its order must not be the calendar's either."""
        data = self.data
        for verdict in self.triage.suspects(WORTH_A_LOOK):
            members, cycle = self.members(verdict), [data.states.index(state) for state in verdict.cycle]
            spans = [slice(data.starts[at], data.starts[at] + data.lengths[at]) for at in members]
            lap_steps = [span.start + laps(data.codes[span], cycle) for span in spans]
            if not spans or (is_routine and is_routine(data, lap_steps)):
                continue
            weight = calibrated(verdict.p_value)
            if is_routine and (days := data.days) is not None:
                seed = data.ledgers[0].engagement.seed
                kept = [
                    adherence(data.codes[span], days[span], cycle, seed) for span in spans[:_MOST_RESAMPLED]
                ]
                weight = min(weight, Adherence.pooled(kept).weight)  # both must hold, so the weaker decides
            detail = (
                f"These {len(members):,} of {len(data):,} take the next step of the cycle "
                f"{verdict.keeping:.0%} of the time, against {verdict.keeping_elsewhere:.0%} for the rest."
            )
            term = Term(
                name="A small group with a cycle of its own", kind="behaviour", weight=weight, detail=detail
            )
            yield lead_of("group", data, np.concatenate(lap_steps), [term, search_term(_JUDGED, "mixtures")])


def spread_sample(data: Encoded, most_steps: int, also: Ints | None = None) -> Encoded:
    """Keep about `most_steps` steps, from sequences spaced evenly in order of name, and those in `also`.

    A very long sequence is cut to its last steps, so that the sample still holds many.
    """
    if len(data.codes) <= most_steps:
        return data
    longest = most_steps // min(len(data), 25)
    able = np.flatnonzero(data.lengths > 1) if (data.lengths > 1).any() else np.arange(len(data))
    count = min(len(able), -(-len(able) * most_steps // int(data.lengths[able].clip(max=longest).sum())))
    chosen = able[np.arange(count) * len(able) // count]
    taken = data.take(chosen if also is None else np.union1d(chosen, also))
    return taken.where(np.repeat(taken.lengths, taken.lengths) - taken.positions <= longest)
