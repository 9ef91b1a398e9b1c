"""One end of a link: payments, alone or in bundles, that may have been made with another customer's money."""

from dataclasses import dataclass

import numpy as np

from ledgertrace.schemes.lapping import forms
from ledgertrace.schemes.lapping.arrays import Floats, Ints, bundles, dated, runs, stacked, totals
from ledgertrace.schemes.lapping.settlement import Settlement

# How far apart a bundle's pieces may lie among a day's payments. Sets of any size would match everything.
ODD_REACH = 12
MIXED_REACH = 7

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


def single_covers(book: Settlement, payments: Ints) -> Covers:
    """Take each odd payment as a cover: the commonest form."""
    return _tier(book, forms.ODD_PAYMENT, True, payments[book.odd[payments], None])


def list_covers(book: Settlement, payments: Ints, thorough: bool) -> list[Covers]:
    """List the covers among some payments. A thorough list tries more bundles than a whole book could bear."""
    items = book.accounts.payments
    by_day = payments[np.argsort(items.day[payments].astype(np.uint16), kind="stable")]
    odd = by_day[book.odd[by_day]]
    if not thorough:
        odd = odd[np.bincount(items.day[odd])[items.day[odd]] <= ODD_REACH]
    numbered = payments[items.receipt[payments] >= 0]
    numbered = numbered[np.argsort(items.receipt[numbered], kind="stable")]
    sums = [
        runs(numbered, dated(items.receipt[numbered], items.day[numbered]), MOST_PIECES),
        runs(payments, dated(items.party[payments], items.day[payments]), MOST_PIECES),
    ]
    tiers = [
        single_covers(book, payments),
        _tier(book, forms.WHOLE_PAYMENT, False, payments[~book.odd[payments], None]),
        *(
            _tier(book, form, True, bundles(odd, items.day[odd], size, ODD_REACH))
            for size, form in forms.ODD_SETS.items()
        ),
    ]
    if thorough:
        sums.append(runs(by_day, items.day[by_day], MOST_PIECES))
        for size, pair in forms.MIXED_SETS.items():
            tiers += _by_oddness(book, pair, bundles(by_day, items.day[by_day], size, MIXED_REACH))
    tiers += _by_oddness(book, forms.TOTALS, stacked(*sums))
    return [tier for tier in tiers if len(tier.day)]


def _by_oddness(book: Settlement, pair: tuple[forms.Form, forms.Form], pieces: Ints) -> list[Covers]:
    has_odd = ((pieces >= 0) & book.odd[pieces]).any(axis=1)
    return [_tier(book, pair[0], True, pieces[has_odd]), _tier(book, pair[1], False, pieces[~has_odd])]


def _tier(book: Settlement, form: forms.Form, odd: bool, pieces: Ints) -> Covers:
    items = book.accounts.payments
    day = items.day[pieces[:, 0]]
    used, uses = np.unique(pieces[pieces >= 0], return_counts=True)
    rivals = np.bincount(items.day[used], uses)[day] / np.bincount(items.day[used])[day]
    return Covers(form, odd, pieces, day, totals(items.amount, pieces), rivals)
