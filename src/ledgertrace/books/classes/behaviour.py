"""Classes for accounts whose names and numbers say nothing, from how they are posted."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import polars as pl

from ledgertrace.books.book import AccountClass as Class
from ledgertrace.books.classes.activity import Activity, Flows

# Fewer entries than this show no habit.
LEAST_ENTRIES = 3
# Reclassifications and write-offs are rarer than this share of an account's entries; receipts are not.
LEAST_SHARE = 0.05
# In receivables and payables, at least this share of the money is cleared again by the same party.
LEAST_CLEARED = 0.5
# A loan is at least this many of its instalments, whereas a refund is about the size of one payment.
LEAST_INSTALMENTS = 5
# More lines than any number of years' closing entries.
OFTEN = 12

_COSTS = (Class.EXPENSE, Class.PAYROLL, Class.INVENTORY)
_BOUGHT = (*_COSTS, Class.UNKNOWN)


def infer_classes(
    journal: pl.DataFrame, accounts: list[Activity], known: Mapping[str, Class], flows: Flows
) -> dict[str, Class]:
    """Class income and costs by their side, then receivables and payables by their clearing, then banks."""
    debited: dict[str, Counter[str]] = defaultdict(Counter)
    credited: dict[str, Counter[str]] = defaultdict(Counter)
    for (debit, credit), entries in flows.items():
        debited[debit][credit] = credited[credit][debit] = entries

    posted = [each for each in accounts if each.account not in known and each.debit_lines + each.credit_lines]
    two_sided, one_sided = list[str](), list[Activity]()
    for account in posted:
        if _is_two_sided(account, debited[account.account], credited[account.account]):
            two_sided.append(account.account)
        else:
            one_sided.append(account)
    classes = {**known, **_by_side(one_sided, credited, known)}

    cleared = _open_items(journal, two_sided)
    classes |= {
        name: Class.RECEIVABLE
        for name in cleared
        if _usual_contra_class(debited[name], classes) is Class.REVENUE
    }
    for name in cleared:
        takes_receipts = _by_class(debited[name], classes)[Class.RECEIVABLE] >= LEAST_ENTRIES
        is_owed = _usual_contra_class(credited[name], classes) in _BOUGHT and not takes_receipts
        # An accrual or a loan is cleared against the account that raised it; a payable is not.
        if is_owed and _passes_money_on(debited[name], credited[name]):
            classes.setdefault(name, Class.PAYABLE)

    # Banks first, since the other roles are told from them.
    for role in (_cash_if_it_settles, _class_from_contras):
        found = {
            name: role(debited[name], credited[name], classes) for name in two_sided if name not in classes
        }
        classes |= {name: kind for name, kind in found.items() if kind}
    for account in accounts:
        name = account.account
        sides = account, debited[name], credited[name], classes
        if name not in known and (kind := _loan(*sides) or _customer_in_batches(*sides)):
            classes[name] = kind
    classes |= {
        each.account: Class.EXPENSE for each in posted if _is_spent(each, debited[each.account], classes)
    }
    return {name: kind for name, kind in classes.items() if name not in known}


def _is_two_sided(account: Activity, debits: Counter[str], credits: Counter[str]) -> bool:
    # A till is emptied often, and a cost only when a year is closed.
    is_till = not account.leans_to_credit and account.is_emptied and _onward(credits, debits) >= OFTEN
    return is_till or not account.one_sided or _passes_money_on(debits, credits)


def _by_side(
    accounts: list[Activity], credited: Mapping[str, Counter[str]], known: Mapping[str, Class]
) -> dict[str, Class]:
    """Class the accounts whose lines pile up on one side."""
    # Instalments pay down a balance that was owed.
    found = {
        account.account: Class.DEBT if account.average_balance < 0 else Class.EXPENSE
        for account in accounts
        if not account.leans_to_credit
    }
    classes = {**known, **found}
    for account in accounts:
        credits = credited[account.account]
        # Tax on sales is credited as often as the sales are, but is never the entry's main credit.
        if account.leans_to_credit and 4 * credits.total() >= account.credit_lines:
            is_depreciation = _usual_contra_class(credits, classes) is Class.EXPENSE
            found[account.account] = Class.OTHER_ASSET if is_depreciation else Class.REVENUE
    return found


def _loan(
    account: Activity, debits: Counter[str], credits: Counter[str], classes: Mapping[str, Class]
) -> Class | None:
    """Find balances that are lent or borrowed: money moves both ways between them and the bank."""
    if 2 * _by_class(credits, classes)[Class.CASH] <= credits.total() or not account.debit_lines:
        return None
    kind, raised_by = classes.get(account.account), _usual_contra_class(debits, classes)
    lump = (account.debits - account.net) / max(account.credit_lines, 1)
    in_instalments = lump >= LEAST_INSTALMENTS * account.debits / account.debit_lines
    if kind in (None, Class.EXPENSE) and raised_by is Class.CASH and in_instalments:
        return Class.DEBT
    is_advanced = raised_by in (Class.CASH, Class.EXPENSE) and account.net >= 0
    return Class.OTHER_ASSET if kind is None and is_advanced else None


def _is_spent(account: Activity, debits: Counter[str], classes: Mapping[str, Class]) -> bool:
    """Find a cost that a few reclassifications made look like stock, or like no role at all."""
    kind, is_billed = classes.get(account.account), _usual_contra_class(debits, classes) is Class.PAYABLE
    is_free = kind is None or (kind is Class.INVENTORY and account.piles_up)
    return is_free and is_billed and account.debit_lines > 2 * account.credit_lines


def _customer_in_batches(
    account: Activity, debits: Counter[str], credits: Counter[str], classes: Mapping[str, Class]
) -> Class | None:
    """Find a customer whose receipts are posted with others', and so are seldom an entry's main credit."""
    is_batched = account.credit_lines >= max(2 * credits.total(), LEAST_ENTRIES)
    is_billed = account.account not in classes and _usual_contra_class(debits, classes) is Class.REVENUE
    return Class.RECEIVABLE if is_batched and is_billed else None


def _passes_money_on(debits: Counter[str], credits: Counter[str]) -> bool:
    """Whether an account's rarer side leads to other accounts, and is no mere reversal of its usual side."""
    rarer, usual = sorted((debits, credits), key=Counter.total)
    return _onward(rarer, usual) >= max(LEAST_ENTRIES, LEAST_SHARE * usual.total())


def _onward(side: Counter[str], other: Counter[str]) -> int:
    """Count the entries on one side that are with accounts which the other side seldom has."""
    return sum(entries for name, entries in side.items() if other[name] < entries / 2)


def _open_items(journal: pl.DataFrame, accounts: list[str]) -> list[str]:
    """Find the accounts in which a party's items are cleared later."""
    if not accounts:
        return []
    amount, date = pl.col("amount"), pl.col("date").to_physical()
    debits, credits, wait = pl.col("debits"), pl.col("credits"), pl.col("wait")
    cleared = (
        journal.lazy()
        .filter(pl.col("account").is_in(accounts))
        # A line that names no party can still be paired by its amount.
        .group_by("account", "party", size=pl.when(pl.col("party").is_null()).then(amount.abs()))
        .agg(
            debits=amount.clip(lower_bound=0).sum(),
            credits=-amount.clip(upper_bound=0).sum(),
            items=pl.min_horizontal((amount > 0).sum(), (amount < 0).sum()),
            wait=pl.when(amount < 0).then(date).min() - pl.when(amount > 0).then(date).min(),
        )
        .group_by("account")
        .agg(
            wait.abs().median(),
            items=pl.when(pl.col("party").is_null()).then(wait.is_not_null()).otherwise("items").sum(),
            share=pl.min_horizontal(debits, credits).sum() / pl.max_horizontal(debits, credits).sum(),
        )
        # Money that returns overnight is a sweep or a transfer.
        .filter(pl.col("items") >= LEAST_ENTRIES, pl.col("share") >= LEAST_CLEARED, wait > 1)
    )
    return sorted(cleared.collect()["account"])


def _by_class(contras: Counter[str], classes: Mapping[str, Class]) -> Counter[Class]:
    by_class: Counter[Class] = Counter()
    for name, entries in contras.items():
        by_class[classes.get(name, Class.UNKNOWN)] += entries
    return by_class


def _usual_contra_class(contras: Counter[str], classes: Mapping[str, Class]) -> Class | None:
    """Give the class that most of these entries are posted against."""
    return _by_class(contras, classes).most_common(1)[0][0] if contras.total() >= LEAST_ENTRIES else None


def _cash_if_it_settles(
    debits: Counter[str], credits: Counter[str], classes: Mapping[str, Class]
) -> Class | None:
    """A bank takes in what customers owe or pay at once, and pays what suppliers are owed."""
    settled = _by_class(debits, classes)[Class.RECEIVABLE] + _by_class(credits, classes)[Class.PAYABLE]
    # Credit notes are posted against the same accounts, but so are the invoices that they reverse.
    raised = _by_class(credits, classes)[Class.RECEIVABLE] + _by_class(debits, classes)[Class.PAYABLE]
    settles = settled > 2 * raised and settled >= max(LEAST_ENTRIES, (debits + credits).total() / 4)
    # Write-offs settle debts too, but nothing is paid out of them.
    settles &= credits.total() > _by_class(credits, classes)[Class.EQUITY]
    trades = _usual_contra_class(debits, classes) is Class.REVENUE and _usual_contra_class(
        credits, classes
    ) in (*_COSTS, Class.PAYABLE)
    # Stock also lies between income and costs, so this counts only where all sales are for cash.
    return Class.CASH if settles or (trades and Class.RECEIVABLE not in classes.values()) else None


def _class_from_contras(
    debits: Counter[str], credits: Counter[str], classes: Mapping[str, Class]
) -> Class | None:
    debited_against, credited_against = (
        _usual_contra_class(debits, classes),
        _usual_contra_class(credits, classes),
    )
    if debited_against is Class.REVENUE and credited_against is Class.CASH:
        return Class.RECEIVABLE
    if debited_against is Class.PAYABLE and credited_against in (*_COSTS, None):
        return Class.INVENTORY
    if debited_against is Class.CASH and credited_against is Class.PAYROLL:
        return Class.CASH
    # A till takes the lesser part of each day's sales, or customers' payments, and is often banked.
    if debited_against in (None, Class.RECEIVABLE) and credited_against is Class.CASH:
        return Class.CASH if credits.total() >= OFTEN else None
    return None
