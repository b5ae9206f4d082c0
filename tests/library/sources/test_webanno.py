import json
import shutil
from pathlib import Path

import pytest

from labelscore.errors import InputError
from labelscore.labels.warnings import Warnings
from labelscore.sources.webanno.tsv import parse_tsv
from tests.support.scoring import cells, decided, score, warned, write

ENTITY = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value"
POS = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue"
SPAN = "#T_SP=webanno.custom.Span|label"


def tsv(layers, text, *rows):
    """One sentence. A row has its cells with spaces between, and the words are the tokens."""
    lines, start = [], 0
    for number, (word, row) in enumerate(zip(text.split(), rows, strict=True), 1):
        end = start + len(word.encode("utf-16-le")) // 2
        lines.append("\t".join([f"1-{number}", f"{start}-{end}", word, *row.split(), ""]))
        start = end + 1
    return "\n".join(["#FORMAT=WebAnno TSV 3.3", *layers, "", "", f"#Text={text}", *lines, ""])


def marked(content):
    file = parse_tsv(content, Warnings())
    return {
        feature.id: [(file.text[start:end], label) for start, end, label in spans]
        for feature, spans in file.spans.items()
    }


TEXT = "Ada Lovelace left Oslo"
TRUTH = tsv([ENTITY], TEXT, "*[1] PER[1]", "*[1] PER[1]", "_ _", "* LOC")
GUESS = tsv([ENTITY], TEXT, "*[4] PER[4]", "*[4] PER[4]", "_ _", "* ORG")
BLANK = tsv([], TEXT, "", "", "", "")
EXPECTED = {("PER", "PER"): 1, ("LOC", "ORG"): 1}


def files(path, contents):
    for name, content in contents.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        write(path / name, content)
    return path


def exported(path, **more):
    contents = {
        "exportedproject.json": {},
        "source/report.txt": TEXT,
        "annotation/report.txt/INITIAL_CAS.tsv": BLANK,
        "annotation/report.txt/ben@example.org.tsv": GUESS,
        "annotation_ser/report.txt/ben@example.org.ser": b"\xac\xed\0\5",
        "curation/report.txt/CURATION_USER.tsv": TRUTH,
    }
    return files(path / "project", contents | more)


def test_stacked_and_multi_token_annotations():
    content = tsv([SPAN], "New York Times Oslo Rome", "A[1]|B[2]", "A[1]|B[2]", "B[2]", "C", "C")

    assert marked(content)["Span.label"] == [
        ("New York", "A"),
        ("New York Times", "B"),
        ("Oslo", "C"),
        ("Rome", "C"),
    ]


def test_an_id_that_a_script_uses_again_starts_another_span():
    content = tsv([SPAN], "New York and Rome", "A[1]", "A[1]", "_", "A[1]")

    assert marked(content)["Span.label"] == [("New York", "A"), ("Rome", "A")]


def test_offsets_count_utf_16_units_in_every_sentence():
    second = "\n#Sentence.id=s2\n#Text=😊 Ben\n2-1\t11-13\t😊\t_\t\n2-2\t14-17\tBen\tPER\t\n"
    content = tsv([SPAN], "😊 😊 Ada", "_", "FACE", "PER") + second

    assert marked(content)["Span.label"] == [("😊", "FACE"), ("Ada", "PER"), ("Ben", "PER")]
    assert parse_tsv(content, Warnings()).text == "😊 😊 Ada\n 😊 Ben"


def test_text_after_a_sentence_s_last_token_does_not_shift_the_next_sentence():
    first = tsv([SPAN], "Hi", "_").replace("=Hi", "=Hi there")

    assert parse_tsv(first + "\n#Text=Ben\n2-1\t3-6\tBen\tPER\n", Warnings()).text == "Hi\nBen"


def test_sub_tokens_start_and_end_spans():
    rows = [
        "1-1\t0-7\tunhappy\t_",
        "1-1.1\t0-2\tun\tNEG",
        "1-1.2\t2-7\thappy\tMOOD[1]",
        "1-2\t8-12\tdays\t_",
        "1-2.1\t8-11\tday\tMOOD[1]",
        "1-2.2\t12-12\t\tGAP",
    ]
    content = "\n".join(["#FORMAT=WebAnno TSV 3.3", SPAN, "", "", "#Text=unhappy days", *rows])

    assert marked(content)["Span.label"] == [("un", "NEG"), ("happy day", "MOOD")]


def test_escapes_in_values_and_texts():
    rows = [
        "1-1\t0-3\ta\\b\tWORK\\_OF\\|ART\\[1\\]",
        "1-2\t4-5\tc\t\\*|\\_|a\\->b\\\\",
        "1-3\t7-8\td\t*",
    ]
    text = ["#Text=a\\\\b\\tc\\r", "#Text=d"]
    content = "\r\n".join(["#FORMAT=WebAnno TSV 3.2", SPAN, "", "", *text, *rows])

    assert marked(content)["Span.label"] == [
        ("a\\b", "WORK_OF|ART[1]"),
        ("c", "*"),
        ("c", "_"),
        ("c", "a->b\\"),
        ("d", "(no value)"),
    ]


def test_links_chains_and_relations_are_no_spans():
    layers = [
        "#T_SP=webanno.custom.Event|ROLE_webanno.custom.Event:who_webanno.custom.Link|a.Who|kind",
        "#T_SP=webanno.custom.Who|",
        "#T_CH=webanno.custom.Chain|referenceType|referenceRelation",
        "#T_RL=webanno.custom.Tie|label|BT_webanno.custom.Who",
    ]
    content = tsv(layers, "Ada left", "_ _ _ * pr[1] *->1-1 knows 1-1", "agent 1-1 GO _ _ _ _ _")

    assert marked(content) == {"Event.kind": [("left", "GO")], "Who": [("Ada", "(no value)")]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TRUTH.replace("18-22", "17-21"), "line 9 puts 'Oslo' at 17-21, but .* has ' Osl'"),
        (BLANK.replace("=Ada", "=Adelaide"), "line 8 puts 'Oslo' at 18-22"),
        (TRUTH[:-5], "line 9 is .* 2 columns"),
        (TRUTH.replace("3.3", "2"), "does not start with #FORMAT=WebAnno TSV 3"),
        (BLANK, "no annotation on a span layer"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        score(write(tmp_path / "a.tsv", content))


def test_two_files_join_whatever_their_names(tmp_path):
    ada, ben = write(tmp_path / "ada.tsv", TRUTH), write(tmp_path / "ben.tsv", GUESS)

    for result in score(ada, {"ben": ben}, strict=True), score(ben, truth=str(ada)):
        assert (cells(result), warned(result), decided(result)) == (EXPECTED, {}, {})


def test_a_file_about_another_text_does_not_join(tmp_path):
    other = tsv([ENTITY], "Quite different words", "* PER", "_ _", "_ _")

    with pytest.raises(InputError, match="another text"):
        score(write(tmp_path / "a.tsv", TRUTH), {"b": write(tmp_path / "b.tsv", other)})


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_project_is_scored_against_its_curation(tmp_path, is_zipped):
    path = exported(tmp_path)

    result = score(Path(shutil.make_archive(path, "zip", path)) if is_zipped else path)

    assert (cells(result), warned(result)) == (EXPECTED, {})
    assert [one.id for one in result.by_labeler] == ["ben@example.org"]
    assert [one.id for one in result.by_document] == ["report"]


def test_a_named_reviewer_takes_the_place_of_the_curation(tmp_path):
    result = score(exported(tmp_path, **{"annotation/report.txt/ada.tsv": TRUTH}), reviewer="ada")

    assert ([one.id for one in result.by_labeler], cells(result)) == (["ben@example.org"], EXPECTED)


def test_unfinished_work_is_warned_of(tmp_path):
    states = {
        "source_documents": [{"name": "report.txt", "state": "CURATION_FINISHED"}],
        "annotation_documents": [
            {"name": "report.txt", "user": "ben@example.org", "state": "IN_PROGRESS"},
            {"name": "report.txt", "user": "cy", "state": "NEW"},
        ],
    }

    result = score(exported(tmp_path, **{"exportedproject.json": json.dumps(states)}))

    assert warned(result) == {"unfinished_documents": 1}


def test_a_project_in_another_format_is_told_how_to_export(tmp_path):
    path = files(tmp_path, {"exportedproject.json": {}, "annotation/a.txt/ben.zip": b"PK"})

    with pytest.raises(InputError, match="export with the format WebAnno TSV"):
        score(path)


@pytest.mark.parametrize("pattern", ["{who}/{what}.tsv", "{what}/{who}.tsv"])
def test_folders_may_be_annotators_or_documents(tmp_path, pattern):
    contents = {
        pattern.format(who=who, what=what): content.replace("left", what)
        for who, content in [("ada", TRUTH), ("ben", GUESS)]
        for what in ("left", "fled")
    }

    result = score(files(tmp_path, contents), reviewer="ada")

    assert cells(result) == dict.fromkeys(EXPECTED, 2)
    assert [one.id for one in result.by_document] == ["fled", "left"]


def test_parts_of_speech_and_remarks_are_left_out_unless_named(tmp_path):
    layers = [POS, "#T_SP=webanno.custom.Mood|Comment|Negated|Polarity|Topic"]
    content = tsv(layers, "Bad food", "JJ why false neg food", "NN _ _ _ _")
    path = files(tmp_path, {"gold.tsv": content, "ben.tsv": content})

    result = score(path)

    assert [one.id for one in result.matrices] == ["Mood.Polarity", "Mood.Topic"]
    assert len(score(path, **decided(result)["scored_features"].undo).matrices) == 5
    assert cells(score(path, tag_column=["pos.posvalue"])) == {("JJ", "JJ"): 1, ("NN", "NN"): 1}


@pytest.mark.parametrize("is_apart", [False, True])
def test_a_layer_that_an_annotator_never_used_is_missed(tmp_path, is_apart):
    truth = tsv([ENTITY, SPAN], "Ada left", "* PER _", "_ _ GO")
    files(tmp_path, {"gold.tsv": truth, "ben.tsv": tsv([ENTITY], "Ada left", "* PER", "_ _")})

    given = (tmp_path / "gold.tsv", {"ben": tmp_path / "ben.tsv"}) if is_apart else (tmp_path,)
    result = score(*given)

    assert (cells(result, 0), cells(result, 1)) == ({("PER", "PER"): 1}, {("GO", None): 1})


def test_spans_of_another_format_are_scored_against_the_curation(tmp_path):
    spans = [{"id": "report", "spans": [[18, 22, "LOC"]]}]

    result = score(exported(tmp_path), {"m": write(tmp_path / "m.json", spans)}, {"labeler": ["m"]})

    assert cells(result) == {("LOC", "LOC"): 1, ("PER", None): 1}
