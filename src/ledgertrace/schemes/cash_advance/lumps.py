"""The receipt that a stream of repayments may be repaying, weighed against the book's other receipts."""

from typing import NamedTuple

import numpy as np

from ledgertrace.books.money import CENT, UNIT
from ledgertrace.evidence.nulls import amount_chance, beyond_the_largest, expected_nearby
from ledgertrace.matching.matcher import ANY_AMOUNT, LIKE_SIZE, candidates, count, count_amounts, paired
from ledgertrace.models.arrays import Floats, Ints, Mask, run_starts, tally
from ledgertrace.schemes.cash_advance.dealings import Dealings
from ledgertrace.schemes.cash_advance.priors import PRIORS
from ledgertrace.schemes.cash_advance.receipts import GRADES, LUMP_TRAITS, Receipts
from ledgertrace.schemes.cash_advance.streams import WITHHELD, Stream, working_days

_WINDOW = (-max(last for _, last, _ in PRIORS.first_debit), -min(first for first, _, _ in PRIORS.first_debit))
_BAND = 0.1  # over which the density of amounts is measured
_UNUSUAL = 300  # receipts with the rarest traits, which get a search of their own
_NEAREST = 32
_FIRST_OF_MANY = 0.08  # of all that is repaid, at the least, was the first lump of a much renewed advance
_CROWD = 2000  # streams, among so many of which only a lump from the payee could stand out


class Lump(NamedTuple):
    """A stream's likeliest lump: its line in the dealings, then those of any renewals, and three log odds."""

    stream: int
    lines: list[int]
    timing: float  # for a receipt of that size just before the debits
    nature: float  # for its traits
    name: float  # for its payer being the payee
    traits: tuple[int, ...]  # the grades of its sender, invoice and rounding
    like_size: int  # the other receipts of about its size
    alike: int  # and those of them with its traits

    @property
    def weight(self) -> float:
        """All the evidence, before the allowance for the search."""
        return self.timing + self.nature + self.name


class _StreamArrays:
    """Some streams as arrays. `days` counts the working days that a stream's debits pay for."""

    def __init__(self, dealings: Dealings, streams: list[Stream]) -> None:
        self.account = dealings.account[[s.lines[0] for s in streams]]
        rows = [
            (s.party, s.first, s.last, s.amount, s.count, s.running, s.billed, s.kind == WITHHELD)
            for s in streams
        ]
        self.party, self.first, self.last, self.amount, self.count, *marks = np.array(rows, np.int64).T
        self.running, self.billed, self.withheld = (mark.astype(np.bool_) for mark in marks)
        self.days = working_days(self.first, self.last) * self.count / np.maximum(self.count - 1, 1)
        self._dealings, self._streams = dealings, streams
        self.least_lump = PRIORS.fewest_debits_in_a_lump * self.amount / self.count

    def changes(self, numbers: Ints) -> dict[str, Ints]:
        """Give the `stream` and `date` of each debit of some streams that differs from the last."""
        own = [self._streams[number].lines for number in numbers]
        lines, stream = np.concatenate(own), np.repeat(numbers, [len(each) for each in own])
        is_new = (np.diff(self._dealings.amount[lines]) != 0) & (np.diff(stream) == 0)
        days = self._dealings.date[lines[1:][is_new]]
        return {"stream": stream[1:][is_new], "date": days, "amount": np.ones_like(days)}


class _Pairings(NamedTuple):
    """Streams with receipts. `lent` adds up so many `lumps`, and `density` is the prior's for them."""

    stream: Ints
    receipt: Ints
    lent: Ints
    lumps: Ints
    density: Floats

    def at(self, chosen: Ints | Mask) -> "_Pairings":
        return _Pairings._make(values[chosen] for values in self)


def best_lumps(dealings: Dealings, streams: list[Stream], places: list[float]) -> list[Lump]:
    """Give the likeliest lump of each stream that has one with some evidence."""
    if not streams or not len(dealings.receipts):
        return []
    receipts, table = Receipts(dealings, streams), _StreamArrays(dealings, streams)
    pairs = _pairs(table, receipts, *_candidates(table, receipts, np.array(places)))
    if not len(pairs.stream):
        return []
    # What is booked as a loan could never be accused, so it says nothing of how often chance would accuse.
    is_peer = ~receipts.is_claimed
    starts, where = np.unique(table.first, return_inverse=True)
    per_day = expected_nearby({"date": starts}, {"date": receipts.day}, days=_WINDOW)[where]
    per_day *= max(is_peer.sum(), 1) / len(is_peer) / (_WINDOW[1] - _WINDOW[0] + 1)
    best = _best(table, receipts, pairs, is_peer, per_day)
    # Stacked advances are judged together: each lump is compared with receipts that are no lump themselves.
    likely = [line for lump in best if streams[lump.stream].kind != "varying weekly" for line in lump.lines]
    if len(likely) < 2:
        return best
    is_peer[np.searchsorted(receipts.line, likely)] = False
    return _best(table, receipts, pairs, is_peer, per_day)


def _candidates(table: _StreamArrays, receipts: Receipts, places: Floats) -> tuple[Ints, Ints]:
    """Pair streams with the receipts around their first days. `places` is the allowance for each."""
    counts = np.bincount(receipts.traits)
    order = np.argsort(counts, kind="stable")
    is_unusual = np.isin(receipts.traits, order[np.cumsum(counts[order]) <= _UNUSUAL])
    # The matcher keeps the nearest in time, so the likelier receipts are each given a search of their own.
    # Each has its receipts, the columns that must agree, the least ratio, and how many to keep.
    searches: tuple[tuple[Mask, list[str], float, int], ...] = (
        (np.isin(receipts.party, table.party[table.party >= 0], kind="table"), ["party"], 0.02, _NEAREST),
        (is_unusual, [], _FIRST_OF_MANY, _UNUSUAL),
        (~is_unusual & (receipts.sender > 0), [], _FIRST_OF_MANY, _NEAREST),
        (~is_unusual & (receipts.sender == 0), [], 1 / PRIORS.factors[1], _NEAREST),
    )
    # A larger lump than the longest term would repay is no advance.
    most = table.amount * PRIORS.terms[1] / table.days / PRIORS.factor
    found = []
    for marks, on, least, nearest in searches:
        asked = np.flatnonzero(places <= (np.inf if on else _CROWD))
        among = np.flatnonzero(marks & (receipts.amount >= table.least_lump[asked].min(initial=np.inf)))
        streams = {"date": table.first[asked], "amount": table.amount[asked], "party": table.party[asked]}
        ratio = (least, float((most / table.amount)[asked].max(initial=1)))
        pairs = candidates(streams, receipts.items(among), days=_WINDOW, ratio=ratio, on=on, nearest=nearest)
        stream, receipt = paired(pairs, asked, among)
        found.append(stream * len(marks) + receipt)
    stream, receipt = np.divmod(tally(np.concatenate(found))[0], len(receipts.line))
    fits = (receipts.amount[receipt] >= table.least_lump[stream]) & (receipts.amount[receipt] <= most[stream])
    return stream[fits], receipt[fits]


def _renewals(table: _StreamArrays, receipts: Receipts, stream: Ints, receipt: Ints) -> tuple[Ints, Ints]:
    """List the further lumps during a stream from a receipt's payer or the payee, each with its pair."""
    payer, payee = receipts.party[receipt], table.party[stream]
    # A processor's good days are no renewals.
    from_payee = np.flatnonzero((payee != payer) & ~table.withheld[stream])
    pair, sender = np.r_[: len(stream), from_payee], np.append(payer, payee[from_payee])
    among = np.flatnonzero(np.isin(receipts.party, sender[sender >= 0], kind="table"))
    asked, days = receipts.items(receipt[pair]) | {"party": sender}, (0, 2 * PRIORS.terms[1])
    later = candidates(asked, receipts.items(among), days=days, ratio=PRIORS.renewal, on=["party"])
    pair, more = paired(later, pair, among)
    its = stream[pair]
    fits = (
        (more > receipt[pair])
        & (receipts.day[more] < table.last[its])
        & (receipts.amount[more] >= table.least_lump[its])
    )
    fits &= ~table.withheld[its] | (receipts.sender[more] > 0)
    return pair[fits], more[fits]


def _pairs(table: _StreamArrays, receipts: Receipts, stream: Ints, receipt: Ints) -> _Pairings:
    """Try each receipt alone and with its renewals, and keep the pairs that an advance could give."""
    pair, more = _renewals(table, receipts, stream, receipt)
    further, extra = np.bincount(pair, minlength=len(stream)), np.zeros(len(stream), np.int64)
    np.add.at(extra, pair, receipts.amount[more])
    renewed = np.flatnonzero(further)
    both = np.r_[: len(stream), renewed]
    lent = receipts.amount[receipt[both]] + np.append(np.zeros_like(extra), extra[renewed])
    lumps = 1 + np.append(np.zeros_like(further), further[renewed])
    repriced = np.bincount(pair, _repriced(table, stream[pair], receipts.day[more]), len(stream))
    repriced = np.exp(np.append(np.zeros(len(stream)), repriced[renewed]))
    stream, receipt = stream[both], receipt[both]
    factor = table.amount[stream] / lent
    term = table.days[stream] * PRIORS.factor / factor / lumps  # each renewal has a term of its own
    density = PRIORS.size_density(factor, term, table.running[stream], lumps > 1)
    density *= PRIORS.lag_density(table.first[stream] - receipts.day[receipt]) / (1 + (further[both] > 0))
    density *= np.where(table.billed[stream], PRIORS.billed, 1) * repriced
    pairs = _Pairings(stream, receipt, lent, lumps, density).at(density > 0)
    return pairs._replace(
        density=pairs.density * _quoted(table, pairs) * _same_account(table, receipts, pairs)
    )


def _repriced(table: _StreamArrays, stream: Ints, days: Ints) -> Floats:
    """Give the log odds from whether the debit changed after each renewal, given how often it changes."""
    if not len(stream):
        return np.zeros(0)
    changes, within = table.changes(np.unique(stream)), PRIORS.days_to_reprice
    renewals = {"stream": stream, "date": days, "amount": np.ones_like(days)}
    is_followed = count(renewals, changes, days=(0, within), on=["stream"]) > 0
    made = np.bincount(changes["stream"], minlength=len(table.first))[stream]
    chance = np.minimum(np.maximum(made, 1) * (within + 1) / (table.last - table.first + 1)[stream], 1)
    return np.asarray(np.log(1 - PRIORS.repriced + PRIORS.repriced * is_followed / chance))


def _quoted(table: _StreamArrays, pairs: _Pairings) -> Floats:
    """Give the odds from a factor that has two decimals, but for a cent's rounding in each debit."""
    step, slack = pairs.lent / 100, table.count[pairs.stream] * CENT
    off = np.abs((table.amount[pairs.stream] + step / 2) % step - step / 2)
    # Round debits and a round lump would often do so by chance.
    chance = np.minimum(np.maximum(2 * slack, np.gcd(table.amount, 10**4 * UNIT)[pairs.stream]) / step, 1)
    return np.asarray(1 - PRIORS.quoted_factor + PRIORS.quoted_factor * (off <= slack) / chance)


def _same_account(table: _StreamArrays, receipts: Receipts, pairs: _Pairings) -> Floats:
    """Give the odds from a lump's reaching the account that is debited, where the firm has many accounts.

    The chance of that is the account's share of all receipts, of those of like size, or of those with the
    same traits, whichever is most.
    """
    every, account = receipts.items(np.arange(len(receipts.line))), table.account[pairs.stream]
    is_same = receipts.account[pairs.receipt] == account
    overall = np.bincount(receipts.account + 1, minlength=account.max(initial=0) + 2)[account + 1] / len(
        receipts.line
    )
    if not len(few := np.flatnonzero(overall < PRIORS.small_account)):
        return np.ones(len(account))
    asked, share = receipts.items(pairs.receipt[few]) | {"account": account[few]}, overall[few]
    for band, on in ((LIKE_SIZE, []), (ANY_AMOUNT, ["traits"])):
        here, anywhere = (
            count_amounts(asked, every, [band], on=[*on, *also])[0] for also in (["account"], [])
        )
        share = np.maximum(share, (here - is_same[few] + overall[few]) / anywhere)
    odds, expected = np.ones(len(account)), np.maximum(share, PRIORS.same_account)
    odds[few] = np.where(is_same[few], expected, 1 - expected) / np.where(
        is_same[few], share, 1 - share + 1e-9
    )
    return odds


def _best(
    table: _StreamArrays, receipts: Receipts, pairs: _Pairings, is_peer: Mask, per_day: Floats
) -> list[Lump]:
    """Weigh each pair against the receipts that are peers, and keep each stream's best."""
    asked, where = np.unique(pairs.receipt, return_inverse=True)
    rate, nature, near, alike, own = (values[where] for values in _rarity(receipts, asked, is_peer))
    timing = np.log(pairs.density / (per_day[pairs.stream] * rate))
    # By chance, the payer would be the payee as often as it sends such sums, or as any payee would be.
    habit = np.maximum(own - is_peer[pairs.receipt] * pairs.lumps, 0) / (near + 1)
    payee = table.party[pairs.stream]
    is_payee = receipts.party[pairs.receipt] == payee
    from_payee = np.where(table.withheld, PRIORS.from_processor, PRIORS.from_funder)[pairs.stream]
    name = np.where(is_payee, from_payee / np.maximum(habit, receipts.chance_of_a_name), 1 - from_payee)
    name = np.log(np.where(payee < 0, 1.0, name))
    repaid = np.where(receipts.is_repaid[pairs.receipt], PRIORS.affiliate_repaid, 1 - PRIORS.affiliate_repaid)
    nature = nature + np.log(np.where(is_payee, 1, repaid))
    weight = timing + nature + name
    kept = np.flatnonzero(weight > 0)
    order = kept[np.lexsort((-weight[kept], pairs.stream[kept]))]
    best = order[run_starts(pairs.stream[order])]
    pair, more = _renewals(table, receipts, pairs.stream[best], pairs.receipt[best])
    lumps = []
    for number, at in enumerate(best.tolist()):
        renewals = sorted(more[pair == number]) if pairs.lumps[at] > 1 else []
        lumps.append(
            Lump(
                stream=int(pairs.stream[at]),
                lines=receipts.line[[pairs.receipt[at], *renewals]].tolist(),
                timing=timing[at],
                nature=nature[at],
                name=name[at],
                traits=tuple(map(int, np.unravel_index(receipts.traits[pairs.receipt[at]], GRADES))),
                like_size=int(near[at]),
                alike=int(alike[at]),
            )
        )
    return lumps


def _rarity(receipts: Receipts, asked: Ints, is_peer: Mask) -> tuple[Floats, Floats, Ints, Ints, Ints]:
    """Set some receipts against their peers.

    The results are the share of peers for each unit of log amount there, and the log odds of the traits.
    Then come the peers of like size: all, those with the same traits, and those from the same payer.
    """
    lumps, peers, itself = (
        receipts.items(asked),
        receipts.items(np.flatnonzero(is_peer)),
        is_peer[asked].astype(np.int64),
    )
    rate = amount_chance(lumps, peers, tolerance=_BAND, own=itself) / (2 * _BAND)
    near, own = (count_amounts(lumps, peers, [LIKE_SIZE], on=on)[0] for on in ([], ["party"]))
    # A lender that is repaid is no match for a sender that is not.
    is_repaid, kept = receipts.is_repaid[asked], receipts.items(np.flatnonzero(is_peer & ~receipts.is_repaid))
    alike, in_all = np.where(
        is_repaid,
        *(count_amounts(lumps, among, [LIKE_SIZE, ANY_AMOUNT], on=["traits"]) for among in (peers, kept)),
    )
    near, alike, others = near - itself, alike - itself, is_peer.sum() - itself + 1
    # Among receipts of its size, how many have its traits? Where there are few, the whole book stands in.
    expected = LUMP_TRAITS[lumps["traits"]]
    overall = (in_all - itself + expected) / others
    usual = np.maximum((alike + overall) / (near + 1), overall)
    # A size that is out of all proportion is as rare as a trait that no other receipt has, and no rarer.
    if (alone := near == 0).any():
        smaller = is_peer.copy()
        smaller[asked[alone]] = False
        usual[alone] *= beyond_the_largest(lumps["amount"][alone], {"amount": receipts.amount[smaller]})
    return rate, np.log(expected / np.maximum(usual, expected / others)), near, alike, own
