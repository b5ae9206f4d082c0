"""The one rule for who is a model and who is a person."""

from collections.abc import Collection, Mapping

from labelscore.errors import InputError, quote
from labelscore.labels.model_names import is_surely_a_model
from labelscore.labels.names import Names
from labelscore.models.options import Options
from labelscore.scoring.counts import Counts


def find_models(labelers: Mapping[str, str], known: Collection[str], options: Options) -> set[str]:
    """The ids of the models among labelers, who are given by id and name.

    `--model` and `--person` decide. Otherwise a labeler is a model if they have a model's name or
    are `known` to be one: by an agent's event, a file of predictions, or confidences.
    """
    models = {id_ for id_, name in labelers.items() if id_ in known or is_surely_a_model(name)}
    if not options.model and not options.person:
        return models
    names = Names("labeler", list(labelers), labelers.values())
    named, people = (
        {names.ids[index] for name in given if (index := names.find(name)) is not None}
        for given in (options.model, options.person)
    )
    for id_ in named & people:
        raise InputError(f"{quote(labelers[id_])} is named by both --model and --person. Keep one.")
    return (models | named) - people


def models_of(counts: Counts, options: Options, *, by_file: bool = True) -> set[str]:
    """The ids of a project's models. Without `by_file`, a file of predictions shows nothing."""
    known = counts.models if by_file else counts.models - counts.joined.keys()
    return find_models(
        counts.labelers, {*known, *counts.confident, *counts.reading.agents}, options
    )


def require_named(labelers: Mapping[str, str], options: Options) -> None:
    """Refuse a `--model` or `--person` that names nobody, since a slip would go unnoticed."""
    names = Names("labeler", list(labelers), labelers.values())
    for name in [*options.model, *options.person]:
        names.require(name)
