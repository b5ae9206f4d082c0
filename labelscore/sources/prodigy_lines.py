"""One line of Prodigy's export: an annotator's work on an item, or a review of several."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from labelscore.errors import InputError
from labelscore.sources.json_text import decode, decode_records, read_json

_NO_ANNOTATOR = "unnamed-person"
_MANUAL_VIEWS = ("ner_manual", "spans_manual", "pos_manual")
# In these, each line accepts or rejects one suggested span of its text.
_SUGGESTION_VIEWS = ("ner", "spans", "pos")
_EXPORT = "Export with `prodigy db-out`."


class _Option(Struct, gc=False):
    id: str | int | bool
    text: Any = None


class Line(Struct, gc=False):
    """The fields that scoring needs."""

    input_hash: int | str | None = field(name="_input_hash", default=None)
    annotator_id: str | int | None = field(name="_annotator_id", default=None)
    session_id: str | int | None = field(name="_session_id", default=None)
    view: str | None = field(name="_view_id", default=None)
    timestamp: float | None = field(name="_timestamp", default=None)
    text: str | None = None
    answer: str | None = None
    label: Any = None
    options: list[_Option] | None = None
    accept: list[str | int | bool] | None = None
    spans: list[dict[str, Any]] | None = None
    config: dict[str, Any] | None = None
    meta: Any = None
    # A review has the lines that it settles, and their view. Either may be a user's own field.
    versions: Any = None
    reviewed_view: Any = field(name="view_id", default=None)
    # Among a review's versions: everybody who gave these same labels.
    sessions: Any = None

    @property
    def annotator(self) -> str:
        known = (one for one in (self.annotator_id, self.session_id) if one not in (None, ""))
        return str(next(known, _NO_ANNOTATOR))

    @property
    def is_review(self) -> bool:
        versions = self.versions if isinstance(self.versions, list) else []
        return bool(versions) and all(
            isinstance(one, dict) and "sessions" in one for one in versions
        )

    @property
    def has_choice(self) -> bool:
        return self.accept is not None or self.options is not None

    @property
    def has_spans(self) -> bool:
        """Beside a choice or a label, spans are only highlights, unless they could be edited."""
        is_shown_only = self.view in ("choice", "classification")
        return self.view in _MANUAL_VIEWS or (self.spans is not None and not is_shown_only)

    @property
    def judges_label(self) -> bool:
        """Whether the annotator only said yes or no to a label."""
        return isinstance(self.label, str) and not self.has_choice and not self.has_spans

    @property
    def judges_spans(self) -> bool:
        """Whether the annotator only said yes or no to suggested spans."""
        return self.view in _SUGGESTION_VIEWS and bool(self.spans) and not self.has_choice

    @property
    def is_given(self) -> bool:
        """Where the only answers are yes and no, a rejection is one. Elsewhere it is a refusal."""
        is_binary = self.judges_label or self.judges_spans
        return self.answer in (None, "accept") or (is_binary and self.answer == "reject")

    def accepted_spans(self) -> list[dict[str, Any]]:
        """List its spans, except those that were rejected with the line or one by one."""
        spans = self.spans or [] if self.answer != "reject" else []
        return [span for span in spans if span.get("answer", "accept") == "accept"]


_LINE = msgspec.json.Decoder(Line, strict=False)


def read_lines(data: Path | bytes) -> Iterator[Line]:
    """Decode every line. A review is followed by a line for each annotator that it holds."""
    for number, raw in enumerate(decode_records(read_json(data)), 1):
        try:
            line = decode(_LINE, raw)
            lines = _with_versions(line) if line.is_review else [line]
        except msgspec.ValidationError as error:
            raise InputError(f"record {number:,}: {error}. {_EXPORT}") from None
        if line.input_hash is None:
            raise InputError(f'record {number:,} has no "_input_hash". {_EXPORT}')
        yield from lines


def _with_versions(review: Line) -> list[Line]:
    versions = msgspec.convert(review.versions, list[Line], strict=False)
    views = [review.reviewed_view, *(one.view for one in versions)]
    view = next((one for one in views if isinstance(one, str) and one != "review"), None)
    return [replace(review, view=view)] + [
        replace(
            version,
            input_hash=review.input_hash,
            annotator_id=session,
            text=version.text or review.text,
            view=view if version.view in (None, "review") else version.view,
            versions=None,
        )
        for version in versions
        for session in msgspec.convert(version.sessions or [version.annotator], list[str | int])
    ]
