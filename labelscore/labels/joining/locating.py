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
from labelscore.labels.block import EMPTY, FIRST_VALUE, NOT_GIVEN, Answers, Block, Content, Spans
from labelscore.labels.build import build_block
from labelscore.labels.document import Document
from labelscore.labels.joining.lookup import (
    NOT_FOUND,
    Column,
    Lookup,
    end_to_end,
    plain_text,
    row_texts,
)
from labelscore.labels.joining.placement import Placement, Quote, Quotes, locate_quotes
from labelscore.labels.texts import Texts
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.documents import Span, Version

UNKNOWN_TEXT = WarningKind(
    "unknown_predictions", "Texts that {examples} predicted and the project does not have: {count}."
)

_NO_TEXT = "If LABELSCORE_STORE_TEXT is false, no text is kept to look in."


class _Target(NamedTuple):
    """A document or a sentence of the project, which one predicted document may be about."""

    document: str
    text: str | None
    # Where it starts in its document's text.
    offset: int = 0


def place(labeler: str, own: Block, blocks: list[Block]) -> Block:
    """The same predictions under the project's ids. `blocks` is the whole project, in order."""
    placement = own.placement or Placement()
    if placement.quotes is None:
        raise InputError(f"they quote spans and give no positions. {_NO_TEXT}")
    warnings = Warnings()
    warnings.update(own.warnings)
    if placement.by != "id" and not own.spans:
        if placement.by == "order":
            found = _in_order(int(own.rows.sum()), sum(int(b.rows.sum()) for b in blocks), "rows")
        else:
            texts = end_to_end([row_texts(block) for block in blocks])
            found = _by_text(labeler, row_texts(own), texts, warnings)
        return replace(_place_rows(own, blocks, found), warnings=warnings)

    targets = [
        _Target(id_, content.text)
        for block in blocks
        for id_, content in zip(block.documents, block.contents, strict=True)
    ]
    if placement.by == "id":
        texts_by_id = {target.document: target.text for target in targets}
        # A document that the project lacks is kept, to be counted as unknown in the join.
        targets = [_Target(id_, texts_by_id.get(id_, "")) for id_ in own.documents]
        found = np.arange(len(targets))
    elif placement.by == "order":
        unit = "documents"
        if len(own.documents) != len(targets) and (sentences := list(_sentences(blocks))):
            targets, unit = sentences, "sentences"
        found = _in_order(len(own.documents), len(targets), unit)
    else:
        own_texts = [content.text or "" for content in own.contents]
        if not any("\n" in text for text in own_texts):
            targets = list(_sentences(blocks)) or targets
        found = _by_text(labeler, own_texts, [one.text or "" for one in targets], warnings)
    return _place_documents(own, targets, found, placement.quotes, warnings)


def _in_order(outputs: int, items: int, unit: str) -> Ints:
    if outputs != items:
        raise InputError(
            f"they have no ids, so they join in order, but there are {outputs:,} of them and the "
            f"project has {items:,} {unit}. Give one for each, or give each its id."
        )
    return np.arange(items)


def _by_text(labeler: str, own: Column, texts: Column, warnings: Warnings) -> Ints:
    """For each text of the project, the index of its prediction."""
    if not any(own) or not any(texts):
        raise InputError(
            f"they are to be joined by text, and {'the project has' if any(own) else 'they have'} "
            f"none. Give it, in a table with --text-column, or drop --join text. {_NO_TEXT}"
        )
    found = Lookup(own).find(texts)
    # Where the texts pair off exactly, as they mostly do, none has to be looked at alone.
    pair_off = NOT_FOUND not in found and (np.bincount(found, minlength=len(own)) == 1).all()
    if not (pair_off and _has_no_blank(texts)):
        found = _in_turn(list(map(plain_text, own)), list(map(plain_text, texts)))
    used = np.count_nonzero(np.bincount(found[found != NOT_FOUND]))
    if not used:
        raise InputError("none of their texts is in the project. Give the same texts in both.")
    warnings.add(UNKNOWN_TEXT, len(own) - int(used), examples=[labeler])
    return found


def _has_no_blank(texts: Column) -> bool:
    return bool(np.diff(texts.ends, prepend=0).all()) if isinstance(texts, Texts) else all(texts)


def _in_turn(own: list[str], texts: list[str]) -> Ints:
    """A text that repeats takes its predictions in turn, and the last once they are used up."""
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


def _sentences(blocks: list[Block]) -> Iterator[_Target]:
    """The sentences of a CoNLL project. Other projects have none."""
    for block in blocks:
        for id_, content in zip(block.documents, block.contents, strict=True):
            if not (content.tokens and content.tokens.sentences):
                return
            tokens, firsts = content.tokens, [0, *accumulate(content.tokens.per_row)]
            for first, length in zip(firsts, tokens.per_row, strict=False):
                start, end = tokens.starts[first], tokens.ends[first + length - 1]
                yield _Target(id_, content.text and content.text[start:end], start)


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
        texts: list[str | None] = list(own_texts)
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


def answers_at(answers: Answers, rows: Ints, otherwise: int = NOT_GIVEN) -> Answers:
    """The answers of these rows. A row that is `NOT_FOUND` gets the code `otherwise`."""
    # The index of `NOT_FOUND` picks the last value, which is the one appended here.
    confidence = None if answers.confidence is None else np.append(answers.confidence, np.nan)[rows]
    return replace(answers, codes=np.append(answers.codes, otherwise)[rows], confidence=confidence)


def _place_documents(
    own: Block, targets: list[_Target], found: Ints, quotes: dict[int, Quotes], warnings: Warnings
) -> Block:
    """The project's documents that have predictions. `found` has an index for each target."""
    given = {key: _spans_by_document(spans) for key, spans in own.spans.items()}
    documents: dict[str, Document] = {}
    firsts = []
    for target, index in zip(targets, found.tolist(), strict=True):
        if index == NOT_FOUND:
            continue
        if target.document not in documents:
            documents[target.document] = Document(target.document, Version())
            firsts.append(index)
        version = documents[target.document].reviewer or Version()
        for key, by_document in given.items():
            spans = by_document.get(index, [])
            if quoted := quotes.get(index, {}).get(key):
                spans = spans + _locate(quoted, target, [span for span, _ in spans], warnings)
            for (start, end, label), confidence in spans:
                moved = start + target.offset, end + target.offset, label
                version.spans.setdefault(key, []).append(moved)
                version.span_confidence.setdefault(key, []).append(confidence)
    placed = build_block(documents.values(), warnings).spans
    for spans_of_set in placed.values():
        if spans_of_set.confidence is not None and np.isnan(spans_of_set.confidence).all():
            spans_of_set.confidence = None
    taken = ints(firsts)
    rows = ranges(starts_of(own.rows)[taken], own.rows[taken])
    answers = {key: answers_at(one, rows, EMPTY) for key, one in own.answers.items()}
    is_by_sentence = len(documents) < np.count_nonzero(found != NOT_FOUND)
    contents = [
        Content() if is_by_sentence else Content(own.contents[index].text) for index in firsts
    ]
    block = replace(own, answers=answers, spans=placed, warnings=warnings)
    return _with_documents(block, list(documents), own.rows[taken], contents)


def _locate(
    quoted: list[Quote], target: _Target, taken: list[Span], warnings: Warnings
) -> list[tuple[Span, float | None]]:
    if target.text:
        return list(locate_quotes(quoted, target.text, taken, warnings))
    if target.text is None and any(one.position is None for one in quoted):
        raise InputError(
            f"they quote spans of document {quote(target.document)}, and the project does not "
            "have its text. Add the text to the project, or give the spans' positions."
        )
    return []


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
        placement=None,
    )
