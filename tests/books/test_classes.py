"""Account classes from names, from numbers, and from postings alone."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from ledgertrace.books.book import AccountClass, Kind, conform
from ledgertrace.books.classes import classify

NAMES = {
    "cash": "Operating Checking; Current Account; Undeposited Funds; Petty Cash; Payroll Account; "
    "Bank:Savings; Business Bank Account; Cash in Bank - Payroll; Banque Populaire; Kasse; Bankinnskudd; "
    "Företagskonto; Bancos c/c; Wells Fargo Operating; Sweep Account; Cash - Tax Account; Sparkasse; "
    "HSBC Current A/c; Tax Savings Account; Checking - Holdings; Barclays; Cash Clearing; "
    "Client Trust Account; Receipts Not Yet Banked; Danske Current 5215; "
    "Security Deposit Bank Account; Bar Tills; Outgoing Payments Clearing; Cash at Bank (Rent)",
    "receivable": "Accounts Receivable (A/R); Trade Debtors; Debtors Control Account; "
    "Sales Ledger Control; Clients; Forderungen aus Lieferungen und Leistungen; Kundfordringar; "
    "Debiteuren; Crediti verso clienti; Customers; AccountsReceivable; Trade and other receivables; "
    "A/R Joint Interest Billings; Accounts Receivable - Interest; Fees for Clients Receivable",
    "payable": "Accounts Payable (A/P); Sundry Creditors; Purchase Ledger Control; Fournisseurs; "
    "Crediteuren; Verbindlichkeiten aus Lieferungen und Leistungen; Leverandørgjeld; Proveedores; "
    "Trade Payables; Suppliers; Vendors, Domestic; Bought Ledger",
    "revenue": "Turnover; Sales; Interest Income; Sales Returns; Discounts given; "
    "Discounts and Allowances; Overdraft Fee Income; Gain on Sale of Loans; Erlöse 19% USt; "
    "Omzet hoog; Ventes de marchandises; Intercompany Sales; Sales - Tax Exempt; Bank Interest Received; "
    "Cash Sales; Billable Expense Income; Sales - Hardware; Sales - Cash; Tax Preparation Income; "
    "Credit Card Sales; Returns Inwards; Goods Sold; Sales to Affiliates; Interest Income - Savings; "
    "Income from Other Receivables; Dividends from Subsidiaries; Capital Gains",
    "expense": "Bank Charges; Cost of Sales; Bad Debt Expense; Credit Card Fees; Loan Interest; "
    "Sales Commissions; Utilities:Gas and Electric; Taxes & Licenses; Wareneingang 19% Vorsteuer; "
    "Frais bancaires; Travel Allowance; Loan Interest Expense; Cash Over/Short; Income Tax Expense; "
    "Stock Purchases; Bank Service Charge; Mortgage Interest; Inventory Expense; Payroll Service Fees; "
    "Bank Expenses; Interest payable and similar charges; Financing Costs; Doubtful Debts Expense; "
    "Cash Rent; Real Estate Taxes; Interest on Notes Payable; Food Bank Purchases; Blood Bank Supplies; "
    "Losses on Trade Receivables; Write-down of Inventories; Visa Expenses; Non-deductible VAT; "
    "Cash Differences; Purchases of Raw Materials",
    "payroll": "Wages; Payroll Expenses; Payroll Taxes; Directors' Salaries; Löhne und Gehälter; "
    "Lønn til ansatt; Officer Compensation; Employers N.I.; Salaries Expense; Staff Costs",
    "inventory": "Inventory Asset; Stock; Finished Goods; Stocks de marchandises; Varelager",
    "loan-asset": "Due from Affiliate; Notes Receivable; Loans to Shareholders; Intercompany Receivable; "
    "Amounts owed by group undertakings; Employee Advances; Short-term loans made; Receivable from Parent; "
    "Vordering op verbonden partijen; "
    "I/C Receivable; Group Receivables; Promissory Notes",
    "debt": "Line of Credit; Loans Payable; Bank Loan; Due to Affiliate; Mastercard; Bank Overdraft; "
    "Emprunts; Intercompany Payable; Long-Term Debt; Credit Card Payable; Loan - First National Bank; "
    "Equipment Financing; Bank Debt; Interest-bearing Borrowings; Gjeld til konsern; "
    "Floor Plan Payable; Floor Plan - Ally; N/P - Service Loaners; Hospital Revenue Bonds; "
    "Bank Overdrafts",
    "accrual": "Accrued Revenue; Allowance for Bad Debts; Prepaid Insurance; Deferred Income; Accruals; "
    "Bad debt provision; Accrued Payroll; Rückstellungen; Charges constatées d'avance; Accrued Bank Fees; "
    "Provision for Sales Returns; Revenue Earned Not Billed; Accr. Benefits",
    "tax": "Sales Tax; Sales Tax Payable; VAT Control; TVA collectée; Umsatzsteuer 19%; "
    "Payroll Taxes Payable; PAYG Withholding Payable; Input CGST",
    "equity": "Profit and Loss Reserve; "
    "Retained Earnings; Common Stock; Owner's Draw; Opening Balance Equity; Share Capital",
    "other-asset": "Quoted Share Portfolio; "
    "Accumulated Depreciation; Truck:Original Cost; Office Equipment; Security Deposits; "
    "Other Debtors; Card Receivable; Due from Factor; Client Costs Advanced; Investment in Subsidiary; "
    "Motor Vehicles - Cost; Land Held for Sale",
    "other-liability": "Wages Payable; Payroll Liabilities; Customer Deposits; Interest Payable; "
    "Unapplied Customer Payments; Client Trust Liability; Advances from Customers; Owner Funds Payable; "
    "Withholdings from Salary; Other Liabilities - Current",
}


def journal(entries):
    """Build a journal from (day, debit account, credit account, amount, party)."""
    rows = [
        (number, date(2025, 1, 1) + timedelta(day), account, sign * amount, party)
        for number, (day, debit, credit, amount, party) in enumerate(entries)
        for account, sign in ((debit, 1), (credit, -1))
    ]
    frame = pl.DataFrame(rows, ["entry_id", "date", "account", "amount", "party"], orient="row")
    return conform(frame, Kind.JOURNAL)


def trading(bank, receivable, payable, sales, costs):
    """A year of sales and purchases on credit, settled some weeks later."""
    rng = np.random.default_rng(0)
    entries = []
    for day in range(0, 300, 2):
        sale, bill, wait = (int(n) for n in rng.integers((5000, 1000, 10), (9000, 4000, 50)))
        customer, supplier = f"C{day % 14}", f"S{day % 10}"
        entries += [(day, receivable, sales, sale, customer), (day + wait, bank, receivable, sale, customer)]
        entries += [(day, costs, payable, bill, supplier), (day + wait, payable, bank, bill, supplier)]
    return entries


def classes(records, chosen=None):
    return {account.account: account.account_class.value for account in classify(records, chosen or {})}


def with_names(records, names):
    name = pl.col("account").cast(pl.String).replace_strict(names, default=None)
    return conform(records.with_columns(account_name=name), Kind.JOURNAL)


def test_names_alone():
    expected = {name: kind for kind, names in NAMES.items() for name in names.split("; ")}
    on_credit = ("revenue", "debt")
    entries = [
        (0, "?", name, 1, None) if kind in on_credit else (0, name, "?", 1, None)
        for name, kind in expected.items()
    ]
    found = classes(journal(entries))
    assert not [(name, found[name]) for name in expected if found[name] != expected[name]]


@pytest.mark.parametrize(
    ("chart", "numbers"),
    [
        ("US", "1010 1200 2000 4000 6100"),
        ("US", "10100 11000 20000 40100 62000"),
        ("US", "01-1010-000 01-1200-000 01-2000-000 01-4000-000 01-6100-000"),
        ("Sage", "1200 1100 2100 4000 7100"),
        ("Xero", "090 610 800 200 469"),
        ("PCG", "512000 411DUPONT 401000 707000 613200"),
        ("SKR03", "1200 1400 1600 8400 4210"),
        ("SKR03", "1200 10001 70001 8400 4210"),
        ("SKR04", "1800 1200 3300 4400 6310"),
        ("Norwegian", "1920 1500 2400 3000 6300"),
        ("Swedish", "1930 1510 2440 3010 5010"),
        ("Spanish", "57200001 43000001 40000001 70000000 62100000"),
        ("Belgian", "550000 400000 440000 700000 610000"),
        ("Portuguese", "1201 21111 22111 7111 6261"),
        ("SAP", "0000113100 0000140000 0000160000 0000800000 0000470000"),
        ("its postings", "PQRS ABCD WXYZ KLMN EFGH"),
    ],
)
def test_accounts_without_names(chart, numbers):
    accounts = {account.account: account for account in classify(journal(trading(*numbers.split())), {})}
    found = [accounts[number].account_class for number in numbers.split()]
    assert found == ["cash", "receivable", "payable", "revenue", "expense"]
    assert all(chart in account.basis for account in accounts.values())


def test_names_beat_numbers_and_topics_follow_the_postings():
    entries = [*trading("1010", "1200", "2000", "4000", "6100"), (5, "1010", "7100", 900, None)]
    entries += [(5, "1250", "1010", 70, None), (5, "1400", "1010", 70, None)]
    names = {"1250": "Due from Affiliate", "7100": "Rent", "6100": "Rent", "1400": "Insurance"}
    found = classes(with_names(journal(entries), names))
    assert [found[number] for number in names] == ["loan-asset", "revenue", "expense", "other-asset"]


def test_a_number_and_the_postings_together_outvote_a_word_in_a_name():
    entries = trading("1010", "1200", "2000", "4000", "6100")
    for day in range(0, 300, 20):
        entries += [(day, "6200", "1010", 70, None), (day, "1010", "4100", 90, None)]
        entries += [(day, "1400", "1010", 500, None)]
    names = {"6200": "Loan Servicing Software", "4100": "Donated Stock", "1400": "Loan to Founder"}
    found = classes(with_names(journal(entries), names))
    assert [found[number] for number in names] == ["expense", "revenue", "loan-asset"]


def test_an_overdraft_on_which_the_firm_does_its_banking_is_its_bank():
    entries = trading("Bank Overdraft", "Debtors", "Creditors", "Sales", "Purchases")
    entries += [(day, "Invoice Finance", "Debtors", 900, "C0") for day in range(0, 300, 5)]
    found = classes(journal(entries))
    assert (found["Bank Overdraft"], found["Invoice Finance"]) == ("cash", "debt")


def test_charges_that_are_billed_to_customers_are_income_and_rebates_are_not():
    entries = [(day, "Installments Due", "Finance Charges", 90, "A") for day in range(0, 300, 10)]
    entries += [(day, "Creditors", "Purchase Discounts", 9, "B") for day in range(0, 300, 10)]
    found = classes(journal(entries))
    assert (found["Finance Charges"], found["Purchase Discounts"]) == ("revenue", "expense")


def test_postings_tell_a_towns_taxes_and_a_bank_that_is_named_for_revenue():
    entries = trading("Cash - Revenue Distribution", "Debtors", "Creditors", "Sales", "Purchases")
    assert classes(journal(entries))["Cash - Revenue Distribution"] == "cash"
    entries = trading("Bank", "Property Taxes Receivable", "Creditors", "Sales", "Purchases")
    assert classes(journal(entries))["Property Taxes Receivable"] == "receivable"


def test_other_assets_are_no_cash_though_numbered_beside_the_bank():
    entries = [*trading("1010", "1200", "2000", "4000", "6100"), (5, "1090", "1200", 70, None)]
    assert classes(with_names(journal(entries), {"1090": "Other Current Assets"}))["1090"] == "other-asset"


def test_a_customer_named_like_a_bank_stays_a_customer():
    records = journal(trading("512000", "411NORD", "401000", "707000", "613200"))
    assert classes(with_names(records, {"411NORD": "Banque du Nord"}))["411NORD"] == "receivable"


@pytest.mark.parametrize("name", ["Director's Loan Account", "Intercompany"])
def test_a_loan_takes_the_side_of_its_balance(name):
    assert classes(journal([(0, name, "Bank", 5, None)]))[name] == "loan-asset"
    assert classes(journal([(0, "Bank", name, 5, None)]))[name] == "debt"


def test_an_unknown_account_takes_the_class_of_its_neighbours():
    entries = [(0, "9010 Checking", "9020 Zeta", 5, None), (0, "9020 Zeta", "9030 Savings", 5, None)]
    assert classes(journal(entries))["9020 Zeta"] == "cash"


@pytest.mark.parametrize(("received", "expected"), [(6000, "debt"), (250, "expense")])
def test_a_lump_repaid_in_instalments_is_a_loan_and_a_refund_is_not(received, expected):
    entries = [(day, "MNOP", "PQRS", 250, None) for day in range(7, 210, 7)]
    entries += [(1, "PQRS", "MNOP", received, None), *trading("PQRS", "ABCD", "WXYZ", "KLMN", "EFGH")]
    assert classes(journal(entries))["MNOP"] == expected


def test_postings_overrule_the_order_of_a_firms_current_assets():
    entries = trading("1010", "1100", "2000", "4000", "1200")
    for day in range(0, 300, 10):
        entries += [(day, "5000", "1200", 9000 + day, None), (day, "6100", "1010", 70, None)]
    for day in range(0, 300, 60):
        entries += [(day, "1300", "1010", 5000, "A"), (day + 30, "1010", "1300", 5000, "A")]
    found = classes(journal(entries))
    assert [found[number] for number in ("1100", "1200", "1300")] == [
        "receivable",
        "inventory",
        "other-asset",
    ]


def test_numbers_that_the_names_contradict_are_ignored():
    entries = trading("1010", "1200", "2000", "4000", "6100") + [(5, "4100", "2000", 900, None)] * 9
    names = {"1300": "Wages", "2500": "Petty Cash", "3000": "Stock", "5000": "Bank Loan", "1100": "VAT"}
    entries += [(5, number, "1010", 70, None) for number in names]
    assert classes(with_names(journal(entries), names))["4100"] == "expense"


def test_a_choice_replaces_one_guess_and_no_other():
    records = journal(trading("PQRS", "ABCD", "WXYZ", "KLMN", "EFGH"))
    assert classes(records, {"PQRS": AccountClass.DEBT}) == classes(records) | {"PQRS": "debt"}


def test_row_order_changes_nothing():
    records = journal(trading("PQRS", "ABCD", "WXYZ", "KLMN", "EFGH"))
    assert classify(records.sample(fraction=1, shuffle=True, seed=1), {}) == classify(records, {})


def test_the_root_of_a_path_overrules_the_postings():
    entries = [(day, "Equity:Closing", "Expenses:Operating:Staff", 5, None) for day in range(3)]
    entries += [
        (0, "Liabilities:Loans:Parent", "Assets:Bank", 5, None),
        (0, "Income:Rent", "Assets:Bank", 1, None),
    ]
    found = classes(journal(entries))
    assert found["Expenses:Operating:Staff"] == "expense"
    assert (found["Liabilities:Loans:Parent"], found["Income:Rent"]) == ("debt", "revenue")


def test_a_loan_that_was_drawn_and_repaid_was_a_debt():
    entries = [(0, "Bank", "Intercompany", 500, None), (200, "Intercompany", "Bank", 500, None)]
    assert classes(journal(entries))["Intercompany"] == "debt"


def test_revenue_by_name_that_is_only_ever_paid_out_is_a_cost():
    entries = [
        (day, name, "Bank", 5, None) for day in range(4) for name in ("Income protection", "Sales refunds")
    ]
    found = classes(journal(entries))
    assert (found["Income protection"], found["Sales refunds"]) == ("expense", "revenue")


def test_a_name_for_another_asset_is_no_receivable_whatever_its_number():
    entries = [*trading("1010", "1200", "2000", "4000", "6100"), (5, "1145", "2000", 70, None)]
    entries += [(5, "1190", "1010", 70, None), (5, "1300", "2000", 70, None)]
    names = {"1145": "Equipment", "1190": "Chase Projects", "1300": "Vehicles"}
    found = classes(with_names(journal(entries), names))
    assert [found[number] for number in names] == ["other-asset", "cash", "inventory"]


def test_stock_that_is_numbered_as_a_cost_and_never_used_up_is_purchases():
    entries = trading("1010", "1200", "2000", "4000", "6100")
    entries += [(day, account, "2000", 70, None) for day in range(20) for account in ("5010", "5020", "1300")]
    entries += [(30, "6100", "5020", 900, None)]
    found = classes(with_names(journal(entries), dict.fromkeys(("5010", "5020", "1300"), "Shop Stock")))
    assert [found[number] for number in ("5010", "5020", "1300")] == ["expense", "inventory", "inventory"]


def test_an_expense_that_is_mostly_credited_stays_one_unless_it_is_recharged():
    entries = trading("1010", "1200", "2000", "4000", "6100")
    entries += [(day, "2100", account, 70, None) for day in range(5) for account in ("6200", "6300")]
    found = classes(with_names(journal(entries), {"6200": "Warranty Expense", "6300": "Recharged Expenses"}))
    assert (found["6200"], found["6300"]) == ("expense", "revenue")


def test_a_partys_own_account_is_known_by_its_postings_whatever_its_trade():
    names = ["Bank", "Balaji Contractors", "Prime Cleaning", "Sales", "Purchases"]
    found = classes(journal(trading(*names)))
    assert [found[name] for name in names[1:3]] == ["receivable", "payable"]


def test_a_customer_whose_receipts_come_only_in_batches():
    entries = trading("Bank", "Debtors", "Creditors", "Sales", "Purchases")
    bills = [(day, "Zeta", "Sales", 100 + day, None) for day in range(0, 200, 20)]
    # Each receipt is a part-payment, in one entry with a larger one.
    parts = journal([(day + 30, "Bank", "Zeta", 90 + day, None) for day in range(0, 200, 20)])
    parts = parts.with_columns(pl.col("entry_id") * 4 + 1)
    assert classes(pl.concat([journal(entries + bills), parts]))["Zeta"] == "receivable"


@pytest.mark.parametrize(("source", "expected"), [("Debiteuren", "cash"), ("Spaarbank", "other-asset")])
def test_money_in_transit_is_cash_if_it_is_the_customers(source, expected):
    entries = trading("Bank", "Debiteuren", "Crediteuren", "Omzet", "Inkoopwaarde")
    for day in range(20):
        entries += [
            (day, "Kruisposten", source, 100 + day, None),
            (day + 1, "Bank", "Kruisposten", 100 + day, None),
        ]
    assert classes(journal(entries))["Kruisposten"] == expected


def test_a_national_chart_is_not_imposed_where_the_debtors_stand_in_the_banks_place():
    names = {
        "1100": "Bank",
        "1210": "Debiteuren",
        "1610": "Crediteuren",
        "8010": "Omzet",
        "4010": "Inkoopwaarde",
    }
    entries = trading(*names) + [(day, "1280", "1100", 500, None) for day in range(2)]
    assert classes(with_names(journal(entries), names))["1280"] != "cash"


def test_equipment_is_no_cash_though_it_is_numbered_among_the_banks():
    entries = [*trading("1010", "1200", "2000", "4000", "5000"), (0, "1070", "1010", 900, None)]
    assert classes(with_names(journal(entries), {"1070": "Property and Equipment"}))["1070"] == "other-asset"


def test_a_bank_account_that_is_called_payroll_is_cash():
    entries = trading("1010", "1200", "2000", "4000", "6100")
    for day in range(0, 280, 14):
        entries += [(day, "1020", "1010", 900, None), *[(day + 1, "6000", "1020", 300, None)] * 3]
    found = classes(with_names(journal(entries), {"1020": "Harbour Payroll", "6000": "Payroll"}))
    assert (found["1020"], found["6000"]) == ("cash", "payroll")


@pytest.mark.parametrize(("moved", "expected"), [(1, "expense"), (120, "inventory")])
def test_purchases_that_are_called_stock_stay_a_cost_despite_a_reclassification(moved, expected):
    entries = trading("1010", "1200", "2000", "4000", "5000")
    entries += [(10, "5100", "5000", 2500 * moved, None)]
    assert classes(with_names(journal(entries), {"5000": "Bar Stock"}))["5000"] == expected


def test_a_statement_of_its_name_shows_a_bank_account_that_has_no_number():
    entries = trading("Checking", "Trade Debtors", "Trade Creditors", "Sales", "Purchases")
    for day in range(0, 280, 14):
        entries += [(day, "Harbour Payroll", "Checking", 900, None)]
        entries += [(day + 1, "Wages", "Harbour Payroll", 900, None)]
    found = {
        each.account: each for each in classify(journal(entries), {}, None, ["HARBOUR PAYROLL", "Wages"])
    }
    assert (found["Harbour Payroll"].account_class, found["Wages"].account_class) == ("cash", "payroll")


def test_a_block_of_numbers_stands_in_for_a_known_chart():
    entries = trading("310", "320", "110", "900", "710") + trading("310", "320", "110", "900", "720")
    names = {"310": "Bank", "320": "Debtors", "110": "Creditors", "900": "Sales", "710": "Bar Stock"}
    assert classes(with_names(journal(entries), names | {"720": "Freight"}))["710"] == "expense"


def test_short_forms_are_spelled_out():
    expected = {"Bank Chgs": "expense", "Trade Crs": "payable", "Ppd Ins": "accrual", "Chattel Mtge": "debt"}
    expected |= {"Due fr S/H": "loan-asset", "Depn Prov": "other-asset", "Ret Earn": "equity"}
    found = classes(journal([(0, name, "?", 1, None) for name in expected]))
    assert {name: found[name] for name in expected} == expected


def test_a_section_before_a_dash_is_part_of_the_number_but_a_department_is_not():
    sections = classes(
        journal(
            [*trading("1-1000", "1-1200", "2-0000", "4-0000", "5-0000"), (1, "6-2000", "1-1000", 5, None)]
        )
    )
    assert sections["6-2000"] == "expense"
    entries = [
        each for n in "1234" for each in trading(*(f"{n}-{code}" for code in (1010, 1200, 2000, 4000, 6100)))
    ]
    assert {account.basis for account in classify(journal(entries), {})} == {
        "its number, in the common US chart"
    }


def test_accounts_whose_names_say_nothing_are_told_by_their_balances():
    entries = trading("Checking", "Trade Debtors", "Trade Creditors", "Sales", "Purchases")
    entries += [(0, "Common Stock", "Lombard", 9_000, None)]
    for day in range(10, 290, 10):
        entries += [(day, "Lombard", "Checking", 200, None), (day, "Wear", "Wear to Date", 50, None)]
        entries += [(day, "Merchant & Bank", "Checking", 15, None), (day, "Savings", "Checking", 3_000, None)]
    found = classes(journal(entries))
    names = ("Lombard", "Wear to Date", "Merchant & Bank", "Savings")
    assert [found[name] for name in names] == ["debt", "other-asset", "expense", "cash"]


def test_a_till_that_takes_the_lesser_part_of_each_days_sales_is_cash():
    rows = []
    for day in range(200):
        rows += [(day, day, name, x) for name, x in (("Card Clearing", 900), ("Safe", 100), ("Sales", -1000))]
        if day % 10 == 9:
            rows += [(1000 + day, day, "Checking", 1000), (1000 + day, day, "Safe", -1000)]
    frame = pl.DataFrame(rows, ["entry_id", "date", "account", "amount"], orient="row")
    assert classes(conform(frame, Kind.JOURNAL))["Safe"] == "cash"


def test_one_suppliers_ledger_write_offs_and_a_reclassified_cost_are_told_by_their_postings():
    entries = trading("Checking", "Trade Debtors", "Trade Creditors", "Sales", "Purchases")
    for day in range(0, 240, 12):
        entries += [
            (day, "Linen", "Pool", 70 + day, "Mill"),
            (day + 30, "Pool", "Checking", 70 + day, "Mill"),
        ]
    entries += [(day, "Odd", "Linen", 9, None) for day in (50, 90, 130)]
    entries += [(day, "Comps", "Trade Debtors", 5, "C0") for day in (20, 40, 60)]
    entries += [(299, "Retained Earnings", "Comps", 15, None)]
    found = classes(journal(entries))
    assert (found["Pool"], found["Linen"]) == ("payable", "expense")
    assert found["Comps"] != "cash"


@pytest.mark.parametrize(
    ("name", "credited", "statements"),
    [
        ("Savings", "Checking", []),
        ("Land Bank", "Trade Debtors", []),
        ("Land Bank", "Checking", ["Land Bank"]),
    ],
)
def test_a_bank_account_that_only_takes_small_sums_stays_cash(name, credited, statements):
    entries = trading("Checking", "Trade Debtors", "Trade Creditors", "Sales", "Purchases")
    entries += [(day, name, credited, 20, None) for day in range(0, 280, 14)]
    found = {each.account: each for each in classify(journal(entries), {}, None, statements)}
    assert found[name].account_class == "cash"
