"""`make reference` writes the Python reference from the docstrings and the declared options."""

import inspect
import re
from functools import cached_property
from itertools import groupby
from pathlib import Path
from textwrap import dedent
from typing import get_origin

import labelscore
from labelscore.options import OPTIONS

PAGE = Path(__file__).parents[2] / "docs/python-reference.md"
OPENING = """# Python reference

[The guide](python.md) shows how these fit together. `make reference` writes this page from the
docstrings, so change those and not the page."""
ABOUT_OPTIONS = """## Options

The four scoring functions and the client take these keywords. Each is also an
[event option](events.md), and a [flag](commands.md) with hyphens for its underscores. A list also
takes one bare value, and `None` leaves an option as it is by default."""
SECTION = re.compile(r"^(Args|Returns|Raises|Example):\n((?:(?:    .*)?\n)*)", re.MULTILINE)
TYPES = {str: "text", bool: "`True` or `False`", int: "whole number", float: "number"}
TYPES |= {list: "list of texts", dict: "dict of texts"}


def reference():
    names = sorted(labelscore.__all__, key=lambda name: name[0].isupper())
    entries = [block for name in names for block in entry(name, getattr(labelscore, name))]
    return "\n\n".join([OPENING, *entries, ABOUT_OPTIONS, *options()]) + "\n"


def entry(name, public, level=2):
    """The blocks of Markdown for a function, a property, or a class with its members."""
    yield f"{'#' * level} {name}"
    if inspect.isfunction(public) or public is labelscore.Client:
        yield f"```python\n{signature(name.rpartition('.')[2], public)}\n```"
    yield SECTION.sub(section, f"{inspect.getdoc(public)}\n").strip()
    if inspect.isclass(public) and name not in ("Result", "Scores"):
        for member, value in members(public).items():
            yield from entry(f"{name}.{member}", value, level + 1)
    elif inspect.isclass(public):
        yield "Its fields are those of [the result's JSON](formats.md#the-result)."


def members(class_):
    """A class's public methods and properties, its own first. A table has many for drawing it."""
    own = (base for base in class_.__mro__ if base.__module__.startswith("labelscore"))
    prefix = "to_" if class_ is labelscore.Table else ""
    return {
        name: value
        for base in own
        for name, value in vars(base).items()
        if name.startswith(prefix) and name[0] != "_" and name != "within"
        if inspect.isfunction(value) or isinstance(value, property | cached_property)
    }


def signature(name, function):
    """A call's parameters with their defaults. The docstring says what each may be."""
    found = inspect.signature(function).parameters.values()
    plain = [one.replace(annotation=one.empty) for one in found if one.name != "self"]
    return f"{name}{inspect.Signature(plain)}".replace("'", '"')


def section(found):
    title, body = found[1], dedent(found[2]).strip()
    if title == "Example":
        words, prompt, code = body.partition(">>> ")
        return f"{words}```pycon\n{prompt}{code}\n```\n\n"
    if title == "Returns":
        return f"**Returns.** {body}\n\n"
    listed = re.sub(r"^([\w*]+): ", r"- `\1`: ", body, flags=re.MULTILINE)
    heading = "**Raises:**\n\n" if title == "Raises" else ""
    return heading + listed.replace("\n    ", "\n  ") + "\n\n"


def options():
    for group, named in groupby(OPTIONS.items(), lambda pair: pair[1].group):
        yield f"### {group}"
        yield "\n".join(["| Keyword | Value | Meaning |", "|---|---|---|", *map(option_row, named)])


def option_row(pair):
    name, option = pair
    value = ", ".join(f'`"{choice}"`' for choice in option.choices)
    value = value or TYPES[get_origin(option.value_type) or option.value_type]
    default = f' The default is `"{option.default}"`.' if option.default else ""
    return f"| `{name}` | {value} | {option.help}{default} |"


if __name__ == "__main__":
    PAGE.write_text(reference())
