"""The released names of `labelscore.limits`, which new code imports instead."""

from labelscore.limits import (
    ARCHIVE_MEMBERS,
    ARCHIVE_UNPACKED_BYTES,
    CLASSES,
    DOCUMENT_BYTES,
    DOWNLOAD_BYTES,
    EVENT_BYTES,
    ID_LENGTH,
    JSON_DEPTH,
    MIB,
    OVERLAPS,
    POSITION,
    TABLE_CELLS,
    TEXT_FILE_BYTES,
    WHOLE_FILE_BYTES,
    WORKBOOK_UNPACKED_BYTES,
)

__all__ = [
    "ARCHIVE_MEMBERS",
    "ARCHIVE_UNPACKED_BYTES",
    "CLASSES",
    "DOCUMENT_BYTES",
    "DOWNLOAD_BYTES",
    "EVENT_BYTES",
    "ID_LENGTH",
    "JSON_DEPTH",
    "MIB",
    "OVERLAPS",
    "POSITION",
    "TABLE_CELLS",
    "TEXT_FILE_BYTES",
    "WHOLE_FILE_BYTES",
    "WORKBOOK_UNPACKED_BYTES",
]
