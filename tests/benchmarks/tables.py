"""`labelscore score` on tables, against reading them with Polars and grouping."""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl

from tests.benchmarks.measure import f1_by_labeler, measure, report_times, require_equal, score

_PEER = str(Path(__file__).with_name("table_peer.py"))


def wide_table(rows, labelers=5, classes=10):
    """Generated answers, of which about four in five are right."""
    chance = np.random.default_rng(0)
    names = pl.Series([f"class_{number}" for number in range(classes)])
    truth = chance.integers(classes, size=rows)
    columns = {"id": np.arange(rows), "reviewer": names.gather(truth)}
    for number in range(labelers):
        guesses = chance.integers(classes, size=rows)
        columns[f"model-{number}"] = names.gather(
            np.where(chance.random(rows) < 0.8, truth, guesses)
        )
    return pl.DataFrame(columns)


def polars(name, path):
    return [sys.executable, "-P", _PEER, name, str(path)]


def tables(folder):
    wide = wide_table(1_000_000)
    with_text = wide.with_columns(text=pl.format("This is the text of item number {}.", "id"))
    long = wide.head(400_000).unpivot(index="id", variable_name="labeler", value_name="answer")
    for work, name, write in [
        ("Wide CSV, 1 million rows, 5 labelers", "wide.csv", wide.write_csv),
        ("The same with each row's text", "text.csv", with_text.write_csv),
        ("Long CSV, 2.4 million lines", "long.csv", long.sort("id").write_csv),
        ("Parquet, 1 million rows", "wide.parquet", wide.write_parquet),
        ("JSON Lines, 1 million records", "wide.jsonl", wide.write_ndjson),
        ("A JSON list, 1 million records", "wide.json", wide.write_json),
        ("xlsx, 100,000 rows", "wide.xlsx", wide.head(100_000).write_excel),
    ]:
        write(path := folder / name)
        layout = "long" if name == "long.csv" else "wide"
        ours, theirs = measure(score(path), polars(layout, path), runs=5)
        require_equal(f1_by_labeler(ours.output), json.loads(theirs.output))
        report_times(work, ours, "Polars", theirs)

    path = folder / "wide.parquet"
    ours, theirs = measure(polars("labelscore_on_a_frame", path), polars("wide", path), runs=5)
    require_equal(json.loads(ours.output), json.loads(theirs.output))
    report_times("A DataFrame, 1 million rows, loaded and scored", ours, "Polars", theirs)
