"""What each of a project's tabs shows. Only the open tab's analysis is run."""

from dataclasses import dataclass
from math import ceil, floor
from typing import Any

from labelscore.analysis.changes import changes_between
from labelscore.analysis.compare import compare
from labelscore.analysis.gate import check_gate
from labelscore.analysis.intervals import with_intervals
from labelscore.analysis.items import list_items
from labelscore.analysis.ranking import rank
from labelscore.analysis.span_errors import break_down
from labelscore.analysis.suspects import list_suspects
from labelscore.errors import InputError, quote
from labelscore.models.findings import Gated
from labelscore.models.metrics import Metric
from labelscore.models.results import Filters, LabelerScores, Result
from labelscore.report.orders import worst_classes, worst_documents
from labelscore.report.wording import most_confused, ranked
from labelscore.scoring.scored_run import ScoredRun
from tasks.store.store import Store
from worker.web.pages.paging import Page, Search
from worker.web.pages.view import View

Context = dict[str, Any]

_ITEMS_A_PAGE = 25
_ITEMS_COMPARED = 10
_CLASSES_A_PAGE = 15
# Up to these sizes, resampling is too quick to be worth asking about.
_FEW_LABELS = 100_000
_FEW_LABELERS = 50


@dataclass(frozen=True)
class Tabs:
    """A method for each tab, which gives what the template of that name needs."""

    store: Store
    scored_run: ScoredRun
    filters: Filters
    view: View

    def contents(self) -> Context:
        context: Context = getattr(self, self.view.tab)()
        return context

    def overview(self) -> Context:
        return {"result": self._result(self.view.intervals)}

    def matrix(self) -> Context:
        matrix = self.scored_run.result(self._one_matrix()).matrices[0]
        search = Search(self.view.search)
        pairs = most_confused(matrix, len(matrix.cells))
        return {
            "matrix": matrix,
            "pairs": [one for one in pairs if search.finds(one.truth.name, one.predicted.name)],
            "classes": worst_classes(one for one in matrix.per_class if search.finds(one.name)),
            "page": Page(self.view.page, _CLASSES_A_PAGE),
        }

    def items(self) -> Context:
        view, page = self.view, Page(self.view.page, _ITEMS_A_PAGE)
        items = list_items(
            self.scored_run,
            self.filters if view.matrix is None else self._one_matrix(),
            truth=view.truth,
            predicted=view.predicted,
            kind=view.error,
            offset=page.offset,
            limit=page.size,
        )
        return {"items": items, "page": page}

    def labelers(self) -> Context:
        result = self._result(self.view.intervals)
        is_small = result.scores.total <= _FEW_LABELS and len(result.by_labeler) <= _FEW_LABELERS
        if result.intervals is None and is_small:
            result = self._result(intervals=True)
        against_next = {}
        if result.intervals is not None:
            ranking = rank(self.scored_run, self.filters, metric=self.view.metric)
            against_next = {labeler.id: labeler.against_next for labeler in ranking.labelers}
        scale = _scale(result.by_labeler, self.view.metric)
        return {"result": result, "against_next": against_next, "scale": scale}

    def documents(self) -> Context:
        search = Search(self.view.search)
        found = (one for one in self._result().by_document if search.finds(one.name, one.id))
        return {"documents": worst_documents(found), "page": Page(self.view.page)}

    def errors(self) -> Context:
        return self.items() | {"breakdown": break_down(self.scored_run, self.filters)}

    def compare(self) -> Context:
        """The best stand in for a labeler that is not chosen, or that the filters leave out."""
        view, page = self.view, Page(self.view.page, _ITEMS_COMPARED)
        labelers = [labeler for _, labeler in ranked(self._result().by_labeler, view.metric)]
        ids = [labeler.id for labeler in labelers]
        known = self.scored_run.selector.labelers
        a, b = (name and known.ids[known.require(name)] for name in (view.a, view.b))
        if a not in ids:
            a = next((id_ for id_ in ids if id_ != b), None)
        if b not in ids:
            b = next((id_ for id_ in ids if id_ != a), None)
        comparison = None
        if a is not None and b is not None and a != b:
            comparison = compare(
                self.scored_run,
                self.filters,
                a,
                b,
                metric=view.metric,
                offset=page.offset,
                limit=page.size,
            )
        return {"labelers": labelers, "a": a, "b": b, "comparison": comparison, "page": page}

    def suspects(self) -> Context:
        page = Page(self.view.page, _ITEMS_A_PAGE)
        suspects = list_suspects(self.scored_run, self.filters, offset=page.offset, limit=page.size)
        return {"suspects": suspects, "page": page}

    def gate(self) -> Context:
        if not (thresholds := self.view.thresholds()):
            return {"gate": None}
        result = self._result()
        gate = check_gate(result, thresholds)
        short: dict[str, list[Gated | None]] = {}
        for shortfall in gate.shortfalls:
            if shortfall.labeler:
                short.setdefault(shortfall.labeler.id, []).append(shortfall.metric)
        return {"result": result, "gate": gate, "short": short}

    def runs(self) -> Context:
        runs, page = self.store.runs, Page(self.view.page)
        project, before = self.scored_run.project.id, runs.before(self.scored_run)
        return {
            "changes": before and changes_between(before, self.scored_run, self.filters),
            # One more than is shown: each run is set against the one before it.
            "runs": runs.page(project, page.size + 1, page.offset),
            "total": runs.count(project),
            "page": page,
        }

    def _result(self, intervals: bool = False) -> Result:
        if intervals:
            return with_intervals(self.scored_run, self.filters)
        return self.scored_run.result(self.filters)

    def _one_matrix(self) -> Filters:
        kind, _, id_ = (self.view.matrix or "").partition(":")
        if kind not in ("question", "label_set"):
            raise InputError(
                f"The matrix {quote(self.view.matrix)} is not question:ID or label_set:ID."
            )
        return self.filters.model_copy(update={"question": [], "label_set": [], kind: [id_]})


def _scale(labelers: list[LabelerScores], metric: Metric) -> tuple[float, float]:
    """The tenths that enclose every score and interval. From 0 to 1, close ones would merge."""
    ends = [getattr(one.scores, metric) for one in labelers if one.scores.total]
    ends += [end for one in labelers if one.intervals for end in one.intervals.get(metric) or ()]
    least = min(floor(10 * min(ends, default=0)), 9)
    return least / 10, max(ceil(10 * max(ends, default=1)), least + 1) / 10
