"""One real server on 127.0.0.1, started as a user starts it, and a real browser."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

import ledgertrace as lt
from ledgertrace.simulate import simulate
from tests.review.made import HOSTILE

_NUMBERS = count(1)


@contextmanager
def serving(folder):
    command = [sys.executable, "-m", "ledgertrace", "open", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        address, root, key = re.search(
            r"((http://127\.0\.0\.1:\d+)/\?key=(\S+))", process.stdout.readline()
        ).groups()
        try:
            with httpx.Client(base_url=root, follow_redirects=True, timeout=60, trust_env=False) as client:
                client.get(address)
                yield SimpleNamespace(
                    home=folder, address=address, root=root, key=key, client=client, process=process
                )
        finally:
            process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)


@pytest.fixture(scope="session")
def start_server():
    return serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture(scope="session")
def scanned(tmp_path_factory):
    """A journal with round trips through a party whose name is markup, and its bank statement, scanned."""
    folder = tmp_path_factory.mktemp("scanned")
    book = simulate("journal", ["round-tripping:relayed"], seed=1, lines=1_500, repeats=12)
    (journal,) = book.write(folder / "inputs")
    journal.write_text(journal.read_text("utf-8").replace(book.truth[0].parties[0], HOSTILE), "utf-8")
    cash = book.book.records.filter(account_class="cash")
    cash = cash.filter(account=cash["account"].cast(str).mode().min()).select("date", "amount", "memo").rows()
    lines = [f"{day},{memo},{units / 10_000:.2f}" for day, units, memo in cash]
    lines.append(f"{cash[len(cash) // 2][0]},NEVER BOOKED,-7654.32")
    (bank := journal.with_name("bank.csv")).write_text("\n".join(["Date,Description,Amount", *lines]))
    lt.scan(journal, bank, sensitivity=False).write(folder)
    return folder


@pytest.fixture
def engagement(server, scanned):
    """A copy of that engagement in the server's folder."""
    name = f"Client {next(_NUMBERS)}"
    return SimpleNamespace(
        folder=Path(shutil.copytree(scanned, server.home / name)), url=f"{server.root}/e/{name}/"
    )


@pytest.fixture
def page(browser, server):
    """A tab that has the key. Any script error, or request for something elsewhere, fails the test."""
    trouble = []
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        context.on("weberror", lambda error: trouble.append(error.error))
        context.on("console", lambda line: "Content Security" in line.text and trouble.append(line.text))
        context.on(
            "request", lambda sent: sent.url.startswith("http://127.0.0.1:") or trouble.append(sent.url)
        )
        context.set_default_timeout(30_000)
        (tab := context.new_page()).goto(server.address)
        yield tab
    assert trouble == []
