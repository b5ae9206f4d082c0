from dataclasses import replace

import numpy as np
import pytest

from labelscore.errors import InputError
from labelscore.labels.block import Block, Content
from labelscore.labels.texts import NumberTexts, Texts
from labelscore.local import evaluate
from labelscore.scoring.counts import Counts
from labelscore.scoring.scorer import Scorer
from tasks.store import codec
from tests.support.scoring import CASES, span_project, write


def test_stored_counts_and_labels_give_the_same_result():
    with evaluate(str(CASES / "mixed.json")) as scored_run:
        counts = codec.decode(codec.encode(scored_run.counts), Counts)
        block = codec.decode(codec.encode(scored_run.load_block(0)), Block)
    scorer = Scorer(scored_run.header, scored_run.run.options)

    for again in (counts, scorer.merge([scorer.count(block)])):
        assert replace(scored_run, counts=again).result() == scored_run.result()


@pytest.mark.parametrize("end", [127, 128, 32767, 32768, 2**31 - 1])
def test_values_at_the_edge_of_a_width_survive(tmp_path, end):
    with evaluate(
        str(write(tmp_path / "p.json", span_project([[0, end, "A"]] * 300, [])))
    ) as scored_run:
        block = codec.decode(codec.encode(scored_run.load_block(0)), Block)

    assert block.spans["ner"].end.tolist() == [end] * 300


def test_ids_that_are_numbers_are_stored_as_their_texts():
    stored = codec.encode(Content(row_ids=NumberTexts(np.array([7, -20, 300]))))

    assert stored == codec.encode(Content(row_ids=Texts.of(["7", "-20", "300"])))
    assert list(codec.decode(stored, Content).row_ids) == ["7", "-20", "300"]


def test_the_sentences_of_a_conll_file_are_stored_as_a_list_of_contents(tmp_path):
    (tmp_path / "tags.conll").write_text("Ada B-PER B-PER\nleft O O\n\nBye O O\n")
    with evaluate(str(tmp_path / "tags.conll")) as scored_run:
        block = scored_run.load_block(0)

    assert codec.decode(codec.encode(block), Block).contents == list(block.contents)


def test_a_newer_format_is_refused():
    with pytest.raises(InputError, match="Upgrade labelscore"):
        codec.decode(bytes([codec.FORMAT + 1]), Block)
