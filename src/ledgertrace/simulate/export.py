"""Books as CSV, under the headers and in the styles that accounting systems use."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.money import CENT

_HEADERS = {
    "entry": ("Entry No", "Journal ID", "Transaction Number", "Voucher"),
    "date": ("Date", "Posting Date", "Transaction Date"),
    "ledger account": ("Account", "Account Number", "GL Account", "Account Code"),
    "account_name": ("Account Name", "Account Description"),
    "party": ("Name", "Counterparty", "Customer/Vendor", "Contact"),
    "customer": ("Customer", "Customer Name", "Client", "Debtor"),
    "payee": ("Counterparty", "Payee", "Name"),
    "bank account": ("Account", "Account Number", "Bank Account"),
    "memo": ("Memo", "Description", "Narrative", "Details"),
    "reference": ("Reference", "Ref", "Document No"),
    "invoice": ("Invoice No", "Invoice", "Invoice Number"),
    "type": ("Type", "Transaction Type", "Document Type"),
    "due": ("Due Date", "Due"),
    "settled": ("Settled Date", "Paid Date", "Date Paid"),
    "receipt": ("Receipt No", "Receipt Number", "Receipt"),
    "payer": ("Payer", "Paid By"),
    "user": ("User", "Entered By", "Posted By", "Created By"),
    "amount": ("Amount", "Net Amount"),
    "sides": ("Debit|Credit", "Debit Amount|Credit Amount", "Dr|Cr"),
    "flows": ("Deposits|Withdrawals", "Money In|Money Out", "Credit|Debit"),
    "types": ("Invoice|Payment|Credit Memo", "Invoice|Receipt|Credit Note", "INV|PMT|CM"),
    "period": ("Month", "Date", "Period"),
    "entity": ("entity", "Entity", "entity_id"),
}
_DATE_FORMATS = ("%Y-%m-%d", "%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d %b %Y")


@dataclass(frozen=True)
class Style:
    """The habits of one accounting system."""

    headers: dict[str, str]
    date_format: str
    signed: bool  # one column of signed amounts, in place of two columns

    @classmethod
    def draw(cls, seed: int) -> "Style":
        """Pick a style by seed."""
        rng = np.random.default_rng([seed, 2])
        headers = {field: str(rng.choice(options)) for field, options in _HEADERS.items()}
        return cls(headers, str(rng.choice(_DATE_FORMATS)), bool(rng.random() < 0.4))

    def table(self, records: pl.DataFrame, kind: Kind, layout: str) -> pl.DataFrame:
        """Lay records out as the table to save."""
        if kind is Kind.SERIES:
            wide = records.pivot("party", index="date", values="value").sort("date")
            return wide.rename({"date": self.headers["period"]})
        if kind is Kind.EVENTS:
            return records.select(self._column("party", "entity"), "step", "state")
        if kind is Kind.JOURNAL:
            named = [self._column(name) for name in ("account_name", "party", "reference", "memo")]
            start = [self._column("entry"), self._column("date"), self._column("account", "ledger account")]
            return records.select(*start, *named, *self._money("sides"), self._column("user"))
        if kind is Kind.BANK:
            start = [self._column("account", "bank account"), self._column("date"), self._column("memo")]
            return records.select(*start, self._column("party", "payee"), *self._money("flows"))
        return self._listing(records) if layout == "listing" else self._ledger(records)

    def _column(self, name: str, field: str | None = None) -> pl.Expr:
        return pl.col(name).alias(self.headers[field or name])

    def _money(self, pair: str) -> list[pl.Expr]:
        amount = pl.col("amount")
        if self.signed:
            return [_decimal(amount).alias(self.headers["amount"])]
        positive, negative = self.headers[pair].split("|")
        return [
            pl.when(amount > 0).then(_decimal(amount)).alias(positive),
            pl.when(amount < 0).then(_decimal(-amount)).alias(negative),
        ]

    def _ledger(self, records: pl.DataFrame) -> pl.DataFrame:
        words = dict(zip(("invoice", "payment", "credit"), self.headers["types"].split("|"), strict=True))
        amount = pl.col("amount") if self.signed else pl.col("amount").abs()
        return records.select(
            self._column("date"),
            pl.col("type").cast(pl.String).replace(words).alias(self.headers["type"]),
            self._column("party", "customer"),
            self._column("reference", "invoice"),
            self._column("due"),
            _decimal(amount).alias(self.headers["amount"]),
            *(self._column(name) for name in ("receipt", "payer", "user") if records[name].count()),
        )

    def _listing(self, records: pl.DataFrame) -> pl.DataFrame:
        settled = records.filter(type="payment").select("reference", settled="date")
        invoices = records.filter(type="invoice").join(
            settled, on="reference", how="left", maintain_order="left"
        )
        return invoices.select(
            self._column("party", "customer"),
            self._column("reference", "invoice"),
            pl.col("date").alias("Invoice Date"),
            self._column("due"),
            _decimal(pl.col("amount")).alias("Invoice Amount"),
            self._column("settled"),
        )


def _decimal(units: pl.Expr) -> pl.Expr:
    return (units // CENT).cast(pl.Decimal(20, 2)) / 100
