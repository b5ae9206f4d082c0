import json

import numpy as np
import pytest

from labelscore.errors import InputError
from labelscore.models.options import Options
from labelscore.sources import source
from labelscore.sources.opening import open_source
from tests.support.scoring import CASES, as_lines, row_project, score, span_project, write

MIXED = json.loads((CASES / "mixed.json").read_text())
TEXT, LINES = json.dumps(MIXED), as_lines(MIXED)


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("p.jsonl", LINES, "utf-8"),
        ("p.json", LINES, "utf-8"),
        ("p.jsonl", json.dumps(MIXED, indent=2), "utf-8"),
        ("P.JSONL", "\n" + LINES.replace("\n", "\r\n\r\n"), "utf-8-sig"),
        ("p.jsonl", LINES.rstrip(), "utf-16"),
        ("p", TEXT, "utf-8-sig"),
        (
            "p.json",
            TEXT.replace('"reviewer"', '"Reviewer"').replace("label_sets", "Label Sets"),
            "utf-8",
        ),
        ("p.json", TEXT.replace('"tone": [', '"Tone": ['), "utf-8"),
        ("p.json", TEXT.replace('"id": "d1"', '"id": "d1", "meta": {"batch": 7}'), "utf-8"),
        ("p.json", TEXT.replace("[0, 3, ", '[0.0, "3", '), "utf-8"),
        ("p.json", TEXT.replace('"labelers": {', '"labelers": {"unassigned": null, '), "utf-8"),
    ],
    ids=range(11),
)
def test_a_file_saved_another_way_gives_the_same_result(tmp_path, name, content, encoding):
    result = score(write(tmp_path / name, content, encoding))

    assert result.matrices == score(CASES / "mixed.json").matrices


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (TEXT[:-9], "ends too early"),
        (json.dumps(MIXED, indent=1).replace('"calm"', "'calm'"), "on line 8"),
        (TEXT.replace("Ada", "Zoë").encode("cp1252"), "Save the file as UTF-8"),
        (TEXT.replace("labelers", "labellers"), "did you mean 'labelers'"),
        (TEXT.replace('"answers"', '"answer"'), "did you mean 'answers'"),
        (TEXT.replace('"required"', '"requierd"'), "did you mean 'required'"),
        (TEXT.replace('"tone": [', '"tones": ['), "Unknown question 'tones'"),
        (row_project(["a", "b"], ["a"]), "reviewer has 2 answers to 'q', but 'model' has 1"),
        (row_project(["a"], "a"), "one for each row"),
        (row_project(["a"], [["a"]]), "row 1 of document 'd1'"),
        (row_project([], [], options=["a", "a"]), "2 options have the id 'a'"),
        (row_project([], [], options=[{"id": "a", "parent": "a"}]), "form a loop"),
        (row_project([], [], options=[{"id": "a", "parent": "b"}]), "parent 'b'"),
        (span_project([], [[3, 3, "A"]]), "'model' has a span from 3 to 3"),
        (span_project([], [[-1, 3, "A"]]), ">= 0"),
        (span_project([], [[0.5, 3, "A"]]), "Expected `int`"),
        (span_project([], [[0, 3, ""]]), "Give it a class"),
        (MIXED | {"documents": MIXED["documents"] * 2}, "2 documents have the id 'd1'"),
        ({"documents": []}, "--predictions"),
    ],
    ids=range(20),
)
def test_bad_input_names_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        score(write(tmp_path / "p.json", content))


def test_a_bad_line_is_named_by_its_number_from_any_block(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 100)
    good = "".join(f'{{"id": {number}}}\n' for number in range(50))

    with pytest.raises(InputError, match=r"p\.jsonl: line 53:"):
        score(write(tmp_path / "p.jsonl", LINES + good + "{oops}\n"))


def test_every_line_is_read_once_wherever_blocks_end(tmp_path, monkeypatch):
    project = row_project(["a"], ["a"])
    project["documents"] = [project["documents"][0] | {"id": number} for number in range(3)]
    path = write(tmp_path / "p.jsonl", as_lines(project))
    line = len(json.dumps(project["documents"][0])) + 1

    for size in (line - 1, line, line + 1, 2 * line, 10):
        monkeypatch.setattr(source, "BLOCK_BYTES", size)
        assert [one.id for one in score(path).by_document] == ["0", "1", "2"]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.json.*there is no such file"):
        score(tmp_path / "gone.json")


def test_a_file_name_that_is_not_unicode_still_names_the_project(tmp_path):
    result = score(write(tmp_path / "caf\udce9.json", row_project(["a"], ["a"])))

    assert json.loads(result.model_dump_json())["project"]["id"] == "caf?"


def test_documents_on_the_first_of_many_lines_are_not_passed_over(tmp_path):
    project = row_project(["a"], ["a"])
    lines = f"{json.dumps(project)}\n{json.dumps(project['documents'][0] | {'id': 'd2'})}\n"

    with pytest.raises(InputError, match='first line has "documents"'):
        score(write(tmp_path / "p.jsonl", lines))


def test_a_missing_value_of_pandas_is_named(tmp_path):
    with pytest.raises(InputError, match="null in place of NaN"):
        score(write(tmp_path / "p.json", row_project(["a"], [float("nan")])))


def first_block(project):
    with open_source(project, Options()) as opened:
        return opened.read_block(0)


@pytest.mark.parametrize("own_field", [{}, {"batch": 7}])
def test_confidences_and_metadata_are_kept(own_field):
    project = row_project(["a", "b"], ["a", "a"])
    [document] = project["documents"]
    document["labelers"]["model"]["confidence"] = {"q": [0.5, None]}
    document |= {"meta": {"lang": "de"}, "row_meta": {"hard": [True, False]}, **own_field}

    block = first_block(project)

    np.testing.assert_equal(block.answers["q"].confidence, [np.nan, np.nan, 0.5, np.nan])
    assert (block.meta["lang"].values, block.row_meta["hard"].values) == (["de"], ["true", "false"])


def test_a_span_s_fourth_element_is_its_confidence():
    block = first_block(span_project([[0, 1, "A"]], [[0, 1, "A", 0.25], [2, 3, "B"]]))

    np.testing.assert_equal(block.spans["ner"].confidence, [np.nan, 0.25, np.nan])


@pytest.mark.parametrize(
    "value", ["high", 3, [1], None, {"q": [0.1]}, {"x": [0.1]}, {"q": "high"}, {"q": {"a": [1]}}]
)
def test_fields_of_the_user_s_own_never_make_a_file_fail(tmp_path, value):
    names = ["meta", "row_meta", "confidence", "span_confidence", "metadata", "confidences"]
    for name in names:
        project = row_project(["a", "b"], ["a", "a"])
        [document] = project["documents"]
        predicted = {"id": "d1", "answers": {"q": ["a", "b"]}, name: value}
        document["labelers"]["model"][name] = value
        if name != "confidence":
            document[name] = value

        result = score(
            write(tmp_path / "p.json", project), {"m": write(tmp_path / "m", [predicted])}
        )

        assert (result.scores.correct, result.scores.total) == (3, 4)


def test_a_project_may_have_a_layout_field_of_its_own(tmp_path):
    project = row_project(["a"], ["a"]) | {"layout": "two columns"}

    assert score(write(tmp_path / "p.json", project)).scores.accuracy == 1
