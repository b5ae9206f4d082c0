"""The next run of a project that commit 0ca01df stored takes today's defaults.

Options that the user chose still hold, even those that were the defaults when they were chosen.
"""

import json

import pytest

import labelscore
from labelscore.errors import InputError
from tasks.store.store import Store
from tests.release.format_2 import projects
from tests.release.format_2.projects import AGENTS, PENDING, PROJECTS
from tests.release.recordings import DATABASES, assert_keeps, recorded, shared_store
from tests.support.jobs import drain
from tests.support.web import serving

RUNS = recorded(projects, "runs")
# Today's defaults change the figures of these projects, and leave those of the next alone.
CHANGED = ["split", "decorated", "emotions", "stars", "votes", "other-texts", "tickets", "edges"]
CHANGED += ["private", "quotes", "uploaded"]
UNCHANGED = ["chose-blanks", "chose-edges", "switched-off", "emotion-sets", "star-ratings"]
UNCHANGED += ["layers"]
# The predictions of `maps` have options of their own, and those of `off-by-one` raise a question.
# Of `layers`, only one layer of tags was stored.
SCORED = [name for name in PROJECTS if name not in ("maps", "off-by-one", "layers")]


class Upgraded:
    """The released store, after each of its projects has had one more event."""

    def __init__(self, store, settings, with_agent):
        self.store, self.settings, self.with_agent = store, settings, with_agent
        self.runs_before = {name: store.runs.summary(name).id for name in PROJECTS}
        store.admin.retry_dead()
        self._run("project.completed", "waiting", source=PENDING["waiting"].source)
        for name, project in PROJECTS.items():
            if with_agent:
                self._run("agent.finished", name, labeler="later", predictions=project.later)
            else:
                self._run("rescore.requested", name)

    def _run(self, type_, name, **fields):
        self.store.inbox.accept(json.dumps({"type": type_, "project_id": name, **fields}).encode())
        drain(self.store, self.settings.model_copy(update={"store_text": name != "private"}))

    def result(self, name):
        """The project's current result, once all of its jobs are done."""
        jobs = [job for job in self.store.jobs.page() if job.project_id == name]
        assert [job.error for job in jobs if job.state != "done"] == []
        assert self.store.runs.summary(name).id != self.runs_before.get(name)
        return json.loads(self.store.runs.load(name).result_json())

    def score(self, source, predictions, options):
        """What the library gives for the same files."""
        root = self.settings.source_root
        files = {labeler: root / file for labeler, file in predictions.items()}
        # A gate changes no score.
        options = {name: value for name, value in options.items() if name != "fail_under"}
        return labelscore.score(root / source, files, **options).to_dict()


@pytest.fixture(scope="module", params=["rescore", "agent"])
def event(request):
    return request.param


@pytest.fixture(scope="module", params=DATABASES)
def upgraded(request, event):
    with shared_store(projects, request.param, request) as settings, Store.open(settings) as store:
        yield Upgraded(store, settings, with_agent=event == "agent")


def scores_by_labeler(result):
    """Each labeler's scores on the matrices, and on each question that is scored apart."""
    found = {(None, one["id"]): one["scores"] for one in result["by_labeler"]}
    for question in [*result["multi_answer"], *result["ratings"]]:
        found |= {(question["id"], one["id"]): one["scores"] for one in question["by_labeler"]}
    return found


def assert_same_scores(stored, scored):
    found, expected = scores_by_labeler(stored), scores_by_labeler(scored)
    assert found.keys() == expected.keys()
    assert_keeps(found, expected, "by_labeler")
    assert_keeps(stored["scores"], scored["scores"], "scores")


@pytest.mark.parametrize("name", SCORED)
def test_the_next_run_scores_as_the_library_does_today(upgraded, name):
    project = PROJECTS[name]
    predictions = project.predictions | ({"later": project.later} if upgraded.with_agent else {})

    scored = upgraded.score(project.source, predictions, project.options)

    assert_same_scores(upgraded.result(name), scored)


@pytest.mark.parametrize("name", CHANGED + UNCHANGED)
def test_figures_change_only_where_the_user_left_the_choice_open(upgraded, name):
    route = projects.routes_of(name, upgraded.runs_before[name])[0]
    before, after = scores_by_labeler(RUNS[route]), scores_by_labeler(upgraded.result(name))

    kept = [
        {metric: after[key][metric] for metric in scores} == pytest.approx(scores)
        for key, scores in before.items()
    ]

    assert all(kept) == (name in UNCHANGED)


def test_each_model_is_scored_with_its_own_map(upgraded):
    source = PROJECTS["maps"].source
    found = scores_by_labeler(upgraded.result("maps"))

    for labeler, (file, options) in {name: rest for name, *rest in AGENTS}.items():
        alone = upgraded.score(source, {labeler: file}, {"map": options["map"]})
        assert found[None, labeler]["accuracy"] == pytest.approx(0.9)
        for key, scores in scores_by_labeler(alone).items():
            assert_keeps(found[key], scores, key)


def test_ids_that_look_off_by_one_are_not_scored_again(upgraded):
    project = PROJECTS["off-by-one"]
    with pytest.raises(InputError) as asked:
        upgraded.score(project.source, project.predictions, {})
    assert asked.value.choices

    # The job may die with the question, or make a run without these predictions.
    job = next(job for job in upgraded.store.jobs.page() if job.project_id == "off-by-one")
    if job.state != "dead":
        assert (None, "model") not in scores_by_labeler(upgraded.result("off-by-one"))


@pytest.mark.parametrize("name", PENDING)
def test_a_pending_job_scores_as_the_library_does_today(upgraded, name):
    project = PENDING[name]

    scored = upgraded.score(project.source, project.predictions, project.options)

    assert_same_scores(upgraded.result(name), scored)


def test_the_earlier_runs_are_unchanged(upgraded):
    with serving(upgraded.settings) as client:
        for route, answer in RUNS.items():
            # The default metric of a comparison is now the main score.
            metric = f"&metric={answer['metric']}" if "/compare?" in route else ""
            assert_keeps(client.get(route + metric).json(), answer, route)
