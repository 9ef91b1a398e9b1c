"""Journal lines to postings: what each entry did, for each party that it names."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.schemes.codes import day_numbers, name_codes

Indices = NDArray[np.int64]


def summarise_entries(journal: pl.DataFrame) -> pl.DataFrame:
    """Reduce each entry to its main debit and main credit, once for each party that it names.

    The columns are `key` (the entry), `date`, `party`, and for each of `debit` and `credit` the positive
    amount, `_account` and `_class`. Lines are netted by account first. Lines with no party belong to the
    entry's party if it has just one; in a batch of several they supply the other side of each party's
    posting, at that party's amount, with `own_debit` or `own_credit` false. A side that the entry lacks
    is null.
    """
    party, _ = name_codes(journal["party"])
    account, _ = name_codes(journal["account"])
    entry = journal["entry_id"].to_numpy()
    party = _inherit_party(entry, party)
    group = entry.astype(np.int64) * (int(party.max(initial=0)) + 2) + (party + 1)

    # Net the lines of each (entry, party, account). One line stands for each such leg.
    order = np.argsort(group * (int(account.max(initial=0)) + 2) + (account + 1), kind="stable")
    starts = np.flatnonzero(_changes(group[order]) | _changes(account[order]))
    net = np.add.reduceat(journal["amount"].to_numpy()[order], starts)
    day = np.minimum.reduceat(day_numbers(journal["date"])[order], starts)
    line = order[starts]
    group_starts, entry_starts = _changes(group[line]), _changes(entry[line])
    del order, starts, group

    first_leg = np.flatnonzero(group_starts)
    entry_of_group = np.cumsum(entry_starts)[first_leg] - 1
    is_batch = np.bincount(entry_of_group)[entry_of_group] > 1
    own = {side: _largest(net * sign, group_starts) for side, sign in (("debit", 1), ("credit", -1))}
    keep = ((own["debit"] >= 0) | (own["credit"] >= 0)) & ~(is_batch & (party[line[first_leg]] < 0))

    columns = {
        "key": pl.Series(entry[line[first_leg]]),
        "date": pl.Series(np.minimum.reduceat(day, first_leg)).cast(pl.Date),
        "party": _party_names(journal["party"], party, line[first_leg]),
    }
    for side, other, sign in (("debit", "credit", 1), ("credit", "debit", -1)):
        leg = np.where(own[side] >= 0, own[side], _largest(net * sign, entry_starts)[entry_of_group])
        absent = np.flatnonzero(leg < 0)
        source = pl.Series(line[leg]).scatter(absent, None)
        amount = np.abs(net[np.where(own[side] >= 0, own[side], own[other])])
        columns[f"own_{side}"] = pl.Series(own[side] >= 0)
        columns[side] = pl.Series(amount).scatter(absent, None)
        columns[f"{side}_account"] = journal["account"].gather(source)
        columns[f"{side}_class"] = journal["account_class"].gather(source)
    return pl.DataFrame(columns).filter(keep)


def _changes(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Mark the first element of each run of equal values."""
    marks = np.ones(len(values), dtype=np.bool_)
    marks[1:] = values[1:] != values[:-1]
    return marks


def _inherit_party(entry: NDArray[np.uint32], party: NDArray[np.int32]) -> NDArray[np.int32]:
    """Give unnamed lines the party of their entry, where it names exactly one."""
    entries = int(entry.max(initial=0)) + 1
    highest = np.full(entries, -1, dtype=np.int32)
    np.maximum.at(highest, entry, party)
    inherited = highest[entry]
    highest[entry[(party >= 0) & (party != inherited)]] = -1
    return np.where(party < 0, highest[entry], party)


def _largest(values: Indices, starts: NDArray[np.bool_]) -> Indices:
    """Find the largest positive value of each run, or -1. Ties go to the first, in account order."""
    run = np.cumsum(starts, dtype=np.int32) - 1
    peaks = np.maximum.reduceat(values, np.flatnonzero(starts))
    winners = np.flatnonzero((values == peaks[run]) & (values > 0))[::-1]
    found = np.full(len(peaks), -1, dtype=np.int64)
    found[run[winners]] = winners
    return found


def _party_names(column: pl.Series, codes: NDArray[np.int32], lines: Indices) -> pl.Series:
    """Spell out the party codes of some lines, inherited ones included."""
    names = column.drop_nulls().unique().sort().extend_constant(None, 1)
    return names.gather(codes[lines] % len(names))
