"""Test whether a model can replace the people, with no reviewer."""

from pydantic import Field

from labelscore.analysis.agreement.alt_test import FEWEST_ROWS, alt_test
from labelscore.analysis.definition import Analysis, Parameters
from labelscore.errors import quote_some
from labelscore.models.agreement import AltTest
from labelscore.models.results import Filters
from labelscore.report.parts import Bullets, Paragraph, Part, Report, Table, TableColumn
from labelscore.scoring.scored_run import ScoredRun
from labelscore.sentences import Sentence

_MEANING = [
    "A pass says that the model agrees with the other people about as well as one of them does, "
    "after an allowance of epsilon for being cheaper. It holds for this question and these people.",
    "It does not say that the model is right: where the people share a mistake, it is rewarded for "
    "making that mistake too. Nor does it cover rare classes or other kinds of item.",
    f"A model can also fail for want of rows. A person with under {FEWEST_ROWS} is not tested.",
]


class AltTestParameters(Parameters):
    model: list[str] = Field(
        [], description="A labeler that is a model. By default, the known models."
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
    parts: list[Part] = [Paragraph(model.verdict, "verdict") for model in found.models]
    if found.people:
        people = quote_some(person.name for person in found.people)
        about = f"Epsilon is {found.epsilon:g}. Taken for people: {people}."
        note = Sentence(about, " If one of them is a model, name it with --model.")
        parts.append(Paragraph(note, "note"))
    if any(model.people for model in found.models):
        parts += [_models(found), _people(found), Bullets("What it means", _MEANING)]
    return Report("Alt-test", parts)


def _models(found: AltTest) -> Table:
    columns = [
        TableColumn("model", "Model"),
        TableColumn("passed", "Passed"),
        TableColumn("winning_rate", "Winning rate", "percent"),
        TableColumn("advantage_probability", "Advantage", "percent"),
        TableColumn("rows", "Rows", "count"),
    ]
    models = sorted(found.models, key=lambda model: -(model.advantage_probability or 0))
    rows = [
        (one.name, one.passed, one.winning_rate, one.advantage_probability, one.rows)
        for one in models
        if one.people
    ]
    note = (
        "The winning rate is the share of people that the model can stand in for. Advantage is how "
        "often it does at least as well as a person. Rank models by that."
    )
    return Table("models", "", columns, rows, note)


def _people(found: AltTest) -> Table:
    columns = [
        TableColumn("model", "Model"),
        TableColumn("person", "Person"),
        TableColumn("beaten", "Can stand in"),
        TableColumn("model_wins", "Model wins", "percent"),
        TableColumn("person_wins", "Person wins", "percent"),
        TableColumn("rows", "Rows", "count"),
        TableColumn("p_value", "p", "p_value"),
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
    has_question = any(target.unit == "row" for target in scored_run.targets)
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
