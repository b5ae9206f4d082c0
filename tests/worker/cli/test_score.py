import csv
import json
import os
import subprocess
from itertools import chain
from pathlib import Path

import pytest
from openpyxl import load_workbook

from labelscore.analysis import catalog
from labelscore.choices import flag_name
from labelscore.options import GATE_OPTIONS, OPTIONS
from schemas.settings import Settings
from tasks.store.store import Store
from tests.support.analysis import mixed_project, rows_project
from tests.support.jobs import drain
from tests.support.processes import COMMAND
from tests.support.scoring import write
from worker.cli.main import _MODULES


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "project.json", mixed_project())


@pytest.fixture
def send(source_root):
    def handled(**event):
        with Store.open(Settings()) as store:
            store.inbox.accept(json.dumps({"project_id": "p"} | event).encode())
            drain(store, Settings())

    return handled


def test_a_failed_gate_still_prints_the_result_and_only_that(labelscore, project):
    run = labelscore(
        "score", project, "--format", "json", "--intervals", "--labeler", "x", "--labeler", "z",
        "--fail-under", "accuracy=0.7", "--fail-under", "coverage=0.5", status=1,
    )  # fmt: skip

    assert [len(one["intervals"]["f1"]) for one in json.loads(run.stdout)["by_labeler"]] == [2, 2]
    assert "'z' has accuracy" in run.stderr
    assert "No shortfall for 'x'" in run.stderr


def test_json_imports_nothing_that_it_does_not_use(labelscore, project):
    run = labelscore("score", project, "--format", "json", env={"PYTHONPROFILEIMPORTTIME": "1"})

    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {
        "rich",
        "sqlalchemy",
        "fastapi",
        "celery",
        "labelscore.analysis.definition",
        "httpx",
        "multiprocessing",
    }


def test_the_table_of_modules_names_every_command(labelscore):
    listed = labelscore("--help").stdout.partition("Commands:")[2].strip().splitlines()

    assert [line.split()[0] for line in listed] == list(chain.from_iterable(_MODULES.values()))


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.md", b"## Scores"),
        ("a.xlsx", b"PK"),
        ("a.png", b"\x89PNG"),
        ("a.txt", b"Scores: mixed\n"),
    ],
)
def test_the_outputs_ending_chooses_the_format(labelscore, project, tmp_path, name, start):
    assert labelscore("score", project, "--output", name).stdout == ""
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize("command", ["score", "errors"])
def test_an_unknown_ending_is_refused_before_the_source_is_read(labelscore, tmp_path, command):
    refused = labelscore(command, "missing.csv", "--output", "scores.jpg", status=2)

    assert "ending '.jpg'" in refused.stderr
    assert not (tmp_path / "scores.jpg").exists()


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (["--output", "nowhere/a.json"], "its folder does not exist"),
        (["--output", "."], "Cannot write to '.'"),
        (["--output", "project.json"], "would overwrite the input"),
        (["--predictions", "model.json"], "NAME=PATH"),
        (["--source-format", "xml"], "'xml' is not one of 'native'"),
    ],
)
def test_a_mistake_in_a_flag_is_told_plainly(labelscore, project, flags, told):
    assert told in labelscore("score", project, *flags, status=2).stderr


def test_the_output_does_not_overwrite_a_file_in_a_folder_of_labels(labelscore, project):
    before = project.read_bytes()

    run = labelscore("score", project.parent, "--output", project, status=2)

    assert "would overwrite the input" in run.stderr
    assert project.read_bytes() == before


def test_a_closed_pipe_is_silent_and_keeps_the_gates_status(project):
    reader, writer = os.pipe()
    os.close(reader)
    gate = ["--fail-under", "f1=0", "--fail-under", "coverage=0"]

    run = subprocess.run([*COMMAND, "score", project, *gate], stdout=writer, stderr=subprocess.PIPE)

    os.close(writer)
    assert (run.returncode, run.stderr[:11]) == (0, b"Gate passed")


def test_a_full_disk_is_told_plainly(project):
    with Path("/dev/full").open("wb") as full:
        run = subprocess.run([*COMMAND, "score", project], stdout=full, stderr=subprocess.PIPE)

    assert (run.returncode, run.stderr[:38]) == (2, b"Error: Cannot write to standard output")


def test_a_terminal_that_is_not_utf8_gets_a_report(labelscore, tmp_path):
    write(tmp_path / "p.json", rows_project(["café"], model=["café"]))

    run = labelscore("score", "p.json", env={"PYTHONIOENCODING": "ascii"})

    assert ["caf?", "1#"] in [line.split() for line in run.stdout.splitlines()]


def test_show_says_why_there_is_no_result_yet(labelscore, send):
    send(type="agent.finished", labeler="model")

    run = labelscore("show", "p", "--format", "json", status=1)

    assert run.stdout == ""
    assert "completed" in run.stderr


def test_show_and_runs_give_each_stored_run_and_what_changed(labelscore, send, source_root):
    for answers in ("AA", "AB"):
        write(source_root / "p.json", rows_project("AB", model=answers))
        send(type="project.completed", source="p.json")

    latest, first = labelscore.json("runs", "p")

    assert (latest["changes"]["since"]["id"], first["changes"]) == (first["id"], None)
    assert "model: F1 33.3% to 100.0%" in labelscore("runs", "p", "--limit", "1").stdout
    assert labelscore.json("show", "p", "--run", first["id"])["scores"]["accuracy"] == 0.5


def test_errors_of_a_stored_project_are_those_of_its_source_after_it_is_gone(
    labelscore, send, project
):
    from_source = labelscore.json("errors", project, "--offset", "7")
    send(type="project.completed", source=project.name)
    project.unlink()

    assert labelscore.json("errors", "p", "--offset", "7") == from_source
    assert len(from_source["items"]) == 20
    assert "is for a source" in labelscore("errors", "p", "--trim", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["compare", "project.json", "z", "x"], "x is better than z"),
        (["errors", "project.json"], "Span errors by kind"),
        (["errors", "project.json", "--truth", "", "--label-set", "ner"], "reviewer: no span"),
        (["suspects", "project.json"], "2 of 3 labelers"),
    ],
)
def test_the_findings_are_printed_for_people(labelscore, project, arguments, told):
    assert told in labelscore(*arguments).stdout


def test_a_file_of_errors_holds_them_all(labelscore, project):
    table = project.with_suffix(".csv")

    labelscore("errors", project, "-o", table)

    rows = list(csv.DictReader(table.open(encoding="utf-8-sig")))
    assert len(rows) == labelscore.json("errors", project)["total"] > 20


@pytest.mark.parametrize(("ending", "start"), [("md", "## "), ("xlsx", "PK"), ("html", "<!doc")])
def test_an_analysis_comes_in_every_format(labelscore, project, ending, start):
    path = project.with_suffix(f".{ending}")

    labelscore("compare", project, "x", "z", "-o", path)

    assert path.read_bytes().startswith(start.encode())


def test_the_help_has_every_option_under_its_heading_without_loading_the_library(labelscore):
    run = labelscore("notify", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    sections = {text.split(":")[0]: text for text in run.stdout.split("\n\n")}

    for name, option in OPTIONS.items():
        # The gate's flags belong with the report.
        assert flag_name(name) in (run.stdout if name in GATE_OPTIONS else sections[option.group])
    assert "--labeler " in sections["Filters"]
    assert "labelscore.models" not in run.stderr


@pytest.mark.parametrize("typed", [("compare", "x"), ("feedback",)])
def test_a_missing_labeler_is_not_taken_for_a_missing_source(labelscore, project, typed):
    run = labelscore(typed[0], project, *typed[1:], status=2)

    assert "An argument is missing. Give SOURCE " in run.stderr


def test_the_help_lists_every_analysis_without_loading_any(labelscore):
    run = labelscore("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})

    assert all(f"  {name} " in run.stdout for name in catalog.names())
    assert "pydantic" not in run.stderr


@pytest.mark.parametrize(
    ("command", "table"),
    [(["errors"], "errors"), (["feedback", "m"], "errors"), (["suspects"], "suspects")],
)
def test_a_file_that_has_only_some_of_the_items_says_so(labelscore, tmp_path, command, table):
    source = write(tmp_path / "p.json", rows_project("AAAAB", m="BBBBB", n="BBBBB"))
    asked = [command[0], source, *command[1:]]
    total = 8 if command == ["errors"] else 4
    cut = f"The table '{table}' is cut: it has 3 of {total} items."

    as_csv = labelscore(*asked, "--limit", 3, "--format", "csv")
    as_xlsx = labelscore(*asked, "--limit", 3, "-o", tmp_path / "cut.xlsx")
    whole = labelscore(*asked, "--format", "csv")

    assert cut in as_csv.stderr
    assert cut in as_xlsx.stderr
    assert load_workbook(tmp_path / "cut.xlsx")["Summary"]["A2"].value == cut
    assert (len(whole.stdout.splitlines()), "is cut" in whole.stderr) == (1 + total, False)
