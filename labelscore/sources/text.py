"""Reading a text file as editors and spreadsheets save it."""

from pathlib import Path

from labelscore import limits
from labelscore.errors import InputError, quote
from labelscore.labels.warnings import Decision, Warnings
from labelscore.sources.source import read_whole


def assumed_encoding(encoding: str) -> Decision:
    """The decision to read a file that is not Unicode in this encoding."""
    return Decision(
        "assumed_encoding",
        "A file is not Unicode and was read as {examples}. --encoding names another.",
        confirm={"encoding": encoding},
    )


def read_text(
    path: Path, encoding: str | None, warnings: Warnings, limit: int = limits.TEXT_FILE_BYTES
) -> str:
    """The whole file in this encoding or, if none is given, as Unicode or else Windows-1252."""
    data = read_whole(path, limit)
    if encoding:
        try:
            text = data.decode(encoding)
        except (LookupError, ValueError) as error:
            raise InputError(f"it cannot be read as {quote(encoding)}: {error}.") from None
    else:
        # On demand, since it takes longer to import than a small file takes to score.
        from bs4.dammit import UnicodeDammit

        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        text, used = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
        warnings.decide(assumed_encoding(used), not used.startswith("utf"), examples=[used])
    if "\0" in text:
        raise InputError("it is not text, or is UTF-16 with no byte order mark. Give --encoding.")
    return text.lstrip("\ufeff")
