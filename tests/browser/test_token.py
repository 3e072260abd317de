"""The app belongs to whoever started it."""

import http.client
import re
import sys
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

import tok
from tests import helpers
from tests.browser.conftest import TOKEN, answer, download, press, started, visit
from tests.docs.examples import ROOT, blocks_of, replaced
from tok.workspace import jobs, store

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}
OPENS_THE_SOCKET = """url => new Promise((done) => {
  const socket = new WebSocket(url.replace("http", "ws") + "/_stcore/stream");
  socket.onopen = () => done(true);
  socket.onerror = () => done(false);
})"""
FETCHES = """async ([method, path]) => {
  const response = await fetch(path, { method });
  return [response.status, await response.text()];
}"""


def request(url, path, **headers):
    """The status, headers and text of the answer, which is not followed if it is a redirect."""
    with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()


def printed_address(log):
    return re.search(r"http://\S+", log.read_text())[0]


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.txt"


@pytest.fixture
def stranger(browser):
    """A page in a browser that has never seen the token."""
    with browser.new_context() as context:
        yield context.new_page()


def test_every_kind_of_route_refuses_a_client_without_the_token(app, page, stranger, tmp_path):
    tok.export(["a"], "bytes", tmp_path / "out")
    store.save_export("mine", tmp_path / "out")
    visit(page, f"{app}/?offsets=True")
    with page.expect_download() as table:
        press(page, "Download CSV")
    script = page.locator("script[src]").first.get_attribute("src")
    served = ["/", "/train", script, "/favicon.png", table.value.url, "/download/exports/mine"]
    served += ["/_stcore/health", "/_stcore/host-config", "/_stcore/metrics"]
    assert "/media/" in table.value.url
    assert {path: page.evaluate(FETCHES, ["GET", path])[0] for path in served} == dict.fromkeys(served, 200)
    assert page.evaluate(OPENS_THE_SOCKET, app)

    assert stranger.goto(app).status == 403
    expect(stranger.locator("body")).to_contain_text("the address that `tok app` printed")
    routes = [
        ("GET", path) for path in (*served, "/component/a/b.js", "/_stcore/bidi-components/a/b.js", "/auth/login")
    ]
    routes += [(method, "/_stcore/upload_file/a/b") for method in ("PUT", "DELETE", "OPTIONS")]
    routes += [("POST", "/_stcore/agent/interact")]
    for method, path in routes:
        for query in ("", "?token=", "?token=żółw", f"?token={TOKEN[:-1]}"):
            status, text = stranger.evaluate(FETCHES, [method, path + query])
            assert (status, "?token=" in text) == (403, True), (method, path, query)
    assert not stranger.evaluate(OPENS_THE_SOCKET, app)
    status, _, text = request(app, "/_stcore/stream", **UPGRADE)
    assert (status, "?token=" in text) == (403, True)
    assert stranger.context.cookies() == []


@pytest.mark.skipif(sys.platform == "win32", reason="the browser is a shell script")
def test_the_opened_browser_gets_in_and_the_token_goes_nowhere_else(page, tmp_path, home, log):
    (opener := tmp_path / "browser").write_text('#!/bin/sh\n(echo "$@"; env) > "$0.part"; mv "$0.part" "$0.txt"\n')
    opener.chmod(0o700)
    with log.open("w") as output, started(output=output, BROWSER=str(opener), DISPLAY=":0") as (url, server):
        token = printed_address(log).removeprefix(f"{url}/?token=")
        assert re.fullmatch("[0-9a-f]{48}", token)
        [shown] = blocks_of(ROOT / "docs/app.md", "text")
        assert log.read_text().startswith(replaced(shown, {"http://127.0.0.1:8501": url, "3f9c…\n": token}))
        helpers.wait_for((given := tmp_path / "browser.txt").exists)
        assert token not in given.read_text()
        page.goto(given.read_text().splitlines()[0])
        page.wait_for_selector(".heading")
        press(page, "Copy link")
        assert page.evaluate("navigator.clipboard.readText()").startswith(url)
        assert token not in page.evaluate("navigator.clipboard.readText()") + page.url + str(page.context.cookies())

        press(page, "Train on the sample")
        job = helpers.wait_for(lambda: jobs.newest("train"))
        helpers.wait_for(job.path("progress", 0).exists)
        children = psutil.Process(server.pid).children(recursive=True)
        assert any("train" in child.cmdline() for child in children)
        assert token not in str([psutil.Process(server.pid).cmdline(), *(child.cmdline() for child in children)])
        assert token not in str([child.environ() for child in children])
        expect(page.get_by_text("sample-bpe is trained")).to_be_visible()
        page.get_by_role("link", name="Library").click()
        press(page, "Download")
        assert download(page, "button", "Download zip").stat().st_size
        assert request(url, f"/_stcore/stream?token={token}", **UPGRADE)[0] == 101
    assert log.read_text().count(token) == 1
    assert "ERROR" not in log.read_text()
    holders = [path for path in home.rglob("*") if path.is_file() and token.encode() in path.read_bytes()]
    assert {(path.parent.name, path.stat().st_mode & 0o777) for path in holders} == {(".app", 0o600)}


def test_a_reload_a_restart_and_a_second_server_do_not_lock_the_owner_out(page, tmp_path, log):
    with log.open("w") as output, started("--no-browser", output=output) as (url, _):
        visit(page, f"{printed_address(log)}&text=a%20b%2Bc%26%C5%BC")
        assert "token=" not in page.url
        [cookie] = (each for each in page.context.cookies() if each["name"].startswith("tok-"))
        assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
        with started("--no-browser", TOK_HOME=str(tmp_path / "other")) as (other, _):
            assert page.request.get(other).status == 403
            assert page.request.get(printed_address(log).replace(url, other)).status == 403
            other_token = (tmp_path / "other" / ".app" / "token").read_text().strip()
            assert page.request.get(f"{other}/?token={other_token}").ok
            assert page.request.get(other).ok
        page.reload()
        expect(page.get_by_label("Text to tokenize")).to_have_value("a b+c&ż")
    with started("--no-browser", port=urlsplit(url).port):
        assert answer(printed_address(log)) == 200
        page.reload()
        expect(page.get_by_label("Text to tokenize")).to_have_value("a b+c&ż")


def test_a_page_on_another_port_can_link_to_the_app_but_not_use_its_cookie(app, page, tmp_path):
    visit(page, app)
    (tmp_path / "index.html").write_text(f'<a href="{app}/library">Tok</a><iframe src="{app}/train"></iframe>')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as neighbour:
        threading.Thread(target=neighbour.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{neighbour.server_port}")
        neighbour.shutdown()
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("Tok needs its token")
    assert not page.evaluate(OPENS_THE_SOCKET, app)
    page.get_by_role("link").click()
    expect(page.locator(".heading")).to_contain_text("Library")


def test_a_chosen_token_and_none(log):
    with (
        log.open("w") as output,
        started("--no-browser", output=output, TOK_TOKEN="a&b +ż", TOK_NO_TOKEN="1") as (url, _),
    ):
        assert (answer(url), answer(printed_address(log))) == (403, 200)
        query = urlsplit(printed_address(log)).query
        _, headers, _ = request(url, f"//other.example/train?t=a&{query}&t=b", Accept="text/html")
        assert headers["Location"] == "./train?t=a&t=b"
    with log.open("w") as output, started("--no-browser", "--no-token", output=output, TOK_TOKEN="unused") as (url, _):
        assert printed_address(log) == url
        assert (answer(url), answer(url, Host="evil.example")) == (200, 403)
