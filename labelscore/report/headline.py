"""A report's leading scores: which are shown, which one to quote, and which are folded away."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from math import isclose
from typing import NamedTuple

from labelscore.errors import quote, quote_some
from labelscore.models.findings import AnyScores
from labelscore.models.metrics import METRICS, POSITIVE_METRICS
from labelscore.models.results import Intervals, Result
from labelscore.report.columns import metric_column
from labelscore.report.parts import Headline, Paragraph, Part
from labelscore.report.wording import HEADLINE, in_sentence, percent
from labelscore.sentences import Sentence

# Accuracy says little about a class with no more than this share of the labels.
_RARE = 0.2
_NAME_IT = Sentence("Name it with --positive to make its F1 the main score.")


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


def pooled_parts(result: Result, main: str, note: str) -> list[Part]:
    """Show the scores of a result's matrices, and say what any positive class scored."""
    if main == "positive_f1":
        metrics: Sequence[str] = ("accuracy", *POSITIVE_METRICS)
    else:
        metrics = (*HEADLINE, "positive_f1") if is_about_positives(result) else HEADLINE
    shown = {metric: getattr(result.scores, metric) for metric in (*metrics, main)}
    note += f" The number to quote is the {in_sentence(main)}"
    if main != "positive_f1" and len(result.matrices) > 1 and is_about_positives(result):
        note += ", or the positive F1 if the questions are one-hot columns"
    return [
        Headline(shown, main, result.intervals),
        Paragraph(f"{note}.", "note"),
        *_positive_class(result),
        *more(dict(result.scores), shown, said=POSITIVE_METRICS),
    ]


def is_about_positives(result: Result) -> bool:
    """Whether the positive scores stand for the result: a class is named, or all are yes or no."""
    is_everywhere = all(matrix.positive for matrix in result.matrices)
    has_scores = result.scores.positive_f1 is not None
    return result.main_metric == "positive_f1" or (is_everywhere and has_scores)


def _positive_class(result: Result) -> Iterator[Paragraph]:
    """Say which class is positive and how well it was found, which accuracy hides if it is rare."""
    positives = [(one.name, one.positive.name) for one in result.matrices if one.positive]
    if not positives:
        yield from _rare_class(result)
        return
    scores, classes = result.scores, list(dict.fromkeys(name for _, name in positives))
    text = f"The positive class is {quote_some(classes)}"
    if len(result.matrices) > 1:
        text += f", in {quote_some(matrix for matrix, _ in positives)}"
    figures = (
        f"precision {percent(scores.positive_precision)}, recall "
        f"{percent(scores.positive_recall)} and F1 {percent(scores.positive_f1)}"
    )
    if scores.positive_f1 is None:
        text += ". Neither side used it on these items."
    elif len(positives) > 1:
        text += f". On average it has {figures}: the usual macro scores of one-hot columns."
    else:
        text += f". It has {figures}."
    is_main = result.main_metric == "positive_f1"
    yield Paragraph(text, hint="" if is_main else _NAME_IT)


def _rare_class(result: Result) -> Iterator[Paragraph]:
    """Give the scores of the rare one of two classes, which is most likely the one that matters."""
    if [(one.kind, len(one.per_class)) for one in result.matrices] != [("question", 2)]:
        return
    rare = min(result.matrices[0].per_class, key=lambda one: one.support)
    if rare.name is not None and 0 < rare.support <= _RARE * result.scores.total:
        yield Paragraph(
            f"The rare class {quote(rare.name)} has precision {percent(rare.precision)}, recall "
            f"{percent(rare.recall)} and F1 {percent(rare.f1)}.",
            hint=_NAME_IT,
        )


def more(
    scores: Mapping[str, float | None], shown: Collection[str], said: Collection[str] = ()
) -> list[Part]:
    """Fold away the scores that are neither shown nor `said` in a sentence.

    An average that only repeats another is left out.
    """
    listed = {metric: scores[metric] for metric in shown}
    figures = []
    for metric, value in scores.items():
        if metric in METRICS and metric not in {*listed, *said} and value is not None:
            repeats = any(isclose(value, other or 0) for other in listed.values())
            if not (repeats and metric.startswith(("micro_", "supported_"))):
                listed[metric] = value
                figures.append(f"{in_sentence(metric, shown)} {metric_column(metric).show(value)}")
    return [Paragraph(", ".join(figures), "more")] if figures else []
