from itertools import accumulate

import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.population import load
from tests.flows.made import day


def read(folder, header, **files):
    for name, rows in files.items():
        (folder / f"{name}.csv").write_text("\n".join([header, *rows]))
    return load([folder / f"{name}.csv" for name in files], Engagement())


def bank_rows(seed=1, balances=True):
    """Two lines a day, and two equal rents on the first of each month."""
    lines = [(n // 2 + 1, f"Party {n % 7}", (n * 37 * seed % 101 + 1) * (-1) ** n) for n in range(180)]
    lines = sorted(lines + [(n, "Rent", 950) for n in (1, 32, 60) for _ in range(2)])
    running = accumulate(line[2] for line in lines)
    return [
        f"{day(n)},{name},{cents}" + f",{total}" * balances
        for (n, name, cents), total in zip(lines, running, strict=True)
    ]


@pytest.mark.parametrize("balances", [True, False])
@pytest.mark.parametrize(("stop", "start"), [(186, 186), (81, 51), (186, 0)], ids=["none", "part", "whole"])
def test_pasted_statements_count_once_and_true_repeats_stay(tmp_path, balances, stop, start):
    rows = bank_rows(balances=balances)
    found = read(tmp_path, "Date,Description,Amount" + ",Balance" * balances, bank=rows[:stop] + rows[start:])
    (source,) = found.sources
    assert found.books[0].records.height == source.records - source.repeated == len(rows)
    assert found.books[0].records.filter(party="Rent").height == 6


def test_one_repeated_line_is_shown_by_its_balance(tmp_path):
    rows = bank_rows()
    assert (
        read(tmp_path, "Date,Description,Amount,Balance", bank=rows[:51] + rows[50:]).sources[0].repeated == 1
    )


def test_journals_cut_by_entry_number_count_once(tmp_path):
    rows = [
        f"{n},{day(n * 7 % 30 + 1)},{account},{sign * (n + 1)}"
        for n in range(120)
        for account, sign in (("Bank", 1), ("Sales", -1))
    ]
    two_rents = ["500,2025-01-09,Bank,950", "500,2025-01-09,Sales,-950"] * 2
    found = read(tmp_path, "Entry,Date,Account,Amount", journal=rows[:120] + rows[100:] + two_rents)
    assert found.books[0].records.height == 244


def test_a_file_given_twice_is_tested_once(tmp_path):
    found = read(tmp_path, "Date,Description,Amount,Balance", first=bank_rows(), copy=bank_rows())
    assert sum(source.records - source.repeated for source in found.sources) == 186


@pytest.mark.parametrize("balances", [True, False])
@pytest.mark.parametrize("months", ["123", "13"])
def test_monthly_statements_make_one_account_for_each_run(tmp_path, balances, months):
    files = {
        f"{name}-2025-0{month}": [row for row in bank_rows(seed, balances) if row[6] == month]
        for name, seed in (("checking", 1), ("savings", 2))
        for month in months
    }
    records = read(tmp_path, "Date,Description,Amount" + ",Balance" * balances, **files).books[0].records
    assert {(file.split("-")[0], account) for file, account in records["file", "account"].rows()} == {
        ("checking", "checking"),
        ("savings", "savings"),
    }
