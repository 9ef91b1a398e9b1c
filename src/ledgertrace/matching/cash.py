"""Cash as the ledger and the bank show it together, so that no test sees one payment twice."""

import numpy as np
import polars as pl

from ledgertrace.flows.codes import integers
from ledgertrace.flows.ledger import Ledger, view
from ledgertrace.matching.lines import Lines
from ledgertrace.matching.reconciliation.ties import links, receipt_links, tied_accounts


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
    A receipt in a clearing account has the deposit that it went into, and so has the entry that banks it.
    """
    is_cash = pl.col("account_class") == "cash"
    reconciled = [tied for tied in tied_accounts(ledger) if tied.account and not tied.is_partial]
    on_statement = pl.when(pl.col("book") == "bank")
    if not reconciled:
        return ledger.movements.filter(is_cash, ~pl.col("opening")).with_columns(
            cleared=on_statement.then("date"),
            bank_ids=pl.lit([], pl.List(pl.UInt32)),
            bank_party=on_statement.then("party"),
        )
    accounts = {statement: tied.account for tied in reconciled for statement in tied.statements}
    tied = pl.concat([links(ledger), receipt_links(ledger)])
    is_booked = np.zeros(len(ledger.movements), np.bool_)
    is_booked[tied["bank_ids"].explode().drop_nulls().to_numpy()] = True
    is_cash |= pl.col("account").is_in(list(accounts.values()))
    lines = ledger.movements.filter(is_cash, ~pl.col("opening"), pl.Series(~is_booked))
    # Lines that are in no link take an extra, empty one.
    link, sizes = np.full(len(is_booked), len(tied), np.uint32), tied["ids"].list.len().to_numpy()
    link[tied["ids"].explode().drop_nulls().to_numpy()] = np.repeat(np.arange(len(tied)), sizes)
    shown = tied[["cleared", "bank_ids", "bank_party"]]
    shown = pl.concat([shown, shown.clear(1).with_columns(pl.col("bank_ids").fill_null([]))], rechunk=True)
    return lines.hstack(shown[link[lines["id"].to_numpy()]]).with_columns(
        account=on_statement.then(pl.col("account").replace(accounts)).otherwise("account"),
        cleared=on_statement.then("date").otherwise("cleared"),
        bank_party=on_statement.then("party").otherwise("bank_party"),
    )


def named_cash(ledger: Ledger) -> Lines:
    """Give the lines of `cash` that have a party."""
    moved = cash(ledger)
    return Lines(ledger, integers(moved["id"].filter(moved["party"].is_not_null())))
