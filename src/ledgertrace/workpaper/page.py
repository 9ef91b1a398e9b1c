"""`workpaper.html`: one file that opens offline, and says so wherever it shows only part of a table."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Environment
from markupsafe import Markup

from ledgertrace.books.money import spell
from ledgertrace.drawing import heat_map
from ledgertrace.drawing.templating import templates_of
from ledgertrace.review import entries
from ledgertrace.schemes.scheme import WORTH_A_LOOK
from ledgertrace.schemes.standards import STANDARDS
from ledgertrace.wording import counted, listed, short_date
from ledgertrace.workpaper import words
from ledgertrace.workpaper.content import CAUTION, OBJECTIVE, Content
from ledgertrace.workpaper.excel.review_cells import NEW_SIGN_OFF
from ledgertrace.workpaper.excel.sheet import Sheet, overflow_name
from ledgertrace.workpaper.parts import cash, curves, keys, limits, lists, pictures, story
from ledgertrace.workpaper.tables import rows

# A browser lays out this much at once. The workbook has the rest.
FINDINGS_IN_FULL = 40
STEPS_IN_ALL = 6_000
ROWS_IN_ALL = 3_000
LISTED = 300


def page_text(content: Content, sheets: Sequence[Sheet]) -> str:
    """Write the page. The same results and entries always give the same text."""
    cut = {sheet.name for sheet in sheets if sheet.is_cut}
    script, cases = asset("page.js"), content.cases[:FINDINGS_IN_FULL]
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
            view={
                "where": lambda sheet: overflow_name(sheet) if sheet in cut else _sheet(sheet),
                "files": words.short_names([source.file for source in content.results.population.sources]),
                "steps": rows.fair_share([len(case.finding.schedule) for case in cases], STEPS_IN_ALL),
                "rows": rows.fair_share([len(case.rows) for case in cases], ROWS_IN_ALL),
            },
        )
    )


def _sheet(name: str) -> str:
    return f"the {name} sheet of workpaper.xlsx"


def _place(text: str, short_names: Mapping[str, str]) -> Markup:
    """Write files and lines for a narrow column, which may break in a name but never in a number."""
    for name in sorted((name for name in short_names if name in text), key=len, reverse=True):
        text = text.replace(name, short_names[name].replace(" ", "\N{NO-BREAK SPACE}"))
    return Markup("<wbr>").join(re.split(r"(?<=[_/])|(?<=\D:)|(?<=[^\d\s]{14})(?=\D)", text))


def _css_string(text: str) -> str:
    """Write text for a style sheet, with every character escaped, so that none can end the string."""
    return "".join(f"\\{ord(letter):06x}" for letter in text)


def asset(name: str) -> str:
    """Give the page's style sheet or script, which the app serves too."""
    return (files("ledgertrace.workpaper") / "templates" / name).read_text(encoding="utf-8")


@cache
def environment() -> Environment:
    """Give the templates with their filters, which the app's pages build on."""
    templates = templates_of("ledgertrace.workpaper")
    templates.keep_trailing_newline = True
    templates.filters.update(
        css_string=_css_string,
        place=_place,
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
        cash_tables=cash,
        curves=curves,
        keys=keys,
        limits=limits,
        lists=lists,
        # How long tables are shown. The page and the app each put their own in its place.
        view={"where": _sheet},
        where_all=_sheet,
        EVIDENCE_KINDS=story.KINDS,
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
