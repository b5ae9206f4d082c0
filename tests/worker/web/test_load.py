from tests.benchmarks import inputs
from tests.benchmarks.load import serving_project, strike


def test_a_real_server_answers_health_and_events_under_abandoned_analyses(tmp_path):
    with serving_project(inputs.rows(tmp_path, documents=100)) as (process, url):
        found = strike(process, url, patience=0.5)

    assert found.abandoned > 0
    # These allow for a busy machine. `make bench ARGS=abandoned_analyses` gives the figures.
    assert found.slowest_seconds < 5
    assert found.peak_megabytes < 600
