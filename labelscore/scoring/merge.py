"""Merging the counts of a project's blocks."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from labelscore import limits
from labelscore.errors import InputError, errors_within
from labelscore.labels.arrays import Ints, concatenate, ints, narrow, starts_of
from labelscore.labels.names import OTHER_BOOLEAN_SPELLING, fold
from labelscore.labels.warnings import Warnings
from labelscore.scoring.cleaning import record_cleaned
from labelscore.scoring.counts import Counts, MatrixCounts, Positives
from labelscore.scoring.metadata import merge_fields
from labelscore.scoring.reading.record import BlankRows
from labelscore.scoring.targets import FoundClasses, Target
from labelscore.scoring.teams import join_team_counts


def merge_counts(blocks: Sequence[Counts], targets: list[Target]) -> Counts:
    """The whole project's counts, from those of its blocks in order.

    Only now are all the reviewer's classes known, and so which class each answer stands for.
    """
    names = {id_: name for block in blocks for id_, name in block.labelers.items()}
    labelers = dict(sorted(names.items()))
    codes = {id_: code for code, id_ in enumerate(labelers)}
    first_documents = starts_of(ints(len(block.documents) for block in blocks))
    first_versions = starts_of(ints(len(block.version_document) for block in blocks))
    warnings = Warnings()
    joined: Counter[str] = Counter()
    positives: Positives = {}
    for block in blocks:
        warnings.update(block.warnings)
        joined.update(block.joined)
        for id_, own in block.positives.items():
            positives[id_] = own | positives.get(id_, {})
    # A block that was counted in format 1 lacks the last targets, and so then does the run.
    by_target = zip(targets, *(block.matrices for block in blocks), strict=False)
    reading, has_reviewer = blocks[0].reading, any(block.has_reviewer for block in blocks)
    matrices = [
        _merge_target(target, parts, first_versions, warnings) for target, *parts in by_target
    ]
    if has_reviewer and not reading.as_written:
        for target, matrix in zip(targets, matrices, strict=False):
            matrix.found = target.with_non_classes(matrix.found)
    return Counts(
        documents=[id_ for block in blocks for id_ in block.documents],
        names=[name for block in blocks for name in block.names],
        items=concatenate([block.items for block in blocks]),
        block_sizes=[size for block in blocks for size in block.block_sizes],
        labelers=labelers,
        active=set().union(*(block.active for block in blocks)),
        version_document=concatenate(
            [b.version_document + first for b, first in zip(blocks, first_documents, strict=True)]
        ),
        version_labeler=concatenate(
            [ints(codes[id_] for id_ in block.labelers)[block.version_labeler] for block in blocks]
        ),
        version_items=concatenate([block.version_items for block in blocks]),
        matrices=matrices,
        warnings=warnings,
        joined=dict(joined),
        has_reviewer=has_reviewer,
        models=set().union(*(block.models for block in blocks)),
        confident=set().union(*(block.confident for block in blocks)),
        fields=merge_fields(block.fields for block in blocks),
        unknown_classes=set.intersection(*(block.unknown_classes for block in blocks)),
        reading=reading,
        positives=positives,
        blank_rows=BlankRows(*map(sum, zip(*(block.blank_rows for block in blocks), strict=True))),
    )


def join_matrices(
    blocks: Sequence[MatrixCounts], first_versions: Ints, found: FoundClasses
) -> MatrixCounts:
    """Concatenate some blocks' counts of one target, with the class codes of `found`."""
    version, truth, predicted = [], [], []
    for block, first in zip(blocks, first_versions, strict=True):
        version.append(narrow(block.version + first))
        keeps_codes = not block.found or block.found == found.spellings
        table = None if keeps_codes else narrow(found.table_from(block.found))
        truth.append(block.truth if table is None else table[block.truth])
        predicted.append(block.predicted if table is None else table[block.predicted])
    count = [block.count for block in blocks]
    return MatrixCounts(
        found.spellings,
        version=concatenate(version),
        truth=concatenate(truth),
        predicted=concatenate(predicted),
        count=concatenate(count),
        reviewed=_join_if_known([block.reviewed for block in blocks]),
        given=_join_if_known([block.given for block in blocks]),
        aliases=found.aliases,
        teams=join_team_counts(blocks),
    )


def _merge_target(
    target: Target, blocks: list[MatrixCounts], first_versions: Ints, warnings: Warnings
) -> MatrixCounts:
    if fault := next((block.fault for block in blocks if block.fault), None):
        return MatrixCounts.unscored(fault)
    if len(blocks) == 1 and not blocks[0].found:
        return replace(blocks[0])
    with errors_within(target):
        try:
            spellings = (spelling for block in blocks for spelling in block.found)
            found = FoundClasses(target, spellings, limit=limits.ANSWER_VALUES)
            aliases = target.aliases(found.spellings)
            if aliases or target.size(found.spellings) > target.most_classes:
                found = FoundClasses(target, found.spellings, aliases)
        except InputError as error:
            if target.in_headline:
                raise
            return MatrixCounts.unscored(str(error))
    for block in blocks if aliases else ():
        _count_cleaned(target, block, found, warnings)
    return join_matrices(blocks, first_versions, found)


def _count_cleaned(
    target: Target, block: MatrixCounts, found: FoundClasses, warnings: Warnings
) -> None:
    """Record how many answers were cleaned. Reading True as 1 does not count as that."""
    texts = {
        code: spelling.text
        for code, spelling in enumerate(block.found, 1 + len(target.class_ids))
        if found.is_aliased(spelling.text) and fold(spelling.text) not in OTHER_BOOLEAN_SPELLING
    }
    is_cleaned = np.isin(block.predicted, list(texts)) | np.isin(block.truth, list(texts))
    # With no reviewer nothing is counted, and the agreement still depends on them.
    count = block.count[is_cleaned].sum() if len(block.count) else len(texts)
    record_cleaned(warnings, count, texts.values(), target.options)


def _join_if_known(arrays: list[Ints | None]) -> Ints | None:
    known = [array for array in arrays if array is not None]
    return concatenate(known) if len(known) == len(arrays) else None
