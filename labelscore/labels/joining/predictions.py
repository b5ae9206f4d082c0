"""One labeler's predictions, and joining them into a project's blocks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from labelscore.errors import InputError, PredictionsError
from labelscore.labels.batches.overlay import overlaid
from labelscore.labels.block import REVIEWER, Block
from labelscore.labels.joining.deciding import Join, ask_if_unrelated, decide_join, decide_order
from labelscore.labels.joining.layers import with_label_sets_of
from labelscore.labels.joining.locating import pair_off_exactly, place
from labelscore.labels.joining.matching import Match, Matcher, warn_of_texts
from labelscore.labels.joining.onto_text import onto_matched
from labelscore.labels.joining.placement import Placement
from labelscore.labels.joining.project import Project, UnreadableProjectError
from labelscore.labels.joining.sentences import SentenceAligner, has_sentences
from labelscore.labels.joining.text_pairs import TextPairs
from labelscore.labels.joining.versions import add_versions
from labelscore.labels.pieces import Pieces
from labelscore.labels.positions import with_quoted_positions
from labelscore.labels.warnings import Decision, WarningKind
from labelscore.models.header import Header
from labelscore.models.options import Options

REPEATED_IDS = "its row ids repeat in the project's documents. Add a document column."

REPLACED_LABELER = WarningKind(
    "replaced_labeler",
    "Predictions replace the labels that the source holds under the same name: {examples}.",
)
REPLACED_REVIEWER = Decision(
    "replaced_reviewer",
    "The source has ground truth of its own, which is left out in favour of --truth.",
)
JOINED_BY_TEXT = Decision(
    "joined_by_text",
    "The labels of {examples} are joined by their texts, which their ids or order contradict.",
    undo={"join": "id"},
    confirm={"join": "text"},
)
SHIFTED = Decision("shifted_ids", "--id-offset is added to the ids of {examples}.")
UNSHIFTED = Decision(
    "unshifted_ids",
    "The ids of {examples} fit the project as they are written, so --id-offset is not added.",
    undo={"join": "id"},
)


class Predictions:
    """One labeler's predictions, as a block with one version of each document."""

    def __init__(self, labeler: str, block: Block, options: Options | None = None) -> None:
        self.labeler = labeler
        self.block = block
        self._options = options or Options()
        self._placement = block.placement or Placement()
        self._matcher = Matcher(block)

    def __len__(self) -> int:
        """How many things there are to join: rows if they have ids, else documents."""
        return self._matcher.size

    def needs_project(self, options: Options) -> bool:
        """Whether `for_project` would read any of the project's blocks under these options."""
        if self._placement.by == "placed":
            return False
        if self._placement.needs_whole_project or has_sentences(self.block):
            return True
        if options.join is None:
            return self._matcher.has_texts or self._matcher.numbering.is_numbered
        return options.join == "text" and self._matcher.has_texts

    def for_project(self, blocks: Iterable[Block], options: Options) -> "Predictions":
        """These predictions, ready to be joined to any one of a project's blocks under `options`.

        `blocks` is the whole project in order. Where the ids are right, its first block mostly
        shows that, and no other is read. Predictions that were read to join by text still do.

        Raises:
            PredictionsError: They do not fit. It is a question where an option can settle it.
        """
        own = self.block if options.positions == "characters" else with_quoted_positions(self.block)
        if self._placement.by == "placed":
            return Predictions(self.labeler, own, options)
        warnings = own.warnings.copy()
        own, project = replace(own, warnings=warnings), Project(blocks)
        try:
            with self._blamed():
                if has_sentences(own):
                    own = with_label_sets_of(next(iter(project)), own, self.labeler)
                if not self._has_lost_texts(options):
                    return Predictions(self.labeler, own, options)._settled(project)
                # Placing them lets go of the labels of every block that is not read by then.
                next(iter(project), None)
                settled = Predictions(self.labeler, own, options)._settled(project)
                ask_if_unrelated(settled._matcher, project, settled.offset, options)
                return settled
        except UnreadableProjectError as unreadable:
            raise unreadable.error from None

    def like(self, block: Block) -> "Predictions":
        """Other predictions of the same file, to be joined as it was decided for these."""
        return Predictions(self.labeler, block, self._options)

    def text_pairs(self, block: Block) -> TextPairs:
        """The block's texts, each with that of the prediction that would join it."""
        return self._matcher.text_pairs(block, self._matcher.find(block, self.offset))

    def join(self, block: Block, header: Header) -> Block:
        """The block with these predictions as one more labeler."""
        labelers = block.labelers | {self.labeler: block.labelers.get(self.labeler, self.labeler)}
        code = list(labelers).index(self.labeler)
        joined, placed = self._join(replace(block, labelers=labelers), header, code)
        return replace(
            joined,
            joined=block.joined | {self.labeler: placed},
            models=sorted({*block.models, self.labeler}),
        )

    def join_as_reviewer(self, block: Block, header: Header) -> Block:
        """The block with these labels as its ground truth."""
        joined, placed = self._join(block, header, REVIEWER)
        if self._matcher.by_row and placed > len(self):
            # Each would be the truth of several items, as where batches restart their ids.
            raise PredictionsError(self.labeler, REPEATED_IDS)
        return joined

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise PredictionsError(self.labeler, error.message, error.choices) from None

    def _has_lost_texts(self, options: Options) -> bool:
        return self._placement.unchecked_texts and not (self._matcher.has_texts or options.join)

    def _settled(self, project: Project) -> "Predictions":
        """Decide the join, and place the predictions if that needs the whole project."""
        join = self._decide(project)
        changes = {"id_offset": join.offset, "join": "id" if join.is_final else self._options.join}
        self._options = options = self._options.model_copy(update=changes)
        placement = replace(self._placement, by="text") if join.by_text else self._placement
        is_shifted = placement.by == "id" and bool(join.offset)
        self.block.warnings.decide(SHIFTED, is_shifted, examples=[self.labeler])
        if not placement.needs_whole_project:
            return self
        own = replace(self.block, placement=placement)
        return Predictions(
            self.labeler, place(self.labeler, own, project.items(), options), options
        )

    def _decide(self, project: Project) -> Join:
        own, options = self.block, self._options
        if self._placement.by == "text" or options.join or not self.needs_project(options):
            by_text = options.join == "text" and self._matcher.has_texts
            return Join(by_text, options.id_offset or 0)
        if has_sentences(own) and has_sentences(first := next(iter(project))):
            is_aligned = self._sentences.fits(first)
            join = Join(by_text=not is_aligned and pair_off_exactly(own, project.items()))
        elif self._placement.by == "order":
            join = decide_order(self._matcher, project)
        else:
            join = decide_join(self._matcher, project, options)
            is_unshifted = options.id_offset and not (join.offset or join.by_text)
            own.warnings.decide(UNSHIFTED, bool(is_unshifted), examples=[self.labeler])
        own.warnings.decide(JOINED_BY_TEXT, join.by_text, examples=[self.labeler])
        return join

    @property
    def offset(self) -> int:
        """What is added to their ids."""
        return 0 if self._placement.by == "placed" else self._options.id_offset or 0

    def _join(self, block: Block, header: Header, code: int) -> tuple[Block, int]:
        """The block with these labels under a labeler's code, and how many found their place."""
        warnings = block.warnings.copy()
        block = replace(block, warnings=warnings)
        final = None if code == REVIEWER else block.final_items.get(self.labeler)
        if final is None and (replaced := block.version_labeler == code).any():
            if code == REVIEWER:
                warnings.decide(REPLACED_REVIEWER)
            else:
                warnings.add(REPLACED_LABELER, replaced.sum(), examples=[self.labeler])
            block = block.keep_versions(~replaced)
        with self._blamed():
            if self._placement.by in ("text", "order") or self._placement.has_unplaced_quotes:
                raise InputError("they can only be placed with the whole project in view.")
            if has_sentences(block) and has_sentences(self.block):
                may_ask = self._options.join is None
                own, match = self._sentences.align(block, warnings, may_ask=may_ask)
            else:
                block = self._matcher.with_predicted_rows(block, self.offset)
                own, match = self._match(block)
            joined = add_versions(block, own, match, code, header, self._options)
        if final is not None:
            joined = overlaid(joined, code, len(block.version_labeler), final)
        return joined, match.placed

    def _match(self, block: Block) -> tuple[Block, Match]:
        own, options = self.block, self._options
        match = self._matcher.match(block, self.offset, may_ask=options.join is None)
        are_settled = self._placement.by == "placed" or options.positions == "characters"
        if own.spans and not (match.by_row or are_settled):
            own, match = onto_matched(self.labeler, own, block, match, options)
        if self._matcher.has_texts:
            warn_of_texts(block, own, match, block.warnings)
        return own, match

    @cached_property
    def _sentences(self) -> SentenceAligner:
        return SentenceAligner(self.block)


class LargePredictions(NamedTuple):
    """One labeler's predictions, from a table that is read in pieces."""

    labeler: str
    pieces: Pieces

    def whole(self) -> Predictions:
        """Put the pieces together."""
        block, placement = self.pieces.whole(), next(iter(self.pieces)).placement
        return Predictions(
            self.labeler, replace(block, placement=placement, table=None, file_rows=None)
        )


AnyPredictions = Predictions | LargePredictions


def as_whole(predictions: AnyPredictions) -> Predictions:
    """The predictions as one block."""
    return predictions if isinstance(predictions, Predictions) else predictions.whole()


def pieces_of(predictions: AnyPredictions) -> Pieces:
    """The predictions as pieces. Small ones are a single piece."""
    if isinstance(predictions, LargePredictions):
        return predictions.pieces
    return Pieces(1, lambda _: predictions.block)


def with_each_block(
    predictions: AnyPredictions, change: Callable[[Block], Block]
) -> AnyPredictions:
    """The predictions with their block, or each of their pieces, changed."""
    if isinstance(predictions, Predictions):
        return Predictions(predictions.labeler, change(predictions.block))
    return predictions._replace(pieces=predictions.pieces.changed(lambda _, block: change(block)))


def with_unchecked_texts(block: Block) -> Block:
    """Mark that predictions' texts were never compared, so the labels must confirm the join."""
    if not Matcher(block).has_texts:
        return block
    return replace(block, placement=replace(block.placement or Placement(), unchecked_texts=True))
