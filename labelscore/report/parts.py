"""A report as typed parts. Every format, and the page, draws these and adds nothing to them."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from labelscore.errors import quote
from labelscore.models.findings import Excerpt
from labelscore.models.metrics import METRICS
from labelscore.models.results import Class, Intervals, Matrix
from labelscore.report import wording

if TYPE_CHECKING:
    import pandas
    import polars

# A percent is a share from 0 to 1, and points are a difference of two shares. An exact number,
# such as a threshold, is never rounded.
Unit = Literal["text", "count", "percent", "points", "number", "exact", "p_value"]
# A pair is an interval. In a file or a DataFrame it becomes two columns, KEY_low and KEY_high.
Value = str | int | float | bool | tuple[float, float] | None
# Whether something is good or bad news. HTML shows it as a colour.
Tone = Literal["", "good", "bad", "warning"]

# A plot's axis has at most this many steps between its ticks, so that they fit on a phone.
_STEPS = 5
_SERIES_COLOURS = ("#3f7fdb", "#7b8594", "#e8791a", "#2a9d6a")
_NUMBER_FORMATS: dict[Unit, Callable[[float], str]] = {
    "count": "{:,.0f}".format,
    "percent": wording.percent,
    "points": wording.points,
    "number": wording.coefficient,
    "exact": str,
    "p_value": wording.p_value,
}


class Link(NamedTuple):
    """Another view of the same run under the same filters. Only the page can follow it."""

    # The name of a tab of the page, such as "overview", "items" or an analysis. "" is this one.
    view: str
    # These are added to the view's address, such as {"labeler": "ann"}.
    parameters: Mapping[str, str | None] = {}


@dataclass(frozen=True)
class Cell:
    """A table's value with a link, a tone or a badge. Files and DataFrames take only the value."""

    value: Value
    link: Link | None = None
    tone: Tone = ""
    badge: str = ""


def value_of(cell: Value | Cell) -> Value:
    """Return the plain value of a table's cell."""
    return cell.value if isinstance(cell, Cell) else cell


class TableColumn(NamedTuple):
    """A table's column. Programs find it by its `key`, and people read its `title`."""

    key: str
    title: str
    unit: Unit = "text"
    is_interval: bool = False
    # HTML draws one such column of a table: intervals as bands, or else shares as bars.
    is_plotted: bool = False

    def show(self, value: Value) -> str:
        """A value of this column as people read it."""
        if isinstance(value, tuple):
            return " to ".join(map(self.show, value))
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, str) or self.unit == "text":
            return "" if value is None else str(value)
        return wording.NO_SCORE if value is None else _NUMBER_FORMATS[self.unit](value)

    def tick(self, value: float) -> str:
        """A value of this column on a plot's axis."""
        return f"{value:.4g}" if self.unit == "number" else self.show(value)


@dataclass(frozen=True)
class Table:
    """Rows of unrounded values. The columns that matter most come first.

    A narrow terminal drops the last columns, and people see only the first `shown` rows, but
    files and DataFrames hold everything.
    """

    key: str
    title: str
    columns: Sequence[TableColumn]
    rows: Sequence[Sequence[Value | Cell]]
    note: str = ""
    shown: int | None = None
    # Numbers are shaded by their size from 0 to 1, as in a heat map.
    shaded: bool = False
    # Some tables are only for reading, and others only for files and DataFrames.
    only_for: Literal["people", "files"] | None = None
    # A sentence about a flag or a command, which only the terminal prints.
    hint: str = ""
    # Where the rows are one page of a list of items, this is the length of the whole list.
    total: int | None = None

    @property
    def is_cut(self) -> bool:
        """Whether the rows are only a part of their list."""
        return len(self.rows) < (self.total or 0)

    def shown_rows(self) -> list[list[str]]:
        """The rows that people see, as text."""
        return [
            [column.show(value_of(cell)) for column, cell in zip(self.columns, row, strict=True)]
            for row in self.rows[: self.shown]
        ]

    def notes(self) -> list[str]:
        """The sentences that go under the table, one of which says if rows are not shown."""
        hidden = len(self.rows) - len(self.rows[: self.shown])
        more = f"And {hidden:,} more, which the JSON and the downloads hold." if hidden else ""
        return [sentence for sentence in (more, self.note) if sentence]

    def to_records(self) -> list[dict[str, Any]]:
        """The rows as dictionaries by column key."""
        keys = [column.key for column in self.flat_columns()]
        return [dict(zip(keys, row, strict=True)) for row in self.flat_rows()]

    def to_pandas(self) -> "pandas.DataFrame":
        """The table as a pandas DataFrame. pandas must be installed."""
        import pandas

        keys = [column.key for column in self.flat_columns()]
        return pandas.DataFrame(list(self.flat_rows()), columns=keys)

    def to_polars(self) -> "polars.DataFrame":
        """The table as a Polars DataFrame."""
        import polars

        keys = [column.key for column in self.flat_columns()]
        rows = list(self.flat_rows())
        return polars.DataFrame(rows, keys, orient="row", infer_schema_length=None)

    def flat_columns(self) -> list[TableColumn]:
        """The columns, with one for each end of an interval."""
        flat = []
        for column in self.columns:
            if column.is_interval:
                key, title, unit, *_ = column
                flat += [
                    TableColumn(f"{key}_{end}", f"{title}, {end}", unit) for end in ("low", "high")
                ]
            else:
                flat.append(column)
        return flat

    def flat_rows(self) -> Iterator[list[str | float | None]]:
        """The rows, to go with `flat_columns`."""
        for row in self.rows:
            flat: list[str | float | None] = []
            for column, value in zip(self.columns, map(value_of, row), strict=True):
                if isinstance(value, tuple):
                    flat += value
                else:
                    flat += [value, value] if column.is_interval else [value]
            yield flat


def cut_notes(tables: Iterable[Table]) -> list[str]:
    """Write a sentence for each table that holds only a part of its list of items."""
    return [
        f"The table {quote(table.key)} is cut: it has {len(table.rows):,} of {table.total:,} items."
        for table in tables
        if table.is_cut
    ]


def shade_of(value: Value | Cell) -> int:
    """A shaded table's shade for a number from 0 to 1, from 1 to 5. Other values get 0."""
    return 1 + min(max(int(5 * value), 0), 4) if isinstance(value, float) else 0


class Headline(NamedTuple):
    """A few scores in large type, one of which is the main score: the number to quote."""

    scores: Mapping[str, float | None]
    main: str
    intervals: Intervals | None = None

    def marked_title(self, metric: str) -> str:
        """Name a score, and say in words if it is the main score."""
        title = wording.metric_title(metric, self.scores)
        return f"{title} (main score)" if metric == self.main else title

    def as_table(self) -> Table:
        """Make a table with a row for each score, for the formats that have no large type."""
        columns = [TableColumn("metric", "Score"), TableColumn("value", "Value", "number")]
        if self.intervals:
            columns.append(TableColumn("interval", "95% interval", "number"))
        rows = []
        for metric, value in self.scores.items():
            values = [value, *([self.intervals.get(metric)] if self.intervals else [])]
            column = TableColumn(metric, self.marked_title(metric), METRICS[metric].unit)
            rows.append([column.title, *map(column.show, values)])
        return Table("scores", "", columns, rows)


class Heading(NamedTuple):
    """A title for the parts that follow it."""

    text: str


class Paragraph(NamedTuple):
    """A verdict answers the user's question, a note is small print, and `more` is folded away."""

    text: str
    style: Literal["plain", "verdict", "note", "warning", "more"] = "plain"
    # A sentence about a flag or a command, which only the terminal prints.
    hint: str = ""
    tone: Tone = ""

    @property
    def plain_text(self) -> str:
        """The paragraph as it reads where nothing can be folded away."""
        return f"More scores: {self.text}." if self.style == "more" else self.text


class Line(NamedTuple):
    """An entry of a list that the reader can act on."""

    text: str
    link: Link | None = None
    # The page has a button that scores again with these options. Elsewhere `hint` is shown.
    options: Mapping[str, Any] = {}
    hint: str = ""


class Bullets(NamedTuple):
    """A titled list of sentences."""

    title: str
    lines: Sequence[str | Line]
    style: Literal["plain", "note", "warning"] = "plain"
    # The list's id on the page.
    key: str = ""

    @property
    def entries(self) -> list[Line]:
        """The lines, with each plain sentence as a `Line` too."""
        return [Line(line) if isinstance(line, str) else line for line in self.lines]

    @property
    def texts(self) -> list[str]:
        """The lines as plain text, each with its hint."""
        return [f"{line.text} {line.hint}".rstrip() for line in self.entries]


class ShownLabel(NamedTuple):
    """One side's label on an example, such as `reviewer: ORG`."""

    who: str
    label: str
    tone: Literal["right", "wrong", "neutral"] = "neutral"
    detail: str = ""
    # Where this side's span starts and ends in the excerpt's text, if the sides differ in that.
    span: tuple[int, int] | None = None


class Example(NamedTuple):
    """One item as people read it: where it is, its text, and who said what."""

    title: str
    excerpt: Excerpt | None
    # The excerpt's middle is a span, to be marked within what surrounds it.
    is_span: bool
    labels: Sequence[ShownLabel]
    link: Link | None = None


class Examples(NamedTuple):
    """Items, as examples for people and as a table of the same title for files."""

    table: Table
    examples: Sequence[Example]
    # Where the next page starts, if there is one.
    next_offset: int | None = None

    @property
    def total(self) -> int | None:
        """How many items the whole list has, if that is known."""
        return self.table.total


class ConfusionMatrix(NamedTuple):
    """A matrix, drawn as a heat map."""

    matrix: Matrix
    # Where not all classes fit, these are drawn. By default they are the most confused.
    focus: Sequence[Class] = ()


class Series(NamedTuple):
    """Points of a plot. The third number of a dot is its weight, such as how many labels it has."""

    name: str
    points: Sequence[tuple[float, ...]]
    style: Literal["line", "dashed", "dots"] = "line"

    def radii(self) -> list[float]:
        """Size each dot, in pixels. Its area grows with its weight."""
        heaviest = max((point[2] for point in self.points if point[2:]), default=0) or 1
        return [2.5 + 8 * (one[2] / heaviest) ** 0.5 if one[2:] else 5 for one in self.points]


class Plot(NamedTuple):
    """Series on two axes. Markdown and xlsx do not draw it, so its figures need a table too."""

    title: str
    x: TableColumn
    y: TableColumn
    series: Sequence[Series]
    note: str = ""

    def limits(self) -> list[tuple[float, float]]:
        """The least and the greatest value of the x axis, then of the y axis. They never meet."""
        points = [point for series in self.series for point in series.points] or [(0, 0), (1, 1)]
        ends = [(min(p[axis] for p in points), max(p[axis] for p in points)) for axis in (0, 1)]
        return [(low, high) if low < high else (low - 0.01, high + 0.01) for low, high in ends]

    def places(self, series: Series) -> list[tuple[float, float]]:
        """Find where a series' points lie along the two axes, from 0 to 1."""
        (left, right), (bottom, top) = self.limits()
        return [
            ((x - left) / (right - left), (y - bottom) / (top - bottom))
            for x, y, *_ in series.points
        ]

    def ticks(self, axis: int) -> list[tuple[float, str]]:
        """Find round values along the x axis (0) or the y axis (1): each one's place and label."""
        (low, high), column = self.limits()[axis], (self.x, self.y)[axis]
        power = 10 ** math.floor(math.log10((high - low) / _STEPS))
        step = next(size * power for size in (1, 2, 5, 10) if size * power * _STEPS >= high - low)
        # Rounding keeps a tick that lies just on an end.
        first, last = math.ceil(round(low / step, 9)), math.floor(round(high / step, 9))
        values = (count * step for count in range(first, last + 1))
        return [((value - low) / (high - low), column.tick(value)) for value in values]

    def coloured_series(self) -> list[tuple[Series, str]]:
        """Give each series its colour."""
        return list(zip(self.series, cycle(_SERIES_COLOURS)))


class Section(NamedTuple):
    """Parts that belong together. The page draws them as one card."""

    key: str
    title: str
    parts: Sequence["Part"]
    # Views that say more about it, by the text of their link.
    links: Mapping[str, Link] = {}


Leaf = Heading | Paragraph | Bullets | Headline | Table | Examples | ConfusionMatrix | Plot
Part = Leaf | Section


@dataclass(frozen=True)
class Report:
    """What an analysis found, with the conclusion first."""

    title: str
    parts: Sequence[Part] = field(default_factory=list)
    # The key of the table that matters most.
    main: str = ""
    # What a picture needs said above it, since it travels without the rest of the report.
    caption: Sequence[str] = ()

    @property
    def flat_parts(self) -> list[Leaf]:
        """The parts in order, with each section replaced by a heading and its own parts."""
        return list(_flatten(self.parts))

    @property
    def shown_parts(self) -> list[Leaf]:
        """The flat parts that people see."""
        return [part for part in self.flat_parts if getattr(part, "only_for", None) != "files"]

    @property
    def sentences(self) -> list[str]:
        """All that the report says outside its tables."""
        said: list[str] = []
        for part in self.flat_parts:
            if isinstance(part, Paragraph):
                said.append(part.plain_text)
            elif isinstance(part, Bullets):
                said += part.texts
        return said

    @property
    def tables(self) -> dict[str, Table]:
        """The tables by key, the examples' too."""
        tables = [part.table if isinstance(part, Examples) else part for part in self.flat_parts]
        return {
            table.key: table
            for table in tables
            if isinstance(table, Table) and table.only_for != "people"
        }

    @property
    def main_tables(self) -> list[Table]:
        """The tables that a CSV file holds: the main one, and any others with the same columns.

        The main table is the one named, else the first list of examples, else the first table.
        """
        tables = self.tables
        examples = [part.table for part in self.flat_parts if isinstance(part, Examples)]
        main = tables.get(self.main) or next(iter([*examples, *tables.values()]), None)
        return [table for table in tables.values() if main and table.columns == main.columns]

    def reworded(self, reword: Callable[[str], str]) -> "Report":
        """Return the same report with every paragraph, line, note and hint passed to `reword`."""
        return replace(self, parts=[_reworded(part, reword) for part in self.parts])


def _flatten(parts: Sequence[Part]) -> Iterator[Leaf]:
    for part in parts:
        if isinstance(part, Section):
            if part.title:
                yield Heading(part.title)
            yield from _flatten(part.parts)
        else:
            yield part


def _reworded(part: Part, reword: Callable[[str], str]) -> Part:
    match part:
        case Section():
            return part._replace(parts=[_reworded(one, reword) for one in part.parts])
        case Paragraph():
            return part._replace(text=reword(part.text), hint=reword(part.hint))
        case Bullets():
            lines = [
                line._replace(text=reword(line.text), hint=reword(line.hint))
                for line in part.entries
            ]
            return part._replace(lines=lines)
        case Table():
            return replace(part, note=reword(part.note), hint=reword(part.hint))
    return part
