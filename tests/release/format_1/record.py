"""Write `recorded/` with the code of commit d43e3e2, whose store has format 1. See recorder.py."""

import json
from pathlib import Path

from format_1 import projects
from recorder import ask, record_both, send, write

from tests.support.jobs import drain, run_job

RECORDED = Path(__file__).parent / "recorded"


def fill(store, settings):
    """Leave finished runs, a waiting agent, dead jobs, a split job half done and a queued one."""
    completed, finished = "project.completed", "agent.finished"
    send(store, completed, "rows", source="first-rows.json", occurred_at="2026-01-05T09:00:00Z")
    send(store, completed, "rows", source="rows.json", id="again")
    send(store, finished, "rows", labeler="model", predictions="model-1.json")
    send(store, finished, "rows", labeler="model", predictions="model-2.json")
    send(store, completed, "spans", source="spans.json", options={"trim": True})
    send(store, finished, "waiting", labeler="model", predictions="model-1.json")
    late = settings.source_root / "late.json"
    hidden = late.rename(late.with_suffix(".hidden"))
    send(store, completed, "dead", source=late.name)
    store.inbox.accept(b"not an event")
    drain(store, settings)
    hidden.rename(late)

    send(store, completed, "private", source="spans.json")
    drain(store, settings.model_copy(update={"store_text": False}))

    send(store, completed, "large", source="large.jsonl", predictions={"model": "model-2.json"})
    for _ in ("the split", "the first part"):
        run_job(store, settings, store.ledger.claim_next("test"))
    send(store, completed, "queued", source="spans.json")


def finish(store, settings):
    """The results that the release itself gives for the pending jobs."""
    store.admin.retry_dead()
    store.inbox.accept(json.dumps(projects.LAST_EVENT).encode())
    drain(store, settings)
    results = {name: store.runs.load(name).result() for name in projects.PENDING}
    return {name: each.model_dump(mode="json", exclude={"run"}) for name, each in results.items()}


def record(database, store, settings, dump):
    fill(store, settings)
    (RECORDED / f"{database}.sql").write_text(dump())
    answers = ask(settings, projects.COMMANDS, projects.ROUTES)
    write(RECORDED / f"{database}.json", answers | finish(store, settings))


if __name__ == "__main__":
    record_both(projects.write_sources, record)
