"""An evaluation's analyses: a documented method for each one in the catalog."""

from collections.abc import Iterable, Mapping
from typing import Any

from labelscore.analysis import catalog
from labelscore.api.finding import Finding
from labelscore.errors import naming_keywords
from labelscore.models.agreement import AltTest, LabelerAgreement
from labelscore.models.confidence import Confidence
from labelscore.models.estimates import Estimates, Sample
from labelscore.models.final_labels import Export
from labelscore.models.findings import (
    Errors,
    Feedback,
    Gate,
    PairedComparison,
    Ranking,
    Slices,
    Suspects,
)
from labelscore.models.header import as_text
from labelscore.models.results import Filters
from labelscore.scoring.scored_run import ScoredRun


class Analyses:
    """Each method works under the evaluation's filters, and raises InputError for a bad name."""

    def __init__(self, scored_run: ScoredRun, filters: Filters) -> None:
        self._scored_run = scored_run
        self._filters = filters

    def analyse(self, name: str, /, **parameters: Any) -> Finding[Any]:
        """Run any analysis by its command's name.

        Args:
            name: The command, such as "errors" or "alt-test".
            **parameters: Its flags, with underscores. One that is None keeps its default.

        Example:
            >>> labelscore.score_answers(["a", "b"], ["a", "a"]).analyse("errors", limit=0).total
            1
        """
        return self._analyse(name, self._filters, **parameters)

    def compare(
        self, a: str, b: str, *, metric: str | None = None, limit: int = 3, offset: int = 0
    ) -> Finding[PairedComparison]:
        """Say whether one labeler is really better than another, on the items that both had.

        Args:
            a: A labeler. The two take the place of any labeler filter.
            b: Another labeler.
            metric: The score that the verdict is about. By default it is the one that ranks.
            limit: How many items to list that only one of them got right.
            offset: How many of those to pass over.

        Returns:
            The comparison. Its `outcome` is "too_little_data" under 20 shared rows or documents.

        Example:
            >>> truth = ["a", "b"] * 20
            >>> evaluation = labelscore.score_answers(truth, {"m": truth, "n": ["a"] * 40})
            >>> evaluation.compare("m", "n").outcome
            'a_better'
        """
        filters = self._with_labeler([])
        return self._analyse(
            "compare",
            filters,
            a=as_text(a),
            b=as_text(b),
            metric=metric,
            limit=limit,
            offset=offset,
        )

    def errors(
        self,
        *,
        truth: object = None,
        predicted: object = None,
        kind: str | None = None,
        limit: int = 20,
        offset: int = 0,
    ) -> Finding[Errors]:
        """List the errors, or the items behind one cell.

        Args:
            truth: Only this class of the reviewer's. "" is the empty one.
            predicted: Only this class of the labelers'. With `truth`, it names one cell, which
                may be on the diagonal.
            kind: Only span errors of one kind, such as "wrong_boundary" or "missed".
            limit: How many to list. `total` counts them all.
            offset: How many to pass over.

        Example:
            >>> evaluation = labelscore.score_answers(["a", "b"], ["a", "a"], texts=["one", "two"])
            >>> [item.excerpt.text for item in evaluation.errors(truth="b").items]
            ['two']
        """
        classes = {"truth": as_text(truth), "predicted": as_text(predicted)}
        return self.analyse("errors", **classes, kind=kind, limit=limit, offset=offset)

    def suspects(
        self, *, kind: str | None = None, limit: int = 20, offset: int = 0
    ) -> Finding[Suspects]:
        """List the items where the labelers doubt the reviewer, the likeliest errors first.

        Args:
            kind: Only "other_class", "added", "other_boundary" or "left_out".
            limit: How many to list.
            offset: How many to pass over.

        Returns:
            The suspects. It takes two labelers to doubt the reviewer, or one with confidences, and
            otherwise nothing is `checked`. An item that a correction has settled is no suspect.

        Example:
            >>> answers = {"m": ["a", "b"], "n": ["a", "b"]}
            >>> evaluation = labelscore.score_answers(["a", "a"], answers)
            >>> [(one.row, one.suggested.id) for one in evaluation.suspects().items]
            [(2, 'b')]
        """
        return self.analyse("suspects", kind=kind, limit=limit, offset=offset)

    def ranking(self, *, metric: str | None = None) -> Finding[Ranking]:
        """Rank the labelers, and say who cannot be told from the leader.

        Args:
            metric: The score to rank by. By default it is supported F1, or a rating's error.

        Returns:
            The ranking. Equal scores share a rank, and a labeler with nothing counted has none.

        Example:
            >>> answers = {"m": ["a", "a"], "n": ["a", "b"]}
            >>> evaluation = labelscore.score_answers(["a", "b"], answers)
            >>> [labeler.id for labeler in evaluation.ranking().labelers]
            ['n', 'm']
        """
        return self.analyse("ranking", metric=metric)

    def gate(
        self,
        fail_under: str | Iterable[str] | Mapping[str, float] | None = None,
        *,
        no_worse_than: str | None = None,
        margin: float | None = None,
    ) -> Finding[Gate]:
        """Test each selected labeler against the least that it may score.

        Args:
            fail_under: Thresholds, as {"f1": 0.9, "recall:spam": 0.8} or as texts such as
                "f1=0.9". With neither argument, they are those of the scoring call.
            no_worse_than: A labeler whom the others must not be clearly worse than.
            margin: How far behind that labeler's the main score may be, even by chance. By
                default it is 0.02, which is 2 points. For ratings it is in the scale's units.

        Returns:
            The gate, which is true only if it passed. Coverage must be whole unless it has a
            threshold, since skipping hard items raises any score. `baselines` has each difference.

        Example:
            >>> gate = labelscore.score_answers(["a", "b"], ["a", "a"]).gate({"accuracy": 0.9})
            >>> gate.passed, gate.shortfalls[0].found
            (False, 0.5)
        """
        thresholds = [] if fail_under is None else as_texts(fail_under)
        return self.analyse(
            "gate", fail_under=thresholds, no_worse_than=no_worse_than, margin=margin
        )

    def slices(self, by: str | Iterable[str] = ()) -> Finding[Slices]:
        """Score by metadata, and name the slices where a labeler is clearly worse than elsewhere.

        Args:
            by: The metadata fields. By default they are all tried.

        Returns:
            The slices. `weak` allows for their sizes and for how many were tried, so on metadata
            that does not matter it is nearly always empty.

        Example:
            >>> answers, meta = ["b"] * 20 + ["a"] * 40, {"lang": ["de"] * 30 + ["en"] * 30}
            >>> evaluation = labelscore.score_answers(["a"] * 60, answers, meta=meta)
            >>> [one.id for one in evaluation.slices().weak]
            ['lang=de']
        """
        return self.analyse("slices", by=as_texts(by))

    def feedback(
        self, of: str, *, examples: int = 3, limit: int = 20, offset: int = 0
    ) -> Finding[Feedback]:
        """Give one labeler's scores, usual confusions and examples, with nothing of anyone else.

        Args:
            of: The labeler.
            examples: How many examples to give of each confusion.
            limit: How many of the labeler's errors to list.
            offset: How many of those to pass over.

        Example:
            >>> feedback = labelscore.score_answers(["a", "b"], {"m": ["a", "a"]}).feedback("m")
            >>> [(one.truth.id, one.predicted.id) for one in feedback.confusions]
            [('b', 'a')]
        """
        return self.analyse(
            "feedback", of=as_text(of), examples=examples, limit=limit, offset=offset
        )

    def agreement(
        self, *, with_reviewer: bool = False, limit: int = 3, offset: int = 0
    ) -> Finding[LabelerAgreement]:
        """Measure how well the labelers agree with each other.

        A source with no reviewer needs `agreement=True` when it is scored.

        Args:
            with_reviewer: Whether the reviewer counts as one more labeler.
            limit: How many of the most disputed items to list for each question.
            offset: How many of those to pass over.

        Returns:
            Krippendorff's alpha and each pair's kappa for a question, and each pair's micro F1 for
            a label set. Alpha is None where every answer is the same.

        Example:
            >>> answers = {"a": ["x", "x", "y", "y"], "b": ["x", "x", "y", "x"]}
            >>> [question] = labelscore.score_answers(None, answers).agreement().questions
            >>> round(question.alpha, 3), question.pairs[0].kappa
            (0.533, 0.5)
        """
        return self.analyse("agreement", with_reviewer=with_reviewer, limit=limit, offset=offset)

    def confidence(
        self,
        labeler: str | None = None,
        *,
        precision: float = 0.95,
        recall: float = 0.95,
        limit: int = 5,
        offset: int = 0,
    ) -> Finding[Confidence]:
        """Find the confidence at which a model's labels can be accepted unseen.

        Args:
            labeler: The model. It can be left out if only one labeler has confidences.
            precision: The least share of the accepted labels that must be right. With two classes,
                it is also the precision that is wanted of the positive one.
            recall: With two classes, the share of the positive one that is to be found.
            limit: How many of the most confident errors to list.
            offset: How many of those to pass over.

        Returns:
            The curve and the calibration. `accept` is None if the model has no confidences, or if
            no threshold keeps the promise with 95% confidence. Use it only if it is `recommended`,
            which it is not where most of a class would be lost. With two classes, `roc_auc` and
            `average_precision` are scikit-learn's, and `positive_classes` has the thresholds.

        Example:
            >>> truth, answers = ["a"] * 100, ["a"] * 80 + ["b"] * 20
            >>> sure = [0.9] * 80 + [0.6] * 20
            >>> found = labelscore.score_answers(truth, answers, confidence=sure).confidence()
            >>> found.accept.threshold, found.accept.share
            (0.9, 0.8)
        """
        filters = self._filters if labeler is None else self._with_labeler(as_texts(labeler))
        asked = {"precision": precision, "recall": recall, "limit": limit, "offset": offset}
        return self._analyse("confidence", filters, **asked)

    def alt_test(
        self, model: str | Iterable[str] = (), *, epsilon: float = 0.1
    ) -> Finding[AltTest]:
        """Test whether a model can replace the people, by the alt-test. It takes no reviewer.

        Args:
            model: The labelers that are models. By default they are those that came as
                predictions or have confidences. Every other labeler is taken for a person.
            epsilon: The model's allowance: 0.2 against experts, 0.15 against skilled labelers
                and 0.1 against a crowd.

        Returns:
            Each model's outcome. Its figures are None if no person shares 30 rows with it.

        Example:
            >>> answers = {name: ["x", "y"] * 20 for name in ("a", "b", "c", "llm")}
            >>> labelscore.score_answers(None, answers).alt_test("llm").models[0].passed
            True
        """
        return self.analyse("alt-test", model=as_texts(model), epsilon=epsilon)

    def sample(
        self,
        size: int | None = None,
        *,
        margin: float | None = None,
        seed: int = 0,
        limit: int = 10,
        offset: int = 0,
    ) -> Finding[Sample]:
        """Choose the rows to review. It needs no reviewer, and never draws a reviewed row.

        Args:
            size: How many rows to draw. By default it is 200.
            margin: In place of `size`, the margin of error wanted for accuracy, such as 0.02.
            seed: Another seed gives other rows.
            limit: How many items to list. `save` and `to_pandas` give them all.
            offset: How many of those to pass over.

        Returns:
            The sample. Saved as .csv or .xlsx, it is the file for the reviewer to fill in.

        Example:
            >>> answers = {"ann": ["x", "y"] * 50, "bob": ["x", "x"] * 50}
            >>> labelscore.score_answers(None, answers).sample(20).size
            20
        """
        return self.analyse(
            "sample", size=size, margin=margin, seed=seed, limit=limit, offset=offset
        )

    def estimate(self) -> Finding[Estimates]:
        """Estimate each labeler's scores on all the items, reviewed or not, with 95% intervals.

        Example:
            >>> truth = ["x", "y"] * 20 + [None] * 60
            >>> [model] = labelscore.score_answers(truth, ["x", "y"] * 50).estimate().labelers
            >>> model.items, model.reviewed, model.accuracy, round(model.low, 1)
            (100, 40, 1.0, 0.9)
        """
        return self.analyse("estimate")

    def export(self, *, flatten: bool = False, limit: int = 10, offset: int = 0) -> Finding[Export]:
        """Give the final labels: a correction, else the reviewer's, else the labelers' consensus.

        A source with no reviewer needs `agreement=True` when it is scored.

        Args:
            flatten: Whether a CoNLL file keeps only the longest of spans that nest or overlap.
                Without it, such spans are refused there.
            limit: How many items to list. `save` and `to_pandas` give them all.
            offset: How many of those to pass over.

        Returns:
            One label for each item and question. `save` takes .csv, .xlsx, .parquet, .jsonl and,
            for spans, .conll. An item with a tie, or with no answer, has no `origin`.

        Example:
            >>> answers = {"ann": ["x", "y"], "bob": ["x", "y"], "cy": ["y", "y"]}
            >>> list(labelscore.score_answers(None, answers).export().to_pandas().answer)
            ['x', 'y']
        """
        return self.analyse("export", flatten=flatten, limit=limit, offset=offset)

    def _with_labeler(self, labelers: list[str]) -> Filters:
        return self._filters.model_copy(update={"labeler": labelers})

    @naming_keywords()
    def _analyse(self, name: str, filters: Filters, /, **parameters: Any) -> Finding[Any]:
        name = name.replace("_", "-")
        given = {key: one for key, one in parameters.items() if one is not None}
        return Finding(name, self._scored_run, filters, catalog.load(name).parse(given))


def as_texts(given: Any) -> list[str]:
    """A keyword's value as the texts of a repeated flag. A mapping gives `NAME=VALUE` texts."""
    if isinstance(given, Mapping):
        return [f"{name}={text}" for name, value in given.items() for text in as_texts(value)]
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return [str(as_text(value)) for value in ([given] if is_one else given)]
