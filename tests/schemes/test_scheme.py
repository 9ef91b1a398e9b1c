"""The runner that every scheme's declaration shares."""

import math
from dataclasses import replace

import pytest

import ledgertrace
from ledgertrace.books.book import Kind
from ledgertrace.books.engagement import Engagement
from ledgertrace.evidence.terms import Term
from ledgertrace.flows.unify import unify
from ledgertrace.schemes.registry import SCHEMES
from ledgertrace.schemes.scheme import CannotTestError, Cleared, Lead, Procedure, Scope
from ledgertrace.simulate import simulate


@pytest.fixture(scope="module")
def statements():
    return unify([simulate("bank", ["kiting", "cash-advance", "round-tripping"], 1).book], Engagement())[0]


def scope(name, kind=Kind.BANK):
    return Scope({kind}, lambda _: (name, f"all {name}"))


def lacking(reason):
    def gather(_):
        raise CannotTestError(reason)

    return Scope({Kind.BANK}, gather)


def made(**scopes):
    """A scheme with one procedure for each form. Each has a lead at p = 0.001, and clears someone."""

    def procedure(form, own):
        term = Term(name="Seen", kind="behaviour", weight=math.log(1000), detail="")

        def run(records):
            return Lead(form, (records,), (), (term,)), Cleared(form, "Innocent.")

        return Procedure(own, run, [form], ("behaviour",), "", "")

    return replace(SCHEMES[0], procedures=tuple(procedure(*each) for each in scopes.items()))


def test_only_the_procedures_that_the_books_allow_share_the_error_rate(statements):
    cheques = scope("cheques")
    scheme = made(a=cheques, b=cheques, c=scope("wires"), d=lacking("no"), e=scope("funds", Kind.SERIES))
    search = scheme.search(statements)
    assert [(lead.form, *lead.parties) for lead in search.leads] == [
        ("a", "cheques"),
        ("b", "cheques"),
        ("c", "wires"),
    ]
    assert [lead.p_value for lead in search.leads] == pytest.approx([0.003] * 3)
    assert (search.searched, list(search.cleared)) == ("all cheques, and all wires", ["a", "b", "c"])


def test_a_search_for_one_form_still_allows_for_the_others(statements):
    scheme = made(a=scope("cheques"), b=scope("wires"))
    assert scheme.search(statements, forms=["b"]).leads == scheme.search(statements).leads[1:]


def test_a_scheme_that_cannot_run_says_why(statements):
    with pytest.raises(CannotTestError, match=r"^too few$"):
        made(a=lacking("too few"), b=lacking("too small")).search(statements)
    with pytest.raises(CannotTestError, match=r"^it needs a journal or coded events$"):
        made(a=scope("events", Kind.EVENTS), b=scope("lines", Kind.JOURNAL)).search(statements)


@pytest.mark.parametrize("scheme", SCHEMES, ids=lambda scheme: scheme.name)
def test_the_procedures_cover_the_forms(scheme):
    assert {form for procedure in scheme.procedures for form in procedure.forms} == set(scheme.forms)


@pytest.mark.parametrize("name", ["kiting", "cash-advance", "round-tripping"])
def test_leads_keep_to_what_their_procedure_declares(statements, name):
    [procedure, *_] = next(scheme for scheme in SCHEMES if scheme.name == name).procedures
    leads = [seen for seen in procedure.run(procedure.scope.gather(statements)[0]) if isinstance(seen, Lead)]
    assert leads
    for lead in leads:
        assert lead.form in procedure.forms
        assert {term.kind for term in lead.terms if term.weight} <= {*procedure.evidence, "search"}


def test_the_workpaper_describes_the_procedures_for_the_books_that_were_scanned(tmp_path):
    files = simulate("bank", lines=300).write(tmp_path / "books")
    ledgertrace.scan(*files, schemes=["sequence"], sensitivity=False).write(tmp_path / "out")
    page = (tmp_path / "out" / "workpaper.html").read_text("utf-8")
    assert "Parties that take strict turns at being paid" in page
    assert "chains of ageing buckets" not in page
