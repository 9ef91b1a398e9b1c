"""What a circuit turns out to be: a habit of ordinary business, or a suspect shape with its p-values."""

from dataclasses import dataclass
from enum import Enum, auto

from ledgertrace.evidence.significance import after_search
from ledgertrace.schemes.sequence.circuits import Circuit

# A book is searched for loops, rounds, drills and turns.
SEARCHES = 4


class Habit(Enum):
    """Routines, each with its name and the reason why it is not flagged."""

    TRADE = (
        "Ordinary postings",
        "Invoices and receipts, bills and payments, payroll, tax, loans, accruals and transfers between own "
        "accounts repeat in every honest book. For one party, they are no finding however regular.",
    )
    STANDING = (
        "Standing payments and schedules",
        "They fall due every week, fortnight, month or quarter, as rent and subscriptions do.",
    )
    CLEARING = (
        "Amounts cleared through another account",
        "The amount takes one extra step on its way, and does not come back to where it began.",
    )
    WORKFLOW = ("Workflows", "These steps are taken in bulk, or for many parties, or for none in particular.")
    REVERSING = ("Reversing entries", "They are raised on a month's last day and reversed on the next.")
    CORRECTIONS = (
        "Credit notes, refunds and corrections",
        "They undo earlier postings no more often than those of other parties do.",
    )
    SHARED_AMOUNTS = (
        "Amounts that parties share",
        "Recharges, equal shares and common prices match across parties, who take no fixed turns.",
    )


class Shape(Enum):
    """The ways in which money repeats itself that ordinary business does not explain."""

    LOOP = auto()  # back to the account where it began
    DETOUR = auto()  # through several accounts that it has no need to visit
    ROTATION = auto()  # round three or more parties
    CONDUIT = auto()  # in from one party and straight out to another
    DRILL = auto()  # one party, the same steps in the same order, with any amounts
    TURNS = auto()  # three or more parties in the same order, with any amounts


@dataclass(frozen=True)
class Suspicion:
    """Both p-values allow for the search of the whole book."""

    shape: Shape
    p_value: float
    money_p_value: float
    steps: tuple[str, ...] = ()  # the cycle of a drill

    @classmethod
    def weigh(cls, shape: Shape, money: float, order: float, at_best: float = 0.0) -> "Suspicion":
        """Take the stronger of the money and the order, and pay for the choice.

        Both rest on the same dates, so they cannot be multiplied. Amounts that change from lap to lap show in
        the money, and one steady amount shows only in the order.
        """
        either = after_search(min(money, order), 2)
        both, alone = (after_search(max(p_value, at_best), SEARCHES) for p_value in (either, money))
        return cls(shape, both, alone)


Judgement = tuple[Habit | Suspicion, Circuit]
