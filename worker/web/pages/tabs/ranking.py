"""Who is best, and is the order real?"""

from labelscore.analysis.verdicts.ranking import rank
from labelscore.report.labelers import CROWD
from worker.web.pages.tabs import default
from worker.web.pages.view import Context, View


def ranking(view: View) -> Context:
    """A crowd leads with those who stand out, and is ranked only on request."""
    if view.section != "matrices":
        return default.contents("ranking", view)
    result, tested = view.result(), None
    if len(result.by_labeler) <= CROWD or view.query.everyone or view.query.intervals:
        tested = view.compute(rank, view.filters, metric=view.metric)
        result = view.result(intervals=True)
    return {
        "result": result,
        "ranking": tested,
        "page": view.page(),
        "download": view.download("ranking", metric=view.metric),
    }
