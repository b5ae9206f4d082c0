from labelscore.analysis.changes import changes_between
from labelscore.models.results import Filters
from labelscore.report.wording import what_happened
from tests.support.analysis import mixed_project, rows_project, shuffled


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

    assert what_happened(changes_between(evaluated(project), evaluated(shuffled(project)))) == []


def test_a_filter_may_name_what_the_earlier_run_lacks(evaluated):
    before = evaluated(rows_project("AB", old="AB"))
    after = evaluated(rows_project("AB", old="AB", new="AA"))

    changes = changes_between(before, after, Filters(labeler=["new"]))

    assert changes.before is None
    assert [(one.id, one.before) for one in changes.labelers] == [("new", None)]
