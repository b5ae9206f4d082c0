"""JSON records of tokens and their tags, as Hugging Face data sets have them.

They are rewritten as CoNLL-U Plus, so the same rules choose among their fields as among columns.
"""

import re
from typing import Any

import msgspec

from labelscore.errors import InputError, quote
from labelscore.models.fields import plain_name
from labelscore.sources.conll.fields import INNER_SPACE
from labelscore.sources.conll.ragged import BLANK
from labelscore.sources.json_text import decode, decode_records
from labelscore.sources.recognition import TOKEN_LISTS
from labelscore.sources.tags import parse_tag

_RECORD = msgspec.json.Decoder(dict[str, Any])
_SPACE = re.compile(r"\s")


def records_as_conll(data: bytes) -> str:
    """Write each record as a sentence, with columns for its tokens and its fields of tags."""
    try:
        records = [decode(_RECORD, raw) for raw in decode_records(data)]
    except msgspec.ValidationError as error:
        raise InputError(f'{error}. Give records with "tokens" and their tags.') from None
    first = next((record for record in records if _token_field(record)), {})
    if (tokens := _token_field(first)) is None:
        raise InputError('no record has "tokens". Give a list of them, and a list of their tags.')
    tags = [name for name, value in first.items() if name != tokens and _are_tags(value)]
    if not tags:
        raise InputError(
            'no field beside "tokens" holds tags such as B-PER. If the tags are numbers, write '
            "their names in their place. A Hugging Face data set has those in "
            'features["ner_tags"].feature.names.'
        )
    names = " ".join(_SPACE.sub("_", name) for name in tags)
    sentences = (
        _sentence(number, record, tokens, tags) for number, record in enumerate(records, 1)
    )
    return f"# global.columns = FORM {names}\n" + "\n\n".join(sentences)


def _token_field(record: dict[str, Any]) -> str | None:
    return next((name for name in record if plain_name(name) in TOKEN_LISTS and record[name]), None)


def _are_tags(found: object) -> bool:
    if not isinstance(found, list):
        return False
    return 2 * sum(isinstance(one, str) and bool(parse_tag(one)) for one in found) > len(found)


def _sentence(number: int, record: dict[str, Any], tokens: str, tags: list[str]) -> str:
    columns: list[list[str]] = []
    for name in (tokens, *tags):
        values = record.get(name)
        if not isinstance(values, list) or (columns and len(values) != len(columns[0])):
            raise InputError(
                f"record {number:,} has {quote(values)} for {quote(name)}. Give a list with one "
                "entry for each token."
            )
        columns.append([_SPACE.sub(INNER_SPACE, str(value)) or BLANK for value in values])
    return "\n".join(map(" ".join, zip(*columns, strict=True)))
