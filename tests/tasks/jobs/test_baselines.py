"""Which version a model is held against, whatever was sent, tested or pruned before."""

from datetime import timedelta
from unittest.mock import patch

import pytest

from labelscore.analysis.verdicts import previous
from labelscore.errors import InputError
from labelscore.models.results import Filters
from tasks.store.errors import NotFoundError
from tests.support.analysis import analyse, rows_project
from tests.support.desk import Desk

ROWS = 200
TRUTH = ["AB"[row % 2] for row in range(ROWS)]
GOOD, BAD, STILL_BAD = range(12), range(86), range(82)


@pytest.fixture
def desk(source_root):
    """On SQLite alone, since the choice of a baseline is the same on either database."""
    made = Desk(source_root)
    made.complete(completion())
    yield made
    made.store.close()


def completion():
    return rows_project(TRUTH, ROWS // 2, row_meta={"lang": ["en", "en", "de", "de"] * (ROWS // 4)})


def wrong_on(rows, documents=(0, 1)):
    answers = ["AB"[(row + (row in rows)) % 2] for row in range(ROWS)]
    return {
        "documents": [
            {"id": f"d{at}", "answers": {"q": answers[100 * at :][:100]}} for at in documents
        ]
    }


def send(desk, wrong, version=None, documents=(0, 1), **options):
    """Send a version, and return the gate that is stored with its run."""
    desk.agent("model", wrong_on(wrong, documents), options={"version": version, **options})
    desk.drain()
    return desk.store.runs.summary("p").gate


def gate(desk, baseline="previous", filters=None, **asked):
    return analyse("gate", desk.store.runs.load("p"), filters, no_worse_than=baseline, **asked)[0]


def outcome(found):
    [test] = found.baselines
    return found.passed, test.baseline.name


@pytest.mark.parametrize("v2_was_tested", [True, False])
def test_a_version_that_failed_is_passed_over(desk, v2_was_tested):
    send(desk, GOOD, "v1")
    send(desk, BAD, "v2", no_worse_than="previous" if v2_was_tested else None)

    stored = send(desk, STILL_BAD, "v3", no_worse_than="previous")

    assert outcome(stored) == (False, "model@v1")
    assert stored.baselines == gate(desk).baselines
    assert stored.baselines[0].difference == pytest.approx(-0.35)
    assert [one.id for one in stored.baselines[0].passed_over] == ["model@v2"]
    assert "'model@v2' was passed over as the baseline. It is behind" in stored.notes[0]
    compared = desk.store.runs.load("p", labelers=["model@previous"])
    assert compared.counts.labelers["model@previous"] == "model@v1"


@pytest.mark.parametrize("name", ["v2", "v3", None])
def test_a_retry_fails_as_the_first_try_did(desk, name):
    send(desk, GOOD, "v1")
    send(desk, BAD, "v2")

    assert outcome(send(desk, BAD, name, no_worse_than="previous")) == (False, "model@v1")


@pytest.mark.parametrize("baseline", ["previous", "model@v1", "model@previous"])
def test_sending_under_the_good_versions_name_does_not_displace_it(desk, baseline):
    send(desk, GOOD, "v1")

    for _ in range(2):
        stored = send(desk, BAD, "v1", no_worse_than=baseline)
        assert outcome(stored) == (False, "model@v1 (job 2)")
    assert "with 'model@job-4' for --no-worse-than" in stored.notes[-1]


def test_after_an_accepted_drop_previous_starts_from_that_version(desk):
    send(desk, GOOD, "v1")
    failed = send(desk, BAD, "v2", no_worse_than="previous")
    assert "send it once more with 'model@v2' for --no-worse-than" in failed.notes[-1]

    assert send(desk, BAD, "v2", no_worse_than="model@v2").passed

    assert gate(desk).passed
    assert outcome(send(desk, STILL_BAD, "v3", no_worse_than="previous")) == (True, "model@v2")
    assert outcome(send(desk, range(120), "v4", no_worse_than="previous")) == (False, "model@v3")


def test_a_completion_can_carry_the_test_and_accept_a_drop(desk):
    def complete(wrong, version, baseline):
        options = {"version": version, "no_worse_than": baseline}
        desk.complete(completion(), {"model": wrong_on(wrong)}, options=options)
        desk.drain()
        return desk.store.runs.summary("p").gate

    complete(GOOD, "v1", None)
    assert outcome(complete(BAD, "v2", "previous")) == (False, "model@v1")
    assert outcome(complete(BAD, "v3", "model@v2")) == (True, "model@v2")
    assert outcome(complete(BAD, "v4", "previous")) == (True, "model@v3")


@pytest.mark.parametrize("were_tested", [True, False])
def test_the_baseline_outlasts_many_bad_versions_and_pruning(desk, monkeypatch, were_tested):
    monkeypatch.setattr(previous, "_ALWAYS_TESTED", 3)
    monkeypatch.setattr(previous, "_VERSIONS_AT_ONCE", 4)
    send(desk, range(40), "first")
    send(desk, GOOD, "good")
    for number in range(12):
        send(
            desk,
            range(80 + number % 5),
            f"bad-{number}",
            no_worse_than="previous" if were_tested else None,
        )
    with patch.object(
        desk.store.labels, "predictions", wraps=desk.store.labels.predictions
    ) as load:
        found = gate(desk)
    assert outcome(found) == (False, "model@good")
    assert len(found.baselines[0].passed_over) == 11
    # The current version, the baseline and the latest three are all that a stored outcome leaves.
    assert len({call.args for call in load.call_args_list}) == (5 if were_tested else 14)

    desk.store.upkeep.prune(timedelta(0))

    assert desk.rows_in("predictions") == 11
    assert outcome(send(desk, BAD, no_worse_than="previous")) == (False, "model@good")
    with pytest.raises(NotFoundError, match="has been pruned"):
        desk.store.runs.load("p", labelers=["model@first"])


def test_pruning_keeps_an_accepted_drop_accepted(desk):
    send(desk, GOOD, "v1")
    send(desk, BAD, "v2", no_worse_than="model@v2")
    for number in range(11):
        send(desk, range(150), f"worse-{number}")

    desk.store.upkeep.prune(timedelta(0))

    assert outcome(send(desk, BAD, no_worse_than="previous")) == (True, "model@v2")


def test_earlier_versions_are_held_to_the_same_filters_and_margin(desk):
    english, german = [0, 1, 4, 5], [2, 3, 6, 7]
    send(desk, english, "v1")
    send(desk, german, "v2")
    send(desk, german, "v3")
    only_german = Filters(where=["lang=de"])

    assert outcome(gate(desk)) == (True, "model@v2")
    assert outcome(gate(desk, filters=only_german)) == (False, "model@v1")
    assert outcome(gate(desk, filters=only_german, margin=0.05)) == (True, "model@v2")


@pytest.mark.parametrize(("lost", "baseline"), [(4, "model@v2"), (5, "model@v1"), (9, "model@v1")])
def test_a_small_drop_that_may_have_failed_the_test_is_passed_over(desk, lost, baseline):
    """Four rows lost and none won has a p of 0.125, and five have 0.063."""
    send(desk, [], "v1")
    send(desk, range(lost), "v2")

    stored = send(desk, range(lost), "v3", no_worse_than="previous", margin=0.1)

    assert stored.baselines[0].baseline.name == baseline


def test_a_slow_slide_is_told(desk):
    send(desk, range(12), "v1")
    assert send(desk, range(15), "v2", no_worse_than="previous").notes == []

    stored = send(desk, range(18), "v3", no_worse_than="previous")

    assert outcome(stored) == (True, "model@v2")
    assert "its best version, 'model@v1', by -3.0 points" in stored.notes[0]


def test_a_version_that_skipped_items_is_no_baseline(desk):
    send(desk, GOOD, "v1")
    assert not send(desk, GOOD, "v2", documents=[1], no_worse_than="previous").passed

    stored = send(desk, BAD, "v3", no_worse_than="previous")

    assert outcome(stored) == (False, "model@v1")
    assert "covers only 50.0%" in stored.notes[0]


def test_a_version_that_no_longer_fits_is_passed_over(desk):
    send(desk, GOOD, "v1", documents=[0])
    send(desk, GOOD, "v2")
    smaller = completion()
    del smaller["documents"][0]
    desk.complete(smaller)

    stored = send(desk, range(150), "v3", documents=[1], no_worse_than="previous")

    assert outcome(stored) == (False, "model@v2")
    assert stored.notes[0].startswith("'model@v1' was passed over")


def test_a_first_version_is_compared_with_nothing_and_does_not_pass(desk):
    stored = send(desk, GOOD, "v1", no_worse_than="previous")

    assert (stored.passed, stored.baselines) == (False, [])
    assert "nothing was compared" in stored.reasons[0]
    with pytest.raises(InputError, match="nothing was compared"):
        gate(desk)


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"no_worse_than": "modle"}, "Did you mean 'model'"),
        ({"no_worse_than": "model@v11"}, "Did you mean 'model@v1'"),
        ({"no_worse_than": "previous", "margin": 2}, "write 0.02"),
    ],
)
def test_a_stored_gate_that_cannot_be_applied_fails(desk, options, told):
    send(desk, GOOD, "v1")

    stored = send(desk, GOOD, "v2", **options)

    assert not stored.passed
    assert told in stored.reasons[0]


@pytest.mark.parametrize("has_to_wait", [True, False])
def test_the_job_of_a_mistyped_agent_has_no_run_and_its_gate_fails(desk, has_to_wait):
    def complete():
        desk.complete(rows_project(TRUTH, agent=TRUTH), project_id="q")
        desk.drain()

    if not has_to_wait:
        complete()
    job = desk.agent("agnet", project_id="q", options={"fail_under": "f1=0.5"})
    desk.drain()
    if has_to_wait:
        complete()

    assert desk.job(job).run_id is None
    assert "Did you mean 'agent'?" in desk.job(job).note
    assert "Did you mean 'agent'?" in desk.store.runs.summary("q").gate.shortfalls[0].message
