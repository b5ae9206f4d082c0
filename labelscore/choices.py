"""The choices of a question about the input, and options as each surface spells them."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple


class Choice(NamedTuple):
    """One answer to a question about how the input is to be read."""

    # What is true if this is the answer, as a button would say it.
    label: str
    # Each takes the place of the option of that name, so a list or a map is whole.
    options: dict[str, Any]


def as_flags(options: Mapping[str, Any]) -> str:
    """Options as they are typed in a shell, such as `--blank skip --no-trim`."""
    return shlex.join(word for name, value in options.items() for word in _flag(name, value))


def as_keywords(options: Mapping[str, Any]) -> str:
    """Options as Python's keywords, such as `blank='skip', trim=False`. None is no value."""
    return ", ".join(f"{name}={'' if one is None else repr(one)}" for name, one in options.items())


def flag_name(name: str) -> str:
    """The flag of an option or a parameter, such as `--id-column`."""
    return f"--{name.replace('_', '-')}"


def _flag(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, bool):
        yield flag_name(name if value else f"no_{name}")
        return
    if isinstance(value, Mapping):
        value = [f"{old}={new}" for old, new in value.items()]
    for one in value if isinstance(value, list) else [value]:
        yield from (flag_name(name), str(one))
