"""Which options of which events go into a run."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from labelscore.models.options import Options
from labelscore.options import GATE_OPTIONS, OPTIONS
from tasks.store.labels import JOINING, Submission

COUNTING = {name for name, option in OPTIONS.items() if option.stage == "counting"}
DESCRIBING = {name for name, option in OPTIONS.items() if option.stage == "describing"}
# These say how an agent's labels are to be read, or describe them. So they stay with its
# predictions and act on those alone. Its other options hold for the run that its event makes.
KEPT_WITH_PREDICTIONS = {
    *("map", "missing", "clean_answers", "answer_pattern", "as_classes", "person"),
    *("min_confidence", "positive", "threshold", "probabilities"),
    *JOINING,
    "version",
    *GATE_OPTIONS,
}
# Predictions that came with a completion keep these: a version that it names is accepted for good.
KEPT_WITH_COMPLETION = {"version", "no_worse_than"}
# An agent's positive class is also the project's, in its own run and wherever that names none.
FOR_ONE_RUN = COUNTING - KEPT_WITH_PREDICTIONS | {"positive"}
# What earlier batches said in these stays true beside what a later one says.
ADDED_UP = {"map", "missing", "ignore_class", "model", "person"}

_READING = Options.model_fields.keys() - COUNTING - DESCRIBING


class SourceRequest(NamedTuple):
    """A source, and the options to read and count it with."""

    address: str
    options: Options
    # The addresses of the predictions that came with it, which help to tell its layout.
    predictions: Sequence[str] = ()
    # If it is a batch, the labelers of the project's other batches, which help as well.
    labelers: Sequence[str] = ()

    def is_met_by(self, read: "SourceRequest") -> bool:
        """Tell whether labels that were read for another request can serve this one."""
        if self.options.needs_reviewer and not read.options.needs_reviewer:
            return False
        # Ground truth from another file is joined in as the source is read.
        compared = _READING | JOINING if self.options.truth else _READING
        return self.address == read.address and all(
            getattr(self.options, name) == getattr(read.options, name) for name in compared
        )


def only(options: Options, names: set[str]) -> Options:
    """These options, with all the others at their defaults."""
    return Options(**{name: getattr(options, name) for name in names & options.model_fields_set})


def kept_with_agent(labeler: str, options: Options) -> Options:
    """Pick the options that are stored with an agent's predictions, and mark it as a model."""
    return only(options, KEPT_WITH_PREDICTIONS).model_copy(update={"model": [labeler]})


def agents_among(chosen: Mapping[str, Submission]) -> dict[str, Options]:
    """Pick the labelers whom an agent's event reported, each with the options that it kept."""
    return {
        labeler: each.options
        for labeler, each in chosen.items()
        if each.options.model_dump(exclude_defaults=True).keys() - KEPT_WITH_COMPLETION
    }


def overlaid(options: Options, other: Options, names: set[str]) -> Options:
    """Override `options` with those of `names` that are set in `other`."""
    return options.model_copy(update=other.model_dump(include=names, exclude_defaults=True))


def laid_over(older: dict[str, Any], newer: dict[str, Any]) -> dict[str, Any]:
    """The options of an earlier batch, with those of a later one in their place or added."""
    merged = older | newer
    for name in ADDED_UP & older.keys() & newer.keys():
        old, new = older[name], newer[name]
        merged[name] = old | new if isinstance(old, dict) else list(dict.fromkeys([*old, *new]))
    return merged
