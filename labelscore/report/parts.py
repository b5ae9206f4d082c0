"""A report as typed parts. The terminal, Markdown, CSV, xlsx and HTML each draw these alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from labelscore.models.findings import Excerpt
from labelscore.models.results import Matrix
from labelscore.report import wording

if TYPE_CHECKING:
    import pandas
    import polars

# A percent is a share from 0 to 1, and points are a difference of two shares. An exact number,
# such as a threshold, is never rounded.
Unit = Literal["text", "count", "percent", "points", "number", "exact", "p_value"]
# A pair is an interval. In a file or a DataFrame it becomes two columns, KEY_low and KEY_high.
Value = str | int | float | bool | tuple[float, float] | None

_NUMBER_FORMATS: dict[Unit, Callable[[float], str]] = {
    "count": "{:,.0f}".format,
    "percent": wording.percent,
    "points": wording.points,
    "number": wording.coefficient,
    "exact": str,
    "p_value": lambda value: "< 0.001" if value < 0.001 else wording.p_value(value),
}


class Column(NamedTuple):
    """A table's column. Programs find it by its `key`, and people read its `title`."""

    key: str
    title: str
    unit: Unit = "text"
    is_interval: bool = False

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
    columns: Sequence[Column]
    rows: Sequence[Sequence[Value]]
    note: str = ""
    shown: int | None = None
    # Numbers are shaded by their size from 0 to 1, as in a heat map.
    shaded: bool = False
    # Some tables are only for reading, and others only for files and DataFrames.
    only_for: Literal["people", "files"] | None = None
    # A sentence about a flag or a command, which only the terminal prints.
    hint: str = ""

    def shown_rows(self, rows: slice | None = None) -> list[list[str]]:
        """The rows that people see, or any others, as text."""
        return [
            [column.show(value) for column, value in zip(self.columns, row, strict=True)]
            for row in self.rows[rows or slice(self.shown)]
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

    def flat_columns(self) -> list[Column]:
        """The columns, with one for each end of an interval."""
        flat = []
        for column in self.columns:
            if column.is_interval:
                key, title, unit, _ = column
                flat += [Column(f"{key}_{end}", f"{title}, {end}", unit) for end in ("low", "high")]
            else:
                flat.append(column)
        return flat

    def flat_rows(self) -> Iterator[list[str | float | None]]:
        """The rows, to go with `flat_columns`."""
        for row in self.rows:
            flat: list[str | float | None] = []
            for column, value in zip(self.columns, row, strict=True):
                if isinstance(value, tuple):
                    flat += value
                else:
                    flat += [value] * (1 + column.is_interval)
            yield flat


def shade_of(value: Value) -> int:
    """A shaded table's shade for a number from 0 to 1, from 1 to 5. Other values get 0."""
    return 1 + min(max(int(5 * value), 0), 4) if isinstance(value, float) else 0


class Heading(NamedTuple):
    """The start of a section of several parts."""

    text: str


class Paragraph(NamedTuple):
    """A verdict answers the user's question, and a note is small print."""

    text: str
    style: Literal["plain", "verdict", "note", "warning"] = "plain"
    # A sentence about a flag or a command, which only the terminal prints.
    hint: str = ""


class Bullets(NamedTuple):
    """A titled list of sentences."""

    title: str
    lines: Sequence[str]
    style: Literal["plain", "warning"] = "plain"


class ShownLabel(NamedTuple):
    """One side's label on an example, such as `reviewer: ORG`."""

    who: str
    label: str
    tone: Literal["right", "wrong", "neutral"] = "neutral"
    detail: str = ""


class Example(NamedTuple):
    """One item as people read it: where it is, its text, and who said what."""

    title: str
    excerpt: Excerpt | None
    # The excerpt's middle is a span, to be marked within what surrounds it.
    is_span: bool
    labels: Sequence[ShownLabel]


class Examples(NamedTuple):
    """Items, as examples for people and as a table of the same title for files."""

    table: Table
    examples: Sequence[Example]
    # Where the next page starts, if there is one.
    next_offset: int | None = None


class ConfusionMatrix(NamedTuple):
    """A matrix, drawn as a heat map."""

    matrix: Matrix


class Series(NamedTuple):
    """Points of a plot. The third number of a dot is its weight, such as how many labels it has."""

    name: str
    points: Sequence[tuple[float, ...]]
    style: Literal["line", "dashed", "dots"] = "line"


class Plot(NamedTuple):
    """Series on two axes. Only HTML and the terminal draw it, so its figures need a table too."""

    title: str
    x: Column
    y: Column
    series: Sequence[Series]
    note: str = ""

    def limits(self) -> list[tuple[float, float]]:
        """The least and the greatest value of the x axis, then of the y axis. They never meet."""
        points = [point for series in self.series for point in series.points] or [(0, 0), (1, 1)]
        ends = [(min(p[axis] for p in points), max(p[axis] for p in points)) for axis in (0, 1)]
        return [(low, high) if low < high else (low - 0.01, high + 0.01) for low, high in ends]


Part = Heading | Paragraph | Bullets | Table | Examples | ConfusionMatrix | Plot


@dataclass(frozen=True)
class Report:
    """What an analysis found, with the conclusion first."""

    title: str
    parts: Sequence[Part] = field(default_factory=list)
    # The key of the table that matters most.
    main: str = ""

    @property
    def shown_parts(self) -> list[Part]:
        """The parts that people see."""
        return [part for part in self.parts if getattr(part, "only_for", None) != "files"]

    @property
    def sentences(self) -> list[str]:
        """All that the report says outside its tables."""
        said: list[str] = []
        for part in self.parts:
            if isinstance(part, Paragraph):
                said.append(part.text)
            elif isinstance(part, Bullets):
                said += part.lines
        return said

    @property
    def tables(self) -> dict[str, Table]:
        """The tables by key, the examples' too."""
        tables = [part.table if isinstance(part, Examples) else part for part in self.parts]
        return {
            table.key: table
            for table in tables
            if isinstance(table, Table) and table.only_for != "people"
        }

    @property
    def main_table(self) -> Table | None:
        """The table that a CSV file holds: the one named, else the first list of examples."""
        examples = [part.table for part in self.parts if isinstance(part, Examples)]
        named = [self.tables[self.main]] if self.main in self.tables else []
        return next(iter([*named, *examples, *self.tables.values()]), None)
