"""Writing corrections into the reviewer's versions of a block."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from labelscore.labels.answer_sets import split_answers
from labelscore.labels.arrays import ints, starts_of
from labelscore.labels.block import EMPTY, FIRST_VALUE, REVIEWER, Answers, Block, Spans
from labelscore.labels.corrected import Corrected
from labelscore.labels.joining.reviews import with_reviewer
from labelscore.labels.joining.versions import append_spans
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.scoring.layout import BlockLayout
from labelscore.scoring.reading.blank_cells import UNREVIEWED
from labelscore.scoring.reading.record import PlacedCorrection


def with_corrections(
    block: Block,
    corrections: Sequence[PlacedCorrection],
    header: Header,
    options: Options,
    warnings: Warnings,
) -> Block:
    """The block with those of these corrections that are about its documents."""
    indexes = {id_: index for index, id_ in enumerate(block.documents)} if corrections else {}
    own = [one for one in corrections if one.document in indexes]
    if not own:
        return block
    by_target: dict[tuple[bool, str], list[PlacedCorrection]] = defaultdict(list)
    for one in own:
        by_target[one.is_span, one.target].append(one)
    questions = (one.id for one in header.questions if one.section)
    block = with_reviewer(block, ints(indexes[one.document] for one in own), questions)
    answers, spans, corrected = dict(block.answers), dict(block.spans), {}
    for (is_span, target), placed in by_target.items():
        places = corrected[target] = Corrected(
            ints(indexes[one.document] for one in placed),
            ints(one.start for one in placed),
            ints(one.end for one in placed),
            np.array([one.is_first_review for one in placed]),
        )
        values = [one.value for one in placed]
        if is_span:
            spans[target] = _corrected_spans(block, target, places, values, options)
        else:
            answers[target] = _corrected_answers(block, target, places, values)
    # The rows that have got their ground truth are no longer unreviewed.
    added = sum(one.outcome == "added" and not one.is_span for one in own)
    warnings.decide(UNREVIEWED, -min(added, warnings.count(UNREVIEWED)))
    return replace(block, answers=answers, spans=spans, corrected=corrected)


def spans_as_counted(block: Block, label_set: str, options: Options) -> Spans:
    """A label set's spans, at the positions that are compared and shown."""
    spans = block.spans.get(label_set) or Spans([], ints(), ints(), ints(), ints())
    return BlockLayout(block).trimmed(spans) if options.trims else spans


def _corrected_answers(
    block: Block, question: str, places: Corrected, values: list[str]
) -> Answers:
    answers = block.answers[question]
    written = list(dict.fromkeys(filter(None, values)))
    first = FIRST_VALUE + len(answers.values)
    new_codes = {"": EMPTY} | {value: code for code, value in enumerate(written, first)}
    codes = answers.codes.astype(np.min_scalar_type(-first - len(written)))
    cells = starts_of(block.version_rows)[block.reviewer_versions()[places.document]] + places.start
    codes[cells] = ints(map(new_codes.__getitem__, values))
    return replace(answers, values=[*answers.values, *written], codes=codes)


def _corrected_spans(
    block: Block, label_set: str, places: Corrected, values: list[str], options: Options
) -> Spans:
    """Replace the reviewer's spans at these places. A value holds the class of each new one."""
    counted = spans_as_counted(block, label_set, options)
    is_replaced = places.holds(block.version_document[counted.version], counted.start, counted.end)
    is_replaced &= block.version_labeler[counted.version] == REVIEWER
    kept = block.spans.get(label_set, counted).take(~is_replaced)

    classes = list(map(split_answers, values))
    at = np.arange(len(values)).repeat(ints(map(len, classes)))
    names = [name for own in classes for name in own]
    codes = {name: code for code, name in enumerate(dict.fromkeys(names), FIRST_VALUE)}
    version = block.reviewer_versions()[places.document[at]]
    coded = ints(map(codes.__getitem__, names))
    added = Spans(list(codes), coded, version, places.start[at], places.end[at])
    spans = append_spans(kept, added)
    return spans.take(spans.version.argsort(kind="stable"))
