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
    """Options as Python's keywords, such as `blank='skip', trim=False`."""
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def _flag(name: str, value: Any) -> Iterator[str]:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        yield f"--{flag}" if value else f"--no-{flag}"
        return
    if isinstance(value, Mapping):
        value = [f"{old}={new}" for old, new in value.items()]
    for one in value if isinstance(value, list) else [value]:
        yield from (f"--{flag}", str(one))
