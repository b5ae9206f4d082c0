"""The tutorial, the Python page, the notebook and the how-to, run as they are printed."""

import re
import shlex
from collections import Counter
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from tests.support.page import csv_rows
from worker.demo import files

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), flags=re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.strip()]


def without_figures(text):
    """Figures may move with scikit-learn's version, and the page wraps its lines."""
    return re.sub(r"\d+\.\d+", "N", " ".join(text.split()))


def test_the_tutorial_shows_what_it_says(labelscore, tmp_path):
    # The last command starts the service, which has tests of its own.
    *steps, _ = commands("tutorial.md")
    printed = [" ".join(labelscore(*command).stdout.split()) for command in steps]

    assert re.search(r"'model' is clearly worse where 'lang' is 'de'", printed[1])
    assert any("Accept at" in text for text in printed)
    assert any(re.search(r"estimated accuracy .* on all 2,000 items", text) for text in printed)
    origins = Counter(row["origin"] for row in csv_rows((tmp_path / "labels.csv").read_bytes()))
    assert origins == {"reviewer": 200, "consensus": 1800}


def test_the_python_page_runs(tmp_path, monkeypatch):
    files.save(tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    for name in ("ann", "bo", "cy"):
        (tmp_path / f"{name}.csv").write_text("id,label\n1,yes\n2,no\n")
    names = {}

    for block in blocks("python.md", "python"):
        # This one needs transformers and spaCy, whose outputs have tests of their own.
        if "nlp.pipe" not in block:
            exec(block, names)

    assert names["errors"].total == 1


def test_the_page_on_reports_writes_its_files(tmp_path, monkeypatch):
    files.save(tmp_path / "demo")
    monkeypatch.chdir(tmp_path)

    exec(*blocks("reports.md", "python"), {})

    assert {"scores.xlsx", "calibration.svg", "matrix.pdf"} < {p.name for p in tmp_path.iterdir()}


def test_the_how_to_leads_from_the_notebook_to_a_gate(labelscore, tmp_path):
    notebook = nbformat.read(DOCS / "examples/digits.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    gate, deployed, completion, v1, v2, v3, accept = commands("model-to-gate.md")

    shown = str([cell.get("outputs") for cell in notebook.cells])
    assert all(
        part in shown for part in ("Confusion matrix of", "candidate is better", "Accept at")
    )
    assert "Gate passed" in labelscore(*gate).stderr
    assert "Gate passed" in labelscore(*deployed).stderr

    swapped = {"candidate": "released", "released": "candidate"}
    labelscore(*(swapped.get(word, word) for word in gate), status=1)
    assert (tmp_path / "summary.md").read_text().split("\n\n")[1] == "**What got worse**"

    labelscore.start("up", "--no-web", "--concurrency", 1).wait_for_output("labelscore is ready")
    labelscore(*completion)
    assert "Gate passed" in labelscore(*v1).stderr
    assert "'model' is worse than 'model@v1'" in labelscore(*v2, status=1).stderr
    [printed] = blocks("model-to-gate.md", "text")
    assert without_figures(printed) in without_figures(labelscore(*v3, status=1).stderr)
    assert "Gate passed" in labelscore(*accept).stderr
    assert "worse than 'model@v3" in labelscore(*v2, status=1).stderr
