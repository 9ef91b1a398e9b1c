"""Lapping: a receipt is stolen, and later receipts from other customers cover the hole."""

from functools import partial

from ledgertrace.books.book import Kind
from ledgertrace.schemes.lapping.banking import late_banking
from ledgertrace.schemes.lapping.schedule import measure
from ledgertrace.schemes.lapping.search import (
    gather_banked,
    gather_payments,
    gather_whole_invoices,
    search_backlog,
    search_rings,
)
from ledgertrace.schemes.lapping.wording import FORMS, WORDING
from ledgertrace.schemes.scheme import Procedure, Scheme, Scope

_BOOKS = {Kind.RECEIVABLES, Kind.JOURNAL}
_PAYMENTS = Scope(_BOOKS, gather_payments)
_WHOLE_INVOICES = Scope(_BOOKS, gather_whole_invoices)
_BANKED = Scope(_BOOKS, gather_banked)

SCHEME = Scheme(
    name="lapping",
    title="Lapping of receipts",
    procedures=(
        Procedure(
            _PAYMENTS,
            search_rings,
            forms=FORMS.keys() - {"deposits-held", "cheques-for-cash"},
            evidence=("linked-items",),
            looks_for="One customer's money, known by amount, number or payer, that covers another's",
            against="How often this book's amounts and payers would line up by chance",
        ),
        Procedure(
            _WHOLE_INVOICES,
            search_backlog,
            forms=["whole-invoices", "whole-cheques"],
            evidence=("coupled-streams", "behaviour"),
            looks_for="Customers whose invoices wait in one queue, and are settled in lumps, oldest first",
            against="Their own paying habits, and a slowdown that they might share",
        ),
        Procedure(
            _BANKED,
            partial(late_banking, form="deposits-held"),
            forms=["deposits-held"],
            evidence=("behaviour",),
            looks_for="A spell of weeks in which receipts reached the bank long after they were posted",
            against="Every other order of the weeks",
        ),
        Procedure(
            _BANKED,
            partial(late_banking, form="cheques-for-cash"),
            forms=["cheques-for-cash"],
            evidence=("behaviour",),
            looks_for="A spell of weeks in which receipts were posted long after the bank had them",
            against="Every other order of the weeks",
        ),
    ),
    measure=measure,
    forms=FORMS,
    wording=WORDING,
)
