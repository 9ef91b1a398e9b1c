"""Rings and queues as leads: the story in plain words, the hole, and the rows behind them."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, compress

import numpy as np
import polars as pl

from ledgertrace.books.money import CENT, spell
from ledgertrace.schemes.codes import to_date
from ledgertrace.schemes.lapping.arrays import NEVER, Ints
from ledgertrace.schemes.lapping.delays import Queue
from ledgertrace.schemes.lapping.links import Link
from ledgertrace.schemes.lapping.rings import Ring
from ledgertrace.schemes.lapping.settlement import Settlement
from ledgertrace.schemes.ledger import Ledger
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.scheme import Lead, Step
from ledgertrace.schemes.wording import listed, long_date


def ring_lead(ledger: Ledger, book: Settlement, ring: Ring) -> Lead:
    """Explain a hole that was traced from customer to customer."""
    names, payments, links = book.accounts.names, book.accounts.payments, ring.chain.links
    trace = tuple(
        Step(to_date(link.day), names[link.source], names[party], int(payments.amount[piece]))
        for link in links
        for piece, party in zip(link.pieces, link.covered, strict=True)
        if party != link.source
    )
    posted = np.array([payment for link in links for payment in (*link.pieces, link.own) if payment >= 0])
    hole = _deepest_hole(book, links)
    parties = tuple(names[party] for party in sorted(ring.parties))
    summary = (
        f"From {_day(links[0].day)} to {_day(links[-1].day)}, money that one customer seems to have paid was "
        f"posted to another's account {len(links)} times, among {listed(parties)}. In "
        f"{ring.chain.handovers} of these, the account credited had itself just been left short, so the "
        f"shortfall moved on instead of closing. For example, {_example(book, ring)} At its largest, the "
        f"shortfall was about {spell(hole)}."
    )
    return Lead(
        parties=parties,
        p_value=ring.p_value,
        money_p_value=ring.money_p_value,
        amount=hole,
        summary=summary,
        rows=_rows(ledger, book, posted, [invoice for link in links for invoice in link.invoices]),
        pattern=describe(
            [names[link.source] for link in links],
            "Each state is the customer left short, in the order in which the shortfall passed on.",
        ),
        trace=trace,
        cycle=_commonest_cycle(trace),
        facts={
            "Receipts traced to another account": f"{len(links):,}",
            "Times the shortfall passed on": f"{ring.chain.handovers:,}",
            "Total posted to other accounts": spell(sum(step.amount for step in trace)),
            **_clerk(ledger, payments.key[posted]),
        },
    )


def queue_lead(ledger: Ledger, book: Settlement, queue: Queue) -> Lead:
    """Explain customers whose whole invoices began to be settled late together."""
    names, payments = book.accounts.names, book.accounts.payments
    settled, amounts = payments.day[queue.payments], payments.amount[queue.payments]
    days = np.arange(queue.expected[0], settled.max() + 1)
    change = np.bincount(queue.expected - days[0], amounts, len(days) + NEVER)[: len(days)]
    change -= np.bincount(np.maximum(settled - days[0], 0), amounts, len(days))
    hole = max(round(float(np.median(change.cumsum())) / CENT), 0) * CENT
    delay = round(float(np.median(settled - queue.expected)))
    parties = tuple(names[party] for party in sorted(queue.parties))
    summary = (
        f"From about {_day(days[0])} to {_day(days[-1])}, the invoices of {listed(parties)} were settled "
        f"some {delay} days later than at other times. Their delays fit one shared backlog better than any "
        "change in their own habits. This is how lapping looks when only whole invoices show: each invoice "
        f"waits for another customer's money. On a typical day {spell(hole)} was outstanding that their "
        "usual habits would have settled. The evidence is dates alone, so confirm with the customers when "
        "they paid."
    )
    return Lead(
        parties=parties,
        p_value=queue.p_value,
        money_p_value=queue.money_p_value,
        amount=hole,
        summary=summary,
        rows=_rows(ledger, book, queue.payments, []),
        pattern=describe(
            ["longer wait" if longer else "shorter wait" for longer in queue.longer],
            "Each state is whether an invoice waited longer than its customer's others in the period. The "
            "invoices pass from customer to customer, in the order in which payment was expected.",
        ),
        facts={
            "Invoices settled in the period": f"{len(settled):,}",
            "Typical extra delay": f"{delay} days",
            **_clerk(ledger, payments.key[queue.payments]),
        },
    )


def _deepest_hole(book: Settlement, links: list[Link]) -> int:
    """Find the most that was missing at once, taking each shortfall as filled at the first opportunity."""
    payments = book.accounts.payments
    change: Counter[int] = Counter()
    for link in links:
        moved = sum(
            int(payments.amount[piece]) for piece in link.pieces if payments.party[piece] != link.source
        )
        days = payments.day[payments.of(np.array([link.source]))]
        filled = int(days[days > link.day].min(initial=NEVER))
        # While nothing is posted to the invoices themselves, the customer's other payments fill nothing.
        known = book.first_paid[list(link.invoices)]
        change[link.day] += moved
        change[max(filled, min((day for day in known if day < NEVER), default=0))] -= moved
    return max(accumulate(change[day] for day in sorted(change)))


def _example(book: Settlement, ring: Ring) -> str:
    """Spell out the simplest and strongest link that passed the shortfall on."""
    names = book.accounts.names
    link = min(
        compress(ring.chain.links, ring.chain.parent >= 0),
        key=lambda link: (len(link.pieces), len(link.invoices) != 1, -link.strength),
    )
    covered = listed(sorted({names[party] for party in link.covered}))
    opening = f"on {_day(link.day)}, {spell(link.amount)} was posted to {covered}, while {names[link.source]}"
    if link.own < 0:
        return f"{opening} was still waiting to be credited with exactly that sum."
    own = spell(int(book.accounts.payments.amount[link.own]))
    if not link.invoices:
        return f"{opening} was credited with {own}, and with that other sum only later."
    owed = spell(int(book.owed[list(link.invoices)].sum()))
    return f"{opening} was credited with only {own} of the {owed} that it owed."


def _commonest_cycle(trace: Sequence[Step]) -> tuple[str, ...]:
    """Follow the money's commonest step out of each account until it comes back to one."""
    onward: dict[str, str] = {}
    for (source, target), _ in Counter((step.source, step.target) for step in trace).most_common():
        onward.setdefault(source, target)
    longest: list[str] = []
    for start in onward:
        stops = [start]
        while (stop := onward.get(stops[-1])) and stop not in stops:
            stops.append(stop)
        if stop == start:
            longest = max(longest, stops, key=len)
    return tuple(longest)


def _rows(ledger: Ledger, book: Settlement, payments: Ints, invoices: list[int]) -> pl.DataFrame:
    billed = np.array([*invoices, *book.invoice[payments]], dtype=np.int64)
    return ledger.rows(
        [*book.accounts.payments.key[payments], *book.accounts.invoices.key[billed[billed >= 0]]]
    )


def _clerk(ledger: Ledger, keys: Ints) -> dict[str, str]:
    users = Counter(sorted(ledger.rows(keys)["user"].drop_nulls()))
    if not users:
        return {}
    [(user, count)] = users.most_common(1)
    return {"Posted mostly by": f"{user} ({count / users.total():.0%} of the lines)"}


def _day(day: int) -> str:
    return long_date(to_date(day))
