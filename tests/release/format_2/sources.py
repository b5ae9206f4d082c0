"""The generated files of the released store. Each meets a default that has changed since."""

import csv
import json
import random

TONES = ["positive", "neutral", "negative"]
EMOTIONS = ["joy", "love", "anger", "fear"]
DECORATIONS = ["**{}**", '{{"answer": "{}"}}', "The answer is {}.", "<think>Hm.</think>{}", "{}."]
REFUSAL = "I cannot help with that."
TEXT = "Ada Byron met Alan Turing in London , and Grace Hopper in New York ."
SPANS = [[0, 9, "PER"], [14, 25, "PER"], [29, 35, "LOC"], [42, 54, "PER"], [58, 66, "LOC"]]
# Each of these is one character, and two units of UTF-16.
EMOJI = "\N{GRINNING FACE}\N{GRINNING FACE} "
ROWS = 60
# Long rows make a file large enough to be split, and they take little room once stored.
PADDING = 70_000


def write_sources(folder):
    """Write every file that the store's events name, the same each time."""
    for name, rows in _tables().items():
        with (folder / name).open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
    for name, content in _native_files().items():
        (folder / name).write_text(json.dumps(content))
    for name, text in _text_files().items():
        (folder / name).write_text(text)


def _guesses(truth, skill, seed, classes=TONES):
    """Answers of which the share `skill` are right."""
    chance = random.Random(seed)
    wrong = set(chance.sample(range(len(truth)), round(len(truth) * (1 - skill))))
    return [
        chance.choice([other for other in classes if other != answer]) if row in wrong else answer
        for row, answer in enumerate(truth)
    ]


def _every(step, answers, replacement, start=0):
    return [replacement if row % step == start else answer for row, answer in enumerate(answers)]


def _decorated(answers):
    dressed = [
        DECORATIONS[row // 2 % len(DECORATIONS)].format(answer) if row % 2 else answer
        for row, answer in enumerate(answers)
    ]
    return _every(20, dressed, REFUSAL, start=4)


def _table(ids=range(1, ROWS + 1), **columns):
    cells = zip(ids, *columns.values(), strict=True)
    return [dict(zip(["id", *columns], row, strict=True)) for row in cells]


def _tables():
    truth = random.Random(1).choices(TONES, k=ROWS)
    texts = [f"Ticket number {row} about an order" for row in range(ROWS)]
    languages = [("de", "en", "en")[row % 3] for row in range(ROWS)]
    ann, bob, cy, model = (
        _guesses(truth, skill, seed) for seed, skill in enumerate([0.9, 0.7, 0.8, 0.85])
    )

    def wide(reviewer=truth, **labelers):
        return _table(text=texts, lang=languages, reviewer=reviewer, **labelers)

    shuffled = random.Random(2).sample(range(ROWS), ROWS)
    lines = [
        {"id": row + 1, "labeler": name, "answer": "" if (row, name) == (7, "bob") else answer}
        for name, answers in {"reviewer": truth, "ann": ann, "bob": bob}.items()
        for row, answer in enumerate(answers)
    ]
    outvoting = {"gpt-4o": model, "claude-3-opus": model}
    return {
        "plain.csv": wide(ann=ann, bob=bob),
        "split.csv": wide(
            _every(30, _every(12, truth, "", start=5), "NA", start=9),
            ann=ann[:40] + [""] * 20,
            bob=[""] * 20 + bob[20:],
        ),
        "decorated.csv": wide(ann=ann, bob=bob, **{"gpt-4o": _decorated(model)}),
        "votes.csv": _table(text=texts, lang=languages, ann=ann, bob=bob, cy=cy, **outvoting),
        "long.csv": lines,
        "model.csv": _table(prediction=model),
        "other-texts.csv": _table(
            text=[texts[row] for row in shuffled], prediction=[model[row] for row in shuffled]
        ),
        "off-by-one.csv": _table(range(ROWS), prediction=model),
        **_cell_tables(languages),
        **_coded_tables(languages),
    }


def _cell_tables(languages):
    """Tables whose cells are several answers, or ratings."""
    chance = random.Random(3)
    sets = [chance.sample(EMOTIONS, chance.choice([1, 2, 2])) for _ in range(ROWS)]
    stars = [chance.randint(2, 10) / 2 for _ in range(ROWS)]

    def emotions(skill):
        given = (one if chance.random() < skill else chance.sample(EMOTIONS, 2) for one in sets)
        return [",".join(chance.sample(one, len(one))) for one in given]

    def ratings(slips):
        return [min(5.0, max(1.0, one + chance.choice(slips))) for one in stars]

    return {
        "emotions.csv": _table(
            lang=languages, reviewer=emotions(1), ann=emotions(0.9), bob=emotions(0.6)
        ),
        "emotions-model.csv": _table(prediction=emotions(0.8)),
        "stars.csv": _table(
            lang=languages, reviewer=stars, ann=ratings([0, 0, 0.5]), bob=ratings([-0.5, 0, 1])
        ),
        "stars-model.csv": _table(prediction=ratings([-0.5, 0, 0.5])),
    }


def _coded_tables(languages):
    """Two classes, and models that give them as codes, in either order."""
    classes = ["spam", "ham"]
    truth = random.Random(4).choices(classes, k=ROWS)

    def coded(skill, seed, order):
        answers = _guesses(truth, skill, seed, classes)
        return _table(prediction=[f"LABEL_{order.index(answer)}" for answer in answers])

    people = {"ann": _guesses(truth, 0.8, 1, classes), "bob": _guesses(truth, 0.7, 2, classes)}
    return {
        "mail.csv": _table(lang=languages, reviewer=truth, **people),
        "mail-model.csv": _table(prediction=_guesses(truth, 0.75, 3, classes)),
        "first-v1.csv": coded(0.8, 4, classes[::-1]),
        "first-v2.csv": coded(0.9, 5, classes),
        "second-v1.csv": coded(0.9, 6, classes[::-1]),
    }


def _spans(chance, skill):
    """Spans of TEXT. The usual slip is a space at an edge."""
    spans = []
    for start, end, name in SPANS:
        spaced = [[start, end + 1, name]]
        slips = [spaced, spaced, [[start, end - 2, name]], [[start, end, "ORG"]], []]
        spans += [[start, end, name]] if chance.random() < skill else chance.choice(slips)
    return spans


def _news(prefix="", shift=0):
    """A span project. Bob's positions are `shift` too high."""
    chance = random.Random(5)

    def version(skill, shifted=0):
        offset = len(prefix) + shifted
        spans = [[start + offset, end + offset, name] for start, end, name in _spans(chance, skill)]
        return {"spans": {"entities": spans}}

    documents = [
        {
            "id": f"d{number}",
            # With nothing after it, a last span that is shifted ends past the text.
            "text": prefix + (TEXT.removesuffix(" .") if shift else TEXT),
            "meta": {"lang": ("de", "en")[number % 2]},
            "reviewer": version(1),
            "labelers": {
                "ann": version(1 if shift else 0.7),
                "bob": version(1 if shift else 0.4, shift),
            },
        }
        for number in range(6)
    ]
    return {"label_sets": [{"id": "entities"}], "documents": documents}


def _span_predictions(spans):
    return {"documents": [{"id": f"d{n}", "spans": {"entities": spans}} for n in range(6)]}


def _tickets(documents=3, padding=0, dress=list):
    """A project with a required question, an optional one and a label set."""
    chance, made = random.Random(6), []
    for number in range(documents):
        tones, urgent = chance.choices(TONES, k=12), chance.choices(["yes", "no", None], k=12)
        versions = {
            name: {
                "answers": {"tone": answers, "urgent": _every(step, urgent, "no")},
                "spans": {"entities": _spans(chance, skill)},
            }
            for name, answers, step, skill in [
                ("reviewer", tones, 12, 1),
                ("ann", _every(12, _guesses(tones, 0.9, number), None, start=3), 6, 0.7),
                ("bob", dress(_guesses(tones, 0.7, number)), 4, 0.4),
            ]
        }
        made.append(
            {
                "id": f"d{number}",
                "text": TEXT,
                "rows": [f"Ticket {number}.{row}{'.' * padding}" for row in range(12)],
                "meta": {"lang": ("de", "en")[number % 2]},
                "reviewer": versions.pop("reviewer"),
                "labelers": versions,
            }
        )
    questions = [
        {"id": "tone", "type": "single_choice", "options": TONES, "required": True},
        {"id": "urgent", "type": "single_choice", "options": ["yes", "no"]},
    ]
    return {"questions": questions, "label_sets": [{"id": "entities"}], "documents": made}


def _native_files():
    tickets = _tickets()
    tones = {one["id"]: one["reviewer"]["answers"]["tone"] for one in tickets["documents"]}
    only_tone = [
        {"id": id_, "answers": {"tone": _guesses(truth, 0.75, 7)}} for id_, truth in tones.items()
    ]
    quotes = [
        {"start": start + 3, "end": end + 3, "label": name, "text": TEXT[start:end]}
        for start, end, name in SPANS[:4]
    ]
    one_too_long = _news()
    one_too_long["documents"][0]["labelers"]["bob"]["spans"]["entities"].append([67, 90, "LOC"])
    return {
        "tickets.json": tickets,
        "only-tone.json": {"documents": only_tone},
        "news.json": _news(),
        "news-model.json": _span_predictions([[0, 10, "PER"], [13, 25, "PER"], [29, 35, "LOC"]]),
        "quotes.json": _span_predictions(quotes),
        "past-text.json": one_too_long,
        "emoji.json": _news(EMOJI, shift=2),
        "emoji-model.json": _span_predictions([[3, 12, "PER"], [32, 38, "LOC"]]),
    }


def _conll(skill, seed):
    """Sentences with a layer of coarse tags and one of fine tags."""
    chance, lines = random.Random(seed), ["TOKEN\tNE-COARSE\tNE-FINE"]
    for _ in range(8):
        for token, coarse, fine in [
            ("Ada", "B-PER", "B-author"),
            ("left", "O", "O"),
            ("Oslo", "B-LOC", "B-city"),
            ("for", "O", "O"),
            ("Peru", "B-LOC", "B-country"),
        ]:
            tags = (tag if chance.random() < skill else "O" for tag in (coarse, fine))
            lines.append("\t".join([token, *tags]))
        lines.append("")
    return "\n".join(lines)


def _text_files():
    large = _tickets(documents=9, padding=PADDING, dress=_decorated)
    documents = large.pop("documents")
    return {
        "layers.conll": _conll(1, 1),
        "layers-ann.conll": _conll(0.9, 2),
        "layers-bob.conll": _conll(0.6, 3),
        "large.jsonl": "".join(f"{json.dumps(line)}\n" for line in [large, *documents]),
    }
