"""A sample's file, filled in, goes back as the ground truth of any shape of source."""

import csv
import io
import json
import random

import pytest

import labelscore
from tests.support.tables import as_csv

ROWS = 120
CLASSES = {"tone": ["good", "bad", "mixed"], "topic": ["price", "delivery"]}


def truth(row, question="tone"):
    return random.Random(f"{row} {question}").choice(CLASSES[question])


def answer(row, question="tone"):
    """The model is wrong on every fifth row."""
    right = truth(row, question)
    return right if row % 5 else next(one for one in CLASSES[question] if one != right)


def text(row):
    return f'=Review number {row} of this shop, with "quotes"'


def table(path, **columns):
    columns = {"text": text} | columns
    lines = [[cell(row) for cell in columns.values()] for row in range(ROWS)]
    (path := path / "source.csv").write_text(as_csv([list(columns), *lines]))
    return path


def native(path, per_document, questions=("tone",), reviewed=()):
    def version(label, rows):
        return {"answers": {one: [label(row, one) for row in rows] for one in questions}}

    groups = [range(first, first + per_document) for first in range(0, ROWS, per_document)]
    documents = [
        {"id": f"d{rows[0]}", "rows": list(map(text, rows))}
        | {"labelers": {"model": version(answer, rows)}}
        | ({"reviewer": version(truth, rows)} if rows[0] in reviewed else {})
        for rows in groups
    ]
    declared = [{"id": one, "type": "dropdown", "options": CLASSES[one]} for one in questions]
    project = {"id": "p", "questions": declared, "documents": documents}
    (path := path / "source.json").write_text(json.dumps(project))
    return path


def early(row):
    return truth(row) if row < 30 else ""


def model(path, **columns):
    return table(path, **columns, model=answer, model_confidence=lambda row: row % 5 / 5 + 0.1)


# How to write each source, and how many of its first rows it has reviewed.
SOURCES = {
    "a lone model": (lambda path: model(path, id=str), 0),
    "an empty reviewer column": (lambda path: model(path, id=str, reviewer=lambda _: ""), 0),
    "no id column": (model, 0),
    "some truth": (lambda path: model(path, id=str, reviewer=early), 30),
    "some truth and no ids": (lambda path: model(path, reviewer=early), 30),
    "some truth named gold": (lambda path: model(path, id=str, gold=early), 30),
    "ids that recur in documents": (
        lambda path: model(path, document=lambda row: f"d{row // 40}", id=lambda row: row % 40),
        0,
    ),
    "two questions in a table": (
        lambda path: table(
            path,
            id=str,
            model_tone=answer,
            model_topic=lambda row: answer(row, "topic"),
            ann_tone=truth,
            ann_topic=lambda row: truth(row, "topic"),
        ),
        0,
    ),
    "documents of rows with no ids": (lambda path: native(path, 30), 0),
    "a document for each row": (lambda path: native(path, 1), 0),
    "two questions, one document reviewed": (lambda path: native(path, 30, CLASSES, [0]), 30),
}


def opened(source, reviewed):
    return labelscore.score(source, agreement=not reviewed)


def fill(path, how_many):
    """Answer the first lines of a sample's file, and give the row of each line."""
    header, *lines = csv.reader(io.StringIO(path.read_text("utf-8-sig")))
    records = [dict(zip(header, line, strict=True)) for line in lines]
    rows = [int(record["text"].split()[2]) for record in records]
    for line, record, row in zip(lines[:how_many], records, rows, strict=False):
        line[-1] = truth(row, record.get("question", "tone"))
    path.write_text(as_csv([header, *lines]))
    return rows


@pytest.mark.parametrize("option", ["truth", "corrections"])
@pytest.mark.parametrize(("size", "filled"), [(40, 20), (3, 6), (ROWS, 2 * ROWS)])
@pytest.mark.parametrize("name", SOURCES)
def test_the_filled_lines_become_ground_truth_beside_the_source_s_own(
    tmp_path, name, size, filled, option
):
    write, reviewed = SOURCES[name]
    source, file = write(tmp_path), tmp_path / "sample.csv"
    opened(source, reviewed).sample(size).save(file)
    rows = fill(file, filled)

    evaluation = labelscore.score(source, labeler="model", **{option: str(file)})

    questions = len(evaluation.result.matrices)
    expected = [*range(reviewed)] * questions + rows[:filled]
    assert len(set(rows)) == min(size, ROWS - reviewed)
    assert min(rows) >= reviewed
    assert evaluation.scores.total == len(expected)
    assert evaluation.scores.correct == sum(row % 5 > 0 for row in expected)
    [estimate] = evaluation.estimate().labelers
    assert (estimate.items, estimate.reviewed) == (ROWS * questions, len(expected))


def test_a_workbook_has_a_menu_and_goes_back_too(tmp_path):
    import openpyxl

    source, file = native(tmp_path, 30, CLASSES), tmp_path / "sample.xlsx"
    opened(source, 0).sample(10).save(file)
    book = openpyxl.load_workbook(file)
    header, *lines = book["Data"].rows
    for _, _, question, words, reviewer in lines:
        reviewer.value = truth(int(words.value.split()[2]), question.value)
    lines[0][-1].value = "(empty)"
    book.save(file)

    result = labelscore.score(source, truth=str(file)).result

    assert [cell.value for cell in header] == ["id", "document", "question", "text", "reviewer"]
    assert len(book["Data"].data_validations.dataValidation) == 2
    assert [cell.value for cell in book["Menus"]["A"]][:4] == [*CLASSES["tone"], "(empty)"]
    assert result.scores.total == 20
    assert [one.support for one in result.matrices[0].per_class if one.id is None] == [1]


def test_a_review_of_rows_that_the_source_has_reviewed_replaces_its_truth(tmp_path):
    source, file = model(tmp_path, id=str, reviewer=early), tmp_path / "again.csv"
    file.write_text(as_csv([["id", "reviewer"], *([row, truth(row)] for row in range(10))]))

    result = labelscore.score(source, truth=str(file)).result

    assert result.scores.total == 10
    assert "replaced_reviewer" in [point.code for point in result.reading]


def test_a_sample_that_is_still_blank_gives_no_estimate(tmp_path):
    source, file = native(tmp_path, 30), tmp_path / "sample.csv"
    opened(source, 0).sample(10).save(file)

    with pytest.raises(labelscore.InputError, match="No row that a labeler answered is reviewed"):
        labelscore.score(source, truth=str(file)).estimate()


@pytest.mark.parametrize(
    "columns",
    [
        {"item_id": str, "label": answer, "score": lambda row: row * 37 % 101 / 101},
        {"id": str, "lang": lambda row: "de" * (row % 2) or "en", "prediction": answer},
        {"id": str, "reviewer": lambda _: "", "model": lambda row: f'["{answer(row)}", "other"]'},
        {"id": str, "reviewer": lambda _: "", "ann": lambda r: r / 7, "bob": lambda r: r / 7 + 0.1},
    ],
    ids=["label and score", "metadata", "several answers", "ratings"],
)
def test_unreviewed_output_can_be_sampled_as_it_is(tmp_path, columns):
    sample = opened(table(tmp_path, **columns), 0).sample(10)

    assert (sample.size, sample.rows) == (10, ROWS)
    assert {one.id for one in sample.covered.labelers}.isdisjoint({"item_id", "lang", "score"})
