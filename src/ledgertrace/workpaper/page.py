"""`workpaper.html`: one file that opens offline, and says so wherever it shows only part of a table."""

import base64
import hashlib
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from ledgertrace.books.money import spell
from ledgertrace.drawing import heat_map
from ledgertrace.review import entries
from ledgertrace.schemes.scheme import WORTH_A_LOOK
from ledgertrace.schemes.standards import STANDARDS
from ledgertrace.wording import counted, listed, short_date
from ledgertrace.workpaper import pictures, rows, words
from ledgertrace.workpaper.content import CAUTION, OBJECTIVE, Content
from ledgertrace.workpaper.review_cells import NEW_SIGN_OFF
from ledgertrace.workpaper.sheets import Sheet, overflow_name

# A browser lays out this much at once. The workbook has the rest.
FINDINGS_IN_FULL = 40
ROWS_IN_ALL = 3_000
ROWS_IN_A_FINDING = 1_000
LISTED = 300


def page_text(content: Content, sheets: Sequence[Sheet]) -> str:
    """Write the page. The same results and entries always give the same text."""
    cut = {sheet.name for sheet in sheets if sheet.is_cut}

    def where_all(sheet: str) -> str:
        return overflow_name(sheet) if sheet in cut else f"the {sheet} sheet of workpaper.xlsx"

    script = asset("page.js")
    sizes = [len(case.rows) for case in content.cases]
    return (
        environment()
        .get_template("page.html")
        .render(
            paper=content,
            results=content.results,
            settings=content.results.population.engagement,
            style=asset("page.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            row_limit=min(ROWS_IN_A_FINDING, rows.fair_share(sizes[:FINDINGS_IN_FULL], ROWS_IN_ALL)),
            where_all=where_all,
        )
    )


def asset(name: str) -> str:
    """Give the page's style sheet or script, which the app serves too."""
    return (files("ledgertrace.workpaper") / "templates" / name).read_text(encoding="utf-8")


def _cell(value: rows.Cell) -> str:
    if isinstance(value, Decimal):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.12g}"
    return "" if value is None else value.isoformat() if isinstance(value, date) else str(value)


@cache
def environment() -> Environment:
    """Give the templates with their filters, which the app's pages build on."""
    templates = Environment(
        loader=PackageLoader("ledgertrace.workpaper"),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(
        cell=_cell,
        day=short_date,
        label=words.label,
        sentence=words.sentence,
        listed=listed,
        units=spell,
        figure=lambda number, places=0: f"{number:,.{places}f}",
        percent=lambda share, places=0: f"{share:.{places}%}",
    )
    templates.globals.update(
        words=words,
        pictures=pictures,
        rows=rows,
        counted=counted,
        heat_map=heat_map,
        zip=zip,
        SIGNATURES=entries.SIGNATURES,
        CHANGED=entries.CHANGED,
        NEW_SIGN_OFF=NEW_SIGN_OFF,
        CAUTION=CAUTION,
        OBJECTIVE=OBJECTIVE,
        STANDARDS=STANDARDS,
        WORTH_A_LOOK=WORTH_A_LOOK,
        FINDINGS_IN_FULL=FINDINGS_IN_FULL,
        LISTED=LISTED,
    )
    return templates
