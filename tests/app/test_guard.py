"""The app answers its own browser only, and nothing outside its engagements is read or written."""

import io
import zipfile

import httpx
import pytest

from ledgertrace.app.launch import listen
from ledgertrace.cli import main


def test_it_listens_on_this_machine_only_with_a_new_key_each_time(server, capsys, tmp_path):
    first, second = listen(0), listen(0)
    with first.socket, second.socket:
        assert first.socket.getsockname()[0] == "127.0.0.1"
        assert len({first.key, second.key, server.key}) == 3
        assert main(["open", str(tmp_path), "--port", str(first.port), "--no-browser"]) == 2
    assert "cannot be used" in capsys.readouterr().err


@pytest.mark.parametrize("key", [None, "", "wrong", "é"])
def test_nothing_is_served_or_done_without_the_key(server, engagement, key):
    with httpx.Client(params={} if key is None else {"key": key}, trust_env=False) as stranger:
        for address in (
            server.root,
            f"{server.root}/static/app.js",
            engagement.url,
            f"{engagement.url}export/archive",
        ):
            answer = stranger.get(address)
            assert (answer.status_code, server.key in answer.text) == (403, False)
        assert stranger.post(f"{server.root}/new", json={"client": "Uninvited"}).status_code == 403
    assert not (server.home / "Uninvited").exists()


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "elsewhere.invalid"},
        {"origin": "http://elsewhere.invalid"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_another_sites_page_is_refused_though_the_browser_has_the_key(server, headers):
    assert server.client.get("/", headers=headers).status_code == 403
    assert server.client.post("/new", json={"client": "Uninvited"}, headers=headers).status_code == 403
    assert not (server.home / "Uninvited").exists()


def test_the_key_leaves_the_address_and_pages_are_not_kept(server):
    answer = server.client.get(server.address)
    assert str(answer.url) == f"{server.root}/"
    assert all(part in answer.history[0].headers["set-cookie"] for part in ("HttpOnly", "SameSite=strict"))
    assert answer.headers["cache-control"] == "no-store"
    assert "default-src 'none'" in answer.headers["content-security-policy"]


def test_only_engagements_inside_the_folder_are_served(server, engagement, scanned):
    (server.home / "Linked").symlink_to(scanned)
    inside = engagement.url.removeprefix(server.root)
    for path in ("/e/Linked/", "/e/%2e%2e/", "/static/..%2fserver.py", f"{inside}export/review.sqlite"):
        assert server.client.get(path).status_code == 404
    assert "Linked" not in server.client.get("/").text


def test_uploads_stay_inside_and_replace_nothing_whatever_their_names(server, tmp_path):
    files = server.client.post("/new", json={"client": "../../A: B"}).json()["go"]
    before = set(server.home.parent.rglob("*"))
    names = [
        "../../out.csv",
        str(tmp_path / "out.csv"),
        "..\\out.csv",
        "..",
        "a\x00b",
        "review.sqlite",
        "é" * 300,
    ]
    for number, name in enumerate(names):
        assert server.client.post(files, params={"name": name}, content=f"text {number}").is_success
    added = set(server.home.parent.rglob("*")) - before
    (inputs,) = (path for path in added if path.is_dir())
    assert inputs.parent.parent == server.home
    assert sorted(path.read_text() for path in inputs.iterdir()) == [f"text {n}" for n in range(len(names))]
    assert (added - {inputs}, list(tmp_path.iterdir())) == (set(inputs.iterdir()), [])


def test_an_archive_is_unpacked_inside_its_own_folder_or_not_at_all(server, engagement):
    before = set(server.home.iterdir())
    refused = server.client.post("/archive", params={"name": "books.zip"}, content=b"PK not a zip")
    assert (refused.status_code, set(server.home.iterdir())) == (400, before)
    assert "not a whole archive" in refused.json()["error"]

    packed = io.BytesIO(server.client.get(f"{engagement.url}export/archive").content)
    with zipfile.ZipFile(packed, "a") as archive:
        archive.writestr("../stray.txt", "stray")
    assert server.client.post("/archive", params={"name": "Back.zip"}, content=packed.getvalue()).is_success
    assert set(server.home.iterdir()) - before == {server.home / "Back"}
    assert next(server.home.rglob("stray.txt")).is_relative_to(server.home / "Back")


def test_a_request_that_no_page_makes_gets_a_message(server, engagement):
    for action, body in [
        ("entries", b"{"),
        ("entries", b" " * 2**22),
        ("settings", b'{"changes": [{"path": ["nothing"], "value": "1"}]}'),
        (
            "settings",
            b'{"changes": [{"path": ["seed"], "value": "1"}, {"path": ["seed", "x"], "value": "1"}]}',
        ),
    ]:
        answer = server.client.post(engagement.url + action, content=body)
        assert (answer.status_code, bool(answer.json()["error"])) == (400, True)
    for page in ("entry?ledger=9&id=1", "entry?ledger=0&id=-99999999999", "findings/none", "workpaper/page"):
        assert server.client.get(engagement.url + page).status_code == 404
    assert server.client.get(engagement.url + "search?q=(&page=x&names=99999").is_success
