"""A confusion matrix, shaded by each cell's share of its row."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, RenderableType
from rich.text import Text

from labelscore.models.results import Matrix
from labelscore.report.wording import class_name
from worker.terminal.layout import Fitted, note
from worker.terminal.output import printable
from worker.terminal.summary import confusions

_SHARES = (0.05, 0.2, 0.5)
# From the least share to the greatest. Marks stand in for colour where there is none.
_GREENS = ("on color(194)", "on color(157)", "on color(114)", "on color(71)")
_REDS = ("on color(230)", "on color(223)", "on color(216)", "on color(209)")
_MARKS, _ASCII_MARKS = " ░▒█", " .+#"
_NARROWEST_NAME = 14
_WIDEST_NAME = 32
_PAIRS_SHOWN = 10
_COLOUR_KEY = "Green agrees with the reviewer. Darker is a larger share of the row."


class HeatMap:
    """Columns go by name if there is room, else by number. With too many: the worst pairs."""

    def __init__(self, matrix: Matrix) -> None:
        self._matrix = matrix
        self._counts = {(cell.truth, cell.predicted): cell.count for cell in matrix.cells}
        used = {id_ for cell in self._counts for id_ in cell}
        self._classes = [
            class_
            for class_ in matrix.classes
            if class_.id in used or (class_.id is None and matrix.kind == "label_set")
        ]
        self._names = [printable(class_name(class_)) for class_ in self._classes]

    @cached_property
    def _row_totals(self) -> Counter[str | None]:
        totals: Counter[str | None] = Counter()
        for cell in self._matrix.cells:
            totals[cell.truth] += cell.count
        return totals

    def __rich_console__(
        self, console: Console, options: ConsoleOptions
    ) -> Iterator[RenderableType]:
        coloured = console.color_system in ("256", "truecolor") and not console.no_color
        marks = "" if coloured else _ASCII_MARKS if options.ascii_only else _MARKS
        narrowest = max(len(f"{max(self._counts.values()):,}"), 3 if self._has_corner else 2) + 2
        name_width = min(max(map(cell_len, ["Reviewer", *self._names])), _WIDEST_NAME)
        widths = [max(cell_len(name) + 2, narrowest) for name in self._names]
        headers, labels = self._names, self._names
        if name_width + 1 + sum(widths) > options.max_width:
            headers = [str(number) for number in range(1, len(labels) + 1)]
            labels = [f"{n:>2} {name}" for n, name in zip(headers, labels, strict=True)]
            widths = [narrowest] * len(labels)
            room = options.max_width - 1 - sum(widths)
            if room < min(name_width + 3, _NARROWEST_NAME):
                yield from self._worst_pairs()
                return
            name_width = min(name_width + 3, room)

        yield Text(" " * (name_width + 2) + "Labeler", "bold")
        yield Text.assemble(
            ("Reviewer".ljust(name_width + 1), "bold"),
            *(_right(header, width) for header, width in zip(headers, widths, strict=True)),
        )
        for truth, label in zip(self._classes, labels, strict=True):
            cells = (
                self._cell(truth.id, predicted.id, width, marks)
                for predicted, width in zip(self._classes, widths, strict=True)
            )
            yield Text.assemble(_shorten(label, name_width), " ", *cells)
        yield note(self._key(marks))

    @property
    def _has_corner(self) -> bool:
        return self._matrix.kind == "label_set"

    def _cell(self, truth: str | None, predicted: str | None, width: int, marks: str) -> Text:
        count = self._counts.get((truth, predicted))
        if not count:
            corner = self._has_corner and truth is None and predicted is None
            return Text(_right("N/A" if corner else "-", width), "dim")
        level = sum(count >= share * self._row_totals[truth] for share in _SHARES)
        if marks:
            return Text(f"{count:,}{marks[level]}".rjust(width))
        colours = _GREENS if truth == predicted else _REDS
        return Text(_right(f"{count:,}", width), f"color(16) {colours[level]}")

    def _key(self, marks: str) -> str:
        steps = (f"{mark} {share:.0%}" for mark, share in zip(marks[1:], _SHARES, strict=False))
        key = f"Share of the row, from: {'  '.join(steps)}." if marks else _COLOUR_KEY
        unused = sum(1 for one in self._matrix.classes if one.id is not None) - sum(
            1 for one in self._classes if one.id is not None
        )
        return f"{key} Unused options left out: {unused:,}." if unused else key

    def _worst_pairs(self) -> Iterator[RenderableType]:
        pairs = confusions(self._matrix, _PAIRS_SHOWN)
        yield note(
            f"{len(self._classes):,} classes are too many to draw here. "
            + ("The most confused:" if pairs.rows else "None is confused with another.")
        )
        if pairs.rows:
            yield Fitted(pairs)


def _right(text: str, width: int) -> str:
    return " " * (width - 1 - cell_len(text)) + text + " "


def _shorten(name: str, width: int) -> str:
    """Keeps both ends, since a path's last part is what tells it from its neighbours."""
    if cell_len(name) <= width:
        return set_cell_size(name, width)
    head = (width - 2) // 2
    return f"{set_cell_size(name, head)}..{set_cell_size(name[::-1], width - 2 - head)[::-1]}"
