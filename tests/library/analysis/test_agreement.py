import random
import tracemalloc
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from labelscore import score, score_answers, score_spans
from labelscore.analysis.agreement import coefficients, pair_sums


def sparse_answers(seed, classes, rows=60):
    """Four labelers who mostly follow one hidden answer, and each skip some rows."""
    generator = random.Random(seed)
    hidden = generator.choices(classes, k=rows)
    return {
        name: [
            generator.choices([one, generator.choice(classes), None], [5, 3, 2])[0]
            for one in hidden
        ]
        for name in "dbca"
    }


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("level", ["nominal", "interval"])
def test_alpha_and_kappa_equal_the_references(seed, level):
    answers = sparse_answers(seed, [1, 2, 3, 7][: 2 + seed % 3], rows=1200 if seed % 2 else 60)

    evaluation = score_answers(None, answers, blank="skip", ratings=level == "interval")

    [found] = evaluation.agreement().questions
    table = np.array(list(answers.values()), float)
    assert found.alpha == pytest.approx(krippendorff.alpha(table, level_of_measurement=level))
    assert [(pair.a, pair.b) for pair in found.pairs] == list(combinations("abcd", 2))
    for pair in found.pairs:
        both = [row for row in zip(answers[pair.a], answers[pair.b], strict=True) if all(row)]
        assert pair.items == len(both)
        assert pair.agreement == pytest.approx(np.mean([a == b for a, b in both]))
        assert pair.kappa == pytest.approx(cohen_kappa_score(*zip(*both, strict=True)))


@pytest.mark.parametrize("scale", [[1, 2, 3, 7], [0.1, 0.25, 0.7], [1e9, 1e9 + 1, 1e9 + 3]])
@pytest.mark.parametrize("share_given", [1, 0.5, 0.08])
def test_pairs_in_a_full_table_and_in_a_crowd_equal_the_formulas(scale, share_given, monkeypatch):
    monkeypatch.setattr(pair_sums, "_CELLS_AT_A_TIME", 2 * 30 * 30)
    monkeypatch.setattr(pair_sums, "_RATINGS_AT_A_TIME", 30 * 70)
    rng = np.random.default_rng(0)
    table = np.where(rng.random((30, 300)) < share_given, rng.choice(scale, (30, 300)), np.nan)
    answers = {f"l{number:02}": row for number, row in enumerate(table)}

    [found] = score_answers(None, answers, blank="skip", ratings=True).agreement().questions

    meeting = [ids for ids in combinations(answers, 2) if (sum(map(answers.get, ids)) > 0).any()]
    assert [(pair.a, pair.b) for pair in found.pairs] == meeting
    for pair in found.pairs:
        both = np.stack([answers[pair.a], answers[pair.b]])
        a, b = both[:, ~np.isnan(both).any(axis=0)]
        by_chance = np.subtract.outer(a, b)
        expected = [len(a), np.mean(a == b), np.abs(a - b).mean(), None, None]
        if by_chance.any():
            expected[3] = 1 - np.mean(a != b) / np.mean(by_chance != 0)
            expected[4] = 1 - np.mean((a - b) ** 2) / np.mean(by_chance**2)
        figures = [pair.items, pair.agreement, pair.mae, pair.kappa, pair.quadratic_kappa]
        assert figures == pytest.approx(expected, abs=1e-9)


def test_spans_that_many_labelers_mark_count_with_those_that_few_do(monkeypatch):
    monkeypatch.setattr(coefficients, "_FULL_ROWS_AT_A_TIME", 1)
    generator, chances = random.Random(0), [0.9, 0.9, 0.5, 0.1, 0.1]
    marked = {
        f"l{number:02}": {at for at, chance in enumerate(chances) if generator.random() < chance}
        for number in range(40)
    }
    spans = {name: [[(at, at + 1, "X") for at in own]] for name, own in marked.items()}

    [found] = score_spans(["abcde"], None, spans).agreement().label_sets

    assert [pair.f1 for pair in found.pairs] == pytest.approx(
        [2 * len(a & b) / (len(a) + len(b)) for a, b in combinations(marked.values(), 2)]
    )


def test_the_reviewer_joins_only_when_asked():
    evaluation = score_answers(["x", "y"], {"a": ["x", "y"], "z": ["x", "x"]})

    def pairs(**keywords):
        return [(pair.a, pair.b) for pair in evaluation.agreement(**keywords).questions[0].pairs]

    assert pairs() == [("a", "z")]
    assert pairs(with_reviewer=True) == [("a", "reviewer"), ("a", "z"), ("reviewer", "z")]


def test_the_most_disputed_item_and_class_lead():
    answers = {"a": list("xxyx"), "b": list("xyyy"), "c": list("xzyy")}

    [found] = score_answers(None, answers, texts=list("1234")).agreement().questions

    assert [item.excerpt.text for item in found.most_disputed] == ["2", "4"]
    assert [vote.labelers for vote in found.most_disputed[1].votes] == [["b", "c"], ["a"]]
    assert (found.disputed, found.classes[0].id, found.classes[0].agreement) == (2, "z", 0)


def test_a_pairs_f1_is_on_the_texts_that_both_had():
    first, second = (0, 1, "X"), (2, 3, "X")
    spans = {"a": [[first, second, second], [first]], "b": [[first], None], "c": [[], [first]]}

    [found] = score_spans(["a b", "c d"], None, spans).agreement().label_sets

    assert [pair.f1 for pair in found.pairs] == pytest.approx([2 / 3, 1 / 2, 0])
    assert {vote.id: vote.labelers for vote in found.most_disputed[0].votes} == {
        "X": ["a", "b"],
        None: ["c"],
    }


@pytest.mark.parametrize("spans", [False, True])
def test_one_labeler_is_not_said_to_agree(spans):
    one = {"a": [[(0, 1, "X")]]} if spans else {"a": ["x"]}
    evaluation = score_spans(None, None, one) if spans else score_answers(None, one)

    assert "nothing was checked" in evaluation.agreement().to_markdown()


def test_agreement_follows_the_filters():
    answers = {"a": list("xyxy"), "b": list("xyyx")}
    evaluation = score_answers(None, answers, meta={"lang": ["en", "en", "de", "de"]})

    assert evaluation.filter(where="lang=en").agreement().questions[0].alpha == 1


def test_a_crowd_builds_no_array_of_labelers_by_items():
    generator = random.Random(0)
    lines = [
        {"id": item, "labeler": f"w{worker}", "answer": generator.choice("ab")}
        for item in range(10_000)
        for worker in generator.sample(range(5000), 2)
    ]
    score_answers(None, {"a": ["x"], "b": ["x"]}).agreement()

    tracemalloc.start()
    found = score(lines, agreement=True).agreement()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert found.questions[0].items == 10_000
    assert peak < 5000 * 10_000 / 2


def test_a_models_report_says_how_well_the_people_agree():
    truth = list("xy") * 20
    answers = {"a": truth, "b": ["y", *truth[1:]], "model": truth}

    text = score_answers(truth, answers, confidence={"model": [1] * 40}).to_markdown()

    assert "'a', 'b' give each other's answer on 97.5%" in text


def test_ratings_have_each_pairs_distance_and_quadratic_kappa():
    a, b = [1, 2, 3, 4, 5, 5], [2, 2, 4, 3, 5, 3]

    found = score_answers(None, {"a": a, "b": b}, ratings=True).agreement()

    [pair] = found.questions[0].pairs
    assert pair.mae == pytest.approx(5 / 6)
    assert pair.quadratic_kappa == pytest.approx(cohen_kappa_score(a, b, weights="quadratic"))
    assert "Quadratic kappa of each pair" in found.to_markdown()


@pytest.mark.parametrize("blank", [None, "NA"])
@pytest.mark.parametrize("labelers", [3, 60])
def test_rows_that_people_were_not_assigned_are_no_answers(blank, labelers):
    answers = {
        f"p{own}": ["xy"[row % 2] if (row - own) % labelers < 2 else blank for row in range(120)]
        for own in range(labelers)
    }

    assert score_answers(None, answers).agreement().questions[0].alpha == 1
    assert score_answers(None, answers, blank="empty").agreement().questions[0].alpha < 0.5


def test_an_optional_question_that_people_leave_empty_together_is_no_split_work():
    a = ["x", "y", None, None] * 10

    [question] = score_answers(None, {"a": a, "b": [None, *a[1:]]}).agreement().questions

    assert (question.items, question.pairs[0].agreement) == (40, 39 / 40)


def test_the_reading_reaches_the_agreement():
    table = {"id": [1, 2, 3], "a": [1.5, 2.5, 4], "b": [1.5, 3, 4]}

    assert "scored as ratings" in str(score(table, agreement=True).agreement())


def test_agreement_is_among_the_people_and_the_models_stand_beside_it():
    people = {"ann": list("xxyyxy"), "bo": list("xyyxxy")}
    models = {"gpt-4o": list("xxyyxy"), "llama-3": list("xxyyxy")}
    alone = score_answers(None, people).agreement().questions[0]

    found = score_answers(None, people | models).agreement()

    [question] = found.questions
    assert (question.alpha, question.pairs) == (alone.alpha, alone.pairs)
    assert [one.id for one in found.models] == list(models)
    assert {(pair.a, pair.b): pair.agreement for pair in question.model_pairs}["ann", "gpt-4o"] == 1
    assert "The models beside the people" in found.to_markdown()
    as_people = score_answers(None, people | models, person=list(models)).agreement()
    assert as_people.questions[0].alpha > alone.alpha


def test_with_one_person_agreement_is_among_everyone():
    found = score_answers(None, {"ann": list("xy"), "gpt-4o": list("xy")}).agreement()

    assert ([one.id for one in found.labelers], found.models) == (["ann", "gpt-4o"], [])


def test_a_file_of_predictions_is_a_persons_to_agreement():
    table = {"id": [1, 2], "ann": ["x", "y"], "bo": ["x", "y"]}
    evaluation = score(table, {"cy": {"id": [1, 2], "answer": ["x", "x"]}}, agreement=True)

    assert [one.id for one in evaluation.agreement().labelers] == ["ann", "bo", "cy"]


def test_people_agree_on_spans_without_the_models():
    people = {"ann": [[(0, 1, "A"), (2, 3, "A")]], "bo": [[(0, 1, "A")]]}

    found = score_spans(None, None, people | {"gpt-4o": [[(4, 5, "B")]]}).agreement()

    assert (found.label_sets[0].f1, found.label_sets[0].items) == (pytest.approx(2 / 3), 2)


def test_a_vote_is_not_counted_as_a_labeler():
    evaluation = score_answers(None, {"a": list("xy"), "b": list("xy")}, majority=True)

    assert [one.id for one in evaluation.agreement(with_reviewer=True).labelers] == ["a", "b"]


def test_with_no_reviewer_the_report_of_scores_gives_the_agreement():
    text = str(score_answers(None, {"a": list("xxyy"), "b": list("xxyx")}))

    assert "alpha is 0.533" in text
    assert "n/a | n/a" not in text


def test_a_column_named_like_a_model_is_not_among_the_people_and_robert_is():
    answers = {"Robert": [1, 2, 3], "Claude": [1, 2, 5], "gpt-4o": [3, 3, 3]}

    text = str(score_answers([1, 2, 3], answers, ratings=True))

    assert "'Claude', 'Robert' are on average 0.667 apart" in text
