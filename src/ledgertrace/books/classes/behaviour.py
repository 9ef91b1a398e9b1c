"""Classes for accounts whose names and numbers say nothing, from how they are posted."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from ledgertrace.books.book import AccountClass as Class
from ledgertrace.books.classes.activity import Activity, Flows

# Fewer entries than this show no habit.
LEAST_ENTRIES = 3

_COSTS = {Class.EXPENSE, Class.PAYROLL, Class.INVENTORY}
_Contras = dict[str, Counter[str]]


def infer_classes(accounts: list[Activity], known: Mapping[str, Class], flows: Flows) -> dict[str, Class]:
    """Work inwards: income and costs by their side, the bank as the hub, then what lies between them."""
    debited_against: _Contras = defaultdict(Counter)
    credited_against: _Contras = defaultdict(Counter)
    for (debit, credit), flow in flows.items():
        debited_against[debit][credit] = credited_against[credit][debit] = flow.entries

    classes = dict(known)
    for account in accounts:
        if account.account not in known and account.one_sided:
            if not account.leans_to_credit:
                classes[account.account] = Class.EXPENSE
            # Tax on sales is credited as often as the sales are, but is never the entry's main credit.
            elif 4 * credited_against[account.account].total() >= account.credit_lines:
                classes[account.account] = Class.REVENUE

    two_sided = [a.account for a in accounts if not a.one_sided and a.lines >= 2 * LEAST_ENTRIES]
    if Class.CASH not in classes.values() and (hub := _hub(set(two_sided), classes, flows)):
        classes[hub] = Class.CASH
    for _ in range(3):  # a second bank account shows only once receivables or payables are known
        found = {
            name: _role(_usual(debited_against[name], classes), _usual(credited_against[name], classes))
            for name in two_sided
            if name not in classes
        }
        classes |= {name: role for name, role in found.items() if role}
    return {name: kind for name, kind in classes.items() if name not in known}


def _hub(two_sided: set[str], classes: Mapping[str, Class], flows: Flows) -> str | None:
    """Find the bank: both receipts and payments pass through it, so it moves most with its own kind."""
    moved: Counter[str] = Counter()
    for (debit, credit), flow in flows.items():
        if debit in two_sided and credit in two_sided:
            moved.update({debit: 2 * flow.amount, credit: 2 * flow.amount})
        elif credit in two_sided and classes.get(debit) in _COSTS:
            moved[credit] += flow.amount
    return max(sorted(name for name in moved if name not in classes), key=moved.__getitem__, default=None)


def _usual(contras: Counter[str], classes: Mapping[str, Class]) -> Class | None:
    """Give the class that most of these entries are posted against."""
    by_class: Counter[Class] = Counter()
    for name, entries in contras.items():
        by_class[classes.get(name, Class.UNKNOWN)] += entries
    return by_class.most_common(1)[0][0] if contras.total() >= LEAST_ENTRIES else None


def _role(debited_against: Class | None, credited_against: Class | None) -> Class | None:
    if debited_against is Class.RECEIVABLE and credited_against is not Class.RECEIVABLE:
        return Class.CASH
    if debited_against is Class.REVENUE:
        return Class.RECEIVABLE if credited_against in (Class.CASH, None) else Class.CASH
    if debited_against is Class.CASH and credited_against in (*_COSTS, Class.UNKNOWN):
        return Class.PAYABLE
    if debited_against is Class.PAYABLE and credited_against in (*_COSTS, None):
        return Class.INVENTORY
    if debited_against is Class.CASH and credited_against in (Class.PAYABLE, Class.PAYROLL):
        return Class.CASH
    return None
