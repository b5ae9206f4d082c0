from labelscore.analysis.bootstrap.intervals import with_intervals
from labelscore.analysis.slices import weak_slices
from labelscore.models.results import Filters
from tests.support.analysis import rows_project


def test_taking_a_block_in_chunks_changes_nothing(evaluated, monkeypatch):
    meta = {"lang": ["de"] * 60 + ["en"] * 60}
    scored_run = evaluated(
        rows_project("ABC" * 40, 50, row_meta=meta, x="AAB" * 20 + "ABC" * 20, y="ABB" * 40)
    )
    whole = with_intervals(scored_run), weak_slices(scored_run, Filters())

    monkeypatch.setattr("labelscore.analysis.chunks._PAIRS_IN_A_CHUNK", 35)

    assert (with_intervals(scored_run), weak_slices(scored_run, Filters())) == whole
    assert whole[1].weak
