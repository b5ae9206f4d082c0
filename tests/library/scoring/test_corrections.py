import csv
import json

import openpyxl
import pandas as pd
import pytest

import labelscore
from labelscore import InputError
from labelscore.analysis.describer import Describer, by_block
from labelscore.models.corrections import Correction
from labelscore.sources import source
from tests.support.tables import as_csv

TABLE = [
    ["id", "text", "gold", "model", "gpt"],
    ["007", "=one", "cat", "dog", "dog"],
    ["7", "two\nlines", "dog", "dog", "dog"],
    ["-x", "three", "cat", "dog", "bird"],
    ["w1-0", "four", "dog", "dog", "dog"],
    ["w1-1", "five", "", "cat", "cat"],
    ["w1-2", "six", "cat", "cat", "cat"],
]
TRUTH = {"007": "cat", "7": "dog", "-x": "cat", "w1-0": "dog", "w1-2": "cat"}
TEXT = "Tove Lund lives in Oslo now"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("t.csv", TABLE)


def save(name, rows, **dialect):
    with open(name, "w", newline="", encoding="utf-8") as file:  # noqa: PTH123
        file.write(as_csv(rows, **dialect))
    return name


def edit(name, edits, **dialect):
    """Change cells of a CSV file. `edits` has the new cells by the number of the row, from 0."""
    with open(name, newline="", encoding="utf-8-sig") as file:  # noqa: PTH123
        rows = list(csv.DictReader(file))
    for number, cells in edits.items():
        rows[number] |= cells
    return save(name, [list(rows[0]), *(row.values() for row in rows)], **dialect)


def truth_of(evaluation):
    """The ground truth of each item that a labeler had."""
    run, truth = evaluation._scored_run, {}

    for parts in by_block(run, run.selector.select(evaluation._filters)):
        chosen = [part.selected.nonzero()[0] for part in parts]
        for item in Describer(run).page(parts, chosen, 0, 10_000):
            if not item.position:
                truth[item.id] = item.truth.name
            elif span := item.truth_span:
                truth[item.id, span.start, span.end, item.truth.name] = True
    return truth


def summary(evaluation):
    [line] = (one.message for one in evaluation.result.reading if one.code == "corrections")
    return line.removeprefix("Corrections: ")


def test_corrections_change_add_and_confirm_and_leave_the_rest():
    rows = [["ID", "Answer"], ["007", "Dog"], ["w1-1", "cat"], ["7", "dog"], ["w1-0", ""]]
    corrected = labelscore.score("t.csv", corrections=save("c.csv", rows, delimiter=";"))

    assert truth_of(corrected) == TRUTH | {"007": "dog", "w1-1": "cat"}
    assert summary(corrected) == "1 label changed, 1 added and 1 confirmed."
    assert "blank_unreviewed" not in {one.code for one in corrected.result.reading}
    marked = corrected._scored_run.load_block(0).corrected_rows("answer")
    assert marked.tolist() == [True, True, False, False, True, False]


@pytest.mark.parametrize(
    "given",
    [
        {"-x": "bird"},
        pd.Series({"-x": "bird", "7": None}),
        pd.DataFrame({"id": ["-x", "7"], "reviewer": ["bird", None]}),
        {"id": ["-x"], "answer": ["bird"]},
        [{"id": "-x", "correction": "bird"}],
        [Correction(id="-x", answer="bird")],
    ],
)
def test_python_takes_corrections_in_any_form_and_knows_a_labelers_class(given):
    assert truth_of(labelscore.score("t.csv", corrections=given)) == TRUTH | {"-x": "bird"}


@pytest.mark.parametrize("analysis", ["errors", "suspects"])
@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_an_unedited_file_changes_nothing(analysis, ending):
    plain = labelscore.score("t.csv")
    getattr(plain, analysis)().save(name := f"found.{ending}")
    corrected = labelscore.score("t.csv", corrections=name)

    assert corrected.scores == plain.scores
    assert summary(corrected) == "0 labels changed, 0 added and 0 confirmed."


@pytest.mark.parametrize("column", ["correction", "truth"])
def test_a_file_of_errors_goes_back_as_a_spreadsheet_saves_it(column):
    labelscore.score("t.csv").errors().save("e.csv")
    edits = {0: {"id": "7", column: "dog"}, 1: {"id": "7", column: "DOG"}, 2: {column: "bird"}}
    corrected = labelscore.score("t.csv", corrections=edit("e.csv", edits, delimiter=";"))

    assert truth_of(corrected) == TRUTH | {"007": "dog", "-x": "bird"}
    assert summary(corrected) == "2 labels changed, 0 added and 0 confirmed."


@pytest.mark.parametrize("title", ["Correction", "Reviewer's label"])
def test_a_workbook_of_errors_goes_back(title):
    labelscore.score("t.csv").errors().save("e.xlsx")
    workbook = openpyxl.load_workbook("e.xlsx")
    sheet = workbook["Errors"]
    sheet.cell(2, [cell.value for cell in sheet[1]].index(title) + 1, "dog")
    workbook.save("e.xlsx")

    assert truth_of(labelscore.score("t.csv", corrections="e.xlsx")) == TRUTH | {"007": "dog"}


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "classes", [["None", "mild", "bad"], ["NA", "EU", "US"], ["01", "02", "03"], ["+1", "0", "-1"]]
)
def test_a_file_of_errors_goes_back_as_pandas_saves_it(classes, ending):
    texts = ["N/A", "Dear team,\r\nhello", "null"]
    rows = [[f"i{n}", texts[n % 3], classes[n % 3], classes[n // 3 % 3]] for n in range(18)]
    save("t.csv", [["id", "text", "gold", "model"], *rows])
    plain = labelscore.score("t.csv")
    plain.errors().save(name := f"e.{ending}")
    table = pd.read_csv(name) if ending == "csv" else pd.read_excel(name, sheet_name="Errors")
    (table.to_csv if ending == "csv" else table.to_excel)(name, index=False)

    corrected = labelscore.score("t.csv", corrections=name)

    assert summary(corrected) == "0 labels changed, 0 added and 0 confirmed."


@pytest.mark.parametrize("first", ["01", "+1"])
def test_a_correction_may_be_the_number_that_pandas_makes_of_a_class(first):
    save("t.csv", [["id", "gold", "model"], ["a", first, first], ["b", "02", first]])
    corrected = labelscore.score("t.csv", corrections=save("c.csv", [["id", "answer"], ["b", 1.0]]))

    assert truth_of(corrected) == {"a": first, "b": first}


def test_an_old_file_does_not_put_back_a_label_that_has_changed_since():
    labelscore.score("t.csv").errors().save("e.csv")
    save("t.csv", [TABLE[0], ["007", "=one", "bird", "dog", "dog"], *TABLE[2:]])

    assert truth_of(labelscore.score("t.csv", corrections="e.csv"))["007"] == "bird"


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({0: {"correction": "dog"}, 1: {"correction": "cat"}}, "line 2 and line 3 give id '007'"),
        ({0: {"correction": "dog", "truth": "bird"}}, "line 2 gives id '007' two labels"),
        ({1: {"correction": "dgo"}}, "line 3: .* has no class 'dgo'. Did you mean 'dog'"),
        ({2: {"correction": "dog", "id": "w1-9"}}, "line 4: no item has the id 'w1-9'. Did you"),
        ({2: {"correction": "dog", "id": ""}}, "line 4 has an answer and no id"),
        ({2: {"truth": ""}}, "line 4: the reviewer's label has been erased"),
        ({0: {"correction": "dog", "matrix_id": "anser"}}, "line 2: Unknown question"),
        ({0: {"correction": "(empty)"}}, "line 2: .* has no empty answer"),
    ],
)
def test_a_bad_line_is_refused_by_its_number(edits, message):
    labelscore.score("t.csv").errors().save("e.csv")
    with pytest.raises(InputError, match=f"e.csv: {message}"):
        labelscore.score("t.csv", corrections=edit("e.csv", edits))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["item", "answer"], ["7", "cat"]], "no column 'id'"),
        ([["id", "note"], ["7", "cat"]], "no column of answers"),
        ([["id", "reviewer", "answer"], ["7", "ann", "cat"]], "Call that column 'correction'"),
    ],
)
def test_a_file_with_unclear_columns_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        labelscore.score("t.csv", corrections=save("c.csv", rows))


@pytest.mark.parametrize("columns", [["id", "text", "model"], ["id", "model", "gpt"]])
def test_corrections_may_be_the_only_ground_truth(columns):
    save("m.csv", [[row[TABLE[0].index(name)] for name in columns] for row in TABLE])
    sample = [["id", "text", "reviewer"], ["7", "", "cat"], ["w1-2", "", "cat"], ["-x", "", ""]]
    corrected = labelscore.score("m.csv", corrections=save("s.csv", sample))

    assert truth_of(corrected) == {"7": "cat", "w1-2": "cat"}
    assert corrected.by_labeler["model"].scores.accuracy == 0.5


def test_corrections_act_on_a_vote_and_on_a_file_of_ground_truth():
    votes = {"ann": list("aab"), "bo": list("abb")}
    voted = labelscore.score_answers(None, votes, majority=True, corrections={"row 2": "a"})
    assert truth_of(voted) == {"row 1": "a", "row 2": "a", "row 3": "b"}

    truth = save("g.csv", [["id", "reviewer"], ["7", "cat"], ["-x", "dog"]])
    joined = labelscore.score("t.csv", truth=truth, corrections={"7": "dog", "007": "cat"})
    assert truth_of(joined) == {"7": "dog", "-x": "dog", "007": "cat"}


def test_a_correction_names_its_class_as_reports_do_under_a_map():
    swapped = {"cat": "dog", "dog": "cat"}
    assert truth_of(labelscore.score("t.csv", map=swapped, corrections={"7": "dog"}))["7"] == "dog"
    renamed = labelscore.score("t.csv", map={"cat": "pet"}, corrections={"7": "pet", "w1-0": "cat"})
    assert (truth_of(renamed)["7"], truth_of(renamed)["w1-0"]) == ("pet", "pet")


def test_corrections_do_not_change_what_the_other_blanks_mean():
    rows = [[n, *(["", ""] if n < 8 else ["ab"[n % 2]] * 2)] for n in range(40)]
    rows = [["id", "gold", "ann"], *sorted(rows, key=lambda row: row[0] * 7 % 40)]
    fixes = dict.fromkeys(range(1, 8), "a") | {9: None}
    truth = truth_of(labelscore.score(save("b.csv", rows), corrections=fixes))

    assert (truth["0"], truth["1"], truth["9"], len(truth)) == (None, "a", None, 40)


def test_several_answers_and_ratings_are_corrected():
    sets = [["a", "b, c"], ["a"], ["d"]], {"m": [["a"], ["d"], []]}
    labelscore.score_answers(*sets).errors().save("e.csv")
    edits = {0: {"truth": "b, c; d"}, 1: {"correction": '["a", "d"]'}, 2: {"truth": "(empty)"}}
    corrected = labelscore.score_answers(*sets, corrections=edit("e.csv", edits))
    assert truth_of(corrected) == {"row 1": "b, c, d", "row 2": "a, d", "row 3": None}

    ratings = [1, 2.5, 4], [1, 2, 3]
    rated = labelscore.score_answers(*ratings, ratings=True, corrections={"row 2": "2,25"})
    assert truth_of(rated) == {"row 1": "1", "row 2": "2.25", "row 3": "4"}
    with pytest.raises(InputError, match="takes a number"):
        labelscore.score_answers(*ratings, ratings=True, corrections={"row 2": "good"})


def spans(corrections=None, truth=((0, 5, "PER"), (19, 23, "LOC"), (24, 27, "LOC"))):
    model = [(0, 9, "PER"), (19, 23, "ORG"), (10, 15, "ORG")]
    both = [list(truth), None], {"m": [model, model]}
    return labelscore.score_spans([TEXT, TEXT], *both, corrections=corrections)


def test_spans_are_added_removed_reclassed_and_moved():
    errors = spans().errors(limit=100)
    errors.save("e.csv")
    at = {item.position.start: number for number, item in reversed([*enumerate(errors.items)])}
    edits = {
        at[0]: {"end": "9"},
        at[10]: {"correction": "org"},
        at[19]: {"truth": "ORG"},
        at[24]: {"correction": "(empty)"},
    }
    corrected = spans(edit("e.csv", edits))

    assert corrected.scores.micro_f1 == 1
    assert summary(corrected) == "1 label changed, 2 added, 2 removed and 0 confirmed."


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"answer": "PER"}, "needs its 'start'"),
        ({"answer": "PER", "start": 5, "end": 99}, "ends after the text"),
        ({"answer": "PER", "start": 5, "end": 5}, "must end after it starts"),
        ({"answer": "(empty)", "start": 1, "end": 3}, "nobody has a span at 1-3"),
    ],
)
def test_a_span_that_cannot_be_is_refused(line, message):
    first = spans().errors().items[0].id
    with pytest.raises(InputError, match=message):
        spans([{"id": first} | line])


def test_keeping_one_of_two_stacked_spans_keeps_both():
    stacked, first = [(0, 4, "PER"), (0, 4, "LOC")], spans().errors().items[0].id
    kept = spans([{"id": first, "start": 0, "end": 4, "answer": "PER"}], stacked)
    assert truth_of(kept) == truth_of(spans(truth=stacked))


def test_ids_that_recur_across_blocks_need_their_document(monkeypatch, tmp_path):
    monkeypatch.setattr(source, "BLOCK_BYTES", 1)
    header = {"questions": [{"id": "q", "type": "dropdown", "options": ["a", "b"]}]}
    answers = {"answers": {"q": ["a", "a"]}}
    documents = [
        {"id": name, "labelers": {"m": answers}} | ({"reviewer": answers} if name != "d3" else {})
        for name in ("d1", "d2", "d3")
    ]
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, [header, *documents])))

    with pytest.raises(InputError, match=r"3 items have the id 'row 2'.*column 'document'"):
        labelscore.score("p.jsonl", corrections={"row 2": "b"})
    fixes = [{"id": "row 2", "document": name, "answer": "b"} for name in ("d2", "d3")]
    corrected = labelscore.score("p.jsonl", corrections=fixes)
    assert len(corrected._scored_run.counts.block_sizes) > 1
    assert (corrected.scores.correct, corrected.scores.total) == (3, 5)
    assert [one.document.id for one in corrected.errors().items] == ["d2", "d3"]


def test_a_correction_may_not_make_unreviewed_spans_count_as_none():
    version = {"answers": {"q": ["a"]}, "spans": {"ner": [[0, 4, "PER"]]}}
    project = {
        "questions": [{"id": "q", "type": "dropdown", "options": ["a"]}],
        "label_sets": [{"id": "ner", "classes": ["PER"]}],
        "documents": [
            {"id": "d1", "text": TEXT, "reviewer": version, "labelers": {"m": version}},
            {"id": "d2", "text": TEXT, "labelers": {"m": version}},
        ],
    }
    with pytest.raises(InputError, match="would make it count as having no span of 'ner'"):
        labelscore.score(project, corrections={"d2": "a"})
    both = [Correction(id="d2", answer="a"), Correction(id="d2", question="ner", answer=None)]
    assert labelscore.score(project, corrections=both).scores.total == 4


def test_a_suspect_that_is_kept_is_no_longer_one():
    suspects = labelscore.score("t.csv").suspects()
    suspects.save("s.csv")
    kept = edit("s.csv", {0: {"correction": suspects.items[0].truth.name}})

    assert labelscore.score("t.csv", corrections=kept).suspects().total == suspects.total - 1


def test_a_sample_of_several_questions_and_documents_goes_back():
    version = {"answers": {"tone": ["a", "b"], "topic": ["x", "y"]}}
    project = {
        "questions": [{"id": id_, "type": "dropdown"} for id_ in version["answers"]],
        "documents": [{"id": id_, "labelers": {"m": version}} for id_ in ("007", "08")],
    }
    labelscore.score(project, agreement=True).sample(size=8).save("s.csv")
    with open("s.csv", encoding="utf-8-sig") as file:  # noqa: PTH123
        rows = list(csv.DictReader(file))
    filled = (
        {"reviewer": version["answers"][row["question"]][0], "document": int(row["document"])}
        for row in rows
    )
    corrected = labelscore.score(project, corrections=edit("s.csv", dict(enumerate(filled))))

    assert (corrected.scores.correct, corrected.scores.total) == (4, 8)


@pytest.mark.parametrize("analysis", ["errors", "suspects"])
def test_an_edit_of_any_cell_is_applied_or_refused(analysis):
    found = getattr(labelscore.score("t.csv"), analysis)()
    found.save("e.csv")
    columns = pd.read_csv("e.csv").columns
    assert len(columns) > 10
    for column in columns:
        found.save("e.csv")
        edit("e.csv", {0: {column: "bird"}})
        if column in ("truth", "correction"):
            assert truth_of(labelscore.score("t.csv", corrections="e.csv"))["007"] == "bird"
        else:
            with pytest.raises(InputError, match=f"line 2: '{column}' has been changed"):
                labelscore.score("t.csv", corrections="e.csv")


def test_an_edit_of_the_labelers_label_in_a_workbook_is_refused():
    labelscore.score("t.csv").suspects().save("s.xlsx")
    workbook = openpyxl.load_workbook("s.xlsx")
    sheet = workbook["Suspects"]
    sheet.cell(2, [cell.value for cell in sheet[1]].index("Labelers' label") + 1, "bird")
    workbook.save("s.xlsx")

    with pytest.raises(InputError, match=r"line 2: .Labelers' label. has been changed to 'bird'"):
        labelscore.score("t.csv", corrections="s.xlsx")


@pytest.mark.parametrize("added", ["label", "reviewer", "my answer", "note", "Comments by Ann"])
@pytest.mark.parametrize("is_sample", [False, True])
def test_an_added_column_is_refused_unless_it_holds_notes(added, is_sample):
    plain = labelscore.score("t.csv")
    (plain.sample(size=1) if is_sample else plain.errors()).save("e.csv")
    table = pd.read_csv("e.csv", dtype=str)
    added = "correction" if is_sample and added == "reviewer" else added
    table.assign(**{"reviewer": "cat"} if added == "correction" else {}).assign(
        **{added: "bird"}
    ).to_csv("e.csv")

    if added in ("note", "Comments by Ann"):
        assert truth_of(labelscore.score("t.csv", corrections="e.csv")) == TRUTH
    else:
        with pytest.raises(InputError, match=r"which is not read|may hold the corrections"):
            labelscore.score("t.csv", corrections="e.csv")


def test_a_column_with_no_name_is_refused():
    with pytest.raises(InputError, match="column 3 has no name"):
        labelscore.score("t.csv", corrections=save("s.csv", [["id", "reviewer", ""], [7, "", "x"]]))


def test_a_line_that_is_given_another_id_is_about_that_item():
    labelscore.score("t.csv").errors().save("e.csv")
    corrected = labelscore.score(
        "t.csv", corrections=edit("e.csv", {0: {"id": "w1-2", "correction": "bird"}})
    )
    assert truth_of(corrected) == TRUTH | {"w1-2": "bird"}


@pytest.mark.parametrize(
    ("id_", "saved"),
    [
        ("10-15", "Oct-15"),
        ("1.10", "1,1"),
        ("2024-01-05", "1/5/2024"),
        ("1234567890123456789", "1.23457E+18"),
        ("1234567890123456789", "1234567890123450000"),
    ],
)
def test_what_a_spreadsheet_does_to_a_file_is_no_edit(id_, saved):
    rows = [[id_, "Café\n\u201cau\u201d lait", "true", "false", "false"], ["b", "", *["false"] * 3]]
    save("t.csv", [TABLE[0], *rows])
    labelscore.score("t.csv").suspects().save("s.csv")
    cells = {"id": saved, "text": 'Cafe\u0301?\r\n"au" lait', "truth": "TRUE", "probability": "93%"}
    assert summary(labelscore.score("t.csv", corrections=edit("s.csv", {0: cells}))).startswith("0")
    corrected = labelscore.score("t.csv", corrections=edit("s.csv", {0: {"truth": "FALSE"}}))
    assert truth_of(corrected)[id_] == "false"


def test_without_checksums_the_reviewers_labels_count_where_they_differ():
    labelscore.score("t.csv").errors().save("e.csv")
    table = pd.read_csv(edit("e.csv", {2: {"truth": "bird"}}), dtype=str)
    corrected = labelscore.score("t.csv", corrections=table.drop(columns="checksum")[:3])
    assert summary(corrected) == "1 label changed, 0 added and 0 confirmed."


def test_a_labelers_span_that_is_moved_needs_a_label():
    errors = spans().errors()
    errors.save("e.csv")
    [at] = (at for at, item in enumerate(errors.items) if item.position.start == 10)
    with pytest.raises(InputError, match="'end' has been changed, and the line has no label"):
        spans(edit("e.csv", {at: {"end": "18"}}))
    corrected = spans(edit("e.csv", {at: {"correction": "ORG"}}))
    assert (errors.items[at].id, 10, 18, "ORG") in truth_of(corrected)


def test_overwriting_one_of_two_stacked_spans_is_refused():
    stacked = [(0, 4, "PER"), (0, 4, "LOC")]
    errors = spans(truth=stacked).errors()
    errors.save("e.csv")
    at = [item.truth.name for item in errors.items].index("LOC")
    with pytest.raises(InputError, match="the reviewer has 2 spans at 0-4"):
        spans(edit("e.csv", {at: {"truth": "PER"}}), stacked)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"truth_edges": 'at 0-9 "Tove Lund"'}, "'truth_edges' has been changed"),
        ({"truth_end": "9", "truth_edges": ""}, "'truth_end' has been changed"),
        ({"truth_end": "9", "end": "9"}, "'end' has been changed, and the line has no label"),
        ({"truth_end": "9", "end": "9", "correction": "PER"}, "'truth_end' has been changed"),
        ({"place": "0-8"}, "'place' has been changed"),
        ({"text": "[Tove] Lund lives in Oslo now"}, "'text' has been changed"),
    ],
)
def test_an_edited_record_of_the_reviewers_span_is_refused(cells, message):
    given = [[(0, 9, "PER"), (19, 23, "LOC")]]
    labels = [TEXT], [[(0, 4, "PER"), (19, 23, "LOC")]], {"ann": given, "bo": given}
    labelscore.score_spans(*labels).suspects().save("s.csv")
    assert summary(labelscore.score_spans(*labels, corrections="s.csv")).startswith("0 labels")
    with pytest.raises(InputError, match=f"line 2: {message}"):
        labelscore.score_spans(*labels, corrections=edit("s.csv", {0: cells}))


def test_a_first_correction_of_a_document_must_decide_on_each_span_of_its_export():
    agreed = [(0, 9, "PER"), (19, 23, "LOC")]
    people = {"ann": [agreed], "bo": [[*agreed, (10, 15, "ORG")]], "gpt-4": [[(10, 15, "ORG")]]}
    [item] = labelscore.score_spans([TEXT], None, people).export().items

    def exported(*lines):
        lines = [dict(zip(("answer", "start", "end"), one, strict=True)) for one in lines]
        corrections = [{"id": item.id} | line for line in lines]
        found = labelscore.score_spans([TEXT], None, people, corrections=corrections).export()
        return [(span["start"], span["label"]) for span in found.to_pandas().answer[0]]

    with pytest.raises(InputError, match=rf"document '{item.id}' is not reviewed.* at '19-23'\."):
        exported(("ORG", 0, 9))
    assert exported(("ORG", 0, 9), ("LOC", 19, 23)) == [(0, "ORG"), (19, "LOC")]
    assert exported(("ORG", 0, 9), ("(empty)", 19, 23)) == [(0, "ORG")]
    assert exported(("ORG", 0, 9), ("(empty)", None, None)) == [(0, "ORG")]


def test_corrections_do_not_make_labelers_of_two_ground_truths():
    save("two.csv", [["id", "gold", "truth", "model"], *([n, "a", "a", "b"] for n in range(4))])
    with pytest.raises(InputError, match="Name the reviewer"):
        labelscore.score("two.csv", corrections={"1": "b"})


def test_a_first_correction_need_not_decide_on_a_span_that_the_export_lacks():
    given = [{"start": 0, "end": 9, "label": "PER", "confidence": 0.9}]
    given.append({"start": 19, "end": 23, "label": "LOC", "confidence": 0.1})
    labels = [TEXT], None, {"m": [given]}
    [item] = labelscore.score_spans(*labels, min_confidence=0.5).export().items
    assert [span.start for span in item.answer] == [0]

    line = {"id": item.id, "start": 0, "end": 9, "answer": "PER"}
    corrected = labelscore.score_spans(*labels, min_confidence=0.5, corrections=[line])
    assert corrected.scores.micro_f1 == 1
