"""The templates' environment. It imports no web framework, since the HTML report uses it too."""

import json
from collections.abc import Iterable
from datetime import UTC
from functools import cache, partial
from math import ceil, floor
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from labelscore.models.metrics import METRICS, metrics_in
from labelscore.models.results import Matrix
from labelscore.report import context, heat_map, html, orders, other_kinds, wording
from labelscore.report.labelers import CROWD
from labelscore.report.parts import Part, Report
from worker.web.pages import messages, status
from worker.web.pages.address import Address, labeler_path, project_path

STATIC = Path(__file__).with_name("static")


def render(template: str, **values: object) -> str:
    """A template's HTML. Every value is escaped."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader([Path(__file__).with_name("templates"), STATIC]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        Address=Address,
        CROWD=CROWD,
        METRICS=METRICS,
        REPORT_STYLE=Markup(html.STYLE),
        UTC=UTC,
        class_count=_class_count,
        context=context,
        draw=_draw,
        heatmap=heat_map.heatmap,
        job_state=status.job_state,
        labeler_path=labeler_path,
        metrics_in=metrics_in,
        option_words=messages.option_words,
        orders=orders,
        other_kinds=other_kinds,
        project_path=project_path,
        project_status=status.project_status,
        tenths_around=_tenths_around,
        wording=wording,
        zip=zip,
    )
    environment.filters.update(
        counted=wording.counted,
        json=partial(json.dumps, indent=2, ensure_ascii=False),
        less=lambda one, other: None if None in (one, other) else one - other,
        metric_title=lambda metric: METRICS[metric].title,
        number="{:,}".format,
        percent=wording.percent,
        points=wording.points,
        prose=messages.prose,
    )
    return environment


def _class_count(matrix: Matrix) -> int:
    """How many classes a matrix has, without the empty label and the column of other answers."""
    return len(matrix.classes) - 1 - (matrix.unrecognized is not None)


def _draw(parts: Iterable[Part]) -> Markup:
    """Parts of a report, as the library draws them. It escapes what they hold."""
    return Markup(html.render(Report("", [messages.reworded(part) for part in parts])))


def _tenths_around(shares: Iterable[float | None]) -> tuple[float, float]:
    """The ends of a scale that holds these shares. From 0 to 1, close ones would merge."""
    known = [share for share in shares if share is not None]
    least = min(floor(10 * min(known, default=0)), 9)
    return least / 10, max(ceil(10 * max(known, default=1)), least + 1) / 10
