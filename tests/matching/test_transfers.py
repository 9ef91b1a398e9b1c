import numpy as np

from ledgertrace.books.money import UNIT
from ledgertrace.matching.balances import balances, opening_balances
from ledgertrace.matching.transfers import transfers
from tests.flows.made import entry, journal, ledger, paid, statement
from tests.schemes.shop import DAYS, FIRST, SECOND, THIRD, Shop, ledger_of


def traced(*books):
    return transfers(ledger_of(*books)).select("source", "target", "amount", "float").rows()


def test_an_entry_shows_a_transfer_and_its_statements_show_the_float():
    shop = Shop()
    shop.post(10, SECOND, FIRST, 7001.23, clears=1)
    assert traced(shop.journal()) == [(FIRST, SECOND, 70_012_300, None)]
    assert traced(shop.statements()) == traced(shop.journal(), shop.statements())
    assert traced(shop.statements()) == [(FIRST, SECOND, 70_012_300, 1)]


def test_cheques_are_told_from_the_takings_in_one_entry():
    shop = Shop()
    shop.book(10, [(FIRST, 1000), (SECOND, -400), (THIRD, -350), ("Sales", -250)])
    assert set(traced(shop.journal())) == {
        (SECOND, FIRST, 400 * UNIT, None),
        (THIRD, FIRST, 350 * UNIT, None),
    }


def test_a_cheque_is_followed_through_a_clearing_account_into_a_larger_deposit():
    shop = Shop()
    shop.book(10, [(FIRST, 1000), ("Suspense", -400), ("Sales", -600)])
    shop.post(11, "Suspense", SECOND, 400)
    assert traced(shop.journal()) == [(SECOND, FIRST, 400 * UNIT, 1)]


def test_a_refund_and_a_price_list_are_no_transfers():
    shop = Shop()
    shop.post(20, FIRST, "Debtors", 4321.09, "Customer 03")
    shop.post(22, "Debtors", SECOND, 4321.09, "Customer 03")
    for day in range(0, 260, 2):
        shop.post(day, FIRST, "Sales", 500)
    for day in range(0, 260, 21):
        shop.post(day, "Costs", SECOND, 500)
    assert traced(shop.statements()) == traced(shop.journal()) == []


def test_balances_start_from_the_statement_or_the_opening_entry():
    shop, days = Shop(), DAYS[[0, 100]].astype("M8[D]").astype(np.int64)
    net = shop.net(FIRST)
    expected = [(shop.opening[FIRST] + sum(net[day] for day in range(end + 1))) * 100 for end in (0, 100)]
    for book in (shop.journal(), shop.statements()):
        assert balances(ledger_of(book), [FIRST], days).tolist() == expected


def test_an_opening_balance_that_both_books_bring_forward_counts_once():
    booked = journal([entry(1, "Bank", "Capital", 1000), entry(20, "Bank", "Sales", 70)])
    shown = statement([paid(1, 990, account="Bank", memo="Opening balance"), paid(20, 70, account="Bank")])
    assert opening_balances(ledger(booked, shown)) == {"Bank": 990 * UNIT}
