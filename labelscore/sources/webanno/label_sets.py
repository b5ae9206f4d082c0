"""Choosing the features of span layers that are scored. Each of them is a label set."""

from collections import defaultdict
from collections.abc import Iterable

from labelscore.errors import InputError
from labelscore.labels.document import ONLY
from labelscore.labels.names import Names, fold
from labelscore.labels.warnings import Decision, Warnings
from labelscore.models.header import Header
from labelscore.models.options import Options
from labelscore.sources.webanno.tsv import NO_VALUE, Feature, TsvFile

UNSCORED_LAYERS = Decision(
    "unscored_layers", "Only span layers are scored, and not relations or chains: {examples}."
)
NOT_IN_PROJECT = Decision(
    "unscored_features", "Features that the project has no label set for are left out: {examples}."
)

# INCEpTION's own layers for parts of speech, lemmas and syntax, which mostly come with the import.
_LINGUISTIC_PACKAGES = (".api.lexmorph.", ".api.segmentation.", ".api.syntax.")
_CLASS_FEATURES = ("value", "label", "posvalue")
_REMARKS = ("identifier", "comment", "comments", "note", "notes")


class Features:
    """The features that have spans in some files, and the values that each takes."""

    def __init__(self, files: Iterable[TsvFile], warnings: Warnings) -> None:
        self._warnings = warnings
        self._values: defaultdict[Feature, set[object]] = defaultdict(set)
        for file in files:
            warnings.decide(UNSCORED_LAYERS, len(file.others), examples=file.others)
            for feature, spans in file.spans.items():
                if spans:
                    self._values[feature].update(label for _, _, label in spans)

    def for_project(self, options: Options) -> list[str]:
        """Give the ids of the features that `--tag-column` names, or else of the usual ones."""
        if not self._values:
            raise InputError("it has no annotation on a span layer, so there is nothing to score.")
        if options.tag_column:
            names = Names("feature", _ids(self._values))
            return list(dict.fromkeys(names.ids[names.require(one)] for one in options.tag_column))
        chosen = self._usual()
        left_out = self._with_values(without=chosen)
        if left_out or len(chosen) > 1:
            message = "Each of these features is scored as a label set: {examples}."
            message += " --tag-column names others." if left_out else ""
            undo = chosen + left_out if left_out else chosen[:1]
            decision = Decision(
                "scored_features", message, {"tag_column": undo}, {"tag_column": chosen}
            )
            self._warnings.decide(decision, examples=chosen)
        return chosen

    def for_predictions(self, header: Header | None) -> dict[str, str]:
        """Map each label set that the predictions are for to the id of its feature here."""
        usual = self._usual()
        label_sets = [one.id for one in header.label_sets] if header else []
        own = {fold(id_): id_ for id_ in _ids(self._values)}
        if any(fold(id_) in own for id_ in label_sets) or (label_sets and not usual):
            # INCEpTION writes no column for a layer in which the annotator marked nothing.
            chosen = {id_: own.get(fold(id_), id_) for id_ in label_sets}
        elif len(usual) > 1 or len(label_sets) > 1:
            chosen = {id_: id_ for id_ in usual}
        else:
            chosen = {ONLY: "".join(usual)}
        left_out = [id_ for id_ in usual if id_ not in chosen.values()]
        self._warnings.decide(NOT_IN_PROJECT, len(left_out), examples=left_out)
        return chosen

    def _with_values(self, without: list[str]) -> list[str]:
        valued = (feature for feature, values in self._values.items() if values != {NO_VALUE})
        return [id_ for id_ in _ids(valued) if id_ not in without]

    def _usual(self) -> list[str]:
        """Choose each layer's features that hold classes, and leave out linguistic layers."""
        layers: defaultdict[str, list[Feature]] = defaultdict(list)
        for feature in self._values:
            layers[feature.layer].append(feature)
        own = [name for name in layers if not any(map(name.__contains__, _LINGUISTIC_PACKAGES))]
        return _ids(one for name in own or layers for one in self._classes_of(layers[name]))

    def _classes_of(self, features: list[Feature]) -> list[Feature]:
        named = [one for one in features if one.name.lower() in _CLASS_FEATURES]
        valued = [one for one in features if self._values[one] != {NO_VALUE}]
        # A checkbox has a value on every span, and would count each span a second time.
        classes = [
            one
            for one in valued
            if one.name.lower() not in _REMARKS and not self._values[one] <= {"true", "false"}
        ]
        main = [one for one in named if one in classes]
        return main[:1] or classes or valued[:1] or named[:1] or features[:1]


def _ids(features: Iterable[Feature]) -> list[str]:
    return sorted({feature.id for feature in features})
