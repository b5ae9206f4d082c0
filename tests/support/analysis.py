"""Generated projects with a known way of going wrong, for tests of the analyses."""

import copy
import random

from labelscore.analysis import catalog
from labelscore.models.results import Filters

CLASSES = ["A", "B", "C"]
RATING = {"type": "rating"}
SEVERAL = {"multiple": True}


def analyse(name, scored_run, filters=None, **asked):
    """What an analysis of the catalog finds, and its report."""
    analysis = catalog.load(name)
    found = analysis.run(scored_run, filters or Filters(), analysis.parse(asked))
    return found, analysis.report(found)


def rows_project(truth, per_document=10**9, question=None, row_meta=None, **labelers):
    """One question, "q", with the fields in `question`. Other keywords are labelers' answers."""

    def version(answers, first):
        return {"answers": {"q": list(answers[first : first + per_document])}}

    return {
        "id": "rows",
        "questions": [{"id": "q", "type": "dropdown"} | (question or {})],
        "documents": [
            {
                "id": f"d{first // per_document}",
                "row_meta": {
                    name: list(values[first : first + per_document])
                    for name, values in (row_meta or {}).items()
                },
                "reviewer": version(truth, first),
                "labelers": {name: version(given, first) for name, given in labelers.items()},
            }
            for first in range(0, len(truth), per_document)
        ],
    }


def spans_project(documents, text=None):
    """One label set, "ner". Each document maps "reviewer" and the labelers to their spans."""
    return {
        "id": "spans",
        "label_sets": [{"id": "ner", "classes": CLASSES}],
        "documents": [
            {
                "id": f"d{number}",
                "text": text,
                "reviewer": {"spans": {"ner": spans["reviewer"]}},
                "labelers": {
                    name: {"spans": {"ner": own}}
                    for name, own in spans.items()
                    if name != "reviewer"
                },
            }
            for number, spans in enumerate(documents)
        ],
    }


def noisy_answers(rng, truth, error):
    return [rng.choice([*CLASSES, None]) if rng.random() < error else one for one in truth]


def noisy_spans(rng, truth, error):
    """Each stays within its own ten characters, so it can meet only the span that it came from."""
    spans = []
    for start, end, class_ in truth:
        if rng.random() > error / 2:
            end += rng.random() < error
            spans.append([start, end, rng.choice(CLASSES) if rng.random() < error else class_])
        if rng.random() < error / 2:
            spans.append([start + 7, start + 9, rng.choice(CLASSES)])
    return spans


def mixed_project(seed=0, documents=30):
    """Two questions and a label set. Labelers x, y and z each miss some documents."""
    rng = random.Random(seed)
    made = []
    for number in range(documents):
        answers = {key: rng.choices([*CLASSES, None], k=4) for key in ("q", "r")}
        spans = [[10 * at, 10 * at + 4, rng.choice(CLASSES)] for at in range(rng.randrange(5))]
        labelers = {
            name: {
                "answers": {key: noisy_answers(rng, own, error) for key, own in answers.items()},
                "spans": {"ner": noisy_spans(rng, spans, error)},
            }
            for name, error in {"x": 0.2, "y": 0.5, "z": 0.6}.items()
            if rng.random() > 0.05
        }
        reviewer = {"answers": answers, "spans": {"ner": spans}}
        made.append({"id": f"d{number}", "reviewer": reviewer, "labelers": labelers})
    return {
        "id": "mixed",
        "questions": [{"id": key, "type": "dropdown", "options": CLASSES} for key in ("q", "r")],
        "label_sets": [{"id": "ner", "classes": CLASSES}],
        "documents": made,
    }


def shuffled(project, seed=1):
    """The same labels, with documents, labelers, rows, spans and questions in another order."""
    rng, project = random.Random(seed), copy.deepcopy(project)
    rng.shuffle(project["documents"])
    project.get("questions", []).reverse()
    for document in project["documents"]:
        document["labelers"] = dict(reversed(document["labelers"].items()))
        for version in [document["reviewer"], *document["labelers"].values()]:
            for answers in version.get("answers", {}).values():
                answers.reverse()
            for spans in version.get("spans", {}).values():
                rng.shuffle(spans)
    return project


def every_kind_project(rows=40, **reviewer):
    """A question of each kind. ann, bob, cy and gpt-4o differ from the reviewer on its first row.

    Keywords replace the reviewer's answers to a question. The second half of the rows is German.
    """
    answers = {
        "tone": ["calm", "angry"] * (rows // 2),
        "tags": [["a", "b"], ["b"]] * (rows // 2),
        "stars": [1, 5] * (rows // 2),
    }
    given = {"tone": "angry", "tags": ["a"], "stars": 2}
    version = {"answers": {key: [given[key], *own[1:]] for key, own in answers.items()}}
    return {
        "id": "kinds",
        "questions": [
            {"id": "tone", "type": "dropdown"},
            {"id": "tags", "type": "dropdown", "multiple": True},
            {"id": "stars", "type": "rating"},
            {"id": "remark", "type": "text"},
        ],
        "documents": [
            {
                "id": "d",
                "row_meta": {"lang": ["en"] * (rows // 2) + ["de"] * (rows // 2)},
                "reviewer": {"answers": answers | reviewer},
                "labelers": dict.fromkeys(["ann", "bob", "cy", "gpt-4o"], version),
            }
        ],
    }
