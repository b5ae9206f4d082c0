"""The documents of the native format. They hold the bulk labels, so msgspec reads them."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from labelscore import limits

Offset = Annotated[int, Meta(ge=0, le=limits.POSITION)]
Span = tuple[Offset, Offset, str | int]


class Version(Struct, forbid_unknown_fields=True, gc=False):
    """One person's or model's labels on one document."""

    answers: Annotated[
        dict[str, list[Any]], Meta(description="For each question, its answers by row.")
    ] = {}
    spans: Annotated[
        dict[str, list[Span]],
        Meta(
            description="For each label set, [start, end, class] in code points, end excluded. "
            "A fourth element is the span's confidence."
        ),
    ] = {}
    confidence: Annotated[
        dict[str, list[float | None]],
        Meta(description="For each question, the confidence of its answers by row."),
    ] = {}
    span_confidence: Annotated[
        dict[str, list[float | None]],
        Meta(description="For each label set, the confidence of its spans in their order."),
    ] = {}


class _Content(Struct, forbid_unknown_fields=True, kw_only=True, gc=False):
    id: str | int
    name: str | None = None
    rows: list[str | None] | None = None
    text: str | None = None


class ProjectDocument(_Content, kw_only=True):
    """A document of a project. A labeler that is absent was not given it."""

    reviewer: Version | None = None
    labelers: dict[str, Version | None] = {}
    meta: Annotated[
        dict[str, Any] | None, Meta(description="For each metadata field, the document's value.")
    ] = None
    row_meta: Annotated[
        dict[str, list[Any]] | None, Meta(description="For each metadata field, its values by row.")
    ] = None


class PredictedDocument(_Content, kw_only=True):
    """A document of a predictions file."""

    answers: dict[str, list[Any]] = {}
    spans: dict[str, list[Span]] = {}
    confidence: dict[str, list[float | None]] | None = None
