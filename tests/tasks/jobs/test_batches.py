"""Completions with `batch` add up to the project that the same files make when scored together."""

from datetime import timedelta

import pytest

import labelscore
from labelscore.analysis.verdicts.gate import apply_gate
from labelscore.errors import InputError
from labelscore.models.results import Filters
from schemas.events import ProjectCompleted
from tasks.jobs.removal import remove_batch, remove_predictions
from tasks.store.errors import NotFoundError
from tests.support.desk import Desk
from tests.support.weeks import FORMATS, by_batch, items, save_native, save_table, save_weeks

TREND = [("week1", 28), ("week2", 26), ("week10", 10)]
WITHOUT_MODEL = ["id", "text", "reviewer", "ann"]


@pytest.fixture
def on_sqlite(source_root):
    """For the tests in which the database plays no part."""
    desk = Desk(source_root)
    yield desk
    desk.store.close()


def send(desk, path, predictions=None, occurred_at=None, **options):
    options = {"batch": path.stem} | options
    files = {name: file.name for name, file in (predictions or {}).items()}
    job = desk.complete(path.name, files, options=options, occurred_at=occurred_at)
    desk.drain()
    return desk.job(job)


def send_all(desk, paths, **options):
    for path in paths:
        job = send(desk, path, **options)
        assert job.state == "done", job.error


def result(desk, run_id=None, **filters):
    return desk.store.runs.load("p", run_id).result(Filters(**filters), by=["batch"])


def figures(found):
    names = {
        "scores",
        "by_labeler",
        "by_document",
        "by_slice",
        "matrices",
        "multi_answer",
        "ratings",
    }
    return found.model_dump(include=names)


def locally(paths, **options):
    return figures(labelscore.score(list(paths), by="batch", **options).result)


def codes(found):
    return {one.code for one in [*found.warnings, *found.reading]}


def predictions_for(desk, name, rows, column="model"):
    answers = [{"id": row["id"], "prediction": row[column]} for row in rows]
    return save_table(desk.root / name, answers)


def without_model(desk, week, **how):
    rows = items(week, **how)
    table = save_table(desk.root / f"week{week}.csv", rows, WITHOUT_MODEL)
    return table, {"model": predictions_for(desk, f"model{week}.csv", rows)}


@pytest.mark.parametrize(
    ("restart", "store_text"),
    [(False, True), (True, True), (True, False)],
    ids=["own ids", "ids restart", "no text"],
)
@pytest.mark.parametrize("format_", FORMATS)
def test_the_result_is_that_of_the_files_together(on_sqlite, format_, restart, store_text):
    desk = on_sqlite
    desk.configure(store_text=store_text)
    paths = save_weeks(desk.root, format_, restart=restart)

    send_all(desk, paths)

    found = result(desk)
    assert figures(found) == locally(paths)
    assert [one.value for one in found.by_slice] == ["week1", "week2", "week10"]
    assert "repeated_items" not in codes(found)


def test_batches_may_have_other_labelers_classes_and_columns(on_sqlite):
    desk = on_sqlite
    later = [row | {"Bo": row["ann"], "Model": row["model"]} for row in items(2)]
    later[-1] |= dict.fromkeys(["reviewer", "Bo", "Model"], "other")
    paths = [
        save_table(desk.root / "week1.csv", items(1)),
        save_table(desk.root / "week2.csv", later, ["Model", "Bo", "text", "id", "reviewer"]),
    ]

    send_all(desk, paths)

    assert desk.right() == {"ann": 27, "Bo": 28, "model": 54}
    assert figures(result(desk)) == locally(paths)


def test_a_question_counts_only_in_the_batches_that_ask_it(on_sqlite):
    desk = on_sqlite
    paths = [
        save_native(desk.root / "week1.json", items(1)),
        save_native(desk.root / "week2.json", items(2), question="tone"),
    ]

    send_all(desk, paths)

    totals = {matrix.id: matrix.scores.total for matrix in result(desk).matrices}
    assert totals == {"topic": 60, "tone": 60, "names": 120}


@pytest.mark.parametrize("how", ["no column", "blank", "native"])
def test_a_batch_may_have_no_reviewer_yet(on_sqlite, how):
    desk = on_sqlite
    [first] = save_weeks(desk.root, "native" if how == "native" else "table", weeks=[1])
    rows = [{**row, "reviewer": ""} for row in items(2)]
    for row in rows if how != "blank" else ():
        del row["reviewer"]
    second = (save_native if how == "native" else save_table)(first.with_stem("week2"), rows)

    send_all(desk, [first, second])

    assert figures(result(desk)) == locally([first, second])
    assert result(desk).scores == labelscore.score(first).result.scores


def test_an_unknown_column_in_place_of_the_reviewer_is_a_question(on_sqlite):
    desk = on_sqlite
    send_all(desk, save_weeks(desk.root, weeks=[1]))
    rows = [row | {"lead": row["reviewer"]} for row in items(2)]

    job = send(desk, save_table(desk.root / "week2.csv", rows, ["id", "lead", "ann", "model"]))

    offered = [choice.options for choice in job.choices]
    assert {"reviewer": "lead"} in offered
    desk.store.admin.retry(job.id, 1 + offered.index({"agreement": True}))
    desk.drain()
    assert desk.job(job.id).state == "done"


@pytest.mark.parametrize("format_", ["table", "no ids", "native", "conll"])
def test_an_item_that_is_sent_again_counts_once(on_sqlite, format_):
    desk, (ending, save) = on_sqlite, FORMATS[format_]
    paths = [
        save(desk.root / f"week1{ending}", items(1)),
        save(desk.root / f"week2{ending}", items(1)[-3:] + items(2)),
    ]

    send_all(desk, paths)

    found = result(desk)
    first, second = (one.scores.total for one in found.by_slice)
    assert first / second == 27 / 33
    assert "repeated_items" in codes(found)
    assert figures(found) == locally(paths)
    assert [one.repeated for one in desk.store.snapshots.batches("p")] == [3, 0]


def test_recurring_ids_that_nothing_explains_are_a_question_for_that_batch_alone(on_sqlite):
    desk, (_, save) = on_sqlite, FORMATS["no texts"]
    send(desk, save(desk.root / "week1.csv", items(1)))
    job = send(desk, save(desk.root / "week2.csv", items(1)[-2:] + items(2)))
    assert [one.options["repeated_items"] for one in job.choices] == ["other", "same"]

    desk.store.admin.retry(job.id, 1)
    desk.drain()
    assert result(desk).by_labeler[0].scores.total == 62

    send(desk, save(desk.root / "week3.csv", items(2)))
    assert result(desk).by_labeler[0].scores.total == 62


def test_a_replaced_batch_keeps_its_place_and_earlier_runs_keep_theirs(desk):
    paths = save_weeks(desk.root)
    send_all(desk, paths[::-1])
    before = desk.store.projects.current_run("p")

    save_table(paths[2], [row | {"model": row["reviewer"]} for row in items(10)])
    job = send(desk, paths[2], batch="WEEK10")

    assert by_batch(result(desk)) == [("week10", 30), ("week2", 26), ("week1", 28)]
    assert by_batch(result(desk, before)) == TREND[::-1]
    assert by_batch(result(desk, where=["batch=week2"])) == [("week2", 26)]
    assert job.note is None


def test_a_completion_with_no_batch_becomes_the_first_with_its_predictions(desk):
    (first, of_first), (second, of_second) = (without_model(desk, n, restart=True) for n in (1, 2))
    send(desk, first, of_first, batch=None)
    first.unlink()

    send(desk, second, of_second)
    assert by_batch(result(desk)) == TREND[:2]
    desk.rescore(match="overlap")
    desk.drain()
    assert by_batch(result(desk)) == TREND[:2]


def test_a_completion_with_no_batch_does_not_destroy_the_batches(desk):
    *earlier, last = save_weeks(desk.root)
    send_all(desk, earlier)

    job = send(desk, last, batch=None)

    assert [one.options for one in job.choices] == [{"batch": "week10"}, {"replace_batches": True}]
    assert by_batch(result(desk)) == TREND[:2]
    desk.store.admin.retry(job.id, 1)
    desk.drain()
    assert by_batch(result(desk)) == TREND
    send(desk, last, batch=None, replace_batches=True)
    assert desk.right() == {"ann": 27, "model": 10}
    assert desk.store.snapshots.batches("p") == []


@pytest.mark.parametrize("store_text", [True, False], ids=["text", "no text"])
def test_the_newest_predictions_count_batch_by_batch(desk, store_text):
    desk.configure(store_text=store_text)
    for week in (1, 2):
        send(desk, *without_model(desk, week))
    assert by_batch(result(desk)) == TREND[:2]

    right = predictions_for(desk, "all.csv", items(2) + items(10), "reviewer")
    desk.agent("model", right.name)
    desk.drain()
    assert by_batch(result(desk)) == [("week1", 28), ("week2", 30)]

    send(desk, *without_model(desk, 10))
    assert by_batch(result(desk)) == [("week1", 28), ("week2", 30), ("week10", 10)]
    desk.store.upkeep.prune(timedelta(0))
    assert by_batch(result(desk)) == [("week1", 28), ("week2", 30), ("week10", 10)]
    remove_predictions(desk.store, "p", "model")
    assert list(desk.right()) == ["ann"]


def test_an_agent_waits_for_its_batch_and_must_name_it_where_ids_restart(desk):
    weeks = [without_model(desk, week, restart=True) for week in (1, 2, 10)]
    send(desk, weeks[0][0])
    desk.agent("model", weeks[0][1]["model"].name)
    early = desk.agent("model", weeks[2][1]["model"].name, options={"batch": "week10"})
    desk.drain()
    send(desk, weeks[1][0])
    assert desk.job(early).state == "waiting"
    unnamed = desk.agent("model", weeks[1][1]["model"].name)
    desk.drain()

    assert desk.job(unnamed).choices[0].options == {"batch": "week2"}
    desk.store.admin.retry(unnamed, 1)
    desk.drain()
    send(desk, weeks[2][0])
    assert by_batch(result(desk)) == TREND
    assert desk.job(early).state == "done"


def test_events_are_ordered_batch_by_batch(desk):
    first, second, third = save_weeks(desk.root)
    send(desk, third, occurred_at="2025-03-01")
    send(desk, second, occurred_at="2025-02-01")
    send(desk, first, occurred_at="2025-01-01", batch=None)

    outdated = send(desk, first, occurred_at="2025-01-15", batch="week2")

    assert outdated.superseded
    assert by_batch(result(desk)) == TREND


def test_a_batch_that_commits_meanwhile_is_not_lost(desk):
    for path in save_weeks(desk.root):
        desk.complete(path.name, options={"batch": path.stem})
    slow = desk.claim()

    with desk.just_before_commit(desk.run, desk.run):
        desk.run(slow)
    desk.drain()

    assert by_batch(result(desk)) == TREND


def test_only_a_completion_of_the_same_batch_joins_a_queued_one(desk):
    [path] = save_weeks(desk.root, weeks=[1])
    events = [
        ProjectCompleted(project_id="p", source=path.name, options={"batch": name})
        for name in ("a", "b", "b")
    ]

    first, second, again = map(desk.store.coalescer.accept, events)

    assert first != second == again


def test_a_failed_batch_stays_on_show_after_another_is_scored(desk):
    first, second, third = save_weeks(desk.root)
    send(desk, first)
    failed = send(desk, second, id_column="nothing")
    send(desk, third)

    assert desk.status().job_id == failed.id
    assert "week2" in desk.status().message
    send(desk, second)
    assert desk.status().state == "done"


def test_reading_options_are_a_batchs_own_and_counting_options_add_up(on_sqlite):
    desk = on_sqlite
    [first] = save_weeks(desk.root, weeks=[1])
    rows = [row | {"lead": row["reviewer"]} for row in items(2)]
    second = save_table(desk.root / "week2.csv", rows, ["id", "lead", "ann", "model"])
    send(desk, first, map={"billing": "money"})

    job = send(desk, second, reviewer="lead", map={"returns": "money"})
    desk.send(type="rescore.requested", reread=True)
    desk.drain()

    assert "every batch" in job.note
    assert [one.name for one in result(desk).matrices[0].classes if one.id] == ["money", "shipping"]
    assert result(desk).scores.total == 120


def test_a_rescore_reads_the_batches_again_only_if_it_must(desk):
    for path in save_weeks(desk.root):
        upload = desk.store.uploads.add(path.name, [path.read_bytes()])
        desk.complete(upload.source, options={"batch": path.stem})
    desk.drain()
    desk.store.upkeep.prune(timedelta(0))

    desk.rescore(ignore_column=["ann"])
    desk.drain()
    desk.store.upkeep.prune(timedelta(0))
    assert desk.right() == {"model": 64}
    assert by_batch(result(desk)) == TREND
    assert desk.rows_in("blocks") == 3

    desk.sql("DELETE FROM uploads")
    counted, read = desk.rescore(ignore_class=["other"]), desk.rescore(ignore_column=[])
    desk.drain()
    assert desk.job(counted).state == "done"
    assert "batch 'week1' has to be read again" in desk.job(read).error
    assert by_batch(result(desk)) == TREND


def test_an_agent_that_wrote_into_a_batch_has_it_read_again(on_sqlite):
    desk = on_sqlite
    send_all(desk, save_weeks(desk.root, weeks=[1]))
    send(desk, without_model(desk, 2)[0])

    save_weeks(desk.root, weeks=[2])
    desk.agent("model", options={"batch": "week2"})
    desk.drain()

    assert by_batch(result(desk)) == TREND[:2]


def test_a_batch_may_be_read_in_parts(desk, monkeypatch):
    monkeypatch.setattr("labelscore.sources.source.BLOCK_BYTES", 2000)
    desk.configure(split_bytes=1)
    paths = [save_native(desk.root / f"week{n}.jsonl", items(n, restart=True)) for n in (1, 2)]

    send_all(desk, paths)

    assert desk.sql("SELECT count(*) FROM jobs WHERE part > 0")[0][0] > 2
    assert figures(result(desk)) == locally(paths)


def test_a_batch_is_removed_with_its_predictions_and_pruned_with_its_runs(desk):
    for week in (1, 2, 10):
        send(desk, *without_model(desk, week))
    before = desk.store.projects.current_run("p")

    remove_batch(desk.store, "p", "week2")

    assert by_batch(result(desk)) == [TREND[0], TREND[2]]
    assert by_batch(result(desk, before)) == TREND
    desk.store.upkeep.prune(timedelta(0))
    assert desk.rows_in("blocks") == 2
    assert by_batch(result(desk)) == [TREND[0], TREND[2]]
    with pytest.raises(NotFoundError, match="It has 'week1', 'week10'"):
        remove_batch(desk.store, "p", "week2")
    remove_batch(desk.store, "p", "week1")
    with pytest.raises(InputError, match="only batch"):
        remove_batch(desk.store, "p", "week10")
    desk.store.upkeep.delete_project("p")
    assert desk.rows_in("blocks") == desk.rows_in("batches") == 0


@pytest.mark.parametrize("restart", [False, True], ids=["own ids", "ids restart"])
@pytest.mark.parametrize("format_", ["table", "no ids", "no texts", "native", "conll"])
def test_a_completion_with_other_items_says_that_it_replaced_them(on_sqlite, format_, restart):
    desk = on_sqlite
    first, second = save_weeks(desk.root, format_, weeks=[1, 2], restart=restart)
    send(desk, first, batch=None)
    corrected = send(desk, first, batch=None)

    job = send(desk, second, batch=None)

    assert corrected.note is None
    assert "none of the earlier items, and replaced them" in job.note
    assert "--batch" in job.note
    assert "replaced_items" in codes(desk.store.runs.load("p").result())
    assert b"--batch" in desk.sql("SELECT body FROM outbox ORDER BY id")[-1][0]


def test_probabilities_that_come_with_each_batch_score_as_one_file_of_them(on_sqlite):
    desk, tables, everything = on_sqlite, [], []
    for week in (1, 2):
        rows = [row | {"reviewer": int(row["reviewer"] == "billing")} for row in items(week)]
        chances = [
            {"id": row["id"], "probability": (at + 60 * (row["model"] == "billing")) / 100}
            for at, row in enumerate(rows)
        ]
        tables.append(save_table(desk.root / f"week{week}.csv", rows, ["id", "text", "reviewer"]))
        send(
            desk, tables[-1], {"m": save_table(desk.root / f"m{week}.csv", chances)}, threshold=0.7
        )
        everything += chances

    together = {"m": save_table(desk.root / "m.csv", everything)}
    assert figures(result(desk)) == locally(tables, predictions=together, threshold=0.7)


def report(desk, rows, column="model", **options):
    job = desk.agent("model", predictions_for(desk, "m.csv", rows, column).name, options=options)
    desk.drain()
    assert desk.job(job).state == "done", desk.job(job).error
    return desk.store.runs.summary("p").gate


@pytest.mark.parametrize("versions", [0, 2])
def test_a_gate_is_not_passed_in_silence_by_predictions_for_one_batch(on_sqlite, versions):
    desk = on_sqlite
    send_all(desk, [without_model(desk, week)[0] for week in (1, 10)])
    for _ in range(versions):
        report(desk, items(1), "reviewer", fail_under="coverage=0.1")

    thresholds = ["accuracy=0.9", "coverage=0.1"]
    assert not report(desk, items(10), batch="week10", fail_under=thresholds).passed
    gate = report(desk, items(10), batch="week10", no_worse_than="previous")
    assert not gate.passed
    assert "are for one batch" in gate.shortfalls[0].message
    run = desk.store.runs.load("p")
    for baseline in ("previous", "model@previous"):
        with pytest.raises(InputError, match="are for one batch"):
            apply_gate(run, Filters(labeler=["model"]), {}, no_worse_than=baseline)


@pytest.mark.parametrize("first", [None, "week1"])
def test_the_options_of_a_models_predictions_for_each_batch_add_up(on_sqlite, first):
    desk = on_sqlite
    send_all(desk, [without_model(desk, week)[0] for week in (1, 10)])
    for week, batch in ((1, first), (10, "week10")):
        rows = [row | {"model": f"{row['reviewer']}_{week}"} for row in items(week)]
        report(desk, rows, batch=batch, map={row["model"]: row["reviewer"] for row in rows})

    scores = result(desk, labeler=["model"]).scores
    assert scores.correct == scores.total == len(items(1)) + len(items(10))


@pytest.mark.parametrize("format_", ["table", "no ids", "native"])
def test_a_correction_stays_with_its_item_as_batches_come_and_go(on_sqlite, format_):
    desk = on_sqlite
    first, second, third = save_weeks(desk.root, format_, restart=True)
    send(desk, first, batch=None)
    place = {"id": "row 2" if format_ == "no ids" else "0"}
    place |= {"question": "topic"} if format_ == "native" else {}

    def correct(week, **more):
        fix = save_table(
            desk.root / "fix.csv", [place | more | {"answer": items(week)[0]["model"]}]
        )
        job = desk.send(type="project.corrected", corrections=fix.name)
        desk.drain()
        return desk.job(job)

    def gains():
        found = by_batch(result(desk))
        return [(name, right - dict(uncorrected)[name]) for name, right in found]

    uncorrected = by_batch(labelscore.score([first, second, third], by="batch").result)
    correct(1)
    send_all(desk, [second, third])
    assert gains() == [("week1", 1), ("week2", 0), ("week10", 0)]
    assert correct(2).state == "dead"
    correct(2, **{"id": "week2/0"} if format_ == "native" else {"document": "week2"})
    assert gains() == [("week1", 1), ("week2", 1), ("week10", 0)]
    remove_batch(desk.store, "p", "week1")
    remove_batch(desk.store, "p", "week2")
    assert gains() == [("week10", 0)]


def test_predictions_for_all_batches_are_laid_over_a_batchs_own_document_by_document(on_sqlite):
    desk = on_sqlite

    def predicted(rows, column):
        return {"documents": [{"id": r["id"], "answers": {"topic": [r[column]]}} for r in rows]}

    def complete(week):
        source = save_native(desk.root / f"week{week}.json", items(week)).name
        desk.complete(source, {"m": predicted(items(week), "model")}, options={"batch": week})
        desk.drain()

    complete(1)
    complete(2)
    desk.agent("m", predicted(items(2) + items(10), "reviewer"))
    desk.drain()
    complete(10)

    found = result(desk, labeler=["m"]).by_slice
    assert [(one.scores.correct, one.scores.total) for one in found] == [
        (28, 30),
        (30, 30),
        (10, 30),
    ]


def test_the_batches_of_a_folder_keep_their_names_where_no_text_is_stored(on_sqlite):
    desk, folder = on_sqlite, on_sqlite.root / "weeks"
    desk.configure(store_text=False)
    folder.mkdir()
    save_weeks(folder, weeks=[1, 2], size=4)

    send(desk, folder, batch=None)
    send_all(desk, save_weeks(desk.root, weeks=[10]))

    assert [one.value for one in result(desk).by_slice] == ["week1", "week2", "week10"]


def test_a_batch_may_be_empty(on_sqlite):
    desk = on_sqlite
    paths = [save_native(desk.root / "none.json", []), *save_weeks(desk.root, "native", weeks=[1])]

    send_all(desk, paths)

    assert figures(result(desk)) == locally(paths)
