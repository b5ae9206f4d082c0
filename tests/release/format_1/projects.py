"""The generated projects of the released store, and the questions that are asked about them.

Both the release and today's code import this, so it uses nothing of either.
"""

import json
import random

TONES = ["positive", "neutral", "negative"]
TEXT = "Ada Byron met Alan Turing in London , and Grace Hopper in New York ."
SPANS = [[0, 9, "PER"], [14, 25, "PER"], [29, 35, "LOC"], [42, 54, "PER"], [58, 66, "LOC"]]
QUESTIONS = [
    {"id": "tone", "type": "single_choice", "options": TONES},
    {"id": "remark", "type": "text"},
]

COMMANDS = [
    "show rows",
    "show spans --labeler ann",
    "runs rows",
    "errors rows",
    "jobs list",
    "projects list",
]
ROUTES = [
    "/api/projects",
    "/api/projects/rows/metrics?intervals=true",
    "/api/projects/rows/metrics?run=1",
    "/api/projects/rows/metrics?labeler=model&document=d1",
    "/api/projects/rows/runs",
    "/api/projects/rows/changes",
    "/api/projects/rows/items?truth=positive&predicted=neutral",
    "/api/projects/rows/comparison?a=ann&b=bob&metric=f1",
    "/api/projects/rows/ranking?metric=f1",
    "/api/projects/rows/suspects",
    "/api/projects/rows/gate?fail_under=f1=0.8",
    "/api/projects/spans/metrics",
    "/api/projects/spans/items",
    "/api/projects/spans/span-errors",
    "/api/projects/private/metrics",
    "/api/projects/private/items",
    "/api/projects/waiting/metrics",
    "/api/jobs",
    "/api/jobs/2",
]
# These have results once the pending jobs are finished.
PENDING = ["waiting", "dead", "large", "queued"]
LAST_EVENT = {"type": "project.completed", "project_id": "waiting", "source": "rows.json"}


def write_sources(folder):
    """Write every file that the store's events name, the same each time."""
    files = {
        "first-rows.json": _rows(seed=1),
        "rows.json": _rows(seed=2),
        "late.json": _rows(seed=3),
        "spans.json": _spans(),
        "model-1.json": _predictions(_rows(seed=2), skill=0.6),
        "model-2.json": _predictions(_rows(seed=2), skill=0.9),
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    # Long rows make it large enough to be split, and they take little room once stored.
    lines = [{"questions": QUESTIONS}, *_rows(seed=4, documents=9, padding=70_000)["documents"]]
    (folder / "large.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))


def _guesses(chance, truth, skill):
    return [a if chance.random() < skill else chance.choice([*TONES, None]) for a in truth]


def _rows(seed, documents=3, padding=0):
    chance, made = random.Random(seed), []
    for number in range(documents):
        truth = chance.choices(TONES, k=12)
        labelers = {
            name: {"answers": {"tone": _guesses(chance, truth, skill)}}
            for name, skill in {"ann": 0.9, "bob": 0.5, "cy": 0.4}.items()
        }
        rows = [f"Ticket {number}.{row}{'.' * padding}" for row in range(len(truth))]
        reviewer = {"answers": {"tone": truth}}
        made.append({"id": f"d{number}", "rows": rows, "reviewer": reviewer, "labelers": labelers})
    return {"name": "Tickets", "questions": QUESTIONS, "documents": made}


def _predictions(project, skill):
    chance, documents = random.Random(5), []
    for document in project["documents"]:
        answers = _guesses(chance, document["reviewer"]["answers"]["tone"], skill)
        documents.append({"id": document["id"], "answers": {"tone": answers}})
    return {"documents": documents}


def _spans():
    chance = random.Random(6)

    def version(skill):
        spans = []
        for start, end, name in SPANS:
            slips = [[[start, end + 1, name]], [[start, end - 2, name]], [[start, end, "ORG"]], []]
            spans += [[start, end, name]] if chance.random() < skill else chance.choice(slips)
        return {"spans": {"entities": spans}}

    documents = [
        {
            "id": f"s{number}",
            "text": TEXT,
            "reviewer": version(1),
            "labelers": {"ann": version(0.8), "bob": version(0.5)},
        }
        for number in range(3)
    ]
    label_sets = [{"id": "entities", "classes": ["PER", "LOC", "ORG"]}]
    return {"name": "News", "label_sets": label_sets, "documents": documents}
