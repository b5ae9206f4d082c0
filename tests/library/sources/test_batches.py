"""Several files with other items are batches of one project, in any format."""

import csv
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


def weeks_in_which_ids_restart(folder, format_, *, reviewed):
    """Two tables, and each text's right answer."""
    columns = [
        *(["id"] * (format_ != "no ids")),
        "text",
        *(["reviewer"] * reviewed),
        "ann",
        "model",
    ]
    weeks = {n: items(n, restart=True) for n in (1, 2)}
    paths = [save_table(folder / f"week{n}.csv", rows, columns) for n, rows in weeks.items()]
    return paths, {row["text"]: row["reviewer"] for rows in weeks.values() for row in rows}


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("route", ["truth", "corrections"])
@pytest.mark.parametrize("format_", ["table", "no ids"])
def test_a_sample_goes_back_to_its_own_batches(tmp_path, format_, route):
    paths, truth = weeks_in_which_ids_restart(tmp_path, format_, reviewed=False)
    labelscore.score(paths, agreement=True).sample(size=24, seed=1).save(tmp_path / "sample.csv")
    rows = [row | {"reviewer": truth[row["text"]]} for row in read_table(tmp_path / "sample.csv")]
    filled = save_table(tmp_path / "filled.csv", rows)

    said = {row["text"]: row["model"] for week in (1, 2) for row in items(week)}
    right = sum(said[row["text"]] == row["reviewer"] for row in rows)
    assert correct(paths, labeler="model", **{route: str(filled)}) == (right, 24)


@pytest.mark.parametrize("format_", ["table", "no ids"])
def test_an_export_names_each_item_by_its_batch(tmp_path, format_):
    paths, truth = weeks_in_which_ids_restart(tmp_path, format_, reviewed=True)

    labelscore.score(paths).export().save(tmp_path / "final.csv")

    rows = read_table(tmp_path / "final.csv")
    assert {row["text"]: row["answer"] for row in rows} == truth
    assert [row["document"] for row in rows] == ["week1"] * 30 + ["week2"] * 30
    assert len({(row["document"], row["id"]) for row in rows}) == 60


def test_ground_truth_that_names_no_batch_is_not_joined_to_each_that_has_its_ids(tmp_path):
    paths, _ = weeks_in_which_ids_restart(tmp_path, "table", reviewed=False)
    truth = save_table(tmp_path / "truth.csv", items(1, restart=True), ["id", "reviewer"])

    with pytest.raises(InputError, match="Add a document column"):
        correct(paths, truth=truth, files_are="batches")


def test_a_single_text_that_recurs_counts_in_both_batches_and_is_named(tmp_path):
    ending, save = FORMATS["no ids"]
    weeks = {"may": items(1), "june": [*items(2), items(1)[7]]}
    paths = [save(tmp_path / f"{name}{ending}", rows) for name, rows in weeks.items()]

    assert "same_text" in {one.code for one in labelscore.score(paths).result.reading}
    assert correct(paths, labeler="ann")[1] == 61
    assert correct(paths, labeler="ann", repeated_items="same")[1] == 60


def test_tags_of_the_same_sentences_are_still_labelers(tmp_path):
    paths = [
        save_conll(tmp_path / f"{who}.conll", items(1), ["reviewer", who])
        for who in ("ann", "model")
    ]

    result = labelscore.score(paths, agreement=True).result

    assert "Each file is one labeler's" in " ".join(one.message for one in result.reading)


def test_a_crowds_batches_keep_only_the_rows_that_each_labeler_saw(tmp_path, monkeypatch):
    def crowd(week):
        lines = [
            {"id": row["id"], "labeler": name, "answer": row[who]}
            for at, row in enumerate(items(week))
            for who, name in (("reviewer", "reviewer"), ("ann", f"w{at}"), ("model", f"w{at + 1}"))
        ]
        return save_table(tmp_path / f"week{week}.csv", lines)

    paths = [crowd(1), crowd(2)]
    monkeypatch.setattr("labelscore.sources.table.blocks._FEWEST_SPARSE_CELLS", 0)
    monkeypatch.setattr("labelscore.labels.batches.tables._FEWEST_SPARSE_CELLS", 0)
    monkeypatch.setattr("labelscore.labels.batches.tables._CELLS_PER_ANSWER", 1)

    assert correct(paths) == (27 + 28 + 27 + 26, 120)
