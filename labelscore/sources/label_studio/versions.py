"""Which of a task's annotations and predictions count, and as whose.

Label Studio changes an annotation in place: it keeps its author, whoever corrects it. Only
Enterprise's review keeps what the author had submitted.
"""

from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from labelscore.labels.warnings import Decision, WarningKind, Warnings
from labelscore.models.options import Options
from labelscore.sources.label_studio.people import People, model_id
from labelscore.sources.label_studio.records import FIXED, Annotation, Submission, Task

CORRECTED_ANNOTATION = WarningKind(
    "corrected_annotation",
    "Annotations that somebody else corrected in place, so that the export no longer holds their "
    "labelers' work: {count}, of {examples}. Those labelers are scored on their other tasks.",
)
RESTORED_ANNOTATION = Decision(
    "restored_annotation",
    "Annotations that were fixed in review are scored as they were before the fix: {count}, of "
    "{examples}.",
    undo={"edited": "count"},
)
EDITED_ANNOTATION = Decision(
    "edited_annotation",
    "Annotations that a colleague edited, but not into the ground truth, stay their authors': "
    "{count}, of {examples}.",
    undo={"edited": "skip"},
)
REVIEWED_IN_PLACE = Decision(
    "reviewed_in_place",
    "Where the reviewer has no annotation, the one that they corrected or accepted is the ground "
    "truth: {count}, in {examples}.",
    undo={"edited": "count"},
)
SEVERAL_GROUND_TRUTHS = Decision(
    "several_ground_truths",
    "Of several annotations that are flagged as ground truth, the last updated is taken. Tasks: "
    "{count} ({examples}).",
)
EARLIER_VERSION = Decision(
    "earlier_version",
    "Annotations and predictions left out because the same labeler has a later one on that "
    "task: {count}, in {examples}.",
)


class ChosenVersions(NamedTuple):
    truth: Annotation | None
    labelers: dict[str, Submission]


class VersionChooser:
    """Takes the ground truth from the flag, or from the named reviewer if there is one."""

    def __init__(self, people: People, options: Options) -> None:
        self._people = people
        self._edited = options.edited
        self.reviewer = people.find(options.reviewer) if options.reviewer else None
        self.names = people.names()

    def choose(self, id_: str, task: Task, warnings: Warnings) -> ChosenVersions:
        """Choose a task's ground truth, and each other person's and model's latest submission."""
        annotations = sorted(task.submitted(), key=Submission.recency)
        truth = self._truth(id_, annotations, warnings)
        others = [one for one in annotations if one is not truth]
        truth = truth or self._reviewed_in_place(id_, annotations, warnings)
        predictions = sorted(task.full_predictions(), key=Submission.recency)
        people = {self._people.id_of(one): one for one in others}
        models = {model_id(one, self.names): one for one in predictions}
        earlier = len(others) + len(predictions) - len(people) - len(models)
        warnings.decide(EARLIER_VERSION, earlier, examples=[id_])
        labelers: dict[str, Submission] = {
            author: own
            for author in people
            if (own := self._own_work(author, people, truth, warnings))
        }
        return ChosenVersions(truth, labelers | models)

    def _truth(
        self, id_: str, annotations: list[Annotation], warnings: Warnings
    ) -> Annotation | None:
        if self.reviewer is not None:
            annotations = [one for one in annotations if self._people.id_of(one) == self.reviewer]
        flagged = [one for one in annotations if one.ground_truth]
        warnings.decide(SEVERAL_GROUND_TRUTHS, len(flagged) > 1, examples=[id_])
        candidates = flagged if self.reviewer is None else flagged or annotations
        return candidates[-1] if candidates else None

    def _reviewed_in_place(
        self, id_: str, annotations: list[Annotation], warnings: Warnings
    ) -> Annotation | None:
        """Find the last annotation that the named reviewer corrected or accepted."""
        if self.reviewer is None or self._edited == "count":
            return None
        reviewed = [one for one in annotations if self._people.reviewer_of(one) == self.reviewer]
        warnings.decide(REVIEWED_IN_PLACE, bool(reviewed), examples=[id_])
        return reviewed[-1] if reviewed else None

    def _own_work(
        self,
        author: str,
        people: dict[str, Annotation],
        truth: Annotation | None,
        warnings: Warnings,
    ) -> Annotation | None:
        """Return this author's annotation as it was before any correction, if that is known."""
        annotation = people[author]
        if self._edited == "count" or not annotation.was_changed():
            return annotation
        editor = self._people.reviewer_of(annotation)
        is_fixed = annotation.last_action == FIXED
        # A fix in review is somebody else's, even if the export does not say whose.
        if editor == author or (editor is None and not is_fixed):
            return annotation
        # In Enterprise, which records actions, teams also edit each other's annotations.
        is_correction = (
            annotation.last_action is None
            or editor == self.reviewer
            or (is_fixed and editor not in people)
            or (truth is not None and _labels(annotation) == _labels(truth))
        )
        if not is_correction and self._edited != "skip":
            warnings.decide(EDITED_ANNOTATION, examples=[author])
            return annotation
        if (submitted := annotation.result_before_fix()) is not None:
            warnings.decide(RESTORED_ANNOTATION, examples=[author])
            return replace(annotation, result=submitted)
        warnings.add(CORRECTED_ANNOTATION, examples=[author])
        return None


def _labels(annotation: Annotation) -> set[tuple[str | None, bytes]]:
    """Reduce an annotation to its labels, without the order and the ids of its results."""
    return {(item.from_name, json.encode(item.value)) for item in annotation.result or ()}
