"""One target's labels in one block, as class codes: alone, or paired with the reviewer's."""

from dataclasses import dataclass, field

from labelscore.labels.arrays import Floats, Ints, ints
from labelscore.scoring.classes import Spelling

# In place of a span's index: this side has no span.
NO_SPAN = -1


@dataclass(frozen=True)
class Labels:
    """The labels of every version, the reviewer's too. A row that was not given has none."""

    # The classes beyond the declared ones, in order of code.
    found: list[Spelling]
    version: Ints
    classes: Ints
    # A span's positions. For an answer, both are its row within its document, from 0.
    start: Ints
    end: Ints
    # NaN where a label has none. None if no label in the block has one.
    confidence: Floats | None
    # The block's rows on which the reviewer's answer is left out by an option or a filter.
    ignored_rows: Ints = field(default_factory=ints)


@dataclass(frozen=True)
class EveryAnswer:
    """A class code for each of a block's answers to a question, the reviewer's and blanks too."""

    found: list[Spelling]
    # `NO_CLASS` where none was given, and `LEFT_OUT` where the reviewer's class is ignored.
    classes: Ints
    confidence: Floats | None


@dataclass(frozen=True)
class Pairs:
    """Each pair is a reviewer's label beside a labeler's, and adds one to a cell."""

    # The classes beyond the declared ones, in order of code.
    found: list[Spelling]
    # The labeler's version, and the two class codes.
    version: Ints
    truth: Ints
    predicted: Ints
    # The confidence of the predicted label, or NaN. None if no label in the block has one.
    confidence: Floats | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class RowPairs(Pairs):
    """Pairs of answers."""

    # The row within its document, from 0.
    row: Ints
    # The probability of the other of two classes, as `Answers.complement` has it.
    complement: Floats | None = None


@dataclass(frozen=True)
class SpanPairs(Pairs):
    """Pairs of spans. A span that meets none is paired with the empty class."""

    # Each side's span, as an index into `start` and `end`.
    truth_span: Ints
    predicted_span: Ints
    # The block's spans of this label set, trimmed if the options say so.
    start: Ints
    end: Ints
