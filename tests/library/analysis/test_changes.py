from labelscore.analysis.changes import changes_between
from labelscore.models.results import Filters
from labelscore.report.wording import what_happened
from tests.support.analysis import mixed_project, rows_project, spans_project


def test_changes_name_labelers_documents_and_options(evaluated):
    before = evaluated(rows_project("AB", per_document=2, gone="AB", kept="BA"))
    after = evaluated(rows_project("ABAB", per_document=2, kept="ABAB", new="BABA"), trim=True)

    assert what_happened(changes_between(before, after)) == [
        "1 document added",
        "option trim changed",
        "gone removed",
        "kept: F1 0.0% to 100.0%",
        "new added, F1 0.0%",
    ]


def test_the_same_labels_in_another_order_are_no_change(evaluated):
    project = mixed_project()
    reordered = project | {"documents": project["documents"][::-1]}

    changes = changes_between(evaluated(project), evaluated(reordered, block_bytes=4000))

    assert what_happened(changes) == []
    assert changes.reviewer_labels_changed == 0


def test_a_filter_may_name_what_the_earlier_run_lacks(evaluated):
    before = evaluated(rows_project("AB", old="AB"))
    after = evaluated(rows_project("AB", old="AB", new="AA"))

    changes = changes_between(before, after, Filters(labeler=["new"]))

    assert changes.before is None
    assert [(one.id, one.before) for one in changes.labelers] == [("new", None)]


def test_a_labeler_filter_does_not_make_old_documents_new(evaluated):
    before = evaluated(rows_project("ABAB", per_document=1, old="ABAB"))
    after = evaluated(rows_project("ABABA", per_document=1, old="ABABA", new="AAAAA"))

    assert changes_between(before, after, Filters(labeler=["new"])).documents_added == 1


def test_changed_answers_of_the_reviewer_are_counted_but_not_new_rows(evaluated):
    before = evaluated(rows_project(["A", "B", "A", None], model="ABAB"))
    after = evaluated(rows_project(["a", "A", None, "B", "B"], model="BBBBB"))

    assert changes_between(before, after).reviewer_labels_changed == 3


def test_spans_that_the_reviewer_added_removed_or_reclassed_are_counted(evaluated):
    kept = {"reviewer": [[0, 3, "A"]], "model": []}
    old = {"reviewer": [[0, 3, "A"], [5, 8, "A"], [10, 13, "A"]], "model": []}
    new = {"reviewer": [[20, 23, "A"], [5, 8, "B"], [0, 3, "A"]], "model": [[0, 3, "A"]]}
    before, after = (
        evaluated(spans_project([old, kept])),
        evaluated(spans_project([new, kept, kept])),
    )

    assert changes_between(before, after).reviewer_labels_changed == 3
    assert changes_between(before, after, Filters(document=["d1"])).reviewer_labels_changed == 0
