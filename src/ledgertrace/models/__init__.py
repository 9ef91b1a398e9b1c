"""Markov chains, context trees and mixtures of chains: mathematics that knows nothing of money or files."""

from ledgertrace.models.bic_tree import BicTree
from ledgertrace.models.chain import MarkovChain
from ledgertrace.models.contexts import Context
from ledgertrace.models.order import OrderSelection, select_order
from ledgertrace.models.sequences import Sequences
from ledgertrace.models.suffix_tree import SuffixTree
from ledgertrace.models.weighting import ContextTreeWeighting

__all__ = [
    "BicTree",
    "Context",
    "ContextTreeWeighting",
    "MarkovChain",
    "OrderSelection",
    "Sequences",
    "SuffixTree",
    "select_order",
]
