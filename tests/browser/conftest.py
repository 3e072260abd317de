import re
import shutil
import urllib.error
import urllib.request
import weakref
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests import helpers
from tok.workspace import jobs

expect.set_options(timeout=90_000)
TOKEN = "the-token-of-these-tests"
OWN_NAME = "--host-resolver-rules=MAP tok.example.org 127.0.0.1"  # the name that the docs give a shared server
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
# Emulating a graphics card, animating and optimising scripts would only take time from a short visit.
FRUGAL = ["--disable-gpu", "--force-prefers-reduced-motion", "--js-flags=--max-opt=1"]
BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
RUNS = weakref.WeakKeyDictionary()  # by page

# A field sends its text a moment after the last key.
COUNT_TYPING_TIMERS = """{
  const [set, clear] = [setTimeout, clearTimeout];
  const waiting = (window.typingTimers = new Set());
  window.setTimeout = (then, delay, ...more) => {
    if (window.event?.type !== "input" || delay > 1000) return set(then, delay, ...more);
    const timer = set(() => (waiting.delete(timer), then(...more)), delay);
    waiting.add(timer);
    return timer;
  };
  window.clearTimeout = (timer) => (waiting.delete(timer), clear(timer));
}"""
IS_DRAWN = """async () => {
  const wasTyping = typingTimers.size;
  for (const _ of [1, 2]) await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const isIdle = document.querySelector("[data-testid=stApp][data-test-script-state=notRunning]");
  return Boolean(isIdle && !wasTyping && !document.querySelector("[data-testid=stSkeleton]"));
}"""


@pytest.fixture(scope="package")  # its event loop must not outlive these tests
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.skip("the browser tests need Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, *FRUGAL, OWN_NAME])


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
    with helpers.running(command, env=helpers.environment(**variables), stdout=output, stderr=output) as process:
        helpers.wait_for(lambda: answer(f"{url}/_stcore/health") or process.poll() is not None)
        assert process.poll() is None
        yield url, process


@contextmanager
def serving(*options, **variables):
    """The address of an app that `visit` can enter."""
    with started("--no-browser", *options, TOK_TOKEN=TOKEN, **variables) as (url, _):
        yield url


@pytest.fixture(scope="package")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def home(shared_home, monkeypatch):
    """Each test finds the same workspace empty, so that one server can serve them all."""
    monkeypatch.setenv("TOK_HOME", str(shared_home))
    for job in jobs.every():
        job.cancel()
    helpers.wait_for(lambda: not any(job.is_active for job in jobs.every()))
    shutil.rmtree(shared_home)
    shared_home.mkdir()
    return shared_home


@pytest.fixture(scope="package")
def app(shared_home):
    with serving(TOK_HOME=shared_home) as url:
        yield url


@pytest.fixture
def page(browser):
    """Fails its test on a traceback, a script error, or a request to any other host."""
    context = browser.new_context(
        viewport={"width": 1280, "height": 800}, permissions=["clipboard-read", "clipboard-write"]
    )
    page, faults = context.new_page(), []
    page.set_default_timeout(90_000)
    RUNS[page] = Runs(page)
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


class Runs:
    """Follows a page's messages, to tell whether the server has yet to answer something that the user did."""

    def __init__(self, page):
        self.state = "answered"
        page.add_init_script(COUNT_TYPING_TIMERS)
        page.on("websocket", self._listen)

    def _listen(self, socket):
        socket.on("framesent", lambda frame: self._sent(BackMsg.FromString(frame)))
        socket.on("framereceived", lambda frame: self._received(ForwardMsg.FromString(frame)))

    def _sent(self, message):
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            self.state = "asked"

    def _received(self, message):
        if message.HasField("new_session") and self.state == "asked":
            self.state = "running"
        elif message.HasField("script_finished") and self.state == "running":
            self.state = "running" if message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN else "answered"


def settle(page):
    """Wait until what was typed has been sent, the server has answered, and the answer has been drawn."""

    def is_settled():
        was_answered = RUNS[page].state == "answered"
        return page.evaluate(IS_DRAWN) and was_answered and RUNS[page].state == "answered"

    helpers.wait_for(is_settled)


def visit(page, url):
    """A browser's first visit shows the token, as the printed address does. Later ones rely on the cookie."""
    if not page.context.cookies() and "token=" not in url:
        url += f"{'&' if '?' in url else '?'}token={TOKEN}"
    if page not in RUNS:
        RUNS[page] = Runs(page)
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


def field(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def picker(page, label):
    return page.get_by_role("combobox", name=label, exact=True)


def expect_picked(page, label, name):
    """The choices of a picker that takes new ones end in a space."""
    expect(picker(page, label)).to_have_value(re.compile(f"^{re.escape(name)} ?$"))


def turn_to(page, title):
    settle(page)
    page.get_by_role("link", name=title, exact=True).click()
    expect(page.locator(".heading h1")).to_have_text(title)
    settle(page)


def download(page, role, name):
    with page.expect_download() as started:
        page.get_by_role(role, name=name).first.click()
    return started.value.path()
