"""Ground truth by vote, for a source that has no reviewer."""

from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from labelscore.errors import errors_within
from labelscore.labels.arrays import concatenate
from labelscore.labels.block import REVIEWER, Block
from labelscore.scoring.layout import BlockLayout, Voters
from labelscore.scoring.targets import Target


def without_reviewer(block: Block) -> Block:
    """The block with only its labelers' versions."""
    if block.piece and block.piece.sample:
        piece = replace(block.piece, sample=without_reviewer(block.piece.sample))
        block = replace(block, piece=piece)
    by_reviewer = block.version_labeler == REVIEWER
    return block.keep_versions(~by_reviewer) if by_reviewer.any() else block


def with_majority(block: Block, targets: list[Target], models: Collection[str]) -> Block:
    """A block that has no reviewer, with the vote of its people as one."""
    votes = np.array([id_ not in models for id_ in block.labelers], np.bool_)
    versions = votes[block.version_labeler]
    voters = Voters(versions, np.bincount(block.version_document[versions]).nonzero()[0])
    layout = BlockLayout(block)
    block = replace(
        block,
        version_document=concatenate([block.version_document, voters.documents]),
        version_labeler=np.append(block.version_labeler, np.full(len(voters.documents), REVIEWER)),
    )
    for target in targets:
        with errors_within(target):
            block = target.add_vote(block, layout, voters)
    return block
