"""From a task to a document with one row."""

from collections import defaultdict
from typing import Any

from labelscore import limits
from labelscore.errors import InputError
from labelscore.labels.document import Document
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.documents import Span, Version
from labelscore.sources.label_studio.controls import Control, answers_in
from labelscore.sources.label_studio.positions import Text, whole_number
from labelscore.sources.label_studio.records import JobContext, Task, Value
from labelscore.sources.label_studio.versions import Chooser

EMPTY_SPAN = WarningKind(
    "empty_span", "Spans with no label or no length, which are left out: {count}, in {examples}."
)
RECOUNTED_SPAN = WarningKind(
    "recounted_span",
    "Spans whose positions counted an emoji as two characters or CRLF as one, and were moved "
    "onto the text that they quote: {count}, in {examples}.",
)
MISQUOTED_SPAN = WarningKind(
    "misquoted_span",
    "Spans that quote other text than the task has at their position, and are compared by "
    "position: {count}, in {examples}.",
)
NO_SPAN_TEXT = WarningKind(
    "no_span_text",
    "The label sets do not all label one text that the tasks hold, so spans are shown without "
    "their text and --trim changes nothing. Label sets: {examples}.",
)


class Converter:
    def __init__(self, controls: list[Control], chooser: Chooser) -> None:
        self._chooser = chooser
        scored = [one for one in controls if not one.why_skipped and not one.multiple]
        self._questions = {one.name: one for one in scored if one.type != "labels"}
        self._label_sets = {one.name: one for one in scored if one.type == "labels"}

    def document(self, id_: str, task: Task, warnings: Warnings) -> Document:
        texts = {name: _text(control, task.data) for name, control in self._label_sets.items()}
        spanned = {name: Text(text) for name, text in texts.items() if text}
        # A document has one text, which the positions of all its spans must refer to.
        different = set(texts.values())
        text = different.pop() if len(different) == 1 else None
        warnings.add(NO_SPAN_TEXT, bool(texts) and text is None, examples=texts)
        asked = next(iter(self._questions.values()), None)
        truth, labelers = self._chooser.choose(id_, task, warnings)
        return Document(
            id_,
            reviewer=self._version(id_, truth, spanned, warnings) if truth else None,
            labelers={
                labeler: self._version(id_, work, spanned, warnings)
                for labeler, work in labelers.items()
            },
            labeler_names={one: self._chooser.names.get(one, one) for one in labelers},
            text=text,
            rows=[_text(asked, task.data)] if asked else None,
        )

    def _version(
        self, id_: str, work: JobContext, texts: dict[str, Text], warnings: Warnings
    ) -> Version:
        answers: defaultdict[str, set[str]] = defaultdict(set)
        spans: defaultdict[str, list[Span]] = defaultdict(list)
        for item in work.result or ():
            if item.from_name in self._questions:
                answers[item.from_name].update(answers_in(item))
            elif item.from_name in self._label_sets and item.value:
                text = texts.get(item.from_name)
                spans[item.from_name] += _spans(id_, item.value, text, warnings)
        # Only a model can have several answers here. Together they are one wrong answer.
        return Version({name: [" + ".join(sorted(all_))] for name, all_ in answers.items()}, spans)


def _text(control: Control, data: dict[str, Any]) -> str | None:
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    if (evidence := control.evidence) is not None:
        # None fits where the data is only a link to the text.
        fitting = sorted(key for key in evidence if evidence[key] > 0)
        best = max(fitting, key=lambda key: (evidence[key], key == control.field), default=None)
        return None if best is None else texts.get(best)
    for key in (control.field, "text"):
        if key in texts:
            return texts[key]
    return max(texts.values(), key=len, default=None)


def _spans(id_: str, value: Value, text: Text | None, warnings: Warnings) -> list[Span]:
    start, end = whole_number(value.start) or 0, whole_number(value.end) or 0
    if not 0 <= start <= end <= limits.POSITION:
        raise InputError(f"a span goes from {value.start} to {value.end}. Correct or remove it.")
    if start == end or not value.labels:
        warnings.add(EMPTY_SPAN, examples=[id_])
        return []
    if text and isinstance(value.text, str) and value.text:
        located = text.locate(start, end, value.text)
        if located is None:
            warnings.add(MISQUOTED_SPAN, examples=[id_])
        elif located != (start, end):
            warnings.add(RECOUNTED_SPAN, examples=[id_])
            start, end = located
    return [(start, end, label) for label in value.labels]
