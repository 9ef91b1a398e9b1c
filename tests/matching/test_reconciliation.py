from itertools import accumulate

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.book import Kind
from ledgertrace.books.money import UNIT
from ledgertrace.errors import InputError
from ledgertrace.matching.cash import cash
from ledgertrace.matching.reconciliation import links, payers, reconciliations, roll_forward
from ledgertrace.workpaper.parts.cash import CashAccount
from tests.flows.made import book, day, entry, journal, ledger, lines, paid, statement

# Ordinary lines at both ends, so that neither edge of the period explains what lies between.
FRAME = [(1, 1000.01), (2, -20.02), (88, -30.03), (90, 40.04)]


def framed(entries, shown, **settings):
    frame = [lines(when, {"Bank": amount, "Sales": -amount}) for when, amount in FRAME]
    shown = sorted([paid(*line) for line in FRAME] + shown, key=lambda line: line["date"])
    balances = accumulate(line["amount"] for line in shown)
    shown = [line | {"balance": balance} for line, balance in zip(shown, balances, strict=True)]
    return ledger(journal(frame + entries), statement(shown), **settings)


def open_items(found):
    (account,) = reconciliations(found)
    assert account.months["difference"].to_list() == [0, 0, 0]
    return account.unmatched.select("side", (pl.col("amount") / UNIT).round(2), "timing").rows()


def receipts(when, *amounts, debit="Bank"):
    return [entry(when, debit, "Debtors", amount, f"Tenant {n}") for n, amount in enumerate(amounts)]


SALES = [round(900 + 37.77 * (n * n % 11), 2) for n in range(8)]
CHARGES = [round(gross * 0.026, 2) for gross in SALES]
PAYOUTS = [paid(12 + n, gross - fee) for n, (gross, fee) in enumerate(zip(SALES, CHARGES, strict=True))]
TAKINGS = [entry(10 + n, "Bank", "Sales", gross) for n, gross in enumerate(SALES)]

CASES = {
    "a day's receipts in one deposit": (receipts(10, 11, 22, 33), [paid(11, 66)]),
    "several days in one deposit": (receipts(10, 11.5, 22) + receipts(12, 33), [paid(15, 66.5)]),
    "some of a day's receipts": (receipts(10, 110, 220, 350, 470), [paid(10, 460), paid(11, 690)]),
    "one banking, many cheques": ([entry(10, "Bank", "Sales", 66)], [paid(11, 30), paid(11, 36)]),
    "a cheque that clears late": (
        [entry(5, "Fees", "Bank", 50, cheque="104")],
        [paid(80, -50, cheque="000104")],
    ),
    "a charge booked late": ([entry(45, "Fees", "Bank", 15)], [paid(31, -15)]),
    "a month's charges in one sum": ([entry(31, "Fees", "Bank", 45)], [paid(n, -n) for n in (5, 15, 25)]),
    "a fee in the same entry": (
        [entry(10, "Bank", "Sales", 100) + entry(10, "Fees", "Bank", 3)],
        [paid(12, 97)],
    ),
    "payouts net of fees": ([*TAKINGS, entry(31, "Fees", "Bank", sum(CHARGES))], PAYOUTS),
    "a bounce that nobody booked": (
        receipts(10, 75),
        [paid(10, 75), paid(14, -75, memo="RETURNED ITEM"), paid(20, 75)],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_honest_differences_are_tied(case):
    assert open_items(framed(*CASES[case])) == []


def test_fees_that_were_never_booked_are_reported():
    assert open_items(framed(TAKINGS, PAYOUTS)) == [("bank", -fee, False) for fee in CHARGES]


def test_what_is_left_has_its_age_and_timing_and_proves_the_cash():
    entries = [entry(20, "Fees", "Bank", 70), entry(85, "Fees", "Bank", 80, cheque="7"), *receipts(90, 90)]
    entries.append(entry(30, "Fees", "Bank", 55, cheque="6"))
    found = framed(entries, [paid(35, -55, cheque="6"), paid(40, -60, "Elm")])
    assert open_items(found) == [
        ("ledger", -70, False),
        ("bank", -60, False),
        ("ledger", -80, True),
        ("ledger", 90, True),
    ]
    (account,) = reconciliations(found)
    assert account.unmatched["age"].to_list() == [70, 50, 5, 0]
    assert (account.months["outstanding", "in_transit", "not_booked"] / UNIT).rows() == [
        (-125, 0, 0),
        (-70, 0, -60),
        (-150, 90, -60),
    ]
    assert ("payments", 5, 1) in account.lags.rows()
    assert account.to_json()["unmatched"][1] == {
        "file": "bank.csv",
        "line": 5,
        "amount": "-60.00",
        "timing": False,
    }
    # Each payment shows once, and the one that the journal lacks is put in the ledger's account.
    moved = cash(found)
    assert moved.filter(book="bank")["account", "contra_class", "bank_party"].rows() == [
        ("Bank", None, "Elm")
    ]
    assert moved.filter(cheque="6")["cleared"].to_list() == [day(35)]


@pytest.mark.parametrize("posting", ["direct", "undeposited", "batch"])
@pytest.mark.parametrize("lapped", [False, True])
def test_on_a_price_list_only_a_lapped_cheque_has_another_payer(posting, lapped):
    names, entries, shown = [f"Tenant {n}" for n in range(6)], [], []
    for when in (5, 35, 65):
        credited = [*names[:5], "Tenant 9" if lapped and when == 35 else names[5]]
        shown += [paid(when + 1, 950, name) for name in names]
        if posting == "batch":
            credits = [line for name in credited for line in lines(when, {"Debtors": -950}, name)]
            entries.append(lines(when, {"Bank": 5700}) + credits)
        else:
            debit = "Bank" if posting == "direct" else "Undeposited"
            entries += [entry(when, debit, "Debtors", 950, name) for name in credited]
            entries += [entry(when, "Bank", debit, 5700)] * (debit != "Bank")
    found = framed(entries, shown)
    assert open_items(found) == []
    assert payers(found)["payer", "credited"].rows() == [("Tenant 5", "Tenant 9")] * lapped
    assert cash(found)["id"].is_unique().all()
    assert links(found)["bank_ids"].explode().n_unique() == len(shown) + len(FRAME)


@pytest.mark.parametrize("seed", range(3))
def test_every_deleted_entry_comes_back_as_a_bank_line(seed):
    rng, entries, shown = np.random.default_rng(seed), [], []
    for number in range(300):
        when, amount = int(rng.integers(8, 75)), round(float(rng.lognormal(6, 1)), 2)
        if number % 3 == 0:
            entries.append(entry(when, "Fees", "Bank", amount, "Elm", cheque=str(100 + number)))
            shown.append(paid(when + int(rng.integers(2, 12)), -amount, cheque=str(100 + number)))
        else:
            amount = 950 if number % 3 == 1 else amount
            entries.append(entry(when, "Bank", "Debtors", amount, f"Tenant {number}"))
            shown.append(paid(when + int(rng.integers(3)), amount, f"Tenant {number}"))
    deleted = set(rng.choice(300, 20, replace=False))
    (account,) = reconciliations(framed([one for n, one in enumerate(entries) if n not in deleted], shown))
    expected = [(shown[n]["date"], round(shown[n]["amount"] * UNIT), shown[n]["party"]) for n in deleted]
    assert sorted(account.unmatched["date", "amount", "party"].rows(), key=str) == sorted(expected, key=str)
    assert set(account.unmatched["side"]) == {"bank"}


def test_among_equal_amounts_the_line_that_names_an_unbooked_payer_is_left():
    shown = [paid(10, 950, "Tenant 7"), paid(10, 950), paid(40, 12, "Tenant 7")]
    entries = [*receipts(10, 950), entry(40, "Bank", "Debtors", 12, "Tenant 7")]
    for order in (shown, shown[::-1]):
        (account,) = reconciliations(framed(entries, order))
        assert account.unmatched["side", "party"].rows() == [("bank", "Tenant 7")]


def test_one_customers_bounce_is_not_tied_to_anothers_deposit():
    entries = [entry(5, "Bank", "Debtors", 11, "Ash"), entry(6, "Bank", "Debtors", 12, "Elm")]
    shown = [
        paid(5, 11, "Ash"),
        paid(6, 12, "Elm"),
        paid(30, 75, "Ash"),
        paid(33, -75, "Elm", memo="RETURNED"),
    ]
    assert open_items(framed(entries, shown)) == [("bank", 75, False), ("bank", -75, False)]


def test_a_deposit_that_lacks_a_receipt_is_not_made_up_from_another_day():
    counts = {when: 3 + 2 * (when % 7) for when in range(10, 40)}
    entries = [e for when, n in counts.items() for e in receipts(when, *[400] * (n - (when in (22, 24))))]
    (account,) = reconciliations(framed(entries, [paid(when, 400 * n) for when, n in counts.items()]))
    assert account.unmatched.filter(side="bank")["date"].to_list() == [day(22), day(24)]
    assert set(account.unmatched["date"]) == {day(22), day(24)}


def test_statements_find_their_accounts_unless_the_auditor_says_otherwise():
    entries = [entry(n, "Savings", "Bank", 100 + n) for n in range(10, 20)] + receipts(
        30, 5, debit="Undeposited"
    )
    shown = [
        paid(n, sign * (100 + n), account=name) for n in range(10, 20) for name, sign in (("A", 1), ("B", -1))
    ]
    books = journal(entries), statement([*shown, paid(12, 7, account="C")])

    def placed(**settings):
        return {one.statement_account: one.account for one in reconciliations(ledger(*books, **settings))}

    assert placed() == {"A": "Savings", "B": "Bank", "C": None}
    assert placed(statements={"C": "Undeposited"})["C"] == "Undeposited"
    assert roll_forward([ledger(*books)]).filter(has_statement=False)["account"].to_list() == ["Undeposited"]
    with pytest.raises(InputError, match="Nowhere"):
        placed(statements={"C": "Nowhere"})


def test_the_auditor_can_place_a_statement_though_some_account_holds_only_a_voided_entry():
    voided = [entry(12, "Fees", "Creditors", 5), entry(12, "Creditors", "Fees", 5)]
    (account,) = reconciliations(framed(voided, [], statements={"Checking": "Bank"}))
    assert (account.account, account.matched) == ("Bank", len(FRAME))


def test_a_receivables_ledger_is_tied_to_the_deposits():
    rows = [
        {"date": day(n), "type": "payment", "party": name, "amount": -n}
        for n, name in ((10, "Ash"), (20, "Elm"))
    ]
    found = ledger(
        book(Kind.RECEIVABLES, rows), statement([paid(11, 10, "Ash"), paid(15, -3), paid(21, 20, "Ash")])
    )
    assert [(one.account, one.matched) for one in reconciliations(found)] == [("Receivables", 2)]
    assert payers(found)["payer", "credited"].rows() == [("Ash", "Elm")]


@pytest.mark.parametrize("closed", [False, True])
def test_accounts_roll_forward_to_a_trial_balance_struck_before_or_after_the_close(closed):
    entries = [
        entry(1, "Bank", "Capital", 500),
        entry(40, "Bank", "Sales", 90),
        entry(50, "Fees", "Bank", 20),
    ]
    entries.append(lines(365, {"Sales": 90, "Fees": -20, "Retained": -70}))
    struck = {"Bank": 575, "Capital": -500} | ({"Retained": -70} if closed else {"Sales": -90, "Fees": 20})
    trial = book(Kind.TRIAL_BALANCE, lines(365, struck))
    found = roll_forward([ledger(journal(entries), trial)]).filter(pl.col("difference") != 0)
    assert found["account"].to_list() == ["Bank"]
    assert (found["opening", "debits", "credits", "closing", "difference"] / UNIT).row(0) == (
        500,
        90,
        20,
        570,
        -5,
    )


def without_february(amounts, *, at_bank, has_balances=True):
    """Book some amounts in February, whose statement had the lines `at_bank` and is not supplied."""
    moves = [*FRAME, *((40 + n, amount) for n, amount in enumerate(at_bank))]
    shown = sorted((paid(*move) for move in moves), key=lambda line: line["date"])
    balances = accumulate(line["amount"] for line in shown)
    shown = [x | {"balance": left} if has_balances else x for x, left in zip(shown, balances, strict=True)]
    booked = [*FRAME, (10, 7.0), *((40 + n, amount) for n, amount in enumerate(amounts))]
    entries = [lines(when, {"Bank": amount, "Sales": -amount}) for when, amount in booked]
    (account,) = reconciliations(
        ledger(journal(entries), statement([x for x in shown if x["date"].month != 2]))
    )
    return account


@pytest.mark.parametrize("has_balances", [True, False])
def test_a_month_with_no_statement_is_not_covered_and_its_lines_are_not_listed(has_balances):
    account = without_february(SALES, at_bank=SALES, has_balances=has_balances)
    assert (account.not_covered, account.untested) == ([(day(32), day(59))], len(SALES))
    assert account.unmatched["amount"].to_list() == [7 * UNIT]
    assert account.months["difference"].to_list() == [0 if has_balances else None] * 2
    shown = CashAccount(account)
    assert not shown.agrees
    assert shown.verdict.startswith("No statement covers")


def test_the_balances_around_a_missing_month_prove_its_total():
    account = without_february(SALES, at_bank=[*SALES, -50])
    assert account.months["difference"].to_list() == [0, -50 * UNIT]


@pytest.mark.parametrize(("amounts", "has_balances"), [(SALES, True), (SALES[:2], False)])
def test_entries_in_a_month_when_the_bank_stood_still_are_unmatched(amounts, has_balances):
    account = without_february(amounts, at_bank=[], has_balances=has_balances)
    assert (account.not_covered, account.unmatched.height) == ([], len(amounts) + 1)


def test_a_receipt_that_is_posted_after_the_weekend_keeps_its_payer():
    days = range(10, 80, 7)
    entries = [entry(when + 3 * (when == 31), "Bank", "Debtors", 950, "Alder Foods") for when in days]
    shown = [paid(when, 950, "Alder Foods") for when in days]
    entries += [entry(31, "Bank", "Debtors", 950, "Birch")]
    shown += [paid(31, 950, "Cedar Mills")]
    found = framed(
        [*entries, entry(34, "Bank", "Debtors", 950, "Dover")], [*shown, paid(34, 950, "Elder Farms")]
    )
    assert payers(found)["payer", "credited"].rows() == [("Cedar Mills", "Birch"), ("Elder Farms", "Dover")]
