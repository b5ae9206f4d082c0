"""How well probabilities rank the positive one of two classes, and what each threshold gives."""

from collections import defaultdict
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import bdtr

from labelscore.analysis.confidence import acceptance, calibration
from labelscore.analysis.describer import Describer
from labelscore.labels.arrays import Floats, Ints, Mask
from labelscore.labels.block import EMPTY, Answers
from labelscore.models.confidence import Goal, OperatingPoint, PositiveClass
from labelscore.scoring.pairs import RowPairs
from labelscore.scoring.positive import positive_class
from labelscore.scoring.scored_run import ScoredRun
from labelscore.scoring.selection import Selection

if TYPE_CHECKING:
    from labelscore.analysis.review.thinning import EvenPart

_STEPS = 100
# A share that equals its goal may be computed a bit under it.
_ROUNDING = 1e-12


class Ranking(NamedTuple):
    """One question's rows that have a probability of the positive class, the highest first."""

    class_code: int
    probability: Floats
    is_positive: Mask
    # Whether each of the rows with no probability, such as blanks, is positive.
    unranked: Mask

    @property
    def has_both_classes(self) -> bool:
        """Whether there is anything to rank."""
        return self.rarer_class > 0

    @property
    def rarer_class(self) -> int:
        """How many ranked rows the rarer class has."""
        positives = int(self.is_positive.sum())
        return min(positives, len(self.is_positive) - positives)

    def at_worst(self) -> "Ranking":
        """The ranking with each unranked row where it does most harm."""
        negatives, positives = self.unranked[~self.unranked], self.unranked[self.unranked]
        return self._replace(
            probability=np.concatenate([negatives + 2.0, self.probability, positives - 2.0]),
            is_positive=np.concatenate([negatives, self.is_positive, positives]),
            unranked=self.unranked[:0],
        )


def roc_auc(ranking: Ranking) -> float | None:
    """Compute the chance that a positive row ranks above a negative one. A tie counts half."""
    return calibration.auroc(ranking.probability, ranking.is_positive)


def average_precision(ranking: Ranking) -> float | None:
    """Compute the mean, over the positive rows, of the precision at their own probability."""
    if not ranking.has_both_classes:
        return None
    ends = calibration.tie_ends(ranking.probability)
    found = ranking.is_positive.cumsum()[ends]
    return float(np.diff(found, prepend=0) @ (found / (ends + 1)) / found[-1])


def mean_of(figures: list[float | None]) -> float | None:
    """Average a figure over the questions that have it."""
    known = [figure for figure in figures if figure is not None]
    return fmean(known) if known else None


def positive_codes(scored_run: ScoredRun, selection: Selection, labeler: str) -> dict[int, int]:
    """Find the positive class's code in each selected matrix where a labeler has probabilities."""
    codes, own = {}, scored_run.counts.positives.get(labeler, {})
    for matrix in selection.matrices:
        target = scored_run.targets[matrix]
        if target.kind == "question" and target.id in own:
            ids, _ = target.classes(scored_run.counts.matrices[matrix].found)
            # A class that nobody gave has no code, and so no row.
            codes[matrix] = positive_class(ids, own[target.id]) or len(ids)
    return codes


def rankings(
    scored_run: ScoredRun, selection: Selection, labeler: str, even: "EvenPart | None"
) -> dict[int, Ranking]:
    """Rank the rows of each matrix in which the one selected labeler gives probabilities."""
    codes = positive_codes(scored_run, selection, labeler)
    # A column that is 0 or 1 throughout was read as answers, and must not drop out of the mean.
    certain = {}
    for matrix in set(selection.matrices) - codes.keys() if codes else ():
        target, found = scored_run.targets[matrix], scored_run.counts.matrices[matrix].found
        if target.kind == "question" and target.default_positive(found) is not None:
            certain[matrix] = target.positive(found)
    codes |= {matrix: code for matrix, code in certain.items() if code is not None}
    columns: defaultdict[int, list[tuple[Floats, Mask]]] = defaultdict(list)
    for part in scored_run.pairs(selection) if codes else ():
        if part.matrix in codes and isinstance(pairs := part.pairs, RowPairs):
            is_class = ~scored_run.targets[part.matrix].unrecognized(pairs.found)
            is_class[EMPTY] = False
            answers = Answers([], pairs.predicted, None, pairs.confidence, pairs.complement)
            if part.matrix in certain:
                answers.confidence = np.where(pairs.predicted == EMPTY, np.nan, 1)
            probability = np.where(pairs.predicted == codes[part.matrix], *answers.both_sides())
            # Where nobody gave the negative class but the model, it counts as unrecognized.
            if np.count_nonzero(is_class) > 1:
                probability[~is_class[pairs.predicted]] = np.nan
            is_positive = pairs.truth == codes[part.matrix]
            selected = even.selected(part) if even else part.selected
            columns[part.matrix].append((probability[selected], is_positive[selected]))
    ranked = {}
    for matrix, parts in columns.items():
        probability, is_positive = map(np.concatenate, zip(*parts, strict=True))
        # NaN sorts last.
        order, known = (-probability).argsort(), np.count_nonzero(~np.isnan(probability))
        is_positive = is_positive[order]
        ranked[matrix] = Ranking(
            codes[matrix], probability[order[:known]], is_positive[:known], is_positive[known:]
        )
    return ranked


def describe(
    describer: Describer, matrix: int, ranking: Ranking, precision: float, recall: float
) -> PositiveClass:
    """Give a ranking's figures, and the thresholds for a wanted precision and recall."""
    fields = {}
    if ranking.has_both_classes:
        curve = _Curve(ranking)
        goals = curve.goals(precision, recall)
        fields = {
            "thresholds": {goal: curve.point(at) for goal, at in goals.items()},
            "curve": list(map(curve.point, curve.steps())),
        }
    return PositiveClass(
        **dict(describer.class_(matrix, ranking.class_code)),
        matrix=describer.matrices[matrix],
        support=ranking.is_positive.sum() + ranking.unranked.sum(),
        total=len(ranking.probability),
        without_probability=len(ranking.unranked),
        roc_auc=roc_auc(ranking),
        average_precision=average_precision(ranking),
        **fields,
    )


class _Curve:
    """Precision and recall at each different probability, which an index stands for."""

    def __init__(self, ranking: Ranking) -> None:
        self._ranking = ranking
        self._ends = calibration.tie_ends(ranking.probability)
        self._found: Ints = ranking.is_positive.cumsum()[self._ends]
        # A positive row with no probability is missed at any threshold.
        self._support = int(self._found[-1] + ranking.unranked.sum())
        self._precision, self._recall = self._found / (self._ends + 1), self._found / self._support
        self._f1 = 2 * self._found / (self._ends + 1 + self._support)

    def point(self, at: int | None) -> OperatingPoint | None:
        if at is None:
            return None
        return OperatingPoint(
            threshold=acceptance.plain_threshold(self._ranking.probability, int(self._ends[at])),
            positives=self._ends[at] + 1,
            precision=self._precision[at],
            recall=self._recall[at],
            f1=self._f1[at],
        )

    def steps(self) -> list[int]:
        """Choose thresholds at even steps of the rows, and of recall, since positives are rare."""
        shares = np.linspace(0, 1, _STEPS + 1)
        steps = [own.searchsorted(shares * own[-1]) for own in (self._ends, self._found)]
        return sorted(set(np.concatenate(steps).tolist()))

    def goals(self, precision: float, recall: float) -> dict[Goal, int | None]:
        """Find the threshold for each goal. Of those that reach one, it is best for the other."""
        precise = np.flatnonzero(self._precision >= precision - _ROUNDING)
        # The same positives, with fewer false alarms, are found where the last of them is.
        most_found = self._reaching(self._found[precise[-1]]) if len(precise) else None
        return {
            "best_f1": int(self._f1.argmax()),
            "precision": most_found,
            "safe_precision": self._safe_precision(precision),
            "recall": self._reaching((recall - _ROUNDING) * self._support),
            "safe_recall": self._safe_recall(recall),
        }

    def _reaching(self, found: float) -> int | None:
        """Find the highest threshold that finds so many positives."""
        at = int(self._found.searchsorted(found))
        return at if at < len(self._found) else None

    def _safe_precision(self, precision: float) -> int | None:
        _, probability, is_positive, _ = self._ranking
        found = acceptance.candidates(probability, ~is_positive, np.arange(len(probability)))
        lowest = acceptance.lowest_safe(found, precision)
        return None if lowest is None else int(self._ends.searchsorted(found.accepted[lowest] - 1))

    def _safe_recall(self, recall: float) -> int | None:
        """Allow as many misses as a threshold with less recall would seldom have so few of."""
        chances = bdtr(np.arange(self._support), self._support, 1 - recall)
        allowed = np.count_nonzero(chances <= acceptance.RISK) - 1
        return self._reaching(self._support - int(allowed))
