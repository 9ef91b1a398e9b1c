"""Honest businesses that sell goods. Each docstring names what might be mistaken for fraud."""

from .books import Books, after, shift
from .routines import (
    credit_sales,
    purchases,
    staff_and_costs,
    takings,
    warranty,
    zero_balance,
)


def distributor(b: Books) -> None:
    """Discounts, deductions, credit memos, a parent paying for subsidiaries, refunds and supplier rebates."""
    credit_sales(b, shipped=True)
    staff_and_costs(b, 0.45, account="stock")
    warranty(b)
    supplier = b.firm("Mills")
    for month in b.months:
        amount = b.about(b.scale * 0.03)
        b.buy(b.workday(month), supplier, amount, "cogs", 30)
        if month[0].month % 3 == 0:
            b.collect(after(month[-1], 25), supplier, "cogs", amount // 8, "ach", "Volume rebate")
        day, customer, twice = b.workday(month), b.rng.choice(b.customers), b.about(b.scale * 0.01, 0.6)
        b.collect(day, customer, "unapplied", twice, "ach", "Overpayment")
        b.pay(after(day, b.rng.randint(5, 20)), customer, [("unapplied", twice)], "cheque", "Refund")


def wholesaler(b: Books) -> None:
    """Zero-balance accounts for collections and payments, and idle cash placed overnight."""
    master, b.main = b.main, zero_balance(b, "Lockbox")
    credit_sales(b, count=45)
    b.main = master
    staff_and_costs(b, bank=zero_balance(b, "Disbursements"))
    deposit = b.open_bank("Money Market", house=b.lender)
    for day in b.days[::3]:
        amount = b.about(b.scale * 0.3, 0.2, 1000_00)
        b.transfer(day, master, deposit, amount)
        b.collect(shift(day, 1), b.lender, "other", amount // 9000, "ach", "Interest", deposit)
        b.transfer(shift(day, 1), deposit, master, amount + amount // 9000)


def builders_merchant(b: Books) -> None:
    """Counter cash banked alongside account customers' cheques."""
    credit_sales(b, count=45, share=0.4)
    takings(b, 0.6, cash=0.5)
    staff_and_costs(b)


def restaurant(b: Books) -> None:
    """Card payouts net of fees, weekly royalties on sales, tax set-asides and lumps of catering revenue."""
    b.scale //= 2
    takings(b)
    franchisor = b.firm("Franchising")
    for n in range(0, len(b.card_days) - 7, 7):
        week = b.card_days[n : n + 7]
        sales = -sum(line.amount for _, entry, _ in week for line in entry.lines if line.account == "sales")
        b.pay(after(week[-1][1].day, 3), franchisor, [("royalty", sales // 20), ("marketing", sales // 50)])
    for _ in range(5):
        b.collect(
            b.when(0, 1), b.firm("Events"), "sales", b.about(b.scale * 0.12, unit=50_00), memo="Catering"
        )
    staff_and_costs(b, 0.3, 0.28)


def shop(b: Books) -> None:
    """A retailer paid mostly by card, with a few account customers."""
    b.scale //= 2
    takings(b, 0.9, cash=0.1)
    credit_sales(b, 12, 8, 0.15)
    staff_and_costs(b, 0.42, 0.2)


def shop_with_advance(b: Books) -> None:
    """Two merchant cash advances with daily debits, properly booked as debt."""
    shop(b)
    for day in (b.when(0.05, 0.2), b.when(0.5, 0.65)):
        funder, lump, count = b.firm("Funding"), b.about(b.scale * 0.6, unit=5000_00), b.rng.randint(100, 150)
        b.collect(day, funder, "short", lump, memo="Advance")
        for n in range(count):
            day, principal = shift(day, 1), lump * (n + 1) // count - lump * n // count
            b.pay(day, funder, [("short", principal), ("interest", round(lump * 1.36 / count) - principal)])


def car_dealer(b: Books) -> None:
    """A floor plan lends on each car and is repaid on its sale; finance companies pay for buyers."""
    rng, b.scale = b.rng, 160_000_00
    lender, auction, finance = b.firm("Floorplan"), b.firm("Auto Auction"), b.firm("Auto Finance")
    for month in b.months:
        for _ in range(rng.randint(12, 17)):
            day, cost, buyer = b.workday(month), b.about(21_000_00, 0.35, 25_00), b.person()
            b.collect(day, lender, "floor", cost, "ach", "Floor plan advance")
            b.pay(shift(day, 1), auction, [("stock", cost)], "wire", "Vehicle")
            sold, price = after(day, 5 + rng.expovariate(1 / 30)), round(cost * rng.uniform(1.1, 1.3))
            invoice, down = b.invoice(sold, buyer, price, memo="Vehicle"), b.about(price * 0.12, unit=100_00)
            b.adjust(sold, "cogs", "stock", cost, "Vehicle cost")
            b.receive(sold, buyer, [(buyer, invoice, down)])
            b.receive(shift(sold, 3), finance, [(buyer, invoice, price - down)], "ach")
            b.pay(shift(sold, 4), lender, [("floor", cost), ("interest", cost * (sold - day).days // 4500)])
    credit_sales(b, 20, 15, 0.4, "services")
    staff_and_costs(b, 0.15, 0.25)


def cooperative(b: Books) -> None:
    """Members buy supplies and sell crops; some accounts are netted, and patronage is paid yearly."""
    members, mills = [b.firm("Farms") for _ in range(24)], [b.firm("Milling") for _ in range(3)]
    for month in b.months:
        for member in members:
            day, supplies = b.workday(month), b.about(b.scale * 0.028, 0.7)
            crop = b.about(b.scale * (0.12 if month[0].month in (9, 10, 11) else 0.03), 0.6)
            delivered, delivers = b.workday(month), b.rng.random() < 0.5
            if delivers:
                b.sell(after(delivered, 6), b.rng.choice(mills), round(crop * b.rng.uniform(1.02, 1.14)), 14)
            if delivers and crop > supplies and b.rng.random() < 0.4:
                invoice, bill = b.invoice(day, member, supplies), b.bill(delivered, member, crop, "cogs")
                b.pay(
                    after(month[-1], 10), member, [("ap", crop, bill), ("ar", -supplies, invoice)], "cheque"
                )
                continue
            b.sell(day, member, supplies, b.rng.randint(15, 60), "cheque")
            if delivers:
                b.buy(delivered, member, crop, "cogs", 10, "cheque")
    for member in members:
        b.pay(
            after(b.month_ends[11], 45), member, [("draws", b.about(b.scale * 0.01))], "cheque", "Patronage"
        )
    staff_and_costs(b, 0.32, 0.12)


def commodity_trader(b: Books) -> None:
    """Each cargo is bought and sold back to back at a thin margin, among houses that do both."""
    rng, houses = b.rng, [b.firm(b.rng.choice(["Commodities", "Grain", "Metals"])) for _ in range(18)]
    for month in b.months:
        for _ in range(rng.randint(22, 30)):
            seller, buyer = rng.choice(houses[:12]), rng.choice(houses[7:])
            day, tonnes, price = b.workday(month), rng.randint(8, 120) * 25, b.about(b.scale / 900, 0.08)
            if seller != buyer:
                memo, resale = f"{tonnes} t", round(price * rng.gauss(1.022, 0.015))
                b.buy(day, seller, tonnes * price, "cogs", rng.randint(3, 10), "wire", memo)
                b.sell(
                    after(day, rng.randint(0, 3)),
                    buyer,
                    tonnes * resale,
                    rng.randint(4, 15),
                    "wire",
                    memo=memo,
                )
    staff_and_costs(b, 0.2, 0.25, "freight")


def manufacturer(b: Books) -> None:
    """A December peak with January returns, and a credit line cleaned down once a year."""
    season = [0.6, 0.55, 0.7, 0.7, 0.8, 0.9, 0.85, 1.0, 1.25, 1.45, 1.6, 1.7]
    b.demand = [demand * season[month[0].month - 1] for month, demand in zip(b.months, b.demand, strict=True)]
    credit_sales(b, shipped=True)
    staff_and_costs(b, 0.45, account="stock")
    warranty(b)
    owed = 0
    for month in b.months:
        if 4 <= month[0].month <= 10:
            owed += (drawn := b.about(b.scale * 0.15, unit=5000_00))
            b.collect(b.workday(month), b.lender, "line", drawn, "ach", "Line advance")
        if owed:
            b.pay(shift(month[-1], -2), b.lender, [("interest", owed // 160)])
        if month[0].month == 12 and owed:
            b.pay(shift(month[-1], -3), b.lender, [("line", owed)], "wire", "Line payment")
            owed = 0
        for customer in b.rng.sample(b.customers, 5) if month[0].month == 1 else ():
            b.pay(b.workday(month), customer, [("returns", b.about(b.scale * 0.006))], "cheque", "Returns")


def group(b: Books) -> None:
    """Three companies, with monthly recharges and an occasional cheque between them."""
    parent, purse = b.entity, b.main
    credit_sales(b, 25, 30)
    staff_and_costs(b)
    for trade in ("Northern", "Coastal"):
        b.entity = child = b.firm(trade)
        b.main = own = b.open_bank(f"{trade} Operating", "operating")
        credit_sales(b, 12, 12, 0.5)
        purchases(b, 0.25, 5)
        fee = b.about(b.scale * 0.04, unit=100_00)
        for month in b.months:
            end, paid = month[-1], after(month[-1], b.rng.randint(8, 16))
            b.entity = child
            b.adjust(end, "consulting", "parent", fee, "Management charge", parent)
            b.pay(paid, parent, [("parent", fee)], bank=own)
            b.pay(shift(end, -2), "Net Payroll", [("wages", b.about(b.scale * 0.1, 0.04))], bank=own)
            b.entity = parent
            b.adjust(end, "related", "other", fee, "Management charge", child)
            b.collect(paid, child, "related", fee, "ach", bank=purse)
            if b.rng.random() < 0.2:
                day, lent = b.workday(month), b.about(b.scale * 0.1, unit=1000_00)
                b.pay(day, child, [("related", lent)], "cheque", "Intercompany", purse)
                b.entity = child
                b.collect(day, parent, "parent", lent, "cheque", "Intercompany", own)
    b.entity, b.main = parent, purse
