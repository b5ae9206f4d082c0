"""Reading corrections: a table with an `id` and an answer, or a mapping from ids to answers.

The files of errors, suspects and samples are such tables. A blank answer is no decision. In those
files, any other edit that cannot be applied is refused, so that a person's work is never lost.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from labelscore import limits
from labelscore.errors import InputError, errors_within, quote, quote_some
from labelscore.formulas import unguarded
from labelscore.labels.checksums import (
    CHECKSUM,
    edited_columns,
    is_checked,
    is_saved_form,
    restored,
)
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
# A workbook has these titles in place of the columns' keys.
_KEYS = {
    "question_or_label_set": "matrix",
    "question_or_label_set_id": "matrix_id",
    "reviewer's_label": "truth",
    "reviewer's_start": "truth_start",
    "reviewer's_end": "truth_end",
    "reviewer's_edges": "truth_edges",
    "labeler's_label": "predicted",
    "labelers'_label": "suggested",
    "labelers'_edges": "suggested_edges",
    "labelers_who_agree": "agreeing",
    "labelers_who_had_it": "labelers",
    "probability_of_another_label": "probability",
}
# Of each of these, the first column that a table has is read.
_DOCUMENT = ("document_id", "document")
_QUESTION = ("matrix_id", "question", "label_set", "matrix")
# Says which of several spans at one place a line is about. The page's decisions have it.
_REPLACES = "replaces"
_ANSWER_NAMES = ("reviewer", "answer", "label", "gold", "truth", "ground_truth")
_FOR_A_QUESTION = re.compile(r"(?:reviewer|correction)[ _:./-]+(.+)", re.IGNORECASE)
_POSITIONS = ("start", "end", "truth_start", "truth_end")
# Columns that are meant to be left alone: a person's notes, and the index that pandas saves.
_ASIDE = re.compile(r"(.*_)?(note|comment|remark)s?(_.*)?|index|unnamed:_0")
# The columns of a file of errors or suspects that say which item a line is about.
_ITEM = frozenset(["id", "document_id", "matrix_id"])
_WHERE_LABELS_GO = (
    "Write the right label under 'correction', or (empty) for the empty answer or no span."
)
_EMPTY = (EMPTY_ANSWER, "(no span)")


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
    shows_truth = any(sheet.shows_truth for sheet in sheets)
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
    """One table of corrections, with its columns' names by their keys."""

    def __init__(self, heading: Heading, options: Options) -> None:
        self._heading, self._options = heading, options
        names = {plain_name(name): name for name in heading.names if name}
        self._names = {_KEYS.get(key, key): name for key, name in names.items()} | heading.roles
        # In any other table, `truth` is no copy of the reviewer's labels, but a column of answers.
        is_list = not self._names.keys().isdisjoint(["correction", "predicted", "suggested"])
        self.shows_truth = is_list and "truth" in self._names
        self._answers = self._answer_columns()
        self.is_review = {key.split("_")[0] for key in self._answers} == {"reviewer"}

    def _answer_columns(self) -> dict[str, str | None]:
        """The keys of the columns that hold decisions, each with the question that it names."""
        if "correction" in self._names:
            return {"correction": None}
        taken = ("truth",) if self.shows_truth else ()
        plain = [key for key in _ANSWER_NAMES if key in self._names and key not in taken]
        if len(plain) > 1:
            raise InputError(
                f"any of {quote_some(map(self._names.get, plain))} may hold the corrections. Call "
                "that column 'correction', and remove the others."
            )
        if plain or self.shows_truth:
            return dict.fromkeys(plain)
        matches = {key: _FOR_A_QUESTION.fullmatch(name) for key, name in self._names.items()}
        if by_question := {key: found[1] for key, found in matches.items() if found}:
            return dict(by_question)
        raise InputError(
            f"it has no column of answers among {quote_some(self._names.values())}. Call it "
            "'answer', or with several questions call each reviewer_QUESTION."
        )

    def lines(self) -> Iterator[Line]:
        """Each decision, and each copy of the reviewer's label that may have been edited."""
        if not (table := self._table()):
            return
        locate = _locator(table)
        if CHECKSUM in self._names or "reviewer" in self._names:
            self._refuse_added_columns(table, locate)
        texts = {
            key: table[name].texts.to_pylist()
            for key, name in self._names.items()
            if self._is_read(key)
        }
        for row in range(len(table)):
            cells = restored({key: _cell(column[row]) for key, column in texts.items()})
            yield from self._lines_of(locate(row), cells | {"id": _id_of(cells)})

    def _is_read(self, key: str) -> bool:
        return is_checked(key) or key in (CHECKSUM, _REPLACES, *_QUESTION, *self._answers)

    def _refuse_added_columns(self, table: Table, locate: Callable[[int], str]) -> None:
        """Stop at a column that a person has added, since it may hold their decisions."""
        advice = (
            f"Put labels under {quote(self._names[next(iter(self._answers), 'id')])}. Remove any "
            "other column that was added, or call it 'note'."
        )
        # The first column of a table that pandas saved is its index.
        for place in filter(None, table.unnamed):
            raise InputError(f"column {place + 1} has no name, so it is not read. {advice}")
        for key, name in self._names.items():
            is_sampled = key in ("document", "text", *_POSITIONS) or not is_checked(key)
            is_known = self._is_read(key) and (CHECKSUM in self._names or is_sampled)
            if is_known or name == self._names["id"] or _ASIDE.fullmatch(key):
                continue
            for row, cell in enumerate(map(_cell, table[name].texts.to_pylist())):
                if cell:
                    found = f"{locate(row)} has {quote(cell)} under {quote(name)}"
                    raise InputError(f"{found}, which is not read. {advice}")

    def _lines_of(self, where: str, cells: dict[str, str]) -> Iterator[Line]:
        """What one row says."""
        given = [(cells[key], question) for key, question in self._answers.items() if cells[key]]
        edited = edited_columns(cells) if cells.get(CHECKSUM) else None
        truth = cells["truth"] if self.shows_truth else ""
        # The span keeps its class if it is only moved.
        is_moved = bool(truth) and _is_moved(cells)
        overwrites = bool(truth) and "truth" in (edited or ())
        if edited:
            with errors_within(where):
                self._refuse_unread_edits(cells, edited, bool(given or overwrites or is_moved))
        shown = cells.get(_REPLACES)
        if truth and edited is not None and _ITEM.isdisjoint(edited) and not overwrites:
            shown = _answer(truth) or ""
        for answer, question in given:
            yield Line(where, _correction(where, cells, answer, question), shown)
        if overwrites or (is_moved and not given):
            yield Line(where, _correction(where, cells, truth), shown, overwrites)
        elif truth and edited is None:
            # With no checksum, only the project can show whether it has been overwritten.
            yield Line(where, _correction(where, cells, truth), is_copy=True)
        elif CHECKSUM in cells and edited is None and not given:
            raise InputError(f"{where} has been added with no label. {_WHERE_LABELS_GO}")

    def _refuse_unread_edits(
        self, cells: dict[str, str], edited: list[str], has_label: bool
    ) -> None:
        """Stop at an edited cell that would have no effect."""
        # A copy of a line may be turned into one about another item, or about a new span.
        if has_label and not _ITEM.isdisjoint(edited):
            return
        erased = [key for key in ("truth_start", "truth_end", "truth_edges") if not cells.get(key)]
        allowed = ("truth", "start", "end", *erased) if has_label else ()
        for key in (key for key in edited if key not in allowed):
            name = quote(self._names[key])
            if key == "truth":
                raise InputError(f"the reviewer's label has been erased. {_WHERE_LABELS_GO}")
            if key in (*_ITEM, "start", "end"):
                raise InputError(
                    f"{name} has been changed, and the line has no label. {_WHERE_LABELS_GO}"
                )
            raise InputError(
                f"{name} has been changed to {quote(cells[key])}, but only records what was there. "
                "Put it back, or remove that column. A label goes under 'correction', and a span "
                "is moved with 'start' and 'end'."
            )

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


def _correction(
    where: str, cells: dict[str, str], answer: str, question: str | None = None
) -> Correction:
    def first(keys: tuple[str, ...]) -> str | None:
        return next((cells[key] for key in keys if cells.get(key)), None)

    if not cells["id"]:
        raise InputError(f"{where} has an answer and no id. Fill it in, or remove the line.")
    positions = {key: whole_number(cells.get(key, "")) or None for key in _POSITIONS}
    item = {"document": first(_DOCUMENT), "question": question or first(_QUESTION)}
    return _checked(where, id=cells["id"], **item, **positions, answer=_answer(answer))


def _id_of(cells: dict[str, str]) -> str:
    """The item's id. Where a spreadsheet has made 7 of 007, `place` still says "id 007"."""
    id_, kept = cells["id"], cells.get("place", "").removeprefix("id ")
    return kept if kept != cells.get("place") and is_saved_form(id_, kept) else id_
