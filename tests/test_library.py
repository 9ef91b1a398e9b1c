"""What a program or a notebook sees of the package."""

import doctest
import inspect
from decimal import Decimal
from importlib import import_module
from pathlib import Path

import pytest

import ledgertrace as lt
from ledgertrace.simulate import simulate

PACKAGE = Path(lt.__file__).parent
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in PACKAGE.rglob("*.py")
    if ">>> " in path.read_text("utf-8")
)


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_in_docstrings(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testmod(import_module(module))
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize("name", lt.__all__)
def test_public_names_have_an_example(name):
    assert ">>> " in inspect.getdoc(getattr(lt, name))


def test_frames_hold_the_findings_and_the_money_of_the_file(tmp_path):
    (path,) = simulate("bank", ["cash-advance:daily"], seed=2, layout="named", lines=1_500).write(tmp_path)
    done = lt.scan(path, sensitivity=False)
    first, row = done.findings[0], done.to_frame().row(0, named=True)
    assert (row["id"], row["amount"], tuple(row["parties"])) == (first.id, first.amount, first.parties)

    lines = path.read_text("utf-8").splitlines()
    rows = done.rows().filter(finding=first.id)
    assert len(rows) == len(first.rows)
    for line, amount in rows.select("line", "amount").iter_rows():
        assert isinstance(amount, Decimal)
        assert f"{abs(amount):.2f}" in lines[line - 1]

    quiet = lt.scan(*simulate("series", [], seed=3).write(tmp_path / "quiet"), sensitivity=False)
    assert quiet.to_frame().schema == done.to_frame().schema
    assert quiet.to_frame().is_empty()
    assert quiet.rows().is_empty()


def test_a_scan_of_chosen_schemes_says_so_and_can_be_verified(tmp_path):
    files = simulate("bank", ["cash-advance:daily"], seed=2, layout="named", lines=1_500).write(tmp_path)
    done = lt.scan(*files, schemes=["kiting"], sensitivity=False)
    assert done.findings == []
    assert "Not tested: cash-advance (it was left out" in repr(done)
    assert lt.verify(done.write(tmp_path / "review").parent) == []
    with pytest.raises(lt.InputError, match="Choose from lapping"):
        lt.scan(*files, schemes=["kites"])
