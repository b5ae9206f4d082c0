"""What changed? A project's runs, and the one that is shown against the one before it."""

from contextlib import suppress
from itertools import pairwise

from labelscore.analysis.changes import changes_between
from labelscore.report.runs import change_parts, difference
from schemas.jobs import RunSummary
from tasks.store.errors import NotFoundError
from worker.web.computations import from_labels
from worker.web.pages.view import Context, View
from worker.web.threads import loading_threads

_CAUSES = {
    "project.completed": "The project's labels",
    "project.corrected": "Ground truth only",
    "rescore.requested": "Options",
}


def runs(view: View) -> Context:
    """Gather a page of the project's runs, and what changed in the one that is shown."""
    stored, project_id, page = view.store.runs, view.scored_run.project.id, view.page()
    changes = None
    if before := loading_threads.run(stored.before, view.scored_run):
        computation = from_labels(changes_between, before, view.scored_run, view.filters)
        changes = change_parts(view.runner.result_soon(computation))
    # Each run is set against the one before it, so one more is needed than is shown.
    listed = stored.page(project_id, page.size + 1, page.offset)
    return {
        "changes": changes,
        "earlier": before and before.run,
        "runs": listed[: page.size],
        "differences": _differences(view, listed),
        "causes": {run.id: _cause(view, run) for run in listed},
        "total": stored.count(project_id),
        "page": page,
        "download": view.download("runs"),
    }


def _cause(view: View, run: RunSummary) -> str:
    """Say whose labels a run's job brought. That is not known once the job has been pruned."""
    with suppress(NotFoundError):
        if run.job_id is not None:
            job = view.store.jobs.summary(run.job_id)
            return f"Labeler: {job.labeler}" if job.labeler else _CAUSES.get(job.type or "", "")
    return ""


def _differences(view: View, runs: list[RunSummary]) -> dict[int, str | None]:
    """Find how far each run's main score moved, or None where the two are of different things."""
    coverages = view.store.labelers.coverages([run.id for run in runs])
    differences: dict[int, str | None] = {}
    for run, before in pairwise(runs):
        new, old = run.main_score, before.main_score
        # The supported F1 is called F1 where the two are equal.
        scores = {
            (one.metric.removeprefix("supported_"), one.question, each.options.positive)
            for one, each in ((new, run), (old, before))
        }
        # Only the labels show whether two equal shares are of the same items.
        is_whole = set(coverages[run.id].values()) <= {1}
        is_comparable = len(scores) == 1 and is_whole and coverages[run.id] == coverages[before.id]
        differences[run.id] = (
            difference(new.metric, old.value, new.value) if is_comparable else None
        )
    return differences
