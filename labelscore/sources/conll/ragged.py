"""Lines with more or fewer fields than the file's usual number of columns."""

import re

from labelscore.errors import InputError, quote
from labelscore.sources.tags import NO_CLASS, OUTSIDE, parse_tag

BLANK = "_"

# After a tab a class may have several words, as in `B-creative work`, of which none is a tag.
_SPACED_TAG = re.compile(r"\t([BIELSU]-\S+( (?![BIELSU]-|O$)\S+)+)$")
# A confidence that follows a tag is no part of its class.
FRACTION = re.compile(r"\d*[.,]\d+(e-?\d+)?")


def split_line(line: str) -> list[str]:
    """Split a line into fields. After a tab, a class of several words stays one field."""
    line = line.rstrip()
    if " " in line and "\t" in line and (spaced := _SPACED_TAG.search(line)):
        return [*split_line(line[: spaced.start()]), spaced[1]]
    # Not str.split(), to which a token such as a no-break space is a separator.
    return [field for field in line.replace("\t", " ").split(" ") if field]


def fit_line(line: str, width: int) -> list[str]:
    """Split a line into exactly `width` cells, or into none if it is blank."""
    fields = split_line(line)
    if len(fields) in (0, width) and not _has_spaced_cells(line, width):
        return fields
    cells = line.split("\t")
    # A last cell may be empty, as in some of HIPE's submissions, or the line may end in a tab.
    if len(cells) != width or width < 3:
        cells = line.rstrip().split("\t")
    cells = [cell.strip(" ") or BLANK for cell in cells]
    if len(cells) == width > 1 and not any(map(_holds_several_tags, cells[1:])):
        return cells
    if len(fields) > width and "\t" not in line:
        fields = _join_classes(fields, width)
    if len(fields) < width:
        # A line that starts with white space has that for its token.
        if len(fields) == 1 and not line[0].isspace():
            raise InputError(f"has only {quote(fields[0])}. Give a token and its tag.")
        has_token = len(fields) > 1
        return [*fields[:has_token], *[BLANK] * (width - len(fields)), *fields[has_token:]]
    if parse_tag(fields[width - 1]) and not parse_tag(fields[-1]) and "\t" in line:
        # Only some lines have a further column, such as a link after an entity's tag.
        return fields[:width]
    extra = len(fields) - width
    return fields[-1:] if width == 1 else [fields[0], *fields[1 + extra :]]


def ends_in_letter_class(fields: list[str]) -> bool:
    """Whether the last field only looks like a tag, as the second word of `B-Vitamin B` does."""
    if len(fields) != 3 or _is_whole_tag(fields[-1]) or not parse_tag(fields[-1]):
        return False
    return _is_whole_tag(fields[-2]) and parse_tag(fields[-2]) is not OUTSIDE


def _has_spaced_cells(line: str, width: int) -> bool:
    """Whether a space inside one cell makes up for another cell that is empty."""
    return " " in line and line.rstrip().count("\t") == width - 1 > 1


def _holds_several_tags(cell: str) -> bool:
    return " " in cell and any(map(_is_whole_tag, cell.split(" ")[1:]))


def _is_whole_tag(text: str) -> bool:
    """Whether this is O or a prefix with a class. The last B of `B-Vitamin B` is neither."""
    tag = parse_tag(text)
    return tag is not None and (tag.name != NO_CLASS or len(text) > 1)


def _join_classes(fields: list[str], width: int) -> list[str]:
    """Give the words after a tag to its class, for as long as there are too many fields."""
    first = 1 if width == 1 else 2
    joined, extra = fields[:first], len(fields) - width
    for field in fields[first:]:
        is_open = _is_whole_tag(joined[-1]) and parse_tag(joined[-1]) is not OUTSIDE
        if extra and is_open and not _is_whole_tag(field) and not FRACTION.fullmatch(field):
            joined[-1] += f" {field}"
            extra -= 1
        else:
            joined.append(field)
    return joined
