"""Running jobs in the test's own process, with no Redis or Celery."""

from tasks.jobs.run import run_job


def drain(store, settings):
    """Run every job that is due, and give how each attempt ended."""
    results = []
    while claim := store.ledger.claim_next("test"):
        results.append(run_job(store, settings, claim))
    return results
