"""What a set of filters selects."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Mask
from labelscore.labels.names import Names
from labelscore.models.header import Skipped
from labelscore.models.results import Filters
from labelscore.scoring.axes import Axis
from labelscore.scoring.counts import Counts


@dataclass(frozen=True)
class Selection:
    # The filters with every value as an id.
    filters: Filters
    # By code in the counts.
    documents: Mask
    labelers: Mask
    versions: Mask
    # Indexes of axes.
    matrices: list[int]


class Selector:
    def __init__(self, counts: Counts, axes: list[Axis], skipped: Sequence[Skipped] = ()) -> None:
        self._skipped = skipped
        self._counts = counts
        self._axes = axes
        self.documents = Names("document", counts.documents, counts.names)
        self.labelers = Names("labeler", list(counts.labelers), counts.labelers.values())
        questions = [axis for axis in axes if axis.kind == "question"]
        self.questions = _names_of("scored question", questions)
        self.label_sets = _names_of("label set", axes[len(questions) :])

    def select(self, filters: Filters) -> Selection:
        documents, document_ids = _choose(self.documents, filters.document)
        labelers, labeler_ids = _choose(self.labelers, filters.labeler)
        self._refuse_skipped(filters.question)
        _, question_ids = _choose(self.questions, filters.question)
        _, label_set_ids = _choose(self.label_sets, filters.label_set)
        named = {"question": question_ids, "label_set": label_set_ids}
        counts = self._counts
        return Selection(
            filters=Filters(document=document_ids, labeler=labeler_ids, **named),
            documents=documents,
            labelers=labelers,
            versions=documents[counts.version_document] & labelers[counts.version_labeler],
            matrices=[
                index
                for index, axis in enumerate(self._axes)
                if axis.id in named[axis.kind] or not (question_ids or label_set_ids)
            ],
        )

    def _refuse_skipped(self, questions: list[str]) -> None:
        for value, skipped in product(questions, self._skipped):
            if value in (skipped.id, skipped.name) and self.questions.find(value) is None:
                raise InputError(f"The question {quote(value)} is not scored. {skipped.reason}")


def _names_of(kind: str, axes: list[Axis]) -> Names:
    return Names(kind, [axis.id for axis in axes], (axis.name for axis in axes))


def _choose(names: Names, values: list[str]) -> tuple[Mask, list[str]]:
    chosen = list(dict.fromkeys(map(names.require, values)))
    mask = np.full(len(names.ids), not values)
    mask[chosen] = True
    return mask, [names.ids[index] for index in chosen]
