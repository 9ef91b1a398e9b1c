"""Simulated businesses, honest and fraudulent, written without sight of the detectors.

`FAMILIES` maps a family's name to a function from a seed to a `Case`::

    case = FAMILIES["kite-odd-cheques"](7)
    paths = case.write("client")
    print(case.truth, case.planted_lines)
"""

from .exports import Case
from .families import FAMILIES

__all__ = ["FAMILIES", "Case"]
