"""Seeded, generated projects in the native format. Each is written once in a folder."""

import json
from functools import cache

import numpy as np

TOPICS = [
    *("billing", "late_delivery", "account_access", "refund"),
    *("data_request", "privacy_policy", "price_change", "service_outage"),
]
ENTITIES = ["PER", "ORG", "LOC", "DATE", "MISC"]


def _options(count):
    return [f"{TOPICS[index % len(TOPICS)]}{index // len(TOPICS) or ''}" for index in range(count)]


QUESTIONS = [
    {"id": "tone", "type": "single_choice", "options": ["positive", "negative", "neutral"]},
    {"id": "urgent", "type": "true_false"},
    {"id": "topic", "type": "dropdown", "options": _options(8)},
    {"id": "area", "type": "dropdown", "options": _options(30)},
]


@cache
def rows(folder, documents=1250, rows=200, labelers=5, questions=4):
    path = folder / f"rows-{documents}-{rows}-{labelers}.jsonl"
    return _write_rows(path, QUESTIONS[:questions], documents, rows, labelers)


def large_rows(folder):
    return rows(folder, documents=12_500)


def many_classes(folder, classes, documents):
    questions = [{"id": "area", "type": "dropdown", "options": _options(classes)}]
    return _write_rows(folder / "classes.jsonl", questions, documents, 200, 5)


@cache
def spans(folder, documents=4000, spans=100, labelers=5):
    """Of a labeler's spans, a tenth have a random class and a tenth end one place late."""
    rng = np.random.default_rng(0)
    names = np.array(ENTITIES, object)

    def document(number):
        start = np.arange(spans) * 40 + rng.integers(20, size=spans)
        end, classes = start + rng.integers(3, 15, size=spans), rng.integers(len(names), size=spans)

        def version(wrong):
            guess = rng.integers(len(names), size=spans)
            chosen = names[np.where(rng.random(spans) < wrong, guess, classes)]
            ends = end + (rng.random(spans) < wrong)
            return {"spans": {"ner": list(zip(start.tolist(), ends.tolist(), chosen, strict=True))}}

        versions = {f"model-{index}": version(0.1) for index in range(labelers)}
        return {"id": f"d{number}", "reviewer": version(0), "labelers": versions}

    header = {"label_sets": [{"id": "ner", "classes": ENTITIES}]}
    return write(folder / "spans.jsonl", header, map(document, range(documents)))


def _write_rows(path, questions, documents, rows, labelers):
    """Each document goes to five labelers at most, who guess on 10 to 30% of the rows."""
    rng = np.random.default_rng(0)
    choices = {
        question["id"]: np.array([*question.get("options", [True, False]), None], object)
        for question in questions
    }

    def document(number):
        truth = {key: rng.integers(len(values), size=rows) for key, values in choices.items()}

        def version(wrong):
            answers = {}
            for key, values in choices.items():
                guess = rng.integers(len(values), size=rows)
                chosen = np.where(rng.random(rows) < wrong, guess, truth[key])
                answers[key] = values[chosen].tolist()
            return {"answers": answers}

        given = [(number * 5 + place) % labelers for place in range(min(labelers, 5))]
        versions = {f"model-{index}": version(0.1 + 0.2 * index / labelers) for index in given}
        return {"id": f"d{number}", "reviewer": version(0), "labelers": versions}

    return write(path, {"questions": questions}, map(document, range(documents)))


def write(path, header, documents):
    with path.open("w") as file:
        file.write(json.dumps(header) + "\n")
        file.writelines(json.dumps(document) + "\n" for document in documents)
    return path
