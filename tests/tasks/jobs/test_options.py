"""Events' options: how they read and count, what they say of a run, and scoring again."""

import pytest

from labelscore.models.options import Options
from tasks.jobs.options import COUNTING, DESCRIBING, KEPT_WITH_PREDICTIONS
from tests.support.desk import predicted, project

TABLE = "id,gold,ann,bob\n1,yes,yes,no\n2,no,no,no\n3,no,yes,no\n"
PADDED = {
    "label_sets": [{"id": "ner"}],
    "documents": [
        {
            "id": "d1",
            "text": "Ada left",
            "reviewer": {"spans": {"ner": [[0, 3, "PER"]]}},
            "labelers": {"ann": {"spans": {"ner": [[0, 4, "PER"]]}}},
        }
    ],
}


def table(desk, text=TABLE, name="table.csv"):
    (desk.root / name).write_text(text)
    return name


def test_the_groups_of_options_name_only_real_ones():
    assert Options.model_fields.keys() >= COUNTING | DESCRIBING | KEPT_WITH_PREDICTIONS


def test_counting_options_are_changed_and_changed_back_with_the_source_gone(desk):
    source = desk.file(PADDED)
    desk.complete(source)
    desk.drain()
    (desk.root / source).unlink()

    found = []
    for options in ({"trim": True}, {}, {"trim": False}):
        desk.rescore(**options)
        desk.drain()
        found.append(desk.right()["ann"])

    assert found == [1, 1, 0]
    assert [run.number for run in desk.store.runs.page("p")] == [4, 3, 2, 1]
    assert desk.rows_in("blocks") == 1


def test_a_reading_option_has_the_source_read_again_and_says_when_it_is_gone(desk):
    desk.complete(table(desk), options={"reviewer": "gold"})
    desk.rescore(reviewer="ann")
    desk.drain()
    assert desk.right() == {"bob": 1}

    (desk.root / "table.csv").unlink()
    failed = desk.rescore(reviewer="bob")
    desk.drain()

    assert "no such file" in desk.job(failed).error
    assert desk.store.runs.summary("p").options.reviewer == "ann"


def test_a_project_that_is_not_completed_cannot_be_scored_again(desk):
    job_id = desk.rescore(trim=True)
    desk.drain()

    assert "not completed yet" in desk.job(job_id).error


def test_the_truth_can_be_in_another_file_but_only_under_the_source_root(desk, tmp_path_factory):
    answers = table(desk, "id,ann,bob\n1,yes,no\n2,no,no\n3,yes,no\n")
    truth = table(desk, "id,truth\n1,yes\n2,no\n3,yes\n", "truth.csv")
    outside = tmp_path_factory.mktemp("outside") / "truth.csv"
    outside.write_text((desk.root / truth).read_text())

    desk.complete(answers, options={"truth": truth})
    refused = desk.complete(answers, options={"truth": str(outside)})
    desk.drain()

    assert desk.right() == {"ann": 3, "bob": 1}
    assert "outside the source root" in desk.job(refused).error


def test_an_agents_renames_stay_with_its_predictions(desk):
    desk.complete(project(ann=3))
    shouted = {"documents": [{"id": "d1", "answers": {"q": ["Y", "Y", "N", "N"]}}]}
    desk.agent("model", shouted, options={"map": ["Y=yes", "N=no"]})
    desk.agent("other", predicted(1))
    desk.drain()

    assert desk.right() == {"ann": 3, "model": 4, "other": 1}


def test_a_given_name_outranks_the_sources_own_from_the_start_and_stays(desk):
    desk.complete(project(ann=3), options={"name": "March"})
    assert desk.store.projects.get("p").name == "March"
    desk.complete(project(ann=4))
    desk.drain()

    assert desk.store.projects.get("p").name == desk.store.runs.load("p").project.name == "March"


def test_a_run_is_dated_by_its_event_and_numbered_within_its_project(desk):
    desk.complete(project(ann=3), project_id="other")
    job_id = desk.complete(project(ann=3), occurred_at="2020-05-01T12:00:00+02:00")
    desk.drain()

    run = desk.store.runs.summary("p")
    assert (run.id, run.number, desk.job(job_id).run_number) == (2, 1, 1)
    assert run.occurred_at.isoformat() == "2020-05-01T10:00:00+00:00"


def test_the_gate_is_stored_and_announced_with_the_ranking(desk):
    desk.complete(project(ann=2, bob=4), options={"fail_under": "accuracy=0.75"})
    desk.drain()

    [announced] = desk.store.outbox.take()
    assert announced.gate == desk.store.projects.get("p").run.gate
    assert [shortfall.labeler.id for shortfall in announced.gate.shortfalls] == ["ann"]
    assert [(each.rank, each.id, each.score) for each in announced.ranking] == [
        (1, "bob", 1),
        (2, "ann", pytest.approx(1 / 3)),
    ]
    assert (announced.project_name, announced.run_number, announced.labelers) == ("Tickets", 1, 2)


def test_an_agents_gate_tests_only_that_agent_also_after_it_waited(desk):
    desk.agent("good", predicted(4), options={"fail_under": ["accuracy=0.9"]})
    desk.complete(project(ann=1))
    desk.drain()
    assert desk.store.runs.summary("p").gate.passed

    desk.agent("bad", predicted(1), options={"fail_under": ["accuracy=0.5"]})
    desk.drain()

    gate = desk.store.runs.summary("p").gate
    assert (gate.passed, [each.labeler.id for each in gate.shortfalls]) == (False, ["bad"])
    assert {labeler.id for labeler in gate.tested} == {"good", "bad"}


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"fail_under": "f1=85"}, "write f1=0.85"),
        ({"version": "previous"}, "choose another"),
        ({"name": "x" * 300}, "longer than"),
    ],
)
def test_options_that_cannot_describe_a_run_are_refused_with_the_event(desk, options, problem):
    job = desk.job(desk.complete(project(ann=3), options=options))

    assert job.kind == "bad_event"
    assert problem in job.error


def test_a_rescore_that_switches_the_truth_file_off_can_be_looked_at(desk):
    assert desk.job(desk.rescore(truth=None)).event["options"] == {"truth": None}


def test_a_gates_summary_tells_an_agents_own_thresholds_from_the_projects(desk):
    desk.complete(project(ann=1), options={"fail_under": "accuracy=0.5"})
    desk.agent("model", predicted(3), options={"fail_under": "accuracy=0.9"})
    desk.drain()

    assert desk.store.runs.summary("p").gate.summary == (
        "Gate failed for 'ann'. No shortfall for 'model'. "
        "Gate failed for 'model', by its own thresholds."
    )
