"""Who may ask. One middleware stands before every route, so a new route is closed by default."""

import re
from ipaddress import ip_address

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from worker.web.errors import error_response, wants_json
from worker.web.sign_in import Token, to_sign_in

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Not no-referrer, under which a browser sends our own forms with "Origin: null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

# Probes hold no results, and each webhook checks a secret of its own. Both come under any name.
_FOR_MACHINES = re.compile(r"/(healthz|livez|readyz|webhooks/[\w-]+)")
_FOR_SIGNING_IN = re.compile(r"/(sign-in|static/.+)")
_SAFE_METHODS = ("GET", "HEAD")


class Security:
    def __init__(self, app: ASGIApp, token: Token | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                is_static = scope["path"].startswith("/static/")
                headers.setdefault("Cache-Control", "no-cache" if is_static else "no-store")
            await send(message)

        answer = self._refusal(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if _is_from_another_site(request):
            return error_response(request, 403, "Another site sent this request, so it is refused.")
        if _FOR_MACHINES.fullmatch(path):
            return None
        if self._token is None:
            # Another site can point its own name at 127.0.0.1, but cannot hide that name.
            if is_loopback(_host_name(request)):
                request.state.access = "write"
                return None
            problem = "Without LABELSCORE_API_TOKEN, only localhost and 127.0.0.1 are served."
            return error_response(request, 403, problem)
        if _FOR_SIGNING_IN.fullmatch(path):
            return None
        if self._token.admits(request):
            request.state.access = "write"
            return None
        if not wants_json(request):
            return to_sign_in(request)
        problem = "Send the value of LABELSCORE_API_TOKEN as 'Authorization: Bearer TOKEN'."
        return error_response(request, 401, problem, {"WWW-Authenticate": "Bearer"})


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _host_name(request: Request) -> str:
    return re.sub(r":\d+$", "", request.headers.get("host", "")).strip("[]")


def _is_from_another_site(request: Request) -> bool:
    """Another port is another site. It may link to a page, and nothing more."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        is_link = request.method in _SAFE_METHODS and headers.get("sec-fetch-dest") == "document"
        return site not in ("same-origin", "none") and not is_link
    # Browsers send the header above only over HTTPS and to loopback. Other clients send neither.
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")
