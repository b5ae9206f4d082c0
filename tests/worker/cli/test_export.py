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
