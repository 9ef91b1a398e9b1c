"""What the workpaper tells an auditor about round-tripping."""

from ledgertrace.schemes.wording import Form, Wording

_TOTALS = (
    "  There were {Trips} trips from {first} to {last}. {Went out} went out and {Came back} came back,  "
    "which is {Share returned} of it."
)
_NAMES = "a journal, or bank statements that name each payer and payee"


def _form(title: str, story: str, needs: str = _NAMES) -> Form:
    return Form(title, story + _TOTALS, needs)


FORMS = {
    "direct": _form(
        "Under one name", "Sums paid to {parties} were matched by nearly the same sums from that name."
    ),
    "relayed": _form(
        "Under a second name",
        "Of {parties}, one was paid, and the other paid in nearly the same sums at about that time.",
    ),
    "few-trips": _form(
        "Only a few trips", "A few sums paid out were each matched by a sum coming in, through {parties}."
    ),
    "fixed-amount": _form(
        "One fixed amount",
        "The same sum went out each time, and a return followed its dates, through {parties}.",
    ),
    "instalments": _form(
        "Returned in instalments",
        "Sums went out and came back through {parties}, with one leg broken into pieces.",
    ),
    "intermediaries": _form(
        "Through a chain of intermediaries",
        "Sums went out to some of {parties}, and came back from others of them on the same terms.",
    ),
    "group": _form(
        "Between group companies",
        "Sums went out and came back through {parties}, among which is a related party or group company.",
        "the journal of each group company, and a list of related parties",
    ),
    "swap": _form(
        "Swaps with no cash",
        "Purchases and sales of nearly the same amounts passed with {parties}, and no cash settled them.",
        "the journal, since a swap leaves nothing on a bank statement",
    ),
    "investment": _form(
        "An investment, loan or rebate that comes back as sales",
        "Sums booked as investments, loans or rebates came back as sales, through {parties}.",
        "the journal, which shows how each payment was booked",
    ),
}

WORDING = Wording(
    roles={
        "payment": "Money that went out",
        "return": "Money that came back",
        "purchase": "A purchase, net of tax, in a trip that cash did not visibly settle on both sides",
        "sale": "The sale that matches it, net of tax",
    },
    group="Trip",
    amount_means="the total that came back",
    criterion=(
        "Three or more payments or purchases that are each matched by a receipt or sale, at a steady share "
        "and delay. The matches are compared with what the names' own volume, amounts and calendar would "
        "give by chance. Names that are large, new or related get more of the search. Refunds, loans, "
        "recharges and trade at a real margin are set aside."
    ),
    innocent_cause=(
        "Real trade in both directions under one contract, or costs passed on at a loss. Either would have "
        "orders, deliveries and a business purpose on both sides."
    ),
    next_steps=(
        "Get the contracts and proof of delivery for both the purchases and the sales.",
        "Trace each payment and receipt to the bank, and see who really received and sent it.",
        "Check the names for common owners, addresses and bank accounts, and against the related parties.",
        "Consider whether the sales have commercial substance, and whether they should be shown net.",
    ),
    confirm="Ask {parties} to confirm each purchase and sale, its terms, and any side agreement.",
    subjects=("unusual-transactions", "related-parties", "confirmation"),
)
