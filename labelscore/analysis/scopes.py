"""Scopes: the groups of questions that are scored together.

Questions with one answer and label sets are pooled into one score. Each question of another kind,
such as a rating, has scores of its own. Each of these is one scope.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import isclose
from typing import NamedTuple

from labelscore.errors import InputError, quote, quote_some
from labelscore.models.findings import AnyScores
from labelscore.models.metrics import POSITIVE_METRICS, Section, metrics_in
from labelscore.models.results import (
    AnyLabeler,
    Filters,
    MultiAnswer,
    Named,
    Ratings,
    Result,
    SliceScores,
)
from labelscore.report.wording import in_sentence, percent, shown_metric
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection


class Scope(NamedTuple):
    """Matrices that are pooled, or one question of another kind."""

    section: Section
    # Its `matrices` are those of the scope.
    selection: Selection
    main_metric: str
    # The question's id and name. The pooled matrices have none.
    id: str | None = None
    name: str | None = None
    # How a sentence names its questions. The pooled matrices need that only beside other scopes.
    subject: str = ""
    # Whether one of its questions or label sets has a positive class.
    has_positive: bool = False

    @property
    def question(self) -> Named | None:
        """The question, or None for the pooled matrices."""
        return None if self.id is None else Named(id=self.id, name=self.name or self.id)

    @property
    def metrics(self) -> tuple[str, ...]:
        """The scores that it has. The first is a mean over the items, such as accuracy."""
        lacking = () if self.has_positive else POSITIVE_METRICS
        return tuple(name for name in metrics_in(self.section) if name not in lacking)

    @property
    def filters(self) -> Filters:
        """The filters that select this scope for an analysis that takes only one."""
        only = {} if self.id is None else {"question": [self.id], "label_set": []}
        return self.selection.filters.model_copy(update=only)

    def find_in(self, result: Result | SliceScores) -> Result | SliceScores | MultiAnswer | Ratings:
        """Find the part of a result that has this scope's `scores` and `by_labeler`."""
        if self.id is None:
            return result
        questions: list[MultiAnswer | Ratings] = [*result.multi_answer, *result.ratings]
        return next(one for one in questions if one.id == self.id)

    def labelers_in(self, result: Result | SliceScores) -> Sequence[AnyLabeler]:
        """List each labeler's scores on this scope."""
        return self.find_in(result).by_labeler

    def deciding_metric(self, everyone: Iterable[AnyScores]) -> str:
        """Name the main score. The supported F1 is called `f1` if the two are equal for all."""
        return shown_metric(self.main_metric, everyone)


def scopes_of(scored_run: ScoredRun, selection: Selection) -> list[Scope]:
    """List the selection's scopes, with the pooled matrices first. There is always one."""
    targets = {at: scored_run.targets[at] for at in selection.targets}
    pooled = [at for at, target in targets.items() if target.section == "matrices"]
    scopes = []
    for at, target in targets.items():
        if at not in pooled:
            own = replace(selection, matrices=[at])
            metric, subject = scored_run.main_metric(own), quote(target.name)
            scopes.append(Scope(target.section, own, metric, target.id, target.name, subject))
    if pooled or not scopes:
        own = replace(selection, matrices=pooled)
        subject = quote_some(targets[at].name for at in pooled) if scopes else ""
        scopes.insert(0, Scope("matrices", own, scored_run.main_metric(own), subject=subject))
    found = [matrix.found for matrix in scored_run.counts.matrices]
    with_positive = {at for at, target in targets.items() if target.positive(found[at])}
    return [
        scope._replace(has_positive=not with_positive.isdisjoint(scope.selection.matrices))
        for scope in scopes
    ]


def scopes_with(scopes: list[Scope], metric: str | None) -> list[Scope]:
    """Keep the scopes that a verdict on a metric is about. With None, any metric will do.

    Beside the pooled matrices, a question of another kind counts only if the filters name it. It
    is an InputError if no scope has the metric.
    """
    having = [scope for scope in scopes if metric is None or metric in scope.metrics]
    if not having:
        if metric in POSITIVE_METRICS and any(scope.section != "ratings" for scope in scopes):
            raise InputError(
                f"Nothing selected has a positive class, which {quote(metric)} is a score of. "
                "Name one with --positive."
            )
        known = dict.fromkeys(name for scope in scopes for name in scope.metrics)
        raise InputError(
            f"Nothing selected has the score {quote(metric)}. Use one of {', '.join(known)}."
        )
    return having[:1] if having[0].id is None and not having[0].selection.names_targets else having


def one_scope(scored_run: ScoredRun, filters: Filters, metric: str | None = None) -> Scope:
    """Find the one scope that a verdict is about. If several could be, ask the user to choose."""
    scopes = scopes_of(scored_run, scored_run.selector.select(filters))
    first, *others = scopes_with(scopes, metric)
    if others:
        names = [scope.name for scope in (first, *others) if scope.name]
        raise InputError(
            f"These questions are each scored apart: {quote_some(names)}. "
            "Select one of them with --question."
        )
    return first


def other_average(scores: AnyScores, metric: str) -> str | None:
    """Name a metric's counterpart (`f1` for `supported_f1`, or the reverse), if they differ."""
    other = metric.removeprefix("supported_") if "_" in metric else f"supported_{metric}"
    first, second = getattr(scores, metric, None), getattr(scores, other, None)
    return None if first is None or second is None or isclose(first, second) else other


def both_averages(name: str, scores: AnyScores, metric: str) -> str:
    """State a labeler's supported and plain score in a sentence, or "" if they are equal."""
    if not other_average(scores, metric):
        return ""
    plain = metric.removeprefix("supported_")
    supported, whole = getattr(scores, f"supported_{plain}"), getattr(scores, plain)
    return (
        f"{name} has {in_sentence(f'supported_{plain}')} {percent(supported)}, over only the "
        f"reviewer's classes, and {percent(whole)} when each class that the reviewer never used, "
        "such as a refusal, counts as a zero."
    )
