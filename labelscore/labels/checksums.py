"""The checksum on each line of a file of errors or suspects, which shows the cells that are edited.

Nothing else can tell a label that a person has overwritten from one that has changed in the project
since the file was written. A checksum has three letters for each column in `_CHECKED`. They are
capitals where a spreadsheet may turn the cell into a date or shorten it, which is no edit.
"""

import re
import zlib
from collections.abc import Mapping
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from unicodedata import normalize

from labelscore.formulas import unguarded
from labelscore.labels.item_ids import loosely

CHECKSUM = "checksum"
_CHECKED = (
    *("id", "document_id", "matrix_id", "truth", "start", "end", "truth_start", "truth_end"),
    *("document", "place", "matrix", "text", "labeler", "predicted", "suggested", "agreeing"),
    *("labelers", "probability", "kind", "truth_edges", "suggested_edges"),
)
_PROSE = ("text", "truth_edges", "suggested_edges")
_SIZE = 3

_FRACTION = re.compile(r"-?[0-9]*[.,][0-9]+(e[-+]?[0-9]+)?")
# Saving a file may change a text's line ends, quotes and other alphabets, and cut a long one.
_UNSTEADY_IN_PROSE = re.compile(r"[^a-z0-9\[\]]+")
_LONGEST_PROSE = 2000
# A cell such as 007, 10-15 or 123456789012, and the dates and numbers that a spreadsheet saves.
_ALTERED_ON_SAVING = re.compile(r"(?![1-9][0-9]{0,10}$)[0-9][0-9eE+.,:/ -]*")
_MONTH = r"[^\W\d_]{3,4}\.?"
_SAVED_FORM = re.compile(
    rf"\d+[-. ]+{_MONTH}([- ]\d+)?|{_MONTH}[-. ]\d+|\d+[-/.]\d+[-/.]\d+( [\d:]+)?|\d+/\d+"
    r"|\d+:\d+:\d+( [AP]M)?|\d([.,]\d+)?E\+\d+"
)
# pandas reads these words as blanks, and leaves a workbook's control characters as their codes.
_BLANK_IN_PANDAS = ("None", "NA", "N/A", "NaN", "null", "<NA>", "#N/A", "#NA", "-NaN")
_CONTROL_CODE = re.compile(r"_x(00[01][0-9A-F])_")


def checksum_of(cells: Mapping[str, object]) -> str:
    """Make the checksum of a line, from its cells by the keys of their columns."""
    values = (cells.get(key) for key in _CHECKED)
    texts = ("" if value is None else str(value) for value in values)
    return "".join(map(_digest, _CHECKED, texts))


def is_checked(key: str) -> bool:
    """Whether a checksum covers the column with this key."""
    return key in _CHECKED


def edited_columns(cells: Mapping[str, str]) -> list[str]:
    """List the columns in which a line differs from what was written. It may lack some columns."""
    if not (digests := _digests(cells)):
        return [CHECKSUM]
    return [key for key in _CHECKED if key in cells and _is_edited(key, cells[key], digests[key])]


def restored(cells: Mapping[str, str]) -> dict[str, str]:
    """Put back the cells that pandas has altered, where the checksum shows what was written."""
    line = dict(cells)
    for key, digest in _digests(cells).items():
        if key in cells and not _matches(key, cells[key], digest):
            originals = (one for one in _before_pandas(cells[key]) if _matches(key, one, digest))
            line[key] = next(originals, cells[key])
    return line


def is_saved_form(cell: str, original: str) -> bool:
    """Whether a cell may be what a spreadsheet made of the original, and not another value."""
    if not _ALTERED_ON_SAVING.fullmatch(original):
        return False
    if _SAVED_FORM.fullmatch(cell):
        # A date that is laid out like the original was typed.
        return re.sub(r"\d", "0", cell) != re.sub(r"\d", "0", original)
    # A spreadsheet keeps 15 digits of a number.
    if cell == original[:15].ljust(len(original), "0"):
        return True
    try:
        return float(cell.replace(",", ".")) == float(original) and len(cell) <= 15
    except ValueError:
        return False


def _digests(cells: Mapping[str, str]) -> dict[str, str]:
    """Each column's part of a line's checksum. It is empty if the line has no whole one."""
    written = cells.get(CHECKSUM, "")
    if len(written) != _SIZE * len(_CHECKED):
        return {}
    return {key: written[_SIZE * at :][:_SIZE] for at, key in enumerate(_CHECKED)}


def _before_pandas(cell: str) -> tuple[str, ...]:
    """What a cell may have been before pandas read and saved it."""
    if not cell:
        return _BLANK_IN_PANDAS
    if cell.replace(".", "", 1).isdecimal():
        return (f"+{cell.removesuffix('.0')}",)
    return (_CONTROL_CODE.sub(lambda code: chr(int(code[1], 16)), cell),)


def _matches(key: str, cell: str, digest: str) -> bool:
    return _digest(key, cell).lower() == digest.lower()


def _is_edited(key: str, cell: str, digest: str) -> bool:
    if _matches(key, cell, digest):
        return False
    # A label that has become a date may have been overwritten first, so it is never passed over.
    return key == "truth" or not (digest.isupper() and _SAVED_FORM.fullmatch(cell))


@lru_cache(4096)
def _digest(key: str, cell: str) -> str:
    steady = _steady(key, unguarded(cell.strip())).encode(errors="replace")
    number = zlib.crc32(steady)
    letters = ascii_uppercase if _ALTERED_ON_SAVING.fullmatch(cell) else ascii_lowercase
    return "".join(letters[number // 26**place % 26] for place in range(_SIZE))


def _steady(key: str, cell: str) -> str:
    """Keep of a cell what stays the same when a spreadsheet opens and saves it."""
    if key == "probability":
        # It is saved as it is shown, which may be rounded or in percent.
        return re.sub(r"[\W\deE]+", "", cell)
    if _FRACTION.fullmatch(number := cell.lower()):
        cell = f"{float(number.replace(',', '.')):.8g}"
    if key in _PROSE:
        return _UNSTEADY_IN_PROSE.sub("", normalize("NFC", cell).lower())[:_LONGEST_PROSE].lstrip(
            "0"
        )
    return loosely(cell)
