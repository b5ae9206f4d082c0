"""Probabilities are stored as they came, and are counted again under each run's options."""

import pytest

from labelscore.analysis.catalog import load
from labelscore.models.results import Filters
from tests.support.desk import project

# The truth is yes, yes, no, no.
CHANCES = [0.9, 0.4, 0.3, 0.1]


def confidence(desk):
    analysis = load("confidence")
    return analysis.run(desk.store.runs.load("p"), Filters(), analysis.parse({}))


@pytest.mark.parametrize("outputs", [CHANCES, [[1 - p, p] for p in CHANCES]])
def test_probabilities_wait_for_their_project_and_serve_any_threshold(desk, outputs):
    desk.agent("m", outputs)
    desk.drain()
    desk.complete(project(ann=2))
    desk.drain()
    assert (desk.right(), confidence(desk).roc_auc) == ({"ann": 2, "m": 3}, 1)

    desk.rescore(threshold=0.35)
    desk.drain()
    assert (desk.right(), confidence(desk).roc_auc) == ({"ann": 2, "m": 4}, 1)


def test_an_agents_threshold_stays_with_its_own_version(desk):
    desk.complete(project(ann=2))
    desk.agent("m", CHANCES, options={"threshold": 0.35, "version": "v1"})
    desk.agent("m", CHANCES, options={"threshold": 0.05, "version": "v2"})
    desk.agent("other", CHANCES)
    desk.drain()

    result = desk.store.runs.load("p", labelers=["m@v1"]).result()

    right = {one.id: one.scores.correct for one in result.by_labeler}
    assert right == {"ann": 2, "m@v1": 4, "m": 2, "other": 3}


def test_an_agents_least_confidence_is_of_its_answers_and_not_of_the_positive_class(desk):
    desk.complete(project(ann=2))
    desk.agent("m", CHANCES, options={"min_confidence": 0.8})
    desk.drain()

    assert (desk.right()["m"], confidence(desk).total) == (2, 2)


def test_a_projects_threshold_may_wait_for_a_model_but_an_agents_must_act(desk):
    desk.complete(project(ann=2), options={"threshold": 0.35})
    job = desk.agent("m", ["yes"] * 4, options={"threshold": 0.2})
    desk.drain()

    assert "nothing to act on" in desk.job(job).error
    assert [one.code for one in desk.store.runs.load("p").result().warnings] == ["unused_threshold"]


@pytest.mark.parametrize(("outputs", "passed"), [(CHANCES, True), (CHANCES[::-1], False)])
def test_an_event_gates_roc_auc(desk, outputs, passed):
    desk.complete(project(ann=2))
    desk.agent("m", outputs, options={"fail_under": ["roc_auc=0.9"]})
    desk.drain()

    assert desk.store.runs.summary("p").gate.passed is passed


@pytest.mark.parametrize("ignored", [[], ["fish_true"]])
def test_a_class_that_a_model_lacks_fails_the_gate_of_every_later_run(desk, ignored):
    (desk.root / "pets.csv").write_text(
        "id,cat_true,dog_true,fish_true,cat_prob,dog_prob\n"
        "a,1,0,0,0.9,0.1\nb,0,1,1,0.2,0.8\nc,1,1,0,0.7,0.6\nd,0,0,1,0.3,0.4\n"
    )
    desk.complete("pets.csv", options={"fail_under": ["f1=0.9"], "ignore_column": ignored})
    desk.drain()
    assert desk.store.runs.summary("p").gate.passed is bool(ignored)

    job = desk.rescore(threshold=0.45)
    desk.drain()

    assert desk.job(job).error is None
    assert desk.store.runs.summary("p").gate.passed is bool(ignored)
