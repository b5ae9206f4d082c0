"""A result as CSV and as a workbook, in the columns that other programs rely on."""
