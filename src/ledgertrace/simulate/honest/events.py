"""Ready-coded events of entities that fall into honest groups, each group with habits of its own."""

import numpy as np
import polars as pl

from ledgertrace.books.book import Kind, conform
from ledgertrace.simulate.honest.firm import Firm, numbered

_VOCABULARIES = (
    ("order", "ship", "invoice", "receipt", "credit", "reminder", "adjust", "hold"),
    ("sale", "debtor", "bank", "stock", "cost", "creditor", "accrual", "tax"),
    ("open", "review", "approve", "pay", "amend", "query", "close", "reopen"),
)
_STEPS = (40, 140)  # the range of an entity's number of events


def events(firm: Firm, lines: int) -> pl.DataFrame:
    """Give about so many events. Groups differ in what they do most, and in how long they stay at it."""
    rng = firm.rng
    labels = pl.Series(_VOCABULARIES[rng.integers(len(_VOCABULARIES))][: rng.integers(5, 9)])
    states, groups = len(labels), int(rng.integers(1, 5))
    common = rng.dirichlet(np.full(states, 1.5), states)
    own = rng.dirichlet(np.full(states, 1.5), (groups, states))
    stay = rng.choice([0, 0, 0.3, 0.7], groups)[:, None, None]
    thresholds = np.cumsum(stay * np.eye(states) + (1 - stay) * (common + own) / 2, axis=2)

    typical = int(rng.integers(*_STEPS))
    entities = max(lines // typical, 1)
    group = rng.choice(groups, entities, p=rng.dirichlet(np.full(groups, 2)))
    lengths = rng.integers(typical * 2 // 3, typical * 4 // 3, entities)
    path = np.empty((entities, lengths.max()), dtype=np.int64)
    path[:, 0] = rng.integers(states, size=entities)
    for step in range(1, path.shape[1]):
        path[:, step] = (rng.random((entities, 1)) > thresholds[group, path[:, step - 1], :-1]).sum(axis=1)
    entity, steps = np.nonzero(np.arange(path.shape[1]) < lengths[:, None])
    frame = pl.DataFrame(
        {
            "party": numbered("U", entity + 1001),
            "step": steps + 1,
            "state": labels.gather(path[entity, steps]),
        }
    )
    return conform(frame, Kind.EVENTS)
