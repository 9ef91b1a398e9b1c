"""The facts that set a kite apart from honest transfers: there is float, and the balance rests on it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledgertrace.flows.codes import day_numbers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.balances import balances, least_balances
from ledgertrace.matching.matcher import candidates
from ledgertrace.matching.ordinary.treasury import HIGHEST_RATE
from ledgertrace.schemes.kiting.legs import own_accounts, running_total
from ledgertrace.schemes.kiting.priors import PRIORS
from ledgertrace.schemes.kiting.routes import ROUTE


def floating_routes(legs: pl.DataFrame) -> int:
    """Count the routes on which most of the money is credited before it is debited."""
    early = pl.col("amount").filter(pl.col("float") > 0).sum()
    return int(legs.group_by(ROUTE).agg(early=2 * early > pl.sum("amount"))["early"].sum())


def lacks_float(legs: pl.DataFrame) -> bool:
    """Tell whether the dates show that a ring of own accounts gains no float."""
    is_dated = 2 * legs["float"].null_count() < legs.height
    return is_dated and "outside" not in legs["way"] and not floating_routes(legs)


def stays_outstanding(legs: pl.DataFrame) -> bool:
    """Tell whether something is still owed to the outsiders after most payments to them, as in a kite.

    A deposit leaves first, and a loan or a client's money is paid back before more comes.
    """
    paid = legs.filter(pl.col("received").is_null())
    owed = _owed_outside(legs, day_numbers(paid["debited"]))
    return bool(2 * paid.filter(4 * owed > paid["amount"].to_numpy())["amount"].sum() > paid["amount"].sum())


def comes_back_whole(legs: pl.DataFrame) -> bool:
    """Tell whether most payments to outsiders return to the cent or with interest, as a deposit does."""
    paid = legs.filter(pl.col("received").is_null()).select("amount", date="debited")
    days, daily = PRIORS.days_to_next[-1], HIGHEST_RATE / 365
    pairs = candidates(
        paid, legs.filter(pl.col("paid").is_null()), days=(0, days), ratio=(1, 1 + daily * days)
    )
    return 2 * pairs.filter(pl.col("ratio") <= 1 + daily * pl.col("lag"))["left"].n_unique() > paid.height


def overdrawn(ledger: Ledger, legs: pl.DataFrame) -> NDArray[np.bool_]:
    """Mark the legs of the days on which the ring's accounts together held nothing but float."""
    days = day_numbers(legs["date"]).astype(np.int64)
    shown = balances(ledger, own_accounts(legs), days)
    if shown is None:
        return np.zeros(len(days), dtype=np.bool_)
    early = legs.filter(pl.col("float") > 0)
    in_transit = running_total(early, "date", days) - running_total(early, "debited", days)
    # An overdraft that the bank sees and allows is borrowing.
    hidden = (shown >= 0) | (not floating_routes(legs))
    return np.asarray(hidden & (shown < in_transit + np.maximum(_owed_outside(legs, days), 0)))


def rolls_over(ledger: Ledger, legs: pl.DataFrame) -> bool:
    """Tell whether most of the ring's cheques could be paid only from the ring's next deposit.

    That deposit came on the day, or came just before and was still there. A loan is repaid from takings.
    """
    propped = 0
    for (account,), paid in legs.drop_nulls("paid").partition_by("source", as_dict=True).items():
        deposits, days = legs.drop_nulls("received").filter(target=account), day_numbers(paid["debited"])
        today, yesterday, earlier = (
            running_total(deposits, "date", days - back) for back in (0, 1, 2 + PRIORS.crossing_days)
        )
        left, before = (least_balances(ledger, str(account), days.astype(np.int64) - back) for back in (0, 1))
        fresh = today - yesterday + np.clip(before, 0, yesterday - earlier)
        needed = np.maximum(left, 0) < fresh
        if not floating_routes(legs):
            # Money that only passes through is paid from its own deposit, and repays no earlier one.
            sums = paid.select(pl.sum("amount").over("date"))["amount"].to_numpy()
            recent = today - running_total(deposits, "date", days - PRIORS.days_to_next[-1])
            needed &= recent - fresh > sums * (1 - PRIORS.tolerances[-1])
        propped += int(paid.filter(needed)["amount"].sum())
    return bool(2 * propped > legs.drop_nulls("paid")["amount"].sum())


def _owed_outside(legs: pl.DataFrame, days: NDArray[np.integer]) -> NDArray[np.int64]:
    came, went = legs.filter(pl.col("paid").is_null()), legs.filter(pl.col("received").is_null())
    return running_total(came, "date", days) - running_total(went, "debited", days)
