import polars as pl
import pytest

from ledgertrace.books.book import Book, Kind, conform
from ledgertrace.books.engagement import Engagement
from ledgertrace.flows.parties import merge_parties
from tests.flows.made import book, day, entry, journal, ledger, paid, statement


def merged(in_ledger, at_bank=(), **settings):
    """The first name in the ledger is its commonest."""
    names = [in_ledger[0]] * 3 + in_ledger
    books = [journal([entry(n + 9, "Debtors", "Sales", n + 1, name) for n, name in enumerate(names)])]
    books += [statement([paid(9, 5, name) for name in at_bank])] if at_bank else []
    return merge_parties(books, Engagement(**settings))


@pytest.mark.parametrize(
    "names",
    [
        ["Heron Labs Inc", "Heron Labs Inc.", "HERON LABS", "Heron Labs, Incorporated", "heron  labs inc"],
        ["Ash & Elm LLC", "Ash and Elm, L.L.C.", "The Ash + Elm"],
        ["John Smith", "Smith, John", "Mr John Smith", "J. Smith"],
        ["Müller O'Neil GmbH", "MULLER ONEIL"],
        ["Quarry International Ltd", "Quarry Intl Limited"],
        ["Tamarack Hardware Co", "Tamarack Hardwrae Co", "Tamarak Hardware"],
    ],
)
def test_spellings_take_the_ledgers_commonest(names):
    (merge,) = merged(names).merges
    assert (merge.name, set(merge.spellings), merge.files) == (names[0], set(names), ("journal.csv",))


@pytest.mark.parametrize(
    "names",
    [
        ["Ana Hall", "Ana Ball"],
        ["Mona Chen", "Mona Chan"],
        ["Alder Foods Inc", "Alder Works Inc"],
        ["Alder Foods Inc", "Alder Foods LLC", "Alder Foods LLC", "Alder Foods"],
        ["Customer 1001", "Customer 1002", "Customer 100", "Customer"],
        ["Unit 1 2", "Unit 12"],
        ["Harbour Fund II", "Harbour Fund III"],
        ["Christopher Martinez", "Christopher Martin"],
        ["Heron Labs North Inc", "Heron Labs Inc"],
        ["---", "???", "........", "and and and"],
    ],
)
def test_like_names_stay_apart(names):
    assert merged(names).merges == ()


@pytest.mark.parametrize(
    ("printed", "name"),
    [
        ("TAMARACK LOGIS", "Tamarack Logistics Inc"),
        ("TAMARACK LOGISTICS I", "Tamarack Logistics Inc"),
        ("TAMARACKLOGISTICS", "Tamarack Logistics Inc"),
        ("TAMARACK LOGISTICS INC 0048812", "Tamarack Logistics Inc"),
        ("TAMARACK LOGIS 0048812", "Tamarack Logistics Inc"),
        ("OKAFOR GRACE", "Grace Okafor"),
        ("G OKAFOR", "Grace Okafor"),
        ("KEYSTONE PRO", "KEYSTONE PRO"),  # fits two
        ("STORE NO 1", "STORE NO 1"),
    ],
)
def test_a_banks_spelling_joins_the_one_party_that_it_fits(printed, name):
    names = [
        "Tamarack Logistics Inc",
        "Grace Okafor",
        "Keystone Products",
        "Keystone Properties",
        "Store No 12",
    ]
    assert merged(names, [printed] * 9).names[printed] == name


def test_numbers_that_recur_at_the_bank_are_part_of_the_name():
    assert merged(["Store"], ["STORE 101", "STORE 102"] * 3).merges == ()
    assert merged(["Store"], ["STORE 101", "STORE 102"]).names["STORE 102"] == "Store"


def test_a_near_spelling_with_a_settled_account_of_its_own_is_another_party():
    entries = [entry(n + 9, "Debtors", "Sales", n + 1, "Maria Hansen") for n in range(9)]
    entries += [
        entry(9, "Debtors", "Sales", 70, "Maria Hanson"),
        entry(30, "Bank", "Debtors", 70, "Maria Hanson"),
    ]
    assert ledger(journal(entries)).merges == ()


def test_the_engagement_adds_and_undoes_merges_and_its_names_are_resolved():
    names = ["Heron Labs Inc", "HERON LABS", "Osprey Ltd", "Kestrel Trading"]
    parties = merged(names, same_party=[names[2:]], different_parties=[names[:2]])
    assert [merge.spellings for merge in parties.merges] == [("Kestrel Trading", "Osprey Ltd")]
    books = journal([entry(9, "Debtors", "Sales", 1, "Heron Labs Inc")])
    assert ledger(books, related_parties=["heron labs"]).related == {"Heron Labs Inc"}


def test_codes_tell_namesakes_apart_but_not_a_customer_from_itself_as_a_supplier():
    entries = [
        [*lines[:1], lines[1] | {"party_code": None}]
        for lines in (
            entry(9, "Debtors", "Sales", 10, "John Smith", party_code="C1"),
            entry(9, "Debtors", "Sales", 20, "JOHN SMITH", party_code="C2"),
            entry(9, "Debtors", "Sales", 30, "Heron Labs", party_code="C3"),
            entry(9, "Creditors", "Bank", 40, "Heron Labs", party_code="V9"),
        )
    ]
    moved = ledger(journal(entries)).movements
    assert dict(moved.select(pl.col("amount").abs() // 10_000, "party").unique().sort("amount").rows()) == {
        10: "John Smith (C1)",
        20: "John Smith (C2)",
        30: "Heron Labs",
        40: "Heron Labs",
    }
    assert moved.n_unique(["entry", "party"]) == 4


@pytest.mark.parametrize(("second_day", "count"), [(2, 1), (1, 2)])
def test_series_merge_unless_both_have_a_figure_for_one_date(second_day, count):
    rows = {"party": ["Fund A", "FUND A"], "date": [day(1), day(second_day)], "value": [0.1, 0.2]}
    series = Book(Kind.SERIES, conform(pl.DataFrame(rows), Kind.SERIES))
    assert ledger(series).records(Kind.SERIES)["party"].n_unique() == count


def test_an_ageing_takes_the_ledgers_names():
    ageing = book(Kind.AGEING, [{"date": day(31), "party": "HERON LABS", "amount": 5}])
    books = journal([entry(9, "Debtors", "Sales", 5, "Heron Labs Inc")])
    assert ledger(books, ageing).records(Kind.AGEING)["party"].to_list() == ["Heron Labs Inc"]


@pytest.mark.parametrize(("payer", "merges"), [("Garnet Corp", 0), ("Garnet LLC", 1)])
def test_another_legal_form_is_a_slip_if_the_other_pays_its_bills(payer, merges):
    entries = []
    for n in range(1, 13):
        billed, paying = ("Garnet Corp", payer) if n < 6 else ("Garnet LLC", "Garnet LLC")
        entries += [entry(9, "Debtors", "Sales", n, billed), entry(40, "Bank", "Debtors", n, paying)]
    assert len(ledger(journal(entries)).merges) == merges


@pytest.mark.parametrize(
    ("debit", "credit", "merges"),
    [("Bank", "Debtors", 1), ("Bank", "Loans", 0), ("Bank", "Sales", 0), ("Debtors", "Sales", 0)],
)
def test_a_rare_legal_form_is_another_party_unless_it_pays_without_being_billed(debit, credit, merges):
    sales = [entry(n + 9, "Debtors", "Sales", n + 1, "Garnet LLC") for n in range(30)]
    receipts = [entry(n + 40, "Bank", "Debtors", n + 1, "Garnet LLC") for n in range(30)]
    others = [entry(n + 9, debit, credit, n + 500, "Garnet Corp") for n in range(3)]
    assert len(ledger(journal([*sales, *receipts, *others])).merges) == merges


def test_words_that_a_bank_puts_before_many_names_are_its_own():
    names = ["Heron Labs Inc", "Tamarack Logistics Ltd", "Garnet Foods", "Quarry Glass"]
    printed = ["DEB HERON LABS INC", "DEB TAMARACK LOGIS", "DEB GARNET FOODS", "NORTH QUARRY GLASS"]
    parties = merged(names, printed)
    assert [parties.names[name] for name in printed] == [*names[:3], printed[3]]
