"""A receipt is stolen, and later receipts from other customers cover the hole."""

from collections import Counter, deque
from dataclasses import dataclass

import numpy as np
import polars as pl

from ledgertrace.books.book import AccountClass, Kind, conform
from ledgertrace.books.money import CENT, UNIT
from ledgertrace.flows.codes import day_numbers, integers
from ledgertrace.models.arrays import Ints
from ledgertrace.models.groups import group_numbers, group_sums
from ledgertrace.simulate.plants.host import CannotPlantError, Host, NoPlaceToHideError, Planted, planted
from ledgertrace.simulate.plants.late_banking import hold_deposits, post_late
from ledgertrace.simulate.plants.planter import Ladder, Planter

# The clerk covers from whichever victim pays next, or from the victims in a fixed order.
_OPEN = ("opportunist", "rotation")
_WHOLE = "whole-invoices"
_LATE_BANKING = {"held": hold_deposits, "substituted": post_late}

_FEWEST_TURNS = 3  # a customer who is touched less often is no victim of a long-running scheme
_TURNS_EACH = 5  # the clerk keeps to few enough customers to come back to each about this often
_DAYS_FOR_A_PAUSE = 90
_LISTING_DELAY = (12, 30)  # days of the victims' receipts that are missing, where invoices settle only whole


@dataclass
class _Receipt:
    day: int
    customer: str
    rows: list[int]  # one for each invoice that the customer meant to pay
    amounts: list[int]


def plant_lapping(host: Host, variant: str, repeats: int | None, scale: float | None) -> Planted:
    """Plant one of the variants in `PLANTER`. `repeats` counts diverted receipts, or late weeks."""
    if variant in _LATE_BANKING:
        if host.statements is None:
            raise CannotPlantError("no statement shows when the receipts reached the bank")
        return _LATE_BANKING[variant](host, _payments(host), repeats)
    if variant == "pause" and host.span.last - host.span.first < _DAYS_FOR_A_PAUSE:
        raise CannotPlantError("the book is too short to hold a pause for the audit")
    is_listing = _is_listing(host)
    # Whole invoices leave only dates to go by, so a scheme must run longer to be knowable.
    covers = repeats or int(host.rng.integers(25, 90)) * (2 if is_listing else 1)
    if variant == _WHOLE and not is_listing:
        raise NoPlaceToHideError("its payments are recorded one by one, and not as a date on each invoice")
    if is_listing and variant not in (*_OPEN, _WHOLE):
        raise CannotPlantError("a listing shows neither part-payments nor who sent the money")
    variant = "opportunist" if is_listing and variant in _OPEN else variant
    payments = _payments(host)
    if variant == "equal-bills":
        payments = _equal_bills(payments)
    elif variant == "small-cash":
        payments = payments.filter(pl.col("amount") >= pl.col("amount").quantile(0.6))
    chain = _chain(host, payments, covers, in_turn=variant == "rotation", whole=is_listing)
    thefts = _thefts(host, chain, scale, is_listing)
    if variant == "equal-bills":
        thefts = [sum(receipt.amounts) * (at == 0) for at, receipt in enumerate(chain)]
    closings = _closings(chain, variant)
    for at in closings:
        thefts[at] = min(thefts[0], sum(chain[at].amounts))
    victims = {receipt.customer for receipt in chain}
    host.involved.update(victims)
    days = np.array([receipt.day for receipt in chain])
    pieces = _misapply(chain, thefts, is_listing, closings)
    _rewrite(host, [row for receipt in chain for row in receipt.rows], pieces, variant)
    return planted("lapping", variant, victims, len(chain) - 1, sum(thefts) / UNIT, days)


def _equal_bills(payments: pl.DataFrame) -> pl.DataFrame:
    """Keep the receipts of the amount that most customers pay."""
    single = payments.filter(pl.len().over("customer", "date") == 1)
    regular = single.filter(pl.len().over("amount", "customer") >= _FEWEST_TURNS)
    shared = regular.group_by("amount").agg(pl.n_unique("customer")).filter(pl.col("customer") > 2)
    if shared.is_empty():
        raise NoPlaceToHideError("no three customers keep paying the same amount")
    return regular.filter(amount=shared.sort("customer", "amount")["amount"][-1])


def _closings(chain: list[_Receipt], variant: str) -> set[int]:
    """Choose the receipts before which the holes are closed. The clerk then starts again with a new theft."""
    steps = {"write-off": _TURNS_EACH + 1, "pause": len(chain) // 2 + 1}
    return set(range(steps[variant], len(chain), steps[variant])) if variant in steps else set()


def _is_listing(host: Host) -> bool:
    """Tell whether every invoice is settled by one payment, on the invoice's own line."""
    if host.kind is not Kind.RECEIVABLES:
        return False
    payments = host.records.filter(pl.len().over("file", "sheet", "line") == 2, type="payment")
    return 2 * payments["line"].count() > len(host.records.filter(type="payment"))


def _payments(host: Host) -> pl.DataFrame:
    """List the lines on which one customer's own receipt is applied."""
    rows = host.records.with_row_index("row")
    if host.kind is Kind.JOURNAL:
        entries, amounts = group_numbers(integers(rows["entry_id"])), integers(rows["amount"], null=0)
        is_cash, is_debtor = (
            rows["account_class"].eq_missing(name).to_numpy() for name in ("cash", "receivable")
        )
        bank_lines = group_sums(entries, is_cash)
        unapplied = group_sums(entries, amounts * (is_cash | (is_debtor & (amounts < 0))))
        rows = rows.filter(is_debtor & ((bank_lines == 1) & (unapplied >= 0))[entries])
        # Where lines name nobody, the account tells customers apart: by its title, unless that is shared.
        title = pl.when(pl.col("account").n_unique().over("account_name") == 1).then("account_name")
        customer = pl.coalesce("party", title, "account")
        rows = rows.with_columns(customer=customer.cast(pl.String), receipt="entry_id")
    else:
        rows = rows.filter(type="payment").with_columns(customer=pl.col("party").cast(pl.String))
    alone = pl.col("receipt").is_null() | (pl.col("customer").n_unique().over("receipt") == 1)
    rows = rows.filter(pl.col("amount") < 0).drop_nulls(["date", "customer"])
    return rows.filter(alone, ~pl.col("customer").is_in(sorted(host.involved)))


def _victims(host: Host, payments: pl.DataFrame, covers: int, in_turn: bool) -> list[str]:
    """Choose a few of the customers who pay most often."""
    rng = host.rng
    counts = payments.group_by("customer").agg(days=pl.col("date").n_unique())
    regulars = counts.filter(pl.col("days") >= _FEWEST_TURNS).sort("days", "customer", descending=True)
    wanted = int(np.clip(covers // _TURNS_EACH, 3, rng.integers(3, 6) if in_turn else rng.integers(5, 13)))
    pool = regulars["customer"].head(min(max(len(regulars) // 4, wanted), wanted * (2 if in_turn else 4)))
    if len(pool) < 2:
        raise CannotPlantError("fewer than two customers pay regularly")
    return pool.gather(rng.choice(len(pool), min(wanted, len(pool)), replace=False)).to_list()


def _chain(host: Host, payments: pl.DataFrame, covers: int, *, in_turn: bool, whole: bool) -> list[_Receipt]:
    """Choose the receipts that the clerk diverts, up to the end of the book."""
    rng, victims = host.rng, _victims(host, payments, covers, in_turn)
    receipts = (
        payments.filter(pl.col("customer").is_in(victims))
        .sort("date", "customer", "amount", "reference")
        .group_by(pl.col("date").to_physical(), "customer", "receipt", maintain_order=True)
        .agg("row", -pl.col("amount"))
    )
    skip = 0 if whole or in_turn else rng.choice([0, 0.15, 0.3])
    chain: list[_Receipt] = []
    for day, customer, _, rows, amounts in receipts.rows():
        if chain and not whole:
            last = chain[-1]
            next_in_turn = victims[(victims.index(last.customer) + 1) % len(victims)]
            if day == last.day or customer == last.customer or (in_turn and customer != next_in_turn):
                continue
        if rng.random() >= skip:
            chain.append(_Receipt(day, customer, rows, amounts))
    chain = chain[-(covers + 1) :]
    turns = Counter(receipt.customer for receipt in chain)
    fewest = min(_FEWEST_TURNS * (2 if whole else 1), len(chain) // len(victims))
    chain = [receipt for receipt in chain if turns[receipt.customer] >= fewest]
    if len({receipt.customer for receipt in chain}) < 2:
        raise CannotPlantError("the customers' receipts do not alternate")
    return chain


def _thefts(host: Host, chain: list[_Receipt], scale: float | None, whole: bool) -> list[int]:
    """Decide what the clerk takes from each receipt: a first sum, and more now and then."""
    rng = host.rng
    sizes = np.array([sum(receipt.amounts) for receipt in chain])
    if whole:
        days = np.array([receipt.day for receipt in chain])
        wanted = sizes.sum() / (np.ptp(days) + 1) * host.boldness(scale, *_LISTING_DELAY)
        taken = np.cumsum(sizes) - sizes < min(wanted, sizes.sum() / 4)
        return [int(theft) for theft in sizes * taken]
    typical = np.median(sizes) * (scale or 1)
    again = rng.random(len(chain)) < rng.choice([0.03, 0.08, 0.15])
    wishes = typical * rng.uniform(0.05, 0.3, len(chain)) * again
    wishes[0] = np.median(sizes) * host.boldness(scale, 0.25, 1.2)
    step = 10 ** int(np.log10(max(typical / 20, CENT))) if rng.random() < 0.25 else CENT
    return [int(theft) for theft in np.minimum(np.ceil(wishes / step) * step, sizes)]


def _misapply(chain: list[_Receipt], thefts: list[int], whole: bool, closings: set[int]) -> Ints:
    """Apply each receipt to the oldest shortfalls first.

    Gives rows of (row as meant, row of the money used, amount, whether it closes a hole with no receipt).
    """
    waiting: deque[tuple[int, int]] = deque()
    pieces, money = [], 0
    for at, (receipt, theft) in enumerate(zip(chain, thefts, strict=True)):
        while at in closings and waiting:
            row, owed = waiting.popleft()
            pieces.append((row, receipt.rows[0], owed, True))
        waiting.extend(zip(receipt.rows, receipt.amounts, strict=True))
        money += sum(receipt.amounts) - theft
        while waiting and money >= (waiting[0][1] if whole else 1):
            row, owed = waiting.popleft()
            applied = min(owed, money)
            pieces.append((row, receipt.rows[0], applied, False))
            money -= applied
            if applied < owed:
                waiting.appendleft((row, owed - applied))
    return np.array(pieces, dtype=np.int64).reshape(-1, 4)


def _rewrite(host: Host, touched: list[int], pieces: Ints, variant: str) -> None:
    """Replace the honest applications. Each piece keeps its invoice, and takes the date of the money used."""
    records, is_journal = host.records, host.kind is Kind.JOURNAL
    meant, used, amounts, closes = pieces.T
    marks = ("cheque",) if is_journal else ("receipt", "payer")
    of_receipt = ("date", *marks, *(("entry", "entry_id") if is_journal else ()))
    rows = records[meant].with_columns(*records[used].select(of_receipt), amount=-amounts)
    # Cash has no number and no payer's name, and a batch records none.
    is_unmarked = pl.Series(closes > 0) | (variant in ("small-cash", "batched"))
    rows = rows.with_columns(pl.when(~is_unmarked).then(name).alias(name) for name in marks)
    if not _is_listing(host):
        rows = rows.with_columns(file=None, sheet=None, line=None)
    clerks = records[touched]["user"].drop_nulls().cast(pl.String).sort()
    if len(clerks) and host.rng.random() < 0.8:
        rows = rows.with_columns(user=pl.lit(clerks[len(clerks) // 2]))
    if variant == "write-off":
        rows = _written_off(host, rows, pl.Series(closes > 0))
    rows = conform(rows, host.kind)
    kept = records.filter(~pl.int_range(pl.len()).is_in(touched))
    if is_journal:
        apart = variant in ("small-cash", "batched", "pause") or host.rng.random() >= 0.5
        kept, rows = _rebank(host, kept, records[touched], rows, apart)
    host.records = pl.concat([kept, rows])


def _written_off(host: Host, rows: pl.DataFrame, closes: pl.Series) -> pl.DataFrame:
    """Turn the pieces that close a hole into credit notes."""
    if host.kind is Kind.RECEIVABLES:
        return rows.with_columns(type=pl.when(closes).then(pl.lit("credit")).otherwise("type"))
    notes = rows.filter(closes).cast({pl.Categorical: pl.String})
    days, amounts = day_numbers(notes["date"]), -notes["amount"].to_numpy() / UNIT
    host.daybook.post(
        days,
        host.usual("returns"),
        notes["account"],
        amounts,
        "Credit note",
        notes["party"],
        reference=notes["reference"],
    )
    return rows.filter(~closes)


def _rebank(
    host: Host, kept: pl.DataFrame, honest: pl.DataFrame, rows: pl.DataFrame, apart: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Make the bank lines agree. With `apart`, each customer's share gets an entry of its own."""
    is_bank_line = (pl.col("account_class") == AccountClass.CASH.value) & pl.col("entry_id").is_in(
        honest["entry_id"].implode()
    )
    bank_lines = kept.filter(is_bank_line)
    changes = [honest]
    if not apart:
        changes.append(rows.with_columns(amount=-pl.col("amount")))
    else:
        share = (
            pl.struct("date", pl.col("party", "account").cast(pl.String)).rank("dense") + host.next_entry()
        )
        rows = rows.with_columns(share=share)
        shares = rows.group_by("share", maintain_order=True).agg(
            pl.col("entry_id", "party", "user", "cheque").first(), -pl.col("amount").sum()
        )
        deposits = shares.join(
            bank_lines.drop("party", "user", "cheque", "amount", "file", "line"),
            on="entry_id",
            maintain_order="left",
        )
        moved = pl.concat([deposits, rows], how="diagonal")
        rows = conform(
            moved.with_columns(entry_id="share", entry="P" + pl.col("share").cast(pl.String)), host.kind
        )
    change = pl.concat(changes).group_by("entry_id").agg(change=pl.col("amount").sum())
    bank_lines = bank_lines.join(change, on="entry_id", maintain_order="left")
    bank_lines = bank_lines.with_columns(amount=pl.col("amount") + pl.col("change")).drop("change")
    return pl.concat([kept.filter(~is_bank_line), bank_lines.filter(pl.col("amount") != 0)]), rows


_RECEIPTS = "diverted receipts"
_IN_THE_LEDGER = (*_OPEN, "equal-bills", "small-cash", "batched", "write-off", "pause")

PLANTER = Planter(
    plant_lapping,
    dict.fromkeys((Kind.RECEIVABLES, Kind.JOURNAL), (*_IN_THE_LEDGER, _WHOLE, *_LATE_BANKING)),
    ladders={
        "split-cheques": Ladder("opportunist", (16, 64), _RECEIPTS, "stolen"),
        "whole-cheques": Ladder("equal-bills", (24, 96), _RECEIPTS, "stolen"),
        "small-cash": Ladder("small-cash", (24, 96), _RECEIPTS, "stolen"),
        "batched": Ladder("batched", (24, 96), _RECEIPTS, "stolen"),
        "write-offs": Ladder("write-off", (24, 96), _RECEIPTS, "stolen"),
        "audit-pause": Ladder("pause", (24, 96), _RECEIPTS, "stolen"),
        "whole-invoices": Ladder(_WHOLE, (80, 240), _RECEIPTS, "stolen"),
        "deposits-held": Ladder("held", (16, 32), "weeks", "held at the end"),
        "cheques-for-cash": Ladder("substituted", (16, 32), "weeks", "unposted at the end"),
    },
)
