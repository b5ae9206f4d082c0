"""Counting one block."""

import re
from collections.abc import Iterator

import numpy as np

from labelscore.errors import InputError, errors_within
from labelscore.labels.answer_sets import split_answers
from labelscore.labels.arrays import Floats, Ints, Mask, narrow_range, starts_of
from labelscore.labels.block import FIRST_VALUE, REVIEWER, Block
from labelscore.labels.names import fold
from labelscore.labels.warnings import WarningKind
from labelscore.models.options import Options
from labelscore.scoring.counts import Counts, MatrixCounts
from labelscore.scoring.layout import BlockLayout, KeptItems
from labelscore.scoring.metadata import count_fields
from labelscore.scoring.reading.blank_cells import UNREVIEWED
from labelscore.scoring.reading.record import Reading
from labelscore.scoring.targets import Target

UNREVIEWED_DOCUMENT = WarningKind(
    "unreviewed_document",
    "Documents with no reviewer's version, which are not counted: {count} ({examples}).",
)
UNREVIEWED_ROWS = WarningKind(
    "unreviewed_rows",
    "Rows where a labeler's answer has no ground truth, and so is not counted: {count}.",
)
UNEVEN_REVIEW = WarningKind(
    "uneven_review",
    "The reviewed rows are not like the rest, so what is counted on them alone does not hold for "
    "all the items. The estimate weighs them to give the whole.",
)
LOW_CONFIDENCE = WarningKind(
    "low_confidence",
    "Labels below --min-confidence, which are taken as not given: {count} ({share} of those with "
    "a confidence).",
)


def count_block(
    block: Block,
    targets: list[Target],
    options: Options,
    reading: Reading,
    kept: KeptItems | None = None,
) -> Counts:
    """Count a block's labels, or its `kept` ones, once the reading has been applied to it."""
    layout = BlockLayout(block, kept)
    matrices = [count_target(target, layout) for target in targets]
    items, version_items = count_items(layout, targets, matrices)
    _warn_of_uncounted(layout, options)
    layout.warnings.update(block.warnings)
    return Counts(
        documents=block.documents,
        names=block.names,
        items=items,
        block_sizes=[len(block.documents)],
        labelers=block.labelers,
        active=_active_labelers(block),
        version_document=layout.documents,
        version_labeler=block.version_labeler[layout.compared],
        version_items=version_items,
        matrices=matrices,
        warnings=layout.warnings,
        joined=block.joined,
        has_reviewer=bool(layout.is_reviewed.any()),
        models={*block.models, *block.joined},
        confident=confident_labelers(block),
        fields=count_fields(block),
        unknown_classes=_unknown_classes(block, targets, options),
        reading=reading,
    )


def count_target(target: Target, layout: BlockLayout) -> MatrixCounts:
    """Count one target. If it has no confusion matrix, bad input costs only its scores."""
    with errors_within(target):
        try:
            return target.count(layout)
        except InputError as error:
            if target.in_headline:
                raise
            return MatrixCounts.unscored(str(error))


def coverage_questions(targets: list[Target]) -> list[int]:
    """Choose the questions that coverage is measured on, preferring those with a matrix."""
    has_headline = any(target.in_headline for target in targets)
    questions = (index for index, target in enumerate(targets) if target.unit == "row")
    return [index for index in questions if targets[index].in_headline == has_headline]


def count_items(
    layout: BlockLayout, targets: list[Target], matrices: list[MatrixCounts]
) -> tuple[Ints, Ints]:
    """Count the reviewed items, and how many of them each group was given.

    A row is an item for each question, since questions may be assigned apart. A document with no
    rows weighs as much as one row. Where label sets were assigned apart, it is an item for each.
    """
    questions, rows = coverage_questions(targets), layout.block.rows
    weights = (rows == 0) * len(questions) if questions else np.maximum(rows, 1)
    parts = questions
    if layout.block.not_given:
        parts = questions + [at for at, target in enumerate(targets) if target.unit == "document"]
        weights = weights * bool(questions)
    reviewed, given = layout.count_documents(weights.astype(np.int64))
    for matrix in (matrices[index] for index in parts):
        if matrix.reviewed is not None and matrix.given is not None:
            reviewed, given = reviewed + matrix.reviewed, given + matrix.given
    return reviewed, given


def _warn_of_uncounted(layout: BlockLayout, options: Options) -> None:
    block, warnings = layout.block, layout.warnings
    unreviewed = [block.documents[index] for index in (~layout.is_reviewed).nonzero()[0].tolist()]
    warnings.add(UNREVIEWED_DOCUMENT, len(unreviewed), examples=unreviewed)
    # The reading may have said as much already.
    if block.answers and not block.warnings.count(UNREVIEWED):
        warnings.add(UNREVIEWED_ROWS, np.count_nonzero(layout.rows.unreviewed))
    if options.min_confidence is not None:
        for confidence, version in _confidences(block):
            confidence = confidence[block.version_labeler[version] != REVIEWER]
            low = np.count_nonzero(confidence < options.min_confidence)
            warnings.add(LOW_CONFIDENCE, low, out_of=np.count_nonzero(~np.isnan(confidence)))


def _confidences(block: Block) -> Iterator[tuple[Floats, Ints]]:
    """Each column of confidences, with the version of each."""
    rows = block.version_rows
    for answers in block.answers.values():
        if answers.confidence is not None:
            yield answers.confidence, narrow_range(len(rows)).repeat(rows)
    for spans in block.spans.values():
        if spans.confidence is not None:
            yield spans.confidence, spans.version


def confident_labelers(block: Block) -> set[str]:
    """The ids of the labelers who give a confidence."""
    is_confident = np.zeros(len(block.version_labeler), np.bool_)
    for confidence, version in _confidences(block):
        is_confident[version[~np.isnan(confidence)]] = True
    return _labelers_of(block, is_confident)


def _active_labelers(block: Block) -> set[str]:
    rows = block.version_rows
    with_rows = rows.nonzero()[0]
    is_active = np.zeros(len(rows), np.bool_)
    for answers in block.answers.values():
        highest = np.maximum.reduceat(answers.codes, starts_of(rows)[with_rows])
        is_active[with_rows[highest >= FIRST_VALUE]] = True
    for spans in block.spans.values():
        is_active[spans.version] = True
    return _labelers_of(block, is_active)


def _labelers_of(block: Block, versions: Mask) -> set[str]:
    ids = list(block.labelers)
    return {ids[code] for code in set(block.version_labeler[versions].tolist()) - {REVIEWER}}


def _unknown_classes(block: Block, targets: list[Target], options: Options) -> set[str]:
    """The classes that the options name, and that are neither declared nor in this block."""
    if not (named := {*options.map, *options.ignore_class}):
        return set()
    values = [column.values for column in block.answers.values()]
    values += [column.values for column in block.spans.values()]
    known = {fold(one) for column in values for value in column for one in split_answers(value)}
    known.update(map(fold, options.map.values()))

    def is_used(name: str) -> bool:
        """A name may be for one labeler, and may be found only inside an answer."""
        bare = {fold(name.removeprefix(f"{id_}:")) for id_ in ["", *block.labelers]}
        inside = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, bare))})(?!\w)")
        return not known.isdisjoint(bare) or any(map(inside.search, known))

    undeclared = (n for n in named if not any(target.vocabulary.declares(n) for target in targets))
    return {name for name in undeclared if not is_used(name)}
