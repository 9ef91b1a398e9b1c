"""The honest habits that look like lapping, listed so that a reviewer sees why they were not flagged."""

import numpy as np

from ledgertrace.schemes.lapping.receipts import Sharing
from ledgertrace.schemes.lapping.settlement import Settlement
from ledgertrace.schemes.scheme import Routine

# A habit is something that a customer does at least this often, and in this share of its payments.
FEWEST_TIMES = 3
SMALLEST_SHARE = 0.25


def list_routines(book: Settlement, sharing: Sharing, suspects: set[int]) -> list[Routine]:
    """Group the customers outside any lead by the habit that explains their postings."""
    payments, names = book.accounts.payments, book.accounts.names
    needed = np.maximum(np.bincount(payments.party, minlength=len(names)) * SMALLEST_SHARE, FEWEST_TIMES)
    needed[sorted(suspects)] = np.inf
    # Payments are in order of date within each customer.
    repeated = (
        (np.diff(payments.party) == 0) & (np.diff(payments.amount) == 0) & ~(book.odd | book.instalment)[1:]
    )
    habits = (
        (
            "Part-payments",
            payments.party[book.odd | book.instalment],
            "These customers often pay in instalments, on account, or short of the invoice. What they leave "
            "open does not keep turning up on other customers' accounts.",
        ),
        (
            "Receipts shared by several customers",
            payments.party[sharing.shared & ~book.odd],
            "A parent pays for its subsidiaries, or several cheques are banked under one number. Each "
            "customer's share settles its own invoices in full.",
        ),
        (
            "Fixed prices",
            payments.party[1:][repeated],
            "These customers pay the same sum again and again, and each time it equals their own invoice.",
        ),
    )
    routines = []
    for name, party, reason in habits:
        times = np.bincount(party, minlength=len(names))
        if len(regulars := np.flatnonzero(times >= needed)):
            parties = [names[regular] for regular in regulars.tolist()]
            routines.append(
                Routine(name=name, parties=parties, occurrences=int(times[regulars].sum()), reason=reason)
            )
    return routines
