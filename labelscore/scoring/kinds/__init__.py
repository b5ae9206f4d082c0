"""The kinds of label. Each is one module here, with a subclass of `Axis`."""

from collections.abc import Callable

from labelscore.models.header import Header, Question
from labelscore.models.metrics import Section
from labelscore.models.options import Options
from labelscore.scoring.axes import Axis
from labelscore.scoring.kinds.multi_answer import MultiAnswerAxis
from labelscore.scoring.kinds.ratings import RatingAxis
from labelscore.scoring.kinds.single_answer import SingleAnswerAxis
from labelscore.scoring.kinds.spans import SpanAxis
from labelscore.scoring.reading.record import Reading

_KINDS_OF_QUESTION: dict[Section, Callable[[Question, Options, Reading], Axis]] = {
    "matrices": SingleAnswerAxis,
    "multi_answer": MultiAnswerAxis,
    "ratings": RatingAxis,
}


def axes_of(header: Header, options: Options, reading: Reading) -> list[Axis]:
    """An axis for each question and label set that is scored.

    Those of the headline come first, since a run stored in format 1 counted only them.
    """
    questions = [
        _KINDS_OF_QUESTION[question.section](question, options, reading)
        for question in reading.applied_to(header).questions
        if question.section
    ]
    label_sets = [SpanAxis(label_set, options) for label_set in header.label_sets]
    return sorted([*questions, *label_sets], key=lambda axis: not axis.in_headline)
