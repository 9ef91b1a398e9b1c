"""What the workpaper tells an auditor about books that are dressed for their reporting dates."""

from ledgertrace.schemes.wording import Form, Wording

_DATES = "{Reporting dates} reporting dates between {first} and {last}"

FORMS = {
    "parked-debt": Form(
        "Debts parked over the date",
        f"At {_DATES}, a debt was paid down just before the date and restored just after it. "
        "It moved among {parties}. Up to {amount} was missing from the reported balance.",
        "the journal, or daily balances of related-party accounts, over four or more reporting dates",
    ),
    "repo": Form(
        "Repos booked as sales",
        f"At {_DATES}, something was sold just before the date and bought back just after it, at "
        "about the same price. The dealings are with {parties}. Up to {amount} may be borrowing that is "
        "shown as a sale.",
        "the journal, with counterparties, over four or more reporting dates",
    ),
    "sales-reversed": Form(
        "Sales reversed or returned after the date",
        f"At {_DATES}, sales to {{parties}} were booked just before the date and credited after it. In "
        "all, {amount} of reported revenue came back.",
        "the journal or sales ledger, with customers and credit notes, to a month past the last date",
    ),
    "bill-and-hold": Form(
        "Bill and hold",
        f"At {_DATES}, sales to {{parties}} were billed just before the date, and were paid for or "
        "costed far later than usual. In all, {amount} may have been billed before the goods were sent.",
        "the journal or sales ledger, with customers and invoice numbers, and the shipping log",
    ),
    "unsettled-accruals": Form(
        "Accruals that are never settled",
        f"At {_DATES}, accruals were raised for {{parties}}. They add up to {{amount}}, and were not "
        "collected or paid, or reversed for good.",
        "the journal over four or more quarter ends",
    ),
    "top-side": Form(
        "Many small top-side entries",
        f"At {_DATES}, {{Entries}} entries moved profit into {{parties}}. They add up to {{amount}}, and "
        "no cash, bill or reversal followed them.",
        "the journal over four or more quarter ends, with the closing and consolidation entries",
    ),
    "reserves": Form(
        "Reserves filled and raided",
        f"At {_DATES}, {{parties}} was filled out of profit and later raided. In all, "
        "{amount} was released to profit.",
        "the journal over eight or more quarter ends",
    ),
}

WORDING = Wording(
    roles={
        "pay-down": "The debt is reduced before the date.",
        "restoration": "The debt returns after the date.",
        "stand-in": "Another balance takes up the debt over the date.",
        "stand-in repaid": "That other balance is cleared after the date.",
        "temporary sale": "A sale before the date that is later bought back.",
        "repurchase": "The purchase that undoes the sale.",
        "reversed sale": "A sale before the date that is later credited.",
        "reversal": "The credit note or refund after the date.",
        "held sale": "A sale billed before the date, and paid for or costed much later.",
        "cost of goods": "The cost of that sale, when it was booked.",
        "late payment": "The customer's payment for that sale.",
        "top-side": "An entry that raises profit and is never settled.",
        "written back": "The accrual is reversed, before a larger one takes its place.",
        "accrued cost": "A cost that is accrued and never paid.",
        "fill": "A charge that adds to the reserve.",
        "release": "A release from the reserve to profit.",
    },
    amount_means="the largest sum hidden at one date, or the total that was put through profit",
    criterion=(
        "Items that were undone, left unsettled or paid for far later than usual, and that keep to the "
        "reporting dates. Each is compared with the same parties' other items and with the rest of the book, "
        "so month-end billing and seasonal peaks are no evidence."
    ),
    innocent_cause=(
        "An agreement may require the balance to be cleared at these dates, the customer may have a right of "
        "return or longer terms, or the accrual may fall due after the books end."
    ),
    next_steps=(
        "Compare the reported balance with the average balance of each period.",
        "Confirm the terms, and any guarantees or side agreements, with each party named.",
        "Test the entries after the last reporting date for restoration, reversal or collection.",
        "Ask who prepared and who approved the entries, and on what support.",
    ),
    confirm="Confirm the balance at each date, and its terms, with those of {parties} who are outsiders.",
    subjects=("journal-entries", "related-parties", "unusual-transactions"),
    group="Reporting date",
)
