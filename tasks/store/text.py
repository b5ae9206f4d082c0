"""Labels without their text, for when `store_text` is off.

Trimming has to know where a text's white space is, also for predictions that arrive later. So
a text with spans is stored as its outline: the white space, and a dot for every other character.
"""

import re

from msgspec.structs import replace

from labelscore.labels.block import Block
from labelscore.labels.predictions import Predictions
from labelscore.labels.warnings import Warnings
from labelscore.models.header import Header
from labelscore.scoring.white_space import SpanTrimmer

_WORD = re.compile(r"\S+")


def header_without_text(header: Header) -> Header:
    """The reason for skipping a table's column quotes one of its cells, so it is replaced."""
    reason = {"reason": "The column was not taken for a labeler's. If it is, give --score-column."}
    skipped = [each.model_copy(update=reason) if each.column else each for each in header.skipped]
    return header.model_copy(update={"skipped": skipped})


def without_metadata(block: Block) -> Block:
    """Nothing tells a field that holds a language from one that holds a customer's words."""
    if block.meta or block.row_meta:
        block.warnings.note("Metadata is not kept, since LABELSCORE_STORE_TEXT is false.")
    return replace(block, meta={}, row_meta={})


def source_without_text(block: Block, header: Header) -> Block:
    """A source's block as it is stored: with no text, but with an outline if it has spans."""
    scored = {question.id for question in header.questions if question.section}
    # The answers to the other questions are often free text.
    answers = {id_: given for id_, given in block.answers.items() if id_ in scored}
    bare = replace(without_metadata(block.without_text()), answers=answers)
    if not header.label_sets:
        return bare
    contents = [
        replace(content, text=original.text and _WORD.sub(_dots, original.text))
        for content, original in zip(bare.contents, block.contents, strict=True)
    ]
    return replace(bare, contents=contents)


def predictions_without_text(predictions: Predictions) -> Predictions:
    """Predictions as they are stored: with no text, quotes or metadata."""
    bare = replace(predictions.block.without_text(), meta={}, row_meta={})
    return Predictions(predictions.labeler, bare)


def without_outline(block: Block, *, trim: bool) -> Block:
    """A stored block to show items from. Its spans are trimmed first, while that can be done."""
    if trim:
        trimmer, trimmed = SpanTrimmer(block), {}
        for label_set, spans in block.spans.items():
            start, end = trimmer.positions(spans, trim=True, warnings=Warnings())
            trimmed[label_set] = replace(spans, start=start, end=end)
        block = replace(block, spans=trimmed)
    return block.without_text()


def _dots(word: re.Match[str]) -> str:
    return "." * len(word[0])
