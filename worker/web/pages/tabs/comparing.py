"""Is one better than the other? Two labelers, or two versions of a model, side by side."""

from collections import Counter

from labelscore.report.wording import distinct_names, ranked
from schemas.jobs import ModelVersion
from worker.web.pages.tabs import default
from worker.web.pages.view import Context, View


def labelers(view: View) -> Context:
    """Compare two labelers. The best stand in for one who is not chosen, or is filtered out."""
    result = view.result()
    scored = result if view.section == "matrices" else getattr(result, view.section)[0]
    order = ranked(scored.by_labeler, view.metric or result.main_metric)
    names = distinct_names(labeler for _, labeler in order)
    known = view.scored_run.selector.labelers
    a, b = (name and known.ids[known.require(name)] for name in map(view.here.get, "ab"))
    if a not in names:
        a = next((id_ for id_ in names if id_ != b), "")
    return _side_by_side(view, a, b, names, names)


def versions(view: View) -> Context:
    """Compare two versions of one model: by default the newest and the one before it."""
    kept = {version.id: version for version in comparable_versions(view)}
    names = {id_: id_ + " (current)" * version.current for id_, version in kept.items()}
    a = view.here.get("a") if view.here.get("a") in kept else next(iter(kept), "")
    others = {id_: names[id_] for id_ in kept if kept[id_].labeler == kept[a].labeler and id_ != a}
    context = _side_by_side(view, a, view.here.get("b"), names, others)
    if found := context.get("found"):
        # Either menu may hold the older version.
        is_a_newer = list(kept).index(a) < list(kept).index(context["b"])
        context["has_failed"] = found.outcome == ("b_better" if is_a_newer else "a_better")
    return context | {"template": "compare"}


def comparable_versions(view: View) -> list[ModelVersion]:
    """List the kept versions of the models that have more than one, newest first."""
    kept = view.store.versions.page(view.scored_run.project.id)
    numbers = Counter(version.labeler for version in kept)
    return [version for version in kept if numbers[version.labeler] > 1]


def _side_by_side(
    view: View, a: str, b: str, names: dict[str, str], others: dict[str, str]
) -> Context:
    """Give the two menus, with `names` for A and `others` for B, and the comparison's report."""
    if b not in others:
        b = next((id_ for id_ in others if id_ != a), "")
    form = {"names": names, "others": others, "a": a, "b": b, "metrics": view.metric_menu}
    if not (a and b and a != b):
        return form
    asked = {"a": a, "b": b, "metric": view.metric}
    return form | default.findings("compare", view.filtered(labeler=[]), asked)
