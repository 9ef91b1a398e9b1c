"""What the rest of its entry says of a line: whose it is, and which account is on its other side."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.flows.codes import enum_codes, enum_names
from ledgertrace.models.compiled import kernel

_NONE = -1


def with_other_side(lines: pl.DataFrame) -> pl.DataFrame:
    """Add `contra_account` and `contra_class`, and give an unnamed line the one party of its entry.

    The other side is the party's own largest line on that side, or else the entry's. An entry's lines must
    be together.
    """
    names = enum_names(lines["party"])
    parties, others = enum_codes(lines["party"]), np.empty(len(lines), np.int32)
    own_largest = np.full((len(names), 2), _NONE, np.int32)
    _fill(
        lines["entry"].to_numpy(writable=True),
        lines["amount"].to_numpy(writable=True),
        parties,
        others,
        own_largest,
    )
    other = pl.Series(others).replace(_NONE, None)
    return lines.with_columns(
        party=names.cast(lines["party"].dtype).gather(pl.Series(parties).replace(_NONE, None)),
        contra_account=lines["account"].gather(other),
        contra_class=pl.coalesce("contra_class", lines["account_class"].gather(other)),
    )


@kernel
def _fill(
    entries: NDArray[np.uint32],
    amounts: NDArray[np.int64],
    parties: NDArray[np.int32],
    others: NDArray[np.int32],
    own_largest: NDArray[np.int32],
) -> None:
    """Fill in `parties`, and put the position of each line's other side in `others`.

    `own_largest` holds the position of each party's largest credit and debit. One before `start` is an
    earlier entry's.
    """
    start = 0
    while start < len(entries):
        end, debit, credit, sole, is_mixed = start, _NONE, _NONE, _NONE, False
        while end < len(entries) and entries[end] == entries[start]:
            amount, party = amounts[end], parties[end]
            if amount > 0 and (debit == _NONE or amount >= amounts[debit]):
                debit = end
            if amount < 0 and (credit == _NONE or amount <= amounts[credit]):
                credit = end
            if party != _NONE:
                is_mixed |= sole != _NONE and sole != party
                sole, held = party, own_largest[party, int(amount > 0)]
                if held < start or abs(amount) >= abs(amounts[held]):
                    own_largest[party, int(amount > 0)] = end
            end += 1
        for line in range(start, end):
            others[line] = credit if amounts[line] > 0 else debit
            if not is_mixed:
                parties[line] = sole
            elif parties[line] != _NONE:
                own = own_largest[parties[line], int(amounts[line] < 0)]
                # In a batch of receipts, a customer's small discount is not the other side of its payment.
                if own >= start and 2 * abs(amounts[own]) >= abs(amounts[line]):
                    others[line] = own
        start = end
