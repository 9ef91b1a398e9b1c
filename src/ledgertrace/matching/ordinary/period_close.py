"""The entries of an honest close: accruals that reverse, depreciation, allowances, interest and retainage."""

import polars as pl

from ledgertrace.books.book import INCOME_CLASSES
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.matcher import candidates, count, match
from ledgertrace.matching.ordinary.claim import Claim

REVERSING, VALUATION = "Reversing accruals", "Depreciation and allowances"
INTEREST, RETAINAGE = "Interest accrued on loans", "Progress bills and retainage"
NAMES = frozenset({REVERSING, VALUATION, INTEREST, RETAINAGE})

# A month's last or first working day lies within this many days of its edge.
_EDGE_DAYS = 4
_MONTH = 35  # an accrual is reversed by the next close, and what it estimated is billed by then
_ESTIMATE = (0.8, 1.25)  # how near an estimate comes to the bill, or one period's interest to the next
_MOSTLY = 0.75
_MOST_INTEREST = 0.05  # of the loan, in one period
_RETAINED = (0.02, 0.18)  # of the bill: contracts hold back from 2.5% to 15% of the work

_amount, _class, _contra = pl.col("amount"), pl.col("account_class"), pl.col("contra_class")


def claims(ledger: Ledger) -> list[Claim]:
    """Claim the closing entries that a later entry, a loan or a bill accounts for."""
    if "journal" not in ledger.books:
        return []
    day = pl.col("date").dt.day()
    closes = pl.col("date").dt.days_in_month() - day < _EDGE_DAYS
    lines = ledger.movements.select(
        *("id", "entry", "date", "amount", "party", "account", "account_class"),
        *("contra_account", "contra_class"),
        closes=closes,
        opens=day <= _EDGE_DAYS,
        keep=(pl.col("book") == "journal") & ~pl.col("opening") & (_class != "cash") & (_contra != "cash"),
    ).filter("keep", pl.col("account").is_not_null())
    closing = lines.filter("closes")
    return [
        Claim(REVERSING, "Each is reversed in full by the next close.", _reversing(lines, closing)),
        Claim(VALUATION, "They write down assets, so no cash is due.", _valuation(lines, closing)),
        Claim(INTEREST, "Each is a small, level share of a loan in the books.", _interest(ledger, closing)),
        Claim(RETAINAGE, "Each holds back a small share of that day's bill.", _retainage(lines)),
    ]


def _reversing(lines: pl.DataFrame, closing: pl.DataFrame) -> pl.Series:
    """Find month-end entries that are undone exactly, unless they sell to a customer or move a debt."""
    accrues = _class.is_in(["accrual", "tax"]) | _contra.is_in(["accrual", "tax"])
    is_income = _class.is_in(INCOME_CLASSES) | _contra.is_in(INCOME_CLASSES)

    def items(frame: pl.DataFrame, sign: int) -> pl.DataFrame:
        named = pl.col("party").to_physical().cast(pl.Int64).fill_null(-1)
        return frame.with_columns(debit=_amount * sign > 0, amount=_amount.abs(), named=named)

    undone = lines.filter(pl.col("opens") | accrues)
    # Few lines share an amount with one on the other side of a month's end, and only those are matched.
    raised = closing.filter(_amount.is_in((-undone["amount"]).implode()))
    if raised.is_empty():
        return raised["id"]
    raised, undone = items(raised, 1), items(undone.filter(_amount.is_in((-raised["amount"]).implode())), -1)
    pairs = match(raised, undone, days=(1, _MONTH), on=["account", "named", "debit"])
    raised, undone = raised[pairs["left"]], undone[pairs["right"]]
    if raised.is_empty():
        return raised["id"]
    sales = lines.filter(_amount > 0, account_class="receivable", contra_class="revenue")
    sales = sales.join(raised.select("party"), on="party", how="semi")
    is_billed = count(undone, sales, days=(0, _MONTH), ratio=_ESTIMATE, on=["party"]) > 0
    both = pl.concat_list(_class.cast(pl.String), _contra.cast(pl.String)).list
    is_sale = both.contains("receivable") & both.contains("revenue") & pl.col("party").is_not_null()
    # Showing part of a loan as current changes no class. Showing it as a trade balance hides it.
    hides_debt = both.contains("loan-asset") | (both.contains("debt") & (_class != _contra))
    one_party = pl.col("named").n_unique().over("entry") == 1
    honest = raised.select(
        (undone["date"].dt.month() != pl.col("date").dt.month())
        & (undone["contra_class"].is_in(INCOME_CLASSES) == _contra.is_in(INCOME_CLASSES))
        & pl.when(is_income).then(~is_sale | pl.Series(is_billed)).otherwise(one_party & ~hides_debt)
    ).to_series()
    ids = pl.concat([raised["id"].filter(honest), undone["id"].filter(honest)])
    # The last close is reversed after the books end. It is judged by the earlier entries like it.
    is_last = pl.col("date") > pl.col("date").max() - pl.duration(days=_EDGE_DAYS)
    closing = closing.with_columns(is_last=is_last, undone=pl.col("id").is_in(ids.implode()))
    habit = pl.col("undone").filter(~pl.col("is_last")).mean().over("account", "contra_account", _amount > 0)
    return pl.concat([ids, closing.filter("is_last", habit >= _MOSTLY)["id"]])


def _valuation(lines: pl.DataFrame, closing: pl.DataFrame) -> pl.Series:
    """Find charges against fixed assets, and against allowances that absorb bad debts or stock losses."""
    charges = closing.filter(_amount < 0, pl.col("party").is_null(), contra_class="expense")
    if charges.is_empty():
        return charges["id"]
    absorbs = lines.filter(
        _amount > 0, _contra.is_in(["receivable", "inventory"]), account_class="accrual"
    ).select("account")
    raised = lines.filter(_amount > 0, _contra.is_in(INCOME_CLASSES), account_class="other-asset")
    written_down = charges.filter(account_class="other-asset").join(raised, on="account", how="anti")
    return pl.concat([written_down["id"], charges.join(absorbs, on="account", how="semi")["id"]])


def _interest(ledger: Ledger, closing: pl.DataFrame) -> pl.Series:
    lent = ledger.movements.select("amount", "account_class").filter(account_class="loan-asset")["amount"]
    largest_loan = lent.cum_sum().to_numpy().max(initial=0)
    earned = closing.filter(_amount > 0, _class != "receivable", contra_class="revenue")
    if earned.is_empty() or not largest_loan:
        return earned["id"].clear()
    step = (_amount / _amount.shift()).over("account", "party")
    # The first period of a loan is a part period, so it may differ.
    uneven = (~pl.col("step").is_between(*_ESTIMATE)).sum()
    level = (uneven <= pl.len() // 4) & (pl.len() > 1) & (_amount.max() <= _MOST_INTEREST * largest_loan)
    return earned.with_columns(step=step).filter(level.over("account", "party"))["id"]


def _retainage(lines: pl.DataFrame) -> pl.Series:
    """Find revenue put to one account on the day that the same customer is billed far more on another."""
    earned = lines.filter(_amount > 0, pl.col("party").is_not_null(), contra_class="revenue")
    bills = earned.filter(account_class="receivable")
    if bills.is_empty():
        return bills["id"]
    control = bills.group_by("account").agg(_amount.cast(pl.Float64).sum()).sort("amount", "account")[-1, 0]
    held = earned.filter(pl.col("account") != control, ~_class.is_in(INCOME_CLASSES))
    if held.is_empty():
        return held["id"]
    bills = bills.filter(account=control).join(held.select("party"), on="party", how="semi")
    ratio = (1 / _RETAINED[1], 1 / _RETAINED[0])
    return held["id"].gather(candidates(held, bills, days=(0, 0), ratio=ratio, on=["party"])["left"])
