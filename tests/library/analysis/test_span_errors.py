import random

import pytest
from nervaluate import Evaluator

from labelscore.analysis.mistakes.items import list_items
from labelscore.analysis.mistakes.span_errors import break_down
from labelscore.errors import InputError
from labelscore.models.results import Filters
from tests.support.analysis import (
    CLASSES,
    analyse,
    mixed_project,
    noisy_spans,
    rows_project,
    shuffled,
    spans_project,
)

ALL = Filters()
ONE_OF_EACH = {
    "reviewer": [[0, 3, "A"], [10, 13, "A"], [20, 23, "A"], [30, 33, "A"], [40, 43, "A"]],
    "model": [[0, 3, "A"], [10, 13, "B"], [21, 23, "A"], [32, 35, "B"], [43, 45, "A"]],
}


@pytest.mark.parametrize(
    ("kind", "start"),
    [("wrong_class", 10), ("wrong_boundary", 20), ("both", 30), ("missed", 40), ("spurious", 43)],
)
def test_each_kind_of_error_is_counted_and_listed(evaluated, kind, start):
    scored_run = evaluated(spans_project([ONE_OF_EACH]))

    [item] = list_items(scored_run, ALL, kind=kind).items

    assert getattr(break_down(scored_run, ALL).overall, kind) == 1
    assert item.position.start == start


def test_questions_have_no_breakdown(evaluated):
    scored_run = evaluated(rows_project(["A"], model=["B"]))

    assert break_down(scored_run, ALL) is None
    with pytest.raises(InputError, match="no label set is selected"):
        list_items(scored_run, ALL, kind="missed")


def test_a_labelers_counts_are_those_under_a_filter_for_them(evaluated):
    scored_run = evaluated(mixed_project(), block_bytes=4000)
    whole = break_down(scored_run, ALL)

    assert whole.by_label_set[0].counts == whole.overall
    assert [one.id for one in whole.by_labeler] == ["x", "y", "z"]
    for one in whole.by_labeler:
        assert break_down(scored_run, Filters(labeler=[one.id])).overall == one.counts


def test_the_order_of_spans_changes_nothing_even_where_they_pile_up(evaluated):
    rng = random.Random(0)

    def pile():
        starts = rng.choices(range(12), k=6)
        return [[start, start + rng.randint(1, 6), rng.choice(CLASSES)] for start in starts]

    project = spans_project([{"reviewer": pile(), "model": pile()} for _ in range(100)])
    first, second = (evaluated(one, match="overlap") for one in (project, shuffled(project)))

    assert break_down(first, ALL) == break_down(second, ALL)
    assert first.result().matrices == second.result().matrices


def test_the_breakdown_and_overlap_scores_agree_with_nervaluate(evaluated):
    rng, documents = random.Random(0), []
    for _ in range(200):
        truth = [[10 * at, 10 * at + 4, rng.choice(CLASSES)] for at in range(5)]
        documents.append({"reviewer": truth, "model": noisy_spans(rng, truth, 0.4)})
    sides = (
        [[{"start": a, "end": b - 1, "label": c} for a, b, c in one[who]] for one in documents]
        for who in ("reviewer", "model")
    )
    theirs = Evaluator(*sides, tags=CLASSES, loader="dict").evaluate()["overall"]

    scored_run = evaluated(spans_project(documents), match="overlap")
    ours = break_down(scored_run, ALL).overall

    assert min(dict(ours).values()) > 0
    assert ours.correct == theirs["strict"].correct
    assert ours.correct + ours.wrong_class == theirs["exact"].correct
    assert ours.correct + ours.wrong_boundary == theirs["ent_type"].correct
    assert ours.wrong_boundary + ours.both == theirs["partial"].partial
    assert (ours.missed, ours.spurious) == (theirs["strict"].missed, theirs["strict"].spurious)
    assert scored_run.result().scores.micro_f1 == pytest.approx(theirs["ent_type"].f1)


@pytest.mark.parametrize("match", ["exact", "overlap"])
def test_the_kinds_add_up_to_the_one_total_of_errors(evaluated, match):
    scored_run = evaluated(mixed_project(), match=match)

    found, report = analyse("errors", scored_run, Filters(label_set=["ner"]))

    assert sum(row["errors"] for row in report.tables["kinds"].to_records()) == found.total
    assert found.summary.startswith(f"{found.total} errors in {found.checked} labels")
    assert ("twice" in found.summary) == (match == "exact")


def test_a_run_by_overlap_says_that_it_forgives_boundaries(evaluated):
    project = spans_project([{"reviewer": [[0, 5, "A"]], "model": [[0, 6, "A"]]}])

    found, _ = analyse("errors", evaluated(project, match="overlap"))

    assert found.summary.startswith("No errors in 1 label")
    assert "forgives 1 span with only another boundary" in found.summary


def test_an_empty_selection_is_not_called_free_of_errors(evaluated):
    found, _ = analyse("errors", evaluated(spans_project([{"reviewer": [], "model": []}])))

    assert found.summary.startswith("Nothing was checked")
