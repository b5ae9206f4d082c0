"""Making the positions of spans count characters, from 0 and with the end excluded.

Tools also count bytes or UTF-16 units, include the end, or start from 1. A span that quotes its
words shows where it belongs. Other spans show how their labeler counts by where they cut words.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.arrays import Ints, Mask, concatenate, ints
from labelscore.labels.block import REVIEWER, Block, Spans
from labelscore.labels.characters import Characters
from labelscore.labels.joining.placement import NOWHERE
from labelscore.labels.joining.quotes import AS_WRITTEN, MOVED_TO_WORDS
from labelscore.labels.sentence_contents import SentenceContents, flagged_contents
from labelscore.labels.texts import is_outline
from labelscore.labels.warnings import Decision
from labelscore.models.options import Options

STRAY_SPAN = Decision(
    "stray_spans",
    "A few spans end past their text, which no way of counting explains, and are compared as "
    "they are written: in {examples}.",
    confirm=AS_WRITTEN,
)

_NO_TEXT = (
    "Bytes and UTF-16 units can only be recounted with the text, and none is kept while "
    "LABELSCORE_STORE_TEXT is false. Send positions that count characters."
)
# About this many spans for each labeler are looked at in a block's ASCII texts, and in its others.
_SAMPLED_SPANS = 1000
# A way of counting is shown if it makes whole words of this share of the spans that it moves.
_MOSTLY = 0.8
# Fewer spans may all be one character off by chance.
_FEWEST_SHIFTED = 3
# Up to this share of a labeler's spans, those that end past their text are slips.
_SLIPS = 0.1


class _Convention(NamedTuple):
    """A way to count positions: in another unit, or from 1, or with the end included."""

    description: str
    unit: str | None = None
    # What is added to a start and to an end.
    shifts: tuple[int, int] = (0, 0)

    @property
    def decision(self) -> Decision:
        return Decision(
            "positions_" + (self.unit or "_".join(map(str, self.shifts))),
            f"The positions of {{examples}} count {self.description}. Spans moved: {{count}}.",
            undo=AS_WRITTEN,
            confirm={"positions": self.unit} if self.unit else {},
        )


_CHARACTERS = _Convention("characters")
_UNITS = {"utf-16": _Convention("UTF-16 units", "utf-16"), "bytes": _Convention("bytes", "bytes")}
_SHIFTS = (
    _Convention("with the end included", shifts=(0, 1)),
    _Convention("from 1", shifts=(-1, -1)),
    _Convention("from 1, with the end included", shifts=(-1, 0)),
)


class _Places(NamedTuple):
    """Where some spans lie."""

    document: Ints
    start: Ints
    end: Ints

    def take(self, spans: Ints | Mask) -> "_Places":
        return _Places(self.document[spans], self.start[spans], self.end[spans])


def with_character_positions(block: Block, options: Options) -> Block:
    """Convert every labeler's span positions to characters, from 0, end excluded.

    `options.positions` names a unit for all but the labelers whose spans fit better as they are.

    Raises:
        InputError: A question, if spans end past their text and nothing shows why.
    """
    if options.positions == "characters" or not block.spans:
        return block
    warnings = block.warnings.copy()
    block = with_quoted_positions(replace(block, warnings=warnings))
    # Positions that were worked out from tokens count characters already.
    if isinstance(block.contents, SentenceContents):
        return block
    texts = ["" if content.tokens else content.text or "" for content in block.contents]
    if not any(texts):
        return block
    return replace(block, spans=_Recounter(block, texts, options).spans())


def with_quoted_positions(block: Block) -> Block:
    """The block with each span that was not at its own words moved onto them."""
    flagged = flagged_contents(block.contents)
    misplaced = {at: one.misplaced for at, one in flagged.items() if one.misplaced}
    if not misplaced:
        return block
    spans = {key: one.copy_positions() for key, one in block.spans.items()}
    labelers = [*block.labelers, None]
    pairs = zip(block.version_document.tolist(), block.version_labeler.tolist(), strict=True)
    versions = {(document, labelers[code]): at for at, (document, code) in enumerate(pairs)}
    contents, warnings = list(block.contents), block.warnings.copy()
    for document, moves in misplaced.items():
        contents[document] = replace(contents[document], misplaced=None)
        for move in moves:
            if (version := versions.get((document, move.labeler))) is not None:
                column = spans[move.label_set]
                index = column.version.searchsorted(version) + move.index
                column.start[index], column.end[index] = move.start, move.end
                warnings.decide(MOVED_TO_WORDS)
    return replace(block, contents=contents, spans=spans, warnings=warnings)


class _Recounter:
    """Detects each labeler's convention, converts their spans, and records that it did."""

    def __init__(self, block: Block, texts: Sequence[str], options: Options) -> None:
        self._block = block
        self._characters = Characters(texts)
        self._is_outline = is_outline(texts)
        self._named = _UNITS.get(options.positions or "")
        if self._named and self._is_outline:
            raise InputError(_NO_TEXT, [Choice("Take the positions as written", AS_WRITTEN)])

    def spans(self) -> dict[str, Spans]:
        """The block's spans with positions in characters."""
        block, columns = self._block, self._block.spans.values()
        version = concatenate([one.version for one in columns])
        places = _Places(
            block.version_document[version],
            concatenate([one.start for one in columns]),
            concatenate([one.end for one in columns]),
        )
        lengths = self._characters.lengths[places.document]
        # A quote that was not found lies nowhere, and has a warning of its own.
        is_in_text = (lengths > 0) & (places.start < NOWHERE)
        labelers = block.version_labeler[version]
        doubtful = self._doubtful(places, labelers, is_in_text)
        if not doubtful:
            return block.spans
        for labeler in doubtful:
            own = ((labelers == labeler) & is_in_text).nonzero()[0]
            name = "reviewer" if labeler == REVIEWER else list(block.labelers)[labeler]
            _, places.start[own], places.end[own] = self._recounted(name, places.take(own))
        bounds = ints(len(one.codes) for one in columns).cumsum()[:-1]
        starts, ends = np.split(places.start, bounds), np.split(places.end, bounds)
        return {
            key: replace(spans, start=start, end=end)
            for (key, spans), start, end in zip(block.spans.items(), starts, ends, strict=True)
        }

    def _doubtful(self, places: _Places, labelers: Ints, is_in_text: Mask) -> list[int]:
        """The labelers whose spans need a closer look. For most files there are none."""
        characters = self._characters
        is_past = is_in_text & (places.end > characters.lengths[places.document])
        if self._named or self._is_outline:
            return sorted(set(labelers[is_in_text if self._named else is_past].tolist()))
        doubtful = set(labelers[is_past].tolist())
        is_ascii = characters.is_ascii[places.document]
        size = _SAMPLED_SPANS * (len(self._block.labelers) + 1)
        kinds = ((is_in_text & kind).nonzero()[0] for kind in (is_ascii, ~is_ascii))
        sample = concatenate([spans[:: len(spans) // size | 1] for spans in kinds])
        cutting = sample[~characters.holds_whole_words(*places.take(sample))]
        for labeler in set(labelers[cutting].tolist()) - doubtful:
            if self._evident_convention(places.take(sample[labelers[sample] == labeler])):
                doubtful.add(labeler)
        return sorted(doubtful)

    def _recounted(self, name: str, written: _Places) -> _Places:
        counting = self._evident_convention(written) or self._named or _CHARACTERS
        if counting is self._named and self._fit_better_as_written(written, counting):
            counting = _CHARACTERS
        places, _ = self._read(written, counting)
        moved = np.count_nonzero(_differ(places, written))
        self._block.warnings.decide(counting.decision, moved, examples=[name])
        is_past = places.end > self._characters.lengths[places.document]
        if is_past.any():
            documents = [self._block.documents[at] for at in np.unique(places.document[is_past])]
            if counting is _CHARACTERS and not self._named:
                self._ask_unless_slips(name, written, is_past, documents)
            self._block.warnings.decide(STRAY_SPAN, is_past.sum(), examples=documents)
        return places

    def _read(self, written: _Places, counting: _Convention) -> tuple[_Places, Mask]:
        """Convert spans from a convention, and mark those that then cover whole words."""
        document, start, end = written
        is_valid = np.ones(len(document), np.bool_)
        if counting.unit:
            start, is_start = self._characters.recount(counting.unit, document, start)
            end, is_end = self._characters.recount(counting.unit, document, end)
            is_valid = is_start & is_end
        start, end = start + counting.shifts[0], end + counting.shifts[1]
        is_whole = is_valid & self._characters.holds_whole_words(document, start, end)
        start = np.maximum(start, 0)
        return _Places(document, start, np.maximum(end, start + 1)), is_whole

    def _evident_convention(self, written: _Places) -> _Convention | None:
        """Find a convention that turns spans which cut words into whole words."""
        if self._is_outline:
            return None
        _, was_whole = self._read(written, _CHARACTERS)
        gains = {}
        is_ascii = self._characters.is_ascii[written.document].all()
        for counting in _SHIFTS if is_ascii else (*_UNITS.values(), *_SHIFTS):
            places, is_whole = self._read(written, counting)
            moves = _differ(places, written)
            moved, before, after = moves.sum(), was_whole[moves].sum(), is_whole[moves].sum()
            is_enough = moved >= (1 if counting.unit else _FEWEST_SHIFTED)
            if is_enough and after >= _MOSTLY * moved and 2 * before <= moved:
                gains[counting] = (after - before, counting is self._named)
        return max(gains, key=gains.__getitem__, default=None)

    def _fit_better_as_written(self, written: _Places, counting: _Convention) -> bool:
        before, after = (self._read(written, one)[1].sum() for one in (_CHARACTERS, counting))
        return bool(before > after)

    def _ask_unless_slips(
        self, name: str, written: _Places, is_past: Mask, documents: list[str]
    ) -> None:
        read = {one: self._read(written, one)[0] for one in _UNITS.values()}
        units = [one for one, places in read.items() if _differ(places, written).any()]
        lengths = self._characters.lengths[written.document]
        may_be_unit = any(
            (read[one].end <= lengths).all() and not self._fit_better_as_written(written, one)
            for one in units
        )
        if is_past.mean() <= _SLIPS and not may_be_unit:
            return
        choices = [Choice("They count characters: compare them as written", AS_WRITTEN)]
        choices += [
            Choice(f"They count {one.description}", {"positions": one.unit}) for one in units
        ]
        raise InputError(
            f"Spans of {quote(name)} end past their text: {is_past.sum():,} of {len(is_past):,}, "
            f"in {quote_some(documents)}. What do their positions count? "
            + (_NO_TEXT if self._is_outline else "If they are of another text, give that text."),
            choices,
        )


def _differ(places: _Places, others: _Places) -> Mask:
    differ: Mask = (places.start != others.start) | (places.end != others.end)
    return differ
