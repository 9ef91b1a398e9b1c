"""Series of earnings or returns that spend a long spell in a regime of their own."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ledgertrace.encoding.encoded import Encoded
from ledgertrace.encoding.events import BANDS
from ledgertrace.evidence.focus.signals import Reason, Signal, score, strongest
from ledgertrace.evidence.focus.steps import Steps
from ledgertrace.flows.codes import to_date
from ledgertrace.models import HiddenMarkov
from ledgertrace.models.arrays import Ints, run_starts
from ledgertrace.wording import long_date

# Each regime's chances for the fifths of a series' own moves, and the words for the fifths that it favours.
_REGIMES = {
    "ordinary": ((0.2, 0.2, 0.2, 0.2, 0.2), ""),
    "steady": ((0.03, 0.27, 0.4, 0.27, 0.03), "the middle three fifths"),
    "erratic": ((0.4, 0.08, 0.04, 0.08, 0.4), "the top or bottom fifth"),
    "low": ((0.45, 0.35, 0.14, 0.04, 0.02), "the bottom two fifths"),
    "high": ((0.02, 0.04, 0.14, 0.35, 0.45), "the top two fifths"),
}
# A regime lasts about this many periods, and a spell is told if it has this many.
_USUAL_PERIODS, _FEWEST_PERIODS = 30, 8


def in_regimes(steps: Steps, bands: Encoded) -> Iterator[Signal]:
    """Weigh hidden regimes against moves that fall into the fifths at random, and tell the longest spell."""
    count, emissions = len(_REGIMES), np.array([chances for chances, _ in _REGIMES.values()])
    moves = np.eye(count) * (1 - 1 / _USUAL_PERIODS) + 1 / _USUAL_PERIODS / count
    model = HiddenMarkov.from_matrices(np.full(count, 1 / count), moves, emissions, BANDS)
    # Where figures tie, as a rent's do, the fifths are uneven. So the null takes each series' own shares.
    counts = np.bincount(steps.stream)
    at_random = np.bincount(steps.owners, counts * np.log(counts / bands.lengths[steps.owners]))
    scores = score(model.score_each(bands) - at_random, bands.lengths.astype(np.float64))

    def tell(regime: int, at: Ints, _own: Ints) -> Reason:
        assert steps.day is not None
        name, (_, where) = list(_REGIMES.items())[regime]
        favoured = [band for band, chance in zip(BANDS, emissions[regime], strict=True) if chance > 0.2]
        inside = sum(steps.states[state] in favoured for state in steps.state[at].tolist())
        first, last = (long_date(to_date(day)) for day in steps.day[at[[0, -1]]])
        clause = (
            f"its results were unusually {name} from {first} to {last}, when {inside:,} of {len(at):,} "
            f"fell in {where} of its history"
        )
        return steps.reason(clause, at)

    for series in strongest(scores).tolist():
        path = model.decode(bands.take([series]))
        own = bands.starts[series] + np.arange(bands.lengths[series])
        starts = run_starts(path)
        spells = [at for at in np.split(np.arange(len(path)), starts[1:]) if path[at[0]]]
        longest = max(spells, key=lambda at: steps.judged[own[at]].sum(), default=own[:0])
        if steps.judged[own[longest]].sum() >= _FEWEST_PERIODS:
            yield Signal(
                series, "regime", scores[series], "past", partial(tell, path[longest[0]], own[longest])
            )
