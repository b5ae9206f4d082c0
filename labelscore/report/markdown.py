"""A report as Markdown, fit for a pull request's comment. Users' text stays text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from labelscore.errors import printable
from labelscore.labels.checksums import CHECKSUM
from labelscore.labels.document import MADE_UP_DOCUMENT
from labelscore.report.parts import (
    Bullets,
    Examples,
    Heading,
    Headline,
    Leaf,
    Paragraph,
    Report,
    Table,
    value_of,
)

# GitHub takes 65,536 characters, and nobody reads that many.
_ROWS_SHOWN = 50
_MARKUP = re.compile(r"[\\`*_{}\[\]<>|~&$!#]")
# A host makes links and notifications of these even when they are escaped, but not across a joiner.
_LINK_MARKS = re.compile(r"(@|#(?=\w)|:(?=[\w/+-])|(?<=www)(?=\.)|(?<=GH)(?=-))", re.IGNORECASE)


def render(report: Report) -> str:
    """Write every part but the pictures, with at most 50 rows of each table."""
    blocks = [block for part in report.shown_parts for block in _blocks(part) if block]
    return "\n\n".join([f"## {escape(report.title)}", *blocks]) + "\n"


def escape(text: str) -> str:
    """Escape text so that Markdown shows it as it is, and makes no link or mention of it."""
    return _LINK_MARKS.sub(r"\1&#8288;", _MARKUP.sub(r"\\\g<0>", printable(text)))


def _blocks(part: Leaf) -> Iterator[str]:
    match part:
        case Heading(text):
            yield f"### {escape(text)}"
        case Paragraph(text, "more"):
            yield f"<details><summary>More scores</summary>\n\n{escape(text)}\n\n</details>"
        case Paragraph(text, style):
            yield _bold(text) if style == "verdict" else escape(text)
        case Bullets(title, lines) if lines:
            yield from (_bold(title), _list(part.texts))
        case Table():
            yield from _table(part)
        case Examples(table):
            yield from _table(_without_clutter(table))
        case Headline():
            yield from _table(part.as_table())


def _without_clutter(table: Table) -> Table:
    """Drop the columns of ids and checksums, empty ones, and a table's made-up document."""

    def says_something(place: int) -> bool:
        key, values = table.columns[place].key, {value_of(row[place]) for row in table.rows}
        is_made_up = key == "document" and values == {MADE_UP_DOCUMENT}
        return not (key.endswith("_id") or key == CHECKSUM or is_made_up or values <= {None, ""})

    kept = list(filter(says_something, range(len(table.columns))))
    rows = [[row[place] for place in kept] for row in table.rows]
    return replace(table, columns=[table.columns[place] for place in kept], rows=rows)


def _bold(text: str) -> str:
    return text and f"**{escape(text.strip())}**"


def _table(table: Table) -> Iterator[str]:
    table = replace(table, shown=min(table.shown or _ROWS_SHOWN, _ROWS_SHOWN))
    yield _bold(table.title)
    if table.rows:
        titles = [escape(column.title) for column in table.columns]
        rule = ["---" if column.unit == "text" else "--:" for column in table.columns]
        rows = [list(map(escape, row)) for row in table.shown_rows()]
        yield "\n".join(f"| {' | '.join(row)} |" for row in [titles, rule, *rows])
    yield escape(" ".join(table.notes()))


def _list(lines: Sequence[str]) -> str:
    entries = [f"- {escape(line)}" for line in lines[:_ROWS_SHOWN]]
    if len(lines) > _ROWS_SHOWN:
        entries.append(f"- And {len(lines) - _ROWS_SHOWN:,} more.")
    return "\n".join(entries)
