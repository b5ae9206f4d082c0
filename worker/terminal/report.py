"""A report for people to read in a terminal."""

import re
from collections.abc import Iterator
from typing import assert_never

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from labelscore.report.parts import (
    Bullets,
    ConfusionMatrix,
    Example,
    Examples,
    Heading,
    Paragraph,
    Part,
    Plot,
    Report,
    Table,
)
from worker.terminal.console import styled
from worker.terminal.heat_map import DrawnMatrix
from worker.terminal.layout import FittedTable, bullets, heading, note
from worker.terminal.plot import DrawnPlot

_STYLES = {"plain": "", "verdict": "bold", "note": "dim", "warning": "yellow"}
_TONES = {"right": "green", "wrong": "red", "neutral": ""}


def draw(report: Report) -> list[RenderableType]:
    """The report's title and parts, to give to `console.show`."""
    drawn: list[RenderableType] = [styled(report.title, "bold")]
    before: Part | None = None
    for part in report.shown_parts:
        if isinstance(part, Paragraph) and not isinstance(before, Heading | Paragraph | None):
            drawn.append("")
        drawn += _draw_part(part)
        before = part
    return drawn


def _draw_part(part: Part) -> list[RenderableType]:
    match part:
        case Heading(text):
            return [heading(text)]
        case Paragraph(text, style, hint):
            return [styled(f"{text} {hint}".strip(), _STYLES[style])]
        case Bullets(title, lines, style):
            return [_title(title), bullets(lines, _STYLES[style])] if lines else []
        case Table():
            rows = [FittedTable(part)] if part.rows else []
            return [_title(part.title), *rows, *map(note, filter(None, [*part.notes(), part.hint]))]
        case Examples():
            return list(_examples(part))
        case ConfusionMatrix(matrix):
            return ["", DrawnMatrix(matrix)]
        case Plot():
            return [_title(part.title), DrawnPlot(part), *map(note, filter(None, [part.note]))]
        case _:
            assert_never(part)


def _title(text: str) -> RenderableType:
    return heading(text) if text else ""


def _examples(part: Examples) -> Iterator[RenderableType]:
    yield _title(part.table.title)
    if part.table.note:
        yield note(part.table.note)
    yield from map(_example, part.examples)
    if part.next_offset is not None:
        yield from ("", note(f"For more, add --offset {part.next_offset}."))


def _example(example: Example) -> RenderableType:
    lines = []
    if excerpt := example.excerpt:
        before, text, after = map(_one_line, (excerpt.before, excerpt.text, excerpt.after))
        marked = styled(f"[{text}]", "bold underline") if example.is_span else styled(text)
        lines.append(Text.assemble(styled(before), marked, styled(after)))
    for who, label, tone, detail in example.labels:
        said = styled(f"{who}: "), styled(label, _TONES[tone]), styled(f" {detail}", "dim")
        lines.append(Text.assemble(*said))
    body = Padding(Group(*lines), (0, 0, 0, 2), expand=False)
    return Group("", styled(example.title, "bold"), body)


def _one_line(text: str) -> str:
    return re.sub(r"\s+", " ", text)
