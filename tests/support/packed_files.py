"""Small Parquet files and workbooks that stand for large tables."""

from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow as pa
import xlsxwriter
from pyarrow import parquet


def repeated(text, times):
    """A column that holds the text only once."""
    return pa.DictionaryArray.from_arrays(np.zeros(times, np.int32), [text])


def as_parquet(folder, columns, **options):
    """The file does not say that Arrow held a column as a dictionary."""
    plain = {"compression": "zstd", "store_schema": False, "write_statistics": False}
    parquet.write_table(pa.table(columns), folder / "t.parquet", **plain | options)
    return folder / "t.parquet"


def with_shared_strings(folder, rows):
    """A workbook that stores each text once, as Excel does."""
    with xlsxwriter.Workbook(folder / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return folder / "t.xlsx"


def rewritten(path, change):
    """The zip, with `change` applied to the bytes of each member."""
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, change(content))
    return path


def as_ods(folder, rows):
    """An OpenDocument workbook. Each row is how often it repeats, and its cells."""
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    row = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'
    table = "".join(row.format(times, "".join(map(cell.format, cells))) for times, cells in rows)
    # LibreOffice fills the rest of a formatted sheet with empty cells.
    table += row.format(1_000_000, '<table:table-cell table:number-columns-repeated="1024"/>')
    with ZipFile(folder / "t.ods", "w", ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            "<office:document-content><office:body><office:spreadsheet>"
            f'<table:table table:name="Labels">{table}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return folder / "t.ods"
