"""Cheques circle through own accounts, each deposited before it clears, in growing amounts."""

import numpy as np

from ledgertrace.books.book import Kind
from ledgertrace.simulate.days import workday
from ledgertrace.simulate.plants.host import CannotPlantError, Host, Planted, planted
from ledgertrace.simulate.plants.planter import CASH_BOOKS, Planter

_LARGEST_RING = 5


def plant_kite(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Fly a kite between a `pair` of accounts, or round a `ring` of three to five if there are so many."""
    rng = host.rng
    free = [bank for bank in host.banks if bank not in host.involved][:_LARGEST_RING]
    if len(free) < 2:
        raise CannotPlantError("the book has fewer than two bank accounts")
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


PLANTER = Planter(plant_kite, dict.fromkeys(CASH_BOOKS, ("ring", "pair")), ladders={})
