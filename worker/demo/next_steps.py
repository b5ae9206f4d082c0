"""What to try after the demo, as commands that work as printed."""

import shlex
import shutil
import sys
from pathlib import Path

from labelscore.errors import printable
from worker.samples import NEWS, SENTIMENT, TICKETS, TICKETS_AGENT
from worker.samples.tickets import AGENT
from worker.terminal.output import write_output


def after_saving(folder: Path) -> None:
    """Print commands for the files that were saved in this folder."""
    # As an absolute path, a folder such as `-x` is not taken for a flag.
    folder = folder.absolute() if str(folder).startswith("-") else folder
    tickets, news = folder / TICKETS, folder / NEWS
    _print(
        "Saved the sample projects, which are all generated. Try:",
        _command("score", folder / SENTIMENT, "--by", "lang"),
        _command("score", tickets, "--predictions", f"{AGENT}={folder / TICKETS_AGENT}"),
        _command("score", news, "--labeler", "large-model", "--intervals"),
        _command("compare", tickets, "large-model", "small-model"),
        _command("errors", tickets, "--labeler", "large-model", "--question", "tone"),
        _command("suspects", tickets),
    )


def after_the_demo() -> None:
    """Print the ways to go on from the demo."""
    _print(
        "Try next:",
        _command("demo", "--serve") + "      # the same results, as a page",
        _command("demo", "--save", "demo") + "  # these projects as files, to try `score` on",
        _command("up") + "                # everything, for projects of your own",
    )


def _command(*arguments: str | Path) -> str:
    # `make demo` runs a labelscore that is not on the PATH.
    as_started = Path(sys.argv[0]).name == "labelscore" and not shutil.which("labelscore")
    return "  " + shlex.join([sys.argv[0] if as_started else "labelscore", *map(str, arguments)])


def _print(*lines: str) -> None:
    """Not through Rich, which would wrap a long command."""
    write_output("".join(f"{printable(line)}\n" for line in lines).encode())
