"""A result as one HTML file that needs nothing else: the page's overview, without its controls."""

from labelscore.models.results import Result
from worker.web.pages import templating
from worker.web.pages.naming import with_distinct_names


def render(result: Result) -> str:
    """The report. It has no script, no link and no item's text."""
    return templating.render("report.html", result=with_distinct_names(result))
