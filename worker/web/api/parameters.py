"""Query parameters: those that routes share, those made from a model, and unknown ones."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from inspect import Parameter, Signature
from typing import Annotated, Any

from fastapi import Query, Request
from fastapi.dependencies.models import Dependant
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from labelscore.errors import InputError, quote, suggest


def query_of(
    model: type[BaseModel], replaced: Mapping[str, tuple[Any, Any]]
) -> Callable[..., Awaitable[dict[str, Any]]]:
    """Make a dependency that takes each field of a model as a query parameter.

    The dependency returns their values. `replaced` gives another annotation and default to some
    of the fields, if the model has them.
    """

    def declare(name: str, field: FieldInfo) -> Parameter:
        own = Annotated[field.annotation, *field.metadata, Query(description=field.description)]  # type: ignore[name-defined]
        annotation, default = replaced.get(name) or (own, _default_of(field))
        return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)

    async def gather(**values: Any) -> dict[str, Any]:
        return values

    parameters = [declare(name, field) for name, field in model.model_fields.items()]
    gather.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return gather


def _default_of(field: FieldInfo) -> Any:
    return Parameter.empty if field.is_required() else field.get_default(call_default_factory=True)


async def refuse_unknown(request: Request) -> None:
    """Refuse a mistyped parameter. `?labelers=a` would otherwise give everyone's scores."""
    known = set(_names(request.scope["route"].dependant))
    for name in request.query_params:
        if name not in known:
            hint = suggest(name, sorted(known)) if known else "This route takes none."
            raise InputError(f"Unknown parameter {quote(name)}. {hint}")


def _names(dependant: Dependant) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _names(inner)
