"""A console on which users' text stays text: never markup, emoji codes or escape codes."""

from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import IO, Any

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from labelscore.errors import printable
from worker.terminal.output import write_output

_FILE_WIDTH = 100
# A rule under the header and no other line. In ASCII, so that every terminal shows the same.
_RULED = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)


class _SafeConsole(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str("\n".join(map(printable, text.split("\n"))), **options)


def safe_console(file: IO[str], width: int | None = None, terminal: bool | None = None) -> Console:
    """Any `str` given to it, alone or in a table, is safe. For a style, use `styled`."""
    return _SafeConsole(
        file=file, width=width, force_terminal=terminal, markup=False, emoji=False, highlight=False
    )


def show(*parts: RenderableType, path: Path | None = None) -> None:
    """Print each part on lines of its own. What the terminal cannot encode becomes `?`."""
    screen = Console()
    # Drawn off the screen, so that `write_output` alone meets a closed pipe or a full disk.
    canvas = TextIOWrapper(BytesIO(), "utf-8" if path else screen.encoding)
    width = _FILE_WIDTH if path else screen.width
    console = safe_console(canvas, width, terminal=screen.is_terminal and not path)
    with console.capture() as captured:
        for part in parts:
            console.print(part)
    text = "".join(f"{line.rstrip(' ')}\n" for line in captured.get().splitlines())
    write_output(text.encode(console.encoding, "replace"), path)


def styled(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def table(*columns: str | Column) -> Table:
    """A plain name makes a column of text, which wraps and loses nothing."""
    return Table(
        *(
            Column(column, overflow="fold") if isinstance(column, str) else column
            for column in columns
        ),
        box=_RULED,
        header_style="bold",
        border_style="dim",
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )


def numbers(header: str) -> Column:
    """A column of numbers, which is never cut."""
    return Column(header, justify="right", no_wrap=True)
