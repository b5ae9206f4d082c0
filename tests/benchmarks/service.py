"""The worker and the API, on a real Redis and on each kind of database."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median, quantiles
from unittest.mock import patch

import httpx
from celery import Celery

from schemas.settings import Settings
from tasks.store.store import Store
from tests.benchmarks import inputs
from tests.benchmarks.measure import (
    LABELSCORE,
    Measured,
    f1_by_labeler,
    measure,
    report,
    report_times,
    require_equal,
    score,
)
from tests.support.processes import Labelscore
from tests.support.servers import PostgresServer, RedisServer, free_port
from tests.support.waiting import wait_until
from worker.queue import keys

DATABASES = ["SQLite", "PostgreSQL"]
BURST = 2000


class Service:
    def __init__(self, redis, store, command, worker):
        self.redis, self.store, self.command, self.worker = redis, store, command, worker

    def send(self, path, projects):
        ids = [uuid.uuid4().hex for _ in projects]
        events = [
            json.dumps(
                {"type": "project.completed", "id": id_, "project_id": one, "source": path.name}
            )
            for id_, one in zip(ids, projects, strict=True)
        ]
        self.redis.client.lpush(keys.EVENTS, *events)
        return ids

    def time_to_result(self, path, every=0.02, project=None):
        start = time.perf_counter()
        [id_] = self.send(path, [project or path.stem])
        while not (job := self.store.inbox.find(id_)) or job.state != "done":
            assert not job or job.state != "dead", job.error
            assert time.perf_counter() - start < 600
            time.sleep(every)
        return time.perf_counter() - start

    def peak_megabytes(self):
        statuses = [Path(f"/proc/{one.pid}/status").read_text() for one in self.worker.family()]
        return max(int(text.split("VmHWM:")[1].split()[0]) for text in statuses) * 1024 / 1e6


@contextmanager
def service(folder, database, concurrency=2):
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        redis = RedisServer(home)
        redis.start()
        stack.callback(redis.stop)
        settings = {"HOME": str(home), "REDIS_URL": redis.url, "SOURCE_ROOT": str(folder)}
        if database == "PostgreSQL":
            postgres = PostgresServer()
            postgres.start(fsync=True)
            stack.callback(postgres.remove)
            settings["DATABASE_URL"] = postgres.create_database()
        stack.enter_context(
            patch.dict(os.environ, {f"LABELSCORE_{k}": v for k, v in settings.items()})
        )
        store = stack.enter_context(Store.open(Settings()))
        command = Labelscore(folder, home)
        worker = command.start("worker", "--concurrency", concurrency)
        stack.callback(worker.kill_all)
        worker.wait_for_output("labelscore is ready")
        yield Service(redis, store, command, worker)


def through_queue(path, *services, runs=5):
    """They take turns, so that a slow moment is shared. Each run is a new project's."""
    projects = [f"{path.stem}-{number}" for number in range(runs)]
    rounds = [[one.time_to_result(path, project=id_) for one in services] for id_ in projects]
    return [
        Measured(
            median(times),
            running.peak_megabytes(),
            running.store.runs.load(projects[-1]).result_json(),
        )
        for running, times in zip(services, zip(*rounds, strict=True), strict=True)
    ]


def storing(folder):
    files = {"5 million row labels": inputs.rows(folder), "2 million spans": inputs.spans(folder)}
    for work, path in files.items():
        [scored] = measure(score(path), runs=5)
        for database in DATABASES:
            with service(folder, database) as running:
                [ours] = through_queue(path, running)
            require_equal(f1_by_labeler(ours.output), f1_by_labeler(scored.output))
            report_times(f"{work} into {database}", ours, "`score`", scored)


def splitting(folder):
    with service(folder, "SQLite", 1) as single, service(folder, "SQLite", 2) as double:
        alone, both = through_queue(inputs.large_rows(folder), single, double)
        require_equal(f1_by_labeler(both.output), f1_by_labeler(alone.output))
        ratio = f"{alone.seconds / both.seconds:.2f} times faster"
        report("50 million row labels into SQLite, 2 slots", both, f"1 slot: {alone}", ratio)
        report_stages(double)


def report_stages(running):
    """Say how long the last job's parts took together, and what one process did alone."""
    jobs = running.store.jobs
    job = jobs.get(jobs.page(limit=1)[0].id)
    parts = [jobs.get(part.id).history[-1] for part in job.parts]
    split, merge, *each = (
        (attempt.finished_at - attempt.started_at).total_seconds()
        for attempt in (*job.history, *parts)
    )
    stages = (
        f"{stage} {sum(one.seconds[stage] for one in parts):.1f} s" for stage in parts[0].seconds
    )
    share = (split + merge) / (split + merge + sum(each))
    report(
        f"Its {len(parts)} parts: {sum(each):.1f} s ({', '.join(stages)})",
        f"split {split:.2f} s",
        f"merge {merge:.2f} s",
        f"{share:.1%} alone",
    )


def filtering(folder):
    path, port, rng = inputs.rows(folder), free_port(), random.Random(0)
    [scored] = measure(score(path), runs=5)
    values = {
        "document": [f"d{number}" for number in range(1250)],
        "labeler": [f"model-{number}" for number in range(5)],
        "question": [question["id"] for question in inputs.QUESTIONS],
    }
    # Each filter is set half of the time, to between one and three values.
    queries = [
        {
            name: rng.sample(known, rng.randint(1, 3))
            for name, known in values.items()
            if rng.random() < 0.5
        }
        for _ in range(400)
    ]
    with service(folder, "SQLite") as running, ExitStack() as stack:
        running.time_to_result(path)
        server = running.command.start("serve", "--port", port)
        stack.callback(server.kill_all)
        server.wait_for_output(str(port))
        client = stack.enter_context(httpx.Client(transport=httpx.HTTPTransport(retries=8)))
        url = f"http://127.0.0.1:{port}/api/projects/{path.stem}/metrics"
        require_equal(f1_by_labeler(client.get(url).content), f1_by_labeler(scored.output))
        times = [
            client.get(url, params=query).raise_for_status().elapsed.total_seconds()
            for query in queries
        ]
    for name, seconds in [("median", median(times)), ("p95", quantiles(times, n=20)[-1])]:
        ratio = f"{scored.seconds / seconds:.0f} times faster"
        report(
            f"A filter over HTTP, {name}", f"{seconds * 1000:.1f} ms", f"`score`: {scored}", ratio
        )


def small_projects(folder):
    path = inputs.rows(folder, documents=3, rows=10, labelers=2)
    for database in DATABASES:
        with service(folder, database) as running:
            waits = [running.time_to_result(path, every=0.003) for _ in range(50)]
            # They take turns, so that a slow moment is shared.
            rounds = [
                (_burst_rate(running, path, round_), _no_op_rate(running.redis.url, folder))
                for round_ in range(5)
            ]
            notify = [LABELSCORE, "notify", "p", "--source", str(path)]
            sent, bare = measure(notify, [sys.executable, "-c", ""])
        rate, no_op = map(median, zip(*rounds, strict=True))
        ratios = sorted(ours / theirs for ours, theirs in rounds)
        report(
            f"One small project, LPUSH to result, {database}",
            f"{median(waits) * 1000:.0f} ms",
            "",
            "",
        )
        theirs = f"no-op Celery tasks: {no_op:.0f} a second"
        report(
            f"{BURST:,} small projects, {database}",
            f"{rate:.0f} a second",
            theirs,
            f"{median(ratios):.2f} of the rate ({ratios[0]:.2f} to {ratios[-1]:.2f})",
        )
    report_times("`notify`", sent, "bare Python", bare)


def _burst_rate(running, path, round_):
    wanted = running.store.jobs.count(state="done") + BURST
    start = time.perf_counter()
    running.send(path, [f"p{round_}-{number}" for number in range(BURST)])
    while running.store.jobs.count(state="done") < wanted:
        assert time.perf_counter() - start < 600
        time.sleep(0.1)
    return BURST / (time.perf_counter() - start)


def _no_op_rate(redis_url, folder):
    times = folder / f"{uuid.uuid4().hex}.txt"
    times.touch()
    # In a database of its own, the idle labelscore worker never sees its messages.
    redis_url = redis_url.removesuffix("/0") + "/1"
    with Celery(broker=redis_url) as app:
        for _ in range(BURST):
            app.send_task("note_time", [str(times)])
    command = ["celery", "-A", "tests.benchmarks.no_op", "worker", "--concurrency=2", "-l", "INFO"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    settings = os.environ | {"LABELSCORE_REDIS_URL": redis_url}
    with subprocess.Popen([sys.executable, "-m", *command], env=settings, **quiet) as worker:
        try:
            wait_until(lambda: times.read_text().count("\n") == BURST)
        finally:
            worker.terminate()
    noted = list(map(float, times.read_text().split()))
    return BURST / (max(noted) - min(noted))
