"""A first pass over the tasks, since an export declares neither its controls nor its people."""

from collections import Counter, defaultdict
from typing import Any

from labelscore.errors import InputError, quote
from labelscore.sources.label_studio.controls import (
    NOT_TEXT,
    PER_REGION,
    STRAY,
    Control,
    answers_in,
)
from labelscore.sources.label_studio.people import People, model_id
from labelscore.sources.label_studio.records import (
    Prediction,
    ResultItem,
    Task,
    Value,
    text_position,
)

# The spans of each label set whose quotations are looked up to find the text that it labels.
_SPANS_SAMPLED = 200


class Inventory:
    """What an export holds: its controls, its people, and how much of each kind of work."""

    def __init__(self, declared: dict[str, Control], people: People) -> None:
        self._declared = list(declared)
        self._controls = dict(declared)
        self._sampled: Counter[str] = Counter()
        self._used_by_people: set[str] = set()
        # For each model version: one of its predictions, and the controls that any of them uses.
        self._models: dict[str | int | None, tuple[Prediction, set[str]]] = {}
        self.people = people
        self.annotations = 0
        self.flagged_tasks = 0
        # The most annotations on one task: with two, one is scored against the other.
        self.most_annotations = 0
        self.predictions = 0
        self.prediction_ids = 0

    def add(self, task: Task) -> None:
        """Count a task's people and predictions, and learn what its results say of the controls."""
        fields = task.fields()
        annotations, predictions = task.submitted(), task.full_predictions()
        self.annotations += len(annotations)
        self.flagged_tasks += any(annotation.ground_truth for annotation in annotations)
        self.most_annotations = max(self.most_annotations, len(annotations))
        self.predictions += len(predictions)
        self.prediction_ids += len(task.predictions or ()) - len(predictions)
        for annotation in annotations:
            self.people.add(annotation)
            self._add_result(annotation.result or [], fields, by_person=True)
        for prediction in predictions:
            self._add_result(prediction.result or [], fields, by_person=False)
            _, used = self._models.setdefault(prediction.model_version, (prediction, set()))
            used.update(item.from_name or item.type.lower() for item in prediction.result or ())

    def controls(self) -> list[Control]:
        """List the controls in the configuration's order, and then the others by name."""
        found = sorted(self._controls.keys() - self._declared)
        return [self._controls[name] for name in self._declared + found]

    def skip_stray_controls(self) -> None:
        """Skip the controls that only predictions know of, unless people used none at all."""
        if self._used_by_people:
            for name in self._controls.keys() - self._declared - self._used_by_people:
                self._controls[name].problem = self._controls[name].problem or STRAY

    def unpredicted(self) -> dict[str, set[str]]:
        """Find, for each model that uses any control, the scored controls that it never uses."""
        used: defaultdict[str, set[str]] = defaultdict(set)
        people = self.people.names()
        for prediction, names in self._models.values():
            used[model_id(prediction, people)] |= names
        scored = {name for name, control in self._controls.items() if not control.why_skipped}
        return {model: scored - names for model, names in used.items() if names}

    def _add_result(
        self, result: list[ResultItem], data: dict[str, Any], *, by_person: bool
    ) -> None:
        answers: defaultdict[str, set[str]] = defaultdict(set)
        for item in result:
            control = self._control(item)
            if by_person:
                self._used_by_people.add(control.name)
            if control.why_skipped:
                continue
            value = item.value or Value()
            if control.type in ("choices", "taxonomy") and getattr(value, control.type) is None:
                raise InputError(
                    f'a result for {quote(control.name)} has no "{control.type}" in its "value". '
                    "Add the list, or leave the result out."
                )
            if control.type == "labels":
                # A region with no labels is left out when the task is read.
                if value.labels is not None:
                    self._add_span(control, item, value, data)
            elif _describes_region(item, value, result):
                control.problem = PER_REGION
            # A model that gives several answers where people give one is merely wrong.
            elif by_person:
                answers[control.name].update(answers_in(item))
                control.multiple |= len(answers[control.name]) > 1

    def _control(self, item: ResultItem) -> Control:
        type_ = item.type.lower()
        if not item.from_name and type_ in ("labels", "choices", "taxonomy"):
            raise InputError(f'a result of type "{type_}" has no "from_name". Name its control.')
        # A relation belongs to no control.
        name = item.from_name or type_
        if (control := self._controls.get(name)) is None:
            control = self._controls[name] = Control(name, type_, field=item.to_name)
        elif control.type != type_:
            first, control.type = sorted([control.type, type_])
            control.problem = f"Its results are both {quote(first)} and {quote(control.type)}."
        return control

    def _add_span(
        self, control: Control, item: ResultItem, value: Value, data: dict[str, Any]
    ) -> None:
        if isinstance(value.text, str) and None in (value.start, value.end):
            raise InputError(f'the span {quote(value.text)} needs a "start" and an "end".')
        start, end = text_position(value.start), text_position(value.end)
        if start is None or end is None or item.original_length is not None:
            control.problem = NOT_TEXT
        elif isinstance(value.text, str) and self._sampled[control.name] < _SPANS_SAMPLED:
            self._sampled[control.name] += 1
            control.evidence = control.evidence or Counter()
            # A quote often differs from its text in white space, and may spell out a line break.
            words = value.text.replace("\\n", " ").split()
            for key, text in data.items():
                if isinstance(text, str):
                    holds = all(word in text for word in words)
                    control.evidence[key] += (1 if holds else -1) + (text[start:end] == value.text)


def _describes_region(item: ResultItem, value: Value, result: list[ResultItem]) -> bool:
    if value.start is not None or value.x is not None or item.item_index is not None:
        return True
    return item.id is not None and any(
        other.id == item.id and other.type.lower().endswith("labels") for other in result
    )
