"""Ids that are themselves text, such as a `document` column of sentences, when no text is stored.

Such an id is replaced by its digest. Each id is judged by itself alone, so a source and predictions
that arrive apart still agree on it.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from labelscore.labels.block import Block
from labelscore.labels.joining.predictions import Predictions
from labelscore.labels.texts import Texts

_SHORT_LENGTH = 32
_SHORT_WORDS = 3
_DIGEST_LENGTH = 16

# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so a character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
_WORD_BREAK = re.compile(rf"[\s{_UNSPACED}]")
_FILE_ENDING = re.compile(
    r"\S\.(txt|[ct]sv|jsonl?|conllu?|pdf|docx?|xlsx?|html?|xml|md|png|jpe?g|wav|mp[34])$", re.I
)
_DIGEST = re.compile(rf"#[0-9a-f]{{{_DIGEST_LENGTH}}}")


def is_short(value: str) -> bool:
    """Whether a value is no longer than the name of a category."""
    return len(value) <= _SHORT_LENGTH and len(value.split()) <= _SHORT_WORDS


def kept_id(id_: str) -> str:
    """The id itself, or its digest if it may be text."""
    words = len(_WORD.findall(id_))
    is_numbered = words <= _SHORT_WORDS and is_short(id_) and any(map(str.isdigit, id_))
    if words < 2 or is_numbered or _FILE_ENDING.search(id_):
        return id_
    return f"#{hashlib.sha256(id_.encode(errors='replace')).hexdigest()[:_DIGEST_LENGTH]}"


def text_ids(block: Block) -> dict[str, str]:
    """The block's ids and names that may be text, each with its digest."""
    columns = (
        ids for ids in (block.names, *_id_columns(block)) if _WORD_BREAK.search(_joined(ids))
    )
    return {id_: kept for ids in columns for id_ in ids if (kept := kept_id(id_)) != id_}


def with_ids(block: Block, new: dict[str, str]) -> Block:
    """The block with some ids of its documents and rows replaced."""
    if not new:
        return block
    contents = [
        replace(content, row_ids=content.row_ids and [new.get(id_, id_) for id_ in content.row_ids])
        for content in block.contents
    ]
    return replace(
        block, documents=[new.get(id_, id_) for id_ in block.documents], contents=contents
    )


def has_digests(block: Block) -> bool:
    """Whether any of a block's ids has been replaced by its digest."""
    return any(_DIGEST.search(_joined(ids)) for ids in _id_columns(block))


def spelled_as_in(source: Callable[[], Iterable[Block]], predictions: Predictions) -> Predictions:
    """Turn the digests in predictions back into ids, wherever the source still has those."""
    if not has_digests(predictions.block):
        return predictions
    ids = {digest: id_ for block in source() for id_, digest in text_ids(block).items()}
    return Predictions(predictions.labeler, with_ids(predictions.block, ids))


def _id_columns(block: Block) -> Iterator[list[str] | Texts]:
    yield block.documents
    yield from (content.row_ids for content in block.contents if content.row_ids)


def _joined(ids: list[str] | Texts) -> str:
    """All the ids as one string, so that one search passes over a column of plain ones."""
    return str(ids.data, "utf-8") if isinstance(ids, Texts) else "".join(ids)
