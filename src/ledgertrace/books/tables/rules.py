"""The roles that columns play in each kind of book, and the headers that suggest each."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from ledgertrace.books.book import Kind

Holds = Literal["date", "money", "number", "name", "text"]

# A header costs its pattern's place in the rule, and these for what the pattern leaves unexplained.
OTHER_CONCEPT_COST, UNKNOWN_WORD_COST = 10, 3


@dataclass(frozen=True)
class Rule:
    """The headers of one role. A `name` repeats, and is stored once; other `text` is stored as it is."""

    holds: Holds
    patterns: str  # best first, each a set of concepts, as in "posting date|date"; "=name" allows no other
    never: str = ""  # concepts that rule a header out
    free: str = ""  # concepts that a header may have at no cost
    is_spare: bool = False  # whether the role takes only a column that no other wants

    def cost(self, concepts: frozenset[str], unknown_words: int) -> int | None:
        """Give the cost of the best pattern that a header matches."""
        is_bare = len(concepts) == 1 and not unknown_words
        patterns = [set((text.lstrip("=") if is_bare else text).split()) for text in self.patterns.split("|")]
        never = {*self.never.split(), *(() if self.holds == "date" else ("date",))}
        if concepts & never:
            return None
        costs = (
            place
            + OTHER_CONCEPT_COST * len(concepts - pattern - set(self.free.split()))
            + UNKNOWN_WORD_COST * unknown_words
            for place, pattern in enumerate(patterns)
            if pattern <= concepts
        )
        return min(costs, default=None)


_NOT_MOVED = "balance open tax rate foreign number type side due status"
_MONEY_FREE = "amount value local currency transaction line entry posting total"
_BANK_FREE = "account currency transaction line entry posting"
_NOT_NAMED = "type amount balance total currency status rate tax text state"
_NOT_PARTY = f"{_NOT_NAMED} invoice reference document receipt"
_NOT_ACCOUNT = "counter type amount balance currency status rate tax customer vendor party payee payer user"
_NOT_NUMBER = "type amount balance total currency status rate tax text user by name"
_NOT_DATED = "due changed settled planned"

_DATES = "posting date|transaction date|=date|entry date|date|document date|value date|entered date"
_COMMON = {
    "date": Rule("date", _DATES, _NOT_DATED, "time journal ledger account"),
    "amount": Rule(
        "money",
        "local amount|amount|value|net|total",
        f"{_NOT_MOVED.replace(' side', '')} applied",
        "local currency transaction line entry posting",
    ),
    "debit": Rule("money", "local debit|debit", f"{_NOT_MOVED} credit account", _MONEY_FREE),
    "credit": Rule("money", "local credit|credit", f"{_NOT_MOVED} debit account", _MONEY_FREE),
    "side": Rule("name", "side debit credit|debit credit|side in out", "", "side amount type number"),
    "currency": Rule("name", "local currency|currency", "foreign rate", "number transaction account amount"),
    "memo": Rule(
        "text",
        "line text|text|reference text",
        "account type currency status tax",
        "transaction entry journal posting payment",
    ),
    "company": Rule("name", "local number|company|=local", "amount currency customer vendor", "number name"),
    "user": Rule(
        "name", "posting by|entered by|user|posting user|entered user|applied by", "changed", "name number"
    ),
}
_PARTIES = "party name|customer name|party|customer|=name|payer|company|=local"

RULES: Mapping[Kind, Mapping[str, Rule]] = {
    Kind.JOURNAL: {
        **_COMMON,
        "other_date": Rule("date", "document date|transaction date|date|entered date", _NOT_DATED),
        "entry": Rule(
            "text",
            "entry number|=entry|journal number|transaction number|entry|document number|journal|transaction|"
            "posting number|document|entry reference|journal reference|transaction reference|batch",
            f"{_NOT_NUMBER} line account",
            "journal number ledger posting",
        ),
        "journal": Rule(
            "name", "journal number|journal|journal type", "line text account entry", is_spare=True
        ),
        "entry_type": Rule(
            "name",
            "transaction type|entry type|document type|journal type|=type|source|journal name",
            "account party customer vendor tax currency payment amount",
            "name",
        ),
        "cheque": Rule(
            "text",
            "cheque|receipt|payment number|payment reference|in number",
            _NOT_NUMBER,
            "number reference",
        ),
        "vendor_code": Rule("name", "vendor number|vendor account", _NOT_PARTY, "account"),
        "account": Rule(
            "name",
            "ledger account number|account number|ledger account|account|ledger number|ledger",
            f"{_NOT_ACCOUNT} text debit credit line",
        ),
        "account_name": Rule(
            "name",
            "account name|account text|ledger name|ledger text|account",
            _NOT_ACCOUNT + " number debit credit line",
            "ledger",
        ),
        "account_type": Rule("name", "account type", "counter", "ledger"),
        "debit_account": Rule("name", "debit account", "name text", "number ledger"),
        "credit_account": Rule("name", "credit account", "name text", "number ledger"),
        "party": Rule("name", _PARTIES, f"{_NOT_PARTY} number user ledger journal", "vendor customer party"),
        "vendor": Rule("name", "vendor name|vendor|payee", f"{_NOT_PARTY} number"),
        "employee": Rule("name", "employee name|employee", _NOT_PARTY),
        "party_code": Rule(
            "name",
            "party number|customer number|party account|customer account",
            _NOT_PARTY,
            "vendor account",
        ),
        "reference": Rule(
            "text",
            "invoice|reference|document|=number",
            _NOT_NUMBER + " account line party customer vendor entry",
            "number",
            is_spare=True,
        ),
        "matching": Rule("name", "matching|settled document", "amount status", "number"),
    },
    Kind.RECEIVABLES: {
        **_COMMON,
        "date": Rule(
            "date",
            f"transaction date|=date|posting date|invoice date|issue date|{_DATES}",
            f"{_NOT_DATED} applied",
            "time",
        ),
        "amount": Rule(
            "money",
            "local amount|amount|total|value|invoice amount|invoice total|invoice value|net",
            _NOT_MOVED,
            "local currency transaction total document",
        ),
        "debit": Rule(
            "money", "debit|invoice", f"{_NOT_MOVED} credit payment applied reference", _MONEY_FREE
        ),
        "credit": Rule(
            "money",
            "payment|receipt|received|credit|settled|applied amount",
            f"{_NOT_MOVED} debit invoice reference document",
            _MONEY_FREE + " received",
        ),
        "credit_note": Rule(
            "money", "credit document|credit|adjustment", f"{_NOT_MOVED} debit", _MONEY_FREE, is_spare=True
        ),
        "type": Rule(
            "name", "transaction type|document type|type|entry type", "customer account payment tax"
        ),
        "party": Rule(
            "name",
            "customer name|party name|customer|party|=name|account name|=company|=local",
            f"{_NOT_PARTY} number user",
        ),
        "party_code": Rule(
            "name",
            "customer number|party number|customer account|account|customer reference",
            _NOT_NAMED + " ledger bank",
            "number account",
        ),
        "payer": Rule("name", "payer", _NOT_PARTY, "name"),
        "applied_to": Rule(
            "text",
            "applied|invoice to|invoice payment|invoice settled|=to",
            _NOT_NUMBER,
            "to number invoice document reference",
        ),
        "invoice": Rule("text", "invoice number|invoice|invoice reference", _NOT_NUMBER + " line"),
        "receipt": Rule(
            "text",
            "receipt|payment number|payment reference|cheque|in number|in reference|in cheque",
            _NOT_NUMBER,
            "number reference",
        ),
        "reference": Rule(
            "text",
            "document|reference|=number|transaction number|entry",
            f"{_NOT_NUMBER} customer party account line step",
            "number reference",
        ),
        "due": Rule("date", "due", "", "date payment invoice net"),
        "settled": Rule("date", "settled|payment|receipt|received|applied", "due planned", "date"),
    },
    Kind.BANK: {
        **_COMMON,
        "date": Rule(
            "date",
            "posting date|transaction date|=date|entry date|settled date|date|value date|"
            "bank date|payment date",
            "changed",
            "time entered",
        ),
        # What a bank calls local is the currency of the place where a card was used.
        "amount": replace(_COMMON["amount"], patterns="amount|value|net|total", free=_BANK_FREE),
        "currency": replace(_COMMON["currency"], patterns="currency"),
        "value_date": Rule("date", "value date|valuta date|settled date"),
        "debit": Rule(
            "money",
            "out|debit|payment",
            f"{_NOT_MOVED} credit in account reference",
            _MONEY_FREE + " payment cheque debit",
        ),
        "credit": Rule(
            "money",
            "in|credit|receipt|received",
            f"{_NOT_MOVED} debit out account reference",
            _MONEY_FREE + " payment credit",
        ),
        "balance": Rule(
            "money", "balance", "foreign opening", "account ledger amount transaction currency settled"
        ),
        "type": Rule(
            "name", "transaction type|type|side|in out|transaction|event", "account amount", "transaction"
        ),
        "account": Rule(
            "name",
            "account number|bank account|account|account name|bank",
            _NOT_ACCOUNT + " to from reference",
            "bank number",
        ),
        "party": Rule(
            "name",
            "party name|party|counter name|=name|customer|vendor|payee payer|to from",
            f"{_NOT_PARTY} account number bank user",
            "name vendor",
        ),
        "payee": Rule("name", "payee|vendor", f"{_NOT_PARTY} account number", "name"),
        "payer": Rule("name", "payer", f"{_NOT_PARTY} account number", "name"),
        "counter_account": Rule(
            "name",
            "counter account|party account|payee account|payer account|account to from|=counter",
            _NOT_NAMED,
            "number bank",
        ),
        "party_code": Rule("name", "party number|customer number|vendor number", f"{_NOT_PARTY} account"),
        "cheque": Rule("text", "cheque|receipt number", f"{_NOT_NUMBER} account", "number reference"),
        "reference": Rule(
            "text", "reference|document|transaction number|=number", f"{_NOT_NUMBER} account", "number"
        ),
    },
    Kind.SERIES: {
        "date": Rule("date", "date|period|year|time", free="period"),
        "party": Rule("name", "case|name|company|party|account", free="name number case"),
        "value": Rule("number", "return|value|balance|amount", free="net total period"),
    },
    Kind.EVENTS: {
        "date": Rule("date", "date|period", free="time event"),
        "step": Rule(
            "number",
            "step|time|period|line|event number|number",
            "case company account customer",
            "number time",
        ),
        "party": Rule(
            "name",
            "company|case|party|customer|account|vendor|step number|name|user|number",
            "type state",
            "number name",
        ),
        "state": Rule("name", "state|event|status|transaction|type|value", "", "name number type"),
    },
}
