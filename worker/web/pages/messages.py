"""The library's messages in the page's words. They name flags, and the page has only controls."""

import re
from collections.abc import Mapping
from typing import get_args

from markupsafe import Markup, escape

from labelscore.models.options import Options
from labelscore.report.parts import Bullets, Paragraph, Part
from worker.web.pages.files import NO_REVIEWER, ROLES
from worker.web.pages.form_fields import label_of

# What stands for each flag and command on the page. An option's control has the option's name.
_CONTROLS = {f"--{name.replace('_', '-')}": f"“{label_of(name)}”" for name in Options.model_fields}
_CONTROLS |= {
    "--truth": f"“{ROLES['truth']}”",
    "--predictions": f"“{ROLES['predictions']}”",
    "--predictions NAME=FILE": f"“{ROLES['predictions']}”",
    "--majority": f"“{NO_REVIEWER['majority']}”",
    "`labelscore agreement`": f"“{NO_REVIEWER['agreement']}”",
    "--model": "“Model”",
    "--labeler": "the Labelers filter",
    "--question": "the Questions filter",
    "--where": "the Slices filter",
    # These follow the filter's name, so they add nothing.
    " (--labeler)": "",
    " (--question)": "",
}
_CONTROLS |= {
    f"--{name.replace('_', '-')} {choice}": f"“{label_of(name)}: {choice}”"
    for name, field in Options.model_fields.items()
    # The choices of an option that can be unset are one level further in.
    for kind in (field.annotation, *get_args(field.annotation))
    for choice in get_args(kind)
    if isinstance(choice, str)
}
_CONTROLS |= {
    f"--no-{name.replace('_', '-')}": f"“{label_of(name)}: no”"
    for name, field in Options.model_fields.items()
    if bool in get_args(field.annotation)
}

_LONGEST_FIRST = "|".join(map(re.escape, sorted(_CONTROLS, key=len, reverse=True)))
# A user's quoted value and any other command are matched too, so that they are passed over whole.
_MENTION = re.compile(rf"(?<!\w)'[^']*'(?!\w)|(?:{_LONGEST_FIRST})(?![\w-])|`[^`]+`")
_COMMAND = re.compile(r"`([^`]+)`")
_LONGEST_VALUE = 40


def naming_controls(message: str) -> str:
    """The message with each flag replaced by the control that does the same.

    >>> naming_controls("Name it with --id-column, or give --join text.")
    'Name it with “Id column”, or give “Join: text”.'
    """
    return _MENTION.sub(lambda found: _CONTROLS.get(found[0], found[0]), message)


def prose(message: str) -> Markup:
    """A message as HTML. A command that no control stands for is set as code."""
    return Markup(_COMMAND.sub(r"<code>\1</code>", str(escape(naming_controls(message)))))


def option_words(options: Mapping[str, object]) -> str:
    """Options as people read them.

    >>> option_words({"trim": True, "min_confidence": 0.9, "map": {"PER": "person"}})
    'trim, min confidence: 0.9, map: PER as person'
    """
    return ", ".join(_one_option(name.replace("_", " "), value) for name, value in options.items())


def _one_option(name: str, value: object) -> str:
    match value:
        case True:
            return name
        case False | None:
            return f"{name} off"
        case dict():
            text = ", ".join(f"{old} as {new}" for old, new in value.items())
        case list():
            text = ", ".join(map(str, value))
        case _:
            text = str(value)
    return f"{name}: {text[:_LONGEST_VALUE]}{'…' if len(text) > _LONGEST_VALUE else ''}"


def reworded(part: Part) -> Part:
    """A part of a report, with controls named in its sentences."""
    if isinstance(part, Paragraph):
        return part._replace(text=naming_controls(part.text))
    if isinstance(part, Bullets):
        return part._replace(lines=[naming_controls(line) for line in part.lines])
    return part
