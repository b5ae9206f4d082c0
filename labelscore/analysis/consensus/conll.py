"""The final spans as CoNLL: a token on each line, with a column of IOB2 tags for each label set."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from labelscore.analysis.consensus.decided import Outcome
from labelscore.analysis.consensus.final_labels import FinalLabels
from labelscore.analysis.consensus.spans import FinalSpans
from labelscore.errors import InputError, quote
from labelscore.labels.block import Content
from labelscore.report.data import DataFile
from labelscore.report.wording import counted

# Marks stay with their letters, since many scripts write vowels with them.
_TOKEN = re.compile(r"[^\s!-/:-@\[-^`{-~\u2010-\u2027\u3001\u3002]+|\S")
_SPACE = re.compile(r"\s")
_BREAK = re.compile(r"[\t\r\n]")
_NOT_GIVEN = "_"
_OTHER_FORMATS = "JSON Lines, Parquet, CSV and xlsx give every span with its position."


class _Span(NamedTuple):
    start: int
    end: int
    label: str


class _Token(NamedTuple):
    start: int
    end: int
    opens_sentence: bool


def write_conll(final: FinalLabels, *, flatten: bool) -> DataFile:
    """Write the documents that have final spans. With `flatten`, the longest of overlaps stays.

    Raises:
        InputError: There is no label set, spans overlap, or there are neither words nor tokens.
    """
    if not final.spans:
        raise InputError(
            "CoNLL holds spans, and no label set is selected. Write CSV, xlsx, Parquet or JSON "
            "Lines."
        )
    columns, contents = final.items.columns("document"), final.items.contents
    by_label_set = [_by_document(spans) for spans in final.spans.values()]
    documents, dropped, unlabelled = [], 0, 0
    for at in columns.selected.tolist():
        given, id_ = [spans[at] for spans in by_label_set], columns.id[at].as_py()
        if all(spans is None for spans in given):
            unlabelled += 1
            continue
        flat = [spans and _longest(spans) for spans in given]
        dropped += sum(map(len, filter(None, given))) - sum(map(len, filter(None, flat)))
        if dropped and not flatten:
            raise InputError(
                f"Spans nest or overlap in document {quote(id_)}, and a column of tags cannot hold "
                f"that. {_OTHER_FORMATS} Or keep the longest of them with `--flatten`."
            )
        documents.append(_sentences(id_, contents[at], flat))

    has_words = any(contents[at].text for at in columns.selected.tolist())
    names = [_SPACE.sub("_", id_) for id_ in final.spans]
    header = f"# global.columns = {' '.join(['FORM', *names])}\n" if names[1:] else ""
    opening = "\t".join(["-DOCSTART-", *["O"] * len(names)]) + "\n\n"
    opening *= any(len(sentences) != 1 for sentences in documents)
    text = header + "".join(opening + "".join(sentences) for sentences in documents)
    notes = {
        f"Left out {counted(dropped, 'span')} that a longer one overlaps.": dropped,
        f"Left out {counted(unlabelled, 'document')} with no final label.": unlabelled,
        f"No text is stored, so each word is written as {_NOT_GIVEN}.": not has_words,
        "CoNLL has no place for the questions' answers.": len(final.labels) > len(names),
    }
    return DataFile(text.encode(errors="replace"), [note for note in notes if notes[note]])


def _by_document(spans: FinalSpans) -> list[list[_Span] | None]:
    """List each document's spans, or None if it has no final label."""
    names = [_BREAK.sub(" ", name) for name in spans.names]
    labels = (names[code] for code in spans.classes.tolist())
    listed = list(map(_Span, spans.start.tolist(), spans.end.tolist(), labels))
    bounds = pairwise(spans.document.searchsorted(np.arange(len(spans.outcome) + 1)).tolist())
    has_label = (spans.outcome <= Outcome.CONSENSUS).tolist()
    return [listed[a:b] if has else None for (a, b), has in zip(bounds, has_label, strict=True)]


def _longest(spans: list[_Span]) -> list[_Span]:
    """Keep the spans that no longer one overlaps. Of equally long ones, the first stays."""
    if all(one.end <= other.start for one, other in pairwise(spans)):
        return spans
    kept: list[_Span] = []
    for span in sorted(spans, key=lambda one: one.start - one.end):
        at = bisect_left(kept, span)
        if all(
            one.end <= span.start or span.end <= one.start for one in kept[at and at - 1 : at + 1]
        ):
            kept.insert(at, span)
    return kept


def _sentences(id_: str, content: Content, columns: list[list[_Span] | None]) -> list[str]:
    """Write one document. A sentence never ends inside a span."""
    if not (content.text or content.tokens) and (any(columns) or content.text is None):
        raise InputError(
            f"CoNLL needs words, and document {quote(id_)} has neither a stored text nor tokens. "
            f"{_OTHER_FORMATS}"
        )
    edges = sorted({edge for spans in columns for span in spans or () for edge in span[:2]})
    tokens = list(_cut_at(_tokens(content), edges))
    tagged = [_tags(id_, tokens, spans) for spans in columns]
    sentences: list[list[str]] = []
    for token, *tags in zip(tokens, *tagged, strict=True):
        if not sentences or (token.opens_sentence and not any(tag[0] == "I" for tag in tags)):
            sentences.append([])
        word = _BREAK.sub(" ", (content.text or "")[token.start : token.end]) or _NOT_GIVEN
        sentences[-1].append("\t".join([word, *tags]) + "\n")
    return ["".join(lines) + "\n" for lines in sentences]


def _tokens(content: Content) -> Iterator[_Token]:
    """Give the source's own tokens, or else words and marks, with a sentence for each line."""
    if own := content.tokens:
        firsts = {0, *accumulate(own.per_row)}
        for at, (start, end) in enumerate(zip(own.starts, own.ends, strict=True)):
            yield _Token(start, end, at in firsts)
        return
    text, before = content.text or "", 0
    for found in _TOKEN.finditer(text):
        yield _Token(found.start(), found.end(), "\n" in text[before : found.start()])
        before = found.end()


def _cut_at(tokens: Iterator[_Token], edges: list[int]) -> Iterator[_Token]:
    """Divide a token wherever a span starts or ends inside it."""
    for token in tokens:
        inside = edges[bisect_left(edges, token.start + 1) : bisect_left(edges, token.end)]
        for start, end in pairwise([token.start, *inside, token.end]):
            yield _Token(start, end, token.opens_sentence and start == token.start)


def _tags(id_: str, tokens: list[_Token], spans: list[_Span] | None) -> list[str]:
    tags = [_NOT_GIVEN if spans is None else "O"] * len(tokens)
    starts = [token.start for token in tokens]
    for span in spans or ():
        first, after = bisect_left(starts, span.start), bisect_left(starts, span.end)
        if first == after:
            raise InputError(
                f"The span at {span.start}-{span.end} of document {quote(id_)} covers no token, so "
                f"CoNLL cannot hold it. {_OTHER_FORMATS}"
            )
        tags[first:after] = [f"B-{span.label}", *[f"I-{span.label}"] * (after - first - 1)]
    return tags
