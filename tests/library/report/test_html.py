import subprocess
import sys

import labelscore
from tests.support.page import MARKUP, awkward_project, many_classes_project, reviews_project


def report(tmp_path, project, **filters):
    labelscore.score(project, **filters).save(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text()


def test_names_stay_text_and_nothing_is_linked_or_loaded(tmp_path):
    html = report(tmp_path, awkward_project())

    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in html
    assert ">=1+1<" in html
    for forbidden in (MARKUP, "<script", "href=", "src=", "url(", "@import"):
        assert forbidden not in html


def test_it_says_which_filters_it_was_made_under(tmp_path):
    html = report(tmp_path, many_classes_project(documents=3), document=["doc-0", "doc-2"])

    assert "Only the documents &#39;doc-0&#39;, &#39;doc-2&#39;." in html


def test_it_names_a_chosen_document_that_the_chosen_labeler_did_not_have(tmp_path):
    project = many_classes_project(documents=2)
    project["documents"][1]["labelers"] = {"other": {}}

    html = report(tmp_path, project, document=["doc-0", "doc-1"], labeler=["m"])

    assert "Only the documents &#39;doc-0&#39;, &#39;doc-1&#39;." in html


def test_it_has_several_answers_and_ratings(tmp_path):
    html = report(tmp_path, reviews_project())

    assert "Several answers: aspects" in html
    assert "Reviewer against labelers" in html
    assert "Not scored" not in html


def test_it_stays_small_enough_to_send_however_many_classes_there_are(tmp_path):
    assert len(report(tmp_path, many_classes_project(classes=5000))) < 100_000


def test_a_project_with_nothing_to_count_has_a_report(tmp_path):
    html = report(tmp_path, many_classes_project(documents=0))

    assert "The source has no documents." in html


def test_the_command_writes_every_file_without_the_web_app(tmp_path):
    (tmp_path / "p.csv").write_text("reviewer,ann\nyes,yes\nno,yes\n")
    code = """if True:
        import contextlib, sys
        from worker.cli.main import main
        for ending in ("html", "xlsx", "csv", "svg"):
            sys.argv = ["labelscore", "score", "p.csv", "-o", f"out.{ending}"]
            with contextlib.suppress(SystemExit):
                main()
        sys.exit("worker.web" in sys.modules)"""

    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0
    assert len(list(tmp_path.glob("out.*"))) == 4
