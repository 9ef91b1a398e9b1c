"""Chains, context trees, mixtures and hidden regimes: mathematics that knows nothing of money or files."""

from ledgertrace.models.baseline import BaselineComparison, ChiSquared, chi_squared, compare_with_baseline
from ledgertrace.models.bic_tree import BicTree
from ledgertrace.models.chain import MarkovChain
from ledgertrace.models.components import ComponentSelection, select_components
from ledgertrace.models.contexts import Context
from ledgertrace.models.hidden import HiddenMarkov
from ledgertrace.models.mixture import MarkovMixture
from ledgertrace.models.order import OrderSelection, select_order
from ledgertrace.models.sequences import Sequences
from ledgertrace.models.signatures import Signature, signature
from ledgertrace.models.suffix_tree import SuffixTree
from ledgertrace.models.waiting import WaitingTimes
from ledgertrace.models.weighting import ContextTreeWeighting

__all__ = [
    "BaselineComparison",
    "BicTree",
    "ChiSquared",
    "ComponentSelection",
    "Context",
    "ContextTreeWeighting",
    "HiddenMarkov",
    "MarkovChain",
    "MarkovMixture",
    "OrderSelection",
    "Sequences",
    "Signature",
    "SuffixTree",
    "WaitingTimes",
    "chi_squared",
    "compare_with_baseline",
    "select_components",
    "select_order",
    "signature",
]
