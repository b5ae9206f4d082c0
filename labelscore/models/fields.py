"""The field names of a JSON object, as people type them."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from labelscore.errors import quote


# A wide table asks about each of its columns many times.
@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """`Label Sets` and `label-sets` are both `label_sets`."""
    return name.strip().lower().replace("-", "_").replace(" ", "_")


def known_fields(found: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """Keep the known fields, in any letter case.

    A user's own fields are dropped. One that looks like a misspelling of a field that is
    absent is a ValueError, since dropping it would change the scores without a word.
    """
    fields: dict[str, Any] = {}
    others = []
    for name, value in found.items():
        plain = plain_name(name)
        if plain in fields:
            raise ValueError(f"the field {quote(plain)} is given twice; remove one")
        if plain in known:
            fields[plain] = value
        else:
            others.append(name)
    absent = [name for name in known if name not in fields]
    for name in others:
        if nearest := get_close_matches(plain_name(name)[:40], absent, n=1, cutoff=0.75):
            raise ValueError(f"unknown field {quote(name)}; did you mean {quote(nearest[0])}?")
    return fields
