"""Which of a project's questions and label sets the keys of a version stand for."""

from collections.abc import Sequence
from typing import TypeVar

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.document import ONLY
from labelscore.labels.names import Names
from labelscore.models.header import Header, LabelSet, Question

T = TypeVar("T")


class Keys:
    """Keys labels by the header's ids, and leaves out questions that are not scored."""

    def __init__(self, header: Header) -> None:
        scored = [question for question in header.questions if question.section]
        # Labels that name no question are for the one with a matrix, if there is such a one.
        main = [question for question in scored if question.section == "matrices"] or scored
        label_sets = header.label_sets
        self.by_question = _KeyResolver("question", header.questions, scored, main)
        self.by_label_set = _KeyResolver("label set", label_sets, label_sets, label_sets)


class _KeyResolver:
    """Renames the keys of a version's answers, or of its spans, to the header's ids."""

    def __init__(
        self,
        kind: str,
        declared: Sequence[Question | LabelSet],
        scored: Sequence[Question | LabelSet],
        main: Sequence[Question | LabelSet],
    ) -> None:
        self._names = Names(kind, [one.id for one in declared], (one.name for one in declared))
        self._scored = {one.id for one in scored}
        self._main = sorted(one.id for one in main)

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
        if len(self._main) != 1:
            raise InputError(
                f"The file does not say which {self._names.kind} its labels are for, and the "
                f"project has {quote_some(self._main) or 'none'}. Use a file that does."
            )
        return self._main[0]
