"""Taking a labeler's predictions, or a batch, out of a project."""

from dataclasses import replace

from labelscore.errors import InputError, quote, quote_some
from tasks.jobs.batch_changes import find_batch, labels_of, source_with
from tasks.jobs.context import Stopwatch
from tasks.jobs.new_run import RunMaker, SourceLabels, newest
from tasks.store.changes import Change
from tasks.store.errors import NotFoundError
from tasks.store.new_runs import predictions_used
from tasks.store.snapshots import ProjectSnapshot
from tasks.store.store import Store


def removable_predictions(store: Store, project_id: str) -> list[str]:
    """The labelers whose predictions came in a file of their own, and so can be removed."""
    return sorted(_with_predictions(store.snapshots.of(project_id)))


def remove_predictions(store: Store, project_id: str, labeler: str) -> int | None:
    """Forget a labeler's predictions. A completed project gets a new run, whose id is given."""
    maker = RunMaker(store.labels, Stopwatch(), project_id)
    while True:
        snapshot = store.snapshots.of(project_id)
        if labeler not in (known := _with_predictions(snapshot)):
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


def remove_batch(store: Store, project_id: str, name: str) -> int | None:
    """Take a batch, with the predictions for it, out of a project. Gives the new run's id."""
    maker = RunMaker(store.labels, Stopwatch(), project_id)
    while True:
        snapshot = store.snapshots.of(project_id)
        names = [one.name for one in snapshot.batches]
        if not (snapshot.completion and names and (batch := find_batch(snapshot, name))):
            raise NotFoundError(
                f"Project {quote(project_id)} has no batch {quote(name)}. "
                + (f"It has {quote_some(names)}." if names else "It has none.")
            )
        if not (others := [one for one in snapshot.batches if one != batch]):
            raise InputError(
                f"{quote(batch.name)} is the only batch of project {quote(project_id)}. Send "
                "another in its place, or delete the project."
            )
        source = SourceLabels(source_with(store.labels, others, labels_of(snapshot)))
        latest = max((one.completion for one in others), key=lambda one: one.order)
        # It keeps its date, or an earlier reopening would seem to hold again.
        order = snapshot.completion.order._replace(job_id=latest.order.job_id)
        completion = latest._replace(order=order, options=snapshot.completion.options)
        without = replace(snapshot, batches=others)
        run = maker.new_run(without, completion.options, snapshot.submissions, source)
        change = Change(snapshot, run=run, completion=completion, batches=others)
        if removed := store.changes.remove_batch(project_id, change):
            return removed.run_id


def _with_predictions(snapshot: ProjectSnapshot) -> set[str]:
    """The labelers who have predictions for the whole project, or for any batch."""
    return {
        labeler
        for batch in {one.batch for one in snapshot.submissions}
        for labeler in predictions_used(newest(s for s in snapshot.submissions if s.batch == batch))
    }
