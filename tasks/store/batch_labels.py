"""The labels of a run that is made of batches. Each batch is stored once, as it was read.

A run records which stored batches and predictions it is of, and they are combined when its labels
are loaded. So a new batch costs only its own room, and earlier runs keep their own batches.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from msgspec import Struct, structs

from labelscore.errors import PredictionsError, quote
from labelscore.labels.batches.repeats import Repeats
from labelscore.labels.block import Block
from labelscore.labels.joining.matching import UNKNOWN_PREDICTIONS
from labelscore.labels.joining.predictions import Predictions, as_whole
from labelscore.labels.positions import with_character_positions
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.scoring.reading.cells import decide_kinds
from labelscore.scoring.reading.record import Reading
from labelscore.sources.batches import Batch, combined
from labelscore.sources.source import Source
from tasks.store import codec
from tasks.store.text import predictions_without_text
from tasks.store.text_ids import spelled_as_in


class BatchPredictions(Struct):
    """The predictions that a model sent for one batch."""

    job_id: int
    # The options that join them, as JSON.
    options: str
    # Whether they are newer than any that it sent for the whole project.
    is_newest: bool


class StoredBatch(Struct):
    """One batch's labels, as one job read them."""

    name: str
    job_id: int
    # The position of its first block among those of that job, and how many it has.
    first: int
    blocks: int
    has_text: bool
    # As JSON.
    header: str
    predictions: dict[str, BatchPredictions] = {}
    # False if its name is only that of its file.
    is_named: bool = True


class StoredBatches(Struct):
    """The batches of a run, in order, and how they overlap."""

    batches: list[StoredBatch]
    repeats: Repeats


class Loaders(NamedTuple):
    """Where labels are loaded from."""

    # Gives one of a batch's own blocks.
    block: Callable[[StoredBatch, int], Block]
    # Gives the predictions that a job read for a labeler.
    predictions: Callable[[str, int], Predictions]


def stored_batches(encoded: bytes | None) -> list[StoredBatch]:
    """The batches in a run's column `batches`."""
    return codec.decode(encoded, StoredBatches).batches if encoded else []


def open_batches(stored: StoredBatches, load: Loaders) -> Source:
    """The one source that a run's batches make."""
    return combined([opened(one, load) for one in stored.batches], stored.repeats, "The batches")


def opened(batch: StoredBatch, load: Loaders) -> Batch:
    """One batch, with its own predictions as further labelers."""
    header = Header.model_validate_json(batch.header)
    bare = Source(batch.name, header, batch.blocks, lambda at, _: load.block(batch, at))

    @cache
    def joiners() -> list[_Joiner]:
        return [_Joiner(batch, labeler, bare, load) for labeler in sorted(batch.predictions)]

    def read(index: int, _: Warnings) -> Block:
        block = bare.read_block(index)
        for joiner in joiners():
            block = joiner.join(block)
            if index == 0:
                block.warnings.update(joiner.warnings)
        return structs.replace(block, joined={})

    is_newest = {labeler: own.is_newest for labeler, own in batch.predictions.items()}
    return Batch(batch.name, replace(bare, read=read), batch.is_named, is_newest)


def check_predictions(batch: StoredBatch, load: Loaders) -> None:
    """Raise a `PredictionsError` if any of the batch's own predictions do not fit it."""
    bare = opened(structs.replace(batch, predictions={}), load).source
    for labeler in sorted(batch.predictions):
        _Joiner(batch, labeler, bare, load)


class _Joiner:
    """Joins one model's predictions into the blocks of their batch, once it is sure they fit."""

    def __init__(self, batch: StoredBatch, labeler: str, source: Source, load: Loaders) -> None:
        given = batch.predictions[labeler]
        self._source, self._options = source, Options.model_validate_json(given.options)
        own = load.predictions(labeler, given.job_id)
        own = own if batch.has_text else as_whole(predictions_without_text(own))
        # A unit that is named is applied when the project is counted, to these labels too.
        as_written = {"positions": "characters"} if self._options.positions else {}
        self._predictions = spelled_as_in(source.read_blocks, own).for_project(
            source.read_blocks(), self._options.model_copy(update=as_written)
        )
        joined, size = sum(self._count_joined()), len(self._predictions)
        if not 0 < joined <= size:
            problem = "its ids repeat in" if joined else "none of its ids is in"
            raise PredictionsError(
                labeler,
                f"{problem} the batch {quote(batch.name)}. Spell the ids of documents, and of a "
                "table's rows, as the batch does.",
            )
        self.warnings = self._predictions.block.warnings.copy()
        self.warnings.add(UNKNOWN_PREDICTIONS, size - joined, examples=[labeler])

    def join(self, block: Block) -> Block:
        options, header = self._options, self._source.header
        if options.positions is None:
            block = with_character_positions(block, options)
        # Predicted lists join only a question that is known to take several answers.
        kinds = decide_kinds(block, header, options, Reading(), Warnings())
        return self._predictions.join(block, kinds.applied_to(header))

    def _count_joined(self) -> Iterator[int]:
        for block in self._source.read_blocks():
            yield self.join(block).joined[self._predictions.labeler]
