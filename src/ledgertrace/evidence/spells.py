"""When a scheme ran: hidden regimes over a series of trials, most of which are honest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln

from ledgertrace.evidence.pooling import log_mean
from ledgertrace.models import regimes
from ledgertrace.models.arrays import Floats, Ints, Mask, runs

# The share of its chances that a running scheme takes. The evidence is averaged over these.
SHARES = np.array([0.01, 0.03, 0.1, 0.3, 0.6, 0.9, 0.99])
_TAKEN = np.r_[0.0, SHARES]
# Among very many trials a scheme takes a smaller share, though no fewer than this many of them.
_SMALL_SHARES, _FEWEST_TAKEN = 0.01 / 4.0 ** np.arange(1, 7), 20


@dataclass(frozen=True)
class Spells:
    """Sequences of steps. `seen` has their log likelihood ratios if a scheme takes none, or each share."""

    seen: Floats
    lengths: Ints

    @cached_property
    def weights(self) -> Floats:
        """Each sequence's log Bayes factor."""
        return regimes.forward(*self._model())

    @cached_property
    def active(self) -> Mask:
        """Which steps were made while the scheme ran."""
        return regimes.viterbi(*self._model()) > 0

    def _model(self) -> tuple[Floats, Floats, Floats, Ints]:
        # Regime 0 is honest. A sequence is expected to switch about once.
        switch = 1 / (1 + self.lengths.sum() / max(np.count_nonzero(self.lengths), 1))
        shares = self.seen.shape[1] - 1
        transitions = np.eye(shares + 1) * (1 - switch)
        transitions[0, 1:], transitions[1:, 0] = switch / shares, switch
        return self.seen, np.r_[0.5, np.full(shares, 0.5 / shares)], transitions, self.lengths


def find_spells(odds: ArrayLike, lengths: ArrayLike | None = None) -> Spells:
    """Weigh trials in order of time, allowing a scheme to start, pause and stop, and to take only some.

    `odds` gives each trial's likelihood ratio if the scheme took it. For a link that either is found or is
    not, that is 1 over its chance if found, and 0 if not. Every trial that could have been a link must be
    given, and not only those that were. `lengths` splits the trials into separate sequences.

    >>> spells = find_spells([0, 0, 0, 0, 0, 0, 500, 500, 0, 500])
    >>> bool(spells.weights[0] > 10), spells.active[-4:].tolist()
    (True, [True, True, True, True])
    """
    ratios = np.asarray(odds, dtype=np.float64)
    return Spells(
        _seen(ratios, _TAKEN), np.array([len(ratios)] if lengths is None else lengths, dtype=np.int64)
    )


def daily_spells(odds: Floats, days: Ints) -> Spells:
    """Do as `find_spells` for one sequence whose steps are whole days, since a day's trials have no order.

    `days` must not fall. The cost grows with the days and with the odds above zero, and not with the trials.
    """
    (starts, trials), found = runs(days), np.flatnonzero(odds)
    taken = np.r_[_TAKEN, _SMALL_SHARES[_SMALL_SHARES * len(odds) >= _FEWEST_TAKEN]]
    seen = np.outer(trials, np.log1p(-taken))
    np.add.at(seen, np.searchsorted(starts, found, "right") - 1, _seen(odds[found], taken) - np.log1p(-taken))
    return Spells(seen, np.array([len(starts)]))


def _seen(odds: Floats, taken: Floats) -> Floats:
    return np.asarray(np.log1p(np.outer(np.minimum(odds, 1e300) - 1, taken)))


def busiest_stretch(events: ArrayLike, shortest: int = 1) -> tuple[float, int, int]:
    """Find the stretch of trials that holds more than its share of some events: its weight, start and stop.

    The null is that every order of the trials is as likely, so it needs no rate. The weight is the log Bayes
    factor, averaged over all stretches of at least `shortest` trials and all the counts that they could hold.

    >>> weight, start, stop = busiest_stretch([0] * 20 + [1] * 10)
    >>> weight > 8, start, stop
    (True, 20, 30)
    """
    seen = np.r_[0, np.cumsum(np.asarray(events, dtype=np.int64))]
    trials, total = len(seen) - 1, int(seen[-1])
    start, stop = np.triu_indices(trials + 1, shortest)
    inside, length = seen[stop] - seen[start], stop - start
    is_busy = inside * trials > total * length
    if not is_busy.any():
        return -np.inf, 0, 0

    def log_choices(among: ArrayLike, chosen: ArrayLike) -> Floats:
        whole, part = np.asarray(among), np.asarray(chosen)
        choices: Floats = -np.log1p(whole) - betaln(whole - part + 1, part + 1)
        return choices

    orders = log_choices(length, inside) + log_choices(trials - length, total - inside)
    odds = np.where(
        is_busy, log_choices(trials, total) - orders - np.log1p(np.minimum(length, total)), -np.inf
    )
    best = int(odds.argmax())
    return float(log_mean(odds)), int(start[best]), int(stop[best])
