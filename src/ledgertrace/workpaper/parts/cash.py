"""How the ledger agrees with the bank and with the trial balance, in words and tables."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ledgertrace.books.money import to_decimal
from ledgertrace.matching.reconciliation import Reconciliation
from ledgertrace.schemes.results import Results
from ledgertrace.wording import counted, listed, short_date
from ledgertrace.workpaper import words
from ledgertrace.workpaper.parts.keys import item_keys, reconciliation_id
from ledgertrace.workpaper.tables.exhibit import Exhibit, Field, source_fields

# Days from the ledger's date to the bank's: each band's heading, and its last day.
_LAGS = {"Bank first": -1, "Same day": 0, "1 to 3 days": 3, "4 to 7": 7, "8 to 14": 14, "15 to 30": 30}
_BALANCES = {
    "bank_closing": "Bank balance",
    "in_transit": "In transit",
    "outstanding": "Outstanding",
    "not_booked": "Not yet booked",
    "book_closing": "Ledger balance",
    "difference": "Difference",
}
_FLOWS = {
    "bank_receipts": "Receipts, per bank",
    "book_receipts": "Receipts, per ledger",
    "bank_payments": "Payments, per bank",
    "book_payments": "Payments, per ledger",
}


@dataclass(frozen=True)
class CashAccount:
    """One reconciliation as it is shown."""

    reconciliation: Reconciliation

    @property
    def id(self) -> str:
        """The name under which its notes and ticks are kept."""
        return reconciliation_id(self.reconciliation.account, self.reconciliation.statement_account)

    @property
    def name(self) -> str:
        """The ledger's name for the account, or else the statement's."""
        name = self.reconciliation.account_name or self.reconciliation.statement_account
        return f"{name} ({self.reconciliation.company})" if self.reconciliation.company else name

    @cached_property
    def to_explain(self) -> pl.DataFrame:
        """The unmatched items that timing does not account for."""
        return self.reconciliation.unmatched.filter(~pl.col("timing"))

    @property
    def lacks_opening(self) -> bool:
        """Whether the export starts from nothing, so that its balances cannot be set beside the bank's."""
        months = self.reconciliation.months
        return bool(months.height and not months["book_opening"][0] and months["bank_opening"][0])

    @property
    def difference(self) -> int:
        """What the bank's last balance exceeds the ledger's by, after all unmatched items."""
        return (
            0
            if self.lacks_opening or self.reconciliation.months.is_empty()
            else self.reconciliation.months["difference"][-1] or 0
        )

    @property
    def agrees(self) -> bool:
        """Whether timing accounts for every difference."""
        is_whole = self.reconciliation.account is not None and not self.reconciliation.not_covered
        return is_whole and self.to_explain.is_empty() and not self.difference

    @property
    def verdict(self) -> str:
        """How it agrees, in a sentence or two."""
        reconciliation, differences = self.reconciliation, []
        if reconciliation.account is None:
            lines = counted(reconciliation.bank_lines, "line")
            return f"The statement, with {lines}, fits no account of the ledger."
        for side, where in (
            ("bank", "at the bank and not in the ledger"),
            ("ledger", "in the ledger and not at the bank"),
        ):
            if (amounts := self.to_explain.filter(side=side)["amount"]).len():
                differences.append(
                    f"{counted(len(amounts), 'item')} of {self._money(int(amounts.abs().sum()))} {where}"
                )
        other = "other " if reconciliation.not_covered else ""
        text = (
            f"To explain: {'; '.join(differences)}."
            if differences
            else f"Every {other}item is tied, or is a timing difference."
        )
        if reconciliation.not_covered:
            months = " or ".join(f"{short_date(a)} to {short_date(z)}" for a, z in reconciliation.not_covered)
            lines = counted(reconciliation.untested, "ledger line")
            text = f"No statement covers {months}, which leaves {lines} untested. {text}"
        if self.difference:
            more = "more" if self.difference > 0 else "less"
            text += (
                f" After all items, the bank holds {self._money(abs(self.difference))} {more} than "
                f"the ledger at {short_date(reconciliation.months['month'][-1])}."
            )
        if others := len(reconciliation.payers):
            text += f" For {counted(others, 'receipt')}, the bank names a payer who was not the one credited."
        return text

    @property
    def has_balances(self) -> bool:
        """Whether the proof of balances says anything: the bank gives balances, or an item was ever open."""
        months = self.reconciliation.months
        is_open = any(months[name].abs().sum() for name in ("in_transit", "outstanding", "not_booked"))
        return is_open or bool(months["bank_closing"].count())

    @property
    def balances(self) -> Exhibit:
        """The proof of each month's closing balance."""
        return self._months(_BALANCES)

    @property
    def flows(self) -> Exhibit:
        """Each month's receipts and payments on both sides."""
        return self._months(_FLOWS)

    @property
    def proof(self) -> Exhibit:
        """The whole proof of cash, for a spreadsheet."""
        return self._months(
            {"bank_opening": "Bank opening", "book_opening": "Ledger opening"} | _FLOWS | _BALANCES
        )

    @cached_property
    def unmatched(self) -> Exhibit:
        """The items of either side that were not tied, with those to explain first."""
        items = self.reconciliation.unmatched
        kind = items["timing"].replace_strict({True: "Timing", False: "To explain"}, return_dtype=pl.String)
        return Exhibit(
            "Unmatched",
            [
                Field("Date", items["date"], "date"),
                Field("Kind", kind, title="Why it is open"),
                Field("Why", items["note"], joined_by=": "),
                Field("Side", items["side"], is_note=True),
                Field("Party", items["party"], title="Party and particulars"),
                Field("Cheque", items["cheque"], is_note=True),
                Field("Memo", items["memo"], is_note=True),
                Field("Amount", items["amount"], "money", adds_up=True),
                Field("Age in days", items["age"], "number"),
                *source_fields(items),
            ],
            keys=item_keys(items),
            total_by=kind + " (" + items["side"] + ")",
        )

    @property
    def lags(self) -> Exhibit:
        """How many receipts and payments reached the bank so many days after their date in the ledger."""
        bands = [*_LAGS, "Over 30"]
        counts = Counter[tuple[str, str]]()
        for way, days, count in self.reconciliation.lags.select("direction", "days", "count").iter_rows():
            counts[way, bands[bisect_left(list(_LAGS.values()), days)]] += count
        ways = sorted({way for way, _ in counts}, reverse=True)
        columns = (Field(name, [counts[way, name] for way in ways], "number") for name in bands)
        return Exhibit("Posting lags", [Field("Items", [way.capitalize() for way in ways]), *columns])

    @property
    def payers(self) -> Exhibit:
        """The receipts that were credited to someone other than the payer that the bank names."""
        payers = self.reconciliation.payers
        return Exhibit(
            "Payers",
            [
                Field("Date", payers["date"], "date"),
                Field("Payer, per bank", payers["payer"]),
                Field("Cheque", payers["cheque"], is_note=True),
                Field("Customer credited", payers["credited"]),
                Field("Amount", payers["amount"].abs(), "money", adds_up=True),
                *source_fields(payers, title="Ledger"),
                *source_fields(payers, "bank_", "Statement"),
            ],
        )

    def _months(self, headings: dict[str, str]) -> Exhibit:
        months = self.reconciliation.months
        columns = (
            Field(title, months[name], "money", adds_up=name in _FLOWS) for name, title in headings.items()
        )
        return Exhibit("Proof of cash", [Field("Month to", months["month"], "date"), *columns])

    def _money(self, units: int) -> str:
        return words.money(to_decimal(units), self.reconciliation.currency)


def without_statement(results: Results) -> list[str]:
    """Name the ledger's cash accounts for which no statement was supplied."""
    return _names(results.balances.filter(has_statement=False))


def off_trial_balance(results: Results) -> list[str]:
    """Name the accounts that do not roll forward to the trial balance."""
    return _names(results.balances.filter(pl.col("difference") != 0))


def disagreements(results: Results) -> Iterator[str]:
    """Say, in a short sentence each, where the ledger does not agree with the other records."""
    if differing := [
        account.name for account in map(CashAccount, results.reconciliations) if not account.agrees
    ]:
        yield f"The ledger does not agree with the bank for {listed(differing, 2)}".rstrip(".") + "."
    if off := off_trial_balance(results):
        yield f"The ledger does not roll forward to the trial balance in {counted(len(off), 'account')}."


def balances(results: Results) -> Exhibit:
    """Give each account's roll-forward, with those that differ from the trial balance first."""
    accounts = results.balances.sort(pl.col("difference").fill_null(0) == 0, maintain_order=True)
    figures = ("opening", "debits", "credits", "closing", "trial_balance", "difference")
    name = accounts.select(
        pl.when(pl.col("account_name") != pl.col("account")).then("account_name")
    ).to_series()
    return Exhibit(
        "Balances",
        [
            Field("Account", accounts["account"]),
            Field("Name", name, joined_by=" "),
            Field("Company", accounts["company"], is_note=True),
            Field("Currency", accounts["currency"], is_note=True),
            *(
                Field(key.replace("_", " ").capitalize(), accounts[key], "money", adds_up=True)
                for key in figures
            ),
        ],
        total_by=accounts["currency"].fill_null(""),
    )


def intercompany(results: Results) -> Exhibit:
    """Give what passed between each pair of the client's companies."""
    pairs = results.intercompany
    return Exhibit(
        "Intercompany",
        [
            Field("Company", pairs["company"]),
            Field("Sister company", pairs["sister"]),
            Field("Currency", pairs["currency"]),
            Field("Items", pairs["count"], "number"),
            Field("Paid", pairs["paid"], "money"),
            Field("Received", pairs["received"], "money"),
            Field("Not in the sister's books", pairs["unmatched"], "number"),
        ],
    )


def _names(accounts: pl.DataFrame) -> list[str]:
    named = accounts.select(pl.coalesce("account_name", "account"), "company").iter_rows()
    return [f"{name} ({company})" if company else str(name) for name, company in named]
