"""What the workpaper tells an auditor about disguised cash advances."""

from ledgertrace.schemes.wording import Form, Wording

_LUMP = (
    "From {first}, {amount} was received in dealings with {parties}, and these records show no debt for it."
)
_REPAID = "By {last}, {Repayments} repayments had taken {Repaid}, as those of a merchant cash advance would."
_PAYEES = "a journal with its bank accounts, or statements that name each payee"

FORMS = {
    "fixed": Form(
        "Fixed daily debits, some bounced", f"{_LUMP} A fixed daily debit followed. {_REPAID}", _PAYEES
    ),
    "weekly": Form("Fixed weekly debits", f"{_LUMP} A fixed weekly debit followed. {_REPAID}", _PAYEES),
    "percentage": Form(
        "Debits that are a share of sales",
        f"{_LUMP} Frequent debits followed, which varied as a share of sales does. {_REPAID}",
        "daily sales, with the bank accounts that the debits are taken from",
    ),
    "withheld": Form(
        "A share withheld by the card processor",
        f"{_LUMP} Card payouts then fell to a lower share of sales, and the gap is estimated here. {_REPAID}",
        "the card processor's monthly statements, which show gross sales and every deduction",
    ),
    "renewed": Form(
        "Renewals funded net, and stacking",
        f"{_LUMP} More came before the first lump was repaid, and the debits went on. {_REPAID}",
        _PAYEES,
    ),
    "affiliate": Form(
        "A lump through an affiliate",
        f"{_LUMP} The lump came from one name, and frequent debits to another began. {_REPAID}",
        "the statements of affiliates and of the owner",
    ),
}

WORDING = Wording(
    roles={
        "advance": "The lump",
        "renewal": "A further lump, which may be net of what was still owed",
        "debit": "A repayment",
        "returned debit": "A repayment that bounced",
        "withheld": "What a card payout fell short of its usual share of sales, as estimated",
    },
    amount_means="the lumps received",
    criterion="Daily or weekly debits, and spells of low card payouts, are flagged where they begin just "
    "after a receipt that is not booked as debt, and add up to about 1.2 to 1.5 times it. The receipt is "
    "compared with the others in these books, because leases, royalties and fees begin with no lump.",
    innocent_cause="An advance that is recorded as debt in books that were not supplied, or a new lease or "
    "service that happened to start just after a large sale.",
    next_steps=(
        "Trace the lump to its originator, and look for the invoice and delivery behind it.",
        "Get the agreement under which the debits are taken, and test how they are classified.",
        "Search the public register of liens for filings by funders.",
        "Where the lump came from another name, confirm who owns that business.",
    ),
    confirm="{parties}: every advance, renewal and guarantee, and the balance owed at the period's end.",
    group="Advance",
    subjects=("unusual-transactions", "related-parties", "confirmation"),
)
