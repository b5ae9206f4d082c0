import json
from pathlib import Path
from typing import get_args

import pytest
from jsonschema import Draft202012Validator

from labelscore.analysis.bootstrap.intervals import with_intervals
from labelscore.errors import InputError
from labelscore.local import evaluate
from labelscore.models.results import Filters
from schemas.events import parse_event
from schemas.published import json_schema
from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.jobs import drain
from worker import samples
from worker.cli.schema import SchemaName
from worker.demo import files
from worker.samples import news, tickets

ROOT = Path(__file__).parents[2]
PUBLISHED = ROOT / "docs/schemas"
CASES = sorted((ROOT / "tests/cases").glob("*.json"))
COMPLETED = {"type": "project.completed", "project_id": "p1", "source": "p1.zip"}
FINISHED = {"type": "agent.finished", "project_id": 7, "labeler": "my-model"}


def published(name):
    return json.loads((PUBLISHED / f"{name}.json").read_text())


def validator(name):
    return Draft202012Validator(published(name))


def in_one_order(schema):
    """The order of alternatives means nothing, and differs between releases of msgspec."""

    def sort(node):
        if "anyOf" in node:
            node["anyOf"].sort(key=lambda one: json.dumps(one, sort_keys=True))
        return node

    return json.loads(json.dumps(schema), object_hook=sort)


def test_the_published_schemas_are_current_and_well_formed():
    assert {path.stem for path in PUBLISHED.glob("*.json")} == set(get_args(SchemaName))
    for name in get_args(SchemaName):
        current = in_one_order(json_schema(name))
        assert in_one_order(published(name)) == current, "Run `make schemas`."
        Draft202012Validator.check_schema(published(name))


def test_the_command_prints_a_schema_and_lists_the_names_for_an_unknown_one(labelscore):
    assert json.loads(labelscore("schema", "event").stdout) == published("event")
    assert "predictions" in labelscore("schema", "events", status=2).stderr


def test_real_projects_fit_whole_and_line_by_line():
    cases = [json.loads(path.read_text()) for path in CASES]
    projects = [case for case in cases if "documents" in case]
    assert projects
    for project in (*projects, tickets.project(), news.project()):
        validator("project").validate(project)
        for document in project.pop("documents"):
            validator("document").validate(document)
        validator("project").validate(project)


def test_real_predictions_fit_whole_and_line_by_line():
    predictions = tickets.agent_predictions()

    validator("predictions").validate(predictions)
    validator("predictions").validate(predictions["documents"][0])


@pytest.mark.parametrize("name", [samples.TICKETS, samples.NEWS])
def test_real_results_fit_and_one_without_its_scores_does_not(name, tmp_path):
    files.save(tmp_path)
    with evaluate(str(tmp_path / name)) as scored_run:
        results = [scored_run.result(), with_intervals(scored_run, Filters())]

    for result in (json.loads(result.model_dump_json()) for result in results):
        validator("result").validate(result)
        del result["matrices"][0]["scores"]["f1"]
        assert not validator("result").is_valid(result)


def test_real_announcements_fit(source_root):
    files.save(source_root)
    with Store.open(Settings()) as store:
        store.inbox.accept(json.dumps(COMPLETED | {"source": samples.NEWS}).encode())
        store.inbox.accept(b"not an event")
        drain(store, Settings())
        announcements = store.outbox.take(10)

    assert {each.type for each in announcements} == {"evaluation.completed", "evaluation.failed"}
    for announcement in announcements:
        validator("announcement").validate(json.loads(announcement.model_dump_json()))


@pytest.mark.parametrize(
    "event",
    [
        COMPLETED,
        COMPLETED | {"id": "e1", "predictions": {"a": "a.json"}, "options": {"match": "overlap"}},
        FINISHED,
        FINISHED | {"predictions": "a.json", "occurred_at": "2026-01-02T03:04:05Z"},
    ],
)
def test_an_event_that_fits_is_one_that_intake_takes(event):
    validator("event").validate(event)

    assert parse_event(json.dumps(event).encode()).type == event["type"]


@pytest.mark.parametrize(
    "event",
    [
        [],
        {"project_id": "p1", "source": "p1.zip"},
        COMPLETED | {"type": "project.started"},
        COMPLETED | {"type": "agent.finished"},
        COMPLETED | {"predictions": "a.json"},
        COMPLETED | {"options": {"match": "fuzzy"}},
        FINISHED | {"options": {"colour": "red"}},
    ],
)
def test_a_wrong_event_neither_fits_nor_is_taken(event):
    assert not validator("event").is_valid(event)
    with pytest.raises(InputError):
        parse_event(json.dumps(event).encode())


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        ("project", {"documents": []}),
        ("project", {"questions": [{"id": "tone"}]}),
        ("project", {"label_sets": [{"id": "ner"}], "documents": [{"text": "no id"}]}),
        ("document", {"id": "d", "answers": {"tone": ["calm"]}}),
        ("document", {"id": "d", "reviewer": {"answers": {"tone": "calm"}}}),
        ("document", {"id": "d", "reviewer": {"spans": {"ner": [[0, 3]]}}}),
        ("document", {"id": "d", "reviewer": {"spans": {"ner": [[-1, 3, "PER"]]}}}),
        ("predictions", {"documents": [{"answers": {}}]}),
        ("predictions", {"id": "d", "spans": [[0, 3, "PER"]]}),
        ("announcement", {"type": "evaluation.completed", "id": "1"}),
    ],
)
def test_a_wrong_file_does_not_fit(name, wrong):
    assert not validator(name).is_valid(wrong)
