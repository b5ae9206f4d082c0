"""The rule by which a labeler fails against a baseline, and its outcome in words.

A labeler fails if the paired test finds them worse, or if their score is behind by more than the
margin. The test alone passes a large drop on few items, and the margin alone a small sure one.
"""

from math import ceil, log10
from typing import Literal

from labelscore.errors import InputError, quote
from labelscore.models.findings import PairedComparison
from labelscore.models.metrics import METRICS
from labelscore.report import wording
from labelscore.report.columns import metric_column
from labelscore.sentences import Sentence

# A drop that equals the margin may be computed a bit beyond it.
_ROUNDING = 1e-12

Failure = Literal["untested", "worse", "past_margin"]


def check_margin(margin: float, metric: str) -> None:
    """Refuse a margin that no share could fall by, since it was surely meant as a percentage."""
    if METRICS[metric].unit == "percent" and margin >= 1:
        meant = margin / 100
        hint = f" For {_margin(metric, meant)}, write {meant:g}." if meant < 1 else ""
        raise InputError(
            f"The margin {margin:g} is not under 1, and {wording.in_sentence(metric)} goes from 0 "
            f"to 1.{hint}"
        )


def drop_of(metric: str, difference: float) -> float:
    """How much worse a score is than its baseline's. A gain is negative."""
    return -difference if METRICS[metric].higher_is_better else difference


def is_past(margin: float, drop: float) -> bool:
    return drop > margin + _ROUNDING


def failure_in(found: PairedComparison, margin: float) -> Failure | None:
    """Say why A fails against B, if it does. Too little data to test is no pass."""
    difference = found.differences[found.metric].difference
    if difference is None or found.outcome == "too_little_data":
        return "untested"
    if found.outcome == "b_better":
        return "worse"
    return "past_margin" if is_past(margin, drop_of(found.metric, difference)) else None


def amount(metric: str, value: float, margin: float | None = None, sign: str = "") -> str:
    """Write a difference, as `1.5 points`, with the decimals that tell it from the margin."""
    is_percent = METRICS[metric].unit == "percent"
    scale, decimals = (100, 1) if is_percent else (1, 3)
    if margin is not None and is_past(margin, drop := drop_of(metric, value)):
        decimals = max(decimals, ceil(-log10(scale * (drop - margin))))
    return f"{scale * value:{sign}z.{decimals}f}" + " points" * is_percent


def difference_in_words(found: PairedComparison, margin: float) -> str:
    """Give the difference with its interval: `-3.0 points (95% interval -5.1 to -0.9, p ...)`."""
    difference, interval, p_value = dict(found.differences[found.metric]).values()
    words = amount(found.metric, difference, margin, "+")
    if interval is None:
        return words
    is_percent = METRICS[found.metric].unit == "percent"
    ends = (
        wording.points_interval(interval)
        if is_percent
        else " to ".join(f"{end:+z.3f}" for end in interval)
    )
    return f"{words} (95% interval {ends}, p {wording.p_value(p_value, '= ')})"


def in_words(found: PairedComparison, margin: float, question: str | None = None) -> str:
    """Say how A stands against its baseline B, with both scores and their difference."""
    a, b = quote(found.a.name), quote(found.b.name) + (f" on {quote(question)}" if question else "")
    failure, difference = failure_in(found, margin), found.differences[found.metric].difference
    if difference is None:
        return f"{a} could not be tested against {b}. {found.verdict}"
    name, column = (
        wording.in_sentence(found.metric, [found.main_metric]),
        metric_column(found.metric),
    )
    new, old = (column.show(getattr(side.scores, found.metric)) for side in (found.a, found.b))
    items = wording.shared(
        found.rows * (found.only != "documents"), found.documents * (found.only != "rows")
    )
    basis = f"Estimated from the review of {items}," if found.is_estimated else f"On {items}"
    figures = (
        f"{basis} it has {name} {new} against {old}, a difference of "
        f"{difference_in_words(found, margin)}."
    )
    allowed = f"the margin of {_margin(found.metric, margin)}"
    if failure == "untested":
        return f"{a} could not be tested against {b}. {figures} {found.verdict}"
    if failure == "worse":
        return f"{a} is worse than {b}. {figures} That is unlikely to be chance."
    if failure == "past_margin":
        return Sentence(
            f"{a} is behind {b} by more than {allowed}. {figures} That may be chance: review more "
            "items, or allow more with --margin."
        )
    if found.outcome == "a_better":
        return f"{a} is better than {b}. {figures}"
    within = f" That is within {allowed}." if drop_of(found.metric, difference) > 0 else ""
    return f"{a} was not found to be worse than {b}. {figures}{within}"


def _margin(metric: str, margin: float) -> str:
    if METRICS[metric].unit != "percent":
        return f"{margin:g}"
    points = f"{100 * margin:g}"
    return f"{points} point" + "s" * (points != "1")
