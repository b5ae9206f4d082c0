"""What a user of Polars would write to score a table: `python table_peer.py NAME FILE`.

Each prints the macro F1 of every labeler. Libraries are imported only where they are used, since
the whole process is timed.
"""

import json
import sys
from collections import Counter


def macro_f1(cells):
    right, used = Counter(), Counter()
    for truth, answer, count in cells:
        right[truth] += count * (truth == answer)
        used[truth] += count
        used[answer] += count
    return sum(2 * right[name] / used[name] for name in used) / len(used)


def read(path):
    import polars as pl

    readers = {
        "csv": pl.read_csv,
        "parquet": pl.read_parquet,
        "jsonl": pl.read_ndjson,
        "json": pl.read_json,
        "xlsx": pl.read_excel,
    }
    return readers[path.rpartition(".")[2]](path)


def group_by(table):
    models = [name for name in table.columns if name.startswith("model")]
    return {name: macro_f1(table.group_by("reviewer", name).len().rows()) for name in models}


def wide(path):
    return group_by(read(path))


def joined(path, predictions):
    table = read(path).join(read(predictions).rename({"prediction": "joined"}), on="id")
    models = [name for name in table.columns if name.startswith(("model", "joined"))]
    return {name: macro_f1(table.group_by("reviewer", name).len().rows()) for name in models}


def streamed(path):
    import polars as pl

    table = pl.scan_parquet(path)
    models = [name for name in table.collect_schema() if name.startswith("model")]
    counted = (
        table.group_by("reviewer", name).len().collect(engine="streaming") for name in models
    )
    return {name: macro_f1(cells.rows()) for name, cells in zip(models, counted, strict=True)}


def long(path):
    import polars as pl

    table, is_reviewer = read(path), pl.col("labeler") == "reviewer"
    truth = table.filter(is_reviewer).select("id", truth="answer")
    cells = table.filter(~is_reviewer).join(truth, on="id").group_by("labeler", "truth", "answer")
    by_labeler = cells.len().partition_by("labeler", include_key=False, as_dict=True)
    return {name: macro_f1(own.rows()) for (name,), own in by_labeler.items()}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
