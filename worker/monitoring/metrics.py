"""Prometheus metrics. They come from SQL and Redis, so one scrape covers every machine."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from schemas.jobs import JobState, LedgerStatus, Stage, StageTotals
from worker.monitoring.status import ServiceStatus


class Metrics(Collector):
    """Collects the metrics. The series of a server that does not answer are absent, and not 0."""

    def __init__(self, status: ServiceStatus) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status = self._status
        ledger, queue = status.ledger, status.depth
        up = status.servers_up()
        yield _family("server", up, GaugeMetricFamily, "up", "Whether the server reads and writes.")
        depths = {"events": queue.events, "tasks": queue.tasks} if queue else {}
        if ledger:
            depths["jobs"] = ledger.due
        meaning = "Events in Redis, jobs that are due and not started, and Celery's messages."
        yield _family("queue", depths, GaugeMetricFamily, "queue_depth", meaning)
        if ledger and status.stages:
            yield from _ledger_metrics(ledger, status.stages)
            yield GaugeMetricFamily(
                "labelscore_failed_deliveries",
                "Announcements that a receiver has not accepted, or that its pause holds back.",
                status.failed_deliveries,
            )


def _ledger_metrics(status: LedgerStatus, stages: StageTotals) -> Iterator[Metric]:
    jobs = {state: status.jobs.get(state, 0) for state in get_args(JobState)}
    yield _family("state", jobs, GaugeMetricFamily, "jobs", "Jobs in the ledger.")
    yield GaugeMetricFamily(
        "labelscore_oldest_job_age_seconds",
        "How long the oldest job that is due has waited to start.",
        status.oldest_due_seconds or 0,
    )
    yield GaugeMetricFamily("labelscore_workers", "Live workers.", len(status.workers))
    yield GaugeMetricFamily(
        "labelscore_worker_slots",
        "How many jobs the live workers can run at once.",
        sum(worker.concurrency for worker in status.workers),
    )
    yield CounterMetricFamily("labelscore_attempts", "Attempts that ended.", stages.attempts)
    seconds = {stage: stages.seconds.get(stage, 0) for stage in get_args(Stage)}
    yield _family(
        "stage", seconds, CounterMetricFamily, "stage_seconds", "Time that attempts took."
    )


def _family(
    label: str,
    values: Mapping[Any, float],
    kind: type[GaugeMetricFamily | CounterMetricFamily],
    name: str,
    meaning: str,
) -> Metric:
    family = kind(f"labelscore_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
