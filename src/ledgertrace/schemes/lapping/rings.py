"""From chains to a ring: who else the shortfall passed through, and how strong the whole case is."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import betaln, gammaln

from ledgertrace.evidence.pooling import log_mean
from ledgertrace.evidence.spells import SHARES, find_spells
from ledgertrace.evidence.terms import Term, search_term
from ledgertrace.models.arrays import Floats, Mask
from ledgertrace.schemes.lapping.chains import Chain
from ledgertrace.schemes.lapping.priors import PRIORS
from ledgertrace.wording import counted

# A customer is named, and a chain stands by itself, at these log odds.
_SURE = math.log(9)
_ROUNDS = 8
# Any one link may be a slip or a coincidence, so it counts for no more than these odds towards a name.
_MOST_FROM_ONE = 1000.0

_SEEN = {
    "amounts": "a short payment and other credits of its day added up to exactly what one customer owed",
    "identity": "the payer's name, the cheque's number or a shared receipt pointed to another customer",
}


@dataclass(frozen=True)
class Ring:
    """The links of one scheme, each payment in one at most, and the evidence for it."""

    links: pl.DataFrame
    terms: tuple[Term, ...]


class _Candidates:
    """All the links of a book, with their customers and the payments that were tested, as arrays."""

    def __init__(self, links: pl.DataFrame, payments: pl.DataFrame) -> None:
        self.links = links
        self.customer, self.short = payments["customer"].to_numpy(), payments["short"].to_numpy()
        self.day, self.manner = payments["date"].to_physical().to_numpy(), payments["manner"].to_numpy()
        self.payer, self.trial = links["payer"].to_numpy(), links["trial"].to_numpy()
        self.by_amount = (links["basis"] == "amounts").to_numpy()
        self.rivals, self.odds = links["rivals"].to_numpy(), links["odds"].to_numpy()
        self.size = int(max(self.customer.max(), self.payer.max(initial=0))) + 1
        self.customers = payments["customer"].n_unique()
        # The ends of a link are its payer and the customers that it credits, each once.
        each = np.repeat(np.arange(len(links)), links["pieces"].list.len().to_numpy())
        credited = self.customer[links["pieces"].explode().drop_nulls().to_numpy()]
        ends = np.unique(np.r_[each * self.size + credited, np.arange(len(links)) * self.size + self.payer])
        self.link_of, self.end = np.divmod(ends, self.size)
        self.is_payer = self.end == self.payer[self.link_of]

    def named_in(self, chosen: Mask) -> Mask:
        """Mark the customers at either end of some links."""
        return np.bincount(self.end[chosen[self.link_of]], minlength=self.size) > 0

    def strangers(self, victims: Mask) -> Floats:
        """Count each link's ends that are not victims."""
        return np.bincount(self.link_of, ~victims[self.end], len(self.payer)).astype(np.float64)

    def odds_among(self, victims: Mask) -> Floats:
        """Give the links' odds if both ends must be victims, and so were picked from fewer rivals."""
        theirs = victims[self.customer]
        share = max(theirs.mean(), theirs[self.short].mean() if self.short.any() else 0.0)
        odds: Floats = self.odds * self.rivals / (1 + np.maximum(self.rivals - 1, 0) * share)
        return odds


def find_ring(links: pl.DataFrame, payments: pl.DataFrame, chains: list[Chain], chained: pl.Series) -> Ring:
    """Grow a ring, and weigh it. It starts from the chains that stand by themselves, or from the best one.

    A scheme that touches most credits makes each link look common. It starts from all the chained links.
    """
    book, start = _Candidates(links, payments), math.log(len(payments))
    proven = [chain for chain in chains if chain.weight > start + _SURE] or chains[:1]
    core, passes_on = np.zeros((2, len(links)), dtype=np.bool_)
    core[[link for chain in proven for link in chain.links()]] = True
    passes_on[chained.to_numpy()] = True

    everyone = _as_rates(book, np.ones(book.size, dtype=np.bool_), passes_on)
    is_widespread = _total(everyone) > _SURE
    chosen = _one_story_each(book, core | (is_widespread & passes_on & (book.odds > 1)), core)
    if not chosen.any():
        return Ring(links.clear(), ())
    victims = book.named_in(chosen)
    for _ in range(_ROUNDS):
        belonging = _belonging(book, victims, chosen, passes_on)
        likely = _links_among(book, belonging > 0, core)
        if not likely.any() or ((belonging > 0) == victims).all():
            break
        victims, chosen = belonging > 0, likely

    # A parent who pays for others is never covered in turn.
    covered = np.bincount(book.end[chosen[book.link_of] & ~book.is_payer], minlength=book.size) > 0

    def among(ring: Mask) -> list[Term]:
        return _as_rates(book, ring, (book.strangers(ring) == 0) & covered[book.payer])

    accounts = [_as_chains(proven, int(core.sum()), len(payments)), everyone, among(victims)]
    # In a large book, chance links can draw in enough strangers to hide a ring, but not its core.
    surest = belonging > math.log(book.customers)
    if (
        max(map(_total, accounts)) < start
        and surest.any()
        and _total(few := among(surest)) > _total(accounts[-1])
    ):
        accounts[-1] = few
        belonging = _belonging(book, surest, _links_among(book, surest, core) | core, passes_on)
    terms = (*max(accounts, key=_total), search_term(len(accounts), "ways to weigh the covers"))
    sure = belonging > _SURE
    named = _with_every(book, sure, _without_strays(book, _links_among(book, sure, core)))
    return Ring(links.filter(named if named.sum() >= PRIORS.fewest_links else chosen), terms)


def _total(terms: list[Term]) -> float:
    return sum(term.weight for term in terms)


def _links_among(book: _Candidates, victims: Mask, core: Mask) -> Mask:
    if not victims.any():
        return np.zeros_like(core)
    return _one_story_each(
        book, (book.strangers(victims) == 0) & (core | (book.odds_among(victims) > 1)), core
    )


def _with_every(book: _Candidates, victims: Mask, chosen: Mask) -> Mask:
    """Add the best free link of each victim whose links are all weak, and that is known by its manner."""
    lacking = victims & ~book.named_in(chosen)
    among = (book.strangers(victims) == 0) & (book.strangers(~lacking) == 1)
    free = _one_story_each(book, chosen | among, chosen)
    ends = np.flatnonzero(free[book.link_of] & lacking[book.end])
    ends = ends[np.argsort(-book.odds[book.link_of[ends]], kind="stable")]
    added = chosen.copy()
    added[book.link_of[ends[np.unique(book.end[ends], return_index=True)[1]]]] = True
    return added


def _without_strays(book: _Candidates, chosen: Mask) -> Mask:
    """Drop a link that alone names two customers, unless it is strong enough to pick out both."""
    seen = np.bincount(book.end[chosen[book.link_of]], minlength=book.size)
    alone = np.bincount(book.link_of, seen[book.end] == 1, len(chosen))
    kept: Mask = chosen & (
        (alone <= 1)
        | (book.odds * ((seen == 1).sum() / book.customers) ** np.maximum(alone - 1, 0) > math.exp(_SURE))
    )
    return kept


def _belonging(book: _Candidates, victims: Mask, chosen: Mask, passes_on: Mask) -> Floats:
    """Give each customer's log odds of being a victim, if the others are as they stand."""
    days = book.day[book.trial[chosen]]
    # The scheme may have begun a few covers before the first that is known, and ended after the last.
    margin = 5 * (np.ptp(days) + 1) / len(days) + 30
    running = (book.day >= days.min() - margin) & (book.day <= days.max() + margin)
    theirs = running & victims[book.customer]
    tested = np.where(book.by_amount, (theirs & book.short).sum(), theirs.sum())
    found = np.where(book.by_amount, (chosen & book.by_amount).sum(), (chosen & ~book.by_amount).sum())
    weight = book.odds_among(victims) * (found + 1) / np.maximum(tested - found + 1, found / 2 + 1)
    # A misposting is a true link too, but nothing follows from it. One such link cannot name a customer.
    weight = np.minimum(weight, np.where(passes_on, _MOST_FROM_ONE, math.exp(_SURE))) * running[book.trial]

    strangers = book.strangers(victims)
    known = np.bincount(book.trial, weight * (strangers == 0), len(running))
    open_end = strangers[book.link_of] == ~victims[book.end]
    keys = book.trial[book.link_of].astype(np.int64) * book.size + book.end
    pairs, at = np.unique(keys[open_end], return_inverse=True)
    trial, customer = np.divmod(pairs, book.size)
    own = np.bincount(at, weight[book.link_of[open_end]], len(pairs))
    without = 1 + np.maximum(known[trial] - own * victims[customer], 0)
    gain = np.bincount(customer, np.log1p(own / without), book.size)

    size = int(victims.sum())
    prior = math.log(size / max(book.customers - size, size))
    # A clerk who keeps to a few victims comes back to each, so one seen once is then seldom among them.
    seen = np.maximum(np.bincount(book.end[chosen[book.link_of]], minlength=book.size), 1)
    as_seldom = np.searchsorted(np.sort(seen[victims]), 2 * seen, side="right") - victims
    seldom = np.log((as_seldom + 1 / size) / (size + 1 / size))
    return np.where(gain > 0, gain + prior + seldom + _change_of_manner(book, running, theirs), -np.inf)


def _change_of_manner(book: _Candidates, running: Mask, theirs: Mask) -> Floats:
    """Give the log odds that each customer's credits turned from their usual manner to the victims'."""
    manners = int(book.manner.max()) + 1

    def counts(rows: Mask) -> Floats:
        cells = book.customer[rows].astype(np.int64) * manners + book.manner[rows]
        return np.bincount(cells, minlength=book.size * manners).reshape(-1, manners).astype(np.float64)

    def shares(table: Floats, prior: Floats | float) -> Floats:
        padded: Floats = table + prior
        return np.asarray(padded / padded.sum(axis=-1, keepdims=True))

    calm = ~running if (~running).sum() * 4 > (~theirs).sum() else ~theirs
    before, during, everyone = counts(~running), counts(running), shares(counts(calm).sum(axis=0), 0.5)
    usual = shares(before, everyone * manners)
    # A customer must not vouch for its own manner.
    lapped = shares(counts(theirs).sum(axis=0) - counts(theirs), 0.5)
    fits = [(during * np.log1p(part * (lapped / usual - 1))).sum(axis=1) for part in SHARES[2:]]
    # Now and then a customer has a manner of its own, which its other payments were too few to show.
    # Its manner then tells nothing either way.
    known = before + 1 / manners
    own = (gammaln(known + during) - gammaln(known) - during * np.log(usual)).sum(axis=1) - _SURE
    own -= gammaln((known + during).sum(axis=1)) - gammaln(known.sum(axis=1))
    change: Floats = np.logaddexp(log_mean(np.array(fits), axis=0), own) - np.logaddexp(0, own)
    return change


def _one_story_each(book: _Candidates, offered: Mask, core: Mask) -> Mask:
    """Keep the best links that share no payment, those of the proven chains first."""
    order = np.flatnonzero(offered)[np.lexsort((-book.odds[offered], ~core[offered]))]
    kept, used = np.zeros(len(offered), dtype=np.bool_), set[int]()
    for link, trial, pieces in zip(
        order, book.trial[order], book.links["pieces"][order].to_list(), strict=True
    ):
        if used.isdisjoint([trial, *pieces]):
            used.update([trial, *pieces])
            kept[link] = True
    return kept


def _as_chains(chains: list[Chain], links: int, payments: int) -> list[Term]:
    detail = (
        f"{counted(links, 'receipt')} went to the wrong customer in "
        f"{counted(len(chains), 'unbroken chain')}: each left its payer short, and the next made that good."
    )
    starts = Term(
        name="Allowance for the search",
        kind="search",
        weight=-len(chains) * math.log(payments) - 1,
        detail=f"A chain could have started at any of {payments:,} payments.",
    )
    weight = math.fsum(chain.weight for chain in chains)
    return [
        Term(name="A shortfall that passes on", kind="linked-items", weight=weight, detail=detail),
        starts,
    ]


def _as_rates(book: _Candidates, victims: Mask, counting: Mask) -> list[Term]:
    """Weigh all of some customers' payments in order of time, allowing for breaks in the chain."""
    theirs, terms = victims[book.customer], []
    for basis, own, trials in (
        ("amounts", book.by_amount, theirs & book.short),
        ("identity", ~book.by_amount, theirs),
    ):
        odds = np.bincount(book.trial, book.odds_among(victims) * (own & counting), len(trials))[trials]
        if own.any():
            detail = f"In {(odds > 1).sum():,} of {counted(len(odds), 'payment')} tested, {_SEEN[basis]}."
            name = "Amounts that add up" if basis == "amounts" else "Money from another customer"
            weight = float(find_spells(odds).weights[0])
            terms.append(Term(name=name, kind="linked-items", weight=weight, detail=detail))
    if not victims.all():
        customers, size = book.customers, int(victims.sum())
        # Every number of victims is as likely, and so is every choice of that many.
        choices = float(betaln(size + 1, max(customers - size, 0) + 1))
        detail = f"These {size:,} could have been any of the {customers:,} customers."
        terms.append(Term(name="Allowance for the search", kind="search", weight=choices, detail=detail))
    return terms
