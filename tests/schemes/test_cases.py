from dataclasses import replace
from decimal import Decimal
from itertools import permutations

import numpy as np
import pytest

from ledgertrace.books.book import Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.books.money import UNIT
from ledgertrace.evidence.significance import combine, order_p_value
from ledgertrace.schemes.cases import examine
from ledgertrace.schemes.pattern import describe
from ledgertrace.schemes.scheme import CannotTestError, Lead, Scheme, Screening
from tests.journals import journal, trading

BOOK = journal(trading())


def lead(parties, p_value, first_row):
    rows = BOOK.records.slice(first_row, 10)
    return Lead(tuple(parties), p_value, 1.0, 100 * UNIT, "", rows, describe([], ""))


def scheme(name, *leads, kind=Kind.JOURNAL):
    return Scheme(name, name, frozenset({kind}), lambda _: Screening("all", list(leads)), "", "", (), ())


def outline(*schemes, **settings):
    findings = examine([BOOK], Engagement(**settings), schemes).findings
    return sorted((f.scheme, f.tier, "".join(f.parties)) for f in findings)


def test_alpha_is_shared_among_the_tests_that_ran():
    one = scheme("one", lead("A", 0.006, 0))
    assert outline(one, scheme("other", kind=Kind.BANK)) == [("one", "primary", "A")]
    assert outline(one, scheme("other")) == [("one", "secondary", "A")]


def test_leads_that_share_a_party_merge_in_any_order_and_keep_their_id():
    leads = [lead("AB", 1e-5, 0), lead("CD", 1e-6, 20), lead("BC", 1e-4, 40)]
    found = [examine([BOOK], Engagement(), [scheme("one", *order)]).findings for order in permutations(leads)]
    assert {(f.id, f.parties, f.amount, f.p_value) for (f,) in found} == {
        (found[0][0].id, tuple("ABCD"), Decimal(300), 1e-6)
    }


def test_related_parties_merge():
    both = scheme("one", lead("A", 1e-5, 0), lead("B", 1e-5, 20))
    assert len(outline(both)) == 2
    assert outline(both, related_parties=["A", "B"]) == [("one", "primary", "AB")]


def test_a_weak_lead_adds_no_name_to_a_primary_finding():
    found = outline(scheme("one", lead("AB", 1e-5, 0), lead("BC", 0.05, 20), lead("A", 0.05, 40)))
    assert found == [("one", "primary", "AB"), ("one", "secondary", "BC")]


def test_the_general_screen_yields_to_a_named_scheme():
    general = scheme("sequence", lead("A", 1e-9, 20), lead("X", 1e-9, 2), lead("Y", 1e-9, 60))
    found = outline(scheme("named", lead("AB", 1e-5, 0)), general)
    assert found == [("named", "primary", "AB"), ("sequence", "primary", "Y")]


def test_a_finding_under_materiality_is_secondary():
    assert outline(scheme("one", lead("A", 1e-9, 0)), materiality=101) == [("one", "secondary", "A")]


def test_a_test_that_cannot_run_says_why():
    def refuse(_):
        raise CannotTestError("only one bank account")

    schemes = [replace(scheme("one"), screen=refuse), scheme("other", kind=Kind.BANK)]
    tests = examine([BOOK], Engagement(), schemes).tests
    assert [(test.status, test.reason) for test in tests] == [
        ("not-run", "only one bank account"),
        ("not-run", "it needs bank statements"),
    ]


def test_order_is_significant_for_a_cycle_and_seldom_for_its_shuffles():
    cycle, random = np.tile([0, 1, 2], 12), np.random.default_rng(0)
    assert order_p_value(cycle) < 1e-8
    assert np.mean([order_p_value(random.permutation(cycle)) <= 0.05 for _ in range(400)]) <= 0.05


def test_fishers_method_matches_the_chi_squared_table():
    # With four degrees of freedom, the 5% point is 9.488.
    assert combine(np.exp(-9.488 / 2), 1.0) == pytest.approx(0.05, abs=1e-4)


def test_a_pattern_spells_out_what_follows_each_context():
    contexts = describe(list("abc") * 10, "letters").contexts
    assert {(*row.context, row.follows, row.count / row.total) for row in contexts} == {
        ("a", "b", 1),
        ("b", "c", 1),
        ("c", "a", 1),
    }
