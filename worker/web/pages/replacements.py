"""What a draft would take the place of. Nothing is replaced until its user has confirmed it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from schemas.api import Preview
from tasks.jobs.removal import removable_predictions
from tasks.store.store import Store
from worker.web.pages.drafts import Draft


class Replacement(NamedTuple):
    """A project's labels, one labeler's in its source, or a model's earlier predictions."""

    kind: Literal["project", "labeler", "predictions"]
    id: str

    def __str__(self) -> str:
        """What the form must send back to confirm it."""
        return f"{self.kind}:{self.id}"


def replacements(store: Store, draft: Draft, previews: Iterable[Preview]) -> list[Replacement]:
    """Everything that sending the draft would replace."""
    in_source = {labeler for read in previews for labeler in read.replaced}
    found, predicted = [], set()
    if project := draft.project:
        predicted = set(removable_predictions(store, project.id))
        if not draft.adds_predictions:
            found.append(Replacement("project", project.id))
        elif project.run:
            in_source = store.runs.load(project.id).counts.labelers.keys() - predicted
    for file in draft.having("predictions"):
        if file.labeler in in_source:
            found.append(Replacement("labeler", file.labeler))
        elif file.labeler in predicted:
            found.append(Replacement("predictions", file.labeler))
    return found
