"""Every kind of label and of source gives, through the store, what it gives in memory."""

import pytest

import labelscore
from labelscore.analysis.changes import changes_between
from labelscore.models.results import Filters
from labelscore.report.runs import what_happened

TEXTS = ["Ada left Oslo", "Bo met Ada", "Oslo is cold"]
MIXED = {
    "questions": [
        {"id": "tone", "type": "single_choice", "options": ["good", "bad"]},
        {"id": "topics", "type": "dropdown", "multiple": True, "options": ["a", "b", "c"]},
        {"id": "stars", "type": "rating"},
    ],
    "label_sets": [{"id": "ner"}],
    "documents": [
        {
            "id": "d1",
            "text": TEXTS[0],
            "meta": {"team": "north"},
            "row_meta": {"lang": ["de", "en", "de"]},
            "reviewer": {
                "answers": {
                    "tone": ["good", "bad", "bad"],
                    "topics": [["a", "b"], ["c"], []],
                    "stars": [1, 3, 5],
                },
                "spans": {"ner": [[0, 3, "PER"]]},
            },
            "labelers": {"ann": {"answers": {"topics": [["b", "a"], [], []], "stars": [2, 3, 4]}}},
        }
    ],
}
MIXED_MODEL = {
    "documents": [
        {
            "id": "d1",
            "answers": {"tone": ["good"] * 3, "topics": [["a"], ["c"], []], "stars": [1, 2.5, 5]},
            "confidence": {"tone": [0.9, 0.4, 0.6]},
            "spans": {"ner": [[0, 3, "PER", 0.8], [9, 13, "LOC", 0.3]]},
        }
    ]
}
CROWD = "id,ann,bob,cy\n1,x,x,y\n2,y,y,y\n3,x,y,y\n"
TRUTH = "id,text,reviewer\n" + "".join(f"{n},{text},c{n}\n" for n, text in enumerate(TEXTS))
SHIFTED = "id,text,answer\n" + "".join(f"{(n + 1) % 3},{t},c{n}\n" for n, t in enumerate(TEXTS))
CASES = {
    "all kinds": (MIXED, MIXED_MODEL, {}),
    "a least confidence": (MIXED, MIXED_MODEL, {"min_confidence": 0.5}),
    "agreement": (CROWD, None, {"agreement": True}),
    "majority": (CROWD, "id,model\n1,x\n2,x\n3,y\n", {"majority": True}),
    "joined by text": (TRUTH, SHIFTED, {"join": "text"}),
    "joined in order": (TRUTH, [{"label": f"c{n}", "score": 0.5} for n in (0, 1, 1)], {}),
    "cleaned answers": (TRUTH, "id,model\n0,**c0**\n1,c1.\n2,c1\n", {"clean_answers": True}),
}


def written(desk, content, name):
    if not isinstance(content, str):
        return desk.file(content)
    (desk.root / name).write_text(content)
    return name


def scores_of(result):
    about_the_run = {"project", "run", "reading", "notes", "warnings"}
    return {key: result[key] for key in result.keys() - about_the_run}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("later", [False, True], ids=["with the completion", "from an agent"])
def test_the_stored_result_is_the_one_that_score_gives(desk, case, later):
    content, predicted, options = CASES[case]
    source = written(desk, content, "source.csv")
    files = {"model": written(desk, predicted, "model.csv")} if predicted else {}
    if later and files:
        project_options = {name: options[name] for name in options.keys() & {"majority"}}
        desk.complete(source, options=project_options)
        desk.agent("model", files["model"], options=options)
    else:
        desk.complete(source, files, options=options)
    desk.drain()

    paths = {name: desk.root / file for name, file in files.items()}
    expected = labelscore.score(desk.root / source, predictions=paths, **options).to_dict()
    assert {(job.state, job.error) for job in desk.store.jobs.page()} == {("done", None)}
    stored = labelscore.Evaluation(desk.store.runs.load("p")).to_dict()
    assert scores_of(stored) == scores_of(expected)


def test_slices_come_from_the_stored_metadata(desk):
    desk.complete(MIXED, {"model": MIXED_MODEL})
    desk.drain()

    result = desk.store.runs.load("p").result(
        Filters(labeler=["model"], question=["tone"]), by=["lang"]
    )

    found = {each.id: (each.scores.correct, each.scores.total) for each in result.by_slice}
    assert found == {"lang=de": (1, 2), "lang=en": (0, 1)}


def test_stored_predictions_can_be_joined_by_text_afterwards(desk):
    predictions = {"model": written(desk, SHIFTED, "m.csv")}
    desk.complete(written(desk, TRUTH, "source.csv"), predictions, options={"join": "id"})
    desk.drain()
    assert desk.right() == {"model": 0}

    desk.rescore(join="text")
    desk.drain()

    assert desk.right() == {"model": 3}
    scored_run = desk.store.runs.load("p")
    [found] = scored_run.pairs(scored_run.selector.select(Filters()))
    assert (found.pairs.truth == found.pairs.predicted).sum() == 3


def test_a_project_for_agreement_can_be_scored_by_majority_afterwards(desk):
    desk.complete(written(desk, CROWD, "crowd.csv"), options={"agreement": True})
    desk.drain()
    (desk.root / "crowd.csv").unlink()
    assert desk.store.outbox.take()[0].ranking == []

    desk.rescore(majority=True)
    desk.drain()

    assert desk.right() == {"ann": 2, "bob": 3, "cy": 2}


RATINGS = "id,reviewer,far,near\n1,1,3,1\n2,3,5,4\n3,5,3,5\n4,2,4,2\n"
SEVERAL = "id,reviewer,far,near\n1,a|b,b,b|a\n2,b,a,b\n"


@pytest.mark.parametrize(
    ("table", "options", "metric", "ranked_by", "overall", "near", "far"),
    [
        (RATINGS, {"ratings": True}, "mae", "mae", 9 / 8, 0.25, 2),
        (SEVERAL, {"multi_answer": "|"}, "micro_f1", "micro_f1", 8 / 11, 1, 2 / 5),
    ],
    ids=["ratings", "several answers"],
)
def test_a_project_with_no_matrix_is_listed_announced_and_stored_as_rows(
    desk, table, options, metric, ranked_by, overall, near, far
):
    desk.complete(written(desk, table, "source.csv"), options=options)
    desk.drain()

    [announced] = desk.store.outbox.take()
    assert announced.main_score == desk.store.projects.get("p").run.main_score
    assert (announced.main_score.metric, announced.ranked_by) == (metric, ranked_by)
    assert announced.main_score.value == pytest.approx(overall)
    assert [placing.id for placing in announced.ranking] == ["near", "far"]
    rows = dict(desk.sql(f"SELECT labeler, {metric} FROM question_scores"))
    assert rows == pytest.approx({None: overall, "near": near, "far": far})
    [point] = desk.store.labelers.get("far").trend
    [question] = point.questions
    assert [one.labels for one in desk.store.labelers.page()] == [question.total] * 2
    rows = dict(desk.sql(f"SELECT labeler, {question.metric} FROM question_scores"))
    assert (question.value, question.overall) == (rows["far"], rows[None])


def test_a_new_versions_ratings_are_a_change_from_the_run_before(desk):
    desk.complete(written(desk, RATINGS, "source.csv"), options={"ratings": True})
    desk.agent("m", written(desk, "id,m\n1,1\n2,3\n3,5\n4,3\n", "v1.csv"))
    desk.agent("m", written(desk, "id,m\n1,2\n2,4\n3,4\n4,3\n", "v2.csv"))
    desk.drain()

    first, second, third = (desk.store.runs.load("p", run_id) for run_id in (1, 2, 3))

    added, worse = changes_between(first, second), changes_between(second, third)
    assert what_happened(added) == ["m on 'answer' added, mean error 0.250"]
    assert what_happened(worse) == ["m on 'answer': mean error 0.250 to 1.000"]


def test_an_agents_cells_are_parted_by_the_projects_separator(desk):
    desk.agent("m", written(desk, "id,m\n1,b|a\n2,b\n", "m.csv"))
    desk.complete(written(desk, SEVERAL, "source.csv"), options={"multi_answer": "|"})
    desk.drain()

    rows = desk.sql("SELECT id, f1 FROM class_scores WHERE labeler = 'm' ORDER BY id")
    assert rows == [("a", 1), ("b", 1)]
