"""Where a text's tokens lie, for formats that give positions by token."""

from bisect import bisect_right
from itertools import accumulate

from msgspec import Struct

# Where a file gives positions by token and no words, its tokens are imagined from here on.
IMPLIED_START = 2**30


class Sentences(Struct, gc=False):
    """Where a document's rows lie in a file with a token on each line."""

    # How many sentences come before the document, and how many the file has.
    first: int
    total: int
    # The line on which each starts.
    lines: list[int]
    # As the first two, in tokens. What an earlier release stored has neither.
    first_token: int | None = None
    total_tokens: int | None = None


class Tokens(Struct, gc=False):
    """The tokens of one text, in code points, end excluded."""

    # How many tokens each row has.
    per_row: list[int]
    starts: list[int]
    ends: list[int]
    # From such a file spans cover whole tokens, and keep doing so where a token's length differs.
    sentences: Sentences | None = None

    @property
    def are_implied(self) -> bool:
        """Whether they lie in no text, and have a place only among another version's tokens."""
        return bool(self.starts) and self.starts[0] >= IMPLIED_START


def carry_spans(spans: list[tuple[int, int]], own: Tokens, target: Tokens) -> list[tuple[int, int]]:
    """Move spans onto another text, keeping each end's row, token and place in that token.

    A span with no such place in the target goes past its end, where it meets nothing.
    """
    own_firsts = [0, *accumulate(own.per_row)]
    target_firsts = [0, *accumulate(target.per_row)]

    def carry(offset: int, *, is_last: bool) -> int | None:
        token = bisect_right(own.starts, offset) - 1
        row = bisect_right(own_firsts, token) - 1
        if not 0 <= row < len(target.per_row) or token - own_firsts[row] >= target.per_row[row]:
            return None
        other = target_firsts[row] + token - own_firsts[row]
        if own.sentences:
            return target.ends[other] - 1 if is_last else target.starts[other]
        carried = target.starts[other] + offset - own.starts[token]
        return carried if carried < target.ends[other] else None

    beyond = (target.ends[-1] if target.ends else 0) + 1
    carried = []
    for start, end in spans:
        first, last = carry(start, is_last=False), carry(end - 1, is_last=True)
        if first is None or last is None:
            carried.append((beyond + start, beyond + end))
        else:
            carried.append((first, last + 1))
    return carried
