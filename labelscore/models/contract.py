"""What all pydantic contracts share."""

from pydantic import BaseModel, ConfigDict, ValidationError

from labelscore.errors import quote

_PROBLEMS_SHOWN = 3


class Contract(BaseModel):
    # Deferred, so that a command pays only for the contracts that it uses.
    model_config = ConfigDict(frozen=True, defer_build=True)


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
