"""Forms made from pydantic models: their fields, the values that they send, and their errors.

A form's state is in its address. Each field checks the value that it finds there, so a form that
is shown again after a mistake keeps what was typed and has the error beside the field.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from math import floor, log10
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from labelscore.errors import InputError, quote
from labelscore.models.contract import describe_problem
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
    "label-studio": "Label Studio",
    "conll": "CoNLL",
    "brat": "brat",
    "webanno": "WebAnno TSV",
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
    # The values that it has when the address gives none.
    defaults: Sequence[str]
    bounds: Bounds | None
    # What stands in the control while it gives no value, unless the form has a word for that.
    unset: str = ""
    # The value is a share from 0 to 1, which people type in percent.
    is_percent: bool = False
    # What is wrong with the value, as a sentence.
    problem: str = ""

    @property
    def value(self) -> str:
        """The last of the values, which is the one that counts."""
        return self.values[-1] if self.values else ""


def form_fields(
    model: type[BaseModel], names: Iterable[str], here: Address, menus: Mapping[str, Choices]
) -> list[FormField]:
    """Make the named fields of a model. `menus` gives choices to fields whose type has none."""
    return [_form_field(model, name, here, menus.get(name)) for name in names]


def values_for(model: type[BaseModel], here: Address) -> dict[str, Any]:
    """Read a model's values from a form's address, leaving out the fields that are blank.

    Percentages become shares, and a bad one raises an InputError. The model checks the rest.
    """
    values: dict[str, Any] = {}
    for name in model.model_fields:
        if not (typed := [value for value in here.all(name) if value]):
            continue
        schema = _schema(model, name)
        if schema.get("type") in _REPEATABLE:
            values[name] = typed
        else:
            values[name] = _share(typed[-1], schema) if _is_percent(schema) else typed[-1]
    return values


def place_problem(fields: Sequence[FormField], problem: str) -> dict[str, Any]:
    """Give a template its `fields`, with an error that arose after they had passed their checks.

    The error goes beside the field whose value it quotes. If there is no one such field, it is the
    `problem` of the whole form. A default is not the user's mistake, so it is never blamed.
    """
    quoted = [
        one
        for one in fields
        if any(quote(value) in problem for value in one.values if value not in one.defaults)
    ]
    if len(quoted) != 1:
        return {"fields": fields, "problem": problem}
    return {"fields": [replace(one, problem=problem) if one in quoted else one for one in fields]}


def labeler_menus(names: Choices) -> dict[str, Choices]:
    """Offer labelers as the choices of `model` and `person`, unless there are none or too many."""
    return dict.fromkeys(("model", "person"), names) if 0 < len(names) <= _MOST_TICKS else {}


def _label_of(name: str) -> str:
    """Return the label of a parameter, or of one of its choices."""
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
    defaults = [f"{100 * one:g}" if _is_percent(schema) else str(one) for one in defaults]
    label = field.title or _label_of(name)
    # A slider always shows a value, so it cannot stand for a field that may be left blank.
    bounds = _bounds(schema) if defaults else None
    return FormField(
        name=name,
        label=label,
        help=field.description or "",
        control=_control(type_, choices is not None, bounds is not None),
        values=[value for value in here.all(name) if value] or defaults,
        choices=choices or {},
        is_required=field.is_required(),
        defaults=defaults,
        bounds=bounds,
        is_percent=_is_percent(schema),
        problem=_problem(model, name, label, here) if any(here.all(name)) else "",
    )


def _problem(model: type[BaseModel], name: str, label: str, here: Address) -> str:
    try:
        model.model_validate(values_for(model, here.only([name])))
    except InputError as error:
        return str(error)
    except ValidationError as error:
        own = (problem for problem in error.errors() if problem["loc"][:1] == (name,))
        return next((f"{describe_problem(problem, label)}." for problem in own), "")
    return ""


def _is_percent(schema: Mapping[str, Any]) -> bool:
    return schema.get("unit") == "percent"


def _share(typed: str, schema: Mapping[str, Any]) -> float:
    """Convert a typed percentage. Decimal arithmetic keeps 94.75% from becoming 0.94749..."""
    typed = typed.strip()
    try:
        share = float(Decimal(typed.removesuffix("%").replace(",", ".")) / 100)
    except ArithmeticError:
        raise InputError(f"{quote(typed)} is not a number.") from None
    least, most = schema["minimum"], schema["maximum"]
    # Where only small values are allowed, as for a margin, 1 cannot have been meant as 100%.
    if 0 < share <= round(most, 2) / 100 and not typed.endswith("%"):
        meant = f"{10_000 * share:g}"
        if_meant = f" If you do mean {typed}%, type the percent sign." if share >= least else ""
        raise InputError(f"This is typed in percent. For {meant}%, type {meant}.{if_meant}")
    if not least <= share <= most:
        raise InputError(
            f"{quote(typed)} is not a percentage from {100 * least:g} to {100 * most:g}."
        )
    return share


def _listed_choices(schema: Mapping[str, Any]) -> Choices | None:
    if schema.get("type") == "boolean" and schema.get("default") is None:
        return YES_OR_NO
    listed = schema.get("items", schema).get("enum")
    # Leaving a menu unset says "auto" already.
    return listed and {str(one): _label_of(str(one)) for one in listed if one != "auto"}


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
    if _is_percent(schema):
        least, most = round(100 * least, 6), round(100 * most, 6)
    # A power of ten gives round values.
    step = 10 ** floor(log10((most - least) / _LEAST_SLIDER_STEPS))
    return Bounds(
        least + step * ("exclusiveMinimum" in schema),
        most - step * ("exclusiveMaximum" in schema),
        step,
    )
