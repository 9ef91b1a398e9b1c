"""A bank's list of deposit items, beside the statement that shows only their totals."""

from datetime import date, timedelta

import numpy as np
import pytest

import ledgertrace as lt
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import UNIT
from ledgertrace.books.population import load

STATEMENT = [
    "Account,Date,Description,Amount,Balance",
    "7001,2025-03-03,ACH CREDIT DOVER MILLS,500.00,500.00",
    "7001,2025-03-03,DEPOSIT,500.00,1000.00",
    "7001,2025-03-05,CHECK 88,-40.00,960.00",
    "7001,2025-03-10,DEPOSIT,325.50,1285.50",
    "7001,2025-03-10,DEPOSIT,75.00,1360.50",
]
ITEMS = [
    "Deposit Date,Deposit No,Payer,Item Type,Check No,Amount",
    "2025-03-03,11,ALDER LTD,Check,301,500.00",
    "2025-03-07,12,BIRCH INC,Check,77,300.00",
    "2025-03-07,12,,Cash,,25.50",
    "2025-03-07,13,CEDAR CO,Check,9,75.00",
]
ITEMISED = [
    ("2025-03-03", "ALDER LTD", 500),
    ("2025-03-03", "DOVER MILLS", 500),
    ("2025-03-05", "", -40),
    ("2025-03-10", "", 25.5),
    ("2025-03-10", "BIRCH INC", 300),
    ("2025-03-10", "CEDAR CO", 75),
]


def saved(folder, *tables):
    paths = [folder / f"{number}.csv" for number in range(len(tables))]
    for path, rows in zip(paths, tables, strict=True):
        path.write_text("\n".join(rows))
    return paths


def movements(population):
    [book] = population.books
    rows = book.records.select("date", "party", "amount").iter_rows()
    return sorted((str(day), party or "", amount / UNIT) for day, party, amount in rows)


def gaps(population):
    return [check for source in population.sources for check in source.checks if check.outcome == "gap"]


@pytest.mark.parametrize(
    "tables",
    [(STATEMENT, ITEMS), ([ITEMS[0], *ITEMS[:0:-1]], STATEMENT), (ITEMS[:4], STATEMENT, ITEMS)],
    ids=["plain", "reordered", "overlapping lists"],
)
def test_items_take_the_place_of_their_deposit_and_not_of_a_transfer_as_large(tmp_path, tables):
    population = load(saved(tmp_path, *tables), Engagement())
    assert movements(population) == ITEMISED
    assert set(population.books[0].records["account"]) == {"7001"}
    assert not gaps(population)


def test_a_deposit_that_the_statement_lacks_is_a_gap(tmp_path):
    population = load(saved(tmp_path, STATEMENT, [*ITEMS, "2025-03-12,14,ELM,Check,5,9.00"]), Engagement())
    assert movements(population) == ITEMISED
    assert [(check.name, check.lines) for check in gaps(population)] == [("Deposit items", [6])]
    assert [each.lines for each in population.sources[1].left_out] == [[6]]


def test_items_that_the_statement_shows_singly_count_once(tmp_path):
    singly = [STATEMENT[0], *(f"7001,{row[:10]},DEPOSIT,{row.split(',')[-1]}," for row in ITEMS[1:])]
    population = load(saved(tmp_path, singly, ITEMS), Engagement())
    assert sorted(amount for *_, amount in movements(population)) == [25.5, 75, 300, 500]


def test_a_list_by_itself_is_money_in(tmp_path):
    assert sum(amount for *_, amount in movements(load(saved(tmp_path, ITEMS), Engagement()))) == 900.5


def test_cheques_swapped_among_equal_rents_show_only_with_the_items(tmp_path):
    rng, start = np.random.default_rng(0), date(2024, 1, 1)
    trades = ("Arts", "Books", "Cycles", "Dental", "Foods")
    tenants = [f"{name} {trade}" for name in ("Alder", "Birch", "Cedar", "Dover") for trade in trades]
    victims, waiting = tenants[:5], None
    ledger, items, deposits = ["Date,Customer,Type,Amount"], [ITEMS[0]], {}
    for month in range(18):
        first = start + timedelta(30 * month)
        for at, tenant in enumerate(tenants):
            ledger.append(f"{first},{tenant},Invoice,900.00")
            day, credited = first + timedelta(1 + 4 * (at % 5) + int(rng.integers(2))), tenant
            if month >= 5 and tenant in victims:
                credited, waiting = waiting, tenant
            if credited:
                ledger.append(f"{day},{credited},Payment,-900.00")
                items.append(f"{day},{day:%y%m%d},{tenant.upper()},Check,,900.00")
                deposits[day] = deposits.get(day, 0) + 900
    statement = ["Date,Description,Amount", *(f"{day},DEPOSIT,{total}.00" for day, total in deposits.items())]
    paths = saved(tmp_path, ledger, statement, items)
    assert not lt.scan(*paths[:2], sensitivity=False).findings
    [finding] = lt.scan(*paths, sensitivity=False).findings
    assert (finding.scheme, finding.tier, sorted(finding.parties)) == ("lapping", "primary", sorted(victims))
    assert paths[2].name in set(finding.rows["file"])
