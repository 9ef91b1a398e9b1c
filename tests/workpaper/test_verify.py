"""A real scan, written, moved, tampered with and re-performed."""

import json
import re
import shutil
from importlib import import_module
from pathlib import Path

import jsonschema
import polars as pl
import pytest

import ledgertrace as lt
from ledgertrace.reperformance import verify
from ledgertrace.simulate import simulate
from ledgertrace.workpaper.report.schema import json_schema
from tests.review.made import cell, editing, enter, page, snapshot, table, type_in

SCHEMA = Path(__file__).parents[2] / "docs" / "findings.schema.json"
SCANS = {}


def scan_into(root):
    (book,) = (root / "client é").glob("*.csv")
    lt.scan(book, seed=3, sensitivity=False).write(root / "out")
    return book


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("scan")
    simulate("bank", ["kiting:ring"], seed=1, layout="named", lines=600, repeats=20).write(root / "client é")
    scan_into(root)
    return root


@pytest.fixture(autouse=True)
def _each_scan_once(monkeypatch):
    """Most of these tests spoil an output, and would repeat the very same scan."""

    def remembered(*paths, engagement, **options):
        key = tuple(path.read_bytes() for path in paths), engagement.model_dump_json()
        if key not in SCANS:
            SCANS[key] = lt.scan(*paths, engagement=engagement, **options)
        return SCANS[key]

    monkeypatch.setattr(import_module("ledgertrace.reperformance"), "scan", remembered)


@pytest.fixture
def out(original, tmp_path):
    """The output folder, moved together with its input."""
    return shutil.copytree(original, tmp_path / "moved") / "out"


def report(out):
    return json.loads((out / "findings.json").read_text(encoding="utf-8"))


def first_id(out):
    return report(out)["findings"][0]["id"]


def test_the_published_schema_is_current_and_fits_real_output(out):
    assert SCHEMA.read_text(encoding="utf-8") == json_schema(), "Save json_schema() over the file."
    schema, written = json.loads(json_schema()), report(out)
    jsonschema.validate(written, schema)
    written["findings"][0]["amount"] = 1.5
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(written, schema)


def test_a_moved_folder_agrees_from_any_directory_and_is_left_alone(out, monkeypatch):
    before = snapshot(out)
    monkeypatch.chdir(out)
    assert verify(Path()) == []
    assert snapshot(out) == before


def test_inputs_archived_inside_the_folder_are_found(out):
    shutil.move(next(out.parent.glob("client é/*.csv")), out)
    assert verify(out) == []


def test_files_of_one_name_are_told_apart_after_a_move(tmp_path):
    books = [tmp_path / "client" / "events.csv", tmp_path / "client" / "prior" / "events.csv"]
    for book in books:
        book.parent.mkdir()
        pl.DataFrame({"entity": book.parent.name, "step": range(30), "state": list("abc" * 10)}).write_csv(
            book
        )
    lt.scan(*books, sensitivity=False).write(tmp_path / "client" / "out")
    assert verify((tmp_path / "client").rename(tmp_path / "archive") / "out") == []


def test_a_reviewers_entries_are_not_differences(out):
    type_in(out, first_id(out), disposition="Escalated", notes="Sent to the partner.")
    with editing(out) as book:
        cell(book["Summary"], "Conclusion", "Detail").value = "Open."
        book["Rows"]["Z1"], book["Rows"]["Z2"] = "Tick", "agreed"
        second = [item.value for item in book["Rows"][2]]
        book["Rows"].delete_rows(2)
        book["Rows"].append(second)
    assert verify(out) == []
    scan_into(out.parent)
    assert verify(out) == []


def test_an_edited_conclusion_is_noticed_wherever_the_page_holds_it(out):
    enter(out, "", "Conclusion", "Fraud is indicated.")
    assert verify(out) == []
    scan_into(out.parent)
    (out / "workpaper.html").write_bytes(page(out).replace("Fraud is", "No fraud is").encode())
    (difference,) = verify(out)
    assert "No fraud is indicated." in difference
    (out / "review.sqlite").unlink()
    assert "review.sqlite is missing" in verify(out)[-1]


def test_notes_survive_a_resorted_input(out):
    finding_id = first_id(out)
    type_in(out, finding_id, notes="Asked the bank.")
    (book,) = out.parent.glob("client é/*.csv")
    heading, *lines = book.read_text(encoding="utf-8").splitlines()
    book.write_text("\n".join([heading, *reversed(lines)]), encoding="utf-8")
    scan_into(out.parent)
    row = table(out, "Findings")[0]
    assert (row["Finding id"], row["Tier"], row["Notes"]) == (finding_id, "Primary", "Asked the bank.")
    assert "Asked the bank." in page(out)


@pytest.mark.parametrize(
    ("file", "before", "said"),
    [
        ("../client é/*.csv", r"\d\.", "is not the file that was scanned"),
        ("findings.json", r'"amount": "', "> amount is"),
        ("findings.json", r'"line": ', "> line is"),
        ("findings.json", r'"id": "kiting-', "does not find it"),
        ("findings.json", r'"seed": ', "In engagement.toml, seed"),
        ("findings.json", r'"version": "', "Another version made this workpaper"),
        ("findings.json", r'"format": ', "is not as a scan writes it"),
        ("findings.json", r'"path": "\.\./', "is missing"),
        ("findings.json", r'"curren', "findings.json"),
        ("engagement.toml", r"\nalpha = 0\.0", "In engagement.toml, alpha"),
        ("workpaper.html", r"follow-up, with ", "workpaper.html has changed at line"),
    ],
)
def test_one_changed_character_is_noticed(out, file, before, said):
    (path,) = out.glob(file)
    text = path.read_bytes().decode()
    place = re.search(before, text).end()
    path.write_bytes((text[:place] + ("8" if text[place] == "7" else "7") + text[place + 1 :]).encode())
    assert said in verify(out)[0]


@pytest.mark.parametrize(
    ("sheet", "heading", "factor"),
    [("Findings", "Amount at risk", 1.0001), ("Findings", "p-value", 0.5), ("Rows", "Amount", -1)],
)
def test_a_changed_figure_in_the_workbook_is_noticed(out, sheet, heading, factor):
    with editing(out) as book:
        cell(book[sheet], first_id(out), heading).value *= factor
    (difference,) = verify(out)
    assert f"sheet {sheet}, {heading} of {first_id(out)}" in difference


def test_a_deleted_finding_in_the_workbook_is_noticed(out):
    with editing(out) as book:
        book["Findings"].delete_rows(2)
    (difference,) = verify(out)
    assert first_id(out) in difference


@pytest.mark.parametrize("name", ["findings.json", "workpaper.html", "workpaper.xlsx", "engagement.toml"])
def test_a_missing_file_is_noticed(out, name):
    (out / name).unlink()
    (difference,) = verify(out)
    assert name in difference


def test_a_folder_with_no_workpaper_is_refused(tmp_path):
    with pytest.raises(lt.InputError, match="holds no workpaper"):
        verify(tmp_path / "nowhere")


def test_a_scan_of_a_data_frame_says_why_it_cannot_be_repeated(tmp_path):
    lt.scan(pl.DataFrame({"step": range(60), "state": list("abc" * 20)}), sensitivity=False).write(tmp_path)
    (difference,) = verify(tmp_path)
    assert "was passed as a data frame" in difference
