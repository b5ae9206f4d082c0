"""The page that any analysis has without code of its own: a form, and its report."""

from collections.abc import Iterator
from typing import Any

from labelscore.analysis import catalog
from labelscore.analysis.definition import Analysis
from labelscore.errors import InputError
from labelscore.report.parts import Bullets, Examples, Paragraph, Part, Report
from worker.web.pages.filter_menus import choices
from worker.web.pages.form_fields import form_fields, values_for
from worker.web.pages.view import Context, View

_ITEMS_A_PAGE = 25
_PAGING = ("limit", "offset")


def contents(name: str, view: View) -> Context:
    """The form, and the report unless the form lacks a value or has a bad one."""
    analysis = catalog.load(name)
    model, labelers = analysis.parameters, choices(view.scored_run, "labeler")
    here = view.here.without(_PAGING).but(metric=view.metric)
    # Where only one labeler is selected, there is no need to ask which one is meant.
    if len(selected := view.filters.labeler or list(labelers)) == 1:
        for field in analysis.labeler_parameters:
            if model.model_fields[field].is_required() and not here.get(field):
                here = here.but(**{field: selected})
    if names_its_labeler(analysis):
        view = view.filtered(labeler=[])
    menus = dict.fromkeys(analysis.labeler_parameters, labelers)
    menus["by"] = {field.name: field.name for field in view.scored_run.metadata_fields}
    hidden = _PAGING if view.scored_run.has_reviewer else (*_PAGING, "with_reviewer")
    names = [field for field in model.model_fields if field not in hidden]
    fields = form_fields(model, names, here, menus)
    missing = [field for field in fields if field.is_required and not field.values]
    form = {"template": "analysis", "summary": catalog.summary(name), "fields": fields}
    found = {} if missing else findings(name, view, values_for(model, here))
    return form | {"missing": missing} | found


def names_its_labeler(analysis: Analysis[Any, Any]) -> bool:
    """Whether a parameter says whom the analysis is about, so that the labeler filter does not."""
    return bool({"labeler", *analysis.arguments} & {*analysis.labeler_parameters})


def findings(name: str, view: View, values: dict[str, Any]) -> Context:
    """One page of an analysis's report and its download, or the `problem` with what was asked."""
    analysis, page = catalog.load(name), view.page(_ITEMS_A_PAGE)
    paging = {"limit": page.size, "offset": page.offset}
    paging = {
        field: paging[field] for field in _PAGING if field in analysis.parameters.model_fields
    }
    try:
        asked = analysis.parse(values | paging)
        named = analysis.labelers_named(asked)
        found = view.with_versions(named).analyse(name, asked)
    except InputError as error:
        return {"problem": str(error)}
    report = analysis.report(found)
    return {
        "found": found,
        "parts": list(_without_the_frames_warnings(report, view)),
        "has_failed": analysis.failed(found),
        "has_next_page": "offset" in paging
        and any(isinstance(part, Examples) and part.next_offset for part in report.parts),
        "download": view.download(name, **values),
    }


def _without_the_frames_warnings(report: Report, view: View) -> Iterator[Part]:
    """Warnings that change the conclusion already stand above every tab."""
    warnings = view.scored_run.counts.warnings.for_result()
    shown = {warning.message for warning in warnings if warning.changes_conclusion}
    for part in report.parts:
        if isinstance(part, Bullets):
            yield part._replace(lines=[line for line in part.lines if line not in shown])
        elif not (isinstance(part, Paragraph) and part.text in shown):
            yield part
