"""Which of a project's questions and label sets the keys of a version stand for."""

from collections.abc import Sequence
from typing import TypeVar

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.document import ONLY
from labelscore.labels.names import Names
from labelscore.models.header import Header, LabelSet, Question

T = TypeVar("T")


class Keys:
    """Files labels under the header's ids, and leaves out those of skipped questions."""

    def __init__(self, header: Header) -> None:
        scored = [question for question in header.questions if not question.why_skipped]
        self.by_question = _Filing("question", header.questions, scored)
        self.by_label_set = _Filing("label set", header.label_sets, header.label_sets)


class _Filing:
    def __init__(
        self,
        kind: str,
        declared: Sequence[Question | LabelSet],
        scored: Sequence[Question | LabelSet],
    ) -> None:
        self._names = Names(kind, [one.id for one in declared], (one.name for one in declared))
        self._scored = {one.id for one in scored}

    def __call__(self, labels: dict[str, T]) -> dict[str, T]:
        if labels.keys() <= self._scored:
            return labels
        keys: dict[str, str] = {}
        for key in labels:
            id_ = self._only() if key == ONLY else self._names.ids[self._names.require(key)]
            if keys.setdefault(id_, key) != key:
                raise InputError(
                    f"{quote(keys[id_])} and {quote(key)} are the same {self._names.kind}. "
                    "Spell it one way."
                )
        return {id_: labels[key] for id_, key in keys.items() if id_ in self._scored}

    def _only(self) -> str:
        if len(self._scored) != 1:
            raise InputError(
                f"The file does not say which {self._names.kind} its labels are for, and the "
                f"project has {quote_some(sorted(self._scored)) or 'none'}. Use a file that does."
            )
        return next(iter(self._scored))
