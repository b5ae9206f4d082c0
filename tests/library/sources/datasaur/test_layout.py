import json
import unicodedata

import pytest

from labelscore.errors import InputError
from labelscore.models.options import Options
from labelscore.sources import source
from labelscore.sources.formats import open_project
from tests.support.datasaur_exports import (
    LABELER,
    TOP,
    ada,
    as_bytes,
    export,
    small_export,
    with_spans,
    write_folder,
    write_realistic_zip,
    write_zip,
)
from tests.support.decisions import decided
from tests.support.scoring import score, warned

REVIEWED = f"{TOP}/REVIEW/a.json"
LABELED = f"{TOP}/DOCUMENT-labeler-1_example_org/a.json"


def renamed(old, new):
    return {name.replace(old, new): content for name, content in small_export().items()}


def resaved(save):
    return {name: save(content) for name, content in small_export().items()}


def from_macos():
    files = small_export()
    forks = {"__MACOSX/" + "/._".join(name.rsplit("/", 1)): b"\0\5\x16\7" for name in files}
    return files | forks | {f"{TOP}/REVIEW/.DS_Store": b"\0"}


SAVED = {
    "as exported": small_export(),
    "no top folder": renamed(f"{TOP}/", ""),
    "inside a folder": renamed(TOP, f"review/{TOP}"),
    "titled like a labeler": renamed(TOP, "DOCUMENT-types-NzE2ZjM0YWI"),
    "titled like the source": renamed(TOP, "ROOT-causes-NzE2ZjM0YWI"),
    "names that keep their ending": renamed("/a.json", "/a.txt.json"),
    "lower case": {name.lower(): content for name, content in small_export().items()},
    "macOS": from_macos(),
    "Windows": small_export() | {f"{TOP}/REVIEW/desktop.ini": b"[x]"},
    "indented": resaved(lambda content: json.dumps(content, indent=2, sort_keys=True).encode()),
    "UTF-16": resaved(lambda content: json.dumps(content).encode("utf-16")),
    "byte order mark": resaved(lambda content: json.dumps(content).encode("utf-8-sig")),
    "an unreadable ROOT": small_export() | {f"{TOP}/ROOT-reviewer_example_org/a.json": b"?"},
}


@pytest.mark.parametrize("write", [write_zip, write_folder])
@pytest.mark.parametrize("way", SAVED)
def test_an_export_gives_the_same_result_however_it_was_saved(tmp_path, write, way):
    result = score(write(tmp_path / "export", SAVED[way]))

    assert (result.scores.total, result.scores.correct, warned(result)) == (2, 1, {})


def test_a_zip_may_have_backslashes_and_entries_for_folders(tmp_path):
    files = renamed("/", "\\") | {f"{TOP}/": b"", f"{TOP}/REVIEW/": b""}

    assert score(write_zip(tmp_path / "export.zip", files)).scores.accuracy == 0.5


def test_names_join_whichever_way_their_accents_are_composed(tmp_path):
    files = small_export()
    files[REVIEWED.replace("a.json", "é.json")] = files.pop(REVIEWED)
    files[LABELED.replace("a.json", unicodedata.normalize("NFD", "é.json"))] = files.pop(LABELED)

    assert score(write_zip(tmp_path / "export.zip", files)).scores.accuracy == 0.5


def test_a_labeler_with_no_address_goes_by_their_folder(tmp_path):
    files = small_export()
    del files[LABELED]["data"]["labelerInfo"]

    result = score(write_zip(tmp_path / "export.zip", files))

    assert [one.id for one in result.by_labeler] == ["labeler-1_example_org"]


def test_files_in_a_folder_of_another_name_are_named_as_unread(tmp_path):
    result = score(write_zip(tmp_path / "export.zip", renamed("DOCUMENT-", "AGENT-")))

    assert (warned(result), list(decided(result))) == ({"no_labelers": 1}, ["unread_file"])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "it holds nothing"),
        (renamed("/a.json", "/a.csv"), "found 'a.csv'.*Datasaur Schema"),
        (resaved(lambda _: {"sentences": [], "labels": []}), "the format JSON Advanced"),
        (resaved(lambda _: {"text": "", "entities": []}), "found 'text', 'entities'"),
        (resaved(lambda content: content | {"version": "2"}), "its version is '2'"),
        (resaved(lambda content: as_bytes(content)[:-9]), "REVIEW/a.json.*ends too early"),
        (renamed("/REVIEW/", "/final/"), "no REVIEW folder; found .*final"),
        ({LABELED: small_export()[LABELED]}, "no REVIEW folder"),
        (small_export() | renamed(TOP, "Other-1"), "several projects: 'Other-1', 'Support"),
        (small_export() | renamed("1_example_org", "1 copy"), f"'{LABELER}' has .* two folders"),
        (small_export() | {f"{TOP}/review/a.json": b"{}"}, "'review/a.json' twice"),
        (small_export() | export(None, {LABELER: with_spans([])}, "a.csv"), "document 'a.csv'"),
        (export(with_spans([], kinds=["BBOX_BASED"])), "no questions and no label.*BBOX_BASED"),
        (export(with_spans([ada()], labelSets="NER")), '"labelSets" is not as in'),
    ],
)
def test_what_is_not_a_schema_export_is_refused_with_what_was_found(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        score(write_zip(tmp_path / "export.zip", files))


def test_many_blocks_in_several_processes_give_the_result_of_one(tmp_path, monkeypatch):
    path = write_realistic_zip(tmp_path / "export.zip", files=120)
    whole = score(path)

    monkeypatch.setattr(source, "BLOCK_BYTES", 1)

    assert open_project(path, Options()).blocks == 20
    assert whole.scores.total > 20 * 4 * 5
    assert score(path).model_dump(exclude={"run"}) == whole.model_dump(exclude={"run"})
