"""`labelscore agreement` with 500 labelers, who make 124,750 pairs."""

import json
import resource

import krippendorff
import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from tests.benchmarks import inputs
from tests.benchmarks.library import CLASSES, noisy
from tests.benchmarks.measure import LABELSCORE, measure, report, require_equal

_NAMES = [f"worker_{number:03}" for number in range(500)]


def many_labelers(folder):
    rng = np.random.default_rng(0)
    for rows in (2000, 10_000):
        table = _answers(rng, rows, len(CLASSES))
        path = _write_wide(folder / "wide.csv", CLASSES[table])
        _check_question(_time(f"each on {rows:,} rows", path), table, "nominal")

    table = _answers(rng, 2000, 5) + 1
    path = _write_wide(folder / "ratings.csv", table)
    _check_question(_time("each rating 2,000 rows", path, "--ratings"), table, "interval")

    table = _answers(rng, 40_000, len(CLASSES))
    is_given = rng.random(table.shape) < 0.01
    labeler, item = is_given.nonzero()
    lines = {"task": item, "worker": np.take(_NAMES, labeler), "label": CLASSES[table[is_given]]}
    pd.DataFrame(lines).to_csv(folder / "long.csv", index=False)
    found = _time("a long table of 200,000 answers on 40,000 rows", folder / "long.csv")
    _check_question(found, np.where(is_given, table, np.nan), "nominal")

    path = inputs.spans(folder, documents=100, spans=10, labelers=len(_NAMES))
    [label_set] = _time("each marking 1,000 spans", path)["label_sets"]
    assert len(label_set["pairs"]) == 124_750


def _answers(rng, rows, size):
    """A table of labelers by rows."""
    return noisy(rng, np.tile(rng.integers(size, size=rows), (len(_NAMES), 1)), size)


def _write_wide(path, table):
    pd.DataFrame(table.T, columns=_NAMES).to_csv(path, index_label="id")
    return path


def _time(work, path, *flags):
    """Report the least processor time of each format, and give what the JSON holds."""
    for format_ in ("text", "json"):
        command = [LABELSCORE, "agreement", str(path), *flags, "--format", format_]
        seconds, measured = min(_with_processor_time(command) for _ in range(2))
        figures = f"{seconds:.2f} s of processor time, {measured.megabytes:.0f} MB"
        report(f"`agreement`, 500 labelers, {work}, as {format_}", figures, "", "")
    return json.loads(measured.output)


def _with_processor_time(command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    [measured] = measure(command, runs=1)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, measured


def _check_question(found, table, level):
    """Compare alpha with `krippendorff`'s, and some pairs' kappa with scikit-learn's."""
    [question] = found["questions"]
    ours = {"alpha": question["alpha"]}
    theirs = {"alpha": krippendorff.alpha(table, level_of_measurement=level)}
    for pair in [one for one in question["pairs"] if one["kappa"]][::5000]:
        ids = pair["a"], pair["b"]
        both = table[list(map(_NAMES.index, ids))]
        ours[ids] = pair["kappa"]
        theirs[ids] = cohen_kappa_score(*both[:, ~np.isnan(both).any(axis=0)])
    require_equal(ours, theirs)
