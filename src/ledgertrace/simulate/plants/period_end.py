"""Books are dressed for each reporting date."""

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.simulate.days import Ints, workday
from ledgertrace.simulate.plants.columns import free_columns, read_column, write_column
from ledgertrace.simulate.plants.host import CannotPlantError, Host, Planted, planted
from ledgertrace.simulate.plants.planter import Planter

_FEWEST_DATES = 2


def plant_period_end(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Park a related party's debt with third parties (`rotation`), or raise `accruals` that never settle."""
    ends = host.span.quarter_ends
    if len(ends) < max(repeats or 0, _FEWEST_DATES):
        ends = host.span.month_ends
    if len(ends) < _FEWEST_DATES:
        raise CannotPlantError("the book holds fewer than two reporting dates")
    ends = ends[-repeats:] if repeats else ends
    if host.kind is Kind.SERIES:
        return _rotate_balances(host, ends, scale)
    size = host.usual_amount * host.boldness(scale, 10, 60) * host.rng.uniform(0.7, 1.3)
    return _rotate(host, ends, size) if variant == "rotation" else _accrue(host, ends, size)


def _helpers(host: Host, dates: int) -> int:
    """Decide how many third parties take turns, so that most of them serve more than once."""
    return 2 if dates < 6 else int(host.rng.integers(2, 4))


def _rotate(host: Host, ends: Ints, size: float) -> Planted:
    rng, book, bank, count = host.rng, host.daybook, host.banks[0], len(ends)
    (related,) = host.strangers(1)
    helpers = [host.accomplice(AccountClass.RECEIVABLE, known=0.3) for _ in range(_helpers(host, count))]
    helper = pl.Series(helpers).gather(np.arange(count) % len(helpers))
    owed, notes = host.usual("affiliates", among=1), host.open_account("notes").code
    debt = np.round(size * np.cumprod(1 + rng.choice([0, 0.15]) * rng.random(count)), 2)
    before = workday(ends + 1, -rng.integers(1, 6, count))
    after = workday(ends + 1, rng.integers(1, 6, count))
    lent = np.maximum(workday(ends - rng.integers(20, 80, count)), host.span.first)
    fee = np.round(debt * rng.choice([0, 0.001]), 2)

    book.post(lent, owed, bank, np.diff(debt, prepend=0), "Wire", related, via="wire")
    book.post(workday(before, -rng.integers(2)), notes, bank, debt, "Wire", helper, via="wire")
    book.post(before, bank, owed, debt, "Wire", related, via="wire")
    book.post(after, owed, bank, debt, "Wire", related, via="wire")
    unwound = workday(after, rng.integers(2))
    entries = book.post(unwound, bank, notes, debt, "Wire", helper, via="wire")
    book.post(unwound, bank, host.usual("yield"), fee, "Wire", helper, via="wire", entries=entries)
    days = np.minimum(np.concatenate([before, after]), host.span.last)
    return planted("period-end", "rotation", [related, *helpers], count, debt.max(), days)


def _accrue(host: Host, ends: Ints, size: float) -> Planted:
    """Close each period's gap to its target with one entry, or with many small ones."""
    rng, account = host.rng, host.open_account("unbilled")
    pieces = int(rng.choice([1, 1, 4, 12]))
    gaps = host.amounts(size, len(ends), 0.25) * np.geomspace(1, rng.uniform(1, 2.5), len(ends))
    amounts = np.round(np.repeat(gaps / pieces, pieces) * rng.uniform(0.7, 1.3, len(ends) * pieces), 2)
    days = np.repeat(ends, pieces) - rng.integers(rng.choice([1, 3]), size=len(amounts))
    host.daybook.post(days, account.code, host.usual("services", among=2), amounts, "Accrual")
    return planted("period-end", "accruals", [account.name], len(ends), amounts.sum(), days)


def _rotate_balances(host: Host, ends: Ints, scale: float | None) -> Planted:
    """Move most of one balance to the others, in turn, on each reporting date."""
    related, *helpers = names = free_columns(host, 1 + _helpers(host, len(ends)))
    days, owed = read_column(host, related)
    if owed.min() < 0:
        raise CannotPlantError("the series are not balances")
    at = np.unique(np.searchsorted(days, ends, side="right") - 1)
    at = at[at >= 0]
    # The hidden debt is large beside the ordinary balances, or there would be no point in hiding it.
    debt = round(float(np.median(owed)) * host.boldness(scale, 2, 5) * host.rng.uniform(0.8, 1.2), 2)
    owed += debt
    owed[at] -= debt
    write_column(host, related, owed)
    for turn, helper in enumerate(helpers):
        own_days, balance = read_column(host, helper)
        write_column(host, helper, balance + debt * np.isin(own_days, days[at[turn :: len(helpers)]]))
    return planted("period-end", "rotation", names, len(at), debt, days[at])


PLANTER = Planter(
    plant_period_end, {Kind.JOURNAL: ("rotation", "accruals"), Kind.SERIES: ("rotation",)}, ladders={}
)
