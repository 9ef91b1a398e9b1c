"""Sales made just before a reporting date that later come back, or that are held and paid for late."""

import numpy as np
import polars as pl

from ledgertrace.books.book import distinct
from ledgertrace.flows.calendar import active_days
from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.lines import Lines, Posting
from ledgertrace.matching.matcher import candidates, column, count
from ledgertrace.matching.settlement import COLLECTION_DAYS, NONE, settlement
from ledgertrace.models.arrays import Floats, Ints, Mask, look_up
from ledgertrace.models.groups import Columns, group_medians, group_numbers, group_sums, rows
from ledgertrace.schemes.open_lines import open_lines
from ledgertrace.schemes.period_end.invoices import UNTIED, credit_notes, sales_invoices, tied_credits
from ledgertrace.schemes.period_end.priors import PRIORS
from ledgertrace.schemes.period_end.schedule import Entries, balance_of, journal_lead
from ledgertrace.schemes.period_end.timing import Factor, TimingVerdict, outsize, weigh, windows
from ledgertrace.schemes.scheme import Lead

_NEVER = 2**30  # a day after all others


def find_reversed_sales(ledger: Ledger) -> list[Lead]:
    """Find customers whose returned or cancelled sales were those made just before reporting dates."""
    sales, notes = sales_invoices(ledger), credit_notes(ledger)
    waits = notes["date"] - sales["date"][notes["sale"]]
    # An invoice that is cancelled and issued again at once was only corrected.
    alike = count(notes, sales, days=(-1, PRIORS.leg_days), ratio=PRIORS.same_sum, on=["customer"])
    is_reissued = alike > np.where(waits <= 1, 1, 0)  # a sale of the day before is itself among those
    notes = rows(notes, (waits <= PRIORS.longest_return) & ~is_reissued)
    credited, own = np.unique(notes["sale"], return_inverse=True)
    last_note = np.full(len(credited), NONE)
    np.maximum.at(last_note, own, notes["date"])
    is_back = group_sums(own, notes["amount"]) >= PRIORS.least_returned * sales["amount"][credited]
    if len(credited):  # a late fee that is charged each month end, and then waived, flatters nothing
        is_back &= sales["amount"][credited] >= PRIORS.trifling_sale * np.median(sales["amount"])
    marked, is_loose = credited[is_back], np.bincount(own, notes["loose"])[is_back] > 0
    every, days = windows(ledger), sales["date"][marked]
    hits = every.holds(days) & (every.left(days) < last_note[is_back] - days)
    # A loose tie looks back one quarter, so it cannot tell a year end from any other quarter end.
    least = (every.widths[:, None] + 1) / PRIORS.longest_return * is_loose
    what = "sales that were later credited"
    if not (verdict := _weigh(ledger, marked, hits, least, [], what, _with_cancelled_sales(ledger))):
        return []
    later = {"reversal": notes}
    return [_lead(ledger, "sales-reversed", verdict, "reversed sale", marked[verdict.taken], later)]


def _with_cancelled_sales(ledger: Ledger) -> int:
    """Count the customers of sales that were reversed on a later day, in time to be set aside as slips.

    The slips that are left all cross a month end, and would look timed if these were forgotten.
    """
    if ledger.cancelled.is_empty():
        return 0
    accounts = Lines(ledger, sales_invoices(ledger)["id"]).column("account")
    billed = ledger.cancelled.filter(pl.col("account").is_in(distinct(accounts).to_list()))
    is_sale = (pl.col("amount") > 0) & (pl.col("date") < pl.max("date").over("group"))
    return billed.filter(is_sale)["party"].n_unique()


def find_held_sales(ledger: Ledger) -> list[Lead]:
    """Find sales just before reporting dates that were paid for, or costed, far later than usual."""
    sales = sales_invoices(ledger)
    if not (is_named := sales["party"] >= 0).any():
        return []
    payments, costs, notes = tied_credits(ledger, "payment"), _costs(ledger, sales), credit_notes(ledger)
    payments, loose = rows(payments, payments["sale"] >= 0), rows(payments, payments["sale"] == UNTIED)
    is_late = _is_late(ledger, sales, payments, loose) & is_named
    costed = np.full(len(is_named), _NEVER)
    np.minimum.at(costed, costs["sale"], costs["date"])
    on_time = costed - sales["date"] <= PRIORS.cost_days
    # A late cost means nothing in a firm that does not cost its sales as it makes them.
    is_deferred = ~on_time & (costed < _NEVER) & (on_time[is_named].mean() >= PRIORS.habit)
    is_marked = (is_late | is_deferred) & is_named
    is_return = notes["amount"] >= PRIORS.least_returned * sales["amount"][notes["sale"]]
    is_marked[notes["sale"][is_return]] = False
    if not len(marked := np.flatnonzero(is_marked)):
        return []
    hits = windows(ledger).holds(sales["date"][marked])
    factors = _both_signs(ledger, marked, is_late, on_time)
    what = "sales that were paid for or costed far later than usual"
    if not (verdict := _weigh(ledger, marked, hits, np.zeros(1), factors, what)):
        return []
    later = {"cost of goods": costs, "late payment": payments}
    return [_lead(ledger, "bill-and-hold", verdict, "held sale", marked[verdict.taken], later)]


def _both_signs(ledger: Ledger, marked: Ints, is_late: Mask, is_costed: Mask) -> list[Factor]:
    """Weigh a sale's being both paid late and not costed at once, if the book has that seldom enough.

    One of the two signs marks the sale, and the rarer that the other sign is, the more it adds.
    """
    sales = sales_invoices(ledger)
    is_named = sales["party"] >= 0
    is_other = is_named.copy()
    is_other[marked] = False
    others, at_a_close = (
        is_costed[is_other],
        is_costed[is_other & windows(ledger).near_a_close(sales["date"])],
    )
    uncosted_shares = (((~each).sum() + 1) / (len(each) + 1) for each in (others, at_a_close))
    chance = max(*uncosted_shares, is_late[marked].sum() / is_named.sum())
    if chance >= 1 - PRIORS.habit:
        return []
    has_both = (is_late & ~is_costed)[marked]

    def uncosted(taken: Mask) -> str:
        return (
            f"{(has_both & taken).sum()} of them were both paid late and booked with no cost of "
            f"goods, where {others.mean():.0%} of other sales are costed at once."
        )

    return [Factor("No cost of goods at the sale", "linked-items", 0.5 + 0.5 * has_both / chance, uncosted)]


def _is_late(ledger: Ledger, sales: Columns, payments: Columns, loose: Columns) -> Mask:
    """Mark the sales that were paid far later than the customer's habit, or are long overdue."""
    size, sale = len(sales["id"]), payments["sale"]
    paid = group_sums(sale, payments["amount"], size)
    # A sale that was not settled whole counts as paid on the day of its largest payment.
    largest, paid_on = np.zeros(size, np.int64), np.full(size, _NEVER)
    np.maximum.at(largest, sale, payments["amount"])
    np.minimum.at(paid_on, sale, np.where(payments["amount"] == largest[sale], payments["date"], _NEVER))
    is_settled = sales["settled"] != NONE
    is_known = (is_settled | (2 * paid >= sales["amount"])) & (sales["party"] >= 0)
    if not is_known.any():
        return np.zeros(size, np.bool_)
    paid_on = np.where(is_settled, sales["settled"], paid_on)
    waits = np.where(is_known, paid_on, active_days(ledger)[1]) - sales["date"]
    customers = group_numbers(sales["customer"])
    known = np.bincount(customers[is_known], minlength=customers.max() + 1)
    own_habits = group_medians(customers[is_known], waits[is_known], len(known))
    habits = np.where(known >= PRIORS.fewest_for_habit, own_habits, np.median(waits[is_known]))
    # A sale with no payment tied to it is unpaid only if the customer's payments can mostly be tied.
    is_open = (paid == 0) & (known >= PRIORS.habit * np.bincount(customers))[customers]
    limits = habits + np.maximum(habits * PRIORS.late_share, PRIORS.late_days)
    limits = np.maximum(limits, PRIORS.ordinary_terms)[customers]
    # Nor is it unpaid if a payment that fits no sale could be for it, less a deduction, and came in time.
    unpaid = np.flatnonzero(is_open & ~is_known & (waits > limits))
    pairs = candidates(rows(sales, unpaid), loose, days=(0, COLLECTION_DAYS), ratio=(0.5, 1), on=["customer"])
    fitted = unpaid[column(pairs, "left")]
    is_open[fitted[column(pairs, "lag") <= limits[fitted]]] = False
    return np.asarray((is_known | is_open) & (waits > limits))


def _costs(ledger: Ledger, sales: Columns) -> Columns:
    """Tie the goods that left stock to their sales: by entry, by invoice number, or by customer and day."""
    lines = open_lines(ledger, Posting(["expense"], sign=1))
    sale_of = np.full(len(ledger.movements), -1, np.int32)
    sale_of[Lines(ledger, sales["id"]).column("entry").to_numpy()[::-1]] = np.arange(len(sales["id"]))[::-1]
    sale = sale_of[lines.column("entry").to_numpy()]
    if len(rest := np.flatnonzero((sale < 0) & lines.are(Posting(contras=["inventory"])))):
        sale[rest] = _sales_of_shipments(lines[rest], sales)
    lines = lines[sale >= 0]
    return {"id": lines.ids, "date": lines.date.astype(np.int64), "sale": sale[sale >= 0]}


def _sales_of_shipments(shipped: Lines, sales: Columns) -> Ints:
    """Give the sale with each shipment's invoice number, or else with its customer and day, or else -1."""
    # With one amount for all, the matcher goes by party and date alone.
    shipments = shipped.items() | {"amount": np.ones(len(shipped), np.int64)}
    billed = sales | {"amount": np.ones(len(sales["id"]), np.int64)}
    pairs = candidates(shipments, billed, days=(0, 0), on=["party"], nearest=1)
    sale = np.full(len(shipped), -1)
    sale[column(pairs, "left")] = column(pairs, "right")
    sale[shipped.party < 0] = -1
    if (numbers := shipped.column("reference")).count():
        invoices = settlement(shipped.ledger).invoices["reference"].gather(sales["invoice"])
        named = invoices.to_frame().with_row_index("sale").filter(invoices.is_in(numbers.implode()))
        found = (
            numbers.to_frame()
            .with_row_index("line")
            .join(named.unique("reference", keep="none"), "reference")
        )
        sale[column(found, "line")] = column(found, "sale")
    return sale


def _weigh(
    ledger: Ledger, marked: Ints, hits: Mask, least: Floats, factors: list[Factor], what: str, unseen: int = 0
) -> TimingVerdict | None:
    """Test marked sales against the same customers' other sales, and against the whole book's."""
    if not hits.any():
        return None
    every, sales = windows(ledger), sales_invoices(ledger)
    customers, days, amounts = group_numbers(sales["customer"]), sales["date"], sales["amount"]
    is_other = np.ones(len(days), np.bool_)
    is_other[marked] = False
    subjects, own = np.unique(customers[marked], return_inverse=True)
    subject_of = np.full(customers.max() + 1, -1)
    subject_of[subjects] = np.arange(len(subjects))
    # A recent sale that is still open may yet be marked, so it shows nothing of its customer's honest habit.
    is_pending = (sales["settled"] == NONE) & (days > active_days(ledger)[1] - PRIORS.longest_return)
    theirs = np.flatnonzero(is_other & ~is_pending & (subject_of >= 0)[customers])
    whose, size = subject_of[customers[theirs]], len(subjects)
    # A customer who buys heavily at the close will return, or be slow with, a few of those orders too.
    pushed = every.counts(days[marked], own, size, amounts[marked])
    billed = pushed + every.counts(days[theirs], whose, size, amounts[theirs])
    hits = hits & (pushed >= PRIORS.least_of_the_close * billed)[:, own]
    usual = every.share(days[is_other])
    rates = (every.counts(days[theirs], whose, size) + usual) / (np.bincount(whose, minlength=size) + 1)
    chances = np.maximum(np.maximum(rates, usual)[:, own], least)
    larger = _larger_than_usual(ledger, customers, is_other)
    return weigh(ledger, own, days[marked], hits, chances, [larger, *factors], what, unseen)


def _larger_than_usual(ledger: Ledger, customers: Ints, is_other: Mask) -> Factor:
    """Rank each marked sale's size, over its customer's usual one, among other sales and those at a close."""
    sales = sales_invoices(ledger)
    logs = np.log(sales["amount"])
    typical = (np.bincount(customers, logs * is_other) + logs.mean()) / (np.bincount(customers, is_other) + 1)
    sizes = logs - typical[customers]
    marked, at_a_close = sizes[~is_other], is_other & windows(ledger).near_a_close(sales["date"])
    odds = np.minimum(outsize(marked, np.sort(sizes[is_other])), outsize(marked, np.sort(sizes[at_a_close])))

    def sized(taken: Mask) -> str:
        return f"They were typically {np.exp(np.median(marked[taken])):.1f} times the customer's usual sale."

    return Factor("Larger than the same customers' other sales", "behaviour", odds, sized)


def _lead(
    ledger: Ledger, form: str, verdict: TimingVerdict, role: str, taken: Ints, later: dict[str, Columns]
) -> Lead:
    """Give the sales that were taken, with those of some `later` lines, by role, that belong to them."""
    sales = rows(sales_invoices(ledger), taken)
    billed = Lines(ledger, sales["id"])
    balance, keys = balance_of(billed), ["entry", "account", "party", "reference"]
    # An invoice may be posted in several lines.
    lines, heads = (
        ledger.movements[["id", "date", *keys]][ids] for ids in (balance.ids[balance.amount > 0], billed.ids)
    )
    lines = lines.join(heads, on=keys, how="semi", nulls_equal=True)
    entries = [Entries(role, integers(lines["id"]), integers(lines["date"]))]
    for name, table in later.items():
        at, is_own = look_up(taken, table["sale"])
        entries.append(Entries(name, table["id"][is_own], sales["date"][at[is_own]]))
    return journal_lead(form, verdict, entries, balance, "Owed by the customers")
