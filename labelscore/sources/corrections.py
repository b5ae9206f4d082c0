"""Reading corrections: a table with an `id` and an answer, or a mapping from ids to answers.

The files of errors, suspects and samples are such tables. A blank answer is no decision.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from labelscore import limits
from labelscore.errors import InputError, errors_within, quote, quote_some
from labelscore.formulas import unguarded
from labelscore.labels.names import fold, whole_number
from labelscore.labels.warnings import Warnings
from labelscore.models.contract import explain
from labelscore.models.corrections import EMPTY_ANSWER, Correction, Line, Lines, numbered
from labelscore.models.fields import plain_name
from labelscore.models.options import Options
from labelscore.sources.fetch import Fetch, fetch
from labelscore.sources.table.formats.files import read_grids
from labelscore.sources.table.grid import Grid, width
from labelscore.sources.table.heading import Heading
from labelscore.sources.table.table import Table, read_table

_IN_MEMORY = "the corrections"
# The names that each column may have, the surest first. A workbook has titles in place of keys.
_NAMES = {
    "id": ("id",),
    "document": ("document_id", "document"),
    "question": (
        *("matrix_id", "question_or_label_set_id", "question", "label_set"),
        *("matrix", "question_or_label_set"),
    ),
    "start": ("start",),
    "end": ("end",),
    "truth_start": ("truth_start", "reviewer's_start"),
    "truth_end": ("truth_end", "reviewer's_end"),
    "truth_edges": ("truth_edges", "reviewer's_edges"),
    "place": ("place",),
    "correction": ("correction",),
    "truth": ("truth", "reviewer's_label"),
    "truth_id": ("truth_id", "reviewer's_label_id"),
    "labelers": ("predicted", "labeler's_label", "suggested", "labelers'_label"),
}
_ANSWER_NAMES = ("reviewer", "answer", "label", "gold", "truth", "ground_truth")
_FOR_A_QUESTION = re.compile(r"(?:reviewer|correction)[ _:./-]+(.+)", re.IGNORECASE)
_POSITIONS = ("start", "end", "truth_start", "truth_end")
_EDGES = re.compile(r'at (\d+)-(\d+)(?: "(.*)")?')
_EMPTY = (EMPTY_ANSWER, "(no span)")
# A spreadsheet takes such an id for a number or a date, and saves it in another form.
_ALTERED_ON_SAVING = re.compile(r"(?![1-9][0-9]{0,10}$)[0-9][0-9eE+.,:/ -]*")


def load_corrections(given: object, options: Options, fetcher: Fetch = fetch) -> Lines:
    """Read corrections from a path, an address, a table in memory, a list or a mapping.

    Raises:
        InputError: They are not in one of these forms. Their items and classes are checked later.
    """
    if isinstance(given, str | os.PathLike):
        with fetcher(os.fspath(given)) as fetched, errors_within(fetched.name):
            return _read(fetched.name, fetched.path, options)
    with errors_within(_IN_MEMORY):
        lines = listed_corrections(given)
        return _read(_IN_MEMORY, given, options) if lines is None else Lines(_IN_MEMORY, lines)


def listed_corrections(given: Any) -> list[Line] | None:
    """Read answers by id, in a mapping or a Series, or a list of `Correction`. Else give None."""
    if hasattr(given, "iloc") and not hasattr(given, "columns"):
        given = given.dropna().to_dict()
    # A mapping whose `id` is a column is a table.
    if isinstance(given, Mapping) and isinstance(given.get("id", ""), str):
        lines = (_of_entry(*entry) for entry in given.items())
        return [line for line in lines if line.correction.answer != ""]
    if isinstance(given, list | tuple) and all(isinstance(one, Correction) for one in given):
        return numbered(given)
    return None


def _of_entry(id_: Any, answer: Any) -> Line:
    """An entry of a mapping. NumPy's scalars stand for their values."""
    id_, answer = (one.tolist() if hasattr(one, "tolist") else one for one in (id_, answer))
    where = f"the entry {quote(id_)}"
    return Line(where, _checked(where, id=id_, answer=None if answer in _EMPTY else answer))


def _checked(where: str, **fields: Any) -> Correction:
    try:
        return Correction(**fields)
    except ValidationError as error:
        raise InputError(f"{where}: {explain(error)}.") from None


def _read(name: str, data: object, options: Options) -> Lines:
    warnings, plain = Warnings(), Options(encoding=options.encoding)
    sheets = [_Sheet(one, plain) for one in _headings(read_grids(data, plain, warnings), options)]
    lines: list[Line] = []
    for sheet in sheets:
        for line in sheet.lines():
            lines.append(line)
            if len(lines) > limits.CORRECTIONS:
                raise InputError(
                    f"it has more than the limit of {limits.CORRECTIONS:,} corrections. Give so "
                    "much ground truth with --truth."
                )
    shows_truth = any("truth" in sheet.columns for sheet in sheets)
    return Lines(name, lines, shows_truth, all(sheet.is_review for sheet in sheets))


def _headings(grids: list[Grid], options: Options) -> list[Heading]:
    """Find the header of the file, or of each sheet that has one. It is the row with `id`."""
    ids = {"id", plain_name(options.id_column or "id")}
    found = []
    for grid in grids:
        for line, cells in grid.head:
            names = [cell.strip() for cell in cells]
            named = sorted((one for one in names if plain_name(one) in ids), key=_is_not_id)
            if named and width(names) > 1:
                found.append(Heading(grid, line, names, {"id": named[0]}))
                break
    if not found:
        first = max((grid.head[0].cells for grid in grids if grid.head), key=width, default=[])
        raise InputError(
            f"it has no column 'id' beside a column of answers; found "
            f"{quote_some(first) or 'no rows'}. Give it a first line such as id,answer."
        )
    # The grids of a text file are that file under each separator.
    return found if found[0].grid.sheet else [max(found, key=lambda one: width(one.names))]


def _is_not_id(name: str) -> bool:
    return plain_name(name) != "id"


class _Sheet:
    """One table of corrections, with the part that each of its columns plays."""

    def __init__(self, heading: Heading, options: Options) -> None:
        self._heading, self._options = heading, options
        by_name = {plain_name(name): name for name in heading.names if name}
        self.columns = {
            role: by_name[name]
            for role, names in _NAMES.items()
            for name in reversed(names)
            if name in by_name
        } | heading.roles
        if self.columns.keys().isdisjoint(["correction", "truth_id", "labelers"]):
            # Then `truth` is no copy of the reviewer's labels, but a column of answers.
            self.columns.pop("truth", None)
        self._answers = self._answer_columns(by_name)
        self.is_review = {plain_name(name).split("_")[0] for name in self._answers} == {"reviewer"}

    def _answer_columns(self, by_name: dict[str, str]) -> dict[str, str | None]:
        """The columns that hold decisions, each with the question that it names, if any."""
        if "correction" in self.columns:
            return {self.columns["correction"]: None}
        free = {key: name for key, name in by_name.items() if name not in self.columns.values()}
        plain = [free[name] for name in _ANSWER_NAMES if name in free]
        if len(plain) > 1:
            raise InputError(
                f"any of {quote_some(plain)} may hold the corrections. Call that column "
                "'correction'."
            )
        if plain or "truth" in self.columns:
            return dict.fromkeys(plain)
        if by_question := list(filter(None, map(_FOR_A_QUESTION.fullmatch, free.values()))):
            return {found[0]: found[1] for found in by_question}
        raise InputError(
            f"it has no column of answers among {quote_some(by_name.values())}. Call it 'answer', "
            "or with several questions call each reviewer_QUESTION."
        )

    def lines(self) -> Iterator[Line]:
        """Each decision, and each copy of the reviewer's label that may have been edited."""
        if not (table := self._table()):
            return
        used = {*self.columns.values(), *self._answers}
        texts = {name: table[name].texts.to_pylist() for name in used}
        locate = _locator(table)
        for row in range(len(table)):
            cells = {role: _cell(texts[name][row]) for role, name in self.columns.items()}
            if _has_edited_edges(cells):
                raise InputError(
                    f"{locate(row)}: 'truth_edges' differs from 'truth_start' and 'truth_end', and "
                    "all three only record where the reviewer's span was. Put them back, and edit "
                    "'start' and 'end' to move it."
                )
            given = [(_cell(texts[name][row]), asked) for name, asked in self._answers.items()]
            if any(answer for answer, _ in given) or _may_be_edited(cells):
                yield from _lines_of(locate(row), cells, given)

    def _table(self) -> Table | None:
        """Read the rows. A list of no errors has none."""
        heading = self._heading
        if not heading.grid.has_names and heading.grid.head[-1].line == heading.line:
            return None
        return read_table("", heading, self._options, Warnings(), may_be_empty=True)


def _locator(table: Table) -> Callable[[int], str]:
    """Name rows as `Table.locate` does, without its reading a text file again for each."""
    last, numbers = table.locate(len(table) - 1), table.row_numbers
    if not last.startswith("line "):
        return table.locate
    # Where a cell has several lines, the row is what a spreadsheet shows.
    word = "line" if last == f"line {numbers[-1]:,}" else "row"
    return lambda row: f"{word} {numbers[row]:,}"


def _cell(text: str | None) -> str:
    return unguarded((text or "").strip())


def _answer(cell: str) -> str | None:
    return None if fold(cell) in _EMPTY else cell


def _is_moved(cells: dict[str, str]) -> bool:
    """Whether a person has changed the edges of the reviewer's span."""
    start, end, truth_start, truth_end = (whole_number(cells.get(one, "")) for one in _POSITIONS)
    return bool(truth_start) and (start, end) != (truth_start, truth_end)


def _has_edited_edges(cells: dict[str, str]) -> bool:
    """Whether a person has changed the words that say where the reviewer's span is."""
    if not (cells.get("truth_edges") and "truth_start" in cells):
        return False
    edges = tuple(whole_number(cells.get(one, "")) for one in ("truth_start", "truth_end"))
    if not (found := _EDGES.fullmatch(cells["truth_edges"])) or found.group(1, 2) != edges:
        return True
    # A long text is cut, and several spaces are shown as one. Any other is as long as its span.
    words, length = found[3], int(found[2]) - int(found[1])
    if not words or words.endswith("…"):
        return False
    return len(words) > length or (len(words) < length and " " not in words)


def _may_be_edited(cells: dict[str, str]) -> bool:
    """Whether the copy of the reviewer's label may have changed. A name can differ from its id."""
    if "truth" not in cells:
        return False
    if "truth_id" not in cells or not cells["truth"] or _is_moved(cells):
        return True
    return fold(_answer(cells["truth"]) or "") != fold(cells["truth_id"])


def _lines_of(
    where: str, cells: dict[str, str], given: list[tuple[str, str | None]]
) -> Iterator[Line]:
    fields: dict[str, Any] = {
        name: whole_number(cells.get(name, "")) or None for name in _POSITIONS
    }
    fields |= {"id": _id_of(cells), "document": cells.get("document") or None}
    if not fields["id"]:
        raise InputError(f"{where} has an answer and no id. Fill it in, or remove the line.")

    def line(answer: str, question: str | None, *, is_copy: bool = False) -> Line:
        question = question or cells.get("question") or None
        correction = _checked(where, **fields, question=question, answer=_answer(answer))
        return Line(where, correction, cells.get("truth_id"), is_copy)

    decided = [line(answer, question) for answer, question in given if answer]
    yield from decided
    if not _may_be_edited(cells):
        return
    if cells["truth"]:
        yield line(cells["truth"], None, is_copy=bool(decided) or not _is_moved(cells))
    elif not decided and "truth_id" in cells:
        raise InputError(
            f"{where}: the reviewer's label has been erased. Write the right label under "
            "'correction', or (empty) for the empty answer or no span."
        )


def _id_of(cells: dict[str, str]) -> str:
    """The item's id. Where a spreadsheet has made 7 of 007, `place` still says "id 007"."""
    id_, kept = cells["id"], cells.get("place", "").removeprefix("id ")
    is_kept = kept != cells.get("place") and _ALTERED_ON_SAVING.fullmatch(kept)
    return kept if id_ and is_kept else id_
