"""What lapping is expected to look like. Each value is a judgement about the trade, and has its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LappingPriors:
    """Most set the test's power. The last two describe honest customers."""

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

    # The rest describe a backlog of whole invoices. It is looked for if this share of payments is whole.
    share_whole: float = 0.98
    # A clerk keeps to a handful of accounts. Two that slow down together are a common coincidence.
    usual_victims: int = 6
    fewest_victims: int = 3
    # A victim must pay often to be of use, so a customer's appeal grows as this power of its receipts.
    appeal_of_frequency: float = 1.5
    # Debts that are this many days later than usual are chased, which would expose the clerk.
    longest_backlog: int = 75
    # This share of the victims' receipts pays several invoices that leave the backlog on different days.
    share_in_pieces: float = 0.4
    # This share of them is posted honestly all the same.
    share_left_alone: float = 0.05
    # Catching up after a holiday takes fewer weeks than this.
    fewest_backlog_weeks: int = 3
    # About this share of honest customers gets slower in any year.
    share_slowing: float = 0.15
    # Customers who share this much of their pay days may have one payer.
    share_same_days: float = 0.8


PRIORS = LappingPriors()
