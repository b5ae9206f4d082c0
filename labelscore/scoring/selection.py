"""What a set of filters selects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Mask
from labelscore.labels.names import Names
from labelscore.models.header import Skipped
from labelscore.models.results import Filters
from labelscore.scoring.counts import Counts
from labelscore.scoring.metadata import Conditions, MetadataFields
from labelscore.scoring.targets import Target

# Counts only the items that meet some conditions, and says which documents have any.
Recount = Callable[[Conditions], tuple[Counts, Mask]]


@dataclass(frozen=True)
class Selection:
    """The part of a run that some filters keep."""

    # The filters with every value as an id.
    filters: Filters
    # The run's counts or, under `where`, those of the items that it keeps, with the same codes.
    counts: Counts
    where: Conditions
    # By code in the counts.
    documents: Mask
    labelers: Mask
    versions: Mask
    # The indexes of all the selected targets.
    targets: list[int]
    # The targets that verdicts are about: those with a matrix, or else those of one other kind.
    matrices: list[int]

    @property
    def names_targets(self) -> bool:
        """Whether the filters name questions or label sets."""
        return bool(self.filters.question or self.filters.label_set)


class Selector:
    """Knows the names that a run's filters can hold, and turns filters into a selection."""

    def __init__(
        self, counts: Counts, targets: list[Target], skipped: Sequence[Skipped], recount: Recount
    ) -> None:
        self._counts = counts
        self._skipped = skipped
        self._recount = recount
        self._targets = {
            at: target for at, target in enumerate(targets) if not counts.matrices[at].fault
        }
        self.documents = Names("document", counts.documents, counts.names)
        self.labelers = Names("labeler", list(counts.labelers), counts.labelers.values())
        self.questions = self._names_of("question", "scored question")
        self.label_sets = self._names_of("label_set", "label set")
        self.fields = MetadataFields(counts.fields)

    def select(self, filters: Filters) -> Selection:
        """Apply the filters. An unknown value is an error. Only `where` loads labels."""
        documents, document_ids = _choose(self.documents, filters.document)
        labelers, labeler_ids = _choose(self.labelers, filters.labeler)
        self._refuse_skipped(filters.question)
        _, question_ids = _choose(self.questions, filters.question)
        _, label_set_ids = _choose(self.label_sets, filters.label_set)
        named = {"question": question_ids, "label_set": label_set_ids}
        targets = {
            index: target
            for index, target in self._targets.items()
            if target.id in named[target.kind] or not (question_ids or label_set_ids)
        }
        # The headline's targets come first.
        leading = next((target.section for target in targets.values()), None)

        counts, where = self._counts, self.fields.conditions(filters.where)
        if where:
            counts, have_items = self._recount(where)
            documents &= have_items
        texts = [f"{name}={value}" for name, values in where for value in values]
        return Selection(
            filters=Filters(document=document_ids, labeler=labeler_ids, where=texts, **named),
            counts=counts,
            where=where,
            documents=documents,
            labelers=labelers,
            versions=documents[counts.version_document] & labelers[counts.version_labeler],
            targets=list(targets),
            matrices=[index for index, target in targets.items() if target.section == leading],
        )

    def _names_of(self, kind: str, title: str) -> Names:
        targets = [target for target in self._targets.values() if target.kind == kind]
        return Names(title, [target.id for target in targets], (target.name for target in targets))

    def _refuse_skipped(self, questions: list[str]) -> None:
        for value, skipped in product(questions, self._skipped):
            if value in (skipped.id, skipped.name) and self.questions.find(value) is None:
                raise InputError(f"The question {quote(value)} is not scored. {skipped.reason}")


def _choose(names: Names, values: list[str]) -> tuple[Mask, list[str]]:
    if not values:
        return np.ones(len(names.ids), np.bool_), []
    chosen = list(dict.fromkeys(map(names.require, values)))
    mask = np.zeros(len(names.ids), np.bool_)
    mask[chosen] = True
    return mask, [names.ids[index] for index in chosen]
