"""Parsing one file of WebAnno TSV 3: its text, and the spans of each feature of its span layers.

    #FORMAT=WebAnno TSV 3.3
    #T_SP=webanno.custom.Entity|value

    #Text=Ada Lovelace left
    1-1<tab>0-3<tab>Ada<tab>PER[1]
    1-2<tab>4-12<tab>Lovelace<tab>PER[1]
    1-3<tab>13-17<tab>left<tab>_

The format is described in an appendix of INCEpTION's user guide.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from labelscore.errors import InputError, quote
from labelscore.labels.warnings import Warnings
from labelscore.models.documents import Span
from labelscore.sources.annotator_files import EMPTY_SPAN
from labelscore.sources.other_tools import AS_WEBANNO

# The class of a span whose feature was left unset.
NO_VALUE = "(no value)"

_FORMAT = re.compile(r"\s*#FORMAT=WebAnno TSV 3\b")
_LAYER = re.compile(r"#T_(SP|CH|RL)=(.+)")
_TOKEN = re.compile(r"\d+-\d+(?:\.\d+)?\t(\d{1,10})-(\d{1,10})\t([^\t]*)\t?(.*)", re.DOTALL)
# One of a cell's stacked annotations: its value, and the id that it has on all its tokens.
_ANNOTATION = re.compile(r"((?:[^\\|]|\\.|\\$)+?)(?:\[(\d+)\])?(?:\||$)")
_ESCAPE = re.compile(r"\\([\\\[\]|_;*tnrfb\x00-\x1f]|->)")
_CONTROL_CHARACTERS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
# Text between sentences is not in the file, and is filled with at most this much white space.
_LONGEST_GAP = 1000


class Feature(NamedTuple):
    """One column of a span layer. A layer without features has one column, with no name."""

    # The layer's full name, such as `webanno.custom.Entity`.
    layer: str
    name: str

    @property
    def id(self) -> str:
        """Its name as a label set, such as `Entity.value`."""
        return ".".join(filter(None, [_short_name(self.layer), self.name]))


class TsvFile(NamedTuple):
    """One annotator's work on one document. Positions count characters."""

    text: str
    spans: dict[Feature, list[Span]]
    # The names of the relation layers, chain layers and links, which have no spans to score.
    others: list[str]


class _Token(NamedTuple):
    """A token or a part of one. Its offsets count UTF-16 units from the document's start."""

    line: int
    # How many whole tokens the file has up to here. A part has the number of its token.
    number: int
    start: int
    end: int
    word: str
    cells: list[str]


class _SpanCollector:
    """Builds one feature's spans from its cells, in the order of the lines."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        # For each value and id, the index of its span and the number of its latest token.
        self._latest: dict[tuple[str, str], tuple[int, int]] = {}

    def add(self, token: _Token, cell: str, start: int, end: int) -> None:
        """Add a cell's annotations. One whose id was on the token before is extended."""
        for value, id_ in _ANNOTATION.findall(cell) if cell != "_" else ():
            label = NO_VALUE if value == "*" else _unescaped(value).strip() or NO_VALUE
            index, latest = self._latest.get((value, id_), (0, -2))
            # Scripts that write this format may use an id again, later in the file.
            if id_ and token.number - latest <= 1:
                self.spans[index] = (self.spans[index][0], end, label)
            else:
                index = len(self.spans)
                self.spans.append((start, end, label))
            self._latest[value, id_] = index, token.number


def parse_tsv(content: str, warnings: Warnings) -> TsvFile:
    """Parse a file's text."""
    if not _FORMAT.match(content):
        raise InputError(f"it does not start with #FORMAT=WebAnno TSV 3. {AS_WEBANNO}")
    # A text may hold the other characters at which `splitlines` cuts.
    lines = re.split(r"\r\n?|\n", content)
    columns, width, others = _read_header(lines)
    pieces: list[str] = []
    length = last_end = 0
    found = {feature: _SpanCollector() for feature in columns}
    for sentence, tokens in _sentences(lines, width):
        gap = tokens[0].start - last_end
        if gap and pieces:
            pieces.append("\n".ljust(min(gap, _LONGEST_GAP)))
        else:
            pieces.append(" " * min(max(gap, 0), _LONGEST_GAP))
        start = length + len(pieces[-1])
        for token, first, after in _annotated(sentence, tokens):
            for feature, column in columns.items():
                found[feature].add(token, token.cells[column], start + first, start + after)
        pieces.append(sentence)
        length = start + len(sentence)
        last_end = tokens[0].start + len(_characters_by_unit(sentence)) - 1
    spans = {
        feature: [span for span in own.spans if span[0] < span[1]] for feature, own in found.items()
    }
    empty = {feature.layer: len(own.spans) - len(spans[feature]) for feature, own in found.items()}
    warnings.decide(EMPTY_SPAN, sum(empty.values()))
    return TsvFile("".join(pieces), spans, others)


def _read_header(lines: list[str]) -> tuple[dict[Feature, int], int, list[str]]:
    """Find each feature's column, the number of columns, and the names of what is no feature."""
    columns, width, others = {}, 0, []
    for found in filter(None, map(_LAYER.match, lines)):
        layer, *names = found[2].strip().split("|")
        for before, name in zip(["", *names], names or [""], strict=False):
            if found[1] != "SP":
                others.append(_short_name(layer))
            elif name.startswith("ROLE_"):
                others.append(f"links of {_short_name(layer)}")
            # The column after a link's role holds the link's target.
            elif not before.startswith("ROLE_"):
                columns[Feature(layer, name)] = width
            width += 1
    return columns, width, others


def _sentences(lines: list[str], width: int) -> Iterator[tuple[str, list[_Token]]]:
    """Give each sentence's text with its tokens."""
    texts: list[str] = []
    tokens: list[_Token] = []
    count = 0
    for number, line in enumerate([*lines, "#Text="], 1):
        if line.startswith("#Text="):
            if tokens:
                # Anything after the last token would push later sentences off their offsets.
                length = max(token.end for token in tokens) - tokens[0].start
                yield _unescaped("\n".join(texts))[:length].rstrip("\t "), tokens
                texts, tokens = [], []
            texts.append(line.removeprefix("#Text="))
        elif line.strip() and not line.startswith("#"):
            found = _TOKEN.match(line)
            cells = found[4].rstrip("\t ").split("\t") if found else []
            if not found or (width and (len(cells) != width or "" in cells)):
                raise InputError(
                    f"line {number:,} is {quote(line)}. Expected a token's number, offsets and "
                    f"text, and the header's {width} columns, with tabs between. {AS_WEBANNO}"
                )
            count += "." not in line.partition("\t")[0]
            tokens.append(_Token(number, count, int(found[1]), int(found[2]), found[3], cells))


def _annotated(sentence: str, tokens: list[_Token]) -> Iterator[tuple[_Token, int, int]]:
    """Give each token that has an annotation, and the last, with its place in the sentence."""
    characters = _characters_by_unit(sentence)
    for token in tokens:
        # The last token is checked too, since a text of the wrong length shifts later sentences.
        if set(token.cells) <= {"_", ""} and token is not tokens[-1]:
            continue
        written = [offset - tokens[0].start for offset in (token.start, token.end)]
        recounted = [characters[min(max(unit, 0), len(characters) - 1)] for unit in written]
        # Scripts that write this format often count characters, and not UTF-16 units.
        for start, end in (recounted, written):
            if start >= 0 and sentence[start:end] in (token.word, _unescaped(token.word)):
                yield token, start, end
                break
        else:
            raise InputError(
                f"line {token.line:,} puts {quote(token.word)} at {token.start}-{token.end}, but "
                f"its #Text= has {quote(sentence[slice(*recounted)])} there. Correct the offsets."
            )


def _characters_by_unit(sentence: str) -> list[int] | range:
    """For each offset in UTF-16 units, give the same offset in characters."""
    if sentence.isascii():
        return range(len(sentence) + 1)
    widths = (1 + (ord(character) > 0xFFFF) for character in sentence)
    return [at for at, width in enumerate(widths) for _ in range(width)] + [len(sentence)]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _CONTROL_CHARACTERS.get(found[1], found[1]), text)


def _short_name(layer: str) -> str:
    return layer.rpartition(".")[2]
