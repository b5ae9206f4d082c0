"""What an xlsx sheet's XML says and fastexcel does not: merged cells, and formulas with no value.

Both would otherwise be read as blanks.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from defusedxml import ElementTree

_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})["']""")
_FORMULA_TAG = re.compile(rb"<(?:\w+:)?f[\s>]")
_FORMULA_CELL = re.compile(
    rb"""<(?:\w+:)?c\s(?=[^<>]*?\br=["']([A-Z]{1,3})(\d{1,7}))([^<>]*+)>\s*"""
    rb"""<(?:\w+:)?f\b[^<>]*+>([^<]*+)(?:</(?:\w+:)?f>\s*)?(?:(<(?:\w+:)?v)[^<>]*+>([^<]*+))?"""
)
_LETTERS = 26


class Annotations(NamedTuple):
    """One sheet's merged ranges and unsaved formulas. Rows and columns are counted from 0."""

    # The rows and the columns of each range.
    merged: list[tuple[range, range]]
    # The row, column and address of each formula that has no saved value.
    unsaved: list[tuple[int, int, str]]


def read_annotations(parts: dict[str, bytes]) -> dict[str, Annotations]:
    """Find each sheet's annotations, given the zip's members under their names in lower case."""
    if (workbook := parts.get("xl/workbook.xml")) is None:
        return {}

    # Many sheets may name one part.
    @cache
    def annotations(target: str) -> Annotations:
        xml = parts.get("xl/" + target.lower().removeprefix("/").removeprefix("xl/"), b"")
        return Annotations(_merged(xml), _unsaved(xml, b"fullCalcOnLoad" in workbook))

    links = ElementTree.fromstring(parts.get("xl/_rels/workbook.xml.rels", b""))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    return {
        sheet.get("name", ""): annotations(targets.get(value, ""))
        for sheet in ElementTree.fromstring(workbook).iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


@lru_cache(maxsize=1024)
def column_number(letters: bytes) -> int:
    """Convert a column's letters to its number, in which A is 1."""
    number = 0
    for letter in letters[:8].upper():
        number = number * _LETTERS + letter - ord("A") + 1
    return number


def _merged(xml: bytes) -> list[tuple[range, range]]:
    return [
        (range(int(top) - 1, int(bottom)), range(column_number(left) - 1, column_number(right)))
        for left, top, right, bottom in _MERGED.findall(xml, xml.rfind(b"sheetData"))
    ]


def _unsaved(xml: bytes, awaits_calculation: bool) -> list[tuple[int, int, str]]:
    has_formulas = b"f>" in xml and _FORMULA_TAG.search(xml)
    cells = _FORMULA_CELL.findall(xml) if has_formulas else []
    # XlsxWriter saves 0 for every formula, and asks for them to be calculated on opening.
    are_placeholders = awaits_calculation and all(cell[-1] == b"0" for cell in cells)
    return [
        (int(row) - 1, column_number(letters) - 1, (letters + row).decode())
        for letters, row, attributes, formula, value_tag, value in cells
        # A result that is an empty text is saved as an empty value of the type "str".
        if are_placeholders or not (value.strip() or (value_tag and b"str" in attributes))
        # One that sums up its own column is a total, and no item's cell.
        if not re.search(rb"\b%s\$?\d+:\$?%s\$?\d" % (letters, letters), formula)
    ]
