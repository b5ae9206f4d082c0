"""A report's leading scores: which are shown, which one to quote, and which are folded away."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from math import isclose
from typing import NamedTuple

from labelscore.models.findings import AnyScores
from labelscore.models.metrics import METRICS
from labelscore.models.results import Intervals
from labelscore.report.columns import metric_column
from labelscore.report.parts import Headline, Paragraph, Part
from labelscore.report.wording import in_sentence


class Layout(NamedTuple):
    """How much of a report of scores is drawn in full. It never changes a conclusion."""

    # A crowd is listed whole, and not only those who stand out.
    all_labelers: bool = False
    # The matrices after this many get a line each in a table. None draws them all.
    matrices_drawn: int | None = None
    on_page: bool = False
    # The page can rank by another metric than the main score.
    ranked_by: str | None = None

    def ordered(self, pooled: Sequence[Part], labelers: Sequence[Part], count: int) -> list[Part]:
        """Put the table of several labelers first. The page always leads with the pooled scores."""
        return [*labelers, *pooled] if count > 1 and not self.on_page else [*pooled, *labelers]


def headline_parts(
    scores: AnyScores, metrics: Iterable[str], main: str, intervals: Intervals | None, note: str
) -> list[Part]:
    """Show these metrics and the main score, and fold the other scores away."""
    shown = {metric: getattr(scores, metric) for metric in (*metrics, main)}
    note += f" The number to quote is the {in_sentence(main)}."
    return [Headline(shown, main, intervals), Paragraph(note, "note"), *more(dict(scores), shown)]


def more(scores: Mapping[str, float | None], shown: Collection[str]) -> list[Part]:
    """Fold away the scores that are not shown. An average that only repeats another is left out."""
    listed = {metric: scores[metric] for metric in shown}
    figures = []
    for metric, value in scores.items():
        if metric in METRICS and metric not in listed and value is not None:
            repeats = any(isclose(value, other or 0) for other in listed.values())
            if not (repeats and metric.startswith(("micro_", "supported_"))):
                listed[metric] = value
                figures.append(f"{in_sentence(metric, shown)} {metric_column(metric).show(value)}")
    return [Paragraph(", ".join(figures), "more")] if figures else []
