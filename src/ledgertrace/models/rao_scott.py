"""The p-value of Pearson's statistic when steps come in clusters, one for each entity.

Entities have habits, so two samples of them differ by more than independent steps would. As in Rao and
Scott's correction, the statistic's mean and variance are measured from the spread between entities.
"""

from typing import Any

import numpy as np

from ledgertrace.models.arrays import Floats, tally
from ledgertrace.models.sequences import Sequences


def clustered_p_value(
    statistic: float, nominal: int, samples: list[Sequences], chances: Floats, tested: Any
) -> float:
    """Refer a statistic of `nominal` degrees of freedom to an F distribution. One entity alone gives 0.

    `chances` is the null's matrix, and `tested` marks the rows that enter the statistic. An entity with the
    same name in two samples is one cluster.
    """
    from scipy.special import fdtrc

    samples = [sample for sample in samples if np.count_nonzero(sample.lengths > 1) > 1]
    if not samples:
        return 0.0
    terms = _terms(samples, chances, tested)
    own = np.asarray(terms.multiply(terms).sum(axis=1)).ravel()
    if own.sum() < 1e-9:
        return 0.0
    gram = terms @ terms.T if terms.shape[0] < terms.shape[1] else terms.T @ terms
    clusters = own.sum() ** 2 / (own**2).sum()
    # Only pairs of different entities say how many independent directions the cells vary in.
    pairs, overlap = own.sum() ** 2 - (own**2).sum(), gram.multiply(gram).sum() - (own**2).sum()
    degrees = np.clip(pairs / max(overlap, 1e-12), 1, max(nominal, 1))
    return float(fdtrc(degrees, degrees * max(clusters - 1, 1), statistic / own.sum()))


def _terms(samples: list[Sequences], chances: Floats, tested: Any) -> Any:
    """Give each entity's part in each cell's standardised difference, as a sparse (entities, cells)."""
    from scipy.sparse import csr_array

    size = len(chances)
    counted = [_counts(sample) for sample in samples]
    totals = [np.asarray(counts.sum(axis=0)).reshape(size, size) for counts in counted]
    sums = np.array([total.sum(axis=1) for total in totals])
    row_scale = tested / np.sqrt((1 / np.maximum(sums, 1)).sum(axis=0))
    scale = row_scale[:, None] / np.sqrt(np.where(chances > 0, chances, np.inf))
    named = all(sample.names is not None for sample in samples)
    clusters: dict[Any, int] = {}
    parts = []
    for side, (sample, counts, total) in enumerate(zip(samples, counted, totals, strict=True)):
        names = sample.names if named and sample.names else [(side, index) for index in range(len(sample))]
        cluster = np.array([clusters.setdefault(name, len(clusters)) for name in names])
        # A row for each entity and state that it leaves.
        by_row = csr_array(counts.reshape((len(sample) * size, size)))
        left = by_row.sum(axis=1)
        used = np.flatnonzero(left)
        entities, rows = np.divmod(used, size)
        own, left = by_row[used], left[used]
        # The jackknife: how far the sample's row moves without the entity. An entity that has a row to
        # itself answers for that row's whole distance from the null.
        alone = left == sums[side, rows]
        centres = csr_array(np.vstack([total / np.maximum(sums[side], 1)[:, None], chances]))
        residuals = (own - centres[rows + size * alone].multiply(left[:, None])).tocoo()
        divisors = np.where(alone, left, sums[side, rows] - left)
        at, states = residuals.coords
        values = (-1) ** side * residuals.data / divisors[at] * scale[rows[at], states]
        parts.append((values, cluster[entities[at]], rows[at] * size + states))
    values, owners, cells = (np.concatenate(part) for part in zip(*parts, strict=True))
    return csr_array((values, (owners, cells)), shape=(len(clusters), size * size))


def _counts(data: Sequences) -> Any:
    from scipy.sparse import coo_array

    size, moved = len(data.states), data.past(1)
    owners = np.repeat(np.arange(len(data)), data.lengths)
    keys, counts = tally(((owners * size + np.roll(data.codes, 1)) * size + data.codes)[moved])
    return coo_array(
        (counts.astype(np.float64), np.divmod(keys, size * size)), shape=(len(data), size * size)
    )
