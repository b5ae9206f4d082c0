"""The page that any analysis has without code of its own: a form, and its report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from labelscore.analysis import catalog
from labelscore.analysis.definition import Analysis
from labelscore.errors import InputError
from labelscore.report.parts import Bullets, Examples, Paragraph, Part, Plot, Report, Table
from labelscore.report.pictures import has_picture
from worker.web.pages.filter_menus import choices
from worker.web.pages.form_fields import FormField, form_fields, place_problem, values_for
from worker.web.pages.view import Context, View

_ITEMS_A_PAGE = 25
_PAGING = ("limit", "offset")


def contents(name: str, view: View) -> Context:
    """Show the analysis's form, and its report unless a value is missing or wrong."""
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
    if "metric" in model.model_fields:
        menus["metric"] = view.metric_menu
    hidden = _PAGING if view.scored_run.has_reviewer else (*_PAGING, "with_reviewer")
    names = [field for field in model.model_fields if field not in hidden]
    fields = [
        replace(field, unset="Main score") if field.name == "metric" else field
        for field in form_fields(model, names, here, menus)
    ]
    missing = [field for field in fields if field.is_required and not field.values]
    context = {"template": "analysis", "summary": catalog.summary(name), "missing": missing}
    if missing or any(field.problem for field in fields):
        return context | {"fields": fields}
    return context | findings(name, view, values_for(model, here), fields)


def names_its_labeler(analysis: Analysis[Any, Any]) -> bool:
    """Tell whether a parameter, and not the labeler filter, says whom the analysis is about."""
    return bool({"labeler", *analysis.arguments} & {*analysis.labeler_parameters})


def findings(
    name: str, view: View, values: dict[str, Any], fields: Sequence[FormField] = ()
) -> Context:
    """Run an analysis for one page of its report. If it refuses, the form's `fields` say why."""
    analysis, page = catalog.load(name), view.page(_ITEMS_A_PAGE)
    is_paged = "offset" in analysis.parameters.model_fields
    paging = {"limit": page.size, "offset": page.offset} if is_paged else {}
    try:
        asked = analysis.parse(values | paging)
        named = analysis.labelers_named(asked)
        found = view.with_versions(named).analyse(name, asked)
    except InputError as error:
        return place_problem(fields, str(error))
    report = analysis.report(found)
    parts = list(_without_urgent_warnings(report, view))
    lists = [part for part in parts if isinstance(part, Examples)]
    if is_later_page := is_paged and page.offset > 0:
        # Whoever pressed Next wants the items, and has seen the tables.
        parts = [part for part in parts if not isinstance(part, Table | Plot)]
    has_pages = is_later_page or any(part.next_offset for part in lists)
    has_spans = any(target.kind == "label_set" for target in view.scored_run.targets)
    return {
        "fields": fields,
        "found": found,
        "parts": parts,
        "has_picture": has_picture(report.parts),
        "has_failed": analysis.failed(found),
        "page": page,
        "total": max((part.total or 0 for part in lists if has_pages), default=0),
        "download": view.download(name, **values),
        "data_formats": [one for one in analysis.data_formats if one != "conll" or has_spans],
    }


def _without_urgent_warnings(report: Report, view: View) -> Iterator[Part]:
    """Leave out the warnings that change the conclusion, since they stand above every tab."""
    warnings = view.scored_run.counts.warnings.for_result()
    shown = {warning.message for warning in warnings if warning.changes_conclusion}
    for part in report.parts:
        if isinstance(part, Bullets):
            yield part._replace(lines=[line for line in part.entries if line.text not in shown])
        elif not (isinstance(part, Paragraph) and part.text in shown):
            yield part
