"""Each transaction against its own past: what came before it, and how its amount compares."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.encoding.encoded import order_steps
from ledgertrace.encoding.flows import CREDITED, DEBITED, FLOWS, SIDES, touching
from ledgertrace.encoding.transactions import transactions
from ledgertrace.flows.codes import day_numbers, enum_codes, enum_names
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.models.arrays import Ints, Mask, look_up, runs
from ledgertrace.models.groups import sort_order

MOVES = ("the first", "higher than the last", "lower than the last", "the same as the last")
FIRST, HIGHER, LOWER, SAME = range(len(MOVES))
PEERS = ("Customers", "Suppliers", "Other names")
_HOLDING = ("inventory", "loan-asset", "debt", "accrual", "other-asset", "other-liability")
# A bill is paid twice within this many days: once from the invoice, and again from a reminder.
_REPEATED_WITHIN = 90
# The edges of a period leave this many more payments than bills of one price, quite honestly.
_EDGE_SURPLUS = 2


@dataclass(frozen=True)
class PastSteps:
    """Arrays that run beside `transactions`.

    A transaction's `owner` is its party or, numbered after the parties, its `account`: the one of its two
    that says more. A `stream` is an owner's transactions of one flow.
    """

    owner: Ints
    account: Ints
    stream: Ints
    move: Ints  # a position in MOVES, within the stream
    last_move: Ints
    wait: Ints  # days since the stream's transaction before
    is_repeat: Mask  # it pays or bills a sum for a second time


@view
def past_steps(ledger: Ledger) -> PastSteps:
    """Compare each transaction with those before it."""
    made = transactions(ledger)
    flow, amount, day = made["flow"].to_numpy(), made["amount"].to_numpy(), day_numbers(made["date"])
    party, account = enum_codes(made["party"]), _telling_account(made)
    owner = np.where(party >= 0, party, len(enum_names(made["party"])) + 1 + account)

    keys = owner.astype(np.int64) * len(FLOWS) + flow
    in_streams = sort_order(keys)
    starts, lengths = runs(keys[in_streams])
    change = np.diff(amount[in_streams], prepend=0)
    moves = np.where(change > 0, np.int8(HIGHER), np.where(change < 0, np.int8(LOWER), np.int8(SAME)))
    moves[starts] = FIRST
    last_moves = np.roll(moves, 1)
    last_moves[starts] = FIRST

    def in_date_order(values: Ints) -> Ints:
        restored = np.empty_like(values)
        restored[in_streams] = values
        return restored

    return PastSteps(
        owner=owner,
        account=account,
        stream=in_date_order(np.repeat(np.arange(len(starts), dtype=np.int32), lengths)),
        move=in_date_order(moves),
        last_move=in_date_order(last_moves),
        wait=in_date_order(np.diff(day[in_streams], prepend=day[:1])),
        is_repeat=_repeats(owner, flow, amount, day),
    )


def _telling_account(made: pl.DataFrame) -> Ints:
    """Choose one of each transaction's accounts: where a balance can build up, or else the one used less."""
    credit, debit = enum_codes(made["credit"]), enum_codes(made["debit"])
    size = len(enum_names(made["debit"])) + 1
    uses = np.bincount(credit + 1, minlength=size) + np.bincount(debit + 1, minlength=size)
    uses[0] = 2 * len(made) + 1  # so that a missing account is never the one used less
    holds, flow = np.isin(SIDES, _HOLDING), made["flow"].to_numpy()
    credit_holds, debit_holds = holds[CREDITED][flow], holds[DEBITED][flow]
    is_credit = np.where(credit_holds == debit_holds, uses[credit + 1] < uses[debit + 1], credit_holds)
    return np.where(is_credit, credit, debit)


def _repeats(owner: Ints, flow: Ints, amount: Ints, day: Ints) -> Mask:
    """Mark the second of two equal sums, and payments of a fixed price that outnumber its bills."""
    occurs = np.bincount(flow) > 0
    flow_count, flow_rank = int(occurs.sum()), (np.cumsum(occurs) - 1).take(flow)
    bits = 63 - len(owner).bit_length() - flow_count.bit_length()

    def hashed(owners: Ints, amounts: Ints) -> Ints:
        # It is cut short so that it packs beside a flow and a position, and one sort will do.
        mixed = (amounts * 0x1E3779B97F4A7C15 + owners) * 0x3F58476D1CE4E5B9
        return np.asarray((mixed >> (64 - bits)) & (2**bits - 1))

    # A group is one owner's transactions of one amount and flow. Only those of two or more matter.
    groups = hashed(owner, amount) * flow_count + flow_rank
    order = sort_order(groups)
    groups = groups.take(order)
    starts, count = runs(groups)
    starts, count = starts[count > 1], count[count > 1]
    first, second = order[starts], order[starts + 1]
    sums = groups // flow_count
    repeats = np.zeros(len(order), np.bool_)

    is_pair = (count == 2) & (day[second] - day[first] <= _REPEATED_WITHIN)
    again = second[is_pair & (amount[first] == amount[second])]
    # Two equal instalments add up to a sum that their owner has too.
    is_instalment = look_up(sums, hashed(owner[again], 2 * amount[again]))[1]
    repeats[again[~is_instalment]] = True

    # The same sum in the owner's other flows is what the payments settle.
    bills = sums.searchsorted(sums[starts], "right") - sums.searchsorted(sums[starts]) - count
    surplus = np.where(touching("cash")[flow[first]] & (3 * bills >= count), count - bills, 0)
    for start, length, extra in np.column_stack([starts, count, surplus])[surplus > _EDGE_SURPLUS].tolist():
        own = order[start : start + length]
        soonest = np.argsort(np.diff(day[own]), kind="stable")[:extra]
        repeats[own[1:][soonest]] = True
    return repeats


@view
def behaviour(ledger: Ledger) -> pl.DataFrame:
    """Give each party's transactions in order, with the `state` of each and the party's `peers`, in words.

    The other columns are `id`, `date`, `amount`, `party`, `user` and `account`.
    """
    made, past = transactions(ledger), past_steps(ledger)
    flow = made["flow"].to_numpy()
    used, state = np.unique(flow * len(MOVES) + past.move, return_inverse=True)
    states = [f"{FLOWS[code // len(MOVES)]}, {MOVES[code % len(MOVES)]}" for code in used.tolist()]
    sells = touching("receivable", "revenue") | (np.array(FLOWS) == "deposit")
    buys = touching("payable", "expense", "inventory") | (np.array(FLOWS) == "withdrawal")
    side = np.select([sells, buys], [0, 1], 2)[flow]
    counts = np.bincount(past.owner * 3 + side, minlength=3 * (past.owner.max(initial=0) + 1))
    accounts = enum_names(made["debit"]).cast(made["debit"].dtype)
    return made.select(
        *("id", "date", "amount", "party", "user"),
        account=accounts.gather(pl.Series(past.account).replace(-1, None)),
        state=pl.Series(states, dtype=pl.Enum(states)).gather(state),
        peers=pl.Series(PEERS, dtype=pl.Enum(PEERS)).gather(counts.reshape(-1, 3).argmax(axis=1)[past.owner]),
    )[order_steps(past.owner, day_numbers(made["date"]), made["id"].to_numpy(), ledger.engagement.seed)]
