"""What a request may do. `security.py` decides it, and routes and templates read it here."""

from typing import Literal

from starlette.requests import Request

Access = Literal["read", "write"]


def access_of(request: Request) -> Access | None:
    """Return the request's access level. It is None before signing in, and for probes."""
    access: Access | None = getattr(request.state, "access", None)
    return access


def may_write(request: Request) -> bool:
    """Tell whether the request may change anything. The read token may not."""
    return access_of(request) == "write"
