"""Write `recorded/` with the code of commit 0ca01df, whose store has format 2. See recorder.py."""

import json
from pathlib import Path

from format_2 import projects
from format_2.projects import AGENTS, PENDING, PROJECTS
from recorder import ask, record_both, send, write

from tests.support.jobs import drain, run_job

RECORDED = Path(__file__).parent / "recorded"
COMPLETED, FINISHED = "project.completed", "agent.finished"


def complete(store, name, project):
    fields = {field: getattr(project, field) for field in ("source", "predictions", "options")}
    send(store, COMPLETED, name, id=name, **fields)


def uploaded(store, settings, project):
    """The project with its files as uploads."""

    def upload(name):
        return store.uploads.add(name, [(settings.source_root / name).read_bytes()]).source

    predictions = {labeler: upload(name) for labeler, name in project.predictions.items()}
    return project._replace(source=upload(project.source), predictions=predictions)


def add_runs(store, settings):
    as_sent = PROJECTS | {
        "switched-off": PROJECTS["switched-off"]._replace(options={"trim": True}),
        "uploaded": uploaded(store, settings, PROJECTS["uploaded"]),
    }
    for name, project in as_sent.items():
        complete(store, name, project)
        drain(store, settings.model_copy(update={"store_text": name != "private"}))
    send(store, "rescore.requested", "switched-off", options={"trim": False})
    for labeler, file, options in AGENTS:
        send(store, FINISHED, "maps", labeler=labeler, predictions=file, options=options)
    drain(store, settings)
    assert [job.error for job in store.jobs.page() if job.state != "done"] == []


def add_deliveries(store):
    """Leave one delivery that has failed, and one that has not been tried."""
    store.outbox.settle(store.outbox.take(limit=2, receivers=["webhook"]))
    store.outbox.settle(store.outbox.take())
    store.deliveries.fail(store.deliveries.take("webhook").id, "The receiver answered 503.")


def add_pending_jobs(store, settings):
    send(store, FINISHED, "waiting", labeler="model", predictions="model.csv")
    late = settings.source_root / PENDING["dead"].source
    hidden = late.rename(late.with_suffix(".hidden"))
    complete(store, "dead", PENDING["dead"])
    drain(store, settings)
    hidden.rename(late)

    complete(store, "large", PENDING["large"])
    for _ in ("the split", "the first part"):
        run_job(store, settings, store.ledger.claim_next("test"))
    complete(store, "queued", PENDING["queued"])


def answers_about_runs(store, settings):
    """The answers about every run, by route. Only the first of each run describes the run."""
    runs = [(name, run.id) for name in PROJECTS for run in store.runs.page(name)]
    answers = ask(settings, [], [route for run in runs for route in projects.routes_of(*run)])
    for route, answer in answers.items():
        assert "detail" not in answer, (route, answer)
        if "intervals=true" in route:
            # The time differs between the databases.
            del answer["run"]["created_at"]
        else:
            answer.pop("run", None)
        # Intervals and analyses add warnings as they are viewed, and those may change.
        if "intervals=true" in route or "/metrics?" not in route:
            del answer["warnings"]
    return answers


def record(database, store, settings, dump):
    add_runs(store, settings)
    add_deliveries(store)
    add_pending_jobs(store, settings)
    (RECORDED / f"{database}.sql").write_text(dump())
    write(RECORDED / f"{database}.json", ask(settings, projects.COMMANDS, projects.ROUTES))
    # Both databases give the same answers about runs, so those are kept once.
    answers = answers_about_runs(store, settings)
    if database == "sqlite":
        write(RECORDED / "runs.json", answers)
    assert answers == json.loads((RECORDED / "runs.json").read_text())


if __name__ == "__main__":
    record_both(projects.write_sources, record)
