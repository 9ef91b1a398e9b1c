"""One simulated business: its calendar, prices, accounts and the names that it deals with."""

from copy import copy

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind
from ledgertrace.flows.codes import to_date
from ledgertrace.models.arrays import Floats, Ints
from ledgertrace.simulate.charts import STYLES, ChartAccount, bank_account, chart
from ledgertrace.simulate.daybook import Daybook
from ledgertrace.simulate.days import Span, month_start, workday
from ledgertrace.simulate.names import company_names

# Trade starts this long before the books open, so that their first days hold payments too.
WARM_UP_DAYS = 100

_BANK_PREFIXES = ("CNB", "HSB", "LTC", "PFB", "WSB")
_SPECIAL_ACCOUNTS = ("payroll", "concentration", "deposit")


class Firm:
    """Everything about a business that its seed decides, and the daybook that its trade is posted to."""

    def __init__(self, kind: Kind, seed: int, months: int) -> None:
        self.rng = rng = np.random.default_rng([seed, 0])
        self.kind, self.seed = kind, seed
        # The books open between 2016 and 2024, most often in January. Months count from January 1970.
        opening = 12 * int(rng.integers(46, 55)) + int(rng.choice([0, 0, 0, 1, 3, 6, 8, 9]))
        first, after = month_start([opening, opening + months])
        self.span = Span(int(first), int(after) - 1, closing_month=opening % 12 or 12)
        self.price = float(np.exp(rng.uniform(np.log(300), np.log(8000))))  # a middling invoice
        self.tax_rate = float(rng.choice([0, 0.0625, 0.08, 0.2]))
        self.keeps_stock = bool(rng.random() < 0.5)
        style = int(rng.choice(STYLES, p=[0.5, 0.3, 0.2]))
        self.chart = chart(style)
        self.operating = self._open_banks(style, int(rng.integers(2, 7)))
        self.daybook = Daybook()
        self.first_document = int(rng.integers(10_000, 60_000))
        self._named = 0

    def __getitem__(self, role: str) -> str:
        """Give the code of the account that plays a role."""
        return self.chart[role].code

    @property
    def banks(self) -> list[str]:
        """The codes of all bank accounts."""
        return [account.code for account in self.chart.values() if account.account_class is AccountClass.CASH]

    @property
    def fiscal_year_end(self) -> str:
        """The month and day on which the firm's year ends, in a year that is not a leap year."""
        return f"{to_date(int(month_start(self.span.closing_month)) - 1):%m-%d}"

    def division(self, number: int, customers: int) -> "Firm":
        """Give another division of the firm, with the same accounts and with parties of its own."""
        branch = copy(self)
        branch.rng = np.random.default_rng([self.seed, 0, number])
        branch._named = self._named + 2 * customers * (number - 1)
        branch.first_document = number * 10**6
        return branch

    def names(self, count: int) -> pl.Series:
        """Give names that the firm has not met yet."""
        self._named += count
        return company_names(np.arange(self._named - count, self._named), self.seed)

    def name(self) -> str:
        """Give one name that the firm has not met yet."""
        return str(self.names(1)[0])

    def chance(self, probability: float) -> bool:
        """Decide whether this firm has some habit."""
        return bool(self.rng.random() < probability)

    def sums(self, invoices: float, count: int = 1, spread: float = 0.5) -> Floats:
        """Draw `count` amounts, each of about `invoices` middling invoices."""
        return np.round(self.price * invoices * self.rng.lognormal(0, spread, count), 2)

    def trading_days(self, count: int) -> Ints:
        """Draw working days from the warm-up onward, with a trend and a season."""
        days = Span(self.span.first - WARM_UP_DAYS, self.span.last, self.span.closing_month).workdays
        years = (days - days[0]) / 365
        season = self.rng.uniform(0, 0.35) * np.sin(2 * np.pi * (years + self.rng.random()))
        weight = np.exp(self.rng.normal(0.05, 0.15) * years + season)
        return np.sort(self.rng.choice(days, count, p=weight / weight.sum()))

    def some_days(self, per_year: float) -> Ints:
        """Draw working days of the span at random, at a yearly rate."""
        count = self.rng.poisson(per_year * self.span.length / 365)
        return np.sort(workday(self.rng.integers(self.span.first, self.span.last, count)))

    def bank_of_each(self, count: int) -> pl.Series:
        """Give each of some parties the operating account that it deals with. The first is the busiest."""
        weight = 1 / np.arange(1, len(self.operating) + 1)
        return pl.Series(self.operating).gather(self.rng.choice(len(weight), count, p=weight / weight.sum()))

    def _open_banks(self, style: int, operating: int) -> list[str]:
        roles = [f"bank {position}" for position in range(operating)] + list(_SPECIAL_ACCOUNTS)
        digits = self.rng.choice(np.arange(1000, 10000), len(roles), replace=False)
        for position, role in enumerate(roles):
            number = f"{self.rng.choice(_BANK_PREFIXES)}-{digits[position]}"
            self.chart[role] = (
                ChartAccount(number, number, AccountClass.CASH)
                if self.kind is Kind.BANK
                else bank_account(style, position, number)
            )
        return [self[role] for role in roles[:operating]]


def numbered(prefix: str, numbers: Ints) -> pl.Series:
    """Spell document numbers, as in `INV-1042`."""
    return prefix + pl.Series(numbers).cast(pl.String)


def next_run(days: Ints, cycle: Ints, phase: Ints) -> Ints:
    """Put off each day until the next payment run, where runs come every `cycle` days."""
    return workday(days + (phase - days) % cycle)
