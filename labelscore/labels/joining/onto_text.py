"""Carrying predicted spans from the text that they were marked in onto the project's."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from labelscore.labels.arrays import Ints, ints
from labelscore.labels.block import Block, Content
from labelscore.labels.joining.matching import Match
from labelscore.labels.joining.quotes import AS_WRITTEN
from labelscore.labels.joining.versions import spans_of_documents
from labelscore.labels.positions import with_character_positions
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.options import Options

RESPACED = Decision(
    "respaced_text",
    "Predicted texts that differ from the project's in white space alone, and whose spans were "
    "moved onto the same words: {count}, in {examples}.",
    undo=AS_WRITTEN,
)


def onto_matched(
    labeler: str, own: Block, block: Block, match: Match, options: Options
) -> tuple[Block, Match]:
    """The matched predictions alone, with their spans in characters of the block's texts."""
    texts = [block.contents[index].text for index in match.documents.tolist()]
    contents = [own.contents[index] for index in match.own_documents.tolist()]
    documents = np.arange(len(texts))
    matched = replace(
        own,
        documents=[block.documents[index] for index in match.documents.tolist()],
        contents=[
            one if one.text or not text else Content(text, one.tokens)
            for one, text in zip(contents, texts, strict=True)
        ],
        labelers={labeler: labeler},
        version_document=documents,
        version_labeler=np.zeros_like(documents),
        spans={
            key: spans_of_documents(one, match.own_documents)[0] for key, one in own.spans.items()
        },
        warnings=Warnings(),
    )
    matched = onto_texts(matched, texts, options)
    block.warnings.update(matched.warnings)
    return matched, match._replace(own_documents=documents)


def onto_texts(own: Block, texts: Sequence[str | None], options: Options) -> Block:
    """Predictions with their spans in characters of `texts`, one for each of their documents.

    A document whose spans were carried over takes that text in place of its own.
    """
    own = with_character_positions(own, options)
    if options.positions == "characters":
        return own
    respaced = [
        (index, content.text, text)
        for index, (content, text) in enumerate(zip(own.contents, texts, strict=True))
        if content.text != text
        and content.text
        and text
        and _without_space(content.text) == _without_space(text)
    ]
    if not respaced:
        return own
    spans = {key: one.copy_positions() for key, one in own.spans.items()}
    contents = list(own.contents)
    for index, own_text, text in respaced:
        contents[index] = replace(contents[index], text=text, tokens=None)
        before, after = _non_space_positions(own_text), _non_space_positions(text)
        has_moved = False
        for column in spans.values():
            here = np.arange(*column.version.searchsorted([index, index + 1]))
            first, last = (before.searchsorted(edge[here]) for edge in (column.start, column.end))
            # A span of white space alone, or past its text, has no place to go to.
            fits = (first < last) & (column.end[here] <= len(own_text))
            here, first, last = here[fits], first[fits], last[fits] - 1
            if (before[first] != after[first]).any() or (before[last] != after[last]).any():
                column.start[here], column.end[here] = after[first], after[last] + 1
                has_moved = True
        own.warnings.decide(RESPACED, has_moved, examples=[own.documents[index]])
    return replace(own, spans=spans, contents=contents)


def _without_space(text: str) -> str:
    return "".join(text.split())


def _non_space_positions(text: str) -> Ints:
    return ints(at for at, character in enumerate(text) if not character.isspace())
