"""Disguised cash advances: a lump taken as income, then repaid by fixed debits taken as costs."""

from ledgertrace.books.book import Kind
from ledgertrace.schemes.cash_advance.screen import screen
from ledgertrace.schemes.scheme import Scheme

SCHEME = Scheme(
    name="cash-advance",
    title="Disguised cash advance",
    kinds=frozenset({Kind.JOURNAL, Kind.BANK}),
    screen=screen,
    criterion=(
        "A run of equal daily or weekly debits that begins just after a lump of cash arrives and adds up to "
        "about 1.3 to 1.45 times that lump, with neither booked as debt. The lump is compared with the "
        "book's other receipts of similar size, and the run with the calendar of an ordinary payee."
    ),
    innocent_cause=(
        "The advance may be recorded as debt elsewhere, or a fixed charge such as a lease may have begun by "
        "chance just after a large sale."
    ),
    next_steps=(
        "Trace the incoming wire to its originator.",
        "Get the agreement behind the debits, and test how they and the lump were classified.",
        "Confirm the balance owed with the payee.",
        "If the lump came under another name, confirm who owns that party.",
    ),
    subjects=("unusual-transactions", "related-parties", "confirmation"),
)
