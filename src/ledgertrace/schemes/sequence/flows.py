"""Which movements between classes of account are ordinary business, and when movements close a loop."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ledgertrace.books.book import AccountClass as Class

CLASSES = list(Class)

_COSTS = {Class.EXPENSE, Class.PAYROLL, Class.TAX}
_TRADE = {Class.CASH, Class.RECEIVABLE, Class.PAYABLE, Class.REVENUE, Class.EXPENSE}
_HELD_FOR_OTHERS = {Class.RECEIVABLE, Class.PAYABLE, Class.LOAN_ASSET}
# Cash moves to and from almost anything. These four undo a sale or a purchase.
_REFUNDS = {
    (Class.CASH, Class.RECEIVABLE),
    (Class.CASH, Class.REVENUE),
    (Class.PAYABLE, Class.CASH),
    (Class.EXPENSE, Class.CASH),
}
_RECEIPTS = {(Class.RECEIVABLE, Class.CASH), (Class.REVENUE, Class.CASH)}
_PAYMENTS = {(Class.CASH, Class.PAYABLE), (Class.CASH, Class.EXPENSE)}
_NAMES = {
    (Class.REVENUE, Class.RECEIVABLE): "invoice",
    (Class.RECEIVABLE, Class.REVENUE): "credit note",
    (Class.RECEIVABLE, Class.CASH): "receipt",
    (Class.REVENUE, Class.CASH): "cash sale",
    (Class.PAYABLE, Class.EXPENSE): "bill",
    (Class.CASH, Class.PAYABLE): "payment",
    (Class.CASH, Class.EXPENSE): "cost paid in cash",
    (Class.CASH, Class.CASH): "transfer",
}
# From each class that is credited, the classes that ordinary business debits.
_FORWARD = {
    Class.REVENUE: {Class.RECEIVABLE, Class.ACCRUAL, Class.LOAN_ASSET},
    Class.PAYABLE: _COSTS | {Class.INVENTORY, Class.OTHER_ASSET, Class.ACCRUAL},
    Class.DEBT: _COSTS | {Class.INVENTORY, Class.PAYABLE},
    Class.ACCRUAL: _COSTS | {Class.REVENUE},
    Class.INVENTORY: {Class.EXPENSE, Class.INVENTORY},
    Class.EXPENSE: {Class.ACCRUAL, Class.INVENTORY, Class.LOAN_ASSET},
    Class.PAYROLL: _COSTS | {Class.ACCRUAL, Class.LOAN_ASSET},
    Class.TAX: _COSTS | {Class.ACCRUAL},
    Class.OTHER_ASSET: {Class.EXPENSE},
    Class.OTHER_LIABILITY: _COSTS,
}


def _is_ordinary(source: Class, target: Class) -> bool:
    if Class.CASH in (source, target):
        return (source, target) not in _REFUNDS
    return target in _FORWARD.get(source, ())


# A flow's number is the credited class's position times the number of classes, plus the debited class's.
_PAIRS = [(source, target) for source in CLASSES for target in CLASSES]
ORDINARY = np.array([_is_ordinary(*pair) for pair in _PAIRS])
RECEIPT = np.array([pair in _RECEIPTS for pair in _PAIRS])
PAYMENT = np.array([pair in _PAYMENTS for pair in _PAIRS])
OWN_TRANSFER = _PAIRS.index((Class.CASH, Class.CASH))


def spell_flow(number: int) -> str:
    """Name a flow as a bookkeeper would, or else by its classes."""
    source, target = _PAIRS[number]
    return _NAMES.get((source, target), f"{source} to {target}".replace("-", " "))


@dataclass(frozen=True)
class Flow:
    """Money moves from `source`, which is credited, to `target`, which is debited."""

    source: str
    target: str
    source_class: Class
    target_class: Class
    party: str | None
    ordinary: bool

    @property
    def is_receipt(self) -> bool:
        """Whether cash comes in from trade."""
        return (self.source_class, self.target_class) in _RECEIPTS

    @property
    def is_payment(self) -> bool:
        """Whether cash goes out for trade."""
        return (self.source_class, self.target_class) in _PAYMENTS

    @property
    def ends_by_party(self) -> tuple[str, str]:
        """The source and target, with the party's name in place of the account that is kept for it."""
        if self.party is None:
            return self.source, self.target
        if self.source_class in _HELD_FOR_OTHERS or self.target_class is Class.CASH:
            return self.party, self.target
        return self.source, self.party

    def __str__(self) -> str:
        return f"{self.source} to {self.target}"


def _is_cleared(pair: tuple[Class, Class], pairs: Collection[tuple[Class, Class]]) -> bool:
    """Tell whether a flow is one leg of a way to or from cash through a clearing account."""
    source, target = pair
    banked = source is Class.RECEIVABLE and target not in _TRADE and (target, Class.CASH) in pairs
    return banked or (target is Class.PAYABLE and source not in _TRADE and (Class.CASH, source) in pairs)


def is_odd(numbers: Iterable[int]) -> bool:
    """Judge one party's flows. Selling or buying is trade in any order. Doing both, or undoing, is not."""
    pairs = {_PAIRS[number] for number in numbers}
    unusual = any(not _is_ordinary(*pair) and not _is_cleared(pair, pairs) for pair in pairs)
    return unusual or bool(pairs & _RECEIPTS and pairs & _PAYMENTS)


def is_detour(flows: Sequence[Flow]) -> bool:
    """Tell whether an unusual step parks money in an account from which it moves on, and not into the bank.

    An account of unknown class may be an ordinary one, so it does not count.
    """
    return any(
        not first.ordinary
        and first.target_class not in {*_TRADE, Class.UNKNOWN}
        and first.source_class is not Class.UNKNOWN
        and second.source == first.target != second.target
        and second.target_class is not Class.CASH
        for first in flows
        for second in flows
    )


def closed_loop(flows: Sequence[Flow]) -> list[Flow]:
    """Find the longest of the shortest ways in which an unusual flow's money gets back to its source."""

    def end(place: str, role: Class) -> str:
        return Class.CASH.value if role is Class.CASH else place  # any bank account will do

    arrows = [(end(f.source, f.source_class), end(f.target, f.target_class), f) for f in flows]
    loops = []
    for home, start, first in arrows:
        if first.ordinary or home == start:
            continue
        paths, frontier = {start: [first]}, [start]
        for place in frontier:
            for source, target, flow in arrows:
                if source == place and target not in paths:
                    paths[target] = [*paths[place], flow]
                    frontier.append(target)
        loops.append(paths.get(home, []))
    return max(loops, key=len, default=[])
