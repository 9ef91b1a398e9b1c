"""Honest businesses that sell services. Each docstring names what might be mistaken for fraud."""

from collections import defaultdict

from .books import Books, after, shift
from .routines import (
    credit_sales,
    fixed_fees,
    revolver,
    staff_and_costs,
    two_way,
)


def property_manager(b: Books) -> None:
    """Equal rents with skipped months, and tenants' deposits moved in and out of trust."""
    base = b.about(1300_00, 0.2, 25_00)
    b.scale = 85 * base
    fixed_fees(b, [b.person() for _ in range(85)], [base, base, base + 150_00, base + 400_00])
    staff_and_costs(b, 0.3, 0.2, "repairs")
    trust = b.open_bank("Security Deposits", "trust")
    for month in b.months:
        for tenant in b.rng.sample(b.customers, 2):
            day = b.workday(month)
            b.collect(day, tenant, "clients", base, "cheque", "Security deposit")
            b.transfer(shift(day, 2), b.main, trust, base)
            leaves = after(day, b.rng.randint(180, 500))
            b.transfer(leaves, trust, b.main, base)
            b.pay(leaves, tenant, [("clients", base)], "cheque", "Deposit refund")


def nursery(b: Books) -> None:
    """Small fees, mostly paid in cash at the desk."""
    fees = [b.about(520_00, 0.35, 5_00) for _ in range(14)]
    b.scale = 90 * sum(fees) // len(fees)
    fixed_fees(b, [b.person() for _ in range(90)], fees, cash=0.7, spread=9)
    staff_and_costs(b, 0.12, 0.5, "supplies")


def dental_practice(b: Books) -> None:
    """Insurers pay for many patients at once, less contractual adjustments; patients pay the rest."""
    rng, b.scale, claims = b.rng, 48_000_00, defaultdict(list)
    insurers = [b.firm("Dental Plan") for _ in range(3)]
    cover = {b.person(): rng.choice([*insurers, ""]) for _ in range(220)}
    b.customers += list(cover)
    for month in b.months:
        for patient in rng.sample(b.customers, 72):
            day, fee = b.workday(month), rng.choice([145, 145, 210, 210, 285, 420, 980, 1350, 2400]) * 100
            invoice, own = b.invoice(day, patient, fee, "services", "Treatment"), fee
            if insurer := cover[patient]:
                own = fee * rng.choice([20, 20, 50]) // 100
                paid = after(day, 21 + (insurers.index(insurer) - day.weekday()) + rng.choice([0, 7, 28]))
                claims[paid, insurer].append((patient, invoice, fee - own))
            wait = rng.choice([0, 0, rng.randint(15, 60)])
            b.receive(after(day, wait), patient, [(patient, invoice, own)], rng.choice(["cash", "cheque"]))
    for (day, insurer), credits in claims.items():
        b.receive(day, insurer, credits, "ach").allowances = [("returns", sum(c[2] for c in credits) // 9)]
    staff_and_costs(b, 0.15, 0.4, "supplies")


def contractor(b: Books) -> None:
    """Progress bills with retainage, unbilled work reversed, and subcontractors who are customers."""
    rng = b.rng
    for n in range(len(b.months)):
        client, held, job = (
            b.firm(rng.choice(["Developments", "Estates"])),
            0,
            b.months[n : n + rng.randint(4, 7)],
        )
        for month in job:
            day, amount = month[-rng.randint(1, 3)], b.about(b.scale * 0.14, 0.4)
            invoice, kept = b.number("INV-", day), amount // 10
            lines = [("ar", amount - kept, client), ("retainage", kept, client), ("sales", -amount, client)]
            b.post(day, "invoice", "Progress billing", lines, invoice)
            b.receive(after(day, rng.randint(25, 50)), client, [(client, invoice, amount - kept)])
            held += kept
        b.collect(after(job[-1][-1], 75), client, "retainage", held, "cheque", "Retainage")
        unbilled, end = b.about(b.scale * 0.15), b.months[n][-1]
        b.adjust(end, "unbilled", "sales", unbilled, "Work in progress")
        b.adjust(after(end, 1), "sales", "unbilled", unbilled, "Reverse work in progress")
    credit_sales(b, 25, 25, 0.35, "services")
    two_way(
        b, [b.firm(trade) for trade in ("Electric", "Plumbing", "Roofing", "Paving")], 0.04, 0.015, "subs"
    )
    staff_and_costs(b, 0.3)
    revolver(b)


def law_firm(b: Books) -> None:
    """Retainers and settlements pass through trust, and earned fees are transferred out."""
    rng, trust = b.rng, b.open_bank("Client Trust", "trust")
    for month in b.months:
        for _ in range(6):
            client, day, settled = b.person(), b.workday(month), rng.random() < 0.35
            held = b.about(b.scale * (0.25 if settled else 0.03), 0.6, 500_00)
            fee, done = (
                round(held * (1 / 3 if settled else rng.uniform(0.6, 1))),
                after(day, rng.randint(7, 45)),
            )
            b.collect(day, client, "clients", held, "cheque", "Settlement" if settled else "Retainer", trust)
            invoice = b.invoice(done, client, fee, "services")
            b.post(done, "journal", "Apply trust", [("clients", fee, client), ("ar", -fee, client, invoice)])
            b.transfer(done, trust, b.main, fee)
            b.pay(done, client, [("clients", held - fee)], "cheque", "Balance of funds", trust)
    credit_sales(b, 35, 35, 0.7, "services")
    staff_and_costs(b, 0.1, 0.5, "consulting")


def software(b: Books) -> None:
    """Equal subscriptions, and yearly deals signed at quarter ends, prepaid and released evenly."""
    b.scale = 110_000_00
    b.adjust(b.days[0], "equipment", "capital", 5 * b.scale, "Assets introduced")
    fixed_fees(b, [b.firm() for _ in range(70)], [499_00, 999_00, 999_00, 2490_00], how="ach", spread=12)
    for n, month in enumerate(b.months):
        for _ in range(3 if month[0].month % 3 == 0 else 1):
            client, monthly = b.firm(), b.about(2200_00, 0.4, 50_00)
            b.sell(
                shift(month[-1], -b.rng.randint(1, 6)), client, monthly * 12, 35, "wire", "deferred", "Annual"
            )
            for later in b.months[n + 1 : n + 13]:
                b.adjust(later[-1], "deferred", "services", monthly, "Revenue recognition", client)
    staff_and_costs(b, 0.15, 0.45, "software")


def agency(b: Books) -> None:
    """Media costs recharged to clients at a steady margin, and a revolver drawn over month ends."""
    rng, clients, media = b.rng, [b.firm() for _ in range(7)], [b.firm("Media") for _ in range(5)]
    for month in b.months:
        for _ in range(9):
            day, cost = b.workday(month), b.about(b.scale * 0.05, 0.7)
            b.buy(day, rng.choice(media), cost, "cogs", rng.randint(20, 35), memo="Media")
            billed = after(day, rng.randint(0, 8))
            b.sell(billed, rng.choice(clients), round(cost * 1.12), rng.randint(20, 50), memo="Media")
    credit_sales(b, 25, 30, 0.6, "services")
    staff_and_costs(b, 0.08, 0.3, "subs")
    revolver(b)


def staffing(b: Books) -> None:
    """A factor advances 85% of each week's invoices, collects them, and remits the rest less a fee."""
    rng, factor, clients = b.rng, b.firm("Capital"), [b.firm() for _ in range(14)]
    for day in b.days[::5]:
        total = 0
        for client in rng.sample(clients, 8):
            amount, paid = b.about(b.scale / 34), after(day, rng.randint(28, 55))
            invoice, lent, fee = b.invoice(day, client, amount, "services"), amount * 85 // 100, amount // 45
            lines = [
                ("factor", lent, factor),
                ("interest", fee, factor),
                (b.main, amount - lent - fee, factor),
            ]
            b.post(paid, "receipt", "Factor remittance", [*lines, ("ar", -amount, client, invoice)])
            b.clear(b.main, paid, amount - lent - fee, "ach", factor)
            total += lent
        b.collect(shift(day, 1), factor, "factor", total, memo="Schedule funding")
    staff_and_costs(b, 0.05, 0.65, "supplies")


def securities_dealer(b: Books) -> None:
    """Bonds bought and sold all year, financed by repos that are booked as debt."""
    rng, dealers = b.rng, [b.firm("Securities") for _ in range(8)]
    b.adjust(b.days[0], "securities", "capital", 12 * b.scale, "Securities introduced")
    for day in b.days[::2]:
        cost, lender = b.about(b.scale * 0.4, 0.6), rng.choice(dealers)
        b.pay(day, rng.choice(dealers), [("securities", cost)], "wire", "Bond purchase")
        sold, buyer, gain = (
            after(day, rng.randint(2, 50)),
            rng.choice(dealers),
            round(cost * rng.gauss(0.01, 0.02)),
        )
        b.collect(sold, buyer, "securities", cost + gain, memo="Bond sale")
        b.adjust(sold, "securities", "other", gain, "Trading result")
        if rng.random() < 0.4:
            lent, term = b.about(b.scale, unit=10_000_00), rng.choice([1, 7, 14, 30])
            b.collect(day, lender, "repo", lent, memo="Repo")
            b.pay(
                after(day, term), lender, [("repo", lent), ("interest", lent * term // 9000)], "wire", "Repo"
            )
    credit_sales(b, 25, 25, 0.8, "services")
    staff_and_costs(b, 0.1, 0.45, "consulting")
