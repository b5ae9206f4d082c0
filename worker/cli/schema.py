"""The `schema` command, which prints the JSON Schema of a contract."""

from typing import Annotated, Literal

import typer

commands = typer.Typer()

SchemaName = Literal["project", "document", "predictions", "event", "announcement", "result"]


@commands.command()
def schema(name: Annotated[SchemaName, typer.Argument(metavar="NAME")]) -> None:
    """Print a JSON Schema.

    NAME is project, document (a line of a .jsonl project), predictions, event, announcement
    (an entry of the stream of results) or result.
    """
    import json

    from schemas.published import json_schema
    from worker.terminal.output import write_output

    write_output(json.dumps(json_schema(name), indent=2).encode() + b"\n")
