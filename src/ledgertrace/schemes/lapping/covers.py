"""One end of a link: payments, alone or in bundles, that may have been made with another customer's money."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ledgertrace.schemes.lapping import forms
from ledgertrace.schemes.lapping.arrays import (
    Floats,
    Ints,
    Mask,
    bundles,
    dated,
    runs,
    stable_order,
    stacked,
    totals,
)
from ledgertrace.schemes.lapping.rarity import Rarity
from ledgertrace.schemes.lapping.settlement import Settlement

# How far apart a bundle's pieces may lie among a day's payments. Sets of any size would match everything.
ODD_REACH = 12
MIXED_REACH = 7
BUSY_DAY = 16

# A receipt is added up if it was posted in at most this many pieces.
MOST_PIECES = 10


@dataclass(frozen=True)
class Covers:
    """The covers of one form."""

    form: forms.Form
    odd: bool  # whether each has an odd piece
    pieces: Ints  # one row of payments for each cover, padded with -1
    day: Ints
    amount: Ints
    rivals: Floats  # how many covers of the form, on average, hold any one piece of that day
    in_view: Rarity  # of all the odd payments among which the covers were sought


def list_covers(book: Settlement, shared: Mask, payments: Ints, thorough: bool) -> Iterator[Covers]:
    """List the covers among some payments, single odd payments first. `shared` marks mixed receipts."""
    items = book.accounts.payments
    in_view = Rarity(items.amount[payments[book.odd[payments]]])
    for form, pieces in _pieces(book, shared, payments, thorough):
        if len(pieces):
            day, used = items.day[pieces[:, 0]], np.sort(pieces[pieces >= 0])
            distinct = used[np.diff(used, prepend=-1) > 0]
            rivals = np.bincount(items.day[used])[day] / np.bincount(items.day[distinct])[day]
            odd = bool(book.odd[used].any())
            yield Covers(form, odd, pieces, day, totals(items.amount, pieces), rivals, in_view)


def _pieces(
    book: Settlement, shared: Mask, payments: Ints, thorough: bool
) -> Iterator[tuple[forms.Form, Ints]]:
    """Go through the forms. A thorough search tries more bundles than a whole book could bear."""
    items = book.accounts.payments
    yield forms.ODD_PAYMENT, payments[book.odd[payments], None]
    yield forms.WHOLE_PAYMENT, payments[~book.odd[payments], None]

    receipts = payments[shared[payments]]
    receipts = receipts[stable_order(dated(items.receipt[receipts], items.day[receipts]))]
    if not thorough:
        # On a day with many odd payments, some bundle or other matches every source.
        odd_that_day = np.bincount(items.day[payments], book.odd[payments])[items.day[payments]]
        payments = payments[odd_that_day <= BUSY_DAY]
    by_day = payments[stable_order(items.day[payments])]
    odd = by_day[book.odd[by_day]]
    for size, form in forms.ODD_SETS.items():
        yield form, bundles(odd, items.day[odd], size, ODD_REACH)

    sums = [
        runs(receipts, dated(items.receipt[receipts], items.day[receipts]), MOST_PIECES),
        runs(payments, dated(items.party[payments], items.day[payments]), MOST_PIECES),
    ]
    if thorough:
        sums.append(runs(by_day, items.day[by_day], MOST_PIECES))
        for size, pair in forms.MIXED_SETS.items():
            yield from zip(
                pair, _by_oddness(book, bundles(by_day, items.day[by_day], size, MIXED_REACH)), strict=True
            )
    yield from zip(forms.TOTALS, _by_oddness(book, stacked(*sums)), strict=True)


def _by_oddness(book: Settlement, pieces: Ints) -> tuple[Ints, Ints]:
    has_odd = ((pieces >= 0) & book.odd[pieces]).any(axis=1)
    return pieces[has_odd], pieces[~has_odd]
