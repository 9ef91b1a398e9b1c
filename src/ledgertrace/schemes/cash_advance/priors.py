"""What a merchant cash advance is expected to look like."""

from dataclasses import dataclass

import numpy as np

from ledgertrace.models.arrays import Floats, Mask


@dataclass(frozen=True)
class AdvancePriors:
    """Each value follows from how advances are sold, and none from any one business."""

    # Funders quote factors of about 1.2 to 1.5, and keep a few per cent of the lump as a fee.
    factor: float = 1.38
    factor_spread: float = 0.085
    # A cheap advance lies below that. A renewal, which pays a fee on the last one's fee, lies above.
    factors: tuple[float, float] = (1.1, 2.0)
    # The shares of advances that end at a usual factor, at another, and unpaid.
    endings: tuple[float, float, float] = (0.8, 0.17, 0.03)
    # Terms run from six weeks to a year and a half, in working days. A longer one is a loan.
    terms: tuple[int, int] = (30, 400)
    # Debits start within a week, seldom after three, and may start before an affiliate passes the lump on.
    first_debit: tuple[tuple[int, int, float], ...] = ((0, 7, 0.8), (8, 21, 0.15), (-5, -1, 0.05))
    # A funder presents a bounced debit again within days, and calls a default after three weeks.
    longest_pause: int = 21
    fewest_debits: int = 6
    # Funders quote the factor to two decimals. It shows as that where no fee came off and nothing was waived.
    quoted_factor: float = 0.3
    # Debits count as daily, weekly, fixed or billed if this share of the days, gaps or amounts are.
    most: float = 0.6
    # Most advances are repaid by a fixed daily debit. The kinds that a book has share the search so.
    kinds: tuple[tuple[str, float], ...] = (
        ("fixed daily", 0.4),
        ("fixed weekly", 0.25),
        ("varying daily", 0.1),
        ("varying weekly", 0.05),
        ("withheld", 0.2),
    )
    # Debits that go on from the books' first days repay a lump that came before them, unless it is renewed.
    from_the_start: float = 0.1
    # A lump is worth several debits, and a renewal is from a tenth of the first lump to ten times it.
    fewest_debits_in_a_lump: int = 4
    renewal: tuple[float, float] = (0.1, 10.0)
    # This share of renewals sets a new debit, which is first taken within two weeks.
    repriced: float = 0.6
    days_to_reprice: int = 14
    # A holdback of less than this is a change in the processor's fee.
    least_share: float = 0.03
    # A funder sends no bills, so its debits pass through payables only if bills are made up for them.
    billed: float = 0.15
    # Most lumps come from the funder, and the rest through an affiliate or unnamed.
    from_funder: float = 0.6
    # A funder mostly debits the account that it paid. That is a sign only where it has few of the receipts.
    same_account: float = 0.7
    small_account: float = 0.2
    # An affiliate passes the lump on for good, where a lender is paid back at least half of what it sent.
    affiliate_repaid: float = 0.1
    # It does so within days of getting it, and keeps back no more than this share.
    passed_on_within: tuple[int, int] = (-14, 0)
    kept_by_affiliate: float = 0.1
    # A share of card payouts is as a rule kept for a funder, but some processors lend themselves.
    from_processor: float = 0.25
    # The sender is a usual payer, one that never sends so much, or one that is hardly seen otherwise.
    sender: tuple[float, float, float] = (0.1, 0.15, 0.75)
    seldom: int = 3  # receipts at most, or in long books one for each term of an advance
    days_between_lumps: int = 150
    outsized: float = 4  # times the payer's middling receipt
    # A lump has an invoice only if one is made up for it.
    invoice: tuple[float, float] = (0.8, 0.2)
    # It is odd if a fee or an old balance came off. If not, it is in hundreds, or has three figures at most.
    rounding: tuple[float, float, float] = (0.4, 0.2, 0.4)

    def lag_density(self, lag: Floats) -> Floats:
        """Give the chance that the first debit comes so many days after the lump."""
        return np.asarray(
            sum([((lag >= a) & (lag <= b)) * share / (b - a + 1) for a, b, share in self.first_debit])
        )

    def size_density(self, factor: Floats, term: Floats, running: Mask, renewed: Mask) -> Floats:
        """Give the density of a lump's logarithm, given the debits.

        `factor` is what was repaid over the lump, and `term` the working days in which the debits would
        repay it at the usual factor. Debits that are still `running` say only what the term would be.
        """

        def even(values: Floats, bounds: tuple[float, float]) -> Floats:
            return np.asarray(((values >= bounds[0]) & (values <= bounds[1])) / np.log(bounds[1] / bounds[0]))

        gap = np.log(np.maximum(factor, 1e-9) / self.factor) / self.factor_spread
        usual = (
            np.exp(-(gap**2) / 2) / (self.factor_spread * np.sqrt(2 * np.pi)) * (factor >= self.factors[0])
        )
        most = np.where(renewed, self.factors[1], self.factor * (1 + 2 * self.factor_spread))
        unpaid = even(term, self.terms) * (factor <= most)
        ended = np.dot(self.endings, [usual, even(factor, self.factors), unpaid * (factor < 1)])
        return np.where(running, unpaid, ended * (term <= self.terms[1]))


PRIORS = AdvancePriors()
