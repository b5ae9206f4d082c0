"""`export` as a command: bare files, what it says beside them, and what it refuses."""

import json

import pytest

ROWS = "id,text,ann,bob\n007,@ann hi,a,a\n8,=1+1,a,b\n"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "t.csv").write_text(ROWS)
    return tmp_path / "t.csv"


def test_standard_output_has_only_the_table(labelscore, source):
    run = labelscore("export", source, "--format", "jsonl")

    first, second = map(json.loads, run.stdout.splitlines())
    assert (first["id"], first["text"], first["answer"]) == ("007", "@ann hi", "a")
    assert (second["text"], second["answer"], second["origin"]) == ("=1+1", None, None)
    assert "1 with a tied vote" in run.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["export", "--limit", "1", "--output", "a.csv"], "holds all its rows"),
        (["export", "--output", "a.conll"], "no label set is selected"),
        (["agreement", "--output", "a.parquet"], "Cannot tell a format"),
    ],
)
def test_a_file_that_cannot_be_written_as_asked_is_refused(labelscore, source, arguments, said):
    command, *flags = arguments
    assert said in " ".join(labelscore(command, source, *flags, status=2).stderr.split())
    assert not list(source.parent.glob("a.*"))


@pytest.mark.parametrize(
    ("header", "row", "said"),
    [
        ("gold,model", "{class_},LABEL_{number}", "--map"),
        ("gold,truth,model", "{class_},{class_},{class_}", "Name the reviewer"),
        ("ann,bob,final_label", "{class_},cat,{class_}", "--reviewer final_label"),
    ],
)
def test_a_question_about_the_ground_truth_is_asked(labelscore, tmp_path, header, row, said):
    rows = (row.format(class_=("cat", "dog")[at % 2], number=at % 2) for at in range(40))
    (tmp_path / "t.csv").write_text("\n".join([header, *rows]))

    assert said in labelscore("export", "t.csv", "--format", "jsonl", status=2).stderr


def test_a_lone_column_of_ground_truth_is_no_labeler(labelscore, tmp_path):
    (tmp_path / "t.csv").write_text("id,gold\n1,cat\n2,dog\n")
    lines = labelscore("export", "t.csv", "--format", "jsonl").stdout.splitlines()

    assert [json.loads(line)["origin"] for line in lines] == ["reviewer", "reviewer"]
