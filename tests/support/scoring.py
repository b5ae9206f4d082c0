"""Scoring small projects in the test's own process."""

import json
from pathlib import Path

from labelscore.local import evaluate
from labelscore.models.options import Options
from labelscore.models.results import Filters

CASES = Path(__file__).parent.parent / "cases"


def write(path, content, encoding="utf-8"):
    """Text or bytes as they are; anything else as JSON."""
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return path


def as_lines(project):
    header = {key: value for key, value in project.items() if key != "documents"}
    return "".join(json.dumps(line) + "\n" for line in [header, *project["documents"]])


def score(path, predictions=None, filters=None, by=(), **options):
    paths = {name: str(file) for name, file in (predictions or {}).items()}
    with evaluate(str(path), paths, Options(**options)) as scored_run:
        return scored_run.result(Filters(**filters or {}), by=by)


def cells(result, matrix=0):
    return {(cell.truth, cell.predicted): cell.count for cell in result.matrices[matrix].cells}


def warned(result):
    return {warning.code: warning.count for warning in result.warnings}


def warning(result, code):
    [found] = [one for one in result.warnings if one.code == code]
    return found


def decided(result):
    """The points of the reading by code, but for the notes on the layout."""
    return {point.code: point for point in result.reading if point.code != "layout"}


def team_project(truth, labelers, **question):
    """One question and one document, with each labeler's answers. `truth` may be None."""
    document = {
        "id": "d1",
        "reviewer": truth and {"answers": {"q": truth}},
        "labelers": {name: {"answers": {"q": answers}} for name, answers in labelers.items()},
    }
    return {"questions": [{"id": "q", "type": "dropdown", **question}], "documents": [document]}


def row_project(truth, answers, **question):
    """One question, one document and one labeler, "model"."""
    return team_project(truth, {"model": answers}, **question)


def span_project(truth, spans, classes=("A", "B", "C"), **document):
    """One label set, one document and one labeler, "model"."""
    versions = {
        "reviewer": {"spans": {"ner": truth}},
        "labelers": {"model": {"spans": {"ner": spans}}},
    }
    return {
        "label_sets": [{"id": "ner", "classes": list(classes)}],
        "documents": [{"id": "d1", **document, **versions}],
    }
