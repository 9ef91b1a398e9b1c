"""What honest businesses do, including everything that resembles a fraud."""

import math

from .books import ACCRUED, AR, BANK, COGS, INTEREST, SALES, SECOND, SERVICES, STOCK, THIRD, weekday


def season(b, day, swing):
    """Return the seasonal level of trade, which peaks at the year's end."""
    return 1 + swing * math.cos((day - b.start + 12) * math.tau / 365)


def credit_sales(b, size=300_000, count=42, people=False, swing=0.15, cash=0.0, deductions=0.03):
    """Invoice customers who pay promptly, slowly, by instalments, short, or several at once."""
    for n in range(count):
        name, lag = b.person() if people else b.firm(), b.rng.randint(12, 48)
        b.customers.append(name)
        method = "CASH" if b.rng.random() < cash else b.rng.choice(("CHECK",) * 3 + ("ACH",))
        usual, gap, due = b.about(size, 0.5), b.rng.randint(20, 58), {}
        for day in b.days(gap // 4 + 1, gap):
            amount = b.about(usual * season(b, day, swing), 0.45)
            doc, luck = b.invoice(day, name, amount), b.rng.random()
            distress = (day - b.start) // 7 if n % 19 == 5 else 0
            paid = b.after(day + distress, lag - 6, lag + 9)
            paid += (n % 5 - (paid - 1)) % 7 if n % 3 == 0 else 0
            if luck < deductions:
                cut = int(amount * b.rng.choice((0.02, 0.02, b.rng.uniform(0.03, 0.2))))
                amount -= cut
                b.post(b.after(paid, 0, 20), "4900 Returns and Allowances", AR, cut, name, doc, "Credit Memo")
            elif luck > 0.96 or (distress > 40 and luck > 0.5):
                part = amount // 2000 * 1000 or amount // 2
                due.setdefault(b.after(paid, 10, 35), []).append((name, amount - part, doc))
                amount = part
            due.setdefault(paid, []).append((name, amount, doc))
        for day in sorted(due):
            b.receive(day, name, due[day], method)


def fixed_fees(b):
    """Bill members one of two fees each month; some freeze a month or pay two together."""
    for _ in range(75):
        name, fee, lag = b.person(), b.rng.choice((18_900, 18_900, 24_900)), b.rng.randint(1, 20)
        b.customers.append(name)
        owed = []
        for first, _ in b.months:
            if b.rng.random() > 0.06:
                owed.append((name, fee, b.invoice(first, name, fee, "4010 Membership Dues")))
                if b.rng.random() > 0.05:
                    b.receive(b.after(first, lag, lag + 5), name, owed)
                    owed = []


def third_party_payers(b, insurers=True):
    """Have insurers pay for many patients, or parents for their subsidiaries, in one remittance."""
    for _ in range(2):
        payer = b.firm("Pet Insurance" if insurers else "Holdings")
        names = [b.person() if insurers else b.firm() for _ in range(25 if insurers else 4)]
        for day in b.days(12, 22):
            claims = []
            for name in sorted(b.rng.sample(names, b.rng.randint(2, 7 if insurers else 4))):
                amount = b.about(110_000 if insurers else 300_000, 0.6)
                doc = b.invoice(b.after(day, 0, 9), name, amount)
                covered = int(amount * 0.8) if insurers else amount
                claims.append((name, covered, doc))
                if insurers:
                    b.receive(b.after(day, 12, 55), name, [(name, amount - covered, doc)])
            b.receive(b.after(day, 28, 38), payer, claims, "ACH")


def takings(b, cards=300_000, cash=60_000, swing=0.15):
    """Ring up daily card and cash sales."""
    for day in range(b.start, b.end + 1):
        level = season(b, day, swing) * (1.25 if day % 7 in (5, 6) else 0.9)
        b.cards.append((day, b.about(cards * level, 0.22)))
        if cash and day == weekday(day):
            b.receive(day, "", [("", b.about(cash * level), "Till")], "CASH", SALES)


def giving(b):
    """Receive weekly collections, regular gifts and occasional grants."""
    b.surplus = ("1700 Endowment Investments", b.firm("Trust"))
    for _ in range(45):
        name, gift = b.person(), b.rng.choice((10_000, 25_000, 50_000, 100_000))
        for day in b.days(21, 40):
            b.receive(day, name, [(name, gift, "Pledge")], account="4100 Contributions")
    for day in b.days(7, 7):
        b.receive(day, "", [("", b.about(400_000), "Plate")], "CASH", "4100 Contributions")
    for day in b.days(90, 200):
        b.take(day, "4200 Grants", b.rng.randint(2, 8) * 500_000, b.firm("Foundation"))


def overheads(b):
    """Pay suppliers in weekly runs, and payroll, rent, a lease and a loan; accrue and reverse."""
    earned = sum(-v for e in b.entries for a, v, _ in e.lines if a[0] == "4")
    earned += sum(g for _, g in b.cards) + sum(r.banked for r in b.receipts if r.account != AR)
    b.monthly = m = earned // len(b.months)
    accounts = [COGS] * 7 + [SERVICES, "6310 Repairs", "6320 Advertising", "6330 Supplies"] * 2
    for account in accounts:
        name, how = b.firm(), b.rng.choice(("CHECK", "CHECK", "ACH DEBIT"))
        b.vendors.append(name)
        for day in b.days(8, 36):
            amount = b.about(m * (0.033 if account == COGS else 0.008), 0.55)
            due = day + b.rng.randint(15, 32)
            b.bill(day, name, amount, account, due + (4 - due) % 7, how)
    payroll, landlord, lessor, power = (b.firm(x) for x in ("Payroll", "Properties", "Leasing", "Energy"))
    payrolls = [(day, b.about(m * 0.13, 0.05)) for day in b.days(14, 14)]
    for day, gross in payrolls:
        b.pay(day, "6000 Wages", gross, payroll, "Payroll", bank=b.payroll_bank)
        b.pay(day + 3, "6010 Payroll Taxes", int(gross * 0.0865), "US Treasury", "941 deposit")
        if b.payroll_bank != BANK:
            b.transfer(day, BANK, b.payroll_bank, gross, "ZBA TRANSFER")
    for day in b.days(7, 7):
        b.pay(day, "6110 Equipment Lease", m // 400, lessor)
    b.post(b.start, "1500 Equipment", "2700 Term Loan", m, "", "Opening balances")
    for n, (first, last) in enumerate(b.months):
        b.pay(first, "6100 Rent", m // 200_000 * 10_000, landlord, "Rent", "CHECK")
        b.pay(b.after(first, 9, 13), "6120 Utilities", b.about(m * 0.012, 0.2), power)
        b.post(last, "6800 Depreciation", "1590 Accumulated Depreciation", m // 40)
        due, interest = m // 50, int(m * 0.006 * (1 - n / 70))
        lines = [("2700 Term Loan", due - interest), (INTEREST, interest), (BANK, -due)]
        b.entry(weekday(first + 14), "Expense", "Loan payment", [(*x, "First Valley Bank") for x in lines])
        b.clear(first + 14, -due, "LOAN PMT FIRST VALLEY")
        accrual = b.about(m * 0.06)
        b.post(last, "6000 Wages", ACCRUED, accrual, memo="Month-end accrual")
        b.post(last + 1, ACCRUED, "6000 Wages", accrual, memo="Reverse accrual")


def factoring(b):
    """Draw on a factor against invoices, as debt, and settle as they are collected."""
    factor, debt = b.firm("Freight Capital"), "2400 Due to Factor"
    for day in b.days(5, 9):
        amount, customer = b.about(b.monthly * 0.08), b.rng.choice(b.customers)
        doc, advance, fee = b.invoice(day, customer, amount), int(amount * 0.9), int(amount * 0.03)
        b.take(day + 1, debt, advance, factor, f"Advance {doc}", "WIRE IN")
        paid, rest = b.after(day, 28, 50), amount - advance - fee
        lines = [(debt, advance, factor), ("7010 Factoring Fees", fee, factor), (BANK, rest, factor)]
        b.entry(paid, "Deposit", f"Reserve release {doc}", [*lines, (AR, -amount, customer)])
        b.clear(paid, rest, f"ACH CREDIT {factor[:18]}")


def floor_plan(b):
    """Stock machines on a lender's credit, and pay each off when it is sold."""
    lender, debt = b.firm("Equipment Finance"), "2410 Floor Plan Payable"
    for day in b.days(8, 20):
        cost, sold, buyer = b.about(4_500_000), b.after(day, 25, 130), b.rng.choice(b.customers)
        b.post(day, STOCK, debt, cost, lender, "Unit floored")
        price = int(cost * b.rng.uniform(1.08, 1.2))
        b.take(sold + 2, AR, price, buyer, b.invoice(sold, buyer, price), "WIRE IN")
        b.post(sold, COGS, STOCK, cost)
        b.pay(b.after(sold, 4, 7), debt, cost, lender, "Unit payoff")
        b.pay(b.after(sold, 8, 20), INTEREST, cost * (sold - day) // 5000, lender)


def royalties(b):
    """Pay a franchisor its share of each week's sales."""
    name = b.firm("Franchising")
    for n in range(0, len(b.cards) - 7, 7):
        sales = sum(g for _, g in b.cards[n : n + 7])
        b.pay(b.start + n + 9, "6500 Royalties", int(sales * 0.06), name)
        b.pay(b.start + n + 9, "6320 Advertising", int(sales * 0.02), name)


def two_way(b, members=8):
    """Buy from some customers, in amounts unrelated to what they buy."""
    for name in b.customers[:members]:
        for day in b.days(20, 90):
            amount = b.about(b.monthly * 0.015, 0.8)
            b.bill(day, name, amount, paid=b.after(day, 3, 25))
            if b.rng.random() < 0.12:
                b.take(b.after(day, 30, 60), COGS, amount // 10, name, "Refund")


def recharges(b, margin=(0.1, 0.1)):
    """Buy for a client's job and bill that client at a margin."""
    suppliers = [b.firm() for _ in range(5)]
    for day in b.days(4, 14):
        cost, client = b.about(b.monthly * 0.04, 0.6), b.rng.choice(b.customers[:12])
        b.bill(day, b.rng.choice(suppliers), cost, "5100 Job Costs", b.after(day, 5, 30))
        price = int(cost * (1 + b.rng.uniform(*margin)))
        doc = b.invoice(b.after(day, 0, 8), client, price, "4050 Billable Costs")
        b.receive(b.after(day, 14, 45), client, [(client, price, doc)])


def progress_bills(b):
    """Bill projects at each month's end, less retainage, and accrue unbilled work each quarter."""
    for n in range(0, len(b.months), 2):
        client, held = b.firm("Development"), 0
        for _, last in b.months[n : n + 6]:
            amount = b.about(b.monthly * 0.1)
            doc, keep = b.invoice(last, client, amount, memo="Progress billing"), amount // 10
            b.post(last, "1210 Retainage Receivable", AR, keep, client, doc)
            b.receive(b.after(last, 25, 55), client, [(client, amount - keep, doc)])
            held += keep
        b.take(b.after(last, 60, 90), "1210 Retainage Receivable", held, client)
    for last in b.quarters:
        amount = b.about(b.monthly * 0.15)
        b.post(last, "1220 Unbilled Work", SALES, amount, memo="WIP")
        b.post(last + 1, SALES, "1220 Unbilled Work", amount, memo="Reverse WIP")


def sweeps(b):
    """Sweep a collection account to zero daily, and place spare cash overnight."""
    zba, deposit = "1050 Collections ZBA", "1060 Overnight Investment"
    for day in b.days(1, 3):
        amount = b.about(b.monthly * 0.015, 0.6)
        b.take(day, "4300 Rental Income", amount, b.rng.choice(b.customers), bank=zba)
        b.transfer(day, zba, BANK, amount, "ZBA TRANSFER")
    for day in b.days(3, 9):
        amount = b.about(b.monthly * 0.1) // 100_000 * 100_000
        b.transfer(day, BANK, deposit, amount, "SWEEP")
        b.take(day + 1, "4800 Interest Income", amount // 9000, "", how="INTEREST", bank=deposit)
        b.transfer(day + 1, deposit, BANK, amount + amount // 9000, "SWEEP")


def revolver(b, clean_down=False):
    """Draw a credit line over month ends, or carry it and rest it once a year."""
    line, bank = "2500 Line of Credit", "First Valley Bank"
    for _, last in b.months[::12] if clean_down else b.months:
        amount = b.about(b.monthly * 0.3) // 100_000 * 100_000
        repaid = b.after(last, 305, 320) if clean_down else b.after(last, 5, 12)
        b.take(last - b.rng.randint(3, 6), line, amount, bank, "Draw", "LOC ADVANCE")
        b.pay(repaid, line, amount, bank, "Paydown", "LOC PAYMENT")
        b.pay(repaid, INTEREST, amount * (repaid - last + 4) // 4500, bank, how="LOC INTEREST")


def set_asides(b):
    """Save weekly for tax, bring it back to pay each quarter, and settle with a sister firm."""
    saved, sister = 0, b.firm("Management")
    for n, day in enumerate(b.days(7, 7), 1):
        amount = b.about(b.monthly * 0.008)
        b.transfer(day, BANK, "1070 Tax Savings", amount)
        saved += amount
        if n % 13 == 0:
            b.transfer(day + 1, "1070 Tax Savings", BANK, saved)
            b.pay(day + 4, "8000 Income Taxes", saved, "US Treasury")
            saved = 0
    for _, last in b.months:
        amount = b.about(b.monthly * 0.03, 0.1)
        b.post(last, "1400 Due from Affiliate", "6000 Wages", amount, sister, "Shared staff")
        b.receive(b.after(last, 8, 25), sister, [(sister, amount, "")], account="1400 Due from Affiliate")


def escrow(b):
    """Hold buyers' money in trust, pay it to sellers, and transfer only the fee."""
    trust, owed = "1080 Escrow Trust", "2600 Funds Held in Trust"
    for day in b.days(7, 15):
        amount, fee, closing = b.about(24_000_000, 0.5), b.about(190_000), b.after(day, 2, 12)
        memo = "File " + b.number("file")
        b.take(day, owed, amount, b.person(), memo, "WIRE IN", trust)
        b.pay(closing, owed, amount - fee, b.person(), memo, "WIRE OUT", trust)
        b.post(closing, owed, SALES, fee, memo=memo)
        b.transfer(closing + 1, trust, BANK, fee)


def disclosed_advance(b):
    """Take a merchant advance and book it as the debt that it is."""
    funder, debt = b.firm("Funding"), "2420 Merchant Advance Payable"
    day, amount = b.after(b.start, 100, 300), b.monthly // 200_000 * 100_000
    b.take(day, debt, amount, funder, "Advance", "WIRE IN")
    for _ in range(125):
        day, part, cost = weekday(day + 1), amount // 125, amount // 380
        lines = [(debt, part, funder), (INTEREST, cost, funder), (BANK, -part - cost, funder)]
        b.entry(day, "Expense", "", lines)
        b.clear(day, -part - cost, f"ACH DEBIT {funder[:18]}")


def other_banks(b):
    """Run two more accounts, with small takings and bills, now and then topped up by cheque."""
    for bank in (SECOND, THIRD):
        for day in b.days(6, 16):
            amount = b.about(b.monthly * 0.01)
            b.take(day, SALES, amount, b.rng.choice(b.customers), bank=bank)
            b.pay(day + 3, COGS, b.about(amount, 0.1), b.rng.choice(b.vendors), "", "CHECK", bank)
        for day in b.days(70, 160):
            amount, n = b.rng.randint(1, 4) * 50_000, b.number(BANK)
            b.post(day, bank, BANK, amount, "", "Transfer", "Check", cheque=n)
            b.clear(day, amount, "BRANCH DEPOSIT", bank)
            b.clear(day + 2, -amount, "CHECK", BANK, n)
