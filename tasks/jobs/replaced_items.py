"""Noticing that a completion has none of the items that it replaces, as a new week's file has."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

from msgspec.structs import replace

from labelscore.errors import quote
from labelscore.labels.batches.items import BatchItems
from labelscore.labels.batches.repeats import count_shared
from labelscore.labels.block import Block
from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.labels.texts import is_outline
from labelscore.labels.warnings import Advice, WarningKind, Warnings
from tasks.jobs.new_run import SourceLabels
from tasks.store import codec
from tasks.store.labels import Labels, StoredSource

REPLACED_ITEMS = WarningKind(
    "replaced_items",
    "This completion has none of the earlier items, and replaced them: {count}.",
)
_ROWS_COMPARED = 10


def replacement_warning(
    labels: Labels, old: StoredSource | None, new: SourceLabels, batch: str | None = None
) -> Warnings:
    """The warning for the run, if there is one. `batch` is the one that is replaced, if any is."""
    warnings = Warnings()
    # All the batches are replaced only on request.
    if old is None or old.batches:
        return warnings

    def new_blocks() -> Iterator[Block]:
        for at in range(new.stored.blocks):
            data = new.unsaved.get(at)
            yield codec.decode(data, Block) if data else labels.block(new.stored, at)

    if old.pieces or new.stored.pieces:
        pieces = labels.pieces(new.stored) if new.stored.pieces else new_blocks()
        earlier = map(partial(_items_of, old), labels.blocks_or_pieces(old))
        return _warning(
            _count_replaced(earlier, map(partial(_items_of, new.stored), pieces)), batch
        )
    if _start_alike(labels.block(old, 0), next(new_blocks())):
        return warnings
    # Most other corrected sources show what they are in their first block.
    for blocks in dict.fromkeys([1, max(old.blocks, new.stored.blocks)]):
        before = _items(old, lambda: labels.blocks(old), blocks)
        after = _items(new.stored, new_blocks, blocks)
        is_comparable = (before.rows is None) == (after.rows is None)
        if not (is_comparable and len(before) and len(after)) or count_shared([before, after]):
            return warnings
    return _warning(len(before), batch)


def _count_replaced(old: Iterator[BatchItems], new: Iterator[BatchItems]) -> int:
    """Count a large table's old items, unless either one's first piece has some of the other's.

    All their items cannot be held. But a table that was shuffled or added to still shows so.
    """
    first_old, first_new, replaced = next(old), next(new), 0
    if (first_old.rows is None) != (first_new.rows is None):
        return 0
    for items in chain([first_old], old):
        if count_shared([items, first_new]):
            return 0
        replaced += len(items)
    return 0 if any(count_shared([first_old, items]) for items in new) else replaced


def _items_of(source: StoredSource, block: Block) -> BatchItems:
    return _items(source, lambda: [block], 1)


def _warning(replaced: int, batch: str | None) -> Warnings:
    warnings = Warnings()
    advice = (
        f"They were the batch {quote(batch)}. To keep both, give each its own --batch."
        if batch
        else "To add the two up, send each with its own --batch NAME."
    )
    warnings.add(REPLACED_ITEMS, replaced, advice=Advice(f"{advice} Earlier runs keep them."))
    return warnings


def _start_alike(old: Block, new: Block) -> bool:
    """A quick test for the usual case: the first document has the same id and the same texts."""
    if not (old.documents and new.documents) or old.documents[0] != new.documents[0]:
        return False
    first, other = (
        (one.text, *islice(one.rows or (), _ROWS_COMPARED))
        for one in (old.contents[0], new.contents[0])
    )
    return first == other and not is_outline(first)


def _items(source: StoredSource, blocks: Callable[[], Iterable[Block]], most: int) -> BatchItems:
    """The items of a source's first blocks, without the names of any files that it was made of."""
    files = set(source.header.batches)

    def plain(id_: str) -> str:
        file, _, own = id_.partition("/")
        return (own or MADE_UP_DOCUMENT) if file in files else id_

    def renamed(block: Block) -> Block:
        return replace(block, documents=list(map(plain, block.documents))) if files else block

    return BatchItems("", lambda: map(renamed, islice(blocks(), most)))
