"""Find the legs: traced between own accounts, passed through outsiders, or inferred."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ledgertrace.evidence.coupling import WorkingDays
from ledgertrace.flows.codes import enum_codes, integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.ordinary import explained
from ledgertrace.matching.ordinary.borrowing import BORROWING
from ledgertrace.matching.ordinary.treasury import OUTSIDE_TRADE
from ledgertrace.matching.transfers import bank_lines, describe, pair_legs, transfers, without
from ledgertrace.models.arrays import Ints, Mask
from ledgertrace.models.groups import Columns, group_numbers, sort_order, stacked, sums_by
from ledgertrace.schemes.kiting.inferred import Inference, infer_cheques
from ledgertrace.schemes.kiting.legs import INFERRED, OUTSIDE, TRACED, UNSEEN, Legs
from ledgertrace.schemes.kiting.priors import PRIORS

_COLUMNS = [
    *("id", "entry", "date", "cleared", "amount", "account", "party", "cheque"),
    *("contra_account", "contra_class"),
]
# Being booked as a loan is no excuse for a kited cheque.
_NO_EXCUSE = [BORROWING, "Loans made"]
# A bound on the work in a large book. A kite that is booked as trade is sought among the largest lines.
_LARGEST_LINES = 20_000


class _NamedLegs(NamedTuple):
    """Legs whose stops are not yet numbered. `columns` holds the other arrays of `Legs`."""

    sources: pl.Series
    targets: pl.Series
    columns: Columns


class TracedLedger(NamedTuple):
    """A ledger with its legs, and the evidence for those that were inferred."""

    ledger: Ledger
    calendar: WorkingDays
    legs: Legs
    inference: Inference


def find_legs(ledger: Ledger, calendar: WorkingDays) -> tuple[Legs, Inference]:
    """Gather the legs that no routine explains, in date order."""
    traced = transfers(ledger)
    loose = without(bank_lines(ledger)[_COLUMNS], traced)
    loose = loose.filter(pl.Series(~explained(ledger, _NO_EXCUSE)[loose["id"].to_numpy()]))
    # On a statement, a transfer that is sent back looks like a refund to a party with the account's name.
    is_routine = explained(ledger, [*_NO_EXCUSE, "Refunds"])[traced["paid"].to_numpy()]
    disguised = _disguised(ledger, loose)
    traced = pl.concat([traced.filter(pl.Series(~is_routine)), disguised])
    loose = without(loose, disguised).with_columns(date=pl.coalesce("cleared", "date"))
    outside, is_outside = _outside(loose)
    inference = infer_cheques(loose.filter(pl.Series(~is_outside)), traced, calendar)
    parts = [_between_accounts(traced, TRACED), outside]
    if inference.pairs.height:
        parts.append(_between_accounts(describe(ledger, inference.pairs), INFERRED))
    names = pl.concat([part.sources for part in parts] + [part.targets for part in parts])
    stops = names.unique().sort()
    sources, targets = np.split(integers(stops.search_sorted(names)), 2)
    legs = Legs(stops.to_list(), sources, targets, **stacked(*(part.columns for part in parts)))
    return legs[sort_order(legs.date, legs.received, legs.paid)], inference


def _between_accounts(moved: pl.DataFrame, way: int) -> _NamedLegs:
    columns: Columns = {
        name: integers(moved[name]) for name in ("amount", "paid", "received", "date", "debited")
    }
    columns |= {"is_dated": moved["float"].is_not_null().to_numpy(), "way": np.full(len(moved), way)}
    return _NamedLegs(moved["source"].cast(pl.String), moved["target"].cast(pl.String), columns)


def _disguised(ledger: Ledger, loose: pl.DataFrame) -> pl.DataFrame:
    """Trace cheques that the journal books as trade, which only their float gives away."""
    booked = loose.drop_nulls("contra_class")
    if booked.height > _LARGEST_LINES:
        sizes = np.abs(booked["amount"].to_numpy())
        booked = booked[np.sort(sort_order(sizes)[-_LARGEST_LINES:])]
    moved = describe(ledger, pair_legs(ledger, booked, sums=False))
    return moved.filter(pl.col("float") > 0) if moved.height else moved


def _outside(loose: pl.DataFrame) -> tuple[_NamedLegs, Mask]:
    """Take the dealings with any name, or else any ledger account, that pays in about as much as it gets.

    The second result marks them among the lines.
    """
    contra = pl.col("contra_class")
    lines = loose.with_row_index("at").filter(contra.is_null() | contra.is_in(OUTSIDE_TRADE))
    amounts, days = integers(lines["amount"]), integers(lines["date"])
    parties, accounts = enum_codes(lines["party"]), enum_codes(lines["contra_account"])
    by_cheque = (accounts < 0) & lines["cheque"].is_not_null().to_numpy()
    # A kite is flown with cheques, so those are never the drawings, whatever a name's wires add up to.
    is_circling = by_cheque | ~_is_drawing(
        amounts, days, parties, group_numbers(parties, accounts, by_cheque)
    )
    by_party = _is_two_way(amounts, np.where(is_circling, parties, -1))
    is_ledger_account = (
        is_circling & ~by_party & (lines["contra_class"] != "cash").fill_null(False).to_numpy()
    )
    chosen = by_party | _is_two_way(amounts, np.where(is_ledger_account, accounts, -1))
    lines = lines.with_columns(by_party=pl.Series(by_party))[np.flatnonzero(chosen)]
    own, party, account = (lines[name].cast(pl.String) for name in ("account", "party", "contra_account"))
    outsider = party.zip_with(lines["by_party"], account)
    if not (differs := outsider != own).all():
        lines, own, outsider = lines.filter(differs), own.filter(differs), outsider.filter(differs)
    amounts, ids, days = (integers(lines[name]) for name in ("amount", "id", "date"))
    is_in, is_outside = amounts > 0, np.zeros(len(loose), np.bool_)
    is_outside[lines["at"].to_numpy()] = True
    columns: Columns = {
        "amount": np.abs(amounts),
        "paid": np.where(is_in, UNSEEN, ids),
        "received": np.where(is_in, ids, UNSEEN),
        # The outsider banked the firm's cheque at least a day before it was paid.
        "date": np.where(is_in, days, days - 1),
        "debited": days,
        "is_dated": np.zeros(len(ids), np.bool_),
        "way": np.full(len(ids), OUTSIDE),
    }
    sources, targets = outsider.zip_with(pl.Series(is_in), own), own.zip_with(pl.Series(is_in), outsider)
    return _NamedLegs(sources, targets, columns), is_outside


def _is_two_way(amounts: Ints, keys: Ints) -> Mask:
    """Mark the lines of each key that often both pays and is paid, in like totals. A key of -1 is none."""
    groups, sides = group_numbers(keys), (amounts > 0, amounts < 0)
    often = np.minimum(*(sums_by(side, groups) for side in sides)) >= PRIORS.fewest_laps
    came, went = (sums_by(np.abs(amounts) * side, groups) for side in sides)
    return np.asarray((keys >= 0) & often & (2 * np.minimum(came, went) > np.maximum(came, went)))


def _is_drawing(amounts: Ints, days: Ints, parties: Ints, channels: Ints) -> Mask:
    """Mark what a name is paid apart from the circuit, as an owner draws the float that it creates.

    Such payments have a channel of their own: another ledger account, or wires among cheques. None of that
    money comes back that way, and without it the name is even, but for the sums in transit.
    """
    money_in, names = amounts.clip(0), group_numbers(parties)
    largest_day = np.zeros(len(amounts), np.int64)
    np.maximum.at(largest_day, names, sums_by(money_in, names, days))
    in_transit = 2 * largest_day[names]
    came, paid = sums_by(money_in, channels), sums_by(amounts - money_in, channels)
    is_circuit = (np.abs(came + paid) <= in_transit) & (came > in_transit)
    is_apart = (sums_by(is_circuit, names) > 0) | (np.abs(sums_by(amounts, names) - paid) <= in_transit)
    is_busy = sums_by(money_in, names) > 2 * in_transit
    return np.asarray((amounts < 0) & ~is_circuit & is_apart & is_busy & (parties >= 0))
