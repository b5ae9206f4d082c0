"""Adding up the counts of a table's pieces, which share their documents, to those of one block."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from labelscore import limits
from labelscore.errors import InputError, errors_within
from labelscore.labels.arrays import Ints, concatenate, ints, narrow, number_keys
from labelscore.labels.joining.predictions import REPLACED_LABELER
from labelscore.labels.warnings import Warnings
from labelscore.scoring.counts import Counts, MatrixCounts, Positives, TeamCounts
from labelscore.scoring.metadata import merge_fields
from labelscore.scoring.scores import Cells, join_cells
from labelscore.scoring.targets import FoundClasses, Target
from labelscore.scoring.teams import add_team_cells, cells_by_team, is_divided, labeler_hashes

# So many pieces' counts wait to be added at once, unless they are small beside the sum so far.
_FEWEST_WAITING = 16


def add_counts(pieces: Iterable[Counts], targets: list[Target]) -> Counts:
    """Add up the counts as they come, so that memory follows their sum and not their number."""
    waiting: list[Counts] = []
    for counts in pieces:
        waiting.append(counts)
        if len(waiting) > _FEWEST_WAITING and sum(map(_size, waiting)) >= 2 * _size(waiting[0]):
            waiting = [_Sum(waiting).counts(targets)]
    return _Sum(waiting).counts(targets)


def _size(counts: Counts) -> int:
    return len(counts.documents) + sum(len(matrix.count) for matrix in counts.matrices)


class _Sum:
    """Some pieces' counts, with where each one's documents and versions go in their sum."""

    def __init__(self, parts: Sequence[Counts]) -> None:
        self._parts = parts
        self._names = {
            id_: name for one in parts for id_, name in zip(one.documents, one.names, strict=True)
        }
        documents = {id_: code for code, id_ in enumerate(self._names)}
        self._documents = [ints(map(documents.__getitem__, one.documents)) for one in parts]
        self._joined = Counter[str]()
        for one in parts:
            self._joined.update(one.joined)
        # A block has the versions of predictions after its own.
        names = {id_: name for one in parts for id_, name in one.labelers.items()}
        order = [*(id_ for id_ in names if id_ not in self._joined), *self._joined]
        self._labelers = {id_: names[id_] for id_ in order}
        codes, size = {id_: code for code, id_ in enumerate(order)}, max(len(order), 1)
        keys = [
            own[one.version_document] * size
            + ints(map(codes.__getitem__, one.labelers))[one.version_labeler]
            for one, own in zip(parts, self._documents, strict=True)
        ]
        distinct, versions = number_keys(concatenate(keys), len(documents) * size)
        self._versions = np.split(versions, ints(map(len, keys)).cumsum()[:-1])
        self._version_document, self._version_labeler = np.divmod(distinct, size)

    def counts(self, targets: list[Target]) -> Counts:
        parts, warnings, positives = self._parts, Warnings(), Positives()
        for one in parts:
            warnings.update(one.warnings)
            for id_, own in one.positives.items():
                positives[id_] = own | positives.get(id_, {})
        # Each piece has counted the same versions.
        if replaced := warnings.tallies.get(REPLACED_LABELER.code):
            replaced.count = max(one.warnings.count(REPLACED_LABELER) for one in parts)
        fields = merge_fields(one.fields for one in parts)
        return Counts(
            documents=list(self._names),
            names=list(self._names.values()),
            items=self._by_document([one.items for one in parts]),
            block_sizes=[len(self._names)],
            labelers=self._labelers,
            active=set[str]().union(*(one.active for one in parts)),
            version_document=self._version_document,
            version_labeler=self._version_labeler,
            version_items=self._by_version([one.version_items for one in parts]),
            matrices=[self._matrix(target, at) for at, target in enumerate(targets)],
            warnings=warnings,
            joined=dict(self._joined),
            has_reviewer=any(one.has_reviewer for one in parts),
            models=set[str]().union(*(one.models for one in parts)),
            confident=set[str]().union(*(one.confident for one in parts)),
            fields=fields,
            unknown_classes=set.intersection(*(one.unknown_classes for one in parts)),
            reading=parts[0].reading,
            positives=positives,
        )

    def _matrix(self, target: Target, index: int) -> MatrixCounts:
        parts = [one.matrices[index] for one in self._parts]
        if fault := next((one.fault for one in parts if one.fault), None):
            return MatrixCounts.unscored(fault)
        with errors_within(target):
            try:
                spellings = (spelling for one in parts for spelling in one.found)
                found = FoundClasses(target, spellings, limit=limits.ANSWER_VALUES)
            except InputError as error:
                if target.in_headline:
                    raise
                return MatrixCounts.unscored(str(error))
        tables, classes = (
            [found.table_from(one.found) for one in parts],
            target.size(found.spellings),
        )
        cells = join_cells(
            [
                self._moved(Cells(one.version, one.truth, one.predicted, one.count), at, tables[at])
                for at, one in enumerate(parts)
            ]
        ).added_up(len(self._version_document), classes)
        reviewed = self._by_document([_known(one.reviewed) for one in parts])
        given = self._by_version([_known(one.given) for one in parts])
        matrix = MatrixCounts.of(found.spellings, cells, reviewed, given)
        if target.in_headline and is_divided(reviewed[self._version_document], given):
            matrix.teams = self._teams(parts, tables, cells, classes)
        return matrix

    def _teams(
        self, parts: list[MatrixCounts], tables: list[Ints], cells: Cells, classes: int
    ) -> TeamCounts:
        by_team = []
        for at, (counts, matrix) in enumerate(zip(self._parts, parts, strict=True)):
            hashes = labeler_hashes(counts.labelers)[counts.version_labeler]
            given, document = _known(matrix.given), counts.version_document
            is_whole = (given > 0) & (given == _known(matrix.reviewed)[document])
            own = cells_by_team(matrix, document, hashes, is_whole, given > 0)
            by_team.append(own._replace(cells=self._moved(own.cells, at, tables[at])))
        hashes, team, added, _ = add_team_cells(by_team, classes)
        entries, own_entries = (
            (one.group * classes + one.truth) * classes + one.predicted for one in (cells, added)
        )
        entry = entries.searchsorted(own_entries)
        return TeamCounts(hashes, narrow(team), narrow(entry), narrow(added.number))

    def _moved(self, cells: Cells, part: int, classes: Ints) -> Cells:
        """A part's cells, with the versions and the class codes of the sum."""
        group, number = self._versions[part][cells.group], cells.number.astype(np.int64)
        return cells._replace(group=group, number=number).recoded(classes)

    def _by_document(self, parts: list[Ints]) -> Ints:
        return _added(self._documents, parts, len(self._names))

    def _by_version(self, parts: list[Ints]) -> Ints:
        return _added(self._versions, parts, len(self._version_document))


def _added(places: Sequence[Ints], parts: list[Ints], size: int) -> Ints:
    sums = np.zeros(size, np.int64)
    for own, numbers in zip(places, parts, strict=True):
        sums[own] += numbers
    return sums


def _known(numbers: Ints | None) -> Ints:
    assert numbers is not None, "Only runs of the first release lack these."
    return numbers
