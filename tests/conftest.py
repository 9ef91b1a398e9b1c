import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party samples, labelled books and reference answers, kept beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the folder of third-party data is not beside this checkout")
    return folder


@pytest.fixture(scope="module")
def browser():
    """Chromium. It closes with each module, since Playwright's event loop holds the thread while open."""
    names = (os.environ.get("LEDGERTRACE_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("no Chromium: put one on PATH, or name it in LEDGERTRACE_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(autouse=True)
def _no_second_process(monkeypatch):
    """The tests fill every core already. A command that is run as a process of its own still starts one."""
    monkeypatch.setattr("ledgertrace.cli.has_spare_core", lambda: False)
