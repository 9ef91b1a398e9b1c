"""Lapping's schedule: each theft and cover, with the shortfall so far."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import accumulate, groupby, takewhile
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl

from ledgertrace.books.money import spell
from ledgertrace.matching.settlement import NONE, Settlement
from ledgertrace.schemes.lapping.links import AMOUNTS, CHEQUE, PAYER, RECEIPT, Links
from ledgertrace.schemes.lapping.payments import Payments
from ledgertrace.schemes.schedule import Curve, Figure, Measures, Money, Schedule, Step, in_date_order
from ledgertrace.wording import listed, short_date

BANK_ACCOUNT = "Bank account"
_Transaction = dict[str, Any]

# What a step does to the shortfall. A write-off hides a loss and does not end it, and a cover only moves it.
_EFFECT = {"theft": 1, "held": 1, "overdue": 1, "made-good": -1, "banked": -1, "settled": -1}
_SHOWN_BY = {
    AMOUNTS: "The amounts add up",
    PAYER: "The payer's name",
    CHEQUE: "The cheque's number",
    RECEIPT: "A shared receipt",
}


def measure(schedule: Schedule) -> Measures:
    """Add up the shortfall. The amount at risk is the most that was missing at the end of a day."""
    running = list(accumulate(step.amount * _EFFECT.get(step.role, 0) for step in schedule))
    by_day = {step.date: Money(total) for step, total in zip(schedule, running, strict=True) if step.date}
    peak = max(by_day.values(), default=Money(0))
    covers = [step for step in schedule if step.role == "cover"]
    taken = [step for step in schedule if _EFFECT.get(step.role) == 1]
    figures: dict[str, Figure] = {
        "Peak shortfall": peak,
        "Shortfall at the end": Money(running[-1]),
        "First taken": Money(taken[0].amount),
        "First taken from": taken[0].source or "the takings",
        "Receipts taken or held": len(taken),
        "Covers": len(covers),
        "Misapplied in all": Money(sum(step.amount for step in covers)),
        "Written off": Money(sum(step.amount for step in schedule if step.role == "write-off")),
    }
    if banks := {str(step.details[BANK_ACCOUNT]) for step in taken if BANK_ACCOUNT in step.details}:
        figures[BANK_ACCOUNT] = listed(sorted(banks), 3)
    deposits: dict[date | None, list[Step]] = defaultdict(list)
    for step in covers or [step for step in schedule if step.role in ("banked", "settled")]:
        deposits[step.date].append(step)
    requests = tuple(
        f"The deposit of {short_date(day)}, with its items: {spell(sum(step.amount for step in steps))} "
        f"credited to {listed(sorted({step.target or step.source or 'takings' for step in steps}), 3)}"
        for day, steps in deposits.items()
        if day
    )
    curve = Curve("Shortfall", tuple(by_day.items()))
    return Measures(peak, figures, {"Shortfall so far": tuple(map(Money, running))}, (curve,), requests)


@dataclass
class _Hole:
    """Money that a customer paid on a `day` for an `invoice`, and has not been credited with."""

    day: date
    invoice: int | None
    amount: int


def trace(links: Links, paid: Payments, accounts: Settlement) -> Schedule:
    """Follow the shortfall through a ring's links and its victims' other credits."""
    ids, link = paid.id, links.link_of
    columns = (
        links.payer[link],
        links.basis[link],
        links.invoice[link],
        ids[links.trial[link]],
        paid.bank_id[links.pieces],
    )
    covers = {
        piece: dict(
            zip(
                ("payer", "basis", "meant", "tested", "bank_id"),
                (None if each == NONE else each for each in row),
                strict=True,
            )
        )
        for piece, *row in np.column_stack([ids[links.pieces], *columns]).tolist()
    }
    victims = np.r_[links.payer, paid.customer[links.pieces]]

    def theirs(frame: pl.DataFrame, *columns: str) -> list[_Transaction]:
        chosen = np.flatnonzero(np.isin(frame["customer"].to_numpy(), victims))
        return frame["id", "customer", "date", "amount", "invoice", *columns][chosen].to_dicts()

    credits = theirs(accounts.credits, "kind", "whole", "cheque", "user")
    for credit in credits:
        credit |= covers.get(credit["id"], {"payer": None})
    return in_date_order(
        _joined(_Tracer(accounts.names, theirs(accounts.invoices, "reference", "settled"), credits).run())
    )


class _Tracer:
    """Walks through the victims' credits in order, keeping what each is owed."""

    def __init__(self, names: list[str], invoices: list[_Transaction], credits: list[_Transaction]) -> None:
        self.names, self.credits = names, credits
        self.invoices = {row["invoice"]: row for row in invoices}
        self.billed: dict[int, list[int]] = defaultdict(list)
        for number, invoice in self.invoices.items():
            self.billed[invoice["customer"]].append(number)
        self.history: dict[int, list[_Transaction]] = defaultdict(list)  # each customer's credits so far
        self.unpaid = {row["invoice"]: row["amount"] for row in invoices}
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
                if credit["payer"] is not None:
                    steps.append(self._cover(credit))
                elif self.holes[credit["customer"]]:
                    steps += self._made_good(credit)
        return [*self.thefts.values(), *steps]

    def _cover(self, credit: _Transaction) -> Step:
        """Pass a hole on to the payer. What no earlier link had taken from the customer was stolen."""
        if stolen := credit["amount"] - self._fill(credit, self.holes[credit["customer"]]):
            self._theft(credit, stolen)
        meant = self._open_holes(credit)
        support = [credit["tested"], credit["bank_id"], self.invoices.get(meant, {}).get("id")]
        return Step(
            "cover",
            credit["date"],
            credit["amount"],
            self.names[credit["payer"]],
            self.names[credit["customer"]],
            (credit["id"],),
            tuple(row for row in support if row not in (None, credit["id"])),
            details=self._details(credit) | {"Shown by": _SHOWN_BY[credit["basis"]]},
        )

    def _made_good(self, credit: _Transaction) -> list[Step]:
        """Close a hole with a credit that no link explains."""

        def fits(hole: _Hole) -> bool:
            if credit["invoice"] is None or hole.invoice is None:
                return bool(not credit["whole"] or credit["amount"] == hole.amount)
            return bool(credit["invoice"] == hole.invoice)

        holes = [hole for hole in self.holes[credit["customer"]] if hole.day < credit["date"] and fits(hole)]
        if not (amount := self._fill(credit, holes)):
            return []
        role = "write-off" if credit["kind"] == "write-off" else "made-good"
        rows, support = ((credit["id"],), ()) if amount == credit["amount"] else ((), (credit["id"],))
        return [
            Step(
                role,
                credit["date"],
                amount,
                None,
                self.names[credit["customer"]],
                rows,
                support,
                details=self._details(credit),
            )
        ]

    def _fill(self, credit: _Transaction, holes: list[_Hole]) -> int:
        left: int = credit["amount"]
        for hole in sorted(holes, key=lambda hole: hole.invoice != credit["invoice"]):
            taken = min(hole.amount, left)
            hole.amount, left = hole.amount - taken, left - taken
        self.holes[credit["customer"]] = [hole for hole in self.holes[credit["customer"]] if hole.amount]
        return int(credit["amount"] - left)

    def _open_holes(self, cover: _Transaction) -> int | None:
        """Charge a cover to the invoices that its payer meant to pay, and give the first of them.

        They are those open on the day, starting with any that the link names or that was paid short.
        """
        day, payer, left = cover["date"], cover["payer"], cover["amount"]
        owed = {
            number: self.unpaid[number]
            for number in self.billed[payer]
            if self.unpaid[number] > 0 and self.invoices[number]["date"] <= day
        }
        today = takewhile(lambda credit: credit["date"] == day, reversed(self.history[payer]))
        short = next(
            (each["invoice"] for each in today if each["invoice"] is not None and not each["whole"]), None
        )
        for hole in self.holes[payer]:
            if hole.invoice in owed:
                owed[hole.invoice] -= hole.amount
        first = next((number for number in (cover["meant"], short) if number is not None), None)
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
            c for c in earlier if c["invoice"] == cover["invoice"] and not c["whole"] and c["payer"] is None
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
        step = Step(
            "theft",
            day,
            0,
            self.names[cover["customer"]],
            None,
            (),
            support or (cover["id"],),
            details=details,
        )
        step = self.thefts.get(key := (cover["customer"], cover["invoice"], day), step)
        self.thefts[key] = replace(step, amount=step.amount + amount)

    def _details(self, credit: _Transaction) -> dict[str, Any]:
        invoice = self.invoices.get(credit["invoice"], {})
        return {"Invoice": invoice.get("reference"), "Cheque": credit["cheque"], "Posted by": credit["user"]}


def _joined(steps: list[Step]) -> list[Step]:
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
