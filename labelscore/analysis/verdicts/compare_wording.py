"""A comparison of two labelers in words."""

from labelscore.analysis.bootstrap.samples import FEWEST_UNITS
from labelscore.analysis.scopes import both_averages
from labelscore.models.findings import PairedComparison
from labelscore.models.metrics import METRICS
from labelscore.report import wording

# The estimate of what more to review aims to decide in this share of projects.
POWER = 0.8


def verdict(found: PairedComparison) -> str:
    """Say who is better, on what, and what would settle it if that is open."""
    names = wording.distinct_names([found.a, found.b])
    sentences = [
        _outcome(found, names[found.a.id], names[found.b.id]),
        _part(found),
        *(both_averages(names[side.id], side.scores, found.metric) for side in (found.a, found.b)),
        "" if found.is_estimated else _more_to_review(found),
    ]
    return " ".join(filter(None, sentences))


def _outcome(found: PairedComparison, a: str, b: str) -> str:
    name, metric = wording.in_sentence(found.metric, [found.main_metric]), METRICS[found.metric]
    difference, interval, p_value = dict(found.differences[found.metric]).values()
    if not (found.rows or found.documents):
        return f"{a} and {b} have no scored item in common, so they cannot be compared."
    if difference is None:
        return f"{a} and {b} cannot be compared by {name}: one of them has none on their items."
    if found.outcome == "too_little_data":
        return (
            f"Too little data to tell {a} from {b}: they share "
            f"{wording.shared(found.rows, found.documents)}. It takes {FEWEST_UNITS} rows for "
            f"questions, or {FEWEST_UNITS} documents for label sets."
        )
    if not difference:
        return f"{a} and {b} cannot be told apart: their {name} is the same."
    if (difference > 0) != metric.higher_is_better:
        a, b = b, a
    low, high = sorted(end if difference > 0 else -end for end in interval or (difference,) * 2)
    if metric.unit == "percent":
        lead = f"{100 * abs(difference):.1f} points of {name}"
        ends = wording.points_interval((low, high))
    else:
        lead = f"{abs(difference):.3f} in {name}"
        ends = f"{low:+z.3f} to {high:+z.3f}"
    within = f"95% interval {ends}, " if interval else ""
    figures = f"{lead} ({within}p {wording.p_value(p_value, '= ')})"
    if found.outcome == "not_distinguishable":
        return (
            f"{a} and {b} cannot be told apart: {a} leads by {figures}, which may well be chance."
        )
    doubt = " The size of the lead is unsure, since its interval reaches zero." if low <= 0 else ""
    return f"{a} is better than {b}: it leads by {figures}, which is unlikely to be chance.{doubt}"


def _part(found: PairedComparison) -> str:
    if found.only is None:
        return ""
    rows, documents = wording.shared(found.rows, 0), wording.shared(0, found.documents)
    used, unused = (rows, documents) if found.only == "rows" else (documents, rows)
    return f"That is on the {used} alone: {unused} cannot be tested, as it takes {FEWEST_UNITS}."


def _more_to_review(found: PairedComparison) -> str:
    if found.outcome != "not_distinguishable":
        return ""
    if more := found.more_to_review:
        return (
            f"As a rough estimate, reviewing another {wording.shared(more.rows, more.documents)} "
            f"would have an {POWER:.0%} chance of settling it, if the true lead is this large."
        )
    return "They are too close to estimate how much more reviewing would settle it."
