"""Decoding a native document's lists of several answers without a Python list for each row.

The same few sets come again and again, so a list is cut into rows as bytes, and each different
row is parsed once.
"""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Raw, field

from labelscore.labels.answer_sets import SEPARATOR
from labelscore.models.documents import ProjectDocument, Version
from labelscore.sources.json_text import decode


class _UnparsedVersion(Version):
    # These are `Raw` until `AnswerSetDecoder` has replaced them.
    answers: dict[str, Raw] = field(default_factory=dict)  # type: ignore[assignment]


class _UnparsedDocument(ProjectDocument, kw_only=True):
    reviewer: _UnparsedVersion | None = None
    labelers: dict[str, _UnparsedVersion | None] = field(default_factory=dict)  # type: ignore[assignment]


_DOCUMENT = msgspec.json.Decoder(_UnparsedDocument, float_hook=str)
_ANSWERS = msgspec.json.Decoder(list[Any], float_hook=str)
_TEXTS = msgspec.json.Decoder(list[str])


class _Sets(dict[bytes, str]):
    """Each set as one value, by what stands between its brackets."""

    def __missing__(self, members: bytes) -> str:
        joined = self[members] = SEPARATOR.join(_TEXTS.decode(b"[%b]" % members))
        return joined


class AnswerSetDecoder:
    """Decodes the documents of a project in which these questions take several answers."""

    def __init__(self, questions: Collection[str]) -> None:
        self._questions = questions
        self._sets = _Sets()

    def document(self, data: bytes | Raw) -> ProjectDocument:
        """Decode a document. Raises `msgspec.ValidationError` if it strays from the schema."""
        found = decode(_DOCUMENT, data)
        for version in filter(None, [found.reviewer, *found.labelers.values()]):
            answers: dict[str, Any] = version.answers
            for question, raw in answers.items():
                sets = self._as_sets(bytes(raw)) if question in self._questions else None
                answers[question] = sets or decode(_ANSWERS, raw)
        return found

    def _as_sets(self, data: bytes) -> list[str] | None:
        """Join each row's list of texts into one value. Give None if any row is something else.

        A cut that falls inside a text leaves invalid JSON, and so gives None too.
        """
        if data.startswith(b"[[") and data.endswith(b"]]"):
            rows = data[2:-2].split(b"], [" if b"], [" in data else b"],[")
            with suppress(ValueError):
                return list(map(self._sets.__getitem__, rows))
        return None
