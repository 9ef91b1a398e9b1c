"""The parties that a journal names only in its memos, as in `Alder Ltd - Invoice 1042`."""

from collections.abc import Sequence

import polars as pl

from ledgertrace.books.book import NAME, Kind, distinct
from ledgertrace.books.descriptions import ENDS_IN_LEGAL_FORM, counterparties
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.source import Check, Source

# Fewer names than this may be the wordings of a few kinds of entry.
LEAST_NAMES = 5
# Memos have a place for the name if this share of the sure names stand in it.
LEAST_HABIT = 0.8

_IS_PERSONAL = pl.col("account_class").is_in(["receivable", "payable"])
_TITLE = pl.coalesce("account_name", "account")
_SEPARATOR = r"\s[-\u2013\u2014|/]\s|[:;]\s"
_DOCUMENT = (
    r"(?i)^(?:(?:sales?|purchase|bill|order|credit note|credit memo|(?:short.term )?loan|repayment|"
    r"avoir|règlement|prêt|remboursement|(?:kurzfristiges )?darlehen|rückzahlung|tilgung|umbuchung)"
    r"\s+(?:to\s+|from\s+)?)+"
)
_NOBODY = (
    r"(?i)\b(?:balances?|accruals?|reversal|void|write.?off|reclass\w*|journal|payroll|depreciation)\b|"
    r"^(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|"
    r"oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|q[1-4]|week|month)[\s\d]*$"
)
# Numbers that belong to documents. Dropping them first leaves few different memos to read.
_NUMBER = r"\S*[^\d\s]\d{3,}\S*|\b(?P<word>(?i:invoice|inv|bill|payment|receipt|facture|rechnung) )\d{3,}\b"


def with_memo_parties(
    journal: pl.DataFrame, sources: Sequence[Source], engagement: Engagement
) -> pl.DataFrame:
    """Fill in the parties of each file whose memos are shown to name them, and note that on its source."""
    for source in sources:
        if source.kind is not Kind.JOURNAL or engagement.settings(source.file).columns.get("party") == "":
            continue
        is_own = pl.col("file") == source.file
        if not journal["memo"].count():
            continue
        found = _of_every_entry(journal, is_own) if journal.select(_lacks_parties(is_own)).item() else None
        if found is None and (found := _of_direct_entries(journal, is_own)) is None:
            continue
        journal = with_found_parties(journal, source, found, "memo")
    return journal


def with_found_parties(journal: pl.DataFrame, source: Source, found: pl.Series, place: str) -> pl.DataFrame:
    """Name the lines that have no party, and note on their source in what `place` the names were found."""
    journal = journal.with_columns(party=pl.coalesce("party", found))
    source.party_count = len(distinct(journal["party"].filter(journal["file"] == source.file)))
    detail = (
        f"Lines whose party was read from the {place}: {found.count():,}. To leave them unnamed, set "
        'columns.party = "" for this file.'
    )
    source.checks.append(Check(name=f"Parties from {place}s", outcome="note", detail=detail))
    return journal


def _of_every_entry(journal: pl.DataFrame, is_own: pl.Expr) -> pl.Series | None:
    """Give each line's party, in a file that has them only in its memos."""
    is_unnamed = is_own & (pl.col("party").count().over("entry_id") == 0)
    lines = journal.select(
        pl.when(is_unnamed).then("memo").str.replace_all(_NUMBER, "${word}#000").alias("memo"),
        *("amount", "account_class"),
        title=_TITLE,
    )
    names = _names(lines.drop_nulls("memo"))
    return (
        lines.join(names, "memo", "left", maintain_order="left")["name"].cast(NAME) if names.height else None
    )


def _of_direct_entries(journal: pl.DataFrame, is_own: pl.Expr) -> pl.Series | None:
    """Give the firms in the memos of income, costs and loans that went straight through the bank.

    Many systems have a party's field only for lines of the sales and purchase ledgers.
    """
    is_trade = pl.col("account_class").is_in(["revenue", "expense", "loan-asset", "debt"])
    lines = journal.select("entry_id", "memo", "party", "account_class", title=_TITLE, is_own=is_own)
    direct = lines.filter("is_own", is_trade, pl.col("party").is_null())
    if (direct := direct.filter(pl.col("memo").str.contains(ENDS_IN_LEGAL_FORM))).is_empty():
        return None
    is_direct = (pl.col("account_class") == "cash").any() & (pl.col("party").count() == 0)
    direct = lines.join(direct, "entry_id", "semi").filter(is_direct.over("entry_id"), is_trade)
    # A memo often starts with what was bought or sold, as its account does.
    last = pl.col("memo").str.replace_all(_SEPARATOR, "\n").str.extract(r"(.*)$").str.replace(_DOCUMENT, "")
    heading = pl.col("title").cast(pl.String).str.extract(r"(\p{L}+ )").fill_null("")
    names = counterparties(direct.select(last.str.strip_prefix(heading)).to_series(), [])
    named = direct.select("entry_id", name=names).filter(names.str.contains(ENDS_IN_LEGAL_FORM))
    named = named.unique().unique("entry_id", keep="none").cast({"name": NAME})
    return lines.join(named, "entry_id", "left", maintain_order="left")["name"] if named.height else None


def _lacks_parties(is_own: pl.Expr) -> pl.Expr:
    """Tell whether a file names too few lines to cover its customers and suppliers, or else its cash."""
    personal, cash = ((is_own & kind).sum() for kind in (_IS_PERSONAL, pl.col("account_class") == "cash"))
    return 2 * (is_own & pl.col("party").is_not_null()).sum() < pl.when(personal > 0).then(
        personal
    ).otherwise(cash)


def _names(lines: pl.DataFrame) -> pl.DataFrame:
    """Give the `name` in each `memo`, or no rows if the memos do not name parties.

    A name is sure if it ends in a legal form, or if it is cleared: both debited and credited in receivables
    or payables, as a customer is and the word "Invoice" is not.
    """
    personal = lines.filter(_IS_PERSONAL)
    pieces = _pieces(lines)
    cleared = (
        personal.select("memo", "account_class", is_debit=pl.col("amount") > 0)
        .unique()
        .join(pieces, "memo")
        .filter(pl.col("is_debit").n_unique().over("key", "account_class") == 2)["key"]
    )
    pieces = pieces.with_columns(
        is_firm=pl.col("name").str.contains(ENDS_IN_LEGAL_FORM),
        is_cleared=pl.col("key").is_in(cleared.implode()),
    ).with_columns(is_sure=pl.col("is_firm") | pl.col("is_cleared"))
    # Where there are invoices, a name that never meets its payment has been misread.
    proof, proven = (
        (personal, "is_cleared") if personal.height else (lines.filter(account_class="cash"), "is_firm")
    )
    shown = pieces.filter(proven)
    if shown["key"].n_unique() < LEAST_NAMES or 2 * proof.join(shown, "memo", "semi").height < proof.height:
        return pieces.clear()
    return (
        pieces.with_columns(is_in_place=_usual_place(pieces))
        .filter(pl.col("is_sure") | pl.col("is_in_place"))
        .sort("is_firm", "is_sure", "is_in_place", "name", descending=True)
        .unique("memo", keep="first")
        .select("memo", "name")
    )


def _pieces(lines: pl.DataFrame) -> pl.DataFrame:
    """Cut each memo at its dashes and colons, and give the `name` in each piece, with its `place`."""
    titles = distinct(lines.filter(~_IS_PERSONAL)["title"]).cast(pl.String).str.to_lowercase().implode()
    text, count = pl.col("text"), pl.col("count")
    pieces = (
        lines.select(pl.col("memo").unique())
        .filter(~pl.col("memo").str.to_lowercase().is_in(titles))
        .with_columns(text=pl.col("memo").str.replace_all(_SEPARATOR, "\n").str.split("\n"))
        .with_columns(count=text.list.len(), at=pl.int_ranges(text.list.len()))
        .explode("text", "at")
    )
    place = pl.when(count > 1).then(
        pl.when(pl.col("at") == 0).then(pl.lit("first")).when(pl.col("at") == count - 1).then(pl.lit("last"))
    )
    return (
        pieces.select("memo", place=place, name=counterparties(pieces["text"].str.replace(_DOCUMENT, ""), []))
        .with_columns(key=pl.col("name").str.to_lowercase())
        .filter(
            ~pl.col("key").is_in(titles),
            ~pl.col("name").str.contains(_NOBODY) | pl.col("name").str.contains(ENDS_IN_LEGAL_FORM),
        )
    )


def _usual_place(pieces: pl.DataFrame) -> pl.Expr:
    """Tell the pieces that stand where this file puts its names, if it has such a habit."""
    places = pieces.filter("is_sure").select("key", "place").drop_nulls().unique()["place"]
    usual = [
        p for p in ("first", "last") if (places == p).sum() >= max(LEAST_NAMES, LEAST_HABIT * len(places))
    ]
    return pl.col("place").is_in(usual).fill_null(False)
