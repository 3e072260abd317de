"""The app's two waits: for the first page, and for tokens after a keystroke."""

import secrets
import shutil
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.timing import ENVIRONMENT, HERE, Run, by_turns, row
from tok.base.paths import PARALLEL_SAMPLE

_BARE = ["streamlit", "run", str(HERE / "bare_pages.py"), "--server.address=127.0.0.1", "--server.headless=true"]
COMMANDS = {
    "tok": ["tok", "app", "--no-browser", "--port"],
    "bare": [*_BARE, "--browser.gatherUsageStats=false", "--server.port"],
}
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
_KEYSTROKE = """async (box) => {
  const view = box.getRootNode().querySelector(".tokens"), start = performance.now();
  box.value += "x";
  box.dispatchEvent(new Event("input"));
  while (view.textContent !== box.value) await new Promise((next) => setTimeout(next, 2));
  await new Promise((next) => requestAnimationFrame(() => setTimeout(next)));
  return (performance.now() - start) / 1000;
}"""


@contextmanager
def opened(browser: Browser, which: str, query: str = "") -> Iterator[Page]:
    token = secrets.token_hex()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *COMMANDS[which], str(port)]
    environment = {**ENVIRONMENT, "TOK_TOKEN": token}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            page = browser.new_page()
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            page.goto(f"http://127.0.0.1:{port}/?token={token}&{query}")
            yield page
            page.close()
        finally:
            server.kill()


def launch(browser: Browser, which: str) -> Run:
    start = time.perf_counter()
    with opened(browser, which) as page:
        page.locator(".panel .token" if which == "tok" else "[data-testid=stText]").first.wait_for()
        return Run(time.perf_counter() - start)


def keystroke(browser: Browser, which: str) -> Run:
    text = ((PARALLEL_SAMPLE / "eng_Latn.txt").read_text() * 6)[:5000]
    with opened(browser, which, "t=gpt2" if which == "tok" else "echo=1") as page:
        (box := page.locator("textarea")).fill(text)
        page.wait_for_timeout(15_000)  # for the app's warm-up to pass
        return Run(statistics.median(box.evaluate(_KEYSTROKE) for _ in range(25)))


def app(rounds: int) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        runs = by_turns({which: partial(launch, browser, which) for which in COMMANDS}, rounds + 2)
        row("launch to a usable Explore page", runs["tok"], "one line with pandas", runs["bare"])
        runs = by_turns({which: partial(keystroke, browser, which) for which in COMMANDS}, 1)
        row("a keystroke to new tokens, 5,000 characters", runs["tok"], "a component that echoes", runs["bare"])
