"""What a draft would take the place of. Nothing is replaced until its user has confirmed it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from schemas.api import Preview
from tasks.jobs.batch_changes import find_batch, free_name
from tasks.jobs.removal import removable_predictions
from tasks.jobs.replaced_items import REPLACED_ITEMS
from tasks.store.store import Store
from worker.web.pages.drafts import Draft
from worker.web.pages.files import File


class Replacement(NamedTuple):
    """Something that a draft would replace: a project's labels, a labeler's, or predictions."""

    # A source that was not read may have a labeler of any name.
    kind: Literal["project", "batches", "batch", "labeler", "possible_labeler", "predictions"]
    id: str

    def __str__(self) -> str:
        """What the form must send back to confirm it."""
        return f"{self.kind}:{self.id}"


def replacements(store: Store, draft: Draft, previews: Mapping[File, Preview]) -> list[Replacement]:
    """Everything that sending the draft would replace."""
    sources = [read for file, read in previews.items() if file.role == "source"]
    in_source = {labeler for read in sources for labeler in read.replaced}
    found, predicted = [], set()
    if project := draft.project:
        predicted = set(removable_predictions(store, project.id))
        if draft.batch and not draft.form.get("replace_batches"):
            # Predictions that come with a batch replace only those for that batch.
            same = find_batch(store.snapshots.of(project.id), draft.batch)
            found += [Replacement("batch", same.name)] if same else []
            predicted = set()
        elif not draft.adds_predictions:
            has_batches = store.snapshots.of(project.id).batches
            found.append(Replacement("batches" if has_batches else "project", project.id))
        elif project.run:
            in_source = store.runs.load(project.id).counts.labelers.keys() - predicted
    for file in draft.having("predictions"):
        if file.labeler in in_source:
            found.append(Replacement("labeler", file.labeler))
        elif file.labeler in predicted:
            found.append(Replacement("predictions", file.labeler))
        elif any(read.unchecked for read in sources):
            found.append(Replacement("possible_labeler", file.labeler))
    return found


def batch_to_offer(store: Store, draft: Draft, previews: Mapping[File, Preview]) -> str | None:
    """A free name under which a source with none of the project's items could be added to it."""
    for file, read in previews.items():
        if not draft.batch and any(one.code == REPLACED_ITEMS.code for one in read.warnings):
            return free_name(store.snapshots.of(draft.project_id), file.name.stem)
    return None
