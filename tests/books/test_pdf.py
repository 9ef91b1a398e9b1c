"""Generated PDF statements: read exactly, or refused with the page."""

import json
import random
import re
from datetime import date
from decimal import Decimal

import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.pdf import lines
from ledgertrace.books.population import load
from ledgertrace.books.question import OpenQuestionError
from ledgertrace.books.syntaxes import read_own_syntaxes
from ledgertrace.errors import InputError
from tests.books import pdf_files
from tests.books.pdf_files import LAYOUTS, pdf, rows_of, sections, two_columns


@pytest.fixture
def read(tmp_path):
    def read_pages(pages, engagement=None, **options):
        (tmp_path / "a").write_bytes(pages if isinstance(pages, bytes) else pdf(pages, **options))
        return read_own_syntaxes({"a.pdf": tmp_path / "a"}, engagement or Engagement())[0]

    return read_pages


def figures(reading):
    return sorted((day, amount // 100) for day, amount in reading.records.select("date", "amount").rows())


def expected(rows):
    return sorted(row[:2] for row in rows)


def gaps(source):
    return [check.name for check in source.checks if check.outcome == "gap"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("seed", "opening"), [(1, -130_075), (2, 2_500_000)])
def test_every_layout_gives_its_rows(read, layout, seed, opening):
    rows = rows_of(seed)
    reading = read(layout(rows, opening))
    assert figures(reading) == expected(rows)
    assert gaps(reading.source) == []
    names = {(day, cents * 100): name for day, cents, name in rows}
    for day, amount, memo, cheque in reading.records.select("date", "amount", "memo", "cheque").rows():
        assert cheque or [name for name in pdf_files.NAMES if name in memo] == [names[day, amount]]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_lost_line_or_page_or_a_changed_digit_never_changes_a_figure_in_silence(read, layout):
    rng, rows, refused = random.Random(0), rows_of(3), 0
    for attempt in range(8):
        pages = layout(rows, 900_000)
        page = rng.choice(pages)
        line = rng.choice([line for line in page if line and re.search(r"\d[.,]\d\d", line[-1][1])])
        if attempt < 2:
            del pages[-attempt]
        elif attempt % 2:
            page.remove(line)
        else:
            line[-1] = (line[-1][0], re.sub(r"\d(?=[.,]\d\d\b)", lambda d: str(9 - int(d[0])), line[-1][1]))
        try:
            found = figures(read(pages))
        except InputError as error:
            refused += bool(re.search(r"pages? \d", str(error)))
        else:
            # With no opening or closing balance, nothing can show that the first or last row is gone.
            ends = (
                (rows[1:], rows[:-1])
                if layout in (pdf_files.numbered_rows, pdf_files.unknown_headings)
                else ()
            )
            assert found in map(expected, (rows, *ends))
    assert refused > 2


@pytest.mark.parametrize("options", [{"turned": True}, {"watermark": "COPY 1,000.00 "}])
def test_turned_pages_and_watermarks(read, options):
    pages = two_columns(rows_of(0), 0)
    assert read(pages, **options).records.equals(read(pages).records)


def test_rows_are_cited_by_page_and_line(read):
    rows = rows_of(0)
    pages = two_columns(rows, 0)
    records = read(pages).records
    for (day, cents, _), (sheet, number) in zip(rows, records.select("sheet", "line").rows(), strict=True):
        line = [line for line in pages[int(sheet.removeprefix("page ")) - 1] if line][number - 1]
        assert (line[0][1], line[2][1]) == (f"{day:%d %b}", pdf_files.money(abs(cents)))
    assert set(records["account"]) == {"4471-0098"}


def test_cheques_have_their_numbers_and_repeats_are_listed(read):
    assert read(sections(rows_of(0), 0)).records["cheque"].drop_nulls().to_list() == [
        str(n) for n in range(1001, 1006)
    ]
    left_out = read(pdf_files.cheques_twice(rows_of(0), 0)).source.left_out
    assert {rows.reason for rows in left_out} == {"listed a second time", "a daily balance"}


@pytest.mark.parametrize("layout", [two_columns, sections])
def test_several_accounts_and_months_in_one_file(tmp_path, layout):
    months = [rows_of(n, date(2024, 11 + n, 1) if n < 2 else date(2025, 1, 1)) for n in range(3)]
    openings = [sum(row[1] for rows in months[:n] for row in rows) for n in range(3)]
    own = [layout(rows, opening) for rows, opening in zip(months, openings, strict=True)]
    other = layout(rows_of(9), 5_000, account="9000-0001")
    (tmp_path / "a").write_bytes(pdf([*own[0], *other, *own[1], *own[2], *own[2]]))
    population = load([tmp_path / "a"], Engagement())
    records = population.books[0].records
    assert dict(records["account"].value_counts().rows()) == {"4471-0098": 72, "9000-0001": 24}
    assert sorted(records["date"]) == sorted(row[0] for rows in (*months, rows_of(9)) for row in rows)
    assert "Statements follow on" not in gaps(population.sources[0])
    (tmp_path / "a").write_bytes(pdf([*own[0], *own[2]]))
    assert "Statements follow on" in gaps(load([tmp_path / "a"], Engagement()).sources[0])


def test_rows_that_cancel_out_are_still_missed(read):
    rows = [(day, sign * abs(cents), name) for day, cents, name in rows_of(0, count=6) for sign in (1, -1)]
    (page,) = two_columns(rows, 0)
    assert figures(read([page])) == expected(rows)
    with pytest.raises(InputError, match="page 1 fall short of the stated totals"):
        read([page[:14] + page[18:]])


def test_pending_rows_are_left_out(read):
    rows = rows_of(0)
    pages = sections(rows, 0)
    pages[-1] += [[(40, "Pending transactions")], [(40, "01/14"), (100, "ALDER FOODS"), (-560, "12.00")]]
    reading = read(pages)
    assert figures(reading) == expected(rows)
    assert "pending, not posted" in [rows.reason for rows in reading.source.left_out]


def test_a_notice_about_another_year_does_not_date_the_rows(read):
    pages = two_columns(rows := rows_of(0), 0)
    notice = "We told you on 2 Jan 2024 and again on 9 Jan 2024 that the fee on this account would change"
    pages[-1] += [[(40, notice)]] * 3
    assert figures(read(pages)) == expected(rows)


def plain(*rows, top=("Opening balance", "100.00"), end=("Closing balance", "130.00")):
    lines = [[(40, day), (120, "ALDER FOODS"), (-560, figure)] for day, figure in rows]
    return [[[(40, top[0]), (-560, top[1])], *lines, [(40, end[0]), (-560, end[1])]]]


def test_amounts_without_decimals(read):
    pages = plain(
        ("2025-04-13", "50,000"),
        ("2025-04-14", "-1,200"),
        top=("Opening balance", "10,000"),
        end=("Closing balance", "58,800"),
    )
    assert [cents for _, cents in figures(read(pages))] == [5_000_000, -120_000]


def test_a_fee_beside_its_payment_and_interest_without_a_date(read):
    header = [(40, "Date"), (120, "Details"), (-400, "Money out"), (-480, "Fee"), (-560, "Balance")]
    row = [(40, "2025-04-13"), (120, "ALDER FOODS"), (-400, "20.00"), (-480, "1.50"), (-560, "78.50")]
    end = [
        [],
        [(40, "Interest")],
        [(40, "Interest charged"), (-400, "0.40")],
        [(40, "Closing balance"), (-560, "78.10")],
    ]
    reading = read([[[(40, "Opening balance"), (-560, "100.00")], header, row, *end]])
    assert figures(reading) == [(date(2025, 4, 13), cents) for cents in (-2000, -150, -40)]


def test_a_row_whose_date_cannot_be_read_does_not_borrow_one(read):
    pages = two_columns(rows_of(0), 0)
    pages[1][6][0] = (40, "28 Xyz")
    with pytest.raises(InputError, match="the date on page 2, line 6 cannot be read"):
        read(pages)


def test_an_open_date_order_is_a_question(read):
    pages = plain(("03/04/2025", "50.00"), ("05/04/2025", "-20.00"))
    with pytest.raises(OpenQuestionError) as asked:
        read(pages)
    reading = read(pages, asked.value.answered(Engagement(), "month-first"))
    assert figures(reading) == [(date(2025, 3, 4), 5000), (date(2025, 5, 4), -2000)]


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ([None, None], "scanned image on pages 1, 2"),
        ([[[(40, "Minutes of the board")]]], "no dated rows of a bank or card statement"),
        (plain(("13 Apr", "30.00")), "page 1 have no year"),
        (plain(("2025-04-13", "30.00"), top=("Fee", "1.00"), end=("Rate", "2.00")), "no balances or totals"),
        (plain(("2025-04-13", "31.00")), "page 1 lead from an opening balance of 100.00 to 131.00"),
        (
            [
                [
                    [(40, "2025-04-13"), (-400, "100.00"), (-560, "900.00")],
                    [(40, "2025-04-14"), (-400, "50.00"), (-560, "950.00")],
                ]
            ],
            "page 1",
        ),
        (pdf(plain())[:300], "damaged or cut short"),
    ],
    ids=["scan", "other", "year", "unproved", "balance", "first sign", "cut"],
)
def test_refusals(read, pages, cause):
    with pytest.raises(InputError, match=cause):
        read(pages)


def test_a_scanned_page_among_others_is_a_gap(read):
    assert gaps(read([*two_columns(rows_of(0), 0), None]).source) == ["Pages"]


@pytest.mark.parametrize("limit", ["MAX_PAGES", "MAX_PAGE_CHARACTERS", "MAX_PDF_BYTES"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(lines, limit, 1)
    with pytest.raises(InputError, match="the limit of"):
        read(two_columns(rows_of(0), 0))


def test_real_samples_match_to_the_cent(shared):
    cases = json.loads((shared / "samples" / "expected.json").read_text(encoding="utf-8"))
    names = [name for name in cases if name.endswith(".pdf")]
    assert names
    for name in names:
        (source,) = load([shared / "samples" / name], Engagement()).sources
        figures = cases[name]["records"], Decimal(cases[name]["debits"]), Decimal(cases[name]["credits"])
        assert (source.records, source.debits, source.credits) == figures
        assert (source.last_date - source.first_date).days < 31
