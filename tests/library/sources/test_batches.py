"""Several files with other items are batches of one project, in any format."""

import json

import pytest

import labelscore
from labelscore.errors import InputError
from tests.support.weeks import (
    FORMATS,
    by_batch,
    items,
    save_conll,
    save_native,
    save_table,
    save_weeks,
)

TREND = [("week1", 28), ("week2", 26), ("week10", 10)]


def trend(source, **options):
    return by_batch(labelscore.score(source, by="batch", **options).result)


def correct(source, **options):
    result = labelscore.score(source, **options).result
    parts = [result, *result.multi_answer, *result.ratings]
    return sum(part.scores.correct for part in parts), sum(part.scores.total for part in parts)


@pytest.mark.parametrize("restart", [False, True], ids=["own ids", "ids restart"])
@pytest.mark.parametrize("format_", FORMATS)
def test_batches_add_up_to_what_each_has_alone(tmp_path, format_, restart):
    paths = save_weeks(tmp_path, format_, restart=restart)

    assert correct(paths) == tuple(map(sum, zip(*map(correct, paths), strict=True)))


def test_batches_are_in_the_order_given_unless_that_is_only_the_alphabets(tmp_path):
    paths = save_weeks(tmp_path)

    assert trend(tmp_path) == trend(sorted(paths)) == TREND
    assert trend([paths[1], paths[0]]) == [TREND[1], TREND[0]]
    assert trend(paths, where="batch=week2") == [TREND[1]]


def test_a_name_outranks_a_files_own_field_which_outranks_the_files_name(tmp_path):
    paths = [
        save_table(tmp_path / f"week{n}.csv", [row | {"batch": f"lot {n}"} for row in items(n)])
        for n in (1, 2)
    ]

    assert trend(paths) == [("lot 1", 28), ("lot 2", 26)]
    assert trend(paths[0], batch="May") == [("May", 28)]


def test_a_file_that_is_given_twice_over_counts_once_unless_told_otherwise(tmp_path):
    paths = [save_native(tmp_path / f"{name}.json", items(1)) for name in ("export", "again")]

    assert correct(paths) == correct(paths[0])
    assert correct(paths, repeated_items="other")[1] == 2 * correct(paths[0])[1]


def test_one_file_of_predicted_tags_may_span_the_batches(tmp_path):
    paths = [save_conll(tmp_path / f"week{n}.conll", items(n), ["reviewer"]) for n in (1, 2)]
    predicted = save_conll(tmp_path / "all.conll", items(1) + items(2), ["model"])

    assert trend(paths, predictions={"model": predicted}) == TREND[:2]


def test_predictions_in_order_span_tables_that_have_no_ids(tmp_path):
    columns = ["text", "reviewer", "ann"]
    paths = [save_table(tmp_path / f"week{n}.csv", items(n), columns) for n in (1, 2)]
    predicted = [row["model"] for row in items(1) + items(2)]

    assert trend(paths, predictions={"model": predicted}) == TREND[:2]


def project(path, questions, rows):
    """A document whose rows have ids, and whose labeler gets each of them right."""
    answers = {"answers": {one["id"]: ["1"] * len(rows) for one in questions}}
    document = {"id": "d", "rows": rows, "reviewer": answers, "labelers": {"ann": answers}}
    path.write_text(json.dumps({"questions": questions, "documents": [document]}))
    return path


def question(id_, name, *classes, type_="single_choice"):
    options = [{"id": str(at), "name": one} for at, one in enumerate(classes, 1)]
    return {"id": id_, "name": name, "type": type_, "options": options}


def test_questions_and_classes_that_a_tool_numbers_anew_are_matched_by_name(tmp_path):
    topic, tone = question("0", "Topic", "cat", "dog"), question("0", "Tone", "calm", "angry")
    paths = [
        project(tmp_path / "may.json", [topic], ["a", "b"]),
        project(tmp_path / "june.json", [tone, question("1", "Topic", "dog", "cat")], ["c"]),
    ]

    supports = {
        matrix.name: {one.name: one.support for one in matrix.per_class if one.support}
        for matrix in labelscore.score(paths).result.matrices
    }

    assert supports == {"Topic": {"cat": 2, "dog": 1}, "Tone": {"calm": 1}}


def test_a_document_that_comes_again_counts_once_if_it_grew_and_is_asked_about_if_it_moved(
    tmp_path,
):
    rows, asked = [row["text"] for row in items(1)], [question("0", "Topic", "cat", "dog")]
    may = project(tmp_path / "may.json", asked, rows[:10])

    assert correct([may, project(tmp_path / "june.json", asked, rows)]) == (30, 30)
    with pytest.raises(InputError, match="repeated_items"):
        correct([may, project(tmp_path / "july.json", asked, rows[5:])])


def test_batches_that_do_not_fit_together_are_refused(tmp_path):
    may = project(tmp_path / "may.json", [question("0", "Topic", "cat")], ["a"])
    june = project(tmp_path / "june.json", [question("0", "Topic", type_="rating")], ["b"])

    with pytest.raises(InputError, match="takes ratings in the batch 'june'"):
        correct([may, june])
    with pytest.raises(InputError, match="'week1' is a table"):
        correct([may, *save_weeks(tmp_path, weeks=[1])])
