"""The flags of the options that `labelscore.options` declares."""

from collections.abc import Iterable
from inspect import Parameter
from typing import Annotated, Any, get_origin

import typer

from labelscore.choices import flag_name
from labelscore.options import GATE_OPTIONS, OPTIONS
from worker.cli.flag_groups import flag


def option_flags(names: Iterable[str], *, truth_is_taken: bool = False) -> tuple[Parameter, ...]:
    """Make these options' flags. Where a command has its own `--truth`, ours is `--truth-file`."""
    return tuple(_option_flag(name, truth_is_taken) for name in names)


def _option_flag(name: str, truth_is_taken: bool) -> Parameter:
    option = OPTIONS[name]
    type_, help_, spellings = option.value_type, option.help, [flag_name(name)]
    if get_origin(type_) in (list, dict):
        type_, help_ = list[str], f"{help_} Repeatable."
    elif type_ is bool and option.default is None:
        spellings = [f"{flag_name(name)}/{flag_name(f'no_{name}')}"]
    elif option.default:
        help_ += f" Default: {option.default}."
    elif name == "truth":
        spellings = ["--truth-file"] if truth_is_taken else ["--truth", "--truth-file"]
    info = typer.Option(
        *spellings,
        metavar=option.metavar,
        help=help_,
        case_sensitive=False,
        rich_help_panel=option.group,
    )
    return flag(name, type_, info)


# The gate's flags belong with the report, and only an event has a version.
SOURCE_OPTIONS = [name for name in OPTIONS if name not in (*GATE_OPTIONS, "version")]
# These can be said of a stored run too.
VIEW_OPTIONS = ("model", "person", "positive")

OptionFlags = Annotated[dict[str, Any], option_flags(SOURCE_OPTIONS)]
EventFlags = Annotated[dict[str, Any], option_flags([*SOURCE_OPTIONS, "version"])]
ViewFlags = Annotated[dict[str, Any], option_flags(VIEW_OPTIONS)]
