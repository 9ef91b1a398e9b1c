"""Reserves that are filled and raided at quarter, half-year or year ends."""

import numpy as np

from ledgertrace.books.book import INCOME_CLASSES
from ledgertrace.evidence.pooling import log_mean
from ledgertrace.evidence.terms import Term
from ledgertrace.flows.calendar import Calendar
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.lines import Lines, Posting, all_but
from ledgertrace.schemes.open_lines import open_lines
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.schedule import Entries, balance_of, journal_lead
from ledgertrace.schemes.period_end.timing import TimingVerdict, windows
from ledgertrace.schemes.reserves import find_reserves
from ledgertrace.schemes.scheme import Lead


def find_raided_reserves(ledger: Ledger) -> list[Lead]:
    """Add their timing to the evidence for the reserves that are not worked every month."""
    leads = []
    for reserve in find_reserves(ledger):
        if (calendar := reserve.calendar).months > 1:
            lines, (offsetting, *allowances) = reserve.lines, reserve.terms
            in_closing_month = calendar.days_left(lines.date) < 31
            verdict = TimingVerdict(
                calendar, in_closing_month, (offsetting, _timing(lines, calendar), *allowances)
            )
            sides = {"fill": lines.amount < 0, "release": lines.amount > 0}
            entries = [
                Entries(role, lines.ids[side & verdict.taken], lines.date[side & verdict.taken])
                for role, side in sides.items()
            ]
            leads.append(journal_lead("reserves", verdict, entries, balance_of(lines, whole=True), "Reserve"))
    return leads


def _timing(lines: Lines, calendar: Calendar) -> Term:
    """Weigh the days of the entries against those on which other accounts move against income."""
    every, days = windows(lines.ledger), np.unique(lines.date)
    others = open_lines(lines.ledger, Posting(all_but("cash"), INCOME_CLASSES))
    rows = np.array([each is calendar for each in every.calendars])
    hits, chances = every.holds(days)[rows], every.share(others.account_days())[rows]
    odds = 1 + np.multiply.outer(np.array([0.0, *PRIORS.shares]), hits / chances - 1)
    weight = float(log_mean(np.log(odds).sum(axis=-1).ravel()))
    detail = f"{hits[-1].sum()} of the {len(days)} days of its entries fell just before a {calendar.name}."
    return Term(name="Timed to the reporting dates", kind="behaviour", weight=weight, detail=detail)
