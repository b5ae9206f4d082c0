"""A generated project that comes in weeks, in each format and with each kind of label."""

import csv
import json
import random
import zipfile

from tests.support import datasaur_exports as datasaur

CLASSES = ["billing", "returns", "shipping"]
SIZE = 30


def items(week, *, restart=False, size=SIZE):
    """A week's items. The model gets worse with each week."""
    draw = random.Random(week)
    found = []
    for at in range(size):
        truth = draw.choice(CLASSES)
        wrong = CLASSES[CLASSES.index(truth) - 1]
        number = 100 * week + at
        found.append(
            {
                "id": str(at if restart else number),
                "text": f"Customer {number} wrote to Ann about order {draw.randrange(10**6)}",
                "reviewer": truth,
                "ann": wrong if at % 10 == 9 else truth,
                "model": wrong if at < 2 * week else truth,
            }
        )
    return found


def save_table(path, rows, columns=None):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns or list(rows[0]), extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return path


def _in_cells(change):
    def save(path, rows):
        people = ("reviewer", "ann", "model")
        return save_table(path, [row | {who: change(row[who]) for who in people} for row in rows])

    return save


def _long_table(path, rows):
    lines = [
        {"id": row["id"], "text": row["text"], "labeler": who, "answer": row[who]}
        for row in rows
        for who in ("reviewer", "ann", "model")
    ]
    return save_table(path, lines)


def save_native(path, rows, question="topic"):
    def version(answer):
        return {"answers": {question: [answer]}, "spans": {"names": [_span(answer)]}}

    documents = [
        {
            "id": row["id"],
            "text": row["text"],
            **({"reviewer": version(row["reviewer"])} if "reviewer" in row else {}),
            "labelers": {who: version(row[who]) for who in ("ann", "model")},
        }
        for row in rows
    ]
    header = {
        "questions": [{"id": question, "type": "single_choice", "options": CLASSES}],
        "label_sets": [{"id": "names", "classes": CLASSES}],
    }
    if path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, [header, *documents])))
    else:
        path.write_text(json.dumps(header | {"documents": documents}))
    return path


def _span(class_):
    return {"start": 0, "end": 8, "label": class_}


def save_conll(path, rows, columns=("reviewer", "model")):
    def sentence(row):
        first, *rest = row["text"].split()
        tagged = [first, *(f"B-{row[who]}" for who in columns)]
        return "\n".join([" ".join(tagged), *(word + " O" * len(columns) for word in rest)])

    path.write_text("\n\n".join(map(sentence, rows)) + "\n")
    return path


def _label_studio(path, rows):
    def annotation(row, who, user):
        choice = {"from_name": "topic", "to_name": "text", "type": "choices"}
        return {
            "id": 10 * int(row["id"]) + user,
            "completed_by": {"id": user, "email": who},
            "ground_truth": who == "reviewer",
            "result": [choice | {"value": {"choices": [row[who]]}}],
        }

    people = list(enumerate(("reviewer", "ann", "model"), 1))
    tasks = [
        {
            "id": int(row["id"]),
            "data": {"text": row["text"]},
            "annotations": [annotation(row, who, user) for user, who in people],
        }
        for row in rows
    ]
    path.write_text(json.dumps(tasks))
    return path


def _probabilities(path, rows):
    def with_probability(row):
        chance = (row["model"] == CLASSES[0]) / 2 + random.Random(row["text"]).random() / 2
        truth = int(row["reviewer"] == CLASSES[0])
        return {"id": row["id"], "text": row["text"], "reviewer": truth, "probability": chance}

    return save_table(path, list(map(with_probability, rows)))


def _datasaur(path, rows):
    """Each export numbers the classes in its own order."""
    options = list(enumerate(dict.fromkeys(row["reviewer"] for row in rows), 1))
    asked = datasaur.question(0, "DROPDOWN", [(str(at), name) for at, name in options])

    def version(who):
        answers = datasaur.by_line(*(row[who] for row in rows))
        return datasaur.with_answers(answers, [asked], [row["text"] for row in rows])

    files = datasaur.export(
        version("reviewer"), {f"{w}@a.org": version(w) for w in ("ann", "model")}
    )
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, datasaur.as_bytes(content))
    return path


# By name, each format's ending and what saves it.
FORMATS = {
    "table": (".csv", save_table),
    "no ids": (".csv", lambda path, rows: save_table(path, rows, list(rows[0])[1:])),
    "no texts": (".csv", lambda path, rows: save_table(path, rows, ["id", *list(rows[0])[2:]])),
    "long": (".csv", _long_table),
    "several answers": (".csv", _in_cells(lambda one: json.dumps([one, "urgent"]))),
    "ratings": (".csv", _in_cells(lambda one: 1.5 + CLASSES.index(one))),
    "spans in cells": (".csv", _in_cells(lambda one: json.dumps([_span(one)]))),
    "probabilities": (".csv", _probabilities),
    "datasaur": (".zip", _datasaur),
    "native": (".json", save_native),
    "conll": (".conll", save_conll),
    "label studio": (".json", _label_studio),
}


def save_weeks(folder, format_="table", weeks=(1, 2, 10), **how):
    ending, save = FORMATS[format_]
    return [save(folder / f"week{week}{ending}", items(week, **how)) for week in weeks]


def by_batch(result):
    """Each batch's name and the model's right answers there, in the result's order."""
    return [
        (one.value, next(own.scores.correct for own in one.by_labeler if own.id == "model"))
        for one in result.by_slice
    ]
