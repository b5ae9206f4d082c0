"""A gate's thresholds: how people write them, and how a score is held against one."""

from collections.abc import Iterable
from math import ceil, isfinite, log10

from labelscore.errors import InputError, quote, suggest
from labelscore.models.fields import plain_name
from labelscore.models.findings import Gated
from labelscore.models.metrics import METRICS, OF_PROBABILITIES
from labelscore.report.wording import percent

_GATED = [name for name, metric in METRICS.items() if metric.sections]
_GATED += ["coverage", *OF_PROBABILITIES]
_OF_A_CLASS = ("precision", "recall", "f1")
# A mean that equals its threshold may be computed a bit beyond it.
_ROUNDING = 1e-12


def parse_thresholds(texts: Iterable[str]) -> dict[Gated, float]:
    """Read texts such as `f1=0.85` and `recall:spam=0.9`. Of two for one score, the stricter holds.

    A threshold is the least that a score may be, or the most for an error such as `mae`.
    """
    thresholds: dict[Gated, float] = {}
    for text in texts:
        metric, class_, value = _parse(text)
        key = f"{metric}:{class_}" if class_ else metric
        stricter = max if METRICS[metric].higher_is_better else min
        thresholds[key] = stricter(value, thresholds.get(key, value))
    return thresholds


def require_baseline(no_worse_than: str | None, margin: float | None) -> None:
    """Refuse a blank baseline, as an unset variable gives, and a margin with no baseline."""
    if no_worse_than is not None and not no_worse_than.strip():
        raise InputError("--no-worse-than is blank. Name a labeler, a version or 'previous'.")
    if margin is not None and not no_worse_than:
        raise InputError("--margin is about a baseline. Name that with --no-worse-than.")


def _parse(text: str) -> tuple[str, str, float]:
    gated, _, number = text.rpartition("=")
    try:
        value = float(number if gated else "")
    except ValueError:
        raise InputError(
            f"The threshold {quote(text)} is not METRIC=VALUE with a value from 0 to 1, "
            "such as f1=0.85, or METRIC:CLASS=VALUE."
        ) from None
    name, colon, class_ = (part.strip() for part in gated.partition(":"))
    if (metric := plain_name(name)) not in _GATED:
        raise InputError(f"The threshold {quote(text)} names no score. {suggest(name, _GATED)}")
    if colon and not (class_ and metric in _OF_A_CLASS):
        raise InputError(
            f"The threshold {quote(text)} cannot be about one class. Write precision, recall or "
            "f1 and then the class, such as recall:spam=0.9."
        )
    least, most = METRICS[metric].limits
    if not (isfinite(value) and least <= value <= most):
        is_percent = METRICS[metric].unit == "percent" and 1 < value <= 100
        hint = f" For {value:g}%, write {gated.strip()}={value / 100:g}." if is_percent else ""
        allowed = f"from {least:g} to {most:g}" if isfinite(most) else f"{least:g} or more"
        raise InputError(f"The threshold {quote(text)} is not {allowed}.{hint}")
    return metric, class_, value


def meets(metric: str, found: float | None, required: float) -> bool:
    """Test whether a score meets its threshold. An undefined score never does."""
    sign = 1 if METRICS[metric].higher_is_better else -1
    return found is not None and sign * (found - required) >= -_ROUNDING


def against_threshold(metric: str, found: float, required: float) -> str:
    """Write a phrase such as `84.96%, under 85%`, with enough decimals to show a near miss."""
    is_percent, passes = METRICS[metric].unit == "percent", meets(metric, found, required)
    scale, decimals = (100, 1) if is_percent else (1, 3)
    if (gap := abs(found - required)) > _ROUNDING:
        decimals = max(decimals, ceil(-log10(scale * gap)))
    elif passes:
        decimals = max(decimals, len(f"{scale * required:.12g}".partition(".")[2]))
    if METRICS[metric].higher_is_better:
        relation = "at least" if passes else "under"
    else:
        relation = "at most" if passes else "over"
    if is_percent:
        return f"{percent(found, decimals)}, {relation} {100 * required:.12g}%"
    return f"{found:z.{decimals}f}, {relation} {required:.12g}"
