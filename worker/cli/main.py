"""The `labelscore` command."""

import sys

import typer

from labelscore.errors import InputError, OutageError
from worker.cli import admin, decide, demo, jobs, notify, run, schema, score, serve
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
for module in (demo, score, decide, notify, run, serve, jobs, admin, schema):
    app.add_typer(module.commands)


def main() -> None:
    """Exit status: 0; 1 for a failed job or gate, or an outage; 2 for bad input or usage."""
    tune_process()
    try:
        app(prog_name="labelscore")
    except (InputError, OutageError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError:
        sys.exit("Error: Out of memory. The native .jsonl format needs least: it is streamed.")
