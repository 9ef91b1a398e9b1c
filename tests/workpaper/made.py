"""Results made to order, and a reviewer's hands on the workbook."""

from contextlib import contextmanager
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import openpyxl
import polars as pl

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import UNIT
from ledgertrace.books.population import Population
from ledgertrace.books.source import Source
from ledgertrace.schemes import results as outcome
from ledgertrace.schemes.pattern import ContextRow, Pattern
from ledgertrace.schemes.scheme import Lead, Scheme, Step

HOSTILE = "=1+1 </script><i id=mark>"
START = date(2025, 1, 1)
SCHEME = Scheme(
    "kiting", "Kiting", frozenset(), print, "Circles.", "A sweep.", ("Confirm.",), ("confirmation",)
)


def finding(name="a", parties=("North", "South"), rows=12, **changes):
    """A finding whose row n stands on line n + 2, is dated n % 300 days in and holds 100n + 0.25."""
    days = [START + timedelta(n % 300) for n in range(rows)]
    names = [parties[n % len(parties)] for n in range(rows)]
    amounts = [n * 100 * UNIT + UNIT // 4 for n in range(rows)]
    records = pl.DataFrame(
        {"file": "bank.csv", "line": range(2, rows + 2), "date": days, "account": names, "amount": amounts}
    )
    context = ContextRow(context=[parties[0]], follows=parties[-1], count=5, total=6, usual_share=0.5)
    lead = Lead(
        parties=parties,
        p_value=1e-20,
        money_p_value=1e-9,
        amount=18_250 * UNIT,
        summary=f"Money went round from {parties[0]}.",
        rows=conform(records.with_columns(memo=pl.lit(parties[0])), Kind.BANK),
        pattern=Pattern(encoding="Each state is an account.", states=names, contexts=[context]),
        trace=tuple(Step(days[n], names[n], names[n + 1], amounts[n]) for n in range(min(rows - 1, 10))),
        cycle=parties,
    )
    made = outcome.Finding(
        f"kiting-{name}",
        "kiting",
        "primary",
        1e-20,
        parties,
        Decimal("18250.00"),
        None,
        START,
        max(days),
        (lead,),
    )
    return replace(made, **changes)


def results(*findings, status="run", left_out=(), **population):
    source = Source(
        file="bank.csv",
        format="table",
        kind=Kind.BANK,
        records=900,
        first_date=START,
        last_date=date(2025, 12, 31),
        left_out=list(left_out),
    )
    book = Book(Kind.BANK, conform(pl.DataFrame({"line": [2]}), Kind.BANK))
    test = outcome.Test(
        scheme="kiting", status=status, reason=None if status == "run" else "only one account"
    )
    whole = replace(Population([source], [book], [], Engagement()), **population)
    return outcome.Results(whole, (SCHEME,), list(findings), [test], [], [], [])


@contextmanager
def editing(folder):
    book = openpyxl.load_workbook(folder / "workpaper.xlsx")
    yield book
    book.save(folder / "workpaper.xlsx")


def cell(sheet, key, heading):
    """The cell in the row that starts with `key`, under `heading`."""
    column = [top.value for top in sheet[1]].index(heading)
    return next(row[column] for row in sheet.iter_rows() if row[0].value == key)


def enter(folder, finding_id, **entries):
    with editing(folder) as book:
        for name, value in entries.items():
            cell(book["Findings"], finding_id, name.replace("_", " ").capitalize()).value = value


def table(folder, sheet):
    headings, *rows = openpyxl.load_workbook(folder / "workpaper.xlsx")[sheet].values
    return [dict(zip(headings, row, strict=True)) for row in rows]


def page(folder):
    """What a reader of the page sees, without the copy of the entries that it carries for `verify`."""
    return (folder / "workpaper.html").read_text(encoding="utf-8").partition("</main>")[0]


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
