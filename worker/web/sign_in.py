"""The token, and the browser's session that stands in for it."""

import hashlib
import hmac
import re
from typing import Annotated
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from itsdangerous import TimestampSigner

from labelscore.errors import InputError
from schemas.settings import Settings
from worker.web.pages.responses import sign_in_page

COOKIE = "labelscore_session"
SESSION_SECONDS = 12 * 60 * 60

# A browser reads "//host" as another site, and "/\host" or "/<tab>/host" as "//host".
_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")
_FORM_BYTES = 128 * 1024

router = APIRouter(include_in_schema=False)


class Token:
    def __init__(self, secret: str) -> None:
        # A secret that is read from a file often ends in a newline, which no header can hold.
        self._secret = secret.strip().encode()
        if not self._secret:
            raise InputError("The setting LABELSCORE_API_TOKEN is blank. Set it, or unset it.")
        # Keyed by the token: every server that has it agrees, and a new token ends all sessions.
        self._signer = TimestampSigner(
            self._secret, salt=COOKIE, key_derivation="hmac", digest_method=hashlib.sha256
        )

    def matches(self, offered: bytes) -> bool:
        return hmac.compare_digest(offered.strip(), self._secret)

    def admits(self, request: Request) -> bool:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self.matches(offered.encode("latin-1")):
            return True
        return self._signer.validate(request.cookies.get(COOKIE, ""), max_age=SESSION_SECONDS)

    def new_session(self) -> str:
        return self._signer.sign("signed-in").decode()


def token_of(settings: Settings) -> Token | None:
    return None if settings.api_token is None else Token(settings.api_token.get_secret_value())


def to_sign_in(request: Request) -> Response:
    """Signing in leads back to the page that was asked for, so a shared link works."""
    page = "/"
    if request.method == "GET":
        query = request.scope["query_string"].decode("latin-1")
        page = quote(request.scope["path"]) + (query and f"?{query}")
    return RedirectResponse(f"/sign-in?{urlencode({'next': page})}", 303)


@router.get("/sign-in")
def show_form(request: Request, next: str = "/") -> Response:
    token: Token | None = request.app.state.token
    if token is None or token.admits(request):
        return _go_to(next)
    return sign_in_page(request, next=next, failed=False)


@router.post("/sign-in", max_body_size=_FORM_BYTES)
def sign_in(
    request: Request,
    offered: Annotated[str, Form(alias="token")] = "",
    next: Annotated[str, Form()] = "/",
) -> Response:
    token: Token | None = request.app.state.token
    if token is None:
        return _go_to(next)
    if not token.matches(offered.encode()):
        return sign_in_page(request, next=next, failed=True)
    response = _go_to(next)
    response.set_cookie(
        COOKIE,
        token.new_session(),
        max_age=SESSION_SECONDS,
        httponly=True,
        # Strict would show the sign-in form to everyone who follows a link from a chat.
        samesite="lax",
        secure=request.headers.get("origin", request.url.scheme).startswith("https"),
    )
    return response


@router.post("/sign-out")
def sign_out() -> Response:
    response = _go_to("/sign-in")
    response.delete_cookie(COOKIE)
    return response


def _go_to(page: str) -> Response:
    return RedirectResponse(page if _OWN_PAGE.fullmatch(page) else "/", 303)
