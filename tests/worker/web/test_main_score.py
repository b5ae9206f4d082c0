"""Every list, message and stored run goes by the same main score."""

import pytest

from worker.queue.announcements.message import describe

RIGHT = [[0, 3, "PER"], [9, 13, "LOC"]]
SPURIOUS = [[20, 23, "ORG"], [24, 27, "ORG"], [28, 31, "ORG"]]
FRAUD = ["fraud" if row < 10 else "fine" for row in range(100)]
TABLE = [
    "id,reviewer,ann",
    *(f"{row},{one},{FRAUD[min(2 * row, 99)]}" for row, one in enumerate(FRAUD)),
]


def spans_project(*, with_question):
    """The labeler `spam` finds every span, and adds more of a class that nobody else used."""

    def version(spans):
        return {"spans": {"ner": spans}} | ({"answers": {"q": ["a", "b"]}} if with_question else {})

    documents = [
        {
            "id": f"d{number}",
            "reviewer": version(RIGHT),
            "labelers": {
                "spam": version(RIGHT + SPURIOUS),
                "good": version(RIGHT[: 1 + (number > 1)]),
            },
        }
        for number in range(20)
    ]
    questions = [{"id": "q", "type": "dropdown"}] * with_question
    return {
        "id": "p",
        "questions": questions,
        "label_sets": [{"id": "ner"}],
        "documents": documents,
    }


@pytest.mark.parametrize(
    ("with_question", "metric", "title", "spam"),
    [(False, "micro_f1", "Micro F1", 4 / 7), (True, "f1", "F1", 5 / 6)],
)
def test_spurious_spans_count_everywhere(site, with_question, metric, title, spam):
    site.complete(spans_project(with_question=with_question))

    ranking = site.client.get("/api/projects/p/ranking").json()
    [announced] = site.store.outbox.take()

    assert ranking["main_metric"] == announced.ranked_by == metric
    assert [one["id"] for one in ranking["labelers"]] == ["good", "spam"]
    assert [one.id for one in announced.ranking] == ["good", "spam"]
    assert describe(announced).body.startswith(f"{title} {announced.main_score.value:.3f}")
    assert site.store.projects.get("p").run.main_score == announced.main_score
    assert site.store.labelers.get("spam").main_score == pytest.approx(spam)


def test_an_agents_positive_class_outlasts_the_next_agents_run(site):
    site.complete_table("p", TABLE)
    predictions = [{"id": row, "label": one} for row, one in enumerate(FRAUD)]
    site.predict("p", "first", predictions, positive="fraud", fail_under=["positive_recall=0.9"])
    site.predict("p", "second", predictions)

    run = site.store.projects.get("p").run

    assert (run.number, run.main_score.metric, run.gate.passed) == (3, "positive_f1", True)


def test_a_stored_run_can_be_shown_and_gated_by_a_positive_class(site, labelscore):
    site.complete_table("p", TABLE)

    shown = labelscore.json("show", "p", "--positive", "Fraud")
    gate = ("--positive", "fraud", "--fail-under", "positive_recall=0.9")

    assert (shown["main_metric"], shown["scores"]["positive_recall"]) == ("positive_f1", 0.5)
    assert "positive recall" in labelscore("show", "p", *gate, status=1).stdout
    assert labelscore.json("ranking", "p", "--positive", "fraud")["metric"] == "positive_f1"
    assert labelscore.json("show", "p")["scores"]["positive_f1"] is None
