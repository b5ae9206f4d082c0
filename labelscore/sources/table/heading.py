"""Finding a table's header among its first rows, and the columns that its names give a role."""

from collections import Counter
from itertools import accumulate, chain, repeat, zip_longest
from typing import NamedTuple

from labelscore.errors import InputError, quote, quote_some
from labelscore.labels.model_names import is_prediction
from labelscore.labels.names import fold
from labelscore.models.fields import plain_name
from labelscore.models.options import Options
from labelscore.sources.table.grid import LEVELS, Grid, Row, width
from labelscore.sources.table.proposing.column_names import names_a_probability, names_labelers

# The roles of the columns that say which item a row is.
ITEM_ROLES = ("id", "document", "text")
ROLES = (*ITEM_ROLES, "labeler", "answer", "question", "reviewer")


class Heading(NamedTuple):
    """A grid's header. Of several rows, it has the line of the last and their names joined."""

    grid: Grid
    line: int
    names: list[str]
    # The name of the column for each role that has one.
    roles: dict[str, str]

    @property
    def certainty(self) -> int:
        """2 if it names the ground truth or a long table's columns, 1 if the items, or else 0."""
        if "reviewer" in self.roles or {"labeler", "answer"} <= self.roles.keys():
            return 2
        return int(not self.roles.keys().isdisjoint(ITEM_ROLES))


def named_by_option(role: str, options: Options) -> str | None:
    """The name that the options give for the column of this role."""
    name: str | None = getattr(options, "reviewer" if role == "reviewer" else f"{role}_column")
    return name


def find_roles(names: list[str], options: Options, *, is_source: bool) -> dict[str, str]:
    """The column for each role: the one that an option names, or else the one of the role's name.

    One name may be meant for both the source's ground truth and the predictions' answers.
    """
    columns = {plain_name(name): name for name in reversed(names) if name}
    settled = {plain_name(name) for name in (*options.ignore_column, *options.score_column)}
    last = "answer" if is_source else "reviewer"
    roles: dict[str, str] = {}
    for role in sorted(ROLES, key=lambda role: (not named_by_option(role, options), role == last)):
        wanted = [plain_name(name)] if (name := named_by_option(role, options)) else []
        if role not in settled and not (wanted and is_source and role == "reviewer"):
            wanted.append(role)
        column = next((columns[name] for name in wanted if name in columns), None)
        if column is not None and column not in roles.values():
            roles[role] = column
    return roles


def find_headings(grids: list[Grid], options: Options, *, is_source: bool) -> list[Heading]:
    """The header of a file, or of each of a workbook's sheets that are likeliest to hold labels."""
    found = [one for grid in grids if (one := _find_header(grid, options, is_source))]
    # Where each column is an item, its name may well be a number that recurs below.
    headers = [
        one
        for one in found
        if one.roles
        or options.columns_are == "items"
        or names_labelers(one.names[0])
        or not _is_data(one)
    ]
    if not headers:
        raise InputError(_why_no_header(grids, found))
    if headers[0].grid.sheet is None:
        # The grids are one file under each separator.
        return [max(headers, key=_fit)]
    best = max(heading.certainty for heading in headers)
    likeliest = [heading for heading in headers if heading.certainty == best]
    candidates = likeliest if best == 2 else headers
    # A code book or a summary is unlike the labelers' sheets.
    alike = [
        one for one in candidates if any(_are_alike(one, n) for n in candidates if n is not one)
    ]
    return alike or likeliest


def _are_alike(one: Heading, other: Heading) -> bool:
    """Whether two sheets share a column beside their items' own, or else most of their columns."""
    names, others = ({*map(plain_name, filter(None, each.names))} for each in (one, other))
    if one.certainty or other.certainty:
        return one.certainty == other.certainty and bool((names & others) - {*ITEM_ROLES})
    return 2 * len(names & others) > max(len(names), len(others))


def _find_header(grid: Grid, options: Options, is_source: bool) -> Heading | None:
    def heading(line: int, cells: list[str]) -> Heading:
        names = [cell.strip() for cell in cells]
        return Heading(grid, line, names, find_roles(names, options, is_source=is_source))

    rows = [heading(*row) for row in grid.head]
    if not (wide := [row for row in rows if grid.has_names or sum(map(bool, row.names)) > 1]):
        # In a file of one column, only the name can tell a header from an answer.
        name = rows[0].names[0] if rows and not is_source else ""
        is_named = is_prediction(name) or plain_name(name) in ("answer", "label", "score")
        return rows[0] if is_named or names_a_probability(name) else None
    # A title is narrower than most rows.
    [(usual, _)] = Counter(width(row.names) for row in wide).most_common(1)
    first = next(row for row in wide if width(row.names) >= usual)
    best = max((row for row in wide if row.certainty), key=_fit, default=first)
    # An answer can read like a column's name, and so can a long table's labeler.
    if best.line > first.line and (_is_data(best) or best.roles.keys() == {"reviewer"}):
        best = first
    place = rows.index(best)
    for upper in (place, place - 1):
        if upper >= 0 and (joined := _joined_header(rows[upper : upper + 3])):
            return heading(*joined)
    return best


def _joined_header(rows: list[Heading]) -> Row | None:
    """Two header rows as one, if the upper names groups of columns and the lower repeats in each.

    pandas adds a third row, which has only the name of the index.
    """
    if len(rows) < 2:
        return None
    upper, lower, *below = rows
    groups = list(accumulate(upper.names, _last_filled))
    levels: list[tuple[str, str]] = list(zip_longest(groups, lower.names, fillvalue=""))
    sizes = Counter(group for group, name in levels if group and name)
    repeats = len(set(filter(None, lower.names))) < sum(map(bool, lower.names))
    if not repeats or sum(size > 1 for size in sizes.values()) < 2:
        return None
    # A column outside the groups, such as one of remarks, may start in the lower row.
    grouped = [
        name if sizes[group] > 1 or not at else "" for at, (group, name) in enumerate(levels)
    ]
    if _is_data(lower._replace(names=grouped)):
        return None
    names = [
        LEVELS.join(dict.fromkeys(filter(None, [group, name]))) if name else own
        for own, (group, name) in zip(chain(upper.names, repeat("")), levels, strict=False)
    ]
    if len(set(filter(None, names))) < sum(map(bool, names)):
        return None
    if below and not names[0] and width(below[0].names) == 1:
        return Row(below[0].line, [below[0].names[0], *names[1:]])
    return Row(lower.line, names)


def _last_filled(group: str, name: str) -> str:
    return name or group


def _fit(heading: Heading) -> tuple[int, int]:
    return len(heading.roles), width(heading.names)


def _is_data(heading: Heading) -> bool:
    """Whether a row is like those under it: a cell recurs below, or all start with a number."""
    names = [fold(name) for name in heading.names]
    below = (list(map(fold, row.cells)) for row in heading.grid.head if row.line > heading.line)
    rows = [row for row in below if not _repeats(row, names)]
    pairs = (pair for row in rows for pair in zip(names, row, strict=False))
    if any(name and name == cell for name, cell in pairs):
        return True
    return bool(rows) and names[0].isdigit() and all(row[0].isdigit() for row in rows)


def _repeats(row: list[str], names: list[str]) -> bool:
    return len(row) >= width(names) and all(a == b for a, b in zip(names, row, strict=False) if a)


def _why_no_header(grids: list[Grid], found: list[Heading]) -> str:
    firsts = (grid.head[0].cells for grid in grids if grid.head)
    if any(len(row) == 2 and not row[0] and row[1].strip().isidentifier() for row in firsts):
        return (
            "its first column has no name, as pandas saves an index. Call it id if it holds the "
            "ids, or else save the file with index=False."
        )
    if found:
        first = max(found, key=_fit)
        return (
            f"it seems to have no header: line {first.line} has "
            f"{quote_some(filter(None, first.names))}, like the rows under it. Add a first line "
            "that names the columns, such as id,reviewer,model."
        )
    if not (rows := [row for grid in grids for row in grid.head]):
        return "it holds no rows."
    return (
        f"it has only one column; line {rows[0].line} is {quote(rows[0].cells[0])}. Give at least "
        "an id and an answer, with commas, semicolons or tabs between."
    )
