"""Telling a file's format from its first bytes and its name."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Literal

from labelscore.errors import InputError
from labelscore.models.fields import plain_name
from labelscore.options import Format
from labelscore.sources import other_tools
from labelscore.sources.members import Member, iter_members
from labelscore.sources.text import ascii_view

# No option names the last three. Two are formats of predictions only, and "versions" is a folder
# or zip with a file for each labeler.
Recognised = Format | Literal["outputs", "openai-batch", "versions"]

# How many records of a JSON file are searched for a field that tells its format.
RECORDS_SEARCHED = 20
# What records call a sentence's list of tokens.
TOKEN_LISTS = {"tokens", "words"}

# How much of a file tells its format.
HEAD_BYTES = 1 << 20
_LINES_SEARCHED = 50
_SUFFIXES: dict[str, Format] = {
    ".ann": "brat",
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "native"),
    **dict.fromkeys([".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"], "table"),
    **dict.fromkeys([".conll", ".conllu", ".conllup", ".iob", ".iob2", ".bio", ".bioes"], "conll"),
}
_TABLE_MAGIC = (b"PAR1", b"ARROW1", b"PK\x03\x04")
_COMPRESSED_MAGIC = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"BZh91AY")

_ENDS_WITH_TAG = re.compile(rb"(^|[ \t])(O|[BIESLU]-\S+)\s*$|\t[BIESLU]-[^\t]+$", re.IGNORECASE)
_HOLDS_TAG = re.compile(rb"[ \t=](O|[BIESLU]-\S+|\S+-[BIES])([ \t|]|$)|^(O|[BI]-\S+)\t\S+$")
_CONLL_U_LINE = re.compile(rb"\d+(\t[^\t]+){9}$")
_CONLL_HEADER = re.compile(rb"\s*(token|word|form)s? *\t( *NE[-_ ].*|[^\t]+)$", re.IGNORECASE)
_TOKEN_HEADER = re.compile(rb" *(token|word|form)s? *\t(?!.*\b(reviewer|id)\b)", re.IGNORECASE)
_TITLE = re.compile(
    rb"(?:[^\t\r\n]*+[\t ]*+(?>\r\n?|\n)){1,10}(?= *(?:token|word|form)s? *\t)", re.IGNORECASE
)

_JSON_START = re.compile(
    rb'\{\s*["}]|\[\s*(["\[\]{]|-?\d[^\n]*[,\]]|-?[\d.]+\s*\]|null|true|false)'
)
_JSON_SCALAR = re.compile(rb'(".*"|-?[\d.]+|null|true|false)\s*\n')
_BRACKET_TOKEN = re.compile(rb"[\[{]([ \t]+\S+){0,3}[ \t]+(O|[BIES]-\w+)[ \t\r]*\n")
_JSON_TOKEN = re.compile(rb'"((?:[^"\\]|\\.)*+)"(?:\s*:\s*(?=(.)))?|[\[\]{}]', re.DOTALL)
_DATASAUR = re.compile(rb'\{\s*"(version"\s*:\s*"?[\d.]+"?\s*,\s*")?data"\s*:\s*\{')
_DATASAUR_FOLDER = re.compile(r"(^|/)((REVIEW|DOCUMENT-[^/]+)/|project-data\.json$)")
_DATASAUR_FILE = re.compile(rb"/(REVIEW|DOCUMENT-[^/]{1,255})/[^/]{1,255}\.json")
_INCEPTION_FILE = re.compile(
    r"(^|/)(exportedproject\w*\.json|CURATION_USER\.\w+|INITIAL_CAS\.\w+)$"
)
# With their usual misspellings, which the native reader then names.
_NATIVE_OBJECTS = re.compile(r"answers?|spans?|labell?ers?|reviewers?")
_NATIVE_LISTS = {"documents", "questions", "label_sets"}
_NATIVE_CONTENT = {"id", "name", "rows", "text"}
_LABEL_STUDIO_LISTS = {"annotations", "completions", "predictions"}
_PRODIGY = {"_input_hash", "_task_hash", "_annotator_id", "_session_id", "_view_id"}
_BATCH_REPLY = re.compile(
    rb'"response"\s*:\s*\{[^{}]*"(status_code|body)"|"error"\s*:\s*\{\s*"code"'
)
_CLASSIFIER_OUTPUT = {"label", "score", "confidence", "sequence", "labels", "scores"}
# A field beside the tokens whose list starts with a tag, or one of numbers that is named for tags.
_TAG_LIST = re.compile(
    rb'(?<!"tokens)(?<!"words)"\s*:\s*\[\s*"(O|[BIESU]-[^"]+)"|"(ner_)?tags"\s*:\s*\[\s*\d',
    re.IGNORECASE,
)
# A line that is one answer: not JSON, with no id before it and no separator of a table.
_LONE_ANSWER = re.compile(rb"(?![\[{]|\d+ )[^,;|\t]*")


def recognise(
    path: Path, otherwise: Format = "table", *, by_people: bool = False, columns: Sequence[str] = ()
) -> Recognised:
    """Tell the format of a file or folder from its first bytes, or else from its name.

    Args:
        path: The file or folder.
        otherwise: The format of a file that shows none.
        by_people: Whether the options speak of a reviewer or of labelers. Columns of tags under
            a header may be CoNLL or a table, and only a table has those.
        columns: The columns that the options name as a labeler's. Another tool's records are
            read as a table if they have one of them.

    Raises:
        InputError: It is another tool's format. The message says which it seems to be.
    """
    head = b""
    if not path.is_dir():
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
    if is_folder_or_zip(path):
        # The names of its first files spare listing a large export twice.
        return "datasaur" if _DATASAUR_FILE.search(head) else _recognise_members(path, columns)
    if head.startswith(_COMPRESSED_MAGIC):
        raise InputError("it is compressed. Unpack it, and give the file that it holds.")
    return _recognise_file(head, path.suffix.lower(), otherwise, columns, by_people=by_people)


def is_folder_or_zip(path: Path) -> bool:
    """Whether this holds other files. A workbook is a zip too, but counts as one file."""
    if path.is_dir():
        return True
    with path.open("rb") as file:
        head, suffix = file.read(1 << 16), path.suffix.lower()
    is_workbook = b"[Content_Types].xml" in head or b"xl/work" in head
    is_zip = head.startswith(b"PK\x03\x04") or suffix == ".zip"
    return is_zip and not is_workbook and _SUFFIXES.get(suffix) != "table"


def holds_labels(member: Member) -> bool:
    """Whether a file of a folder is named like a file of labels, and is no hidden or lock file."""
    return names_labels(member.parts[-1])


def names_labels(name: str) -> bool:
    """As `holds_labels`, given a file's name."""
    return PurePosixPath(name).suffix.lower() in _SUFFIXES and not name.startswith((".", "~$"))


def is_webanno(head: bytes) -> bool:
    """Whether a file that starts with these bytes is WebAnno TSV."""
    return ascii_view(head).startswith(b"#FORMAT=WebAnno TSV")


def _recognise_members(path: Path, columns: Sequence[str]) -> Recognised:
    """Tell the format of a folder or zip from its files' names, and from one file of each kind."""
    paths, by_suffix = [], dict[str, Member]()
    for member in iter_members(path):
        paths.append("/".join(member.parts))
        if member.suffix == ".json" and _DATASAUR_FOLDER.search(paths[-1]):
            return "datasaur"
        if holds_labels(member):
            by_suffix.setdefault(member.suffix, member)
    if any(map(_INCEPTION_FILE.search, paths)):
        return "webanno"
    if ".ann" in by_suffix:
        return "brat"
    if ".tsv" in by_suffix and is_webanno(by_suffix[".tsv"].load(HEAD_BYTES)):
        return "webanno"
    other_tools.refuse_by_members(paths)
    formats = {
        _recognise_file(member.load(HEAD_BYTES), suffix, "table", columns, by_people=True)
        for suffix, member in by_suffix.items()
    }
    # Datasaur's reader says how to export again, if its folders hold another kind of file.
    if "datasaur" in formats or any(map(_DATASAUR_FOLDER.search, paths)):
        return "datasaur"
    if formats in ({"table"}, {"openai-batch"}):
        return formats.pop()
    if formats and formats <= {"conll", "native", "label-studio", "prodigy"}:
        return "versions"
    raise other_tools.unread_folder(paths)


def _recognise_file(
    head: bytes, suffix: str, otherwise: Format, columns: Sequence[str], *, by_people: bool
) -> Recognised:
    named = _SUFFIXES.get(suffix)
    if head.startswith(_TABLE_MAGIC):
        return "table"
    if named == "brat" or is_webanno(head):
        return "brat" if named == "brat" else "webanno"
    head = ascii_view(head)
    is_json = bool(_JSON_START.match(head)) and not _BRACKET_TOKEN.match(head)
    if not is_json and _is_conll(head, is_named_table=named == "table", by_people=by_people):
        return "conll"
    other_tools.refuse_by_start(head)
    if named and named != "native":
        return named
    is_lines = suffix in (".jsonl", ".ndjson")
    if is_json:
        return recognise_json(head, is_lines=is_lines, columns=columns)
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


def recognise_json(
    head: bytes, *, is_lines: bool = False, columns: Sequence[str] = ()
) -> Recognised:
    """Tell the format of JSON or JSON Lines, from the fields of its first records."""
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
    if "custom_id" in names and (names >= {"method", "body"} or _BATCH_REPLY.search(head)):
        return "openai-batch"
    if names.isdisjoint(map(plain_name, columns)):
        other_tools.refuse_by_fields(names)
    is_one_object = not (is_list or is_lines or records > 1)
    return _likely_format(names, lists, head) or ("native" if is_one_object else "table")


def _likely_format(names: set[str], lists: set[str], head: bytes) -> Recognised | None:
    """Guess the format from the names of records' fields. `lists` are those that hold a list.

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
    """Tell the format from one field's name and its value's first byte, if these settle it."""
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
    """Yield the record's number, the name and the value's first byte of each early field.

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


def title_above_tokens(head: bytes) -> bytes:
    """The lines of one cell or none above a header of tab-separated tokens, if there are any."""
    return title[0] if (title := _TITLE.match(head)) else b""


def _is_conll(head: bytes, *, is_named_table: bool, by_people: bool) -> bool:
    if head.startswith(b"# global.columns"):
        return True
    head = head[len(title_above_tokens(head)) : 1 << 16]
    filled = (line.rstrip() for line in head.splitlines() if line.strip())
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
