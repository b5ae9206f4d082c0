"""A report as HTML, for a notebook, the page or a file. Users' text stays text."""

import math
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from labelscore.report import heat_map, wording
from labelscore.report.parts import Column, Plot, Report, shade_of

_TEMPLATES = files("labelscore.report") / "templates"
STYLE = (_TEMPLATES / "report.css").read_text("utf-8")
_CLASSES_DRAWN = 30
# An axis has at most this many steps between its ticks.
_STEPS = 6
# A table's rows past those shown fold out, up to this many.
_MORE_ROWS = 500


def render(report: Report) -> str:
    """A fragment with no title. It needs `STYLE`, and has no script and no inline style."""
    template = _environment().get_template("report.html")
    return template.render(report=report)


def document(report: Report) -> str:
    """A whole page that needs nothing else."""
    template = _environment().get_template("document.html")
    return template.render(report=report, style=STYLE, is_whole_page=True)


def for_notebook(report: Report) -> str:
    """A fragment with its title and its style."""
    template = _environment().get_template("document.html")
    return template.render(report=report, style=STYLE, is_whole_page=False)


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
        kind_of=lambda part: type(part).__name__,
        heatmap=lambda matrix: heat_map.heatmap(matrix, _CLASSES_DRAWN, unused=False),
        class_name=wording.class_name,
        shade_of=shade_of,
        ticks=_ticks,
        slice=slice,
        MORE_ROWS=_MORE_ROWS,
        largest_weight=_largest_weight,
    )
    return environment


def _ticks(column: Column, low: float, high: float) -> list[tuple[float, str]]:
    """The round values along an axis: the place of each, from 0 to 1, and its label."""
    power = 10 ** math.floor(math.log10((high - low) / _STEPS))
    step = next(size * power for size in (1, 2, 5, 10) if size * power * _STEPS >= high - low)
    # Rounding keeps a tick that lies just on an end.
    first, last = math.ceil(round(low / step, 9)), math.floor(round(high / step, 9))
    values = (count * step for count in range(first, last + 1))
    return [((value - low) / (high - low), column.tick(value)) for value in values]


def _largest_weight(plot: Plot) -> float:
    return max((p[2] for series in plot.series for p in series.points if len(p) > 2), default=1)
