"""A confusion matrix in the terminal, shaded by each cell's share of its row."""

from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, RenderableType
from rich.text import Text

from labelscore.errors import printable
from labelscore.models.results import Matrix
from labelscore.report.confusions import confusions_table
from labelscore.report.heat_map import SHADES, Square, heatmap
from labelscore.report.wording import class_name
from worker.terminal.layout import GREENS, FittedTable, has_colour, note

# One for each shade, from the lightest. Marks stand in for colour where there is none.
_REDS = (230, 223, 216, 215, 209)
_MARKS, _ASCII_MARKS = " ░▒▓█", " .+*#"
_NARROWEST_NAME = 14
_WIDEST_NAME = 32
# No terminal is wide enough for more.
_MOST_CLASSES = 100
# The heading of the one column that has no row, and so no number.
_OTHER = "other"
_COLOUR_KEY = "Green agrees with the reviewer. Darker is a larger share of the row."


class DrawnMatrix:
    """Columns go by name if there is room, else by number. With too many, it lists the worst."""

    def __init__(self, matrix: Matrix) -> None:
        self._matrix = matrix
        drawn = heatmap(matrix, _MOST_CLASSES, unused=False)
        self._rows, self._columns = drawn.rows, drawn.columns

    def __rich_console__(
        self, console: Console, options: ConsoleOptions
    ) -> Iterator[RenderableType]:
        marks = "" if has_colour(console) else _ASCII_MARKS if options.ascii_only else _MARKS
        names = [printable(class_name(row.truth)) for row in self._rows]
        narrowest = 2 + max(2, *(len(_text(one)) for row in self._rows for one in row.squares))
        name_width = min(max(map(cell_len, ["Reviewer", *names])), _WIDEST_NAME)
        headers = [printable(class_name(column)) for column in self._columns]
        widths = [max(cell_len(header) + 2, narrowest) for header in headers]
        if name_width + 1 + sum(widths) > options.max_width:
            numbers = {row.truth.id: str(number) for number, row in enumerate(self._rows, 1)}
            headers = [numbers.get(column.id, _OTHER) for column in self._columns]
            names = [f"{number:>2} {name}" for number, name in enumerate(names, 1)]
            widths = [max(len(header) + 1, narrowest) for header in headers]
            room = options.max_width - 1 - sum(widths)
            if room < min(name_width + 3, _NARROWEST_NAME) or len(headers) == _MOST_CLASSES:
                yield from self._worst_pairs()
                return
            name_width = min(name_width + 3, room)

        yield Text(" " * (name_width + 2) + "Labeler", "bold")
        yield Text.assemble(
            ("Reviewer".ljust(name_width + 1), "bold"), *map(_right, headers, widths)
        )
        for row, name in zip(self._rows, names, strict=True):
            cells = (
                _cell(one, width, marks) for one, width in zip(row.squares, widths, strict=True)
            )
            yield Text.assemble(_shorten(name, name_width), " ", *cells)
        yield note(self._key(marks))

    def _key(self, marks: str) -> str:
        steps = (f"{mark} {share:.0%}" for mark, share in zip(marks[1:], SHADES, strict=False))
        key = f"Share of the row, over: {'  '.join(steps)}." if marks else _COLOUR_KEY
        shown = {column.id for column in self._columns} | {None}
        unused = sum(one.id not in shown for one in self._matrix.classes)
        return f"{key} Unused options left out: {unused:,}." if unused else key

    def _worst_pairs(self) -> Iterator[RenderableType]:
        pairs = confusions_table(self._matrix)
        yield note(
            f"{len(self._matrix.per_class):,} classes are too many to draw here. "
            + ("The most confused:" if pairs.rows else "None is confused with another.")
        )
        if pairs.rows:
            yield FittedTable(pairs)


def _text(square: Square) -> str:
    return "N/A" if not square.is_counted else f"{square.count:,}" if square.count else "-"


def _cell(square: Square, width: int, marks: str) -> Text:
    if not square.count:
        return Text(_right(_text(square), width), "dim")
    if marks:
        return Text(f"{_text(square)}{marks[square.shade - 1]}".rjust(width))
    colour = (GREENS if square.agrees else _REDS)[square.shade - 1]
    return Text(_right(_text(square), width), f"color(16) on color({colour})")


def _right(text: str, width: int) -> str:
    return " " * (width - 1 - cell_len(text)) + text + " "


def _shorten(name: str, width: int) -> str:
    """Keep both ends, since a path's last part is what tells it from its neighbours."""
    if cell_len(name) <= width:
        return set_cell_size(name, width)
    head = (width - 2) // 2
    return f"{set_cell_size(name, head)}..{set_cell_size(name[::-1], width - 2 - head)[::-1]}"
