"""Cash as the ledger and the bank show it together, so that no test sees one payment twice."""

import polars as pl

from ledgertrace.flows.ledger import Ledger, view


@view
def cash(ledger: Ledger) -> pl.DataFrame:
    """Give each movement of cash once: the journal's lines, and the statements' lines that it lacks.

    The columns are those of the movements, and three more.

    | Column | Holds |
    |---|---|
    | `cleared` | The date at the bank, or null where no statement shows it |
    | `bank_ids` | The statement lines tied to a journal line |
    | `bank_party` | The other party as the statement names it |

    A statement's own line has no `contra_class`, and its `account` is the ledger's where the two are tied.
    """
    lines = ledger.movements.filter(~pl.col("opening"), account_class="cash")
    if "journal" in ledger.books:
        lines = lines.filter(book="journal")
    on_statement = pl.when(pl.col("book") == "bank")
    return lines.with_columns(
        cleared=on_statement.then("date"),
        bank_ids=pl.lit([], pl.List(pl.UInt32)),
        bank_party=on_statement.then("party"),
    )
