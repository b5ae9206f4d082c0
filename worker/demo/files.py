"""Saving the sample projects as files."""

from pathlib import Path

from labelscore.errors import InputError, quote
from worker import samples


def save(folder: Path) -> None:
    """Write the files. One that is already there with other content is the user's, and stops it."""
    contents = {folder / name: content for name, content in samples.files().items()}
    try:
        for path, content in contents.items():
            if path.exists() and path.read_bytes() != content:
                raise InputError(f"{quote(str(path))} already exists. Name another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            path.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"Cannot save into {quote(str(folder))}: {error.strerror}. Name another folder."
        ) from None
