"""Who is best, and is the order real?"""

from dataclasses import replace

from labelscore.analysis.review.unreviewed import is_uneven
from labelscore.report.labelers import CROWD, ranking_table, standing_out
from labelscore.report.parts import Table
from worker.web.pages.tabs import default
from worker.web.pages.view import Context, View

_STANDING_OUT_SHOWN = 50


def ranking(view: View) -> Context:
    """Give the tested ranking. A crowd leads with who stands out, and is ranked on request."""
    if view.section != "matrices" or is_uneven(view.scored_run):
        return default.contents("ranking", view)
    result, page = view.result(), view.page()
    count = len(result.by_labeler)
    is_crowd = count > CROWD
    context: Context = {
        "count": count,
        "metrics": view.metric_menu,
        "standing_out": standing_out(result, _STANDING_OUT_SHOWN) if is_crowd else [],
        "download": view.download("ranking", metric=view.metric),
    }
    if is_crowd and not (view.query.everyone or view.query.intervals):
        return context
    context |= default.findings("ranking", view, {"metric": view.metric})
    if "found" not in context:
        return context
    # The overview's table takes the place of the analysis's, since it has the intervals too.
    table = ranking_table(view.result(intervals=True), context["found"], view.metric)
    parts = [part for part in context["parts"] if not isinstance(part, Table)]
    parts.append(replace(table, rows=page.of(table.rows)))
    return context | {"parts": parts, "page": page, "total": count}
