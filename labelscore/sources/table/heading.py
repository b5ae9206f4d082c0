"""Finding a table's header row, and what its columns are for."""

from collections import Counter
from typing import NamedTuple

from labelscore.errors import InputError, quote, quote_some, suggest
from labelscore.labels.model_names import is_prediction
from labelscore.labels.names import fold
from labelscore.models.fields import plain_name
from labelscore.models.options import Options
from labelscore.sources.source import no_reviewer
from labelscore.sources.table.grid import Grid, Row, width

# A row with these is the header of Label Studio's CSV export.
_LABEL_STUDIO = {"annotation_id", "annotator"}


class Heading(NamedTuple):
    grid: Grid
    line: int
    names: list[str]
    # The column of each of: id, document, text, labeler, answer, question, reviewer.
    roles: dict[str, int]

    @property
    def is_long(self) -> bool:
        return "labeler" in self.roles and "answer" in self.roles


def find_project_heading(grids: list[Grid], options: Options, *, needs_reviewer: bool) -> Heading:
    """The row that names the ground truth or a long table's columns. A title may stand above."""
    rows = [_headings(grid, options, predictions=False) for grid in grids]
    heading = _choose([_with_role(own, {"reviewer"}) for own in rows])
    if heading is None and not needs_reviewer and not options.reviewer:
        heading = _choose([_with_role(own, {"id", "text"}) for own in rows]) or _likeliest(rows)
    if heading is None or _is_label_studio(heading):
        raise no_reviewer_error(grids, options)
    _require_given(heading, options)
    return heading


def no_reviewer_error(grids: list[Grid], options: Options) -> InputError:
    """Say why no ground truth was found, and what the user can do."""
    rows = [_headings(grid, options, predictions=False) for grid in grids]
    wanted = f"a column {quote(options.reviewer or 'reviewer')}"
    if fault := _why_no_header(grids, rows):
        return InputError(fault)
    return no_reviewer(
        _lacking(rows, wanted),
        "Name the ground truth's column with --reviewer, or its file with --truth. For a table "
        "with a line for each label, give --id-column, --labeler-column and --answer-column.",
    )


def find_predictions_heading(grids: list[Grid], options: Options) -> Heading:
    """The row that names an id column or, for predictions that have none, the likeliest."""
    rows = [_headings(grid, options, predictions=True) for grid in grids]
    keys = {"id", "document", *(["text"] if options.join == "text" else [])}
    if heading := _choose([_with_role(own, keys) for own in rows]) or _likeliest(rows):
        return heading
    if not any(rows) and (heading := _choose(list(map(_lone_column, grids)))):
        return heading
    raise InputError(
        _why_no_header(grids, rows) or f"{_lacking(rows, 'an id column')} Name it with --id-column."
    )


def find_any_heading(grids: list[Grid], options: Options) -> Heading:
    """The header as well as it can be told, for showing a table that may lack what is needed."""
    rows = [_headings(grid, options, predictions=False) for grid in grids]
    for roles in ({"reviewer"}, {"id", "text"}):
        if found := [heading for own in rows if (heading := _with_role(own, roles))]:
            return found[0] if found[0].grid.sheet else max(found, key=_fit)
    if any(rows):
        return _widest(rows)
    raise InputError(_why_no_header(grids, rows) or "it has no header.")


def _given(options: Options) -> dict[str, str | None]:
    return {
        "id": options.id_column,
        "document": options.document_column,
        "text": options.text_column,
        "labeler": options.labeler_column,
        "answer": options.answer_column,
        "question": options.question_column,
        "reviewer": options.reviewer,
    }


def _headings(grid: Grid, options: Options, *, predictions: bool) -> list[Heading]:
    """Each of the grid's first rows, as if it were the header."""
    return [
        Heading(grid, line, names, _roles(names, options, predictions))
        for line, cells in grid.head
        if sum(map(bool, names := [cell.strip() for cell in cells])) > 1 or grid.has_names
    ]


def _roles(names: list[str], options: Options, predictions: bool) -> dict[str, int]:
    given = _given(options)
    columns = {plain_name(name): place for place, name in reversed(list(enumerate(names))) if name}
    settled = {plain_name(name) for name in (*options.ignore_column, *options.score_column)}
    roles: dict[str, int] = {}
    # Those that the options name choose first. One name may be that of the source's ground truth
    # and of the predictions' answers.
    last = "reviewer" if predictions else "answer"
    for role in sorted(given, key=lambda role: (given[role] is None, role == last)):
        wanted = [plain_name(name)] if (name := given[role]) else []
        if (predictions or not wanted) and role not in settled:
            wanted.append(role)
        column = next((columns[name] for name in wanted if name in columns), None)
        if column is not None and column not in roles.values():
            roles[role] = column
    return roles


def _fit(heading: Heading) -> tuple[int, int]:
    return len(heading.roles), width(heading.names)


def _with_role(rows: list[Heading], roles: set[str]) -> Heading | None:
    """Of one grid's rows, the best that names one of these roles or a long table's columns."""
    fitting = [row for row in rows if row.is_long or roles & row.roles.keys()]
    # An answer can read like a column's name. Of rows that fit equally, the first is the header.
    if (best := max(fitting, key=_fit, default=None)) is None:
        return None
    # In a long table with other column names, "reviewer" is a value under a header as wide.
    as_wide_above = any(
        other.line < best.line and width(other.names) >= width(best.names) for other in rows
    )
    return None if as_wide_above and len(best.roles) == 1 else best


def _choose(by_grid: list[Heading | None]) -> Heading | None:
    found = [heading for heading in by_grid if heading]
    if len(found) > 1 and found[0].grid.sheet is not None:
        sheets = quote_some(heading.grid.sheet for heading in found)
        raise InputError(f"the sheets {sheets} all hold labels. Choose one with --sheet.")
    return max(found, key=lambda heading: len(heading.roles), default=None)


def _likeliest(by_grid: list[list[Heading]]) -> Heading | None:
    """The header of a table in which no column has a known name."""
    firsts = [_first_wide_row(rows) for rows in by_grid if rows]
    if firsts and firsts[0].grid.sheet is None:
        firsts = [max(firsts, key=_fit)]
    return _choose([None if _is_data(heading) else heading for heading in firsts])


def _lone_column(grid: Grid) -> Heading | None:
    """The header of a file of one column, which only its name can tell from an answer."""
    name = grid.head[0].cells[0].strip() if grid.head else ""
    is_named = is_prediction(name) or plain_name(name) in ("answer", "label")
    return Heading(grid, grid.head[0].line, [name], {}) if is_named else None


def _widest(by_grid: list[list[Heading]]) -> Heading:
    return max(map(_first_wide_row, filter(None, by_grid)), key=_fit)


def _first_wide_row(rows: list[Heading]) -> Heading:
    """The first row that is as wide as most, since a title is narrower."""
    [(usual, _)] = Counter(width(row.names) for row in rows).most_common(1)
    return next(row for row in rows if width(row.names) >= usual)


def _is_data(heading: Heading) -> bool:
    """Whether a row is like those under it: a cell recurs below, or its numbers do."""
    below = [row.cells for row in heading.grid.head if row.line > heading.line]
    if not below or any(role in heading.roles for role in ("id", "text")):
        return False
    names = [fold(name) for name in heading.names]
    rows = [cells for row in below if (cells := [fold(cell) for cell in row]) != names]
    recurs = any(
        name and name == cell for row in rows for name, cell in zip(names, row, strict=False)
    )
    return recurs or (names[0].isdigit() and all(row[0].isdigit() for row in rows))


def _is_label_studio(heading: Heading) -> bool:
    has_labels = heading.is_long or "reviewer" in heading.roles
    return not has_labels and set(heading.names) >= _LABEL_STUDIO


def _require_given(heading: Heading, options: Options) -> None:
    for role, name in _given(options).items():
        # These two may be meant for a long table's values, and for a predictions table.
        elsewhere = role == ("reviewer" if heading.is_long else "answer")
        if name and role not in heading.roles and not elsewhere:
            known = filter(None, heading.names)
            raise InputError(f"it has no {role} column {quote(name)}. {suggest(name, known)}")
        if name and role in ("labeler", "question") and not heading.is_long:
            raise InputError(
                f"a {role} column is for a table with a line for each label. Name its labeler "
                "and answer columns too, with --labeler-column and --answer-column."
            )


def _why_no_header(grids: list[Grid], by_grid: list[list[Heading]]) -> str | None:
    """What is wrong with a file whose first rows are of no use, whichever columns are named."""
    rows: list[Row] = [row for grid in grids for row in grid.head]
    if not rows:
        return "it holds no rows."
    if any(_is_index_and_one_name(grid.head[0].cells) for grid in grids if grid.head):
        return (
            "its first column has no name, as pandas saves an index. Call it id if it holds the "
            "ids, or else save the file with index=False."
        )
    if not any(by_grid):
        return (
            f"it has only one column; line {rows[0].line} is {quote(rows[0].cells[0])}. Give at "
            "least an id and an answer, with commas, semicolons or tabs between."
        )
    first = _widest(by_grid)
    names = quote_some(filter(None, first.names))
    if _is_label_studio(first):
        return (
            "it is Label Studio's CSV export, which marks no ground truth. Export as JSON, or "
            "give --labeler-column annotator, --answer-column and --reviewer."
        )
    if _is_data(first):
        return (
            f"it seems to have no header: line {first.line} has {names}, like the rows under it. "
            "Add a first line that names the columns, such as id,reviewer,model."
        )
    return None


def _is_index_and_one_name(cells: list[str]) -> bool:
    return len(cells) == 2 and not cells[0].strip() and cells[1].strip().isidentifier()


def _lacking(by_grid: list[list[Heading]], wanted: str) -> str:
    first = _widest(by_grid)
    found = "It has" if first.grid.has_names else f"Line {first.line} has"
    return f"no header names {wanted}. {found} {quote_some(filter(None, first.names))}."
