"""Admits only requests that have the app's token, which comes in the URL at first, and from then on as a cookie."""

import hmac
import os
from urllib.parse import parse_qsl, quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tok.workspace.app_token import NO_TOKEN_VARIABLE, TOKEN_FILE, take_token

_COOKIE_SECONDS = 30 * 24 * 60 * 60
_REFUSAL = (
    "Tok needs its token. Open the address that `tok app` printed when it started, which ends in ?token=...\n"
    f"The token is the value of TOK_TOKEN if that was set, and otherwise lies in the workspace, in {TOKEN_FILE}.\n"
)


class TokenCheck:
    """Refuses every request that has neither the token nor its cookie.

    A browser sends a host's cookies to every port of that host. So the cookie does not reveal the token, and servers
    with different tokens give their cookies different names.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._token = None if os.environ.get(NO_TOKEN_VARIABLE) == "1" else take_token()
        self._cookie_name = f"tok-{self._derived('cookie name')[:12]}"
        self._cookie_value = self._derived("cookie value")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._token is None:
            await self._app(scope, receive, send)
            return
        given = _remove_token(scope)
        request = HTTPConnection(scope)
        has_token = given is not None and _is_same(given, self._token)
        if not (has_token or self._has_cookie(request)):
            await PlainTextResponse(_REFUSAL, 403, {"Cache-Control": "no-store"})(scope, receive, send)
            return
        if has_token:
            send = self._setting_cookie(send, request)
        if given is not None and "text/html" in request.headers.get("accept", ""):
            await _redirect_to_itself(scope)(scope, receive, send)  # This takes the token out of the address bar.
        else:
            await self._app(scope, receive, send)

    def _derived(self, purpose: str) -> str:
        return hmac.new(os.fsencode(self._token or ""), purpose.encode(), "sha256").hexdigest()

    def _has_cookie(self, request: HTTPConnection) -> bool:
        cookie = request.cookies.get(self._cookie_name, "")
        return _is_same(cookie, self._cookie_value) and not _is_from_another_page(request)

    def _setting_cookie(self, send: Send, request: HTTPConnection) -> Send:
        # The cookie is Lax, since a browser holds back a Strict one when it arrives from the start page or a link.
        secure = request.scope["scheme"] == "https"
        carrier = Response()
        carrier.set_cookie(
            self._cookie_name, self._cookie_value, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="lax"
        )

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("Set-Cookie", carrier.headers["Set-Cookie"])
            await send(message)

        return send_with_cookie


def _remove_token(scope: Scope) -> str | None:
    """Return the query's token, and remove it in place, so that neither a page nor the server's log sees it."""
    pairs = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
    token = dict(pairs).get("token")
    if token is not None:
        others = [(key, value) for key, value in pairs if key != "token"]
        scope["query_string"] = urlencode(others, quote_via=quote).encode()
    return token


def _is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


def _is_from_another_page(request: HTTPConnection) -> bool:
    """Whether a page on another origin made the request, other than by linking to the app.

    The browser adds the cookie for a page on another port too, and Streamlit trusts every local origin. Such a page
    must not embed the app, fetch from it or open its WebSocket.
    """
    headers = request.headers
    if "origin" in headers:
        return headers["origin"].partition("://")[2] != headers.get("host")
    is_foreign = headers.get("sec-fetch-site") in ("same-site", "cross-site")
    return is_foreign and headers.get("sec-fetch-dest") != "document"


def _redirect_to_itself(scope: Scope) -> Response:
    """Redirect to the same page. The target is relative, so that it cannot name another host."""
    page = quote(scope["path"].rpartition("/")[2])
    query = scope["query_string"].decode()
    return RedirectResponse(f"./{page}?{query}" if query else f"./{page}", 303, {"Cache-Control": "no-store"})
