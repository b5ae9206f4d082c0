"""Tables of a team's work, in which a column or a file could pass for a labeler and is none."""

import json
from collections import Counter

import pytest

import labelscore
from labelscore.errors import InputError
from tests.support.scoring import decided, score, write
from tests.support.tables import as_csv, as_workbook
from tests.support.teams import (
    CLASSES,
    FIRST,
    GOLD,
    ITEMS,
    PAIR,
    SECOND,
    TEXTS,
    TONE,
    TONES,
    TOPICS,
    alpha_of,
    alphas,
    counts,
    lines,
    right,
    save,
    table,
)


@pytest.fixture
def truth(tmp_path):
    return str(save(tmp_path / "truth.csv", table(text=TEXTS, label=GOLD)))


@pytest.mark.parametrize("who", ["annotator", "_worker_id"])
@pytest.mark.parametrize("item", [{"text": TEXTS}, {"item_id": ITEMS}], ids=["text", "item_id"])
def test_lines_with_ids_of_their_own_are_matched_by_their_item(who, item):
    records = lines(who, **item, topic=PAIR, tone=TONES)
    numbered = [{"id": place} | one for place, one in enumerate(records)]

    assert alphas(numbered) == [alpha_of(PAIR), alpha_of(TONES)]


def test_a_labeler_called_ann_stays_a_labeler_where_texts_repeat():
    records = table(range(2), text=["The same text"] * 2, gold=["a", "a"], ann=["a", "b"])

    assert counts(labelscore.score(records).result) == {"ann": (1, 2)}


def test_questions_are_not_compared_as_labelers_where_two_columns_make_an_item():
    document, system = [at // 2 for at in ITEMS], ["x", "y"] * 30
    records = lines("rater", doc_id=document, system=system, first=PAIR, second=PAIR)

    with pytest.raises(InputError, match="'rater' may name the labelers"):
        alphas(records)
    assert alphas(records, id_column="doc_id", document_column="system") == [alpha_of(PAIR)] * 2


def test_a_copy_of_the_suggested_answer_is_no_question():
    assert alphas(lines(text=TEXTS, suggested=GOLD, topic=PAIR)) == [alpha_of(PAIR)]


def test_a_column_of_who_reviewed_is_not_the_ground_truth():
    records = table(label=TOPICS["ann"], reviewer=["lee", "kim"] * 30, reviewer_label=GOLD)

    assert counts(labelscore.score(records).result) == {"label": right("ann")}


def test_the_subjects_of_a_study_are_not_its_labelers():
    subjects = {"participant": [at // 5 for at in ITEMS], "item": [at % 5 for at in ITEMS]}

    assert alphas(table(**subjects, maria=PAIR["ann"], john=PAIR["bo"])) == [alpha_of(PAIR)]


def test_two_opinions_beside_the_first_annotators_name_are_labelers():
    who = {"text": TEXTS, "annotator": ["lee", "kim"] * 30}

    assert alphas(table(**who, label=PAIR["ann"], second_label=PAIR["bo"])) == [alpha_of(PAIR)]


def test_people_who_share_a_column_and_no_item_are_pooled_with_the_option_that_parts_them():
    answers = PAIR["ann"][:30] + PAIR["bo"][30:]
    records = table(annotator=["ann"] * 30 + ["bo"] * 30, label=answers, gold=GOLD)

    line = decided(labelscore.score(records).result)["pooled_labelers"]
    parted = labelscore.score(records, **line.undo).result

    assert counts(parted) == {"ann": right("ann", FIRST), "bo": right("bo", SECOND)}


def test_participants_with_answers_of_yes_or_no_are_asked_about():
    flags = {name: [int(one == "billing") for one in own] for name, own in PAIR.items()}

    with pytest.raises(InputError, match="'participant' may name the labelers"):
        alphas(lines("participant", text=TEXTS, rude=flags, ironic=flags))


def test_two_models_beside_a_column_of_workers_stay_the_labelers():
    texts, gold = TEXTS[:20] * 3, GOLD[:20] * 3
    records = table(text=texts, worker=list(ITEMS), gold=gold, model_a=gold, model_b=gold)

    assert counts(labelscore.score(records).result) == {"model_a": (60, 60), "model_b": (60, 60)}


def test_a_name_that_only_contains_mean_is_a_labelers():
    pooled = dict(zip(["cls_pooling", "max_pooling", "mean_pooling"], TOPICS.values(), strict=True))

    assert alphas(table(**pooled)) == [alpha_of(TOPICS)]


def test_the_settled_answers_stay_out_of_the_agreement_in_every_layout():
    everyone = PAIR | {"final": GOLD}
    halves = {f"{name}_{q}": own for name, own in everyone.items() for q in ("topic", "area")}
    long = [
        {"id": at, "labeler": name, "answer": own[at]}
        for name, own in everyone.items()
        for at in ITEMS
    ]

    assert alphas(table(**halves), columns_are="labeler-question") == [alpha_of(PAIR)] * 2
    assert alphas(long) == [alpha_of(PAIR)]


@pytest.mark.parametrize("name", ["gold", "Final", "majority_vote", "adjudicated"])
def test_ground_truth_and_the_outcome_of_a_vote_neither_agree_nor_vote(name):
    votes = [Counter(row).most_common(1)[0][0] for row in zip(*TOPICS.values(), strict=True)]
    records = table(**TOPICS, **{name: votes})

    assert alphas(records) == [alpha_of(TOPICS)]
    assert counts(labelscore.score(records, majority=True).result) == counts(
        labelscore.score(table(**TOPICS), majority=True).result
    )


def test_a_file_called_gold_stays_out_of_the_agreement(tmp_path):
    for name, own in (PAIR | {"gold": GOLD}).items():
        save(tmp_path / f"{name}.csv", table(label=own))

    assert alphas(tmp_path) == [alpha_of(PAIR)]


def test_gold_and_one_labeler_are_still_compared():
    pair = {"first": GOLD, "ann": TOPICS["ann"]}

    assert alphas(table(gold=GOLD, ann=TOPICS["ann"], lang=["en", "de"] * 30)) == [alpha_of(pair)]


def test_a_model_that_answered_one_of_the_questions_is_scored_on_it():
    records = table(
        gold_topic=GOLD,
        gold_tone=TONE,
        gpt_topic=GOLD,
        gpt_tone=TONE,
        claude_topic=TOPICS["ann"],
        is_topic=[0, 1] * 30,
    )

    assert counts(labelscore.score(records).result) == {"gpt": (120, 120), "claude": right("ann")}


def test_plain_names_beside_those_of_two_models_are_the_ground_truth():
    models = {
        "topic_gpt4": GOLD,
        "tone_gpt4": TONE,
        "topic_claude": PAIR["bo"],
        "tone_claude": TONE,
    }

    result = labelscore.score(table(topic=GOLD, tone=TONE, **models)).result

    assert counts(result) == {"gpt4": (120, 120), "claude": (right("bo")[0] + 60, 120)}


def test_plain_names_beside_those_of_the_ground_truth_are_a_labelers():
    gold = {"topic_gold": GOLD, "tone_gold": TONE}

    result = labelscore.score(table(topic=PAIR["ann"], tone=TONE, **gold)).result

    assert "gold" not in counts(result)
    assert list(counts(result).values()) == [(right("ann")[0] + 60, 120)]


def test_settled_answers_are_not_scored_against_plain_names_unasked():
    records = table(topic=PAIR["ann"], tone=TONES["ann"], topic_final=GOLD, tone_final=TONE)

    with pytest.raises(InputError) as asked:
        labelscore.score(records)

    assert {"reviewer": "final"} in [choice.options for choice in asked.value.choices]


def test_plain_names_with_other_answers_are_questions_beside_any_labelers_names():
    columns = {f"topic_{who}": own for who, own in PAIR.items()}
    columns |= {f"tone_{who}": own for who, own in TONES.items()}
    tones = {who: sum(map(str.__eq__, own, TONE)) for who, own in TONES.items()}

    result = labelscore.score(table(topic=GOLD, tone=TONE, **columns)).result

    assert counts(result) == {who: (right(who)[0] + tones[who], 120) for who in PAIR}


def test_one_labelers_file_may_stand_beside_others_that_come_in_parts(tmp_path):
    save(tmp_path / "lead.csv", table(label=GOLD))
    for who, own in PAIR.items():
        for week, items in (("week1", FIRST), ("week2", SECOND)):
            save(tmp_path / f"{who}_{week}.csv", table(items, label=own))

    assert counts(score(tmp_path, reviewer="lead")) == {who: right(who) for who in PAIR}


def test_weeks_that_count_their_ids_anew_are_not_compared_with_each_other(tmp_path):
    for who, own in PAIR.items():
        for week, items in (("week1", FIRST), ("week2", SECOND)):
            save(tmp_path / who / f"{week}.csv", table(FIRST, label=own[items.start :]))

    assert alphas(tmp_path) == [alpha_of(PAIR)]


def test_files_of_other_items_are_batches(tmp_path):
    for name, items in (("news", FIRST), ("tweets", SECOND)):
        columns = {"Alice": PAIR["ann"], "lang": ["en", "de"] * 30, "Bob": PAIR["bo"]}
        save(tmp_path / f"{name}.csv", table(items, **columns))

    assert alphas(tmp_path) == [alpha_of(PAIR)]


@pytest.mark.parametrize("name", ["annotator{}", "Rater {}"])
def test_files_named_for_people_are_labelers_although_they_share_no_item(tmp_path, truth, name):
    names = {name.format(1): ("ann", FIRST), name.format(2): ("bo", SECOND)}
    for file, (who, items) in names.items():
        save(tmp_path / "work" / f"{file}.csv", table(items, label=TOPICS[who]))

    result = score(tmp_path / "work", truth=truth)

    assert counts(result) == {file: right(*own) for file, own in names.items()}


def test_batches_with_several_questions_are_not_credited_to_the_first_file(tmp_path):
    for week, items in (("week1", FIRST), ("week2", SECOND)):
        save(tmp_path / "weeks" / f"{week}.csv", table(items, topic=GOLD, tone=TONE))
    truth = save(tmp_path / "truth.csv", table(topic=GOLD, tone=TONE))

    assert counts(score(tmp_path / "weeks", truth=str(truth))) == {"batches": (120, 120)}


def test_files_that_differ_on_the_few_items_that_they_share_are_labelers(tmp_path):
    given = {"ann": ITEMS[:35], "bo": ITEMS[25:]}
    for name, items in given.items():
        save(tmp_path / f"{name}.csv", table(items, text=TEXTS, gold=GOLD, label=TOPICS[name]))

    assert counts(score(tmp_path)) == {name: right(name, items) for name, items in given.items()}


@pytest.mark.parametrize("name", ["{who}/{week}", "{week}/{who}", "{who}_{week}"])
def test_a_labelers_files_of_several_weeks_are_one_labeler(tmp_path, truth, name):
    for who, own in PAIR.items():
        for week, items in (("week1", FIRST), ("week2", SECOND)):
            path = tmp_path / "work" / f"{name.format(who=who, week=week)}.csv"
            save(path, table(items, text=TEXTS, label=own))

    assert counts(score(tmp_path / "work", truth=truth)) == {who: right(who) for who in PAIR}


def test_two_rounds_on_the_same_items_stay_apart(tmp_path, truth):
    for who, own in PAIR.items():
        for turn in ("round1", "round2"):
            save(tmp_path / "work" / who / f"{turn}.csv", table(label=own))

    assert len(score(tmp_path / "work", truth=truth).by_labeler) == 4


def test_the_file_of_ground_truth_is_no_labeler_where_it_lies_among_the_others(tmp_path):
    files = PAIR | {"answers": GOLD}
    paths = [save(tmp_path / f"{name}.csv", table(label=own)) for name, own in files.items()]

    for source in (tmp_path, paths):
        result = labelscore.score(source, truth=str(paths[-1])).result
        assert counts(result) == {name: right(name) for name in PAIR}


def test_lists_of_votes_are_refused():
    votes = [json.dumps(row) for row in zip(*TOPICS.values(), strict=True)]

    with pytest.raises(InputError, match="If they are votes"):
        labelscore.score(table(gold=GOLD, annotations=votes))


def save_doccano(path, labels):
    records = table(text=TEXTS, label=labels, Comments=[[]] * 60)
    write(path, "".join(json.dumps(one) + "\n" for one in records))


def test_items_that_a_user_of_doccano_never_opened_were_not_given(tmp_path):
    save_doccano(tmp_path / "admin.jsonl", [[one] for one in GOLD])
    for name, items in (("ann", FIRST), ("bo", SECOND)):
        labels = [[TOPICS[name][at]] if at in items else [] for at in ITEMS]
        save_doccano(tmp_path / f"{name}.jsonl", labels)

    result = score(tmp_path, reviewer="admin")

    assert counts(result) == {"ann": right("ann", FIRST), "bo": right("bo", SECOND)}


def test_an_empty_list_of_doccano_is_an_answer_where_items_take_several(tmp_path):
    save_doccano(tmp_path / "gold.jsonl", [["a", "b"], []] * 30)
    save_doccano(tmp_path / "ann.jsonl", [["a", "b"], ["a"]] * 30)

    [labels] = score(tmp_path).multi_answer

    assert (labels.scores.correct, labels.scores.total) == (30, 60)


def test_lists_of_at_most_one_answer_stay_lists_in_several_files(tmp_path):
    for name, labels in {"gold": [["a"], [], ["b"]], "ann": [["a"], [], []]}.items():
        write(tmp_path / f"{name}.json", table(range(3), tags=labels))

    [tags] = score(tmp_path).multi_answer

    assert (tags.scores.correct, tags.scores.total) == (2, 3)


def test_doccanos_csv_joins_labels_with_a_hash(tmp_path):
    for name, labels in {"gold": ["a#b", "b", "a"], "ann": ["a", "b", "a"]}.items():
        save(tmp_path / f"{name}.csv", table(range(3), text=TEXTS, Comments=[""] * 3, label=labels))

    [labels] = score(tmp_path).multi_answer

    assert labels.scores.micro_recall == 3 / 4
    assert {one.name for one in labels.per_class} == {"a", "b"}


def mturk(answers, hit=lambda name, item: item):
    return [
        {"HITId": f"H{hit(name, at)}", "WorkerId": name, "AssignmentId": f"{name}{at}"}
        | {"Input.text": TEXTS[at], "Input.gold": GOLD[at]}
        | answers(own[at])
        for name, own in TOPICS.items()
        for at in ITEMS
    ]


def test_mturks_radio_buttons_are_one_question_and_its_gold_is_known_by_name():
    records = mturk(lambda topic: {f"Answer.{one}.on": one == topic for one in CLASSES})

    assert counts(labelscore.score(records).result) == {name: right(name) for name in TOPICS}


def test_a_task_that_was_posted_again_is_the_same_item():
    records = mturk(lambda one: {"Answer.topic": one}, lambda name, at: at + 500 * (name == "cy"))

    assert alphas(records) == [alpha_of(TOPICS)]
    assert decided(labelscore.score(records).result)["reposted_tasks"].undo == {
        "id_column": "HITId"
    }
    assert alphas(records, id_column="HITId") == [alpha_of(PAIR)]


def test_a_remark_beside_the_second_header_row_leaves_it_a_header(tmp_path):
    head = [["id", "gold", "", "ann", "", "Remarks"], ["", "topic", "tone", "topic", "tone", "ok"]]
    rows = [[at, GOLD[at], TONE[at], TOPICS["ann"][at], TONE[at], "ok"] for at in ITEMS]

    result = score(write(tmp_path / "two.csv", as_csv(head + rows)))

    assert counts(result) == {"ann": (right("ann")[0] + 60, 120)}


def test_sheets_with_no_ids_name_an_error_by_its_row_in_the_reviewers_sheet(tmp_path):
    given = [*GOLD[:3], "other", *GOLD[4:]]
    sheets = {
        "ann": [["text", "label"], *zip(TEXTS, given, strict=True)],
        "gold": [["Topics of October"], [""], ["text", "label"], *zip(TEXTS, GOLD, strict=True)],
    }

    [error] = labelscore.score(as_workbook(tmp_path / "book.xlsx", **sheets)).errors().items

    assert error.title.startswith("row 7,")


def test_ids_and_texts_are_not_offered_as_the_ground_truth():
    records = [{"Ticket": f"T{at}", "Message": TEXTS[at], "Lee": GOLD[at]} for at in ITEMS]

    with pytest.raises(InputError) as asked:
        labelscore.score(records)

    assert {one.options.get("reviewer") for one in asked.value.choices} == {"Lee", None}


def test_the_ids_of_lines_are_found_once_their_labelers_are_named():
    records = [
        {"Ticket": f"T{at}", "Who": name, "Said": own[at]}
        for at in ITEMS
        for name, own in PAIR.items()
    ]

    assert alphas(records, labeler_column="Who") == [alpha_of(PAIR)]
