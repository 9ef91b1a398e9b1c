"""The page in a real Chromium, with the network off."""

import os
import shutil
from contextlib import contextmanager
from decimal import Decimal

import pytest
from playwright.sync_api import expect, sync_playwright

import ledgertrace as lt
from ledgertrace.simulate import demo_company
from ledgertrace.workpaper.folder import write_workpaper
from tests.workpaper.made import HOSTILE, finding, results


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("LEDGERTRACE_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("no Chromium: put one on PATH, or name it in LEDGERTRACE_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    scan = lt.scan(*demo_company(folder)[0], sensitivity=False)
    scan.write(folder)
    return folder, scan.findings


@contextmanager
def opened(browser, folder, **options):
    """Open a workpaper, and fail on any console message, script error or request for something else."""
    address, trouble = (folder / "workpaper.html").as_uri(), []
    with browser.new_context(offline=True, **options) as context:
        page = context.new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("request", lambda request: request.url == address or trouble.append(request.url))
        page.goto(address)
        yield page
    assert trouble == []


def column(rows, heading):
    headings = [text.strip() for text in rows.locator("th").all_text_contents()]
    return rows.locator(f"tbody tr:visible td:nth-child({headings.index(heading) + 1})").all_text_contents()


def test_the_demo_leads_from_a_finding_to_its_rows(browser, demo):
    folder, findings = demo
    with opened(browser, folder) as page:
        expect(page.locator(".headline")).to_be_in_viewport()
        expect(page.locator("main h2")).to_have_count(8)
        page.locator(".queue a").first.click()
        case = page.locator(f'[id="{findings[0].id}"]')
        expect(case.locator("h3")).to_be_in_viewport()
        expect(case.locator("svg.timeline")).to_be_visible()
        rows = case.locator("details.rows")
        rows.locator("summary").click()
        lines = list(map(str, findings[0].rows["line"]))
        assert sorted(column(rows, "Line")) == sorted(lines)

        for descending in (False, True):
            rows.get_by_role("button", name="Debit").click()
            debits = [Decimal(text.replace(",", "")) for text in column(rows, "Debit") if text]
            assert len(set(debits)) > 1
            assert debits == sorted(debits, reverse=descending)

        rows.get_by_role("searchbox").fill(str(debits[0]))
        assert 0 < len(column(rows, "Line")) < len(lines)
        assert f"{debits[0]:,}" in column(rows, "Debit")
        expect(rows.locator("output")).to_contain_text(f"of {len(lines)} rows match")


def test_the_demo_reads_without_scripts_and_fits_a_sheet_of_paper(browser, demo):
    with opened(browser, demo[0], java_script_enabled=False) as page:
        rows = page.locator("details.rows").first
        rows.locator("summary").click()
        assert len(column(rows, "Line")) == len(demo[1][0].rows)
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 680, "height": 960})
        assert page.evaluate("document.documentElement.scrollWidth") <= 680


def test_client_text_stays_text(browser, tmp_path):
    write_workpaper(results(finding(parties=(HOSTILE, "W" * 300))), tmp_path)
    with opened(browser, tmp_path) as page:
        expect(page.locator("#mark")).to_have_count(0)
        assert page.locator("svg.cycle text.label").first.text_content() == HOSTILE
        assert HOSTILE in page.locator("details.rows td").all_text_contents()
        assert HOSTILE in page.locator(".strip .state").all_text_contents()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
