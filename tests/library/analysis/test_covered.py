"""Every analysis says what it covered, and what it left out."""

import pytest

from labelscore.analysis import catalog
from labelscore.labels.warnings import Advice, WarningKind
from labelscore.models.results import Filters
from labelscore.report import html, markdown
from tests.support.analysis import analyse, every_kind_project, rows_project

EVERYONE = ["ann", "bob", "cy", "gpt-4o"]
EVERY_KIND = ["tone", "tags", "stars"]
# What each analysis is asked, the questions that it then covers, and the labelers.
CASES = {
    "agreement": ({}, EVERY_KIND, EVERYONE),
    "alt-test": ({}, ["tone"], EVERYONE),
    "compare": ({"a": "ann", "b": "bob"}, ["tone"], ["ann", "bob"]),
    "confidence": ({}, ["tone"], ["gpt-4o"]),
    "errors": ({}, ["tone"], EVERYONE),
    "export": ({}, EVERY_KIND, EVERYONE),
    "estimate": ({}, ["tone"], EVERYONE),
    "feedback": ({"of": "ann"}, EVERY_KIND, ["ann"]),
    "gate": ({"fail_under": ["mae=1"]}, ["stars"], EVERYONE),
    "ranking": ({}, ["tone"], EVERYONE),
    "sample": ({}, EVERY_KIND, EVERYONE),
    "slices": ({}, EVERY_KIND, EVERYONE),
    "suspects": ({}, EVERY_KIND, EVERYONE),
}


def left_out(found, what):
    return [id_ for one in found.covered.left_out if one.what == what for id_ in one.ids]


@pytest.mark.parametrize("name", catalog.names())
def test_each_question_is_covered_or_named_as_left_out(evaluated, name):
    asked, questions, labelers = CASES[name]
    filters = Filters(labeler=["gpt-4o"] if name == "confidence" else [])

    found, report = analyse(name, evaluated(every_kind_project()), filters, **asked)

    assert [one.id for one in found.covered.matrices] == questions
    assert [one.id for one in found.covered.labelers] == labelers
    assert sorted(questions + left_out(found, "questions")) == sorted([*EVERY_KIND, "remark"])
    assert [report.sentences.count(one) for one in found.covered.sentences] == [1] * len(
        found.covered.sentences
    )
    assert all("It leaves out" in render(report) for render in (html.render, markdown.render))


def test_what_a_filter_excludes_is_not_called_left_out(evaluated):
    filters = Filters(question=["stars"], labeler=["ann"], where=["lang=de"])

    found, _ = analyse("errors", evaluated(every_kind_project()), filters)

    assert found.covered.sentences == ["This covers the labels of 'ann' on 'stars'."]
    assert found.covered.filters == filters


def test_items_that_a_labeler_did_not_have_are_named(evaluated):
    project = rows_project("AB" * 30, per_document=20, whole="AB" * 30, part="AB" * 30)
    del project["documents"][0]["labelers"]["part"]

    found, _ = analyse("compare", evaluated(project), a="whole", b="part")

    assert left_out(found, "items") == ["part"]
    assert "'part' had 66.7%" in found.covered.sentences[1]


def test_suspects_are_found_on_every_kind_of_question_with_ratings_last(evaluated):
    found, _ = analyse("suspects", evaluated(every_kind_project()))

    assert {(one.matrix.id, one.row) for one in found.items} == {(key, 1) for key in EVERY_KIND}
    assert found.items[-1].matrix.id == "stars"
    assert found.checked == 120


@pytest.mark.parametrize(("people", "said"), [([], "none"), (["ann"], "only one")])
def test_a_model_is_not_failed_when_a_filter_leaves_too_few_people(evaluated, people, said):
    filters = Filters(labeler=["gpt-4o", *people])

    found, report = analyse("alt-test", evaluated(every_kind_project()), filters)

    assert found.models[0].passed is None
    assert found.models[0].verdict.endswith(f"the selected labelers include {said}.")
    assert "Passed" not in markdown.render(report)


def test_feedback_counts_each_kind_apart_and_its_main_table_is_every_error(evaluated):
    project = every_kind_project(tone=["calm"] * 40)

    found, report = analyse("feedback", evaluated(project), of="ann", limit=1000)

    assert found.summary == (
        "On 'tone', ann agrees with the reviewer on 19 of 40 labels. "
        "On 'tags', ann agrees with the reviewer on 39 of 40 rows. "
        "On 'stars', ann is 0.025 from the reviewer on average, over 40 ratings."
    )
    assert len(report.main_tables[0].rows) == found.errors.total == 21 + 1 + 1


def test_one_lucky_label_does_not_lead_the_ranking(evaluated):
    project = rows_project("AB" * 20, per_document=1, steady="BA" + "AB" * 19, lucky="AB" * 20)
    for document in project["documents"][1:]:
        del document["labelers"]["lucky"]

    found, _ = analyse("ranking", evaluated(project))

    assert [(one.id, one.rank, one.score) for one in found.labelers] == [
        ("steady", 1, 0.95),
        ("lucky", None, 1),
    ]
    assert found.verdict.startswith("'steady' is the only ranked labeler")
    assert left_out(found, "labelers") == ["lucky"]


def test_disputed_items_come_in_pages(evaluated):
    scored_run = evaluated(rows_project("AAAAA", ann="AAAAA", bob="BBBBA"))

    found, report = analyse("agreement", scored_run, offset=1, limit=2)

    assert [one.row for one in found.questions[0].most_disputed] == [2, 3]
    assert [part.next_offset for part in report.parts if hasattr(part, "next_offset")] == [3]


@pytest.mark.parametrize("name", sorted(set(catalog.names()) - {"feedback"}))
def test_a_warning_under_a_filter_says_that_it_is_about_the_whole_run(evaluated, name):
    scored_run, filters = evaluated(every_kind_project()), Filters(where=["lang=de"])
    kind = WarningKind("doubt", "Doubtful rows: {count}.")
    scored_run.counts.warnings.add(kind, 7, advice=Advice(changes_conclusion=True))
    if name == "confidence":
        filters = Filters(labeler=["gpt-4o"])

    _, report = analyse(name, scored_run, filters, **CASES[name][0])

    assert report.parts[0].title == "Read this first (the whole run, whatever the filters)"
    assert report.parts[0].texts == ["Doubtful rows: 7."]
    assert report.sentences.count("Doubtful rows: 7.") == 1


def test_the_alt_test_keeps_to_the_models_that_the_filter_selects(evaluated):
    project = every_kind_project()
    labelers = project["documents"][0]["labelers"]
    labelers["claude-3"] = labelers["gpt-4o"]

    def tested(*selected):
        found, _ = analyse("alt-test", evaluated(project), Filters(labeler=list(selected)))
        return [model.id for model in found.models]

    assert tested("ann", "bob", "gpt-4o") == ["gpt-4o"]
    assert tested("ann", "bob") == tested() == ["claude-3", "gpt-4o"]


def test_a_weak_slice_names_its_question_where_there_are_others(evaluated):
    project = every_kind_project(200, tone=["calm", "angry"] * 50 + ["angry", "calm"] * 50)

    beside, _ = analyse("slices", evaluated(project), Filters(labeler=["ann"]))
    alone, _ = analyse("slices", evaluated(project), Filters(labeler=["ann"], question=["tone"]))

    assert beside.weak[0].message.startswith("'ann' is clearly worse on 'tone' where 'lang'")
    assert alone.weak[0].message.startswith("'ann' is clearly worse where 'lang'")


def test_feedbacks_table_of_scores_holds_numbers(evaluated):
    _, report = analyse("feedback", evaluated(every_kind_project()), of="ann")

    scores = {(question, name): value for question, name, value in report.tables["scores"].rows}

    assert (scores[None, "accuracy"], scores["stars", "mae"]) == (39 / 40, 1 / 40)
