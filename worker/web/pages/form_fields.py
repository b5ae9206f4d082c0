"""A form's fields, made from a model's fields, and the values that such a form sends back."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import floor, log10
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from labelscore.models.metrics import METRICS
from worker.web.pages.address import Address

Control = Literal["menu", "ticks", "checkbox", "slider", "number", "text", "texts"]
# Each choice's title, by its value.
Choices = Mapping[str, str]

_LEAST_SLIDER_STEPS = 100
_MOST_TICKS = 50
# A mapping is typed as FROM=TO texts.
_REPEATABLE = ("array", "object")
# These would not read well if they were made from their names.
_LABELS = {
    "majority": "Majority vote",
    "multi_answer": "Answer separator",
    "label-studio": "Label Studio",
    "conll": "CoNLL",
    "utf-16": "UTF-16",
}
# A box can only be ticked or not, so a switch that may also be unset is a menu of these.
YES_OR_NO = {"true": "Yes", "false": "No"}


class Bounds(NamedTuple):
    """The ends of a slider, and how far one step moves it."""

    least: float
    most: float
    step: float


@dataclass(frozen=True)
class FormField:
    """One parameter, as the control that suits its type."""

    name: str
    label: str
    help: str
    control: Control
    # What the address gives it, or else its default.
    values: Sequence[str]
    choices: Choices
    is_required: bool
    has_default: bool
    bounds: Bounds | None
    # What stands in the control while it gives no value, unless the form has a word for that.
    unset: str = ""

    @property
    def value(self) -> str:
        return self.values[-1] if self.values else ""


def form_fields(
    model: type[BaseModel], names: Iterable[str], here: Address, menus: Mapping[str, Choices]
) -> list[FormField]:
    """The fields of these names. `menus` has the choices of those whose type does not give them."""
    return [_form_field(model, name, here, menus.get(name)) for name in names]


def values_for(model: type[BaseModel], here: Address) -> dict[str, Any]:
    """What an address gives a model's fields. A field that was left blank is not given."""
    given = {name: [value for value in here.all(name) if value] for name in model.model_fields}
    return {
        name: values if _schema(model, name).get("type") in _REPEATABLE else values[-1]
        for name, values in given.items()
        if values
    }


def labeler_menus(names: Choices) -> dict[str, Choices]:
    """The choices of the options that name labelers. With none, or a crowd, names are typed."""
    return dict.fromkeys(("model", "person"), names) if 0 < len(names) <= _MOST_TICKS else {}


def label_of(name: str) -> str:
    """What the page calls a parameter or one of its choices."""
    if name in METRICS:
        return METRICS[name].title
    return _LABELS.get(name, name.replace("_", " ").capitalize())


def _form_field(
    model: type[BaseModel], name: str, here: Address, menu: Choices | None
) -> FormField:
    field, schema = model.model_fields[name], _schema(model, name)
    choices = _listed_choices(schema) if menu is None else menu
    type_, default = schema.get("type"), schema.get("default")
    defaults = [] if default is None else [*default] if type_ in _REPEATABLE else [default]
    bounds = _bounds(schema)
    return FormField(
        name=name,
        label=field.title or label_of(name),
        help=_help(field.description or ""),
        control=_control(type_, choices is not None, bounds is not None),
        values=[value for value in here.all(name) if value] or [*map(str, defaults)],
        choices=choices or {},
        is_required=field.is_required(),
        has_default=bool(defaults),
        bounds=bounds,
    )


def _help(description: str) -> str:
    """Only a flag needs to say that it can be repeated, and an unset control reads "Automatic"."""
    return re.sub(r"Unset( or auto)?:", "Automatic:", description.replace(" Repeatable.", ""))


def _listed_choices(schema: Mapping[str, Any]) -> Choices | None:
    if schema.get("type") == "boolean" and schema.get("default") is None:
        return YES_OR_NO
    listed = schema.get("items", schema).get("enum")
    # Leaving a menu unset says "auto" already.
    return listed and {str(one): label_of(str(one)) for one in listed if one != "auto"}


def _control(type_: str | None, has_choices: bool, has_bounds: bool) -> Control:
    if type_ in _REPEATABLE:
        return "ticks" if has_choices else "texts"
    if has_choices:
        return "menu"
    if type_ == "boolean":
        return "checkbox"
    if type_ in ("number", "integer"):
        return "slider" if has_bounds and type_ == "number" else "number"
    return "text"


@cache
def _schema(model: type[BaseModel], name: str) -> dict[str, Any]:
    """A field's JSON schema. An optional field's is that of its value."""
    schema: dict[str, Any] = model.model_json_schema()["properties"][name]
    return {**schema, **schema.get("anyOf", [{}])[0]}


def _bounds(schema: Mapping[str, Any]) -> Bounds | None:
    least = schema.get("minimum", schema.get("exclusiveMinimum"))
    most = schema.get("maximum", schema.get("exclusiveMaximum"))
    if least is None or most is None:
        return None
    # A power of ten gives round values.
    step = 10 ** floor(log10((most - least) / _LEAST_SLIDER_STEPS))
    return Bounds(
        least + step * ("exclusiveMinimum" in schema),
        most - step * ("exclusiveMaximum" in schema),
        step,
    )
