"""How large an input may be. docs/limits.md lists these."""

MIB = 1024 * 1024

EVENT_BYTES = 1 * MIB
ID_LENGTH = 255
# Always read. The parser gives out somewhere beyond it, at Python's recursion limit.
JSON_DEPTH = 100
# One line of a .jsonl file, or one member of an archive: each is parsed whole.
DOCUMENT_BYTES = 256 * MIB
# Files that are read whole: JSON, then tables and CoNLL, which grow far more in memory.
WHOLE_FILE_BYTES = 2048 * MIB
TEXT_FILE_BYTES = 256 * MIB
WORKBOOK_UNPACKED_BYTES = 1024 * MIB
DOWNLOAD_BYTES = 8192 * MIB
ARCHIVE_UNPACKED_BYTES = 16384 * MIB
ARCHIVE_MEMBERS = 1_000_000
TABLE_CELLS = 50_000_000
# In one question or label set, declared and invented together.
CLASSES = 100_000
POSITION = 2**31 - 1
# Pairs of spans that overlap in one block, under `match="overlap"`.
OVERLAPS = 10_000_000
