"""Disguised cash advances: a lump is booked as income, and its daily or weekly repayments as a cost."""

from ledgertrace.books.book import Kind
from ledgertrace.schemes.cash_advance.schedule import measure
from ledgertrace.schemes.cash_advance.search import gather_streams, search_lumps
from ledgertrace.schemes.cash_advance.wording import FORMS, WORDING
from ledgertrace.schemes.scheme import Procedure, Scheme, Scope

_REPAYMENTS = Scope({Kind.JOURNAL, Kind.BANK}, gather_streams)

SCHEME = Scheme(
    name="cash-advance",
    title="Disguised cash advance",
    procedures=(
        Procedure(
            _REPAYMENTS,
            search_lumps,
            forms=FORMS,
            evidence=("linked-items", "behaviour"),
            looks_for="A lump just before daily or weekly debits, or low card payouts, that add up to more",
            against="The days, sizes and kinds of the book's other receipts",
        ),
    ),
    measure=measure,
    forms=FORMS,
    wording=WORDING,
)
