"""The ways in which a transaction can stand out, and the words for each. Peers decide which are unusual."""

from dataclasses import dataclass

import numpy as np

from ledgertrace.books.money import UNIT
from ledgertrace.encoding.behaviour import FIRST, HIGHER, SAME, past_steps
from ledgertrace.encoding.money import NEAR_DAYS, TIMINGS, timings
from ledgertrace.encoding.transactions import transactions
from ledgertrace.flows.codes import day_numbers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.models.arrays import Mask

_ROUND = 1_000 * UNIT
_SOON = 21  # days; a fixed sum each month is rent, or the like


@dataclass(frozen=True)
class Trait:
    """Something that the transactions in `hits` have, of those in `trials` that could (None is all).

    `clause` may name `{count}`, `{total}`, `{flows}`, and the stream's `{first}` and `{last}` amounts.
    `before` and `after` name the transition, with
    `{flow}`. `controls` marks those on days that are alike but mean nothing, such as other month ends, and
    each of them excuses `excuse` of a hit.
    """

    clause: str
    before: str
    after: str
    hits: Mask
    trials: Mask | None = None
    controls: Mask | None = None
    excuse: float = 0.5
    fewest: int = 3  # fewer hits than this are a coincidence
    is_run: bool = False  # the whole stream is cited, since the hits mean nothing without the rest
    of_parties: bool = False  # it describes a party's own run of amounts, and says nothing of a user


def traits(ledger: Ledger) -> list[Trait]:
    """List the traits, with arrays that run beside `transactions`."""
    made, past = transactions(ledger), past_steps(ledger)
    days = day_numbers(made["date"])
    span = np.arange(days[0], days[-1] + 1)
    timing, at = timings(ledger, span), days - span[0]
    months = span.astype("M8[D]").astype("M8[M]")
    since, left = (np.abs(edge.astype("M8[D]").astype(np.int64) - span) for edge in (months, months + 1))
    at_end, at_start = (timing == TIMINGS.index(name) for name in ("period end", "period start"))
    rose, soon = past.last_move == HIGHER, (past.move != FIRST) & (past.wait <= _SOON)
    weekend = (span + 3) % 7 >= 5
    return [
        Trait(
            "its {flows} went from {first} to {last}, rising again after {count} of {total} rises",
            "{flow}, higher than the last",
            "{flow}, higher again",
            rose & (past.move == HIGHER),
            rose,
            is_run=True,
            of_parties=True,
        ),
        Trait(
            "{count} of {total} {flows} that came within three weeks of the last had the same amount",
            "{flow}",
            "{flow}, the same as the last",
            soon & (past.move == SAME),
            soon,
            of_parties=True,
        ),
        Trait(
            "{count} of {total} {flows} repeated an earlier one to the cent, as a duplicate would",
            "{flow}",
            "{flow}, repeating an earlier sum",
            past.is_repeat,
            fewest=1,
        ),
        Trait(
            "{count} of {total} {flows} fell in the last days of a reporting period",
            "{flow}",
            "{flow}, at a period end",
            at_end[at],
            controls=((left <= NEAR_DAYS) & ~at_end)[at],
        ),
        Trait(
            "{count} of {total} {flows} fell in the first days of a reporting period",
            "{flow}",
            "{flow}, at a period start",
            at_start[at],
            controls=((since < NEAR_DAYS) & ~at_start)[at],
        ),
        Trait(
            "{count} of {total} {flows} fell on a weekend",
            "{flow}",
            "{flow}, on a weekend",
            (weekend & (since > 0) & (left > 1))[at],  # a month's first and last days are booked regardless
            controls=~weekend[at],
            excuse=2 / 5,
        ),
        Trait(
            "{count} of {total} {flows} for a new amount came to a round thousand",
            "{flow}",
            "{flow}, in round thousands",
            (made["amount"].to_numpy() % _ROUND == 0) & (past.move != SAME),
            past.move != SAME,
            fewest=2,
        ),
    ]
