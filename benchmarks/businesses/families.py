"""Which scheme is planted in which trade, and which files the client sends."""

from collections.abc import Callable
from random import Random

from . import cash_advance, exports, goods, kiting, lapping, period_end, round_tripping, services, smoothing
from .books import Books
from .closing import finish
from .exports import Case

SCHEMES = {
    "lap": "lapping",
    "kite": "kiting",
    "trip": "round-tripping",
    "advance": "cash-advance",
    "period": "period-end",
    "smooth": "smoothing",
}
FAMILIES: dict[str, Callable[[int], Case]] = {}


def export(b: Books, files: str, parties: list[str]) -> dict[str, exports.Table]:
    """The files sent: all, journal, receivables, statements, one-statement or statement-missing."""
    if files == "receivables":
        return exports.receivables(b)
    sent = {
        "journal": [],
        "one-statement": parties[:1],
        "statement-missing": [key for key in b.banks if key not in parties[-1:]],
    }.get(files, list(b.banks))
    journal = {} if files == "statements" else exports.journal(b)
    return journal | exports.statements(b, sent, named=not journal)


def business(name: str, trade, planter=None, files="all", months=(18, 21, 24), **form) -> None:
    """Add a family of books in which `planter`, if any, is run with the options `form`."""

    def make(seed: int) -> Case:
        rng = Random(f"{name} {seed}")
        b = Books(rng, rng.choice(months))
        trade(b)
        b.planting = True
        parties = planter(b, **form) if planter else []
        finish(b)
        spelled = {key: account for key, (_, account) in b.accounts.items()}
        if files == "statements":
            spelled = {key: bank.label for key, bank in b.banks.items()}
        named = [spelled.get(party, party) for party in parties]
        truth = [{"scheme": SCHEMES[name.split("-")[0]], "parties": named}] if planter else []
        return Case(export(b, files, parties), truth)

    FAMILIES[name] = make


def series(name: str, maker, **form) -> None:
    """Add a family of reported series."""
    FAMILIES[name] = lambda seed: maker(Random(f"{name} {seed}"), **form)


SHORT = (12, 15, 18)
business("honest-distributor", goods.distributor)
business("honest-wholesaler-sweeps", goods.wholesaler, months=SHORT)
business("honest-builders-merchant", goods.builders_merchant, months=SHORT)
business("honest-property-manager", services.property_manager)
business("honest-nursery", services.nursery)
business("honest-dental-practice", services.dental_practice, months=SHORT)
business("honest-contractor", services.contractor)
business("honest-restaurant", goods.restaurant)
business("honest-shop-with-advance", goods.shop_with_advance)
business("honest-car-dealer", goods.car_dealer, months=SHORT)
business("honest-cooperative", goods.cooperative)
business("honest-commodity-trader", goods.commodity_trader)
business("honest-law-firm", services.law_firm)
business("honest-software", services.software)
business("honest-agency", services.agency)
business("honest-factored-staffing", services.staffing)
business("honest-seasonal-manufacturer", goods.manufacturer, months=(24,))
business("honest-group", goods.group)
business("honest-securities-dealer", services.securities_dealer, files="journal")
business("honest-statements-only", goods.wholesaler, files="statements")
business("honest-receivables-only", goods.distributor, files="receivables")
series("honest-option-funds", smoothing.funds, strategies=(smoothing.option_seller,) * 2)
series(
    "honest-cash-and-property-funds",
    smoothing.funds,
    strategies=(smoothing.money_market, smoothing.real_estate),
)
series("honest-earnings", smoothing.earnings, smoothed=False)

lap = lapping.lap
business("lap-split-cheques", goods.distributor, lap)
business("lap-equal-bills", services.property_manager, lap, form="swap")
business("lap-small-cash", services.nursery, lap, how="cash", posting="undeposited", itemised=False)
business("lap-cheques-for-cash", goods.builders_merchant, lap, months=(15, 18), form="substitute")
business("lap-deposits-held", services.nursery, lapping.hold_deposits)
business("lap-batched-deposits", goods.distributor, lap, posting="daily", itemised=False)
business("lap-write-offs", services.law_firm, lap, form="write-off", itemised=False)
business("lap-audit-pause", goods.distributor, lap, months=(24,), form="pause", posting="undeposited")
business("lap-receivables-only", goods.distributor, lap, "receivables", itemised=False)

kite = kiting.kite
business("kite-odd-cheques", goods.distributor, kite, months=(12, 15), accounts=3, pieces=4)
business("kite-mixed-with-takings", goods.restaurant, kite, months=SHORT, pieces=2, mixed=True)
business("kite-statement-missing", services.agency, kite, "statement-missing", SHORT, accounts=3)
business("kite-one-statement", goods.shop, kite, "one-statement", SHORT)
business("kite-statements-only", goods.distributor, kite, "statements")
business("kite-affiliate", goods.car_dealer, kite, months=SHORT, accounts=1, through="affiliate", pieces=3)
business("kite-owner", goods.restaurant, kite, months=SHORT, through="owner")
business("kite-ach", services.staffing, kite, how="ach")
business("kite-card", goods.shop, kiting.card_kite)
business("kite-stops", goods.distributor, kite, stops=True)
business("kite-period-ends", services.contractor, kiting.period_end_kite)

trips = round_tripping.trips
business("trip-instalments", goods.distributor, trips, parts=4)
business("trip-few", services.software, trips, count=(3, 5), second_name=False, account="marketing")
business("trip-steady-cut", services.contractor, trips, kept=(0.07, 0.2), account="subs")
business("trip-chain", services.agency, round_tripping.chain)
business("trip-group", goods.group, round_tripping.within_group)
business("trip-swaps", services.software, round_tripping.swaps, "journal")
business(
    "trip-investment",
    services.software,
    trips,
    count=(4, 7),
    parts=2,
    second_name=False,
    account="investments",
)
business("trip-rebate", goods.manufacturer, trips, second_name=False, account="rebates")

advance = cash_advance.advance
business("advance-daily", services.dental_practice, advance, months=(15, 18))
business("advance-weekly", services.contractor, advance, files="journal", step=5)
business("advance-affiliate", goods.distributor, advance, affiliate=True)
business("advance-bounced-days", goods.shop, advance, bounces=0.09)
business("advance-percentage", goods.restaurant, cash_advance.share_of_sales)
business("advance-withheld", goods.shop, cash_advance.share_of_sales, withheld=True)
business("advance-renewals", goods.restaurant, cash_advance.renewals)
business("advance-stacking", goods.shop, cash_advance.stacking)

early_sales = period_end.early_sales
business("period-parked-debt", goods.commodity_trader, period_end.parked_debt)
business("period-repos-as-sales", services.securities_dealer, period_end.repos_as_sales)
business("period-sales-reversed", goods.distributor, early_sales)
business("period-sales-returned", goods.manufacturer, early_sales, form="returned")
business("period-bill-and-hold", goods.distributor, early_sales, form="held")
business("period-top-side", goods.distributor, period_end.top_side, "journal")
business("period-unsettled-accruals", services.agency, period_end.unsettled_accruals)
business("period-reserves", goods.manufacturer, period_end.raided_reserve, months=(24,))

business("smooth-reserve", goods.distributor, period_end.raided_reserve, months=(24,), monthly=True)
series("smooth-few-losses", smoothing.funds, strategies=(smoothing.few_losses, smoothing.money_market))
series("smooth-no-small-losses", smoothing.funds, strategies=(smoothing.no_small_losses,))
series("smooth-earnings", smoothing.earnings, smoothed=True)
