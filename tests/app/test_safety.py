"""What the app showed as saved stays saved: through other tabs, scans, the workbook, and a crash."""

import shutil
from pathlib import Path

from playwright.sync_api import expect

import ledgertrace as lt
from ledgertrace.books.engagement_file import read_engagement
from ledgertrace.review.record import read_review
from ledgertrace.workpaper.folder.settings import folder_settings
from ledgertrace.workpaper.report.schema import read_report
from tests.review.made import notes, snapshot, type_in

expect.set_options(timeout=30_000)


def first_finding(folder):
    return read_report(folder / "findings.json").findings[0].id


def write(page, label, text, outcome="Saved"):
    page.get_by_label(label, exact=True).fill(text)
    expect(page.locator("#saving")).to_contain_text(outcome)


def test_a_second_tab_and_the_workbook_overwrite_nothing(page, engagement):
    found, other = first_finding(engagement.folder), page.context.new_page()
    for tab in (page, other):
        tab.goto(f"{engagement.url}findings/{found}")
    write(page, "Notes", "From the first tab.")
    write(other, "Notes", "From the second.")
    expect(other.locator(".aside-entry:visible")).to_contain_text("From the first tab.")
    type_in(engagement.folder, found, notes="From Excel.")
    page.reload()
    expect(page.get_by_label("Notes")).to_have_value("From Excel.")
    expect(page.locator(".aside-entry:visible")).to_contain_text("From the first tab. From the second.")
    page.get_by_role("button", name="Keep the one above").click()
    expect(page.locator(".aside-entry:visible")).to_have_count(0)
    assert notes(engagement.folder, found) == {"Notes": "From Excel."}


def test_a_setting_changed_elsewhere_is_not_overwritten(server, engagement):
    def change(key, value):
        changes = [{"path": [key], "value": value, "seen": None}]
        return server.client.post(engagement.url + "settings", json={"changes": changes})

    assert [change(*one).status_code for one in (("seed", "5"), ("client", "Ash"), ("seed", "6"))] == [
        200,
        200,
        400,
    ]
    assert folder_settings(engagement.folder) == lt.Engagement(seed=5, client="Ash")


def test_a_page_left_open_through_a_scan_saves_its_note_but_cannot_sign(page, engagement):
    found, signing = first_finding(engagement.folder), page.context.new_page()
    page.goto(f"{engagement.url}findings/{found}")
    signing.goto(f"{engagement.url}conclude")
    write(signing, "Conclusion", "Nothing remains.")
    lt.scan(engagement.folder / "inputs" / "journal.csv", sensitivity=False).write(engagement.folder)

    write(page, "Notes", "Typed after the scan.")
    page.get_by_label("Disposition").select_option("Explained")
    expect(page.locator("#saving")).to_contain_text("Not saved. A new scan has changed the results")
    signing.get_by_role("button", name="Sign as reviewer").click()
    expect(signing.locator(".signing")).to_contain_text("A new scan has changed the results")
    signing.reload()
    expect(signing.get_by_role("main")).to_contain_text("sign again")
    assert notes(engagement.folder, first_finding(engagement.folder)) == {"Notes": "Typed after the scan."}
    assert not read_review(engagement.folder).is_signed


def test_a_stopped_scan_changes_nothing(page, server):
    page.get_by_role("button", name="Open the demo").click()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("heading", name="The scan was stopped")).to_be_visible()
    assert not (server.home / "Demo company" / "findings.json").exists()
    assert server.client.get("/e/Demo company/job").json()["state"] == "stopped"


def test_killing_the_app_loses_nothing_that_was_saved_and_says_what_was_not(
    page, scanned, start_server, tmp_path
):
    folder = shutil.copytree(scanned, tmp_path / "review")
    with start_server(folder) as alone:
        page.goto(alone.address)
        page.locator("tbody a").first.click()
        write(page, "Notes", "Before the crash.")
        alone.process.kill()
        alone.process.wait()
        write(page, "Notes", "Before the crash. And after.", "Not saved")
    assert notes(folder, first_finding(folder)) == {"Notes": "Before the crash."}


def test_a_folder_of_the_first_release_shows_its_notes_and_is_left_alone(server):
    stored = Path(__file__).parents[1] / "workpaper" / "format-1" / "release-0.1.0" / "review"
    before = snapshot(folder := shutil.copytree(stored, server.home / "Old"))
    shown = server.client.get("/e/Old/").text
    for text in (
        "Cut-off statements requested.",
        "B-12",
        "Confirmed with the customer.",
        "One matter remains open.",
    ):
        assert text in shown
    assert snapshot(folder) == before


def test_a_setting_that_is_changed_back_leaves_the_workpaper_current(server, engagement):
    written = read_engagement(engagement.folder / "engagement.toml")
    for value, seen in (("5", None), (None, 5)):
        server.client.post(
            engagement.url + "settings", json={"changes": [{"path": ["seed"], "value": value, "seen": seen}]}
        )
        now = read_engagement(engagement.folder / "engagement.toml")
        assert (now.accounts, now == written) == (written.accounts, value is None)
        assert ('id="out-of-date" hidden' in server.client.get(engagement.url).text) == (value is None)
