"""Checks within a file and between files, on records built by hand."""

import itertools
import random
from datetime import date, timedelta

import polars as pl
import pytest

from ledgertrace.books.book import Kind, conform
from ledgertrace.books.completeness.overlap import drop_overlap
from ledgertrace.books.completeness.records import check_records
from ledgertrace.books.completeness.report import MAX_LINES
from ledgertrace.books.source import Reading, Source


def records(kind, rows, file="a"):
    frame = pl.DataFrame(rows, infer_schema_length=None).with_row_index("line", 2)
    return conform(frame.with_columns(file=pl.lit(file)), kind)


def day(number):
    return date(2025, 1, 1) + timedelta(number)


def journal(numbers):
    return [
        {"entry": number, "entry_id": n, "date": day(n), "account": account, "amount": sign * (n + 1) * 100}
        for n, number in enumerate(numbers)
        for account, sign in (("1", 1), ("2", -1))
    ]


def check(kind, rows, name):
    (found,) = (check for check in check_records(kind, records(kind, rows)) if check.name == name)
    return found


def statement(seed=0, account="A", count=60):
    rng, balance, rows = random.Random(seed), 0, []
    for n in range(count):
        balance += (amount := rng.randrange(-(10**6), 10**6))
        rows.append({"date": day(n // 3), "account": account, "amount": amount, "balance": balance})
    return rows


def test_an_unbalanced_entry_is_named():
    rows = journal(f"JE{n}" for n in range(9))
    assert check(Kind.JOURNAL, rows, "Entries balance").outcome == "agrees"
    rows[5]["amount"] -= 100
    found = check(Kind.JOURNAL, rows, "Entries balance")
    assert (found.outcome, found.lines) == ("gap", [6])
    assert "entry JE2 is out by -0.01" in found.detail


def test_two_currencies_do_not_balance_each_other():
    rows = [row | {"currency": code} for row, code in zip(journal("1"), ("EUR", "USD"), strict=True)]
    assert check(Kind.JOURNAL, rows, "Entries balance").outcome == "gap"


def test_a_long_list_is_capped_and_counted():
    found = check(Kind.JOURNAL, journal(map(str, range(500)))[::2], "Entries balance")
    assert len(found.lines) == MAX_LINES
    assert "500 of 500" in found.detail


@pytest.mark.parametrize(
    ("numbers", "outcome", "detail"),
    [
        ([f"{kind}-{n:04}" for n in range(20) for kind in ("AP", "AR")], "agrees", "No number is missing"),
        (
            [str(start + n) for start in (10**6, 2 * 10**6) for n in range(20)],
            "agrees",
            "No number is missing",
        ),
        ([f"JE{n}" for n in range(30) if n not in (9, 10)], "gap", "missing: 2; between JE8 and JE11"),
        ([f"{'AB'[n // 10 % 2]}-{n}" for n in range(40)], "agrees", "No number is missing"),
        ([str(10 * n) for n in range(30)], "note", "not consecutive"),
    ],
)
def test_numbering(numbers, outcome, detail):
    found = check(Kind.JOURNAL, journal(numbers), "Entry numbers")
    assert found.outcome == outcome
    assert detail in found.detail


def test_duplicate_entries_are_noted():
    rows = journal("123")
    assert check(Kind.JOURNAL, rows, "Duplicates").outcome == "agrees"
    assert check(Kind.JOURNAL, rows + rows[:2], "Duplicates").lines == [2, 3, 8, 9]
    again = [row | {"entry": "4", "entry_id": 3} for row in rows[2:4]]
    assert check(Kind.JOURNAL, rows + again, "Duplicates").lines == [4, 5, 8, 9]


@pytest.mark.parametrize("lost", [30, 31, 32])
def test_a_running_balance_shows_a_lost_row_in_any_order(lost):
    rows = statement() + statement(1, "B")
    assert check(Kind.BANK, random.Random(0).sample(rows, len(rows)), "Running balance").outcome == "agrees"
    del rows[lost]
    found = check(Kind.BANK, rows[::-1], "Running balance")
    assert (found.outcome, len(found.lines)) == ("gap", 1)


def test_rounding_in_a_balance_is_only_a_note():
    rows = statement()
    rows[30]["amount"] += 1000
    found = check(Kind.BANK, rows, "Running balance")
    assert found.outcome == "note"
    assert "0.10 at most" in found.detail


def test_balances_given_once_a_day_or_as_amounts_owed():
    rows = [row | {"balance": -row["balance"] if n % 3 == 2 else None} for n, row in enumerate(statement())]
    assert check(Kind.BANK, rows, "Running balance").outcome == "agrees"


def merged(kind, **files):
    readings = [
        Reading(Source(file=name, format="CSV", kind=kind), records(kind, rows, name))
        for name, rows in files.items()
    ]
    kept = sorted(drop_overlap(readings), key=lambda reading: reading.source.file)
    return pl.concat(reading.records for reading in kept), [reading.source for reading in kept]


@pytest.mark.parametrize("account", ["A", None])
def test_overlap_is_counted_once_in_any_order_of_files(account):
    rows = statement(account=account)
    rows.insert(25, rows[25])  # a true repeat, which two of the files hold
    files = {"a": rows[:31], "b": rows[18:46], "c": rows[40:]}
    results = [merged(Kind.BANK, **dict(order)) for order in itertools.permutations(files.items())]
    kept, sources = results[0]
    assert sorted(kept["amount"]) == sorted(row["amount"] for row in rows)
    assert kept["account"].n_unique() == 1
    assert sum(len(part.lines) for source in sources for part in source.left_out) == 13 + 6
    assert all(other.equals(kept) and described == sources for other, described in results)


@pytest.mark.parametrize("accounts", [("A", "B"), (None, None)])
def test_two_accounts_that_pay_the_same_fee_keep_both(accounts):
    fee = {"date": day(5), "amount": -2500}
    first, second = ([*statement(n, name), fee | {"account": name}] for n, name in enumerate(accounts))
    kept, _ = merged(Kind.BANK, a=first, b=second)
    assert (kept.height, kept["account"].n_unique()) == (122, 2)


def test_overlapping_journals_keep_each_entry_once():
    rows = journal(map(str, range(30)))
    kept, sources = merged(Kind.JOURNAL, a=rows[:40], b=rows[30:])
    assert kept.height == 60
    assert sources[1].left_out[0].lines == list(range(2, 12))
