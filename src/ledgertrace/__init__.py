"""Find long-running fraud in accounting records with Markov models.

`scan` tests books and writes a workpaper. The other names are the modelling library underneath it.
Each is imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ledgertrace.books.engagement import Engagement
    from ledgertrace.encoding.library import encode, read
    from ledgertrace.errors import InputError
    from ledgertrace.evidence.changes import find_changes
    from ledgertrace.evidence.episodes import find_episodes
    from ledgertrace.evidence.timing import balance_drift, period_end_bunching
    from ledgertrace.models import (
        BicTree,
        ContextTreeWeighting,
        HiddenMarkov,
        MarkovChain,
        MarkovMixture,
        Sequences,
        SuffixTree,
        WaitingTimes,
        chi_squared,
        compare_with_baseline,
        select_components,
        select_order,
        signature,
    )
    from ledgertrace.pipeline import Scan, scan
    from ledgertrace.portfolio import scan_portfolio
    from ledgertrace.reperformance import verify
    from ledgertrace.schemes.results import Finding

    __version__: str

__all__ = [
    "BicTree",
    "ContextTreeWeighting",
    "Engagement",
    "Finding",
    "HiddenMarkov",
    "InputError",
    "MarkovChain",
    "MarkovMixture",
    "Scan",
    "Sequences",
    "SuffixTree",
    "WaitingTimes",
    "balance_drift",
    "chi_squared",
    "compare_with_baseline",
    "encode",
    "find_changes",
    "find_episodes",
    "period_end_bunching",
    "read",
    "scan",
    "scan_portfolio",
    "select_components",
    "select_order",
    "signature",
    "verify",
]

_OUTSIDE_MODELS = {
    "Engagement": "books.engagement",
    "Finding": "schemes.results",
    "InputError": "errors",
    "Scan": "pipeline",
    "balance_drift": "evidence.timing",
    "encode": "encoding.library",
    "find_changes": "evidence.changes",
    "find_episodes": "evidence.episodes",
    "period_end_bunching": "evidence.timing",
    "read": "encoding.library",
    "scan": "pipeline",
    "scan_portfolio": "portfolio",
    "verify": "reperformance",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in __all__:
        raise AttributeError(f"module 'ledgertrace' has no attribute {name!r}")
    return getattr(import_module(f"ledgertrace.{_OUTSIDE_MODELS.get(name, 'models')}"), name)


def __dir__() -> list[str]:
    return __all__
