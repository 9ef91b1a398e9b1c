"""Books are dressed for each reporting date."""

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.simulate.days import workday
from ledgertrace.simulate.plants.columns import free_columns, read_column, write_column
from ledgertrace.simulate.plants.host import CannotPlantError, Host, NoPlaceToHideError, Planted, planted
from ledgertrace.simulate.plants.planter import Ladder, Planter
from ledgertrace.simulate.plants.smoothing import profit_of

_FEWEST_DATES = 2
_FEWEST_FOR_RESERVE = 4


def plant_period_end(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Dress the last `repeats` quarter ends, or month ends if the book has too few."""
    # What is undone after the date cannot be seen at the book's last one.
    room = {"stuffing": 20, "bill-and-hold": 60}.get(variant, 0)
    ends, months = (
        days[days <= host.span.last - room] for days in (host.span.quarter_ends, host.span.month_ends)
    )
    if len(ends) < _FEWEST_DATES or (len(ends) < (repeats or 0) and variant == "rotation"):
        ends = months
    if len(ends) < _FEWEST_DATES:
        raise CannotPlantError("the book holds fewer than two reporting dates")
    ends = ends[-repeats:] if repeats else ends
    if host.kind is Kind.SERIES:
        return (_rotate_balances if variant == "rotation" else _raise_balance)(host, ends, scale)
    if variant == "raid":
        return _raid(host, ends, scale)
    size = host.usual_amount * host.boldness(scale, 10, 60) * host.rng.uniform(0.7, 1.3)
    return _FORMS[variant](host, ends, size)


def _helpers(host: Host, dates: int) -> int:
    """Decide how many third parties take turns, so that most of them serve more than once."""
    return 2 if dates < 6 else int(host.rng.integers(2, 4))


def _around(host: Host, ends: Ints) -> tuple[Ints, Ints]:
    """Draw a working day shortly before each date, and one shortly after."""
    before = workday(ends + 1, -host.rng.integers(1, 6, len(ends)))
    return before, workday(ends + 1, host.rng.integers(1, 6, len(ends)))


def _rotate(host: Host, ends: Ints, size: float) -> Planted:
    """Lend to third parties, who lend on to the related party, so that it can repay over the date."""
    rng, book, bank, count = host.rng, host.daybook, host.banks[0], len(ends)
    (related,) = host.strangers(1)
    helpers = [host.accomplice(AccountClass.RECEIVABLE, known=0.3) for _ in range(_helpers(host, count))]
    helper = pl.Series(helpers).gather(np.arange(count) % len(helpers))
    owed, notes = host.usual("affiliates", among=1), host.open_account("notes").code
    debt = np.round(size * np.cumprod(1 + rng.choice([0, 0.15]) * rng.random(count)), 2)
    before, after = _around(host, ends)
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


def _repo(host: Host, ends: Ints, size: float) -> Planted:
    """Sell stock or goods to a lender just before each date, and buy them back with interest."""
    rng, book, bank = host.rng, host.daybook, host.banks[0]
    lenders = [host.accomplice(AccountClass.RECEIVABLE, known=0.3) for _ in range(1 + (len(ends) > 5))]
    lender = pl.Series(lenders).gather(np.arange(len(ends)) % len(lenders))
    amounts, (before, after) = host.amounts(size, len(ends), 0.25), _around(host, ends)
    stock = host.usual("stock", among=1)
    sold, bought = (stock, stock) if rng.random() < 0.5 else (host.usual("goods"), host.usual("cost"))
    book.post(before, bank, sold, amounts, "Receipt", lender, via="wire")
    book.post(after, bought, bank, amounts * rng.uniform(1.001, 1.03), "Payment", lender, via="wire")
    days = np.minimum(np.concatenate([before, after]), host.span.last)
    return planted("period-end", "repo", lenders, len(ends), amounts.max(), days)


def _push_sales(host: Host, ends: Ints, size: float) -> tuple[pl.Series, Ints, Floats, pl.Series | None]:
    """Bill some busy customers just before each date. Give the names, days, amounts and numbers."""
    bills = host.records.filter(pl.col("amount") > 0, account_class=AccountClass.RECEIVABLE.value)
    busiest = bills.drop_nulls("party").group_by(pl.col("party").cast(pl.String)).len()
    names = [
        name
        for name in busiest.sort("len", "party", descending=True)["party"][:12]
        if name not in host.involved
    ]
    if not names:
        if bills.is_empty() and host.codes(AccountClass.REVENUE):
            raise NoPlaceToHideError("the business makes no sales on credit")
        raise CannotPlantError("the journal does not name the customers")
    friends = host.rng.permutation(names)[: host.rng.integers(2, 5)].tolist()
    host.involved.update(friends)
    customers = pl.Series(friends * len(ends))
    days = _around(host, np.repeat(ends, len(friends)))[0]
    amounts = host.amounts(size / 2 / len(friends), len(days), 0.3)
    numbers = host.document_numbers("INV-", len(days)) if bills["reference"].is_not_null().any() else None
    debtors, goods = host.usual("customers", among=1), host.usual("goods", among=1)
    host.daybook.post(days, debtors, goods, amounts, "Invoice", customers, reference=numbers)
    return customers, days, amounts, numbers


def _stuff(host: Host, ends: Ints, size: float) -> Planted:
    """Take most of the goods back, under a credit note that may not name the invoice."""
    rng, book, debtors = host.rng, host.daybook, host.usual("customers", among=1)
    customers, days, amounts, numbers = _push_sales(host, ends, size)
    back = np.round(amounts * np.minimum(rng.uniform(0.6, 1.3, len(days)), 1), 2)
    credited, paid = (workday(days + rng.integers(*wait, len(days))) for wait in ((12, 45), (50, 80)))
    named = numbers if rng.random() < 0.5 else None
    book.post(credited, host.usual("returns"), debtors, back, "Credit note", customers, reference=named)
    book.post(paid, host.banks[0], debtors, amounts - back, "Receipt", customers, reference=numbers)
    return planted(
        "period-end", "stuffing", customers, len(ends), back[credited <= host.span.last].sum(), days
    )


def _hold(host: Host, ends: Ints, size: float) -> Planted:
    """Ship the goods months later. Only then is their cost booked, and do the customer's terms begin."""
    rng, book = host.rng, host.daybook
    customers, days, amounts, numbers = _push_sales(host, ends, size)
    shipped = workday(days + rng.integers(55, 90, len(days)))
    if host.codes(AccountClass.INVENTORY):
        stock, cost = host.usual("stock", among=1), host.usual("cost", among=1)
        book.post(shipped, cost, stock, amounts * 0.6, "Shipment", customers, reference=numbers)
    paid, debtors = workday(shipped + rng.integers(30, 55, len(days))), host.usual("customers", among=1)
    book.post(paid, host.banks[0], debtors, amounts, "Receipt", customers, reference=numbers)
    return planted("period-end", "bill-and-hold", customers, len(ends), amounts.sum(), days)


def _gaps(host: Host, ends: Ints, size: float, pieces: int) -> tuple[Ints, Floats]:
    """Split each period's growing gap to its target into entries, on or just before the date."""
    gaps = host.amounts(size, len(ends), 0.25) * np.geomspace(1, host.rng.uniform(1, 2.5), len(ends))
    amounts = np.round(np.repeat(gaps / pieces, pieces) * host.rng.uniform(0.7, 1.3, len(ends) * pieces), 2)
    return np.repeat(ends, pieces) - host.rng.integers(host.rng.choice([1, 3]), size=len(amounts)), amounts


def _accrue(host: Host, ends: Ints, size: float) -> Planted:
    """Accrue revenue that is never billed."""
    account, (days, amounts) = host.open_account("unbilled"), _gaps(host, ends, size, 1)
    host.daybook.post(days, account.code, host.usual("services", among=2), amounts, "Accrual")
    return planted("period-end", "accruals", [account.name], len(ends), amounts.sum(), days)


def _capitalise(host: Host, ends: Ints, size: float) -> Planted:
    """Move costs into assets, in scores of entries that are each too small to be looked at."""
    days, amounts = _gaps(host, ends, size, int(host.rng.integers(12, 40)))
    assets = [host.open_account("equipment") for _ in range(host.rng.integers(1, 4))]
    debits = pl.Series([asset.code for asset in assets]).gather(np.arange(len(days)) % len(assets))
    credits = pl.Series([host.usual("cost") for _ in range(3)]).gather(host.rng.integers(3, size=len(days)))
    host.daybook.post(days, debits, credits, amounts, "Adjustment")
    return planted("period-end", "top-side", [asset.name for asset in assets], len(ends), amounts.sum(), days)


def _raid(host: Host, ends: Ints, scale: float | None) -> Planted:
    """Put most of a good quarter's surplus into a reserve, and release it in a bad one."""
    quarters = host.span.quarter_ends
    if len(ends) < _FEWEST_FOR_RESERVE or not np.isin(ends, quarters).all():
        raise CannotPlantError("the journal holds fewer than four quarters")
    profit, time = profit_of(host, quarters)[-len(ends) :], np.arange(len(ends))
    target = np.polyval(np.polyfit(time, profit, 1), time) if len(ends) > 5 else profit.mean()
    held = (profit - target) * min(host.boldness(scale, 0.7, 1), 1) * host.rng.normal(1, 0.08, len(ends))
    reserve = host.open_account("reserve")
    host.daybook.post(ends, host.usual("cost"), reserve.code, held, "Adjustment")
    return planted("period-end", "raid", [reserve.name], len(ends), -held[held < 0].sum(), ends)


def _closing_figures(days: Ints, ends: Ints) -> Ints:
    """Give the positions of a series' last figures up to each reporting date."""
    at = np.unique(np.searchsorted(days, ends, side="right") - 1)
    return at[at >= 0]


def _rotate_balances(host: Host, ends: Ints, scale: float | None) -> Planted:
    """Move most of one balance to the others, in turn, on each reporting date."""
    related, *helpers = names = free_columns(host, 1 + _helpers(host, len(ends)), "balances")
    days, owed = read_column(host, related)
    at = _closing_figures(days, ends)
    # The hidden debt is large beside the ordinary balances, or there would be no point in hiding it.
    debt = round(float(np.median(owed)) * host.boldness(scale, 2, 5) * host.rng.uniform(0.8, 1.2), 2)
    owed += debt
    owed[at] -= debt
    write_column(host, related, owed)
    for turn, helper in enumerate(helpers):
        own_days, balance = read_column(host, helper)
        write_column(host, helper, balance + debt * np.isin(own_days, days[at[turn :: len(helpers)]]))
    return planted("period-end", "rotation", names, len(at), debt, days[at])


def _raise_balance(host: Host, ends: Ints, scale: float | None) -> Planted:
    """Add to one balance on each reporting date, and never take it off."""
    (name,) = free_columns(host, 1, "balances")
    days, balance = read_column(host, name)
    at, added = _closing_figures(days, ends), np.zeros(len(days))
    added[at] = host.amounts(float(np.median(balance)) * host.boldness(scale, 1.5, 3), len(at), 0.2)
    write_column(host, name, balance + np.cumsum(added))
    return planted("period-end", "accruals", [name], len(at), added.sum(), days[at])


_FORMS = {
    "rotation": _rotate,
    "accruals": _accrue,
    "repo": _repo,
    "stuffing": _stuff,
    "bill-and-hold": _hold,
    "top-side": _capitalise,
}
_DATES = "reporting dates"

PLANTER = Planter(
    plant_period_end,
    {Kind.JOURNAL: (*_FORMS, "raid"), Kind.SERIES: ("rotation", "accruals")},
    ladders={
        "parked-debt": Ladder("rotation", (4, 12), _DATES, "hidden at one date"),
        "repo": Ladder("repo", (4, 8), _DATES, "sold at one date"),
        "sales-reversed": Ladder("stuffing", (4, 8), _DATES, "returned"),
        "bill-and-hold": Ladder("bill-and-hold", (4, 8), _DATES, "billed early"),
        "unsettled-accruals": Ladder("accruals", (4, 12), _DATES, "accrued"),
        "top-side": Ladder("top-side", (4, 8), _DATES, "moved into assets"),
        "reserves": Ladder("raid", (4, 12), _DATES, "released"),
    },
    together=5,  # the next form, top-side, would add to the evidence for accruals
)
