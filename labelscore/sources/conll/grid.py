"""A CoNLL file as a grid: a row for each token, without comments, headers and blank lines."""

import re
from collections import Counter
from functools import cached_property, lru_cache

import numpy as np

from labelscore.errors import InputError
from labelscore.labels.arrays import Ints, Mask
from labelscore.sources.conll.fields import INNER_SPACE, Fields
from labelscore.sources.conll.ragged import ends_in_letter_class, fit_line, split_line
from labelscore.sources.recognition import title_above_tokens
from labelscore.sources.tags import parse_tag

# How many lines, spread over the file, tell how it is laid out.
_SAMPLED_LINES = 1000
_OPENING_BYTES = 1 << 16
_DECLARED_COLUMNS = re.compile(r"\s*#\s*global\.columns\s*=(.*)")
_TOKEN_NAMES = ("form", "token", "tokens", "word", "words", "text")
_CONLL_U = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_NUMBER = re.compile(r"\d+([-.]\d+)?")


class Grid:
    """The tokens of a file, each with the same number of cells."""

    def __init__(self, utf8: bytes) -> None:
        if b"\r" in utf8:
            utf8 = utf8.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self._fields = fields = Fields(utf8)
        self._factorized: dict[int, tuple[list[str], Ints]] = {}
        marked, dashed = fields.lines_starting_with("#-")
        words = fields.texts(fields.firsts[dashed])
        self._section_lines = dashed[[word.upper() == "-DOCSTART-" for word in words] or []]
        is_token = fields.counts > 0
        is_token[marked] = is_token[self._section_lines] = False

        declared = _DECLARED_COLUMNS.match(opening_of(utf8))
        header = self._take_header(is_token, title_above_tokens(utf8).count(b"\n"))
        sample = _evenly_sampled(is_token.nonzero()[0] if is_token.any() else marked)
        self._sample = [fields.line(index) for index in sample.tolist()]
        self.width = _usual_width(self._sample)
        names = declared[1].split() if declared else header
        self.is_numbered = self._has_numbers()
        if self.is_numbered and self.width == len(_CONLL_U):
            names = names or list(_CONLL_U)
        # The columns' names, if the file has them.
        self.names = names if len(names) == self.width else []

        is_token[marked] = [self._is_token(fields.line(index)) for index in marked.tolist()]
        self._fit_ragged_lines(utf8, is_token)
        is_gap = self._fields.counts == 0
        is_gap[self._section_lines] = True
        # The line of each token, from 0.
        self.lines = self._without_word_groups((is_token & ~is_gap).nonzero()[0])
        if not len(self.lines):
            raise InputError("it holds no tokens. Give a token and its tag on each line.")
        # A sentence opens with the first token, and with the next one after each gap.
        opens = np.zeros(len(self.lines) + 1, np.bool_)
        opens[0] = opens[self.lines.searchsorted(is_gap.nonzero()[0])] = True
        self.opens_sentence: Mask = opens[:-1]

    @cached_property
    def word_column(self) -> int | None:
        """The column of words. None for a file of tags alone."""
        names = [name.lower() for name in self.names]
        named = next((names.index(name) for name in _TOKEN_NAMES if name in names), None)
        if self.width == 1 or (named is None and self._tags_are_last and self._starts_with_tags):
            return None
        return int(self.is_numbered or self._tags_are_first) if named is None else named

    def sample(self, column: int) -> list[str]:
        """Return cells from all over a column."""
        return self._fields.texts(_evenly_sampled(self._firsts) + column)

    def factorize(self, column: int) -> tuple[list[str], Ints]:
        """Return a column's distinct cells, and each token's index among them."""
        if column not in self._factorized:
            self._factorized[column] = self._fields.factorize(self._firsts + column, usual="O")
        return self._factorized[column]

    def words(self, column: int) -> tuple[str, Ints]:
        """Return a column as text with a sentence on each line, and each cell's bounds in it."""
        return self._fields.sentences(self._firsts + column, np.roll(self.opens_sentence, -1))

    def opens_document(self) -> Mask:
        """Mark the sentences that start a document. With no -DOCSTART- line, all of them do."""
        sections = self._section_lines.searchsorted(self.lines[self.opens_sentence])
        opens: Mask = (np.diff(sections, prepend=-1) > 0) | (sections[-1] == 0)
        return opens

    @cached_property
    def _firsts(self) -> Ints:
        """Each token's first field."""
        firsts: Ints = self._fields.firsts[self.lines]
        return firsts

    def _take_header(self, is_token: Mask, title_lines: int) -> list[str]:
        """Return the header's names if there is one, and unmark it and any title as tokens."""
        first = max(int(is_token.argmax()), title_lines)
        names = split_line(self._fields.line(first))
        has_word_column = any(name.lower() in _TOKEN_NAMES for name in names[:2])
        if not (is_token[first] and has_word_column) or any(map(parse_tag, names)):
            return []
        is_token[: first + 1] = False
        return names

    def _has_numbers(self) -> bool:
        """Whether the first column numbers the tokens."""
        firsts = [line.split(None, 1)[0] for line in self._sample if line.strip()]
        numbers = sum(bool(_NUMBER.fullmatch(first)) for first in firsts)
        return self.width > 2 and numbers > 0.9 * len(firsts)

    @cached_property
    def _tags_are_first(self) -> bool:
        """Whether each line is a tag and then its token, as in MIT's restaurant and movie sets."""
        return self.width == 2 and not self._tags_are_last and self._starts_with_tags

    @cached_property
    def _starts_with_tags(self) -> bool:
        firsts = self.sample(0)
        return "O" in firsts and all(map(parse_tag, firsts))

    @cached_property
    def _tags_are_last(self) -> bool:
        last = [fields[-1] for line in self._sample if (fields := split_line(line))]
        return 2 * sum(bool(parse_tag(field)) for field in last) > len(last)

    def _is_token(self, line: str) -> bool:
        """Whether a line that starts with # is that token's, and not a comment."""
        if self.is_numbered:
            return False
        fields = split_line(line)
        if "=" in fields[1:3]:
            return False
        if not self._tags_are_last:
            return len(fields) == self.width and any(map(parse_tag, fields[1:]))
        if len(fields) > self.width > 1:
            fields = fit_line(line, self.width)
        return parse_tag(fields[-1]) is not None

    def _fit_ragged_lines(self, utf8: bytes, is_token: Mask) -> None:
        """Rewrite the few lines that do not plainly have the usual number of fields."""
        fields = self._fields
        is_ragged = (fields.counts != self.width) | fields.mixed_separators()
        ragged = (is_token & is_ragged).nonzero()[0]
        if not len(ragged):
            return

        @lru_cache(maxsize=1 << 16)
        def rewritten(line: bytes) -> bytes:
            cells = fit_line(line.decode(), self.width)
            return " ".join(cell.replace(" ", INNER_SPACE) for cell in cells).encode()

        lines = utf8.split(b"\n")
        for index in ragged.tolist():
            try:
                lines[index] = rewritten(lines[index])
            except InputError as error:
                raise InputError(f"line {index + 1:,} {error}") from None
        self._fields = Fields(b"\n".join(lines))

    def _without_word_groups(self, lines: Ints) -> Ints:
        """CoNLL-U also has lines for contractions, as `1-2`, and for implied words, as `8.1`."""
        if self.names[:1] != ["ID"]:
            return lines
        numbers, codes = self._fields.factorize(self._fields.firsts[lines], usual="1")
        kept: Ints = lines[np.array([number.isdigit() for number in numbers])[codes]]
        return kept


def opening_of(utf8: bytes) -> str:
    """Decode enough of a text's start to hold its first line that is not blank."""
    return utf8[:_OPENING_BYTES].decode(errors="ignore")


def _evenly_sampled(values: Ints) -> Ints:
    """Sample at even steps. An odd step is less likely to coincide with the sentences' length."""
    return values[:: len(values) // _SAMPLED_LINES | 1]


def _usual_width(lines: list[str]) -> int:
    """Count the columns, preferring lines tagged O, since a class may have a space in it."""
    cells = [line.rstrip().split("\t") for line in lines]
    is_plain = all(all(row) and " " not in row[-1] for row in cells)
    if is_plain and len({*map(len, cells)}) == 1 and len(cells[0]) > 2:
        return len(cells[0])
    rows = [row for row in map(split_line, lines) if row]
    outside = [row for row in rows if row[-1] == "O"]
    widths = Counter(len(row) - ends_in_letter_class(row) for row in outside or rows)
    # A token may be missing, but a file with any is not one of tags alone.
    if len(widths) > 1:
        del widths[1]
    return min(widths, key=lambda width: (-widths[width], width), default=1)
