"""Keeping a small file from filling the memory, by compression or by repeating what it holds."""

import errno
import re

from labelscore import limits
from labelscore.errors import InputError

# How Arrow, its codecs and C++ say that they got no memory, in errors of other classes.
_NO_MEMORY = re.compile(
    r"bad_alloc|out of memory|(not enough|insufficient|cannot allocate) memory"
    r"|alloc\w* (error|fail|of size)|failed to launch worker thread",
    re.IGNORECASE,
)


def unpacked_limit(packed: int) -> int:
    """Compute the most bytes that a file of `packed` bytes may unpack to."""
    in_proportion = max(limits.SMALL_FILE_UNPACKED_BYTES, limits.UNPACKING_RATIO * packed)
    return min(in_proportion, limits.ARCHIVE_UNPACKED_BYTES)


class Allowance:
    """The bytes that a file may still unpack to. A reader spends them before it allocates them."""

    def __init__(self, limit: int, advice: str, share: float = 1) -> None:
        """`share` is how much of the file this allowance is for."""
        self._limit = limit
        self._advice = advice
        self.left = int(limit * share)

    def spend(self, size: int) -> None:
        """Take some bytes, or refuse the file if too few are left."""
        self.require(size)
        self.left -= size

    def require(self, size: int) -> None:
        """Refuse the file unless so many bytes are left."""
        if size > self.left:
            raise InputError(
                f"it unpacks to more than the limit of {self._limit // limits.MIB:,} MiB for a "
                f"file of its size. {self._advice}"
            )


def raise_if_out_of_memory(error: Exception) -> None:
    """Call this before blaming a library's error on the input, which may be sound."""
    if isinstance(error, MemoryError):
        raise error
    if getattr(error, "errno", None) == errno.ENOMEM or _is_library_out_of_memory(error):
        raise MemoryError(str(error)) from error


def _is_library_out_of_memory(error: Exception) -> bool:
    # An error about a value quotes it, and a cell may hold any words.
    return not isinstance(error, ValueError | TypeError) and bool(_NO_MEMORY.search(str(error)))
