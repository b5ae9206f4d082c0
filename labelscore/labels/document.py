"""A document as a reader gives it."""

from enum import Enum

from msgspec import Struct

from labelscore.labels.tokens import Tokens
from labelscore.models.documents import Version

# In predictions that cannot name it: the project's one question, or its one label set.
ONLY = ""


class Absent(Enum):
    # In a list of answers: this row was not assigned, which is not the same as left empty.
    NOT_GIVEN = "not given"


class Document(Struct, gc=False):
    """Answers are text, numbers, booleans, None (empty) or `Absent.NOT_GIVEN`."""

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
