import polars as pl
import pytest

from ledgertrace.books.money import UNIT
from tests.flows.made import content, entry, journal, ledger, lines, paid, statement

TRADE = [
    entry(2, "Rent", "Bank", 11.5),
    entry(20, "Debtors", "Sales", 900, "Ash"),
    entry(21, "Fees", "Creditors", 300, "Elm"),
    entry(50, "Bank", "Debtors", 400, "Ash"),
]


def cancelled(entries, *others, **settings):
    return ledger(journal(TRADE + entries), *others, **settings).cancelled.height


def mirrored(first, second, debit, credit, later=None, **details):
    back = details | (later or {})
    return [
        entry(first, debit, credit, 77, "Oak", **details),
        entry(second, credit, debit, 77, "Oak", **back),
    ]


@pytest.mark.parametrize(
    "entries",
    [
        mirrored(10, 15, "Debtors", "Sales"),
        mirrored(10, 10, "Bank", "Debtors"),
        mirrored(10, 25, "Creditors", "Bank", cheque="104"),
        mirrored(10, 25, "Bank", "Debtors", {"memo": "Reversal"}),
        mirrored(30, 33, "Fees", "Creditors", {"memo": "Entered in error"}),
        mirrored(80, 100, "Creditors", "Bank", {"memo": "VOID"}),
        [[line for part in mirrored(10, 10, "Fees", "Bank") for line in part]],
    ],
    ids=["invoice", "same day", "cheque", "receipt", "next month", "stale cheque", "one number"],
)
def test_an_entry_and_its_reversal_drop_out_and_are_listed(entries):
    messy = ledger(journal(TRADE + entries))
    assert content(messy.movements) == content(ledger(journal(TRADE)).movements)
    assert messy.cancelled["line"].sort().to_list() == [10, 11, 12, 13]


@pytest.mark.parametrize(
    "entries",
    [
        mirrored(90, 91, "Fees", "Accrued", {"memo": "Reverse accrual"}),
        mirrored(31, 32, "Fees", "Accrued", {"memo": "Reverse accrual"}),
        mirrored(88, 95, "Debtors", "Sales", {"memo": "Cancelled"}),
        mirrored(10, 20, "Affiliates", "Bank"),
        mirrored(10, 14, "Bank", "Debtors", {"memo": "NSF reversal"}, cheque="9"),
        mirrored(10, 10, "Bank", "Savings"),
    ],
    ids=["accrual", "monthly accrual", "sale over the quarter", "loan repaid", "bounce", "cheques swapped"],
)
def test_what_really_happened_stays(entries):
    assert cancelled(entries) == 0


def test_the_fiscal_year_sets_the_reporting_dates():
    entries = mirrored(30, 33, "Debtors", "Sales", {"memo": "Void"})
    assert (cancelled(entries), cancelled(entries, fiscal_year_end="01-31")) == (4, 0)


def test_the_statement_says_whether_money_moved():
    entries, rent = mirrored(10, 12, "Creditors", "Bank", {"memo": "Reversal"}), paid(2, -11.5)
    assert cancelled(entries, statement([rent, paid(10, -77), paid(12, 77)])) == 0
    unworded = [*mirrored(10, 12, "Creditors", "Bank"), entry(3, "Rent", "Bank", 11.5)]
    assert (cancelled(unworded), cancelled(unworded, statement([rent, paid(50, 400)]))) == (0, 4)


@pytest.mark.parametrize(("came_back", "lines_gone"), [(False, 4), (True, 0)])
def test_each_leg_of_a_reversed_transfer_is_sought_on_its_own_statement(came_back, lines_gone):
    moves = [(when, 500 + when) for when in (3, 6, 30, 40)] + [(10, 77)]
    entries = [entry(when, "Savings", "Bank", amount) for when, amount in [*moves, (12, -77), (14, 77)]]
    moves += [(12, -77), (14, 77)] * came_back
    shown = [paid(when, sign * x, account=name) for when, x in moves for name, sign in (("A", -1), ("B", 1))]
    assert cancelled(entries, statement(shown)) == lines_gone


def test_an_entry_reversed_and_reposted_unchanged_keeps_its_date():
    sale = entry(88, "Debtors", "Sales", 77, "Oak")
    messy = ledger(
        journal([*TRADE, *mirrored(88, 95, "Debtors", "Sales"), entry(95, "Debtors", "Sales", 77, "Oak")])
    )
    assert content(messy.movements) == content(ledger(journal([*TRADE, sale])).movements)


def test_a_receipt_reposted_to_another_customer_leaves_only_the_repost():
    right = entry(15, "Bank", "Debtors", 77, "Ash")
    messy = ledger(journal([*TRADE, *mirrored(10, 15, "Bank", "Debtors"), right]))
    assert content(messy.movements) == content(ledger(journal([*TRADE, right])).movements)
    assert set(messy.cancelled["reason"]) == {"reversed and posted again"}


def test_a_misposting_that_a_journal_corrects_becomes_the_right_customers_receipt():
    correction = lines(70, {"Debtors": 500}, "Oak") + lines(70, {"Debtors": -500}, "Ash")
    messy = ledger(journal([*TRADE, entry(60, "Bank", "Debtors", 500, "Oak"), correction]))
    clean = ledger(journal([*TRADE, entry(60, "Bank", "Debtors", 500, "Ash")]))
    assert sorted(content(messy.movements), key=str) == sorted(content(clean.movements), key=str)


def test_a_corrected_mispostings_discount_goes_to_the_right_customer_too():
    def receipt(name):
        return lines(60, {"Bank": 490, "Sales": 10, "Debtors": -500}, name)

    correction = lines(70, {"Debtors": 500}, "Oak") + lines(70, {"Debtors": -500}, "Ash")
    messy, clean = (
        ledger(journal([*TRADE, *more])) for more in ([receipt("Oak"), correction], [receipt("Ash")])
    )
    assert sorted(content(messy.movements), key=str) == sorted(content(clean.movements), key=str)


def test_a_customers_own_payment_moved_to_another_is_evidence():
    own = [
        entry(*args, 500, "Oak", reference="7")
        for args in ((30, "Debtors", "Sales"), (60, "Bank", "Debtors"))
    ]
    assert cancelled([*own, lines(70, {"Debtors": 500}, "Oak") + lines(70, {"Debtors": -500}, "Ash")]) == 0


OPENING = lines(1, {"Bank": 1000, "Plant": 50, "Loans": -200, "Capital": -850})
SHEET = {"Bank": 1388.5, "Plant": 50, "Debtors": 500, "Creditors": -300, "Loans": -200, "Capital": -850}
CLOSE_INCOME = lines(365, {"Sales": 900, "Fees": -300, "Rent": -11.5, "Retained": -588.5})
CLOSE_SHEET = lines(365, {name: -amount for name, amount in SHEET.items()} | {"Retained": 588.5})
REOPEN = lines(366, SHEET | {"Retained": -588.5})
ONE_BY_ONE = [
    entry(when, name, "Retained", sign * amount)
    for when, sign in ((365, -1), (366, 1))
    for name, amount in SHEET.items()
    if name != "Capital"
]


@pytest.mark.parametrize(
    "year_end",
    [[CLOSE_INCOME], [CLOSE_INCOME, CLOSE_SHEET, REOPEN], [REOPEN], ONE_BY_ONE],
    ids=["income closed", "closed and reopened", "only reopened", "account by account"],
)
def test_year_end_entries_are_known_by_what_they_do(year_end):
    years = [OPENING, *TRADE, entry(400, "Debtors", "Sales", 60, "Ash")]
    moved = ledger(journal(years + year_end)).movements
    assert content(moved) == content(ledger(journal(years)).movements)
    assert moved.filter("opening")["amount"].abs().sum() == 2100 * UNIT
    assert moved.filter(account="Bank")["amount"].sum() == 1388.5 * UNIT


def test_top_side_entries_and_drawings_are_activity_whatever_they_are_called():
    entries = [
        entry(365, "Plant", "Fees", 120, memo="Closing entry"),
        entry(365, "Retained", "Sales", 40),
        entry(59, "Capital", "Bank", 25),
    ]
    found = ledger(journal([OPENING, *TRADE, *entries]))
    assert found.cancelled.is_empty()
    assert found.movements.select(pl.sum("opening")).item() == 4
