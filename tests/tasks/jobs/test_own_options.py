"""Options that come with predictions act on those alone, and a stored run keeps its reading."""

import pytest

from labelscore import score
from labelscore.analysis.catalog import load
from labelscore.models.results import Filters
from tests.support.desk import project
from tests.support.tables import as_csv


def answering(*answers, **more):
    return {"documents": [{"id": "d1", "answers": {"q": list(answers)}, **more}]}


def errors(scored_run):
    analysis = load("errors")
    return analysis.run(scored_run, Filters(), analysis.parse({})).total


def test_two_models_with_opposite_maps_are_each_read_by_their_own(desk):
    desk.complete(project(ann=3))
    desk.agent("a", answering("0", "0", "1", "1"), options={"map": ["0=yes", "1=no"]})
    desk.agent("b", answering("1", "**1**", "0", "1"), options={"map": ["1=yes", "0=no"]})
    desk.drain()

    assert desk.right() == {"ann": 3, "a": 4, "b": 3}
    assert errors(desk.store.runs.load("p")) == 2


def test_an_agents_map_changes_nobody_elses_labels(desk):
    desk.complete(project(ann=1))
    desk.agent("model", answering("yes", "yes", "yes", "yes"), options={"map": ["no=yes"]})
    desk.drain()

    assert desk.right() == {"ann": 1, "model": 2}


def test_the_map_of_an_agent_that_wrote_into_the_source_is_its_own(desk):
    desk.complete(project(ann=4, bot=0))
    desk.drain()
    desk.agent("bot", options={"map": ["yes=no", "no=yes"]})
    desk.drain()

    scored_run = desk.store.runs.load("p")
    assert (desk.right(), errors(scored_run), scored_run.models) == (
        {"ann": 4, "bot": 4},
        0,
        {"bot"},
    )


def test_each_version_is_read_under_the_options_that_it_came_with(desk):
    desk.complete(project(ann=3))
    desk.agent(
        "m", answering("0", "0", "1", "1"), options={"map": ["0=yes", "1=no"], "version": "v1"}
    )
    desk.agent(
        "m", answering("1", "0", "0", "0"), options={"map": ["1=yes", "0=no"], "version": "v2"}
    )
    desk.drain()

    result = desk.store.runs.load("p", labelers=["m@v1"]).result()

    assert {one.id: one.scores.correct for one in result.by_labeler} == {
        "ann": 3,
        "m": 3,
        "m@v1": 4,
    }


@pytest.mark.parametrize(
    ("for_all", "own", "expected"),
    [
        ({}, {"clean_answers": False}, {"own": 1, "other": 3}),
        ({"clean_answers": False}, {"clean_answers": True}, {"own": 3, "other": 1}),
        ({}, {"answer_pattern": "pick (.+)"}, {"own": 4, "other": 3}),
        ({}, {"missing": ["No."]}, {"own": 2, "other": 3}),
        ({}, {"min_confidence": 0.5}, {"own": 2, "other": 3}),
    ],
)
def test_how_an_agents_answers_are_read_is_its_own_affair(desk, for_all, own, expected):
    answers = answering("yes", "**yes**", "No.", "So pick no", confidence={"q": [0.1, 1, 1, 1]})
    desk.complete(project(), options=for_all)
    desk.agent("own", answers, options=own)
    desk.agent("other", answers)
    desk.drain()

    assert desk.right() == expected


def test_an_agents_other_vocabulary_is_asked_of_its_own_job(desk):
    (desk.root / "t.csv").write_text(as_csv([["id", "reviewer"], *enumerate(["yes", "no"] * 5)]))
    (desk.root / "m.csv").write_text(as_csv([["id", "prediction"], *enumerate(["L1", "L0"] * 5)]))
    desk.complete("t.csv")
    job_id = desk.agent("m", "m.csv")
    desk.drain()

    assert desk.job(job_id).choices[0].options == {"map": {"L0": "no", "L1": "yes"}}


COLUMNS = {
    "optional": (["a", "", "b", ""] * 10, ["a", "", "", ""] + ["a", "", "b", ""] * 9),
    "stopped": (["a", "NA", "b", "b"] * 10, ["a", "b"] * 12 + [""] * 16),
    "several": (["a,b", "a", "b", "a"] * 10, ["b,a", "a", "a,b", "c"] * 10),
    "ratings": (["1.5", "2", "", "4"] * 10, ["1", "Rating: 2", "3", "4.5"] * 10),
    "prose": (["a", "b"] * 20, [f"<think>{'Hm. ' * row}</think>a" for row in range(39)] + ["No"]),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_stored_run_has_the_scores_the_reading_and_the_errors_of_the_command(desk, name):
    path = desk.root / "t.csv"
    path.write_text(
        as_csv([["id", "reviewer", "ann"], *zip(range(40), *COLUMNS[name], strict=True)])
    )
    desk.complete("t.csv")
    desk.drain()

    stored, local = desk.store.runs.load("p"), score(path)

    apart = {"run", "project"}
    assert stored.result().model_dump(exclude=apart) == local.result.model_dump(exclude=apart)
    assert errors(stored) == local.errors().total > 0
