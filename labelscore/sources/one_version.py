"""Taking one labeler's version out of whatever a file of predictions or ground truth holds."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np
from msgspec.structs import replace

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.arrays import starts_of
from labelscore.labels.block import REVIEWER, Block, Content
from labelscore.labels.document import Document
from labelscore.labels.joining.lookup import NOT_FOUND, answers_at
from labelscore.labels.joining.matching import ANY_DOCUMENT
from labelscore.labels.joining.placement import Placement, Quotes, QuotingVersion
from labelscore.labels.joining.predictions import Predictions
from labelscore.labels.sentence_contents import flagged_contents
from labelscore.labels.warnings import Warnings
from labelscore.models.options import Options
from labelscore.sources.recognition import Recognised
from labelscore.sources.source import Labels, as_block

# The quotes of each version, by its labeler (None for the reviewer) and its document's index.
_QuotesByVersion = dict[tuple[str | None, int], Quotes]


def take_version(
    labeler: str,
    labels: Labels,
    format_: Recognised,
    options: Options,
    warnings: Warnings,
    *,
    is_truth: bool,
) -> Predictions:
    """Take the labeler's own version if the labels have one, and else their only version."""
    quotes: _QuotesByVersion = {}
    block = as_block(
        labels if isinstance(labels, Block) else _collecting_quotes(labels, quotes), warnings
    )
    chosen = _choose_version(block, labeler, format_, is_truth=is_truth)
    code = REVIEWER if chosen is None else list(block.labelers).index(chosen)
    kept = block.version_document[block.version_labeler == code].tolist()
    own_quotes = {
        new: quotes[chosen, old] for new, old in enumerate(kept) if (chosen, old) in quotes
    }
    placement = replace(block.placement or Placement(), quotes=own_quotes)
    block = _only_version(block, code, labeler)
    if flagged_contents(block.contents):
        block.contents = [
            _only_moves(one, chosen, labeler) if one.misplaced else one for one in block.contents
        ]
    placement.by = _join_key(block, options)
    block.placement = None if placement == Placement() else placement
    return Predictions(labeler, block)


def _collecting_quotes(
    documents: Iterable[Document], quotes: _QuotesByVersion
) -> Iterator[Document]:
    """Pass the documents on, and keep their quotes, for which a block has no column."""
    for index, document in enumerate(documents):
        for labeler, version in [(None, document.reviewer), *document.labelers.items()]:
            if isinstance(version, QuotingVersion) and version.quotes:
                quotes[labeler, index] = version.quotes
        yield document


def _choose_version(
    block: Block, labeler: str, format_: Recognised, *, is_truth: bool
) -> str | None:
    """Return the id of the labeler whose labels to take, or None for the reviewer's."""
    ids = list(block.labelers)
    codes = sorted(set(block.version_labeler.tolist()))
    present = [None if code == REVIEWER else ids[code] for code in codes]
    if not present:
        raise InputError("it holds no documents.")
    if labeler in present:
        return labeler
    if len(present) == 1 or (is_truth and present[0] is None):
        return present[0]
    if is_truth:
        advice = "Name the one that is the ground truth with --reviewer"
    else:
        column = "name its column with --answer-column, " if format_ == "table" else ""
        advice = f"Name the predictions after the labeler to take, {column}or leave only one"
        advice += " in the file"
    versions = quote_some(id_ or "reviewer" for id_ in present)
    raise InputError(f"it holds the labels of {versions}. {advice}.")


def _only_version(block: Block, code: int, labeler: str) -> Block:
    """Reduce a block to this labeler's documents, with an answer for every row of each."""
    block = block.keep_versions(block.version_labeler == code)
    kept = block.version_document.tolist()
    rows, answers = block.rows[kept], block.answers
    if block.assigned:
        given = starts_of(rows).repeat(block.version_rows) + block.answer_rows()
        indexes = np.full(int(rows.sum()), NOT_FOUND)
        indexes[given] = np.arange(len(given))
        answers = {key: answers_at(column, indexes) for key, column in answers.items()}
    is_whole = np.array_equal(block.version_document, np.arange(len(block.documents)))
    return Block(
        documents=block.documents if is_whole else [block.documents[index] for index in kept],
        names=block.names if is_whole else [block.names[index] for index in kept],
        rows=rows,
        contents=block.contents if is_whole else [block.contents[index] for index in kept],
        labelers={labeler: labeler},
        version_document=np.arange(len(kept)),
        version_labeler=np.zeros(len(kept), np.int64),
        answers=answers,
        spans={
            key: spans
            for key, spans in block.spans.items()
            if code == REVIEWER or list(block.labelers)[code] not in block.not_given.get(key, ())
        },
        warnings=block.warnings,
    )


def _only_moves(content: Content, chosen: str | None, labeler: str) -> Content:
    """Keep only the chosen version's misplaced spans, under the labeler's new name."""
    own = (one for one in content.misplaced or () if one.labeler == chosen)
    return replace(content, misplaced=[replace(one, labeler=labeler) for one in own])


def _join_key(block: Block, options: Options) -> Literal["id", "text", "order"]:
    if options.join == "text":
        return "text"
    ids = Counter(block.documents)
    if ids.keys() == {ANY_DOCUMENT} and block.contents[0].row_ids is None:
        return "order"
    [(id_, times)] = ids.most_common(1)
    if times > 1:
        raise InputError(f"{times} documents have the id {quote(id_)}. Keep one.")
    return "id"
