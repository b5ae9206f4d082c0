"""A result as one HTML file that needs nothing else: the page's overview, without its controls."""

from labelscore.models.results import Result
from worker.web.pages import templating


def render(result: Result) -> str:
    return templating.render("report.html", result=result, here=None)
