"""Whole files: those that a real Label Studio wrote, re-saved ones and damaged ones."""

import json
import random

import pytest

from labelscore.errors import InputError
from labelscore.sources import source
from tests.library.sources.test_fuzz import damaged_bytes, damaged_value, outcomes
from tests.support.label_studio import tickets
from tests.support.label_studio.exports import choice, task, truth
from tests.support.label_studio.stand_in import RECORDED, recorded
from tests.support.scoring import score, warned, write

EXPORT = RECORDED / "export.json"


def test_a_real_export_scores_its_people_and_says_how_to_get_its_predictions():
    result = score(EXPORT)

    (labeler,) = result.by_labeler
    assert (labeler.id, labeler.scores.correct) == ("2", labeler.scores.total - 1)
    assert [one.id for one in result.matrices] == ["area", "tags", "tone", "entities"]
    assert warned(result) == {"prediction_ids": 12}


def test_neither_the_order_of_tasks_nor_their_division_into_blocks_matters(scored, monkeypatch):
    whole = scored(*recorded("tasks"))
    monkeypatch.setattr(source, "BLOCK_BYTES", 9000)

    divided = scored(*reversed(recorded("tasks")))

    assert divided.matrices == whole.matrices
    assert divided.by_labeler == whole.by_labeler


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_saved_by_a_windows_editor_scores_the_same(tmp_path, encoding):
    text = json.dumps(recorded("export"), indent=2, ensure_ascii=False).replace("\n", "\r\n")

    assert score(write(tmp_path / "e.txt", text, encoding)).matrices == score(EXPORT).matrices


def test_annotations_are_also_read_under_their_name_before_version_1(scored):
    tasks = recorded("export")
    for one in tasks:
        one["completions"] = one.pop("annotations")

    assert scored(*tasks).matrices == score(EXPORT).matrices


def test_a_json_min_export_is_refused_by_name():
    with pytest.raises(InputError, match=r"JSON-MIN export.*Export and then JSON"):
        score(RECORDED / "export-min.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a JSON export"),
        ("id,annotator\n1,2\n", "not a JSON export"),
        ({"images": [], "annotations": []}, "not a list of tasks"),
        ([], "no task has a submitted annotation"),
        ([task(), 5], "the task at position 2: Expected `object`"),
        ([task({"ground_truth": True})], "missing required field `result`"),
        ([task(truth(choice("a") | {"value": {"choice": "a"}}))], 'task 1: .* has no "choices"'),
        ([task(truth(choice("a") | {"from_name": None}))], 'task 1: .* has no "from_name"'),
        ([task(truth(choice(name))) for name in "ab"], "have the id '1'"),
    ],
)
def test_another_kind_of_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        score(write(tmp_path / "e.json", content), source_format="label-studio")


def test_a_damaged_export_gives_a_result_or_an_input_error(tmp_path):
    rng, fields = random.Random(0), ("id", "data", "annotations", "predictions")
    tasks = [{field: recorded("tasks")[2][field] for field in fields}]
    clean = write(tmp_path / "e.json", {"label_config": tickets.CONFIG, "tasks": tasks})
    files = [
        *(damaged_bytes(clean.read_bytes(), rng) for _ in range(150)),
        *(json.dumps(damaged_value(tasks, rng)) for _ in range(300)),
    ]

    assert outcomes(clean, files) == {"result", "error"}


def test_whole_numbers_may_be_written_with_a_point(scored):
    result = scored(*json.loads(EXPORT.read_text(), parse_int=float))

    assert result.by_document == score(EXPORT).by_document
    assert result.by_labeler == score(EXPORT).by_labeler
