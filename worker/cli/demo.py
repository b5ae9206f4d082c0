"""The `demo` command."""

from pathlib import Path
from typing import Annotated

import typer

from worker.cli.serve import PORT

commands = typer.Typer()


@commands.command()
def demo(
    serve: Annotated[
        bool, typer.Option("--serve", help="Leave the API and the page running on its results.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, metavar="N", help=f"Serve on this port. Default: {PORT}."),
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Only write the projects' files, to try `score` on."),
    ] = None,
) -> None:
    """Score the sample projects through the real queue."""
    serve = serve or port is not None
    if save and serve:
        raise typer.BadParameter("it starts nothing, so drop --serve.", param_hint="--save")
    if save:
        from worker.demo import files, next_steps

        files.save(save)
        next_steps.after_saving(save)
    else:
        from worker.demo.tour import run_demo

        run_demo((port or PORT) if serve else None)
