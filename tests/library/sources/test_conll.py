import pytest

from labelscore.errors import InputError
from labelscore.sources import source
from tests.support.scoring import cells, score, warned, write

WORDS = [["Ada", "Byron", "left", "Oslo"], ["New", "York", "Paris", "#"]]
IOB2 = "B-PER I-PER O B-LOC / B-LOC I-LOC B-LOC O"
ALL_RIGHT = {("LOC", "LOC"): 3, ("PER", "PER"): 1}


def conll(tags, separator=" "):
    return "\n".join(
        "".join(f"{word}{separator}{tag}\n" for word, tag in zip(words, row.split(), strict=True))
        for words, row in zip(WORDS, tags.split("/"), strict=True)
    )


GOLD = conll(IOB2)


@pytest.fixture
def scored(tmp_path):
    def run(predictions, gold=GOLD):
        return score(write(tmp_path / "gold.txt", gold), {"m": write(tmp_path / "m", predictions)})

    return run


@pytest.mark.parametrize(
    "predictions",
    [
        conll("I-PER I-PER O I-LOC / I-LOC I-LOC B-LOC O"),
        conll("B-PER E-PER O S-LOC / B-LOC E-LOC S-LOC O"),
        conll("B-PER L-PER O U-LOC / B-LOC L-LOC U-LOC O"),
        conll(IOB2.lower()),
        conll(IOB2, "\t").replace("\n", "\r\n"),
        conll(IOB2, "  NNP I-NP "),
        GOLD.encode("utf-16"),
        "\n\n# id = 1\n" + GOLD.replace("\n\n", "\n \t\n\n").rstrip(),
        "-DOCSTART- -X- O\n\n" + GOLD,
    ],
    ids=range(9),
)
def test_every_scheme_and_layout_gives_the_same_spans(scored, predictions):
    result = scored(predictions)

    assert (cells(result), warned(result)) == (ALL_RIGHT, {})


def test_a_stray_inside_tag_opens_a_span_with_a_warning(scored):
    result = scored(conll("B-PER I-PER O I-LOC / I-LOC I-LOC B-LOC O"))

    assert (cells(result), warned(result)) == (ALL_RIGHT, {"stray_tag": 2})


def test_tokens_that_differ_only_warn(scored, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 1)

    result = scored(GOLD.replace("Ada", "Augusta").replace("York", "Y"))

    assert (cells(result), warned(result)) == (ALL_RIGHT, {"text_differs": 2})


def test_predictions_may_be_the_tags_alone(scored):
    assert cells(scored(IOB2.replace(" / ", "\n\n").replace(" ", "\n"))) == ALL_RIGHT


def test_after_a_tab_a_class_may_have_several_words(scored):
    file = "Aida\tB-creative work\nC\tB-Vitamin B\nOslo\tB-NP B-LOC\nleft\tB-VP O\n"

    assert {truth for truth, _ in cells(scored(file, file))} == {
        "creative work",
        "Vitamin B",
        "LOC",
    }


@pytest.mark.parametrize(("before", "warnings"), [("B-LOC", {"two_tag_columns": 1}), ("B-NP", {})])
def test_a_second_column_of_the_same_classes_is_warned_of(scored, before, warnings):
    assert warned(scored(GOLD, gold=conll(IOB2, f" {before} "))) == warnings


def test_docstart_divides_documents_and_else_each_sentence_is_one(scored):
    assert [one.id for one in scored(GOLD).by_document] == ["1", "2"]

    result = scored(GOLD, gold="-DOCSTART- O\n\n" + GOLD)

    assert ([one.id for one in result.by_document], cells(result)) == (["1"], ALL_RIGHT)
    assert warned(result) == {}


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ("\n\n" + GOLD.replace("York I-LOC\n", ""), "line 9 here and line 7 of the project"),
        (GOLD.split("\n\n")[0], "ends at line 4, and the project goes on at line 6"),
        (GOLD + "\nmore O\n", "project ends at line 9, and this file goes on at line 11"),
        (GOLD.replace("B-PER", "PER"), "line 1 ends with 'PER'"),
        (GOLD.replace("left O", "I"), "line 3 has only 'I'"),
    ],
    ids=range(5),
)
def test_files_that_cannot_be_aligned_or_read_give_the_lines(scored, predictions, message):
    with pytest.raises(InputError, match=message):
        scored(predictions)
