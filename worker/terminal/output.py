"""Writing a command's output, to standard output or a file."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from labelscore.errors import InputError, quote


def check_folder(path: Path | None) -> None:
    """Refuse an output whose folder is missing, before long work is done for nothing."""
    if path and not os.access(path.parent, os.F_OK):
        raise InputError(f"Cannot write to {quote(str(path))}: its folder does not exist.")


def check_not_input(path: Path | None, inputs: list[str]) -> None:
    for address in inputs:
        # An address that is no file, or an output that is new, cannot be the same file.
        with suppress(OSError):
            if path and path.samefile(address):
                raise InputError(f"--output would overwrite the input {quote(address)}.")


def write_output(data: bytes, path: Path | None = None) -> None:
    """Write to a file or to standard output. A closed pipe, as after `head`, is no error."""
    try:
        if path:
            path.write_bytes(data)
        else:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
    except OSError as error:
        if not path:
            # Python would otherwise fail again as it flushes on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            target = quote(str(path)) if path else "standard output"
            raise InputError(f"Cannot write to {target}: {error.strerror}.") from None
