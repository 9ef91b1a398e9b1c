"""Every figure of a finding, recomputed from the source rows that `findings.json` cites.

Nothing here calls a scheme's own arithmetic. Rows are looked up by file and line, as an auditor would.
"""

import json
import math
import re
from collections import Counter, defaultdict
from datetime import date
from decimal import Decimal
from itertools import accumulate

import pytest

from ledgertrace.books.book import Kind
from ledgertrace.books.money import to_decimal
from ledgertrace.schemes.registry import SCHEMES
from ledgertrace.simulate import PLANTERS
from tests.workpaper.planted import plantings, scanned

JARGON = re.compile(
    r"\b(entropy|bits|posterior|e-value|two-way balances?|other-(asset|liability)|None)\b|[{}]"
)


def vouched(finding, books):
    """Give the steps with their records in place of the references, once each step agrees with them."""
    lines = {row["line"] for row in finding["rows"]}
    records = defaultdict(list)
    for book in books:
        for record in book.records.filter(book.records["line"].is_in(lines)).iter_rows(named=True):
            records[record["file"], record["line"]].append(record | {"book": book.kind})
    steps, claimed = [], Counter()
    for step in finding["schedule"]:
        rows, support = (
            [record for row in step[side] for record in records[row["file"], row["line"]]]
            for side in ("rows", "support")
        )
        day, amount = step["date"] and date.fromisoformat(step["date"]), Decimal(step["amount"])
        assert rows or support, step
        if rows and "amount" in rows[0]:
            assert amount == abs(to_decimal(sum(row["amount"] for row in rows))) > 0, step
            claimed.update((row["file"], row["line"]) for row in rows)
        if rows:
            # A transfer is dated by its deposit, and a held receipt by the first record to show it.
            has_two_dates = finding["scheme"] == "kiting" or step["role"] in ("held", "banked")
            dating = rows + support if has_two_dates else rows
            assert day in {row["date"] for row in dating}, step
        steps.append(step | {"date": day, "amount": amount, "rows": rows, "support": support})
    assert max(claimed.values(), default=1) == 1, "a row is counted in two steps"
    cited = {(row["file"], row["line"]) for s in finding["schedule"] for row in s["rows"] + s["support"]}
    assert cited == {(row["file"], row["line"]) for row in finding["rows"]}
    return steps


def total(steps, *roles):
    return sum(step["amount"] for step in steps if step["role"] in roles)


def so_far(steps, plus, minus=()):
    return list(accumulate(total([step], *plus) - total([step], *minus) for step in steps))


def running(steps, heading):
    return [Decimal(step["running"][heading]) for step in steps]


def by_group(steps):
    groups = defaultdict(list)
    for step in steps:
        if step["group"]:
            groups[step["group"]].append(step)
    return groups


def lapping(steps):
    taken = ("theft", "held", "overdue")
    shortfall = so_far(steps, taken, ("made-good", "banked", "settled"))
    assert running(steps, "Shortfall so far") == shortfall
    nightly = {step["date"]: short for step, short in zip(steps, shortfall, strict=True)}
    assert min(nightly.values()) >= 0
    covers = [step for step in steps if step["role"] == "cover"]
    assert all(row["party"] == step["target"] for step in covers for row in step["rows"])
    first = next(step for step in steps if step["role"] in taken)
    return max(nightly.values()), {
        "Peak shortfall": max(nightly.values()),
        "Shortfall at the end": shortfall[-1],
        "First taken": first["amount"],
        "Covers": len(covers),
        "Misapplied in all": total(steps, "cover"),
        "Written off": total(steps, "write-off"),
    }


def kiting(steps):
    def legs(step, sign):
        rows = [row for row in step["rows"] + step["support"] if row["amount"] * sign > 0]
        return [row["date"] for row in [row for row in rows if row["book"] is Kind.BANK] or rows]

    spans = [(max(legs(s, 1), default=None), max(legs(s, -1), default=None), s["amount"]) for s in steps]

    def afloat(day):
        between = sum(amount for into, out, amount in spans if into and out and into <= day < out)
        came = sum(amount for into, out, amount in spans if not out and into <= day)
        went = sum(amount for into, out, amount in spans if not into and out <= day)
        return between + max(came - went, 0)

    figures = {
        "Transfers": len(steps),
        "Moved in all": sum(step["amount"] for step in steps),
        "Largest transfer": max(step["amount"] for step in steps),
    }
    if not (peak := max(afloat(day) for into, out, _ in spans for day in (into, out) if day)):
        return max(sum(s["amount"] for s in steps if s["date"] == one["date"]) for one in steps), figures
    assert running(steps, "Float that day") == [afloat(step["date"]) for step in steps]
    return peak, figures | {"Peak float": peak}


def round_tripping(steps):
    out, back = ("payment", "purchase"), ("return", "sale")
    assert running(steps, "Out so far") == so_far(steps, out)
    assert running(steps, "Back so far") == so_far(steps, back)
    for trip in by_group(steps).values():
        share = float(total(trip, *back) / total(trip, *out))
        assert trip[-1]["running"]["Share returned"] == pytest.approx(share)
    return total(steps, *back), {
        "Trips": len(by_group(steps)),
        "Went out": total(steps, *out),
        "Came back": total(steps, *back),
        "Share returned": total(steps, *back) / total(steps, *out),
    }


def cash_advance(steps):
    lumps, repayments = ("advance", "renewal"), ("debit", "withheld")
    lent, repaid = total(steps, *lumps), total(steps, *repayments) - total(steps, "returned debit")
    # Interest only adds to the debt, which so is never less than the lumps less the repayments.
    principal = so_far(steps, (*lumps, "returned debit"), repayments)
    nightly = {step["date"]: owed for step, owed in zip(steps, principal, strict=True)}
    for step, debt in zip(steps, running(steps, "Debt that day"), strict=True):
        assert debt >= max(nightly[step["date"]], 0)
    count = sum(step["role"] in repayments for step in steps)
    return lent, {"Advanced": lent, "Repaid": repaid, "Repayments": count}


def period_end(steps):
    passing, raising = ("pay-down", "temporary sale"), ("reversal", "held sale", "top-side", "release")
    dates = by_group(steps).values()
    for own in dates:
        assert len({step["details"]["Reporting date"] for step in own}) == 1
        effect = total(own, *passing, *raising) - total(own, "accrued cost", "fill", "written back")
        assert set(running(own, "Effect on the period")) == {effect}
    lasting = total(steps, *raising, "accrued cost") - total(steps, "written back")
    amount = max(lasting, 0) + max(total(own, *passing) for own in dates)
    return amount, {"Reporting dates": len(dates), "Entries": len(steps)}


def smoothing(steps):
    if released := total(steps, "release"):
        assert running(steps, "Held back so far") == so_far(steps, ("fill",), ("release",))
        return released, {"Released to profit": released, "Charged to the reserve": total(steps, "fill")}
    figures = {"Periods": len(steps)}
    for step in steps:
        given = [row["value"] for row in step["rows"] + step["support"]]
        for heading in step["details"].keys() & {"Return", "Profit", "Cash flow"}:
            if (shown := step["details"][heading]) is not None:
                assert any(
                    math.isclose(float(shown), value, abs_tol=0.005 * (heading != "Return"))
                    for value in given
                )
    if "Return" in steps[0]["details"]:
        returns = [step["details"]["Return"] for step in steps]
        assert [step["role"] == "loss" for step in steps] == [value < 0 for value in returns]
        figures |= {"Losing periods": sum(value < 0 for value in returns), "Worst return": min(returns)}
    return 0, figures


def sequence(steps):
    if copies := [step for step in steps if step["role"] == "copy"]:
        return 0, {"Figures repeated": len(copies)}
    if not (laps := by_group(steps).values()):
        return max(step["amount"] for step in steps), {"Steps": len(steps)}
    # One sum passes through a lap, unless it is parties that take turns.
    worth = max if "Step" in steps[0]["details"] else sum
    return sum(worth(step["amount"] for step in lap) for lap in laps), {
        "Steps": len(steps),
        "Laps": len(laps),
    }


RECOMPUTE = {
    "lapping": lapping,
    "kiting": kiting,
    "round-tripping": round_tripping,
    "cash-advance": cash_advance,
    "period-end": period_end,
    "smoothing": smoothing,
    "sequence": sequence,
}


def test_every_scheme_is_planted_and_recomputed():
    assert {scheme.name for scheme in SCHEMES} == set(PLANTERS) == set(RECOMPUTE)


@pytest.mark.parametrize(("scheme", "variant", "kind"), list(plantings()))
def test_a_finding_follows_from_the_rows_that_it_cites(scheme, variant, kind):
    content, books = scanned(scheme, variant, kind)
    for case, finding in zip(content.cases, json.loads(content.report.text())["findings"], strict=True):
        steps = vouched(finding, books)
        days = [step["date"].isoformat() for step in steps if step["date"]]
        assert days == sorted(days)
        assert (finding["first_date"], finding["last_date"]) == (
            min(days, default=None),
            max(days, default=None),
        )

        amount, figures = RECOMPUTE[scheme](steps)
        assert Decimal(finding["amount"]) == amount
        for heading, figure in figures.items():
            assert float(finding["figures"][heading]) == pytest.approx(float(figure), abs=1e-6, rel=0), (
                heading
            )
        for group in finding["groups"]:
            own = by_group(steps)[group["group"]]
            assert group["totals"] == {step["role"]: str(total(own, step["role"])) for step in own}
        weight = sum(term["weight"] for term in finding["evidence"])
        assert finding["p_value"] == pytest.approx(min(math.exp(-weight), 1), rel=0.02, abs=1e-250)

        # The page's tables and words hold the same steps, and lose no sentence of the scheme's story.
        assert [row[-1] for row in case.totals.cells() if row[-1]] == [
            total(steps, role) for role in case.scheme.wording.roles if total(steps, role)
        ]
        assert len(list(case.steps.printed(range(len(steps))))) == len(steps)
        assert len(set(case.schedule.headings)) == len(case.schedule.headings)
        assert finding["summary"].count(". ") >= case.form.story.count(". ")
        assert bool(case.graphs) or not amount
        told = [
            finding["summary"],
            case.confirmation,
            *finding["requests"],
            *(t.detail for t in case.reasons),
        ]
        assert not JARGON.search(" ".join(told))
