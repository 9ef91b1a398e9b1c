"""Each transaction against its own past: what came before it, and how its amount compares."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.encoding.encoded import order_steps
from ledgertrace.encoding.flows import CREDITED, DEBITED, FLOWS, SIDES, touching
from ledgertrace.encoding.transactions import transactions
from ledgertrace.flows.codes import day_numbers, enum_codes, enum_names
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.matcher import sort_order
from ledgertrace.models.arrays import Ints, Mask, look_up, run_starts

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
    that says more. That is where a balance can build up unsettled, or else the one used less. A `stream` is
    an owner's transactions of one flow.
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
    party, credit, debit = (enum_codes(made[name]) for name in ("party", "credit", "debit"))
    size = len(enum_names(made["debit"])) + 1
    uses = np.bincount(credit + 1, minlength=size) + np.bincount(debit + 1, minlength=size)
    uses[0] = 2 * len(made) + 1
    holds = np.isin(SIDES, _HOLDING)
    lead = (holds[CREDITED] * 1 - holds[DEBITED])[flow]
    account = np.where((lead > 0) | ((lead == 0) & (uses[credit + 1] < uses[debit + 1])), credit, debit)
    owner = np.where(party >= 0, party, len(enum_names(made["party"])) + 1 + account)

    in_streams, stream = sort_order(keys := owner.astype(np.int64) * len(FLOWS) + flow), np.empty_like(flow)
    starts = run_starts(keys[in_streams])
    stream[in_streams] = np.repeat(np.arange(len(starts), dtype=np.int32), np.diff(starts, append=len(flow)))
    change = np.diff(amount[in_streams], prepend=0)
    moves = np.where(change > 0, np.int8(HIGHER), np.where(change < 0, np.int8(LOWER), np.int8(SAME)))
    moves[starts] = FIRST
    earlier = np.roll(moves, 1)
    earlier[starts] = FIRST
    move, last_move = np.empty((2, len(made)), np.int8)
    move[in_streams], last_move[in_streams] = moves, earlier
    wait = np.empty_like(day)
    wait[in_streams] = np.diff(day[in_streams], prepend=day[:1])
    repeats = _repeats(owner, flow, amount, day)
    return PastSteps(owner, account, stream, move, last_move, wait, repeats)


def _repeats(owner: Ints, flow: Ints, amount: Ints, day: Ints) -> Mask:
    """Mark the second of two equal sums, and payments of a fixed price that outnumber its bills."""
    occurs = np.bincount(flow) > 0
    flow_count, rank = int(occurs.sum()), (np.cumsum(occurs) - 1).take(flow)
    bits = 63 - len(owner).bit_length() - flow_count.bit_length()

    def key(owners: Ints, amounts: Ints) -> Ints:
        # A hash of owner and amount, cut short so that it packs beside a flow and a position for sorting.
        mixed = (amounts * 0x1E3779B97F4A7C15 + owners) * 0x3F58476D1CE4E5B9
        return np.asarray((mixed >> (64 - bits)) & (2**bits - 1))

    keys = key(owner, amount)
    order = sort_order(packed := keys * flow_count + rank)
    keys = (packed := packed.take(order)) // flow_count
    sums, kinds = run_starts(keys), run_starts(packed)
    count = np.diff(kinds, append=len(order))
    kinds, count = kinds[count > 1], count[count > 1]
    others = np.diff(sums, append=len(order))[np.searchsorted(sums, kinds, side="right") - 1] - count
    first, second = order[kinds], order[kinds + 1]
    twice = (count == 2) & (day[second] - day[first] <= _REPEATED_WITHIN) & (amount[first] == amount[second])
    halves = look_up(keys, key(owner[second[twice]], 2 * amount[second[twice]]))[1]
    repeats = np.zeros(len(order), np.bool_)
    repeats[second[twice][~halves]] = True
    surplus = np.where(touching("cash")[flow[first]] & (3 * others >= count), count - others, 0)
    for start, length, extra in np.column_stack([kinds, count, surplus])[surplus > _EDGE_SURPLUS].tolist():
        own = order[start : start + length]
        repeats[own[1:][np.argsort(np.diff(day[own]), kind="stable")[:extra]]] = True  # the soonest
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
