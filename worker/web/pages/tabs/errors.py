"""What went wrong? All the errors, and the items behind one cell or one kind of error."""

from dataclasses import replace

from labelscore.report.parts import Examples
from worker.web.pages.tabs import default
from worker.web.pages.tabs.scores import on_one_matrix
from worker.web.pages.view import Context, View


def errors(view: View) -> Context:
    """Give one page of the report on errors."""
    chosen = {
        "truth": view.query.truth,
        "predicted": view.query.predicted,
        "kind": view.query.error,
    }
    return default.findings("errors", view, chosen)


def items(view: View) -> Context:
    """Give only that report's items, for the drawer, whose heading says what they are."""
    context = errors(view if view.query.matrix is None else on_one_matrix(view))
    lists = [part for part in context.get("parts", []) if isinstance(part, Examples)]
    return context | {"parts": [one._replace(table=replace(one.table, title="")) for one in lists]}
