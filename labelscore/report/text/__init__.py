"""A report as text, for a terminal, a file or `print`."""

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
    Headline,
    Leaf,
    Paragraph,
    Plot,
    Report,
    Table,
)
from labelscore.report.text.console import styled, to_text
from labelscore.report.text.heat_map import DrawnMatrix
from labelscore.report.text.layout import FittedTable, bullets, note
from labelscore.report.text.plot import DrawnPlot

_STYLES = {"plain": "", "verdict": "bold", "note": "dim", "warning": "yellow", "more": "dim"}
_TONES = {"right": "green", "wrong": "red", "neutral": ""}


def render(report: Report) -> str:
    """Write plain text, 100 columns wide, without the hints that suit only a command's reader."""
    return to_text(draw(report, hints=False))


def draw(report: Report, *, hints: bool = True) -> list[RenderableType]:
    """Draw the report's title and parts, for a console of any width."""
    drawn: list[RenderableType] = [styled(report.title, "bold")]
    before: Leaf | None = None
    for part in report.shown_parts:
        if own := _draw_part(part):
            own += [note(hint)] if hints and (hint := _hint(part)) else []
            follows_text = isinstance(part, Paragraph) and isinstance(before, Paragraph | None)
            # An empty line goes between parts, but not under a heading or between paragraphs.
            drawn += own if follows_text or isinstance(before, Heading) else ["", *own]
            before = part
    return drawn


def _draw_part(part: Leaf) -> list[RenderableType]:
    match part:
        case Heading(text):
            return _title(text)
        case Paragraph():
            return [styled(part.plain_text, _STYLES[part.style])]
        case Bullets(title, lines, style):
            return [*_title(title), bullets(part.texts, _STYLES[style])] if lines else []
        case Headline():
            return [FittedTable(part.as_table())]
        case Table():
            rows = [FittedTable(part)] if part.rows else []
            return [*_title(part.title), *rows, *map(note, part.notes())]
        case Examples():
            return list(_examples(part))
        case ConfusionMatrix():
            return [DrawnMatrix(part)]
        case Plot():
            return [*_title(part.title), DrawnPlot(part), *map(note, filter(None, [part.note]))]
        case _:
            assert_never(part)


def _hint(part: Leaf) -> str:
    if isinstance(part, Examples) and part.next_offset is not None:
        return f"For more, add --offset {part.next_offset}."
    return part.hint if isinstance(part, Paragraph | Table) else ""


def _title(text: str) -> list[RenderableType]:
    return [styled(text, "bold cyan")] if text else []


def _examples(part: Examples) -> Iterator[RenderableType]:
    yield from _title(part.table.title)
    if part.table.note:
        yield note(part.table.note)
    yield from map(_example, part.examples)


def _example(example: Example) -> RenderableType:
    lines = []
    if excerpt := example.excerpt:
        before, text, after = map(_one_line, (excerpt.before, excerpt.text, excerpt.after))
        marked = styled(f"[{text}]", "bold underline") if example.is_span else styled(text)
        lines.append(Text.assemble(styled(before), marked, styled(after)))
    for who, label, tone, detail, _ in example.labels:
        said = styled(f"{who}: "), styled(label, _TONES[tone]), styled(f" {detail}", "dim")
        lines.append(Text.assemble(*said))
    body = Padding(Group(*lines), (0, 0, 0, 2), expand=False)
    return Group("", styled(example.title, "bold"), body)


def _one_line(text: str) -> str:
    return re.sub(r"\s+", " ", text)
