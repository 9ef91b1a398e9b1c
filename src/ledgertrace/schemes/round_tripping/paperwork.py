"""The bills and invoices behind some names' payments and receipts."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ledgertrace.flows.codes import integers
from ledgertrace.matching.lines import Posting
from ledgertrace.matching.matcher import match, match_sums
from ledgertrace.models.arrays import Ints, look_up, tally
from ledgertrace.schemes.round_tripping.legs import Trip, TripLegs
from ledgertrace.schemes.round_tripping.priors import PRIORS

_CONTROL = Posting(["receivable", "payable", "cash", "debt", "loan-asset", "unknown"])


class Paperwork:
    """Ties purchases and sales to the cash that settled them, for the parties to some trips.

    `ids` holds all of those parties' movements, in order of entry.
    """

    def __init__(self, legs: TripLegs, trips: list[Trip]) -> None:
        self._legs, lines = legs, legs.lines
        self._is_covered = chosen = np.zeros(len(legs.party_names) + 1, np.bool_)
        chosen[legs.parties(trips)] = True
        ids = np.flatnonzero(chosen[lines.party] & lines.is_active)
        self.ids = ids[np.argsort(lines.entry[ids], kind="stable")]
        self._entries = lines.entry[self.ids]
        self._tied: dict[int, list[int]] = defaultdict(list)
        own = legs.of_names(np.flatnonzero(chosen[legs.party[legs.start]]))
        self._settle(own[legs.is_cash[own] == 0], own[legs.is_cash[own] == 1])

    def covering(self, trips: list[Trip]) -> "Paperwork":
        """Give the paperwork of some trips, which is this unless they have new parties."""
        return self if self._is_covered[self._legs.parties(trips)].all() else Paperwork(self._legs, trips)

    def tied_to(self, legs: Iterable[int]) -> tuple[int, ...]:
        """Give the cash for some documents, or the documents for some cash. Empty unless all have one."""
        tied = [self._tied.get(leg, []) for leg in legs]
        return tuple(sorted({other for others in tied for other in others})) if all(tied) else ()

    def with_tied(self, trips: list[Trip]) -> list[int]:
        """Give the legs of some trips, with the cash or the documents that are tied to them."""
        legs = [leg for out, back in trips for leg in (*out, *back)]
        return sorted({each for leg in legs for each in (leg, *self.tied_to([leg]))})

    def unpaid(self, trips: list[Trip]) -> list[tuple[int, ...]]:
        """Give the purchases of those trips that no payment settled."""
        return [out for out, _ in trips if not self._legs.is_cash[out[0]] and not self.tied_to(out)]

    def entry_of(self, line: int, party: int | None = None) -> Ints:
        """Give the lines that are held of one line's entry, or only one party's."""
        entry = self._legs.lines.entry[line]
        ids: Ints = self.ids[self._entries.searchsorted(entry) : self._entries.searchsorted(entry, "right")]
        return ids if party is None else np.compress(self._legs.lines.party[ids] == party, ids)

    def _with_tax(self, papers: Ints) -> Ints:
        """Give what each document left owing."""
        legs, lines = self._legs, self._legs.lines

        def key(ids: Ints, party: Ints, is_out: Ints) -> Ints:
            return np.asarray(
                (lines.entry[ids].astype(np.int64) * len(legs.party_names) + party) * 2 + is_out
            )

        ids = self.ids[lines.are(_CONTROL, at=self.ids)]
        if not len(ids):
            return np.asarray(legs.amount[papers])
        keys, owed = tally(key(ids, lines.party[ids], 1 * (lines.amount[ids] < 0)), np.abs(lines.amount[ids]))
        at, is_there = look_up(keys, key(legs.line[papers], legs.party[papers], legs.is_out[papers]))
        return np.where(is_there, owed[at], legs.amount[papers])

    def _settle(self, papers: Ints, money: Ints) -> None:
        legs, within = self._legs, PRIORS.settled_within
        owed = self._with_tax(papers)
        # Cash mostly follows its document, so that is tried first, and then instalments and deposits.
        for link, days in ((match, (0, within[1])), (match, within), (match_sums, within)):
            left, right = (
                legs.items(side) | {"side": 2 * legs.party[side] + legs.is_out[side]}
                for side in (papers, money)
            )
            pairs = link(left | {"amount": owed}, right, days=days, on=["side"])
            settled, paid = integers(pairs["left"]), integers(pairs["right"])
            for paper, cash in zip(papers[settled].tolist(), money[paid].tolist(), strict=True):
                self._tied[paper].append(cash)
                self._tied[cash].append(paper)
            papers, owed, money = np.delete(papers, settled), np.delete(owed, settled), np.delete(money, paid)
