"""Choose the reading of a statement's rows that reproduces its own balances or totals."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from ledgertrace.books.money import spell
from ledgertrace.books.pdf.evidence import Evidence, UnprovedError
from ledgertrace.books.pdf.running_balance import RunningBalance
from ledgertrace.books.pdf.signs import Signs, sign_options
from ledgertrace.books.pdf.vocabulary import IN, OUT

# Rows times readings. A statement too long for every reading to be tried is given the plainer ones.
MAX_EFFORT = 2_000_000


class Proof(NamedTuple):
    """Each row's amount and balance as the holder sees them, and the figures that they reproduce."""

    amounts: list[int]
    left_out: dict[int, str]
    balances: list[int | None]
    opening: int | None
    closing: int | None
    is_whole: bool  # whether the proof reaches both ends, so that no row can lie on a missing page
    checked: int


def prove(evidence: Evidence) -> Proof:
    """Find the least doubtful reading that the statement's figures prove, or say why there is none."""
    proved: list[tuple[float, Proof]] = []
    failure = None
    may_be_newest_first = evidence.dates[0] >= evidence.dates[-1]
    for signs, balance_sign, doubt, by_balance in _readings_to_try(evidence):
        if proved and doubt > min(found for found, _ in proved) + 0.5:
            continue
        for backwards in (False, True) if may_be_newest_first else (False,):
            try:
                proof = _prove_one_reading(evidence, signs, balance_sign, backwards, by_balance)
            except UnprovedError as error:
                failure = error if failure is None or error.progress > failure.progress + 1 else failure
            else:
                proved.append((doubt + _wording_doubt(evidence, proof), proof))
                break
    if not proved:
        raise failure or UnprovedError(f"the rows on {evidence.pages()} cannot be read")
    least = min(doubt for doubt, _ in proved)
    best = [proof for doubt, proof in proved if doubt == least]
    if len({_dated_amounts(evidence, proof) for proof in best}) > 1:
        raise UnprovedError(
            f"nothing shows which of the rows on {evidence.pages()} are money in and which money out"
        )
    return best[0]


def _dated_amounts(evidence: Evidence, proof: Proof) -> tuple[tuple[date, int], ...]:
    """Give the movements of a reading in a form that is equal for two that differ only in their order."""
    return tuple(sorted(pair for pair in zip(evidence.dates, proof.amounts, strict=True) if pair[1]))


def _readings_to_try(evidence: Evidence) -> Iterator[tuple[Signs, int, float, bool]]:
    """Give the rows' signs, a plain balance's sign, the doubt, and whether balances may re-sign rows."""
    marks = {f.amount.mark for f in evidence.stated if f.role in ("opening", "closing") and f.amount.value}
    usual = OUT if evidence.is_card else IN
    # A few cards print what is owed with a minus sign, and most print a credit balance so.
    balance_signs = {usual: 0, -usual: 0 if evidence.is_card and marks == {"-"} else 2}
    effort = 0
    for changed in range(3):
        for signs in sign_options(evidence.rows, evidence.is_card, changed):
            effort += len(evidence.items)
            if changed and effort > MAX_EFFORT:
                return
            for balance_sign, doubt in balance_signs.items():
                yield signs, balance_sign, signs.doubt + doubt, False
                if changed < 2 and any(row.balance for row in evidence.rows):
                    yield signs, balance_sign, signs.doubt + doubt + 1.25, True


def _wording_doubt(evidence: Evidence, proof: Proof) -> float:
    """Doubt a reading that its rows' words speak against, or that gives a card more refunds than charges."""
    votes = [
        hint * amount > 0 for hint, amount in zip(evidence.hints, proof.amounts, strict=True) if hint * amount
    ]
    doubt = 4.0 if len(votes) > 2 and sum(votes) < 0.2 * len(votes) else 0.0
    refunds, charges = (sum(way * amount > 0 for amount in proof.amounts) for way in (IN, OUT))
    if evidence.is_card and refunds > charges:
        doubt += 0.5
    return doubt + 0.125 * (not _totals_agree(evidence, proof.amounts))


def _prove_one_reading(
    evidence: Evidence, signs: Signs, balance_sign: int, backwards: bool, by_balance: bool
) -> Proof:
    amounts = [
        0 if place in signs.left_out else way * (row.amount.value or 0)
        for place, (row, way) in enumerate(zip(evidence.rows, signs.directions, strict=True))
    ]
    openings, closings = evidence.ends("opening", balance_sign), evidence.ends("closing", balance_sign)
    walk = RunningBalance(evidence, amounts, openings, by_balance)
    walk.follow(reversed(evidence.items) if backwards else evidence.items, balance_sign)
    net, pages = sum(amounts), evidence.pages()
    opening = walk.opening
    if opening is None:
        opening = next((one for one in openings if one + net in closings), openings[-1] if openings else None)
    if opening is not None and closings and opening + net not in closings:
        raise UnprovedError(
            f"the rows on {pages} lead from an opening balance of {spell(opening * balance_sign)} to "
            f"{spell((opening + net) * balance_sign)}, but the closing balance is stated as "
            f"{spell(closings[-1] * balance_sign)}",
            walk.checked,
        )
    has_start = opening is not None and (bool(openings) or walk.has_start)
    has_end = opening is not None and (bool(closings) or walk.has_end)
    by_totals = _totals_agree(evidence, amounts)
    by_balances = (has_start and bool(closings)) or (walk.checked > 0 and (has_end or not walk.run))
    if not any(amounts) or not (by_totals or (by_balances and not walk.is_first_unproved)):
        raise UnprovedError(f"no balances or totals were found that prove the rows on {pages}", walk.checked)
    if not by_totals and (short := _shortfall(evidence, amounts)):
        cause = f"the rows on {pages} fall short of the stated totals by {spell(short)} each way"
        raise UnprovedError(cause, walk.checked + 2)
    closing = None if opening is None else opening + net
    is_whole = by_totals or (bool(openings) and bool(closings))
    checked = walk.checked + bool(closings and opening is not None) + 2 * by_totals
    return Proof(amounts, signs.left_out, walk.balances, opening, closing, is_whole, checked)


def _sums(amounts: list[int]) -> dict[int, int]:
    return {way: sum(way * amount for amount in amounts if way * amount > 0) for way in (IN, OUT)}


def _totals_agree(evidence: Evidence, amounts: list[int]) -> bool:
    """Whether the money in and the money out are each a stated total, or the sum of those stated."""
    return all(
        found in (*evidence.totals[way], sum(evidence.totals[way])) for way, found in _sums(amounts).items()
    )


def _shortfall(evidence: Evidence, amounts: list[int]) -> int:
    """Find rows that are missing although they cancel out, as in an account that is swept each day."""
    short = [
        {stated - found for stated in (*evidence.totals[way], sum(evidence.totals[way])) if stated > found}
        for way, found in _sums(amounts).items()
    ]
    return min(short[0] & short[1], default=0)
