"""The flags that say how to read and count a source.

They are spelled out here, and not made from `Options`, so that `--help` need not load pydantic.
"""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from labelscore.models.options import Options

_TRUTH_HELP = "The ground truth is in this other file."


def _value(metavar: str, help_: str) -> Any:
    return typer.Option(metavar=metavar, help=help_)


def _values(metavar: str, help_: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{help_} Repeatable.")


def _switch(flag: str, help_: str) -> Any:
    return typer.Option(flag, help=help_)


def _choice(help_: str) -> Any:
    return typer.Option(case_sensitive=False, help=help_)


def _column(holds: str) -> Any:
    return _value("COLUMN", f"The table's column of {holds}.")


ModelFlag = Annotated[list[str] | None, _values("NAME", "This labeler is a model.")]
PersonFlag = Annotated[list[str] | None, _values("NAME", "This labeler is a person.")]


@dataclass
class OptionFlags:
    """One field for each field of `Options` that any source can take."""

    source_format: Annotated[
        str | None,
        _value(
            "FORMAT",
            "native, datasaur, label-studio, prodigy, table or conll. Default: recognised.",
        ),
    ] = None
    reviewer: Annotated[
        str | None, _value("NAME", "The column or person that is ground truth.")
    ] = None
    truth_file: Annotated[
        str | None, typer.Option("--truth", "--truth-file", metavar="FILE", help=_TRUTH_HELP)
    ] = None
    majority: Annotated[bool, _switch("--majority", "The labelers' vote is ground truth.")] = False
    agreement: Annotated[
        bool, _switch("--agreement", "Accept a source with no reviewer, for its agreement.")
    ] = False
    strict: Annotated[
        bool,
        _switch("--strict", "Ask wherever the data decides; a skipped column fails a gate."),
    ] = False
    name: Annotated[str | None, _value("TEXT", "The project's name.")] = None

    match: Annotated[
        Literal["exact", "overlap"] | None, _choice("When two spans meet. Default: exact.")
    ] = None
    trim: Annotated[
        bool | None,
        _switch("--trim/--no-trim", "Drop white space at a span's edges. Default: yes."),
    ] = None
    positions: Annotated[
        Literal["characters", "utf-16", "bytes"] | None,
        _choice("What the positions of spans count. Default: the data decides."),
    ] = None
    join: Annotated[
        Literal["id", "text"] | None,
        _choice("How predictions find their item. Default: by id, unless the texts object."),
    ] = None
    id_offset: Annotated[
        int | None, _value("N", "Add this to the ids of --predictions and of --truth.")
    ] = None
    blank: Annotated[
        Literal["auto", "empty", "skip"] | None,
        _choice("A blank is the empty answer, or was not assigned or reviewed. Default: auto."),
    ] = None
    missing: Annotated[list[str] | None, _values("TEXT", "Read this text as a blank.")] = None
    unresolved: Annotated[
        Literal["count", "skip"] | None,
        _choice("Labelers' spans where Datasaur's reviewer left a conflict. Default: count."),
    ] = None
    edited: Annotated[
        Literal["count", "skip"] | None,
        _choice(
            "Label Studio's annotations that somebody else changed. Default: the data decides."
        ),
    ] = None
    map: Annotated[
        list[str] | None,
        _values("FROM=TO", "Rename a class on every side, or as NAME:FROM=TO for one."),
    ] = None
    ignore_class: Annotated[list[str] | None, _values("NAME", "Leave this class out.")] = None
    clean_answers: Annotated[
        bool | None,
        _switch(
            "--clean-answers/--no-clean-answers",
            "Find the class inside an answer that fits none. Default: yes.",
        ),
    ] = None
    answer_pattern: Annotated[
        str | None, _value("REGEX", "The first group of this expression is the answer.")
    ] = None
    model: ModelFlag = None
    person: PersonFlag = None
    min_confidence: Annotated[
        float | None, _value("VALUE", "Score only the labels with at least this confidence.")
    ] = None

    encoding: Annotated[
        str | None, _value("NAME", "The encoding of a table or CoNLL file, such as cp1252.")
    ] = None
    sheet: Annotated[str | None, _value("NAME", "The sheet of a workbook.")] = None
    id_column: Annotated[str | None, _column("row ids")] = None
    document_column: Annotated[str | None, _column("documents")] = None
    text_column: Annotated[str | None, _column("text")] = None
    labeler_column: Annotated[str | None, _column("labelers")] = None
    answer_column: Annotated[str | None, _column("answers")] = None
    question_column: Annotated[str | None, _column("questions")] = None
    score_column: Annotated[
        list[str] | None, _values("COLUMN", "Score this column as a labeler, and guess no other.")
    ] = None
    ignore_column: Annotated[list[str] | None, _values("COLUMN", "Do not score this column.")] = (
        None
    )
    multi_answer: Annotated[
        str | None, _value("SEPARATOR", "A table's cells hold several answers, parted by this.")
    ] = None
    ratings: Annotated[bool, _switch("--ratings", "A table's cells are ratings.")] = False
    as_classes: Annotated[
        bool, _switch("--as-classes", "A table's cells are classes, and not lists or ratings.")
    ] = False
    tag_column: Annotated[
        list[str] | None, _values("N|NAME", "A CoNLL column of tags, counted from 1.")
    ] = None
    predicted_column: Annotated[
        list[str] | None, _values("N|NAME", "A CoNLL column of predicted tags.")
    ] = None

    def given(self) -> dict[str, Any]:
        """The flags that were typed, by their names in `Options`."""
        return {
            flag.name.removesuffix("_file"): _encodable(value)
            for flag in fields(self)
            if (value := getattr(self, flag.name)) is not flag.default
        }

    def parse(self) -> "Options":
        """The options, checked. A bad value raises an InputError."""
        from labelscore.models.contract import validated
        from labelscore.models.options import Options

        return validated(Options, self.given())


@dataclass
class OptionFlagsBesideTruth(OptionFlags):
    """The flags for a command whose own `--truth` names a class."""

    truth_file: Annotated[str | None, _value("FILE", _TRUTH_HELP)] = None


def _encodable(value: object) -> object:
    """Bytes that are not UTF-8 arrive as lone surrogates, which JSON cannot hold."""
    if isinstance(value, list | tuple):
        return list(map(_encodable, value))
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
