"""Access control, as one middleware before every route, so a new route is closed by default."""

import re
from ipaddress import ip_address

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from labelscore.errors import OutageError
from worker.web.errors import error_response, unavailable, wants_json
from worker.web.sign_in import to_sign_in
from worker.web.tokens import Tokens

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Under no-referrer, a browser would send our own forms with "Origin: null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

# Probes hold no results, and each webhook checks a secret of its own. Both come under any name.
_FOR_MACHINES = re.compile(r"/(healthz|livez|readyz|webhooks/[\w-]+)")
_FOR_SESSIONS = ("/sign-in", "/sign-out")
# No route changes anything under these methods, so they are all that the read token needs.
_SAFE_METHODS = ("GET", "HEAD")
_READ_ONLY = "The read token cannot change anything. This needs LABELSCORE_API_TOKEN."


class Security:
    """Refuses unauthorised requests, and adds the security headers to every response."""

    def __init__(self, app: ASGIApp, tokens: Tokens) -> None:
        self._app = app
        self._tokens = tokens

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

        answer = await self._refusal(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    async def _refusal(self, request: Request) -> Response | None:
        """Return a response that refuses the request, or else record its access level."""
        if _is_from_another_site(request):
            return error_response(request, 403, "Another site sent this request, so it is refused.")
        if _FOR_MACHINES.fullmatch(request.scope["path"]):
            return None
        if self._tokens.are_required:
            return await self._refusal_by_token(request)
        # Another site can point its own name at 127.0.0.1, but cannot hide that name.
        if not is_loopback(_host_name(request)):
            problem = "Without LABELSCORE_API_TOKEN, only localhost and 127.0.0.1 are served."
            return error_response(request, 403, problem)
        request.state.access = "write"
        return None

    async def _refusal_by_token(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if path.startswith("/static/"):
            return None
        try:
            request.state.access = access = await self._tokens.access_for(request)
        except OutageError as error:
            return await run_in_threadpool(unavailable, request, error)
        if access == "write" or path in _FOR_SESSIONS:
            return None
        if access == "read":
            is_reading = request.method in _SAFE_METHODS
            return None if is_reading else error_response(request, 403, _READ_ONLY)
        if not wants_json(request):
            return to_sign_in(request)
        problem = "Send the value of LABELSCORE_API_TOKEN as 'Authorization: Bearer TOKEN'."
        return error_response(request, 401, problem, {"WWW-Authenticate": "Bearer"})


def is_loopback(host: str) -> bool:
    """Tell whether a host name or IP address means this machine."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _host_name(request: Request) -> str:
    return re.sub(r":\d+$", "", request.headers.get("host", "")).strip("[]")


def _is_from_another_site(request: Request) -> bool:
    """Detect a cross-site request, other than a link to a page. Another port is another site."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        is_link = request.method in _SAFE_METHODS and headers.get("sec-fetch-dest") == "document"
        return site not in ("same-origin", "none") and not is_link
    # Browsers send the header above only over HTTPS and to loopback. Other clients send neither.
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")
