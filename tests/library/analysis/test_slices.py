from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import fisher_exact

from labelscore.analysis.slices import weak_slices
from labelscore.models.results import Filters
from tests.support.analysis import RATING, analyse, rows_project

ALL = Filters()
LANGUAGES = ["de"] * 100 + ["en"] * 300


def answers(wrong_in_german, wrong_in_english, right="A", wrong="B"):
    german = [wrong] * wrong_in_german + [right] * (100 - wrong_in_german)
    return german + [wrong] * wrong_in_english + [right] * (300 - wrong_in_english)


def test_a_labeler_who_is_clearly_worse_on_a_slice_is_named(evaluated):
    project = rows_project(
        "A" * 400, 50, row_meta={"lang": LANGUAGES}, weak=answers(40, 30), even=answers(10, 30)
    )

    found, report = analyse("slices", evaluated(project, block_bytes=2000))

    assert [one.message for one in found.weak] == [
        "'weak' is clearly worse where 'lang' is 'de': accuracy 60.0% on 100 labels, "
        "against 90.0% elsewhere."
    ]
    assert found.tried == 4
    assert {"weak", "by_lang"} <= report.tables.keys()


@pytest.mark.parametrize("wrong", [15, 17, 20, 22])
def test_independent_rows_are_judged_as_by_fishers_exact_test(evaluated, wrong):
    project = rows_project("A" * 400, row_meta={"lang": LANGUAGES}, model=answers(wrong, 30))
    p_value = fisher_exact([[wrong, 100 - wrong], [30, 270]], "greater").pvalue

    weak, tried = weak_slices(evaluated(project), ALL)

    assert bool(weak) == (p_value < 0.05 / tried)


def test_one_hard_document_does_not_condemn_its_slice(evaluated):
    project = rows_project("A" * 400, per_document=50, model=answers(50, 0))
    for document, language in zip(project["documents"], LANGUAGES[::50], strict=True):
        document["meta"] = {"lang": language}

    assert weak_slices(evaluated(project), ALL) == ([], 2)


def test_a_rating_is_worse_where_it_is_further_off(evaluated):
    # It is wrong equally often in both languages.
    given = answers(30, 0, 1, 5)[:100] + answers(0, 90, 1, 2)[100:]
    project = rows_project([1] * 400, question=RATING, row_meta={"lang": LANGUAGES}, model=given)

    [weak], _ = weak_slices(evaluated(project), ALL)

    assert (weak.id, weak.metric) == ("lang=de", "mae")
    assert (weak.score, weak.elsewhere) == pytest.approx((1.2, 0.3))


def test_shuffled_metadata_gives_no_weak_slice_nineteen_times_in_twenty(evaluated):
    rng, found = np.random.default_rng(0), 0
    labelers = {name: rng.choice(["A", "B"], 300, p=[0.8, 0.2]).tolist() for name in "xyz"}
    for _ in range(60):
        meta = {f"field {n}": rng.integers(n, size=300).tolist() for n in (2, 5, 20)}
        weak, tried = weak_slices(
            evaluated(rows_project("A" * 300, row_meta=meta, **labelers)), ALL
        )
        assert tried > 60
        found += bool(weak)

    assert found <= 3


def test_without_metadata_no_label_is_loaded_and_nothing_is_claimed(evaluated):
    scored_run = replace(evaluated(rows_project("AB", model="AA")), load_block=None)

    found, _ = analyse("slices", scored_run)

    assert found.summary.startswith("Nothing was tested: the items have no metadata")
