"""Tables with a line for each label, whose labelers and items go by other names."""

import pytest

import labelscore
from labelscore.errors import InputError
from tests.support.teams import (
    GOLD,
    ITEMS,
    PAIR,
    TEXTS,
    TONES,
    alpha_of,
    alphas,
    counts,
    lines,
    right,
    save,
    table,
)


def numbered(records):
    return [{"id": place} | one for place, one in enumerate(records)]


@pytest.mark.parametrize("prepare", [list, numbered])
@pytest.mark.parametrize(
    "who", ["judge", "evaluator", "user_id", "expert_id", "participant_id", "reviewer_id"]
)
def test_any_usual_name_for_people_gives_their_agreement(who, prepare):
    assert alphas(prepare(lines(who, item_id=ITEMS, label=PAIR))) == [alpha_of(PAIR)]


def test_one_edited_text_does_not_split_its_item():
    records = numbered(lines(item_id=ITEMS, text=TEXTS, label=PAIR))
    records[0]["text"] += " (edited)"

    assert alphas(records) == [alpha_of(PAIR)]


def test_a_named_column_of_labelers_matches_lines_that_have_their_own_ids():
    records = numbered(lines("who", item_id=ITEMS, label=PAIR))

    assert alphas(records, labeler_column="who") == [alpha_of(PAIR)]


def test_a_column_of_models_says_whose_output_the_people_judged():
    records = [
        {"model": "t5" if one["output_id"] % 2 else "bart"} | one
        for one in lines(output_id=ITEMS, label=PAIR)
    ]

    assert alphas(records) == [alpha_of(PAIR)]


@pytest.mark.parametrize("who", ["judge", "participant_id"])
def test_two_questions_that_go_together_are_asked_about_and_the_choice_reads_them(who):
    records = numbered(lines(who, item_id=ITEMS, fluency=PAIR, adequacy=PAIR))

    with pytest.raises(InputError, match=f"'{who}' may name the labelers") as asked:
        alphas(records)

    assert alphas(records, **asked.value.choices[0].options) == [alpha_of(PAIR)] * 2


def test_the_texts_of_question_answering_are_no_questions_whatever_the_ids_are_called():
    assert alphas(lines(qid=ITEMS, question=TEXTS, label=PAIR)) == [alpha_of(PAIR)]


@pytest.mark.parametrize("prepare", [list, numbered])
def test_models_on_lines_of_their_own_are_scored_apart(prepare):
    records = lines("model", question_id=ITEMS, question=TEXTS, gold=GOLD, prediction=PAIR)

    result = labelscore.score(prepare(records)).result

    assert counts(result) == {who: right(who) for who in PAIR}
    assert len(result.matrices) == 1


def test_models_with_several_lines_for_an_item_are_not_pooled_unasked():
    once = lines("model", item_id=ITEMS, gold=GOLD, prediction=PAIR)
    records = [one | {"setting": setting} for setting in ("short", "long") for one in once]
    columns = {"id_column": "item_id", "labeler_column": "model", "document_column": "setting"}

    with pytest.raises(InputError, match="'model' may name the labelers"):
        labelscore.score(records)

    result = labelscore.score(records, **columns).result
    assert counts(result) == {who: (2 * right(who)[0], 120) for who in PAIR}


def test_the_ids_that_predictions_join_by_stay_where_users_repeat_a_text():
    records = table(text=TEXTS[:30] * 2, user=list(ITEMS), label=GOLD[:30] * 2)
    predictions = {"bert": table(label=GOLD[:30] * 2)}

    result = labelscore.score(records, reviewer="label", predictions=predictions).result

    assert counts(result) == {"bert": (60, 60)}


@pytest.mark.parametrize(
    ("who", "options"),
    [("model", {}), ("annotator", {}), ("annotator", {"labeler_column": "annotator"})],
)
@pytest.mark.parametrize("more", [{}, {"prompt_id": [at // 2 for at in ITEMS]}])
def test_the_ids_of_lines_stay_where_the_ground_truth_joins_by_them(tmp_path, who, options, more):
    records = table(
        prompt_id=[at // 2 for at in ITEMS], **{who: ["x", "y"] * 30}, label=PAIR["ann"]
    )
    truth = str(save(tmp_path / "truth.csv", table(**more, label=GOLD)))

    scores = labelscore.score(records, truth=truth, **options).scores

    assert (scores.correct, scores.total) == right("ann")


@pytest.mark.parametrize("key", ["id", "item_id"])
def test_the_ids_of_lines_give_way_where_the_ground_truth_has_those_of_the_items(tmp_path, key):
    records = numbered(lines(item_id=ITEMS, label=PAIR))
    truth = save(tmp_path / "truth.csv", [{key: at, "label": GOLD[at]} for at in ITEMS])

    assert counts(labelscore.score(records, truth=str(truth)).result) == {
        who: right(who) for who in PAIR
    }


def test_the_author_of_the_ground_truth_does_not_hide_the_models():
    records = lines("model", id=ITEMS, gold=GOLD, prediction=PAIR, annotator=["lee", "kim"] * 30)

    assert counts(labelscore.score(records).result) == {who: right(who) for who in PAIR}


def test_a_group_with_one_ground_truth_is_no_item():
    patients, truth = [at // 4 for at in ITEMS], [GOLD[at // 4] for at in ITEMS]
    records = table(patient_id=patients, model=["x", "y"] * 30, gold=truth, prediction=truth)

    assert counts(labelscore.score(records).result) == {"prediction": (60, 60)}


def test_a_question_may_be_called_action_taken():
    assert alphas(lines(item_id=ITEMS, topic=PAIR, action_taken=TONES)) == [
        alpha_of(PAIR),
        alpha_of(TONES),
    ]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"id": [float(at) for at in ITEMS]}, {}),
        ({"text": TEXTS}, {"join": "text"}),
        ({}, {}),
    ],
    ids=["decimal ids", "texts", "order"],
)
def test_people_stay_apart_however_the_ground_truth_of_their_items_joins(
    tmp_path, columns, options
):
    records = numbered(lines(item_id=ITEMS, text=TEXTS, label=PAIR))
    rows = [{name: own[at] for name, own in columns.items()} | {"label": GOLD[at]} for at in ITEMS]

    result = labelscore.score(records, truth=str(save(tmp_path / "t.csv", rows)), **options).result

    assert counts(result) == {who: right(who) for who in PAIR}


@pytest.mark.parametrize("rows", [80, 180])
def test_ids_that_fit_both_the_items_and_the_lines_are_asked_about(tmp_path, rows):
    records = numbered(lines(item_id=ITEMS, label=PAIR))
    truth = str(save(tmp_path / "truth.csv", table(range(rows), label=GOLD * 3)))

    with pytest.raises(InputError, match="may be those in 'item_id' or in 'id'") as asked:
        labelscore.score(records, truth=truth)

    result = labelscore.score(records, truth=truth, **asked.value.choices[0].options).result
    assert counts(result) == {who: right(who) for who in PAIR}


@pytest.mark.parametrize(("who", "answer"), [("worker_id", "label"), ("model", "prediction")])
def test_predictions_with_several_labelers_lines_join_by_their_items(tmp_path, who, answer):
    file = save(tmp_path / "lines.csv", numbered(lines(who, task_id=ITEMS, **{answer: PAIR})))

    result = labelscore.score(table(gold=GOLD), predictions={"bo": file}).result

    assert counts(result) == {"bo": right("bo")}


def test_a_fault_in_the_ground_truth_is_told_under_its_own_name(tmp_path):
    (tmp_path / "truth.csv").write_text("id,label\n")

    with pytest.raises(InputError, match=r"truth\.csv: it has a header and no rows"):
        labelscore.score(
            numbered(lines(item_id=ITEMS, label=PAIR)), truth=str(tmp_path / "truth.csv")
        )


def test_two_tables_that_each_number_their_lines_join_by_their_items(tmp_path):
    records = numbered(lines(item_id=ITEMS, gold=GOLD, label=PAIR))
    given = [(model, at) for model in ("t5", "bert", "gpt4") for at in ITEMS]
    models = [{"model": model, "item_id": at, "prediction": GOLD[at]} for model, at in given]
    file = save(tmp_path / "models.csv", numbered(models))

    result = labelscore.score(records, predictions={"bert": file}).result

    assert counts(result) == {who: right(who) for who in PAIR} | {"bert": (60, 60)}


def test_predictions_that_number_their_own_lines_join_by_the_projects_column(tmp_path):
    records = numbered(lines(item_id=ITEMS, gold=GOLD, label=PAIR))
    given = numbered({"item_id": at, "prediction": GOLD[at]} for at in reversed(ITEMS))

    result = labelscore.score(records, predictions={"bert": save(tmp_path / "p.csv", given)}).result

    assert counts(result)["bert"] == (60, 60)


def test_the_authors_of_a_products_reviews_are_not_its_labelers():
    reviews = table(
        product_id=[at // 3 for at in ITEMS], user_id=ITEMS, text=TEXTS, gold=GOLD, bert=PAIR["ann"]
    )
    records = [{key: own for key, own in one.items() if key != "id"} for one in reviews]

    assert counts(labelscore.score(records).result) == {"bert": right("ann")}
