"""Settlement: which of a customer's invoices each credit to its account paid."""

from dataclasses import dataclass

import polars as pl

from ledgertrace.books.book import INCOME_CLASSES, Kind
from ledgertrace.books.money import CENT
from ledgertrace.flows.codes import enum_names
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.matcher import match, match_sums, unmatched

# Trade debts are collected or chased within this many days.
COLLECTION_DAYS = 180
# A bounced cheque or a misposting is put right within this many days.
_CORRECTION_DAYS = 60


@dataclass(frozen=True)
class Settlement:
    """The customers' accounts. `customer` indexes `names`, and `invoice` is a position in `invoices`.

    `invoices` has `customer`, `date`, `amount`, `id`, `reference`, and `settled`, the day on which one credit
    paid it whole, if one did. `credits` has these columns beside those of its movement:

    | Column | Holds |
    |---|---|
    | `amount`, `cash` | The positive credit, and the part of it that was money and not a discount |
    | `kind` | `payment`, `write-off` (any credit note) or `transfer` from another account |
    | `invoice`, `open` | The invoice that it names or equals, and what then stayed open on it |
    | `whole` | It pays one or more invoices in full, at one go |
    """

    names: list[str]
    invoices: pl.DataFrame
    credits: pl.DataFrame

    @property
    def payments(self) -> pl.DataFrame:
        """The credits that brought money."""
        return self.credits.filter(kind="payment")


@view
def settlement(ledger: Ledger) -> Settlement:
    """Apply credits to invoices: by the invoice's number where they give it, and otherwise by amount."""
    lines, names = _customer_lines(ledger)
    is_sale = pl.col("contra_class").is_in([*INCOME_CLASSES, "tax"]).fill_null(False)
    debits, credits = lines.filter(pl.col("amount") > 0), lines.filter(pl.col("amount") < 0)
    credits = _with_cash(ledger, credits.with_columns(-pl.col("amount")))

    # A debit that is no sale, and equals a recent payment, takes that payment back.
    reversals, paid = debits.filter(~is_sale), credits.filter(kind="payment")
    undone = match(reversals, paid, days=(-_CORRECTION_DAYS, 0), on=["customer"])
    gone = pl.col("id").is_in(
        pl.concat([reversals["id"][undone["left"]], paid["id"][undone["right"]]]).implode()
    )

    invoices = (
        debits.filter(~gone)
        .group_by("customer", "reference", pl.when(pl.col("reference").is_null()).then("entry"))
        .agg(pl.min("date"), pl.sum("amount"), pl.min("id"), pl.col("matching").min())
        .sort("customer", "date", "reference", "id")
        .with_row_index("invoice")
    )
    return Settlement(
        names, *_by_amount(invoices, _by_number(invoices, _rehomed(invoices, credits.filter(~gone))))
    )


def _rehomed(invoices: pl.DataFrame, credits: pl.DataFrame) -> pl.DataFrame:
    """Move a credit that cites another name's invoice to that name, as a branch's or a misspelt one's is."""
    owners = (
        invoices.select("reference", owner="customer", billed="amount")
        .drop_nulls()
        .unique("reference", keep="none")
    )
    cited = credits.select("reference", "customer", "amount").join(
        owners, on="reference", how="left", maintain_order="left"
    )
    # Where most numbers lead to another customer, the credits carry cheque numbers and not invoice numbers.
    if not cited.select((pl.col("owner") == pl.col("customer")).mean() > 0.5).item():
        return credits
    owner = pl.when(pl.col("amount") <= pl.col("billed")).then("owner").otherwise("customer")
    return credits.with_columns(customer=cited.select(owner).to_series())


def _customer_lines(ledger: Ledger) -> tuple[pl.DataFrame, list[str]]:
    """Take each customer from the receivables ledger if it is there, and from the journal if not.

    Where a line names nobody, its account is the customer.
    """
    columns = ("id", "book", "entry", "date", "amount", "party", "payer", "account", "contra_class")
    details = ("reference", "matching", "cheque", "user")
    lines = ledger.movements.select(*columns, *details, "account_class").filter(account_class="receivable")
    if Kind.RECEIVABLES in ledger.books:
        listed = lines.filter(book="receivables")["party"].drop_nulls().unique().implode()
        lines = lines.filter((pl.col("book") == "receivables") | ~pl.col("party").is_in(listed))
    if (journal := ledger.books.get(Kind.JOURNAL)) and lines["party"].has_nulls():
        # A line takes the name of its entry, but on a customer's own account that is another customer's name.
        row = ledger.movements["row"].gather(lines["id"]).clip(0, len(journal.records) - 1)
        lines = lines.with_columns(was_blank=journal.records["party"].gather(row).is_null())
        is_own_account = (pl.col("party").is_null().mean().over("account") > 0.5) & (
            pl.col("book") == "journal"
        )
        lines = lines.with_columns(party=pl.when(~(pl.col("was_blank") & is_own_account)).then("party"))
    parties, accounts = (enum_names(lines[name]).to_list() for name in ("party", "account"))
    titles = pl.Series([ledger.account_names.get(account, account) for account in accounts], dtype=pl.String)
    titles = titles.zip_with(titles.is_unique(), pl.Series(accounts, dtype=pl.String))
    party, account = (pl.col(name).to_physical().cast(pl.UInt32) for name in ("party", "account"))
    lines = lines.with_columns(
        pl.col("reference", "matching", "cheque").cast(pl.String),
        customer=pl.coalesce(party, account + len(parties)),
    )
    return lines.drop_nulls("customer").drop("account_class"), [*parties, *titles]


def _with_cash(ledger: Ledger, credits: pl.DataFrame) -> pl.DataFrame:
    """Tell payments from other credits, and take off the discounts that were posted with them."""
    debits = ledger.movements.select("entry", "party", "account_class", "amount").filter(pl.col("amount") > 0)
    is_banked = pl.col("entry").is_in(debits.filter(account_class="cash")["entry"].implode())
    allowed = (
        debits.filter(pl.col("account_class").is_in(INCOME_CLASSES), is_banked)
        .group_by("entry", "party")
        .agg(allowed=pl.sum("amount"))
    )
    share = 1 - pl.col("allowed") / pl.sum("amount").over("entry", "party")
    kind = (
        pl.when(is_banked | (pl.col("contra_class") == "cash"))
        .then(pl.lit("payment"))
        .when(pl.col("contra_class").is_in([*INCOME_CLASSES, "tax", "accrual"]))
        .then(pl.lit("write-off"))
        .otherwise(pl.lit("transfer"))
    )
    cash = ((pl.col("amount") * share / CENT).round() * CENT).cast(pl.Int64)
    return (
        credits.join(allowed, on=["entry", "party"], how="left", maintain_order="left")
        .with_columns(kind=kind, cash=pl.when(cash > 0).then(cash).otherwise("amount"))
        .drop("allowed")
    )


def _by_number(invoices: pl.DataFrame, credits: pl.DataFrame) -> pl.DataFrame:
    """Follow invoice numbers, and matching codes that stand for a single invoice."""
    credits = credits.with_columns(invoice=pl.lit(None, pl.UInt32))
    for key in ("reference", "matching"):
        if credits[key].null_count() < len(credits):
            named = invoices.select("customer", key, named="invoice").unique(["customer", key], keep="none")
            credits = credits.join(named, on=["customer", key], how="left", maintain_order="left")
            credits = credits.with_columns(invoice=pl.coalesce("invoice", "named")).drop("named")
    # Where one column numbers every document, a payment's number is its cheque's.
    is_own_number = pl.col("invoice").is_null() & (
        pl.col("invoice").count() * 2 < pl.col("reference").count()
    )
    credits = credits.with_columns(cheque=pl.coalesce("cheque", pl.when(is_own_number).then("reference")))
    billed = invoices["amount"].gather(credits["invoice"])
    # Credits of one day have no order, so the largest is taken as the first.
    parts = credits.select("invoice", "date", "amount", "id").with_row_index("at").drop_nulls("invoice")
    parts = parts.filter(pl.col("invoice").is_duplicated()).sort("date", -pl.col("amount"), "id")
    so_far = parts.select(pl.col("amount").cum_sum().over("invoice")).to_series()
    applied = credits["amount"].clone().scatter(parts["at"], so_far)
    return credits.with_columns(open=billed - applied, whole=(billed == pl.col("amount")).fill_null(False))


def _by_amount(invoices: pl.DataFrame, credits: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Pair the credits that name no invoice with one untouched invoice, or with several."""
    loose = credits.filter(pl.col("invoice").is_null()).select("id", "customer", "date", "amount")
    free = unmatched(invoices, credits["invoice"].drop_nulls()).select(
        "invoice", "customer", "date", "amount"
    )
    links = []
    for pair in (match, match_sums):
        found = pair(loose, free, days=(-COLLECTION_DAYS, 0), on=["customer"])
        links.append(
            loose.select("id", settled="date")[found["left"]].with_columns(free["invoice"][found["right"]])
        )
        loose, free = unmatched(loose, found["left"]), unmatched(free, found["right"])
    paired = pl.concat(links)
    whole = pl.concat([paired, credits.filter("whole").select("id", settled="date", invoice="invoice")])
    first = paired.group_by("id").agg(equal=pl.min("invoice"))
    is_paired = pl.col("equal").is_not_null()
    credits = credits.join(first, on="id", how="left", maintain_order="left").with_columns(
        invoice=pl.coalesce("invoice", "equal"),
        open=pl.when(is_paired).then(0).otherwise("open"),
        whole=pl.col("whole") | is_paired,
    )
    settled = whole.group_by("invoice").agg(pl.min("settled"))
    invoices = invoices.join(settled, on="invoice", how="left", maintain_order="left")
    return invoices.drop("entry", "matching"), credits.drop("equal")
