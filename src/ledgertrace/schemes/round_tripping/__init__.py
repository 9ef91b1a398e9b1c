"""Round trips: cash goes out as an expense, and nearly the same amount returns as revenue."""

from ledgertrace.books.book import Kind
from ledgertrace.schemes.round_tripping.screen import screen
from ledgertrace.schemes.scheme import Scheme

SCHEME = Scheme(
    name="round-tripping",
    title="Round-tripping",
    kinds=frozenset({Kind.JOURNAL, Kind.BANK}),
    screen=screen,
    criterion=(
        "Four or more payments to one name, each matched within weeks by nearly the same amount from that "
        "name or one other, on terms that carry over from one trip to the next. The matches are compared "
        "with those that the payer's own amounts, volume and calendar would give by chance, allowing for "
        "every pair of names in the book."
    ),
    innocent_cause=(
        "Costs may be passed on to a customer at or near cost, or the company may buy and sell back to back "
        "as an agent. Either can still overstate revenue if it is booked gross."
    ),
    next_steps=(
        "Get the contracts and proof of delivery for both the purchases and the sales.",
        "Trace each payment and receipt to the bank, and compare the other party's account details.",
        "Confirm the transactions, and any side agreements, with each party.",
        "Screen the parties for common owners, officers and addresses, and for ties to management.",
    ),
    subjects=("unusual-transactions", "related-parties", "confirmation"),
)
