"""Rendering templates as responses, including the sign-in page and the error pages."""

import re

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse

from worker.monitoring.status import ServiceStatus
from worker.web.access import may_write
from worker.web.pages.address import Address, project_path
from worker.web.pages.templating import render

# A browser reads "//host" and "/\host" as another site.
_PATH_AND_QUERY = re.compile(r"https?://[^/]+(/(?![/\\])[!-~]*)")


def address_of(request: Request, path: str) -> Address:
    """Return the request's address. The caller gives the path, since the request's is decoded."""
    return Address(path, tuple(request.query_params.multi_items()))


def respond(request: Request, template: str, status: int = 200, **context: object) -> HTMLResponse:
    """Render a page with the service's status in its banners. Reading that status can block."""
    return _page(request, template, status, request.app.state.probes.status(), **context)


def follow_job(project_id: str, job_id: int, tab: str | None = None) -> RedirectResponse:
    """Redirect to a project's page, which waits for this job's scores."""
    return RedirectResponse(str(Address(project_path(project_id)).but(tab=tab, job=job_id)), 303)


def sign_in_page(request: Request, next: str, problem: str = "") -> HTMLResponse:
    """Render the form for the token. It tells a stranger nothing about the service."""
    return _page(request, "sign_in.html", 401 if problem else 200, None, next=next, problem=problem)


def error_page(request: Request, status: int, message: str) -> HTMLResponse:
    """Render an error. During an outage the page polls, until the one requested can be shown."""
    is_outage = status == 503
    if is_outage and request.method == "POST":
        service = request.app.state.probes.status()
        return _page(request, "dropped.html", status, service, back=_referring_page(request))
    return _page(
        request,
        "error.html",
        status,
        request.app.state.probes.status() if is_outage else None,
        code=status,
        message=message,
        recovers=is_outage,
        # A shared link may name a labeler or run that is gone while its project is still there.
        project_id=request.url.query and request.path_params.get("project_id"),
    )


def _referring_page(request: Request) -> str:
    """Return the path and query of the page that sent a form. They never name another site."""
    found = _PATH_AND_QUERY.fullmatch(request.headers.get("referer", ""))
    return found[1] if found else "/"


def _page(
    request: Request, template: str, status: int, service: ServiceStatus | None, **context: object
) -> HTMLResponse:
    html = render(
        template,
        view_name=template.removesuffix(".html"),
        service=service,
        signs_in=request.app.state.settings.api_token is not None,
        may_write=may_write(request),
        upload_bytes=request.app.state.settings.upload_bytes,
        **context,
    )
    return HTMLResponse(html, status)
