import shutil
from pathlib import Path

import pytest

import labelscore
from labelscore.errors import InputError
from tests.support.scoring import cells, decided, score, warned, write

TEXT = "Ada met Ben in Oslo.\nBen left Oslo for Rome.\n"
TRUTH = "T1\tPER 0 3\tAda\nT2\tLOC 15 19\tOslo\nT3\tLOC 30 34\tOslo\n"
GUESS = "T7\tLOC 30 34\tOslo\nT8\tORG 15 19\tOslo\n"
EXPECTED = {("LOC", "LOC"): 1, ("LOC", "ORG"): 1, ("PER", None): 1}


def folder(path, annotations, text=TEXT, name="report"):
    path.mkdir(parents=True, exist_ok=True)
    write(path / f"{name}.ann", annotations)
    if text is not None:
        write(path / f"{name}.txt", text)
    return path


def project(path, truth=TRUTH, guess=GUESS, text=TEXT):
    folder(path / "project" / "ada", truth, text)
    folder(path / "project" / "ben", guess, text)
    write(path / "project" / "annotation.conf", "[entities]\nPER\n")
    return path / "project"


def zipped(path):
    return Path(shutil.make_archive(path, "zip", path.parent, path.name))


@pytest.mark.parametrize("pack", [Path, zipped])
def test_each_folder_is_an_annotator(tmp_path, pack):
    result = score(pack(project(tmp_path)), reviewer="Ada")

    assert [one.id for one in result.by_labeler] == ["ben"]
    assert (cells(result), warned(result), result.reading) == (EXPECTED, {}, [])


def test_it_asks_who_the_reviewer_is(tmp_path):
    with pytest.raises(InputError) as raised:
        score(project(tmp_path))

    assert [choice.options for choice in raised.value.choices] == [
        {"reviewer": "ada"},
        {"reviewer": "ben"},
        {"majority": True},
    ]


def test_strict_asks_before_a_folder_is_taken_for_the_truth_by_its_name(tmp_path):
    path = project(tmp_path)
    (path / "ada").rename(path / "gold")

    with pytest.raises(InputError) as raised:
        score(path, strict=True)

    assert [choice.options for choice in raised.value.choices] == [{"reviewer": "gold"}]
    assert cells(score(path, strict=True, reviewer="gold")) == EXPECTED
    (path / "gold").rename(path / "reviewer")
    assert cells(score(path, strict=True)) == EXPECTED


def test_a_folder_named_gold_is_the_ground_truth(tmp_path):
    path = project(tmp_path)
    (path / "ada").rename(path / "gold")

    assert cells(score(path)) == EXPECTED


def test_agreement_needs_no_reviewer(tmp_path):
    [label_set] = labelscore.score(project(tmp_path), agreement=True).agreement().label_sets

    assert [pair.f1 for pair in label_set.pairs] == [0.4]


@pytest.mark.parametrize("pack", [Path, zipped, lambda path: path / "report.ann"])
def test_one_annotator_s_files_are_a_source_predictions_or_the_truth(tmp_path, pack):
    ada, ben = (pack(project(tmp_path) / name) for name in ("ada", "ben"))

    assert cells(score(ada, {"ben": ben})) == EXPECTED
    assert cells(score(ben, truth=str(ada))) == EXPECTED


def test_two_folders_can_be_given_as_the_source(tmp_path):
    path = project(tmp_path)

    assert cells(labelscore.score([path / "ben", path / "ada"], reviewer="ada").result) == EXPECTED


def test_a_missing_file_was_not_given_and_an_empty_one_is_blank(tmp_path):
    path = project(tmp_path, guess="")
    folder(path / "ada", TRUTH, name="other")
    write(path / "ben" / "other.txt", TEXT)

    result = score(path, reviewer="ada")

    assert cells(result) == {("LOC", None): 2, ("PER", None): 1}
    assert result.by_labeler[0].coverage == 0.5


def test_folders_with_other_documents_are_parts_of_one_collection(tmp_path):
    folder(tmp_path / "gold" / "train", TRUTH, name="one")
    folder(tmp_path / "gold" / "test", TRUTH, name="two")

    result = score(tmp_path / "gold", {"m": folder(tmp_path / "m", GUESS, name="two")})

    assert cells(result) == EXPECTED


def test_relations_events_attributes_and_notes_are_no_spans(tmp_path):
    others = (
        "R1\tIn Arg1:T7 Arg2:T8\t\nA1\tNegated T7\nM1\tLevel T7 2\nE1\tLOC:T7 Who:T8\n"
        "N1\tReference T7 Wiki:12\tOslo\n#1\tAnnotatorNotes T7\tT9\tPER 0 3\tAda\n*\tSame T7 T8\n"
    )

    result = score(project(tmp_path, guess=GUESS + others), reviewer="ada")

    assert cells(result) == EXPECTED
    assert "'relations'" in decided(result)["unscored_annotations"].message


@pytest.mark.parametrize(
    ("guess", "correct", "total"),
    [
        ("T1\tPER 0 3;8 11\tAda Ben\n", 1, 1),
        ("T1\tPER 0 11\tAda met Ben\n", 0, 1),
        ("T1\tPER 0 3\tAda\nT2\tPER 8 11\tBen\n", 0, 3),
    ],
)
def test_a_discontinuous_span_counts_once_and_matches_only_its_like(
    tmp_path, guess, correct, total
):
    result = score(project(tmp_path, "T1\tPER 0 3;8 11\tAda Ben\n", guess), reviewer="ada")

    assert (result.scores.correct, result.scores.total) == (correct, total)


def test_a_discontinuous_guess_is_not_cleaned_into_the_plain_class(tmp_path):
    path = project(tmp_path, "T1\tPER 0 11\tAda met Ben\n", "T1\tPER 0 3;8 11\tAda Ben\n")

    assert score(path, reviewer="ada").scores.correct == 0
    assert score(path, reviewer="ada", map={"PER (discontinuous)": "PER"}).scores.correct == 1


def test_a_span_that_is_divided_at_a_line_break_is_continuous(tmp_path):
    path = project(tmp_path, "T1\tX 15 20;21 24\tOslo. Ben\n", "T1\tX 15 24\tOslo.\nBen\n")

    assert cells(score(path, reviewer="ada")) == {("X", "X"): 1}


@pytest.mark.parametrize("text", [TEXT, TEXT.replace("\n", "\r\n"), None])
@pytest.mark.parametrize("is_apart", [False, True])
def test_line_endings_change_nothing(tmp_path, text, is_apart):
    windows = TRUTH.replace("30 34", "31 35").replace("\n", "\r\n")
    ada = folder(tmp_path / "ada", windows, TEXT.replace("\n", "\r\n"))
    ben = folder(tmp_path / "ben", GUESS, text)

    result = score(ada, {"ben": ben}) if is_apart else score(tmp_path, reviewer="ada")

    assert (cells(result), warned(result)) == (EXPECTED, {})


def test_a_copy_with_windows_line_endings_is_carried_onto_the_reviewer_s_text(tmp_path):
    text = "a\n" * 9
    folder(tmp_path / "ada", "T1\tX 12 13\ta\n", text)
    folder(tmp_path / "ben", "T1\tX 18 19\ta\n", text.replace("\n", "\r\n"))

    assert cells(score(tmp_path, reviewer="ada")) == {("X", "X"): 1}


def test_offsets_that_ignore_carriage_returns_are_recounted_though_they_hit_the_word(tmp_path):
    text = "a\r\n" * 9
    folder(tmp_path / "ada", "T1\tX 9 10\ta\nT2\tX 12 13\ta\n", text)
    folder(tmp_path / "ben", "T1\tX 6 7\ta\nT2\tX 8 9\ta\n", text)

    assert cells(score(tmp_path, reviewer="ada")) == {("X", "X"): 2}


def test_other_texts_under_one_name_are_refused(tmp_path):
    path = project(tmp_path)
    folder(path / "ben", "", "Nothing like the other report at all")

    with pytest.raises(InputError, match="different texts for the document 'report'"):
        score(path, reviewer="ada")


@pytest.mark.parametrize(
    ("line", "message"),
    [("T1 PER 0 3 Ada", "is no annotation"), ("T1\tPER 3 0\tAda", "has a span that ends before")],
)
def test_a_broken_line_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=f"'ben/report.ann': line 3 {message}"):
        score(project(tmp_path, guess=GUESS + line), reviewer="ada")
