"""Which of a task's annotations and predictions count, and as whose."""

from collections.abc import Iterable
from typing import NamedTuple

from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.sources.label_studio.people import People, model_id
from labelscore.sources.label_studio.records import Annotation, Submission, Task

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


class ChosenVersions(NamedTuple):
    truth: Annotation | None
    labelers: dict[str, Submission]


class VersionChooser:
    """Takes the ground truth from the flag, or from the named reviewer if there is one."""

    def __init__(self, people: People, reviewer: str | None) -> None:
        self._people = people
        self.reviewer = people.find(reviewer) if reviewer else None
        self.names = people.names()

    def choose(self, id_: str, task: Task, warnings: Warnings) -> ChosenVersions:
        """A task's ground truth, and the latest submission of each other person and model."""
        annotations = sorted(task.submitted(), key=Submission.recency)
        truth = self._truth(id_, annotations, warnings)
        submissions: list[tuple[str, Submission]] = [
            (self._people.id_of(one), one) for one in annotations if one is not truth
        ]
        predictions = sorted(task.full_predictions(), key=Submission.recency)
        submissions += [(model_id(one, self.names), one) for one in predictions]
        latest = dict(submissions)
        warnings.add(EARLIER_VERSION, len(submissions) - len(latest), examples=[id_])
        fixed = list(_fixed_in_review(latest))
        warnings.add(FIXED_IN_REVIEW, len(fixed), examples=fixed)
        return ChosenVersions(truth, latest)

    def _truth(
        self, id_: str, annotations: list[Annotation], warnings: Warnings
    ) -> Annotation | None:
        if self.reviewer is not None:
            annotations = [one for one in annotations if self._people.id_of(one) == self.reviewer]
        flagged = [one for one in annotations if one.ground_truth]
        warnings.add(SEVERAL_GROUND_TRUTHS, len(flagged) > 1, examples=[id_])
        candidates = flagged if self.reviewer is None else flagged or annotations
        return candidates[-1] if candidates else None


def _fixed_in_review(submissions: dict[str, Submission]) -> Iterable[str]:
    for labeler, submission in submissions.items():
        if isinstance(submission, Annotation) and submission.last_action == "fixed_and_accepted":
            yield labeler
