import json
import os
import signal
import subprocess
import sys
from concurrent.futures import BrokenExecutor

import pytest
from distributed import Client, LocalCluster

import ledgertrace as lt
from ledgertrace.portfolio import Outcome, scan_portfolio
from ledgertrace.portfolio import workers as pools
from ledgertrace.portfolio.clients import name_clients, scan_client
from ledgertrace.portfolio.index import write_index
from ledgertrace.portfolio.workers import local_workers
from ledgertrace.reperformance import verify
from ledgertrace.simulate import simulate
from tests.review.made import page, type_in


@pytest.fixture
def clients(tmp_path):
    folder = tmp_path / "clients"
    simulate("series", [], seed=1, layout="returns").write(folder / "A & quiet")
    simulate("series", ["smoothing"], layout="returns").write(folder / "Fund")
    (folder / "Broken").mkdir()
    (folder / "Broken" / "notes.csv").write_text("nothing like a ledger\n")
    return sorted(folder.iterdir())


def findings(folder):
    return json.loads((folder / "findings.json").read_text(encoding="utf-8"))["findings"]


def test_ranks_clients_survives_a_bad_file_and_resumes(clients, tmp_path):
    out = tmp_path / "out"
    ranking = scan_portfolio(clients, out, workers=2)
    assert [(o.client, o.primary > 0, o.error is None) for o in ranking] == [
        ("Fund", True, True),
        ("A & quiet", False, True),
        ("Broken", False, False),
    ]
    assert "notes.csv" in ranking[2].error
    assert 'href="./A%20%26%20quiet/workpaper.html">A &amp; quiet<' in (out / "index.html").read_text("utf-8")

    assert "Workpaper: Fund" in page(out / "Fund")
    assert 'href="../index.html"' in page(out / "Fund")
    assert verify(out / "Fund") == []

    written = (out / "Fund" / "workpaper.html").stat().st_mtime_ns
    (clients[1] / "notes.csv").unlink()
    simulate("series", [], seed=3).write(clients[1])
    (clients[0] / "engagement.toml").write_text("seed = 7\n")
    assert not any(outcome.error for outcome in scan_portfolio(clients, out, workers=1))
    assert (out / "Fund" / "workpaper.html").stat().st_mtime_ns == written
    assert "seed = 7" in (out / "A & quiet" / "engagement.toml").read_text("utf-8")


def test_a_lost_local_worker_costs_only_its_own_task():
    with local_workers(1) as (workers, _):
        lost, next_task = workers.submit(os._exit, 1), workers.submit(abs, -2)
        assert isinstance(lost.exception(), BrokenExecutor)
        assert next_task.result() == 2


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes and signals")
def test_ctrl_c_stops_a_portfolio_whose_client_never_finishes(tmp_path):
    os.mkfifo(endless := tmp_path / "endless.csv")
    command = [sys.executable, "-m", "ledgertrace", "portfolio", endless, "--out", tmp_path / "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as run, endless.open("wb"):
        run.send_signal(signal.SIGINT)
        assert run.communicate(timeout=60)[1].strip() == b"Stopped. Earlier results are whole."
    assert run.returncode == 130


def test_a_cluster_that_loses_a_worker_gives_the_same_findings(clients, tmp_path):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        killed = []

        def kill_a_busy_worker(_):
            while not killed:
                killed.extend([address for address, tasks in client.processing().items() if tasks][:1])
                client.run(os._exit, 1, workers=killed, on_error="ignore") if killed else None

        address = cluster.scheduler_address
        ranking = scan_portfolio(clients, tmp_path / "out", cluster=address, progress=kill_a_busy_worker)
    assert [outcome.error is None for outcome in ranking] == [True, True, False]
    lt.scan(*clients[2].glob("*.csv")).write(tmp_path / "alone")
    assert findings(tmp_path / "out" / "Fund") == findings(tmp_path / "alone") != []


def test_two_clients_of_one_name_are_refused(tmp_path):
    with pytest.raises(lt.InputError, match="both called books"):
        scan_portfolio([tmp_path / "a" / "books.csv", tmp_path / "b" / "books.csv"], tmp_path / "out")


def test_a_cluster_with_no_workers_says_so(clients, tmp_path, monkeypatch):
    monkeypatch.setattr(pools, "_WORKERLESS_SECONDS", 0.3)
    said = []
    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, pytest.raises(lt.InputError, match="has had no workers"):
        scan_portfolio(clients, tmp_path / "out", cluster=cluster.scheduler_address, progress=said.append)
    assert any(text.startswith("Waiting for a worker") for text in said)


def test_a_worker_that_does_not_share_the_output_folder_scans_nothing(clients, tmp_path):
    (client,) = name_clients(clients[:1], tmp_path / "out")
    with pytest.raises(lt.InputError, match="does not share the output folder"):
        scan_client(client, None, marker=tmp_path / "out" / "seen only on the other machine")
    assert not client.out.exists()


def test_a_rerun_shows_new_notes_and_never_drops_edited_settings(clients, tmp_path):
    (client,) = name_clients(clients[2:], tmp_path / "out")
    out, first = client.out, scan_client(client, None, tmp_path)
    type_in(out, findings(out)[0]["id"], notes="Asked the custodian.")
    assert not client.is_current()
    (out / "engagement.toml").write_text("seed = 7\n")
    scan_client(client, first, tmp_path)
    assert "Asked the custodian." in page(out)
    assert "seed = 7" in (out / "engagement.toml").read_text("utf-8")
    assert client.is_current()

    (out / "engagement.toml").write_text("seed = 8\n")
    assert not client.is_current()
    (clients[2] / "engagement.toml").write_text("seed = 9\n")
    with pytest.raises(lt.InputError, match="was edited, but this client follows"):
        scan_client(client, first, tmp_path)


def test_a_folder_of_clients_is_not_taken_for_one(clients, tmp_path):
    with pytest.raises(lt.InputError, match="subfolders are the clients"):
        name_clients([clients[0].parent], tmp_path / "out")[0].files()


def test_an_untested_or_weakly_tested_client_does_not_look_clean(tmp_path):
    write_index(
        tmp_path, [Outcome(client="tiny", records=3), Outcome(client="thin", tests_run=2, weak=["kiting"])]
    )
    index = (tmp_path / "index.html").read_text("utf-8")
    assert "gives no assurance" in index
    assert '<td class="weak">kiting</td>' in index
