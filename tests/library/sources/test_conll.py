import json
import random
import re

import pytest
from seqeval.metrics.sequence_labeling import get_entities

import labelscore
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


def laid_out(line, head=""):
    """The sentences, with `line` as the pattern of each token's line."""
    sentences = (
        "".join(
            line.format(n=number, word=word, tag=tag) + "\n"
            for number, (word, tag) in enumerate(zip(words, row.split(), strict=True), 1)
        )
        for words, row in zip(WORDS, IOB2.split("/"), strict=True)
    )
    return head + "\n".join(sentences)


GOLD = conll(IOB2)
CONLL_U = laid_out("{n}\t{word}\ta b\tX\tS\t_\t0\tdep\t_\tSpaceAfter=No|NE={tag}", "# text = B\n")
LAYOUTS = {
    "suffix": re.sub(r"([BI])-(\w+)", r"\2-\1", GOLD),
    "hipe": laid_out("{word}\t{tag}\tO\t_\t_", "TOKEN\tNE-LIT\tNE-METO\tNEL\tMISC\n# a = b c\n"),
    "universal-ner": laid_out("{n}\t{word}\t{tag}\t-\tanna", "# sent_id = 1\n"),
    "conll-u": CONLL_U.replace("1\tNew", "1-2\tNewYork" + "\t_" * 8 + "\n1\tNew"),
    "conll-u-without-outside": CONLL_U.replace("|NE=O", ""),
    "conll-u-plus": laid_out("{n}\t{tag}x\t{word}\t{tag}", "# global.columns = ID X FORM NE\n"),
    "header": laid_out("{word}\t{tag}", "token\tlabel\n"),
    "confidence-last": laid_out("{word} {tag} 0.97"),
    "links-on-some-lines": conll(IOB2, "\t").replace("B-PER", "B-PER\tQ7259"),
    "underscore-outside": GOLD.replace("left O", "left _"),
}
PAIRED = "Tove B-PER B-PER\nleft O O\nBergen B-LOC B-ORG\n"
LAYERS = "fix\tB-Task\tO\nwith\tO\tO\nglue\tO\tB-Tool\n"


@pytest.fixture
def scored(tmp_path):
    def run(predictions, gold=GOLD, name="gold.txt", **options):
        files = {} if predictions is None else {"m": write(tmp_path / "m", predictions)}
        return score(write(tmp_path / name, gold), files, **options)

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


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_kindred_format_gives_the_same_spans_on_either_side(scored, layout):
    for result in (scored(LAYOUTS[layout]), scored(GOLD, LAYOUTS[layout], name="gold.tsv")):
        assert (cells(result), warned(result)) == (ALL_RIGHT, {})


def test_a_class_may_have_a_space_where_spaces_separate_the_columns(scored):
    gold = "take O\nfolate B-Vitamin B\nnow O\n"

    result = scored(gold.replace("Vitamin B", "Vitamin E"), gold)

    assert cells(result) == {("Vitamin B", "Vitamin E"): 1}
    assert any("'Vitamin B'" in note for note in result.notes)


def test_a_file_with_true_and_predicted_tags_is_scored_alone_and_says_so(scored):
    result = scored(None, PAIRED)

    assert cells(result) == {("PER", "PER"): 1, ("LOC", "ORG"): 1}
    assert "column 2 is the ground truth and column 3 a model's" in result.notes[0]


def test_strict_takes_no_column_for_predictions_unless_it_is_named(scored):
    with pytest.raises(InputError, match="--predicted-column"):
        scored(None, PAIRED, strict=True)

    result = scored(None, PAIRED, strict=True, tag_column=[3], predicted_column=[2])

    assert cells(result) == {("PER", "PER"): 1, ("ORG", "LOC"): 1}


def test_a_header_names_the_column_of_predictions(scored):
    result = scored(None, f"token gold bert\n{PAIRED}".replace(" ", "\t"), name="out.tsv")

    assert ([one.id for one in result.by_labeler], result.scores.correct) == (["bert"], 1)


def test_a_class_may_end_in_a_letter_that_is_also_a_prefix(scored):
    assert cells(scored("C B-Vitamin E\n", "C B-Vitamin B\n")) == {("Vitamin B", "Vitamin E"): 1}


def test_a_nested_layer_is_not_taken_for_predictions(scored):
    result = scored(None, "Uni B-ORG O\nUlm I-ORG B-LOC\nKiel B-LOC O\n\n" * 60)

    assert (result.scores.total, "two_tag_columns" in warned(result)) == (0, True)


def test_each_named_column_is_a_label_set(scored):
    result = scored(LAYERS.replace("B-Task", "O"), LAYERS, tag_column=[2, 3])

    assert [matrix.id for matrix in result.matrices] == ["column 2", "column 3"]
    assert (cells(result, 0), cells(result, 1)) == ({("Task", None): 1}, {("Tool", "Tool"): 1})


def test_a_layer_that_is_left_unread_names_the_flag(scored):
    [warning] = scored(LAYERS, LAYERS).warnings

    assert "'column 2'" in warning.message
    assert "--tag-column" in warning.message


def test_predictions_with_fewer_columns_need_no_flag_of_their_own(scored):
    result = scored(GOLD, LAYOUTS["hipe"], tag_column=["ne-lit"])

    assert cells(result) == ALL_RIGHT


def test_an_unknown_column_is_answered_with_those_that_hold_tags(scored):
    with pytest.raises(InputError, match=r"no column '7'.*tags in column 2 and column 3"):
        scored(None, LAYERS, tag_column=[7])


def test_beside_a_file_of_truth_the_source_is_a_labeler(tmp_path):
    truth = write(tmp_path / "gold.conll", GOLD)

    result = score(write(tmp_path / "tagger.conll", GOLD), truth=str(truth))

    assert ([one.id for one in result.by_labeler], cells(result)) == (["tagger"], ALL_RIGHT)


def test_random_tags_give_the_spans_that_seqeval_finds(scored):
    rng = random.Random(0)
    choices = ["O", "O", *(f"{prefix}-{name}" for prefix in "BIES" for name in "XY")]
    truth, given = ([rng.choices(choices, k=1 + n % 7) for n in range(300)] for _ in range(2))
    files = ["\n".join("".join(f"é {t}\n" for t in s) for s in side) for side in (given, truth)]
    true, found = (
        {(n, *span) for n, tags in enumerate(side) for span in get_entities(tags)}
        for side in (truth, given)
    )

    scores = scored(*files).scores

    assert scores.micro_precision == pytest.approx(len(true & found) / len(found))
    assert scores.micro_recall == pytest.approx(len(true & found) / len(true))


def records(**fields):
    """A record for each sentence, with its tokens and each of these fields of tags."""
    return "".join(
        json.dumps(
            {"id": str(at), "tokens": words, "pos_tags": [7] * len(words)}
            | {name: tags.split("/")[at].split() for name, tags in fields.items()}
        )
        + "\n"
        for at, words in enumerate(WORDS)
    )


MISSES_ADA = "O O O B-LOC / B-LOC I-LOC B-LOC O"
ADA_MISSED = {("LOC", "LOC"): 3, ("PER", None): 1}


@pytest.mark.parametrize(
    ("gold", "predictions"),
    [
        (records(ner_tags=IOB2), records(tags=MISSES_ADA)),
        (records(ner_tags=IOB2), conll(MISSES_ADA)),
        (GOLD, records(labels=IOB2, predictions=MISSES_ADA)),
        (records(predictions=MISSES_ADA, labels=IOB2), None),
    ],
    ids=range(4),
)
def test_records_of_tokens_and_tags_are_sentences(scored, gold, predictions):
    result = scored(predictions, gold=gold)

    assert (cells(result), warned(result)) == (ADA_MISSED, {})


def test_a_record_s_token_may_hold_a_space_or_be_empty():
    truth = [{"tokens": ["New York", "", "#", "Ada"], "tags": ["B-LOC", "O", "O", "B-PER"]}]

    scores = labelscore.score(truth, {"m": [[{"text": "New York", "label": "LOC"}]]}).scores

    assert (scores.correct, scores.total) == (1, 2)


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ('{"tokens": ["Ada"], "ner_tags": [1]}\n', "If the tags are numbers, write their names"),
        (records(tags="O O O O / O O"), "record 2 has .* for 'tags'"),
    ],
    ids=range(2),
)
def test_records_that_cannot_be_read_say_what_to_change(scored, gold, message):
    with pytest.raises(InputError, match=message):
        scored(GOLD, gold=gold)


@pytest.mark.parametrize(
    ("gold", "predictions"),
    [
        ("token pred gold\nTove O B-PER\nleft O O\nOslo B-LOC B-LOC\n", None),
        ("Tove B-PER O 0.6\nleft O O 0.99\nOslo B-LOC B-LOC 1.0\n", None),
        ("B-PER\tTove\nO\tleft\nB-LOC\tOslo\n", "O\tTove\nO\tleft\nB-LOC\tOslo\n"),
        ("token gold pred\nTove B-PER O\nOslo B-LOC O\n", "Tove O\nOslo B-LOC\n"),
        ("Tove B-PER\nOslo B-LOC\n", "token pred gold\nTove O B-PER\nOslo B-LOC B-LOC\n"),
    ],
    ids=["named-in-reverse", "confidence-last", "tag-first", "named-source", "named-predictions"],
)
def test_the_ground_truth_is_told_from_the_predictions(scored, gold, predictions):
    assert cells(scored(predictions, gold=gold)) == {("LOC", "LOC"): 1, ("PER", None): 1}
