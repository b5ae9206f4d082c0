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
    "empty-last-cell": laid_out("{word}\t{tag}\t_\tx").replace("PER\t_\tx", "PER\t_\t"),
    "links-on-some-lines": conll(IOB2, "\t").replace("B-PER", "B-PER\tQ7259"),
    "underscore-outside": GOLD.replace("left O", "left _"),
}
PAIRED = "Tove B-PER B-PER\nleft O O\nBergen B-LOC B-ORG\n"
LAYERS = "fix\tB-Task\tO\nwith\tO\tO\nglue\tO\tB-Tool\n"
LAYER_IDS = ["column 2", "column 3"]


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


def test_a_stray_inside_tag_opens_a_span_and_the_reading_says_so(scored):
    result = scored(conll("B-PER I-PER O I-LOC / I-LOC I-LOC B-LOC O"))

    assert (cells(result), warned(result)) == (ALL_RIGHT, {})
    assert [point.code for point in result.reading] == ["stray_tag"]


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


@pytest.mark.parametrize("before", ["NNP B-NP", "B-NOUN"])
def test_chunks_and_parts_of_speech_are_no_label_sets(scored, before):
    file = conll(IOB2, f" {before} ")

    result = scored(file, file)

    assert ([one.id for one in result.matrices], cells(result)) == (["entities"], ALL_RIGHT)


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


@pytest.mark.parametrize(
    "head",
    [
        "Week 3\n\ntoken\tgold\tbert\n",
        "Week 3\t\t\r\n\t\t\r\nToken\tgold\tbert\r\n",
        " token \t gold \t bert \n",
    ],
    ids=["a title", "a title from a spreadsheet", "padding"],
)
def test_tokens_under_an_untidy_header_are_still_scored_as_spans(scored, head):
    result = scored(None, head + PAIRED.replace(" ", "\t"), name="out.tsv")

    assert [one.id for one in result.by_labeler] == ["bert"]
    assert cells(result) == {("PER", "PER"): 1, ("LOC", "ORG"): 1}


def test_a_class_may_end_in_a_letter_that_is_also_a_prefix(scored):
    assert cells(scored("C B-Vitamin E\n", "C B-Vitamin B\n")) == {("Vitamin B", "Vitamin E"): 1}


def test_a_nested_layer_is_not_taken_for_predictions(scored):
    result = scored(None, "Uni B-ORG O\nUlm I-ORG B-LOC\nKiel B-LOC O\n\n" * 60)

    assert (result.by_labeler, [one.id for one in result.matrices]) == ([], LAYER_IDS)


def test_each_named_column_is_a_label_set(scored):
    result = scored(LAYERS.replace("B-Task", "O"), LAYERS, tag_column=[2, 3])

    assert [matrix.id for matrix in result.matrices] == ["column 2", "column 3"]
    assert (cells(result, 0), cells(result, 1)) == ({("Task", None): 1}, {("Tool", "Tool"): 1})


def by_label_set(result):
    scores = {matrix.id: matrix.scores for matrix in result.matrices}
    return {id_: (one.correct, one.total) for id_, one in scores.items() if one.total}


@pytest.mark.parametrize(
    ("predictions", "gold", "expected"),
    [
        (LAYERS.replace("B-Task", "O"), LAYERS, {"column 2": (0, 1), "column 3": (1, 1)}),
        (
            LAYERS.replace("\tO\t", "\tNN\tO\t").replace("\tB-Task", "\tVB\tB-Task"),
            LAYERS,
            {"column 2": (1, 1), "column 3": (1, 1)},
        ),
        ("fix O\nwith O\nglue B-Tool\n", LAYERS, {"column 3": (1, 1)}),
        ("fix B-Task\nwith O\nglue O\n", LAYERS, {"column 2": (1, 1)}),
        (LAYERS, "fix B-Task\nwith O\nglue O\n", {"entities": (1, 1)}),
        ("token tool\nfix O\nwith O\nglue O\n", "token\ttask\ttool\n" + LAYERS, {"tool": (0, 1)}),
        ("Tove B-PER O\nOslo B-LOC O\n", "Tove B-PER\nOslo B-LOC\n", {"entities": (0, 2)}),
        (PAIRED, PAIRED, {"entities": (1, 2)}),
        ("B-Task O\nO O\nO O\n", LAYERS, {"column 2": (1, 1), "column 3": (0, 1)}),
    ],
    ids=["both", "pos", "second", "first", "extra", "by-name", "copy", "pairs", "no-words"],
)
def test_every_column_of_tags_that_both_have_is_a_label_set(scored, predictions, gold, expected):
    assert by_label_set(scored(predictions, gold)) == expected


def test_a_column_that_could_be_for_either_layer_asks(scored):
    predictions = "fix O\nwith O\nglue O\n"
    with pytest.raises(InputError, match="which of the label sets") as raised:
        scored(predictions, LAYERS)

    result = scored(predictions, LAYERS, **raised.value.choices[1].options)

    assert cells(result) == {("Tool", None): 1}


def test_a_named_column_that_repeats_the_truth_asks(scored):
    with pytest.raises(InputError, match="Which holds the predictions") as raised:
        scored(PAIRED, PAIRED, tag_column=[2])

    options = raised.value.choices[0].options
    result = scored(PAIRED, PAIRED, filters={"labeler": ["m"]}, tag_column=[2], **options)

    assert cells(result) == {("PER", "PER"): 1, ("LOC", "ORG"): 1}


def test_hipe_s_submissions_have_no_breaks_and_fill_other_columns(scored):
    head = "TOKEN\tNE-COARSE-LIT\tNE-COARSE-METO\tNE-FINE-LIT\tNE-NESTED\tNEL-LIT\tMISC\n"
    gold = laid_out("{word}\t{tag}\t_\t{tag}\tO\t_\tNoSpaceAfter", head + "# a:b = c\n")
    submitted = laid_out("{word}\t{tag}\tO\tO\tO\tNIL\t_", head).replace("\n\n", "\n")

    result = scored(submitted, gold, name="gold.tsv")

    assert by_label_set(result) == {"NE-COARSE-LIT": (4, 4), "NE-FINE-LIT": (0, 4)}
    assert warned(result) == {}


@pytest.mark.parametrize("block_bytes", [100, 1 << 20])
@pytest.mark.parametrize("share_of_breaks", [0, 0.2, 0.7])
def test_sentence_breaks_change_no_span(scored, monkeypatch, block_bytes, share_of_breaks):
    monkeypatch.setattr(source, "BLOCK_BYTES", block_bytes)
    rng = random.Random(0)
    truth, given = (rng.choices(["O", "B-X", "I-X", "I-X", "B-Y", "I-Y"], k=400) for _ in range(2))
    breaks, others = ([rng.random() < one for _ in truth] for one in (0.2, share_of_breaks))

    def file(tags, ends):
        lines = enumerate(zip(tags, ends, strict=True))
        return "".join(f"w{n} {tag}\n" + "\n" * end for n, (tag, end) in lines)

    result = scored(file(given, others), file(truth, breaks))

    assert cells(result) == cells(scored(file(given, breaks), file(truth, breaks)))
    assert warned(result) == {}


def test_a_token_that_is_left_out_and_made_up_for_later_is_refused(scored):
    slipped = GOLD.replace("Byron I-PER\n", "").replace("\n\n", "\n") + "end O\n"

    with pytest.raises(InputError, match="part at line 2 here and line 2 of"):
        scored(slipped)


def test_sentences_in_another_order_join_by_their_words(scored):
    result = scored("\n\n".join(GOLD.strip().split("\n\n")[::-1]))

    assert (cells(result), warned(result)) == (ALL_RIGHT, {})


def test_other_words_throughout_ask(scored):
    other = re.sub(r"(?m)^(?=\S)", "un", GOLD)
    with pytest.raises(InputError, match="other words") as raised:
        scored(other)

    assert cells(scored(other, **raised.value.choices[0].options)) == ALL_RIGHT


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
