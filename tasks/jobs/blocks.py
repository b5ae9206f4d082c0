"""Taking a source's blocks into the store, and counting each while it is in memory."""

import time
from contextlib import suppress

from labelscore import limits
from labelscore.errors import PredictionsError
from labelscore.labels.block import Block
from labelscore.labels.positions import with_character_positions
from labelscore.models.options import Options
from labelscore.scoring.counts import Counts
from labelscore.scoring.scorer import Scorer
from labelscore.sources.batches import keeping_lone_block
from labelscore.sources.source import Source
from tasks.jobs.context import JobContext
from tasks.store import codec
from tasks.store.text import (
    Categories,
    counts_without_text,
    find_categories,
    source_without_text,
    with_only_categories,
)

# Blocks are written, and progress with them, once this much is held or this long has passed.
_UNSAVED_BYTES = 4 * limits.MIB
_UNSAVED_SECONDS = 1


def categories_to_keep(context: JobContext, source: Source) -> tuple[Source, Categories | None]:
    """Find the metadata that may be stored, or None if text may be too. That may read the source.

    The source is given back, and does not read a lone block again.
    """
    if context.settings.store_text:
        return source, None
    with context.timing("fetch"):
        source = source if source.pieces else keeping_lone_block(source)
        return source, find_categories(source.pieces or source.read_blocks())


class BlockWriter:
    """Buffers a few encoded blocks at a time. A small source is written with its result."""

    def __init__(
        self, context: JobContext, source: Source, scorer: Scorer | None, first: int = 0
    ) -> None:
        """With no scorer, the blocks are counted later. They are stored from position `first`."""
        self._first = first
        self._context = context
        self._source = source
        self._scorer = scorer
        self._saved_at = time.monotonic()
        # Both are by the block's position.
        self.unsaved: dict[int, bytes] = {}
        self.counts: dict[int, Counts] = {}

    def read(self, positions: range, options: Options, categories: Categories | None) -> None:
        """Read, count and encode these blocks, and write all but the last few.

        With `categories`, no text is kept.
        """
        timing, has_text = self._context.timing, categories is None
        for done, position in enumerate(positions):
            held = sum(map(len, self.unsaved.values()))
            if held > _UNSAVED_BYTES or time.monotonic() - self._saved_at > _UNSAVED_SECONDS:
                self.save(done / len(positions))
            with timing("fetch"):
                block = self._source.read_block(position)
            if categories is not None:
                block = self._with_final_positions(block, options)
                block = with_only_categories(block, categories, self._source.header)
            if self._scorer:
                # Predictions that do not fit are dealt with once the whole project is in view.
                with timing("count"), suppress(PredictionsError):
                    counts = self._scorer.count(block)
                    self.counts[position] = (
                        counts if has_text else counts_without_text(counts, block)
                    )
            with timing("store"):
                kept = block if has_text else source_without_text(block, self._source.header)
                self.unsaved[self._first + position] = codec.encode(kept)

    def _with_final_positions(self, block: Block, options: Options) -> Block:
        """Recount the spans while there is a text, since its outline shows no words or bytes."""
        if options.positions is None:
            return with_character_positions(block, options)
        # A named unit is applied whenever the labels are read, so the outline has to allow it.
        with_character_positions(source_without_text(block, self._source.header), options)
        return block

    def save(self, progress: float) -> None:
        """Write the blocks that are held, and how far the job has got."""
        context, counts = self._context, {}
        with context.timing("store"):
            # A part's counts are merged by another process.
            while context.claim.parent_id and self.counts:
                position, counted = self.counts.popitem()
                counts[position] = codec.encode(counted)
            context.store.labels.write(context.claim, self.unsaved, counts, progress)
        self.unsaved, self._saved_at = {}, time.monotonic()
