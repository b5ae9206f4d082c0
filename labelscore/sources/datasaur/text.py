"""A document's text, and Datasaur's places in it as code points."""

from functools import cached_property
from itertools import accumulate, zip_longest
from typing import Any

import msgspec
from msgspec import Raw

from labelscore.errors import InputError, quote
from labelscore.labels.tokens import IMPLIED_START, Tokens
from labelscore.sources.datasaur.schema import (
    CharacterPosition,
    SchemaObject,
    SpanLabel,
    TextPosition,
    decode_part,
)
from labelscore.sources.short_fields import is_short

_IMPLIED_TOKENS = 2_000_000


class _Cell(SchemaObject):
    content: str | None = None
    tokens: list[str] | None = None
    metadata: Any = None


_ROWS = msgspec.json.Decoder(list[list[_Cell]] | None)
_NO_CELL = _Cell()


class Rows:
    """A file's `rows`. Spans lie in the first column."""

    def __init__(self, raw: Raw) -> None:
        self.raw = raw
        cells = decode_part(_ROWS, raw, "rows")
        self.cells = cells or []

    def texts(self) -> list[str | None]:
        """Join each row's cells into one text."""
        return [" | ".join([cell.content or "" for cell in row]) for row in self.cells]

    def has_same_text(self, other: "Rows") -> bool:
        """Whether the two differ in no more than their cells' metadata."""
        ours, theirs = (
            [[(cell.content, cell.tokens) for cell in row] for row in rows.cells]
            for rows in (self, other)
        )
        return ours == theirs

    def metadata(self) -> dict[str, list[Any]]:
        """Collect the rows' metadata: the short columns, and the cells' own keys and values.

        An export is not known to name its columns, so they go by number.
        """
        columns = [
            [cell.content or "" for cell in column]
            for column in zip_longest(*self.cells, fillvalue=_NO_CELL)
        ]
        text = max(columns, key=lambda column: sum(map(len, column)), default=None)
        fields: dict[str, list[Any]] = {
            f"column {number}": column
            for number, column in enumerate(columns, 1)
            if column is not text and all(map(is_short, column))
        }
        for index, row in enumerate(self.cells):
            for key, value in (pair for cell in row if cell.metadata for pair in _pairs(cell)):
                if key not in fields:
                    fields[key] = [None] * len(self.cells)
                fields[key][index] = value
        return fields

    @cached_property
    def text(self) -> "TokenizedText | None":
        """The text, with a line for each row. None if the file has no tokens."""
        cells = [row[0] if row else _NO_CELL for row in self.cells]
        if not any(cell.tokens for cell in cells):
            return None
        lines, per_row, offset = [], [], 0
        starts: list[int] = []
        ends: list[int] = []
        for cell in cells:
            line, tokens, before = cell.content or "", cell.tokens or (), len(starts)
            if not _find_tokens(tokens, line, offset, starts, ends):
                # Some tokenizers change the text.
                del starts[before:], ends[before:]
                _find_tokens(tokens, line := " ".join(tokens), offset, starts, ends)
            lines.append(line)
            per_row.append(len(tokens))
            offset += len(line) + 1
        return TokenizedText("\n".join(lines), Tokens(per_row, starts, ends))


def _pairs(cell: _Cell) -> list[tuple[str, Any]]:
    notes = cell.metadata if isinstance(cell.metadata, list) else []
    pairs = ((note.get("key"), note.get("value")) for note in notes if isinstance(note, dict))
    return [(key, value) for key, value in pairs if isinstance(key, str) and is_short(value)]


def _find_tokens(
    tokens: list[str] | tuple[()], line: str, offset: int, starts: list[int], ends: list[int]
) -> bool:
    at = 0
    for token in tokens:
        if (at := line.find(token, at)) < 0:
            return False
        starts.append(offset + at)
        at += len(token)
        ends.append(offset + at)
    return True


class TokenizedText:
    """A text with its tokens, by which Datasaur gives positions."""

    def __init__(self, content: str | None, tokens: Tokens) -> None:
        self.content = content
        self.tokens = tokens
        self._firsts = [0, *accumulate(tokens.per_row)]

    def locate(self, position: TextPosition) -> tuple[int, int]:
        """Convert a span's position to code points, with the end excluded."""
        start, last = self._offset(position.start), self._offset(position.end)
        if last < start:
            raise InputError("a span ends before it starts. Correct its textPosition.")
        return start, last + 1

    def _offset(self, place: CharacterPosition) -> int:
        per_row, row = self.tokens.per_row, place.row
        if place.column or row >= len(per_row) or place.token_index >= per_row[row]:
            raise InputError(
                f"a span lies at row {row}, column {place.column}, token {place.token_index}, "
                "and there is no such token. Each is counted from 0."
            )
        token = self._firsts[row] + place.token_index
        start, end = self.tokens.starts[token], self.tokens.ends[token]
        if start + place.char_index < end:
            return start + place.char_index
        written = (self.content or "")[start:end]
        # JavaScript counts an emoji as two characters.
        if place.char_index < len(written.encode("utf-16-le")) // 2:
            return end - 1
        raise InputError(
            f"a span has the charIndex {place.char_index} in the token {quote(written)} of row "
            f"{row}. It is counted from 0 inside the token, and the end is included."
        )


def implied_text(spans: list[SpanLabel]) -> TokenizedText:
    """Invent tokens for a file that has no rows, enough of them to hold its spans."""
    places = [end for span in spans for end in (span.text_position.start, span.text_position.end)]
    counts: dict[int, int] = {}
    for place in places:
        counts[place.row] = max(counts.get(place.row, 0), place.token_index + 1)
    rows, width = max(counts) + 1, max(place.char_index for place in places) + 1
    tokens = sum(counts.values())
    if rows + tokens > _IMPLIED_TOKENS or tokens * width >= IMPLIED_START // 2:
        raise InputError(
            'its spans lie too far into the text to be placed without "rows". Add them.'
        )
    starts = range(IMPLIED_START, IMPLIED_START + tokens * width, width)
    per_row = [counts.get(row, 0) for row in range(rows)]
    return TokenizedText(None, Tokens(per_row, list(starts), [start + width for start in starts]))
