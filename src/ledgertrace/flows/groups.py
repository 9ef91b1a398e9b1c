"""Groups of spellings, and the evidence in the books for joining two."""

from collections import defaultdict

from ledgertrace.flows.census import Census

RARE = 4  # lines under the right spelling for each under a slip
_OWN_BY_CHANCE = 2  # a bill and its payment, by amount and by number, may both have the slip

CHOSEN = "listed under same_party in the engagement file"


class Groups:
    """Spellings joined so far, as a disjoint-set forest."""

    def __init__(self, census: Census, different: list[list[str]]) -> None:
        self.census = census
        self.parent: dict[str, str] = {}
        self.members = {name: [name] for name in census.files}
        self.reasons: dict[str, set[str]] = defaultdict(set)
        self.apart = [*map(set, different), census.accounts]

    def root(self, name: str) -> str:
        """Give the spelling that stands for a name's group."""
        while name in self.parent:
            name = self.parent[name]
        return name

    def size(self, name: str) -> int:
        """Count the lines of a name's group."""
        return sum(self.census.lines[member] for member in self.members[self.root(name)])

    def is_booked(self, name: str) -> bool:
        """Tell whether a ledger, and not just a bank, uses some spelling of a name."""
        return any(self.census.in_ledger[member] for member in self.members[self.root(name)])

    def is_slip(self, name: str, other: str) -> bool:
        """Tell whether a spelling is a clerk's slip for another, and not a party with an account of its own.

        A real account's payments pay its own bills. A slip's go with the other's bills, or it is rare and in
        the other's line of business.
        """
        size, other_size = self.size(name), self.size(other)
        if size > other_size or self.root(name) == self.root(other):
            return False
        bills, payments = self.census.items(self.members[self.root(name)])
        own = (bills & payments).total()
        if own and bills == payments:
            return False
        if RARE * size <= other_size and own <= _OWN_BY_CHANCE and not self._has_other_business(name, other):
            return True
        return self.crossed(name, other) >= max(own, 1)

    def shares_an_account(self, name: str, other: str) -> bool:
        """Tell a slip by its bills and payments, where being rare is not enough: a sister company may be too.

        One spelling's payments pay the other's bills, or the slip has payments and was never billed.
        """
        bills, payments = self.census.items(self.members[self.root(name)])
        return bool(self.crossed(name, other) or (payments and not bills)) and self.is_slip(name, other)

    def _has_other_business(self, name: str, other: str) -> bool:
        """Tell whether a spelling keeps using classes of account that the other never does."""
        ours, theirs = (self.census.classes(self.members[self.root(each)]) for each in (name, other))
        return bool(theirs) and any(ours[kind] > _OWN_BY_CHANCE for kind in ours.keys() - theirs.keys())

    def crossed(self, name: str, other: str) -> int:
        """Count the bills under either spelling that only a payment under the other pays."""
        bills, payments = self.census.items(self.members[self.root(name)])
        theirs, paid = self.census.items(self.members[self.root(other)])
        return (((bills - payments) & (paid - theirs)) + ((payments - bills) & (theirs - paid))).total()

    def likeliest(self, name: str, fits: list[str]) -> list[str]:
        """Narrow the parties that a spelling fits to the one whose account it completes, if there is one."""
        roots = {self.root(other) for other in fits} - {self.root(name)}
        if len(roots) < 2:
            return sorted(roots)
        (most, best), (next_most, _), *_ = sorted(
            ((self.crossed(name, root), root) for root in roots), reverse=True
        )
        return [best] if most > 2 * next_most else fits

    def codes(self, root: str) -> dict[object, set[str]]:
        """Give a group's codes in each list of customers or suppliers."""
        found = defaultdict(set)
        for member in self.members[root]:
            for kept_in, code in self.census.codes.get(member, ()):
                found[kept_in].add(code)
        return found

    def join(self, name: str, fits: list[str], reason: str, *, unless_coded: bool = False) -> bool:
        """Join a spelling to the party that it fits, if it fits only one and nothing keeps them apart."""
        roots = {self.root(other) for other in fits}
        own = self.root(name)
        if len(roots) != 1 or own in roots:
            return own in roots
        small, large = sorted([own, roots.pop()], key=lambda root: len(self.members[root]))
        if reason != CHOSEN and any(
            not names.isdisjoint(self.members[small]) and not names.isdisjoint(self.members[large])
            for names in self.apart
        ):
            return False
        if unless_coded and self.census.codes:
            ours, theirs = self.codes(small), self.codes(large)
            if any(ours[kept_in].isdisjoint(theirs[kept_in]) for kept_in in ours.keys() & theirs.keys()):
                return False
        self.parent[small] = large
        self.members[large] += self.members.pop(small)
        self.reasons[large] |= {reason, *self.reasons.pop(small, ())}
        return True
