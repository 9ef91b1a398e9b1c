"""Linking events by amount and date, without trying every pair.

`link` joins events that share a label and lie within some days of each other. Label them by amount to
find the two legs of a transfer, or by party to find what followed a payment. `link_near` also asks for
similar amounts, and `one_to_one` settles rival links. All work on positions, so sort the events by content
first and the result will not depend on the order of the file.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ledgertrace.books.money import CENT
from ledgertrace.models.arrays import ranges

Integers = NDArray[np.integer[Any]]
Indices = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Labels and days share one sortable integer. This leaves room for any date from year 1 to year 9999.
_DAY_BITS = 23
_BAND_BITS = 12


class Events(NamedTuple):
    """Events as parallel arrays. A label is an integer under 2**39 in size, such as a rank or a code."""

    label: Integers
    day: Integers


def link(left: Events, right: Events, lags: tuple[int, int], most: int) -> tuple[Indices, Indices]:
    """Pair each left event with the right events of its label that come `lags[0]` to `lags[1]` days later.

    An event with more than `most` partners gets none: it could be tied to no one of them, and leaving it
    out keeps the work linear. The result is the left and right positions of each pair, in left order.
    """
    stamps = _stamp(right)
    order = np.argsort(stamps, kind="stable")
    stamps, wanted = stamps[order], _stamp(left)
    start = np.searchsorted(stamps, wanted + lags[0])
    count = np.searchsorted(stamps, wanted + lags[1], side="right") - start
    owner, position = expand(start, np.where(count > most, 0, count))
    return owner, order[position]


def link_near(
    left: Events,
    right: Events,
    amounts: tuple[Integers, Integers],
    gap: float,
    lags: tuple[int, int],
    most: int,
) -> tuple[Indices, Indices]:
    """Link as `link` does, where the logs of the left and right `amounts` also differ by at most `gap`.

    Pairs come in left order and then right order. Labels must be under 2**27 in size, and `gap` over 0.011.
    """
    left_level, right_level = (np.log(side) / gap for side in amounts)
    left_band = (left.label.astype(np.int64) << _BAND_BITS) + left_level.astype(np.int64)
    right_band = (right.label.astype(np.int64) << _BAND_BITS) + right_level.astype(np.int64)
    probes = Events((left_band[:, None] + [-1, 0, 1]).ravel(), np.repeat(left.day, 3))
    probe, partner = link(probes, Events(right_band, right.day), lags, most)
    owner = probe // 3
    near = np.abs(right_level[partner] - left_level[owner]) <= 1
    pairs = np.sort(owner[near] << 32 | partner[near])
    return pairs >> 32, pairs & 0xFFFFFFFF


def expand(start: Integers, count: Integers) -> tuple[Indices, Indices]:
    """List the members of many ranges: the number of each one's range, and its own value."""
    members = ranges(np.asarray(start, dtype=np.int64), np.asarray(count, dtype=np.int64))
    return np.repeat(np.arange(len(start)), count), members


def one_to_one(left: Integers, right: Integers, cost: NDArray[Any]) -> Indices:
    """Choose links from the cheapest up, using each event once. Ties go to the earlier link.

    The result is the positions of the chosen links, in ascending order.
    """
    waiting = np.argsort(cost, kind="stable")
    chosen = [waiting[:0]]
    while len(waiting):
        # A link that is the first choice of both its ends is one that the greedy order would take.
        won = waiting[_is_first(left[waiting]) & _is_first(right[waiting])]
        chosen.append(won)
        waiting = waiting[~(np.isin(left[waiting], left[won]) | np.isin(right[waiting], right[won]))]
    return np.sort(np.concatenate(chosen))


def grain(amounts: Integers) -> Floats:
    """Say how round each amount is: its last significant place as a share of it, so 0.04 for 25,000."""
    unit = np.gcd(amounts, CENT * 10**12)
    place = np.full(len(amounts), CENT)
    while (coarser := unit % (place * 10) == 0).any():
        place[coarser] *= 10
    return np.asarray(np.minimum(place / amounts, 1.0))


def _stamp(events: Events) -> Indices:
    return (events.label.astype(np.int64) << _DAY_BITS) + events.day


def _is_first(values: Integers) -> Mask:
    first = np.zeros(len(values), dtype=np.bool_)
    first[np.unique(values, return_index=True)[1]] = True
    return first
