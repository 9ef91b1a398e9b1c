"""The decisions about one file that an auditor can make in place of the reader."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, ConfigDict

from ledgertrace.books.book import Kind


class FileSettings(BaseModel):
    """Anything left unset is worked out from the file."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Kind | None = None
    columns: dict[str, str] = {}  # a role and the header of its column; "" means that no column has it
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    number_style: Literal["decimal-point", "decimal-comma"] | None = None
    # "reversed" where a positive amount is money out of a bank account, or a credit in a ledger.
    signs: Literal["usual", "reversed"] | None = None
    stray_dates: Literal["keep", "leave-out"] | None = None  # rows that are dated years from all the others
    as_of: date | None = None  # the date of an ageing or a trial balance that states none
    currency: str | None = None
    account: str | None = None  # the bank account of a statement that names none
    company: str | None = None  # the entity whose records these are, where the file names none
    # What the words of a type column mean: "in" or "out" of a bank account, "debit" or "credit" in a journal,
    # and "invoice", "payment", "credit" or "refund" in a receivables ledger.
    types: dict[str, Literal["in", "out", "debit", "credit", "invoice", "payment", "refund"]] = {}
