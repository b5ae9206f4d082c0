"""CoNLL: a token on each line with its tag last, and a blank line after each sentence."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from pathlib import Path

from labelscore.errors import InputError, quote
from labelscore.labels.document import ONLY, Document
from labelscore.labels.names import fold
from labelscore.labels.tokens import Sentences, Tokens
from labelscore.labels.warnings import WarningKind, Warnings
from labelscore.models.documents import Span, Version
from labelscore.models.header import Header, LabelSet
from labelscore.models.options import Options
from labelscore.sources.source import Source, divide
from labelscore.sources.tags import Tag, TaggedSpan, parse_tag, tagged_spans
from labelscore.sources.text import read_text

LABEL_SET = "entities"

STRAY_TAG = WarningKind(
    "stray_tag", "Spans that open with I- or E- in place of B-, as IOB1 allows: {count}."
)

TWO_TAG_COLUMNS = WarningKind(
    "two_tag_columns",
    "The ground truth was read from the last column, but the one before it has tags too, such as "
    "{examples}. If that is the ground truth, cut off the last column.",
)

_TOKEN_BYTES = 16
# After a tab a class may have several words, as in `B-creative work`, of which none is a tag.
_SPACED_TAG = re.compile(r"\t([BIELSU]-\S+( (?![BIELSU]-|O$)\S+)+)$")


@dataclass
class _Sentence:
    line: int
    # How many -DOCSTART- lines come before it.
    section: int
    words: list[str] = field(default_factory=list)
    tags: list[Tag] = field(default_factory=list)
    # The last column but one, where that is not the token's.
    before_tags: list[str] = field(default_factory=list)
    spans: list[TaggedSpan] = field(default_factory=list)


def open_project(path: Path, options: Options) -> Source:
    if options.reviewer:
        raise InputError("a CoNLL file holds the reviewer's tags alone. Drop the reviewer option.")
    warnings = Warnings()
    sentences = _read(path, options, warnings)
    _warn_of_two_columns(sentences, warnings)
    documents = _documents(sentences, LABEL_SET)
    blocks = divide([_TOKEN_BYTES * len(d.tokens.starts) for d in documents if d.tokens])
    return Source(
        path.name,
        Header(label_sets=[LabelSet(id=LABEL_SET)]),
        len(blocks),
        lambda index, _: (documents[place] for place in blocks[index]),
        warnings,
    )


def read_predictions(path: Path, options: Options, warnings: Warnings) -> list[Document]:
    return _documents(_read(path, options, warnings), ONLY)


def _read(path: Path, options: Options, warnings: Warnings) -> list[_Sentence]:
    sentences = list(_sentences(read_text(path, options.encoding, warnings)))
    if not sentences:
        raise InputError("it holds no tokens. Give a token and its tag on each line.")
    for sentence in sentences:
        sentence.spans.extend(tagged_spans(sentence.tags))
    spans = [span for sentence in sentences for span in sentence.spans]
    opened_by_begin = [span for span in spans if not span.stray]
    if not opened_by_begin or any(span.plain_begin for span in opened_by_begin):
        warnings.add(STRAY_TAG, len(spans) - len(opened_by_begin))
    return sentences


def _warn_of_two_columns(sentences: list[_Sentence], warnings: Warnings) -> None:
    """As conlleval's input and GermEval have. CoNLL-2003's chunk tags are of other classes."""
    classes = {fold(span.name) for sentence in sentences for span in sentence.spans}
    alike = [
        text
        for text in {text for sentence in sentences for text in sentence.before_tags}
        if "-" in text and (tag := parse_tag(text)) and (tag.folded in classes or not classes)
    ]
    warnings.add(TWO_TAG_COLUMNS, bool(alike), examples=alike)


def _documents(sentences: list[_Sentence], label_set: str) -> list[Document]:
    groups = [[sentence] for sentence in sentences]
    if sentences[-1].section:
        groups = [list(group) for _, group in groupby(sentences, lambda one: one.section)]
    firsts = accumulate(map(len, groups), initial=0)
    return [
        _document(str(number), group, label_set, first, len(sentences))
        for number, (group, first) in enumerate(zip(groups, firsts, strict=False), 1)
    ]


def _sentences(text: str) -> Iterator[_Sentence]:
    section, sentence, has_words = 0, None, False
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        fields = _fields(line.rstrip())
        if fields and fields[0].upper() != "-DOCSTART-":
            if (tag := _tag(fields, number)) is not None:
                # A line that starts with white space has that for its token.
                if has_words and len(fields) == 1 and not line[0].isspace():
                    raise InputError(
                        f"line {number:,} has only {quote(fields[0])}. Give a token and its tag."
                    )
                has_words = has_words or len(fields) > 1
                sentence = sentence or _Sentence(number, section)
                numbered = len(fields) > 2 and fields[0] == str(len(sentence.words) + 1)
                sentence.words.append(fields[numbered] if len(fields) > 1 else "_")
                sentence.tags.append(tag)
                if len(fields) > 2 + numbered:
                    sentence.before_tags.append(fields[-2])
            continue
        if sentence:
            yield sentence
        section, sentence = section + bool(fields), None
    if sentence:
        yield sentence


def _fields(line: str) -> list[str]:
    if " " in line and "\t" in line and (spaced := _SPACED_TAG.search(line)):
        return [*_fields(line[: spaced.start()]), spaced[1]]
    # Not str.split(), to which a token such as a no-break space is a separator.
    return [field for field in line.replace("\t", " ").split(" ") if field]


def _tag(fields: list[str], line: int) -> Tag | None:
    """None for a comment."""
    tag = parse_tag(fields[-1])
    if fields[0].startswith("#") and (tag is None or "=" in fields[1:3]):
        return None
    if tag is None:
        raise InputError(
            f"line {line:,} ends with {quote(fields[-1])}, which is not a tag. End each line "
            "with O, or with a prefix and a class, as in B-PER."
        )
    return tag


def _document(
    id_: str, sentences: list[_Sentence], label_set: str, first: int, total: int
) -> Document:
    lengths = [len(word) for sentence in sentences for word in sentence.words]
    *starts, _ = accumulate((length + 1 for length in lengths), initial=0)
    ends = [start + length for start, length in zip(starts, lengths, strict=True)]
    per_row = [len(sentence.words) for sentence in sentences]
    spans: list[Span] = [
        (starts[offset + span.first], ends[offset + span.last], span.name)
        for sentence, offset in zip(sentences, accumulate(per_row, initial=0), strict=False)
        for span in sentence.spans
    ]
    place = Sentences(first, total, [sentence.line for sentence in sentences])
    return Document(
        id_,
        reviewer=Version(spans={label_set: spans}),
        text="\n".join(" ".join(sentence.words) for sentence in sentences),
        tokens=Tokens(per_row, starts, ends, place),
    )
