"""Every `python` and `sh` block of the manual runs, in its page's order, in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest

from ledgertrace.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def page_name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=page_name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page_name(page), "exec"), names)
            continue
        for line in code.splitlines():
            words = shlex.split(line.removeprefix("uv run "), comments=True)
            # This suite is what `pytest` runs.
            if words not in ([], ["pytest"]):
                assert (words[0], main(words[1:])) == ("ledgertrace", 0), line


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
