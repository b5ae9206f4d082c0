"""Placing predictions by order, by text and by their quotes, which takes the whole project.

The outcome is predictions with the project's own document ids and with positions for every
span. Those can then be joined to each block apart.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, compress, count, repeat
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from labelscore.errors import InputError, quote
from labelscore.labels.arrays import Ints, concatenate, ints, ranges, starts_of
from labelscore.labels.block import EMPTY, FIRST_VALUE, Block, Content, Spans
from labelscore.labels.build import build_block
from labelscore.labels.document import Document
from labelscore.labels.joining.lookup import (
    NOT_FOUND,
    Lookup,
    TextColumn,
    answers_at,
    count_found,
    count_texts,
    document_texts,
    end_to_end,
    has_row_texts,
    plain_text,
    row_texts,
)
from labelscore.labels.joining.matching import UNKNOWN_PREDICTIONS, Matcher
from labelscore.labels.joining.onto_text import onto_texts
from labelscore.labels.joining.placement import Placement, Quote, Quotes, QuotingVersion
from labelscore.labels.joining.quotes import find_misplaced, locate_quotes
from labelscore.labels.texts import is_outline
from labelscore.labels.warnings import Warnings
from labelscore.models.documents import Span
from labelscore.models.options import Options

_NO_TEXT = "If LABELSCORE_STORE_TEXT is false, no text is kept to look in."


class _Passage(NamedTuple):
    """A document or a sentence of the project, which one predicted document may be about."""

    document: str
    text: str | None
    # Where it starts in its document's text.
    offset: int = 0


def place(labeler: str, own: Block, blocks: list[Block], options: Options) -> Block:
    """The same predictions under the project's ids. `blocks` is the whole project, in order."""
    placement = own.placement or Placement()
    if placement.quotes is None:
        raise InputError(f"they quote spans and give no positions. {_NO_TEXT}")
    warnings = own.warnings.copy()
    own = replace(own, warnings=warnings)
    by_row = has_row_texts(own) or (placement.by == "order" and not own.spans)
    if placement.by == "id":
        by_row, matcher, passages = False, Matcher(own), _documents(blocks)
        found = concatenate([matcher.find(block, options.id_offset or 0) for block in blocks])
    elif placement.by == "text":
        passages = [] if by_row else _passages_by_text(own, blocks)
        found = _by_text(*texts_to_join(own, blocks))
    elif by_row:
        found = places_in_file(blocks)
        require_as_many(int(own.rows.sum()), len(found), "rows")
    else:
        passages, unit = _documents(blocks), "documents"
        if len(own.documents) != len(passages) and (sentences := list(_sentences(blocks))):
            passages, unit = sentences, "sentences"
        require_as_many(len(own.documents), len(passages), unit)
        found = np.arange(len(passages))
    size = own.rows.sum() if by_row else len(own.documents)
    warnings.add(UNKNOWN_PREDICTIONS, size - count_found(found), examples=[labeler])
    if by_row:
        return _place_rows(own, blocks, found)
    return _place_documents(labeler, own, passages, found, options)


def texts_to_join(own: Block, blocks: list[Block]) -> tuple[TextColumn, TextColumn]:
    """The predicted texts and the project's: those of rows, of sentences or of documents."""
    if has_row_texts(own):
        return row_texts(own), end_to_end([row_texts(block) for block in blocks])
    texts = [passage.text or "" for passage in _passages_by_text(own, blocks)]
    return document_texts(own), [""] * len(texts) if is_outline(texts) else texts


def find_by_text(own: TextColumn, texts: TextColumn) -> Ints:
    """For each text of the project, the index of its prediction or `NOT_FOUND`."""
    found = Lookup(own).find(texts)
    # Where the texts pair off exactly, as they mostly do, none has to be looked at alone.
    pair_off = NOT_FOUND not in found and (np.bincount(found, minlength=len(own)) == 1).all()
    if pair_off and count_texts(texts) == len(texts):
        return found
    return _in_turn(list(map(plain_text, own)), list(map(plain_text, texts)))


def pair_off_exactly(own: Block, blocks: list[Block]) -> bool:
    """Whether both have the same texts, in whatever order."""
    own_texts, texts = texts_to_join(own, blocks)
    return len(own_texts) == len(texts) == count_found(find_by_text(own_texts, texts))


def places_in_file(blocks: list[Block]) -> Ints:
    """Each row's place in the project's file, where the rows of its documents may alternate."""
    sizes = ints(int(block.rows.sum()) for block in blocks)
    places = (
        first + (np.arange(size) if block.table_rows is None else block.table_rows)
        for block, first, size in zip(blocks, starts_of(sizes), sizes, strict=True)
    )
    return concatenate(list(places))


def require_as_many(outputs: int, items: int, unit: str) -> None:
    """Refuse predictions that join in order, unless there is one for each item."""
    if outputs != items:
        raise InputError(
            f"they have no ids, so they join in order, but there are {outputs:,} of them and the "
            f"project has {items:,} {unit}. Give one for each, or give each its id."
        )


def _by_text(own: TextColumn, texts: TextColumn) -> Ints:
    if not any(own) or not any(texts):
        raise InputError(
            f"they are to be joined by text, and {'the project has' if any(own) else 'they have'} "
            f"none. Give it, in a table with --text-column, or drop --join text. {_NO_TEXT}"
        )
    found = find_by_text(own, texts)
    if (found == NOT_FOUND).all():
        raise InputError("none of their texts is in the project. Give the same texts in both.")
    return found


def _in_turn(own: list[str], texts: list[str]) -> Ints:
    """Match equal texts. Repeats take their predictions in order, and then reuse the last."""
    last = dict(zip(own, range(len(own)), strict=True))
    # For each text, its predictions before the last, with the first at the end of the list.
    earlier: defaultdict[str, list[int]] = defaultdict(list)
    for index in (ints(map(last.__getitem__, own)) != np.arange(len(own))).nonzero()[0][::-1]:
        earlier[own[index]].append(int(index))
    last.pop("", None)
    earlier.pop("", None)
    found = ints(map(last.get, texts, repeat(NOT_FOUND)))
    for row in compress(count(), map(earlier.__contains__, texts)):
        if turns := earlier[texts[row]]:
            found[row] = turns.pop()
    return found


def _documents(blocks: list[Block]) -> list[_Passage]:
    return [
        _Passage(id_, content.text)
        for block in blocks
        for id_, content in zip(block.documents, block.contents, strict=True)
    ]


def _passages_by_text(own: Block, blocks: list[Block]) -> list[_Passage]:
    if any("\n" in (content.text or "") for content in own.contents):
        return _documents(blocks)
    return list(_sentences(blocks)) or _documents(blocks)


def _sentences(blocks: list[Block]) -> Iterator[_Passage]:
    """The sentences of a CoNLL project. Other projects have none."""
    for block in blocks:
        for id_, content in zip(block.documents, block.contents, strict=True):
            if not (content.tokens and content.tokens.sentences):
                return
            tokens, firsts = content.tokens, [0, *accumulate(content.tokens.per_row)]
            for first, length in zip(firsts, tokens.per_row, strict=False):
                start, end = tokens.starts[first], tokens.ends[first + length - 1]
                yield _Passage(id_, content.text and content.text[start:end], start)


def _place_rows(own: Block, blocks: list[Block], found: Ints) -> Block:
    """The project's documents that have a predicted row. `found` has an index for each row."""
    ids = [id_ for block in blocks for id_ in block.documents]
    rows = concatenate([block.rows for block in blocks])
    kept = np.bincount(np.arange(len(ids)).repeat(rows)[found != NOT_FOUND]).nonzero()[0]
    found = found[ranges(starts_of(rows)[kept], rows[kept])]
    is_in_order = own.placement and own.placement.by == "order"
    own_texts = row_texts(own) if is_in_order and any(one.rows for one in own.contents) else []
    contents = [Content() for _ in kept]
    if any(own_texts):
        # They are kept to show, in the join, whether the order was the project's.
        listed = list(own_texts)
        texts: list[str | None] = [listed[index] for index in found.tolist()]
        firsts = starts_of(rows[kept]).tolist()
        contents = [
            Content(rows=texts[at : at + n]) for at, n in zip(firsts, rows[kept], strict=True)
        ]
    return _with_documents(
        replace(own, answers={key: answers_at(one, found) for key, one in own.answers.items()}),
        [ids[index] for index in kept.tolist()],
        rows[kept],
        contents,
    )


def _place_documents(
    labeler: str, own: Block, passages: list[_Passage], found: Ints, options: Options
) -> Block:
    """The project's documents that have predictions. `found` has an index for each passage."""
    passages, found = list(compress(passages, found != NOT_FOUND)), found[found != NOT_FOUND]
    quotes = (own.placement and own.placement.quotes) or {}
    given = {key: _spans_by_document(spans) for key, spans in own.spans.items()}
    pieces = []
    for passage, index in zip(passages, found.tolist(), strict=True):
        spans = {key: by_document.get(index, []) for key, by_document in given.items()}
        version = _located(spans, quotes.get(index, {}), passage, own.warnings)
        text = own.contents[index].text or passage.text
        pieces.append(Document(passage.document, labelers={labeler: version}, text=text))
    placed = onto_texts(build_block(pieces, own.warnings), [one.text for one in passages], options)

    ids = list(dict.fromkeys(passage.document for passage in passages))
    numbers = {id_: number for number, id_ in enumerate(ids)}
    owners = ints(numbers[passage.document] for passage in passages)
    offsets = ints(passage.offset for passage in passages)
    for column in placed.spans.values():
        offset = offsets[column.version]
        column.start, column.end = column.start + offset, column.end + offset
        column.version = owners[column.version]
        if column.confidence is not None and np.isnan(column.confidence).all():
            column.confidence = None
    firsts = np.unique(owners, return_index=True)[1]
    taken = found[firsts]
    rows = ranges(starts_of(own.rows)[taken], own.rows[taken])
    answers = {key: answers_at(one, rows, EMPTY) for key, one in own.answers.items()}
    is_by_sentence = len(ids) < len(passages)
    contents = [
        Content(None if is_by_sentence else own.contents[index].text and placed.contents[at].text)
        for at, index in zip(firsts.tolist(), taken.tolist(), strict=True)
    ]
    block = replace(own, answers=answers, spans=placed.spans, warnings=placed.warnings)
    return _with_documents(block, ids, own.rows[taken], contents)


def _located(
    given: dict[str, list[tuple[Span, float | None]]],
    quotes: Quotes,
    passage: _Passage,
    warnings: Warnings,
) -> QuotingVersion:
    """One predicted document's spans, with its quotes sought in the passage's text."""
    version = QuotingVersion()
    for key, listed in given.items():
        spans, located = [span for span, _ in listed], []
        _require_text(quoted := quotes.get(key, []), passage)
        if quoted and passage.text:
            version.moves[key] = find_misplaced(quoted, passage.text, spans, warnings)
            located = list(locate_quotes(quoted, passage.text, spans, warnings))
        version.spans[key] = [span for span, _ in listed + located]
        version.span_confidence[key] = [confidence for _, confidence in listed + located]
    return version


def _require_text(quoted: list[Quote], passage: _Passage) -> None:
    if passage.text is None and any(one.position is None for one in quoted):
        raise InputError(
            f"they quote spans of document {quote(passage.document)}, and the project does not "
            "have its text. Add the text to the project, or give the spans' positions."
        )


def _spans_by_document(spans: Spans) -> dict[int, list[tuple[Span, float | None]]]:
    classes = [spans.values[code - FIRST_VALUE] for code in spans.codes.tolist()]
    known = np.full(len(classes), np.nan) if spans.confidence is None else spans.confidence
    listed = zip(spans.start.tolist(), spans.end.tolist(), classes, strict=True)
    by_document = defaultdict(list)
    for document, span, confidence in zip(
        spans.version.tolist(), listed, known.tolist(), strict=True
    ):
        by_document[document].append((span, confidence))
    return dict(by_document)


def _with_documents(block: Block, ids: list[str], rows: Ints, contents: list[Content]) -> Block:
    return replace(
        block,
        documents=ids,
        names=ids,
        rows=rows,
        contents=contents,
        version_document=np.arange(len(ids)),
        version_labeler=np.zeros(len(ids), np.int64),
        placement=Placement("placed"),
    )
