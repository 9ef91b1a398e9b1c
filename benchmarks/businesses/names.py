"""Charts of accounts, and the ways that clerks and banks spell invented names."""

from random import Random


def words(text: str) -> list[str]:
    """Split a comma-separated list."""
    return [word.strip() for word in text.split(",")]


PLACES = words("""
    Alder, Ashgrove, Bayfield, Birchway, Bluestem, Bramley, Cairn, Calloway, Cedarline, Copperton,
    Dalesford, Driftwood, Eastmere, Elkhorn, Fairholt, Fernhill, Foxglen, Garnet, Glenrock, Halden,
    Hartwell, Highmoor, Inlet, Ironbark, Juniper, Kestrel, Kingsmead, Lakemont, Larkspur, Linwood,
    Maplecroft, Marlow, Millbrook, Northgate, Oakhurst, Orchard, Pinecrest, Prairie, Quarry, Redfern,
    Ridgeway, Saltmarsh, Silverton, Stonebridge, Tamarack, Thornbury, Upland, Valemont, Westover,
    Willowby, Yarrow, Zephyr
""")
TRADES = words("""
    Supply, Industries, Services, Trading, Partners, Systems, Works, Products, Associates, Logistics,
    Enterprises, Solutions, Materials, Brothers, Group, International, Equipment, Resources
""")
FIRST = words("""
    Aaron, Alma, Bruno, Carla, Dev, Dina, Elias, Farah, Gwen, Hugo, Ines, Jonas, Keiko, Leon, Mara, Nils,
    Olga, Pablo, Rhea, Samir, Tess, Umar, Vera, Wade, Yara, Zane
""")
LAST = words("""
    Abbott, Acosta, Bakker, Boyle, Castell, Chandra, Dietz, Duarte, Eklund, Farrow, Fontaine, Gallo,
    Haddad, Holloway, Ibarra, Jansen, Kowal, Lindqvist, Madsen, Mbeki, Novak, Okafor, Pruitt, Quigley,
    Rossi, Sandoval, Tanaka, Ulrich, Varga, Whitlock, Yilmaz, Zeller
""")

# Each role has a number and its name in three charts. The first digit is the class.
CHART = {
    "undeposited": (1090, "Undeposited Funds, Cash Receipts Clearing, Cash in Hand"),
    "ar": (1200, "Accounts Receivable, Trade Debtors, A/R - Trade"),
    "retainage": (1220, "Retainage Receivable, Retentions Held by Customers, A/R - Retention"),
    "unbilled": (1250, "Unbilled Revenue, Accrued Income, Contract Assets"),
    "related": (1300, "Due from Affiliates, Amounts Owed by Related Parties, Intercompany Receivable"),
    "notes": (1330, "Notes Receivable, Short-term Loans Made, Customer Loans"),
    "owner": (1350, "Due from Shareholder, Director's Current Account, Officer Advances"),
    "stock": (1400, "Inventory, Stock, Merchandise Inventory"),
    "prepaid": (1450, "Prepaid Expenses, Prepayments, Prepaids and Deposits"),
    "securities": (1480, "Trading Securities, Securities Held, Securities Owned"),
    "equipment": (1500, "Equipment, Plant and Machinery, Furniture & Equipment"),
    "wear": (1590, "Accumulated Depreciation, Provision for Depreciation, Accum. Depr."),
    "investments": (1700, "Investments, Unlisted Investments, Long-term Investments"),
    "suspense": (1900, "Suspense, Sundry Clearing, Exchange Account"),
    "ap": (2000, "Accounts Payable, Trade Creditors, A/P - Trade"),
    "accrued": (2100, "Accrued Expenses, Accruals, Accrued Liabilities"),
    "reserve": (2150, "Warranty Reserve, Provision for Claims, Reserve for Contingencies"),
    "withheld": (2200, "Payroll Liabilities, Payroll Taxes Owed, Withholdings Payable"),
    "tax": (2250, "Sales Tax Payable, Sales Tax Control, State Tax Collected"),
    "unapplied": (2300, "Unapplied Cash, Unallocated Receipts, Customer Prepayments"),
    "deferred": (2350, "Deferred Revenue, Deferred Income, Unearned Revenue"),
    "clients": (2400, "Client Trust Liability, Client Money Owed, Funds Held for Others"),
    "parent": (2450, "Due to Affiliates, Amounts Owed to Related Parties, Intercompany Payable"),
    "line": (2500, "Line of Credit, Revolving Facility, Revolver"),
    "floor": (2520, "Floor Plan Payable, Stocking Loan, Notes Payable - Flooring"),
    "factor": (2540, "Factoring Advances Payable, Invoice Finance Facility, Due to Factor"),
    "short": (2560, "Short-term Loan Payable, Other Borrowings, Notes Payable - Current"),
    "repo": (2580, "Repurchase Agreements Payable, Repo Borrowings, Securities Sold under Repo"),
    "loan": (2700, "Term Loan, Bank Loan, Notes Payable - Long Term"),
    "capital": (3000, "Owner's Capital, Share Capital, Common Stock"),
    "draws": (3100, "Distributions, Dividends Paid, Owner Draws"),
    "retained": (3900, "Retained Earnings, Profit and Loss Reserve, Accumulated Earnings"),
    "sales": (4000, "Sales, Turnover, Revenue"),
    "services": (4100, "Service Revenue, Fees Earned, Service Income"),
    "other": (4500, "Other Revenue, Sundry Income, Miscellaneous Income"),
    "returns": (4800, "Sales Returns and Allowances, Credit Notes Issued, Returns & Adjustments"),
    "discounts": (4850, "Sales Discounts, Discounts Allowed, Customer Discounts"),
    "rebates": (4870, "Customer Rebates, Rebates Allowed, Promotional Allowances"),
    "cogs": (5000, "Cost of Goods Sold, Cost of Sales, Direct Costs"),
    "subs": (5100, "Subcontractors, Subcontract Costs, Outside Services"),
    "freight": (5200, "Freight Out, Carriage Outwards, Shipping & Delivery"),
    "wages": (6000, "Salaries and Wages, Staff Costs, Payroll Expense"),
    "rent": (6100, "Rent Expense, Premises Costs, Occupancy"),
    "utilities": (6150, "Utilities, Light and Heat, Utilities & Telephone"),
    "supplies": (6200, "Supplies Expense, Consumables, Office & Shop Supplies"),
    "repairs": (6250, "Repairs and Maintenance, Repairs and Renewals, Maintenance"),
    "marketing": (6300, "Advertising, Marketing Costs, Advertising & Promotion"),
    "consulting": (6350, "Professional Fees, Consultancy, Legal & Consulting"),
    "software": (6400, "Software Subscriptions, Computer Costs, Dues & Subscriptions"),
    "insurance": (6450, "Insurance Expense, Insurances, General Insurance"),
    "lease": (6500, "Equipment Rental, Hire of Equipment, Lease Expense"),
    "royalty": (6550, "Royalties, Franchise Fees, Royalty Expense"),
    "cardfees": (6600, "Merchant Fees, Card Charges, Processing Fees"),
    "charges": (6650, "Bank Service Charges, Bank Charges, Bank Fees"),
    "claims": (6700, "Warranty Expense, Claims Costs, Claims & Contingencies"),
    "baddebt": (6750, "Bad Debt Expense, Bad Debts Written Off, Uncollectible Accounts"),
    "depreciation": (6800, "Depreciation Expense, Depreciation Charge, Depreciation"),
    "interest": (7000, "Interest Expense, Interest Paid, Finance Costs"),
}


def in_profit(account: str) -> bool:
    """Whether the account is revenue or expense."""
    return account in CHART and CHART[account][0] >= 4000


def misspell(rng: Random, name: str) -> str:
    """Another way that a clerk might key the name."""
    parts = name.split()
    if parts[0] in FIRST:
        return rng.choice([f"{parts[-1]}, {parts[0]}", name.upper(), f"{parts[0][0]}. {parts[-1]}"])
    bare = " ".join(parts[:-1]) if parts[-1] in words("Inc, LLC, Co, Ltd, Corp") else name
    slip = rng.randrange(2, len(parts[0]))
    return rng.choice([name.upper(), bare, f"{name}.", f"{bare}, Inc.", name[:slip] + name[slip + 1 :]])


def bank_spelling(name: str, width: int) -> str:
    """The name in capitals, without punctuation, cut to the bank's field."""
    return "".join(c for c in name.upper() if c.isalnum() or c == " ")[:width].strip()
