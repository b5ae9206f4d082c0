"""The web server under heavy analyses that their clients abandon."""

import csv
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice, permutations
from typing import NamedTuple

import httpx
import numpy as np
import psutil

from schemas.events import ProjectCompleted
from schemas.settings import Settings
from tasks.store.store import Store
from tests.benchmarks import inputs
from tests.benchmarks.measure import report
from tests.support.jobs import drain
from tests.support.processes import Background

REQUESTS = 42
_EVENT = {"type": "agent.finished", "project_id": "other", "labeler": "model"}
_PROBE_PAUSE_SECONDS = 0.05
# A server that uses less of a core than this has nothing left to do.
_IDLE_PERCENT = 10


class UnderLoad(NamedTuple):
    abandoned: int
    # The slowest answer of /readyz, /healthz and POST /api/events.
    slowest_seconds: float
    peak_megabytes: float
    # From when the last client left until the server had stopped working for them.
    seconds_to_idle: float


def abandoned_analyses(folder):
    """A native file is stored in many blocks, and a table in one."""
    sources = {"native": inputs.rows(folder, documents=1000), "CSV": _table(folder, rows=800_000)}
    for name, source in sources.items():
        with serving_project(source) as (process, url):
            found = strike(process, url, patience=3)
        report(
            f"{REQUESTS} analyses of 4,000,000 labels ({name}), {found.abandoned} abandoned at 3 s",
            f"health and events within {found.slowest_seconds:.2f} s, "
            f"{found.peak_megabytes:.0f} MB, idle after {found.seconds_to_idle:.1f} s",
            "",
            "",
        )


def _table(folder, rows):
    """Five labelers, who each guess on a fifth of the rows."""
    rng = np.random.default_rng(0)
    truth, *guesses = rng.choice(inputs.TOPICS, size=(6, rows))
    answers = [np.where(rng.random(rows) < 0.2, guess, truth).tolist() for guess in guesses]
    with (path := folder / "load.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "reviewer", *(f"model-{index}" for index in range(5))])
        writer.writerows(zip(range(rows), truth.tolist(), *answers, strict=True))
    return path


@contextmanager
def serving_project(source):
    """Store a source as the project `p`, and give a real server's process and address."""
    home = source.with_suffix(".home")
    settings = Settings(home=home, source_root=source.parent)
    with Store.open(settings) as store:
        store.inbox.accept(ProjectCompleted(project_id="p", source=source.name).to_bytes())
        drain(store, settings)
    log = home / "serve.log"
    server = Background(["serve", "--port", 0], home, settings.as_variables(), log)
    try:
        server.wait_for_output("Serving on")
        yield psutil.Process(server.pid), re.search(r"http://\S+", server.output())[0]
    finally:
        server.kill_all()


def strike(process, url, patience):
    """Ask for analyses that all differ, so that none is shared, and probe until it is idle."""
    slowest = peak = 0
    with (
        httpx.Client(base_url=url, timeout=120, trust_env=False) as client,
        ThreadPoolExecutor(REQUESTS) as clients,
    ):

        def is_abandoned(path):
            with suppress(httpx.ReadTimeout):
                client.get(f"/api/projects/p/{path}", timeout=patience).raise_for_status()
                return False
            return True

        def probe():
            nonlocal slowest, peak
            for method, path, body in [
                ("GET", "/readyz", None),
                ("GET", "/healthz", None),
                ("POST", "/api/events", _EVENT),
            ]:
                start = time.monotonic()
                answer = client.request(method, path, json=body)
                slowest = max(slowest, time.monotonic() - start)
                # There is no worker, so /healthz rightly says that events are not scored.
                assert answer.is_success or path == "/healthz", answer.text
                peak = max(peak, process.memory_info().rss)
            time.sleep(_PROBE_PAUSE_SECONDS)

        probe()
        slowest = 0
        asked = [clients.submit(is_abandoned, path) for path in heavy_paths()]
        while not all(one.done() for one in asked):
            probe()
        left_at = time.monotonic()
        while process.cpu_percent(interval=0.25) > _IDLE_PERCENT:
            probe()
        abandoned = sum(one.result() for one in asked)
        return UnderLoad(abandoned, slowest, peak / 1e6, time.monotonic() - left_at)


def heavy_paths():
    """Half are intervals and half suspects. Labelers are named in many orders, but always all."""
    labelers = [f"labeler=model-{index}" for index in range(5)]
    for order in islice(permutations(labelers), REQUESTS // 2):
        yield f"metrics?intervals=true&{'&'.join(order)}"
        yield f"suspects?{'&'.join(order)}"
