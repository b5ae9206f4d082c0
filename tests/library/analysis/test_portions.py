"""A large table's analyses go piece by piece, and find what they would in the whole table."""

import csv
from dataclasses import replace
from random import Random

import pytest

import labelscore
from labelscore import limits
from labelscore.analysis import catalog
from labelscore.analysis.agreement import coefficients
from labelscore.analysis.overview import remarks, scored_result
from labelscore.errors import InputError
from labelscore.models.results import Filters

ROWS = 300
LABELERS = ["ann", "bob", "cy"]
ANSWERS = {
    "classes": ["cat", "dog", "bird", "fish"],
    "ratings": ["1", "2", "3", "4.5", "5"],
    "several": ["cat", "dog", "cat|dog", "bird|dog"],
}


def wide_rows(kind="classes", blanks=0.0, labelers=LABELERS):
    """Rows of documents that alternate, on which Ann is much worse in German."""
    random, answers = Random(0), ANSWERS[kind]
    for number in range(ROWS):
        # The pieces meet the documents in different orders. One has a single row, and one a few.
        document = {150: "lone", 7: "rare", 207: "rare"}.get(number, random.choice("xyz"))
        truth, lang = random.choice(answers), random.choice(["de", "en", "en", ""])
        row = {"id": f"item-{number}", "document": document, "lang": lang, "reviewer": truth}
        for name in labelers:
            is_guess = random.random() < (0.95 if (name, lang) == ("ann", "de") else 0.15)
            row[name] = random.choice(answers) if is_guess else truth
            if random.random() < blanks:
                row[name] = ""
        yield row


def without(rows, *columns):
    return [{name: cell for name, cell in row.items() if name not in columns} for row in rows]


def long_rows(rows, labelers=LABELERS):
    """The same labels with a line for each, in no order."""
    lines = [
        {"id": row["id"], "lang": row["lang"], "labeler": name, "answer": row[name]}
        for row in rows
        for name in ["reviewer", *labelers]
        if row[name]
    ]
    Random(0).shuffle(lines)
    return lines


def two_questions():
    """Rows with a column for each labeler's answer to each of two questions."""
    rows = list(wide_rows())
    return [
        {name: row[name] for name in ("id", "document", "lang")}
        | {f"{name}_pet": row[name] for name in ["reviewer", *LABELERS]}
        | {f"{name}_prey": other[name] for name in ["reviewer", *LABELERS]}
        for row, other in zip(rows, rows[::-1], strict=True)
    ]


CROWD = [*LABELERS, *(f"worker{number}" for number in range(30))]
# Each table's rows, and the options that it is read with.
TABLES = {
    "wide": (list(wide_rows()), {}),
    "one document": (without(wide_rows(), "document"), {}),
    "no ids": (without(wide_rows(), "id"), {}),
    "some ids": ([row | {"id": ""} if row["lang"] == "de" else row for row in wide_rows()], {}),
    "blanks": (list(wide_rows(blanks=0.2)), {"blank": "skip"}),
    "empty answers": (list(wide_rows(blanks=0.2)), {"blank": "empty"}),
    "ratings": (list(wide_rows("ratings", 0.1)), {"ratings": True, "blank": "skip"}),
    "several answers": (list(wide_rows("several")), {"multi_answer": "|"}),
    "two questions": (two_questions(), {}),
    "long": (long_rows(wide_rows(blanks=0.2)), {}),
    "crowd": (long_rows(wide_rows(blanks=0.92, labelers=CROWD), CROWD), {}),
    "predictions": (list(wide_rows()), {}),
}
ASKED = [
    ("slices", {}),
    ("agreement", {"limit": 1000}),
    ("agreement", {"with_reviewer": True, "offset": 4, "limit": 7}),
    ("errors", {"limit": 1000}),
    ("errors", {"limit": 3}),
    ("errors", {"offset": 45, "limit": 30}),
    ("compare", {"a": "ann", "b": "bob", "offset": 2, "limit": 9}),
    ("ranking", {}),
    ("feedback", {"of": "ann"}),
]


def write(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def refuse(index):
    raise AssertionError("The whole table was loaded.")


@pytest.fixture
def both_runs(tmp_path, monkeypatch):
    """Score a table whole and in pieces. The second run cannot put its pieces together."""

    def score(rows, predictions=None, **options):
        path = write(tmp_path / "table.csv", rows)
        whole = labelscore.score(path, predictions, **options)._scored_run
        monkeypatch.setattr(limits, "PIECE_BYTES", path.stat().st_size // 5)
        monkeypatch.setattr(limits, "WHOLE_TABLE_BYTES", path.stat().st_size // 2)
        pieced = labelscore.score(path, predictions, **options)._scored_run
        assert len(list(pieced.load_pieces())) > 2
        return whole, replace(pieced, run=whole.run, load_block=refuse)

    return score


def approximately(value):
    """Allow for rounding in every figure, since the pieces add up in another order."""
    if isinstance(value, dict):
        return {key: approximately(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(approximately, value))
    return pytest.approx(value, abs=1e-9) if isinstance(value, float) else value


def findings(scored_run, filters):
    found = [
        remarks(scored_run, filters).findings,
        scored_result(scored_run, filters, intervals=True),
    ]
    for name, asked in ASKED:
        # These two name their labelers themselves.
        if not (name in ("compare", "feedback") and filters.labeler):
            analysis = catalog.load(name)
            found.append(analysis.run(scored_run, filters, analysis.parameters(**asked)))
    # The reason for skipping a column quotes a cell, which a large table takes from its sample.
    return [one.model_dump(exclude={"skipped": {"__all__": {"reason"}}}) for one in found]


@pytest.mark.parametrize("table", TABLES)
def test_pieces_give_the_findings_of_the_whole_table(table, both_runs, tmp_path):
    rows, options = TABLES[table]
    predictions = None
    if table == "predictions":
        lines = [{"id": row["id"], "prediction": row["cy"]} for row in rows[::-1]]
        predictions = {"gpt": write(tmp_path / "gpt.csv", lines)}
    whole, pieced = both_runs(rows, predictions, **options)

    for own, expected in zip(findings(pieced, Filters()), findings(whole, Filters()), strict=True):
        assert own == approximately(expected)


@pytest.mark.parametrize(
    "filters",
    [
        Filters(document=["z", "x"]),
        Filters(document=["rare"]),
        Filters(labeler=["cy", "ann"]),
        Filters(where=["lang=de", "lang="], document=["y"]),
    ],
)
def test_pieces_give_the_same_findings_under_filters(filters, both_runs):
    whole, pieced = both_runs(list(wide_rows(blanks=0.1)), blank="skip")

    for own, expected in zip(findings(pieced, filters), findings(whole, filters), strict=True):
        assert own == approximately(expected)


def test_a_weak_slice_is_found_in_pieces(both_runs):
    _, pieced = both_runs(list(wide_rows()))

    [weak] = remarks(pieced, Filters()).findings.weak_slices

    assert (weak.labeler.id, weak.id) == ("ann", "lang=de")


def test_a_table_without_a_reviewer_has_the_same_remarks_in_pieces(both_runs):
    whole, pieced = both_runs(without(wide_rows(), "reviewer"), agreement=True)

    assert not pieced.has_reviewer
    assert remarks(pieced, Filters()).findings == remarks(whole, Filters()).findings


def test_too_many_meetings_are_refused_with_the_figures_of_the_whole_table(both_runs, monkeypatch):
    _, pieced = both_runs(list(wide_rows()))
    monkeypatch.setattr(coefficients, "MOST_MEETINGS", ROWS)
    agreement = catalog.load("agreement")

    with pytest.raises(InputError, match="3 labelers meet 900 times"):
        agreement.run(pieced, Filters(), agreement.parameters())
