"""What the workpaper tells an auditor about smoothed returns and earnings."""

from ledgertrace.schemes.wording import Form, Wording

FORMS = {
    "few-losses": Form(
        "Too few losses",
        "From {first} to {last}, {parties} lost in only {Losing periods} of {Periods} periods. It gained "
        "too much for the risk that it shows, and neither a deposit's yield, stale prices nor rare large "
        "losses explain it. The figures may be managed or invented.",
        "monthly returns or prices over seven years or more, beside a benchmark",
    ),
    "no-small-losses": Form(
        "No small losses",
        "From {first} to {last}, {parties} reported many small gains and almost no small losses. Honest "
        "results fall on both sides of zero, so small losses may have been reported as gains.",
        "monthly returns over seven years or more",
    ),
    "steady-profit": Form(
        "Profit steadier than cash flow",
        "Over {Periods} periods from {first} to {last}, reported profit was far steadier than the "
        "business behind it. It shows in {parties}. Profit may be held back in good periods and released "
        "in bad ones.",
        "results by period with profit, operating cash flow and reserves, or a journal of two years",
    ),
}

WORDING = Wording(
    roles={
        "gain": "A period that reported no loss.",
        "loss": "A period that reported a loss.",
        "result": "A period's reported profit, beside its cash flow and reserve.",
        "fill": "A charge that adds to the reserve.",
        "release": "A release from the reserve to profit.",
    },
    amount_means="the total released from the reserve; a series of figures has none",
    criterion=(
        "A series that gains more for its risk than an honest one is assumed able to, or that lacks small "
        "losses; or profit that is far steadier than cash flow, or that a reserve evens out. The comparison "
        "allows for a riskless yield, stale prices and rare large losses, so money-market funds, property "
        "funds and option sellers pass."
    ),
    innocent_cause=(
        "The holdings may pay a fixed high yield and be carried at cost, the fund may sell options and not "
        "yet have met a crash, or the firm's income may be fixed by contract."
    ),
    next_steps=(
        "Confirm the holdings and trades directly with the custodian.",
        "Reprice the holdings from an independent source at several dates.",
        "For earnings, test the estimates and reserves that were changed late in each period.",
    ),
    confirm="For a fund, confirm the holdings and trades of {parties} with its custodian and brokers.",
    subjects=("confirmation", "journal-entries"),
)
