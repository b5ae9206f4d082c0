"""Options as the page names them: by their controls, with the way to any that is elsewhere."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any, NamedTuple

from markupsafe import Markup

from labelscore.options import OPTIONS
from labelscore.sentences import Command, Part, Sentence
from worker.web.pages.address import Address, project_path
from worker.web.pages.files import ROLES

_FILTERS = {
    "labeler": "the Labelers filter",
    "document": "the Documents filter",
    "question": "the Questions filter",
    "label_set": "the Label sets filter",
    "where": "the Slices filter",
    "by": "the Slices tab",
    "no_worse_than": "the gate's baseline",
    "margin": "the gate's margin",
}
# The tab and the title of the step that does what a command does.
_REVIEW_STEPS = {
    "`labelscore sample`": ("sample", "Choose rows"),
    "`labelscore estimate`": ("estimate", "Read the estimate"),
}
# The Options tab has no control for these, which come with a file.
UPLOAD_ONLY = ("name", "version", "truth", "agreement", "predictions")
_LONGEST_VALUE = 40


class Place(NamedTuple):
    """Which page is being drawn, since that decides which controls a message can point to."""

    is_upload_form: bool = False
    project_id: str | None = None
    # A project has tabs once it has scores.
    has_tabs: bool = False


# A template's macros cannot see its values, so the place is kept here while it is drawn.
PLACE: ContextVar[Place] = ContextVar("place")


def prose(message: str, is_about_upload: bool = False) -> Markup:
    """A message as HTML, which names controls in place of flags.

    A control on the Options tab is a link. For one on the upload form, a last sentence leads
    there. `is_about_upload` says that the message is about labels that are not stored, on which
    the Options tab would have no effect.
    """
    place = PLACE.get(Place())
    on_upload_form: set[str] = set()

    def control(name: str, value: Any) -> str:
        if name in _FILTERS:
            return _FILTERS[name]
        label = _label(ROLES.get(name) or OPTIONS[name].title, True if value is None else value)
        if not place.has_tabs or is_about_upload or name in UPLOAD_ONLY:
            on_upload_form.add(name)
            return label
        # The tab has controls for some options only when it is asked to.
        tab = Address(project_path(place.project_id or "")).but(tab="options", offer=name)
        return Markup('<a href="{}#{}" title="On the Options tab">{}</a>').format(tab, name, label)

    def drawn(part: Part) -> str:
        if isinstance(part, Command) and place.has_tabs and part in _REVIEW_STEPS:
            tab, title = _REVIEW_STEPS[part]
            step = Address(project_path(place.project_id or "")).but(tab=tab)
            return Markup('<a href="{}" title="On the Review tab">“{}”</a>').format(step, title)
        if isinstance(part, Command):
            return Markup("<code>{}</code>").format(part.strip("`"))
        if isinstance(part, str):
            return part
        return Markup(", ").join(control(name, value) for name, value in part.items())

    html = Markup().join(map(drawn, Sentence(message).parts))
    if not on_upload_form or place.is_upload_form:
        return html
    adds_predictions = on_upload_form == {"predictions"} and place.has_tabs
    form = Address("/new").but(**{"project" if adds_predictions else "name": place.project_id})
    subject = "That control is" if len(on_upload_form) == 1 else "Those controls are"
    return html + Markup(' {} on <a href="{}">the upload form</a>.').format(subject, form)


def in_report(text: str) -> str:
    """Name controls in a report's `Sentence`. Other text may be a user's, so it is unchanged."""
    return prose(text) if isinstance(text, Sentence) else text


def option_words(options: Mapping[str, Any]) -> str:
    """Options as a button or a list names them.

    >>> option_words({"trim": False, "map": {"PER": "person"}})
    '“Trim: no”, “Map: PER as person”'
    """
    titles = {name: option.title for name, option in OPTIONS.items()}
    return ", ".join(_label(titles.get(name, name), value) for name, value in options.items())


def _label(title: str, value: Any) -> str:
    """A control's title in quotation marks, with its value unless it is just switched on."""
    match value:
        case True:
            return f"“{title}”"
        case False | None:
            text = "no"
        case dict():
            text = ", ".join(f"{old} as {new}" for old, new in value.items())
        case list():
            text = ", ".join(map(str, value))
        case _:
            text = str(value)
    return f"“{title}: {text[:_LONGEST_VALUE]}{'…' if len(text) > _LONGEST_VALUE else ''}”"
