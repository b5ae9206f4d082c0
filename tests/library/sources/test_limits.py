"""Input past a limit is refused by the real command, in far less memory than reading it takes."""

import json
import sys
import zipfile

import pytest
from openpyxl import Workbook

from labelscore import limits
from tests.benchmarks.measure import measure
from tests.benchmarks.measure import score as score_command
from tests.support.memory import refusal_under_memory_cap
from tests.support.packed_files import as_parquet, repeated, with_shared_strings
from tests.support.scoring import as_lines, row_project, score, write
from tests.support.tables import as_csv

HEADER = json.dumps({"questions": [{"id": "q", "type": "dropdown"}]})

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap.")


def refusal(path):
    return refusal_under_memory_cap(path, 1024 * limits.MIB)


def sparse_file(path, start, size):
    with path.open("w") as file:
        file.write(start)
        file.truncate(size)
    return path


def nested(depth):
    project = row_project(["a"], ["a"])
    project["documents"][0]["meta"] = "NESTED"
    return json.dumps(project).replace('"NESTED"', "[" * depth + "]" * depth)


@linux_only
@pytest.mark.parametrize(
    ("name", "start", "limit"),
    [
        ("p.json", '{"documents": [', limits.WHOLE_FILE_BYTES),
        ("p.jsonl", HEADER + '\n{"id": "', limits.DOCUMENT_BYTES),
        ("t.csv", "id,reviewer,model\n", limits.TABLE_FILE_BYTES),
        ("t.conll", "Ada B-PER\n", limits.TEXT_FILE_BYTES),
    ],
)
def test_a_file_or_line_that_is_too_large(tmp_path, name, start, limit):
    path = sparse_file(tmp_path / name, start, 2 * limit)

    assert f"{limit // limits.MIB:,} MiB" in refusal(path)


@linux_only
def test_json_that_is_too_deep(tmp_path):
    assert f"limit of {limits.JSON_DEPTH}" in refusal(write(tmp_path / "p.json", nested(10**6)))


def test_json_within_the_depth_is_read(tmp_path):
    assert score(write(tmp_path / "p.json", nested(limits.JSON_DEPTH))).scores.total == 1


@linux_only
@pytest.mark.parametrize("declared", [True, False])
def test_too_many_classes(tmp_path, declared):
    names = [f"c{number}" for number in range(limits.CLASSES + 1)]
    project = row_project(["c0"], ["c0"], options=names) if declared else row_project(names, names)

    message = refusal(write(tmp_path / "p.jsonl", as_lines(project)))

    assert str(limits.CLASSES) in message.replace(",", "")


@linux_only
def test_a_workbook_that_unpacks_too_far(tmp_path):
    path = tmp_path / "t.xlsx"
    Workbook().save(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("xl/more.xml", "")
        # The size that it declares is the most that would ever be unpacked.
        archive.getinfo("xl/more.xml").file_size = limits.WORKBOOK_UNPACKED_BYTES

    assert "limit of 256 MiB for a file of its size" in refusal(path)


@linux_only
def test_a_sheet_with_cells_far_apart(tmp_path):
    workbook = Workbook()
    for row in range(1, 4000):
        workbook.active.cell(row, 16_384, "x")
    workbook.save(tmp_path / "t.xlsx")

    assert "reach row 3,999 and column 16,384" in refusal(tmp_path / "t.xlsx")


@linux_only
def test_a_tiny_parquet_file_that_repeats_a_long_text(tmp_path):
    texts = {"text": "x" * 50_000, "reviewer": "a", "m": "a"}
    path = as_parquet(tmp_path, {name: repeated(text, 40_000) for name, text in texts.items()})

    assert path.stat().st_size < 1000
    assert "limit of 256 MiB" in refusal(path)


@linux_only
def test_a_small_workbook_that_repeats_a_long_text(tmp_path):
    path = with_shared_strings(
        tmp_path, [["text", "reviewer", "m"], *[["x" * 32_000] * 3] * 20_000]
    )

    assert "limit of 256 MiB" in refusal(path)


@linux_only
def test_records_that_each_have_a_field_of_their_own(tmp_path):
    lines = ['{"reviewer": "a", "m": "a"}'] * 60 + [
        f'{{"{number}": 1}}' for number in range(60_000)
    ]

    assert "different fields" in refusal(write(tmp_path / "t.jsonl", "\n".join(lines)))


def peak_megabytes(path):
    [measured] = measure(score_command(path), runs=1)
    assert json.loads(measured.output)["scores"]["total"] == 5000
    return measured.megabytes


def test_empty_columns_far_to_the_right_cost_no_memory(tmp_path):
    rows = [["id", "reviewer", "m"], *([row, "a", "a"] for row in range(5000))]
    clean = peak_megabytes(write(tmp_path / "clean.csv", as_csv(rows)))
    commas = write(tmp_path / "commas.csv", as_csv([rows[0] + [""] * 16_000, *rows[1:]]))
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.active.cell(2, 16_384).number_format = "0.0"
    workbook.save(tmp_path / "formatted.xlsx")

    assert peak_megabytes(commas) < 1.5 * clean
    assert peak_megabytes(tmp_path / "formatted.xlsx") < 1.5 * clean
