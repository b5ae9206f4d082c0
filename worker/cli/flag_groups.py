"""Commands that take a whole group of flags as one parameter, and list each group in `--help`.

A group is a dataclass, whose `heading` is its title in the help. Or it is a dict that is annotated
with a tuple of flags, and then the command gets the values of those that were typed.
"""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args

from typer import BadParameter
from typer.core import TyperCommand

from labelscore.errors import encodable


def flag(name: str, type_: Any, info: Any, *, is_required: bool = False) -> Parameter:
    """Declare a flag or an argument to Typer. One that is not required is None unless typed."""
    if is_required:
        return Parameter(name, Parameter.KEYWORD_ONLY, annotation=Annotated[type_, info])
    return Parameter(
        name, Parameter.KEYWORD_ONLY, annotation=Annotated[type_ | None, info], default=None
    )


def flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the flags of each group one by one, and gather their values again."""
    parameters = signature(command).parameters
    groups = {name: _flags_of(one) for name, one in parameters.items() if _is_group(one.annotation)}

    @wraps(command)
    def gather(**values: Any) -> None:
        gathered = {
            name: _gathered(
                parameters[name].annotation,
                {key: values.pop(one.name) for key, one in flags.items()},
            )
            for name, flags in groups.items()
        }
        command(**values, **gathered)

    flat = [
        one.replace(kind=Parameter.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for one in (groups[name].values() if name in groups else [parameter])
    ]
    gather.__signature__ = Signature(flat)  # type: ignore[attr-defined]
    gather.__annotations__ = {one.name: one.annotation for one in flat}
    return gather


def _is_group(annotation: Any) -> bool:
    return is_dataclass(annotation) or isinstance(get_args(annotation)[1], tuple)


def _flags_of(group: Parameter) -> dict[str, Parameter]:
    """A group's flags, by the names under which the command gets their values."""
    if is_dataclass(group.annotation):
        heading = getattr(group.annotation, "heading", None)
        fields = signature(group.annotation).parameters  # type: ignore[arg-type]
        return {name: _under(heading, one) for name, one in fields.items()}
    # Two groups may use one name, as `errors` has a class and a file that are both `truth`.
    flags = get_args(group.annotation)[1]
    return {one.name: one.replace(name=f"{group.name}_{one.name}") for one in flags}


def _under(heading: str | None, parameter: Parameter) -> Parameter:
    type_, shared = get_args(parameter.annotation)
    info = copy(shared)
    info.rich_help_panel = info.rich_help_panel or heading
    return parameter.replace(annotation=Annotated[type_, info])


def _gathered(group: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(group, type):
        return group(**values)
    return {name: _encodable(value) for name, value in values.items() if value is not None}


def _encodable(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(map(_encodable, value))
    return encodable(value) if isinstance(value, str) else value


def _has_a_value(parameter: Any) -> bool:
    """Whether a parameter gets or needs a value even if it is not typed."""
    return bool(parameter.required or parameter.envvar or parameter.default is not None)


class GroupedCommand(TyperCommand):
    """A command whose help has a section for each heading. Typer does that only with Rich."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        self._drop_unused_flags(ctx, args)
        try:
            return super().parse_args(ctx, args)
        except BadParameter as error:
            # SOURCE takes what the arguments after it leave, so it would get the blame for them.
            arguments = [one for one in self.params if one.param_type_name == "argument"]
            if error.param in arguments and arguments[1:]:
                names = " ".join(str(one.metavar) for one in arguments)
                ctx.fail(f"An argument is missing. Give {names}.")
            raise

    def _drop_unused_flags(self, ctx: Any, args: list[str]) -> None:
        """Forget the flags that stay None, since Typer would build a validator for each of them."""
        typed, _, _ = self.make_parser(ctx).parse_args(list(args))
        if "help" not in typed:
            self.params = [one for one in self.params if one.name in typed or _has_a_value(one)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                plain = "Arguments" if parameter.param_type_name == "argument" else "Options"
                heading = getattr(parameter, "rich_help_panel", None) or plain
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)
