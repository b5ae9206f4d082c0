import json
import subprocess
import sys

from labelscore.local import evaluate
from labelscore.models.results import Filters
from tests.support.page import MARKUP, awkward_project, many_classes_project, reviews_project
from worker.web.pages.html_report import render


def report(tmp_path, project, **filters):
    path = tmp_path / "project.json"
    path.write_text(json.dumps(project))
    with evaluate(str(path)) as scored_run:
        return render(scored_run.result(Filters(**filters)))


def test_names_stay_text_and_nothing_is_linked_or_loaded(tmp_path):
    html = report(tmp_path, awkward_project())

    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in html
    assert ">=1+1<" in html
    for forbidden in (MARKUP, "<script", "href=", "src=", "url(", "@import"):
        assert forbidden not in html


def test_it_says_which_filters_it_was_made_under(tmp_path):
    html = report(tmp_path, many_classes_project(documents=3), document=["doc-0", "doc-2"])

    assert "Only these documents:</b> doc-0, doc-2" in html


def test_it_names_a_chosen_document_that_the_chosen_labeler_did_not_have(tmp_path):
    project = many_classes_project(documents=2)
    project["documents"][1]["labelers"] = {"other": {}}

    html = report(tmp_path, project, document=["doc-0", "doc-1"], labeler=["m"])

    assert "Only these documents:</b> doc-0, doc-1" in html


def test_it_has_several_answers_and_ratings(tmp_path):
    html = report(tmp_path, reviews_project())

    assert "Several answers: aspects" in html
    assert "Reviewer against labelers" in html
    assert "Not scored" not in html


def test_it_stays_small_enough_to_send_however_many_classes_there_are(tmp_path):
    assert len(report(tmp_path, many_classes_project(classes=5000))) < 100_000


def test_a_project_with_nothing_to_count_has_a_report(tmp_path):
    html = report(tmp_path, many_classes_project(documents=0))

    assert html.count('<dd class="figure">n/a</dd>') == 4


def test_it_needs_no_web_framework():
    code = "import sys, worker.web.pages.html_report; sys.exit('starlette' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
