"""A project of product reviews, with a rating, several answers, metadata and confidences.

Three raters stand in for people: one is harsh and one is lenient. The model is weak in German.
"""

import csv
import io
from random import Random
from typing import Any, NamedTuple

_BATCHES, _ROWS = 6, 100
_UNREVIEWED_ROWS = 2000
_SENTIMENTS = ("negative", "neutral", "positive")
# For each language and aspect, a complaint and a compliment.
_PHRASES = {
    "en": {
        "price": ("Far too dear for what it is.", "Good value for the money."),
        "quality": ("A seam split on the first trip.", "It is solidly made."),
        "delivery": ("It took a month to arrive.", "It came the next day."),
        "service": ("Nobody answered my emails.", "Support replied within the hour."),
    },
    "de": {
        "price": ("Viel zu teuer.", "Der Preis ist fair."),
        "quality": ("Eine Naht ist sofort gerissen.", "Sehr solide verarbeitet."),
        "delivery": ("Die Lieferung dauerte Wochen.", "Es kam schon am nächsten Tag."),
        "service": ("Niemand hat geantwortet.", "Der Kundendienst half sofort."),
    },
}
_ASPECTS = tuple(_PHRASES["en"])


class _Review(NamedTuple):
    text: str
    lang: str
    channel: str
    sentiment: str
    stars: int
    aspects: list[str]


class _Labeler(NamedTuple):
    """How often it slips in each language, and how many stars it tends to add."""

    slips: dict[str, float]
    leniency: float = 0


_MODEL = "model"
_LABELERS = {
    "rater-a": _Labeler({"en": 0.07, "de": 0.07}),
    "rater-b": _Labeler({"en": 0.12, "de": 0.12}, leniency=-0.6),
    "rater-c": _Labeler({"en": 0.14, "de": 0.14}, leniency=0.5),
    _MODEL: _Labeler({"en": 0.04, "de": 0.22}),
}
# This reviewer slips too, so that some suspects are real errors.
_HASTY_REVIEWER = _Labeler({"en": 0.02, "de": 0.02})


def project() -> dict[str, Any]:
    """The project in the native format."""
    questions = [
        {"id": "sentiment", "type": "single_choice", "options": _SENTIMENTS, "required": True},
        {"id": "aspects", "type": "dropdown", "options": _ASPECTS, "multiple": True},
        {"id": "stars", "type": "rating"},
    ]
    documents = [_document(f"batch-{number}") for number in range(1, _BATCHES + 1)]
    name = "Product reviews (generated)"
    return {"id": "reviews", "name": name, "questions": questions, "documents": documents}


def sentiment_table() -> str:
    """The question on sentiment as a CSV table, with a column for each labeler."""
    rows = [("text", "lang", "reviewer", *_LABELERS, f"{_MODEL}_confidence")]
    for document in project()["documents"]:
        versions = [document["reviewer"], *document["labelers"].values()]
        answers = [version["answers"]["sentiment"] for version in versions]
        confidence = document["labelers"][_MODEL]["confidence"]["sentiment"]
        columns = [document["rows"], document["row_meta"]["lang"], *answers, confidence]
        rows += zip(*columns, strict=True)
    return _as_csv(rows)


def unreviewed_tables() -> tuple[str, str]:
    """A model's output that has no reviewer, and a review of a random tenth of it, as CSV."""
    random = Random("unreviewed")
    reviews = [_review(random) for _ in range(_UNREVIEWED_ROWS)]
    model = _version(_MODEL, reviews, random)
    ids, texts = [f"r{row + 1}" for row in range(len(reviews))], [one.text for one in reviews]
    columns = (ids, texts, model["answers"]["sentiment"], model["confidence"]["sentiment"])
    reviewed = [
        (ids[row], texts[row], _label(_HASTY_REVIEWER, reviews[row], random).sentiment)
        for row in random.sample(range(len(reviews)), len(reviews) // 10)
    ]
    return (
        _as_csv([("id", "text", _MODEL, f"{_MODEL}_confidence"), *zip(*columns, strict=True)]),
        _as_csv([("id", "text", "reviewer"), *reviewed]),
    )


def _as_csv(rows: list[tuple[Any, ...]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _document(id_: str) -> dict[str, Any]:
    random = Random(id_)
    reviews = [_review(random) for _ in range(_ROWS)]
    return {
        "id": id_,
        "rows": [review.text for review in reviews],
        "row_meta": {
            "lang": [review.lang for review in reviews],
            "channel": [review.channel for review in reviews],
        },
        "reviewer": {"answers": _answers(reviews)},
        "labelers": {name: _version(name, reviews, random) for name in _LABELERS},
    }


def _review(random: Random) -> _Review:
    lang = random.choice(["en", "en", "de"])
    aspects = random.sample(_ASPECTS, random.randint(1, 3))
    pleased = [random.random() < 0.6 for _ in aspects]
    text = " ".join(_PHRASES[lang][one][good] for one, good in zip(aspects, pleased, strict=True))
    stars = 1 + round(4 * sum(pleased) / len(pleased))
    sentiment = _SENTIMENTS[(stars > 2) + (stars > 3)]
    return _Review(text, lang, random.choice(["app", "web"]), sentiment, stars, sorted(aspects))


def _answers(reviews: list[_Review]) -> dict[str, list[Any]]:
    questions = ("sentiment", "aspects", "stars")
    return {name: [getattr(review, name) for review in reviews] for name in questions}


def _version(name: str, reviews: list[_Review], random: Random) -> dict[str, Any]:
    labelled = [_label(_LABELERS[name], review, random) for review in reviews]
    version: dict[str, Any] = {"answers": _answers(labelled)}
    if name == _MODEL:
        sides = zip(labelled, reviews, strict=True)
        shapes = [(9, 1) if own.sentiment == true.sentiment else (5, 3) for own, true in sides]
        version["confidence"] = {"sentiment": [round(random.betavariate(*s), 3) for s in shapes]}
    return version


def _label(labeler: _Labeler, review: _Review, random: Random) -> _Review:
    slips = labeler.slips[review.lang]
    sentiment, aspects = review.sentiment, set(review.aspects)
    if random.random() < slips:
        sentiment = random.choice([other for other in _SENTIMENTS if other != sentiment])
    if random.random() < 2 * slips:
        aspects ^= {random.choice(_ASPECTS)}
    stars = round(review.stars + random.gauss(labeler.leniency, 0.3 + 2 * slips))
    return review._replace(
        sentiment=sentiment, aspects=sorted(aspects), stars=min(max(stars, 1), 5)
    )
