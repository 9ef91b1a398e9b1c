"""A seeded sample of the focus list's rows, with the statement that lets another auditor draw it again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

import numpy as np
import polars as pl

from ledgertrace.books.money import spell, to_decimal
from ledgertrace.errors import InputError
from ledgertrace.evidence.focus.items import FocusItem
from ledgertrace.flows.ledger import Ledger
from ledgertrace.models.arrays import Floats, Ints, whole_number
from ledgertrace.wording import counted

SamplingMethod = Literal["monetary-unit", "random"]

_SCHEMA = pl.Schema(
    {
        **{"subject": pl.String(), "kind": pl.String(), "date": pl.Date(), "amount": pl.Int64()},
        **dict.fromkeys(("currency", "party", "reference", "memo", "file", "sheet"), pl.String()),
        "line": pl.UInt32(),
    }
)


@dataclass(frozen=True)
class FocusSample:
    """Rows to vouch, and how they were chosen.

    `rows` has `subject`, `kind`, `date`, `amount` (in `money.UNIT`, and positive), `currency`, `party`,
    `reference`, `memo`, `file`, `sheet`, `line`, and `selection`, which says why the row is in the sample.
    """

    size: int
    seed: int
    method: SamplingMethod
    population_count: int
    population_amount: Decimal
    statement: str
    rows: pl.DataFrame = field(repr=False, compare=False)


def draw_sample(
    focus: Sequence[FocusItem], size: int = 25, seed: int = 0, method: SamplingMethod = "monetary-unit"
) -> FocusSample:
    """Draw rows from some items of the focus list. The same items, size and seed give the same rows.

    `monetary-unit` takes every row as large as the sampling interval, and the rest systematically from a
    random start, with chances in proportion to their amounts. `random` gives each row the same chance, and
    is used wherever the rows hold no money or several currencies.
    """
    size, seed = whole_number("size", size, 1), whole_number("seed", seed)
    if method not in ("monetary-unit", "random"):
        raise InputError(f"method must be 'monetary-unit' or 'random', not {method!r}.")
    rows, random = _population(focus), np.random.default_rng(seed)
    amounts, one_currency = rows["amount"].to_numpy().astype(np.float64), rows["currency"].n_unique() == 1
    if np.count_nonzero(amounts) < min(size, len(rows)) or not one_currency:
        method = "random"
    if size >= len(rows):
        chosen, reasons, how = np.arange(len(rows)), ["Whole population"] * len(rows), "All were taken."
    elif method == "random":
        chosen, reasons = np.sort(random.choice(len(rows), size, replace=False)), ["Random"] * size
        how = f"{size:,} were drawn at random without replacement, with seed {seed}."
    else:
        chosen, reasons, how = _by_monetary_unit(amounts, size, random.random(), seed)
    total = sum(rows["amount"].to_list()) if one_currency else 0
    statement = (
        f"The population is the {counted(len(rows), 'row')} of {counted(len(focus), 'item')} on the focus "
        f"list{f', worth {spell(total)}' if total else ''}, in the order of that list and then of date. "
        f"{how} The list is not representative, so the results cannot be projected to the whole ledger."
    )
    sample = rows[chosen].with_columns(selection=pl.Series(reasons, dtype=pl.String))
    return FocusSample(len(chosen), seed, method, len(rows), to_decimal(total), statement, sample)


def _population(focus: Sequence[FocusItem]) -> pl.DataFrame:
    """List each row once, under the first item that cites it."""
    parts = [pl.DataFrame(schema=_SCHEMA)]
    seen: dict[Ledger, set[int]] = defaultdict(set)
    for item in focus:
        ids = set(item.ids) - seen[item.ledger]
        seen[item.ledger] |= ids
        rows = item.ledger.rows(ids).with_columns(
            subject=pl.lit(item.name), kind=pl.lit(item.kind), currency=pl.lit(item.ledger.currency)
        )
        columns = {name: pl.col(name) if name in rows.columns else pl.lit(None) for name in _SCHEMA}
        rows = rows.with_columns(**columns).select(*_SCHEMA).cast(_SCHEMA)
        parts.append(rows.sort("date", maintain_order=True))
    return pl.concat(parts).with_columns(pl.col("amount").abs().fill_null(0))


def _by_monetary_unit(amounts: Floats, size: int, start: float, seed: int) -> tuple[Ints, list[str], str]:
    # Taking out the largest rows shortens the interval, which can make more rows as large as it.
    ranked = np.argsort(-amounts, kind="stable")
    intervals = np.cumsum(amounts[ranked][::-1])[::-1][:size] / np.arange(size, 0, -1)
    certain = int(np.argmax(np.append(amounts[ranked[:size]] < intervals, True)))
    rest, interval = np.sort(ranked[certain:]), intervals[min(certain, size - 1)]
    points = (start + np.arange(size - certain)) * interval
    drawn = rest[np.searchsorted(np.cumsum(amounts[rest]), points, side="right").clip(max=len(rest) - 1)]
    chosen = np.sort(np.concatenate([ranked[:certain], drawn]))
    reasons = np.where(np.isin(chosen, drawn), "Monetary unit", "At least the interval").tolist()
    how = (
        f"The sampling interval is {spell(round(interval, -2))}. Rows at least that large were all taken: "
        f"{certain:,}. The other {len(drawn):,} were selected by monetary unit, from a random start of "
        f"{spell(round(start * interval, -2))}, drawn with seed {seed}."
    )
    return chosen, reasons, how
