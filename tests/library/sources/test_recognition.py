import gzip
import shutil
from collections import namedtuple
from pathlib import Path

import pytest

import labelscore
from labelscore.errors import InputError
from labelscore.sources.recognition import recognise
from tests.support.scoring import row_project, score, write


@pytest.mark.parametrize(
    ("name", "content", "format_"),
    [
        ("t", b"PAR1\x15\x04", "table"),
        ("t.jsonl", '{"id": 1, "reviewer": "a", "predictions": "b"}\n', "table"),
        ("t.json", [{"id": 1, "data": "x", "gold": "vitamin O is not one"}], "table"),
        ("t.json", [{"id": 1, "text": "x", "spans": [[0, 1, "A"]]}], "table"),
        ("t.tsv", "id\tgold\tm\n1\tO\tO\n2\tB-PER\tO\n", "table"),
        ("t.txt", "id\tgold\tnote\n1\tO\tx\n2\tO\ty\n", "table"),
        ("p.json", [{"id": "d1"}, {"id": "d2", "answers": {}}], "native"),
        ("p.json", {"note": {"_input_hash": 1}, "questions": []}, "native"),
        ("e.json", [{"id": 1, "annotations": [{"result": []}]}], "label-studio"),
        ("e.jsonl", '{"text": "x", "spans": [], "_input_hash": 1}\n', "prodigy"),
        ("o.json", [0, 1, 1], "outputs"),
        ("o.json", [[{"entity_group": "PER"}]], "outputs"),
        ("g.txt", "[ O\nAda B-PER\n] O\n", "conll"),
        ("g.txt", '[ " O\nAda NNP B-PER\n', "conll"),
    ],
)
def test_a_format_is_told_from_the_content(tmp_path, name, content, format_):
    assert recognise(write(tmp_path / name, content)) == format_


def test_a_compressed_file_is_named_as_such(tmp_path):
    with pytest.raises(InputError, match="compressed"):
        score(write(tmp_path / "t.csv.gz", gzip.compress(b"id,gold\n")))


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_folder_of_tables_is_a_table(tmp_path, is_zipped):
    folder = tmp_path / "sheets"
    folder.mkdir()
    write(folder / "anna.csv", "id,answer\n")
    write(folder / "ben.jsonl", '{"id": 1, "answer": "yes"}\n')
    write(folder / "~$anna.json", b"\x04Anna")
    write(folder / "README.md", "Round two")
    path = Path(shutil.make_archive(folder, "zip", folder)) if is_zipped else folder

    assert recognise(path) == "table"


def test_a_folder_of_conll_files_has_a_version_in_each(tmp_path):
    write(tmp_path / "anna.conll", "Ada B-PER\n")

    assert recognise(tmp_path) == "versions"


def test_a_lone_json_advanced_file_is_named_as_such(tmp_path):
    file = {"sentences": [{"id": 0, "content": "Ada", "tokens": ["Ada"]}], "labels": []}

    with pytest.raises(InputError, match="JSON Advanced"):
        score(write(tmp_path / "a.json", file))


def test_named_tuples_are_records():
    row = namedtuple("row", ["reviewer", "model"])

    assert labelscore.score([row("a", "a"), row("a", "b")]).scores.accuracy == 0.5


def test_a_table_in_a_form_that_is_not_read_is_told_so(tmp_path):
    path = write(tmp_path / "t.json", '{"id": {"0": 1}, "gold": {"0": "a"}}')

    with pytest.raises(labelscore.InputError, match="save it as a list of records"):
        labelscore.score(path, reviewer="gold")


@pytest.mark.parametrize(
    "own",
    [
        {"_input_hash": 5},
        {"sentences": [{"content": "Ada left"}]},
        {"tokens": ["Ada"], "tags": ["B-PER"]},
    ],
)
def test_a_native_file_s_own_fields_do_not_make_it_another_format(own):
    project = own | row_project(["a"], ["b"])
    predictions = [own | {"id": "d1", "answers": {"q": ["a"]}}]

    assert labelscore.score(project, {"m": predictions}, labeler="m").scores.accuracy == 1


def test_records_with_tokens_and_no_tags_are_a_table():
    records = [{"tokens": ["O", "filme"], "reviewer": "good", "model": "good"}]

    assert labelscore.score(records).scores.accuracy == 1
