"""A loan is booked as revenue, and its repayments as a cost."""

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.books.money import UNIT
from ledgertrace.flows.codes import day_numbers
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.simulate.days import workday
from ledgertrace.simulate.plants.host import CannotPlantError, Host, Planted, planted
from ledgertrace.simulate.plants.planter import Ladder, Planter

_FACTORS = (1.28, 1.47)  # repayments over the lump
_SHARES = (0.08, 0.2)  # of sales, where the funder takes a share
_FEWEST_DEBITS = 3
_VARIANTS = ("daily", "weekly", "affiliate", "stacked", "renewed", "percentage")


def plant_cash_advance(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Plant one of the variants in `PLANTER`. `repeats` counts the repayments of one advance."""
    if variant in ("percentage", "withheld"):
        return _share_of_sales(host, variant, repeats, scale)
    rng, workdays = host.rng, host.span.workdays
    weekly = variant == "weekly" or (variant != "daily" and rng.random() < 0.3)
    step = 5 if weekly else 1
    advances = int(rng.integers(2, 4)) if variant == "stacked" else 2 if variant == "renewed" else 1
    wanted = repeats or int(rng.integers(16, 36) if weekly else rng.integers(60, 150))
    # A stacked advance starts a third of the way through the one before, and a renewal two thirds.
    thirds = 2 if variant == "renewed" else 1
    debits = min(wanted, int((len(workdays) - 10) / step / (1 + (advances - 1) * thirds / 3)))
    if debits < _FEWEST_DEBITS:
        raise CannotPlantError("the book is too short to hold the repayments")
    stagger = debits * step * thirds // 3
    start = int(rng.integers(len(workdays) - 8 - debits * step - stagger * (advances - 1)))

    parties, total, days, owed = list[str](), 0.0, [], 0.0
    for advance in range(advances):
        funder = parties[-1] if owed else host.strangers(1)[0]
        sender = host.accomplice(AccountClass.RECEIVABLE, known=0.3) if variant == "affiliate" else funder
        face = _round(host.usual_amount * debits * step * host.boldness(scale, 0.1, 0.35) + 2 * owed)
        ahead = workdays[start + advance * stagger :]
        paid = _debit_days(host, ahead, step, debits)
        lump, debit = round(face - owed, 2), face * rng.uniform(*_FACTORS) / debits
        if variant == "renewed" and not advance:
            # The renewal pays off what is left, and only the rest of it reaches the bank.
            paid = paid[paid <= ahead[stagger]]
            owed = debit * (debits - len(paid))
        _borrow(host, sender, funder, lump, int(ahead[0]), paid, np.full(len(paid), debit))
        days.append(np.append(paid, ahead[0]))
        parties += [sender, funder]
        total += lump
    dates = np.concatenate(days)
    return planted("cash-advance", variant, parties, len(dates) - advances, total, dates)


def _debit_days(host: Host, workdays: Ints, step: int, count: int) -> Ints:
    """Take a debit on every `step`th working day, from a few days in. A holiday moves the rest along."""
    due = workdays[host.rng.integers(1, 6) :: step]
    holidays = min(len(due) - count, int(count * host.rng.choice([0, 0.03, 0.06])))
    return np.sort(host.rng.choice(due[: count + holidays], count, replace=False))


def _round(amount: float) -> float:
    """Round to three significant figures."""
    return float(np.round(amount, 2 - int(np.log10(amount))))


def _borrow(host: Host, sender: str, funder: str, lump: float, day: int, paid: Ints, debits: Floats) -> None:
    """Post one lump and its debits. A few may bounce, and be taken again."""
    bank, cost, book = host.banks[0], host.usual("fees"), host.daybook
    book.post(day, bank, host.usual("goods", among=2), lump, "Wire", sender, via="wire")
    book.post(paid, cost, bank, debits, "Direct debit", funder)
    bounced = (host.rng.random(len(paid)) < host.rng.choice([0, 0.04])) & (paid < host.span.last - 7)
    if bounced.any():
        book.post(workday(paid[bounced], 1), bank, cost, debits[bounced], "Returned debit", funder)
        book.post(workday(paid[bounced], 2), cost, bank, debits[bounced], "Direct debit", funder)


def _share_of_sales(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Repay a share of each day's receipts by debit, or have a card processor keep a share of its payouts."""
    rng, span = host.rng, host.span
    receipts = host.records.filter(pl.col("amount") > 0, pl.col("account").is_in(host.banks))
    if variant == "withheld":
        days = span.workdays[:-1]
        takings = host.amounts(host.usual_amount, len(days), 0.3)
    else:
        dated = receipts.filter(pl.col("date").to_physical().is_between(span.first, span.last - 4))
        daily = dated.group_by("date").agg(pl.sum("amount")).sort("date")
        days, takings = day_numbers(daily["date"]).astype(np.int64), daily["amount"].to_numpy() / UNIT
    count = min(repeats or int(rng.integers(60, 150)), (len(days) - 5) * 2 // 3)
    if count < _FEWEST_DEBITS:
        raise CannotPlantError("the book has too few days with takings to hold the repayments")
    start = int(rng.integers(5, len(days) - count + 1))
    spell, factor, funder = slice(start, start + count), rng.uniform(*_FACTORS), host.strangers(1)[0]
    lump = _round(max(takings[spell].sum() * min(host.boldness(scale, *_SHARES), 0.5) / factor, 1))
    repaid, funded = np.zeros(len(days)), int(workday(days[start]))
    repaid[spell] = takings[spell] * lump * factor / takings[spell].sum()
    if variant == "withheld":
        _borrow(host, funder, funder, lump, funded, days[:0], repaid[:0])
        _take_cards(host, days, takings, repaid, gross=not _books_payouts_as_sales(host, receipts))
    else:
        _borrow(host, funder, funder, lump, funded, workday(days[spell], 1), repaid[spell])
    return planted("cash-advance", variant, [funder], count, lump, np.append(workday(days[spell], 1), funded))


def _books_payouts_as_sales(host: Host, receipts: pl.DataFrame) -> bool:
    """Tell whether the firm has a daily payer, and books whatever that pays as sales, with no fee."""
    payers = receipts.drop_nulls("party").group_by("party").agg(days=pl.col("date").n_unique())
    daily = host.records.join(
        payers.filter(2 * pl.col("days") > len(host.span.workdays)), on="party", how="semi"
    )
    return set(daily["account_class"].unique()) == {AccountClass.CASH, AccountClass.REVENUE}


def _take_cards(host: Host, days: Ints, sales: Floats, kept: Floats, *, gross: bool) -> None:
    """Post new card sales for the processor to keep a share of, booked as the firm books its others."""
    book, processor, revenue = host.daybook, host.strangers(1)[0], host.usual("goods", among=2)
    paid, charges = workday(days, 1), np.round(0.026 * sales + kept, 2)
    if not gross:
        book.post(paid, host.banks[0], revenue, sales - charges, "Receipt", processor)
        return
    cards = host.open_account("suspense").code
    book.post(days, cards, revenue, sales, "Card sales", processor)
    entries = book.post(paid, host.banks[0], cards, sales - charges, "Receipt", processor)
    book.post(paid, host.usual("fees"), cards, charges, "Receipt", processor, entries=entries)


_LUMP = "advanced"
PLANTER = Planter(
    plant_cash_advance,
    # A statement shows the payouts, but not the sales that they are a share of.
    {Kind.JOURNAL: (*_VARIANTS, "withheld"), Kind.BANK: _VARIANTS},
    ladders={
        "fixed": Ladder("daily", (30, 120), "debits", _LUMP),
        "weekly": Ladder("weekly", (8, 26), "debits", _LUMP),
        "percentage": Ladder("percentage", (30, 120), "debits", _LUMP),
        "withheld": Ladder("withheld", (40, 120), "payouts", _LUMP),
        "renewed": Ladder("renewed", (30, 90), "debits", _LUMP),
        "affiliate": Ladder("affiliate", (30, 120), "debits", _LUMP),
    },
    together=2,
)
