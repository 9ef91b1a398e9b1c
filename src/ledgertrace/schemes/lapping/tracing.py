"""From a ring's links to its schedule: each theft and cover, as the shortfall moves between accounts."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import groupby, takewhile
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ledgertrace.matching.settlement import NONE, Settlement
from ledgertrace.schemes.lapping.links import AMOUNTS, CHEQUE, PAYER, RECEIPT, Links
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.schedule import Schedule, Step, in_date_order

# An invoice or a credit, as a row of `Settlement`.
_Transaction = dict[str, Any]

_SHOWN_BY = {
    AMOUNTS: "The amounts add up",
    PAYER: "The payer's name",
    CHEQUE: "The cheque's number",
    RECEIPT: "A shared receipt",
}


@dataclass
class _Hole:
    """Money that a customer paid on a `day` for an `invoice`, and has not been credited with."""

    day: date
    invoice: int | None
    amount: int


class _Cover(NamedTuple):
    """Whose money a credit was, what shows it, the invoice it was `meant` for, and the rows in support."""

    payer: int
    basis: int
    meant: int
    tested_id: int
    bank_id: int


def trace(links: Links, paid: Payments, accounts: Settlement) -> Schedule:
    """Follow the shortfall through a ring's links and its victims' other credits."""
    of_links = np.c_[links.payer, links.basis, links.invoice, paid.id[links.trial]][links.link_of]
    found = map(_Cover._make, np.c_[of_links, paid.bank_id[links.pieces]].tolist())
    covers = dict(zip(paid.id[links.pieces].tolist(), found, strict=True))
    victims = np.r_[links.payer, paid.customer[links.pieces]]

    def theirs(frame: pl.DataFrame, *columns: str) -> list[_Transaction]:
        chosen = np.flatnonzero(np.isin(frame["customer"].to_numpy(), victims))
        return frame["id", "customer", "date", "amount", "invoice", *columns][chosen].to_dicts()

    credits = theirs(accounts.credits, "kind", "whole", "cheque", "user")
    tracer = _Tracer(accounts.names, theirs(accounts.invoices, "reference", "settled"), credits, covers)
    return in_date_order(_with_unlinked_covers(tracer.run()))


class _Tracer:
    """Walks through the victims' credits in order, keeping what each is owed."""

    def __init__(
        self,
        names: list[str],
        invoices: list[_Transaction],
        credits: list[_Transaction],
        covers: dict[int, _Cover],
    ) -> None:
        self.names, self.credits, self.covers = names, credits, covers
        self.invoices: dict[int | None, _Transaction] = {row["invoice"]: row for row in invoices}
        self.billed: dict[int, list[int]] = defaultdict(list)
        for invoice in invoices:
            self.billed[invoice["customer"]].append(invoice["invoice"])
        self.history: dict[int, list[_Transaction]] = defaultdict(list)  # each customer's credits so far
        self.unpaid = {row["invoice"]: row["amount"] for row in invoices}
        # The customers whose part-payments name their invoices, so that `unpaid` can be trusted.
        self.citing = {
            each["customer"] for each in credits if each["invoice"] is not None and not each["whole"]
        }
        self.holes: dict[int, list[_Hole]] = defaultdict(list)
        self.thefts: dict[tuple[int, int | None, date], Step] = {}

    def run(self) -> list[Step]:
        steps = []
        for _, of_day in groupby(self.credits, itemgetter("date")):
            for credit in (credits := list(of_day)):
                self.history[credit["customer"]].append(credit)
                if credit["invoice"] in self.unpaid:
                    self.unpaid[credit["invoice"]] -= credit["amount"]
            for credit in credits:
                if cover := self.covers.get(credit["id"]):
                    steps.append(self._cover(credit, cover))
                elif self.holes[credit["customer"]]:
                    steps += self._made_good(credit)
        return [*self.thefts.values(), *steps]

    def _cover(self, credit: _Transaction, cover: _Cover) -> Step:
        """Pass a hole on to the payer. What no earlier link had taken from the customer was stolen."""
        if stolen := credit["amount"] - self._fill(credit, self.holes[credit["customer"]]):
            self._theft(credit, stolen)
        meant = self.invoices.get(self._open_holes(credit, cover), {}).get("id", NONE)
        support = tuple(
            row for row in (cover.tested_id, cover.bank_id, meant) if row not in (NONE, credit["id"])
        )
        step = self._step("cover", credit, credit["amount"])
        details = {**step.details, "Shown by": _SHOWN_BY[cover.basis]}
        return replace(step, source=self.names[cover.payer], support=support, details=details)

    def _made_good(self, credit: _Transaction) -> list[Step]:
        """Close a hole with a credit that no link explains."""

        def fits(hole: _Hole) -> bool:
            if credit["invoice"] is None or hole.invoice is None:
                return bool(not credit["whole"] or credit["amount"] == hole.amount)
            return bool(credit["invoice"] == hole.invoice)

        holes = [hole for hole in self.holes[credit["customer"]] if hole.day < credit["date"] and fits(hole)]
        if not (amount := self._fill(credit, holes)):
            return []
        return [self._step("write-off" if credit["kind"] == "write-off" else "made-good", credit, amount)]

    def _step(self, role: str, credit: _Transaction, amount: int) -> Step:
        """Make a step of some or all of a credit. One that is used in part only supports the step."""
        rows, support = ((credit["id"],), ()) if amount == credit["amount"] else ((), (credit["id"],))
        invoice = self.invoices.get(credit["invoice"], {}).get("reference")
        details = {"Invoice": invoice, "Cheque": credit["cheque"], "Posted by": credit["user"]}
        return Step(
            role, credit["date"], amount, None, self.names[credit["customer"]], rows, support, details=details
        )

    def _fill(self, credit: _Transaction, holes: list[_Hole]) -> int:
        """Apply a credit to some holes, its own invoice's first, and give the amount that they took."""
        left: int = credit["amount"]
        for hole in sorted(holes, key=lambda hole: hole.invoice != credit["invoice"]):
            taken = min(hole.amount, left)
            hole.amount, left = hole.amount - taken, left - taken
        self.holes[credit["customer"]] = [hole for hole in self.holes[credit["customer"]] if hole.amount]
        return int(credit["amount"] - left)

    def _open_holes(self, credit: _Transaction, cover: _Cover) -> int | None:
        """Charge a cover to the invoices that its payer meant to pay, and give the first of them.

        They are those open on the day, starting with any that the link names or that was paid short.
        """
        day, payer, left = credit["date"], cover.payer, credit["amount"]
        owed = {
            number: self.unpaid[number]
            for number in self.billed[payer]
            if self.unpaid[number] > 0 and self.invoices[number]["date"] <= day
        }
        today = takewhile(lambda each: each["date"] == day, reversed(self.history[payer]))
        short = next(
            (each["invoice"] for each in today if each["invoice"] is not None and not each["whole"]), None
        )
        for hole in self.holes[payer]:
            if hole.invoice in owed:
                owed[hole.invoice] -= hole.amount
        first = short if cover.meant == NONE else cover.meant
        opened = []
        for number in sorted(owed, key=lambda number: (number < (first or 0), number)):
            settled = self.invoices[number]["settled"]
            if (part := min(left, owed[number])) > 0 and (settled > day if settled else payer in self.citing):
                opened.append(_Hole(day, number, part))
                left -= part
        self.holes[payer] += [*opened, *([_Hole(day, None, left)] if left else [])]
        return opened[0].invoice if opened else first

    def _theft(self, cover: _Transaction, amount: int) -> None:
        """Date a theft by the short payment that it left, or else by the customer's usual time to pay."""
        earlier = [credit for credit in self.history[cover["customer"]] if credit["date"] < cover["date"]]
        short = [
            c
            for c in earlier
            if c["invoice"] == cover["invoice"] and not c["whole"] and c["id"] not in self.covers
        ]
        invoice = self.invoices.get(cover["invoice"])
        day, dated_by = cover["date"], "Its first cover"
        if short:
            day, dated_by = short[-1]["date"], "The short payment"
        elif invoice:
            waits = sorted(c["date"] - self.invoices[c["invoice"]]["date"] for c in earlier if c["whole"])
            usual = waits[len(waits) // 2] if waits else timedelta()
            day, dated_by = min(invoice["date"] + usual, day), "The customer's usual time to pay"
        support = (*([invoice["id"]] if invoice else []), *(c["id"] for c in short[-1:]))
        details = {"Invoice": invoice["reference"] if invoice else None, "Dated by": dated_by}
        name = self.names[cover["customer"]]
        step = Step("theft", day, 0, name, None, (), support or (cover["id"],), details=details)
        step = self.thefts.get(key := (cover["customer"], cover["invoice"], day), step)
        self.thefts[key] = replace(step, amount=step.amount + amount)


def _with_unlinked_covers(steps: list[Step]) -> list[Step]:
    """Read a hole closed on the day that another customer's opens as a cover, and only the rest as theft.

    A clerk who takes a little more from the covering receipt breaks the sums, so no link shows that cover.
    Where the two holes are one customer's, its own money only moved the hole to a later invoice.
    """
    opened: dict[date | None, list[int]] = defaultdict(list)
    for at, step in enumerate(steps):
        if step.role == "theft" and step.details["Dated by"] == "The short payment":
            opened[step.date].append(at)
    for at, step in enumerate(steps):
        for other in opened[step.date] if step.role == "made-good" and step.rows else ():
            if (theft := steps[other]).source == step.target and theft.amount == step.amount:
                steps[other], steps[at] = replace(theft, amount=0), replace(step, amount=0)
                break
            if theft.amount >= step.amount and theft.source != step.target:
                steps[other] = replace(theft, amount=theft.amount - step.amount)
                details = {**step.details, "Shown by": "A short payment on the same day"}
                steps[at] = replace(
                    step, role="cover", source=theft.source, support=theft.support, details=details
                )
                break
    return [step for step in steps if step.amount]
