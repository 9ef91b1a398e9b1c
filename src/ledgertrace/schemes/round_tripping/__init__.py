"""Round-tripping: money goes out as a cost, and nearly the same sum comes back as revenue."""

from ledgertrace.books.book import Kind
from ledgertrace.schemes.round_tripping.schedule import measure
from ledgertrace.schemes.round_tripping.search import gather_legs, search_trips
from ledgertrace.schemes.round_tripping.wording import FORMS, WORDING
from ledgertrace.schemes.scheme import Procedure, Scheme, Scope

_NAMED_DEALINGS = Scope({Kind.JOURNAL, Kind.BANK, Kind.PAYABLES}, gather_legs)

SCHEME = Scheme(
    name="round-tripping",
    title="Round-tripping",
    procedures=(
        Procedure(
            _NAMED_DEALINGS,
            search_trips,
            forms=FORMS,
            evidence=("linked-items", "behaviour"),
            looks_for="Payments or purchases that come back as revenue, at a steady share and delay",
            against="The names' own volume, amounts and calendar, or other orders of one sum's gaps",
        ),
    ),
    measure=measure,
    forms=FORMS,
    wording=WORDING,
)
