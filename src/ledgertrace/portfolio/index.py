"""The index of a portfolio: a page for people, and a JSON file that also lets a later run resume."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ledgertrace.drawing.templating import templates_of
from ledgertrace.portfolio.clients import INDEX_DATA, INDEX_PAGE, Outcome
from ledgertrace.schemes.registry import SCHEMES
from ledgertrace.wording import counted
from ledgertrace.workpaper.folder.ownership import PAGE
from ledgertrace.workpaper.folder.replace import existing, replace_files
from ledgertrace.workpaper.words import money

_TEMPLATES = templates_of("ledgertrace.portfolio")


class _SavedIndex(BaseModel):
    format: Literal[1] = 1
    clients: list[Outcome]


def read_index(folder: Path) -> dict[str, Outcome]:
    """Give the outcomes of an earlier run. Without a readable index, every client is scanned again."""
    try:
        index = _SavedIndex.model_validate_json(existing(folder / INDEX_DATA) or b"")
    except ValidationError:
        return {}
    return {outcome.client: outcome for outcome in index.clients}


def write_index(folder: Path, outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Rank clients by their findings, which unlike their money can be compared across currencies."""
    ranking = sorted(outcomes, key=lambda o: (bool(o.error), -o.primary, o.smallest_p_value, o.client))
    page = _TEMPLATES.get_template("index.html").render(
        clients=ranking, money=money, counted=counted, page=PAGE, tests=len(SCHEMES)
    )
    data = _SavedIndex(clients=ranking).model_dump_json(indent=2)
    replace_files(folder, {INDEX_PAGE: page.encode(), INDEX_DATA: data.encode()})
    return ranking
