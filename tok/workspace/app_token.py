"""The secret that a browser must show to use the app. The workspace keeps it, so that it outlasts a restart."""

import os
import secrets
from contextlib import suppress
from html import escape

from tok.base.files import write_file
from tok.base.paths import APP_FOLDER, home
from tok.base.privacy import is_private, make_private

# How `tok app` tells the server what to do. The process list shows arguments, but not the environment.
TOKEN_VARIABLE = "TOK_TOKEN"
NO_TOKEN_VARIABLE = "TOK_NO_TOKEN"
START_PAGE_VARIABLE = "TOK_START_PAGE"

TOKEN_FILE = f"{APP_FOLDER}/token"


def take_token() -> str:
    """Return TOK_TOKEN, or else the workspace's token. The variable is removed, so that no job inherits it."""
    return os.environ.pop(TOKEN_VARIABLE, "") or _stored_token()


def _stored_token() -> str:
    """Read or create the workspace's token. Where the workspace cannot keep a secret, a token lasts for one run."""
    path, token = home() / TOKEN_FILE, secrets.token_hex(24)
    make_private(path.parent)
    if is_private(path.parent):
        with suppress(OSError):
            if path.exists() and (stored := path.read_text(encoding="utf-8", errors="replace").strip()):
                return stored
            write_file(path, f"{token}\n".encode(), private=True)
    return token


def start_page(address: str, port: int) -> str | None:
    """Write a private page that leads to the address and return its URL, or None if no file can be private.

    The browser is given this file, because every account can read the browser's command line.
    """
    path = home() / APP_FOLDER / f"open-{port}.html"
    page = (
        '<!doctype html>\n<meta charset="utf-8">\n<title>Tok</title>\n'
        f'<meta http-equiv="refresh" content="0;url={escape(address)}">\n'
        f'<a href="{escape(address)}">Open Tok</a>\n'
    )
    make_private(path.parent)
    if is_private(path.parent):
        with suppress(OSError):
            write_file(path, page.encode(), private=True)
            return path.as_uri()
    return None
