"""What most businesses do: sell, buy, pay staff, borrow and move cash about."""

from collections import Counter, defaultdict
from datetime import date

from .books import Books, Number, after, shift
from .names import words

HABITS = words("prompt, prompt, prompt, monthly, monthly, slow, instalments, discount, deduction, parent")


def credit_sales(b: Books, customers=45, count=55, share=1.0, account="sales", shipped=False) -> None:
    """Invoice `count` times a month. Each customer has a habit of paying."""
    rng, names = b.rng, [b.firm() for _ in range(customers)]
    b.customers += names
    parent, weights = b.firm("Holdings"), [rng.lognormvariate(0, 0.7) for _ in names]
    terms = {
        n: (rng.choice(HABITS), rng.randint(18, 42), rng.choice(["cheque"] * 3 + ["ach"])) for n in names
    }
    runs = defaultdict(list)
    for month, demand in zip(b.months, b.demand, strict=True):
        for name in rng.choices(names, weights, k=round(count * demand)):
            day, amount = b.workday(month), b.about(b.scale * share / count, 0.75)
            invoice = b.invoice(day, name, amount, account)
            if shipped:
                ship(b, day, name, amount, invoice)
            habit, wait, how = terms[name]
            if rng.random() < 0.03:
                returned = round(amount * rng.uniform(0.05, 0.6))
                b.credit(after(day, rng.randint(3, 15)), name, returned, invoice, memo="Credit")
                amount -= returned
            if habit in ("monthly", "parent"):
                run = after(month[-1], wait - 10 if habit == "monthly" else 20)
                payer = (name, how) if habit == "monthly" else (parent, "ach")
                runs[run, *payer].append((name, invoice, amount))
            else:
                settle(b, day, (name, invoice, amount), habit, wait, how)
    for (day, payer, how), credits in runs.items():
        b.receive(after(day, rng.randint(0, 4)), payer, credits, how)


def ship(b: Books, day: date, customer: str, price: int, invoice: Number) -> None:
    """Relieve inventory when goods leave."""
    cost = round(price * b.rng.uniform(0.4, 0.5))
    b.post(
        day, "journal", "Shipment", [("cogs", cost, customer), ("stock", -cost, customer)], invoice, "system"
    )


def settle(b: Books, day: date, debt: tuple, habit: str, wait: int, how: str) -> None:
    """Pay one invoice: late, in parts, less a discount, or short of a disputed sum."""
    rng, (name, invoice, amount) = b.rng, debt
    due = after(day, max(3, rng.gauss(wait, 4)) + (rng.expovariate(1 / 30) if habit == "slow" else 0))
    if habit == "slow" and rng.random() < 0.05:
        b.credit(after(day, 170), name, amount, invoice, "baddebt", "Write-off", b.controller)
    elif habit == "instalments":
        part = amount // rng.choice([2, 3]) // 100_00 * 100_00 or amount // 2
        b.receive(due, name, [(name, invoice, part)], how)
        b.receive(after(due, rng.randint(12, 35)), name, [(name, invoice, amount - part)], how)
    elif habit == "discount":
        b.receive(after(day, rng.randint(8, 12)), name, [debt], how).allowances = [
            ("discounts", amount // 50)
        ]
    elif habit == "deduction" and rng.random() < 0.5:
        short, later = round(amount * rng.uniform(0.02, 0.15)), after(due, rng.randint(15, 50))
        b.receive(due, name, [(name, invoice, amount - short)], how)
        if rng.random() < 0.7:
            b.credit(later, name, short, invoice, memo="Credit")
        else:
            b.receive(later, name, [(name, invoice, short)], how)
    else:
        b.receive(due, name, [debt], how)


def purchases(b: Books, share=0.42, count=20, account="cogs", bank="") -> None:
    """Buy on account, and pay in a weekly run."""
    rng, runs = b.rng, defaultdict(list)
    vendors = [(b.firm(), account, rng.choice(["cheque", "cheque", "ach"])) for _ in range(12)]
    sundry = [(b.firm(), use, "cheque") for use in words("supplies, repairs, marketing, consulting, freight")]
    for month, demand in zip(b.months, b.demand, strict=True):
        orders = [(rng.choice(vendors), share * demand / count) for _ in range(count)]
        for (vendor, use, how), size in orders + [(rng.choice(sundry), 0.006) for _ in range(6)]:
            day, amount = b.workday(month), b.about(b.scale * size, 0.6)
            run = after(day, 28 + (3 - day.weekday()))
            runs[run, vendor, how].append(("ap", amount, b.bill(day, vendor, amount, use)))
    for (day, vendor, how), debits in runs.items():
        b.pay(day, vendor, debits, how, bank=bank)


def takings(b: Books, share=1.0, cash=0.2) -> None:
    """Sell over the counter. Cards pay out net of fees, and sales tax is set aside weekly."""
    rng, processor, rate = b.rng, b.firm("Payments"), b.rng.uniform(0.022, 0.031)
    savings, unsaved = b.open_bank("Tax Savings", house=b.lender), 0
    for month, demand in zip(b.months, b.demand, strict=True):
        owed = 0
        for day in month:
            gross = b.about(
                b.scale * share * demand / 30 * [0.7, 0.8, 0.9, 1, 1.4, 1.5, 1.1][day.weekday()], 0.2
            )
            notes, tax = round(gross * cash * rng.uniform(0.7, 1.3)), round(gross * 0.06)
            fee = round((gross - notes) * rate)
            net = gross - notes - fee
            lines = [(b.main, net, processor), ("cardfees", fee, processor), (b.main, notes)]
            lines += [("sales", tax - gross), ("tax", -tax)]
            entry = b.post(day, "deposit", "Daily sales", lines, user=b.clerks[0])
            b.card_days.append((gross - notes, entry, b.clear(b.main, shift(day, 2), net, "card", processor)))
            b.clear(b.main, shift(day, 1), notes, "cash", batch="till")
            owed, unsaved = owed + tax, unsaved + tax
            if day.weekday() == 0:
                b.transfer(after(day), b.main, savings, unsaved)
                unsaved = 0
        b.pay(after(month[-1], 20), "State Revenue Department", [("tax", owed)], bank=savings)


def payroll(b: Books, share=0.24, separate=True) -> None:
    """Pay staff fortnightly, usually from an account funded for each run."""
    bank, bureau = b.open_bank("Payroll", house=b.lender) if separate else b.main, b.firm("Payroll")
    for day in [day for day in b.days[3:] if day.weekday() == 4 and day.toordinal() // 7 % 2]:
        gross = b.about(b.scale * share * 12 / 26, 0.04)
        tax = round(gross * 0.24)
        if separate:
            b.transfer(shift(day, -2), b.main, bank, gross)
        b.pay(day, bureau, [("wages", gross), ("withheld", -tax)], memo="Payroll", bank=bank)
        b.pay(shift(day, 3), "Treasury Tax Payment", [("withheld", tax)], bank=bank)


def overheads(b: Books) -> None:
    """Standing orders, a term loan, charges booked late, depreciation and reversing accruals."""
    rng, debt = b.rng, b.about(b.scale * 0.8, unit=1000_00)
    b.adjust(b.days[0], "equipment", "loan", debt, "Equipment finance")
    b.adjust(b.days[0], "equipment", "capital", b.scale, "Assets introduced")
    standing = [("rent", "Properties", 0.035), ("insurance", "Mutual", 0.008), ("lease", "Leasing", 0.005)]
    standing += [
        ("software", "Software", 0.002),
        ("software", "Cloud", 0.001),
        ("utilities", "Energy", 0.007),
    ]
    orders = [
        (use, b.firm(trade), b.about(b.scale * size), rng.randrange(25)) for use, trade, size in standing
    ]
    instalment, vans, weekly = debt // 50, b.firm("Fleet"), b.about(b.scale * 0.002)
    for month in b.months:
        for use, vendor, amount, due in orders:
            amount = b.about(amount, 0.15) if use == "utilities" else amount
            b.pay(after(month[due]), vendor, [(use, amount)], "cheque" if use == "rent" else "ach")
        interest, end = round(debt * 0.006), month[-1]
        debt -= instalment - interest
        b.pay(after(month[14]), b.lender, [("loan", instalment - interest), ("interest", interest)])
        charge = b.about(85_00)
        b.clear(b.main, shift(end, -1), -charge, "fee")
        b.adjust(after(end, rng.randint(3, 12)), "charges", b.main, charge, "Bank charges")
        b.adjust(end, "depreciation", "wear", b.scale // 70, "Depreciation")
        for use in ("wages", "utilities", "consulting")[: 3 if end.month % 3 == 0 else 2]:
            amount = b.about(b.scale * (0.05 if use == "wages" else 0.012))
            b.adjust(end, use, "accrued", amount, "Accrual")
            b.adjust(date.fromordinal(end.toordinal() + 1), "accrued", use, amount, "Reverse accrual")
    for day in b.days[:: 5 if rng.random() < 0.5 else 21]:
        b.pay(day, vans, [("lease", weekly)])


def revolver(b: Books) -> None:
    """Draw on a credit line for month-end bills, and repay it as customers pay."""
    for month in b.months:
        amount = b.about(b.scale * 0.3, unit=5000_00)
        b.collect(shift(month[-1], -b.rng.randint(1, 4)), b.lender, "line", amount, "ach", "Line advance")
        repaid = shift(month[-1], b.rng.randint(3, 9))
        b.pay(repaid, b.lender, [("line", amount), ("interest", amount // 400)], memo="Line payment")


def zero_balance(b: Books, purpose: str) -> str:
    """Open an account that the bank sweeps to nil each night."""
    key, master, entity = b.open_bank(purpose, "zero", b.lender), b.main, b.entity

    def sweep() -> None:
        b.entity, moved = entity, Counter()
        for item in b.items:
            if item.bank == key:
                moved[item.day] += item.amount
        for day, net in moved.items():
            b.transfer(day, *((key, master) if net > 0 else (master, key)), abs(net), "sweep")

    b.last_steps.append(sweep)
    return key


def warranty(b: Books) -> None:
    """Provide for claims in step with trade, and pay them from the reserve."""
    repairer = b.firm("Field Service")
    b.adjust(b.days[0], "retained", "reserve", b.scale, "Reserve brought forward")
    for month, demand in zip(b.months, b.demand, strict=True):
        b.adjust(month[-1], "claims", "reserve", round(b.scale * demand * 0.012), "Provision")
        b.pay(b.workday(month), repairer, [("reserve", b.about(b.scale * 0.011, 0.5))], "cheque", "Claims")


def fixed_fees(b: Books, names: list[str], fees: list[int], cash=0.0, how="cheque", spread=4.0) -> None:
    """Bill one of a few fees monthly. Some payers skip a month and catch up, or pay in halves."""
    rng = b.rng
    b.customers += names
    for name in names:
        fee, usual, arrears = rng.choice(fees), rng.expovariate(1 / spread), []
        way = "cash" if rng.random() < cash else rng.choice([how, how, how, "ach"])
        joins = rng.randrange(len(b.months)) if rng.random() < 0.1 else 0
        leaves = rng.randrange(joins, len(b.months)) + 1 if rng.random() < 0.1 else None
        for month in b.months[joins:leaves]:
            invoice = b.invoice(month[0], name, fee, "services", f"{month[0]:%B %Y}")
            day, luck = after(month[0], usual + rng.expovariate(1 / 2)), rng.random()
            if luck < 0.04:
                arrears.append((name, invoice, fee))
                continue
            part = fee // 2 if luck < 0.06 else 0
            b.receive(day, name, [*arrears, (name, invoice, fee - part)], way)
            arrears = [(name, invoice, part)] if part else []


def two_way(b: Books, partners: list[str], bought: float, sold: float, account="cogs") -> None:
    """Buy from and sell to the same parties, in amounts and on days that are unrelated."""
    for month in b.months:
        for partner in partners:
            if b.rng.random() < 0.7:
                b.buy(
                    b.workday(month), partner, b.about(b.scale * bought, 0.7), account, b.rng.randint(15, 40)
                )
            if b.rng.random() < 0.6:
                b.sell(
                    b.workday(month), partner, b.about(b.scale * sold, 0.7), b.rng.randint(15, 45), "cheque"
                )


def staff_and_costs(b: Books, bought=0.42, wages=0.24, account="cogs", bank="") -> None:
    """Suppliers, payroll and overheads, as shares of revenue."""
    if account == "stock":
        b.adjust(b.days[0], "stock", "capital", 3 * b.scale, "Stock introduced")
    purchases(b, bought, account=account, bank=bank)
    payroll(b, wages, separate=b.rng.random() < 0.6)
    overheads(b)
