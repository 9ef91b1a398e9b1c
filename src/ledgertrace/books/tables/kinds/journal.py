"""Journals: a line of a double-entry ledger in each row, or both of its sides."""

import polars as pl

from ledgertrace.books.book import Kind
from ledgertrace.books.tables.columns.accounts import ACCOUNTS, account_types, ledger_accounts
from ledgertrace.books.tables.columns.mapping import map_columns
from ledgertrace.books.tables.kinds.kind import KindReader
from ledgertrace.books.tables.layout import Layout
from ledgertrace.books.tables.numbers import Shape
from ledgertrace.books.tables.refusals import quote, setting
from ledgertrace.books.tables.rows import IS_ODD, IS_RECORD, Rows
from ledgertrace.books.tables.specification import (
    ACCOUNT_ROLES,
    MONEY,
    MOVEMENT_ROLES,
    NOT_DATED,
    NOT_NUMBER,
    NOT_PARTY,
    HeaderRule,
    Specification,
)
from ledgertrace.books.tables.stages import dating, sifting
from ledgertrace.books.tables.stages.entries import number_entries
from ledgertrace.books.tables.stages.ledger_accounts import name_accounts, orient_ledger, state_classes
from ledgertrace.books.tables.stages.party_names import name_by_code
from ledgertrace.books.tables.stages.signs import (
    AMOUNT,
    join_sides,
    reverse_signs_if,
    side_amount,
    sign_by_side,
)
from ledgertrace.books.tables.stages.totals import TOTAL_ROW
from ledgertrace.books.tables.stages.unposted import NEVER_POSTED, NOT_YET_POSTED, leave_out_unposted
from ledgertrace.books.tables.table import Table
from ledgertrace.books.tables.type_words import SIDES, meaning
from ledgertrace.books.tables.words import BALANCE, ONLY_TOTAL, TOTAL

# Signed amounts are no debits and credits if more than this share of the lines are in unbalanced entries.
MOST_UNBALANCED_SHARE = 0.25

SPECIFICATION = Specification(
    Kind.JOURNAL,
    roles={
        **MOVEMENT_ROLES,
        "other_date": HeaderRule("date", "document date|transaction date|date|entered date", NOT_DATED),
        "entry": HeaderRule(
            "text",
            "entry number|=entry|journal number|transaction number|entry|document number|journal|transaction|"
            "posting number|document|entry reference|journal reference|transaction reference|batch",
            f"{NOT_NUMBER} line account",
            "journal number ledger posting",
        ),
        "journal": HeaderRule(
            "name", "journal number|journal|journal type", "line text account entry", is_spare=True
        ),
        "entry_type": HeaderRule(
            "name",
            "transaction type|entry type|document type|journal type|=type|source|journal name",
            "account party customer vendor tax currency payment amount number",
            "name",
        ),
        **ACCOUNT_ROLES,
        "debit_account": HeaderRule("name", "debit account", "name text", "number ledger"),
        "credit_account": HeaderRule("name", "credit account", "name text", "number ledger"),
        "party": HeaderRule(
            "name",
            "party name|customer name|party|customer|=name|payer|company|=local",
            f"{NOT_PARTY} number user ledger journal",
            "vendor customer party",
        ),
        "vendor": HeaderRule("name", "vendor name|vendor|payee", f"{NOT_PARTY} number"),
        "employee": HeaderRule("name", "employee name|employee", NOT_PARTY),
        "party_code": HeaderRule(
            "name", "party number|customer number|party account|customer account", NOT_PARTY, "vendor account"
        ),
        "vendor_code": HeaderRule("name", "vendor number|vendor account", NOT_PARTY, "account"),
        "cheque": HeaderRule(
            "text",
            "cheque|receipt|payment number|payment reference|in number",
            NOT_NUMBER,
            "number reference",
        ),
        "reference": HeaderRule(
            "text",
            "invoice|reference|document|=number",
            NOT_NUMBER + " account line party customer vendor entry",
            "number",
            is_spare=True,
        ),
        "matching": HeaderRule("name", "matching|settled document", "amount status", "number"),
    },
    needs={"date": {"date"}, "amount": MONEY, "account": ACCOUNTS},
    holders=("account", "account_name"),
    unposted=f"{NEVER_POSTED}|{NOT_YET_POSTED}",
)


def _layout(table: Table) -> Layout:
    columns = map_columns(table, SPECIFICATION)
    found = ledger_accounts(table, columns) | account_types(table, columns)
    return Layout("journal table", SPECIFICATION, map_columns(table, SPECIFICATION, found))


def _mark_continued_lines(rows: Rows) -> Rows:
    """Mark a line that has no date because it continues an entry. Its memo may say anything."""
    if not rows.has("account") or rows.has("is grouped") or not rows.frame["label"].count():
        return rows
    is_total = rows.any_matches(("account", "entry"), rf"^\W*{TOTAL}")
    is_posted = (
        pl.col("account").is_not_null() & ~is_total & ~rows.first_filled("date unread").fill_null(False)
    )
    if not rows.has("side") and rows.has("date") and rows.count(is_posted & IS_ODD):
        # An account's subtotals and balances name the account too, but do not balance the line above them.
        net = AMOUNT if rows.has("amount") else side_amount("debit") - side_amount("credit")
        runs = rows.frame.select(run=(~IS_ODD).cum_sum(), net=net, is_odd=IS_ODD, is_line=is_posted | ~IS_ODD)
        nets = (
            runs.filter("is_line")
            .group_by("run")
            .agg(pl.sum("net"), pl.any("is_odd"))
            .filter("is_odd")["net"]
        )
        if 2 * (nets == 0).sum() <= len(nets):
            is_numbered = rows.any_filled("entry", "reference", "cheque")
            rows, is_posted = (
                rows.with_columns(**{"is summary": IS_ODD & ~is_numbered}),
                is_posted & is_numbered,
            )
    return rows.with_columns(**{"is posted": is_posted})


def _sift_dated_summaries(rows: Rows) -> Rows:
    """Find totals and balances that carry a date. An opening entry with a number or a user is a posting."""
    has_figure = rows.any_filled(*sifting.figures(rows))
    if rows.has("account") and rows.frame["account"].has_nulls():
        is_bare = pl.col("account").is_null()
        rows = rows.leaving_out(is_bare & ~has_figure, sifting.TEXT_ROW)
        rows = rows.leaving_out(is_bare & rows.any_matches(sifting.LABELS, ONLY_TOTAL), TOTAL_ROW)
    if rows.has("entry") and not rows.frame["entry"].has_nulls() and not rows.layout.heading:
        return rows
    labels = ("memo", "party", "entry_type", "reference")
    if not rows.count(says := rows.any_matches(labels, f"^(to |by )?{BALANCE}")):
        return rows
    is_brought = rows.any_matches(labels, sifting.ONLY_BALANCE) & ~rows.any_filled(
        "entry", "run", "debit_account", "user"
    )
    is_brought &= ~rows.any_matches(["reference"], r"\d") & ~rows.any_matches(
        ["entry_type"], "deposit|journal"
    )
    return rows.leaving_out((says & ~has_figure) | is_brought, sifting.BALANCE_ROW)


def _blank_stray_marks(rows: Rows) -> Rows:
    """Take a mark beside the other side's amount for a blank, until its entry is seen not to balance."""
    for side, other in (("debit", "credit"), ("credit", "debit")) if rows.has("debit", "credit") else ():
        shape = pl.col(f"{side} shape")
        is_stray = IS_RECORD & (shape == Shape.UNREADABLE) & (pl.col(other).fill_null(0) != 0)
        if rows.count(is_stray):
            blanked = pl.when(is_stray).then(pl.lit(int(Shape.BLANK), pl.UInt8)).otherwise(shape)
            rows = rows.with_columns(**{f"{side} is stray": is_stray, f"{side} shape": blanked})
    return rows


def _sign_lines(rows: Rows) -> Rows:
    """Give each line a signed amount, making two lines of a row that has both accounts."""
    marks = {"+": "debit", "+1": "debit", "1": "debit", "-": "credit", "-1": "credit"}
    if rows.has("debit"):
        rows = join_sides(rows, "debit", "credit")
    elif rows.has("side"):
        rows = sign_by_side(rows, lambda word: marks.get(word) or meaning(word, SIDES))
    elif not rows.has("debit_account", "credit_account") and not rows.count(AMOUNT < 0):
        raise rows.error(
            f"no amount in {quote(rows.layout.columns['amount'])} is negative, and no column tells debits "
            "from credits",
            f"Export that column too, or name it with {setting(rows.file, 'columns', 'side')}.",
            ("columns", "side"),
            rows.tables[0].columns,
        )
    if not rows.has("debit_account", "credit_account"):
        return rows
    both = rows.frame.with_columns(run=pl.struct("sheet", "line").rank("dense"))
    lines = (
        both.with_columns(
            *(pl.col(stated).alias("account_class") for stated in rows.present(f"{side} class")),
            account=side,
            amount=AMOUNT * sign,
        )
        for side, sign in (("debit_account", 1), ("credit_account", -1))
    )
    return rows.with_frame(pl.concat(lines))


def _name_lines(rows: Rows) -> Rows:
    if not rows.has("vendor", "party_code") or rows.has("vendor_code"):  # else a code may be in either list
        rows = name_by_code(name_by_code(rows, "party", "party_code"), "vendor", "vendor_code")
    return rows.with_columns(
        party=rows.first_filled("party", "vendor", "employee", "party_code", "vendor_code"),
        party_code=rows.first_filled("party_code", "vendor_code"),
        entry_type=rows.first_filled("entry_type", "source", "type", "journal"),
    )


def _group_entries(rows: Rows) -> Rows:
    """Number the entries. A number that stands on every day, as when a program writes 0, is none."""
    if rows.has("entry"):
        entry = rows.frame["entry"]
        if entry.head(1000).n_unique() == 1 and entry.n_unique() == 1 and rows.frame["date"].n_unique() > 1:
            rows = rows.without("entry")
    entry_id, is_balanced = number_entries(rows.frame)
    return rows.with_columns(entry_id=entry_id, is_balanced=is_balanced)


def _prove_stray_marks(rows: Rows) -> Rows:
    for side in ("debit", "credit"):
        if rows.has(mark := f"{side} is stray"):
            cause = "cannot be read as a number, and its entry does not balance without it"
            rows.refuse(
                pl.col(mark) & ~pl.col("is_balanced"),
                side,
                cause,
                "Correct the cell or export the file again.",
            )
            detail = (
                f"Marks in an empty {side} cell, which are ignored because the entry balances: {{count}}."
            )
            rows = rows.with_row_check(pl.col(mark), "Stray marks", "note", detail)
    return rows


def _orient(rows: Rows) -> Rows:
    if rows.layout.columns.keys() & {"debit", "side", "debit_account"}:
        return reverse_signs_if(rows, None)
    return orient_ledger(
        rows, rows.count(~pl.col("is_balanced")) <= MOST_UNBALANCED_SHARE * rows.frame.height
    )


READER = KindReader(
    SPECIFICATION,
    _layout,
    sift=(
        sifting.fill_down,
        leave_out_unposted,
        _mark_continued_lines,
        sifting.sift_undated_rows,
        dating.continue_dates,
        _sift_dated_summaries,
        dating.settle_dates,
        dating.question_stray_dates,
        _blank_stray_marks,
        sifting.settle_amounts,
    ),
    build=(
        _sign_lines,
        name_accounts,
        _name_lines,
        state_classes,
        _group_entries,
        _prove_stray_marks,
        _orient,
    ),
)
