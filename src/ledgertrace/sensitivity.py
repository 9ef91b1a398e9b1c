"""What would the scan have missed? Plant each form of each scheme in a copy of the client's books, and look."""

from collections.abc import Sequence

from ledgertrace.flows.ledger import Ledger
from ledgertrace.schemes.cases import Examination
from ledgertrace.schemes.results import Sensitivity


def measure_sensitivity(ledgers: Sequence[Ledger], scan: Examination) -> list[Sensitivity]:
    """Being rebuilt form by form."""
    return [] if ledgers and scan else []
