"""The `labelscore` command."""

import sys

import typer

from labelscore.errors import InputError, OutageError
from worker.cli import admin, analyses, corrections, demo, jobs, notify, run, schema, score, serve
from worker.runtime.tuning import tune_process

app = typer.Typer(
    help="Score every labeler, person or model, against the reviewer.",
    no_args_is_help=True,
    add_completion=False,
    # Importing Rich for the help would take longer than all the rest of it.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main() -> None:
    """Run the command.

    It exits with 1 for a failed job or gate or an outage, and with 2 for bad input or usage.
    """
    tune_process()
    analysis_commands = analyses.commands(invoked=next(iter(sys.argv[1:]), "--help"))
    for commands in (demo.commands, score.commands, analysis_commands):
        app.add_typer(commands)
    for module in (corrections, notify, run, serve, jobs, admin, schema):
        app.add_typer(module.commands)
    try:
        app(prog_name="labelscore")
    except InputError as error:
        _fail(error.with_flags(), 2)
    except OutageError as error:
        _fail(str(error), 1)
    except MemoryError:
        # Status 1 would pass for a failed gate.
        _fail(
            "The input needs more memory than this machine has free. Score a part of it, or use "
            "the native .jsonl format, which is streamed.",
            2,
        )


def _fail(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
