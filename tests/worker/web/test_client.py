"""The library's client and `notify --server`, against a real server."""

import doctest
import os
import pickle
import threading
import zipfile
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from labelscore import score
from labelscore.client import Client, JobError
from labelscore.errors import InputError, OutageError
from schemas.settings import Settings
from tests.support.http_server import Reply, serve
from tests.support.known_scores import tally, write_predictions, write_project
from tests.support.page import yes_and_no
from tests.support.web import serving

TOKEN = "correct-horse-battery"
TRUTH = [{"id": number, "reviewer": answer} for number, answer in enumerate("aabb", 1)]
ANSWERS = {"id": [4, 3, 2, 1], "answer": ["b", "b", "b", "a"]}


@pytest.fixture
def token(monkeypatch):
    monkeypatch.setenv("LABELSCORE_API_TOKEN", TOKEN)
    return TOKEN


@pytest.fixture
def working(site):
    """The site, with its jobs done as they arrive."""
    stop = threading.Event()

    def work():
        while not stop.wait(0.02):
            site.work()

    thread = threading.Thread(target=work)
    thread.start()
    yield site
    stop.set()
    thread.join()


@pytest.fixture
def client(token, working):
    with Client(working.url) as client:
        yield client


def test_the_docstrings_examples_hold(token, working):
    parser, names = doctest.DocTestParser(), {"url": working.url}

    ran = doctest.DocTestRunner().run(parser.get_doctest(Client.__doc__, names, "Client", None, 0))

    assert ran.failed == 0 < ran.attempted


def test_predictions_in_every_form_give_the_same_scores(client, tmp_path):
    frame = pd.DataFrame(ANSWERS)
    frame.to_csv(tmp_path / "answers.csv", index=False)
    in_order = ["a", "b", "b", "b"]
    forms = {
        "path": tmp_path / "answers.csv",
        "columns": ANSWERS,
        "records": frame.to_dict("records"),
        "pandas": frame,
        "indexed": frame.set_index("id"),
        "series": frame.set_index("id")["answer"],
        "polars": pl.DataFrame(ANSWERS),
        "arrow": pl.DataFrame(ANSWERS).to_arrow(),
        "list": in_order,
        "array": np.array(in_order),
        "pipeline": [{"label": label, "score": np.float32(0.9)} for label in in_order],
    }

    result = client.wait(client.project_completed("a/b é", TRUTH, forms, name="Mail"))

    assert {one.id: one.scores.accuracy for one in result.by_labeler} == dict.fromkeys(forms, 0.75)
    assert result.project.name == "Mail"


def polars_frame(truth, answers, type_):
    columns = {"id": [1, 2, 3, 4], "reviewer": truth, "m": answers}
    return pl.DataFrame(columns, schema_overrides={"reviewer": type_, "m": type_})


def test_what_score_takes_in_memory_gives_the_same_result(client):
    plain, lists = (list("aabb"), list("abbb")), ([["a"], ["a", "b"], [], None], [["a"]] * 4)
    span = {"start": 0, "end": 1, "label": "X"}
    seconds = pa.array([1, 1, 2, 3], pa.timestamp("s"))
    sources = {
        "categorical": (polars_frame(*plain, pl.Categorical), {}),
        "enum": (polars_frame(*plain, pl.Enum(["b", "a", "unused"])).lazy(), {}),
        "lists": (polars_frame(*lists, pl.List(pl.String)), {}),
        "categorical lists": (polars_frame(*lists, pl.List(pl.Categorical)), {}),
        "arrays": (polars_frame([["a"]] * 4, [["a"], ["b"]] * 2, pl.Array(pl.String, 1)), {}),
        "spans": (
            pl.DataFrame({"text": list("ab"), "reviewer": [[span]] * 2, "m": [[span], []]}),
            {},
        ),
        "times": (pa.table({"reviewer": seconds, "m": seconds[::-1], "empty": [{}] * 4}), {}),
        "numbered": (pd.DataFrame(zip(*plain, strict=True), dtype="category"), {"reviewer": 0}),
        "unset": (dict(zip(["reviewer", "m"], plain, strict=True)), {"match": None}),
        "named": (
            {"questions": plain[0], "m": plain[1]},
            {"source_format": "table", "reviewer": "questions"},
        ),
    }
    jobs = {
        name: client.project_completed(name, data, **how) for name, (data, how) in sources.items()
    }

    for name, (data, options) in sources.items():
        sent, local = client.wait(jobs[name]), score(data, **options).result
        parts = {"scores", "by_labeler", "per_class", "multi_answer", "skipped"}
        assert sent.model_dump(include=parts) == local.model_dump(include=parts), name


def test_a_reordered_index_is_refused_before_anything_is_sent(token, site):
    frame = pd.DataFrame(TRUTH)
    shuffled = frame[::-1]

    with Client(site.url) as client:
        for send in (
            lambda: client.project_completed("p", frame, shuffled.reviewer),
            lambda: client.project_completed("p", frame, truth=shuffled.reviewer),
            lambda: client.project_completed("p", {"id": frame.id, "reviewer": shuffled.reviewer}),
            lambda: client.agent_finished("p", "m", shuffled.reviewer),
        ):
            with pytest.raises(InputError, match="another order"):
                send()

    assert site.store.jobs.count() == 0


def test_predictions_are_checked_against_the_source_that_was_sent(client):
    shuffled = pd.DataFrame(TRUTH)[::-1]
    client.wait(client.project_completed("p", shuffled))

    with pytest.raises(InputError, match="another order"):
        client.agent_finished("p", "m", shuffled.reviewer.sort_index())
    assert client.wait(client.agent_finished("p", "m", shuffled.reviewer)).scores.accuracy == 1


def test_a_jobs_question_is_raised_as_score_raises_it_and_can_be_answered(client):
    table = pd.DataFrame({"final": list("xyxy"), "a": list("xyxx"), "b": "x"})
    with pytest.raises(InputError) as local:
        score(table)
    sent = client.project_completed("p", table)

    with pytest.raises(JobError, match="reviewer='final'") as asked:
        client.wait(sent)
    question = pickle.loads(pickle.dumps(asked.value))

    assert isinstance(question, InputError)
    assert question.choices == local.value.choices
    assert "--reviewer final" in question.job.why_unscored
    with pytest.raises(InputError, match="asks no question"):
        client.answer(sent.model_copy(update={"choices": []}), 1)
    client.answer(question.job, question.choices[0])
    # A repeat, as after a lost reply, changes nothing.
    result = client.wait(client.answer(question.job, 1))
    assert {one.id: one.scores.accuracy for one in result.by_labeler} == {"a": 0.75, "b": 0.5}


def test_a_project_can_be_reopened(client):
    client.wait(client.project_completed("p", TRUTH))

    client.follow(client.project_reopened("p"))

    assert client.get("p", "status")["reopened"]


def test_waiting_never_gives_scores_that_lack_the_jobs_labels(client):
    with pytest.raises(JobError, match="not completed yet"):
        client.wait(client.agent_finished("p", "m", ANSWERS))
    client.wait(client.project_completed("p", TRUTH))

    with pytest.raises(JobError, match="is dead"):
        client.wait(client.project_completed("p", [{"no": "labels"}]))
    with pytest.raises(JobError, match="not scored"):
        client.wait(
            client.project_completed("p", TRUTH, occurred_at=datetime(2020, 1, 1, tzinfo=UTC))
        )


def test_a_request_whose_answer_is_lost_is_repeated_and_counts_once(token, site):
    seen = set()

    def lose_each_first_answer(request):
        headers = {"Authorization": f"Bearer {token}"}
        target = f"{request.path}?{request.query}"
        answer = site.client.post(target, content=request.body, headers=headers)
        if target in seen:
            return Reply(answer.json(), answer.status_code)
        seen.add(target)
        return Reply({}, 502)

    with serve(lose_each_first_answer) as proxy, Client(proxy.url) as client:
        job = client.agent_finished("p", "m", ANSWERS)

    assert len(proxy.requests) == 4
    assert [one.id for one in site.store.jobs.page()] == [job.id]


def test_mistakes_are_explained(token, site):
    with Client(site.url, "wrong") as client, pytest.raises(InputError, match="needs its token"):
        client.agent_finished("p", "m")
    with pytest.raises(InputError, match="not a server's address"):
        Client("localhost")
    with Client(site.url) as client:
        with pytest.raises(InputError, match="trimm"):
            client.project_completed("p", TRUTH, trimm=True)
        with pytest.raises(InputError, match="no such file"):
            client.project_completed("p", "typo.csv")
        with pytest.raises(OutageError, match="still queued"):
            client.wait(client.agent_finished("p", "m"), timeout=0)


def test_a_server_that_stays_unavailable_is_an_outage():
    with (
        serve(lambda _: Reply({"detail": "The database is unavailable."}, 503)) as server,
        Client(server.url, retry_seconds=0.3) as client,
        pytest.raises(OutageError, match="The database is unavailable"),
    ):
        client.agent_finished("p", "m")


def test_a_gate_is_the_events_own_unless_another_is_asked_for(token, working):
    with Client(working.url) as client:
        client.wait(client.project_completed("p", [{"gold": one} for one in yes_and_no(60)]))
        client.wait(client.agent_finished("p", "model", yes_and_no(60), version="v1"))
        job = client.agent_finished("p", "model", yes_and_no(60, 4), no_worse_than="previous")

        gate = client.gate(job)

        assert (gate.passed, gate.baselines[0].baseline.name) == (False, "model@v1")
        assert client.gate(job, margin=0.1).passed
        assert client.gate(job, fail_under="f1=0.9").passed
        with pytest.raises(InputError, match="Did you mean 'model@v1'"):
            client.gate(job, no_worse_than="model@v11")
        with pytest.raises(JobError, match="Did you mean 'model'"):
            client.wait(client.agent_finished("p", "modle"))


def test_notify_uploads_its_files_and_applies_the_gate(
    token, working, labelscore, tmp_path_factory
):
    labelscore.folder = elsewhere = tmp_path_factory.mktemp("elsewhere")
    person = write_project(elsewhere / "p.jsonl", {"labeler-1": 8})
    model = write_predictions(elsewhere / "model.jsonl", "model", 1)
    notify = ["notify", "p", "--server", working.url]
    completion = [*notify, "--source", "p.jsonl", "--id", "once", "--name", "News"]
    agent = [*notify, "--agent", "model", "--predictions", "model.jsonl", "--wait"]

    labelscore(*completion)
    assert tally(labelscore.json(*completion, "--wait")) == person
    result = labelscore.json(*agent, "--version", "v1", "--fail-under", "accuracy=0.9")
    failed = labelscore(*agent, "--intervals", "--fail-under", "accuracy=0.95", status=1)
    too_few = labelscore(*agent, "--no-worse-than", "previous", status=1)

    assert (tally(result), result["project"]["name"]) == (model, "News")
    assert "under 95%" in failed.stderr
    assert "could not be tested against 'model@" in too_few.stderr
    assert working.store.jobs.count() == 4
    assert "model@v1" in [version.id for version in working.store.versions.page("p")]
    assert not working.store.runs.summary("p", 3).gate.passed


@pytest.mark.parametrize(
    ("header", "options", "filters", "said"),
    [
        ("reviewer", [], [], "'model' is clearly worse where 'lang' is 'de'"),
        ("reviewer", [], ["--labeler", "model"], "'ann', 'ben' give each other's answer on 99.0%"),
        ("cy", ["--agreement"], [], "Krippendorff's alpha is"),
    ],
)
def test_notify_prints_from_a_server_what_show_prints(
    token, working, labelscore, tmp_path, header, options, filters, said
):
    columns = [yes_and_no(200, wrong) for wrong in (0, 2, 0, 40)] + [["de"] * 80 + ["en"] * 120]
    lines = [f"{header},ann,ben,model,lang", *map(",".join, zip(*columns, strict=True))]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    notify = ["notify", "p", "--server", working.url, "--wait"]
    (tmp_path / "m.csv").write_text("\n".join(["prediction", *yes_and_no(200, 10)]))
    labelscore(*notify, "--source", "t.csv", *options, "--fail-under", "f1=0.9", status=1)
    printed = [*filters, "--format", "markdown"]

    remote = labelscore(*notify, "--agent", "llm", "--predictions", "m.csv", *printed).stdout

    assert said in remote
    assert "Gate failed" in remote
    shown = labelscore("show", "p", *printed).stdout
    # With no reviewer, the API does not say which skipped columns are metadata.
    assert remote == shown if header == "reviewer" else remote.startswith(shown)


def test_an_unpacked_export_is_sent_as_an_archive_that_is_always_the_same(token, site, tmp_path):
    (tmp_path / "export" / "ana").mkdir(parents=True)
    (tmp_path / "export" / "ana" / "a.json").write_text("{}")

    with Client(site.url) as client:
        source = client.upload(tmp_path / "export")
        os.utime(tmp_path / "export" / "ana" / "a.json", (0, 0))
        assert client.upload(tmp_path / "export") == source

    with site.store.uploads.fetch(source) as file, zipfile.ZipFile(file.path) as archive:
        assert (file.name, archive.read("ana/a.json")) == ("export.zip", b"{}")


def test_a_large_file_that_is_refused_early_gets_the_servers_reason(token, tmp_path):
    (tmp_path / "large.csv").write_bytes(bytes(20_000_000))

    with (
        serving(Settings(upload_bytes=1000)) as server,
        Client(str(server.base_url)) as client,
        pytest.raises(InputError, match="limit of 1,000 bytes"),
    ):
        client.upload(tmp_path / "large.csv")


def test_several_files_are_scored_as_one_source_here_and_on_a_server(
    client, working, labelscore, tmp_path
):
    paths = [tmp_path / name / "labels.csv" for name in ("reviewer", "ann", "bo")]
    for path, answers in zip(paths, ("aabb", "abbb", "baab"), strict=True):
        path.parent.mkdir()
        pd.DataFrame({"id": range(4), "label": list(answers)}).to_csv(path, index=False)
    sources = [word for path in paths for word in ("--source", path)]

    results = [
        score(paths).to_dict(),
        labelscore.json("score", *paths),
        client.wait(client.project_completed("p", list(map(str, paths)))).model_dump(),
        labelscore.json("notify", "q", *sources, "--server", working.url, "--wait"),
    ]

    for result in results:
        correct = {one["id"]: one["scores"]["correct"] for one in result["by_labeler"]}
        assert correct == {"ann": 3, "bo": 2}
    assert labelscore.json("compare", *paths, "ann", "bo")["a"]["id"] == "ann"
    assert labelscore.json("agreement", *paths[1:])["questions"]


def test_corrections_are_sent_and_withdrawn_by_the_client_and_the_command(
    client, working, labelscore, tmp_path
):
    client.wait(client.project_completed("p", TRUTH, {"m": ANSWERS}, corrections={1: "b"}))
    frame = pd.DataFrame({"id": [2, 3], "answer": ["b", None]})
    assert client.wait(client.correct("p", frame)).scores.correct == 3
    assert client.wait(client.withdraw_corrections("p", [1])).scores.correct == 4

    (tmp_path / "c.csv").write_text("id,reviewer\n4,a\n")
    notify = ["notify", "p", "--server", working.url, "--wait"]
    assert labelscore.json(*notify, "--corrections", "c.csv")["scores"]["correct"] == 3
    assert [one["id"] for one in labelscore.json("corrections", "p")] == ["2", "4"]
    assert "Withdrew 2 corrections." in labelscore(*notify, "--withdraw", "all").stderr
    assert labelscore("corrections", "p", "--all").stdout.count("withdrawn") == 3
    refused = labelscore(*notify, "--agent", "m", "--corrections", "c.csv", status=2)
    assert "apart from any predictions" in refused.stderr


def test_the_final_labels_are_saved_in_the_format_of_the_files_ending(client, tmp_path):
    client.wait(client.project_completed("p", TRUTH, {"m": ANSWERS}))

    client.download("p", "export", tmp_path / "labels.parquet")

    assert "".join(pd.read_parquet(tmp_path / "labels.parquet").answer) == "aabb"
    with pytest.raises(InputError, match="'format' must be"):
        client.download("p", "export", tmp_path / "labels.pdf")
