"""Signing in and out in a browser."""

import re
from typing import Annotated
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from worker.web.access import access_of
from worker.web.pages.responses import sign_in_page
from worker.web.tokens import COOKIE, SESSION_SECONDS, Tokens

# A browser reads "//host" as another site, and "/\host" or "/<tab>/host" as "//host".
_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")
_FORM_BYTES = 128 * 1024

router = APIRouter(include_in_schema=False)


def to_sign_in(request: Request) -> Response:
    """Redirect to the sign-in form, which leads back to the page that was requested."""
    page = "/"
    if request.method == "GET":
        query = request.scope["query_string"].decode("latin-1")
        page = quote(request.scope["path"]) + (query and f"?{query}")
    return RedirectResponse(f"/sign-in?{urlencode({'next': page})}", 303)


@router.get("/sign-in")
def show_form(request: Request, next: str = "/") -> Response:
    """Show the form, unless the browser has a session already."""
    return _go_to(next) if access_of(request) else sign_in_page(request, next)


@router.post("/sign-in", max_body_size=_FORM_BYTES)
def sign_in(
    request: Request,
    offered: Annotated[str, Form(alias="token")] = "",
    next: Annotated[str, Form()] = "/",
) -> Response:
    """Start a session if the token is right, and go on to the page in `next`."""
    tokens: Tokens = request.app.state.tokens
    if not tokens.are_required:
        return _go_to(next)
    if (cookie := tokens.start_session(offered)) is None:
        return sign_in_page(request, next, "That is not the token. Check it and try again.")
    tokens.end_session(request)
    response = _go_to(next)
    response.set_cookie(
        COOKIE,
        cookie,
        max_age=SESSION_SECONDS,
        httponly=True,
        # Strict would show the sign-in form to everyone who follows a link from a chat.
        samesite="lax",
        secure=request.headers.get("origin", request.url.scheme).startswith("https"),
    )
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    """End the session, and delete its cookie."""
    request.app.state.tokens.end_session(request)
    response = _go_to("/sign-in")
    response.delete_cookie(COOKIE)
    return response


def _go_to(page: str) -> Response:
    return RedirectResponse(page if _OWN_PAGE.fullmatch(page) else "/", 303)
