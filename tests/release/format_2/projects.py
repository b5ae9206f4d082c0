"""The projects of the released store, and the questions that are asked about them.

Both the release and today's code import this, so it uses nothing of either.
"""

from typing import NamedTuple

from .sources import write_sources

__all__ = ["COMMANDS", "PROJECTS", "ROUTES", "routes_of", "write_sources"]


class Project(NamedTuple):
    """A completed project."""

    source: str
    # Predictions that fit it, for an agent that finishes after the upgrade.
    later: str
    # The options that the user chose.
    options: dict = {}  # noqa: RUF012
    predictions: dict = {}  # noqa: RUF012
    # The two labelers who are compared.
    pair: tuple = ("ann", "bob")
    # The question to select, where it is scored apart from the matrices.
    question: str | None = None
    has_metadata: bool = True


def _with_model(source, later, predictions):
    return Project(source, later, predictions={"model": predictions}, pair=("ann", "model"))


OLD_DEFAULTS = {"trim": False, "blank": "empty"}
# The agents of `maps`, in the order in which they finished: labeler, file and options.
SPAM_FIRST = {"LABEL_0": "spam", "LABEL_1": "ham"}
HAM_FIRST = {"LABEL_0": "ham", "LABEL_1": "spam"}
AGENTS = [
    ("first", "first-v1.csv", {"map": HAM_FIRST, "version": "v1"}),
    ("first", "first-v2.csv", {"map": SPAM_FIRST, "version": "v2", "fail_under": ["f1=0.85"]}),
    ("second", "second-v1.csv", {"map": HAM_FIRST, "version": "v1"}),
]

PROJECTS = {
    "split": Project("split.csv", "model.csv"),
    "chose-blanks": Project("split.csv", "model.csv", OLD_DEFAULTS),
    "long": Project("long.csv", "model.csv", has_metadata=False),
    "decorated": Project("decorated.csv", "model.csv", pair=("bob", "gpt-4o")),
    "cleaned": Project(
        "decorated.csv", "model.csv", {"clean_answers": True}, pair=("bob", "gpt-4o")
    ),
    "emotions": Project("emotions.csv", "emotions-model.csv"),
    "emotion-sets": Project(
        "emotions.csv", "emotions-model.csv", {"multi_answer": ","}, question="answer"
    ),
    "stars": Project("stars.csv", "stars-model.csv"),
    "star-ratings": Project("stars.csv", "stars-model.csv", {"ratings": True}, question="answer"),
    "votes": Project("votes.csv", "model.csv", {"majority": True}, pair=("ann", "gpt-4o")),
    "maps": Project("mail.csv", "mail-model.csv"),
    "other-texts": _with_model("plain.csv", "model.csv", "other-texts.csv"),
    "off-by-one": _with_model("plain.csv", "model.csv", "off-by-one.csv"),
    # A labeler left a required question blank, and the model lacks a question and a label set.
    "tickets": _with_model("tickets.json", "only-tone.json", "only-tone.json"),
    "edges": Project("news.json", "news-model.json"),
    "chose-edges": Project("news.json", "news-model.json", OLD_DEFAULTS),
    # It was completed with `trim`, which a rescore then switched off.
    "switched-off": Project("news.json", "news-model.json", {"trim": False}),
    # Neither its text nor its metadata was stored.
    "private": Project("news.json", "news-model.json", has_metadata=False),
    "past-text": Project("past-text.json", "news-model.json"),
    "emoji": Project("emoji.json", "emoji-model.json"),
    "quotes": _with_model("news.json", "news-model.json", "quotes.json"),
    "layers": Project(
        "layers.conll",
        "layers-ann.conll",
        predictions={"ann": "layers-ann.conll", "bob": "layers-bob.conll"},
        has_metadata=False,
    ),
    # Its files were uploaded, and it has a gate.
    "uploaded": Project(
        "decorated.csv", "model.csv", {"fail_under": ["f1=0.6"]}, {"model": "model.csv"}
    ),
}
# These have no run yet: an agent waits for the first, the second's job is dead, the third's is
# split and half done, and the last one's is queued.
PENDING = {
    "waiting": Project("split.csv", "model.csv", predictions={"model": "model.csv"}),
    "dead": Project("decorated.csv", "model.csv"),
    "large": Project("large.jsonl", "only-tone.json"),
    "queued": Project("news.json", "news-model.json"),
}

COMMANDS = ["show split", "runs maps", "errors edges --limit 3", "jobs list --limit 8"]
# The answers to these hold times, so they differ between the two databases.
ROUTES = [
    "/api/projects?limit=7",
    "/api/projects/maps/versions",
    "/api/projects/maps/changes",
    "/api/projects/maps/metrics?labeler=first@v1",
    "/api/projects/maps/comparison?a=first&b=first@previous&limit=1",
    "/api/projects/maps/gate?fail_under=f1=0.85",
    "/api/projects/uploaded/runs",
    "/api/projects/waiting/metrics",
    "/api/failed-deliveries",
    "/api/labelers/ann",
]


def routes_of(name, run_id):
    """A run's result, whole, filtered and sliced, and the analyses that pair its labels again."""
    project = PROJECTS[name]
    a, b = project.pair
    question = f"&question={project.question}" if project.question else ""
    queries = [
        "metrics?intervals=true",
        f"metrics?labeler={b}",
        *["metrics?where=lang=en&by=lang"] * project.has_metadata,
        f"errors?limit=3{question}",
        f"compare?a={a}&b={b}&limit=1{question}",
        "agreement?labeler=ann&labeler=bob&limit=1",
    ]
    return [f"/api/projects/{name}/{query}&run={run_id}" for query in queries]
