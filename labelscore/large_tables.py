"""Scoring a large table with its predictions, a piece at a time. The command and the worker do."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import AnyPredictions, Predictions
from labelscore.labels.pieces import Pieces
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.processes import map_in_processes
from labelscore.scoring.counts import Counts
from labelscore.scoring.pieces import CountedPiece, add_pieces, count_piece, read_pieces
from labelscore.scoring.reading.record import Reading
from labelscore.scoring.scorer import Offered, Scorer
from labelscore.sources.table.large.aligning import Aligned
from labelscore.sources.table.large.spill import Shelf


class TableScorer:
    """Counts a table in pieces: `count` each, anywhere and in any order, and then `merge`.

    Any step may raise `NeedsWholeTableError`. The pieces must then be put together and scored as
    any other block is.
    """

    def __init__(
        self,
        pieces: Pieces,
        header: Header,
        options: Options,
        predictions: Sequence[tuple[AnyPredictions, Options]] = (),
        *,
        agents: Mapping[str, Options] | None = None,
        reading: Reading | None = None,
    ) -> None:
        """Each labeler's predictions come with the options that say how they join.

        The other arguments are those of `Scorer`.
        """
        self.pieces, self._predictions = pieces, predictions
        self._header, self._options, self._agents, self._reading = header, options, agents, reading

    def count(self, index: int, piece: Block | None = None) -> CountedPiece:
        """Count one piece, which is read unless it is given."""
        return count_piece(*self._load(index, piece))

    def count_all(
        self, processes: int = 1, progress: Callable[[int], None] = lambda _: None
    ) -> Callable[[int], CountedPiece]:
        """Count every piece onto disk, and give the function for `merge`. Progress is in pieces."""
        # This sorts the predictions now, and not once in each forked process.
        counted, _ = Shelf[CountedPiece](), self._aligned
        for index, own in enumerate(
            map_in_processes(self.count, self.pieces.in_groups(), processes)
        ):
            counted.put(index, own)
            progress(index + 1)
        return counted.get

    def merge(self, counted: Callable[[int], CountedPiece]) -> Counts:
        """The table's counts, checked as `Scorer.merge` does. Each piece's are asked for twice."""
        scorer = self._scorer()
        added = add_pieces(scorer, self.pieces.count, counted, self._load)
        offered = [
            # Those that join in order were counted by document, and all have found their place.
            Offered(id_, added.joined[id_] if one.in_order else one.size, one.warnings)
            for one in self._aligned
            for id_ in [one.labeler]
        ]
        counts = scorer.merge([added], offered)
        counts.in_pieces = True
        return counts

    def read_pieces(self, counts: Counts) -> Iterator[Block]:
        """The pieces behind these counts, each as `Scorer.join` makes a block."""
        return read_pieces(self.pieces.count, self._load, counts)

    @cached_property
    def _aligned(self) -> list[Aligned]:
        return [Aligned(one, self.pieces, options) for one, options in self._predictions]

    def _load(self, index: int, piece: Block | None = None) -> tuple[Scorer, Block]:
        piece = piece or self.pieces.read(index)
        aligned = self._aligned if piece.documents else []
        return self._scorer([one.for_piece(index, piece) for one in aligned]), piece

    def _scorer(self, predictions: Sequence[Predictions] = ()) -> Scorer:
        return Scorer(
            self._header, self._options, predictions, agents=self._agents, reading=self._reading
        )
