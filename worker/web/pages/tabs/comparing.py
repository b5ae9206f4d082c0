"""Is one better than the other? Two labelers, or two versions of a model, side by side."""

from collections import Counter

from labelscore.analysis.catalog.compare import CompareParameters
from labelscore.models.findings import PairedComparison
from labelscore.models.metrics import RANKED_BY, metrics_in
from labelscore.report.wording import percent, ranked
from schemas.jobs import ModelVersion
from worker.web.pages.view import Context, View

_ITEMS_A_PAGE = 10


def labelers(view: View) -> Context:
    """The best stand in for a labeler who is not chosen, or whom the filters leave out."""
    result = view.result()
    scored = result if view.section == "matrices" else getattr(result, view.section)[0]
    order = ranked(scored.by_labeler, view.metric or RANKED_BY[view.section])
    names = {labeler.id: labeler.name for _, labeler in order}
    known = view.scored_run.selector.labelers
    a, b = (name and known.ids[known.require(name)] for name in map(view.here.get, "ab"))
    return _side_by_side(view, names, a, b)


def versions(view: View) -> Context:
    """The newest version against the one before it, unless others are chosen."""
    kept = comparable_versions(view)
    names = {version.id: version.id + " (current)" * version.current for version in kept}
    a = view.here.get("a") or next(iter(names), "")
    model = next((version.labeler for version in kept if version.id == a), None)
    others = (version.id for version in kept if version.labeler == model and version.id != a)
    context = _side_by_side(view, names, a, view.here.get("b") or next(others, ""))
    return context | {"template": "compare"}


def comparable_versions(view: View) -> list[ModelVersion]:
    """The kept versions of the models that have more than one, newest first."""
    kept = view.store.versions.page(view.scored_run.project.id)
    numbers = Counter(version.labeler for version in kept)
    return [version for version in kept if numbers[version.labeler] > 1]


def _side_by_side(view: View, names: dict[str, str], a: str, b: str) -> Context:
    if a not in names:
        a = next((id_ for id_ in names if id_ != b), "")
    if b not in names:
        b = next((id_ for id_ in names if id_ != a), "")
    page = view.page(_ITEMS_A_PAGE)
    context = {"names": names, "a": a, "b": b, "metrics": metrics_in(view.section), "page": page}
    if not (a and b and a != b):
        return context | {"comparison": None}
    view = view.filtered(labeler=[])
    asked = CompareParameters(a=a, b=b, metric=view.metric, limit=page.size, offset=page.offset)
    comparison = view.with_versions([a, b]).analyse("compare", asked)
    return context | {
        "comparison": comparison,
        "shown_metrics": _without_repeats(comparison),
        "download": view.download("compare", a=a, b=b, metric=view.metric),
    }


def _without_repeats(comparison: PairedComparison) -> list[str]:
    """The metrics to show. A micro or supported score is left out where it only repeats another."""

    def figures(metric: str) -> tuple[str, ...]:
        return tuple(percent(getattr(one.scores, metric)) for one in (comparison.a, comparison.b))

    variants = [one for one in comparison.differences if one.startswith(("micro_", "supported_"))]
    plain = {figures(metric) for metric in comparison.differences if metric not in variants}
    return [
        metric
        for metric in comparison.differences
        if metric not in variants or metric == comparison.metric or figures(metric) not in plain
    ]
