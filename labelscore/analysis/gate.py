"""May it ship? Each selected labeler against the least that its scores may be."""

from collections.abc import Iterable, Iterator, Mapping
from math import ceil, log10

from labelscore.errors import InputError, quote, suggest
from labelscore.models.fields import plain_name
from labelscore.models.findings import Gate, Gated, Shortfall
from labelscore.models.results import Filters, LabelerScores, Named, Result
from labelscore.report.wording import SCORE_NAMES, in_sentence, percent
from labelscore.scoring.scored_run import ScoredRun

# A mean that equals its threshold may be computed a bit below it.
_ROUNDING = 1e-12


def parse_thresholds(texts: Iterable[str]) -> dict[Gated, float]:
    """From texts such as `f1=0.85`. Of two for one score, the stricter holds."""
    known = {str(metric): metric for metric in SCORE_NAMES}
    thresholds: dict[Gated, float] = {}
    for text in texts:
        name, _, number = text.partition("=")
        try:
            value = float(number)
        except ValueError:
            raise InputError(
                f"The threshold {quote(text)} is not METRIC=VALUE with a value from 0 to 1, "
                "such as f1=0.85."
            ) from None
        if (metric := known.get(plain_name(name))) is None:
            raise InputError(f"The threshold {quote(text)} names no score. {suggest(name, known)}")
        if not 0 <= value <= 1:
            hint = f" For {value:g}%, write {metric}={value / 100:g}." if 1 < value <= 100 else ""
            raise InputError(f"The threshold {quote(text)} is not from 0 to 1.{hint}")
        thresholds[metric] = max(value, thresholds.get(metric, 0))
    return thresholds


def apply_gate(
    scored_run: ScoredRun,
    filters: Filters,
    thresholds: Mapping[Gated, float],
    *,
    no_worse_than: str | None = None,
    strict: bool = False,
    baseline: ScoredRun | None = None,
) -> Gate:
    """Test every selected labeler."""
    if no_worse_than or baseline:
        raise InputError("A gate against a baseline is not available yet.")
    result = scored_run.result(filters)
    tested = [Named(id=one.id, name=one.name) for one in result.by_labeler]
    gate = check_gate(result, thresholds)
    summary = f"Gate {'passed' if gate.passed else 'failed'}."
    return gate.model_copy(update={"tested": tested, "summary": summary})


def check_gate(result: Result, thresholds: Mapping[Gated, float]) -> Gate:
    """Coverage must be whole unless it has a threshold: skipping hard items raises any score."""
    shortfalls = [
        shortfall for labeler in result.by_labeler for shortfall in _shortfalls(labeler, thresholds)
    ]
    if not result.by_labeler:
        message = "There is no labeler to test."
        shortfalls = [
            Shortfall(labeler=None, metric=None, found=None, required=None, message=message)
        ]
    return Gate(passed=not shortfalls, thresholds=dict(thresholds), shortfalls=shortfalls)


def _shortfalls(labeler: LabelerScores, thresholds: Mapping[Gated, float]) -> Iterator[Shortfall]:
    required_of = dict(thresholds)
    required_of.setdefault("coverage", 1)
    for metric, required in required_of.items():
        found = labeler.coverage if metric == "coverage" else getattr(labeler.scores, metric)
        if found is not None and found >= required - _ROUNDING:
            continue
        if found is None:
            problem = f"has no {in_sentence(metric)}, since nothing was counted."
        elif metric not in thresholds:
            problem = (
                f"covers only {percent(found)} of the reviewed items. To allow that, add a "
                "threshold coverage=VALUE."
            )
        else:
            # Enough decimals that the score does not look equal to its threshold.
            decimals = max(1, ceil(-log10(100 * (required - found))))
            problem = (
                f"has {in_sentence(metric)} {percent(found, decimals)}, "
                f"under {100 * required:.10g}%."
            )
        yield Shortfall(
            labeler=Named(id=labeler.id, name=labeler.name),
            metric=metric,
            found=found,
            required=required,
            message=f"{quote(labeler.name)} {problem}",
        )
