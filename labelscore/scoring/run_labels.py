"""The labels behind a run's counts, loaded a block at a time and numbered as in the counts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import accumulate, compress

import numpy as np

from labelscore.errors import errors_within
from labelscore.labels.arrays import Ints, Mask, ints, look_up, narrow
from labelscore.labels.block import REVIEWER, Block
from labelscore.scoring.classes import LEFT_OUT, NO_CLASS
from labelscore.scoring.counts import Counts
from labelscore.scoring.kinds.rows import RowTarget
from labelscore.scoring.layout import BlockLayout, KeptItems
from labelscore.scoring.metadata import Conditions, ItemFilter, within_documents
from labelscore.scoring.pairs import EveryAnswer, Labels, Pairs
from labelscore.scoring.selection import Selection
from labelscore.scoring.slices import add_missing_teams, count_pieces_where, count_where
from labelscore.scoring.targets import FoundClasses, Target


@dataclass(frozen=True)
class BlockPairs:
    """One target's pairs in one block, with classes, documents and labelers as in the counts."""

    block: Block
    matrix: int
    pairs: Pairs
    # For each pair.
    document: Ints
    labeler: Ints
    selected: Mask
    # `document` less this is the document's index in the block.
    first_document: int


@dataclass(frozen=True)
class BlockLabels:
    """One target's labels in one block, with classes, documents and labelers as in the counts."""

    block: Block
    matrix: int
    labels: Labels
    # For each label. The reviewer is `REVIEWER`, and is selected wherever the document is.
    document: Ints
    labeler: Ints
    selected: Mask
    first_document: int
    # The same for each of the block's versions, since one with no span has no label to show it.
    version_document: Ints
    version_labeler: Ints
    version_selected: Mask


@dataclass(frozen=True)
class BlockAnswers:
    """Every answer in one block, with classes, documents and labelers as in the counts."""

    block: Block
    # By the question's index among the targets.
    answers: dict[int, EveryAnswer]
    # For each answer to any question: who gave it, and its row among the block's.
    labeler: Ints
    row: Ints
    # For each row: its document, and whether `where` keeps it.
    document: Ints
    kept: Mask


@dataclass(frozen=True)
class LoadedBlock:
    """A block, with its place in the run."""

    block: Block
    first_document: int
    # The run's code for each of the block's labelers, and last that of the reviewer.
    labelers: Ints
    # The items that `where` keeps, or None if there is no such filter.
    kept: KeptItems | None


@dataclass(frozen=True)
class RunLabels:
    """Loads a run's blocks for whatever its counts cannot answer."""

    targets: list[Target]
    counts: Counts
    load_block: Callable[[int], Block]
    load_pieces: Callable[[], Iterator[Block]] | None = None

    def pairs(self, selection: Selection, targets: list[Target]) -> Iterator[BlockPairs]:
        """The pairs behind the counts, a block at a time. `targets` may have another `match`."""
        for loaded in self.load(selection):
            block, first = loaded.block, loaded.first_document
            layout = BlockLayout(block, loaded.kept)
            document, labeler, selected = _versions(loaded, selection)
            for matrix in selection.matrices:
                with errors_within(targets[matrix]):
                    pairs = targets[matrix].pair(layout)
                found = self.found[matrix]
                table = found.table_from(pairs.found)
                truth, predicted = table[pairs.truth], table[pairs.predicted]
                pairs = replace(pairs, found=found.spellings, truth=truth, predicted=predicted)
                at = pairs.version
                yield BlockPairs(
                    block, matrix, pairs, document[at], labeler[at], selected[at], first
                )

    def labels(self, selection: Selection) -> Iterator[BlockLabels]:
        """Every version's labels, a block at a time, also where there is no reviewer."""
        for loaded in self.load(selection):
            layout = BlockLayout(loaded.block, loaded.kept)
            document, labeler, selected = _versions(loaded, selection)
            for matrix in selection.matrices:
                labels, found = self.targets[matrix].labels(layout), self.found[matrix]
                classes = look_up(narrow(found.table_from(labels.found)), labels.classes)
                labels = replace(labels, found=found.spellings, classes=classes)
                at, given = labels.version, selected
                if self.targets[matrix].kind == "label_set":
                    given = selected & loaded.block.was_given(self.targets[matrix].id)
                yield BlockLabels(
                    block=loaded.block,
                    matrix=matrix,
                    labels=labels,
                    document=narrow(document).take(at),
                    labeler=narrow(labeler).take(at),
                    selected=selected.take(at),
                    first_document=loaded.first_document,
                    version_document=document,
                    version_labeler=labeler,
                    version_selected=given,
                )

    def answers(
        self, selection: Selection, questions: Mapping[int, RowTarget]
    ) -> Iterator[BlockAnswers]:
        """Every answer to these questions, reviewed or not, in the blocks of selected documents."""
        for loaded in self.load(selection):
            documents = loaded.first_document + np.arange(len(loaded.block.rows))
            yield self._answers_in(loaded.block, documents, loaded.kept, questions)

    def answers_in_pieces(
        self, where: Conditions, questions: Mapping[int, RowTarget]
    ) -> Iterator[BlockAnswers]:
        """Every answer to these questions in a large table, a piece at a time."""
        assert self.load_pieces is not None
        item_filter = ItemFilter(where)
        codes = {id_: code for code, id_ in enumerate(self.counts.documents)}
        for piece in self.load_pieces():
            documents = ints(map(codes.__getitem__, piece.documents))
            yield self._answers_in(piece, documents, item_filter.kept(piece), questions)

    def _answers_in(
        self,
        block: Block,
        documents: Ints,
        kept: KeptItems | None,
        questions: Mapping[int, RowTarget],
    ) -> BlockAnswers:
        layout, answers = BlockLayout(block), {}
        for index, question in questions.items():
            own, found = question.every_answer(layout), self.found[index]
            # The negative codes index the last entries, and so stay as they are.
            table = narrow(np.append(found.table_from(own.found), [LEFT_OUT, NO_CLASS]))
            answers[index] = replace(own, found=found.spellings, classes=table[own.classes])
        labeler = narrow(self._labelers_of(block)[block.version_labeler]).repeat(block.version_rows)
        document = documents.repeat(block.rows)
        is_kept = kept.rows if kept else np.ones(len(document), np.bool_)
        return BlockAnswers(block, answers, labeler, layout.rows.block_row, document, is_kept)

    def count_where(self, where: Conditions) -> tuple[Counts, Mask]:
        """Count again, with only the items that meet these conditions."""
        if self.load_pieces:
            pieces = self.load_pieces()
            return count_pieces_where(pieces, self.targets, self.counts, self.found, where)
        return count_where(self._blocks(), self.targets, self.counts, self.found, where)

    def selected_items(
        self, selection: Selection
    ) -> Iterator[tuple[Block, Ints, KeptItems | None]]:
        """Each block or piece of a table, with its labelers' codes and its selected items."""
        if self.load_pieces is None:
            for one in self.load(selection):
                documents = selection.documents[one.first_document :][: len(one.block.documents)]
                yield one.block, one.labelers, within_documents(one.block, one.kept, documents)
            return
        item_filter = ItemFilter(selection.where)
        selected = set(compress(self.counts.documents, selection.documents))
        for piece in self.load_pieces():
            documents = np.array([id_ in selected for id_ in piece.documents], np.bool_)
            kept = within_documents(piece, item_filter.kept(piece), documents)
            yield piece, self._labelers_of(piece), kept

    def load(self, selection: Selection) -> Iterator[LoadedBlock]:
        """The blocks that hold a selected document."""
        sizes, item_filter = self.counts.block_sizes, ItemFilter(selection.where)
        for index, (size, end) in enumerate(zip(sizes, accumulate(sizes), strict=True)):
            if selection.documents[end - size : end].any():
                block = self.load_block(index)
                labelers = self._labelers_of(block)
                yield LoadedBlock(block, end - size, labelers, item_filter.kept(block))

    def _labelers_of(self, block: Block) -> Ints:
        codes = {id_: code for code, id_ in enumerate(self.counts.labelers)}
        return ints([*(codes[id_] for id_ in block.labelers), REVIEWER])

    @cached_property
    def found(self) -> list[FoundClasses]:
        """For each target, the classes of the whole run."""
        return [
            FoundClasses(target, matrix.found, matrix.aliases)
            for target, matrix in zip(self.targets, self.counts.matrices, strict=True)
        ]

    @cached_property
    def count_missing_teams(self) -> Callable[[], None]:
        """Completes an earlier release's counts from the labels, the first time it is called."""
        return cache(
            lambda: add_missing_teams(self._blocks(), self.targets, self.counts, self.found)
        )

    def _blocks(self) -> Iterator[Block]:
        return map(self.load_block, range(len(self.counts.block_sizes)))


def _versions(loaded: LoadedBlock, selection: Selection) -> tuple[Ints, Ints, Mask]:
    """For each of a block's versions: its document and labeler, and whether it is selected."""
    document = loaded.first_document + loaded.block.version_document.astype(np.int64)
    labeler = loaded.labelers[loaded.block.version_labeler]
    selected = selection.documents[document] & np.append(selection.labelers, True)[labeler]
    return document, labeler, selected
