"""Tables that are too large to hold: their memory, and how they spread over the workers."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from tests.benchmarks.measure import f1_by_labeler, measure, report, require_equal, score
from tests.benchmarks.service import report_stages, service, through_queue
from tests.benchmarks.tables import polars, wide_table

_CHUNK_ROWS = 1_000_000
_PEER = str(Path(__file__).with_name("table_peer.py"))


def generated(path, megabytes=None, rows=None, with_text=False):
    """Write a wide table of about this size or of these rows. Each million has other labels."""
    writer, written = None, 0
    with path.open("wb") as file:
        while written < rows if rows else file.tell() < megabytes * 1e6:
            size = _CHUNK_ROWS if rows or megabytes > 200 else _CHUNK_ROWS // 5
            chunk = wide_table(size, seed=written).with_columns(pl.col("id") + written)
            if with_text:
                # Random digits stand for text, which compresses about as well.
                digits = np.random.default_rng(written).integers(10**18, size=(3, size))
                words = pl.format('Item "{}",\n{} {}', *map(pl.Series, "abc", digits))
                chunk = chunk.with_columns(text=words)
            if path.suffix == ".parquet":
                table = chunk.to_arrow()
                writer = writer or pq.ParquetWriter(file, table.schema, compression="zstd")
                writer.write_table(table)
            elif path.suffix == ".csv":
                chunk.write_csv(file, include_header=not written)
            else:
                chunk.write_ndjson(file)
            written += size
        if writer:
            writer.close()
    return path


def _memory(folder, megabytes):
    for ending in ("csv", "parquet", "jsonl"):
        path = generated(folder / f"large.{ending}", megabytes, with_text=ending == "parquet")
        [scored] = measure(score(path), runs=1)
        with service(folder, "SQLite") as running:
            [stored] = through_queue(path, running, runs=1)
        require_equal(f1_by_labeler(stored.output), f1_by_labeler(scored.output))
        work = f"{path.stat().st_size / 1e6:,.0f} MB of {ending}"
        report(work, f"`score`: {scored}", f"the queue: {stored}", "")
        path.unlink()


def table_memory(folder):
    for megabytes in (100, 1000):
        _memory(folder, megabytes)


def largest_tables(folder):
    _memory(folder, 5000)


def joins(folder):
    """Lines and predictions in no order, against the same work in Polars and its memory."""
    wide = wide_table(3_000_000)
    lines = wide.unpivot(index="id", variable_name="labeler", value_name="answer")
    lines.sample(fraction=1, shuffle=True, seed=0).write_csv(path := folder / "long.csv")
    ours, theirs = measure(score(path), polars("long", path), runs=1)
    require_equal(f1_by_labeler(ours.output), json.loads(theirs.output))
    report("A long CSV of 18 million lines in no order", ours, f"Polars: {theirs}", "")

    wide = pl.read_csv(source := generated(folder / "source.csv", rows=8_000_000))
    predictions = wide.select("id", prediction="model-0").sample(fraction=1, shuffle=True, seed=0)
    predictions.write_csv(path := folder / "predictions.csv")
    peer = [sys.executable, "-P", _PEER, "joined", str(source), str(path)]
    ours, theirs = measure(score(source, "--predictions", f"joined={path}"), peer, runs=1)
    require_equal(f1_by_labeler(ours.output), json.loads(theirs.output))
    report("8 million rows with predictions in no order", ours, f"Polars: {theirs}", "")


def table_splitting(folder):
    for name, rows in (("split.csv", 16_000_000), ("split.parquet", 32_000_000)):
        path = generated(folder / name, rows=rows)
        with service(folder, "SQLite", 1) as single, service(folder, "SQLite", 2) as double:
            alone, both = through_queue(path, single, double, runs=3)
            require_equal(f1_by_labeler(both.output), f1_by_labeler(alone.output))
            ratio = f"{alone.seconds / both.seconds:.2f} times faster"
            report(f"{rows:,} rows of {name}, 2 slots", both, f"1 slot: {alone}", ratio)
            report_stages(double)
        path.unlink()


def billion(folder):
    """Five labelers have a label on each of 200 million rows, as the reviewer does."""
    path = generated(folder / "billion.parquet", rows=200_000_000)
    with service(folder, "SQLite") as running:
        [stored] = through_queue(path, running, runs=1)
        assert json.loads(stored.output)["scores"]["total"] == 10**9
        work = f"A billion labels, {path.stat().st_size / 1e6:,.0f} MB of Parquet"
        kept = sum(one.stat().st_size for one in Path(os.environ["LABELSCORE_HOME"]).glob("*.db"))
        report(work, stored, f"stored in {kept / 1e6:,.0f} MB", "")
        report_stages(running)
    [peer] = measure(polars("streamed", path), runs=1)
    require_equal(f1_by_labeler(stored.output), json.loads(peer.output))
    report("The same by Polars' streaming engine, storing nothing", peer, "", "")
    path.unlink()
