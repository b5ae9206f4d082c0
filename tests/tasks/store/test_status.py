from tests.support.desk import predicted, project


def scored(desk):
    desk.store.workers.beat("worker", 1)
    desk.complete(project(ann=3))
    desk.drain()


def test_the_status_follows_a_first_completion(desk):
    desk.agent("model", predicted(2))
    assert (desk.status().state, desk.status().pending) == ("waiting", False)
    desk.drain()
    job_id = desk.complete(project(ann=3))
    assert (desk.status().state, desk.job(job_id).stalled) == ("stalled", True)
    desk.store.workers.beat("worker", 1)
    assert (desk.status().state, desk.job(job_id).stalled) == ("queued", False)
    claim = desk.claim()
    assert (desk.status().state, desk.status().job_id) == ("running", job_id)
    desk.run(claim)

    assert (desk.status().state, desk.status().title) == ("done", "Scored")


def test_a_job_whose_lease_has_run_out_is_not_being_scored(desk):
    scored(desk)
    desk.complete(project(ann=4))
    desk.claim()
    desk.sql("UPDATE jobs SET leased_until = leased_until - 1e6")

    assert (desk.status().state, desk.status().has_scores) == ("stalled", True)


def test_a_failed_completion_stays_on_show_until_a_newer_one_is_scored(desk):
    scored(desk)
    dead = desk.complete("missing.json")
    desk.drain()
    desk.agent("model", predicted(2))
    assert (desk.status().state, desk.status().pending) == ("dead", True)
    desk.drain()
    [listed] = desk.store.projects.page()
    assert (listed.status, listed.status.job_id, listed.state) == (desk.status(), dead, "done")
    assert listed.status.message.startswith("Newer labels could not be scored. Job 2 is dead: ")

    desk.complete(project(ann=4))
    assert desk.status().state == "queued"
    desk.drain()

    assert desk.status().state == "done"


def test_an_agents_failure_is_made_good_by_that_agent_or_dismissed(desk):
    scored(desk)
    first, _ = desk.agent("one", "missing.json"), desk.agent("two", "missing.json")
    desk.complete(project(ann=4))
    desk.drain()
    assert "labels of 'two' could not be scored" in desk.status().message

    desk.agent("two", predicted(2))
    desk.drain()
    assert desk.status().job_id == first
    desk.store.admin.discard(first)

    assert desk.status().state == "done"


def test_a_discarded_completion_promises_no_scores(desk):
    desk.store.admin.discard(desk.complete(project(ann=3)))

    assert (desk.status().state, desk.status().pending) == ("discarded", False)
    assert "will not be scored" in desk.status().message


def test_a_second_click_on_retry_is_harmless_at_any_moment(desk):
    job_id = desk.complete("late.json")
    desk.drain()
    desk.file(project(ann=3), "late.json")
    retry = desk.store.admin.retry

    assert [retry(job_id).state, retry(job_id).state] == ["queued", "queued"]
    claim = desk.claim()
    assert retry(job_id).state == "running"
    desk.run(claim)
    assert retry(job_id).state == "done"

    assert (desk.drain(), desk.store.runs.count("p")) == ([], 1)


def test_a_first_prediction_that_fails_claims_no_earlier_scores(desk):
    scored(desk)
    desk.agent("model", "missing.json")
    desk.drain()
    assert desk.status().message.endswith("The scores shown do not include 'model'.")

    desk.agent("model", predicted(2))
    desk.agent("model", "missing.json")
    desk.drain()

    assert desk.status().message.endswith("The scores shown are the earlier ones.")


def test_a_failed_rereading_is_made_good_only_by_reading_the_source(desk):
    desk.complete(desk.file(project(ann=3), "p.json"))
    desk.drain()
    (desk.root / "p.json").unlink()
    dead = desk.send(type="rescore.requested", reread=True)
    desk.rescore(match="overlap")
    desk.agent("model", predicted(2))
    desk.drain()
    assert (desk.status().state, desk.status().job_id) == ("dead", dead)

    desk.file(project(ann=4), "p.json")
    desk.send(type="rescore.requested", reread=True)
    desk.drain()

    assert desk.status().state == "done"
