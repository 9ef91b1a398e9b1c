"""Books of money as sequences: by account class, by flow, by timing or by any column."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ledgertrace.encoding.encoded import Encoded, order_steps
from ledgertrace.encoding.flows import DEBITED, FLOWS, OUTSIDE, SIDES
from ledgertrace.encoding.transactions import flow_codes, is_activity, transactions
from ledgertrace.flows.calendar import calendars
from ledgertrace.flows.codes import day_numbers, enum_codes, enum_names, name_codes
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.models.arrays import Ints

TIMINGS = ("ordinary day", "weekend", "month end", "period end", "period start")
# Entries that dress up a period are dated this few days from its end, and undone as soon after.
NEAR_DAYS = 4
BLANK = "(blank)"

_ORDER = "Each {}'s steps are in order of date, and in a random order within a day."


def timings(ledger: Ledger, days: Ints) -> Ints:
    """Give each day's place in the calendar, as a position in `TIMINGS`. A period is usually a quarter."""
    if not len(days):
        return days
    span = np.arange(days.min(), days.max() + 1)
    month_ends = (span.astype("M8[D]").astype("M8[M]") + 1).astype("M8[D]").astype(np.int64) - 1
    left = since = np.full(len(span), NEAR_DAYS + 1)
    for calendar in calendars(ledger)[:1]:
        left = calendar.days_left(span)
        since = span - np.append(-(2**30), calendar.days)[calendar.period_of(span)]
    places = {  # in order of precedence
        "period end": left < NEAR_DAYS,
        "period start": since <= NEAR_DAYS,
        "month end": span == month_ends,
        "weekend": ~np.is_busday(span.astype("M8[D]")),
    }
    return np.asarray(np.select(list(places.values()), list(map(TIMINGS.index, places)))[days - span[0]])


@view
def party_order(ledger: Ledger) -> Ints:
    """Give the positions of the transactions that name a party, in order of party and then of time."""
    made = transactions(ledger)
    party = enum_codes(made["party"])
    order = order_steps(party, day_numbers(made["date"]), made["id"].to_numpy(), ledger.engagement.seed)
    return order[made["party"].null_count() :].astype(np.int32)


def encode_money(ledger: Ledger, states: str, by: str) -> Encoded:
    """Give a sequence for each party, user or account. `states` names an encoding, or a column.

    An account has a step for each of its lines, and a party or a user one for each transaction.
    """
    if by == "account":
        lines = ledger.movements.filter(is_activity(ledger))
        steps = lines.select("id", "date", pl.col("amount").abs(), "account", flow=flow_codes(lines))
    else:
        steps = transactions(ledger)
    order = party_order(ledger) if by == "party" else None
    if order is None:
        steps = steps.drop_nulls(by)
    owners, names = (
        (enum_codes(steps[by]), enum_names(steps[by]).to_list()) if by != "user" else name_codes(steps[by])
    )
    state, labels, meaning = _states(ledger, steps, states, by)
    steps = steps.select("id", "date", "amount", owner=owners, state=state)
    return Encoded.of(ledger, steps, names, labels, f"A state is {meaning}. {_ORDER.format(by)}", order)


@view
def party_flows(ledger: Ledger) -> Encoded:
    """Give each party's transactions as flows."""
    return encode_money(ledger, "flow", "party")


def _states(ledger: Ledger, steps: pl.DataFrame, states: str, by: str) -> tuple[Ints, Sequence[str], str]:
    flow = steps["flow"].to_numpy()
    if states == "flow":
        return flow, FLOWS, "the kind of a transaction, from the classes of the accounts credited and debited"
    if states == "timing":
        return timings(ledger, day_numbers(steps["date"])), TIMINGS, "a transaction's place in the calendar"
    if states == "account-class" and by != "account":
        return DEBITED[flow], SIDES, "the class of the account debited, which is where the money went"
    if states == "account-class":
        other = enum_codes(ledger.movements["contra_class"].gather(steps["id"])) % len(SIDES)
        other = np.where(other == SIDES.index(OUTSIDE), DEBITED[flow], other)  # money in, or out
        return other, SIDES, "the class of the account on the other side"
    if states == "account_name":
        column = ledger.movements["account"].gather(steps["id"]).cast(pl.String).replace(ledger.account_names)
    elif states in ledger.movements.columns:
        column = ledger.movements[states].gather(steps["id"])
    else:
        records = steps.select("id").join(ledger.rows(steps["id"].to_numpy()), on="id", maintain_order="left")
        column = records[states] if states in records.columns else pl.repeat(None, len(steps), eager=True)
    state, labels = name_codes(column.cast(pl.String).fill_null(BLANK).cast(pl.Categorical))
    return state, labels, f"a transaction's {states}"
