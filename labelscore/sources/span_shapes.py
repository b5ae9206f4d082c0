"""Spans in the shapes that tools and models give them: tuples, objects and quoted text."""

import math
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.labels.joining.placement import Quote, QuotingVersion
from labelscore.labels.joining.quotes import find_misplaced, locate_quotes
from labelscore.labels.names import whole_number
from labelscore.labels.warnings import Warnings
from labelscore.models.documents import Span
from labelscore.models.header import as_text
from labelscore.sources.tags import parse_tag

# The usual keys in order of preference, without letter case and underscores.
_START = ("startchar", "charstart", "startoffset", "beginoffset", "start", "begin", "startindex")
_END = ("endchar", "charend", "endoffset", "end", "stop", "endindex")
_CLASS = ("label", "labels", "entitygroup", "entitytype", "type", "tag", "class", "category")
_TEXT = ("text", "word", "quote", "span", "mention", "entitytext", "entity", "name")
_CONFIDENCE = ("confidence", "score", "probability", "prob")

_SHAPES = (
    'Give [start, end, class], {"start": 0, "end": 4, "label": "PER"} or '
    '{"text": "Tove", "label": "PER"}.'
)


class _Mention(NamedTuple):
    """One span as it was given. With no positions, its text is a quote."""

    start: Any
    end: Any
    label: Any
    text: Any = None
    confidence: float | None = None
    # Set for one token of a transformers pipeline that was run with no aggregation.
    token: int | None = None


def read_spans(
    by_label_set: Mapping[str, Any],
    text: str | None,
    warnings: Warnings,
    *,
    predicted: bool = False,
) -> QuotingVersion:
    """Read one labeler's version of one text, from a list of spans for each label set.

    A span is `[start, end, class]` with an optional confidence, `[class, start, end]`,
    `[quote, class]`, or an object under the usual keys. Quotes are sought in `text`. With no
    text they are an error, unless they are `predicted`: those wait for the project's text.
    """
    version = QuotingVersion()
    for key, found in by_label_set.items():
        mentions = list(_merge_tokens(_mentions(found)))
        placed = [one for one in mentions if one.start is not None or one.end is not None]
        version.spans[key] = spans = list(map(_span, placed))
        unplaced = [_quote(one) for one in mentions if one.start is None and one.end is None]
        quotes = unplaced + [
            Quote(one.text, str(span[2]), position=span[:2])
            for one, span in zip(placed, spans, strict=True)
            if isinstance(one.text, str)
        ]
        confidences = [one.confidence for one in placed]
        if text is not None:
            if moves := find_misplaced(quotes, text, spans, warnings):
                version.moves[key] = moves
            for span, confidence in locate_quotes(quotes, text, spans[:], warnings):
                spans.append(span)
                confidences.append(confidence)
        elif quotes and predicted:
            version.quotes[key] = quotes
        elif unplaced:
            raise InputError(
                f"the span {quote(unplaced[0].text)} has no positions, and there is no text to "
                "find it in. Give the text, or the span's start and end."
            )
        if any(confidence is not None for confidence in confidences):
            version.span_confidence[key] = confidences
    return version


def is_span(found: object) -> bool:
    """Whether this has the shape of one span, so that a list of them can be told from answers."""
    if isinstance(found, Mapping):
        return any(one.start is not None or one.text is not None for one in _from_object(found))
    if not isinstance(found, list | tuple):
        return False
    if len(found) == 2:
        return all(isinstance(part, str) for part in found)
    if len(found) not in (3, 4):
        return False
    return all(_is_number(part) for part in found[:2]) or all(map(_is_number, found[1:3]))


def as_confidence(found: Any) -> float | None:
    """Read a finite number, also one written as text. Anything else gives None."""
    try:
        number = float(found)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) and not isinstance(found, bool) else None


def _mentions(found: Any) -> Iterator[_Mention]:
    if found is None:
        return
    if isinstance(found, str | bytes | Mapping) or not isinstance(found, Iterable):
        raise InputError(f"expected a list of spans and found {quote(found)}. {_SHAPES}")
    for one in found:
        mentions = _from_object(one) if isinstance(one, Mapping) else _from_tuple(one)
        if not mentions:
            raise InputError(f"{quote(one)} is not a span. {_SHAPES}")
        yield from mentions


def _from_tuple(found: Any) -> list[_Mention]:
    parts = list(found) if isinstance(found, Iterable) and not isinstance(found, str) else []
    if len(parts) == 2 and all(isinstance(part, str) for part in parts):
        return [_Mention(None, None, parts[1], parts[0])]
    if len(parts) not in (3, 4):
        return []
    confidence = as_confidence(parts[3]) if len(parts) == 4 else None
    if _is_number(parts[0]):
        return [_Mention(parts[0], parts[1], parts[2], None, confidence)]
    if len(parts) == 4 and confidence is None:
        # This is spaCy's usual order: text, start, end and class.
        return [_Mention(parts[1], parts[2], parts[3])]
    return [_Mention(parts[1], parts[2], parts[0], None, confidence)]


def _from_object(found: Mapping[Any, Any]) -> list[_Mention]:
    """Read a span's fields. Label Studio lists several classes, and each is a mention."""
    if isinstance(value := found.get("value"), Mapping):
        found = {"score": found.get("score"), **value}
    fields = {str(key).lower().replace("_", ""): one for key, one in found.items()}

    def first(keys: tuple[str, ...]) -> Any:
        return next((fields[key] for key in keys if fields.get(key) is not None), None)

    labels, token = first(_CLASS), None
    if labels is None:
        labels, token = fields.pop("entity", None), fields.get("index")
    if labels is None:
        return []
    start, end, text = first(_START), first(_END), first(_TEXT)
    confidence = as_confidence(first(_CONFIDENCE))
    return [
        _Mention(start, end, label, text, confidence, token if isinstance(token, int) else None)
        for label in (labels if isinstance(labels, list | tuple) else [labels])
    ]


def _merge_tokens(mentions: Iterable[_Mention]) -> Iterator[_Mention]:
    """Join a pipeline's tagged tokens into spans, each with its tokens' mean confidence."""
    run: list[_Mention] = []
    is_open = False
    for mention in mentions:
        tag = parse_tag(str(mention.label)) if mention.token is not None else None
        if tag is None or mention.token is None:
            yield mention
            continue
        if mention.start is None:
            raise InputError(
                f"the token {quote(mention.text)} has no positions. Run the pipeline with a fast "
                'tokenizer, or with aggregation_strategy="simple".'
            )
        follows = bool(run) and (run[-1].token, run[-1].label) == (mention.token - 1, tag.name)
        is_word_piece = str(mention.text).startswith("##")
        if run and not (follows and (is_word_piece or (is_open and tag.prefix in "IE"))):
            yield _merged(run)
            run = []
        if tag.name:
            run.append(mention._replace(label=tag.name))
        is_open = tag.prefix in "BI"
    if run:
        yield _merged(run)


def _merged(tokens: list[_Mention]) -> _Mention:
    known = [token.confidence for token in tokens if token.confidence is not None]
    confidence = sum(known) / len(known) if known else None
    return _Mention(tokens[0].start, tokens[-1].end, tokens[0].label, None, confidence)


def _span(mention: _Mention) -> Span:
    return _position(mention.start), _position(mention.end), _label(mention)


def _quote(mention: _Mention) -> Quote:
    if not isinstance(text := as_text(mention.text), str) or not text.strip():
        raise InputError(
            f"a span of the class {quote(mention.label)} has no positions and no text. {_SHAPES}"
        )
    return Quote(text.strip(), _label(mention), mention.confidence)


def _label(mention: _Mention) -> str:
    label = mention.label
    if not isinstance(label, str | Real) or not str(label).strip():
        raise InputError(f"a span has {quote(label)} for its class. Give it a class.")
    return str(as_text(label))


def _position(found: object) -> int:
    text = whole_number(str(found).strip())
    if not (text.isascii() and text.isdigit()) or len(text) > 10 or int(text) > limits.POSITION:
        raise InputError(
            f"a span has {quote(found)} for a position. Give its start and its end as whole "
            f"numbers from 0 to {limits.POSITION:,}."
        )
    return int(text)


def _is_number(found: object) -> bool:
    return as_confidence(found) is not None
