import shlex

import pytest

from labelscore.errors import InputError
from labelscore.local import evaluate
from worker import samples
from worker.demo import files
from worker.samples import news


@pytest.fixture
def folder(tmp_path):
    files.save(tmp_path)
    return tmp_path


def ranking(result):
    return [each.id for each in sorted(result.by_labeler, key=lambda each: -each.scores.f1)]


def test_the_tickets_have_every_type_of_question_and_models_that_differ(folder):
    predictions = {"triage-agent": str(folder / samples.TICKETS_AGENT)}
    with evaluate(str(folder / samples.TICKETS), predictions) as scored_run:
        result = scored_run.result()

    scored = {each.type for each in scored_run.header.questions if not each.why_skipped}
    assert scored == {"dropdown", "hierarchical_dropdown", "single_choice", "true_false"}
    assert [each.id for each in result.skipped] == ["reply"]
    assert ranking(result) == ["large-model", "triage-agent", "small-model", "keyword-rules"]


def test_the_news_has_two_label_sets_with_missed_and_spurious_spans(folder):
    with evaluate(str(folder / samples.NEWS)) as scored_run:
        result = scored_run.result()

    assert [matrix.id for matrix in result.matrices] == ["entities", "figures"]
    for matrix in result.matrices:
        assert any(cell.truth is None for cell in matrix.cells)
        assert any(cell.predicted is None for cell in matrix.cells)
    assert ranking(result) == ["large-model", "small-model", "gazetteer"]
    assert result.warnings == []


def test_a_span_covers_the_words_that_were_marked():
    document = news.project()["documents"][1]

    start, end, label = document["reviewer"]["spans"]["entities"][0]
    assert (document["text"][start:end], label) == ("Bergen Harbour Trust", "ORG")
    assert not any(set("[]~") & set(each["text"]) for each in news.project()["documents"])


def test_saving_again_changes_nothing_and_spares_a_file_of_the_users(folder):
    files.save(folder)
    (folder / samples.NEWS).write_text("mine")

    with pytest.raises(InputError, match="already exists"):
        files.save(folder)
    with pytest.raises(InputError, match="Cannot save"):
        files.save(folder / samples.NEWS)

    assert (folder / samples.NEWS).read_text() == "mine"


def test_the_commands_suggested_after_saving_work_as_printed(labelscore):
    _, *commands = labelscore("demo", "--save", "my demo").stdout.splitlines()

    assert commands
    for command in commands:
        assert "model" in labelscore(*shlex.split(command)[1:]).stdout
