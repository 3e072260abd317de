"""The docs' examples of starting the app work, alone and behind a proxy."""

import shutil
import subprocess
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from tests import helpers
from tests.browser.conftest import answer, started
from tests.docs.examples import ROOT, blocks_of, commands, replaced

SHARING = ROOT / "docs/sharing.md"
ON_LOOPBACK = (
    "{\n admin off\n default_bind 127.0.0.1\n auto_https disable_redirects\n local_certs\n skip_install_trust\n}\n"
)


def test_the_examples_of_the_help_start_the_app(tmp_path):
    [block] = blocks_of(ROOT / "docs/commands.md", "sh servers")
    port = helpers.free_port()
    statuses = []
    for _, _, *options in commands(replaced(block, {"8600": str(port), "/data": str(tmp_path)})):
        with started("--no-browser", *options, port=port) as (url, _):
            statuses.append((answer(url), answer(url, Host="tok.example.org")))
    assert statuses == [(403, 403), (200, 200)]


def test_the_app_works_behind_the_proxy_that_the_docs_show(browser, tmp_path):
    if not shutil.which("caddy"):
        pytest.skip("needs Caddy on PATH")
    [command], [caddyfile] = blocks_of(SHARING, "sh servers"), blocks_of(SHARING, "caddyfile servers")
    [[_, _, *options]] = commands(replaced(command, {"/data": str(tmp_path)}))
    port, proxy_port = helpers.free_port(), helpers.free_port()
    site = f"tok.example.org:{proxy_port}"
    hashing = ["caddy", "hash-password", "--plaintext", "secret", "--bcrypt-cost", "4"]
    hashed = subprocess.check_output(hashing, text=True).strip()
    here = {"tok.example.org": site, "8501": str(port), "USER": "reader", "HASH": hashed}
    (tmp_path / "Caddyfile").write_text(ON_LOOPBACK + replaced(caddyfile, here))
    own_folders = helpers.environment(XDG_DATA_HOME=tmp_path, XDG_CONFIG_HOME=tmp_path)
    login = {"username": "reader", "password": "secret"}
    with (
        helpers.running(["caddy", "run"], cwd=tmp_path, env=own_folders),
        started("--no-browser", *options, port=port),
        browser.new_context(ignore_https_errors=True) as stranger,
        browser.new_context(ignore_https_errors=True, http_credentials=login) as member,
    ):
        helpers.wait_for(lambda: list(tmp_path.rglob("tok.example.org.crt")))
        page = stranger.new_page()
        with page.expect_response(f"https://{site}/") as refusal, suppress(Error):  # Some browsers fail the visit.
            page.goto(f"https://{site}")
        assert refusal.value.status == 401
        page = member.new_page()
        page.goto(f"https://{site}/?text=Through the proxy")
        expect(page.get_by_label("Text to tokenize")).to_have_value("Through the proxy")  # It came by the WebSocket.
