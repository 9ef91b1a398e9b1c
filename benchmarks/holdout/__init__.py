"""Simulated businesses written without sight of the detectors, to test them and never to tune them.

`FAMILIES` maps a family's name to `make(seed)`, which returns a `Case`:

    case = FAMILIES["lap-split-cheques"](1)
    paths = case.write("books")
"""

from functools import partial as p

from . import reporting, series, trades
from .books import SECOND, THIRD
from .export import Case, export
from .kiting import LOAN, kite, over_period_ends
from .lapping import hold_back, lap
from .revenue import advance, swap, trip, withheld

__all__ = ["FAMILIES", "Case"]

SCHEMES = {
    "lap": "lapping",
    "kite": "kiting",
    "trip": "round-tripping",
    "advance": "cash-advance",
    "period": "period-end",
    "smooth": "smoothing",
}

# Each family is a trade, a planter and, where some are withheld, the files supplied.
BUSINESSES = {f"honest-{trade}": (trade, None) for trade in trades.TRADES} | {
    "honest-holding-statements": ("holding", None, "statements"),
    "honest-engineering-journal": ("engineering", None, "journal"),
    "lap-split-cheques": ("wholesaler", lap),
    "lap-equal-bills": ("gym", p(lap, whole=True)),
    "lap-small-cash": ("vet", p(lap, method="CASH")),
    "lap-cheques-for-cash": ("hotel", p(lap, substitute=True)),
    "lap-held-deposits": ("printer", hold_back),
    "lap-batched-deposits": ("trucking", lap),
    "lap-write-offs": ("dealer", p(lap, write_off=True), "journal"),
    "lap-audit-pause": ("travel", p(lap, pause=True)),
    "kite-odd-cheques": ("builder", p(kite, ring=(SECOND, THIRD), pieces=4)),
    "kite-mixed-takings": ("auto-parts", p(kite, mixed=True, pieces=2)),
    "kite-missing-statement": ("builder", kite, "journal+operating"),
    "kite-one-statement": ("trucking", p(kite, pieces=3), "operating"),
    "kite-affiliate": ("builder", p(kite, ring=(SECOND, LOAN), pieces=2)),
    "kite-owner": ("printer", p(kite, ring=(LOAN,), owner=True)),
    "kite-ach": ("builder", p(kite, rail="ACH"), "statements"),
    "kite-card": ("auto-parts", p(kite, rail="CARD", pieces=4)),
    "kite-stops": ("builder", p(kite, stops=True)),
    "kite-period-ends": ("auto-parts", over_period_ends),
    "trip-instalments": ("engineering", p(trip, parts=4)),
    "trip-few": ("dealer", p(trip, count=4, names=(1, 0))),
    "trip-steady-cut": ("grain", p(trip, cut=(0.08, 0.25))),
    "trip-chain": ("trucking", p(trip, count=12, names=(2, 2), cut=(0.03, 0.06), wait=(10, 24))),
    "trip-group": ("holding", p(trip, group=True)),
    "trip-netted-swap": ("printer", swap, "journal"),
    "trip-investment": ("travel", p(trip, count=6, parts=2, out="1600 Investments")),
    "trip-rebate": ("wholesaler", p(trip, names=(1, 0), out="6340 Customer Rebates")),
    "advance-fixed-daily": ("trucking", p(advance, affiliate=True)),
    "advance-weekly": ("vet", p(advance, weekly=True)),
    "advance-percentage": ("cafe", p(advance, share=0.14)),
    "advance-bounced-days": ("printer", p(advance, bounces=0.08)),
    "advance-card-withheld": ("online-shop", withheld),
    "advance-renewed-net": ("hotel", p(advance, starts=(0, 115, 235), renew=True)),
    "advance-stacked": ("auto-parts", p(advance, starts=(0, 55, 100))),
    "period-parked-debt": ("holding", reporting.parked),
    "period-repo": ("grain", reporting.repo),
    "period-reversed-sales": ("wholesaler", reporting.late_sales),
    "period-bill-and-hold": ("dealer", p(reporting.late_sales, returned=False)),
    "period-top-side": ("engineering", reporting.top_side, "journal"),
    "period-reserves": ("grain", reporting.reserves),
    "smooth-reserve": ("builder", p(reporting.reserves, monthly=True)),
}
SERIES = {
    "honest-equity-fund": p(series.fund, "equity", "Harbor Equity Fund"),
    "honest-option-seller": p(series.fund, "options", "Summit Option Income Fund"),
    "honest-money-market": p(series.fund, "money-market", "Anchor Money Market Fund"),
    "honest-property-fund": p(series.fund, "property", "Keystone Property Fund"),
    "honest-earnings": p(series.earnings, False),
    "smooth-few-losses": p(series.fund, "few-losses", "Meridian Equity Fund"),
    "smooth-no-small-losses": p(series.fund, "no-small-losses", "Granite Equity Fund"),
    "smooth-earnings": p(series.earnings, True),
}


def make(family, seed):
    """Return the Case of a family for a seed."""
    key = f"{family}/{seed}"
    if family in SERIES:
        return SERIES[family](key)
    trade, planter, *supplied = BUSINESSES[family]
    books = trades.run(trade, key)
    if planter is None:
        return export(books, None, (), *supplied)
    books.planting = True
    parties = planter(books)
    if supplied == ["operating"]:
        parties = parties[:1]  # No file names the other account.
    return export(books, SCHEMES[family.split("-")[0]], parties, *supplied)


FAMILIES = {family: p(make, family) for family in (*BUSINESSES, *SERIES)}
