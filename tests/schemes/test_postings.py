from collections import Counter, defaultdict
from datetime import date

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from ledgertrace.books.book import Kind, conform
from ledgertrace.schemes.postings import summarise_entries

LINES = st.lists(
    st.tuples(
        st.integers(0, 3), st.sampled_from([None, "Ash", "Elm"]), st.sampled_from("abcd"), st.integers(-4, 4)
    ),
    min_size=1,
    max_size=16,
)


def naive_postings(lines):
    for entry in {line[0] for line in lines}:
        own_lines = [line for line in lines if line[0] == entry]
        named = {party for _, party, _, _ in own_lines if party}
        nets = defaultdict(int)
        for _, party, account, amount in own_lines:
            nets[next(iter(named)) if len(named) == 1 else party, account] += amount
        legs = sorted(nets.items(), key=lambda leg: (leg[0][0] or "", leg[0][1]))

        def largest(sign, parties, legs=legs):
            fitting = [(a, sign * net) for (party, a), net in legs if sign * net > 0 and party in parties]
            return max(fitting, key=lambda leg: leg[1], default=None)

        for party in named or {None}:
            debit, credit = largest(1, {party}), largest(-1, {party})
            if debit or credit:
                sides = [
                    own
                    or ((anyone[0], other[1]) if (anyone := largest(sign, {None, *named})) else (None, None))
                    for own, other, sign in ((debit, credit, 1), (credit, debit, -1))
                ]
                yield entry, party, *sides[0], *sides[1]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(LINES)
def test_postings_match_their_definition(lines):
    schema = {"entry_id": pl.UInt32, "party": pl.String, "account": pl.String, "amount": pl.Int64}
    frame = pl.DataFrame(lines, schema=schema, orient="row").with_columns(date=date(2025, 1, 1))
    postings = summarise_entries(conform(frame, Kind.JOURNAL))
    found = postings.select("key", "party", "debit_account", "debit", "credit_account", "credit").rows()
    assert Counter(found) == Counter(naive_postings(lines))
