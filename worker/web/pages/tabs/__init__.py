"""A project's tabs, arranged by the question that they answer.

Each analysis in the library's catalog is a tab, with the default page unless one here draws it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from labelscore.analysis import catalog
from labelscore.errors import InputError, quote, suggest
from labelscore.models.results import Filters
from worker.web.pages.rescoring import options_tab
from worker.web.pages.tabs import (
    comparing,
    confidence,
    default,
    errors,
    gate,
    ranking,
    review,
    review_path,
    runs,
    scores,
)
from worker.web.pages.view import Context, View

# A name with no tab is passed over, and an analysis that is not named here goes under "More".
_GROUPS = {
    "How good is it?": ("overview", "slices", "documents"),
    "Who is best?": ("labelers", "compare", "agreement"),
    "What went wrong?": ("errors", "feedback"),
    "What needs review?": ("review",),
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
    # A tab that shows a detail of another has no link of its own. The other's is highlighted.
    detail_of: str | None = None
    # The filter bar leaves these out, since the tab sets or ignores them.
    hidden_filters: tuple[str, ...] = ()


def find(view: View) -> Tab:
    """Return the tab in the address, or else the first that has something to show."""
    known = all_tabs()
    name = view.query.tab or _first_tab(view)
    if name == "review":
        name = review_path.next_step(view.scored_run)
    if name not in known:
        raise InputError(f"A project has no tab {quote(name)}. {suggest(name, known)}")
    tab = known[name]
    is_one_matrix = tab.detail_of == "overview" and view.query.matrix
    return replace(tab, hidden_filters=_ONE_MATRIX) if is_one_matrix else tab


def grouped(view: View, current: Tab) -> dict[str, list[Tab]]:
    """Group the tabs that apply, and the open one, by the question that they answer."""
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
    """Return every tab, by its name in an address."""
    of_catalog = {name: _default_tab(name) for name in catalog.names()}
    drawn_here = [
        Tab("overview", "Overview", scores.overview, lambda _: True),
        Tab("matrix", "Matrix", scores.matrix, _has_reviewer, detail_of="overview"),
        Tab("items", "Items", errors.items, _has_reviewer, detail_of="overview"),
        Tab("documents", "Documents", scores.documents, _has_several_documents),
        Tab("runs", "Runs", runs.runs, lambda _: True),
        Tab("options", "Options", options_tab, lambda _: True, hidden_filters=_ALL_FILTERS),
        Tab("versions", "Versions", comparing.versions, _has_versions, hidden_filters=("labeler",)),
        replace(
            of_catalog.pop("ranking"), name="labelers", title="Labelers", contents=ranking.ranking
        ),
        replace(of_catalog["compare"], contents=comparing.labelers, hidden_filters=()),
        replace(of_catalog["confidence"], contents=confidence.confidence),
        replace(of_catalog["errors"], contents=errors.errors),
        replace(of_catalog["gate"], contents=gate.gate),
        # It has no contents of its own, since `find` opens one of its steps.
        Tab("review", "Review", lambda _: {}, lambda _: True),
        *(_review_step(name, title) for name, title in review_path.STEPS.items()),
        _review_step("corrections", "Saved decisions"),
    ]
    return of_catalog | {tab.name: tab for tab in drawn_here}


def _first_tab(view: View) -> str:
    if _has_reviewer(view):
        return "overview"
    return "agreement" if all_tabs()["agreement"].applies(view) else "review"


def _review_step(name: str, title: str) -> Tab:
    hidden = _ALL_FILTERS if name in ("upload", "corrections") else ()
    return Tab(name, title, partial(review.step, name), lambda _: True, "review", hidden)


def _default_tab(name: str) -> Tab:
    analysis = catalog.load(name)

    def applies(view: View) -> bool:
        has_truth = _has_reviewer(view) or not analysis.needs_reviewer
        return has_truth and analysis.applies(view.scored_run)

    hidden_filters = ("labeler",) if default.names_its_labeler(analysis) else ()
    return Tab(
        name,
        analysis.title,
        partial(default.contents, name),
        applies,
        hidden_filters=hidden_filters,
    )


def _has_reviewer(view: View) -> bool:
    return view.scored_run.has_reviewer


def _has_several_documents(view: View) -> bool:
    return _has_reviewer(view) and len(view.scored_run.counts.documents) > 1


def _has_versions(view: View) -> bool:
    return _has_reviewer(view) and bool(comparing.comparable_versions(view))
