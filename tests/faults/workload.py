"""Seeded events of every kind, and what must have become of them."""

from dataclasses import dataclass, field

from tests.support.known_scores import (
    completed,
    finished,
    write_predictions,
    write_project,
    write_table,
)


@dataclass
class Project:
    # The state in which each of its jobs must end.
    states: list[str]
    # Each labeler's (total, correct) in the end. None if it must have no result.
    final: dict | None = None
    # What an earlier run may hold besides.
    earlier: dict = field(default_factory=dict)


class Workload:
    def __init__(self, root, random, size):
        self._root, self._random = root, random
        self.events = []
        # Bytes that are no event belong to the project None.
        self.projects = {None: Project([])}
        kinds = {
            self._plain: 8,
            self._without_id: 3,
            self._two_completions: 2,
            self._agents_racing: 2,
            self._batches_racing: 1,
            self._corrected: 1,
            self._corrected_later: 1,
            self._split: 0.3,
            self._split_table: 0.3,
            self._missing_file: 0.3,
            self._no_event: 0.3,
        }
        for kind in (self._poison, *kinds):
            self._add(kind)
        while (room := size - len(self.events)) > 0:
            [kind] = random.choices(list(kinds), list(kinds.values()))
            self._add(kind if room >= 3 else self._plain)
        self.repeats = size // 5
        self._send_twice()

    def _add(self, kind):
        self.events += kind(f"p{len(self.events)}")

    def _in_any_order(self, events):
        return self._random.sample(events, len(events))

    def _send_twice(self):
        """Half of the repeats come at once, to race with the first copy, and half later."""
        named = [at for at, e in enumerate(self.events) if isinstance(e, dict) and "id" in e]
        placed = list(enumerate(self.events))
        for at in self._random.sample(named, self.repeats):
            later = self._random.choice([0, self._random.randrange(len(self.events) - at)])
            placed.append((at + later, self.events[at]))
        self.events = [event for _, event in sorted(placed, key=lambda pair: pair[0])]

    def _write(self, name, **size):
        wrong = {"labeler-1": self._random.randrange(11), "labeler-2": self._random.randrange(11)}
        return write_project(self._root / f"{name}.jsonl", wrong, **size)

    def _plain(self, name):
        self.projects[name] = Project(["done"], self._write(name))
        return [completed(name, id=name)]

    def _without_id(self, name):
        """Two such events are two jobs, even if they are identical."""
        times = self._random.choice([1, 2])
        self.projects[name] = Project(["done"] * times, self._write(name))
        return [completed(name)] * times

    def _two_completions(self, name):
        old = self._write(f"{name}-old", rows=11)
        self.projects[name] = Project(["done"] * 2, self._write(name), old)
        events = [
            completed(name, f"{name}-old.jsonl", id=f"{name}-old", occurred_at="2020-01-01T00:00Z"),
            completed(name, id=name, occurred_at="2020-01-02T00:00Z"),
        ]
        return self._in_any_order(events)

    def _agents_racing(self, name):
        events = [completed(name, id=name)]
        self.projects[name] = project = Project(["done"] * 3, self._write(name))
        for agent in ("agent-1", "agent-2"):
            file = f"{name}-{agent}.jsonl"
            project.final |= write_predictions(self._root / file, agent, self._random.randrange(11))
            events.append(finished(name, agent, file, id=file))
        return self._in_any_order(events)

    def _batches_racing(self, name):
        one = self._write(name)
        both = {labeler: (2 * total, 2 * right) for labeler, (total, right) in one.items()}
        self.projects[name] = Project(["done"] * 2, both, one)
        return [
            completed(
                name, id=f"{name}-{batch}", options={"batch": batch, "repeated_items": "other"}
            )
            for batch in self._in_any_order(["first", "second"])
        ]

    def _corrected(self, name):
        write_project(self._root / f"{name}.jsonl", {"labeler-1": 2})
        (self._root / f"{name}.csv").write_text("id,answer\nrow 1,angry\n")
        self.projects[name] = Project(["done"], {"labeler-1": (10, 9)})
        return [completed(name, id=name, options={"corrections": f"{name}.csv"})]

    def _corrected_later(self, name):
        """The correction follows at once, so it must wait for the completion and its retries."""
        before = write_project(self._root / f"{name}.jsonl", {"labeler-1": 2})
        (self._root / f"{name}.csv").write_text("id,answer\nrow 1,angry\n")
        self.projects[name] = Project(["done"] * 2, {"labeler-1": (10, 9)}, before)
        correction = {"type": "project.corrected", "project_id": name, "corrections": f"{name}.csv"}
        return [completed(name, id=name), correction | {"id": f"{name}-corrected"}]

    def _split(self, name):
        self.projects[name] = Project(["done"], self._write(name, documents=60))
        return [completed(name, id=name)]

    def _split_table(self, name):
        """Half of these come with predictions in another order, which the merge joins."""
        source = f"{name}.{self._random.choice(['csv', 'parquet', 'jsonl'])}"
        wrong = {f"labeler-{number}": self._random.randrange(100) for number in (1, 2)}
        self.projects[name] = project = Project(
            ["done"], write_table(self._root / source, wrong, 800)
        )
        predictions = {}
        if self._random.random() < 0.5:
            path = self._root / f"{name}-model.csv"
            project.final |= write_table(path, {"model": self._random.randrange(100)}, 800)
            header, *lines = path.read_text().splitlines(keepends=True)
            path.write_text("".join([header, *self._in_any_order(lines)]))
            predictions = {"model": path.name}
        return [completed(name, source, id=name, predictions=predictions)]

    def _missing_file(self, name):
        self.projects[name] = Project(["dead"])
        return [completed(name, id=name)]

    def _poison(self, name):
        self._write(f"kills-{name}")
        self.projects[name] = Project(["dead"])
        return [completed(name, f"kills-{name}.jsonl", id=name)]

    def _no_event(self, _name):
        self.projects[None].states.append("dead")
        choices = [self._random.randbytes(50), b"", b"[1]"]
        return [self._random.choice(choices)]
