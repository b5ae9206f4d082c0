from tests.support.desk import desk, project  # noqa: F401
from tests.support.waiting import wait_until

RESCORES = 40


def test_a_burst_of_rescores_runs_in_order_with_one_attempt_each(desk, redis_server, labelscore):  # noqa: F811
    desk.complete(project(ann=3))
    for number in range(RESCORES):
        desk.rescore(name=f"Name {number}")

    labelscore.start("worker", "--concurrency", 2)
    wait_until(lambda: desk.store.jobs.count("done") == 1 + RESCORES, timeout=120)

    jobs = desk.store.jobs.page()[::-1]
    assert [(job.attempts, job.run_number) for job in jobs] == [
        (1, number + 1) for number in range(1 + RESCORES)
    ]
    assert desk.store.projects.get("p").name == f"Name {RESCORES - 1}"
