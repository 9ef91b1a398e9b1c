"""The page in a real Chromium, with the network off."""

import re
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal

import pypdfium2
import pytest
from playwright.sync_api import expect

import ledgertrace as lt
from ledgertrace.books.engagement import Engagement
from ledgertrace.simulate import demo_company
from ledgertrace.workpaper.folder.writing import write_workpaper
from tests.review.made import HOSTILE, results


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    files, planted = demo_company(folder)
    scan = lt.scan(*files, sensitivity=False)
    scan.write(folder)
    return folder, {found.scheme: found for found in scan.findings}, {each.scheme: each for each in planted}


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


def column(table, heading):
    headings = [text.strip() for text in table.locator("th").all_text_contents()]
    return table.locator(
        f"tbody tr:not([hidden]) td:nth-child({headings.index(heading) + 1})"
    ).all_text_contents()


def money(texts):
    return [Decimal(text.replace(",", "")) for text in texts if text]


def printed(page):
    """The text of each sheet of paper."""
    return [sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf())]


def clipped(page):
    """Name the tables that do not fit their frames."""
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    return page.evaluate(
        "[document.documentElement, ...document.querySelectorAll('.table')]"
        ".filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.ariaLabel)"
    )


def test_the_demo_can_be_vouched_from_the_page_alone(browser, demo):
    folder, findings, planted = demo
    journal = (folder / "journal.csv").read_text().splitlines()
    with opened(browser, folder) as page:
        expect(page.locator(".headline")).to_be_in_viewport()
        page.locator(".queue").get_by_text("Lapping").click()
        lapping, kite, trips = (
            page.locator(f"#{findings[s].id}") for s in ("lapping", "kiting", "round-tripping")
        )
        expect(lapping.locator("h3")).to_be_in_viewport()

        steps = lapping.locator(".schedule")
        theft = steps.locator("tbody tr").first.text_content()
        assert all(part in theft for part in ("27 Dec 2024", "Theft", "INV-60494", "4,747.46"))
        cited = zip(column(steps, "Step"), column(steps, "Amount"), column(steps, "Source"), strict=True)
        covers = [(amount, source) for step, amount, source in cited if step.startswith("Cover")]
        assert len(covers) >= planted["lapping"].repeats
        for amount, source in covers:
            assert amount.replace(",", "") in journal[int(re.match(r"journal.csv:(\d+)", source)[1]) - 1]

        assert money(column(steps, "Shortfall so far"))[-1] == planted["lapping"].amount

        transfers, peak = kite.locator(".schedule"), f"{findings['kiting'].amount:,}"
        assert len(column(transfers, "Amount")) == 3 * planted["kiting"].repeats
        assert all(re.search(r"bank.csv:\d+", source) for source in column(transfers, "Source"))
        assert max(money(column(transfers, "Amount"))) == planted["kiting"].amount
        assert f"{max(money(column(transfers, 'Float that day'))):,}" == peak
        for place in (kite.locator(".summary"), kite.locator(".peak").first, page.locator(".queue")):
            expect(place).to_contain_text(peak)

        assert column(trips.locator(".groups"), "No.") == list("123456789")
        assert sum(money(column(trips.locator(".groups"), "Return"))) == planted["round-tripping"].amount
        expect(trips.locator("tfoot")).to_contain_text(f"{planted['round-tripping'].amount:,}")


def test_the_demo_fits_a_tablet_and_a_sheet_of_paper_without_scripts(browser, demo):
    with opened(browser, demo[0], viewport={"width": 768, "height": 1024}) as page:
        assert clipped(page) == []
        page.locator("#method").scroll_into_view_if_needed()
        page.locator(".to-top").click()
        expect(page.locator(".queue")).to_be_in_viewport()
    with opened(browser, demo[0], java_script_enabled=False, viewport={"width": 680, "height": 960}) as page:
        page.emulate_media(media="print")
        assert clipped(page) == []
        kite = demo[1]["kiting"]
        assert len(column(page.locator(f"#{kite.id} .records"), "Source")) == len(kite.rows)


def test_filters_take_dates_as_written_and_give_totals_in_print_too(browser, tmp_path):
    write_workpaper(results(a=range(60), engagement=Engagement(client='Alder "A" Ltd')), tmp_path)
    with opened(browser, tmp_path) as page:
        frame = page.locator("[data-subject]")
        for query in ("5 Jan 2025", "5 January 2025", "2025-01-05", "5 jan", "400.25 bank.csv:6"):
            frame.get_by_role("searchbox").fill(query)
            assert column(frame, "Amount") == ["400.25"], query
        frame.get_by_role("searchbox").fill("Feb 2025")
        for expected in ("1 Feb 2025", "28 Feb 2025"):
            frame.get_by_role("button", name="Date").click()
            assert column(frame, "Date")[0] == expected
        total = f"{sum(100 * n + Decimal('0.25') for n in range(31, 59)):,}"
        expect(frame.locator("output")).to_have_text(
            f'Filtered: 28 of 60 rows match "Feb 2025". Totals: Transfer {total}.'
        )
        sheets = printed(page)
        assert all('Alder "A" Ltd' in text for text in sheets)
        assert "Filtered: 28 of 60" in "".join(sheets)
        assert "3,100.25" in "".join(sheets)
        assert "2,900.25" not in "".join(sheets)


def test_a_filter_says_when_rows_were_only_cut_short(browser, tmp_path, monkeypatch):
    monkeypatch.setattr("ledgertrace.workpaper.page.STEPS_IN_ALL", 5)
    write_workpaper(results(a=range(20)), tmp_path)
    with opened(browser, tmp_path) as page:
        page.locator("[data-subject]").get_by_role("searchbox").fill("1900.25")
        expect(page.locator("[data-subject] output")).to_contain_text(
            "The other 15 were not searched: see the Schedule sheet"
        )


def test_client_text_stays_text_and_long_text_fits(browser, tmp_path):
    scanned = results(a=range(3), engagement=Engagement(client=f'"; }} </style>{HOSTILE}'))
    [found] = scanned.findings
    steps = tuple(replace(step, source=HOSTILE, details={"Memo": "W" * 300}) for step in found.schedule)
    found = replace(found, parties=(HOSTILE, "W" * 300), schedule=steps)
    write_workpaper(replace(scanned, findings=[found]), tmp_path)
    with opened(browser, tmp_path, viewport={"width": 768, "height": 1024}) as page:
        expect(page.locator("#mark")).to_have_count(0)
        assert page.locator("[data-party]").first.text_content() == HOSTILE
        assert HOSTILE in column(page.locator(".schedule"), "Step")[0]
        assert clipped(page) == []
