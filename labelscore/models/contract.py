"""What all pydantic contracts share."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from labelscore.errors import InputError, quote, suggest

_PROBLEMS_SHOWN = 3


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
    """Pydantic's findings as plain sentences: where, what is wrong, what was found."""
    problems = []
    for problem in error.errors(include_url=False)[:_PROBLEMS_SHOWN]:
        text = problem["msg"].removeprefix("Value error, ")
        if problem["type"] not in ("missing", "value_error", "extra_forbidden"):
            text += f", found {quote(problem['input'])}"
        where = ".".join(map(str, problem["loc"]))
        problems.append(f"{quote(where)}: {text}" if where else text)
    return "; ".join(problems)
