"""An auditor's whole engagement, in a real browser against a real server."""

import zipfile

import openpyxl
from playwright.sync_api import expect

from ledgertrace.books.engagement_file import read_engagement
from ledgertrace.reperformance import verify
from ledgertrace.review.record import read_review
from ledgertrace.workpaper.report.schema import read_report
from tests.review.made import HOSTILE, cell

expect.set_options(timeout=30_000)

JOURNAL = """Entry,Date,Account,Account name,Name,Other name,Debit,Credit
1,03/04/2025,1000,Bank,Alder,Alder Holdings Ltd,50.00,
1,03/04/2025,4000,Sales,Alder,Alder Holdings Ltd,,50.00
2,05/06/2025,1000,Bank,Alder,Alder Holdings Limited,70.00,
2,05/06/2025,4000,Sales,Alder,Alder Holdings Limited,,70.00
"""
BANK = "Date,Account,Description,Amount\n2025-04-03,Current,Alder,50.00\n2025-06-05,Current,Fee,-7.00\n"

# How far the page overflows, how much client text became markup, and how many controls have no label.
FAULTS = """() => [
  document.documentElement.scrollWidth - innerWidth,
  document.querySelectorAll("#mark").length,
  [...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
    .filter((control) => !control.labels.length && !control.ariaLabel).length,
]"""


def go(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page.locator("nav [aria-current]")).to_contain_text(name)


def press(page, name):
    """Press a button that leads to a new page."""
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def test_from_an_empty_start_to_a_scan_with_no_terminal(page, server):
    page.get_by_label("Client's name").fill("Ash & Elm")
    press(page, "Start")
    files = {"gl.csv": JOURNAL, "bank.csv": BANK, "letter.csv": "Dear auditor,\nthanks.\n"}
    uploads = [
        {"name": name, "mimeType": "text/csv", "buffer": text.encode()} for name, text in files.items()
    ]
    page.locator(".ready input[type=file]").set_input_files(uploads)
    expect(page.locator(".notice")).to_contain_text("letter.csv, line 1: the headers")
    press(page, "Remove letter.csv")
    expect(page.locator(".notice.warn")).to_contain_text("day-first or month-first")
    expect(page.get_by_role("group", name="First rows, as saved")).to_contain_text("03/04/2025")
    page.get_by_label("Date order").select_option("day-first")
    press(page, "Answer")

    page.get_by_role("link", name="gl.csv").click()
    expect(page.get_by_role("group", name="as read")).to_contain_text("3 Apr 2025")
    page.get_by_label("Column for party", exact=True).select_option("Other name")
    press(page, "Apply and read again")
    expect(page.get_by_role("group", name="as read")).to_contain_text("Alder Holdings")

    go(page, "Accounts")
    page.get_by_label("Class of 4000").select_option("debt")
    page.get_by_label("Ledger account of Current").select_option("1000")
    expect(page.locator("select.chosen")).to_have_count(2)
    go(page, "Names")
    press(page, "Keep apart")
    expect(page.get_by_role("group", name="Your decisions")).to_contain_text("Different parties")
    go(page, "Settings")
    page.get_by_label("Materiality").fill("a lot")
    page.get_by_role("button", name="Save settings").click()
    expect(page.locator(".settings output")).to_contain_text("Materiality cannot be saved")
    entries = {
        "Materiality": "25,000",
        "Day of the year end": "30",
        "First day of the baseline": "2025-01-01",
        "Last day of the baseline": "2025-04-30",
        "Related parties": "Alder Holdings Ltd",
    }
    for label, text in entries.items():
        page.get_by_label(label).fill(text)
    page.get_by_label("Month of the year end").select_option("June")
    page.get_by_role("button", name="Save settings").click()
    saved(page)

    press(page, "Scan")
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    used = read_report(server.home / "Ash & Elm" / "findings.json").settings
    assert (used.client, used.materiality, used.fiscal_year_end) == ("Ash & Elm", 25_000, "06-30")
    assert (used.accounts["4000"], used.statements, used.baseline.end.month) == (
        "debt",
        {"Current": "1000"},
        4,
    )
    assert (used.files["gl.csv"].columns["party"], len(used.different_parties)) == ("Other name", 1)
    assert "Alder Holdings Ltd" in used.related_parties
    assert read_engagement(server.home / "Ash & Elm" / "engagement.toml").materiality == 25_000
    expect(page.locator("#out-of-date")).to_be_hidden()


def test_work_the_results_sign_re_perform_and_export(page, engagement, tmp_path):
    found = read_report(engagement.folder / "findings.json").findings[0]
    page.goto(engagement.url)
    page.get_by_label("Working as").fill("P1")
    headline = page.locator(".headline").inner_text()
    page.keyboard.press("Escape")
    with page.expect_navigation():
        page.keyboard.press("j")
        page.keyboard.press("Enter")
    page.get_by_role("checkbox").first.check()
    page.get_by_label("Disposition").select_option("Explained")
    page.get_by_label("Notes").fill(HOSTILE)
    go(page, "Reconciliation")
    page.locator("tbody a").first.click()
    page.get_by_role("row", name="7,654.32").get_by_role("checkbox").check()
    go(page, "Focus list")
    page.locator("tbody a").last.click()
    page.wait_for_load_state()
    page.keyboard.press("n")
    page.keyboard.type("Looked.")
    go(page, "Overview")
    expect(page.locator(".headline")).not_to_have_text(headline)

    review = read_review(engagement.folder)
    assert review.entries(found.id) == {"Disposition": "Explained", "Notes": HOSTILE}
    assert sorted((len(note.vouched), note.entries.get("Notes", "")) for note in review.notes.values()) == [
        (0, "Looked."),
        (1, ""),
        (1, HOSTILE),
    ]
    assert {change.who for change in review.history} == {"P1"}

    go(page, "Sign off and export")
    page.get_by_role("button", name="Sign as preparer").click()
    expect(page.get_by_text("Write the conclusion before you sign.")).to_be_visible()
    page.get_by_label("Conclusion").fill("Nothing remains.")
    press(page, "Sign as preparer")
    expect(page.get_by_label("Conclusion")).not_to_be_editable()
    press(page, "Re-perform the scan")
    expect(page.locator(".notice.good")).to_contain_text("Verified")

    for name in ("Workpaper", "Workbook", "Archive"):
        with page.expect_download() as download:
            page.get_by_role("link", name=name, exact=True).click()
        download.value.save_as(tmp_path / f"{name}.{download.value.suggested_filename.rpartition('.')[2]}")
    assert all(
        text in (tmp_path / "Workpaper.html").read_text("utf-8") for text in ("Nothing remains.", "Looked.")
    )
    zipfile.ZipFile(tmp_path / "Archive.zip").extractall(tmp_path / "elsewhere")
    assert verify(tmp_path / "elsewhere") == []

    book = openpyxl.load_workbook(tmp_path / "Workbook.xlsx")
    cell(book["Findings"], found.id, "Reviewer").value = "R1"
    book.save(tmp_path / "Workbook.xlsx")
    with page.expect_navigation():
        page.locator("input[type=file]").set_input_files(tmp_path / "Workbook.xlsx")
    expect(page.get_by_role("row", name="Reviewer R1")).to_be_visible()


def test_search_leads_to_a_party_and_its_entries_without_the_files(page, engagement):
    for path in (engagement.folder / "inputs").iterdir():
        path.unlink()
    page.goto(engagement.url)
    page.keyboard.press("/")
    page.keyboard.type("id=mark\n")
    page.get_by_role("group", name="Names").get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    expect(page.get_by_role("img", name="The balance")).to_be_visible()
    amount = page.locator(".listing td.num:not(:empty)").first.inner_text()
    for tab, text in [
        ("Sequence and peers", "Its peers"),
        ("Tests", "Primary finding"),
        ("Links", "links to"),
    ]:
        page.get_by_role("link", name=tab, exact=True).click()
        expect(page.get_by_role("main")).to_contain_text(text)
    page.get_by_label("Search").fill(amount)
    page.keyboard.press("Enter")
    page.locator(".listing a[href*='/entry']").first.click()
    expect(page.locator("tr.current")).to_contain_text(amount)


def test_every_page_fits_a_tablet_keeps_client_text_as_text_and_labels_its_controls(page, engagement):
    page.set_viewport_size({"width": 768, "height": 1024})
    found = read_report(engagement.folder / "findings.json").findings[0]
    pages = "files accounts names settings findings reconciliation focus sample conclude history search?q=a"
    parts = [f"workpaper/{part}" for part in ("population", "criteria", "limits", "method")]
    for address in (
        "",
        f"findings/{found.id}",
        f"party?name={HOSTILE.replace('+', '%2B')}",
        *pages.split(),
        *parts,
    ):
        assert page.goto(engagement.url + address).ok, address
        faults = page.evaluate(FAULTS)
        assert faults == [0, 0, 0], address


def test_long_tables_are_paged(page, engagement):
    page.goto(engagement.url + "account?name=Accounts receivable")
    expect(page.locator(".listing tbody tr")).to_have_count(100)
    closing = page.locator(".balance b").inner_text().strip()
    page.get_by_role("link", name="Last").first.click()
    expect(page.locator(".listing tbody tr").last).to_contain_text(closing)
