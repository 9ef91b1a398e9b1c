"""The lines that the forms search, each with the balance that it belongs to."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.ordinary import claims, explained, period_close
from ledgertrace.schemes.schedule import Step
from ledgertrace.wording import COMPANY

COLUMNS = (
    *("id", "book", "entry", "date", "amount", "party", "reference"),
    *("account", "account_class", "contra_account", "contra_class"),
)
ACCOUNT, PARTY = (pl.col(name).to_physical().cast(pl.Int64) for name in ("account", "party"))
# Whom a line deals with: its party, or else its account.
HOLDER = pl.coalesce(2 * PARTY, 2 * ACCOUNT + 1).alias("holder")
IS_NAMED = pl.col("holder") % 2 == 0
# One party's balance on one account.
BALANCE = (ACCOUNT * 2**32 + PARTY.fill_null(-1) + 1).alias("balance")


@view
def is_open_to_test(ledger: Ledger) -> NDArray[np.bool_]:
    """Mark, by id, the movements of the period that an honest close does not explain.

    Other routines are no excuse here, since a loan or a credit memo is how these schemes are booked.
    """
    others = {claim.name for claim in claims(ledger)} - period_close.NAMES
    in_period = pl.col("date").to_physical().is_between(*active_days(ledger))
    is_activity = ledger.movements.select(in_period & ~pl.col("opening")).to_series().to_numpy()
    return np.asarray(is_activity & ~explained(ledger, others))


def activity(ledger: Ledger, *conditions: pl.Expr, **values: str) -> pl.DataFrame:
    """Give those of the journal's lines that are open to test and meet some conditions, as in a filter."""
    lines = ledger.movements[list(COLUMNS)].filter(
        is_open_to_test(ledger), pl.col("account").is_not_null(), *conditions, book="journal", **values
    )
    return lines.with_columns(HOLDER, BALANCE)


def line_steps(ledger: Ledger, role: str, ids: pl.Series) -> list[tuple[str, Step]]:
    """Make a step of each movement, and name whom it deals with: its party, or else its account."""
    names, steps = ledger.account_names, []
    columns = ("id", "date", "amount", "party", "account", "contra_account")
    for row, day, amount, party, account, contra in ledger.movements.select(columns)[ids].iter_rows():
        holder, other = party or names[account], names.get(contra, COMPANY)
        source, target = (other, holder) if amount > 0 else (holder, other)
        steps.append((holder, Step(role, day, abs(amount), source, target, (row,))))
    return steps
