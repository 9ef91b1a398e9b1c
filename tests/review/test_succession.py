"""Notes follow their findings from scan to scan, and a sign-off stays with the results that it covered."""

from datetime import UTC, datetime

from ledgertrace.review.record import read_review
from ledgertrace.workpaper.folder.writing import write_workpaper
from tests.review.made import enter, notes, page, results, row_of, table, type_in


def test_a_sign_off_lapses_with_its_results_and_the_page_asks_again(tmp_path, caplog):
    write_workpaper(results(), tmp_path)
    type_in(tmp_path, None, conclusion="No fraud indicated", reviewer="R1", reviewed_on=datetime(2026, 3, 4))
    write_workpaper(results(), tmp_path)
    signed = {"Conclusion": "No fraud indicated", "Reviewer": "R1", "Reviewed on": "2026-03-04"}
    assert read_review(tmp_path).overall == signed
    assert "sign again" not in page(tmp_path)

    write_workpaper(results(a=range(10)), tmp_path)
    review, summary = (
        read_review(tmp_path),
        {row["Item"]: row["Detail"] for row in table(tmp_path, "Summary")},
    )
    assert (review.overall, summary["Conclusion"], summary["Reviewer"]) == ({}, None, None)
    (earlier,) = review.earlier_sign_offs
    assert (earlier.entries, earlier.covered) == (signed, "bank.csv (400 records): 0 primary, 0 secondary")
    before, _, history = page(tmp_path).partition("sign-offs of earlier results")
    assert ("sign again" in before, "No fraud indicated" in before) == (True, False)
    assert "No fraud indicated" in history
    assert "No fraud indicated" in (tmp_path / "earlier" / "workpaper-1.html").read_text("utf-8")
    assert "sign again" in caplog.messages[-1]


def test_another_client_inherits_neither_notes_nor_sign_off(reviewed):
    type_in(reviewed, None, reviewer="R1")
    write_workpaper(results(cents=77, b=range(20, 40)), reviewed)
    review = read_review(reviewed)
    assert (review.overall, review.entries("made-b")) == ({}, {})
    assert [note.entries["Preparer"] for note in review.gone.values()] == ["P1"]
    write_workpaper(results(b=range(20, 40)), reviewed)
    assert notes(reviewed, "made-b")["Preparer"] == "P1"


def test_notes_follow_a_finding_that_gains_a_party_and_another_id(reviewed):
    type_in(reviewed, "made-b", reviewer="R1")
    write_workpaper(results(a=range(10), grown=range(20, 50)), reviewed)
    review = read_review(reviewed)
    entries = review.entries("made-grown")
    assert (entries["Disposition"], entries["Preparer"], review.gone) == ("Explained", "P1", {})
    assert "Reviewer" not in entries
    assert "(R1)" in entries["Changed since review"]
    assert not review.is_settled("made-grown")

    type_in(reviewed, "made-grown", changed_since_review=None)
    write_workpaper(results(a=range(10), grown=range(20, 50)), reviewed)
    assert read_review(reviewed).is_settled("made-grown")


def test_findings_that_join_keep_the_notes_of_both(reviewed):
    enter(reviewed, "made-a", "Notes", "About a.")
    write_workpaper(results(whole=range(40)), reviewed)
    assert notes(reviewed, "made-whole")["Notes"].startswith("About a.\n\nVouched to")


def test_notes_outlive_their_finding_and_return_with_it(reviewed):
    for _ in range(2):
        write_workpaper(results(a=range(10), other=range(38, 60)), reviewed)
    row = row_of(reviewed, "made-b")
    assert (row["Tier"], row["Parties"], row["Preparer"]) == ("No longer found", "Party 1", "P1")
    assert notes(reviewed, "made-other") == {}
    assert "No longer found" in page(reviewed)
    write_workpaper(results(b=range(20, 40)), reviewed)
    assert read_review(reviewed).disposition("made-b") == "Explained"


def test_the_history_says_who_and_when_and_shows_a_sitting_once(reviewed):
    start = datetime.now(UTC).replace(microsecond=0)
    for seen, typed in (
        ("", "Asked"),
        ("Asked", "Asked the bank."),
        ("Asked the bank.", "Asked the lender."),
    ):
        enter(reviewed, "made-a", "Notes", typed, seen)
    history = read_review(reviewed).history
    assert [(change.who, change.value) for change in history] == [
        ("A1", "Asked the bank."),
        ("A1", "Asked the lender."),
    ]
    assert start <= history[0].when <= datetime.now(UTC)
