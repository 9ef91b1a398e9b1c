"""The honest businesses: how each earns, and what else it does."""

from functools import partial as p

from . import routines as r
from .books import Books

SHOP = p(r.credit_sales, size=60_000, count=16)
TRADES = {
    "trucking": ([r.credit_sales], [r.factoring]),
    "gym": ([r.fixed_fees], []),
    "vet": ([p(r.credit_sales, size=45_000, people=True, cash=0.5), r.third_party_payers], []),
    "grain": ([p(r.credit_sales, size=900_000, swing=0.6)], [p(r.two_way, members=14)]),
    "travel": ([p(r.credit_sales, size=150_000)], [p(r.recharges, margin=(0.03, 0.12))]),
    "dealer": ([r.credit_sales], [r.floor_plan]),
    "cafe": ([r.takings], [r.royalties]),
    "church": ([r.giving], []),
    "hotel": ([p(r.takings, cash=200_000, swing=0.5), p(SHOP, size=130_000)], []),
    "online-shop": ([p(r.takings, cards=700_000, cash=0, swing=0.4)], [r.set_asides]),
    "engineering": ([p(r.credit_sales, size=700_000)], [r.progress_bills, r.recharges]),
    "holding": ([p(r.credit_sales, size=1_500_000)], [r.sweeps, r.revolver]),
    "escrow": ([p(r.credit_sales, size=120_000)], [r.escrow]),
    "wholesaler": ([p(r.credit_sales, deductions=0.25), p(r.third_party_payers, insurers=False)], []),
    "builder": ([p(r.credit_sales, size=600_000)], [r.two_way, r.other_banks]),
    "restaurant": ([p(r.takings, cards=450_000)], [r.disclosed_advance]),
    "printer": ([r.credit_sales], [r.set_asides, p(r.revolver, clean_down=True)]),
    "auto-parts": ([p(r.takings, cash=0), SHOP], [r.other_banks]),
}
ITEMISED = ("gym", "vet", "hotel", "wholesaler", "travel")


def run(trade, key):
    """Return a trade's unclosed books, drawn from the random stream named by `key`."""
    b = Books(key)
    b.itemised = trade in ITEMISED
    if trade == "holding":
        b.payroll_bank = "1040 Payroll ZBA"
    earning, other = TRADES[trade]
    for routine in (*earning, r.overheads, *other):
        routine(b)
    return b
