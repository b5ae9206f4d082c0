"""Prodigy's JSON Lines: a line for each annotator's work on an item, with choices or spans."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import pydantic
from msgspec import Struct, field

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.document import ONLY, Absent, Document
from labelscore.labels.names import Names
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.contract import explain
from labelscore.models.documents import Version
from labelscore.models.header import Header, as_text
from labelscore.models.options import Options
from labelscore.sources.json_text import decode, decode_records, read_json
from labelscore.sources.short_fields import short_fields
from labelscore.sources.source import Source, divide, no_reviewer
from labelscore.sources.span_shapes import read_spans

QUESTION = "answer"
LABEL_SET = "spans"

NOT_ACCEPTED = WarningKind(
    "not_accepted", "Lines that were rejected or ignored, which count as not given: {count}."
)
EARLIER_VERSION = WarningKind(
    "earlier_version",
    "Lines left out because the same annotator has a later one for that item: {count}, in "
    "{examples}.",
)

_NO_ANNOTATOR = "unnamed-person"
_SPAN_VIEWS = ("ner_manual", "spans_manual", "pos_manual")
# In these, each line accepts or rejects one suggested span of its text.
_ONE_SPAN_VIEWS = ("ner", "spans")
_LINE_BYTES = 200


class _Option(Struct, gc=False):
    id: str | int | bool
    text: Any = None


class _Line(Struct, gc=False):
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

    @property
    def annotator(self) -> str:
        known = (one for one in (self.annotator_id, self.session_id) if one not in (None, ""))
        return str(next(known, _NO_ANNOTATOR))

    @property
    def has_choice(self) -> bool:
        return self.accept is not None or self.options is not None

    @property
    def has_spans(self) -> bool:
        """Beside a choice or a label, spans are only highlights, unless they could be edited."""
        is_shown_only = self.view in ("choice", "classification")
        return self.view in _SPAN_VIEWS or (self.spans is not None and not is_shown_only)

    @property
    def is_binary(self) -> bool:
        """Whether the annotator only said yes or no to a label. Rejecting it is then an answer."""
        return isinstance(self.label, str) and not self.has_choice and not self.has_spans

    @property
    def is_given(self) -> bool:
        return self.answer in (None, "accept") or (self.is_binary and self.answer == "reject")


_LINE = msgspec.json.Decoder(_Line, strict=False)


def open_project(data: Path | bytes, options: Options) -> Source:
    """Open an export. An item is a document with one row, and the reviewer is one annotator."""
    warnings = Warnings()
    export = _Export(data, warnings)
    reviewer = None
    if options.reviewer:
        reviewer = export.annotators[Names("reviewer", export.annotators).require(options.reviewer)]
    elif options.needs_reviewer:
        raise no_reviewer(
            "it does not say whose work is the ground truth.",
            f"Name an annotator with --reviewer: {quote_some(export.annotators)}.",
        )
    ids = list(export.items)
    blocks = divide([_LINE_BYTES * len(lines) for lines in export.items.values()])

    def read(index: int, warnings: Warnings) -> Iterator[Document]:
        for at in blocks[index]:
            document = export.document(ids[at], QUESTION, LABEL_SET, warnings)
            if reviewer is not None:
                document.reviewer = document.labelers.pop(reviewer, None)
            yield document

    return Source("", export.header(), len(blocks), read, warnings, reviewer=reviewer)


def read_predictions(
    data: Path | bytes, options: Options, warnings: Warnings
) -> Iterator[Document]:
    """Read each annotator's work. Its items have their input hash for an id."""
    export = _Export(data, warnings)
    return (export.document(id_, ONLY, ONLY, warnings) for id_ in export.items)


class _Export:
    """The lines that count, by item and from the earliest to the latest."""

    def __init__(self, data: Path | bytes, warnings: Warnings) -> None:
        every = list(map(_decode, enumerate(decode_records(read_json(data)), 1)))
        self._lines = [line for line in every if line.is_given]
        if not self._lines:
            raise InputError('no line has "answer": "accept", so it holds no labels.')
        warnings.add(NOT_ACCEPTED, len(every) - len(self._lines))
        self.annotators = sorted({line.annotator for line in self._lines})
        self.items: defaultdict[str, list[_Line]] = defaultdict(list)
        for line in self._lines:
            self.items[str(line.input_hash)].append(line)
        for lines in self.items.values():
            lines.sort(key=lambda line: line.timestamp or 0)
        self._labels = {line.label for line in self._lines if line.is_binary}
        self._takes_several = any(
            len(line.accept or ()) > 1 or (line.config or {}).get("choice_style") == "multiple"
            for line in self._lines
        )

    def header(self) -> Header:
        """One question for the choices, one for each yes-or-no label, and one label set."""
        labels = sorted(self._labels)
        questions: list[object] = [{"id": label, "type": "true_false"} for label in labels]
        if choices := [line for line in self._lines if line.has_choice]:
            question = {"id": QUESTION, "type": "single_choice", "multiple": self._takes_several}
            questions.insert(0, question | {"options": _shared_options(choices)})
        label_sets = [{"id": LABEL_SET}] if any(line.has_spans for line in self._lines) else []
        if not questions and not label_sets:
            raise InputError('no line has "accept", "spans" or a "label". Only these are scored.')
        try:
            return Header.model_validate({"questions": questions, "label_sets": label_sets})
        except pydantic.ValidationError as error:
            raise InputError(f"{explain(error)}.") from None

    def document(self, id_: str, question: str, label_set: str, warnings: Warnings) -> Document:
        """One item, with every annotator as a labeler."""
        lines = self.items[id_]
        text = lines[0].text
        # These are by annotator, and then by question or label set. The latest line stands.
        answers: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        spans: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        for line in lines:
            answered, marked = self._answers(line, question), _spans(line, label_set)
            own_answers, own_spans = answers[line.annotator], spans[line.annotator]
            if line.view in _ONE_SPAN_VIEWS and marked:
                marked[label_set] = own_spans.pop(label_set, []) + marked[label_set]
            repeats = answered.keys() & own_answers or marked.keys() & own_spans
            warnings.add(EARLIER_VERSION, bool(repeats), examples=[id_])
            own_answers.update(answered)
            own_spans.update(marked)
        asked = {key for own in answers.values() for key in own}
        versions: dict[str, Version] = {}
        for annotator, own in answers.items():
            try:
                version = read_spans(spans[annotator], text, warnings)
            except InputError as error:
                raise InputError(f"item {id_} of {quote(annotator)}: {error}") from None
            keys = asked | self._labels if asked else asked
            version.answers = {key: [own.get(key, Absent.NOT_GIVEN)] for key in keys}
            versions[annotator] = version
        has_spans = any(spans.values())
        return Document(
            id_,
            labelers=versions,
            text=text if has_spans else None,
            rows=[text] if asked else None,
            meta=short_fields(lines[0].meta, text) if isinstance(lines[0].meta, dict) else {},
        )

    def _answers(self, line: _Line, question: str) -> dict[str, Any]:
        if line.is_binary:
            return {line.label: line.answer != "reject"}
        if not line.has_choice:
            return {}
        chosen = line.accept or []
        return {question: chosen if self._takes_several else next(iter(chosen), None)}


def _decode(numbered: tuple[int, msgspec.Raw]) -> _Line:
    number, raw = numbered
    try:
        line = decode(_LINE, raw)
    except msgspec.ValidationError as error:
        raise InputError(f"record {number:,}: {error}. Export with `prodigy db-out`.") from None
    if line.input_hash is None:
        raise InputError(f'record {number:,} has no "_input_hash". Export with `prodigy db-out`.')
    return line


def _spans(line: _Line, label_set: str) -> dict[str, Any]:
    kept = [span for span in line.spans or () if span.get("answer", "accept") == "accept"]
    return {label_set: kept} if line.has_spans else {}


def _shared_options(lines: list[_Line]) -> list[dict[str, object]]:
    """The options, if every item offers the same. Otherwise the answers found are the classes."""
    offered = [{as_text(one.id): one.text for one in line.options or ()} for line in lines]
    if any(options != offered[0] for options in offered):
        return []
    names = {id_: text if isinstance(text, str) else None for id_, text in offered[0].items()}
    return [{"id": id_, "name": name} for id_, name in sorted(names.items(), key=str)]
