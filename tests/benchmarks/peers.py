"""What people run today. `python peers.py NAME FILE` prints each labeler's macro F1 as JSON.

The scoring peers work out what `score` does: scores overall, per labeler and per document.
"""

import json
import sys
from collections import defaultdict
from statistics import fmean


def json_loads(path):
    with open(path, "rb") as file:  # noqa: PTH123 (pathlib would add to the floor's time)
        for line in file:
            json.loads(line)


def unzip_and_loads(path):
    import zipfile

    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.endswith(".json"):
                json.loads(archive.read(name))


def _slices(path, labels):
    """The reviewer's and the labelers' labels, by slice and then by question or label set."""
    slices = defaultdict(lambda: defaultdict(lambda: ([], [])))
    with open(path, "rb") as file:  # noqa: PTH123
        next(file)
        for document in map(json.loads, file):
            truth = labels(document["reviewer"])
            for labeler, version in document["labelers"].items():
                for key, given in labels(version).items():
                    for name in [("all", ""), ("labeler", labeler), ("document", document["id"])]:
                        slices[name][key][0].extend(truth[key])
                        slices[name][key][1].extend(given)
    return slices


def _by_labeler(slices, macro_f1):
    scores = {
        name: fmean(macro_f1(*sides) for sides in matrices.values())
        for name, matrices in slices.items()
    }
    return {name: f1 for (kind, name), f1 in scores.items() if kind == "labeler"}


def scikit_learn(path):
    from sklearn import metrics

    def macro_f1(truth, predicted):
        metrics.confusion_matrix(truth, predicted)
        metrics.accuracy_score(truth, predicted)
        return metrics.precision_recall_fscore_support(
            truth, predicted, average="macro", zero_division=0
        )[2]

    def answers(version):
        return {key: list(map(str, given)) for key, given in version["answers"].items()}

    return _by_labeler(_slices(path, answers), macro_f1)


def nervaluate(path):
    from nervaluate import Evaluator

    def macro_f1(truth, predicted):
        tags = sorted({span["label"] for spans in truth + predicted for span in spans})
        entities = Evaluator(truth, predicted, tags=tags, loader="dict").evaluate()["entities"]
        return fmean(entities[tag]["strict"].f1 for tag in tags)

    def spans(version):
        return {
            key: [[{"label": name, "start": start, "end": end - 1} for start, end, name in given]]
            for key, given in version["spans"].items()
        }

    return _by_labeler(_slices(path, spans), macro_f1)


def polars(path):
    """Lazy and typed, with enums for the classes. It is told the labelers' names in advance."""
    import polars as pl

    with open(path, "rb") as file:  # noqa: PTH123
        questions = json.loads(next(file))["questions"]
        labelers = list(json.loads(next(file))["labelers"])
    types = {q["id"]: pl.Enum(q["options"]) if "options" in q else pl.Boolean for q in questions}
    lists = {
        key: pl.List(pl.Boolean if kind == pl.Boolean else pl.String) for key, kind in types.items()
    }
    version = pl.Struct({"answers": pl.Struct(lists)})
    schema = {
        "id": pl.String,
        "reviewer": version,
        "labelers": pl.Struct(dict.fromkeys(labelers, version)),
    }
    documents = pl.read_ndjson(path, schema=schema).slice(1).with_row_index("document").lazy()

    def cells(key):
        def answers(column):
            return column.struct["answers"].struct[key]

        columns = {name: answers(pl.col("labelers").struct[name]) for name in labelers}
        columns["truth"] = answers(pl.col("reviewer"))
        codes = pl.col(*columns).cast(types[key]).to_physical().cast(pl.Int16).fill_null(-1)
        return (
            documents.select("document", **columns)
            .explode(*columns)
            .with_columns(codes)
            .unpivot(labelers, index=["document", "truth"], variable_name="labeler")
            .group_by("document", "labeler", "truth", "value")
            .len()
            .with_columns(question=pl.lit(key))
        )

    counts = pl.concat(map(cells, types)).collect().lazy()
    correct = pl.col("len") * (pl.col("truth") == pl.col("value"))

    def macro_f1(*by):
        sides = [
            counts.group_by(*by, "question", pl.col(side).alias("class")).agg(
                pl.col("len").sum(), correct=correct.sum()
            )
            for side in ("truth", "value")
        ]
        return (
            pl.concat(sides)
            .group_by(*by, "question", "class")
            .agg(f1=pl.col("correct").sum() / pl.col("len").sum())
            .group_by(*by, "question")
            .agg(pl.col("f1").mean())
            .group_by(*by or [pl.lit(0)])
            .agg(pl.col("f1").mean())
        )

    by_labeler, *_ = pl.collect_all([macro_f1("labeler"), macro_f1("document"), macro_f1()])
    return dict(by_labeler.iter_rows())


def crowd_kit(path):
    """Dawid-Skene with its defaults. Reading the file is not timed."""
    import time

    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    answers = pd.read_csv(path, header=0, names=["task", "worker", "label"])
    start = time.process_time()
    labels = DawidSkene().fit_predict(answers)
    return {"seconds": time.process_time() - start, "labels": labels.astype(str).to_dict()}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](sys.argv[2])))
