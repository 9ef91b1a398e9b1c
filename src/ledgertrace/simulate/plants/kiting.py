"""Cheques circle through own accounts, each deposited before it clears, in growing amounts."""

import numpy as np

from ledgertrace.books.book import Kind
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.simulate.daybook import Channel
from ledgertrace.simulate.days import workday
from ledgertrace.simulate.plants.host import CannotPlantError, Host, NoPlaceToHideError, Planted, planted
from ledgertrace.simulate.plants.planter import CASH_BOOKS, Ladder, Planter

_LARGEST_RING = 5
# For each concealed variant: how many of the firm's accounts are in the ring, and the ledger's role for a
# stop that is outside them.
_RINGS = {
    "odd-cheques": (2, None),
    "mixed-deposits": (2, None),
    "ach": (2, None),
    "missing-statement": (2, "suspense"),
    "one-statement": (1, "suspense"),
    "affiliate": (2, "affiliates"),
    "card": (1, "line"),
}


def plant_kite(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Plant one of the variants in `PLANTER`. `repeats` counts laps, or reporting dates."""
    if variant in ("ring", "pair"):
        return _in_the_open(host, variant, repeats, scale)
    if variant == "period-ends":
        return _over_period_ends(host, repeats, scale)
    return _concealed(host, variant, repeats, scale)


def _in_the_open(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Fly a kite between a `pair` of accounts, or round a `ring` of three to five if there are so many."""
    rng = host.rng
    free = _free_banks(host, 2)
    size = 2 if variant == "pair" else min(int(rng.integers(3, _LARGEST_RING + 1)), len(free))
    ring = rng.choice(free[: size + 1], size, replace=False).tolist()
    host.involved.update(ring)

    laps = repeats or int(rng.integers(10, 40))
    float_days = int(rng.integers(1, 5))
    # Either all of a lap's cheques are written at once, or each covers the one before as it clears.
    if rng.random() < 0.5:
        starts = host.schedule(laps, pace=rng.uniform(3, 9), room=12)
        days = workday(np.repeat(starts, size), rng.integers(2, size=laps * size))
    else:
        days = host.schedule(laps * size, pace=float_days * 1.4 + rng.uniform(0, 1), room=12)
    growth = np.geomspace(1, rng.uniform(1.8, 8), laps * size)
    amounts = growth * host.amounts(
        host.usual_amount * host.boldness(scale, 1, 4), laps * size, rng.choice([0.003, 0.02, 0.06])
    )
    if rng.random() < 0.3 and amounts.min() > 2000:
        amounts = amounts.round(-2)
    clears = workday(days, float_days + rng.integers(2, size=len(days)))
    if host.kind is Kind.JOURNAL and rng.random() < 0.4:
        clears = days  # one entry records both legs, so the journal does not show the float

    # A careful kiter splits some deposits into two cheques.
    split = rng.random(len(days)) < rng.choice([0, 0, 0.25])
    part = np.round(amounts * rng.uniform(0.3, 0.7, len(days)), 2) * split
    for stop, source in enumerate(ring):
        target, legs = ring[(stop + 1) % size], slice(stop, None, size)
        for cheques in (amounts - part, part):
            host.daybook.post(
                days[legs], target, source, cheques[legs], "Transfer", via="cheque", clears=clears[legs]
            )
    names = [host.accounts[code].name for code in ring]
    return planted("kiting", variant, names, laps, amounts.max(), np.concatenate([days, clears]))


def _free_banks(host: Host, fewest: int) -> list[str]:
    free = [bank for bank in host.banks if bank not in host.involved][:_LARGEST_RING]
    if len(host.banks) < fewest and host.kind is Kind.JOURNAL:
        raise NoPlaceToHideError("its ledger has only one bank account")
    if len(free) < fewest:
        raise CannotPlantError("the book has fewer than two bank accounts")
    return free


def _concealed(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Meet each cheque, as it clears, with a somewhat larger one that is drawn on the next account."""
    rng, (size, role) = host.rng, _RINGS[variant]
    free = _free_banks(host, 1 if role == "affiliates" else size)
    ring = free[:size]
    host.involved.update(ring)
    names = [host.accounts[code].name for code in ring]
    is_named = variant in ("affiliate", "card") or (size == 1 and host.kind is Kind.BANK)
    outsider = host.strangers(1)[0] if is_named else None
    if role:
        account = host.open_account(role)
        ring.append(account.code)
        # A statement cannot show that a name on every leg is not the firm's own.
        if host.kind is Kind.JOURNAL or (len(ring) > 2 and variant == "affiliate"):
            names.append(outsider or account.name)

    # Each bank takes its own time to present a cheque, and is sometimes a day late.
    hops = (repeats or int(rng.integers(15, 40))) * len(ring)
    usual = rng.integers(1, 3 if variant == "ach" else 4, len(ring))
    steps = np.r_[0, np.cumsum(np.resize(usual, hops) + (rng.random(hops) < 0.25))]
    workdays = host.span.workdays
    steps = steps[steps < len(workdays) - 1]
    calendar = workdays[steps + rng.integers(len(workdays) - steps[-1])]
    days, clears = calendar[:-1], calendar[1:]
    # What the firm spends or takes in between makes each sum a little larger or smaller than the last.
    growth = np.exp(np.cumsum(rng.normal(np.log(rng.uniform(2, 6)) / len(days), 0.06, len(days))))
    amounts = np.round(growth * host.usual_amount * host.boldness(scale, 2, 6), 2)
    for stop, target in enumerate(ring):
        legs = slice(stop, None, len(ring))
        source = ring[(stop + 1) % len(ring)]
        _hop(host, variant, source, target, days[legs], clears[legs], amounts[legs], outsider)
    return planted("kiting", variant, names, len(days) // len(ring), amounts.max(), calendar)


def _hop(
    host: Host,
    variant: str,
    source: str,
    target: str,
    days: Ints,
    clears: Ints,
    amounts: Floats,
    outsider: str | None,
) -> None:
    """Post all the cheques that go from one account of the ring to the next."""
    rng, book = host.rng, host.daybook
    via: Channel = "ach" if variant in ("ach", "affiliate", "card") else "cheque"
    if not {source, target} <= set(host.banks):
        # The books show only the firm's own side, on the day that its bank does.
        book.post(
            days if target in host.banks else clears, target, source, amounts, "Transfer", outsider, via=via
        )
    elif variant == "odd-cheques":
        transit = host.open_account("transit").code
        shares = rng.uniform(0.5, 1.5, (4, len(days)))
        shares *= np.arange(4)[:, None] < rng.integers(2, 5, len(days))  # two to four cheques in a deposit
        cheques = np.round(amounts * shares / shares.sum(0), 2)
        book.post(days, target, transit, cheques.sum(0), "Deposit", via=via)
        book.post(np.tile(clears, 4), transit, source, cheques.ravel(), "Transfer", via=via)
    elif variant == "mixed-deposits":
        transit, takings = host.open_account("transit").code, host.amounts(host.usual_amount, len(days), 0.6)
        entries = book.post(days, target, transit, amounts, "Deposit", via=via)
        book.post(days, target, host.usual("goods"), takings, "Deposit", via=via, entries=entries)
        book.post(clears, transit, source, amounts, "Transfer", via=via)
    else:
        book.post(days, target, source, amounts, "Transfer", via=via, clears=clears)


def _over_period_ends(host: Host, repeats: int | None, scale: float | None) -> Planted:
    """Bank a cheque on each quarter's last day, book its payment in the next, and send the money back."""
    rng, (target, source) = host.rng, _free_banks(host, 2)[:2]
    ends = host.span.quarter_ends if (repeats or 0) <= len(host.span.quarter_ends) else host.span.month_ends
    ends = ends[ends < host.span.last - 7][-(repeats or len(ends)) :]
    if len(ends) < 2:
        raise CannotPlantError("the book runs past fewer than two period ends")
    host.involved.update((source, target))
    days, clears = workday(ends + 1, -1), workday(ends + 1, rng.integers(1, 3, len(ends)))
    amounts = host.amounts(host.usual_amount * host.boldness(scale, 5, 15), len(ends), 0.3)
    host.daybook.post(days, target, source, amounts, "Transfer", via="cheque", clears=clears)
    host.daybook.post(clears, source, target, amounts, "Transfer", via="transfer")
    names = [host.accounts[code].name for code in (source, target)]
    return planted("kiting", "period-ends", names, len(ends), amounts.max(), np.concatenate([days, clears]))


_PEAK = "in its largest cheque"
PLANTER = Planter(
    plant_kite,
    dict.fromkeys(CASH_BOOKS, ("ring", "pair", *_RINGS, "period-ends")),
    ladders={
        "circle": Ladder("pair", (8, 32), "laps", _PEAK),
        "odd-cheques": Ladder("odd-cheques", (8, 32), "laps", _PEAK),
        "mixed-deposits": Ladder("mixed-deposits", (12, 40), "laps", _PEAK),
        "missing-statement": Ladder("missing-statement", (12, 40), "laps", _PEAK),
        "one-statement": Ladder("one-statement", (16, 48), "laps", _PEAK),
        "affiliate": Ladder("affiliate", (8, 32), "laps", _PEAK),
        "period-ends": Ladder("period-ends", (4, 12), "period ends", _PEAK),
    },
)
