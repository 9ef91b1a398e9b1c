"""Find long-running fraud in accounting records with Markov models.

`scan` tests books and writes a workpaper. The other names are the modelling library underneath it.
Each is imported on first use, so that the command line starts at once.
"""

import sys
from importlib import import_module
from types import ModuleType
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
    from ledgertrace.portfolio import scan_portfolio
    from ledgertrace.scan import Scan, scan

__all__ = [
    "BicTree",
    "ContextTreeWeighting",
    "Engagement",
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
]

_OUTSIDE_MODELS = {
    "Engagement": "books.engagement",
    "InputError": "errors",
    "Scan": "scan",
    "balance_drift": "evidence.timing",
    "encode": "encoding.library",
    "find_changes": "evidence.changes",
    "find_episodes": "evidence.episodes",
    "period_end_bunching": "evidence.timing",
    "read": "encoding.library",
    "scan": "scan",
    "scan_portfolio": "portfolio",
}


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'ledgertrace' has no attribute {name!r}")
        return getattr(import_module(f"ledgertrace.{_OUTSIDE_MODELS.get(name, 'models')}"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the module `ledgertrace.scan` would otherwise hide the function of the same name.
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return __all__


sys.modules[__name__].__class__ = _Package
