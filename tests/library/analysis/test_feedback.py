from labelscore.analysis import catalog
from labelscore.models.results import Filters
from labelscore.report import csv, html
from tests.support.analysis import analyse, mixed_project, rows_project


def test_feedback_has_the_scores_and_the_commonest_confusions_with_examples(evaluated):
    scored_run = evaluated(rows_project("AAAAABBC", ann="BBBBABAC", bob="CCCCCCCC"))

    found, _ = analyse("feedback", scored_run, of="ann", examples=2)

    assert found.summary == "ann agrees with the reviewer on 3 of 8 labels."
    assert [(one.truth.id, one.predicted.id, one.count, one.share) for one in found.confusions] == [
        ("A", "B", 4, 0.8),
        ("B", "A", 1, 0.5),
    ]
    assert [[item.row for item in one.examples] for one in found.confusions] == [[1, 2], [7]]
    assert found.classes[-1].id == "C"


def test_feedback_is_the_same_whoever_else_there_is(evaluated):
    alone, crowded = mixed_project(), mixed_project()
    for document in alone["documents"]:
        document["labelers"] = (
            {"x": document["labelers"]["x"]} if "x" in document["labelers"] else {}
        )
    crowded["documents"][0]["labelers"]["idler"] = {}
    scored_run = evaluated(crowded)
    assert any("idler" in warning.message for warning in scored_run.result().warnings)

    scored_run.counts.warnings.note("The labelers are x and idler.")

    found, _ = analyse("feedback", scored_run, of="x")
    report = catalog.load("feedback").describe(found, scored_run, Filters())

    assert found == analyse("feedback", evaluated(alone), of="x")[0]
    assert "idler" not in f"{html.render(report)}{csv.render(report)}"
