"""Let in only the browser that was given this start's key, and only from the app's own pages."""

import secrets
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ledgertrace.app.launch import HOST

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}
_NO_KEY = (
    "This address needs the key that ledgertrace made when it started.\n"
    "Open the whole address that `ledgertrace open` printed in its terminal."
)


class Guard:
    """Checks the Host and Origin headers and the key of every request, and tells browsers to keep nothing."""

    def __init__(self, app: ASGIApp, key: str, port: int) -> None:
        self._app, self._key = app, key
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}
        # Cookies take no notice of ports, so two apps side by side need a name each.
        self._cookie = f"ledgertrace-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._intercept(HTTPConnection(scope)) or self._app)(scope, receive, with_headers)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        """Refuse a request, or trade the key in its address for a cookie. None lets it through."""
        host = request.headers.get("host")
        if host not in self._hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("This app answers only its own pages on this machine.", 403)
        if self._is_key(request.query_params.get("key")):
            return self._with_cookie(request) if request.scope["method"] == "GET" else None
        # A page on another port of this machine counts as the same site, and would send the cookie.
        is_own = request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        return (
            None
            if is_own and self._is_key(request.cookies.get(self._cookie))
            else PlainTextResponse(_NO_KEY, 403)
        )

    def _is_key(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self._key.encode())

    def _with_cookie(self, request: HTTPConnection) -> Response:
        rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "key"])
        path = request.scope["raw_path"].decode("latin-1").lstrip("/\\")
        response = RedirectResponse(f"/{path}?{rest}".removesuffix("?"), 303)
        response.set_cookie(self._cookie, self._key, httponly=True, samesite="strict")
        return response
