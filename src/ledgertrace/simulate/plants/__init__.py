"""Schemes, each written once, that can be planted in a simulated book or in a copy of a client's."""

from ledgertrace.simulate.plants import (
    cash_advance,
    kiting,
    lapping,
    period_end,
    round_tripping,
    sequence,
    smoothing,
)
from ledgertrace.simulate.plants.host import CannotPlantError, Host, Planted

PLANTERS = {
    "lapping": lapping.PLANTER,
    "kiting": kiting.PLANTER,
    "round-tripping": round_tripping.PLANTER,
    "cash-advance": cash_advance.PLANTER,
    "period-end": period_end.PLANTER,
    "smoothing": smoothing.PLANTER,
    "sequence": sequence.PLANTER,
}
# A scheme that is named without a variant takes one of these, which fit any book.
_PLAIN = {
    "lapping": ("opportunist", "rotation"),
    "kiting": ("ring", "pair"),
    "round-tripping": ("direct", "relayed"),
    "cash-advance": ("daily", "weekly", "affiliate", "stacked"),
    "period-end": ("rotation", "accruals"),
    "smoothing": ("invented", "reserve"),
    "sequence": ("cycle", "turns"),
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
    plain = [each for each in variants if each in _PLAIN.get(name, variants)]
    return planter.plant(host, variant or plain[host.rng.integers(len(plain))], repeats, scale)
