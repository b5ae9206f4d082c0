"""How is it counted? The project's options, which can be changed to score it again."""

from worker.web.pages.rescoring import option_fields
from worker.web.pages.view import Context, View


def options(view: View) -> Context:
    return {"fields": option_fields(view.store, view.scored_run, view.here)}
