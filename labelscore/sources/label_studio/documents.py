"""From a task to a document with one row."""

from collections import defaultdict
from typing import Any

from labelscore.labels.answer_sets import join_answers
from labelscore.labels.document import Absent, Document
from labelscore.labels.joining.placement import QuotingVersion
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.documents import Version
from labelscore.models.options import Options
from labelscore.sources.label_studio.controls import RATING_TYPES, Control, answers_in
from labelscore.sources.label_studio.records import Prediction, ResultItem, Submission, Task, Value
from labelscore.sources.label_studio.spans import SpanReader
from labelscore.sources.label_studio.versions import VersionChooser
from labelscore.sources.short_fields import short_fields
from labelscore.sources.span_shapes import as_confidence

UNPREDICTED_CONTROL = Decision(
    "unpredicted_control",
    "A model that never uses a control was not given it, and is not scored on it: {examples}.",
)


class TaskConverter:
    """Makes a document of each task."""

    def __init__(
        self,
        controls: list[Control],
        chooser: VersionChooser,
        options: Options,
        unpredicted: dict[str, set[str]],
    ) -> None:
        self._chooser = chooser
        self._options = options
        self._unpredicted = unpredicted
        self._fields = {one.field for one in controls}
        scored = [one for one in controls if not one.why_skipped]
        self._questions = {one.name: one for one in scored if one.type != "labels"}
        self._label_sets = {one.name: one for one in scored if one.type == "labels"}
        # A row shows the text of the first question, and of one with a matrix if there is one.
        self._first_question = min(
            self._questions.values(),
            key=lambda one: one.multiple or one.type in RATING_TYPES,
            default=None,
        )

    def document(self, id_: str, task: Task, warnings: Warnings) -> Document:
        """Convert a task to a document with one row. Its short data fields are the metadata."""
        fields = task.fields()
        texts = {name: _text(control, fields) for name, control in self._label_sets.items()}
        # A document has one text, which the positions of all its spans must refer to.
        different = set(texts.values())
        text = different.pop() if len(different) == 1 else None
        reader = SpanReader(id_, bool(text), self._options, warnings)
        rows = [_text(self._first_question, fields)] if self._first_question else None
        truth, labelers = self._chooser.choose(id_, task, warnings)
        others = {key: value for key, value in fields.items() if key not in self._fields}
        document = Document(
            id_,
            reviewer=self._version(truth, reader, texts) if truth else None,
            labelers={one: self._version(given, reader, texts) for one, given in labelers.items()},
            labeler_names={one: self._chooser.names.get(one, one) for one in labelers},
            text=text,
            rows=rows,
            meta=short_fields(others, *texts.values(), *rows or ()),
            models=[one for one, given in labelers.items() if isinstance(given, Prediction)],
        )
        self._leave_out_unpredicted(document, warnings)
        return document

    def _leave_out_unpredicted(self, document: Document, warnings: Warnings) -> None:
        for model in document.models:
            for name in self._unpredicted.get(model, ()):
                warnings.decide(UNPREDICTED_CONTROL, examples=[f"{model}: {name}"])
                if name in self._questions:
                    document.labelers[model].answers[name] = [Absent.NOT_GIVEN]
                else:
                    document.not_given.setdefault(name, []).append(model)

    def _version(
        self, submission: Submission, reader: SpanReader, texts: dict[str, str | None]
    ) -> Version:
        version = QuotingVersion()
        by_control: defaultdict[str, list[ResultItem]] = defaultdict(list)
        for item in submission.result or ():
            by_control[item.from_name or item.type.lower()].append(item)
        # A person's result keeps the score of the prediction that it started from.
        model = submission if isinstance(submission, Prediction) else None
        for name, items in by_control.items():
            if name in self._questions:
                version.answers[name] = [_answer(self._questions[name], items)]
                if model:
                    version.confidence[name] = [_confidence(items[0], model)]
            elif name in self._label_sets:
                regions = [item.value or Value() for item in items]
                origins = reader.add(version, name, regions, texts[name])
                if model:
                    version.span_confidence[name] = [
                        _confidence(items[at], model) for at in origins
                    ]
        if model:
            version.confidence = _known(version.confidence)
            version.span_confidence = _known(version.span_confidence)
        return version


def _answer(question: Control, items: list[ResultItem]) -> object:
    if question.type in RATING_TYPES:
        rating = getattr(items[-1].value, question.type, None)
        return rating if isinstance(rating, int | float | str) else None
    chosen = [answer for item in items for answer in answers_in(item)]
    if question.multiple:
        return join_answers(chosen)
    # Only a model can have several answers here. Together they are one wrong answer.
    return chosen[0] if len(chosen) == 1 else " + ".join(sorted(set(chosen)))


def _confidence(item: ResultItem, prediction: Prediction) -> float | None:
    """Return a result's own score, or else that of its whole prediction."""
    scores = map(as_confidence, (item.score, item.value and item.value.score, prediction.score))
    return next((score for score in scores if score is not None), None)


def _known(confidences: dict[str, list[float | None]]) -> dict[str, list[float | None]]:
    return {name: values for name, values in confidences.items() if set(values) - {None}}


def _text(control: Control, data: dict[str, Any]) -> str | None:
    """Find the text that a control labels, by what its spans quote or else by the fields' names."""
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
