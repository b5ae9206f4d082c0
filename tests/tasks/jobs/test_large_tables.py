"""Large tables in the service: split over parts, stored in pieces, and equal to `score`."""

import gc
import tempfile

import polars as pl
import pytest

from labelscore.analysis.bootstrap.intervals import with_intervals
from labelscore.models.results import Filters
from labelscore.sources import ranged
from schemas.events import ProjectCompleted
from tasks.jobs.dry_run import DryRun
from tasks.store import memory
from tasks.store.uploads import folder_address
from tests.support.large_tables import (
    in_pieces,
    long,
    never_whole,
    save,
    score,
    shuffled,
    views,
    wide,
)

TABLE = wide().with_columns(
    text=pl.format("The secret words of item {},\non two lines.", "id"),
    ann=pl.when(pl.col("id") <= 2700).then("ann"),
)
PREDICTIONS = shuffled(wide().select("id", prediction="bob"))


@pytest.fixture(autouse=True)
def small_parts(desk, monkeypatch):
    desk.configure(split_bytes=1)
    monkeypatch.setattr(ranged, "SMALL_REMOTE_BYTES", 0)


def run(desk, job_id):
    """Run the job in small pieces, without ever holding the table, and give the job."""
    with in_pieces(20_000), never_whole():
        desk.drain()
    job = desk.job(job_id)
    assert (job.state, job.error) == ("done", None)
    return job


def stored(desk):
    with never_whole():
        return views(desk.store.runs.load("p"))


def upload(desk, path):
    return desk.store.uploads.add(path.name, [path.read_bytes()]).source


@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl"])
@pytest.mark.parametrize("is_upload", [False, True])
def test_a_split_table_gives_the_result_of_score(desk, ending, is_upload):
    path = save(desk.root / f"labels.{ending}", TABLE)

    job = run(desk, desk.complete(upload(desk, path) if is_upload else path.name))

    assert len(job.parts) > 2
    assert stored(desk) == score(path)[1]
    assert desk.rows_in("block_counts") == 0


def test_a_part_reads_only_its_own_bytes_of_an_upload(desk, monkeypatch):
    path = save(desk.root / "labels.jsonl", wide(40_000))
    desk.complete(upload(desk, path))
    with in_pieces(100_000):
        desk.run()
        sizes, read = [], desk.store.uploads._read
        monkeypatch.setattr(
            desk.store.uploads, "_read", lambda *given: sizes.append(given[-1]) or read(*given)
        )
        desk.run()

    assert 200_000 < sum(sizes) < path.stat().st_size / 8


@pytest.mark.parametrize("is_upload", [False, True])
def test_a_folder_of_parquet_files_is_split(desk, is_upload):
    slices = enumerate(TABLE.iter_slices(500))
    paths = [save(desk.root / "labels" / f"part-{at}.parquet", part) for at, part in slices]
    address = (
        folder_address([upload(desk, one) for one in paths], "labels") if is_upload else "labels"
    )

    job = run(desk, desk.complete(address))

    assert len(job.parts) > 2
    assert stored(desk) == score(desk.root / "labels")[1]


def test_files_that_turn_out_to_overlap_are_read_by_one_job(desk):
    table = wide(9000).with_columns(text=pl.format("The text of item {}.", "id"))
    for at, part in enumerate([*table.iter_slices(200), table.slice(250, 5)]):
        save(desk.root / "labels" / f"part-{at}.parquet", part)
    job_id = desk.complete("labels")

    with in_pieces():
        desk.drain()

    assert [one.outcome for one in desk.job(job_id).history][::2] == ["split", "done"]
    assert stored(desk) == score(desk.root / "labels")[1]


def test_a_long_table_is_regrouped_by_one_job(desk):
    path = save(desk.root / "labels.csv", shuffled(long(wide())))

    job = run(desk, desk.complete(path.name))

    assert not job.parts
    assert stored(desk) == score(path)[1]


@pytest.mark.parametrize("when", ["before", "with", "after"])
def test_large_predictions_join_whenever_they_come(desk, when):
    path, model = save(desk.root / "l.csv", TABLE), save(desk.root / "m.jsonl", PREDICTIONS)
    steps = {
        "before": lambda: [desk.agent("m", model.name), desk.complete(path.name)],
        "with": lambda: [desk.complete(path.name, {"m": model.name})],
        "after": lambda: [run(desk, desk.complete(path.name)).id, desk.agent("m", model.name)],
    }

    run(desk, steps[when]()[-1])

    assert stored(desk) == score(path, {"m": model})[1]


def test_a_rescore_counts_the_stored_pieces(desk):
    path = save(desk.root / "labels.csv", TABLE)
    run(desk, desk.complete(path.name))
    _, expected = score(path, map={"other": "billing"})
    path.unlink()

    run(desk, desk.rescore(map={"other": "billing"}))

    assert stored(desk) == expected


def test_an_id_that_two_parts_have_kills_the_job(desk):
    path = save(desk.root / "labels.csv", pl.concat([TABLE, TABLE.slice(900, 1)]))
    job_id = desk.complete(path.name)

    with in_pieces(20_000):
        desk.drain()

    assert desk.job(job_id).error.startswith("labels.csv: row 902 and row 3,002 have the same id")
    assert desk.rows_in("blocks") == 0


def test_without_stored_text_a_split_table_keeps_the_same_metadata(desk):
    desk.configure(store_text=False)
    languages = pl.when(pl.col("id") % 400 == 0).then(pl.lit("sv")).otherwise("lang")
    table = TABLE.with_columns(
        lang=pl.when(pl.col("id") == 7).then(pl.lit("xx")).otherwise(languages)
    )
    path, model = save(desk.root / "l.csv", table), save(desk.root / "m.jsonl", PREDICTIONS)
    desk.complete(path.name, {"m": model.name})
    desk.drain()
    whole = stored(desk)

    job = run(desk, desk.complete(path.name, {"m": model.name}))

    assert job.parts
    assert stored(desk) == whole
    assert {one["value"] for one in whole[0]["by_slice"]} == {"en", "de", "fr", "sv", "(rare)"}
    pieces = desk.store.runs.load("p").load_pieces()
    assert all(content.rows is None for piece in pieces for content in piece.contents)


def test_an_analysis_and_a_correction_put_the_pieces_together(desk):
    path = save(desk.root / "labels.csv", wide())
    run(desk, desk.complete(path.name))
    _, intervals = score(path, view=lambda one: with_intervals(one, Filters()).intervals)
    fixes = save(desk.root / "fixes.csv", pl.DataFrame({"id": [2999], "reviewer": ["other"]}))

    assert with_intervals(desk.store.runs.load("p"), Filters()).intervals == intervals
    desk.send(type="project.corrected", corrections=fixes.name)
    desk.drain()

    corrected = desk.store.runs.load("p").result().scores.model_dump()
    assert corrected == score(path, corrections=str(fixes))[1][0]["scores"]


def test_a_table_that_memory_cannot_hold_is_scored_and_not_put_together(desk, monkeypatch):
    monkeypatch.setattr(memory, "_memory", lambda: 100_000)
    run(desk, desk.complete(save(desk.root / "labels.csv", wide()).name))

    with pytest.raises(memory.InputError, match="needs all the table's labels at once"):
        desk.store.runs.load("p").load_block(0)


@pytest.mark.parametrize(("first_id", "is_warned"), [(2900, False), (5000, True)])
def test_a_completion_with_other_items_is_noticed(desk, first_id, is_warned):
    run(desk, desk.complete(save(desk.root / "one.csv", wide(9000).head(3000)).name))
    other = wide(9000).slice(first_id, 3000)

    run(desk, desk.complete(save(desk.root / "other.csv", other).name))

    assert ("replaced_items" in [one["code"] for one in stored(desk)[0]["warnings"]]) == is_warned


def test_a_preview_reads_a_large_upload_in_pieces_and_stores_nothing(desk):
    source = upload(desk, save(desk.root / "labels.csv", TABLE))

    with in_pieces(20_000), never_whole(), DryRun(desk.settings, None) as store:
        previewed = store.handle(ProjectCompleted(project_id="p", source=source))

    assert previewed.summary["scores"]["total"] == 3 * 3000 - 300
    assert desk.rows_in("jobs") == desk.rows_in("blocks") == 0


@pytest.mark.parametrize("is_sound", [True, False])
def test_a_job_leaves_no_temporary_file(desk, tmp_path, monkeypatch, is_sound):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    predictions = PREDICTIONS if is_sound else PREDICTIONS.with_columns(id=pl.format("x{}y", "id"))
    path, model = save(desk.root / "l.csv", long(wide())), save(desk.root / "m.jsonl", predictions)
    job_id = desk.complete(path.name, {"m": model.name})

    gc.disable()
    try:
        with in_pieces(20_000):
            desk.drain()
        left = list(temporary.iterdir())
    finally:
        gc.enable()

    assert (desk.job(job_id).state, left) == ("done" if is_sound else "dead", [])
