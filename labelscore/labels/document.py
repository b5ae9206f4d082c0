"""A document as a reader gives it."""

from enum import Enum
from typing import Any

from msgspec import Struct

from labelscore.labels.tokens import Tokens
from labelscore.models.documents import Version

# Predictions that cannot name it use this key for the project's one question or label set.
ONLY = ""
# The id of the one document that a table with no document column, or a list of answers, is given.
MADE_UP_DOCUMENT = "table"


class Absent(Enum):
    """Stands in a list of answers for a row that was not assigned, as opposed to left empty."""

    NOT_GIVEN = "not given"


class Document(Struct, gc=False):
    """One document, with the reviewer's version of its labels and each labeler's.

    An answer is text, a number, a boolean, None (empty) or `Absent.NOT_GIVEN`.
    Where a question takes several answers, a row may hold a list of them.
    """

    id: str
    reviewer: Version | None = None
    labelers: dict[str, Version] = {}
    name: str | None = None
    labeler_names: dict[str, str] = {}
    # The text that the spans' positions refer to.
    text: str | None = None
    tokens: Tokens | None = None
    # Each row's text.
    rows: list[str | None] | None = None
    # Where rows have ids, predictions join by them and not by position.
    row_ids: list[str] | None = None
    # Metadata by field: a value for the whole document, or a list with one for each row.
    meta: dict[str, Any] = {}
    row_meta: dict[str, list[Any]] = {}
    # The labelers whose versions are a model's predictions, and so have no vote.
    models: list[str] = []
    # By label set, the labelers who were given it in no document of the project.
    not_given: dict[str, list[str]] = {}
    # By label set, the places where the reviewer left a conflict and no span is counted.
    unresolved: dict[str, list[tuple[int, int]]] | None = None
