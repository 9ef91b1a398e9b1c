"""A folder keeps the settings that its auditor chose, and none that a scan only guessed."""

import pytest

import ledgertrace as lt
from ledgertrace.books.engagement_file import read_engagement
from ledgertrace.cli import main
from tests.review.made import plant_nothing

JOURNAL = """Entry,{date},Account,Account name,Debit,Credit
1,03/04/2025,1000,{name},50.00,
1,03/04/2025,{other},Sales,,50.00
"""


@pytest.fixture
def scan(tmp_path, monkeypatch):
    plant_nothing(monkeypatch)

    def run(*options, date="Date", name="Bank", other="4000"):
        (tmp_path / "gl.csv").write_text(JOURNAL.format(date=date, name=name, other=other))
        assert (
            main(["scan", str(tmp_path / "gl.csv"), "--out", str(tmp_path / "out"), *map(str, options)]) == 0
        )
        return read_engagement(tmp_path / "out" / "engagement.toml")

    run("--date-order", "day-first")
    return run


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def test_forgetting_the_engagement_file_changes_nothing(scan, tmp_path):
    (mine := tmp_path / "mine.toml").write_text('client = "Ash"\nmateriality = 5000\n')
    given = scan("--engagement", mine, "--date-order", "day-first", "--seed", 4)
    assert scan() == given
    assert (given.client, given.materiality, given.seed) == ("Ash", 5000, 4)
    again = scan("--seed", 0, "--date-order", "month-first")
    assert (again.client, again.seed, again.files["gl.csv"].date_order) == ("Ash", 0, "month-first")
    assert scan() == again


def test_an_edit_is_followed_and_kept_while_guesses_are_made_afresh(scan, tmp_path, capsys):
    edit(settings := tmp_path / "out" / "engagement.toml", '4000 = "revenue"', '4000 = "debt"')
    assert scan("--engagement", settings).accounts == {"1000": "cash", "4000": "debt"}
    changed = scan(date="Posting date", name="Accounts receivable", other="4100")
    assert changed.accounts == {"1000": "receivable", "4100": "revenue"}
    assert "accounts.4000" in capsys.readouterr().err
    assert scan().accounts["4000"] == "debt"
    edit(settings, '4000 = "debt"', "")
    assert scan().accounts["4000"] == "revenue"


def test_a_library_scan_that_was_not_told_the_folder_does_not_reset_it(scan, tmp_path, caplog):
    edit(tmp_path / "out" / "engagement.toml", "materiality = 0", "materiality = 70")
    lt.scan(tmp_path / "gl.csv", date_order="day-first", sensitivity=False).write(tmp_path / "out")
    assert "(materiality). They are kept" in caplog.text
    assert scan().materiality == 70
