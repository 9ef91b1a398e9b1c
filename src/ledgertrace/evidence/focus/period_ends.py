"""Subjects whose transactions bunch on either side of the reporting dates, where their peers' do not."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from ledgertrace.encoding.flows import plural
from ledgertrace.evidence.focus.items import UnusualTransition
from ledgertrace.evidence.focus.peers import sums
from ledgertrace.evidence.focus.signals import Reason, Signal, score, search_allowance, strongest
from ledgertrace.evidence.focus.steps import Steps
from ledgertrace.evidence.significance import SMALLEST_P
from ledgertrace.evidence.timing import Bunching, period_end_bunching
from ledgertrace.flows.calendar import calendars
from ledgertrace.flows.ledger import Ledger
from ledgertrace.models.arrays import Ints, Mask

_WEEK = 7
# The streams with the most money in that week are tested, against about this many of their peers' dates.
_TESTED, _PEER_DATES = 6, 20_000
# The week must be the busiest in this many quarters, or in all of two.
_FEWEST_QUARTERS = 3
# With fewer streams of a flow than this, they may all be one scheme's, so the whole book is the peer.
_FEWEST_PEERS = 8


@dataclass(frozen=True)
class Week:
    """The last week of each quarter, or the first. `inside` marks the transactions in it, which are `at`."""

    name: Literal["last", "first"]
    year_end: int
    shift: int  # the days by which a date is moved, so that the week closes a calendar quarter
    inside: Mask
    at: Ints
    alike: Ints  # the transactions in the same week of the other months


def weeks(ledger: Ledger, days: Ints) -> list[Week]:
    """Find the weeks around the likeliest quarter ends, for some days in order."""
    calendar = next((each for each in calendars(ledger) if each.months == 3), None)
    if calendar is None:
        return []
    span, month = np.arange(days[0], days[-1] + 1), calendar.days[-1].astype("M8[D]").astype("M8[M]")
    to_month_end = int((month + 1).astype("M8[D]").astype(np.int64)) - 1 - int(calendar.days[-1])
    year_end, found = int(month.astype(np.int64)) % 12 + 1, []
    lengths = np.diff(days.searchsorted(span.astype(days.dtype)), append=len(days))
    edges: dict[Literal["last", "first"], int] = {"last": to_month_end, "first": to_month_end - _WEEK}
    for name, shift in edges.items():
        now, later = ((span + shift + ahead).astype("M8[D]").astype("M8[M]") for ahead in (0, _WEEK))
        closes, is_quarter = now != later, (now - month).astype(np.int64) % 3 == 0
        inside, alike = np.repeat(closes & is_quarter, lengths), np.repeat(closes & ~is_quarter, lengths)
        found.append(Week(name, year_end, shift, inside, np.flatnonzero(inside), np.flatnonzero(alike)))
    return found


def bunched(steps: Steps, week: Week) -> Iterator[Signal]:
    """Test the streams that have much more money in the week than in that week of the other two months."""
    assert steps.day is not None
    money, count = steps.count(week.at, weighed=True), steps.count(week.at)
    usual = np.maximum(steps.count(week.alike, weighed=True) / 2, steps.worth * week.inside.mean())
    excess = (money - usual) * (money >= 2 * usual) * (count > 1)
    tested = strongest(np.sqrt(excess) * np.minimum(count, 4) * money / steps.worth.clip(1), _TESTED)
    is_tested = np.zeros(len(money) + 1, np.bool_)
    is_tested[tested] = True
    positions = np.flatnonzero(is_tested.take(steps.judged_stream))
    sample = np.arange(0, len(steps.day), len(steps.day) // _PEER_DATES + 1)
    allowance = search_allowance(int((count > 1).sum()))
    streams_of_flow = sums(steps.stream_states, steps.sizes > 0)

    def tell(found: Bunching, own: Ints, peers: Ints, _own: Ints) -> Reason:
        flow, cited = steps.states[steps.state[own[0]]], own[week.inside[own]]
        clause = (
            f"its {plural(flow)} peaked in the {week.name} week of {found.hits} of {len(found.ends)} "
            f"quarters, where about {found.expected:.1f} would by chance, going by its peers"
        )
        shares = len(cited) / len(own), round(float(week.inside[peers].mean()), 4)
        state = f"{flow}, in a quarter's {week.name} week"
        return steps.reason(clause, cited, UnusualTransition(flow, state, len(cited), *shares))

    for stream in tested.tolist():
        own, flow = steps.own(stream, positions), steps.stream_states[stream]
        peers = sample[steps.stream[sample] != stream]
        if streams_of_flow[flow] >= _FEWEST_PEERS and (alike := steps.state[peers] == flow).any():
            peers = peers[alike]
        if not len(peers):
            continue
        dates, others = ((steps.day[at] + week.shift).astype("M8[D]") for at in (own, peers))
        found = period_end_bunching(
            dates, steps.weights[own], period="quarter", days=_WEEK, year_end=week.year_end, peers=others
        )
        strength = float(
            score(np.array(-math.log(max(found.p_value, SMALLEST_P)) - allowance), excess[stream])
        )
        if strength and found.hits >= min(_FEWEST_QUARTERS, max(len(found.ends), 2)):
            yield Signal(
                int(steps.owners[stream]), week.name, strength, "peers", partial(tell, found, own, peers)
            )
