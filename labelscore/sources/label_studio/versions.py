"""Which of a task's annotations and predictions count, and as whose."""

from collections.abc import Iterable
from typing import NamedTuple

from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.sources.label_studio.people import People, model_id
from labelscore.sources.label_studio.records import Annotation, JobContext, Task

SEVERAL_GROUND_TRUTHS = WarningKind(
    "several_ground_truths",
    "Tasks with more than one annotation flagged as ground truth, where the last updated is "
    "taken: {count} ({examples}).",
)
EARLIER_VERSION = WarningKind(
    "earlier_version",
    "Annotations and predictions left out because the same labeler has a later one on that "
    "task: {count}, in {examples}.",
)
FIXED_IN_REVIEW = WarningKind(
    "fixed_in_review",
    "Annotations that were fixed in review and are scored as fixed, which flatters their "
    "labelers: {count}, of {examples}.",
)


class Chosen(NamedTuple):
    truth: Annotation | None
    labelers: dict[str, JobContext]


class Chooser:
    def __init__(self, people: People, reviewer: str | None) -> None:
        self._people = people
        self._reviewer = people.find(reviewer) if reviewer else None
        self.names = people.names()

    def choose(self, id_: str, task: Task, warnings: Warnings) -> Chosen:
        annotations = sorted(task.submitted(), key=JobContext.recency)
        truth = self._truth(id_, annotations, warnings)
        works: list[tuple[str, JobContext]] = [
            (self._people.id_of(one), one) for one in annotations if one is not truth
        ]
        predictions = sorted(task.full_predictions(), key=JobContext.recency)
        works += [(model_id(one, self.names), one) for one in predictions]
        latest = dict(works)
        warnings.add(EARLIER_VERSION, len(works) - len(latest), examples=[id_])
        fixed = list(_fixed_in_review(latest))
        warnings.add(FIXED_IN_REVIEW, len(fixed), examples=fixed)
        return Chosen(truth, latest)

    def _truth(
        self, id_: str, annotations: list[Annotation], warnings: Warnings
    ) -> Annotation | None:
        if self._reviewer is not None:
            annotations = [one for one in annotations if self._people.id_of(one) == self._reviewer]
        flagged = [one for one in annotations if one.ground_truth]
        warnings.add(SEVERAL_GROUND_TRUTHS, len(flagged) > 1, examples=[id_])
        candidates = flagged if self._reviewer is None else flagged or annotations
        return candidates[-1] if candidates else None


def _fixed_in_review(works: dict[str, JobContext]) -> Iterable[str]:
    for labeler, work in works.items():
        if isinstance(work, Annotation) and work.last_action == "fixed_and_accepted":
            yield labeler
