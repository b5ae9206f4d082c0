import pytest

from labelscore.analysis.changes import changes_between
from labelscore.local import evaluate
from labelscore.models.results import Filters
from labelscore.report.runs import what_happened
from tests.support.analysis import every_kind_project, mixed_project, rows_project, spans_project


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


@pytest.mark.parametrize(
    ("filters", "changed"),
    [
        ({}, 6),
        ({"question": ["stars"]}, 3),
        ({"where": ["lang=de"]}, 1),
        ({"where": ["lang=en"], "question": ["tags"]}, 1),
    ],
)
def test_the_reviewers_changes_are_of_every_kind_and_under_the_filters(evaluated, filters, changed):
    old = every_kind_project(4)
    # The first row's tags and the last row's stars are only written in another way.
    new = every_kind_project(
        4,
        tone=["angry", "calm", "calm", "angry"],
        tags=[["b", "a"], ["a"], ["a", "b"], ["b"]],
        stars=[2, 4, 3, "5.0"],
    )

    changes = changes_between(evaluated(old), evaluated(new), Filters(**filters))

    assert changes.reviewer_labels_changed == changed


def test_a_slice_may_be_new(evaluated):
    before = evaluated(rows_project("AB", m="AB", row_meta={"lang": ["en", "en"]}))
    after = evaluated(rows_project("ABA", m="ABB", row_meta={"lang": ["en", "en", "de"]}))

    new = changes_between(before, after, Filters(where=["lang=de"]))
    both = changes_between(before, after, Filters(where=["lang=de", "lang=en"]))

    assert (new.before, new.after.total) == (None, 1)
    assert (both.before.total, both.after.total) == (2, 3)


def test_each_kind_of_question_has_its_scores_in_both_runs(evaluated):
    before = evaluated(every_kind_project(4))
    after = evaluated(every_kind_project(4, stars=[2, 5, 1, 5]))

    *_, stars = overall = changes_between(before, after).overall

    assert [one.question and one.question.id for one in overall] == [None, "tags", "stars"]
    assert (stars.before.mae, stars.after.mae, stars.comparable) == (0.25, 0, True)


def test_each_change_of_a_score_names_its_question_where_there_are_several_kinds(evaluated):
    before = evaluated(every_kind_project())
    after = evaluated(every_kind_project(tone=["angry"] * 40, stars=[2] * 40))

    phrases = what_happened(changes_between(before, after, Filters(labeler=["ann"])))

    assert phrases[0].startswith("the ground truth changed")
    assert [one.partition(":")[0] for one in phrases[2:]] == ["ann on 'tone'", "ann on 'stars'"]


def test_skipping_the_hard_rows_is_no_gain(evaluated):
    project = rows_project("ABABAB", per_document=2, m="BAABAB")
    before = evaluated(project)
    del project["documents"][0]["labelers"]["m"]

    changes = changes_between(before, evaluated(project))

    assert not changes.overall[0].comparable
    assert what_happened(changes) == [
        "m: F1 66.7% to 100.0%, but not on the same items (coverage 100.0% to 66.7%)"
    ]


@pytest.mark.parametrize(("later", "is_same"), [(range(6), True), (range(3, 9), False)])
def test_equal_shares_of_the_rows_are_comparable_only_if_they_are_the_same_rows(later, is_same):
    truth = [{"id": row, "reviewer": "ab"[row % 2]} for row in range(9)]
    first = [{"id": row, "prediction": "a"} for row in range(6)]
    second = [{"id": row, "prediction": "ab"[row % 2]} for row in later]

    with evaluate(truth, {"m": first}) as before, evaluate(truth, {"m": second}) as after:
        changes = changes_between(before, after)

    assert changes.overall[0].comparable is is_same
    assert ("not on the same items" in what_happened(changes)[0]) is not is_same


@pytest.mark.parametrize(("later", "is_same"), [("d0", True), ("d1", False)])
def test_equal_shares_of_the_documents_are_comparable_only_if_they_are_the_same(later, is_same):
    marked = {"spans": {"ner": [[0, 3, "A"]]}}
    documents = [{"id": id_, "reviewer": marked} for id_ in ("d0", "d1")]
    project = {"label_sets": [{"id": "ner"}], "documents": documents}
    first, second = [{"id": "d0", "spans": {"ner": []}}], [{"id": later, **marked}]

    with evaluate(project, {"m": first}) as before, evaluate(project, {"m": second}) as after:
        assert changes_between(before, after).overall[0].comparable is is_same


def test_rows_that_gain_ids_are_not_matched_with_the_places_of_those_numbers():
    rows = [{"reviewer": "ab"[row % 2], "model": "a"} for row in range(6)]
    numbered = [{"id": number} | row for number, row in enumerate(rows, 1)]

    with evaluate(rows) as before, evaluate(numbered) as after:
        assert changes_between(before, after).reviewer_labels_changed == 0
