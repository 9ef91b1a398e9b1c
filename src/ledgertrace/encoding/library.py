"""Reading books and encoding them, for programs that fit their own models."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from os import PathLike
from typing import Literal

import polars as pl

from ledgertrace.books.book import SCHEMAS, Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.frames import PandasFrame, as_input
from ledgertrace.books.money import PLACES
from ledgertrace.books.population import Population, load
from ledgertrace.books.settings import resolve_settings
from ledgertrace.encoding.ageing import derived_ageing, reported_ageing
from ledgertrace.encoding.encoded import Encoded
from ledgertrace.encoding.events import coded_events, series_bands
from ledgertrace.encoding.money import encode_money
from ledgertrace.errors import InputError
from ledgertrace.flows.ledger import Ledger
from ledgertrace.flows.movements import MONEY_BOOKS
from ledgertrace.flows.unify import unify

_OF_MONEY = ("account-class", "flow", "timing")
_SUBJECTS = ("party", "user", "account")


@dataclass(frozen=True, repr=False)
class Books:
    """A client's books, as `read` gives them: the `population` of files, and a ledger for each company."""

    population: Population
    ledgers: list[Ledger]

    @cached_property
    def movements(self) -> pl.DataFrame:
        """Every line of money in date order, with its `file` and `line`, `company` and `currency`.

        `amount` is a decimal, positive for a debit or a deposit. Spellings of a `party` are merged, and
        entries that cancel are left out.
        """
        return pl.concat(map(_plain, self.ledgers)).sort("date", maintain_order=True)

    def __repr__(self) -> str:
        return f"Books({'; '.join(ledger.label for ledger in self.ledgers)})"


def _plain(ledger: Ledger) -> pl.DataFrame:
    moved = ledger.movements
    places = ledger.rows(moved["id"].to_numpy()).select("memo", "file", "sheet", "line")
    money = pl.col("amount", "balance").cast(pl.Decimal(38, 0)) * Decimal(1).scaleb(-PLACES)
    return (
        moved.hstack(places)
        .drop("row")
        .with_columns(
            money,
            pl.selectors.by_dtype(pl.Enum, pl.Categorical).cast(pl.String),
            account_name=pl.col("account").cast(pl.String).replace(ledger.account_names),
            company=pl.lit(ledger.company, pl.String),
            currency=pl.lit(ledger.currency, pl.String),
        )
    )


def read(
    *inputs: str | PathLike[str] | pl.DataFrame | pl.LazyFrame | PandasFrame,
    engagement: Engagement | str | PathLike[str] | None = None,
    date_order: str | None = None,
) -> Books:
    """Read one client's files or frames as a scan does, without testing them.

    Input that cannot be read raises `InputError`.

    Parameters
    ----------
    inputs
        The paths of a client's exports, or Polars or pandas frames.
    engagement
        An `Engagement`, or the path of an engagement file.
    date_order
        How to read dates such as 03/04/2026 in a file that does not show it.

    Returns
    -------
    `Books`, whose `movements` are a Polars frame, and which `encode` turns into sequences.

    >>> from pathlib import Path
    >>> from ledgertrace.simulate import simulate
    >>> books = read(*simulate("journal", seed=1, lines=2000).write(Path("books")))
    >>> books.movements["amount"].sum()
    Decimal('0.0000')
    """
    population = load(
        [as_input(source) for source in inputs], resolve_settings(engagement, date_order=date_order)
    )
    return Books(population, unify(population.books, population.engagement))


def encode(
    books: Books, states: str | None = None, by: Literal["party", "user", "account"] = "party"
) -> Encoded:
    """Turn books into a sequence for each party, user or account, which any model takes.

    Args:
        books: What `read` gives.
        states: `account-class` is the class debited, or for an account the class on the other side. `flow`
            names both sides, as in "invoice" or "receipt". `timing` is the place in the calendar. `ageing`
            is a customer's oldest bucket, from ageing reports or else from invoices and payments. `band`
            is the fifth of its series that a figure is in, and `state` an event as it is coded. Any other
            name is a column of `books.movements`, or the heading that such a column has in a file. The
            default suits the books.
        by: Whose sequences they are. Records that name nobody are left out.

    Returns:
        `Sequences`, whose `rows` method gives the records behind any steps. The steps of one day are in a
        random order, drawn from the engagement's seed and not from the order of the file.

    >>> from pathlib import Path
    >>> from ledgertrace.simulate import simulate
    >>> books = read(*simulate("receivables", seed=1, lines=2000).write(Path("books")))
    >>> data = encode(books, states="flow")
    >>> data.rows(0).select("step", "state").row(0)
    (0, 'invoice')
    """
    if not isinstance(books, Books):
        raise InputError("encode takes the books that ledgertrace.read gives.")
    if by not in _SUBJECTS:
        raise InputError(f"by must be 'party', 'user' or 'account', not {by!r}.")
    chosen = _resolve(books, states)
    if by != "party" and chosen in ("ageing", "band", "state"):
        raise InputError(f"The states {chosen!r} belong to parties, so by must be 'party'.")
    parts = [
        part for ledger in books.ledgers if (part := _encode(ledger, chosen, by)) is not None and len(part)
    ]
    if not parts:
        raise InputError(f"These books have no records that can be encoded as {chosen!r} for each {by}.")
    return Encoded.joined(parts)


def _resolve(books: Books, states: str | None) -> str:
    """Check the name of an encoding, or find the column that it means."""
    kinds = {kind for ledger in books.ledgers for kind in ledger.books}
    own = {Kind.AGEING: "ageing", Kind.EVENTS: "state", Kind.SERIES: "band"}
    if states is None:
        others = (name for kind, name in own.items() if kind in kinds and kinds.isdisjoint(MONEY_BOOKS))
        return next(others, _OF_MONEY[0])
    columns = {name for kind in kinds.intersection(MONEY_BOOKS) for name in SCHEMAS[kind]}
    columns |= {*books.ledgers[0].movements.columns, "account_name", "memo"}
    if states in (*_OF_MONEY, *own.values(), *columns):
        return states
    for source in books.population.sources:
        for role, heading in source.columns.items():
            if heading == states and role in (*columns, "state"):
                return role
    raise InputError(
        f"There is no encoding or column {states!r}. The encodings are "
        f"{', '.join([*_OF_MONEY, *own.values()])}, and the columns are {', '.join(sorted(columns))}."
    )


def _encode(ledger: Ledger, states: str, by: str) -> Encoded | None:
    if states == "state":
        return coded_events(ledger) if Kind.EVENTS in ledger.books else None
    if states == "band":
        return series_bands(ledger) if Kind.SERIES in ledger.books else None
    if states == "ageing" and Kind.AGEING in ledger.books:
        return reported_ageing(ledger)
    if ledger.movements.is_empty():
        return None
    return derived_ageing(ledger) if states == "ageing" else encode_money(ledger, states, by)
