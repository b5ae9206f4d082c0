"""The same generated answers, written in each layout that people use, give the same scores."""

import json
import random
import zipfile

import pandas as pd
import pytest

import labelscore
from labelscore.errors import InputError
from labelscore.local import evaluate
from labelscore.models.options import Options
from tests.support.scoring import decided, score, write
from tests.support.tables import as_csv, as_workbook

ITEMS = range(40)
CLASSES = {"tone": ["warm", "cold", "flat"], "spam": [0, 1]}
TEXTS = [f"This is message number {item}" for item in ITEMS]


def generate():
    chance = random.Random(0)
    truth = {question: chance.choices(own, k=len(ITEMS)) for question, own in CLASSES.items()}
    return {"lead": truth} | {
        name: {
            question: [
                one if chance.random() < 0.75 else chance.choice(own) for one in truth[question]
            ]
            for question, own in CLASSES.items()
        }
        for name in ("ann", "bo")
    }


ANSWERS = generate()


def expected(*questions, labelers=("ann", "bo")):
    """Each labeler's right answers and all their answers, to these questions or to both."""
    questions = questions or CLASSES
    return {
        name: (
            sum(ANSWERS[name][q][i] == ANSWERS["lead"][q][i] for q in questions for i in ITEMS),
            len(questions) * len(ITEMS),
        )
        for name in labelers
    }


def counts(result):
    return {one.id: (one.scores.correct, one.scores.total) for one in result.by_labeler}


def sheet(name, *, ids="id", order=ITEMS, questions=CLASSES, **more):
    """One labeler's rows, with a column for each question."""
    columns = {ids: list(ITEMS)} if ids else {}
    columns |= more | {question: ANSWERS[name][question] for question in questions}
    return [list(columns), *([own[item] for own in columns.values()] for item in order)]


def folder_of(tmp_path, **tables):
    for name, rows in tables.items():
        (path := tmp_path / "sheets" / f"{name}.csv").parent.mkdir(exist_ok=True)
        write(path, as_csv(rows))
    return tmp_path / "sheets"


SHUFFLED = random.Random(1).sample(ITEMS, len(ITEMS))


@pytest.mark.parametrize(
    ("lead", "others"),
    [
        ({}, {}),
        ({}, {"order": SHUFFLED}),
        ({"ids": None}, {"ids": None}),
        ({"ids": "Ticket"}, {"ids": "TICKET", "order": SHUFFLED}),
        ({"ids": None, "text": TEXTS}, {"ids": None, "text": TEXTS, "order": SHUFFLED}),
        ({"ids": None, "Message": TEXTS}, {"ids": None, "Message": TEXTS, "order": SHUFFLED}),
        ({"lang": ["de", "en"] * 20}, {"lang": ["de", "en"] * 20, "notes": ["", "Hm"] * 20}),
        ({"text": TEXTS}, {"text": TEXTS, "seconds_spent": [n * 7 % 40 + 0.5 for n in ITEMS]}),
    ],
    ids=range(8),
)
def test_a_file_or_a_tab_for_each_labeler(tmp_path, lead, others):
    tables = {"lead": sheet("lead", **lead), **{n: sheet(n, **others) for n in ("ann", "bo")}}
    folder = folder_of(tmp_path, **tables)
    write(folder / "README.md", "Three coders.")
    with zipfile.ZipFile(tmp_path / "sheets.zip", "w") as archive:
        for path in folder.iterdir():
            archive.write(path, f"sheets/{path.name}")
    workbook = as_workbook(tmp_path / "t.xlsx", Codes=[["id", "meaning"], [1, "Warm"]], **tables)

    for source in (folder, tmp_path / "sheets.zip", workbook):
        assert counts(score(source, reviewer="Lead")) == expected()
    with evaluate(list(map(str, folder.glob("*.csv"))), options=Options(reviewer="lead")) as run:
        assert counts(run.result()) == expected()


def test_the_answer_column_applies_to_every_file(tmp_path):
    folder = folder_of(tmp_path, **{name: sheet(name) for name in ANSWERS})
    others = {name: folder / f"{name}.csv" for name in ("ann", "bo")}

    assert counts(score(folder, reviewer="lead", answer_column="tone")) == expected("tone")
    assert counts(score(folder / "lead.csv", others, answer_column="tone")) == expected("tone")


def test_a_file_that_lacks_a_question_was_not_given_it(tmp_path):
    folder = folder_of(
        tmp_path, gold=sheet("lead"), ann=sheet("ann"), gpt=sheet("bo", questions=["spam"])
    )

    assert counts(score(folder)) == {"ann": expected()["ann"], "gpt": expected("spam")["bo"]}


def test_each_file_may_have_its_own_name_for_its_one_column_of_answers(tmp_path):
    tables = {name: sheet(name, questions=["tone"]) for name in ANSWERS}
    for name, rows in tables.items():
        rows[0][1] = f"{name} says"

    assert counts(score(folder_of(tmp_path, **tables), reviewer="lead")) == expected("tone")


def test_files_of_different_lengths_with_nothing_to_match_by_are_refused(tmp_path):
    folder = folder_of(tmp_path, lead=sheet("lead", ids=None), ann=sheet("ann", ids=None)[:-1])

    with pytest.raises(InputError, match="cannot be matched"):
        score(folder, reviewer="lead")


@pytest.mark.parametrize("ids", [list(ITEMS), list(range(20)) * 2, None], ids=range(3))
@pytest.mark.parametrize("texts", [TEXTS, None], ids=["texts", "no texts"])
def test_files_with_other_items_are_batches(tmp_path, ids, texts):
    columns = {"id": ids, "text": texts, "reviewer": ANSWERS["lead"]["tone"]}
    columns |= {name: ANSWERS[name]["tone"] for name in ("ann", "bo")}
    header, rows = zip(*((name, own) for name, own in columns.items() if own), strict=True)
    rows = list(zip(*rows, strict=True))
    folder = folder_of(tmp_path, may=[header, *rows[:20]], june=[header, *rows[20:]])

    evaluation = labelscore.score(folder, by="batch")

    assert counts(evaluation.result) == expected("tone")
    assert {one.value for one in evaluation.result.by_slice} == {"may", "june"}


def test_a_tab_for_each_question_is_asked_about(tmp_path):
    tabs = {
        question: [
            ["id", "text", "reviewer", "ann"],
            *zip(ITEMS, TEXTS, ANSWERS["lead"][question], ANSWERS["ann"][question], strict=True),
        ]
        for question in CLASSES
    }
    path = as_workbook(tmp_path / "t.xlsx", **tabs)

    with pytest.raises(InputError, match="not clear how 'tone', 'spam'") as asked:
        score(path)
    assert counts(score(path, **asked.value.choices[0].options)) == expected(
        "tone", labelers=["ann"]
    )


def test_a_sheet_is_never_scored_against_itself(tmp_path):
    path = as_workbook(tmp_path / "t.xlsx", **{n: sheet(n, questions=["tone"]) for n in ANSWERS})

    result = score(path, {"ann": path, "Bo": path}, sheet="lead", reviewer="tone")

    assert sorted(counts(result).values()) == sorted(expected("tone").values())
    with pytest.raises(InputError, match="'lead' is the source itself"):
        score(path, {"second": path}, sheet="lead", reviewer="tone")


def in_one_table(name):
    return {"id": list(ITEMS)} | {
        name(labeler, question): own[question]
        for labeler, own in ANSWERS.items()
        for question in CLASSES
    }


@pytest.mark.parametrize("pattern", ["{0}_{1}", "{1}_{0}", "{0} - {1}", "{1}.{0}", "{0}_is_{1}"])
def test_a_name_may_give_both_the_labeler_and_the_question(pattern):
    table = in_one_table(pattern.format)

    result = labelscore.score(table, reviewer="lead").result

    assert list(counts(result).values()) == list(expected().values())


@pytest.mark.parametrize(
    ("truth", "predicted"), [("true_{}", "pred_{}"), ("{}", "{}_pred"), ("{}_gold", "{}_pred")]
)
def test_true_and_predicted_columns_pair_off_with_no_option(truth, predicted):
    table = {truth.format(q): ANSWERS["lead"][q] for q in CLASSES}
    table |= {predicted.format(q): ANSWERS["ann"][q] for q in CLASSES}

    assert counts(labelscore.score(table).result) == {"pred": expected()["ann"]}


def test_names_of_two_parts_stay_whole_where_all_answer_one_question():
    names = ["small_first", "small_second", "large_first", "large_second"]
    table = beside_a_model(100, **dict.fromkeys(names, 0.8))
    del table["reviewer"]

    result = labelscore.score(table, majority=True).result

    assert sorted(counts(result)) == sorted(names)


@pytest.mark.parametrize("levels", [["labeler", "question"], ["question", "labeler"]])
@pytest.mark.parametrize("form", ["frame", "csv", "xlsx", "typed"])
def test_two_header_rows(tmp_path, levels, form):
    frame = pd.DataFrame(in_one_table(lambda *both: both)).set_index("id")
    frame.columns = pd.MultiIndex.from_tuples(frame.columns, names=["labeler", "question"])
    source = frame = (
        frame.reorder_levels(levels, axis=1).sort_index(axis=1).rename_axis(columns=[None] * 2)
    )
    if form == "typed":
        upper, lower = map(list, zip(*frame.columns, strict=True))
        upper = [name if name not in upper[:place] else "" for place, name in enumerate(upper)]
        rows = [["Coding sheet"], ["", *upper], ["id", *lower], *frame.itertuples()]
        source = write(tmp_path / "t.csv", as_csv(rows))
    elif form != "frame":
        (frame.to_csv if form == "csv" else frame.to_excel)(source := tmp_path / f"t.{form}")

    assert counts(labelscore.score(source, reviewer="lead").result) == expected()


@pytest.mark.parametrize("who", ["labeler", "annotator", "worker_id"])
def test_a_line_for_each_labeler_may_have_a_column_for_each_question(who):
    records = [
        {"item": item, who: name, "lang": "de", "created_at": f"{name}{item}"}
        | {q: own[q][item] for q in CLASSES}
        for name, own in ANSWERS.items()
        for item in ITEMS
    ]

    assert counts(labelscore.score(records, reviewer="lead").result) == expected()


@pytest.mark.parametrize("corner", ["coder", "name"])
def test_a_row_for_each_labeler(tmp_path, corner):
    rows = [
        [corner, *(f"u{item}" for item in ITEMS)],
        *([n, *own["tone"]] for n, own in ANSWERS.items()),
    ]
    path = write(tmp_path / "t.csv", as_csv(rows))

    assert counts(score(path, reviewer="lead")) == expected("tone")


def test_the_labelers_names_may_come_last_after_a_fact_about_them(tmp_path):
    header = [*(f"u{item}" for item in ITEMS), "team", "coder"]
    rows = [[*own["tone"], "north", name] for name, own in ANSWERS.items()]

    assert counts(
        score(write(tmp_path / "t.csv", as_csv([header, *rows])), reviewer="lead")
    ) == expected("tone")


def test_a_table_much_wider_than_long_is_asked_about(tmp_path):
    rows = [["name", *ITEMS], *([n, *own["tone"]] for n, own in ANSWERS.items())]
    path = write(tmp_path / "t.csv", as_csv(rows))

    with pytest.raises(InputError, match="a row for each labeler") as asked:
        score(path, majority=True)
    assert sorted(counts(score(path, majority=True, **asked.value.choices[0].options))) == sorted(
        ANSWERS
    )


@pytest.mark.parametrize("voters", [[5], [3, 4, 5]])
def test_counts_of_votes_are_no_labelers(voters):
    chance = random.Random(0)
    votes = [chance.choices("xyz", k=chance.choice(voters)) for _ in ITEMS]
    table = {"id": list(ITEMS)} | {one: [row.count(one) for row in votes] for one in "xyz"}

    with pytest.raises(InputError, match="counts of votes"):
        labelscore.score(table, majority=True)


@pytest.mark.parametrize("written", [list, str, lambda cell: str(cell).replace(",", "")])
def test_a_vector_has_a_class_for_each_place(written):
    table = {"reviewer": [[1, 0, 0], [0, 1, 1]], "m": [[0, 0, 1], [0, 1, 1]]}

    result = labelscore.score({n: list(map(written, own)) for n, own in table.items()}).result

    scores = result.multi_answer[0].scores
    assert (scores.exact_match, scores.micro_f1) == (0.5, pytest.approx(2 / 3))


def mturk(answers):
    return [
        {"HITId": f"H{item}", "Reward": "$0.02", "AssignmentId": f"{name}{item}", "WorkerId": name}
        | {
            "WorkTimeInSeconds": item % 2,
            "Input.text": TEXTS[item],
            "Input.gold": ANSWERS["lead"]["tone"][item],
        }
        | answers(own["tone"][item])
        for name, own in ANSWERS.items()
        for item in ITEMS
        if name != "lead"
    ]


@pytest.mark.parametrize(
    "answers",
    [
        lambda tone: {"Answer.tone.label": tone, "Answer.comments": ""},
        lambda tone: {f"Answer.tone.{one}": one == tone for one in CLASSES["tone"]},
        lambda tone: {"Answer.taskAnswers": json.dumps([{"tone": {"label": tone}}])},
        lambda tone: {
            "Answer.taskAnswers": json.dumps(
                [{"tone": {one: one == tone for one in CLASSES["tone"]}}]
            )
        },
    ],
    ids=range(4),
)
def test_mturks_results_are_known_by_their_header(answers):
    result = labelscore.score(mturk(answers), reviewer="Input.gold").result

    assert counts(result) == expected("tone")
    assert "text 'Input.text'" in result.notes[0]


def test_mturks_rows_may_stop_before_its_own_last_columns_and_no_sooner(tmp_path):
    first, *others = mturk(lambda tone: {"Answer.tone": tone})
    rows = [[*first, "Approve", "Reject"], *([*one.values()] for one in [first, *others])]
    path = write(tmp_path / "batch.csv", as_csv(rows))

    assert counts(score(path, reviewer="Input.gold", strict=True)) == expected("tone")

    write(path, as_csv([*rows[:-1], rows[-1][:-1]]))
    assert "line 81" in decided(score(path, reviewer="Input.gold"))["short_row"].message


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_a_tools_header_may_be_in_another_letter_case(case):
    frame = pd.DataFrame(mturk(lambda tone: {"Answer.tone": tone})).rename(columns=case)

    assert "MTurk" in labelscore.score(frame, reviewer="Input.gold").result.notes[0]


def test_label_studios_csv_has_choices_and_ratings_as_json():
    topics = ['{"choices": ["bug", "speed"]}', '{"choices": ["speed", "bug"]}', "bug", "docs"]
    table = {"annotation_id": [1, 2, 3, 4], "annotator": [1, 2, 1, 2], "id": [7, 7, 8, 8]}
    table |= {"lead_time": [1.5, 2, 3, 4], "topic": topics}
    table["stars"] = [f'[{{"rating": {stars}}}]' for stars in (4, 5, 2, 2)]

    result = labelscore.score(table, reviewer="1").result

    assert result.multi_answer[0].scores.exact_match == 0.5
    assert result.ratings[0].scores.mae == 0.5


def beside_a_model(rows, **columns):
    chance = random.Random(rows)
    truth = chance.choices([0, 1], k=rows)
    answers = {
        name: [one if chance.random() < right else chance.choice([0, 1]) for one in truth]
        for name, right in columns.items()
    }
    return {"id": list(range(rows)), "reviewer": truth} | answers


@pytest.mark.parametrize("rows", [12, 30, 200, 5000])
def test_a_feature_beside_a_model_is_no_labeler(rows):
    table = beside_a_model(rows, model=0.9, is_mobile=0, batch_no=0)

    result = labelscore.score(table).result

    assert list(counts(result)) == ["model"]
    assert "is_mobile" in decided(result)["unrelated_column"].message
    with pytest.raises(InputError, match="does not guess"):
        labelscore.score(table, strict=True)


@pytest.mark.parametrize(("word", "times"), [("#REF!", 1), ("unsure", 40)])
def test_a_feature_is_no_labeler_where_the_reviewer_also_gives_a_word(word, times):
    table = beside_a_model(200, model=0.9, is_mobile=0)
    table["reviewer"][:times] = [word] * times

    assert list(counts(labelscore.score(table).result)) == ["model"]


def test_a_feature_that_goes_with_the_answers_is_asked_about():
    with pytest.raises(InputError, match="labelers: 'has_link'"):
        labelscore.score(beside_a_model(1000, model=0.9, has_link=0.3))


def test_a_weak_labeler_of_many_numbered_classes_is_not_taken_for_a_measurement():
    chance = random.Random(0)
    truth = chance.choices(range(20_000), k=3000)
    weak = [one if chance.random() < 0.1 else chance.randrange(20_000) for one in truth]

    with pytest.raises(InputError, match="labelers: 'kim'"):
        labelscore.score({"reviewer": truth, "model": truth, "kim": weak})


def test_a_feature_is_no_labeler_for_starting_like_one():
    table = beside_a_model(200, is_spam_pred=0.9, is_mobile=0)

    assert list(counts(labelscore.score(table).result)) == ["is_spam_pred"]


def test_a_column_that_follows_nobody_is_skipped_beside_models_and_asked_about_beside_people():
    assert list(counts(labelscore.score(beside_a_model(300, gpt=0.9, paid=0)).result)) == ["gpt"]
    with pytest.raises(InputError, match="labelers: 'carl'"):
        labelscore.score(beside_a_model(300, ann=0.9, bo=0.8, carl=0))


def test_a_labeler_may_be_named_like_a_fact_and_one_named_like_a_labeler_may_be_bad():
    table = beside_a_model(100, **{"full-time": 0.8, "rater2": 0})

    assert sorted(counts(labelscore.score(table).result)) == ["full-time", "rater2"]


def test_a_second_column_of_ground_truth_is_no_labeler():
    result = labelscore.score(beside_a_model(50, gold=1, model=0.8)).result

    assert list(counts(result)) == ["model"]
    assert decided(result)["unrelated_column"].undo == {"score_column": ["model", "gold"]}


def test_a_labeler_of_a_few_rows_in_a_large_table_is_found():
    truth = ["yes", "no", "maybe"] * 30_000
    few = [one if 1000 <= row < 1005 else None for row, one in enumerate(truth)]

    result = labelscore.score({"reviewer": truth, "model": truth, "kim": few}).result

    assert counts(result)["kim"] == (5, 5)


def test_ids_and_texts_of_other_names_join_their_predictions():
    table = {"Ticket": [f"T-{item}" for item in ITEMS], "Message": TEXTS}
    predicted = pd.DataFrame(table | {"guess": ANSWERS["ann"]["tone"]}).iloc[SHUFFLED]

    result = labelscore.score(
        table | {"reviewer": ANSWERS["lead"]["tone"]}, {"ann": predicted.reset_index(drop=True)}
    ).result

    assert counts(result) == expected("tone", labelers=["ann"])
    assert "id 'Ticket'; text 'Message'" in result.notes[0]


def test_several_files_of_tags_are_several_labelers(tmp_path):
    tags = {"lead": "B-X O B-Y", "ann": "B-X O O", "bo": "B-X O B-Y"}
    paths = [
        str(
            write(
                tmp_path / f"{name}.conll",
                "".join(f"w{n} {tag}\n" for n, tag in enumerate(own.split())),
            )
        )
        for name, own in tags.items()
    ]

    with evaluate(paths[::-1], options=Options(reviewer="lead")) as run:
        assert {one.id: one.scores.micro_recall for one in run.result().by_labeler} == {
            "ann": 0.5,
            "bo": 1,
        }
    with evaluate(paths, options=Options(majority=True)) as run:
        assert {one.id: one.scores.micro_recall for one in run.result().by_labeler} == {
            "lead": 1,
            "ann": 0.5,
            "bo": 1,
        }
    with pytest.raises(InputError, match="--reviewer lead"):
        score(tmp_path)
    assert len(score(tmp_path, reviewer="lead").by_labeler) == 2


@pytest.mark.parametrize(
    "option", ["id", "document", "text", "labeler", "question", "answer", "score", "ignore"]
)
def test_any_column_in_any_role_is_read_or_refused_with_a_message(tmp_path, option):
    folder = folder_of(tmp_path, **{name: sheet(name, text=TEXTS) for name in ANSWERS})
    one_table = write(
        tmp_path / "t.csv", pd.DataFrame(in_one_table("{}_{}".format)).to_csv(index=False)
    )

    for source, columns in [(folder, ["id", "text", "tone"]), (one_table, ["id", "ann_tone"])]:
        for column in columns:
            try:
                message = score(source, reviewer="lead", **{f"{option}_column": column}).notes[0]
            except InputError as error:
                message = error.message
            assert message.endswith((".", "?"))
