import pytest

from tasks.store.errors import NotFoundError
from tests.support.desk import predicted, project


@pytest.fixture
def versions(desk):
    """A model sent v1, an unnamed version, and v3 twice."""
    desk.complete(project(**{"ann@example.org": 3}))
    for right, version in ((1, "v1"), (2, None), (3, "v3"), (4, "v3")):
        desk.agent("model", predicted(right), options={"version": version})
    desk.drain()
    return desk.store.versions


def right(desk, *labelers, run_id=None):
    result = desk.store.runs.load("p", run_id, labelers).result()
    return {labeler.id: labeler.scores.correct for labeler in result.by_labeler}


def test_versions_are_listed_newest_first(desk, versions):
    listed = [(version.id, version.current) for version in versions.page("p")]

    assert listed == [("model@v3", True), ("model@job-3", False), ("model@v1", False)]
    assert desk.store.runs.summary("p").versions == {"model": "v3"}


def test_a_version_is_one_more_labeler_of_any_run(desk, versions):
    own = {"ann@example.org": 3, "model": 4}

    assert right(desk, "ann@example.org", "bob@example.org") == own
    assert right(desk, "model@v1", "model@previous") == own | {"model@v1": 1, "model@previous": 3}
    assert right(desk, "model@previous", run_id=3)["model@previous"] == 1


def test_an_earlier_version_is_scored_against_todays_ground_truth(desk, versions):
    flipped = project()
    flipped["documents"][0]["reviewer"]["answers"]["q"] = ["no", "no", "yes", "yes"]
    desk.complete(flipped)
    desk.drain()

    assert right(desk, "model@v1") == {"model": 0, "model@v1": 3}


def test_a_version_that_is_unknown_is_refused_with_the_reason(desk, versions):
    with pytest.raises(NotFoundError, match="Did you mean 'model@v"):
        right(desk, "model@v2")

    with pytest.raises(NotFoundError, match="no previous version"):
        right(desk, "model@previous", run_id=2)


def test_an_earlier_version_keeps_the_renames_that_it_came_with(desk):
    numbered = {"documents": [{"id": "d1", "answers": {"q": ["L1", "L1", "L0", "L0"]}}]}
    desk.complete(project())
    desk.agent("model", numbered, options={"map": {"L1": "yes", "L0": "no"}})
    desk.agent("model", predicted(2))
    desk.drain()

    assert right(desk, "model@previous") == {"model": 2, "model@previous": 4}
