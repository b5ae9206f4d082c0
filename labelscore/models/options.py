"""The model that checks the options' values. They are declared in `labelscore.options`."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, create_model

from labelscore.answer_pattern import extract_answers
from labelscore.errors import printable, quote
from labelscore.models.contract import Contract
from labelscore.models.header import Text
from labelscore.options import OPTIONS, Option


def _as_list(found: object) -> object:
    return [found] if isinstance(found, str | int | float) else found


def _as_renames(found: object) -> object:
    """Take `FROM=TO` texts, as the command does, as well as a mapping."""
    pairs = _as_list(found)
    if not isinstance(pairs, list | tuple):
        return found
    renames: dict[str, str] = {}
    for pair in pairs:
        old, _, new = (part.strip() for part in str(pair).partition("="))
        if not old or not new:
            raise ValueError(f"{quote(pair)} is not FROM=TO, such as PER=person")
        if renames.setdefault(old, new) != new:
            raise ValueError(f"{quote(old)} is given two new names; keep one")
    return renames


def _check_pattern(pattern: str) -> str:
    try:
        extract_answers([""], pattern)
    except ValueError as error:
        problem = str(error).removeprefix("Invalid ")
        if problem.startswith("replacement"):
            problem = "it has no group"
        raise ValueError(
            f"{quote(pattern)} cannot be used ({printable(problem)}). Give a regular expression in "
            "RE2's syntax, with the answer in its first pair of parentheses"
        ) from None
    return pattern


def _field(option: Option) -> Any:
    """An option's type and field, with the other forms in which its value may be given."""
    type_ = option.type
    if type_ == list[str]:
        type_ = Annotated[list[Text], BeforeValidator(_as_list)]
    elif type_ == dict[str, str]:
        type_ = Annotated[dict[Text, Text], BeforeValidator(_as_renames)]
    elif option.metavar in ("NAME", "COLUMN", "CLASS"):
        # A name may be a number, as those of a DataFrame's columns often are.
        type_ = Text | None
    elif option.metavar == "REGEX":
        type_ = Annotated[str, AfterValidator(_check_pattern)] | None
    limits = option.limits or {}
    return type_, Field(option.default, title=option.title, description=option.help, **limits)


if TYPE_CHECKING:
    from labelscore.options import Declaration as _Fields
else:
    _Fields = create_model(
        "Fields", __base__=Contract, **{name: _field(option) for name, option in OPTIONS.items()}
    )


class Options(_Fields):
    """How a source is read and counted. Each field is also a flag and a Python keyword."""

    model_config = ConfigDict(extra="forbid")

    @property
    def needs_reviewer(self) -> bool:
        """Whether a reader must find ground truth in the source itself."""
        return not (self.majority or self.agreement or self.truth)

    @property
    def trims(self) -> bool:
        """Whether white space is dropped at the edges of spans."""
        return self.trim is not False

    @property
    def cleans_answers(self) -> bool:
        """Whether a class is sought inside an answer that fits none."""
        return self.clean_answers is not False

    @property
    def decides_blanks(self) -> bool:
        """Whether it is left to the data what a blank means."""
        return self.blank in (None, "auto")
