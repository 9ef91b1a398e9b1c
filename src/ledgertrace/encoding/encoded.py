"""Sequences in which every step keeps the record that it came from."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from ledgertrace.flows.codes import day_numbers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.models import Sequences
from ledgertrace.models.arrays import Ints, Mask, ranges, runs
from ledgertrace.models.groups import sort_order

OTHER = "(all other states)"


def order_steps(owner: Ints, time: Ints, identity: Ints, seed: int) -> Ints:
    """Sort steps by owner and time. Steps at one time have no order, so they get a random one.

    Any fixed order, such as the alphabet's, would pass for a cycle. The draw rests on `identity`, which
    must tell such steps apart by their content alone.
    """
    # A multiplicative hash gives each step 8 random bits, which go below its owner and time in one key.
    draw = (identity.astype(np.uint32) + np.uint32(seed % 2**32)) * np.uint32(0x9E3779B1)
    draw ^= draw >> np.uint32(15)
    draw *= np.uint32(0x85EBCA6B)
    keys = owner.astype(np.int64)
    keys *= int(time.max(initial=0)) - int(time.min(initial=0)) + 1
    keys += time
    keys <<= 8
    keys += draw >> np.uint32(24)
    return sort_order(keys)


class Encoded(Sequences):
    """`Sequences` made from books. Any model takes them, and `rows` leads from steps back to the records.

    Attributes:
        ids: Each step's record, for `Ledger.rows`, or -1 where it has none, as in a month with no balance.
        amounts: Each step's money, in `money.UNIT`.
        ledgers: The ledger of each sequence.
        description: What a state is and what orders the steps, in a sentence or two.
    """

    ids: Ints
    amounts: Ints
    ledgers: tuple[Ledger, ...]
    description: str

    @classmethod
    def of(
        cls,
        ledger: Ledger,
        steps: pl.DataFrame,
        names: Sequence[str],
        states: Sequence[str],
        description: str,
        order: Ints | None = None,
    ) -> Self:
        """Put steps in order. They have an `id`, an `amount`, a `date` or a `time`, an `owner` and a `state`.

        The last two are positions in `names` and `states`. Those that do not occur are dropped. `order`
        chooses and sorts the steps, where `order_steps` has done so already.
        """
        owner, state, ids = (steps[name].to_numpy() for name in ("owner", "state", "id"))
        if order is None:
            time = steps["time" if "time" in steps.columns else "date"].to_physical().to_numpy()
            identity = steps["identity"].to_numpy() if "identity" in steps.columns else ids
            order = order_steps(owner, time, identity, ledger.engagement.seed)
        state = state.take(order)
        lengths, occurs = np.bincount(owner.take(order)), np.bincount(state) > 0
        made = cls.from_codes(
            (np.cumsum(occurs, dtype=np.int32) - 1).take(state),
            lengths[lengths > 0],
            [states[code] for code in np.flatnonzero(occurs).tolist()],
            [names[code] for code in np.flatnonzero(lengths).tolist()],
        )
        return made._keeping(
            times=day_numbers(steps["date"]).take(order).astype("M8[D]") if "date" in steps.columns else None,
            ids=ids[order].astype(np.int32),
            amounts=steps["amount"].to_numpy()[order],
            ledgers=(ledger,) * len(made),
            description=description,
        )

    @classmethod
    def joined(cls, parts: Sequence["Encoded"]) -> "Encoded":
        """Put the sequences of several ledgers together, each named with its ledger."""
        if len(parts) == 1:
            return parts[0]
        states = tuple(dict.fromkeys(state for part in parts for state in part.states))
        made = cls.from_codes(
            np.concatenate([Sequences(part, states).codes for part in parts]),
            np.concatenate([part.lengths for part in parts]),
            states,
            [f"{name} ({part.ledgers[0].label})" for part in parts for name in part.subjects],
        )
        clocks = [part.times for part in parts if part.times is not None]
        return made._keeping(
            times=np.concatenate(clocks) if len(clocks) == len(parts) else None,
            ids=np.concatenate([part.ids for part in parts]),
            amounts=np.concatenate([part.amounts for part in parts]),
            ledgers=tuple(ledger for part in parts for ledger in part.ledgers),
            description=parts[0].description,
        )

    def _keeping(self, **attributes: Any) -> Self:
        vars(self).update(attributes)
        return self

    @property
    def subjects(self) -> tuple[str, ...]:
        """The name of each sequence."""
        return self.names or ()

    @property
    def owners(self) -> Ints:
        """Each step's sequence."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    @property
    def days(self) -> Ints | None:
        """Each step's date, as days since 1970, if the steps are dated."""
        return None if self.times is None else self.times.astype("M8[D]").astype(np.int64)

    def rows(self, sequence: int | str, start: int = 0, stop: int | None = None) -> pl.DataFrame:
        """Fetch the source records of one sequence, by its index or name, each with its `step` and `state`.

        `start` and `stop` choose a stretch, as an `Episode` gives them.
        """
        index = self.subjects.index(sequence) if isinstance(sequence, str) else sequence
        own = np.arange(self.lengths[index])[start:stop]
        ids = self.ids[self.starts[index] + own]
        steps = pl.DataFrame(
            {"step": own, "state": self[index][start:stop], "id": ids}, schema_overrides={"state": pl.String}
        )
        records = self.ledgers[index].rows(ids[ids >= 0]).drop("step", "state", strict=False)
        return steps.join(records.cast({"id": pl.Int64}), on="id", maintain_order="left")

    def take(self, indices: ArrayLike) -> Self:
        """Choose sequences by index, with their records."""
        wanted = np.asarray(indices)
        chosen = np.arange(len(self))[wanted if wanted.size else slice(0)]
        return self._steps(ranges(self.starts[chosen], self.lengths[chosen]), chosen, self.lengths[chosen])

    def where(self, kept: Mask) -> Self:
        """Keep some steps. Sequences that have none left are dropped."""
        owners = self.owners[kept]
        starts, lengths = runs(owners)
        return self._steps(np.flatnonzero(kept), owners[starts], lengths)

    def _steps(self, steps: Ints, chosen: Ints, lengths: Ints) -> Self:
        names, ledgers = (
            tuple(map(each.__getitem__, chosen.tolist())) for each in (self.subjects, self.ledgers)
        )
        return self.from_codes(self.codes[steps], lengths, self.states, names)._keeping(
            times=None if self.times is None else self.times[steps],
            ids=self.ids[steps],
            amounts=self.amounts[steps],
            ledgers=ledgers,
            description=self.description,
        )

    def with_common_states(self, most: int, also: Iterable[str] = ()) -> Self:
        """Keep at most `most` states, by merging the rarest that are not in `also`."""
        counts = np.bincount(self.codes, minlength=len(self.states))
        ranked = np.lexsort((-counts, ~np.isin(self.states, list(also))))[: np.count_nonzero(counts)]
        kept = np.sort(ranked if len(ranked) <= most else ranked[: most - 1])
        recode = np.full(len(counts), len(kept))
        recode[kept] = np.arange(len(kept))
        states = [self.states[code] for code in kept]
        if len(kept) < len(ranked):
            states.append(OTHER)
        made = self.from_codes(recode[self.codes], self.lengths, states, self.names)
        attributes = ("times", "ids", "amounts", "ledgers", "description")
        return made._keeping(**{name: getattr(self, name) for name in attributes})
