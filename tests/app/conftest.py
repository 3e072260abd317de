import os
import shutil
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests import helpers

expect.set_options(timeout=90_000)
TOKEN = "the-token-of-these-tests"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="package")  # its event loop must not outlive these tests
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("the browser tests need Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def answer(url, **headers):
    """The status of a request, or None where nothing listens."""
    try:
        return urllib.request.urlopen(urllib.request.Request(url, headers=headers)).status
    except urllib.error.HTTPError as error:
        return error.code
    except OSError:
        return None


@contextmanager
def started(*options, port=None, output=None, **variables):
    """The address of a running `tok app`, and its process."""
    port = port or helpers.free_port()
    command, url = helpers.command("app", "--port", port, *options), f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, env={**os.environ, **variables}, stdout=output, stderr=output) as process:
        try:
            helpers.wait_for(lambda: answer(f"{url}/_stcore/health") or process.poll() is not None)
            assert process.poll() is None
            yield url, process
        finally:
            process.kill()


@contextmanager
def serving(*options):
    """The address of an app that `visit` can enter."""
    with started("--no-browser", *options, TOK_TOKEN=TOKEN) as (url, _):
        yield url


@pytest.fixture
def app(home):
    with serving() as url:
        yield url


@pytest.fixture
def page(browser):
    """Fails its test on a traceback, a script error, or a request to any other host."""
    context = browser.new_context(
        viewport={"width": 1280, "height": 800}, permissions=["clipboard-read", "clipboard-write"]
    )
    page, faults = context.new_page(), []
    page.set_default_timeout(90_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request",
        lambda request: (
            request.url.startswith(("http://127.0.0.1:", "blob:", "data:", "file:")) or faults.append(request.url)
        ),
    )
    yield page
    faults += page.get_by_test_id("stException").all_inner_texts()
    context.close()
    assert faults == []


def settle(page):
    page.wait_for_timeout(400)
    page.wait_for_selector("[data-testid=stApp][data-test-script-state=notRunning]")


def visit(page, url):
    """A browser's first visit shows the token, as the printed address does. Later ones rely on the cookie."""
    if not page.context.cookies() and "token=" not in url:
        url += f"{'&' if '?' in url else '?'}token={TOKEN}"
    page.goto(url)
    page.wait_for_selector(".heading")
    settle(page)


def press(page, name):
    settle(page)
    page.get_by_role("button", name=name).first.click()


def pick(page, label, option):
    settle(page)
    box = page.get_by_role("combobox", name=label)
    box.click()
    box.fill(option)
    page.get_by_role("option").filter(has_text=option).first.click()
    settle(page)


def download(page, role, name):
    with page.expect_download() as started:
        page.get_by_role(role, name=name).first.click()
    return started.value.path()
