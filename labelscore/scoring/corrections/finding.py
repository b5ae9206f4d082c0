"""Finding the items that corrections name, with the ground truth that they have without them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from functools import cache
from hashlib import blake2b
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from labelscore.labels.answer_sets import join_answers
from labelscore.labels.arrays import starts_of
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, REVIEWER, Block
from labelscore.labels.item_ids import find_rows, is_numbered, row_ids
from labelscore.labels.metadata import BATCH, NO_VALUE
from labelscore.models.options import Options
from labelscore.scoring.corrections.applying import spans_as_counted
from labelscore.scoring.counts import Counts
from labelscore.scoring.targets import Target

_NOT_SPACE = re.compile(r"\S")


class Wanted(NamedTuple):
    """An item that is sought: a row by its id, or a place in the document of that id."""

    target: Target
    # None stands for any document.
    document: str | None
    id: str
    # These are None for a row, and both 0 for a document that is said to have no span.
    start: int | None = None
    end: int | None = None


class Found(NamedTuple):
    """An item, as it is without corrections."""

    document: str
    # A span's positions, as they are counted. For a row, both are its index in its document.
    start: int
    end: int
    # The reviewer's label, as the block has it. "" is the empty one, and None is not reviewed.
    label: str | None
    # A digest of what a row's number or a span's position stands for. None for a row with an id.
    fingerprint: str | None
    # Whether its document has a reviewer's version.
    is_reviewed: bool
    batch: str | None
    # For spans: whether any labeler has one exactly here, and the text's length if it is known.
    is_marked: bool = False
    length: int | None = None


class ItemFinder:
    """Looks for items in a project's blocks, of which it holds one at a time."""

    def __init__(
        self, counts: Counts, options: Options, load_block: Callable[[int], Block]
    ) -> None:
        self._counts, self._options, self._load_block = counts, options, load_block

    def find(self, wanted: Sequence[Wanted]) -> list[list[Found]]:
        """Find every item that fits each of these. There are several where an id recurs."""
        found: dict[Wanted, list[Found]] = {one: [] for one in wanted}
        for block in self.blocks({one.document for one in found}):
            for one, item in _BlockItems(block, self._options).find(list(found)):
                found[one].append(item)
        return [found[one] for one in wanted]

    def row_ids(self) -> Iterator[str]:
        """The id of every row in the project."""
        return (id_ for block in self.blocks({None}) for id_ in row_ids(block))

    def blocks(self, documents: Set[str | None]) -> Iterator[Block]:
        """Load the blocks that have any of these documents. None stands for all."""
        bounds = pairwise([0, *accumulate(self._counts.block_sizes)])
        for index, (first, end) in enumerate(bounds):
            if None in documents or not documents.isdisjoint(self._counts.documents[first:end]):
                yield self._load_block(index)


class _BlockItems:
    """Reads the reviewer's labels of single items in one block."""

    def __init__(self, block: Block, options: Options) -> None:
        self._block = block
        self._reviewers = block.reviewer_versions()
        self._first_cells = starts_of(block.version_rows)
        self._first_rows = starts_of(block.rows)
        self._spans = cache(lambda label_set: spans_as_counted(block, label_set, options))
        self._places = cache(self._list_places)
        self._trims = options.trims

    def find(self, wanted: list[Wanted]) -> Iterator[tuple[Wanted, Found]]:
        block = self._block
        indexes = {id_: index for index, id_ in enumerate(block.documents)}
        own = [one for one in wanted if one.document is None or one.document in indexes]
        ids = [one.id for one in own if one.start is None]
        rows = find_rows(block, ids) if ids else {}
        for one in own:
            if one.start is not None and one.end is not None:
                yield one, self._span(one.target.id, indexes[one.id], one.start, one.end)
                continue
            for document, row in rows.get(one.id, ()):
                if one.document in (None, block.documents[document]):
                    yield one, self._row(one.target.id, document, row)

    def _row(self, question: str, document: int, row: int) -> Found:
        block, version = self._block, int(self._reviewers[document])
        answers, label = block.answers.get(question), None
        if version >= 0:
            code = int(answers.codes[self._first_cells[version] + row]) if answers else EMPTY
            if answers and code >= FIRST_VALUE:
                label = answers.values[code - FIRST_VALUE]
            elif code != NOT_GIVEN:
                label = ""
        fingerprint = None
        if is_numbered(block, document):
            # With no text to go by, rows are taken to have moved once their number changes.
            texts = block.contents[document].rows
            fingerprint = _digest((texts and texts[row]) or str(block.rows[document]))
        batch = self._batch(document, row)
        return Found(block.documents[document], row, row, label, fingerprint, version >= 0, batch)

    def _batch(self, document: int, row: int = 0) -> str | None:
        block = self._block
        column, item = block.meta.get(BATCH), document
        if BATCH in block.row_meta and block.rows[document]:
            column, item = block.row_meta[BATCH], int(self._first_rows[document]) + row
        if column is None or (code := int(column.codes[item])) == NO_VALUE:
            return None
        return column.values[code - NO_VALUE - 1]

    def _span(self, label_set: str, document: int, start: int, end: int) -> Found:
        block, is_reviewed = self._block, bool(self._reviewers[document] >= 0)
        text = block.contents[document].text
        if text and self._trims and end <= len(text) and (inside := text[start:end]).strip():
            start += len(inside) - len(inside.lstrip())
            end = start + len(inside.strip())
        places = self._places(label_set, document)
        classes = places.get((start, end), [])
        if start == end:
            classes = [class_ for own in places.values() for class_ in own]
        return Found(
            document=block.documents[document],
            start=start,
            end=end,
            label=join_answers(classes) if is_reviewed else None,
            # Where the words lie is known also when no text is stored.
            fingerprint=_digest(_NOT_SPACE.sub(".", (text or "")[:end])),
            is_reviewed=is_reviewed,
            batch=self._batch(document),
            is_marked=(start, end) in places,
            length=len(text) if text else None,
        )

    def _list_places(self, label_set: str, document: int) -> dict[tuple[int, int], list[str]]:
        """List where anybody has a span in a document, each with the reviewer's classes there."""
        block, spans = self._block, self._spans(label_set)
        own = spans.take(np.asarray(block.version_document[spans.version] == document))
        columns = own.start, own.end, own.codes, block.version_labeler[own.version]
        places: dict[tuple[int, int], list[str]] = defaultdict(list)
        for start, end, code, labeler in zip(*(one.tolist() for one in columns), strict=True):
            places[start, end] += [own.values[code - FIRST_VALUE]] if labeler == REVIEWER else []
        return dict(places)


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=4).hexdigest()
