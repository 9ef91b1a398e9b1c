"""The evidence that some counts have chances of their own, near those of a parent."""

import numpy as np

from ledgertrace.models.arrays import Floats, Ints

# A row's chances are drawn from a Dirichlet prior that is worth one of these numbers of the parent's steps.
STRENGTHS = 4.0 ** np.arange(-1, 7)


def log_evidence(counts: Floats, rows: Ints, parent: Floats) -> float:
    """Give the log-probability of counts, averaged over their rows' chances and the prior's strength.

    Count i lies in row `rows[i]`, and has the chance `parent[i]` under the parent. Cells that never occur
    may be left out, so a sparse table pays only for what it holds.
    """
    from scipy.special import gammaln, logsumexp

    totals = np.bincount(rows, counts)
    totals = totals[totals > 0]
    each = [
        np.sum(gammaln(counts + strength * parent) - gammaln(strength * parent))
        - np.sum(gammaln(totals + strength) - gammaln(strength))
        for strength in STRENGTHS
    ]
    return float(logsumexp(each) - np.log(len(each)))
