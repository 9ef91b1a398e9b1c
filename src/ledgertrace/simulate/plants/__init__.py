"""Schemes, each written once, that can be planted in a simulated book or in a copy of a client's."""

from collections.abc import Callable
from typing import NamedTuple

from ledgertrace.books.book import Kind
from ledgertrace.simulate.plants.cash_advance import plant_cash_advance
from ledgertrace.simulate.plants.host import CannotPlantError, Host, Planted
from ledgertrace.simulate.plants.kiting import plant_kite
from ledgertrace.simulate.plants.lapping import plant_lapping
from ledgertrace.simulate.plants.period_end import plant_period_end
from ledgertrace.simulate.plants.round_tripping import plant_round_trips
from ledgertrace.simulate.plants.sequence import plant_sequence
from ledgertrace.simulate.plants.smoothing import plant_smoothing


class Planter(NamedTuple):
    """How to plant a scheme, and its variants in each kind of book that it fits."""

    plant: Callable[[Host, str, int | None, float | None], Planted]
    variants: dict[Kind, tuple[str, ...]]


_CASH_BOOKS = (Kind.JOURNAL, Kind.BANK)

PLANTERS = {
    "lapping": Planter(
        plant_lapping, dict.fromkeys((Kind.RECEIVABLES, Kind.JOURNAL), ("opportunist", "rotation"))
    ),
    "kiting": Planter(plant_kite, dict.fromkeys(_CASH_BOOKS, ("ring", "pair"))),
    "round-tripping": Planter(plant_round_trips, dict.fromkeys(_CASH_BOOKS, ("direct", "relayed"))),
    "cash-advance": Planter(
        plant_cash_advance, dict.fromkeys(_CASH_BOOKS, ("daily", "weekly", "affiliate", "stacked"))
    ),
    "period-end": Planter(
        plant_period_end, {Kind.JOURNAL: ("rotation", "accruals"), Kind.SERIES: ("rotation",)}
    ),
    "smoothing": Planter(plant_smoothing, {Kind.SERIES: ("invented", "reserve"), Kind.JOURNAL: ("reserve",)}),
    "sequence": Planter(
        plant_sequence,
        dict.fromkeys((*_CASH_BOOKS, Kind.RECEIVABLES), ("cycle", "turns"))
        | dict.fromkeys((Kind.EVENTS, Kind.SERIES), ("cycle",)),
    ),
}


def plant(host: Host, scheme: str, *, repeats: int | None = None, scale: float | None = None) -> Planted:
    """Plant a scheme, named as `kiting` or with its variant as `kiting:ring`.

    `repeats` is how often it acts, as far as the book has room, and `scale` sets its amounts as a
    multiple of middling ones. The host's seed decides whatever is not given.
    """
    name, _, variant = scheme.partition(":")
    if name not in PLANTERS:
        raise CannotPlantError(f"there is no such scheme; choose from {', '.join(PLANTERS)}")
    planter = PLANTERS[name]
    if host.kind not in planter.variants:
        raise CannotPlantError(f"it needs one of these kinds of book: {', '.join(planter.variants)}")
    variants = planter.variants[host.kind]
    if variant and variant not in variants:
        raise CannotPlantError(f"there is no such variant; choose from {', '.join(variants)}")
    return planter.plant(host, variant or variants[host.rng.integers(len(variants))], repeats, scale)
