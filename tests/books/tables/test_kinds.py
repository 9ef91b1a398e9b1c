"""Ageings, trial balances, charts, payables and plain-text accounting."""

import json
from datetime import date
from decimal import Decimal

import polars as pl
import pytest

from ledgertrace.books.engagement import Engagement
from ledgertrace.books.engagement_file import engagement_text, read_engagement
from ledgertrace.books.population import load
from ledgertrace.books.tables.columns.buckets import bucket_days
from ledgertrace.errors import InputError
from tests.books.tables.books import gaps, read, save
from tests.books.tables.test_variants import excel

MAY, JUNE = date(2025, 5, 31), date(2025, 6, 30)


def figures(folder, content, kind, *fields):
    """Give a file's records, if it has no gap and its recorded settings read it the same."""
    population = load([path := save(folder, content)], Engagement())
    (book,) = population.books
    assert (book.kind, [c.detail for c in population.sources[0].checks if c.outcome == "gap"]) == (kind, [])
    saved = save(folder, engagement_text(population.engagement), "engagement.toml")
    assert load([path], read_engagement(saved)).books[0].records.equals(book.records)
    return sorted(book.records.select(*fields, pl.col("amount") / 10_000).rows())


@pytest.mark.parametrize(
    ("labels", "days"),
    [
        ("CURRENT; 1 - 30; 31 - 60; 91 AND OVER", [0, 1, 31, 91]),
        ("Not yet due; 0-30 days; 31 to 60 days past due; >60", [0, 1, 31, 61]),
        ("0-30; 31-60; 61-90; 90+", [0, 31, 61, 91]),
        ("Current; < 1 Month; 1 Month; 2 Months; Older", [0, 1, 31, 61, 91]),
        ("Current; 30 Days; 60 Days; Over 90 Days", [0, 30, 60, 91]),
        ("current; days_1_30; Days31to60; over_60", [0, 1, 31, 61]),
        ("Current; 30-Jan; 31-60", [0, 1, 31]),
    ],
)
def test_buckets(labels, days):
    assert list(bucket_days([*labels.split("; "), "Total", "2024", "7"]).values()) == days


BUCKETS = "Current,1-30,31-60,Over 60"
JUNE_AGES = [(JUNE, "Ann", 0, 5), (JUNE, "Ann", 31, 7), (JUNE, "Total Energies", 1, 9)]
WIDE = f"Customer,{BUCKETS},Total\nAnn,5,,7,,12\nTotal Energies,0,9,-,,9\nTOTAL,5,9,7,,21\n"
AGEINGS = {
    "a title": (
        f"Aged Receivables\nAs at 30 June 2025\nPrinted 2 July 2025\n{WIDE}Percentage,24%,43%,33%,,100%\n",
        JUNE_AGES,
    ),
    "a date on each row": (
        "As "
        f"Of,Customer,{BUCKETS}\n2025-05-31,Ann,4,,,\n2025-06-30,Ann,5,,7,\n2025-06-30,Total Energies,,9,,\n",
        [(MAY, "Ann", 0, 4), *JUNE_AGES],
    ),
    "a bucket on each row": (
        "Month,Customer,Bucket,Balance\n2025-06,Ann,Current,5.00\n2025-06,Ann,31-60,7.00\n"
        "2025-06,Total Energies,1-30,9.00\n",
        JUNE_AGES,
    ),
    "one report below another": (
        f"As of May 31 2025\nCustomer,{BUCKETS},Total\nAnn,4,,,,4\n\nAs of June 30 2025\n{WIDE}",
        [(MAY, "Ann", 0, 4), *JUNE_AGES],
    ),
    "a sheet for each date": (
        excel(
            {
                "May 2025": [["Customer", *BUCKETS.split(","), "Total"], ["Ann", 4, 0, 0, 0, 4]],
                "Jun 2025": [line.split(",") for line in WIDE.splitlines()],
            }
        ),
        [(MAY, "Ann", 0, 4), *JUNE_AGES],
    ),
    "invoices under customers": (
        f"Aged Receivables Detail\nAs at 30 June 2025\nInvoice Date,Due Date,Invoice Number,{BUCKETS}\nAnn\n"
        "2025-06-14,2025-07-14,I1,2,,,\n2025-06-15,2025-07-15,I2,3,,,\n2025-04-15,2025-05-15,I3,,,7,\n"
        "Total Ann,,,5,,7,\nTotal Energies\n2025-05-15,2025-06-15,I4,,9,,\n",
        JUNE_AGES,
    ),
    "invoices under buckets": (
        "A/R Aging Detail\nAs of June 30 2025\n,Date,Num,Customer,Due date,Amount,Open "
        "balance\n31 - 60 days past due\n"
        ",2025-04-15,3,Ann,2025-05-15,8.00,7.00\nTotal for 31 - 60 days past "
        "due,,,,,8.00,7.00\n1 - 30 days past due\n"
        ",2025-05-15,4,Total "
        "Energies,2025-06-15,9.00,9.00\nCurrent\n,2025-06-14,1,Ann,2025-07-14,5.00,5.00\n",
        JUNE_AGES,
    ),
    "jobs, indented": (
        f"As of June 30 2025\n,,{BUCKETS}\nAnn,,,,,\n,Barn,5,,,\n,Shed,,,7,\nTotal "
        "Ann,,5,,7,\nBo,,,9,,\nCy,,,1,,\n",
        [(JUNE, "Ann:Barn", 0, 5), (JUNE, "Ann:Shed", 31, 7), (JUNE, "Bo", 1, 9), (JUNE, "Cy", 1, 1)],
    ),
}


@pytest.mark.parametrize("name", AGEINGS)
def test_ageings(tmp_path, name):
    content, expected = AGEINGS[name]
    assert figures(tmp_path, content, "ageing", "date", "party", "days") == expected


def test_an_ageing_reports_a_missing_date_and_buckets_that_do_not_add_up(tmp_path):
    assert gaps(read(tmp_path, WIDE)) == ["Date of the report"]
    assert "Row totals" in gaps(read(tmp_path, WIDE.replace("5,,7,,12", "5,,7,,13"), as_of=JUNE))


def test_an_ageing_of_payables_is_totalled_and_joins_no_book(tmp_path):
    population = load([save(tmp_path, WIDE.replace("Customer", "Vendor"))], Engagement())
    assert (population.books, population.sources[0].credits) == ([], 21)


TITLE = "Trial Balance\nAs of 30 June 2025\n"
JUNE_BALANCES = [(JUNE, "1010", 9), (JUNE, "4000", -12), (JUNE, "6000", 3)]
TRIAL_BALANCES = {
    "two sides": f"{TITLE}Account,Name,Debit,Credit\n1010,Bank,9,\nIncome\n4000,Sales,,12\n"
    "Total Income,,,12\n6000,Rent,3,\n,,12,12\n",
    "one signed balance": f"{TITLE}Account "
    "No,Description,Balance\n1010,Bank,9\n4000,Sales,(12)\n6000,Rent,3\n",
    "credits positive": f"{TITLE}Code,Name,Balance\n1010,Bank,-9\n4000,Sales,12\n6000,Rent Expense,-3\n",
    "an opening balance and movements": f"{TITLE}Account,Opening "
    "Balance,Debit,Credit\n1010,4,6,1\n4000,-4,,8\n6000,,3,\n",
    "three pairs of sides": f"{TITLE}Account,Opening,,Movement,,Closing,\n,Dr,Cr,Dr,Cr,Dr,Cr\n"
    "1010,4,,6,1,9,\n4000,,4,,8,,12\n6000,,,3,,3,\n",
    "a comparative": f"{TITLE}Account Code,Account,Debit - Year to date,Credit - Year to date,30 Jun 2024\n"
    "1010,Bank,9,,1\n4000,Sales,,12,-2\n6000,Rent,3,,1\n",
}


@pytest.mark.parametrize("name", TRIAL_BALANCES)
def test_trial_balances(tmp_path, name):
    assert figures(tmp_path, TRIAL_BALANCES[name], "trial-balance", "date", "account") == JUNE_BALANCES


@pytest.mark.parametrize(
    "text",
    [
        "Account,May 2025,,June 2025,\n,Debit,Credit,Debit,Credit\n1010,4,,9,\n4000,,4,,12\n6000,,,3,\n",
        "Trial balance\nAccount,31/05/2025,30/06/2025\n1010,4,9\n4000,-4,-12\n6000,,3\n",
        "Trial "
        "balance\nPeriod,Account,Balance\n2025-05,1010,4\n2025-05,4000,-4\n2025-06,1010,9\n2025-06,4000,-12\n2025-06,6000,3\n",
    ],
)
def test_trial_balances_at_several_dates(tmp_path, text):
    assert figures(tmp_path, text, "trial-balance", "date", "account") == [
        (MAY, "1010", 4),
        (MAY, "4000", -4),
        *JUNE_BALANCES,
    ]


def test_a_trial_balance_in_natural_signs_is_refused(tmp_path):
    with pytest.raises(InputError, match="debit and credit columns"):
        read(tmp_path, f"{TITLE}Account,Balance\nBank,9\nSales,12\nRent Expense,3\n")


def test_a_chart_and_a_trial_balance_name_and_class_a_journals_accounts(tmp_path):
    journal = "Entry,Date,Account,Debit,Credit\n1,2025-06-13,K,5,\n1,2025-06-13,B,,5\n"
    journal += "2,2025-06-14,G,2,\n2,2025-06-14,B,,2\n"
    chart = "Code,Name,Type\nB,Harbor,Bank\nK,Rent,Other Current Asset\nZ,Unused,Expense\n"
    balances = f"{TITLE}Account,Name,Debit,Credit\nG,Intercompany,,7\nB,Harbor,7,\n"
    paths = [save(tmp_path, text, f"{n}.csv") for n, text in enumerate((journal, chart, balances))]
    population = load(paths, Engagement())
    assert [book.kind for book in population.books] == ["journal", "trial-balance"]
    assert set(population.books[0].records.select("account", "account_name", "account_class").rows()) == {
        ("B", "Harbor", "cash"),
        ("K", "Rent", "other-asset"),
        ("G", "Intercompany", "debt"),
    }


BILLS = [("Ann", "credit", -1), ("Ann", "invoice", 9), ("Ann", "payment", -8)]
PAYABLES = {
    "types": (
        "Date,Vendor,Type,Bill No,Amount\n@,Ann,Bill,1,9.00\n@,Ann,Bill "
        "Payment,1,8.00\n@,Ann,Vendor Credit,1,1.00\n",
        BILLS,
    ),
    "sides": (
        "Date,Supplier,Type,Invoice,Debit,Credit\n@,Ann,Invoice,1,,9.00\n"
        "@,Ann,Payment,1,8.00,\n@,Ann,Credit Note,1,1.00,\n",
        BILLS,
    ),
    "a listing": (
        "Supplier,Invoice No,Invoice Date,Paid Date,Amount\nAnn,1,@,@,9.00\nBo,2,@,,4.00\n",
        [("Ann", "invoice", 9), ("Ann", "payment", -9), ("Bo", "invoice", 4)],
    ),
    "spending by card": (
        "Date,Merchant,Category,Amount\n" + "".join(f"@,Ann,Travel,{n}.00\n" for n in (1, 2, 3, 4, -1)),
        [("Ann", "credit", -1), *(("Ann", "invoice", n) for n in (1, 2, 3, 4))],
    ),
    "spending by supplier": (
        "Payment Date,Supplier Name,Expense Type,Ledger "
        "Code,Amount\n@,Ann,Rent,6100,9.00\n@,Bo,Fuel,6200,4.00\n",
        [("Ann", "invoice", 9), ("Bo", "invoice", 4)],
    ),
}


@pytest.mark.parametrize("name", PAYABLES)
def test_payables(tmp_path, name):
    text, expected = PAYABLES[name]
    assert figures(tmp_path, text.replace("@", "2025-06-13"), "payables", "party", "type") == expected


@pytest.mark.parametrize(
    "text",
    [
        "txnidx,date,date2,status,code,description,comment,account,amount,commodity,credit,debit\n"
        "1,2025-06-13,,!,,Ann | May,,expenses:rent,9,$,,9\n1,2025-06-13,,!,,Ann | May,,assets:bank,-9,$,9,\n"
        "1,2025-06-13,,!,,Ann | May,,(budget:rent),-9,$,9,\n",
        '"2025/06/13","","Ann","expenses:rent","$","9","*",""\n"2025/06/13","","Ann","assets:bank","$","-9","*",""\n',
    ],
)
def test_plain_text_accounting(tmp_path, text):
    assert figures(tmp_path, text, "journal", "account", "account_class", "party", "currency") == [
        ("assets:bank", "cash", "Ann", "USD", -9),
        ("expenses:rent", "expense", "Ann", "USD", 9),
    ]


def test_an_accounts_name_is_taken_from_beside_its_number(tmp_path):
    text = "Entry,Date,Account,Debit,Credit\n1,2025-06-13,1000 Bank - Main,9,\n1,2025-06-13,4000 - Sales,,9\n"
    found = read(tmp_path, text).records.select("account", "account_name").rows()
    assert found == [("1000 Bank - Main", "Bank - Main"), ("4000 - Sales", "Sales")]


def test_companies_codes_cheques_and_types(tmp_path):
    header = "Company Code,Entry,Date,Type,Account,Customer No,Customer,Invoice No,Check No,Debit,Credit\n"
    text = (
        header
        + "US1,1,2025-06-13,Payment,Bank,C7,Ann,I-1,501,9,\n"
        + "US1,1,2025-06-13,Payment,Sales,C7,Ann,I-1,501,,9\n"
    )
    found = read(tmp_path, text).records.select(
        "company", "entry_type", "party_code", "party", "reference", "cheque"
    )
    assert found.row(0) == ("US1", "Payment", "C7", "Ann", "I-1", "501")


def test_settings_for_parties_statements_and_companies_are_kept(tmp_path):
    settings = Engagement(
        same_party=[["Ann", "Anne"]],
        different_parties=[["Bo Co", "Bo Corp"]],
        statements={"12 34": "1010"},
        files={"book.csv": {"company": "North", "as_of": JUNE}},
    )
    assert read_engagement(save(tmp_path, engagement_text(settings), "engagement.toml")) == settings
    paths = [save(tmp_path, TRIAL_BALANCES["two sides"])]
    assert set(load(paths, settings).books[0].records["company"]) == {"North"}
    with pytest.raises(ValueError, match="same_party joins"):
        Engagement(same_party=[["Ann", "Anne"]], different_parties=[["Anne", "Ann"]])


def test_settings_that_the_books_lack_are_dropped_unless_strict(tmp_path):
    paths = [save(tmp_path, TRIAL_BALANCES["two sides"])]
    settings = Engagement(own_accounts=["9"], statements={"A": "9"}, files={"gone.csv": {"kind": "bank"}})
    kept = load(paths, settings, strict=False).engagement
    assert (kept.own_accounts, kept.statements, list(kept.files)) == ([], {}, ["book.csv"])
    with pytest.raises(InputError, match=r"statements\.A"):
        load(paths, Engagement(statements={"A": "9"}))


@pytest.mark.parametrize(
    "name",
    [
        "quickbooks-ageing.csv",
        "quickbooks-trial-balance.csv",
        "sage-trial-balance.xlsx",
        "council-card-spending.csv",
    ],
)
def test_real_reports_match_their_totals(shared, name):
    known = json.loads((shared / "samples/expected.json").read_text("utf-8"))[name]
    (source,) = load([shared / "samples" / name], Engagement()).sources
    assert (source.kind, source.records) == (known["kind"], known["records"])
    assert (source.debits, source.credits) == (Decimal(known["debits"]), Decimal(known["credits"]))
