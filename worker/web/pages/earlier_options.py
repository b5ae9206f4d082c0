"""The options that a project's files were last read with, which corrected files start from."""

from contextlib import suppress
from typing import Any

from labelscore.models.options import Options
from tasks.jobs.new_run import newest
from tasks.jobs.options import FOR_ONE_RUN
from tasks.store.errors import NotFoundError
from tasks.store.store import Store

# These describe one event. The project keeps its name by itself.
_NOT_KEPT = {"name", "version", "batch", "replace_batches"}
_JOBS_SEARCHED = 50


def project_options(store: Store, project_id: str) -> dict[str, Any]:
    """The options that a project has, or that came with the labels which it failed to score."""
    if completion := store.snapshots.of(project_id).completion:
        return _chosen(completion.options)
    jobs = store.jobs.page(project_id=project_id, limit=_JOBS_SEARCHED)
    last = next((job for job in jobs if job.type == "project.completed"), None)
    return _event_options(store, last.id, "project.completed") if last else {}


def model_options(store: Store, project_id: str) -> dict[str, dict[str, Any]]:
    """The options that came with each model's current predictions."""
    found = {}
    for labeler, submission in newest(store.snapshots.of(project_id).submissions).items():
        if submission.has_labels:
            # Only the event says how its file was read, such as which column had the answers.
            sent = _event_options(store, submission.order.job_id, "agent.finished")
            both = sent | _chosen(submission.options)
            found[labeler] = {name: both[name] for name in both if name not in FOR_ONE_RUN}
    return found


def _event_options(store: Store, job_id: int, type_: str) -> dict[str, Any]:
    # The job may have been pruned.
    with suppress(NotFoundError):
        job = store.jobs.get(job_id)
        if job.type == type_ and job.kind != "bad_event" and isinstance(job.event, dict):
            return _chosen(Options.model_validate(job.event.get("options", {})))
    return {}


def _chosen(options: Options) -> dict[str, Any]:
    return options.model_dump(exclude_defaults=True, exclude=_NOT_KEPT)
