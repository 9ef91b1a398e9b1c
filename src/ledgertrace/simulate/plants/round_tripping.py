"""Cash goes out as an expense and comes back, less a cut, as revenue."""

import numpy as np

from ledgertrace.books.book import AccountClass
from ledgertrace.simulate.days import workday
from ledgertrace.simulate.plants.host import Host, Planted, planted
from ledgertrace.simulate.plants.planter import CASH_BOOKS, Planter


def plant_round_trips(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Send money to one name and get it back from the same name (`direct`) or from another (`relayed`)."""
    rng, book, bank = host.rng, host.daybook, host.banks[0]
    trips = repeats or int(rng.integers(9, 26))
    customer = host.accomplice(AccountClass.RECEIVABLE, known=0.5)
    supplier = customer if variant == "direct" else host.accomplice(AccountClass.PAYABLE, known=0.3)

    longest_wait = int(rng.integers(3, 12))
    paid = host.schedule(trips, pace=rng.uniform(10, 35), room=2 * longest_wait)
    returned = workday(paid, rng.integers(1, longest_wait + 1, trips))
    sent = host.amounts(host.usual_amount * host.boldness(scale, 1, 4), trips, rng.uniform(0.15, 0.6))
    if rng.random() < 0.2 and sent.min() > 1000:
        sent = sent.round(-2)
    cut = rng.uniform(0.005, 0.04) * (1 + rng.choice([0, 0.3, 0.8]) * rng.uniform(-1, 1, trips))
    back = np.round(sent * (1 - cut), 2)

    expense, revenue = host.usual("advice"), host.usual("services", among=2)
    if rng.random() < 0.7:  # with paperwork: a bill before each payment and an invoice before each receipt
        creditors, debtors = host.usual("suppliers", among=1), host.usual("customers", among=1)
        bills, invoices = host.document_numbers("B", trips), host.document_numbers("INV-", trips)
        billed, invoiced = (
            np.maximum(workday(days, -rng.integers(1, 12, trips)), host.span.first)
            for days in (paid, returned)
        )
        book.post(billed, expense, creditors, sent, "Bill", supplier, reference=bills)
        book.post(paid, creditors, bank, sent, "Payment", supplier, reference=bills)
        book.post(invoiced, debtors, revenue, back, "Invoice", customer, reference=invoices)
        book.post(returned, bank, debtors, back, "Receipt", customer, reference=invoices)
    else:
        book.post(paid, expense, bank, sent, "Payment", supplier)
        book.post(returned, bank, revenue, back, "Receipt", customer)
    days = np.concatenate([paid, returned])
    return planted("round-tripping", variant, (supplier, customer), trips, back.sum(), days)


PLANTER = Planter(plant_round_trips, dict.fromkeys(CASH_BOOKS, ("direct", "relayed")), ladders={})
