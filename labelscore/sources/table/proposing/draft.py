"""A layout while it is being proposed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

from labelscore.choices import Choice
from labelscore.errors import InputError, quote, quote_some, suggest
from labelscore.labels.model_names import names_truth
from labelscore.labels.names import fold
from labelscore.labels.probabilities import class_key, split_name
from labelscore.labels.warnings import Warnings
from labelscore.models.fields import plain_name
from labelscore.models.header import Skipped
from labelscore.models.layout import AnswerColumn, Kind, TableLayout
from labelscore.models.options import Options
from labelscore.sources.table.cells import MISSING_MARKS, as_number, kind_of
from labelscore.sources.table.heading import ITEM_ROLES
from labelscore.sources.table.proposing import column_names
from labelscore.sources.table.proposing.sample import Sample
from labelscore.sources.table.proposing.vocabulary import Vocabulary
from labelscore.sources.table.table import FILE, PLACE

# The labeler and the question of each column of answers. The labeler is None if lines name them.
Written = dict[str, tuple[str | None, str]]

_FEWEST_IDS = 3
# A field with longer values is free text, which is no metadata.
_LONGEST_METADATA = 100


@dataclass
class Draft(Sample):
    """A table's sample, with what is known of its layout so far."""

    options: Options
    warnings: Warnings
    # The column for each of `heading.ROLES` that has one.
    roles: dict[str, str]
    layout: TableLayout = field(default_factory=TableLayout)
    # The columns that were guessed not to hold answers, by name.
    skipped: dict[str, Skipped] = field(default_factory=dict)
    # For a column of answers, the columns that hold its classes' probabilities, with those classes.
    probabilities: dict[str, dict[str, str]] = field(default_factory=dict)

    def settle(self, **fields: object) -> None:
        """Fill in some of the layout's fields."""
        self.layout = self.layout.model_copy(update=fields)

    def skip(
        self, names: Iterable[str], reason: str, whose: Literal["model", "other"] = "other"
    ) -> None:
        """Note why these columns are not scored. The note is dropped if one finds another use."""
        self.skipped |= {n: Skipped(id=n, name=n, reason=reason, column=whose) for n in names}

    def ask(self, problem: str, unsure: list[str], sure: list[str]) -> InputError:
        """The question whether to score some columns, beside those that surely are scored."""
        return InputError(
            f"{problem}: {quote_some(unsure)}.",
            [
                Choice("Score them", {"score_column": [*sure, *unsure]}),
                Choice("Leave them out", {"ignore_column": [*self.options.ignore_column, *unsure]}),
            ],
        )

    def free(self) -> list[str]:
        """The columns that have no role yet, and that nothing has ruled out."""
        taken = {*self.roles.values(), *self.layout.unused, FILE, PLACE}
        taken.update(*self.probabilities.values())
        ignored = set(map(plain_name, self.options.ignore_column))
        return [n for n in self.table.columns if n not in taken and plain_name(n) not in ignored]

    def likely_truth(self) -> str | None:
        """The reviewer's column, or else the first free one that is named like ground truth."""
        return self.roles.get("reviewer") or next(filter(names_truth, self.free()), None)

    def scored(self) -> list[str]:
        """The columns that the options say to score."""
        names = [self.require(name, "--score-column") for name in self.options.score_column]
        for name in set(names) - set(self.free()):
            raise InputError(f"the column {quote(name)} has another use, so it cannot be scored.")
        return list(dict.fromkeys(names))

    def require(self, name: str, flag: str) -> str:
        """The column that a flag names."""
        if (found := self.table.find(name)) is None:
            known = suggest(name, self.table.columns)
            raise InputError(f"it has no column {quote(name)} for {flag}. {known}")
        return found

    def kind_of(self, *names: str) -> Kind:
        """The kind of these columns' cells, as their tool declares it or else as they show."""
        declared = [one.kind for one in self.layout.answers if one.name in names]
        return declared[0] if declared else kind_of((self[name] for name in names), self.options)

    def vocabulary(self, *names: str) -> Vocabulary:
        """The answers that these columns give."""
        cells = (cell for name in names for cell in self[name].counts)
        return Vocabulary(cells, self.kind_of(*names), self.options)

    def follows(self, name: str, other: str) -> bool:
        """Whether a column agrees with another beyond chance, on that one's answers."""
        return self.vocabulary(other).agreement(self[name], self[other]).follows

    def guess_item_columns(self, answers: Collection[str], *, before: Iterable[str]) -> None:
        """Find ids and texts that go by other names, beside these columns of answers.

        Without a name that says so, ids are in the first column, and texts come before any of the
        columns `before`, since what comes after those may be a labeler's reasons.
        """
        places = {name: place for place, name in enumerate(self.table.columns)}
        taken = {*answers, *(name for name, one in self.skipped.items() if one.column == "model")}
        taken.update(filter(None, map(self.table.find, self.options.score_column)))
        spare = [name for name in self.free() if name not in taken]
        if self.roles.keys().isdisjoint({"id", "labeler", "question"}):
            first = [n for n in spare if places[n] == 0 and len(self.table) >= _FEWEST_IDS]
            ids = filter(self.could_be_ids, [*filter(column_names.names_items, spare), *first])
            self.roles |= {"id": found} if (found := next(ids, None)) else {}
        if "text" not in self.roles:
            end = min((places[name] for name in before), default=0)
            named = [n for n in spare if column_names.names_texts(n) and self.holds_phrases(n)]
            early = (n for n in spare if places[n] < end and column_names.may_hold_answers(n))
            texts = chain(named, filter(self.holds_sentences, early))
            self.roles |= {"text": found} if (found := next(texts, None)) else {}

    def confidences(self, answers: Collection[str]) -> dict[str, str]:
        """The `NAME_confidence` of each column NAME. A bare `confidence` is a lone column's."""
        stems = Counter(map(column_names.without_answer_ending, answers))
        owners = {s: n for n in answers if stems[s := column_names.without_answer_ending(n)] == 1}
        owners |= {plain_name(name): name for name in answers}
        named = {name: column_names.confidence_owner(name) for name in self.free()}
        if len(answers) == 1:
            # Words such as `y` and `pred` all stand for the one model.
            is_unnamed = any(map(column_names.names_any_model, stems))
            alike = filter(column_names.names_any_model, filter(None, named.values()))
            owners |= dict.fromkeys(["", *(alike if is_unnamed else ())], next(iter(answers)))
        paired = {name: owners[own] for name, own in named.items() if own in owners}
        predictors = {column_names.predictor(name): name for name in answers}
        for name in named.keys() - paired.keys():
            parts = split_name(plain_name(name))
            if parts.says_probability and parts.class_ in predictors:
                paired[name] = predictors[parts.class_]
        found: dict[str, str] = {}
        ordered = (name for name in named if name in paired)
        for name in sorted(ordered, key=lambda name: (not named[name], _is_score(name))):
            if name != paired[name] and self._holds_confidences(name):
                found.setdefault(paired[name], name)
        if len(answers) == 1 and not found and (lone := next(iter(answers))) in self.table.columns:
            found = dict.fromkeys(answers, own) if (own := self._probability_beside(lone)) else {}
        return found

    def _probability_beside(self, answers: str) -> str | None:
        """The one column such as `p_spam`, beside answers that have no more than two classes."""
        named = [name for name in self.free() if split_name(name).says_probability]
        if len(named) != 1 or named == [answers] or not self.holds_probabilities(named[0]):
            return None
        given = set(map(class_key, self[answers].counts)) - MISSING_MARKS
        classes = {*given, *map(class_key, self[self.roles.get("reviewer", answers)].counts)}
        class_ = class_key(split_name(named[0]).class_)
        is_of_a_class = class_ in classes and len({*given, class_}) <= 2
        return named[0] if is_of_a_class or (class_ == "1" and len(given) <= 2) else None

    def answer_columns(self, written: Written) -> list[AnswerColumn]:
        """These columns with their kinds and their confidences."""
        reviewer = self.layout.reviewer or ""
        truth = {name for name, (labeler, _) in written.items() if labeler == reviewer}
        confidences = self.confidences([name for name in written if name not in truth])
        by_question: defaultdict[str, list[str]] = defaultdict(list)
        for name, (_, question) in written.items():
            by_question[question].append(name)
        # A labeler's odd answers say little of the kind, where the reviewer has a column alike.
        deciding = truth if "labeler" not in self.roles else set()
        kinds = {
            q: self.kind_of(*deciding.intersection(own) or own) for q, own in by_question.items()
        }
        return [
            AnswerColumn(
                name=name,
                labeler=None if name in truth else labeler,
                question=None if "question" in self.roles else question,
                is_truth=name in truth,
                kind=Kind.ONE_ANSWER if name in self.probabilities else kinds[question],
                confidence=None if confidences.get(name) in written else confidences.get(name),
                probabilities=self.probabilities.get(name, {}),
            )
            for name, (labeler, question) in written.items()
        ]

    def finish(self, answers: list[AnswerColumn]) -> TableLayout:
        """The layout with these answers. The columns that are left are metadata, or unused."""
        roles = (*ITEM_ROLES, "labeler", "question")
        keys = {f"{role}_column": self.roles.get(role) for role in roles}
        used = {FILE, PLACE, *keys.values(), *(n for a in answers for n in (a.name, a.confidence))}
        used.update(*(one.probabilities for one in answers))
        left = [name for name in self.table.columns if name not in used]
        self.skipped = {name: self.skipped[name] for name in left if name in self.skipped}
        is_metadata = {n: n not in self.layout.unused and self._is_category(n) for n in left}
        self.settle(
            **keys,
            answers=answers,
            metadata=[name for name in left if is_metadata[name]],
            unused=[name for name in left if not is_metadata[name]],
        )
        return self.layout

    def _is_category(self, name: str) -> bool:
        """Whether a column can slice the items, as ids, measurements and free text cannot."""
        column = self[name]
        longest = max(map(len, column.sample), default=0)
        return not (column.is_varied or column.holds_lists) and 0 < longest <= _LONGEST_METADATA

    def _holds_confidences(self, name: str) -> bool:
        filled = [cell for cell in self[name].sample if fold(cell) not in MISSING_MARKS]
        found = (as_number(cell.strip().removesuffix("%")) for cell in filled)
        numbers = [number for number in found if number is not None]
        if _is_score(name):
            # A score may as well be a rating or a class, unless it looks like a probability.
            return all(0 <= one <= 1 for one in numbers) and any(0 < one < 1 for one in numbers)
        return len(numbers) * 2 > len(filled)


def _is_score(name: str) -> bool:
    return plain_name(name).endswith("score")
