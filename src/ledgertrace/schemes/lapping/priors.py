"""What lapping is expected to look like. These set the test's power, and never its false-alarm rate."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LappingPriors:
    """Each value with its reason."""

    # A clerk covers a hole before the customer is chased, so the next credit to it is usually a cover.
    # The n-th one is a cover with this chance divided by n squared.
    next_is_cover: float = 0.75
    # Statements go out monthly, so a hole is covered within this many days if it can be.
    days_to_cover: int = 30
    # One cheque pays up to this many invoices that are left wholly unposted.
    invoices_a_receipt: int = 4
    # One cheque is spread over up to this many lines of other customers.
    covers_a_receipt: int = 3
    # One sum that goes to a wrong account and back is a misposting. Lapping passes it on.
    fewest_links: int = 4
    # A customer's cheque numbers may skip this many of their usual steps, as when it misses months.
    skipped_steps: int = 20
    # The slowest honest habit is to bank, or to post, once a week.
    banking_days: int = 7
    # A holiday or an illness holds up the banking for fewer weeks than this.
    fewest_weeks: int = 6


PRIORS = LappingPriors()
