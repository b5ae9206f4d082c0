"""Scoring files of tables and DataFrames, against a group-by in Polars."""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import labelscore
from tests.benchmarks.library import in_process
from tests.benchmarks.measure import (
    f1_by_labeler,
    measure,
    report,
    report_times,
    require_equal,
    score,
)
from tests.benchmarks.table_peer import group_by

_PEER = str(Path(__file__).with_name("table_peer.py"))


def wide_table(rows, labelers=5, classes=10, seed=0):
    """Generated answers, of which about four in five are right."""
    chance = np.random.default_rng(seed)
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
    larger = wide_table(8_000_000)
    lines = larger.head(3_000_000).unpivot(index="id", variable_name="labeler", value_name="answer")
    for work, name, write in [
        ("Wide CSV, 8 million rows, 5 labelers", "wide.csv", larger.write_csv),
        ("Long CSV, 18 million lines", "long.csv", lines.sort("id").write_csv),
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


def frames(_folder):
    """Both run in this process, warmed up. Polars groups its own frame, also beside pandas'."""
    texts, answers = wide_table(1_000_000), pl.exclude("id")
    for kind, table in [
        ("texts", texts),
        ("categories", texts.with_columns(answers.cast(pl.Categorical))),
        ("integers", texts.with_columns(answers.str.strip_prefix("class_").cast(pl.Int64))),
    ]:
        for library, frame in [("Polars", table), ("pandas", table.to_pandas())]:
            (ours, theirs), scores = in_process(
                partial(_score_frame, frame), partial(group_by, table), runs=15
            )
            require_equal(*scores)
            report(
                f"A {library} DataFrame of {kind}, 1 million rows, 5 labelers",
                f"{1000 * ours:.0f} ms",
                f"Polars: {1000 * theirs:.0f} ms",
                f"{ours / theirs:.2f} times as long",
            )


def _score_frame(frame):
    return {one.id: one.scores.f1 for one in labelscore.score(frame).result.by_labeler}
