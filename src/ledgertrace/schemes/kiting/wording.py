"""What the workpaper tells an auditor about kiting."""

from ledgertrace.schemes.wording import Form, Wording

_SIZE = "From {first} to {last}, {Transfers} transfers moved {Moved in all}, and put {amount} at risk."
_FLOAT = "Until a cheque is paid, the same money counts in two accounts."
_ALL_STATEMENTS = "statements of every bank account, with their running balances"

FORMS = {
    "circle": Form(
        "Cheques or ACH debits that circle",
        f"Money went round {{parties}}, each sum about the size of the one before. {_FLOAT} {_SIZE}",
        _ALL_STATEMENTS,
    ),
    "odd-cheques": Form(
        "Several odd cheques a hop",
        "Money went round {parties}, split into several cheques at a time. Each day's total was about "
        f"the size of the one before. {_FLOAT} {_SIZE}",
        _ALL_STATEMENTS,
    ),
    "mixed-deposits": Form(
        "Kited cheques banked with takings",
        "Money went round {parties}. Deposits rose and fell with the cheques that another of these "
        f"accounts paid days later, as if those were banked with the takings. {_FLOAT} {_SIZE}",
        "the deposit slips, or the bank's list of the items in each deposit",
    ),
    "missing-statement": Form(
        "A ring with one statement missing",
        "Money passed through {parties}, left for an account whose statement was not supplied, and came "
        f"round again. Each deposit came before the cheque that funded it. {_FLOAT} {_SIZE}",
        "the statements of every account that the banks confirm",
    ),
    "one-statement": Form(
        "A kite seen from one account",
        "Deposits to {parties} were followed by payments of about the same size, and each payment was "
        f"met by a new deposit, as if from an account that was not supplied. {_FLOAT} {_SIZE}",
        "bank statements that name payers and payees, and those of the other accounts",
    ),
    "affiliate": Form(
        "A leg through an affiliate, the owner or a card",
        "Money went round {parties}, by way of an account outside these books. Each sum was about the "
        f"size of the one before, and came in before it went out. {_FLOAT} {_SIZE}",
        "the statements of affiliates, of the owner and of company cards",
    ),
    "period-ends": Form(
        "A kite flown over period ends",
        "At reporting dates, and seldom otherwise, transfers among {parties} had been credited to one "
        f"account but not yet taken from the other. {_SIZE}",
        "cut-off statements for the weeks after each reporting date",
    ),
}

WORDING = Wording(
    roles={
        "transfer": "A withdrawal from one own account, traced to its deposit in another",
        "inferred transfer": "A withdrawal that a deposit appears to hold or to rest on. The slip will tell",
        "deposit": "Money in from an account outside these books",
        "payment": "Money out to that account",
    },
    amount_means="the peak float, or the most moved in one day where the books show no clearing dates",
    criterion="Transfers are flagged where the same money goes round a ring of accounts, at more than one of "
    "its turns, and is credited before it is debited. They are compared with unrelated transfers on the same "
    "routes, because sweeps, funding and loans also move money between accounts. So are transfers that are "
    "in transit at reporting dates far more often than on other days.",
    innocent_cause="Frequent funding by cheque in both directions, from balances that cover every cheque.",
    next_steps=(
        "Agree the schedule to cut-off statements that come straight from each bank.",
        "Work out each account's balance without the cheques in transit, at the peak and at each period end.",
        "Inspect the deposit slips and paid cheques, and ask who signed them and why.",
    ),
    confirm="The banks that hold {parties}: balances, uncollected funds, returned items and other accounts.",
    subjects=("confirmation", "unusual-transactions"),
)
