"""Which labels are of the same items. A team is the set of labelers who were given an item.

The members of a team all had each of its items, so their counts on those can be compared. A team
is known by the sum of its members' hashes, which is the same in every block.

Usually labelers are given whole documents, and the counts by version then show the teams. Only a
block in which somebody had part of a document needs counts by team as well.
"""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from labelscore.labels.arrays import (
    Ints,
    Mask,
    concatenate,
    ints,
    narrow,
    number_keys,
    run_starts,
    starts_of,
    sum_by_key,
)
from labelscore.scoring.counts import MatrixCounts, TeamCounts
from labelscore.scoring.scores import Cells, join_cells


class TeamCells(NamedTuple):
    """One target's cells, each with the team that had its items."""

    # The teams' hashes, and for each cell the index of its team's.
    hashes: Ints
    team: Ints
    cells: Cells
    # False where cells are missing, because their run was stored before teams were counted.
    is_complete: bool = True


def labeler_hashes(ids: Iterable[str]) -> Ints:
    """Give each labeler a 64-bit number. Sums of them may wrap around."""
    digests = (blake2b(id_.encode(errors="surrogatepass"), digest_size=8).digest() for id_ in ids)
    return np.frombuffer(b"".join(digests), "<i8")


def is_divided(reviewed: Ints, given: Ints) -> bool:
    """Whether some labeler was `given` a part of the `reviewed` items beside it, but not all."""
    return bool(np.count_nonzero(given[given < reviewed]))


def find_teams(item: Ints, hashes: Ints, items: int) -> tuple[Ints, Ints]:
    """Give the teams' hashes, and each item's team. The arguments pair items with labelers."""
    sums = np.zeros(items, np.int64)
    np.add.at(sums, item, hashes)
    # There are mostly few teams, so searching them is quicker than an argsort of the items.
    distinct = _distinct(sums)
    return distinct, distinct.searchsorted(sums)


def count_teams(
    hashes: Ints, team: Ints, labels: tuple[Ints, Ints, Ints], groups: int, classes: int
) -> TeamCounts:
    """Count a block's labels by team. `labels` has the group and the two classes of each."""
    group, truth, predicted = labels
    keys = (group.astype(np.int64) * classes + truth) * classes + predicted
    # The block's `MatrixCounts` has an entry for each of these keys, in the same order.
    entries, entry = number_keys(keys, groups * classes * classes)
    size = max(len(entries), 1)
    keys, count = sum_by_key(team * size + entry, len(hashes) * size)
    return TeamCounts(hashes, *map(narrow, (*np.divmod(keys, size), count)))


def join_team_counts(blocks: Sequence[MatrixCounts]) -> TeamCounts | None:
    """Concatenate the blocks' counts by team, as their entries are concatenated."""
    first_entries = starts_of(ints(len(block.count) for block in blocks))
    parts = [(one.teams, at) for one, at in zip(blocks, first_entries, strict=True) if one.teams]
    if not parts:
        return None
    hashes, teams = common_teams([(part.hashes, part.team) for part, _ in parts])
    return TeamCounts(
        hashes,
        team=narrow(teams),
        entry=concatenate([narrow(part.entry + first) for part, first in parts]),
        count=concatenate([part.count for part, _ in parts]),
    )


def common_teams(parts: Sequence[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    """Concatenate several pairs of hashes and indexes into them, so that each hash comes once."""
    if len(parts) == 1:
        return parts[0]
    hashes = _distinct(concatenate([own for own, _ in parts]))
    return hashes, concatenate([hashes.searchsorted(own)[team] for own, team in parts])


def join_team_cells(parts: Sequence[TeamCells]) -> TeamCells:
    """The cells of all these parts, not yet added up."""
    hashes, team = common_teams([(part.hashes, part.team) for part in parts])
    cells = join_cells([part.cells for part in parts])
    return TeamCells(hashes, team, cells, all(part.is_complete for part in parts))


def add_team_cells(parts: Sequence[TeamCells], classes: int) -> TeamCells:
    """The cells of all these parts, added up. They are sorted by team, and then as cells are."""
    hashes, team, cells, is_complete = join_team_cells(parts)
    groups = int(cells.group.max(initial=0)) + 1
    # Most teams have few of the groups, so only the pairs that occur are numbered.
    pairs, pair = number_keys(team.astype(np.int64) * groups + cells.group, len(hashes) * groups)
    added = cells._replace(group=pair).added_up(len(pairs), classes)
    team, group = np.divmod(pairs[added.group], groups)
    return TeamCells(hashes, team, added._replace(group=group), is_complete)


def cells_by_team(
    matrix: MatrixCounts, place: Ints, hashes: Ints, is_whole: Mask, selected: Mask
) -> TeamCells:
    """List the cells of the selected groups by team.

    The other arguments go by the groups of the counts. `place` is a group's document or slice,
    and `hashes` has its labeler's. A group `is_whole` if it was given all the items of its place.
    """
    cells = Cells(matrix.version, matrix.truth, matrix.predicted, matrix.count)
    is_left = selected[matrix.version]
    parts = []
    if teams := matrix.teams:
        kept = is_left[teams.entry]
        own = cells.take(teams.entry[kept])._replace(number=teams.count[kept])
        parts.append(TeamCells(teams.hashes, teams.team[kept], own))
        is_left[teams.entry] = False
        if not is_left.any():
            return parts[0]
    known = cells.take(is_left & is_whole[matrix.version])
    places = int(place.max(initial=0)) + 1
    distinct, team = find_teams(place[is_whole], hashes[is_whole], places)
    is_complete = len(known.group) == np.count_nonzero(is_left)
    return join_team_cells(
        [*parts, TeamCells(distinct, team[place][known.group], known, is_complete)]
    )


def _distinct(hashes: Ints) -> Ints:
    """Sort the hashes and drop repeats, which takes `np.unique` many times as long."""
    ordered = np.sort(hashes)
    return ordered[run_starts(ordered)]
