"""What a request may do. `security.py` decides it, and routes and templates read it here."""

from typing import Literal

from starlette.requests import Request

Access = Literal["read", "write"]


def access_of(request: Request) -> Access | None:
    """What the request may do. It is None before signing in, and on routes for machines."""
    access: Access | None = getattr(request.state, "access", None)
    return access


def may_write(request: Request) -> bool:
    """Whether the request may change anything. The read token may not."""
    return access_of(request) == "write"
