from datetime import date, timedelta

import numpy as np

import ledgertrace as lt
from ledgertrace.matching.deposits import banked_receipts
from tests.postings import START, frame


def days_to_bank(entries):
    classes = {"Till": "cash", "Bank": "cash", "Debtors": "receivable"}
    [ledger] = lt.read(frame(entries), engagement=lt.Engagement(accounts=classes)).ledgers
    receipts = banked_receipts(ledger)
    return (receipts["banked"] - receipts["date"]).dt.total_days().to_numpy()


def takings(count, seed):
    """Give sums of up to 3,000, on any day of two years."""
    drawn = np.random.default_rng(seed).integers([0, 10_000], [730, 300_000], (count, 2)).tolist()
    return [(START + timedelta(day), cents / 100) for day, cents in drawn]


def received(sums):
    return [(day, "Customer", "Till", "Debtors", amount) for day, amount in sums]


def banked(sums, later=0):
    return [(day + timedelta(later), None, "Bank", "Till", amount) for day, amount in sums]


def test_each_receipt_is_followed_to_its_own_late_banking():
    sums = takings(2000, seed=0)
    days = days_to_bank(received(sums) + banked(sums, later=20))
    assert (days == 20).sum() > 0.99 * len(sums)


def test_sums_that_are_equal_by_chance_are_no_late_bankings():
    days = days_to_bank(received(takings(8000, seed=0)) + banked(takings(8000, seed=1)))
    assert (days > 7).sum() <= 2


def test_a_cheque_that_is_posted_weeks_after_its_banking_is_followed_by_its_number(tmp_path):
    (tmp_path / "journal.csv").write_text(
        "Entry,Date,Account,Name,Check No,Amount\n"
        "1,2025-03-24,Bank,,,1500.00\n"
        "1,2025-03-24,Accounts Receivable,Alder,4471,-900.00\n"
        "1,2025-03-24,Accounts Receivable,Birch,2210,-600.00\n"
    )
    (tmp_path / "bank.csv").write_text(
        "Date,Payee,Check No,Amount,Balance\n"
        "2025-03-03,Alder,004471,900.00,900.00\n"
        "2025-03-24,,,1500.00,2400.00\n"
    )
    [ledger] = lt.read(tmp_path / "journal.csv", tmp_path / "bank.csv").ledgers
    assert banked_receipts(ledger).filter(party="Alder")["banked"].to_list() == [date(2025, 3, 3)]
