"""The `labelscore` command."""

import sys
from importlib import import_module

import typer

from labelscore.analysis import catalog
from labelscore.errors import InputError, OutageError
from worker.runtime.tuning import tune_process

# The modules of this package with their commands, in the order of the help.
_MODULES = {
    "demo": ["demo"],
    "score": ["score"],
    "stored_scores": ["show", "runs"],
    "analyses": catalog.names(),
    "corrections": ["corrections"],
    "notify": ["notify"],
    "run": ["up", "worker"],
    "serve": ["serve"],
    "jobs": ["jobs"],
    "admin": ["status", "prune", "projects", "predictions", "batches"],
    "schema": ["schema"],
}


def main() -> None:
    """Run the command.

    It exits with 1 for a failed job or gate or an outage, and with 2 for bad input or usage.
    """
    tune_process()
    app = _build_app(invoked=next(iter(sys.argv[1:]), "--help"))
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


def _build_app(invoked: str) -> typer.Typer:
    """Load only the invoked command's module, since Typer builds every flag that it is given.

    The help needs all the modules, and so does the suggestion for a mistyped command.
    """
    app = typer.Typer(
        help="Score every labeler, person or model, against the reviewer.",
        no_args_is_help=True,
        add_completion=False,
        # Importing Rich for the help would take longer than all the rest of it.
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    needed = [name for name, commands in _MODULES.items() if invoked in commands]
    for name in needed or _MODULES:
        commands = import_module(f"worker.cli.{name}").commands
        app.add_typer(commands(invoked) if name == "analyses" else commands)
    return app


def _fail(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
