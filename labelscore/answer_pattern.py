"""Taking answers out of texts with a user's regular expression, in linear time."""

from collections.abc import Sequence


def extract_answers(texts: Sequence[str], pattern: str | None) -> Sequence[str | None]:
    """For each text, the first group of the pattern's first match, or None if there is none.

    Raises:
        ValueError: RE2 does not take the pattern, or it has no group.
    """
    if pattern is None:
        return [None] * len(texts)
    # Few runs have a pattern, and the others need not load Arrow.
    import pyarrow as pa
    import pyarrow.compute as pc

    cells = pa.array([text.encode(errors="replace") for text in texts], pa.large_binary())
    cells = cells.cast(pa.large_string())
    matches = pc.match_substring_regex(cells, pattern).to_pylist()
    groups = pc.replace_substring_regex(cells, rf"\A(?s:.*?)(?:{pattern})(?s:.*)", r"\1")
    found = zip(matches, groups.to_pylist(), strict=True)
    return [group.strip() or None if is_match else None for is_match, group in found]
