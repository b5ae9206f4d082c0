"""The random numbers by which `sample` draws, and knowing its rows again by them.

Each seed gives each row a ticket from 0 to 1, and a sample takes the lowest tickets of each stratum
(permanent random numbers, as surveys call them). A small sample leans too faintly towards the
doubtful rows for a test to see it. But its tickets are all low, which chance would never give.
"""

from math import ceil
from zlib import crc32

import numpy as np

from labelscore.labels.arrays import Floats, Ints, Mask, ints, mix_bits
from labelscore.labels.block import Block
from labelscore.labels.item_ids import ids_in, is_numbered

# Seeds wrap around, so that all can be tried. A prime keeps round ones, such as 10,000, apart.
LOTTERIES = 9973
# A test looks at about so many tickets, over all the seeds that it tries.
_MOST_TICKETS = 64 * LOTTERIES


def hash_ids(block: Block) -> Ints:
    """Hash the id of each of a block's rows, the same in every process. One with no id gets 0."""
    hashes = [np.zeros(0, np.int64)]
    for document, rows in enumerate(block.rows.tolist()):
        if not rows or is_numbered(block, document):
            hashes.append(np.zeros(rows, np.int64))
        else:
            ids = ids_in(block, document)
            hashes.append(ints(crc32(id_.encode(errors="replace")) for id_ in ids))
    return np.concatenate(hashes)


def keys_of(hashes: Ints) -> Ints:
    """Give each row a number of its own, which stays when other rows are added, moved or removed.

    Only rows with the same id, or with none, are told apart by their order.
    """
    order = hashes.argsort(kind="stable")
    earlier = np.empty(len(hashes), np.int64)
    earlier[order] = np.arange(len(hashes)) - hashes[order].searchsorted(hashes[order])
    keys: Ints = (hashes.astype(np.int64) << 32) + earlier
    return keys


def tickets(keys: Ints, lottery: int | Ints) -> Floats:
    """Give rows their tickets by SplitMix64, which needs no other row's ticket to find one."""
    bits = (keys.astype(np.uint64) + 1) + (np.asarray(lottery, np.uint64) << np.uint64(40))
    bits *= np.uint64(0x9E3779B97F4A7C15)
    shares: Floats = ((mix_bits(bits) >> np.uint64(12)) + 0.5) / 2**52
    return shares


def find_lottery(keys: Ints, is_reviewed: Mask, stratum: Ints, false_alarms: float) -> int | None:
    """Find the seed whose low tickets the reviewed ones of some rows have, if there is one.

    Two tests and all the seeds share the false alarms. The small seeds, which people choose,
    get most.
    """
    if is_reviewed.all() or not is_reviewed.any():
        return None
    shares = 1 / np.arange(1, LOTTERIES + 1)
    limits = np.log(false_alarms / 2 * shares / shares.sum())
    for log_chances in (
        _all_low(keys[is_reviewed]),
        _lower_than_the_rest(keys, is_reviewed, stratum),
    ):
        if ((above_limit := log_chances - limits[: len(log_chances)]) < 0).any():
            return int(above_limit.argmin())
    return None


def _all_low(keys: Ints) -> Floats:
    """For each seed, bound the log of the chance of such low tickets, by Fisher's method."""
    keys = keys[:: ceil(len(keys) * LOTTERIES / _MOST_TICKETS)]
    # By chance, this mean is about 1. Its tail has Chernoff's bound.
    lowness = np.maximum(-np.log(tickets(keys, np.arange(LOTTERIES)[:, None])).mean(axis=1), 1)
    log_chances: Floats = -len(keys) * (lowness - 1 - np.log(lowness))
    return log_chances


def _lower_than_the_rest(keys: Ints, is_reviewed: Mask, stratum: Ints) -> Floats:
    """The same for the gap to the unreviewed rows of their strata, for the first seeds.

    In a small project, even the lowest tickets are not very low.
    """
    contrast = is_reviewed - (np.bincount(stratum, is_reviewed) / np.bincount(stratum))[stratum]
    lotteries = np.arange(min(LOTTERIES, _MOST_TICKETS // len(keys)))
    gap = np.minimum((tickets(keys, lotteries[:, None]) * contrast).sum(axis=1), 0)
    # A sum of uniform numbers has thinner tails than a normal one of its variance.
    variance = float((contrast**2).sum()) / 12 or 1.0
    log_chances: Floats = -(gap**2) / (2 * variance)
    return log_chances
