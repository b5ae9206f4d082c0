"""How large an input may be. docs/limits.md lists these."""

MIB = 1024 * 1024

EVENT_BYTES = 1 * MIB
ID_LENGTH = 255
# JSON this deep is always read. The parser gives out beyond it, at Python's recursion limit.
JSON_DEPTH = 100
# One line of a .jsonl file, or one member of an archive: each is parsed whole.
DOCUMENT_BYTES = 256 * MIB
# A file that is read whole: JSON, or a table that is not in UTF-8.
WHOLE_FILE_BYTES = 2048 * MIB
# A CoNLL file, which grows far more in memory.
TEXT_FILE_BYTES = 256 * MIB
# A table that cannot be read in pieces.
TABLE_FILE_BYTES = 8192 * MIB
# A larger table is read in pieces of about the second size. Parquet counts as its CSV would.
WHOLE_TABLE_BYTES, PIECE_BYTES = 64 * MIB, 8 * MIB
PIECE_ROW_BYTES = 16 * MIB
# One labeler's predictions, as they are compressed in the store. Both databases stop at 1 GB.
STORED_PREDICTIONS_BYTES = 900 * MIB
WORKBOOK_UNPACKED_BYTES = 1024 * MIB
DOWNLOAD_BYTES = 8192 * MIB
ARCHIVE_UNPACKED_BYTES = 16384 * MIB
# A packed file may unpack to this many times its size, but any may unpack to the bytes below, and
# none to more than an archive's limit. Ordinary files unpack to between 2 and 50 times their size.
UNPACKING_RATIO = 200
SMALL_FILE_UNPACKED_BYTES = 256 * MIB
ARCHIVE_MEMBERS = 1_000_000
# Cells that a table implies and need not spell out, so that a small file cannot fill the memory.
TABLE_CELLS = 50_000_000
PARQUET_CELLS = 1_000_000_000
# A Parquet file may have this many cells, or UNPACKING_RATIO for each of its bytes.
SMALL_PARQUET_CELLS = 100_000_000
# Each column takes some kilobytes, however few its cells.
TABLE_COLUMNS = 20_000
# In one question or label set, declared and invented together.
CLASSES = 100_000
# Answers that a block's versions leave out altogether, which count as empty.
IMPLIED_BLANKS = 20_000_000
# The values of a metadata field that scores are given by.
SLICES = 1_000
# Different ratings, or sets of answers, in one question.
ANSWER_VALUES = 1_000_000
POSITION = 2**31 - 1
# The lines of one file of corrections that hold a decision.
CORRECTIONS = 100_000
# Pairs of spans that overlap in one block, under `match="overlap"`.
OVERLAPS = 10_000_000
