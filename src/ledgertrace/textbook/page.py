"""The examples as one HTML page that needs no network."""

from pathlib import Path

from ledgertrace import drawing
from ledgertrace.drawing.templating import templates_of
from ledgertrace.errors import InputError
from ledgertrace.models.signatures import TEXTBOOK_DOMINANCE, TEXTBOOK_ENTROPY
from ledgertrace.textbook import analysis, examples

PAGE = "textbook.html"


def write_examples(folder: Path) -> Path:
    """Regenerate and analyse the four examples, write them to a page in `folder`, and return its path."""
    path = Path(folder) / PAGE
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(_page(), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another folder.") from None
    return path


def _page() -> str:
    templates = templates_of("ledgertrace.textbook")
    return templates.get_template(PAGE).render(
        examples=examples,
        table=drawing.table,
        ledgers={
            "The clean ledger": analysis.analyse_rotation(lapping=False),
            "The ledger with lapping": analysis.analyse_rotation(lapping=True),
        },
        study=analysis.study_rotation(),
        populations=[analysis.analyse_population(population) for population in examples.POPULATIONS],
        dominance_limit=TEXTBOOK_DOMINANCE,
        entropy_limit=TEXTBOOK_ENTROPY,
    )
