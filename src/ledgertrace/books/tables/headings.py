"""The rows that head each account or customer in a printed ledger."""

import polars as pl

# A heading may say what it is, as in "Account: 1100", or be a code and a name.
CODE = r"\d[\d.-]{2,}"
LABELLED = (
    r"(?i)^(?:g/?l |nominal |ledger )?(?:account|acct|a/c|n/c|konto|compte|cuenta|conto|customer|supplier|"
    r"vendor)(?: no\.?| number| code)? ?: *"
)
CODED = rf"^{CODE}[ :\u00b7\u2013-]+[^\W\d]"

_NAME = r"(?i) name: "
_FURTHER_FIELDS = r"(?i) (?:(?:account |opening )?balance|contact|tel|currency):.*"


def heading_name(label: pl.Expr, *, with_code: bool = True) -> pl.Expr:
    """Give `1100 Debtors` for `N/C: 1100 Name: Debtors Account Balance: 90.00`."""
    name = label.str.replace(LABELLED, "").str.replace(_FURTHER_FIELDS, "")
    return name.str.replace(_NAME, " ") if with_code else name.str.replace(f".*{_NAME}", "")
