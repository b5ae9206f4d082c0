"""Running jobs in the test's own process, with no Redis or Celery."""

from tasks.jobs.group import JobGroup


def run_jobs(store, settings, claims):
    """Run claimed jobs as one group, and give how each attempt ended. A bug is raised."""
    results = []
    JobGroup(store, settings, claims, on_end=results.append, on_bug=_raise).run()
    return results


def drain(store, settings, most=1):
    """Run every job that is due, in groups of up to `most`, and give how each attempt ended."""
    results = []
    while claims := store.ledger.claim_next("test", most):
        results += run_jobs(store, settings, claims)
    return results


def _raise(_claim, error):
    raise error
