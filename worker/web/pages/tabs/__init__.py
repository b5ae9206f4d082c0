"""A project's tabs, arranged by the question that they answer.

Each analysis in the library's catalog is a tab, with the default page unless one here draws it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from labelscore.analysis import catalog
from labelscore.errors import InputError, quote, suggest
from labelscore.models.results import Filters
from worker.web.pages.tabs import (
    comparing,
    confidence,
    default,
    errors,
    gate,
    options,
    ranking,
    runs,
    scores,
)
from worker.web.pages.view import Context, View

# A name with no tab is passed over, and an analysis that is not named here goes under "More".
_GROUPS = {
    "How good is it?": ("overview", "slices", "documents"),
    "Who is best?": ("labelers", "compare", "agreement"),
    "What went wrong?": ("errors", "suspects", "feedback"),
    "Can it ship?": ("gate", "confidence", "alt-test"),
    "What changed?": ("runs", "versions", "options"),
}
_ALL_FILTERS = tuple(Filters.model_fields)
_ONE_MATRIX = ("question", "label_set")


@dataclass(frozen=True)
class Tab:
    """One view of a project. Its template has its name, unless its context names another."""

    name: str
    title: str
    contents: Callable[[View], Context]
    applies: Callable[[View], bool]
    # A tab that shows a detail of another is not listed. The other is marked instead.
    detail_of: str | None = None
    # The tab settles these filters itself, so the filter bar leaves them out.
    fixes: tuple[str, ...] = ()


def find(view: View) -> Tab:
    """The tab that the address names, or else the first that applies."""
    name, known = view.query.tab, all_tabs()
    if not name:
        has_agreement = "agreement" in known and known["agreement"].applies(view)
        return known["agreement" if has_agreement and not _has_reviewer(view) else "overview"]
    if name not in known:
        raise InputError(f"A project has no tab {quote(name)}. {suggest(name, known)}")
    tab = known[name]
    return replace(tab, fixes=_ONE_MATRIX) if tab.detail_of and view.query.matrix else tab


def grouped(view: View, current: Tab) -> dict[str, list[Tab]]:
    """The tabs to offer, by question. The open one is there even if it does not apply."""
    offered = {
        name: tab
        for name, tab in all_tabs().items()
        if not tab.detail_of and (name in (current.name, current.detail_of) or tab.applies(view))
    }
    groups = {
        question: [offered.pop(name) for name in names if name in offered]
        for question, names in _GROUPS.items()
    }
    groups["More"] = list(offered.values())
    return {question: tabs for question, tabs in groups.items() if tabs}


@cache
def all_tabs() -> dict[str, Tab]:
    """Every tab, by its name in an address."""
    of_catalog = {name: _default_tab(name) for name in catalog.names()}
    drawn_here = [
        Tab("overview", "Overview", scores.overview, lambda _: True),
        Tab("matrix", "Matrix", scores.matrix, _has_reviewer, detail_of="overview"),
        Tab("items", "Items", errors.items, _has_reviewer, detail_of="overview"),
        Tab("documents", "Documents", scores.documents, _has_several_documents),
        Tab("runs", "Runs", runs.runs, lambda _: True),
        Tab("options", "Options", options.options, lambda _: True, fixes=_ALL_FILTERS),
        Tab("versions", "Versions", comparing.versions, _has_versions, fixes=("labeler",)),
        replace(
            of_catalog.pop("ranking"), name="labelers", title="Labelers", contents=ranking.ranking
        ),
        replace(of_catalog["compare"], contents=comparing.labelers, fixes=()),
        replace(of_catalog["confidence"], contents=confidence.confidence),
        replace(of_catalog["errors"], contents=errors.errors),
        replace(of_catalog["gate"], contents=gate.gate),
    ]
    return of_catalog | {tab.name: tab for tab in drawn_here}


def _default_tab(name: str) -> Tab:
    analysis = catalog.load(name)

    def applies(view: View) -> bool:
        has_truth = _has_reviewer(view) or not analysis.needs_reviewer
        return has_truth and analysis.applies(view.scored_run)

    fixes = ("labeler",) if default.names_its_labeler(analysis) else ()
    return Tab(name, analysis.title, partial(default.contents, name), applies, fixes=fixes)


def _has_reviewer(view: View) -> bool:
    return view.scored_run.has_reviewer


def _has_several_documents(view: View) -> bool:
    return _has_reviewer(view) and len(view.scored_run.counts.documents) > 1


def _has_versions(view: View) -> bool:
    return _has_reviewer(view) and bool(comparing.comparable_versions(view))
