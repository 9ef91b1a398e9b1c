"""The entries of an honest close: accruals that reverse, depreciation, allowances, interest and retainage."""

import numpy as np
import polars as pl

from ledgertrace.books.book import INCOME_CLASSES
from ledgertrace.flows.codes import day_numbers, month_numbers
from ledgertrace.flows.ledger import Ledger
from ledgertrace.matching.investments import investments
from ledgertrace.matching.lines import Lines, Posting, all_but, journal_lines
from ledgertrace.matching.matcher import column, count, match
from ledgertrace.matching.ordinary.claim import Claim
from ledgertrace.models.arrays import Ints, Mask
from ledgertrace.models.groups import group_numbers, sums_by

REVERSING, VALUATION = "Reversing accruals", "Depreciation and allowances"
INTEREST, RETAINAGE = "Interest accrued on loans", "Progress bills and retainage"
MARKED = "Investments marked to market"
NAMES = frozenset({REVERSING, VALUATION, INTEREST, RETAINAGE, MARKED})

# A month's last or first working day lies within this many days of its edge.
_EDGE_DAYS = 4
_MONTH = 35  # an accrual is reversed by the next close, and what it estimated is billed by then
_ESTIMATE = (0.8, 1.25)  # how near an estimate comes to the bill, or one period's interest to the next
_MOSTLY = 0.75
_MOST_INTEREST = 0.05  # of the loan, in one period
_RETAINED = (0.02, 0.18)  # of the bill: contracts hold back from 2.5% to 15% of the work

_NO_CASH = all_but("cash", None)
_BILL = Posting(["receivable"], ["revenue"], 1)


def claims(ledger: Ledger) -> list[Claim]:
    """Claim the closing entries that a later entry, a loan or a bill accounts for."""
    if "journal" not in ledger.books:
        return []
    is_activity = ~ledger.movements["opening"].to_numpy()
    opens, closes = (is_activity & edge for edge in _month_edges(day_numbers(ledger.movements["date"])))
    closing = journal_lines(ledger, Posting(_NO_CASH, _NO_CASH), among=closes)
    found = (
        (REVERSING, "Each is reversed in full by the next close.", _reversing(closing, opens, is_activity)),
        (VALUATION, "They write down assets, so no cash is due.", _valuation(closing, is_activity)),
        (INTEREST, "Each is a small, level share of a loan in the books.", _interest(closing)),
        (RETAINAGE, "Each holds back a small share of that day's bill.", _retainage(ledger, is_activity)),
        (MARKED, "They restate investments at their price, so no cash is due.", _marked(closing)),
    )
    return [Claim(name, reason, pl.Series(ids, dtype=pl.UInt32)) for name, reason, ids in found]


def _marked(closing: Lines) -> Ints:
    """A gain on investments is taken at each close and stays until they are sold, unlike an accrual."""
    found = investments(closing.ledger)
    if found is None:
        return closing.ids[:0]
    marks = found.valuations
    held = found.holdings[np.isin(found.holdings.entry, marks.entry)]
    return np.intersect1d(closing.ids, np.append(marks.ids, held.ids))


def _month_edges(days: Ints) -> tuple[Mask, Mask]:
    """Mark those of some sorted days that open a month, and those that close one."""
    every = np.arange(days[0], days[-1] + 2, dtype=days.dtype)
    before, month, after = (month_numbers(every[:-1] + shift) for shift in (-_EDGE_DAYS, 0, _EDGE_DAYS))
    lengths = np.diff(np.searchsorted(days, every))
    return np.repeat(before != month, lengths), np.repeat(after != month, lengths)


def _items(lines: Lines, sign: int = 1) -> dict[str, Ints]:
    """Give lines as the matcher takes them. With a `sign` of -1, a debit is given as a credit."""
    return {
        "date": lines.date,
        "amount": np.abs(lines.amount),
        "party": lines.party,
        "account": lines.account,
        "side": np.sign(lines.amount) * sign,
    }


def _either_side(*classes: str) -> tuple[Posting, Posting]:
    return Posting(classes, _NO_CASH), Posting(_NO_CASH, classes)


def _reversing(closing: Lines, opens: Mask, is_activity: Mask) -> Ints:
    """Find month-end entries that are undone exactly, unless they sell to a customer or move a debt."""
    ledger, is_later = closing.ledger, opens.copy()
    is_later[journal_lines(ledger, *_either_side("accrual", "tax"), among=is_activity).ids] = True
    later = journal_lines(ledger, Posting(_NO_CASH, _NO_CASH), among=is_later)
    # Few lines have a mirror image in the same name, and only those are matched.
    own, mirrored = (pl.Series(each.amount * sign + each.party) for each, sign in ((closing, 1), (later, -1)))
    is_mirrored = own.is_in(mirrored.implode())
    raised, later = (
        closing[is_mirrored.to_numpy()],
        later[mirrored.is_in(own.filter(is_mirrored).implode()).to_numpy()],
    )
    pairs = match(_items(raised), _items(later, -1), days=(1, _MONTH), on=["account", "party", "side"])
    if pairs.is_empty():
        return closing.ids[:0]
    raised, undone = raised[column(pairs, "left")], later[column(pairs, "right")]
    is_unbilled_sale = raised.are(_BILL._replace(sign=0), Posting(["revenue"], ["receivable"])) & (
        raised.party >= 0
    )
    if is_unbilled_sale.any():
        sales = journal_lines(ledger, _BILL, among=is_activity)
        sales = sales[np.isin(sales.party, raised.party[is_unbilled_sale], kind="table")]
        is_unbilled_sale &= (
            count(_items(undone), _items(sales), days=(0, _MONTH), ratio=_ESTIMATE, on=["party"]) == 0
        )
    # Showing part of a loan as current changes no class. Showing it as a trade balance hides it.
    hides_debt = raised.are(*_either_side("loan-asset", "debt")) & ~raised.are(Posting(["debt"], ["debt"]))
    entries, one = raised.column("entry").to_numpy().astype(np.int64), np.ones(len(raised), np.bool_)
    one_party = sums_by(one, entries) == sums_by(one, entries, raised.party)
    against_income = Posting(contras=INCOME_CLASSES)
    honest = (month_numbers(undone.date) != month_numbers(raised.date)) & (
        undone.are(against_income) == raised.are(against_income)
    )
    honest &= np.where(raised.are(*_either_side(*INCOME_CLASSES)), ~is_unbilled_sale, one_party & ~hides_debt)
    ids = np.append(raised.ids[honest], undone.ids[honest])
    # The last close is reversed after the books end. It is judged by the earlier entries like it.
    is_last = closing.date > closing.date[-1] - _EDGE_DAYS
    alike = group_numbers(closing.account, closing.contra_account, closing.amount > 0)
    earlier, reversed_ = (
        np.bincount(alike, ~is_last & each) for each in (True, np.isin(closing.ids, ids, kind="table"))
    )
    return np.append(ids, closing.ids[is_last & (reversed_ >= _MOSTLY * np.maximum(earlier, 1))[alike]])


def _valuation(closing: Lines, is_activity: Mask) -> Ints:
    """Find charges against fixed assets, and against allowances that absorb bad debts or stock losses."""
    charges = closing[closing.are(Posting(contras=["expense"], sign=-1)) & (closing.party < 0)]
    if not len(charges):
        return charges.ids
    absorbs, raised = (
        np.isin(charges.account, journal_lines(closing.ledger, posting, among=is_activity).account)
        for posting in (
            Posting(["accrual"], ["receivable", "inventory"], 1),
            Posting(["other-asset"], INCOME_CLASSES, 1),
        )
    )
    return np.asarray(charges.ids[absorbs | (charges.are(Posting(["other-asset"])) & ~raised)])


def _interest(closing: Lines) -> Ints:
    """Find revenue that is accrued in level amounts, each a small share of the firm's loans."""
    largest_loan = np.cumsum(journal_lines(closing.ledger, Posting(["loan-asset"])).amount).max(initial=0)
    earned = closing[closing.are(Posting(all_but("receivable", *INCOME_CLASSES), ["revenue"], 1))]
    if not len(earned) or not largest_loan:
        return earned.ids[:0]
    # Interest is added to the loan, or has an account of its own. One that takes bills is for sales.
    bills = np.bincount(
        journal_lines(closing.ledger, _BILL).contra_account, minlength=earned.contra_account.max() + 1
    )
    is_for_sales = bills[earned.contra_account] > np.bincount(earned.contra_account)[earned.contra_account]
    if not len(earned := earned[earned.are(Posting(["loan-asset"])) | ~is_for_sales]):
        return earned.ids
    earned = earned[np.argsort(earned.balance, kind="stable")]
    own, steps = group_numbers(earned.balance), earned.amount[1:] / earned.amount[:-1]
    is_uneven = np.append(False, (np.diff(own) == 0) & ((steps < _ESTIMATE[0]) | (steps > _ESTIMATE[1])))
    periods, large = np.bincount(own), np.bincount(own, earned.amount > _MOST_INTEREST * largest_loan)
    # The first period of a loan is a part period, so it may differ.
    return np.asarray(
        earned.ids[((np.bincount(own, is_uneven) <= periods // 4) & (periods > 1) & (large == 0))[own]]
    )


def _retainage(ledger: Ledger, is_activity: Mask) -> Ints:
    """Find revenue put to one account on the day that the same customer is billed far more on another."""
    earned = journal_lines(
        ledger, Posting(all_but("cash", *INCOME_CLASSES), ["revenue"], 1), among=is_activity
    )
    earned = earned[earned.party >= 0]
    if not (is_bill := earned.are(_BILL)).any():
        return earned.ids[:0]
    on_control = earned.account == np.bincount(earned.account, earned.amount * is_bill).argmax()
    held = earned[~on_control]
    bills = earned[on_control & np.isin(earned.party, held.party, kind="table")]
    ratio = (1 / _RETAINED[1], 1 / _RETAINED[0])
    return np.asarray(
        held.ids[count(_items(held), _items(bills), days=(0, 0), ratio=ratio, on=["party"]) > 0]
    )
