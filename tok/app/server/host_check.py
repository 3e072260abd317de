"""Stops DNS rebinding, by which any web page could otherwise reach a server on loopback.

Streamlit's own `server.allowedHosts` covers only its WebSocket, and would leave the downloads open.
"""

import os
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from tok.base.messages import flag
from tok.base.paths import ALLOWED_HOSTS_VARIABLE, is_loopback


class HostCheck:
    def __init__(self, app: ASGIApp) -> None:
        given = os.environ.get(ALLOWED_HOSTS_VARIABLE, "").split(",")
        self._app = app
        self._allowed = set(map(_host_name, given)) - {"", "0.0.0.0"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        name = "localhost" if scope["type"] == "lifespan" else _host_name(Headers(scope=scope).get("host", ""))
        if is_loopback(name) or name in self._allowed:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            advice = f"Start it with {flag('allow_host')} NAME."
            refusal = PlainTextResponse(f"Tok does not answer to this host name. {advice}", 403)
            await refusal(scope, receive, send)


def _host_name(host: str) -> str:
    if "@" in host:
        return ""
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
