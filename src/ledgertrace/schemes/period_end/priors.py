"""What a period-end scheme is expected to look like, and why."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PeriodEndPriors:
    """The shape of the schemes that the search expects."""

    # Books are dressed on the date itself, or in the last days or weeks, once the shortfall is known.
    windows: tuple[int, ...] = (0, 3, 7, 14)
    # The share of a party's items of one kind that belong to the scheme. The evidence is averaged over these.
    shares: tuple[float, ...] = (0.2, 0.5, 0.8, 0.98)
    # Parking costs interest, so it is undone within weeks.
    longest_parking: int = 45
    # The legs of one arrangement settle within a week of each other, and differ by no more than a fee.
    leg_days: int = 7
    same_sum: tuple[float, float] = (0.97, 1.03)
    # A debt may come back somewhat larger or smaller than it left.
    restored: tuple[float, float] = (0.7, 1.4)
    # A repurchase price is the sale price with interest and a fee.
    repurchased: tuple[float, float] = (0.97, 1.12)
    # Unwanted goods go back within a quarter. A credit for less of the sale than this is a deduction.
    longest_return: int = 92
    least_returned: float = 0.3
    # Pushed sales make up at least this share of what their customer is billed at the close.
    least_of_the_close: float = 0.25
    # A customer pays for held goods once they ship: over a month late, and well past its own terms.
    late_days: int = 35
    late_share: float = 0.75
    # A false accrual stays: this much of it is still on the books, and at most this much was written back.
    unsettled: float = 0.75
    written_back: float = 0.1
    # An honest accrual keeps pace with sales. One that is rolled forward outgrows them this many times.
    snowball: float = 3.0
    # So many entries a date are split up to stay below a threshold for approval.
    many_entries: int = 3
    # Ordinary seasons move a balance by less than this share of its level.
    deep: float = 0.4
    # A reserve is raided if it releases this share of what it was charged. An honest one is spent.
    least_released: float = 0.15
    # Managing profit cuts its swings to this share or less. Bonuses and tax, which follow profit, cut less.
    steadied: float = 0.7
    # A reserve that is never spent matters once its entries are this large beside the swings in profit.
    material: float = 0.3
    # Its entries then need only lean against the result, with this correlation.
    offsetting: float = 0.4
    # An estimate that is trued up by less than this share of revenue, in all, flatters nothing.
    trivial: float = 0.005


PRIORS = PeriodEndPriors()
