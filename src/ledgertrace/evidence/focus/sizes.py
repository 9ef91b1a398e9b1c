"""Single amounts that are far above their stream's next largest, or above those of its peers."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from ledgertrace.books.money import spell
from ledgertrace.encoding.flows import FLOWS, one
from ledgertrace.evidence.focus.items import UnusualTransition
from ledgertrace.evidence.focus.signals import EXPECTED_SURPRISE, Reason, Signal, score, strongest
from ledgertrace.evidence.focus.steps import Steps
from ledgertrace.flows.codes import to_date
from ledgertrace.models.arrays import Floats, Ints, Mask
from ledgertrace.wording import long_date

# A stream this long shows what is usual for it. A shorter one is compared with the top of its peers'.
_ENOUGH = 4
_TOP_SHARE = 0.02
_FAR = 2  # times as large
# The usual log ratio of a party's largest amount to its next, where the book has too few to measure it.
_USUAL_STEP, _ASSUMED_STREAMS = 0.4, 5
# A sum that comes this often is a standing charge, however large.
_STANDING = 3


def outsized(steps: Steps) -> Iterator[Signal]:
    """Find single amounts far above the next. In a Pareto tail the log of that ratio is exponential."""
    flows, is_long = steps.stream_states, steps.sizes >= _ENOUGH
    largest, second, is_top = _two_largest(steps)
    tops = steps.count(np.flatnonzero(is_top))
    over_own = np.where(is_long & (tops == 1), largest / second.clip(1), 1.0).clip(1)
    over_peers, is_above_all = _over_peers(largest, flows, is_long)
    log_ratios = np.append(np.log(over_own[over_own > 1]), [_USUAL_STEP] * _ASSUMED_STREAMS)
    mean_log_ratio = np.median(log_ratios) / np.log(2)
    against_itself = np.log(over_own) / mean_log_ratio * (over_own >= _FAR)
    # To be far above nearly all of one's peers is a surprise in itself.
    against_peers = (np.log(over_peers) / mean_log_ratio + EXPECTED_SURPRISE) * (over_peers >= _FAR)
    scores = score(np.maximum(against_itself, against_peers), largest * (tops < _STANDING))

    def tell(stream: int, of_subject: Ints) -> Reason:
        assert steps.day is not None
        name, own = FLOWS[flows[stream]], steps.own(stream, of_subject)
        ratio, than = over_own[stream], "its next largest"
        if against_peers[stream] > against_itself[stream]:
            ratio = over_peers[stream]
            than = "the largest of any peer" if is_above_all[stream] else "what 98% of its peers stay under"
        times, cited = f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}", own[is_top[own]]
        chance = round(float(np.mean(scores[flows == flows[stream]] > 0) / len(own)), 4)
        transition = UnusualTransition(name, f"{name}, far larger", len(cited), len(cited) / len(own), chance)
        when = long_date(to_date(steps.day[cited[0]]))
        clause = f"{one(name)} of {spell(largest[stream])} on {when} is {times} times {than}"
        return steps.reason(clause, cited, transition)

    for stream in strongest(scores).tolist():
        yield Signal(int(steps.owners[stream]), "size", scores[stream], "peers", partial(tell, stream))


def _two_largest(steps: Steps) -> tuple[Floats, Floats, Mask]:
    """Give each stream's largest judged amount and its next of any, and mark the steps with the largest."""
    largest, second = np.zeros((2, len(steps.sizes) + 1))  # the last place is for steps that are not judged
    np.maximum.at(largest, steps.judged_stream, steps.weights)
    is_top = steps.weights == largest.take(steps.judged_stream)
    np.maximum.at(second, steps.stream, steps.weights * ~(is_top & steps.judged))
    return largest[:-1], second[:-1], is_top


def _over_peers(largest: Floats, flows: Ints, is_long: Mask) -> tuple[Floats, Mask]:
    """Divide each stream's largest amount by its peers'. The marks say where that is the best of any peer."""
    peers = pl.DataFrame({"flow": flows, "top": largest}).select(
        high=pl.col("top").quantile(1 - _TOP_SHARE, "lower").over("flow"),
        next=pl.col("top").top_k(2).min().over("flow"),
        many=(pl.col("top") > 0).sum().over("flow") > _ENOUGH,
    )
    usual = np.where(is_long, peers["next"], peers["high"])
    return np.where(peers["many"], largest / usual.clip(1), 1.0).clip(1), usual == peers["next"].to_numpy()
