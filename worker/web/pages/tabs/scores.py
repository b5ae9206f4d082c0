"""How good is it? The overview, one matrix and the documents."""

from labelscore.analysis.overview import remarks
from labelscore.errors import InputError, quote
from labelscore.report.orders import worst_classes, worst_documents
from labelscore.report.wording import most_confused
from worker.web.computations import from_labels
from worker.web.pages.paging import Search
from worker.web.pages.view import Context, View
from worker.web.runner import StillRunningError

_CLASSES_A_PAGE = 15
_REMARKS_PATIENCE_SECONDS = 0.5


def overview(view: View) -> Context:
    """The scores come at once. What is found unasked follows when it is ready."""
    result = view.result(intervals=view.query.intervals)
    try:
        unasked = from_labels(remarks, view.scored_run, view.filters)
        found = view.runner.result_soon(unasked, _REMARKS_PATIENCE_SECONDS)
    except StillRunningError:
        found = None
    except InputError:
        # An analysis that nobody asked for must not stand in the way of the scores.
        found = []
    return {
        "result": result,
        "metric": view.metric if view.section == "matrices" else None,
        "remarks": found,
        "download": view.download("download", intervals="true" if view.query.intervals else None),
    }


def matrix(view: View) -> Context:
    view = on_one_matrix(view)
    if not (matrices := view.result().matrices):
        raise InputError("This question has no confusion matrix. The overview has its scores.")
    shown, search = matrices[0], Search(view.query.search)
    pairs = most_confused(shown, len(shown.cells))
    return {
        "matrix": shown,
        "pairs": [one for one in pairs if search.finds(one.truth.name, one.predicted.name)],
        "classes": worst_classes(one for one in shown.per_class if search.finds(one.name)),
        "page": view.page(_CLASSES_A_PAGE),
        "download": view.download("download"),
    }


def documents(view: View) -> Context:
    search = Search(view.query.search)
    found = (one for one in view.result().by_document if search.finds(one.name, one.id))
    return {
        "documents": worst_documents(found),
        "page": view.page(),
        "download": view.download("download"),
    }


def on_one_matrix(view: View) -> View:
    """The view of only the matrix that the address names, whatever the filters say of matrices."""
    kind, _, id_ = (view.query.matrix or "").partition(":")
    if kind not in ("question", "label_set"):
        raise InputError(
            f"The matrix {quote(view.query.matrix)} is not question:ID or label_set:ID."
        )
    return view.filtered(**{"question": [], "label_set": [], kind: [id_]})
