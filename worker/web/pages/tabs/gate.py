"""The Gate tab: a form of thresholds, and who passes them."""

from dataclasses import replace
from decimal import Decimal
from typing import Any, Literal

from pydantic import Field, create_model

from labelscore.errors import quote
from labelscore.models.metrics import (
    METRICS,
    OF_PROBABILITIES,
    MetricDefinition,
    Section,
    metrics_in,
)
from labelscore.models.results import Result
from labelscore.options import DEFAULT_MARGIN, PREVIOUS
from labelscore.report.wording import metric_title
from worker.web.pages.filter_menus import choices
from worker.web.pages.form_fields import FormField, form_fields, place_problem, values_for
from worker.web.pages.tabs import default
from worker.web.pages.view import Context, View

# The form offers these, and any other that the address names.
_OFFERED: dict[Section, tuple[str, ...]] = {
    "matrices": ("accuracy", "precision", "recall", "f1", "supported_f1", "micro_f1"),
    "multi_answer": ("exact_match", "jaccard", "precision", "recall", "f1", "micro_f1"),
    "ratings": metrics_in("ratings"),
}
_OF_ONE_CLASS = ("class", "class_metric", "class_min")
_NOT_SELECTED = "No selected question has this score. Leave it blank."


def _threshold(metric: MetricDefinition, title: str) -> tuple[Any, Any]:
    """Declare the form's field for a metric's threshold, with the metric's unit and limits."""
    least, most = metric.limits
    unit: dict[str, Any] = {"unit": metric.unit}
    return float | None, Field(None, title=title, ge=least, le=most, json_schema_extra=unit)


_FIELDS: dict[str, Any] = {
    **{f"min_{name}": _threshold(metric, metric.title) for name, metric in METRICS.items()},
    "class": (str | None, None),
    "class_metric": (Literal["f1", "precision", "recall"], Field("f1", title="Its score")),
    "class_min": _threshold(METRICS["f1"], "At least"),
    "baseline": (str | None, Field(None, title="No worse than")),
    # It is typed in points, or for ratings in the scale's units.
    "margin": (float | None, Field(None, ge=0, allow_inf_nan=False)),
}
_GateForm = create_model("GateForm", **_FIELDS)


def gate(view: View) -> Context:
    """Show the form, and the gate's outcome once the form holds a threshold or a baseline."""
    here, result = view.here, view.result()
    named = [metric for metric in METRICS if here.get(f"min_{metric}")]
    per_class = [one.per_class for one in result.matrices]
    per_class += [one.per_class for one in result.multi_answer]
    menus = {
        "class": {one.name: one.name for classes in per_class for one in classes if one.name},
        "baseline": _baselines(view),
    }
    # A field that has a value is always shown, since an error may have to go beside it.
    ranked = OF_PROBABILITIES if view.scored_run.counts.positives else ()
    offered = (*view.positive_metrics, *ranked, *_OFFERED[view.section], *named, "coverage")
    names = [f"min_{metric}" for metric in offered]
    if menus["class"] or any(map(here.get, _OF_ONE_CLASS)):
        names += _OF_ONE_CLASS
    if len(menus["baseline"]) > 1 or here.get("baseline") or here.get("margin"):
        names += ["baseline", "margin"]
    fields = [
        _as_margin(field, view) if field.name == "margin" else _for_selection(field, result)
        for field in form_fields(_GateForm, dict.fromkeys(names), here, menus)
    ]
    if any(field.problem for field in fields):
        return {"fields": fields}

    values = values_for(_GateForm, here)
    thresholds = [f"{metric}={values[f'min_{metric}']}" for metric in named]
    class_, metric, least = (values.get(name) for name in _OF_ONE_CLASS)
    if class_ and least is None:
        return place_problem(fields, f"Type the least score that {quote(class_)} may have.")
    if least is not None:
        if not class_:
            typed = quote(here.get("class_min"))
            return place_problem(fields, f"Choose the class that must reach {typed}.")
        thresholds.append(f"{metric or 'f1'}:{class_}={least}")
    asked = {"fail_under": thresholds, "no_worse_than": values.get("baseline")}
    if "margin" in values:
        margin = float(Decimal(str(float(values["margin"]))) / _points_in_one(view))
        return default.findings("gate", view, asked | {"margin": margin}, fields)
    return (
        default.findings("gate", view, asked, fields) if any(asked.values()) else {"fields": fields}
    )


def _points_in_one(view: View) -> int:
    return 1 if view.section == "ratings" else 100


def _as_margin(field: FormField, view: View) -> FormField:
    """Label the margin with its unit, and refuse one that would test nothing."""
    scale, problem = _points_in_one(view), field.problem
    if field.value and not problem:
        if not view.here.get("baseline"):
            problem = "Choose the baseline that this margin is about."
        elif scale == 100 and float(field.value) >= 100:
            problem = "Type fewer than 100 points."
    return replace(
        field,
        label="Margin, in points" if scale == 100 else "Margin, on the scale",
        help="A labeler who is further behind fails, even if that may be chance.",
        unset=f"{DEFAULT_MARGIN * scale:g}",
        problem=problem,
    )


def _for_selection(field: FormField, result: Result) -> FormField:
    """Name a threshold's score as the selection's reports do, and refuse one that it lacks."""
    metric = field.name.removeprefix("min_")
    if metric not in METRICS or metric in OF_PROBABILITIES:
        return field
    if metric == "coverage":
        return replace(field, unset="100")
    label = metric_title(metric, [result.main_metric])
    label += "" if METRICS[metric].higher_is_better else ", at most"
    # A threshold stays in the address when the filters move to another kind of question.
    if field.value and not any(getattr(result, section) for section in METRICS[metric].sections):
        field = replace(field, problem=_NOT_SELECTED)
    return replace(field, label=label)


def _baselines(view: View) -> dict[str, str]:
    # A version that was sent again under its name is not listed, and can still be the baseline.
    kept = view.scored_run.history.versions() if view.scored_run.history else []
    earlier = {version.id: version.title for version in reversed(kept) if not version.is_current}
    previous = {PREVIOUS: "Its own previous version"} if earlier else {}
    return previous | choices(view.scored_run, "labeler") | earlier
