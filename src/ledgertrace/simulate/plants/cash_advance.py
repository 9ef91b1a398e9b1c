"""A loan is booked as revenue, and its fixed repayments as a cost."""

import numpy as np

from ledgertrace.books.book import AccountClass
from ledgertrace.simulate.days import Ints
from ledgertrace.simulate.plants.host import CannotPlantError, Host, Planted, planted
from ledgertrace.simulate.plants.planter import CASH_BOOKS, Planter

_FACTORS = (1.28, 1.47)  # repayments over the lump
_FEWEST_DEBITS = 3


def plant_cash_advance(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Take an advance and repay it `daily` or `weekly`, take it through an `affiliate`, or take several."""
    rng, workdays = host.rng, host.span.workdays
    weekly = variant == "weekly" or (variant != "daily" and rng.random() < 0.3)
    step = 5 if weekly else 1
    advances = int(rng.integers(2, 4)) if variant == "stacked" else 1
    wanted = repeats or int(rng.integers(16, 36) if weekly else rng.integers(60, 150))
    # Each stacked advance starts a third of the way through the one before.
    debits = min(wanted, int((len(workdays) - 10) / step / (1 + (advances - 1) / 3)))
    if debits < _FEWEST_DEBITS:
        raise CannotPlantError("the book is too short to hold the repayments")
    stagger = debits * step // 3
    start = int(rng.integers(len(workdays) - 8 - debits * step - stagger * (advances - 1)))

    parties, total, days = [], 0.0, []
    for advance in range(advances):
        funder = host.strangers(1)[0]
        sender = host.accomplice(AccountClass.RECEIVABLE, known=0.3) if variant == "affiliate" else funder
        size = host.usual_amount * debits * step * host.boldness(scale, 0.1, 0.35)
        lump = float(np.round(size, 2 - int(np.log10(size))))
        ahead = workdays[start + advance * stagger :]
        due = ahead[rng.integers(1, 6) :: step]
        days.append(_borrow(host, sender, funder, lump, int(ahead[0]), due, debits))
        parties += [sender, funder]
        total += lump
    return planted("cash-advance", variant, parties, debits * advances, total, np.concatenate(days))


def _borrow(host: Host, sender: str, funder: str, lump: float, day: int, due: Ints, debits: int) -> Ints:
    """Post one lump and its debits. A holiday or a bounced debit moves the rest along."""
    rng, bank = host.rng, host.banks[0]
    spare = min(len(due) - debits, int(debits * rng.choice([0, 0.03, 0.06])))
    paid = np.sort(rng.choice(due[: debits + spare], debits, replace=False))
    host.daybook.post(day, bank, host.usual("goods", among=2), lump, "Wire", sender, via="wire")
    debit = lump * rng.uniform(*_FACTORS) / debits
    host.daybook.post(paid, host.usual("fees"), bank, debit, "Direct debit", funder)
    return np.append(paid, day)


PLANTER = Planter(
    plant_cash_advance, dict.fromkeys(CASH_BOOKS, ("daily", "weekly", "affiliate", "stacked")), ladders={}
)
