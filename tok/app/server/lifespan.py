"""Runs when the server starts: it opens the browser, compiles the kernels and loads the first tokenizer."""

import os
import subprocess
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from tok.base.errors import TokError
from tok.workspace.app_token import START_PAGE_VARIABLE

_COMPILE_AFTER_SECONDS = 8  # By then the first page is up.


@asynccontextmanager
async def lifespan(_: Any) -> AsyncIterator[None]:
    if page := os.environ.pop(START_PAGE_VARIABLE, ""):  # The port is bound by now, so requests wait for this server.
        threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()
    command = [sys.executable, "-P", "-m", "tok.app.server.warm_up"]
    compiling = threading.Timer(_COMPILE_AFTER_SECONDS, subprocess.run, [command], {"check": False})
    compiling.daemon = True
    compiling.start()
    threading.Thread(target=_open_first_tokenizer, daemon=True).start()
    yield
    compiling.cancel()


def _open_first_tokenizer() -> None:
    """Load the tokenizer that Explore starts with, while the browser is still loading Streamlit's scripts."""
    from tok.app.explore import token_data
    from tok.app.logic import saved

    with suppress(TokError, OSError):  # The page will say what is wrong.
        token_data.of_text(saved.opened(saved.default_tokenizer()), "Tok")
