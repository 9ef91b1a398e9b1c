"""How far the review has come, part by part."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ledgertrace.review.entries import Review
from ledgertrace.wording import counted
from ledgertrace.workpaper.content import Content
from ledgertrace.workpaper.parts.keys import focus_id
from ledgertrace.workpaper.words import period

_SIGNED = {"Preparer": "Prepared", "Reviewer": "Reviewed"}


@dataclass(frozen=True)
class ToDo:
    """One part of the work. A `note` is for the auditor to weigh, and has no end that the app can see."""

    subject: str
    page: str
    state: Literal["done", "open", "note"]
    text: str


def to_do(paper: Content) -> Iterator[ToDo]:
    """List the parts of the work that these results call for."""
    results, review, gaps = paper.results, paper.review, len(paper.gaps)
    first, last = paper.dates
    read = counted(paper.records, "record") + (f", {period(first, last)}" if first else "")
    completeness = (
        f"{counted(gaps, 'gap')} to clear with the client" if gaps else "No completeness check shows a gap"
    )
    yield ToDo("Population", "workpaper/population", "note" if gaps else "done", f"{read}. {completeness}")

    for tier in ("primary", "secondary"):
        if ids := [found.id for found in results.findings if found.tier == tier]:
            yield _dispositions_to_do(f"{tier.capitalize()} findings", "findings", ids, review)
    if ids := [account.id for account in paper.accounts if not account.agrees]:
        yield _dispositions_to_do("Differences from the bank", "reconciliation", ids, review)
    elif results.reconciliations:
        yield ToDo(
            "Reconciliation", "reconciliation", "done", "Every item is tied, or is a timing difference"
        )
    if ids := [focus_id(item.kind, item.subject) for item in results.focus if not item.finding]:
        settled = sum(map(review.is_settled, ids))
        yield ToDo(
            "Focus list",
            "focus",
            "done" if settled == len(ids) else "note",
            f"{settled} of {len(ids)} looked at",
        )

    not_run = len(results.tests) - len(paper.run)
    limits = f"{counted(not_run, 'test')} could not be run. " if not_run else ""
    yield ToDo("Limits", "workpaper/limits", "note", f"{limits}Read what would have been missed")

    signed = [f"{verb} by {review.overall[role]}" for role, verb in _SIGNED.items() if role in review.overall]
    unsigned = "The earlier one has lapsed" if review.needs_new_sign_off else "Not signed yet"
    yield ToDo(
        "Sign-off",
        "conclude",
        "done" if len(signed) == len(_SIGNED) else "open",
        "; ".join(signed) or unsigned,
    )


def _dispositions_to_do(subject: str, page: str, ids: list[str], review: Review) -> ToDo:
    settled = sum(map(review.is_settled, ids))
    return ToDo(
        subject,
        page,
        "done" if settled == len(ids) else "open",
        f"{settled:,} of {len(ids):,} with a final disposition",
    )
