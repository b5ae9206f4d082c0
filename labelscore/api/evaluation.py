"""An evaluation: a scored project under some filters, with a method for each analysis."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from labelscore.analysis.overview import ranking_for, scored_result, with_remarks
from labelscore.analysis.review.unreviewed import leading_estimates
from labelscore.api.analyses import Analyses, as_texts
from labelscore.api.reported import Reported
from labelscore.errors import InputError, naming_keywords
from labelscore.models.contract import validated
from labelscore.models.estimates import Estimates
from labelscore.models.results import Filters, LabelerScores, Result, ResultWarning, Scores
from labelscore.report import formats
from labelscore.report.estimates import tidy_tables
from labelscore.report.flat import flat_scores, score_tables
from labelscore.report.headline import Layout
from labelscore.report.other_kinds import other_parts
from labelscore.report.parts import Report, Table
from labelscore.report.scores import Overview, score_report
from labelscore.report.wording import shown_metric
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sentences import Sentence, in_python


class Evaluation(Analyses, Reported):
    """A project's scores. `labelscore.score` and its siblings make one, and it never changes.

    In a notebook it shows its scores and heat maps. Printed, it gives them as plain text. It can
    be pickled with its labels, and then still answers every analysis.

    Example:
        >>> evaluation = labelscore.score_answers("a b b a".split(), {"m": "a b a a".split()})
        >>> evaluation.scores.accuracy
        0.75
        >>> [labeler.id for labeler in evaluation.result.by_labeler]
        ['m']
    """

    def __init__(
        self,
        scored_run: ScoredRun,
        filters: Filters | None = None,
        by: Sequence[str] = (),
        intervals: bool = False,
    ) -> None:
        # Selecting now tells of an unknown name at the line that gave it.
        super().__init__(scored_run, scored_run.selector.select(filters or Filters()).filters)
        self._by = by
        self._intervals = intervals

    @cached_property
    @naming_keywords()
    def result(self) -> Result:
        """Everything that was scored, as typed objects with the fields of the command's JSON."""
        return scored_result(
            self._scored_run, self._filters, by=self._by, intervals=self._intervals
        )

    @property
    def scores(self) -> Scores:
        """The selected labelers' scores together. With nothing to count, each is None."""
        return self.result.scores

    @cached_property
    @naming_keywords()
    def estimates(self) -> Estimates | None:
        """The scores on all the items, if the reviewed rows are clearly not like the rest.

        `scores` then counts only the reviewed rows, and is not the figure to quote. Otherwise
        this is None, and `estimate()` still gives an estimate.
        """
        return leading_estimates(self._scored_run, self._filters)

    @property
    def by_labeler(self) -> dict[str, LabelerScores]:
        """Each selected labeler's scores and coverage, by id."""
        return {labeler.id: labeler for labeler in self.result.by_labeler}

    @property
    def warnings(self) -> list[ResultWarning]:
        """What to know about the labels before trusting the scores, the gravest first."""
        return [
            warning.model_copy(update={"message": in_python(Sentence(warning.message))})
            for warning in self.result.warnings
        ]

    @cached_property
    def tables(self) -> dict[str, Table]:
        """The scores as tables, each with `to_pandas()`, `to_polars()` and `to_records()`.

        There are always `labelers`, `matrices`, `classes`, `labeler_classes`, `cells` and
        `documents`. Several answers, ratings, slices and `estimates` add their own.

        Example:
            >>> evaluation = labelscore.score_answers(["a", "b"], {"m": ["a", "a"]})
            >>> evaluation.tables["labelers"].to_pandas()[["labeler", "accuracy"]]
              labeler  accuracy
            0       m       0.5
        """
        tables = score_tables(self.result, self._scored_run.class_scores(self._filters))
        if self.estimates:
            tables = [*tidy_tables(self.estimates), *tables]
        return Report("", [*tables, *other_parts(self.result, Layout())]).tables

    @cached_property
    def report(self) -> Report:
        """The scores and what was found beside them, in words and tables."""
        return score_report(self._overview)

    @naming_keywords()
    def filter(
        self,
        *,
        by: str | Iterable[str] | None = None,
        intervals: bool | None = None,
        **filters: Any,
    ) -> "Evaluation":
        """Score a part of the project. What is not named here stays as it was.

        Args:
            by: Metadata fields. Each of their values is scored, under `result.by_slice`.
            intervals: Whether to add 95% bootstrap intervals.
            **filters: `labeler`, `document`, `question` and `label_set` take an id or a name, or
                a list of them; an empty list means all. `where` takes "NAME=VALUE", a list of
                those, or a dict.

        Returns:
            A new evaluation. Counts are added and then scored, so it is never a mean of scores.

        Raises:
            InputError: A name is unknown. The message suggests the nearest.

        Example:
            >>> evaluation = labelscore.score_answers(
            ...     ["a", "b"], {"m": ["a", "a"], "n": ["a", "b"]}, meta={"lang": ["de", "en"]}
            ... )
            >>> evaluation.filter(labeler="m").scores.accuracy
            0.5
            >>> evaluation.filter(labeler="m", where={"lang": "de"}).scores.accuracy
            1.0
        """
        named = {name: as_texts(value) for name, value in filters.items() if value is not None}
        return Evaluation(
            self._scored_run,
            validated(Filters, dict(self._filters) | named),
            self._by if by is None else as_texts(by),
            self._intervals if intervals is None else intervals,
        )

    def to_flat_dict(self, prefix: str = "") -> dict[str, float]:
        """The scores as one flat dictionary, for `mlflow.log_metrics` or `wandb.log`.

        Args:
            prefix: What every key starts with, such as "test/".

        Returns:
            Keys such as `f1`, `labeler/m/f1`, `class/answer/a/f1` and
            `labeler/m/class/answer/a/f1`. A score that is None is left out, and characters that
            MLflow refuses become underscores.

        Example:
            >>> evaluation = labelscore.score_answers(["a", "b"], ["a", "a"])
            >>> evaluation.to_flat_dict("dev/")["dev/accuracy"]
            0.5
        """
        scores = flat_scores(
            self.result, self._scored_run.class_scores(self._filters), self.estimates
        )
        return {f"{prefix}{key}": value for key, value in scores.items()}

    @cached_property
    @naming_keywords()
    def _overview(self) -> Overview:
        return replace(self._unranked, ranking=ranking_for(self.result, self._scored_run))

    @cached_property
    @naming_keywords()
    def _unranked(self) -> Overview:
        """The overview with the gate that the scoring call asked for. JSON needs no more."""
        found, asked = with_remarks(self.result, self._scored_run), self._scored_run.run.options
        if not (asked.fail_under or asked.no_worse_than is not None or asked.margin is not None):
            return found
        from labelscore.analysis.verdicts.gate import gate_of_options

        try:
            return replace(found, gate=gate_of_options(self._scored_run, self._filters, asked))
        except InputError:
            # A filter can leave out the score or the class that a threshold is about.
            return replace(found, stored_gate=gate_of_options(self._scored_run, Filters(), asked))

    def _render(self, format_: formats.AnyFormat) -> bytes:
        found = self._unranked if format_ == "json" else self._overview
        return formats.render_scores(found, format_, Layout())

    def __repr__(self) -> str:
        result = self.result
        others = [] if result.matrices else result.multi_answer or result.ratings
        scores = others[0].scores if others else result.scores
        main = shown_metric(result.main_metric, [scores])
        figures = {"labelers": len(result.by_labeler), main: getattr(scores, main)}
        if found := self.estimates:
            estimated = {f"estimated_{found.main_metric}": found.main.value}
            figures = {"labelers": len(found.labelers), **estimated}
            figures |= {"low": found.main.low, "high": found.main.high}
        said = ", ".join(f"{name}={one:.4g}" for name, one in figures.items() if one is not None)
        return f"<Evaluation {result.project.name!r}: {said}>"
