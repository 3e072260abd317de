"""What Tok adds to Streamlit's server: a Host check, streamed downloads, and compiling in the background."""

import os
import subprocess
import sys
import threading
import zipfile
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from tok.base.errors import TokError
from tok.base.files import Collector
from tok.base.places import ALLOWED_HOSTS_VARIABLE, is_loopback

SHELL = Path(__file__).with_name("shell.py")
_WARM_UP_AFTER_SECONDS = 8  # once the first page is up


class HostCheck:
    """Stops DNS rebinding, by which any web page could otherwise reach a server on loopback."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._allowed = {_host_name(host) for host in os.environ.get(ALLOWED_HOSTS_VARIABLE, "").split(",")} - {
            "",
            "0.0.0.0",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        name = "localhost" if scope["type"] == "lifespan" else _host_name(Headers(scope=scope).get("host", ""))
        if is_loopback(name) or name in self._allowed:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse("Tok does not answer to this host name. Start it with --allow-host NAME.", 403)(
                scope, receive, send
            )


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def download_url(kind: str, name: str) -> str:
    return f"/download/{kind}/{quote(name, safe='')}"


def _download(request: Request) -> Response:
    from tok.api.library import downloadable

    name = request.path_params["name"]
    try:
        files = downloadable(request.path_params["kind"], name)
    except TokError as error:
        return PlainTextResponse(str(error), 404)
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}.zip",
        "Content-Encoding": "identity",  # or Streamlit's middleware would gzip gigabytes of ids
    }
    return StreamingResponse(_zipped(files), media_type="application/zip", headers=headers)


def _zipped(files: Mapping[str, Path]) -> Iterator[bytes]:
    """In constant memory, unlike `st.download_button`."""
    sink = Collector()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, path in files.items():
            with (
                path.open("rb") as source,
                archive.open(zipfile.ZipInfo.from_file(path, name, strict_timestamps=False), "w") as member,
            ):
                while chunk := source.read(1 << 20):
                    member.write(chunk)
                    yield sink.take()
    yield sink.take()


@asynccontextmanager
async def lifespan(_: Any) -> AsyncIterator[None]:
    command = [sys.executable, "-P", "-m", "tok.api.warming"]
    timer = threading.Timer(_WARM_UP_AFTER_SECONDS, subprocess.run, [command], {"check": False})
    timer.daemon = True
    timer.start()
    # The server is idle while the browser loads Streamlit's scripts, so the first page's imports can happen then.
    threading.Thread(target=import_module, args=["tok.api.exploring"], daemon=True).start()
    yield
    timer.cancel()


ROUTES = [Route("/download/{kind}/{name}", _download)]
MIDDLEWARE = [Middleware(HostCheck)]
