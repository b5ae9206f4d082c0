"""Lists, arrays and Series in memory, whose items are matched by position."""

from collections.abc import Iterable, Mapping, Sized
from typing import Any

from labelscore.errors import InputError, quote


def count_items(sequences: Mapping[str, Any]) -> int:
    """The length that all these sequences share. Their keys are what messages call them."""
    lengths = {what: _length(values, what) for what, values in sequences.items()}
    (first, count), *rest = lengths.items()
    for what, length in rest:
        if length != count:
            raise InputError(
                f"There are {count:,} items in {first} and {length:,} in {what}. Give one for "
                "each item, with None for a blank."
            )
    refuse_shuffled(sequences)
    return count


def refuse_shuffled(sequences: Mapping[str, Any]) -> None:
    """Stop where pandas objects have one index in different orders, as after `sample` or a sort."""
    indexes = [(what, one.index) for what, one in sequences.items() if hasattr(one, "iloc")]
    for what, index in indexes[1:]:
        first, order = indexes[0]
        if len(order) != len(index) or order.equals(index):
            continue
        if order.isin(index).all() and index.isin(order).all():
            raise InputError(
                f"The index of {what} is in another order than that of {first}, and items are "
                "matched by position. If the index says which item is which, call sort_index() on "
                "both. If the order does, call to_numpy()."
            )


def text_list(texts: Iterable[object]) -> list[str | None]:
    """The items' texts. Anything else, such as pandas' NaN, is no text."""
    return [text if isinstance(text, str) else None for text in texts]


def with_bins_as_text(values: Any) -> Any:
    """pandas' intervals and periods as it prints them. Arrow would make bare numbers of them."""
    dtype = getattr(values, "dtype", None)
    of_values = getattr(getattr(dtype, "categories", None), "dtype", dtype)
    if not type(of_values).__name__.startswith(("Interval", "Period")):
        return values
    return [None if is_missing(value) else str(value) for value in values]


def is_missing(value: object) -> bool:
    """Whether it is None, NaN or one of pandas' missing values."""
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _length(values: Any, what: str) -> int:
    # SciPy's sparse matrices have a shape and no length.
    if shape := getattr(values, "shape", None):
        return int(shape[0])
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Sized):
        raise InputError(
            f"Expected a list, an array or a Series as {what}, and found {quote(values)}."
        )
    return len(values)
