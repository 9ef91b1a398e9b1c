"""Kiting: cheques circle through own accounts, each deposited before it clears."""

from ledgertrace.books.book import Kind
from ledgertrace.schemes.kiting.screen import screen
from ledgertrace.schemes.scheme import Scheme

SCHEME = Scheme(
    name="kiting",
    title="Cheque kiting",
    kinds=frozenset({Kind.JOURNAL, Kind.BANK}),
    screen=screen,
    criterion=(
        "Transfers that go round two or more of the company's own accounts at least twice, each for about "
        "the amount of the one before. They are compared with transfers whose amounts and order owe nothing "
        "to each other, after sweeps and deposits are set aside."
    ),
    innocent_cause=(
        "The accounts may belong to group companies that settle real charges with each other by cheque, and "
        "hold enough cleared funds to do so."
    ),
    next_steps=(
        "Prepare a schedule of interbank transfers, with the book and bank dates of both legs.",
        "Get cut-off statements directly from each bank.",
        "Recompute each account's daily balance net of uncleared deposits.",
        "Ask for the business reason for each transfer, and find out who signs the cheques.",
    ),
    subjects=("confirmation", "unusual-transactions"),
)
