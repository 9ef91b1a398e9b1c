"""Kiting: money circles through own accounts, and each deposit is credited before its cheque is paid."""

from ledgertrace.books.book import Kind
from ledgertrace.schemes.kiting.period_ends import over_period_ends
from ledgertrace.schemes.kiting.schedule import measure
from ledgertrace.schemes.kiting.search import gather_legs, search_rings
from ledgertrace.schemes.kiting.wording import FORMS, WORDING
from ledgertrace.schemes.scheme import Procedure, Scheme, Scope

_TRANSFERS = Scope({Kind.JOURNAL, Kind.BANK}, gather_legs)

SCHEME = Scheme(
    name="kiting",
    title="Cheque kiting",
    procedures=(
        Procedure(
            _TRANSFERS,
            search_rings,
            forms=FORMS,
            evidence=("linked-items", "coupled-streams"),
            looks_for="Sums of like size that follow one another round a ring of accounts, with float",
            against="Unrelated transfers on the same routes, or the same sums on other days",
        ),
        Procedure(
            _TRANSFERS,
            over_period_ends,
            forms=["period-ends"],
            evidence=("behaviour",),
            looks_for="Large transfers without substance that are in transit at reporting dates",
            against="The same transfers, made on days picked at random",
        ),
    ),
    measure=measure,
    forms=FORMS,
    wording=WORDING,
)
