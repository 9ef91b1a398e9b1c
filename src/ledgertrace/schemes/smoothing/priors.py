"""The best record that an honest fund or firm is assumed to have, and why."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SmoothingPriors:
    """These assumptions are the null. A finding's p-value is as good as they are."""

    # What deposits have paid a year in the main currencies. A money-market fund in the file may raise it.
    riskless: float = 0.03
    # The yearly Sharpe ratio that an honest fund keeps up: twice that of the stock market.
    best_sharpe: float = 1.0
    # A record shorter than a business cycle of this many years may miss its bad times, and so do better.
    cycle: float = 6.0
    # Over so many calm years, honest market-neutral funds have done this well.
    calm_years: float = 3.0
    best_sharpe_of_a_spell: float = 3.5
    # A money-market fund earns no more than this a year, and varies no more than this.
    cash_return: float = 0.07
    cash_volatility: float = 0.01
    # Interest rates carry this much of each period into the next, and appraised prices this much.
    rate_persistence: float = 0.8
    stale_persistence: float = 0.5
    # No estimate goes above this, since near 1 it would excuse any record.
    most_persistence: float = 0.95
    # A fund that is appraised by the quarter moves this many times as much in that month as in the others.
    revalued: float = 4.0
    # Rent and appraised growth come to no more than this a year.
    property_return: float = 0.1
    # A seller of options or insurance now and then loses this many of its ordinary swings at once.
    large_loss: float = 4.0
    # Its crash is this many times its best rise, or comes in this share of the market's worst periods.
    lopsided: float = 1.5
    worst: float = 0.05
    # So many other funds in the file show what the times allowed, and may raise the best Sharpe ratio.
    fewest_peers: int = 5
    # A fund whose usual gain is this many of its swings seldom comes near zero.
    far_from_zero: float = 1.2
    # A record has turned steady if its earlier swings were this many times as large.
    calmed: float = 3.0
    # The share of the losses due that a false record still shows. The evidence is averaged over these.
    shown: tuple[float, ...] = (0.03, 0.15, 0.4)
    # Honest accruals even out cash flow, so profit may vary by as little as this share of it.
    steadiest_profit: float = 1 / 3
    # Managed profit varies by these shares of it.
    managed_profit: tuple[float, ...] = (0.1, 0.03, 0.01)
    # Two years of quarters is the least that shows how much a firm's results swing.
    fewest_results: int = 8
    # Results have their shocks, so their changes follow Student's t with this many degrees of freedom.
    tails: int = 4
    # A reserve is what steadies profit if, without it, profit would swing this many times as much.
    least_damping: float = 2.0


PRIORS = SmoothingPriors()
