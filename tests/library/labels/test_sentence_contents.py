import pickle

import pytest

import labelscore
from labelscore.labels.block import Content
from labelscore.labels.sentence_contents import SentenceContents, have_same_texts
from labelscore.labels.tokens import Sentences, Tokens
from labelscore.models.options import Options
from labelscore.sources import source
from labelscore.sources.conll import fields
from labelscore.sources.opening import load_predictions

FILE = """-DOCSTART- O

Zoë B-PER
left O

Hi O
-DOCSTART- O
  New\tB-LOC
York I-LOC

-DOCSTART- O
Bye O"""
CONTENTS = [
    Content("Zoë left\nHi", Tokens([2, 1], [0, 4, 9], [3, 8, 11], Sentences(0, 4, [3, 6], 0, 6))),
    Content("New York", Tokens([2], [0, 4], [3, 8], Sentences(2, 4, [8], 3, 6))),
    Content("Bye", Tokens([1], [0], [3], Sentences(3, 4, [12], 5, 6))),
]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "tags.conll").write_text(FILE, encoding="utf-8")
    return tmp_path / "tags.conll"


@pytest.fixture
def contents(path):
    return load_predictions("model", str(path), Options()).block.contents


@pytest.mark.parametrize("at_a_time", [1, 2, 20, 1000])
def test_the_size_of_the_pieces_that_are_read_changes_nothing(at_a_time, monkeypatch, request):
    monkeypatch.setattr(fields, "_BYTES_AT_A_TIME", at_a_time)
    monkeypatch.setattr(fields, "_FIELDS_AT_A_TIME", at_a_time)

    assert list(request.getfixturevalue("contents")) == CONTENTS


@pytest.mark.parametrize("part", [slice(1), slice(1, 9), slice(2, 1), slice(7, 9), slice(-1, 3)])
def test_they_are_sliced_as_a_list_is(contents, part):
    assert list(contents[part]) == CONTENTS[part]
    assert list(pickle.loads(pickle.dumps(contents[part]))[1:]) == CONTENTS[part][1:]


def test_texts_are_compared_alike_in_arrays_and_in_lists(contents):
    for others in (contents, CONTENTS):
        assert have_same_texts(contents[1:], others[1:])
        assert not have_same_texts(contents[1:], others[:2])


def test_scoring_builds_the_contents_of_no_block(path, monkeypatch):
    built, build = [], SentenceContents._contents.func
    monkeypatch.setattr(source, "BLOCK_BYTES", 64)
    monkeypatch.setattr(
        SentenceContents, "_contents", property(lambda self: built.append(len(self)) or build(self))
    )

    assert labelscore.score(path, predictions={"model": path}).result.scores.micro_f1 == 1
    assert max(built) == 1
