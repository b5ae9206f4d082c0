"""A confusion matrix in the terminal, shaded by each cell's share of its row."""

from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, RenderableType
from rich.text import Text

from labelscore.errors import printable
from labelscore.report.heat_map import SHADES, Square, heatmap
from labelscore.report.parts import ConfusionMatrix
from labelscore.report.text.layout import GREENS, has_colour, note
from labelscore.report.wording import class_name

# One for each shade, from the lightest. Marks stand in for colour where there is none.
_REDS = (230, 223, 216, 215, 209)
_MARKS, _ASCII_MARKS = " ░▒▓█", " .+*#"
_NARROWEST_NAME = 14
_WIDEST_NAME = 32
# The heading of the one column that has no row, and so no number.
_OTHER = "other"
_COLOUR_KEY = "Green agrees with the reviewer. Darker is a larger share of the row."


class DrawnMatrix:
    """A confusion matrix that fits the terminal's width.

    Columns are headed by name if there is room, and else by number. If there are too many classes,
    the most confused are drawn.
    """

    def __init__(self, part: ConfusionMatrix) -> None:
        self._part = part

    def __rich_console__(
        self, console: Console, options: ConsoleOptions
    ) -> Iterator[RenderableType]:
        matrix, focus = self._part
        marks = "" if has_colour(console) else _ASCII_MARKS if options.ascii_only else _MARKS
        largest = max((cell.count for cell in matrix.cells), default=0)
        narrowest = 2 + max(len("N/A") if matrix.kind == "label_set" else 2, len(f"{largest:,}"))
        room = (options.max_width - _NARROWEST_NAME - len(_OTHER)) // narrowest
        drawn = heatmap(matrix, max(room, 2), focus, unused=False)

        names = [printable(class_name(row.truth)) for row in drawn.rows]
        name_width = min(max(map(cell_len, ["Reviewer", *names])), _WIDEST_NAME)
        headers = [printable(class_name(column)) for column in drawn.columns]
        widths = [max(cell_len(header) + 2, narrowest) for header in headers]
        if name_width + 1 + sum(widths) > options.max_width:
            numbers = {row.truth.id: str(number) for number, row in enumerate(drawn.rows, 1)}
            headers = [numbers.get(column.id, _OTHER) for column in drawn.columns]
            names = [f"{number:>2} {name}" for number, name in enumerate(names, 1)]
            widths = [max(len(header) + 1, narrowest) for header in headers]
            name_width = min(name_width + 3, max(options.max_width - 1 - sum(widths), 8))

        yield Text(" " * (name_width + 2) + "Labeler", "bold")
        yield Text.assemble(
            ("Reviewer".ljust(name_width + 1), "bold"), *map(_right, headers, widths)
        )
        for row, name in zip(drawn.rows, names, strict=True):
            cells = (
                _cell(one, width, marks) for one, width in zip(row.squares, widths, strict=True)
            )
            yield Text.assemble(_shorten(name, name_width), " ", *cells)
        steps = (f"{mark} {share:.0%}" for mark, share in zip(marks[1:], SHADES, strict=False))
        key = f"Share of the row, over: {'  '.join(steps)}." if marks else _COLOUR_KEY
        yield note(f"{key} Classes not shown: {drawn.left_out:,}." if drawn.left_out else key)


def _cell(square: Square, width: int, marks: str) -> Text:
    if not square.count:
        return Text(_right(square.text or "-", width), "dim")
    if marks:
        return Text(f"{square.text}{marks[square.shade - 1]}".rjust(width))
    colour = (GREENS if square.agrees else _REDS)[square.shade - 1]
    return Text(_right(square.text, width), f"color(16) on color({colour})")


def _right(text: str, width: int) -> str:
    return " " * (width - 1 - cell_len(text)) + text + " "


def _shorten(name: str, width: int) -> str:
    """Keep both ends, since a path's last part is what tells it from its neighbours."""
    if cell_len(name) <= width:
        return set_cell_size(name, width)
    head = (width - 2) // 2
    return f"{set_cell_size(name, head)}..{set_cell_size(name[::-1], width - 2 - head)[::-1]}"
