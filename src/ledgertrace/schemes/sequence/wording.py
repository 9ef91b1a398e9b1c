"""What the workpaper tells an auditor about repetition that fits no named scheme."""

from ledgertrace.schemes.wording import Form, Wording

_NAMES = "a journal, subledger or statement that names each party"

FORMS = {
    "cycle": Form(
        "The same steps in the same order",
        "For {Steps} steps the records keep to a fixed order, unlike the rest of the book: {Cycle}.",
        _NAMES,
    ),
    "group": Form(
        "A small group with a cycle of its own",
        "A small group, {parties}, keeps going round a cycle that the rest do not: {Cycle}. Each goes "
        "round it at least twice, and together they complete {Laps} laps.",
        f"{_NAMES}, or ageing reports at many dates",
    ),
    "turns": Form(
        "Parties that take strict turns",
        "From {first} to {last}, these parties were paid or credited in a fixed order: {Cycle}. The "
        "order was completed {Laps} times, on no calendar, for {amount} in all.",
        _NAMES,
    ),
    "loop": Form(
        "A balance passed round the accounts",
        "From {first} to {last}, sums under the name of {parties} were passed through three or more "
        "accounts and back, {Laps} times, with no cash at any step: {Cycle}.",
        "a journal that names each party",
    ),
    "copy": Form(
        "Figures copied from earlier periods",
        "Between {first} and {last}, {Figures repeated} figures of {parties} repeat earlier ones in the "
        "same order. Figures that come from real activity do not recur in this way.",
        "a series of returns or balances",
    ),
}

WORDING = Wording(
    roles={
        "step": "A step of the pattern",
        "original": "A figure that was later repeated",
        "copy": "A figure that repeats an earlier one",
    },
    amount_means="what passed through the laps",
    criterion=(
        "Records that go round one cycle again and again: one party's transactions in a fixed order, parties "
        "that take strict turns, a balance passed round the accounts, a stretch of figures or events that "
        "repeats, or a small group with a cycle that the rest lack. Each is compared with chance, with its "
        "own calendar and with the rest of the book. Ordinary business, steps that settle one another, and "
        "groups that merely differ are set aside."
    ),
    innocent_cause=(
        "A recurring entry, an automated workflow or a rota for sharing out work can repeat in the same way, "
        "and so can the repeated correction of one mistake."
    ),
    next_steps=(
        "Ask who makes these entries, who approves them, and what business purpose the cycle serves.",
        "Vouch two or three complete laps to documents from outside the client.",
        "Work out what the cycle does to ageing, revenue and balances at each reporting date.",
        "Check whether the parties are related to each other or to management.",
    ),
    confirm="Ask {parties} to confirm several laps, and the balance at each reporting date.",
    subjects=("journal-entries", "unusual-transactions"),
    group="Lap",
)
