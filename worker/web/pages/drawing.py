"""A report's parts on the page: the library draws them, and the page adds its links and buttons."""

from collections.abc import Iterable, Mapping
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from labelscore.report import html
from labelscore.report.parts import Link, Part, Report
from worker.web.pages import controls
from worker.web.pages.address import Address


@pass_context
def draw(context: Context, parts: Iterable[Part]) -> Markup:
    """Draw parts as HTML, with all their text escaped. Links start from the template's `here`."""

    def button(options: Mapping[str, Any]) -> str:
        if not context.get("may_write"):
            return ""
        macros: Any = context.environment.get_template("parts/warnings.html").module
        return Markup(macros.rescore_button(context["project"].id, options))

    here = context.get("here", Address(""))
    percentages = here.get("cells") == "percentages"
    added = html.Controls(lambda link: str(_address(here, link)), button, percentages)
    report = Report("", list(parts)).reworded(controls.in_report)
    return Markup(html.for_page(report, added))


def _address(here: Address, link: Link) -> Address:
    if not link.view:
        return here.but(**link.parameters)
    address = here.tab(None if link.view == "overview" else link.view, **link.parameters)
    if added := link.parameters.get("where"):
        # A slice narrows the slices of other fields that are already chosen.
        field = added.partition("=")[0]
        kept = [one for one in here.all("where") if one.partition("=")[0] != field]
        return address.but(where=[*kept, added])
    return address
