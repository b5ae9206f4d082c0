"""How is it counted? The options of the newest run, which can be changed to score it again."""

from worker.web.pages.rescoring import option_fields
from worker.web.pages.view import Context, View


def options(view: View) -> Context:
    newest = view.store.projects.get(view.scored_run.project.id).run or view.scored_run.run
    has_spans = any(axis.kind == "label_set" for axis in view.scored_run.axes)
    return {"fields": option_fields(newest.options, view.here, has_spans=has_spans)}
