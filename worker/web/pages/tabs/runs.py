"""What changed? A project's runs, and the one that is shown against the one before it."""

from labelscore.analysis.changes import changes_between
from worker.web.computations import from_labels
from worker.web.pages.view import Context, View
from worker.web.threads import loading_threads


def runs(view: View) -> Context:
    stored, project_id, page = view.store.runs, view.scored_run.project.id, view.page()
    changes = earlier = None
    if before := loading_threads.run(stored.before, view.scored_run):
        computation = from_labels(changes_between, before, view.scored_run, view.filters)
        changes = view.runner.result_soon(computation)
        earlier = stored.summary(project_id, before.run.id)
    return {
        "changes": changes,
        "earlier": earlier,
        # Each run is set against the one before it, so one more is needed than is shown.
        "runs": stored.page(project_id, page.size + 1, page.offset),
        "total": stored.count(project_id),
        "page": page,
        "download": view.download("runs"),
    }
