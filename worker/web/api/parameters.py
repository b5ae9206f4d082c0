"""Query parameters that several routes share, and the refusal of unknown ones."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Query, Request
from fastapi.dependencies.models import Dependant

from labelscore.errors import InputError, quote, suggest

Limit = Annotated[int, Query(ge=0, le=1000)]
Offset = Annotated[int, Query(ge=0, le=2**31 - 1)]


async def refuse_unknown(request: Request) -> None:
    """`?labelers=a` would otherwise be answered with everyone's scores."""
    known = set(_names(request.scope["route"].dependant))
    for name in request.query_params:
        if name not in known:
            raise InputError(f"Unknown parameter {quote(name)}. {suggest(name, sorted(known))}")


def _names(dependant: Dependant) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _names(inner)
