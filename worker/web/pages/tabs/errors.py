"""What went wrong? All the errors, and the items behind one cell or one kind of error."""

from labelscore.analysis.catalog.errors import ErrorsParameters
from worker.web.pages.tabs.scores import on_one_matrix
from worker.web.pages.view import Context, View

_ITEMS_A_PAGE = 25


def errors(view: View) -> Context:
    query, page = view.query, view.page(_ITEMS_A_PAGE)
    chosen = {"truth": query.truth, "predicted": query.predicted, "kind": query.error}
    asked = ErrorsParameters.model_validate(chosen | {"limit": page.size, "offset": page.offset})
    return {
        "errors": view.analyse("errors", asked),
        "page": page,
        "download": view.download("errors", **chosen),
    }


def items(view: View) -> Context:
    return errors(view if view.query.matrix is None else on_one_matrix(view))
