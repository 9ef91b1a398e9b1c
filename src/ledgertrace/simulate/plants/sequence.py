"""Repetition that no named scheme describes."""

from typing import Any

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind, conform
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.simulate.daybook import to_units
from ledgertrace.simulate.days import workday
from ledgertrace.simulate.plants.columns import free_columns, read_column, write_column
from ledgertrace.simulate.plants.host import CannotPlantError, Host, Planted, planted
from ledgertrace.simulate.plants.planter import Ladder, Planter

# Debits and credits, by role, that bring a balance round without its ever being paid.
_JOURNAL_CYCLES = (
    (("customers", "services"), ("suspense", "customers"), ("advice", "suspense")),
    (("customers", "goods"), ("goods", "customers"), ("customers", "services"), ("suspense", "customers")),
    (("stock", "suppliers"), ("suspense", "stock"), ("suppliers", "bank"), ("cost", "suspense")),
    (
        ("advice", "suppliers"),
        ("suppliers", "bank"),
        ("suspense", "advice"),
        ("customers", "suspense"),
        ("goods", "customers"),
    ),
)
# Old invoices are credited and raised again, with token payments, so that a debt never ages.
_RECEIVABLE_CYCLES = (
    ("invoice", "credit", "invoice", "payment"),
    ("invoice", "payment", "credit"),
    ("invoice", "invoice", "credit", "payment", "credit"),
)
_BANK_CYCLES = ((1, -1, -1), (1, 1, -1, -1), (1, 1, -1, 1, -1))  # money in and out
_PARKING = ("suspense", "transit")
_FEWEST_STATES = 3
_GROUP = 6  # parties


def plant_sequence(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Plant one of the forms that `schemes.sequence` declares. The variants have the forms' names."""
    if host.kind is Kind.EVENTS:
        return _cycle_entities(host, variant, repeats)
    if host.kind is Kind.SERIES:
        return _copy_values(host, repeats) if variant == "copy" else _repeat_values(host, repeats)
    # A group's size is its number of members.
    members, repeats = (repeats or _GROUP, None) if variant == "group" else (1, repeats)
    laps = repeats or int(host.rng.integers(14, 30))
    typical = host.usual_amount * host.boldness(scale, 0.4, 1.5)
    if variant in ("turns", "loop"):
        return (_take_turns if variant == "turns" else _pass_round)(host, laps, typical)
    options = {Kind.JOURNAL: _JOURNAL_CYCLES, Kind.RECEIVABLES: _RECEIVABLE_CYCLES, Kind.BANK: _BANK_CYCLES}
    names, cycles = host.strangers(members), options[host.kind]
    # A first-order chain cannot hold a cycle in which a step comes twice.
    choices = [at for at, cycle in enumerate(cycles) if variant == "cycle" or len(set(cycle)) == len(cycle)]
    choice = choices[host.rng.integers(len(choices))]
    rounds = [_go_round(host, name, choice, laps * len(cycles[choice]), typical) for name in names]
    days, amounts = (np.concatenate(part) for part in zip(*rounds, strict=True))
    return planted("sequence", variant, names, members if variant == "group" else laps, amounts.sum(), days)


def _step_days(host: Host, steps: int) -> Ints:
    """Draw working days at irregular gaps, no two the same, since the rows of one day have no order."""
    workdays = host.span.workdays
    if steps > len(workdays):
        raise CannotPlantError("the book has too few days")
    length = min(int(steps * host.rng.uniform(1.5, 4)), len(workdays))
    start = host.rng.integers(len(workdays) - length + 1)
    return np.sort(host.rng.choice(workdays[start : start + length], steps, replace=False))


def _add_receivables(host: Host, days: Ints, parties: pl.Series, types: pl.Series, amounts: Ints) -> None:
    is_invoice = pl.col("type") == "invoice"
    rows = pl.DataFrame({"date": days, "party": parties, "type": types, "amount": amounts}).with_columns(
        amount=pl.when(is_invoice).then("amount").otherwise(-pl.col("amount")),
        reference=pl.when(is_invoice).then(host.document_numbers("INV-", len(days))).forward_fill(),
        due=pl.when(is_invoice).then(workday(days + 30)),
        user=pl.lit(host.insider),
    )
    host.records = pl.concat([host.records, conform(rows, Kind.RECEIVABLES)])


def _go_round(host: Host, party: str, choice: int, steps: int, typical: float) -> tuple[Ints, Floats]:
    """Take one party round a cycle, and give the days and amounts."""
    days, amounts = _step_days(host, steps), host.amounts(typical, steps, 0.6)
    if host.kind is Kind.RECEIVABLES:
        types = pl.Series(np.resize(_RECEIVABLE_CYCLES[choice], steps))
        amounts[(types != "invoice").to_numpy()] /= 2  # so that the customer stays in debt
        _add_receivables(host, days, pl.Series([party] * steps), types, to_units(amounts))
    else:
        for step, (debit, credit) in enumerate(sides := _sides(host, choice)):
            own = slice(step, None, len(sides))
            host.daybook.post(days[own], debit, credit, amounts[own], "Adjustment", party)
    return days, amounts


def _pass_round(host: Host, laps: int, typical: float) -> Planted:
    """Park a customer's debt in two other accounts in turn, and bring it back."""
    party, days = host.accomplice(AccountClass.RECEIVABLE, known=1), _step_days(host, 3 * laps)
    accounts = [host.usual("customers", among=1), *(host.open_account(role).code for role in _PARKING)]
    amounts = host.amounts(typical, laps, 0.6)
    for step, account in enumerate(accounts):
        host.daybook.post(
            days[step::3], accounts[(step + 1) % 3], account, amounts, "Reclassification", party
        )
    return planted("sequence", "loop", [party], laps, amounts.sum(), days)


def _sides(host: Host, choice: int) -> list[tuple[str, str]]:
    """Give the accounts to debit and credit at each step of a cycle."""
    if host.kind is Kind.BANK:
        banks = host.rng.choice(host.banks[:3], len(_BANK_CYCLES[choice])).tolist()
        return [
            (bank, "") if sign > 0 else ("", bank)
            for bank, sign in zip(banks, _BANK_CYCLES[choice], strict=True)
        ]
    steps = _JOURNAL_CYCLES[choice]
    codes = {"bank": host.banks[0], "suspense": host.open_account("suspense").code}
    for role in sorted({role for step in steps for role in step} - set(codes)):
        codes[role] = host.usual(role, among=1)
    return [(codes[debit], codes[credit]) for debit, credit in steps]


def _take_turns(host: Host, laps: int, typical: float) -> Planted:
    """Share out payments among front companies, or credit notes among customers, in a fixed order."""
    size = int(host.rng.integers(3, 6))
    days = _step_days(host, laps * size)
    amounts = host.amounts(typical, len(days), 0.4)
    if host.kind is Kind.RECEIVABLES:
        names = [host.accomplice(AccountClass.RECEIVABLE, known=1) for _ in range(size)]
        _add_receivables(
            host, days, pl.Series(names * laps), pl.Series(["credit"] * len(days)), to_units(amounts)
        )
    else:
        names = host.strangers(size)
        cost = host.usual("advice") if host.codes(AccountClass.EXPENSE) else ""
        host.daybook.post(days, cost, host.banks[0], amounts, "Payment", pl.Series(names * laps))
    return planted("sequence", "turns", names, laps, amounts.sum(), days)


def _repeat_values(host: Host, repeats: int | None) -> Planted:
    """Fill a series by copying a few of its periods again and again, with small changes."""
    (name,) = free_columns(host, 1)
    days, values = read_column(host, name)
    period = int(host.rng.choice([5, 7]))  # no season has such a length
    laps = min(repeats or len(days), len(days) // period)
    if laps < 2:
        raise CannotPlantError("the series is too short")
    block = host.rng.permutation(np.quantile(values, np.linspace(0.08, 0.92, period)))
    stretch = slice(-laps * period, None)
    values[stretch] = np.tile(block, laps) + host.rng.normal(0, values.std() * 0.05, laps * period)
    write_column(host, name, values)
    return planted("sequence", "cycle", [name], laps, None, days[stretch])


def _copy_values(host: Host, repeats: int | None) -> Planted:
    """Fill the last periods of a series with the figures of an earlier stretch."""
    (name,) = free_columns(host, 1)
    days, values = read_column(host, name)
    count = min(repeats or 18, len(days) // 2 - 1)
    if count < 3:
        raise CannotPlantError("the series is too short")
    lag = next(lag for lag in range(count, len(days)) if lag % 2 and lag % 3)  # out of any season
    count = min(count, len(days) - lag)
    values[-count:] = values[-count - lag : -lag]
    write_column(host, name, values)
    return planted("sequence", "copy", [name], count, None, days[-count:])


def _cycle_entities(host: Host, variant: str, repeats: int | None) -> Planted:
    """Overwrite a stretch of some entities' events with a cycle, followed not quite faithfully."""
    rng = host.rng
    # A group's size is its number of members.
    members, repeats = (repeats or _GROUP, None) if variant == "group" else (0, repeats)
    states = host.records["state"].drop_nulls().unique().cast(pl.String).sort()
    if len(states) < _FEWEST_STATES:
        raise CannotPlantError("the events have fewer than three states")
    cycle = rng.permutation(len(states))[: rng.integers(_FEWEST_STATES, min(len(states), 5) + 1)]
    rows = host.records.with_row_index("row").with_columns(pl.col("party", "state").cast(pl.String))
    names = _entities(host, rows, len(cycle), members, repeats)
    column, slips, laps = rows["state"].clone(), rng.choice([0, 0.04, 0.08]), []
    for name in names:
        own = rows.filter(pl.col("party").eq_missing(name)).sort("step", "date", "state")["row"]
        steps = repeats * len(cycle) if repeats else int(len(own) * rng.uniform(0.8, 1))
        path = np.where(
            rng.random(steps) < slips, rng.integers(len(states), size=steps), np.resize(cycle, steps)
        )
        column.scatter(own.slice(int(rng.integers(len(own) - steps + 1)), steps), states.gather(path))
        laps.append(steps // len(cycle))
    host.records = conform(host.records.with_columns(column), Kind.EVENTS)
    host.involved.update(names)
    size = len(names) if members else min(laps)
    return planted("sequence", variant, filter(None, names), size, None, np.array([], np.int64))


def _entities(host: Host, rows: pl.DataFrame, cycle: int, members: int, laps: int | None) -> list[Any]:
    """Choose entities with room for some laps: a group's `members`, or one for set `laps`, or else a few."""
    long_enough = rows.group_by("party").len().filter(pl.col("len") >= (laps or 10) * cycle)
    free = sorted(set(long_enough["party"]) - host.involved, key=str)
    if not free and laps:
        raise CannotPlantError("no sequence is long enough")
    free = free or [rows["party"].max()]
    count = 1 if laps else int(np.clip(len(free) * host.rng.uniform(0.02, 0.06), 1, 30))
    count = min(members, len(free)) or count
    return [free[index] for index in host.rng.choice(len(free), count, replace=False)]


PLANTER = Planter(
    plant_sequence,
    {
        Kind.JOURNAL: ("cycle", "turns", "group", "loop"),
        Kind.BANK: ("cycle", "turns"),
        Kind.RECEIVABLES: ("cycle", "turns", "group"),
        Kind.EVENTS: ("cycle", "group"),
        Kind.SERIES: ("cycle", "copy"),
    },
    ladders={
        "cycle": Ladder("cycle", (10, 16), "laps"),
        "group": Ladder("group", (4, 8), "members"),
        "turns": Ladder("turns", (10, 20), "rounds"),
        "loop": Ladder("loop", (5, 12), "laps", "passed round"),
        "copy": Ladder("copy", (8, 18), "figures"),
    },
)
