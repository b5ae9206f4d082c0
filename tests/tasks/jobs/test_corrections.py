from datetime import timedelta

import pytest

from labelscore.analysis.changes import changes_between
from labelscore.analysis.mistakes.items import list_items
from labelscore.analysis.mistakes.suspects import list_suspects
from labelscore.models.results import Filters
from labelscore.report.runs import what_happened
from tests.support.scoring import span_project, warned

ROWS = {"a": "yes", "b": "yes", "c": "no", "d": "no"}


def table(desk, name, truth=None, model=None, ids=ROWS):
    """A file in which the model agrees with `ROWS`, but for the changes given."""
    truth, model = ROWS | (truth or {}), ROWS | (model or {})
    lines = [f"{id_},Text {id_} of {name[0]},{truth[id_]},{model[id_]}\n" for id_ in ids]
    (desk.root / name).write_text("id,text,reviewer,model\n" + "".join(lines))
    return name


def correct(desk, corrections=None, **fields):
    if isinstance(corrections, dict):
        corrections = [{"id": id_, "answer": answer} for id_, answer in corrections.items()]
    file = corrections and desk.file(corrections)
    job = desk.send(type="project.corrected", corrections=file, **fields)
    desk.drain()
    return desk.job(job)


def complete(desk, source, **more):
    job = desk.complete(source, **more)
    desk.drain()
    assert desk.job(job).state == "done", desk.job(job).error


def states(desk):
    return [(one.id, one.state) for one in reversed(desk.store.corrections.page("p"))]


def wrong(desk, run_id=None):
    """The ids of the items on which the model differs from the ground truth."""

    run = desk.store.runs.load("p", run_id)
    items = list_items(run, Filters(labeler=["model"]), limit=100).items
    assert len(items) == (scores := run.result().by_labeler[-1].scores).total - scores.correct
    return [one.id for one in items]


def last_changes(desk):
    run = desk.store.runs.load("p")
    return changes_between(desk.store.runs.before(run), run)


@pytest.fixture
def completed(desk):
    complete(desk, table(desk, "t.csv"))
    return desk


def test_any_number_of_corrections_make_one_run_and_the_run_before_stays(completed):
    desk, first = completed, completed.store.runs.summary("p").id
    job = correct(desk, {"a": "no", "b": "yes", "c": "yes"})

    assert job.note == "Corrections: 2 labels changed, 0 added and 1 confirmed."
    assert (desk.store.runs.count("p"), wrong(desk), wrong(desk, first)) == (2, ["a", "c"], [])
    stored = desk.store.corrections.page("p")[-1]
    assert (stored.number, stored.old, stored.new, stored.job_id) == (1, "yes", "no", job.id)
    assert abs(stored.created_at - job.created_at) < timedelta(seconds=1)


@pytest.mark.parametrize("bad", [{"z": "no"}, {"b": "nope"}])
def test_a_bad_file_changes_nothing(completed, bad):
    [(id_, answer)] = bad.items()
    (completed.root / "c.csv").write_text(f"id,answer\na,no\n{id_},{answer}\n")
    job = correct(completed, "c.csv")

    assert (job.state, job.error[:14]) == ("dead", "c.csv: line 3:")
    assert (states(completed), completed.store.runs.count("p")) == ([], 1)
    assert completed.status().message.startswith("The corrections could not be scored.")


def test_a_correction_is_replaced_by_a_later_one_and_can_be_withdrawn(completed):
    desk = completed
    correct(desk, {"a": "no", "b": "no", "c": "yes"})
    corrected = desk.store.runs.summary("p").id
    correct(desk, {"a": "yes"})
    correct(desk, {"b": "yes"}, occurred_at="2020-01-01T00:00:00")
    assert correct(desk, withdraw=[3]).note == "Withdrew 1 correction."

    assert [state for _, state in states(desk)] == (
        ["replaced", "applied", "withdrawn", "applied", "replaced"]
    )
    assert (wrong(desk), wrong(desk, corrected)) == (["b"], ["a", "b", "c"])
    assert "has no correction 9" in correct(desk, withdraw=[2, 9]).error
    correct(desk, withdraw="all")
    assert wrong(desk) == []


def test_corrections_outlive_a_completion_unless_it_changed_that_label(completed):
    desk = completed
    correct(desk, {"a": "no", "b": "no", "c": "yes", "d": "yes"})
    complete(desk, table(desk, "t2.csv", {"b": "maybe", "c": "yes"}, ids="cba"))

    assert states(desk) == [
        ("a", "applied"),
        ("b", "overruled"),
        ("c", "applied"),
        ("d", "item_gone"),
    ]
    assert {"correction_overruled", "corrected_item_gone"} <= set(
        warned(desk.store.runs.load("p").result())
    )
    # The correction of c was carried back, so going back to the old label is a change.
    complete(desk, table(desk, "t3.csv"))
    assert [state for _, state in states(desk)] == ["applied", "overruled", "overruled", "applied"]
    assert wrong(desk) == ["a", "d"]


def test_corrections_outlive_predictions_rescoring_and_pruning_but_not_the_project(completed):
    desk = completed
    correct(desk, {"a": "no"})
    desk.agent("gpt", [{"id": id_, "answer": "no"} for id_ in ROWS])
    desk.drain()
    for options in (
        {"majority": True, "person": ["model"]},
        {"majority": False, "map": {"no": "n"}},
    ):
        desk.rescore(**options)
        desk.drain()
        assert wrong(desk) == ["a"]
    desk.store.upkeep.prune(timedelta(0))
    complete(desk, "t.csv")

    assert (desk.right(), states(desk)) == ({"gpt": 3, "model": 3}, [("a", "applied")])
    desk.store.upkeep.delete_project("p")
    assert desk.rows_in("corrections") == 0


def test_a_correction_does_not_move_to_another_row_or_other_words(desk):
    def numbered(name, *texts):
        (desk.root / name).write_text(
            "text,reviewer,model\n" + "".join(f"{t},a,a\n" for t in texts)
        )
        return name

    complete(desk, numbered("1.csv", "The first", "The second"))
    assert correct(desk, {"row 3": "a"}).error is None
    complete(desk, numbered("2.csv", "A new one", "The first", "The second"))
    assert states(desk) == [("row 3", "item_gone")]

    spans = [[0, 4, "A"]], [[0, 4, "A"], [5, 9, "B"]]
    complete(desk, span_project(*spans, text="Tove Oslo"))
    correct(desk, [{"id": "d1", "start": 5, "end": 9, "answer": "B"}])
    assert desk.right() == {"model": 2}
    complete(desk, span_project(*spans, text="Dr Tove in Oslo"))
    assert states(desk)[-1] == ("d1", "item_gone")


def test_the_spans_that_are_a_document_s_only_review_are_withdrawn_together(desk):
    spans = [[0, 4, "A"], [5, 9, "B"]]
    project = span_project(spans, spans, text="Tove Oslo")
    project["documents"].append(
        {"id": "d2", "text": "Lena Bern", "labelers": {"model": {"spans": {"ner": spans}}}}
    )
    complete(desk, project)
    correct(desk, [{"id": "d2", "start": a, "end": b, "answer": class_} for a, b, class_ in spans])

    refused = correct(desk, withdraw=[2])
    assert refused.state == "dead"
    assert "would drop the labelers' spans of 'ner' at '5-9'" in refused.error
    assert desk.right() == {"model": 4}

    assert correct(desk, withdraw=[1, 2]).state == "done"
    assert desk.right() == {"model": 2}


@pytest.mark.parametrize("batch", [None, "first"])
def test_a_row_with_no_id_and_no_stored_text_keeps_its_correction_only_in_place(desk, batch):
    def send(rows, batch=batch):
        (desk.root / "t.csv").write_text("\n".join(["text,reviewer,ann", *rows]))
        complete(desk, "t.csv", options={"batch": batch})

    rows = ["The first,a,a", "The second,a,a", "The third,b,a", "The fourth,b,b"]
    desk.configure(store_text=False)
    send(rows)
    correct(desk, {"row 2": "b"})
    (desk.root / "m.csv").write_text("prediction\na\nb\nb\nb\n")
    desk.agent("model", "m.csv", options={"batch": batch})
    desk.drain()
    send(rows)
    assert (states(desk), desk.right()) == ([("row 2", "applied")], {"ann": 2, "model": 2})

    # The row that takes its place has the same labels.
    send([*rows[1:], rows[0]])
    desk.rescore()
    desk.drain()
    assert (states(desk), desk.right()["ann"]) == ([("row 2", "item_gone")], 3)
    send(rows)
    if batch:
        send(["Another,b,a", "And one more,a,b"], "second")
    assert states(desk) == [("row 2", "applied")]


@pytest.mark.parametrize("column", ["answer", "reviewer"])
def test_a_file_that_is_sent_again_adds_no_corrections(desk, column):
    complete(desk, table(desk, "t.csv", {"b": ""}))
    (desk.root / "c.csv").write_text(f"id,{column}\na,no\n" + "b,no\n" * (column == "reviewer"))
    correct(desk, "c.csv")
    first = [(one.number, one.old, one.outcome) for one in desk.store.corrections.page("p")]
    assert correct(desk, "c.csv").note.startswith("Corrections: 0 labels changed, 0 added")

    assert [(one.number, one.old, one.outcome) for one in desk.store.corrections.page("p")] == first
    correct(desk, withdraw=[number for number, *_ in first])
    assert wrong(desk) == []


def test_a_lone_model_is_offered_to_go_without_a_reviewer(desk):
    (desk.root / "t.csv").write_text("id,text,model\na,One,yes\nb,Two,no\nc,Three,no\n")
    job = desk.complete("t.csv")
    desk.drain()
    complete(desk, "t.csv", options=desk.job(job).choices[-1].options)
    correct(desk, {"a": "no", "b": "no"})
    assert wrong(desk) == ["a"]


def test_a_completion_may_bring_corrections_which_are_then_no_option(desk):
    file = desk.file([{"id": "a", "answer": "no"}])
    complete(desk, table(desk, "t.csv"), options={"corrections": file})
    assert (wrong(desk), desk.store.runs.summary("p").options.corrections) == (["a"], None)

    correct(desk, withdraw="all")
    desk.rescore(reviewer="reviewer")
    desk.drain()
    assert (wrong(desk), states(desk)) == ([], [("a", "withdrawn")])


def test_a_superseded_completion_says_that_its_corrections_were_not_saved(completed):
    desk = completed
    options = {"corrections": desk.file([{"id": "a", "answer": "no"}])}
    (desk.root / "m.csv").write_text("id,prediction\na,yes\n")
    late = desk.complete("t.csv", {"other": "m.csv"}, options=options)
    with desk.just_before_commit(lambda: complete(desk, "t.csv")):
        desk.drain()

    assert desk.job(late).superseded
    assert "Its corrections were not saved" in desk.job(late).note
    assert (states(desk), desk.right()) == ([], {"model": 4, "other": 1})


def test_corrections_wait_for_an_earlier_completion_and_need_one(desk):
    assert "is not completed yet" in correct(desk, {"a": "no"}).error

    desk.complete(table(desk, "t.csv"))
    desk.send(type="project.corrected", corrections=desk.file([{"id": "a", "answer": "no"}]))
    completion = desk.claim()
    assert desk.claim() is None
    desk.run(completion)
    desk.drain()
    assert wrong(desk) == ["a"]


def test_a_completion_that_is_overtaken_by_corrections_keeps_them(completed):
    desk = completed
    desk.send(type="project.corrected", corrections=desk.file([{"id": "a", "answer": "no"}]))
    correcting = desk.claim()
    desk.complete(table(desk, "t2.csv", model={"d": "yes"}))
    with desk.just_before_commit(lambda: desk.run(correcting)):
        desk.run()

    assert (wrong(desk), states(desk)) == (["a", "d"], [("a", "applied")])


def test_with_no_text_stored_an_id_that_is_text_is_found_and_not_kept(desk):
    desk.configure(store_text=False)
    (desk.root / "t.csv").write_text("id,reviewer,model\nDear Sir or Madam,a,b\nOther words,b,b\n")
    complete(desk, "t.csv")
    correct(desk, {"Dear Sir or Madam": "b"})
    complete(desk, "t.csv")

    assert desk.right() == {"model": 2}
    assert "Madam" not in str(desk.sql("SELECT * FROM corrections"))


def test_corrections_outlive_other_batches_even_once_ids_recur(desk):
    complete(desk, table(desk, "1.csv"), options={"batch": "one"})
    correct(desk, {"a": "no"})
    again = {"batch": "two", "repeated_items": "other"}
    for name in ("2.csv", "3.csv"):
        complete(desk, table(desk, name), options=again)
        assert (wrong(desk), states(desk)) == (["a"], [("a", "applied")])

    assert "Say which in a column 'document'" in correct(desk, {"b": "no"}).error
    correct(desk, [{"id": "a", "document": "two", "answer": "no"}])
    assert wrong(desk) == ["a", "a"]


def test_runs_tell_a_change_of_the_truth_from_one_of_the_labelers(completed):
    desk = completed
    correct(desk, {"a": "no", "b": "yes"})
    assert what_happened(last_changes(desk))[:3] == [
        "the ground truth changed, and not the labelers",
        "2 corrections made",
        "1 reviewer label changed",
    ]

    complete(desk, table(desk, "t2.csv", model={"a": "no"}))
    changes = last_changes(desk)
    assert (changes.truth_changed, changes.labelers_changed) == (False, ["model"])

    complete(desk, table(desk, "t3.csv", {"d": "yes"}))
    changes = last_changes(desk)
    assert (changes.truth_changed, changes.labelers_changed) == (True, ["model"])


def test_a_first_review_adds_no_labeler_and_no_document(desk):
    (desk.root / "t.csv").write_text("id,text,model\na,One,yes\nb,Two,no\nc,Three,no\n")
    complete(desk, "t.csv", options={"agreement": True})

    correct(desk, {"a": "yes", "b": "no"})
    assert what_happened(last_changes(desk)) == [
        "the ground truth changed, and not the labelers",
        "2 corrections made",
        "model is now scored, F1 100.0%",
    ]


def test_a_first_review_can_be_doubted_and_comes_back_when_its_revision_is_withdrawn(desk):
    rows = "".join(f"{id_},{answer},{answer}\n" for id_, answer in ROWS.items())
    (desk.root / "t.csv").write_text(f"id,ann,bo\n{rows}")
    complete(desk, "t.csv", options={"agreement": True})
    review = [{"id": id_, "reviewer": "no" if ROWS[id_] == "yes" else "yes"} for id_ in "ab"]

    def suspects():
        found = list_suspects(desk.store.runs.load("p"), Filters())
        return sorted(one.id for one in found.items)

    correct(desk, review[:1])
    correct(desk, review)
    assert suspects() == ["a", "b"]

    note = correct(desk, {"a": review[0]["reviewer"], "b": ROWS["b"]}).note
    assert (note, suspects()) == ("Corrections: 1 label changed, 0 added and 1 confirmed.", [])

    correct(desk, withdraw=[3, 4])
    assert suspects() == ["a", "b"]
