"""Taking a labeler's predictions out of a project."""

from labelscore.errors import quote, quote_some
from tasks.jobs.context import Stopwatch
from tasks.jobs.counting import Counter, Reading, newest, used_of
from tasks.store.changes import Change
from tasks.store.errors import NotFoundError
from tasks.store.store import Store


def remove_predictions(store: Store, project_id: str, labeler: str) -> int | None:
    """Score the stored labels again without them. The new run, if the project is completed."""
    counter = Counter(store.labels, Stopwatch())
    while True:
        snapshot = store.snapshots.of(project_id)
        if labeler not in (known := used_of(newest(snapshot.submissions))):
            raise NotFoundError(
                f"Project {quote(project_id)} has no predictions of {quote(labeler)}. It has "
                + (f"those of {quote_some(sorted(known))}." if known else "none.")
                + " Labels that are in the source itself cannot be removed."
            )
        run = None
        if snapshot.completion and snapshot.copy:
            others = [
                submission for submission in snapshot.submissions if submission.labeler != labeler
            ]
            options = snapshot.completion.options
            run = counter.new_run(Reading(snapshot.copy), options, others, job_id=None)
        if removed := store.changes.remove(project_id, labeler, Change(snapshot, run=run)):
            return removed.run_id
