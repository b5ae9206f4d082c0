"""Taking a labeler's predictions out of a project."""

from labelscore.errors import quote, quote_some
from tasks.jobs.context import Stopwatch
from tasks.jobs.new_run import RunMaker, newest
from tasks.store.changes import Change
from tasks.store.errors import NotFoundError
from tasks.store.new_runs import predictions_used
from tasks.store.store import Store


def removable_predictions(store: Store, project_id: str) -> list[str]:
    """The labelers whose predictions came in a file of their own, and so can be removed."""
    return sorted(predictions_used(newest(store.snapshots.of(project_id).submissions)))


def remove_predictions(store: Store, project_id: str, labeler: str) -> int | None:
    """Forget a labeler's predictions. A completed project gets a new run, whose id is given."""
    maker = RunMaker(store.labels, Stopwatch(), project_id)
    while True:
        snapshot = store.snapshots.of(project_id)
        if labeler not in (known := predictions_used(newest(snapshot.submissions))):
            raise NotFoundError(
                f"Project {quote(project_id)} has no predictions of {quote(labeler)}. It has "
                + (f"those of {quote_some(sorted(known))}." if known else "none.")
                + " Labels that are in the source itself cannot be removed."
            )
        run = None
        if snapshot.completion:
            others = [each for each in snapshot.submissions if each.labeler != labeler]
            run = maker.new_run(snapshot, snapshot.completion.options, others)
        if removed := store.changes.remove(project_id, labeler, Change(snapshot, run=run)):
            return removed.run_id
