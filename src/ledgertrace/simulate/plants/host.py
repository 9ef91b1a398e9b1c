"""A book as a fraudster inside the firm knows it: its accounts, names, calendar and usual amounts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from itertools import compress, islice

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Book, Kind, conform, distinct
from ledgertrace.books.money import UNIT, to_decimal
from ledgertrace.flows.calendar import without_strays
from ledgertrace.flows.codes import day_numbers, month_numbers, name_codes, to_date
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.simulate.charts import ChartAccount, chart
from ledgertrace.simulate.daybook import Daybook, to_units
from ledgertrace.simulate.days import Span, workday
from ledgertrace.simulate.names import NAMES, PAIRS, company_names

PLANTED_FILE = "(planted)"

_FEWEST_DAYS = 28  # no long-running scheme fits in less
_USUAL_AMOUNTS = (1, 1e10)  # so that planted sums neither round to nothing nor overflow
_USUAL_ACCOUNTS = 3  # a fraudster hides in one of the busiest accounts of a class


class CannotPlantError(Exception):
    """The book lacks what the scheme needs. The message says what."""


class NoPlaceToHideError(CannotPlantError):
    """The business has nothing in which this form could be run, so no further record would show it."""


@dataclass(frozen=True)
class Planted:
    """One scheme that was planted: the answer that a scan should give.

    `amount` is the money misstated or taken, or None in a book without money. `repeats` counts the covers,
    laps, trips, debits, reporting dates, periods or cycles.
    """

    scheme: str
    variant: str
    parties: tuple[str, ...]
    repeats: int
    amount: Decimal | None = None
    first_date: date | None = None
    last_date: date | None = None


def planted(
    scheme: str, variant: str, parties: Iterable[str], repeats: int, amount: float | None, days: Ints
) -> Planted:
    """Describe a scheme from its amount in currency units and the days on which it acted."""
    money = None if amount is None else to_decimal(int(to_units(amount)))
    dates = (to_date(days.min()), to_date(days.max())) if len(days) else (None, None)
    return Planted(scheme, variant, tuple(sorted(set(parties))), int(repeats), money, *dates)


class Host:
    """A working copy of a book, into which schemes are planted one after another.

    Every choice is made from sorted values, so the order of the book's rows changes nothing.
    """

    def __init__(
        self,
        book: Book,
        seed: int = 0,
        *,
        closing_month: int | None = None,
        span: Span | None = None,
        spare_accounts: dict[str, ChartAccount] | None = None,
        name_cheques: bool = False,
        statements: tuple[Book, Mapping[str, str]] | None = None,
    ) -> None:
        """`statements` holds the bank's side of the book, and each ledger account's statement."""
        self.statements = statements[0].records if statements else None
        self.statement_accounts = statements[1] if statements else {}
        self.kind, self.records = book.kind, book.records
        named = book.records.get_column("company", default=pl.Series(dtype=pl.String)).cast(pl.String).max()
        self.company = str(named) if named else None
        self.rng = np.random.default_rng([seed, 1])
        self.daybook = Daybook()
        self.involved: set[str] = set()  # parties and accounts that a scheme already uses
        self._original = book
        self._span, self._closing_month = span, closing_month
        self._spare = spare_accounts or chart(0)
        self._opened: list[ChartAccount] = []
        self._name_cheques = name_cheques

    def book(self) -> Book:
        """Give the book with all that has been planted. New rows belong to the file `PLANTED_FILE`."""
        records = self.records
        if self.daybook:
            records = pl.concat([records, self._posted()])
        return self._finished(records, self.kind)

    def books(self) -> list[Book]:
        """Give the book and any statements, which show the planted cash as the bank would."""
        if self.statements is None:
            return [self.book()]
        lines = self.statements
        if self.daybook:
            cheques = lines.filter(pl.col("cheque").is_not_null())
            is_named = 2 * cheques["party"].count() > len(cheques)
            new = self.daybook.statements(self.span, list(self.statement_accounts), is_named).with_columns(
                pl.col("account", "party").cast(pl.String).replace(self.statement_accounts),
                currency=pl.lit(self._original.currency),
            )
            lines = pl.concat([lines, conform(new, Kind.BANK)])
        return [self.book(), self._finished(lines, Kind.BANK)]

    def _finished(self, records: pl.DataFrame, kind: Kind) -> Book:
        """Give the new records their file and lines, and carry them into a statement's running balances."""
        is_new = pl.col("file").is_null()
        if kind is Kind.BANK and records["balance"].count():
            added = pl.col("amount").filter(is_new).sum().over("account", "date")
            on_the_day = records.select("account", "date", added=added).unique().sort("account", "date")
            so_far = on_the_day.with_columns(pl.col("added").cum_sum().over("account"))
            records = records.join(so_far, on=["account", "date"], how="left", maintain_order="left")
            records = records.with_columns(pl.col("balance") + pl.col("added"))
        records = records.with_columns(
            file=pl.col("file").fill_null(PLANTED_FILE), line=pl.coalesce("line", is_new.cum_sum())
        )
        if self.company:
            records = records.with_columns(company=pl.lit(self.company, pl.String))
        return Book(kind, conform(records, kind), self._original.currency)

    def _posted(self) -> pl.DataFrame:
        if self.kind is Kind.BANK:
            rows = self.daybook.statements(self.span, self.banks, self._name_cheques)
        else:
            transit = self.open_account("transit").code
            rows = self.daybook.journal(self.span, [*self.accounts.values(), *self._opened], transit)
            entry = pl.col("entry_id") + self.next_entry()
            rows = rows.with_columns(
                entry_id=entry, entry="P" + entry.cast(pl.String), user=pl.lit(self.insider)
            )
        return conform(rows.with_columns(currency=pl.lit(self._original.currency)), self.kind)

    def next_entry(self) -> int:
        """Give the first entry id that a journal has not used."""
        return int(self.records["entry_id"].to_numpy().max(initial=0)) + 1

    @cached_property
    def span(self) -> Span:
        """The days that the book covers."""
        return self._span or _span_of(self._original, self._closing_month)

    @cached_property
    def insider(self) -> str | None:
        """The user who keys the scheme's entries."""
        users = distinct(self._original.records["user"]).cast(pl.String).sort()
        return users[int(self.rng.integers(len(users)))] if len(users) else None

    @cached_property
    def accounts(self) -> dict[str, ChartAccount]:
        """The book's accounts by code, those that deal with most parties first."""
        records = self._original.records.drop_nulls("account")
        if self.kind is Kind.BANK:
            records = records.with_columns(
                account_name="account", account_class=pl.lit(AccountClass.CASH.value)
            )
        table = records.group_by("account").agg(
            pl.col("account_name").cast(pl.String).max(),
            pl.col("account_class").cast(pl.String).max().fill_null(AccountClass.UNKNOWN.value),
            parties=pl.col("party").n_unique(),
            lines=pl.len(),
        )
        table = table.sort("parties", "lines", pl.col("account").cast(pl.String), descending=True)
        return {
            code: ChartAccount(code, name or code, AccountClass(kind))
            for code, name, kind, _, _ in table.rows()
        }

    def codes(self, account_class: AccountClass) -> list[str]:
        """List the book's accounts of one class, busiest first."""
        return [code for code, account in self.accounts.items() if account.account_class is account_class]

    @property
    def banks(self) -> list[str]:
        """The own bank accounts, busiest first."""
        if banks := self.codes(AccountClass.CASH):
            return banks
        raise CannotPlantError("the book has no bank account")

    def usual(self, role: str, among: int = _USUAL_ACCOUNTS) -> str:
        """Pick a busy account of the class that a role has, or open one if the book has none."""
        codes = self.codes(self._spare[role].account_class)[:among]
        return codes[self.rng.integers(len(codes))] if codes else self.open_account(role).code

    def open_account(self, role: str) -> ChartAccount:
        """Give an account for a role that no other scheme uses, and that holds nothing else."""
        account = spare = self._spare[role]
        if role == "transit" and self.accounts.get(spare.code) == spare:
            return spare
        taken = {
            word for other in (*self.accounts.values(), *self._opened) for word in (other.code, other.name)
        }
        number = 1
        while account.code in taken or account.name in taken:
            number += 1
            account = spare._replace(code=f"{spare.code}{number}", name=f"{spare.name} {number}")
        self._opened.append(account)
        return account

    @cached_property
    def parties(self) -> list[str]:
        """Every name in the book, in alphabetical order."""
        return sorted(distinct(self._original.records["party"]).to_list())

    def strangers(self, count: int) -> list[str]:
        """Make up names that the book does not hold."""
        # A name that differs only in its legal form could be taken for a spelling of the other.
        taken = {name.rpartition(" ")[0] for name in self.involved.union(self.parties)}
        numbers, seed = np.r_[:PAIRS, NAMES - PAIRS : NAMES], int(self.rng.integers(2**31))
        names = company_names(numbers[: len(taken) + count], seed).to_list()
        chosen = list(islice((name for name in names if name.rpartition(" ")[0] not in taken), count))
        self.involved.update(chosen)
        return chosen

    def accomplice(self, side: AccountClass, known: float) -> str:
        """Pick a name to act through: with chance `known` a modest customer or supplier, or else a stranger.

        `side` is `RECEIVABLE` for a customer and `PAYABLE` for a supplier.
        """
        if self.rng.random() >= known:
            return self.strangers(1)[0]
        if self.kind is Kind.JOURNAL:
            dealings = pl.col("account_class") == side.value
        else:
            dealings = (pl.col("amount") > 0) == (side is AccountClass.RECEIVABLE)
        codes, names = name_codes(self._original.records.select(pl.col("party").filter(dealings)).to_series())
        counts = np.bincount(codes[codes >= 0])
        modest = compress(names, counts <= np.median(counts)) if names else ()
        free = sorted(set(modest) - self.involved - set(self.accounts if self.kind is Kind.BANK else ()))
        if not free:
            return self.strangers(1)[0]
        self.involved.add(name := free[self.rng.integers(len(free))])
        return str(name)

    @cached_property
    def usual_amount(self) -> float:
        """A large but unremarkable movement of cash, in currency units: the upper quartile."""
        records = self._original.records
        if self.kind is Kind.JOURNAL:
            records = records.filter(account_class=AccountClass.CASH.value)
        amounts = np.abs(records["amount"].drop_nulls().to_numpy())
        if not amounts.any():
            raise CannotPlantError("no money moves in the book")
        return float(np.clip(np.quantile(amounts[amounts > 0], 0.75) / UNIT, *_USUAL_AMOUNTS))

    def boldness(self, scale: float | None, low: float, high: float) -> float:
        """Give a multiple of the middle of a range, or draw from the range if no scale is set."""
        return scale * (low + high) / 2 if scale else float(self.rng.uniform(low, high))

    def amounts(self, typical: float, count: int, spread: float) -> Floats:
        """Draw amounts around a typical one."""
        return np.round(typical * self.rng.lognormal(0, spread, count), 2)

    def schedule(self, count: int, *, pace: float, room: int = 0) -> Ints:
        """Draw working days about `pace` days apart, or closer if they must be, ending `room` days early."""
        available = max(self.span.length - room - 4, 1)
        gaps = self.rng.gamma(self.rng.uniform(3, 12), size=count)
        length = min(pace * count, available * 0.95)
        start = self.span.first + self.rng.uniform(0, available - length)
        return workday(start + np.cumsum(gaps) / gaps.sum() * length)

    def document_numbers(self, prefix: str, count: int) -> pl.Series:
        """Make up a run of invoice numbers."""
        numbers = self.rng.integers(10**7, 9 * 10**7) + np.cumsum(self.rng.integers(1, 90, count))
        return prefix + pl.Series(numbers).cast(pl.String)


def _span_of(book: Book, closing_month: int | None) -> Span:
    """Leave out stray dates. Unless it is known, the year is taken to start with the book's first month."""
    days = np.sort(day_numbers(book.records["date"].drop_nulls()))
    first, last = without_strays(days) if len(days) else (0, 0)
    if last - first < _FEWEST_DAYS:
        raise CannotPlantError("the book covers less than four weeks")
    return Span(first, last, closing_month or int(month_numbers(first)) % 12 or 12)
