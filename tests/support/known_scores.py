"""Projects whose scores are known from how they are made, and the events about them."""

import json

import polars as pl

_QUESTIONS = [{"id": "tone", "type": "single_choice", "options": ["calm", "angry"]}]


def write_project(path, wrong, rows=10, documents=1):
    """Each labeler gets `wrong[labeler]` rows of each document wrong. Gives the expected tally."""
    lines = [{"id": path.stem, "questions": _QUESTIONS}]
    for number in range(documents):
        versions = {labeler: _answers(rows, count) for labeler, count in wrong.items()}
        lines.append({"id": f"d{number}", "reviewer": _answers(rows, 0), "labelers": versions})
    _write(path, lines)
    return {labeler: _tally(rows, count, documents) for labeler, count in wrong.items()}


def write_table(path, wrong, rows):
    """As `write_project`, as a wide CSV, Parquet or JSON Lines table of one document."""
    columns = {"id": range(rows), "reviewer": _answers(rows, 0)["answers"]["tone"]}
    columns |= {name: _answers(rows, count)["answers"]["tone"] for name, count in wrong.items()}
    table = pl.DataFrame(columns)
    if path.suffix == ".parquet":
        table.write_parquet(path, row_group_size=100)
    else:
        (table.write_csv if path.suffix == ".csv" else table.write_ndjson)(path)
    return {labeler: _tally(rows, count, 1) for labeler, count in wrong.items()}


def write_predictions(path, labeler, wrong, rows=10, documents=1):
    _write(path, [{"id": f"d{number}", **_answers(rows, wrong)} for number in range(documents)])
    return {labeler: _tally(rows, wrong, documents)}


def tally(result):
    """Each labeler's (total, correct), from a result as JSON."""
    return {
        labeler["id"]: (labeler["scores"]["total"], labeler["scores"]["correct"])
        for labeler in result["by_labeler"]
    }


def completed(project, source=None, **more):
    source = source or f"{project}.jsonl"
    return {"type": "project.completed", "project_id": project, "source": source, **more}


def finished(project, labeler, predictions, **more):
    fields = {"project_id": project, "labeler": labeler, "predictions": predictions}
    return {"type": "agent.finished", **fields, **more}


def push(redis, *events):
    bodies = [event if isinstance(event, bytes) else json.dumps(event) for event in events]
    redis.lpush("labelscore:events", *bodies)


def announcements(redis):
    return [json.loads(fields[b"event"]) for _, fields in redis.xrange("labelscore:results")]


def _answers(rows, wrong):
    return {"answers": {"tone": ["angry"] * wrong + ["calm"] * (rows - wrong)}}


def _tally(rows, wrong, documents):
    return rows * documents, (rows - wrong) * documents


def _write(path, lines):
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
