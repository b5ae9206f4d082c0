"""`labelscore score` on the files of other tools: CoNLL, and Label Studio's export.

Run as `python readers.py GOLD [PREDICTED]`, this is the peer: it prints seqeval's `f1_score`.
"""

import json
import random
import sys

_CLASSES = ["PER", "LOC", "ORG", "MISC"]


def conll(folder):
    from tests.benchmarks.measure import LABELSCORE, measure, report, require_equal, score

    gold, predicted, both = write_conll(folder, tokens=1_000_000)
    forms = {
        "one file": ([both], []),
        "two files": ([gold, predicted], ["--predictions", f"tagger={predicted}"]),
    }
    for form, (paths, flags) in forms.items():
        as_json, as_text, theirs = measure(
            score(paths[0], *flags),
            [LABELSCORE, "score", str(paths[0]), *flags],
            [sys.executable, "-P", __file__, *map(str, paths)],
            runs=3,
        )
        found = json.loads(as_json.output)["scores"]["micro_f1"]
        require_equal({"micro_f1": found}, {"micro_f1": float(theirs.output)})
        for format_, ours in (("JSON", as_json), ("text", as_text)):
            work = f"CoNLL, 1 million tokens in {form}, as {format_}"
            ratio = f"{ours.seconds / theirs.seconds:.2f} times as long"
            report(work, ours, f"seqeval's `f1_score`: {theirs}", ratio)


def label_studio(folder):
    from tests.benchmarks.measure import measure, peer, report_times, score

    path = write_label_studio(folder, tasks=20_000)
    ours, loads = measure(score(path), peer("json_loads", path), runs=3)
    report_times("Label Studio export, 20,000 tasks", ours, "`json.loads`", loads)


def write_conll(folder, tokens):
    """Sentences of 5 to 35 tokens, and a tagger that is wrong about one span in five.

    The files hold the true tags, the tagger's, and both.
    """
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlué", k=rng.randint(1, 9))) for _ in range(50_000)]
    gold, predicted = [], []
    while tokens > 0:
        length = rng.randint(5, 35)
        tokens -= length
        while length > 0:
            size = min(rng.randint(1, 3), length) if rng.random() < 0.1 else 0
            name = rng.choice(_CLASSES) if size else None
            guess = name if rng.random() < 0.8 or not size else rng.choice([*_CLASSES, None])
            for at in range(max(size, 1)):
                word, prefix = rng.choice(words), "I" if at else "B"
                gold.append(f"{word} {prefix}-{name}" if name else f"{word} O")
                predicted.append(f"{word} {prefix}-{guess}" if guess else f"{word} O")
                length -= 1
        gold.append("")
        predicted.append("")
    pairs = zip(gold, predicted, strict=True)
    both = [line and f"{line} {other.split()[-1]}" for line, other in pairs]
    paths = folder / "gold.conll", folder / "tagger.conll", folder / "both.conll"
    for path, lines in zip(paths, (gold, predicted, both), strict=True):
        path.write_text("\n".join(lines), encoding="utf-8")
    return paths


def write_label_studio(folder, tasks):
    """Each task has a choice and five spans, from the reviewer and from three people."""
    from tests.support.label_studio.exports import annotation, choice, span, task, truth

    rng, text = random.Random(0), " ".join(["word"] * 40)

    def result():
        starts = rng.sample(range(0, 50, 5), 5)
        spans = [span(at, at + 4, rng.choice(_CLASSES), text="word") for at in starts]
        return choice(rng.choice(["calm", "angry"])), *spans

    def made(id_):
        people = (annotation(person, *result()) for person in range(3))
        return task(truth(*result()), *people, id=id_, text=text)

    path = folder / "export.json"
    path.write_text(json.dumps([made(id_) for id_ in range(tasks)]))
    return path


def _seqeval(*paths):
    from seqeval.metrics import f1_score

    def tags(path, column):
        with open(path, encoding="utf-8") as file:  # noqa: PTH123
            blocks = file.read().strip().split("\n\n")
        return [[line.split()[column] for line in block.split("\n")] for block in blocks]

    return f1_score(tags(paths[0], 1), tags(paths[-1], -1))


if __name__ == "__main__":
    print(_seqeval(*sys.argv[1:]))
