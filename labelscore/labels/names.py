"""Finding a thing by its id or name, as people and models type them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property

from labelscore.errors import InputError, quote, suggest

BOOLEAN_AS_NUMBER = {"true": "1", "false": "0"}
# Each folded spelling of a yes or a no, with the other one.
OTHER_BOOLEAN_SPELLING = BOOLEAN_AS_NUMBER | {
    digit: word for word, digit in BOOLEAN_AS_NUMBER.items()
}

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")


def whole_number(text: str) -> str:
    """Drop a fraction that is all zeros: `1.0` becomes `1`, and `1.10` stays as it is."""
    return number[1] if "." in text and (number := _WHOLE_NUMBER.fullmatch(text)) else text


def fold(text: str) -> str:
    """Normalise a text for comparison: its letter case, Unicode form, outer space and `.0`."""
    return whole_number(unicodedata.normalize("NFKC", text).strip().casefold())


class Names:
    """Looks things up by id or name. An exact id wins, and otherwise texts are compared folded."""

    def __init__(self, kind: str, ids: list[str], *names: Iterable[str | None]) -> None:
        self.kind = kind
        self.ids = ids
        self._names: list[Sequence[str | None]] = [ids, *(list(some) for some in names)]

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {id_: index for index, id_ in enumerate(self.ids)}

    @cached_property
    def _folded(self) -> dict[str, set[int]]:
        folded: dict[str, set[int]] = {}
        for names in self._names:
            for index, name in enumerate(names):
                if name is not None:
                    folded.setdefault(fold(name), set()).add(index)
        return folded

    def find(self, value: str) -> int | None:
        """The index of the one that fits, if any. Several that fit are an error."""
        if (index := self._exact.get(value)) is not None:
            return index
        fitting = sorted(self._folded.get(fold(value), ()))
        if len(fitting) > 1:
            first, second = map(self._describe, fitting[:2])
            raise InputError(
                f"{quote(value)} fits more than one {self.kind}: {first} and {second}. "
                "Give the id instead."
            )
        return fitting[0] if fitting else None

    def require(self, value: str) -> int:
        """The index of the one that fits. If none does, the error suggests the nearest."""
        if (index := self.find(value)) is not None:
            return index
        known = (name for names in self._names[:2] for name in names if name)
        raise InputError(f"Unknown {self.kind} {quote(value)}. {suggest(value, known)}")

    def _describe(self, index: int) -> str:
        id_ = self.ids[index]
        name = next((names[index] for names in self._names[1:] if names[index]), id_)
        return quote(id_) if name == id_ else f"{quote(name)} (id {quote(id_)})"


def by_number(name: str) -> list[str | int]:
    """A key that sorts names as people count, so that `week10` comes after `week2`."""
    return [
        int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]{1,18})", name))
    ]
