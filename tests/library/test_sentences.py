import pickle

import pytest

import labelscore
from labelscore.errors import InputError, quote
from labelscore.sentences import Sentence, in_python


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "Give --id-column, --join text or --no-trim.",
            "Give id_column=, join='text' or trim=False.",
        ),
        ("--strict asks. Use --majority", "strict=True asks. Use majority=True"),
        ("Add --min-confidence 0.93.", "Add min_confidence=0.93."),
        ("Add --id-offset -1. --id-offset is added", "Add id_offset=-1. id_offset= is added"),
        ("Give --map FROM=TO or --truth FILE.", "Give map= or truth=."),
        ("With --predictions JSON is read.", "With predictions= JSON is read."),
        (
            "The labelers' vote isn't --truth's (--labeler).",
            "The labelers' vote isn't --truth's (labeler=).",
        ),
        ("Give another --port, or `labelscore score --trim`.", None),
        ("a--trim, --trim.csv and --trim/x are names.", None),
    ],
)
def test_python_names_keywords(message, expected):
    assert Sentence(message) == message
    assert in_python(Sentence(message)) == (expected or message)


@pytest.mark.parametrize(
    "text",
    [
        "--trim",
        "it's --trim ",
        "' --trim \" --trim \\",
        "a --trim " * 50,
        "it's --trim " * 50,
        *("x" * length + "\n --trim " for length in range(72, 78)),
        ["a", "b --trim " * 8, "c --trim "],
    ],
)
def test_a_users_text_that_looks_like_a_flag_stays_text(text):
    found = f"Found {quote(text)} and {quote(text)}, which isn't right."

    assert in_python(Sentence(f"{found} Give --trim.")) == f"{found} Give trim=True."


def test_options_that_are_given_as_data_keep_their_values_whole():
    sentence = Sentence("To undo: ", {"score_column": ["a b", "--trim"], "trim": False})

    assert sentence == "To undo: --score-column 'a b' --score-column --trim --no-trim"
    for same in (sentence, Sentence(sentence), pickle.loads(pickle.dumps(sentence))):
        assert in_python(same) == "To undo: score_column=['a b', '--trim'], trim=False"


def test_an_error_names_keywords_in_python_and_flags_in_the_command():
    with pytest.raises(InputError) as raised:
        labelscore.score_answers(["a"], {"--model": ["a"]}, model="--model", person="--model")

    assert "'--model' is named by both model= and person=." in str(raised.value)
    assert "'--model' is named by both --model and --person." in raised.value.with_flags()
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_reports_in_python_name_keywords_and_keep_names_that_look_like_flags():
    truth = ["--trim", "--join"] * 20
    answers = {"--model": truth, "--person": truth[::-1], "--map": ["--trim"] * 40}
    evaluation = labelscore.score_answers(
        truth, answers, meta={"--by": truth}, model="--model", ignore_class="--blank"
    )
    reports = [evaluation, evaluation.compare("--model", "--map"), evaluation.feedback("--map")]
    reports += [evaluation.analyse(name) for name in ("agreement", "alt-test", "ranking", "errors")]

    shown = "".join(f"{one}{one._repr_html_()}" for one in reports)

    assert "map= or ignore_class= names classes" in evaluation.warnings[0].message
    assert "--map or --ignore-class names classes" in evaluation.to_dict()["warnings"][0]["message"]
    assert "map= or ignore_class= names classes" in str(evaluation)
    assert "--model is better than --map" in shown
    assert [text for text in ("trim=", "join=", "by=", "blank=", "--ignore") if text in shown] == []
