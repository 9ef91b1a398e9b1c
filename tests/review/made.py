"""Small scans made to order, and a reviewer's hands on their folder."""

from contextlib import contextmanager
from datetime import date, timedelta
from importlib import import_module

import openpyxl
import polars as pl

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import UNIT
from ledgertrace.books.population import Population
from ledgertrace.books.source import Source
from ledgertrace.evidence.terms import search_term
from ledgertrace.flows.unify import unify
from ledgertrace.review.record import read_review, writing
from ledgertrace.schemes import results as outcome
from ledgertrace.schemes.schedule import Measures, Step
from ledgertrace.schemes.scheme import Procedure, Scheme, Scope
from ledgertrace.schemes.wording import Form, Wording

HOSTILE = "=1+1 </script><i id=mark>"
START = date(2025, 1, 1)
SCHEME = Scheme(
    name="made",
    title="Made scheme",
    procedures=(
        Procedure(Scope({Kind.BANK}, print), print, ["plain"], ("linked-items",), "Circles", "Chance"),
    ),
    measure=print,
    forms={"plain": Form("Plain", "Money went round {parties}.", "statements")},
    wording=Wording(
        roles={"transfer": "A transfer"},
        amount_means="the total",
        criterion="Circles.",
        innocent_cause="A sweep.",
        next_steps=("Confirm.",),
        confirm="The banks.",
        subjects=("confirmation",),
    ),
)


def results(cents=25, records=400, engagement=None, paths=None, **cases):
    """A statement whose row n holds 100n and some cents, with a finding on the rows that each case lists."""
    engagement = engagement or Engagement()
    rows = pl.DataFrame(
        {
            "file": "bank.csv",
            "line": range(2, records + 2),
            "date": [START + timedelta(n) for n in range(records)],
            "account": "North",
            "party": [f"Party {n // 20}" for n in range(records)],
            "amount": [n * 100 * UNIT + cents * UNIT // 100 for n in range(records)],
        }
    )
    source = Source(file="bank.csv", sha256=f"{cents}", format="table", kind=Kind.BANK, records=records)
    books = [Book(Kind.BANK, conform(rows, Kind.BANK))]
    (ledger,) = ledgers = unify(books, engagement)
    return outcome.Results(
        population=Population([source], books, [], engagement, paths or {}),
        ledgers=ledgers,
        schemes=(SCHEME,),
        findings=[_finding(name, ids, ledger) for name, ids in cases.items()],
        near_misses=[],
        tests=[outcome.Test(scheme="made", status="run")],
        routines=[],
        methods=[],
        sensitivity=[],
    )


def _finding(name, ids, ledger):
    moved = ledger.movements[list(ids)].select("id", "date", "amount", "party").rows()
    schedule = tuple(
        Step("transfer", day, amount, party, "North", (row,)) for row, day, amount, party in moved
    )
    return outcome.Finding(
        id=f"made-{name}",
        scheme="made",
        form="plain",
        tier="primary",
        p_value=1e-9,
        parties=tuple(dict.fromkeys(step.source for step in schedule)),
        schedule=schedule,
        measures=Measures(sum(step.amount for step in schedule), {}),
        evidence=(search_term(10, "places"),),
        ledger=ledger,
    )


def plant_nothing(monkeypatch):
    """Spare the scans of a test the planting of schemes, which is most of their time."""
    monkeypatch.setattr(import_module("ledgertrace.pipeline"), "measure_sensitivity", lambda *_, **__: [])


@contextmanager
def editing(folder):
    book = openpyxl.load_workbook(folder / "workpaper.xlsx")
    yield book
    book.save(folder / "workpaper.xlsx")


def cell(sheet, key, heading):
    """The cell in the row that starts with `key`, under `heading`."""
    column = [top.value for top in sheet[1]].index(heading)
    return next(row[column] for row in sheet.iter_rows() if row[0].value == key)


def type_in(folder, finding_id, **entries):
    """Fill in cells of the workbook: a finding's, or with no id those of the Summary sheet."""
    with editing(folder) as book:
        for name, value in entries.items():
            heading = name.replace("_", " ").capitalize()
            place = (
                (book["Findings"], finding_id, heading)
                if finding_id
                else (book["Summary"], heading, "Detail")
            )
            cell(*place).value = value


def enter(folder, subject, field, value, seen=""):
    """Make an entry as the app does."""
    with writing(folder) as record:
        record.enter(record.keys()[subject], field, value, seen=seen, who="A1", via="app")


def notes(folder, subject):
    return read_review(folder).entries(subject)


def table(folder, sheet):
    headings, *rows = openpyxl.load_workbook(folder / "workpaper.xlsx")[sheet].values
    return [dict(zip(headings, row, strict=True)) for row in rows]


def row_of(folder, finding_id):
    return next(row for row in table(folder, "Findings") if row["Finding id"] == finding_id)


def page(folder):
    return (folder / "workpaper.html").read_text(encoding="utf-8")


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
