"""The templates' environment. It imports no web framework: the HTML report uses it too."""

import json
from datetime import UTC
from functools import cache, partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from labelscore.report import heat_map, orders, wording
from worker.web.pages.address import Address, project_path

STATIC = Path(__file__).with_name("static")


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
        wording=wording,
        orders=orders,
        heatmap=heat_map.heatmap,
        Address=Address,
        project_path=project_path,
        UTC=UTC,
    )
    environment.filters.update(
        percent=wording.percent,
        points=wording.points,
        counted=wording.counted,
        number="{:,}".format,
        json=partial(json.dumps, indent=2, ensure_ascii=False),
    )
    return environment


def render(template: str, **context: object) -> str:
    return _environment().get_template(template).render(context)
