import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.flows.unify import unify
from ledgertrace.matching.intercompany import intercompany, intercompany_totals
from tests.flows.made import entry, journal, paid, statement


def trade(name, start=9, **where):
    price = sum(map(ord, name))
    return [
        made
        for n in range(start, start + 60, 3)
        for made in (
            entry(n, "Bank", "Sales", price + n / 100, f"{name} buyer {n % 4}", **where),
            entry(n, "Fees", "Bank", price / 2 + n / 100, f"{name} seller {n % 4}", **where),
        )
    ]


def group(first, second):
    entries = trade("North", **first) + trade("Southern", **second)
    for n in (10, 20, 30):
        entries += [
            entry(n, "Affiliates", "Bank", 1000 + n, "Birch Holdings", **first),
            entry(n + 1, "Bank", "Loans", 1000 + n, "ALDER LTD", **second),
        ]
    return [*entries, entry(40, "Affiliates", "Bank", 7000, "Birch Holdings", **first)]


@pytest.mark.parametrize(
    ("where", "names"),
    [
        (({"company": "Alder Ltd"}, {"company": "Birch Holdings Ltd"}), ["Alder Ltd", "Birch Holdings Ltd"]),
        (({"file": "gl-1.csv"}, {"file": "gl-2.csv"}), ["gl-1", "gl-2"]),
    ],
    ids=["by column", "by file"],
)
def test_companies_stay_apart_and_what_passes_between_them_is_linked(where, names):
    bank = statement([paid(n, sum(map(ord, "Southern")) + n / 100) for n in range(9, 69, 3)])
    alder, birch = ledgers = unify([journal(group(*where)), bank], Engagement())
    assert [(one.company, len(one.books)) for one in ledgers] == [(names[0], 1), (names[1], 2)]
    assert alder.sisters == [birch]
    assert "Birch Holdings" in alder.related
    assert "ALDER LTD" in birch.related
    linked = intercompany(alder).drop_nulls()
    assert linked["lag"].to_list() == [1, 1, 1]
    assert (alder.movements[linked["id"]]["amount"] == -birch.movements[linked["sister_id"]]["amount"]).all()
    assert intercompany_totals(ledgers)["paid", "received", "unmatched"].rows() == [
        (100_600_000, 0, 1),
        (0, 30_600_000, 0),
    ]


@pytest.mark.parametrize(
    "entries",
    [
        trade("North", file="first.csv") + trade("Southern", 70, file="second.csv"),
        trade("North", file="first.csv") + trade("North", 10, file="second.csv"),
        trade("North", file="cash.csv")
        + [entry(n, "Debtors", "Sales", n, "Oak", file="sales.csv") for n in (9, 60)],
    ],
    ids=["two periods", "two clerks", "two daybooks"],
)
def test_one_companys_files_stay_together(entries):
    assert [one.company for one in unify([journal(entries)], Engagement())] == [None]
