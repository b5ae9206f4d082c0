"""How a source is read and scored."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from labelscore.answer_pattern import extract_answers
from labelscore.errors import printable, quote
from labelscore.models.contract import Contract
from labelscore.models.header import Text

Format = Literal["native", "datasaur", "label-studio", "prodigy", "table", "conll"]
Match = Literal["exact", "overlap"]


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


# A flag that can be repeated also takes one bare value.
Repeatable = Annotated[list[Text], BeforeValidator(_as_list)]
Renames = Annotated[dict[Text, Text], BeforeValidator(_as_renames)]


class Options(Contract):
    """Each field is a flag, a Python keyword and an event option of the same name."""

    model_config = ConfigDict(extra="forbid")

    # These say how to read a file.
    source_format: Format | None = Field(None, description="Unset: recognised from the file.")
    reviewer: str | None = Field(None, description="The column or person that is ground truth.")
    truth: str | None = Field(None, description="Another file, which holds the ground truth.")
    strict: bool = Field(False, description="Ask wherever the data, and no option, decides.")
    encoding: str | None = Field(None, description="The encoding of a table or CoNLL file.")
    sheet: str | None = Field(None, description="The sheet of a workbook.")
    id_column: str | None = Field(None, description="The table's column of row ids.")
    document_column: str | None = Field(None, description="The table's column of documents.")
    text_column: str | None = Field(None, description="The table's column of text.")
    labeler_column: str | None = Field(None, description="The table's column of labelers.")
    answer_column: str | None = Field(None, description="The table's column of answers.")
    question_column: str | None = Field(None, description="The table's column of questions.")
    score_column: Repeatable = Field([], description="The table's columns that are labelers.")
    ignore_column: Repeatable = Field([], description="The table's columns that are not scored.")
    multi_answer: str | None = Field(
        None, min_length=1, description="What separates several answers in a table's cell."
    )
    ratings: bool = Field(False, description="A table's answers are numbers on a scale.")
    as_classes: bool = Field(
        False, description="A table's cells are classes, even if they look like lists or ratings."
    )
    tag_column: Repeatable = Field([], description="CoNLL's columns of tags, by number or name.")
    predicted_column: Repeatable = Field([], description="CoNLL's columns of predicted tags.")
    unresolved: Literal["count", "skip"] = Field(
        "count", description="What becomes of spans where Datasaur's reviewer left a conflict."
    )
    edited: Literal["count", "skip"] | None = Field(
        None,
        description="Whether a Label Studio annotation that somebody else changed counts as its "
        "author's. Unset: not if it was corrected.",
    )
    agreement: bool = Field(
        False, description="The source may have no reviewer, since only agreement is wanted."
    )

    # These say how to count what was read. Where one is unset, the data decides.
    match: Match = Field("exact", description="When two spans meet.")
    trim: bool | None = Field(
        None, description="Drop white space at a span's edges before matching. Unset: yes."
    )
    positions: Literal["characters", "utf-16", "bytes"] | None = Field(
        None, description="What the positions of spans count. Unset: the data decides."
    )
    join: Literal["id", "text"] | None = Field(
        None, description="How predictions find their item. Unset: by id, unless the texts object."
    )
    id_offset: int | None = Field(
        None, ge=-1000, le=1000, description="Added to the ids of predictions and of the truth."
    )
    blank: Literal["auto", "empty", "skip"] | None = Field(
        None,
        description="Whether a blank is the empty answer, or was not assigned or reviewed. "
        "Unset or auto: the pattern of the blanks decides.",
    )
    missing: Repeatable = Field([], description="Texts that stand for a blank, such as NA.")
    map: Renames = Field({}, description="Classes to rename, as FROM=TO.")
    ignore_class: Repeatable = Field([], description="Classes to leave out, after renaming.")
    clean_answers: bool | None = Field(
        None, description="Find the class inside an answer that fits none. Unset: yes."
    )
    answer_pattern: Annotated[str, AfterValidator(_check_pattern)] | None = Field(
        None, max_length=1000, description="A regular expression whose first group is the answer."
    )
    model: Repeatable = Field([], description="Labelers that are models.")
    person: Repeatable = Field([], description="Labelers who are people.")
    majority: bool = Field(False, description="The labelers' vote is the ground truth.")
    min_confidence: float | None = Field(
        None, allow_inf_nan=False, description="Score only labels with at least this confidence."
    )

    # These describe a stored run.
    name: Text | None = Field(None, description="The project's name.")
    version: Text | None = Field(None, description="The version of the model that predicted.")
    fail_under: Repeatable = Field([], description="The run's gate, such as f1=0.85.")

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
