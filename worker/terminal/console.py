"""Printing to the terminal, at its width and in its colours."""

from rich.console import Console, RenderableType

from labelscore.report.text.console import to_text
from worker.terminal.output import write_output


def show(*parts: RenderableType) -> None:
    """Print each part on lines of its own. What the terminal cannot encode becomes `?`."""
    screen = Console()
    # Drawn off the screen, so that `write_output` alone meets a closed pipe or a full disk.
    text = to_text(parts, screen.width, screen.encoding, is_terminal=screen.is_terminal)
    write_output(text.encode(screen.encoding, "replace"))
