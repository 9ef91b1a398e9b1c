import json
import os
import random
import subprocess
import sys

import openpyxl
import pandas as pd
import polars as pl
import pytest

import ledgertrace as lt
from ledgertrace.cli import main
from ledgertrace.simulate import simulate
from tests.review.made import plant_nothing


def run(*arguments):
    return main([str(argument) for argument in arguments])


def report(folder):
    return json.loads((folder / "findings.json").read_text(encoding="utf-8"))


def outline(folder):
    keys = "id", "tier", "p_value", "parties", "amount"
    return [[finding[key] for key in keys] for finding in report(folder)["findings"]]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dossier révision") / "demo"
    assert run("demo", "--out", folder) == 0
    return folder


def test_the_demo_reports_just_what_was_planted(demo):
    planted = json.loads((demo / "books" / "truth.json").read_text(encoding="utf-8"))["planted"]
    primary = [finding for finding in report(demo)["findings"] if finding["tier"] == "primary"]
    assert sorted(f["scheme"] for f in primary) == sorted(scheme["scheme"] for scheme in planted)
    for scheme in planted:
        (named,) = (set(f["parties"]) for f in primary if f["scheme"] == scheme["scheme"])
        assert named == set(scheme["parties"])


def test_findings_depend_on_neither_row_order_nor_threads_nor_the_console(demo, tmp_path):
    for book in (demo / "books").glob("*.csv"):
        header, *rows = book.read_text(encoding="utf-8").splitlines()
        random.Random(0).shuffle(rows)
        (tmp_path / book.name).write_text("\n".join([header, *rows, ""]), encoding="utf-8")
    command = [sys.executable, "-m", "ledgertrace", "scan", tmp_path / "*.csv", "--out", tmp_path / "été"]
    environment = os.environ | {"POLARS_MAX_THREADS": "1", "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert done.stderr == b""
    assert outline(tmp_path / "été") == outline(demo)
    assert report(tmp_path / "été")["sensitivity"] == report(demo)["sensitivity"]


@pytest.mark.parametrize("content", [None, b"", b"Dear auditor,\nthanks.\n", b"PK\x03\x04" + bytes(40)])
def test_bad_input_exits_2_names_the_file_and_leaves_results_whole(demo, tmp_path, capsys, content):
    before = {path: path.read_bytes() for path in demo.glob("*.*")}
    if content is not None:
        (tmp_path / "ledger.csv").write_bytes(content)
    assert run("scan", tmp_path / "ledger.csv", "--out", demo) == 2
    assert "ledger.csv" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in demo.glob("*.*")} == before


@pytest.mark.parametrize(
    ("option", "cause"), [("--alpha=2", "alpha"), ("--seed=-1", "seed"), ("--sed=1", "--sed")]
)
def test_a_bad_option_exits_2_and_is_named(demo, tmp_path, capsys, option, cause):
    assert run("scan", demo / "books" / "bank.csv", "--out", tmp_path, option) == 2
    assert cause in capsys.readouterr().err


def test_ambiguous_dates_are_refused_until_their_order_is_given(tmp_path, capsys):
    path = tmp_path / "bank.csv"
    path.write_text("Date,Description,Amount\n03/04/2026,Rent,-5.00\n05/06/2026,Sale,9.00\n")
    assert run("inspect", path) == 2
    assert "--date-order" in capsys.readouterr().err
    assert run("inspect", path, "--json", "--date-order", "day-first") == 0
    assert json.loads(capsys.readouterr().out)["inputs"][0]["first_date"] == "2026-04-03"


def test_client_text_stays_text_in_the_terminal_and_the_notebook(tmp_path, capsys, monkeypatch):
    plant_nothing(monkeypatch)
    book = simulate("bank", ["cash-advance:daily"], seed=2, layout="named", lines=1_500)
    (path,) = book.write(tmp_path)
    name = "=1+1 </script><i id=mark>[bold]"
    path.write_text(path.read_text("utf-8").replace(book.truth[0].parties[0], name + "\x1b[2J"), "utf-8")
    assert run("scan", path, "--out", tmp_path / "out") == 0
    assert name + r"\x1b[2J" in capsys.readouterr().out
    assert "&lt;i id=mark&gt;" in lt.scan(path, sensitivity=False)._repr_html_()


def test_ctrl_c_stops_cleanly(demo, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = outline(demo)
    monkeypatch.setattr(sys.modules["ledgertrace.pipeline"], "examine", interrupt)
    assert run("scan", demo / "books" / "bank.csv", "--out", demo) == 130
    assert "Stopped" in capsys.readouterr().err
    assert outline(demo) == before


def test_frames_give_the_findings_of_their_file(demo):
    path = demo / "books" / "journal.csv"
    from_file, *from_frames = (
        [(finding.id, finding.p_value) for finding in lt.scan(source, sensitivity=False).findings]
        for source in (path, pd.read_csv(path), pl.read_csv(path, infer_schema_length=None))
    )
    assert from_file
    assert from_frames == [from_file, from_file]


def test_help_loads_no_heavy_library():
    code = "import sys; from ledgertrace.cli import main; main(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.split()
    assert not {b"numpy", b"polars", b"numba", b"pydantic"} & set(loaded)


def test_forgetting_out_says_what_to_add(capsys):
    assert run("scan", "journal.csv") == 2
    assert "as in --out review" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["scan", "portfolio"])
def test_an_unusable_folder_is_refused_before_anything_is_read(command, tmp_path, capsys, monkeypatch):
    (tmp_path / "taken").touch()
    assert run(command, "absent.csv", "--out", tmp_path / "taken" / "review") == 2
    assert "taken is a file" in capsys.readouterr().err
    monkeypatch.setattr(os, "access", lambda *_: False)  # An administrator may write anywhere.
    assert run(command, "absent.csv", "--out", tmp_path / "review") == 2
    assert "may not write" in capsys.readouterr().err


def test_a_workpaper_is_not_scanned_as_a_book(demo, tmp_path, capsys):
    openpyxl.load_workbook(demo / "workpaper.xlsx").save(tmp_path / "reviewed.xlsx")
    for path in (*demo.glob("*.*"), tmp_path / "reviewed.xlsx"):
        assert run("scan", path, "--out", tmp_path / "out") == 2
        assert f"{path.name} is part of a workpaper" in capsys.readouterr().err


def test_a_warning_is_the_last_thing_said(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stderr", sys.stdout)
    command = "scan", *simulate("series").write(tmp_path), "--out", tmp_path / "out"
    assert run(*command) == 0
    assert run("verify", tmp_path / "out") == 0
    assert "Verified: " in capsys.readouterr().out
    (tmp_path / "out" / "engagement.toml").write_text("materiality = 5000\n")
    (tmp_path / "other.toml").write_text("seed = 2\n")
    assert run(*command, "--engagement", tmp_path / "other.toml") == 0
    assert capsys.readouterr().out.splitlines()[-1].startswith("Warning: This scan did not use")
    assert (tmp_path / "out" / "earlier" / "engagement-1.toml").read_text() == "materiality = 5000\n"


def test_the_clients_name_heads_the_workpaper_and_stays_in_the_settings(demo, tmp_path, monkeypatch):
    plant_nothing(monkeypatch)
    (settings := tmp_path / "mine.toml").write_text('client = "Ash & Elm"\n')
    assert run("scan", demo / "books" / "bank.csv", "--out", tmp_path, "--engagement", settings) == 0
    assert "<title>Workpaper: Ash &amp; Elm<" in (tmp_path / "workpaper.html").read_text("utf-8")
    assert 'client = "Ash & Elm"' in (tmp_path / "engagement.toml").read_text("utf-8")
