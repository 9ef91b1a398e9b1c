"""General ledgers that are printed account by account."""

from datetime import date

import polars as pl
import pytest

from ledgertrace.books.book import Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import UNIT
from ledgertrace.books.population import load

REPORTS = {
    "Odoo": """Code,Account Name,Date,Communication,Partner,Debit,Credit,Balance
101401,Bank,,,,190.00,0.00,190.00
,Initial Balance,,,,100.00,0.00,100.00
,BNK1/2025/00001,2025-03-14,,Alder,90.00,0.00,190.00
400000,Sales,,,,0.00,90.00,-90.00
,BNK1/2025/00001,2025-03-14,,Alder,0.00,90.00,-90.00
,Total,,,,190.00,90.00,100.00""",
    "Wave": """ACCOUNT NUMBER,DATE,DESCRIPTION,DEBIT (In Business Currency),\
CREDIT (In Business Currency),BALANCE (In Business Currency)
,Bank
Starting Balance,,,,,$100.00
,2025-03-14,Takings,$90.00,,$190.00
Totals and Ending Balance,,,$90.00,$0.00,$190.00
Balance Change,,,$90.00,,
,Sales
Starting Balance,,,,,$0.00
,2025-03-14,Takings,,$90.00,$90.00""",
    "a balance in each heading": """Date,Memo/Description,Txn No,Debit,Credit,Balance
10010 - Bank (Balance forward As of 03/01/2025),,,,,100.00
2025-03-14,Takings,7,90.00,,190.00
40000 - Sales (Balance forward As of 03/01/2025),,,,,0.00
2025-03-14,Takings,7,,90.00,-90.00""",
}


def journal_in(folder, text):
    (folder / "export.csv").write_text(text)
    [book] = load([folder / "export.csv"], Engagement()).books
    assert book.kind is Kind.JOURNAL
    return book.records


@pytest.mark.parametrize("name", REPORTS)
def test_each_line_gets_the_account_above_it_and_summaries_are_left_out(tmp_path, name):
    records = journal_in(tmp_path, REPORTS[name]).sort("line")
    title = pl.coalesce("account_name", "account").cast(pl.String)
    day = date(2025, 3, 14)
    assert records.select(title, "date", pl.col("amount") // UNIT).rows() == [
        ("Bank", day, 90),
        ("Sales", day, -90),
    ]


@pytest.mark.parametrize(("entities", "companies"), [(3, 3), (300, 0)])
def test_an_entity_for_each_document_is_no_company(tmp_path, entities, companies):
    lines = [
        f"2025-03-14,{account},{n},{n % entities + 5000},{amount}"
        for n in range(300)
        for account, amount in (("Bank", "90.00"), ("Sales", "-90.00"))
    ]
    records = journal_in(tmp_path, "\n".join(["date,account,transaction_id,entity_number,amount", *lines]))
    assert records["company"].drop_nulls().n_unique() == companies
