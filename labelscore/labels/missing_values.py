"""The texts that stand for a blank."""

from labelscore.labels.names import fold
from labelscore.models.options import Options

# How R, pandas, SQL and spreadsheets write a missing value.
WRITTEN_BY_PROGRAMS = frozenset({"NA", "NaN", "nan", "<NA>", "#N/A", "NULL", "null", "\\N"})
# What people type for one, folded. These are just as often classes.
TYPED_BY_PEOPLE = frozenset({"n/a", "na", "none", "-", "?"})


def is_missing_value(cell: str, options: Options) -> bool:
    """Whether `--missing` names this text, or a program writes it for a blank."""
    return cell.strip() in WRITTEN_BY_PROGRAMS or fold(cell) in map(fold, options.missing)
