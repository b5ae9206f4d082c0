"""Generated tables of a few thousand rows, and a way to have them read in many pieces."""

import json
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import polars as pl

from labelscore import limits
from labelscore.labels.pieces import Pieces
from labelscore.local import evaluate
from labelscore.models.options import Options
from labelscore.models.results import Filters

ROWS = 3000
CLASSES = np.array(["billing", "delivery", "returns", "other"])


def wide(rows=ROWS, labelers=("ann", "bob", "gpt-4o"), classes=CLASSES, seed=0):
    """Each labeler is right on about four rows in five."""
    chance = np.random.default_rng(seed)
    truth = chance.choice(classes, rows)
    columns = {"id": np.arange(1, rows + 1), "reviewer": truth}
    for name in labelers:
        columns[name] = np.where(chance.random(rows) < 0.75, truth, chance.choice(classes, rows))
    return pl.DataFrame(
        columns | {"lang": chance.choice(["en", "de", "fr"], rows, p=[0.6, 0.3, 0.1])}
    )


def long(table):
    """The same labels with a line for each, one labeler after the other."""
    keys = [name for name in ("id", "document", "text", "lang") if name in table.columns]
    return table.unpivot(index=keys, variable_name="labeler", value_name="answer")


def shuffled(table):
    return table.sample(fraction=1, shuffle=True, seed=1)


def save(path, table):
    """Write a frame in the format of the path's ending."""
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".parquet":
        table.write_parquet(path, row_group_size=700)
    elif path.suffix == ".jsonl":
        table.write_ndjson(path)
    else:
        table.write_csv(path, separator="\t" if path.suffix == ".tsv" else ",")
    return path


@contextmanager
def in_pieces(piece_bytes=6000):
    """Make every table large that has more than two such pieces."""
    with (
        patch.object(limits, "PIECE_BYTES", piece_bytes),
        patch.object(limits, "WHOLE_TABLE_BYTES", 2 * piece_bytes),
    ):
        yield


@contextmanager
def never_whole():
    with patch.object(Pieces, "whole", side_effect=AssertionError("The table was put together.")):
        yield


def views(run):
    """A run's result, its slices and a filtered result, without what names the run."""
    fields = [one.name for one in run.metadata_fields if one.values]
    results = [run.result_json(by=fields)]
    if "lang" in fields:
        results.append(run.result_json(Filters(where=["lang=de"]), by=fields))
    return [
        {name: part for name, part in json.loads(one).items() if name not in ("run", "project")}
        for one in results
    ]


def score(source, predictions=None, view=views, **options):
    """Score files, and give whether that went by pieces, with a view of the run."""
    given = list(map(str, source)) if isinstance(source, list) else str(source)
    files = {name: str(path) for name, path in (predictions or {}).items()}
    with evaluate(given, files, Options(**options)) as run:
        return run.counts.in_pieces, view(run)


def assert_pieces_equal_whole(source, predictions=None, piece_bytes=6000, **options):
    """The table is never put together, and gives what it gives when it is read whole."""
    was_divided, whole = score(source, predictions, **options)
    with in_pieces(piece_bytes), never_whole():
        is_divided, pieces = score(source, predictions, **options)
    assert (was_divided, is_divided) == (False, True)
    assert pieces == whole
    return pieces[0]
