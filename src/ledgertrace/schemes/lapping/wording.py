"""What the workpaper tells an auditor about lapping."""

from ledgertrace.schemes.wording import Form, Wording

_COVERS = (
    "Money from one customer was credited to another {Covers} times between {first} and {last}, each time "
    "to make good an earlier shortfall. The first sum missing is {First taken} from {First taken from}. The "
    "shortfall passed through the accounts of {parties}, and reached {Peak shortfall}."
)
_DEPOSIT_SLIPS = "deposit slips or remittance advices that name each payer"
_STATEMENTS = "the statements of the accounts into which receipts are banked"

FORMS = {
    "split-cheques": Form(
        "Cheques split among customers",
        _COVERS,
        "the receivables ledger, with a row for each part-payment",
    ),
    "whole-cheques": Form(
        "Whole cheques swapped among equal bills",
        _COVERS,
        "customers' cheque numbers, or the bank's list of the items in each deposit",
    ),
    "small-cash": Form("Small cash receipts", _COVERS, "the numbered receipt books"),
    "batched": Form("Covers inside batched deposits", _COVERS, _DEPOSIT_SLIPS),
    "write-offs": Form("Holes closed by write-offs", _COVERS, "the approvals of credit notes and write-offs"),
    "audit-pause": Form("A pause for the audit", _COVERS, _DEPOSIT_SLIPS),
    "whole-invoices": Form(
        "Whole invoices kept waiting",
        "Between {first} and {last}, {Receipts taken or held} invoices of {parties} stayed open past "
        "the day on which their customers usually pay. They were settled in lumps, oldest first, "
        "whoever they belonged to. That is how a listing looks when each receipt pays off older "
        "invoices of other customers. Going by their habits, up to {Peak shortfall} was paid and not "
        "yet credited.",
        "the receivables ledger, with a row for each part-payment and its payer",
    ),
    "deposits-held": Form(
        "Deposits held back",
        "Between {first} and {last}, {Receipts taken or held} receipts reached {Bank account} a week or more "
        "after they were posted, which did not happen before. That is how takings look when each is "
        "borrowed, and made good out of later ones. Up to {Peak shortfall} was out of the bank at once.",
        _STATEMENTS,
    ),
    "cheques-for-cash": Form(
        "Cheques put in place of stolen cash",
        "Between {first} and {last}, {Receipts taken or held} receipts were in {Bank account} a week or more "
        "before their payers were credited, which did not happen before. That is how cheques look when "
        "they stand in for stolen cash. Up to {Peak shortfall} was unposted at once.",
        _STATEMENTS,
    ),
}

WORDING = Wording(
    roles={
        "theft": "Missing from this customer, with no earlier cover to explain it",
        "cover": "One customer's money, credited to another",
        "made-good": "A hole closed with money whose payer the books do not show",
        "write-off": "A hole closed by a credit note or write-off",
        "overdue": "An invoice still open on the day when its customer usually pays",
        "settled": "The same invoice, settled late",
        "held": "A receipt that is in the ledger or the bank, and not yet in both",
        "banked": "The same receipt, now in both",
    },
    amount_means="the largest shortfall at one time",
    criterion=(
        "A shortfall that passes from customer to customer: one's money, known by its amount, its cheque "
        "number or its payer, is credited to another, and is made good from a third. It is compared with "
        "how often this book's amounts and payers would line up by chance. Also, spells in which receipts "
        "were banked or posted over a week late, against the rest of the year. Where all invoices are "
        "settled whole, customers whose invoices wait in one queue, against their own habits and a slowdown "
        "that they might share."
    ),
    innocent_cause=(
        "The customers may belong to one group and pay for each other, a clerk may apply cash carelessly, "
        "or a change of staff may have slowed the banking or the posting."
    ),
    next_steps=(
        "Compare the items of each listed deposit with the customers who were credited.",
        "Confirm the dates and amounts of their payments with the customers.",
        "Review collections, credit notes and write-offs after the period's end.",
        "Find out who opens the post, banks the money and posts it, and whether they take holidays.",
    ),
    confirm="Ask {parties} for the date, amount and number of each payment that they made in the period.",
    subjects=("confirmation", "unusual-transactions"),
)
