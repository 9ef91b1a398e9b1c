"""The lines that the forms search, each with the balance that it belongs to."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.ordinary import period_close
from ledgertrace.schemes.schedule import Step
from ledgertrace.wording import COMPANY

ACCOUNT, PARTY = (pl.col(name).to_physical().cast(pl.Int64) for name in ("account", "party"))
# Whom a line deals with: its party, or else its account.
HOLDER = pl.coalesce(2 * PARTY, 2 * ACCOUNT + 1).alias("holder")
# One party's balance on one account.
BALANCE = (ACCOUNT * 2**32 + PARTY.fill_null(-1) + 1).alias("balance")


@view
def activity(ledger: Ledger) -> pl.DataFrame:
    """Give the journal's lines, or else the receivables ledger's, less what an honest close explains.

    Other routines are no excuse here, since a loan or a credit memo is how these schemes are booked.
    """
    book = "journal" if "journal" in ledger.books else "receivables"
    ordinary = np.zeros(len(ledger.movements), np.bool_)
    for claim in period_close.claims(ledger):
        ordinary[claim.ids.to_numpy()] = True
    day = pl.col("date").to_physical()
    keep = [pl.col("book") == book, ~pl.col("opening"), day.is_between(*active_days(ledger))]
    return ledger.movements.select(
        *("id", "entry", "date", "amount", "party", "reference"),
        *("account", "account_class", "contra_account", "contra_class"),
        HOLDER,
        BALANCE,
        keep=pl.all_horizontal(*keep, pl.Series(~ordinary)),
    ).filter("keep")


def ints(column: pl.Series) -> NDArray[np.int64]:
    """Give amounts, codes or day numbers as an array."""
    return column.to_physical().cast(pl.Int64).to_numpy()


def line_steps(ledger: Ledger, role: str, ids: pl.Series) -> list[tuple[str, Step]]:
    """Make a step of each movement, and name whom it deals with: its party, or else its account."""
    names, steps = ledger.account_names, []
    columns = ("id", "date", "amount", "party", "account", "contra_account")
    for row, day, amount, party, account, contra in ledger.movements.select(columns)[ids].iter_rows():
        holder, other = party or names[account], names.get(contra, COMPANY)
        source, target = (other, holder) if amount > 0 else (holder, other)
        steps.append((holder, Step(role, day, abs(amount), source, target, (row,))))
    return steps
