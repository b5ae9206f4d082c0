import pytest
from sqlalchemy import Engine, event

from tasks.store.errors import NotFoundError
from tests.support.desk import project


@pytest.fixture
def labelers(desk):
    """The history is loaded out of order, and one project is completed twice."""
    desk.complete(project(ann=0), project_id="june", occurred_at="2020-06-01T00:00:00Z")
    desk.complete(project(ann=3, bob=4), project_id="june", occurred_at="2020-06-02T00:00:00Z")
    desk.complete(project(ann=1, bob=2, cy=4), project_id="may", occurred_at="2020-05-01T00:00:00Z")
    desk.drain()
    return desk.store.labelers


def test_labelers_are_listed_over_the_current_runs(labelers):
    listed = [(one.id, one.projects, one.accuracy, one.others_accuracy) for one in labelers.page()]

    assert listed == [("ann", 2, 4 / 8, 10 / 12), ("bob", 2, 6 / 8, 8 / 12), ("cy", 1, 1, 3 / 8)]
    assert (labelers.count(), labelers.count("AN"), len(labelers.page(offset=2))) == (3, 1, 1)


def test_a_labeler_has_a_trend_against_the_others_and_recurring_confusions(labelers):
    ann = labelers.get("ann")

    trend = [(p.project.id, p.scores.accuracy, p.others_accuracy, p.labelers) for p in ann.trend]
    assert trend == [("may", 0.25, 0.75, 3), ("june", 0.75, 1, 2)]
    assert [point.coverage for point in ann.trend] == [1, 1]
    confusions = [
        (each.truth, each.predicted, each.count, each.projects) for each in ann.confusions
    ]
    assert confusions == [("no", "yes", 3, 2), ("yes", "no", 1, 1)]
    with pytest.raises(NotFoundError, match="Did you mean 'ann'"):
        labelers.get("anne")


def test_a_corrected_completion_keeps_the_projects_place_in_the_trend(desk, labelers):
    desk.complete(project(ann=2), project_id="may", occurred_at="2020-07-01T00:00:00Z")
    desk.drain()

    trend = labelers.get("ann").trend

    assert [(one.project.id, one.occurred_at.month) for one in trend] == [("may", 5), ("june", 6)]
    assert trend[0].scores.accuracy == 0.5


def steps_to_list(labelers):
    """How many instructions SQLite runs for the list and its length."""
    steps = []

    def count_steps(_connection, cursor, *_):
        cursor.connection.set_progress_handler(lambda: steps.append(1), 1)

    event.listen(Engine, "before_cursor_execute", count_steps)
    try:
        labelers.page(), labelers.count()
    finally:
        event.remove(Engine, "before_cursor_execute", count_steps)
    return len(steps)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_listing_reads_no_old_run_and_no_document_once_for_each_labeler(desk):
    def steps_after_a_run(documents, labelers):
        source = project(**{f"l{number}": 2 for number in range(labelers)})
        source["documents"] = [source["documents"][0] | {"id": f"d{n}"} for n in range(documents)]
        desk.complete(source)
        desk.drain()
        return steps_to_list(desk.store.labelers)

    first = steps_after_a_run(documents=1, labelers=2)
    for_documents = steps_after_a_run(documents=100, labelers=2) - first
    for_labelers = steps_after_a_run(documents=1, labelers=20) - first

    both = steps_after_a_run(documents=100, labelers=20) - first
    assert both == pytest.approx(for_documents + for_labelers, rel=0.1)
    assert steps_after_a_run(documents=1, labelers=2) == pytest.approx(first, rel=0.1)
