"""Decisions on suspects, from the form that asks for them to the corrections that they stand for.

Each decision carries the run and the labels that its maker saw. It can therefore be made on any
page of the list, and be checked later against a project that has changed meanwhile.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ValidationError

from labelscore.errors import InputError, quote
from labelscore.labels.answer_sets import join_answers, split_answers
from labelscore.models.corrections import EMPTY_ANSWER, Correction
from labelscore.models.findings import Span, Suspect
from labelscore.models.results import MatrixKind
from labelscore.scoring.corrections.finding import Found, Wanted
from labelscore.scoring.corrections.resolving import Resolver
from labelscore.scoring.scored_run import ScoredRun
from tasks.store.errors import NotFoundError
from tasks.store.store import Store

_Edges = tuple[int, int]
_NOT_FROM_THE_FORM = "These decisions were not sent by the page. Load it again."


class Label(BaseModel, frozen=True):
    """A class, which is None for the empty answer or no span, and where its span is."""

    answer: str | None
    edges: _Edges | None


class Shown(BaseModel, frozen=True):
    """A suspect as the form showed it. It travels in a hidden field."""

    run: int
    title: str
    id: str
    document: str
    question: str
    kind: MatrixKind
    truth: Label
    suggested: Label

    @classmethod
    def of(cls, suspect: Suspect, run: int) -> Self:
        """Keep what it takes to find a suspect again, and to act on it."""
        return cls(
            run=run,
            title=suspect.title,
            id=suspect.id,
            document=suspect.document.id,
            question=suspect.matrix.id,
            kind=suspect.matrix.kind,
            truth=Label(answer=suspect.truth.id, edges=_edges(suspect.truth_span)),
            suggested=Label(answer=suspect.suggested.id, edges=_edges(suspect.suggested_span)),
        )

    @property
    def edges(self) -> _Edges | None:
        """Where the reviewer's span is, or else the labelers'. It is None for a row."""
        return self.truth.edges or self.suggested.edges


class Decision(NamedTuple):
    """What a person chose for one suspect."""

    # It ends the names of the suspect's fields.
    key: str
    shown: Shown
    choice: Literal["keep", "change", "other"]
    # The class that was chosen or typed, where it is neither side's.
    other: str

    @property
    def label(self) -> Label:
        """The label that takes the place of the reviewer's."""
        if self.choice == "other":
            answer = None if self.other == EMPTY_ANSWER else self.other
            return Label(answer=answer, edges=self.shown.edges)
        chosen = self.shown.truth if self.choice == "keep" else self.shown.suggested
        return Label(answer=chosen.answer, edges=chosen.edges or self.shown.edges)

    @property
    def fields(self) -> dict[str, str]:
        """The fields that send it again."""
        values = {"item": self.shown.model_dump_json(), "choice": self.choice, "other": self.other}
        return {f"{name}.{self.key}": value for name, value in values.items()}


def key_of(suspect: Suspect) -> str:
    """Name a suspect in the form. The name lasts from run to run while the suspect is the same."""
    same = {"id", "document", "matrix", "excerpt", "truth", "suggested"}
    described = suspect.model_dump_json(include=same | {"truth_span", "suggested_span"})
    return sha256(described.encode()).hexdigest()[:16]


def decisions_in(form: Mapping[str, str]) -> list[Decision]:
    """Read a form's decisions, passing over the suspects that were left for later."""
    decisions = []
    for key in (name.removeprefix("item.") for name in form if name.startswith("item.")):
        other = form.get(f"other.{key}", "").strip()
        # Without JavaScript, choosing a class does not tick the button beside it.
        if not (choice := form.get(f"choice.{key}") or ("other" if other else "")):
            continue
        try:
            shown = Shown.model_validate_json(form[f"item.{key}"])
        except ValidationError:
            raise InputError(_NOT_FROM_THE_FORM) from None
        match choice:
            case "keep" | "change" | "other":
                decisions.append(Decision(key, shown, choice, other))
            case _:
                raise InputError(_NOT_FROM_THE_FORM)
    return decisions


class Checked(NamedTuple):
    """Decisions, divided by whether they can be saved."""

    corrections: list[Correction]
    sound: list[Decision]
    # Each of the others, with the reason.
    refused: list[tuple[Decision, str]]


def check(store: Store, project_id: str, decisions: Sequence[Decision]) -> Checked:
    """Set decisions against the project's current run, and turn the sound ones into corrections."""
    current = _Truth(store.runs.load(project_id), decisions)
    earlier: dict[int, list[Decision]] = defaultdict(list)
    for decision in decisions:
        if decision.shown.run != current.run:
            earlier[decision.shown.run].append(decision)
    problems: dict[str, str] = {}
    for run, made in earlier.items():
        # A run that has been pruned cannot show that the labels are the same.
        problems |= {one.key: "The run that it was made on is no longer kept." for one in made}
        with suppress(NotFoundError):
            then = _Truth(store.runs.load(project_id, run), made)
            problems |= {one.key: current.change_since(then, one) for one in made}
    found = [(one, problems.get(one.key) or current.problem_with(one)) for one in decisions]
    sound = [one for one, problem in found if not problem]
    return Checked(list(current.corrections(sound)), sound, [one for one in found if one[1]])


class _Truth:
    """One run's ground truth, at the places that some decisions are about."""

    def __init__(self, scored_run: ScoredRun, decisions: Sequence[Decision]) -> None:
        self.run = scored_run.run.id
        resolver = Resolver(
            scored_run.counts, scored_run.targets, scored_run.run.options, scored_run.load_block
        )
        self._labels = resolver.labels
        self._targets = {(one.kind, one.id): one for one in resolver.targets}
        wanted = [place for one in decisions for place in self._places(one)]
        found = zip(wanted, resolver.finder.find(wanted), strict=True)
        self._found: dict[Wanted, Found] = {at: items[0] for at, items in found if len(items) == 1}

    def change_since(self, then: Self, decision: Decision) -> str:
        """Say how a decision's item differs from what an earlier run had, if it does."""
        for old, new in zip(then._places(decision), self._places(decision), strict=False):
            if old not in then._found or new not in self._found:
                return "Its item is no longer in the project."
            if then._found[old].fingerprint != self._found[new].fingerprint:
                return "Another item is in its place now."
            if (name := self._name(new)) != then._name(old):
                return f"Its label has changed since, to {quote(name or EMPTY_ANSWER)}."
        return ""

    def problem_with(self, decision: Decision) -> str:
        """Say why a decision does not fit this run, if it does not."""
        places = self._places(decision)
        if not places or any(place not in self._found for place in places):
            return "Its item is no longer in the project."
        if decision.choice == "other" and not decision.other:
            return "“Other” is ticked, and no label is given."
        try:
            self._labels(places[0].target).label(decision.label.answer)
        except InputError as error:
            return str(error)
        return ""

    def corrections(self, decisions: Sequence[Decision]) -> Iterator[Correction]:
        """Give one correction for each row, and for each place in a text that is decided on."""
        spans: dict[Wanted, list[str]] = {}
        replaced: dict[Wanted, list[str]] = defaultdict(list)
        for decision in decisions:
            places, answer = self._places(decision), decision.label.answer
            if decision.shown.edges is None:
                yield _correction(places[0], answer)
                continue
            # The reviewer may have other spans at the same place, and those stay.
            for place in places:
                spans.setdefault(place, list(split_answers(self._found[place].label or "")))
            old, new = places[0], places[-1]
            labels = self._labels(old.target)
            shown = labels.label(decision.shown.truth.answer)
            replaced[old] += split_answers(shown)
            spans[old] = [one for one in spans[old] if not labels.are_same(one, shown)]
            spans[new] += [answer] if answer else []
        for place, classes in spans.items():
            yield _correction(place, classes or None, join_answers(replaced[place]))

    def _places(self, decision: Decision) -> list[Wanted]:
        """Where the old label is, and then where the new one goes if that is elsewhere."""
        shown = decision.shown
        if not (target := self._targets.get((shown.kind, shown.question))):
            return []
        edges = dict.fromkeys([shown.edges, decision.label.edges])
        return [Wanted(target, shown.document, shown.id, *(one or ())) for one in edges]

    def _name(self, place: Wanted) -> str | None:
        return self._labels(place.target).name(self._found[place].label or "")


def _edges(span: Span | None) -> _Edges | None:
    return (span.start, span.end) if span else None


class _Replacement(Correction):
    """A correction that names the label that it replaces.

    That tells which of several spans at one place it is about.
    """

    replaces: str


def _correction(place: Wanted, answer: str | list[str] | None, replaced: str = "") -> Correction:
    return _Replacement(
        replaces=replaced,
        id=place.id,
        document=place.document,
        question=place.target.id,
        answer=answer,
        start=place.start,
        end=place.end,
    )
