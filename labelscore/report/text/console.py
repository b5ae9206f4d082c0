"""A console on which users' text stays text: never markup, emoji codes or escape codes."""

from collections.abc import Iterable
from io import BytesIO, TextIOWrapper
from typing import IO, Any

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from labelscore.errors import printable

_FILE_WIDTH = 100
# A rule under the header and no other line. In ASCII, so that every terminal shows the same.
_RULED = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)


class _SafeConsole(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str("\n".join(map(printable, text.split("\n"))), **options)


def safe_console(file: IO[str], width: int | None = None, terminal: bool | None = None) -> Console:
    """Make a console on which any `str` is safe, alone or in a table. For a style, use `styled`."""
    return _SafeConsole(
        file=file,
        width=width,
        force_terminal=terminal,
        force_jupyter=False,
        markup=False,
        emoji=False,
        highlight=False,
    )


def to_text(
    parts: Iterable[RenderableType],
    width: int = _FILE_WIDTH,
    encoding: str = "utf-8",
    *,
    is_terminal: bool = False,
) -> str:
    """Draw each part on lines of its own. Only a terminal gets colours."""
    console = safe_console(TextIOWrapper(BytesIO(), encoding), width, is_terminal)
    with console.capture() as captured:
        for part in parts:
            console.print(part)
    return "".join(f"{line.rstrip(' ')}\n" for line in captured.get().splitlines())


def styled(text: str, style: str = "") -> Text:
    """Give a user's text a style."""
    return Text(printable(text), style)


def table(*columns: str | Column) -> Table:
    """Make an empty table. A column given by its name alone holds text, and wraps."""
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
