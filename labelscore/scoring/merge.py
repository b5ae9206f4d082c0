"""Merging the counts of a project's blocks."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, concatenate, ints, narrow, starts_of
from labelscore.labels.warnings import Warnings
from labelscore.scoring.axes import Axis, FoundClasses
from labelscore.scoring.block_counter import blaming
from labelscore.scoring.counts import Counts, MatrixCounts
from labelscore.scoring.metadata import merge_fields


def merge_counts(blocks: Sequence[Counts], axes: list[Axis]) -> Counts:
    """The whole project's counts, from those of its blocks in order."""
    names = {id_: name for block in blocks for id_, name in block.labelers.items()}
    labelers = dict(sorted(names.items()))
    codes = {id_: code for code, id_ in enumerate(labelers)}
    first_documents = starts_of(ints(len(block.documents) for block in blocks))
    first_versions = starts_of(ints(len(block.version_document) for block in blocks))
    warnings = Warnings()
    joined: Counter[str] = Counter()
    for block in blocks:
        warnings.update(block.warnings)
        joined.update(block.joined)
    # A block that was counted in format 1 lacks the last axes, and so then does the run.
    by_axis = zip(axes, *(block.matrices for block in blocks), strict=False)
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
        matrices=[_merge_axis(axis, parts, first_versions) for axis, *parts in by_axis],
        warnings=warnings,
        joined=dict(joined),
        has_reviewer=any(block.has_reviewer for block in blocks),
        models=set().union(*(block.models for block in blocks)),
        confident=set().union(*(block.confident for block in blocks)),
        fields=merge_fields(block.fields for block in blocks),
        unknown_classes=set.intersection(*(block.unknown_classes for block in blocks)),
    )


def join_matrices(
    blocks: Sequence[MatrixCounts], first_versions: Ints, found: FoundClasses
) -> MatrixCounts:
    """Lay one axis's counts of some blocks end to end, with the class codes of `found`."""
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
    )


def _merge_axis(axis: Axis, blocks: list[MatrixCounts], first_versions: Ints) -> MatrixCounts:
    if fault := next((block.fault for block in blocks if block.fault), None):
        return MatrixCounts.unscored(fault)
    if len(blocks) == 1 and not blocks[0].found:
        return replace(blocks[0])
    with blaming(axis):
        try:
            found = FoundClasses(axis, (spelling for block in blocks for spelling in block.found))
        except InputError as error:
            if axis.in_headline:
                raise
            return MatrixCounts.unscored(str(error))
    if aliases := axis.aliases(found.spellings, clean=axis.options.cleans_answers):
        found = FoundClasses(axis, found.spellings, aliases)
    merged = join_matrices(blocks, first_versions, found)
    if any(block.trimmed for block in blocks):
        trimmed = [block.trimmed or block for block in blocks]
        merged.trimmed = join_matrices(trimmed, first_versions, found)
    return merged


def _join_if_known(arrays: list[Ints | None]) -> Ints | None:
    known = [array for array in arrays if array is not None]
    return concatenate(known) if len(known) == len(arrays) else None
