"""Telling a file's format from its first bytes and its name."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from labelscore.errors import InputError
from labelscore.models.fields import plain_name
from labelscore.models.options import Format

# A model's outputs are a format of predictions only, so no option names it.
Recognised = Format | Literal["outputs"]

# How many records of a JSON file are searched for a field that tells its format.
RECORDS_SEARCHED = 20
# What records call a sentence's list of tokens.
TOKEN_LISTS = {"tokens", "words"}

_HEAD_BYTES = 1 << 20
_LINES_SEARCHED = 50
_SUFFIXES: dict[str, Format] = {
    ".zip": "datasaur",
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "native"),
    **dict.fromkeys([".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"], "table"),
    **dict.fromkeys([".conll", ".conllu", ".conllup", ".iob", ".iob2", ".bio", ".bioes"], "conll"),
}
_TABLE_MAGIC = (b"PAR1", b"ARROW1")
_COMPRESSED_MAGIC = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh91AY")

_ENDS_WITH_TAG = re.compile(rb"(^|[ \t])(O|[BIESLU]-\S+)\s*$|\t[BIESLU]-[^\t]+$", re.IGNORECASE)
_HOLDS_TAG = re.compile(rb"[ \t=](O|[BIESLU]-\S+|\S+-[BIES])([ \t|]|$)|^(O|[BI]-\S+)\t\S+$")
_CONLL_U_LINE = re.compile(rb"\d+(\t[^\t]+){9}$")
_CONLL_HEADER = re.compile(rb"\s*(token|word|form)s? *\t( *NE[-_ ].*|[^\t]+)$", re.IGNORECASE)
_TOKEN_HEADER = re.compile(rb"(token|word|form)s?\t(?!.*\b(reviewer|id)\b)", re.IGNORECASE)

_JSON_START = re.compile(
    rb'\{\s*["}]|\[\s*(["\[\]{]|-?\d[^\n]*[,\]]|-?[\d.]+\s*\]|null|true|false)'
)
_JSON_SCALAR = re.compile(rb'(".*"|-?[\d.]+|null|true|false)\s*\n')
_BRACKET_TOKEN = re.compile(rb"[\[{]([ \t]+\S+){0,3}[ \t]+(O|[BIES]-\w+)[ \t\r]*\n")
_JSON_TOKEN = re.compile(rb'"((?:[^"\\]|\\.)*+)"(?:\s*:\s*(?=(.)))?|[\[\]{}]', re.DOTALL)
_DATASAUR = re.compile(rb'\{\s*"(version"\s*:\s*"?\d+"?\s*,\s*")?data"\s*:\s*\{')
# With their usual misspellings, which the native reader then names.
_NATIVE_OBJECTS = re.compile(r"answers?|spans?|labell?ers?|reviewers?")
_NATIVE_LISTS = {"documents", "questions", "label_sets"}
_NATIVE_CONTENT = {"id", "name", "rows", "text"}
_LABEL_STUDIO_LISTS = {"annotations", "completions", "predictions"}
_PRODIGY = {"_input_hash", "_task_hash", "_annotator_id", "_session_id", "_view_id"}
_CLASSIFIER_OUTPUT = {"label", "score", "confidence", "sequence", "labels", "scores"}
# A field beside the tokens whose list starts with a tag, or one of numbers that is named for tags.
_TAG_LIST = re.compile(
    rb'(?<!"tokens)(?<!"words)"\s*:\s*\[\s*"(O|[BIESU]-[^"]+)"|"(ner_)?tags"\s*:\s*\[\s*\d',
    re.IGNORECASE,
)
# A line that is one answer: not JSON, with no id before it and no separator of a table.
_LONE_ANSWER = re.compile(rb"(?![\[{]|\d+ )[^,;|\t]*")


def recognise(path: Path, otherwise: Format = "table", *, by_people: bool = False) -> Recognised:
    """The format of a file or folder: from its first bytes where they tell, else from its name.

    Columns of tags under a header may be CoNLL or a table. `by_people` says that the user speaks
    of a reviewer or of labelers, as only a table has them.
    """
    if path.is_dir():
        return "datasaur"
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    suffix = path.suffix.lower()
    named = _SUFFIXES.get(suffix)
    if head.startswith(b"PK\x03\x04"):
        start = head[: 1 << 16]
        is_workbook = b"[Content_Types].xml" in start or b"xl/work" in start
        return "table" if named == "table" or is_workbook else "datasaur"
    if head.startswith(_COMPRESSED_MAGIC):
        raise InputError("it is compressed. Unpack it, and give the file that it holds.")
    if head.startswith(_TABLE_MAGIC):
        return "table"
    # Only ASCII marks are sought, and they look the same in any encoding once these are gone.
    head = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    is_json = bool(_JSON_START.match(head)) and not _BRACKET_TOKEN.match(head)
    if not is_json and _is_conll(head, is_named_table=named == "table", by_people=by_people):
        return "conll"
    if named and named != "native":
        return named
    is_lines = suffix in (".jsonl", ".ndjson")
    if is_json:
        return recognise_json(head, is_lines=is_lines)
    if is_lines and _JSON_SCALAR.match(head):
        return "outputs"
    return "native" if head.startswith((b"[", b"{")) else named or otherwise


def has_lone_answers(path: Path) -> bool:
    """Whether this is a text file with one answer on each line, and so no table."""
    if path.suffix.lower() != ".txt":
        return False
    with path.open("rb") as file:
        lines = file.read(1 << 16).splitlines()[:_LINES_SEARCHED]
    return bool(lines) and all(map(_LONE_ANSWER.fullmatch, lines))


def recognise_json(head: bytes, *, is_lines: bool = False) -> Recognised:
    """The format of JSON or JSON Lines, from the fields of its first records."""
    if _DATASAUR.match(head):
        return "datasaur"
    is_list = head.startswith(b"[")
    if is_list and head[1:].lstrip()[:1] not in (b"{", b"]"):
        return "outputs"
    names, lists, records = set(), set(), 0
    for records, name, opening in _record_fields(head):  # noqa: B007
        names.add(name)
        if opening == b"[":
            lists.add(name)
        if "answer" in names and names & _PRODIGY:
            return "prodigy"
        if format_ := _marked_format(name, opening, head, is_list=is_list):
            return format_
    is_one_object = not (is_list or is_lines or records > 1)
    return _likely_format(names, lists, head) or ("native" if is_one_object else "table")


def _likely_format(names: set[str], lists: set[str], head: bytes) -> Recognised | None:
    """The format that records' fields suggest. `lists` are the fields that hold one.

    A native file may have any of these among fields of its own, so they are asked last.
    """
    if names & _PRODIGY:
        return "prodigy"
    # This is Datasaur's JSON Advanced, and its reader says how to export again.
    is_advanced = "labelerinfo" in names or ("sentences" in lists and b'"content"' in head)
    if is_advanced and not head.startswith(b"["):
        return "datasaur"
    if lists & TOKEN_LISTS and "spans" not in lists and _TAG_LIST.search(head):
        return "conll"
    if names <= _NATIVE_CONTENT:
        return "native"
    is_tagger_output = {"entity_group", "word"} <= names or {"entity", "word", "index"} <= names
    return "outputs" if is_tagger_output or names <= _CLASSIFIER_OUTPUT else None


def _marked_format(name: str, opening: bytes, head: bytes, *, is_list: bool) -> Format | None:
    """The format that one field settles, by its name and the first byte of its value."""
    if opening == b"{" and _NATIVE_OBJECTS.fullmatch(name):
        return "native"
    if is_list:
        has_results = name in _LABEL_STUDIO_LISTS and opening == b"[" and b'"result"' in head
        is_task = has_results or (name, opening) == ("data", b"{") or name == "annotation_id"
        return "label-studio" if is_task else None
    if opening == b"[" and name in _NATIVE_LISTS:
        return "native"
    return "label-studio" if name in ("label_config", "total_annotations") else None


def _record_fields(head: bytes) -> Iterator[tuple[int, str, bytes]]:
    """For each field of the first records: the record's number, its name, its value's first byte.

    The head may end anywhere, so it cannot be given to a parser.
    """
    record_depth = 2 if head.startswith(b"[") else 1
    depth = records = 0
    for token in _JSON_TOKEN.finditer(head):
        if token[1] is None:
            depth += 1 if token[0] in b"[{" else -1
            records += token[0] == b"{" and depth == record_depth
            if records > RECORDS_SEARCHED:
                return
        elif token[2] and depth == record_depth:
            yield records, plain_name(token[1].decode(errors="replace")), token[2]


def _is_conll(head: bytes, *, is_named_table: bool, by_people: bool) -> bool:
    if head.startswith(b"# global.columns"):
        return True
    filled = (line.rstrip() for line in head[: 1 << 16].splitlines() if line.strip())
    lines = list(islice((line for line in filled if line[:1] != b"#"), _LINES_SEARCHED))
    tagged = [
        bool(
            _ENDS_WITH_TAG.search(line[-200:])
            or _HOLDS_TAG.search(line[:200])
            or (_CONLL_U_LINE.match(line) and b"\t_" in line)
        )
        for line in lines
    ]
    if sum(tagged) * 2 <= len(tagged):
        return False
    # A table's answers may be tags, but its header is not.
    if tagged[0] or _CONLL_HEADER.match(lines[0]):
        return True
    if _TOKEN_HEADER.match(lines[0]) and not by_people:
        return True
    return not is_named_table and bool(_ENDS_WITH_TAG.search(lines[1][-200:]))
