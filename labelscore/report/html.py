"""A report as HTML, for a file, a notebook or the page. Users' text stays text."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from labelscore.models.metrics import METRICS
from labelscore.report import heat_map, parts, wording
from labelscore.report.columns import metric_column
from labelscore.report.matrices import cell_link
from labelscore.report.parts import Link, Report, Table, TableColumn

STYLE = (files("labelscore.report") / "templates" / "report.css").read_text("utf-8")


class Controls(NamedTuple):
    """What the page adds to a report. A file and a notebook have no links and no buttons."""

    address: Callable[[Link], str]
    # Makes a button that scores again with some options, or nothing for one who may not.
    button: Callable[[Mapping[str, Any]], str]
    # Whether a matrix shows each cell's share of its row in place of its count.
    percentages: bool = False


def render(report: Report) -> str:
    """Write a whole page that needs nothing else, and has no script and no link."""
    return template("document.html", report=report, controls=None, is_whole_page=True)


def for_notebook(report: Report) -> str:
    """Write a fragment with its title and its style."""
    return template("document.html", report=report, controls=None, is_whole_page=False)


def for_page(report: Report, controls: Controls) -> str:
    """Write a fragment with no title. It needs `STYLE`, and has no script and no inline style."""
    return template("report.html", report=report, controls=controls)


def template(name: str, **values: object) -> str:
    """Fill in one of the report's templates. Every value is escaped."""
    return _environment().get_template(name).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("labelscore.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        METRICS=METRICS,
        STYLE=STYLE,
        cell_link=cell_link,
        heatmap=heat_map.heatmap,
        kind_of=lambda part: type(part).__name__,
        metric_column=metric_column,
        parts=parts,
        scale_of=_scale_of,
        wording=wording,
        zip=zip,
    )
    environment.filters.update(along="{:.2%}".format, number="{:,}".format)
    return environment


def _scale_of(table: Table, column: TableColumn) -> tuple[float, float]:
    """Find the ends of the scale that a column's intervals share. Differences include zero."""
    place = table.columns.index(column)
    ends = [end for row in table.rows if isinstance(pair := row[place], tuple) for end in pair]
    if column.unit == "points" or not ends:
        ends.append(0)
    return min(ends), max(*ends, min(ends) + 0.01)
