"""Invoices, and the many honest ways in which customers pay them."""

from enum import IntEnum

import numpy as np
import polars as pl

from ledgertrace.books.money import UNIT
from ledgertrace.flows.codes import month_numbers
from ledgertrace.models.arrays import Ints
from ledgertrace.simulate.daybook import to_units
from ledgertrace.simulate.days import month_start, workday
from ledgertrace.simulate.honest.firm import WARM_UP_DAYS, Firm, next_run, numbered


class Habit(IntEnum):
    """How a customer pays."""

    EACH = 0  # every invoice on its own
    RUNS = 1  # all that is due, in one receipt
    SLOW = 2
    INSTALMENTS = 3
    DISTRESSED = 4  # round sums on account, later and later
    DISPUTES = 5  # often short; the rest is paid later or credited
    SUBSCRIPTION = 6  # one fixed price a month
    SUBSIDIARY = 7  # its parent pays for the whole group
    LOCKBOX = 8  # posted weekly, in one alphabetical batch


_HABIT_SHARES = np.array([30, 28, 8, 5, 4, 6, 7, 6, 6])
_GROUP_SIZE = 3
_BATCH_SIZE = 12
_CLERKS = 4


def sell(firm: Firm, invoices: int, customers: int, *, part_payments: bool = True) -> pl.DataFrame:
    """Draw a receivables ledger, warm-up included, with `payer_id` and `receipt_id` on its payments."""
    people = _customers(firm, customers)
    bills = _invoices(firm, people, invoices)
    settled = _settlements(firm, bills, part_payments)
    is_payment = pl.col("type") == "payment"
    ledger = pl.concat([bills.with_columns(type=pl.lit("invoice")), settled], how="diagonal")
    receipt = pl.col("date").cast(pl.Int64) * customers + pl.col("payer_id")
    return ledger.select(
        "date",
        "party",
        "amount",
        "type",
        "reference",
        "customer",
        due=pl.when(pl.col("type") == "invoice").then("due"),
        payer=pl.when(is_payment).then("payer"),
        payer_id="payer_id",
        receipt_id=pl.when(is_payment).then(receipt).rank("dense"),
        user=pl.when(pl.col("type") == "invoice").then(pl.lit("billing")).otherwise("clerk"),
    )


def _customers(firm: Firm, count: int) -> pl.DataFrame:
    rng = firm.rng
    habit = rng.choice(len(Habit), count, p=rng.dirichlet(_HABIT_SHARES))
    names = firm.names(count)
    payer = np.arange(count)
    alphabetical = names.arg_sort().to_numpy()
    for members, size in (
        (np.flatnonzero(habit == Habit.SUBSIDIARY), _GROUP_SIZE),
        (alphabetical[habit[alphabetical] == Habit.LOCKBOX], _BATCH_SIZE),
    ):
        payer[members] = members[np.arange(len(members)) // size * size]
    in_runs = np.isin(habit, [Habit.RUNS, Habit.SUBSIDIARY])
    cycle = np.select([in_runs, habit == Habit.LOCKBOX], [rng.choice([7, 7, 14, 28], count), 7], 1)
    slow = np.isin(habit, [Habit.SLOW, Habit.DISTRESSED])
    # Desks are shared out either by the alphabet or at random.
    desk = (
        np.argsort(alphabetical) * _CLERKS // count if firm.chance(0.5) else rng.integers(_CLERKS, size=count)
    )
    return pl.DataFrame(
        {
            "customer": np.arange(count),
            "party": names,
            "habit": habit,
            "payer_id": payer,
            "payer": names.gather(np.where(habit == Habit.LOCKBOX, np.arange(count), payer)),
            "price": firm.sums(1, count, spread=0.7),
            "terms": rng.choice([14, 30, 30, 30, 45, 60], count),
            "late": rng.normal(2, 6, count) + slow * rng.uniform(15, 45, count),
            "jitter": rng.uniform(1, 6, count) * (1 + 2 * slow),
            "cycle": cycle[payer],
            "phase": rng.integers(28, size=count)[payer],
            "clerk": numbered("ar", desk[payer] + 1),
        }
    )


def _invoices(firm: Firm, people: pl.DataFrame, count: int) -> pl.DataFrame:
    rng = firm.rng
    subscribes = people["habit"].to_numpy() == Habit.SUBSCRIPTION
    weight = rng.lognormal(0, rng.uniform(0.6, 1.1), len(people)) * np.where(subscribes, 1e-9, 1)
    buyer = rng.choice(len(people), count, p=weight / weight.sum())
    amount = people["price"].to_numpy()[buyer] * rng.lognormal(0, rng.uniform(0.4, 0.9), count)
    # Some firms sell from a price list, so that unrelated invoices are often equal.
    listed = rng.random(count) < rng.choice([0, 0.05, 0.3])
    step = 10 ** np.floor(np.log10(firm.price)) / 4
    amount = np.where(listed, np.ceil(amount / step) * step, amount)

    months = np.arange(*month_numbers([firm.span.first - WARM_UP_DAYS, firm.span.last + 1]))
    subscriber = np.repeat(np.flatnonzero(subscribes), len(months))
    renewal = workday(np.resize(month_start(months), len(subscriber)) + subscriber % 2 * 14)
    plan = firm.sums(0.5, 3).round()[subscriber % 3]

    day = np.concatenate([firm.trading_days(count), renewal])
    order = np.argsort(day, kind="stable")
    return people[np.concatenate([buyer, subscriber])[order]].with_columns(
        date=day[order],
        due=pl.col("terms") + pl.Series(day[order]),
        amount=to_units(np.concatenate([amount, plan])[order] + 0.005),
        reference=numbered("INV-", firm.first_document + np.arange(len(day))),
    )


def _pay_days(firm: Firm, bills: pl.DataFrame) -> Ints:
    issued, habit = bills["date"].to_numpy(), bills["habit"].to_numpy()
    decline = (habit == Habit.DISTRESSED) * (issued - issued.min()) * 0.12
    noise = firm.rng.standard_t(5, len(bills)) * bills["jitter"].to_numpy()
    wanted = bills["due"].to_numpy() + bills["late"].to_numpy() + decline + noise
    days = np.maximum(wanted, issued + 2).astype(np.int64)
    return next_run(days, bills["cycle"].to_numpy(), bills["phase"].to_numpy())


def _settlements(firm: Firm, bills: pl.DataFrame, part_payments: bool) -> pl.DataFrame:
    """Settle each invoice with a first payment, and with later payments or a credit for what is held back."""
    rng, count = firm.rng, len(bills)
    bills = bills.with_columns(date=_pay_days(firm, bills), type=pl.lit("payment"))
    if not part_payments:
        return bills.with_columns(amount=-pl.col("amount"))
    habit, amount, day = (bills[name].to_numpy() for name in ("habit", "amount", "date"))
    disputed = rng.random(count) < np.where(habit == Habit.DISPUTES, 0.35, 0.02)
    withheld = to_units(amount / UNIT * rng.uniform(0.02, 0.4, count)) * disputed
    parts = np.where(habit == Habit.INSTALMENTS, 2 + bills["customer"].to_numpy() % 2, 1)
    instalment = to_units((amount - withheld) / UNIT / parts)
    gap = 14 + 16 * (bills["phase"].to_numpy() % 2)
    later = [
        bills.with_columns(
            amount=withheld,
            date=workday(day + rng.integers(5, 50, count)),
            type=pl.Series(["payment", "credit"]).gather(rng.integers(2, size=count)),
        ),
        *(bills.with_columns(amount=instalment * (parts > n), date=workday(day + gap * n)) for n in (1, 2)),
    ]
    first = bills.with_columns(amount=amount - withheld - instalment * (parts - 1))
    distressed = pl.col("habit") == Habit.DISTRESSED.value
    rows = [first.filter(~distressed), _round_sums(firm, first.filter(distressed))]
    rows += [frame.filter(pl.col("amount") > 0) for frame in later]
    return pl.concat(rows).filter(pl.col("amount") > 0).with_columns(amount=-pl.col("amount"))


def _round_sums(firm: Firm, payments: pl.DataFrame) -> pl.DataFrame:
    """Pay round sums on account: what one receipt leaves open, the customer's next receipt settles."""
    step = int(10 ** np.floor(np.log10(firm.price / 3))) * UNIT
    left = pl.min_horizontal(pl.col("amount").cum_sum().over("customer") % step, "amount")
    ordered = payments.sort("date", maintain_order=True)
    carried = ordered.with_columns(amount=left, date=pl.col("date").shift(-1).over("customer"))
    return pl.concat([ordered.with_columns(amount=pl.col("amount") - left), carried.drop_nulls("date")])


def post_sales(firm: Firm, ledger: pl.DataFrame) -> None:
    """Post a receivables ledger to the daybook."""
    rng, book, debtors = firm.rng, firm.daybook, firm["customers"]
    customers = int(ledger["customer"].to_numpy().max()) + 1
    invoices, payments, credits = (ledger.filter(type=kind) for kind in ("invoice", "payment", "credit"))

    day, gross = invoices["date"].to_numpy(), invoices["amount"].to_numpy() / UNIT
    party, reference = invoices["party"], invoices["reference"]
    is_service = rng.random(len(day)) < rng.beta(0.5, 0.8, customers)[invoices["customer"].to_numpy()]
    revenue = pl.Series([firm["goods"], firm["services"]]).gather(is_service.astype(np.int64))
    tax = np.round(gross * firm.tax_rate / (1 + firm.tax_rate), 2)
    cost = (gross - tax) * rng.uniform(0.45, 0.7, len(day)) * ~is_service * firm.keeps_stock
    entries = book.open_entries(len(day))
    for debit, credit, amounts in (
        (debtors, revenue, gross - tax),
        (debtors, firm["tax"], tax),
        (firm["cost"], firm["stock"], cost),
    ):
        if amounts.any():
            book.post(day, debit, credit, amounts, "Invoice", party, reference=reference, entries=entries)

    receipt, payer = payments["receipt_id"].to_numpy(), payments["payer_id"]
    book.post(
        payments["date"].to_numpy(),
        firm.bank_of_each(customers).gather(payer),
        debtors,
        -payments["amount"].to_numpy() / UNIT,
        "Receipt",
        payments["party"],
        via=pl.Series(["cheque", "ach"]).gather(rng.integers(2, size=customers)).gather(payer),
        payer=payments["payer"],
        reference=payments["reference"],
        entries=book.open_entries(int(receipt.max(initial=0)) + 1)[receipt],
    )
    day, amounts = credits["date"].to_numpy(), -credits["amount"].to_numpy() / UNIT
    book.post(
        day,
        firm["returns"],
        debtors,
        amounts,
        "Credit note",
        credits["party"],
        reference=credits["reference"],
    )
