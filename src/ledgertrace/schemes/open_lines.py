"""The journal's lines that an honest close does not explain, which `period-end` and `smoothing` search."""

import numpy as np

from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import day_numbers
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.lines import Lines, Posting, journal_lines
from ledgertrace.matching.ordinary import claims, explained, period_close
from ledgertrace.models.arrays import Mask
from ledgertrace.schemes.schedule import Step
from ledgertrace.wording import COMPANY


@view
def is_open_to_test(ledger: Ledger) -> Mask:
    """Mark, by id, the movements of the period that an honest close does not explain.

    Other routines are no excuse here, since a loan or a credit memo is how these schemes are booked.
    """
    marks = ~explained(ledger, {claim.name for claim in claims(ledger)} - period_close.NAMES)
    first, last = active_days(ledger)
    start, stop = np.searchsorted(
        day_numbers(ledger.movements["date"]), np.array([first, last + 1], np.int32)
    )
    marks[:start] = marks[stop:] = False
    return np.asarray(marks & ~ledger.movements["opening"].to_numpy())


def open_lines(ledger: Ledger, *postings: Posting) -> Lines:
    """Give the journal's lines of some sorts that are open to test."""
    return journal_lines(ledger, *postings, among=is_open_to_test(ledger))


def line_steps(lines: Lines, role: str) -> list[tuple[str, Step]]:
    """Make a step of each line, and name whom it deals with: its party, or else its account."""
    names, steps = lines.ledger.account_names, []
    columns = ["id", "date", "amount", "party", "account", "contra_account"]
    for row, day, amount, party, account, contra in lines.ledger.movements[columns][lines.ids].rows():
        holder, other = party or names[account], names.get(contra, COMPANY)
        source, target = (other, holder) if amount > 0 else (holder, other)
        steps.append((holder, Step(role, day, abs(amount), source, target, (row,))))
    return steps
