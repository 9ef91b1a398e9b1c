"""Every decision of a run. `engagement_file` writes it in a form that an auditor can edit and pass back."""

from datetime import date, datetime
from decimal import Decimal
from itertools import product
from typing import TYPE_CHECKING, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ledgertrace.books.book import AccountClass
from ledgertrace.books.file_settings import FileSettings


class Period(BaseModel):
    """A stretch of days, with both ends included."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    start: date
    end: date

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end < self.start:
            raise ValueError("It ends before it starts")
        return self


class Engagement(BaseModel):
    """The settings of a scan. Anything left unset is worked out from the books.

    Parameters
    ----------
    client
        The name at the head of the workpaper.
    alpha
        The chance, for the whole scan, that honest books give a primary finding.
    seed
        The same records and seed give the same findings.
    materiality
        A finding for less than this amount is secondary.
    fiscal_year_end
        The month and day, as in "12-31".
    baseline
        A trusted period to compare the rest with, as `{"start": ..., "end": ...}`.
    own_accounts, related_parties
        The client's own bank accounts, and the names of its related parties.
    same_party, different_parties
        Lists of spellings to treat as one party, and lists of similar names to keep apart.
    statements
        The ledger account that each statement's account belongs to.
    accounts
        The class of each ledger account, such as "cash" or "receivable".
    files
        How to read each file, by its name. Settings under "*" apply to every file.

    >>> Engagement(client="Alder Foods", fiscal_year_end="6-30").fiscal_year_end
    '06-30'
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        json_schema_extra={"description": "The settings of a scan, as in the engagement file."},
    )

    client: str = ""
    alpha: float = Field(default=0.01, gt=0, lt=1)
    seed: int = Field(default=0, ge=0)
    materiality: Decimal = Field(default=Decimal(0), ge=0)
    fiscal_year_end: str | None = None
    baseline: Period | None = None
    own_accounts: list[str] = []
    related_parties: list[str] = []
    same_party: list[list[str]] = []
    different_parties: list[list[str]] = []
    statements: dict[str, str] = {}
    accounts: dict[str, AccountClass] = {}
    files: dict[str, FileSettings] = {}
    _account_names: dict[str, str] = PrivateAttr(default_factory=dict)

    if TYPE_CHECKING:  # Pydantic converts what it is given, so a plain number will do for a decimal.

        def __init__(self, *, materiality: Decimal | float | str = 0, **settings: Any) -> None: ...

    @field_validator("same_party", "different_parties")
    @classmethod
    def _two_or_more(cls, groups: list[list[str]]) -> list[list[str]]:
        if any(len(set(names)) < 2 for names in groups):
            raise ValueError('Give two or more names in each list, like [["Alder Ltd", "Alder Limited"]]')
        return groups

    @field_validator("different_parties")
    @classmethod
    def _not_also_the_same(cls, groups: list[list[str]], earlier: ValidationInfo) -> list[list[str]]:
        for apart, same in product(groups, earlier.data.get("same_party", [])):
            if len(both := sorted(set(apart) & set(same))) > 1:
                raise ValueError(
                    f"same_party joins {both[0]!r} and {both[1]!r}. Keep them in only one of the two"
                )
        return groups

    @field_validator("fiscal_year_end")
    @classmethod
    def _month_and_day(cls, text: str | None) -> str | None:
        try:
            return text and datetime.strptime(f"2000-{text}", "%Y-%m-%d").strftime("%m-%d")
        except ValueError:
            raise ValueError('Write the month and then the day, like "12-31"') from None

    @property
    def account_names(self) -> dict[str, str]:
        """The names that the books give the accounts. They are comments in the file, and no setting."""
        return self._account_names

    def naming(self, account_names: dict[str, str]) -> Self:
        """Copy the settings, with these names for the accounts."""
        named = self.model_copy()
        named._account_names = account_names
        return named

    def settings(self, file: str) -> FileSettings:
        """Give the settings of one file: its own, over those under `"*"`, which stands for every file."""
        shared, own = (self.files.get(name, FileSettings()) for name in ("*", file))
        return FileSettings(
            **(shared.model_dump(exclude_defaults=True) | own.model_dump(exclude_defaults=True))
        )
