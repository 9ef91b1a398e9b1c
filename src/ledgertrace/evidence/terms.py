"""Evidence as a sum of named terms, and the one path from that sum to a p-value.

Each term is the logarithm of an e-value: a ratio whose average on honest books is at most 1, given the terms
before it. Their product is then an e-value too, and Markov's inequality makes its reciprocal a p-value.
"""

import math
from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ledgertrace.evidence.significance import SMALLEST_P, from_log_evidence

EvidenceKind = Literal["linked-items", "coupled-streams", "behaviour", "search"]


class Term(BaseModel):
    """One reason for a finding, or the allowance for the search that led to it."""

    model_config = ConfigDict(frozen=True)

    name: str = Field(description="A few plain words, such as 'Amounts that came back'.")
    kind: EvidenceKind
    weight: float = Field(description="The natural logarithm of the odds that this term adds.")
    detail: str = Field(description="What was seen, against what chance would give, in a sentence.")


def search_term(places: float, what: str, *, name: str = "Allowance for the search") -> Term:
    """Allow for having looked in many places. `what` names them, as in "pairs of names".

    >>> search_term(1000, "pairs of names").detail
    'This was the best of 1,000 pairs of names.'
    """
    places = max(places, 1.0)
    many = f"{places:,.0f}" if places < 1e9 else f"about 10^{math.log10(places):.0f}"
    detail = f"This was the best of {many} {what}."
    return Term(name=name, kind="search", weight=-math.log(places), detail=detail)


def calibrated(p_value: float) -> float:
    """Turn an exact or resampled p-value into a term's weight.

    The e-value is the average of k * p**(k - 1) over k from 0 to 1 (Vovk and Wang 2021, E-values:
    calibration, combination and applications).
    """
    surprise = -math.log(max(p_value, SMALLEST_P))
    if surprise < 1e-3:
        return math.log(0.5)
    return (
        surprise + math.log(-math.expm1(-surprise) - surprise * math.exp(-surprise)) - 2 * math.log(surprise)
    )


def p_value(terms: Iterable[Term]) -> float:
    """Give the p-value that some terms add up to."""
    return from_log_evidence(math.fsum(term.weight for term in terms))
