"""May it ship? Each selected labeler against thresholds, and against a baseline."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from labelscore.analysis.classes import cells_of_labelers, find_class, per_class
from labelscore.analysis.confidence.gating import ranking_checks
from labelscore.analysis.covered import cover
from labelscore.analysis.review.unreviewed import uneven_review
from labelscore.analysis.scopes import Scope, both_averages, scopes_of, scopes_with
from labelscore.analysis.verdicts import baselines
from labelscore.analysis.verdicts.previous import Terms
from labelscore.analysis.verdicts.thresholds import (
    against_threshold,
    meets,
    parse_thresholds,
    require_baseline,
)
from labelscore.errors import quote, quote_some
from labelscore.models.findings import Check, Gate, Gated, Shortfall
from labelscore.models.header import Skipped
from labelscore.models.metrics import OF_PROBABILITIES
from labelscore.models.options import Options
from labelscore.models.results import Filters, Named, Result
from labelscore.options import DEFAULT_MARGIN
from labelscore.report.wording import class_name, distinct_names, in_sentence, percent
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

if TYPE_CHECKING:
    from labelscore.analysis.review.review import Review


def apply_gate(
    scored_run: ScoredRun,
    filters: Filters,
    thresholds: Mapping[Gated, float],
    *,
    no_worse_than: str | None = None,
    margin: float | None = None,
) -> Gate:
    """Test every selected labeler, also one who was given none of the selected items.

    Coverage must be whole unless it has a threshold, since skipping hard items raises any score.
    `no_worse_than` names a labeler or a version, or is "previous" for each model's own. A labeler
    may be behind that baseline by `margin` at most. A baseline is not tested itself. Under
    `--strict`, any column that was skipped fails the gate. Otherwise a model's does, unless the
    labelers are named, and one for a question that only one side has, unless the questions are.
    """
    selection = scored_run.selector.select(filters)
    listed = zip(scored_run.counts.labelers.items(), selection.labelers, strict=True)
    labelers = [Named(id=id_, name=name) for (id_, name), is_selected in listed if is_selected]
    require_baseline(no_worse_than, margin)
    compared = baselines.Tested()
    if no_worse_than:
        margin = DEFAULT_MARGIN if margin is None else margin
        terms = Terms(selection.filters, margin, thresholds.get("coverage", 1))
        compared = baselines.against_baselines(scored_run, labelers, no_worse_than, terms)
    tests, notes = compared.tests, compared.notes
    if no_worse_than:
        with_baseline = {test.labeler.id for test in tests}
        are_baselines = {test.baseline.id for test in tests}
        # With no test, the baseline is all that was selected.
        labelers = [one for one in labelers if tests and one.id not in are_baselines]
        if alone := [one.name for one in labelers if one.id not in with_baseline]:
            notes.append(f"There is no baseline to test against for {quote_some(alone)}.")
        if not thresholds:
            labelers = [one for one in labelers if one.id in with_baseline]

    tester = _Tester(scored_run, selection.filters, thresholds, has_baseline=bool(tests))
    checks = [*tester.checks(labelers), *map(baselines.check_of, tests)]
    if not labelers:
        checks.append(_failure("There is no labeler to test."))
    failures, harmless = _untested_columns(scored_run, selection)
    checks += map(_failure, failures)
    notes += harmless
    # A baseline is not tested itself, but its labels are used.
    used = {one.id for one in labelers} | {test.baseline.id for test in tests}
    covered = cover(
        scored_run,
        selection,
        matrices=tester.tested_matrices(),
        why_matrices="Such a question is tested if it is selected, or if only it has the score.",
        labelers=used,
        why_labelers="No threshold or baseline applies.",
        reviewed_items=False,
    )
    notes += [one.message for one in covered.left_out if one.what == "questions"]
    shortfalls = [Shortfall(**dict(check)) for check in checks if not check.passed]
    return Gate(
        passed=not shortfalls,
        thresholds=dict(thresholds),
        shortfalls=shortfalls,
        tested=labelers,
        summary=_summary(labelers, shortfalls),
        checks=checks,
        baselines=tests,
        regressions=compared.regressions,
        notes=notes,
        covered=covered,
    )


def gate_of_options(scored_run: ScoredRun, filters: Filters, options: Options) -> Gate:
    """Apply the gate that an event's or a scoring call's options describe."""
    thresholds = parse_thresholds(options.fail_under)
    return apply_gate(
        scored_run, filters, thresholds, no_worse_than=options.no_worse_than, margin=options.margin
    )


class _Tester:
    """Holds the labelers' scores against the thresholds."""

    def __init__(
        self,
        scored_run: ScoredRun,
        filters: Filters,
        thresholds: Mapping[Gated, float],
        *,
        has_baseline: bool,
    ) -> None:
        self._run, self._filters, self._thresholds = scored_run, filters, thresholds
        self._result: Result = scored_run.result(filters)
        self._scopes = scopes_of(scored_run, scored_run.selector.select(filters))
        self._reviews: dict[str | None, Review | None] = {}
        # Coverage is checked on every scope that a threshold or a baseline is about.
        self._tested = {scope.id for scope in scopes_with(self._scopes, None) if has_baseline}

    def checks(self, labelers: Sequence[Named]) -> list[Check]:
        """Run every check, and sort them by labeler."""
        checks: list[Check] = []
        for gated, required in self._thresholds.items():
            metric, _, class_ = gated.partition(":")
            if class_:
                checks += self._on_class(labelers, gated, required)
            elif metric in OF_PROBABILITIES:
                self._tested.update(scope.id for scope in scopes_with(self._scopes, None))
                checks += ranking_checks(self._run, self._filters, labelers, metric, required)
            elif metric != "coverage":
                for scope in scopes_with(self._scopes, metric):
                    checks += self._on_scope(labelers, scope, metric, required)
        tested = [scope for scope in self._scopes if scope.id in self._tested]
        for scope in tested or scopes_with(self._scopes, None):
            checks += self._on_scope(
                labelers, scope, "coverage", self._thresholds.get("coverage", 1)
            )
        return sorted(checks, key=lambda check: check.labeler.id if check.labeler else "")

    def tested_matrices(self) -> list[int]:
        """List the indexes of the questions and label sets that some check was about."""
        tested = (scope for scope in self._scopes if scope.id in self._tested)
        return [at for scope in tested for at in scope.selection.matrices]

    def _uneven_review(self, scope: Scope) -> "Review | None":
        """The scope's review, if it is so unlike the other rows that estimates must be tested."""
        if scope.id not in self._reviews:
            self._reviews[scope.id] = uneven_review(self._run, scope.selection)
        return self._reviews[scope.id]

    def _on_scope(
        self, labelers: Sequence[Named], scope: Scope, metric: str, required: float
    ) -> Iterator[Check]:
        self._tested.add(scope.id)
        scored = {one.id: one for one in scope.labelers_in(self._result)}
        on = f" on {quote(scope.name)}" if scope.name and len(self._scopes) > 1 else ""
        what = in_sentence(metric, [scope.main_metric]) + on
        if metric != "coverage" and (review := self._uneven_review(scope)):
            from labelscore.analysis.review.gating import score_checks

            yield from score_checks(review, scope.selection, labelers, metric, required, what)
            return
        for labeler in labelers:
            own, remark = scored.get(labeler.id), ""
            if metric == "coverage":
                found = own.coverage if own else 0
            else:
                found = getattr(own.scores, metric) if own else None
                remark = both_averages("It", own.scores, metric) if own else ""
            check = _check(labeler, metric, found, required, what, remark)
            if metric not in self._thresholds and found is not None and not check.passed:
                message = (
                    f"{quote(labeler.name)} covers only {percent(found)} of the reviewed items"
                    f"{on}. To allow that, set a lower threshold on coverage."
                )
                check = check.model_copy(update={"message": message})
            yield check

    def _on_class(
        self, labelers: Sequence[Named], gated: Gated, required: float
    ) -> Iterator[Check]:
        metric, _, class_ = gated.partition(":")
        scope_of = {
            matrix: scope
            for scope in self._scopes
            if metric in scope.metrics
            for matrix in scope.selection.matrices
        }
        ids = list(self._run.counts.labelers)
        for matrix, (named, _) in find_class(self._run, list(scope_of), class_).items():
            self._tested.add(scope_of[matrix].id)
            what = f"{in_sentence(metric)} on {quote(class_name(named))}"
            if len(self._run.targets) > 1:
                what += f" in {quote(self._run.targets[matrix].name)}"
            review = self._uneven_review(scope_of[matrix])
            if review and matrix in review.selection.matrices:
                from labelscore.analysis.review.gating import class_checks

                yield from class_checks(review, matrix, named, labelers, gated, required, what)
                continue
            by_labeler = cells_of_labelers(self._run, scope_of[matrix].selection, matrix)
            scores = {
                ids[code]: fields[metric]
                for code, cells in by_labeler.items()
                for fields in per_class(self._run, matrix, cells)
                if fields["id"] == named.id
            }
            for labeler in labelers:
                yield _check(labeler, gated, scores.get(labeler.id), required, what)


def _check(
    labeler: Named, gated: Gated, found: float | None, required: float, what: str, remark: str = ""
) -> Check:
    metric = gated.partition(":")[0]
    passed = meets(metric, found, required)
    if found is None:
        message = f"{quote(labeler.name)} has no {what}, since nothing was counted."
    else:
        message = f"{quote(labeler.name)} has {what} {against_threshold(metric, found, required)}."
    if remark and not passed:
        message += f" {remark}"
    return Check(
        labeler=labeler,
        metric=gated,
        found=found,
        required=required,
        message=message,
        passed=passed,
    )


def _failure(message: str) -> Check:
    return Check(
        labeler=None, metric=None, found=None, required=None, message=message, passed=False
    )


def _untested_columns(scored_run: ScoredRun, selection: Selection) -> tuple[list[str], list[str]]:
    """Say which of a table's columns were not scored: those that fail the gate, and the others."""
    failures: list[str] = []
    notes: list[str] = []
    metadata = _only_metadata(scored_run)
    for column in scored_run.header.skipped:
        is_missed = column.column == "model" and not selection.filters.labeler
        if column.column and (is_missed or scored_run.run.options.strict):
            failures.append(_skipped(column))
        elif column.column == "model" or (column.column and column.id not in metadata):
            notes.append(_skipped(column))
    for warning in scored_run.counts.warnings.for_result():
        if warning.code == "unmatched_column":
            (notes if selection.names_targets else failures).append(warning.message)
    return failures, notes


def _only_metadata(scored_run: ScoredRun) -> set[str]:
    """Name the metadata fields, less the columns that the reading says could hold answers."""
    names = {field.name for field in scored_run.metadata_fields}
    for point in scored_run.counts.warnings.reading():
        if point.code == "unrelated_column":
            names -= set(point.undo["score_column"])
    return names


def _skipped(column: Skipped) -> str:
    whose = ", which seems to be a model's," if column.column == "model" else ""
    return f"The column {quote(column.name or column.id)}{whose} was not tested. {column.reason}"


def _summary(tested: Sequence[Named], shortfalls: Sequence[Shortfall]) -> str:
    names = distinct_names(tested)
    if not shortfalls:
        return f"Gate passed for {quote_some(names.values())}."
    failed = {one.labeler.id for one in shortfalls if one.labeler}
    short = [name for id_, name in names.items() if id_ in failed]
    others = [name for id_, name in names.items() if id_ not in failed]
    summary = f"Gate failed for {quote_some(short)}." if short else "Gate failed."
    return f"{summary} No shortfall for {quote_some(others)}." if others else summary
