"""The catalogue of ordinary business. Each module claims the movements that one kind of routine explains.

A claim rests on a fact that the fraud lacks, such as a sweep's lack of float, and never on mere regularity.
"""

from collections.abc import Collection
from importlib import import_module

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.ordinary.claim import Claim
from ledgertrace.models.arrays import tally

# Each has a function `claims(ledger)`, which gives a list of `Claim`.
_MODULES: tuple[str, ...] = (
    "refunds",
    "recharges",
    "treasury",
    "borrowing",
    "charges",
    # keep one to a line
    "period_close",
)


@view
def claims(ledger: Ledger) -> list[Claim]:
    """Give every claim on a ledger's movements. A related party's movements are never routine."""
    if ledger.movements.is_empty():
        return []
    related = (
        ledger.movements["party"].cast(pl.String).is_in(sorted(ledger.related)) if ledger.related else None
    )
    made: list[Claim] = []
    for name in _MODULES:
        for claim in import_module(f"{__name__}.{name}").claims(ledger):
            if claim.ids.is_empty():
                continue
            ids = pl.Series(tally(integers(claim.ids))[0].astype(np.uint32))
            if related is not None:
                ids = ids.filter(~related.gather(ids).fill_null(False))
            if len(ids):
                made.append(Claim(claim.name, claim.reason, ids))
    return made


def explained(ledger: Ledger, despite: Collection[str] = ()) -> NDArray[np.bool_]:
    """Mark, by id, the movements that some routine claims. `despite` names routines that do not count."""
    marks = np.zeros(len(ledger.movements), dtype=np.bool_)
    for claim in claims(ledger):
        if claim.name not in despite:
            marks[claim.ids.to_numpy()] = True
    return marks


def unexplained(ledger: Ledger, movements: pl.DataFrame, despite: Collection[str] = ()) -> pl.DataFrame:
    """Keep those of some movements, by their `id`, that no routine claims.

    `despite` names routines that a scheme can hide in: a loan is no excuse for a debt parked over year end.
    """
    return movements.filter(~explained(ledger, despite)[movements["id"].to_numpy()])
