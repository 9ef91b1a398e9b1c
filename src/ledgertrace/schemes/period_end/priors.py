"""What a period-end scheme is expected to look like, and why."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PeriodEndPriors:
    """The shape of the schemes that the search expects."""

    # Books are dressed on the date itself, or in the last days or weeks, once the shortfall is known.
    windows: tuple[int, ...] = (0, 3, 7, 14)
    # The share of a party's items of one kind that belong to the scheme. The evidence is averaged over these.
    shares: tuple[float, ...] = (0.2, 0.5, 0.8, 0.98)
    # One dressed date is an anecdote.
    fewest_dates: int = 2
    # Honest business has large and matching sums too, so all the evidence counts for at most this many times
    # that of the timing alone.
    most_strengthened: float = 3.0
    # A party is named if it is this likely to be in the scheme. One that serves far less often than the rest
    # must be all but certain, since among thousands of parties some keep to a few dates by chance.
    likely: float = 0.8
    all_but_certain: float = 0.995
    # A scheme is material to its firm, so among this many parties or more it is sought among the largest.
    many_subjects: int = 200
    # Parking costs interest, so it is undone within weeks.
    longest_parking: int = 45
    most_of_a_period: float = 0.6
    # The legs of one arrangement settle within a week of each other, and differ by no more than a fee.
    leg_days: int = 7
    same_sum: tuple[float, float] = (0.97, 1.03)
    # Stand-ins that share a debt add up to it, but for rounding.
    shared_sum: tuple[float, float] = (0.999, 1.001)
    # What is parked at the book's last date cannot be seen to return. It counts if, since a year before, the
    # same balance has had a like sum parked.
    habit_days: int = 400
    alike: tuple[float, float] = (0.5, 2.0)
    # A debt may come back somewhat larger or smaller than it left.
    restored: tuple[float, float] = (0.7, 1.4)
    # A repurchase price is the sale price with interest and a fee.
    repurchased: tuple[float, float] = (0.97, 1.12)
    # A purchase undoes a sale only if the party's other purchases would match as well this seldom.
    coincidence: float = 0.1
    # Unwanted goods go back within a quarter. A credit for less of the sale than this is a deduction.
    longest_return: int = 92
    least_returned: float = 0.3
    # No sale is pushed that is under this share of the firm's usual one.
    trifling_sale: float = 0.1
    # Credit notes this many days apart may be parts of one return.
    same_return: int = 21
    # A credit that could belong to so many sales says nothing of any.
    most_choices: int = 16
    # Pushed sales make up at least this share of what their customer is billed at the close.
    least_of_the_close: float = 0.25
    # A customer pays for held goods once they ship: over a month late, and well past its own terms.
    late_days: int = 35
    late_share: float = 0.75
    # Even a prompt payer may take the longest ordinary terms on a large bill.
    ordinary_terms: int = 60
    # It takes this many paid sales to know how long a customer usually waits.
    fewest_for_habit: int = 3
    # What holds for this share of a firm's sales, or of a series' dips, is its habit.
    habit: float = 0.7
    # A cost that is posted within a working week of its sale is on time.
    cost_days: int = 5
    # This share of a false accrual is raised at the dates, and of an account by party is relieved by party.
    mostly: float = 0.75
    # Amounts that vary by less than this follow a contract, as interest and rent do.
    level: float = 0.1
    # A false accrual stays: this much of it is still on the books, and at most this much was written back.
    unsettled: float = 0.75
    written_back: float = 0.1
    # A bill falls due within this many days.
    longest_terms: int = 75
    # An honest accrual keeps pace with sales. One that is rolled forward outgrows them this many times.
    outgrows: float = 3.0
    # It rises at this many closes running, as an honest estimate does in one book of 720.
    fewest_rises: int = 6
    # So many entries a date are split up to stay below a threshold for approval.
    many_entries: int = 3
    # Ordinary seasons move a balance by less than this share of its level.
    deep: float = 0.4
    # A smaller move than this share of the level is lost in ordinary business.
    slight: float = 0.15
    # A move is abrupt at this many times the series' ordinary movement.
    abrupt: float = 5.0
    # A stand-in's balance has its own noise, so its rise only roughly equals the dip.
    taken_up: tuple[float, float] = (0.6, 1.4)
    # A series needs a year of figures, about monthly: quarterly ones hold nothing between reporting dates.
    fewest_figures: int = 12
    fewest_a_year: int = 10
    # A balance is compared with its level this share of a year to either side, or with the next figure.
    reach: float = 0.05
    # An estimate that is trued up by less than this share of revenue, in all, flatters nothing.
    trivial: float = 0.005


PRIORS = PeriodEndPriors()
