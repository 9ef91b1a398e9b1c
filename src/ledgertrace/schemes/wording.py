"""The words that explain a scheme to an auditor. Each scheme keeps its own in its `wording.py`."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    """One way in which a scheme is run.

    `story` tells a finding in a paragraph. It may name `{parties}`, `{first}`, `{last}`, `{amount}` and any
    figure by its heading, as in `{Peak float}`. `needs` names the record to ask for where the books cannot
    show this form.
    """

    title: str
    story: str
    needs: str


@dataclass(frozen=True)
class Wording:
    """What the workpaper says of a scheme, whatever its form."""

    roles: Mapping[str, str]  # what each role of a step means
    amount_means: str  # what the amount at risk is, as in "the peak float"
    criterion: str  # what is flagged, what it is compared with, and why
    innocent_cause: str
    next_steps: tuple[str, ...]
    confirm: str  # whom to send confirmations to, and of what; it may name `{parties}`
    subjects: tuple[str, ...]  # keys of `standards.STANDARDS`
    group: str = "Group"  # what `Step.group` numbers, as in "Trip"
