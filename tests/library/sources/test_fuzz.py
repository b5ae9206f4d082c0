"""Damaged files give a result or an InputError, and nothing else."""

import json
import random
from collections import Counter

import pytest
from openpyxl import Workbook

from labelscore.errors import InputError
from tests.support.scoring import CASES, as_lines, score, write

MIXED = json.loads((CASES / "mixed.json").read_text())
SAMPLES = {
    "p.json": json.dumps(MIXED),
    "p.jsonl": as_lines(MIXED),
    "long.csv": (CASES / "long.csv").read_text(),
    "wide.csv": 'id,document,text,reviewer,m\n1,a,"x, y",yes,no\n2,b,z,no,no\n',
    "p.conll": "-DOCSTART- O\n\nAda B-PER\nleft O\n\nOslo B-LOC\n",
}
PIECES = [
    *(bytes([byte]) for byte in b'\0\xff\n\r\t ,;"[]{}-0'),
    b"null", b"1e999", b"9" * 5000, b"\\ud800", b"\\u0000", b"[" * 2000,
]  # fmt: skip
VALUES = [None, True, -1, 2**70, 1.5, "", " ", "x", [], [[]], {}, {"id": None}, [0, 1], [1, 0, "X"]]


def damaged_bytes(data, rng):
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(data) + 1)
        data = data[:at] + rng.choice([b"", *PIECES]) + data[at + rng.choice([0, 1, 8]) :]
    return data


def damaged_value(value, rng):
    if not value or not isinstance(value, dict | list) or rng.random() < 0.12:
        return rng.choice(VALUES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy = value.copy()
    copy[key] = damaged_value(value[key], rng)
    return copy


def outcomes(clean, damaged_files):
    found = Counter()
    for content in damaged_files:
        file = write(clean.with_stem("damaged"), content)
        for source, predictions in [(file, None), (clean, {"x": file})]:
            try:
                score(source, predictions).model_dump_json()
                found["result"] += 1
            except InputError:
                found["error"] += 1
    return found.keys()


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_text(tmp_path, name):
    rng, clean = random.Random(name), write(tmp_path / name, SAMPLES[name])
    files = (damaged_bytes(clean.read_bytes(), rng) for _ in range(250))

    assert outcomes(clean, files) == {"result", "error"}


def test_damaged_structure(tmp_path):
    rng = random.Random(0)
    files = (json.dumps(damaged_value(MIXED, rng)) for _ in range(400))

    assert outcomes(write(tmp_path / "p.json", MIXED), files) == {"result", "error"}


def test_damaged_workbook(tmp_path):
    rng, workbook, clean = random.Random(0), Workbook(), tmp_path / "t.xlsx"
    for row in [["id", "reviewer", "x"], [1, "a", "b"]]:
        workbook.active.append(row)
    workbook.save(clean)
    data = clean.read_bytes()
    places = [rng.randrange(len(data)) for _ in range(100)]
    files = (data[:at] + b"\xff" + data[at + 1 :] for at in places)

    assert outcomes(clean, files) == {"result", "error"}
