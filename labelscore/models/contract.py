"""What all pydantic contracts share."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from labelscore.errors import InputError, quote, suggest

_PROBLEMS_SHOWN = 3
# What a value must be, by the type of pydantic's error.
_REQUIREMENTS = {
    "int_parsing": "a whole number",
    "float_parsing": "a number",
    "finite_number": "a number",
    "bool_parsing": "true or false",
    "literal_error": "{expected}",
    "greater_than": "more than {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "less than {lt}",
    "less_than_equal": "at most {le}",
    "string_type": "text",
    "string_too_long": "at most {max_length:,} characters long",
}


class Contract(BaseModel):
    """A record that checks its fields and never changes."""

    # Deferred, so that a command pays only for the contracts that it uses.
    model_config = ConfigDict(frozen=True, defer_build=True)


Checked = TypeVar("Checked", bound=Contract)


def validated(contract: type[Checked], values: Mapping[str, Any]) -> Checked:
    """Build a contract from a user's keywords. A mistake raises an InputError that names it."""
    for name in values.keys() - contract.model_fields.keys():
        raise InputError(f"Unknown keyword {quote(name)}. {suggest(name, contract.model_fields)}")
    try:
        return contract(**values)
    except ValidationError as error:
        raise InputError(f"{explain(error)}.") from None


def explain(error: ValidationError) -> str:
    """Describe the first few problems of a failed validation, each with its place."""
    clauses = []
    for problem in error.errors(include_url=False)[:_PROBLEMS_SHOWN]:
        place = ".".join(map(str, problem["loc"]))
        clauses.append(describe_problem(problem, place and quote(place)))
    return "; ".join(clauses)


def describe_problem(problem: Mapping[str, Any], subject: str) -> str:
    """Put one of pydantic's errors into plain words, as a clause about `subject`.

    >>> describe_problem({"type": "int_parsing", "input": "many"}, "The limit")
    "The limit must be a whole number, but is 'many'"
    """
    kind, found = problem["type"], quote(problem["input"])
    if kind == "missing":
        return f"{subject} is missing"
    if kind == "extra_forbidden":
        return f"{subject} is unknown"
    if subject and kind in _REQUIREMENTS:
        requirement = _REQUIREMENTS[kind].format(**problem.get("ctx", {}))
        return f"{subject} must be {requirement}, but is {found}"
    text: str = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if kind != "value_error":
        text += f", found {found}"
    return f"{subject}: {text}" if subject else text
