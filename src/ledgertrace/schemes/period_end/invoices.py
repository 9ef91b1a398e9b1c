"""Sales invoices, and the credit notes and payments that belong to each."""

import polars as pl

from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.matcher import candidates, count, match_sums, totals
from ledgertrace.matching.settlement import settlement
from ledgertrace.schemes.period_end.lines import is_open_to_test
from ledgertrace.schemes.period_end.priors import PRIORS

_MOST_CHOICES = 16  # a credit that could belong to so many sales says nothing of any
_SAME_RETURN = 21  # credit notes this many days apart may be parts of one return


@view
def sales_invoices(ledger: Ledger) -> pl.DataFrame:
    """Give the invoices for sales, on the accounts where customers pay. `at` is the position here."""
    books = settlement(ledger)
    invoices = books.invoices.select(
        "invoice", "id", "date", "amount", "reference", "settled", holder="customer"
    )
    lines = ledger.movements.select("entry", "party", "account", "contra_class")[invoices["id"]]
    # Nobody pays into an account of accrued revenue, whatever its class.
    collects = pl.col("account").is_in(books.payments["account"].unique().implode())
    is_open = pl.Series(is_open_to_test(ledger)[invoices["id"].to_numpy()])
    return invoices.hstack(lines).filter(is_open, collects, contra_class="revenue").with_row_index("at")


def tied_credits(ledger: Ledger, kind: str) -> pl.DataFrame:
    """Give the credits of one kind, each with the position `at` of the sale that it names or equals."""
    credits = (
        settlement(ledger)
        .credits.filter(kind=kind)
        .select("id", "date", "amount", "invoice", holder="customer")
    )
    return credits.join(
        sales_invoices(ledger).select("invoice", "at"), on="invoice", how="left", maintain_order="left"
    )


@view
def credit_notes(ledger: Ledger) -> pl.DataFrame:
    """Give each credit note with its sale `at`, and whether the tie is only `loose`.

    Notes that name no invoice are tied by amounts alone, so that the tie knows nothing of reporting dates.
    """
    notes = tied_credits(ledger, "write-off")
    found, rest = (
        [notes.drop_nulls("at").with_columns(loose=False)],
        notes.filter(pl.col("invoice").is_null()),
    )
    if rest.is_empty():
        return found[0]
    sales = sales_invoices(ledger).join(rest, on="holder", how="semi", maintain_order="left")
    unpaid = sales.filter(pl.col("settled").is_null())

    def tie(ties: pl.DataFrame, loose: bool) -> pl.DataFrame:
        found.append(rest.drop("at").join(ties, on="id", maintain_order="left").with_columns(loose=loose))
        return rest.join(ties, on="id", how="anti", maintain_order="left")

    # Some notes, with a payment of the remainder, may add up to a sale exactly.
    payments = tied_credits(ledger, "payment").filter(pl.col("invoice").is_null())
    pieces = pl.concat([rest, payments.join(rest, on="holder", how="semi")]).sort("id")
    sums = match_sums(unpaid, pieces, days=(1, PRIORS.longest_return), on=["holder"])
    rest = tie(
        pieces.select("id")[sums["right"]].with_columns(unpaid["at"].gather(sums["left"])), loose=False
    )
    is_new = (pl.col("date").diff().dt.total_days() > _SAME_RETURN).fill_null(True).cum_sum().over("holder")
    for by, among in ((is_new, unpaid), (pl.col("id"), unpaid), (pl.col("id"), sales)):
        if rest.height:
            rest = tie(_smallest_holding(totals(rest, "holder", by.alias("return")), among), loose=True)
    return pl.concat(found)


def _smallest_holding(returns: pl.DataFrame, sales: pl.DataFrame) -> pl.DataFrame:
    """Put each return to the customer's smallest sale that could hold it, and the oldest of equal ones."""
    days, ratio = (-PRIORS.longest_return, -1), (1.0, 1 / PRIORS.least_returned)
    returns = returns.filter(count(returns, sales, days=days, ratio=ratio, on=["holder"]) < _MOST_CHOICES)
    pairs = candidates(returns, sales, days=days, ratio=ratio, on=["holder"]).sort("ratio", "lag", "right")
    pairs = pairs.unique("left", keep="first", maintain_order=True)
    return (
        returns.select(id="ids")[pairs["left"]].with_columns(sales["at"].gather(pairs["right"])).explode("id")
    )
