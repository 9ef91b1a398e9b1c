"""Group a journal's lines into entries, under the finest key at which they balance."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
import polars as pl

Flags = npt.NDArray[np.bool_]

# Keys for lines that an entry number does not group, finest first. Each is tried on the lines that the keys
# before it left unbalanced. None depends on the order of the rows.
_CONTENT_KEYS = (
    ("journal", "date", "reference"),
    ("journal", "reference"),
    ("journal", "date", "party", "memo", "size"),
    ("journal", "date", "party", "memo"),
    ("date", "party", "size"),
    ("date", "party"),
    ("date", "memo", "size"),
    ("date", "size"),
    ("date", "memo"),
    ("journal", "date"),
    ("date",),
)
_WORDS = r"\p{Ll}{2}( |$)"


def number_entries(lines: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """Give each line its `entry_id`, and tell whether its entry balances.

    Lines that balance under no key keep their number, or stand alone.
    """
    if "reference" not in lines.columns and "cheque" in lines.columns:
        lines = lines.rename({"cheque": "reference"})
    name = "entry" if "entry" in lines.columns else "run"
    ids = np.zeros(lines.height, dtype=np.uint32)
    rest, count = lines.with_row_index("row"), 0
    if name in lines.columns:
        # Numbers restart by year or by journal, so the date is part of the key where it can be.
        ids, is_balanced = _groups(lines, ("journal", "year", name, "date"))
        is_open = ~is_balanced | lines[name].is_null().to_numpy()
        if not is_open.any():
            return pl.Series(ids), pl.Series(is_balanced)
        count, rest = int(ids.max()) + 1, rest.filter(is_open)
        groups, is_balanced = _groups(rest, ("year", name))
        is_numbered = rest[name].is_not_null().to_numpy()
        rows = rest["row"].to_numpy()
        ids[rows] = np.where(is_balanced, count + groups, ids[rows])
        count += len(rows)
        # A number that only one line has may be the number of the line.
        is_alone = np.bincount(groups)[groups] == 1
        # And one in words may be a label, which an entry's lines need not share.
        is_label = rest[name].cast(pl.String).str.contains(_WORDS).fill_null(False).to_numpy()
        rest = rest.filter(~is_numbered | ((is_alone | is_label) & ~is_balanced))
    ids[rest["row"].to_numpy()] = count + np.arange(rest.height)
    count += rest.height
    for key in _CONTENT_KEYS:
        if rest.is_empty() or ("reference" in key and "reference" not in rest.columns):
            continue
        groups, is_balanced = _groups(rest.with_columns(size=pl.col("amount").abs()), key)
        if "reference" in key:
            is_balanced &= rest["reference"].is_not_null().to_numpy()
        ids[rest["row"].to_numpy()[is_balanced]] = count + groups[is_balanced]
        count, rest = count + rest.height, rest.filter(~is_balanced)
    is_used = np.zeros(count, dtype=bool)
    is_used[ids] = True
    sums = np.zeros(count, dtype=np.int64)
    np.add.at(sums, ids, lines["amount"].to_numpy())
    return pl.Series((np.cumsum(is_used, dtype=np.uint32) - 1)[ids]), pl.Series((sums == 0)[ids])


def _groups(lines: pl.DataFrame, key: Sequence[str]) -> tuple[npt.NDArray[np.uint32], Flags]:
    """Number the groups of lines that share a key, and tell for each line whether its group balances."""
    hashes = lines.select(name for name in ("company", *key) if name in lines.columns).hash_rows().to_numpy()
    is_start = np.append(True, hashes[1:] != hashes[:-1])
    firsts = pl.Series(hashes[is_start])
    del hashes
    groups = np.cumsum(is_start, dtype=np.uint32) - np.uint32(1)
    if firsts.n_unique() < len(firsts):  # the lines of some group are not together
        groups = (firsts.rank("dense") - 1).to_numpy()[groups]
    sums = np.zeros(len(firsts), dtype=np.int64)
    np.add.at(sums, groups, lines["amount"].to_numpy())
    return groups, (sums == 0)[groups]
