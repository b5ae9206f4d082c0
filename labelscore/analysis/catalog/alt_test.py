"""Test whether a model can replace the people, with no reviewer."""

from pydantic import Field

from labelscore.analysis.agreement.alt_test import FEWEST_ROWS, alt_test
from labelscore.analysis.definition import Analysis, Parameters
from labelscore.errors import quote, quote_some
from labelscore.models.agreement import AltTest
from labelscore.models.results import Filters
from labelscore.report.parts import Bullets, Column, Paragraph, Part, Report, Table
from labelscore.report.warnings import other_warnings, urgent_warnings
from labelscore.scoring.scored_run import ScoredRun

_MEANING = [
    "A pass says that the model agrees with the other people about as well as one of them does, "
    "after an allowance of epsilon for being cheaper. It holds for this question and these people.",
    "It does not say that the model is right: where the people share a mistake, it is rewarded for "
    "making that mistake too. Nor does it cover rare classes or other kinds of item.",
    f"A model can also fail for want of rows. A person with under {FEWEST_ROWS} is not tested.",
]


class AltTestParameters(Parameters):
    model: list[str] = Field(
        [], description="A labeler that is a model. Repeatable. Default: the known models."
    )
    epsilon: float = Field(
        0.1,
        ge=0,
        le=0.3,
        description="The model's allowance: 0.2 against experts, 0.15 against skilled labelers, "
        "0.1 against a crowd.",
    )


def _run(scored_run: ScoredRun, filters: Filters, asked: AltTestParameters) -> AltTest:
    return alt_test(scored_run, filters, asked.model, asked.epsilon)


def _report(found: AltTest) -> Report:
    parts: list[Part] = [urgent_warnings(found.warnings)]
    parts += [Paragraph(model.verdict, "verdict") for model in found.models]
    people = quote_some(person.name for person in found.people) or "nobody"
    about = f"On {quote(found.question.name)}, with epsilon {found.epsilon:g}."
    about += f" Taken for people: {people}."
    parts.append(Paragraph(about, "note", "If one of them is a model, name it with --model."))
    parts += [_models(found), _people(found), Bullets("What it means", _MEANING)]
    return Report("Alt-test", [*parts, other_warnings(found.warnings)])


def _models(found: AltTest) -> Table:
    columns = [
        Column("model", "Model"),
        Column("passed", "Passed"),
        Column("winning_rate", "Winning rate", "percent"),
        Column("advantage_probability", "Advantage", "percent"),
        Column("rows", "Rows", "count"),
    ]
    models = sorted(found.models, key=lambda model: -(model.advantage_probability or 0))
    rows = [(m.name, m.passed, m.winning_rate, m.advantage_probability, m.rows) for m in models]
    note = (
        "The winning rate is the share of people that the model can stand in for. Advantage is how "
        "often it does at least as well as a person. Rank models by that."
    )
    return Table("models", "", columns, rows, note)


def _people(found: AltTest) -> Table:
    columns = [
        Column("model", "Model"),
        Column("person", "Person"),
        Column("beaten", "Can stand in"),
        Column("model_wins", "Model wins", "percent"),
        Column("person_wins", "Person wins", "percent"),
        Column("rows", "Rows", "count"),
        Column("p_value", "p", "p_value"),
    ]
    rows = [
        (model.name, one.name, one.beaten, one.model_wins, one.person_wins, one.rows, one.p_value)
        for model in found.models
        for one in model.people
    ]
    is_brief = len(found.models) == 1 and rows
    note = "A tie is a win for both. The model can stand in if it trails by clearly under epsilon."
    return Table(
        "people", "By person", columns, rows, note, 20, only_for=None if is_brief else "files"
    )


def _applies(scored_run: ScoredRun) -> bool:
    has_question = any(axis.unit == "row" for axis in scored_run.axes)
    return has_question and len(scored_run.counts.labelers) > 2


ANALYSIS = Analysis(
    "Alt-test",
    AltTestParameters,
    _run,
    _report,
    labeler_parameters=("model",),
    needs_reviewer=False,
    applies=_applies,
)
