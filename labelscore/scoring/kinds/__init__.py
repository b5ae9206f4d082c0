"""The kinds of label. Each is one module here, with a subclass of `Target`."""

from collections.abc import Callable

from labelscore.models.header import Header, Question
from labelscore.models.metrics import Section
from labelscore.models.options import Options
from labelscore.scoring.kinds.multi_answer import MultiAnswerTarget
from labelscore.scoring.kinds.ratings import RatingTarget
from labelscore.scoring.kinds.single_answer import SingleAnswerTarget
from labelscore.scoring.kinds.spans import SpanTarget
from labelscore.scoring.reading.record import Reading
from labelscore.scoring.targets import Target

_KINDS_OF_QUESTION: dict[Section, Callable[[Question, Options, Reading], Target]] = {
    "matrices": SingleAnswerTarget,
    "multi_answer": MultiAnswerTarget,
    "ratings": RatingTarget,
}


def targets_of(header: Header, options: Options, reading: Reading) -> list[Target]:
    """A target for each question and label set that is scored.

    Those of the headline come first, since a run stored in format 1 counted only them.
    """
    questions = [
        _KINDS_OF_QUESTION[question.section](question, options, reading)
        for question in reading.applied_to(header).questions
        if question.section
    ]
    label_sets = [SpanTarget(label_set, options) for label_set in header.label_sets]
    return sorted([*questions, *label_sets], key=lambda target: not target.in_headline)
