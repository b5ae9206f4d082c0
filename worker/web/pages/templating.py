"""The templates' environment."""

import json
from collections.abc import Iterable
from datetime import UTC
from functools import cache, partial
from math import ceil, floor
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from labelscore.models.metrics import METRICS
from labelscore.report import context, wording
from labelscore.report.scores import gate_sections
from worker.web.pages import controls, status
from worker.web.pages.address import Address, labeler_path, project_path
from worker.web.pages.drawing import draw

STATIC = Path(__file__).with_name("static")


def render(template: str, **values: Any) -> str:
    """A template's HTML. Every value is escaped."""
    project_id = getattr(values.get("project"), "id", None)
    controls.PLACE.set(controls.Place(template == "new.html", project_id, "tab" in values))
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        Address=Address,
        METRICS=METRICS,
        UTC=UTC,
        context=context,
        draw=draw,
        gate_sections=gate_sections,
        job_state=status.job_state,
        labeler_path=labeler_path,
        option_words=controls.option_words,
        project_path=project_path,
        project_status=status.project_status,
        tenths_around=_tenths_around,
        wording=wording,
        zip=zip,
    )
    environment.filters.update(
        counted=wording.counted,
        json=partial(json.dumps, indent=2, ensure_ascii=False),
        metric_title=wording.metric_title,
        number="{:,}".format,
        percent=wording.percent,
        points=wording.points,
        prose=controls.prose,
    )
    return environment


def _tenths_around(shares: Iterable[float | None]) -> tuple[float, float]:
    """The ends of a scale that holds these shares. From 0 to 1, close ones would merge."""
    known = [share for share in shares if share is not None]
    least = min(floor(10 * min(known, default=0)), 9)
    return least / 10, max(ceil(10 * max(known, default=1)), least + 1) / 10
