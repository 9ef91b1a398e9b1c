"""Statements that correct, repeat or fail to follow one another, in one file or in several."""

import json
from datetime import date
from decimal import Decimal

import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import load
from ledgertrace.errors import InputError
from tests.books.statement_files import camt, mt940

DAY = date(2025, 3, 4)


@pytest.fixture
def read(tmp_path):
    def read_texts(*texts):
        paths = [tmp_path / f"{9 - n}.txt" for n in range(len(texts))]  # names give no clue to the order
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        return load(paths, Engagement())

    return read_texts


def amounts(population):
    return sorted(amount / 10_000 for book in population.books for amount in book.records["amount"])


def gaps(population):
    return [check.name for source in population.sources for check in source.checks if check.outcome == "gap"]


def item(figure, fitid, more="", kind="OTHER", day="20250304"):
    return (
        f"<STMTTRN><TRNTYPE>{kind}<DTPOSTED>{day}<TRNAMT>{figure}<FITID>{fitid}<NAME>Alder{more}</STMTTRN>\n"
    )


def ofx(*items, bank="1", period="", card="", balance=""):
    return (
        f"<OFX><{card}STMTRS><CURDEF>USD<BANKID>{bank}<ACCTID>55501<BANKTRANLIST>{period}\n{''.join(items)}"
        f"</BANKTRANLIST>{balance}</{card}STMTRS></OFX>"
    )


def bai2(*groups, created="250305"):
    """Each group is a status, an as-of-date modifier and some amounts."""
    lines = [f"01,BANK,US,{created},0800,1,,,2/"]
    for status, modifier, figures in groups:
        lines += [f"02,US,BANK,{status},250304,,USD,{modifier}/", "03,007,,,,,/"]
        lines += [f"16,165,{figure}00,Z,,,Alder" for figure in figures]
        lines += [
            f"49,{sum(figures) * 100},{len(figures) + 2}/",
            f"98,{sum(figures) * 100},1,{len(figures) + 4}/",
        ]
    total = 100 * sum(sum(group[2]) for group in groups)
    return "\n".join([*lines, f"99,{total},{len(groups)},{len(lines) + 1}/"])


@pytest.mark.parametrize(("action", "left"), [("REPLACE", [-25, 90]), ("DELETE", [-25])])
@pytest.mark.parametrize("in_one_file", [True, False])
def test_ofx_corrections_are_applied(read, action, left, in_one_file):
    first, correction = (
        [item(900, "A"), item(-25, "B")],
        item(90, "C", f"<CORRECTFITID>A<CORRECTACTION>{action}"),
    )
    population = read(ofx(*first, correction)) if in_one_file else read(ofx(*first), ofx(correction))
    assert amounts(population) == left
    assert population.sources[0].left_out[0].lines == [2]


def test_a_correction_of_a_reused_identifier_withdraws_one_movement_or_none(read):
    correction = item(90, "C", "<CORRECTFITID>A<CORRECTACTION>REPLACE")
    assert amounts(read(ofx(item(900, "A"), item(5, "A", day="20250301"), correction))) == [5, 90]
    assert gaps(read(ofx(item(900, "A"), item(5, "A"), correction))) == ["Corrections"]


@pytest.mark.parametrize(
    ("items", "card", "signed"),
    [
        ([item(12, 1, kind="INT"), item(25, 2, kind="FEE")], "", [12, 25]),
        ([item(12, 1, kind="CREDIT"), item(25, 2, kind="DEBIT"), item(3, 3, kind="FEE")], "", [-25, -3, 12]),
        ([item(-12, 1, kind="CREDIT"), item(25, 2, kind="DEBIT")], "CC", [-25, 12]),
        ([item(-12, 1, kind="DEBIT"), item(25, 2, kind="DEBIT")], "CC", [-12, 25]),
        ([item(-12, 1), item(-25, 2, kind="HOLD")], "", [-12]),
        ([item(-100, 1, "<CURRENCY><CURRATE>1.10005<CURSYM>EUR</CURRENCY>")], "", [-110.01]),
        ([item(-100, 1, "<ORIGCURRENCY><CURRATE>1.1<CURSYM>EUR</ORIGCURRENCY>")], "", [-100]),
    ],
    ids=["refund", "unsigned", "reversed card", "card refund", "hold", "currency", "converted"],
)
def test_ofx_signs_holds_and_currencies(read, items, card, signed):
    assert amounts(read(ofx(*items, card=card))) == signed


def test_an_unsigned_transfer_is_refused(read):
    with pytest.raises(InputError, match="line 3: no amount has a sign"):
        read(ofx(item(25, 1, kind="DEBIT"), item(9, 2, kind="XFER")))


def test_one_number_at_two_banks_is_two_accounts(read):
    (book,) = read(ofx(item(5, "A")), ofx(item(5, "A"), bank="2")).books
    assert sorted(book.records["account"]) == ["55501 (1)", "55501 (2)"]


def test_ofx_downloads_that_overlap_in_one_file_count_once(read):
    text = (
        ofx(item(5, "A"), item(5, "A"), item(6, "B")).removesuffix("</OFX>")
        + ofx(item(6, "B"), item(7, "C"))[5:]
    )
    assert amounts(read(text)) == [5, 5, 6, 7]


@pytest.mark.parametrize(("closing", "found"), [(12, []), (80, ["Statements follow on"])])
def test_a_month_that_no_download_covers_is_a_gap_if_the_balance_moved(read, closing, found):
    texts = (
        ofx(
            item(figure, month, day=f"2025{month}04"),
            period=f"<DTSTART>2025{month}01<DTEND>2025{month}31",
            balance=f"<LEDGERBAL><BALAMT>{balance}<DTASOF>2025{month}31</LEDGERBAL>",
        )
        for month, figure, balance in (("01", 5, 5), ("03", 7, closing))
    )
    assert gaps(read(*texts)) == found


@pytest.mark.parametrize(
    ("first", "second", "left"),
    [
        ((1, 2, [900]), (3, 2, [90]), [90]),
        ((1, 2, [900]), (1, 2, [90]), [90, 900]),
        ((1, 2, [900]), (4, 2, [90]), [900]),
        ((1, 3, [900]), (1, 2, [900, 90]), [90, 900]),
    ],
    ids=["correction", "update", "test", "interim"],
)
def test_bai2_groups_act_on_earlier_ones(read, first, second, left):
    assert amounts(read(bai2(first, second))) == left
    assert amounts(read(bai2(first), bai2(second, created="250306"))) == left


def test_a_bai2_deletion_withdraws_the_day(read):
    assert amounts(read(bai2((1, 2, [900]), (2, 2, []), (1, 2, [7])))) == [7]


def test_a_statement_sent_twice_in_one_file_counts_once(read):
    text = mt940([(DAY, 500, "A"), (DAY, 500, "A")])
    population = read(f"{text}\n{text}")
    assert amounts(population) == [5, 5]
    assert "Statements follow on" not in gaps(population)


def test_a_statement_issued_again_replaces_the_first(read):
    texts = (
        camt([(DAY, cents, "A")]).replace(
            "<Stmt>", f"<Stmt><ElctrncSeqNb>4</ElctrncSeqNb><CreDtTm>{when}</CreDtTm>"
        )
        for cents, when in ((900, "2025-03-05T06:00:00"), (90, "2025-03-05T11:00:00"))
    )
    assert amounts(read(*texts)) == [0.9]


def swept(number, day, opens="F", closes="F"):
    text = mt940([(date(2025, 3, day), 100 * day, "A"), (date(2025, 3, day), -100 * day, "B")])
    return (
        text.replace(":28C:1/1", f":28C:{number}")
        .replace(":60F", f":60{opens}")
        .replace(":62F", f":62{closes}")
    )


@pytest.mark.parametrize(
    ("texts", "is_gap"),
    [
        ([swept(7, 4), swept(8, 6)], False),
        ([swept(7, 4), swept(9, 6)], True),
        ([swept(63, 4), swept(65, 6)], False),  # numbered by the day of the year
        ([swept("7/1", 4, closes="M"), swept("7/2", 5, opens="M")], False),
        ([swept("7/1", 4, closes="M")], True),
        ([swept("7/2", 4, opens="M")], True),
        ([swept("7/1", 4, closes="M"), swept("7/3", 5, opens="M")], True),
    ],
    ids=["whole", "statement", "day numbers", "pages", "last page", "first page", "middle page"],
)
def test_numbers_show_what_balances_cannot(read, texts, is_gap):
    assert bool(gaps(read(*texts))) == bool(gaps(read("\n".join(texts)))) == is_gap


def test_a_balance_from_long_ago_does_not_hide_a_missing_statement(read):
    texts = [
        mt940([(date(2025, 3, day), 500, "A")], opening) for day, opening in ((1, 0), (2, 500), (9, 500))
    ]
    assert gaps(read(*texts)) == ["Statements follow on"]


@pytest.mark.parametrize(("side", "party"), [("D", "Birch BV"), ("C", "Alder BV"), ("RD", "Birch BV")])
@pytest.mark.parametrize("name", ["/NAME/", ""])
def test_mt940_names_the_other_party(read, side, party, name):
    details = f"/ORDP/{name}Alder BV/BENM/{name}Birch BV/REMI/12"
    text = f":20:X\n:25:77\n:60F:C250102EUR0,\n:61:250102{side}5,NTRF\n:86:{details}\n:62F:C250102EUR5,"
    assert read(text).books[0].records["party"].to_list() == [party]


@pytest.mark.parametrize(
    ("booked", "charges", "parts"),
    [
        (900, "", [4, 5]),
        (880, '<Chrgs><Rcrd><Amt Ccy="EUR">0.20</Amt></Rcrd></Chrgs>', [-0.2, 4, 5]),
        (880, "", [8.8]),
    ],
    ids=["adds up", "less charges", "does not add up"],
)
def test_a_batch_is_split_only_if_its_details_add_up(read, booked, charges, parts):
    details = "".join(
        f'<TxDtls><AmtDtls><TxAmt><Amt Ccy="EUR">{n}</Amt></TxAmt></AmtDtls></TxDtls>\n' for n in (4, 5)
    )
    before, _, rest = camt([(DAY, booked, "A")]).partition("<NtryDtls>")
    population = read(f"{before}{charges}<NtryDtls>{details}{rest[rest.index('</NtryDtls>') :]}")
    assert (amounts(population), population.sources[0].records, gaps(population)) == (parts, 1, [])


def test_known_faults_of_structured_files(shared):
    cases = json.loads((shared / "faults" / "expected.json").read_text(encoding="utf-8"))
    endings = (".bai", ".xml", ".iif", ".se", ".xaf", ".sta", ".ofx", ".qif")
    cases = {
        name: case for name, case in cases.items() if name.endswith(endings) and "may_refuse" not in case
    }
    assert cases
    for name, case in cases.items():
        population = load([shared / "faults" / one for one in (name, *case.get("with", []))], Engagement())
        source, records = population.sources[0], population.books[0].records
        found = {
            "records": source.records,
            "debits": source.debits,
            "credits": source.credits,
            "gap": bool(gaps(population)),
            "party_count": records["party"].n_unique(),
            "account_count": records["account"].n_unique(),
        }
        for key in found.keys() & case.keys():
            assert found[key] == Decimal(case[key]), (name, key)
