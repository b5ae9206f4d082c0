"""Batches: sources with other items, each read alone, that add up to one project.

The command and the service both combine them here, so that they give the same result.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec import structs

from labelscore.choices import Choice
from labelscore.errors import InputError, NoReviewerError, quote
from labelscore.labels.arrays import Ints, Mask, ints
from labelscore.labels.batches import documents
from labelscore.labels.batches.headers import merge_headers, under_header
from labelscore.labels.batches.items import BatchItems, count_items
from labelscore.labels.batches.repeats import Repeats, find_repeats
from labelscore.labels.batches.tables import stack_tables
from labelscore.labels.block import Block
from labelscore.labels.names import fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.options import Options
from labelscore.sources.source import Source

REPEATED_ITEMS = Decision(
    "repeated_items",
    "Items that a later batch has again count once, as the later batch has them: {count}, of "
    "{examples}.",
    undo={"repeated_items": "other"},
    confirm={"repeated_items": "same"},
)
SAME_TEXT = Decision(
    "same_text",
    "Single items whose text a later batch has too are taken for other items, and count: {count}.",
    undo={"repeated_items": "same"},
    confirm={"repeated_items": "other"},
)
IDS_RESTART = Decision(
    "ids_restart",
    "An id or a row number does not tell the batches' items apart, so each item's document is "
    "named after its batch.",
)
_NOT_REVIEWED = Choice("This batch has no reviewer yet", {"agreement": True})


class Batch(NamedTuple):
    """One part of a project."""

    name: str
    source: Source
    # A name that is only a file's gives way to a field `batch` in that file.
    is_named: bool = False
    # The models whose predictions were sent for this batch. For each, whether those are newer than
    # any that it sent for the whole project.
    predicted: Mapping[str, bool] = {}
    # The option of that name, as it was given with this batch.
    repeated_items: str | None = None


def combine(
    batches: Sequence[Batch], options: Options, name: str, warnings: Warnings | None = None
) -> Source:
    """Make one source of these batches, in this order.

    Raises:
        InputError: They do not fit together. It is a question where an option can settle it.
    """
    batches = [
        one._replace(source=keeping_lone_block(one.source), repeated_items=options.repeated_items)
        for one in batches
    ]
    return combined(batches, compare(batches), name, warnings)


def as_one_batch(source: Source, options: Options) -> Source:
    """The source as the batch that the options name."""
    batch = Batch(options.batch or source.stem, source, is_named=True)
    return replace(combine([batch], options, source.name), stem=source.stem)


def compare(batches: Sequence[Batch]) -> Repeats:
    """Check that the batches fit together, and find the items that several of them have."""
    items = [BatchItems(batch.name, batch.source.read_blocks) for batch in batches]
    kinds = {one.rows is None: one.name for one in items}
    if len(kinds) > 1:
        raise InputError(
            f"The batch {quote(kinds[False])} is a table of answers, and {quote(kinds[True])} is "
            "not. Send both in one format, or as two projects."
        )
    repeats = find_repeats(items, [batch.repeated_items for batch in batches])
    repeats.block_sizes = [one.block_sizes for one in items]
    repeats.is_table = items[0].rows is not None
    return repeats


def combined(
    batches: Sequence[Batch], repeats: Repeats, name: str, warnings: Warnings | None = None
) -> Source:
    """The source that these batches make, once they have been compared."""
    header, renamings = merge_headers({batch.name: batch.source.header for batch in batches})
    names = [
        name
        for batch in batches
        for name in (not batch.is_named and batch.source.header.batches) or [batch.name]
    ]
    header = header.model_copy(update={"batches": names})
    warnings = warnings or Warnings()
    warnings.decide(IDS_RESTART, repeats.ids_restart)
    warnings.decide(SAME_TEXT, repeats.alike)
    for batch, dropped in zip(batches, repeats.dropped, strict=True):
        warnings.decide(REPEATED_ITEMS, len(dropped), examples=[batch.name])
    places = [(at, index) for at, one in enumerate(batches) for index in range(one.source.blocks)]

    def fitted(at: int, index: int) -> tuple[Block, Mask]:
        """One block of a batch as the project has it, and which of its items stay."""
        batch = batches[at]
        block = under_header(batch.source.read_block(index), renamings[at], header)
        block = documents.with_batch_field(block, batch.name, keeps_own=not batch.is_named)
        if repeats.ids_restart:
            block = documents.named_for_batch(block, batch.name)
        items = np.arange(count_items(block))
        final = {id_: items if is_newer else ints() for id_, is_newer in batch.predicted.items()}
        is_dropped = np.isin(items + sum(repeats.block_sizes[at][:index]), repeats.dropped[at])
        return structs.replace(block, final_items=final), ~is_dropped

    def table(*_: object) -> Block:
        return stack_tables(*zip(*(fitted(*place) for place in places), strict=True))

    def part(position: int) -> Block:
        return documents.keep_documents(*fitted(*places[position]))

    @cache
    def sentences() -> Ints:
        """How many sentences and tokens come before each block, and then how many there are."""
        counts = map(documents.count_sentences, map(part, range(len(places))))
        return np.cumsum([(0, 0), *counts], axis=0)

    def read(position: int, _: Warnings) -> Block:
        block = part(position)
        if not any(documents.count_sentences(block)):
            return block
        before, total = (tuple(sentences()[at].tolist()) for at in (position, -1))
        return documents.with_sentences_from(block, before, total)

    reviewer = next((one.source.reviewer for one in batches if one.source.reviewer), None)
    if repeats.is_table:
        return Source(name, header, 1, table, warnings, reviewer=reviewer)
    return Source(name, header, len(places), read, warnings, reviewer=reviewer)


def keeping_lone_block(source: Source) -> Source:
    """The same source, which is read only once if it is one block."""
    if source.blocks > 1:
        return source
    block = source.read_block(0)
    return replace(source, read=lambda *_: block, warnings=Warnings())


def open_batch(
    open_: Callable[[Options], Source], options: Options, known: Collection[str]
) -> Source:
    """Open one batch in the light of the others, whose labelers are `known`.

    A batch may have no reviewer yet, if all its labelers are known: one that is not might be the
    reviewer. And a column that is a labeler's in the others is one here too, however few its rows.
    """
    folded = set(map(fold, known))
    try:
        source = open_(options)
    except InputError as error:
        with suppress(InputError):
            source = open_(_without_truth(options))
            labelers = {fold(id_) for block in source.read_blocks() for id_ in block.labelers}
            if labelers and (options.agreement or options.majority or labelers <= folded):
                return source
        if isinstance(error, NoReviewerError):
            error.choices.append(_NOT_REVIEWED)
        raise
    layout = source.header.table_layout
    if layout and layout.columns_are == "labelers" and not options.score_column:
        left = [name for name in [*layout.metadata, *layout.unused] if fold(name) in folded]
        if left := [name for name in left if name not in options.ignore_column]:
            scored = [one.name for one in layout.answers if not one.is_truth]
            return open_(options.model_copy(update={"score_column": [*scored, *left]}))
    return source


def _without_truth(options: Options) -> Options:
    """Options under which no reader looks for ground truth, since it is said to be elsewhere."""
    return options.model_copy(update={"reviewer": None, "truth": "a review that is yet to come"})
